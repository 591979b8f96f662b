"""Where a lone tree or a first-match rule ends: at a number, which picks a result from these tables."""

import math
import struct
from collections.abc import Sequence
from itertools import accumulate

from c50compile.plan.plan import Plan
from c50compile.plan.routes import Blend, Outcome, RouteLeaf
from c50compile.targets.c.code import Action
from c50compile.targets.c.interface import Interface
from c50compile.targets.c.optimised.tables import Array, LookupFunction, Tables
from c50compile.targets.c.program import ends_of, has_details
from c50compile.targets.c.spelling import comment, probability_literal, real_literal
from c50compile.targets.probabilities import MOST_LISTED_CLASSES, SparseRow, prior_of, sparse_row

_POINT = 31  # Bits after the point, in the prior and its scale. Their product has 62.
_LEAST_SPARSE_SHARES = 256  # Fewer would not pay for the code that fills a row in.


class Outcomes:
    """Finished results, and after them the leaves at which a single tree starts to blend."""

    def __init__(self, plan: Plan, interface: Interface) -> None:
        self._plan, self._interface = plan, interface
        ends = ends_of(plan)
        self.are_classes = bool(interface.classes) and not has_details(plan)
        if self.are_classes:
            ends[:0] = map(Outcome, range(len(interface.classes)))
        self._finished = [end for end in dict.fromkeys(ends) if isinstance(end, Outcome)]
        blends = [end for end in dict.fromkeys(ends) if isinstance(end, Blend)]
        self._ends: list[Outcome | Blend] = [*self._finished, *blends]
        self.numbers: dict[RouteLeaf, int] = {end: at for at, end in enumerate(self._ends)}
        self.count = len(self._finished)
        self.has_sparse_rows = self.has_prior = False

    def returning(self, end: RouteLeaf) -> Action:
        if isinstance(end, Outcome) and self.are_classes:
            return Action(f"return {self._interface.classes[int(end.answer)]};")
        assert isinstance(end, Outcome | Blend)
        meaning = "blend" if isinstance(end, Blend) else self._answer_text(end.answer)
        return returning(self.numbers[end], f"{meaning}, {end.reason}" if end.reason else meaning)

    def _answer_text(self, answer: float) -> str:
        texts = self._interface.class_texts
        return texts[int(answer)] if texts else repr(answer)

    def add_lookups(self, tables: Tables) -> None:
        outcomes, interface = self._finished, self._interface
        if self._plan.outputs.reason and self.numbers:
            positions = {reason: at for at, reason in enumerate(self._plan.reasons)}
            reasons = [positions[end.reason or ""] for end in self._ends]
            tables.numbers("outcome_reason", "Each outcome's reason.", reasons)
        if self._ends and (ranks := self._plan.outputs.factors):
            positions = {factor: at for at, factor in enumerate(interface.factors)}
            factors = (factor for end in self._ends for factor in (*end.factors, *[""] * ranks)[:ranks])
            tables.numbers("outcome_factor", "Each outcome's factors.", [positions[each] for each in factors])
        if self.are_classes or not outcomes:
            return
        for at, field in enumerate(interface.bands):
            levels = [outcome.bands[at] + 1 for outcome in outcomes]
            tables.numbers(f"outcome_band_{at + 1}", f"Each outcome's {field.name}.", levels)
        if not interface.classes:
            add_reals(
                tables, "outcome_value", [outcome.answer for outcome in outcomes], interface.result_type
            )
            return
        tables.numbers(
            "outcome_class", "Each outcome's class.", [int(outcome.answer) for outcome in outcomes]
        )
        if self._plan.outputs.probabilities:
            rows: dict[tuple[float, ...], int] = {}
            places = [rows.setdefault(outcome.probabilities or (), len(rows)) for outcome in outcomes]
            tables.numbers("outcome_row", "Each outcome's row of probabilities.", places)
            self._add_rows(tables, list(rows))

    def _add_rows(self, tables: Tables, rows: Sequence[tuple[float, ...]]) -> None:
        class_count, prior = len(self._interface.classes), prior_of(self._plan)
        if class_count > MOST_LISTED_CLASSES and len(rows) * class_count >= _LEAST_SPARSE_SHARES:
            sparse = [sparse_row(row, prior) for row in rows]
            # A scale is at most 1, since a row and the prior both add up to 1.
            if 2 * sum(len(row.own) for row in sparse) < len(rows) * class_count:
                self.has_sparse_rows, self.has_prior = True, any(prior)
                _add_sparse_rows(tables, sparse, prior)
                return
        _add_probabilities(
            tables, "Rows of probabilities, by class.", [share for row in rows for share in row]
        )


def returning(number: int, meaning: str) -> Action:
    return Action(f"return {number};", comment(meaning))


def add_reals(tables: Tables, name: str, values: Sequence[float], c_type: str) -> None:
    items = [real_literal(value, c_type) for value in values]
    tables.array("The numbers that the model gives.", Array(name, c_type, items))


def _add_sparse_rows(tables: Tables, rows: Sequence[SparseRow], prior: Sequence[float]) -> None:
    def fixed(number: float) -> int:
        return round(math.ldexp(number, _POINT))

    if any(prior):
        tables.numbers("prior", f"By class, with {_POINT} bits after the point.", list(map(fixed, prior)))
        tables.numbers(
            "row_scale", "The prior's weight in each row, likewise.", [fixed(r.scale) for r in rows]
        )
    starts = list(accumulate((len(row.own) for row in rows), initial=0))
    tables.numbers("row_start", "Where each row's own probabilities start.", starts)
    tables.numbers("row_class", "Their classes.", [label for row in rows for label, _ in row.own])
    _add_probabilities(tables, "The probabilities.", [share for row in rows for _, share in row.own] or [0.0])


def _add_probabilities(tables: Tables, note: str, shares: Sequence[float]) -> None:
    if tables.packed:
        patterns = struct.unpack(f"<{len(shares)}I", struct.pack(f"<{len(shares)}f", *shares))
        tables.numbers("probability_bits", "The bits of the next lookup's floats.", patterns)
        call = f"{tables.code.use('from_bits', 'float')}({tables.prefix}_probability_bits(at))"
        tables.define(LookupFunction("probability", note, "float", call))
    else:
        texts = {share: probability_literal(share) for share in set(shares)}
        tables.array(note, Array("probability", "float", [texts[share] for share in shares]))
