"""Where trees and rules end. Each returns a number, which picks a result from these tables."""

import math
import struct
from collections.abc import Sequence
from itertools import chain

from c50compile.ir.arithmetic import VOTE_ROUNDING, VOTE_UNIT
from c50compile.ir.floats import to_float32
from c50compile.plan.plan import CommitteePlan, Plan, TreePlan
from c50compile.plan.routes import Ballot, Blend, Exit, Outcome
from c50compile.plan.rules import FirstMatch, RulesMember
from c50compile.targets.c.interface import Interface
from c50compile.targets.c.spelling import comment, float_literal, unsigned
from c50compile.targets.c.tables import Array, Bits, Lookup, Tables

_WIDEST_FIXED_RANGE = 2**28  # From the least leaf to the greatest; beyond it, small means would lose digits.
_LEAST_COUNTED_BALLOTS = 200  # Fewer would not pay for the division that turns counts into votes.
_MOST_GUESSED_TOTAL = 200
_NEGLIGIBLE = 1e-30
ROUNDING_PARTS = 10_000


class Outcomes:
    """Finished results, and after them the exits at which a single tree starts to blend."""

    def __init__(self, plan: Plan, interface: Interface) -> None:
        self._plan, self._interface = plan, interface
        stages = (stage for stage in plan.stages if isinstance(stage, FirstMatch))
        ends: list[Exit] = [rule.outcome for stage in stages for rule in stage.rules]
        if isinstance(plan.last, TreePlan):
            ends += plan.last.route.exits
        elif isinstance(plan.last, Outcome):
            ends.append(plan.last)
        self.are_classes = bool(interface.classes) and not (plan.outputs.probabilities or plan.outputs.reason)
        if self.are_classes:
            ends[:0] = map(Outcome, range(len(interface.classes)))
        self._finished = [end for end in dict.fromkeys(ends) if isinstance(end, Outcome)]
        blends = [end for end in dict.fromkeys(ends) if isinstance(end, Blend)]
        self._ends: list[Outcome | Blend] = [*self._finished, *blends]
        self.numbers: dict[Exit, int] = {end: at for at, end in enumerate(self._ends)}
        self.count = len(self._finished)

    def returning(self, end: Exit) -> str:
        if isinstance(end, Outcome) and self.are_classes:
            return f"return {self._interface.classes[int(end.answer)]};"
        assert not isinstance(end, Ballot)
        meaning = "blend" if isinstance(end, Blend) else self._answer_text(end.answer)
        return _returning(self.numbers[end], f"{meaning}, {end.reason}" if end.reason else meaning)

    def _answer_text(self, answer: float) -> str:
        texts = self._interface.class_texts
        return texts[int(answer)] if texts else repr(answer)

    def add_lookups(self, tables: Tables) -> None:
        outcomes, interface = self._finished, self._interface
        if self._plan.outputs.reason and self.numbers:
            positions = {reason: at for at, reason in enumerate(self._plan.reasons)}
            reasons = [positions[end.reason or ""] for end in self._ends]
            tables.numbers("outcome_reason", "Each outcome's reason.", reasons)
        if self.are_classes or not outcomes:
            return
        if not interface.classes:
            _add_reals(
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
            _add_probabilities(tables, [share for row in rows for share in row])


def _returning(number: int, meaning: str) -> str:
    return f"return {number}; /* {comment(meaning)} */"


def _add_reals(tables: Tables, name: str, values: Sequence[float], c_type: str) -> None:
    items = [float_literal(to_float32(value)) if c_type == "float" else repr(value) for value in values]
    tables.array("The numbers that the model gives.", Array(name, c_type, items))


def _add_probabilities(tables: Tables, shares: Sequence[float]) -> None:
    note = "Rows of probabilities, by class."
    if tables.packed:
        patterns = struct.unpack(f"<{len(shares)}I", struct.pack(f"<{len(shares)}f", *shares))
        tables.numbers("probability_bits", "The bits of the next lookup's floats.", patterns)
        call = f"{tables.prefix}_float_of({tables.prefix}_probability_bits(at))"
        tables.lookups.append(Lookup("probability", note, "float", call))
    else:
        texts = {share: f"{share:#.7g}f" if share > _NEGLIGIBLE else "0" for share in set(shares)}
        tables.array(note, Array("probability", "float", [texts[share] for share in shares]))


class Ballots:
    """What a committee's trees return, and how it is added up. `method` is one of:

    margin    two classes, no probabilities: one sum, of each ballot's lean towards the second class
    fixed     regression: one sum, in fixed point
    mean      regression over too wide a range for that: a sum of doubles
    votes     a total for each class, from a table of ballots
    counts    the same, from the small counts behind the votes, stored in the leaves themselves
    """

    def __init__(self, plan: Plan, committee: CommitteePlan, interface: Interface, packed: bool) -> None:
        self._committee, self._interface = committee, interface
        self._trees = plan.trees
        exits = dict.fromkeys(exit for tree in self._trees for exit in tree.route.exits)
        self._ballots = sorted((exit for exit in exits if isinstance(exit, Ballot)), key=lambda b: b.votes)
        self._outcomes = [exit for exit in exits if isinstance(exit, Outcome)]
        self._counts: dict[Ballot, list[tuple[int, int]]] = {}
        self.blends = any(tree.blending for tree in self._trees)
        self.has_rules = any(isinstance(member, RulesMember) for member in committee.members)
        self.are_single = all(len(ballot.votes) == 1 for ballot in self._ballots)
        self.bias = self.exponent = self.total_width_bits = 0
        needs_totals = self.blends or self.has_rules or plan.outputs.probabilities or plan.threshold
        ends: list[Exit] = [*self._outcomes, *self._ballots]
        self.numbers = {end: at for at, end in enumerate(ends)}
        self.count = len(self.numbers)
        if not interface.classes:
            sizes = [abs(outcome.answer) for outcome in self._outcomes if outcome.answer] or [1.0]
            fits = (
                _NEGLIGIBLE
                < min(sizes)
                <= max(sizes)
                < min(1 / _NEGLIGIBLE, min(sizes) * _WIDEST_FIXED_RANGE)
            )
            self.method = "fixed" if fits else "mean"
            self.exponent = math.frexp(max(sizes))[1] - 61
        elif len(interface.classes) == 2 and not needs_totals:
            self.method = "margin"
        elif packed and not self.blends and self._find_counts():
            self.method = "counts"
        else:
            self.method, self.count = "votes", 0
            for ballot in self._ballots:
                self.numbers[ballot] = self.count
                self.count += len(ballot.votes)

    def number(self, tree: int, exit: Exit) -> int:
        """Past the ballots, a number names the tree to blend."""
        return self.count + tree if isinstance(exit, Blend) else self.numbers[exit]

    def returning(self, tree: int, exit: Exit) -> str:
        if isinstance(exit, Ballot):
            strongest = sorted(exit.votes, key=lambda pair: -pair[1])
            listed = [f"{self._interface.class_texts[label]} {vote}" for label, vote in strongest[:3]]
            meaning = ", ".join(listed + ["..."] * (len(strongest) > 3))
        else:
            meaning = "blend" if isinstance(exit, Blend) else repr(exit.answer)
        return _returning(self.number(tree, exit), meaning)

    def counted(self, exit: Exit) -> list[Bits]:
        """The total's width and the total, then classes and their counts until it is used up."""
        assert isinstance(exit, Ballot)
        left = sum(count for _, count in self._counts[exit])
        width = (left - 1).bit_length()
        fields = [(width, self.total_width_bits), (left - 1, width)]
        for label, count in self._counts[exit]:
            fields += [
                (label, (len(self._interface.classes) - 1).bit_length()),
                (count - 1, (left - 1).bit_length()),
            ]
            left -= count
        return fields

    def _find_counts(self) -> bool:
        """Whether every ballot's votes can be had again, exactly, from its leaf's whole counts."""
        if sum(len(ballot.votes) > 1 for ballot in self._ballots) < _LEAST_COUNTED_BALLOTS:
            return False
        trained = {
            route.exits[~arm.child]: arm.counts
            for route in (tree.route for tree in self._trees)
            for fork in route.forks
            for arm in fork.arms
            if arm.child < 0 and arm.counts
        }
        for ballot in self._ballots:
            if (counts := _counts_behind(ballot, trained.get(ballot, ()))) is None:
                return False
            self._counts[ballot] = counts
        greatest = max(sum(count for _, count in counts) for counts in self._counts.values())
        self.total_width_bits = greatest.bit_length().bit_length()
        return True

    def add_lookups(self, tables: Tables) -> None:
        if self.method == "mean":
            shares = [outcome.answer / len(self._trees) for outcome in self._outcomes]
            _add_reals(tables, "term", shares, "double")
        elif self.method in ("fixed", "margin"):
            terms = [
                round(math.ldexp(end.answer / len(self._trees), -self.exponent)) for end in self._outcomes
            ]
            terms += [
                sum(vote if label else -vote for label, vote in ballot.votes) for ballot in self._ballots
            ]
            least = min(0, *terms)
            self.bias = -least * len(self._trees)
            note = f"What each leaf adds to the sum, plus {-least} to keep it positive."
            tables.numbers("term", note, [term - least for term in terms])
        elif self.method == "votes" and self._trees:
            pairs = [pair for ballot in self._ballots for pair in ballot.votes]
            more = [int(pair != ballot.votes[-1]) for ballot in self._ballots for pair in ballot.votes]
            tables.numbers(
                "ballot_class", "The classes that ballots vote for.", [label for label, _ in pairs]
            )
            tables.numbers("ballot_vote", "Their votes.", [vote for _, vote in pairs])
            if not self.are_single:
                tables.numbers("ballot_goes_on", "Whether the next vote is on the same ballot.", more)

    @property
    def sum_type(self) -> str:
        if self.method == "mean":
            return "double"
        return "uint32_t" if self.method == "margin" and self._committee.most_votes < 2**31 else "uint64_t"

    @property
    def zero(self) -> str:
        """The sum at which the terms themselves add up to nothing."""
        return unsigned(self.bias)


def _counts_behind(ballot: Ballot, trained: Sequence[float]) -> list[tuple[int, int]] | None:
    """Classes with whole counts, falling, that give these very votes: the leaf's own, or any small ones."""
    own = [(label, round(count)) for label, count in enumerate(trained)]
    guesses = (
        [(label, round(vote * total / VOTE_UNIT)) for label, vote in ballot.votes]
        for total in range(1, _MOST_GUESSED_TOTAL)
    )
    for counts in chain([own], guesses):
        factor = math.gcd(*(count for _, count in counts))
        lowest = [(label, count // factor) for label, count in counts if count]
        if _votes_of(lowest) == ballot.votes and sum(count for _, count in lowest) < VOTE_UNIT:
            return sorted(lowest, key=lambda pair: -pair[1])
    return None


def _votes_of(counts: Sequence[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    """As the part `cast_counts` works them out."""
    total = sum(count for _, count in counts)
    rounding = round(VOTE_ROUNDING * ROUNDING_PARTS) * total
    return tuple(
        (label, (count * VOTE_UNIT * ROUNDING_PARTS + rounding) // (ROUNDING_PARTS * total))
        for label, count in counts
    )
