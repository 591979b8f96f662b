"""Where a committee's trees end, and how what they return is added up."""

import math
from collections.abc import Sequence
from itertools import chain

from c50compile.ir.arithmetic import VOTE_ROUNDING, VOTE_UNIT
from c50compile.plan.plan import CommitteePlan, Plan
from c50compile.plan.routes import Blend, Outcome, RouteLeaf, Votes
from c50compile.plan.rules import RulesMember
from c50compile.targets.c.interface import Interface
from c50compile.targets.c.outcomes import NEGLIGIBLE, add_reals, returning
from c50compile.targets.c.spelling import unsigned
from c50compile.targets.c.tables import Bits, Tables
from c50compile.targets.votes import majorities, safe_leads

_WIDEST_FIXED_RANGE = 2**28  # From the least leaf to the greatest; beyond it, small means would lose digits.
_LEAST_COUNTED_BALLOTS = 200  # Fewer would not pay for the division that turns counts into votes.
_MOST_GUESSED_TOTAL = 200
ROUNDING_PARTS = 10_000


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
        exits = dict.fromkeys(exit for tree in self._trees for exit in tree.route.leaves)
        self._ballots = sorted((exit for exit in exits if isinstance(exit, Votes)), key=lambda b: b.votes)
        self._outcomes = [exit for exit in exits if isinstance(exit, Outcome)]
        self._counts: dict[Votes, list[tuple[int, int]]] = {}
        self.blends = any(tree.blending for tree in self._trees)
        self.has_rules = any(isinstance(member, RulesMember) for member in committee.members)
        self.are_single = all(len(ballot.votes) == 1 for ballot in self._ballots)
        self.bias = self.exponent = self.total_width_bits = self._lift = 0
        needs_totals = self.blends or self.has_rules or plan.outputs.probabilities or plan.threshold
        ends: list[RouteLeaf] = [*self._outcomes, *self._ballots]
        self.numbers = {end: at for at, end in enumerate(ends)}
        self.count = len(self.numbers)
        if not interface.classes:
            sizes = [abs(outcome.answer) for outcome in self._outcomes if outcome.answer] or [1.0]
            ceiling = min(1 / NEGLIGIBLE, min(sizes) * _WIDEST_FIXED_RANGE)
            fits = min(sizes) > NEGLIGIBLE and max(sizes) < ceiling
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

    def number(self, tree: int, exit: RouteLeaf) -> int:
        """Past the ballots, a number names the tree to blend."""
        return self.count + tree if isinstance(exit, Blend) else self.numbers[exit]

    def returning(self, tree: int, exit: RouteLeaf) -> str:
        if isinstance(exit, Votes):
            strongest = _falling(exit.votes)
            listed = [f"{self._interface.class_texts[label]} {vote}" for label, vote in strongest[:3]]
            meaning = ", ".join(listed + ["..."] * (len(strongest) > 3))
        else:
            meaning = repr(exit.answer) if isinstance(exit, Outcome) else "blend"
        return returning(self.number(tree, exit), meaning)

    def counted(self, exit: RouteLeaf) -> list[Bits]:
        """The total's width and the total, then classes and their counts until it is used up."""
        assert isinstance(exit, Votes)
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
            route.leaves[~arm.child]: arm.counts
            for route in (tree.route for tree in self._trees)
            for fork in route.nodes
            for arm in fork.branches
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
            add_reals(tables, "term", shares, "double")
        elif self.method in ("fixed", "margin"):
            terms = [
                round(math.ldexp(end.answer / len(self._trees), -self.exponent)) for end in self._outcomes
            ]
            terms += (ballot.margin for ballot in self._ballots)
            self._lift = -min(0, *terms)
            self.bias = self._lift * len(self._trees)
            note = f"What each leaf adds to the sum, plus {self._lift} to keep it positive."
            tables.numbers("term", note, [term + self._lift for term in terms])
        elif self.method == "votes" and self._trees:
            pairs = [pair for ballot in self._ballots for pair in _falling(ballot.votes)]
            more = [int(left > 0) for ballot in self._ballots for left in reversed(range(len(ballot.votes)))]
            tables.numbers(
                "ballot_class",
                "The classes that ballots vote for, strongest first.",
                [label for label, _ in pairs],
            )
            tables.numbers("ballot_vote", "Their votes.", [vote for _, vote in pairs])
            if not self.are_single:
                tables.numbers("ballot_goes_on", "Whether the next vote is on the same ballot.", more)

    def early_ends(self) -> list[list[tuple[str, str]]]:
        """For each tree, the tests after it that settle the class, with that class."""
        if self.method == "margin":
            return [
                [
                    (self._sum_is(sign, bound, done), self._interface.classes[label])
                    for sign, bound, label in leads
                ]
                for done, leads in enumerate(safe_leads([tree.route for tree in self._trees]), 1)
            ]
        if self.method != "votes" or self.has_rules:
            return [[] for _ in self._trees]
        leader = f"({self._interface.result_type})leader"
        halves = majorities(self._committee)
        return [[] if half is None else [(f"totals[leader] > {unsigned(half)}", leader)] for half in halves]

    def _sum_is(self, sign: str, lead: int, trees: int) -> str:
        return f"sum {sign} {unsigned(max(0, lead + trees * self._lift))}"

    @property
    def sum_type(self) -> str:
        if self.method == "mean":
            return "double"
        return "uint32_t" if self.method == "margin" and self._committee.most_votes < 2**31 else "uint64_t"

    @property
    def zero(self) -> str:
        """The sum at which the terms themselves add up to nothing."""
        return unsigned(self.bias)


def _falling(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    return sorted(pairs, key=lambda pair: -pair[1])


def _counts_behind(ballot: Votes, trained: Sequence[float]) -> list[tuple[int, int]] | None:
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
            return _falling(lowest)
    return None


def _votes_of(counts: Sequence[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    """As the part `cast_counts` works them out."""
    total = sum(count for _, count in counts)
    rounding = round(VOTE_ROUNDING * ROUNDING_PARTS) * total
    return tuple(
        (label, (count * VOTE_UNIT * ROUNDING_PARTS + rounding) // (ROUNDING_PARTS * total))
        for label, count in counts
    )
