"""The two ways in which a committee's trees add up: to one sum, or to a total for each class.

A tree returns a number that stands for its leaf, and tables say what that leaf adds.
"""

import math
from collections.abc import Sequence
from itertools import chain
from typing import assert_never

from c50compile.ir.arithmetic import VOTE_ROUNDING, VOTE_UNIT
from c50compile.plan.plan import Combine, CommitteePlan, TreePlan
from c50compile.plan.routes import Blend, Outcome, RouteLeaf, Votes
from c50compile.targets.c.code import Action
from c50compile.targets.c.interface import Interface
from c50compile.targets.c.optimised.outcomes import add_reals, returning
from c50compile.targets.c.optimised.tables import Bits, Tables
from c50compile.targets.c.spelling import unsigned
from c50compile.targets.votes import majorities, safe_leads

_WIDEST_FIXED_RANGE = 2**28  # From the least leaf to the greatest; beyond it, small means would lose digits.
_LEAST_FIXED, _GREATEST_FIXED = 1e-30, 1e30  # Well within the range of a float.
_LEAST_COUNTED_LEAVES = 200  # Fewer would not pay for the division that turns counts into votes.
_MOST_GUESSED_TOTAL = 200
_ROUNDING_PARTS = 10_000

EarlyEnds = list[list[tuple[str, str]]]  # For each tree, the tests after it that settle the class, and that.


def accumulator(committee: CommitteePlan, interface: Interface, packed: bool) -> "TermTotal | Totals":
    match committee.combine:
        case Combine.MARGIN | Combine.MEAN:
            return TermTotal(committee, interface)
        case Combine.TOTALS:
            return Totals(committee, interface, packed)
        case _:
            assert_never(committee.combine)


class TermTotal:
    """Each leaf adds one term: its margin, or its share of the mean.

    Terms are whole numbers, lifted so that none is negative; a mean's are in fixed point. Only leaves of
    too wide a range for that, or whose mean a decision tests, are added as doubles.
    """

    def __init__(self, committee: CommitteePlan, interface: Interface) -> None:
        self._interface, self._routes = interface, [tree.route for tree in _trees(committee)]
        self.is_mean, self.tie_class = committee.combine is Combine.MEAN, committee.tie_class
        leaves = dict.fromkeys(leaf for route in self._routes for leaf in route.leaves)
        outcomes = [leaf for leaf in leaves if isinstance(leaf, Outcome)]
        votes = sorted((leaf for leaf in leaves if isinstance(leaf, Votes)), key=lambda leaf: leaf.votes)
        ends: list[RouteLeaf] = [*outcomes, *votes]
        self._numbers = {leaf: at for at, leaf in enumerate(ends)}
        self._shares = [outcome.answer / len(self._routes) for outcome in outcomes]
        sizes = [abs(outcome.answer) for outcome in outcomes if outcome.answer] or [1.0]
        ceiling = min(_GREATEST_FIXED, min(sizes) * _WIDEST_FIXED_RANGE)
        self.in_doubles = bool(interface.bands) or not (min(sizes) > _LEAST_FIXED and max(sizes) < ceiling)
        self.exponent = math.frexp(max(sizes))[1] - 61
        self._terms = [round(math.ldexp(share, -self.exponent)) for share in self._shares]
        self._terms += (leaf.margin for leaf in votes)
        self._lift = -min(0, *self._terms)
        self.zero = self._lift * len(self._routes)  # The sum at which the terms themselves come to nothing.
        is_small = not self.is_mean and committee.most_votes < 2**31
        self.c_type = "double" if self.in_doubles else "uint32_t" if is_small else "uint64_t"

    def number(self, tree: int, leaf: RouteLeaf) -> int:
        return self._numbers[leaf]

    def returning(self, tree: int, leaf: RouteLeaf) -> Action:
        return returning(self._numbers[leaf], _meaning(leaf, self._interface))

    def add_lookups(self, tables: Tables) -> None:
        if self.in_doubles:
            add_reals(tables, "term", self._shares, "double")
        else:
            note = f"What each leaf adds to the sum, plus {self._lift} to keep it positive."
            tables.numbers("term", note, [term + self._lift for term in self._terms])

    def early_ends(self) -> EarlyEnds:
        if self.is_mean:
            return [[] for _ in self._routes]
        return [
            [
                (f"sum {sign} {unsigned(max(0, lead + done * self._lift))}", self._interface.classes[label])
                for sign, lead, label in leads
            ]
            for done, leads in enumerate(safe_leads(self._routes), 1)
        ]


