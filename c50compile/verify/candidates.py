"""Rows that might become probes: drawn at random, steered toward a leaf or a rule, and scored quickly."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.model import Definition
from c50compile.ir.schema import Input, Row, Value
from c50compile.plan.plan import Plan
from c50compile.regions.boxes import domain
from c50compile.scoring.scorer import Scorer
from c50compile.scoring.scores import Scores
from c50compile.verify.codes import CodePool
from c50compile.verify.operands import Derivation
from c50compile.verify.sites import Place, survey

_SEARCH_CELLS = 2**22  # Of one round's rows.
_SEARCH_STEPS = 2**26  # And of their paths through all the trees.
# An operand is drawn from around these too, so that results are often exactly at a cut.
_ROUND_NUMBERS = (-7.0, 1.0, 3.0, 10.0, 100.0, 1000.0)


@dataclass(frozen=True)
class ProbeGroup:
    """One base row, with each of some codes in turn at one input. A slot of None leaves the base as it is."""

    base: Floats
    slot: int | None = None
    codes: tuple[float, ...] = (0.0,)
    place: Place = None


class Candidates:
    """A *block* holds rows as codes, indexed [slot, row]. Each input that the model uses has a slot.
    That of a derived input holds what it is meant to be; what it is follows from its operands."""

    def __init__(self, model: Definition, plan: Plan) -> None:
        self.model, self.random, self.survey = model, np.random.default_rng(0), survey(model)
        self.scorer, schema = Scorer(plan), model.schema
        edges = self.survey.edges()
        used = dict.fromkeys((*edges, *schema.with_operands((*edges, *plan.tested))))
        self.slots = {input: slot for slot, input in enumerate(used)}
        self.inputs = [schema.inputs[input] for input in used]
        self.derived = {
            slot: Derivation(schema, input.formula, self.slots)
            for slot, input in enumerate(self.inputs)
            if input.formula is not None
        }
        self._edges = [np.array(sorted(edges.get(input, ()))) for input in used]
        operands = {slot for derivation in self.derived.values() for slot in derivation.operands}
        self.pools = [
            CodePool(input, [*self._edges[slot].tolist(), *_ROUND_NUMBERS * (slot in operands)], self.random)
            for slot, input in enumerate(self.inputs)
        ]
        self._filler = [input.decode(0.0) for input in schema.given]
        self._domains = [domain(input) for input in self.inputs]
        self._spelling_turn = 0
        self.depth = sum(len(seeds) for seeds, _, _ in self.survey.demands) // max(1, self.survey.seed_count)
        self.round_rows = min(
            _SEARCH_CELLS // (len(self.slots) + len(schema.target.classes) + 1),
            _SEARCH_STEPS // (1 + self.depth * sum(1 for _ in model.parts())),
        )

    def ordinary(self, count: int) -> Floats:
        return np.array([pool.ordinary(count) for pool in self.pools]).reshape(len(self.pools), count)

    def seeded(self, copies: int, wanted: Sequence[range], incomplete: bool = False) -> Floats:
        """`copies` rows for each seed, side by side, of which only the `wanted` seeds' are sure to reach it.
        Missing values keep other rules from drowning a seed's own."""
        block = self.ordinary(self.survey.seed_count * copies)
        if incomplete:
            block[self.random.random(block.shape) < self.random.uniform(-1, 1, block.shape[1])] = np.nan
        is_wanted = np.zeros(self.survey.seed_count, np.bool_)
        for seeds in wanted:
            is_wanted[seeds.start : seeds.stop] = True
        wanted_before = [0, *is_wanted.cumsum().tolist()]
        demanded = {slot: np.zeros(block.shape[1], np.bool_) for slot in self.derived}
        for seeds, input, values in self.survey.demands:
            if wanted_before[seeds.stop] > wanted_before[seeds.start]:
                slot, rows = self.slots[input], slice(seeds.start * copies, seeds.stop * copies)
                block[slot, rows] = self.pools[slot].within(values, len(seeds) * copies)
                if slot in demanded:
                    demanded[slot][rows] = True
        for slot, chosen in demanded.items():
            block[:, chosen] = self.steered(block[:, chosen], slot)
        return block

    def steered(self, block: Floats, slot: int) -> Floats:
        """With an operand changed in each row, so that a derived input is what it is meant to be."""
        derivation, block = self.derived[slot], block.copy()
        choices = np.asarray(
            self.random.integers(len(derivation.operands) or 1, size=block.shape[1]), np.intp
        )
        derivation.steer(block, choices, block[slot], self._edges[slot])
        return block

    def worked_out(self, block: Floats) -> list[Floats]:
        """Its lines, with the derived inputs as they really are."""
        return [
            self.derived[slot].values(block) if slot in self.derived else line
            for slot, line in enumerate(block)
        ]

    def score(self, block: Floats) -> Scores:
        lines = self.worked_out(block)
        return self.scorer.score_columns(
            [lines[self.slots[input]] for input in self.scorer.tested], block.shape[1]
        )

    def rows_of(self, group: ProbeGroup) -> list[Row]:
        row = list(self._filler)
        for (position, slot), code in zip(self.slots.items(), group.base.tolist(), strict=True):
            if slot not in self.derived:
                row[position] = self._value(self.inputs[slot], code)
        if group.slot is None:
            return [tuple(row)]
        input, rows = self.inputs[group.slot], []
        position = self.model.schema.positions[input.name]
        for code in group.codes:
            if self._domains[group.slot].has(code):
                row[position] = self._value(input, float(code))
                rows.append(tuple(row))
        return rows

    def _value(self, input: Input, code: float) -> Value | None:
        """Missing values and unseen categories take turns at their several spellings."""
        value = input.decode(code)
        if value is None:
            self._spelling_turn += 1
            other = math.nan if input.kind.is_floating else "" if input.is_text else None
            return other if self._spelling_turn % 3 == 0 else None
        if input.is_text and input.levels and code == len(input.levels):
            self._spelling_turn += 1
            level = str(input.levels[self._spelling_turn // 4 % len(input.levels)])
            near = (level.swapcase(), level + " ", level[:-1], level.replace("a", "á"))[
                self._spelling_turn % 4
            ]
            return near if near and near not in input.positions else value
        return value