class Totals:
    """Each leaf adds votes to some classes. They are listed in tables; or in a packed forest, where that is
    smaller, they are worked out again from the counts of rows that the leaves themselves hold."""

    rounding_parts = _ROUNDING_PARTS

    def __init__(self, committee: CommitteePlan, interface: Interface, packed: bool) -> None:
        self._committee, self._interface, self._trees = committee, interface, _trees(committee)
        leaves = dict.fromkeys(leaf for tree in self._trees for leaf in tree.route.leaves)
        self._leaves = sorted(
            (leaf for leaf in leaves if isinstance(leaf, Votes)), key=lambda leaf: leaf.votes
        )
        self.are_single = all(len(leaf.votes) == 1 for leaf in self._leaves)
        self._numbers: dict[RouteLeaf, int] = {}
        self.vote_count = 0
        for leaf in self._leaves:
            self._numbers[leaf] = self.vote_count
            self.vote_count += len(leaf.votes)
        self.counts = self._find_counts() if packed and not any(t.blending for t in self._trees) else {}
        greatest = max((sum(count for _, count in counts) for counts in self.counts.values()), default=0)
        self.total_width_bits = greatest.bit_length().bit_length()

    def number(self, tree: int, leaf: RouteLeaf) -> int:
        """Where its votes start in the tables. Past those, a number names the tree to blend."""
        return self.vote_count + tree if isinstance(leaf, Blend) else self._numbers[leaf]

    def returning(self, tree: int, leaf: RouteLeaf) -> Action:
        return returning(self.number(tree, leaf), _meaning(leaf, self._interface))

    def counted(self, leaf: RouteLeaf) -> list[Bits]:
        """The total's width and the total, then classes and their counts until it is used up."""
        left = sum(count for _, count in self.counts[leaf])
        width, class_bits = (left - 1).bit_length(), (len(self._interface.classes) - 1).bit_length()
        fields = [(width, self.total_width_bits), (left - 1, width)]
        for label, count in self.counts[leaf]:
            fields += [(label, class_bits), (count - 1, (left - 1).bit_length())]
            left -= count
        return fields

    def _find_counts(self) -> dict[RouteLeaf, list[tuple[int, int]]]:
        """Empty unless every leaf's votes can be had again, exactly, from whole counts."""
        if sum(len(leaf.votes) > 1 for leaf in self._leaves) < _LEAST_COUNTED_LEAVES:
            return {}
        trained = {
            route.leaves[~branch.child]: branch.counts
            for route in (tree.route for tree in self._trees)
            for node in route.nodes
            for branch in node.branches
            if branch.child < 0 and branch.counts
        }
        found: dict[RouteLeaf, list[tuple[int, int]]] = {}
        for leaf in self._leaves:
            if (counts := _counts_behind(leaf, trained.get(leaf, ()))) is None:
                return {}
            found[leaf] = counts
        return found

    def add_lookups(self, tables: Tables) -> None:
        if self.counts or not self._trees:
            return
        pairs = [pair for leaf in self._leaves for pair in _falling(leaf.votes)]
        note = "The classes that leaves vote for, strongest first."
        tables.numbers("vote_class", note, [label for label, _ in pairs])
        tables.numbers("vote_size", "How many votes they get.", [vote for _, vote in pairs])
        if not self.are_single:
            more = [int(left > 0) for leaf in self._leaves for left in reversed(range(len(leaf.votes)))]
            tables.numbers("vote_goes_on", "Whether the next vote is the same leaf's.", more)

    def early_ends(self) -> EarlyEnds:
        if len(self._trees) < len(self._committee.members):
            return [[] for _ in self._trees]
        leader = f"({self._interface.result_type})leader"
        halves = majorities(self._committee)
        return [[] if half is None else [(f"totals[leader] > {unsigned(half)}", leader)] for half in halves]


def _trees(committee: CommitteePlan) -> list[TreePlan]:
    return [member for member in committee.members if isinstance(member, TreePlan)]


def _meaning(leaf: RouteLeaf, interface: Interface) -> str:
    if not isinstance(leaf, Votes):
        return repr(leaf.answer) if isinstance(leaf, Outcome) else "blend"
    listed = [f"{interface.class_texts[label]} {vote}" for label, vote in _falling(leaf.votes)[:3]]
    return ", ".join(listed + ["..."] * (len(leaf.votes) > 3))


def _falling(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    return sorted(pairs, key=lambda pair: -pair[1])


def _counts_behind(leaf: Votes, trained: Sequence[float]) -> list[tuple[int, int]] | None:
    """Classes with whole counts, falling, that give these very votes: the leaf's own, or any small ones."""
    own = [(label, round(count)) for label, count in enumerate(trained)]
    guesses = (
        [(label, round(vote * total / VOTE_UNIT)) for label, vote in leaf.votes]
        for total in range(1, _MOST_GUESSED_TOTAL)
    )
    for counts in chain([own], guesses):
        factor = math.gcd(*(count for _, count in counts))
        lowest = [(label, count // factor) for label, count in counts if count]
        if _votes_of(lowest) == leaf.votes and sum(count for _, count in lowest) < VOTE_UNIT:
            return _falling(lowest)
    return None


def _votes_of(counts: Sequence[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    """As the part `add_counts` works them out."""
    total = sum(count for _, count in counts)
    rounding = round(VOTE_ROUNDING * _ROUNDING_PARTS) * total
    return tuple(
        (label, (count * VOTE_UNIT * _ROUNDING_PARTS + rounding) // (_ROUNDING_PARTS * total))
        for label, count in counts
    )
