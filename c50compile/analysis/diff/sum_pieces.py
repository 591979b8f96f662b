"""What is still open of a sum, once it is known that a row lies in some box."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from c50compile.analysis.diff.branches import BranchSets
from c50compile.analysis.diff.sides import Side
from c50compile.ir.sums import Sum
from c50compile.ir.values import ANYTHING
from c50compile.plan.plan import SumPlan
from c50compile.plan.routes import Route, Term
from c50compile.plan.rules import Check
from c50compile.regions.boxes import Box

_COMMON_PLACES = 22  # No sum has more, so those of any two can be put in these units.


@dataclass(frozen=True, eq=False, slots=True)
class TermNode:
    serial: int  # The order in which they were made.
    total: int  # The one that its tree adds to.
    amount: int = 0
    input: int = -1
    branches: BranchSets | None = None
    children: tuple["TermNode", ...] = ()


Visit = tuple[TermNode, Check | None]  # With a test that would take the rows further.


@dataclass(frozen=True)
class SumPiece:
    terms: Hashable  # All else that bears on the score.
    totals: tuple[int, ...]  # Of the trees that are settled.
    live: tuple[Visit, ...]
    has_cancelled: bool = False  # Then it says only how it differs from another.

    def within(self, box: Box, input: int | None) -> "SumPiece":
        """`input` is the only one that the box has narrowed since the last time, if there is such a one."""
        totals, live = list(self.totals), list[Visit]()
        for node, check in self.live:
            if input is not None and input != node.input:
                live.append((node, check))
                continue
            while node.branches:
                if len(ways := node.branches.meeting(box.get(node.input, ANYTHING))) > 1:
                    live.append((node, Check(node.input, ways[0][1])))
                    break
                node = node.children[ways[0][0]]
            totals[node.total] += node.amount
        live.sort(key=lambda visit: visit[0].serial)  # The order of the trees changes nothing.
        return replace(self, totals=tuple(totals), live=tuple(live))

    def less_shared(self, other: "SumPiece") -> "SumPiece":
        """Without the trees that both have left, which add the same to each."""
        live = tuple((Counter(self.live) - Counter(other.live)).elements())
        return self if len(live) == len(self.live) else replace(self, live=live, has_cancelled=True)

    def questions(self) -> Iterator[tuple[TermNode, Check]]:
        return ((node, check) for node, check in self.live if check is not None)

    def sure_answer(self) -> None:
        return None


class TermNodes:
    """Equal subtrees become one object, in either model."""

    def __init__(self) -> None:
        self._made: dict[Hashable, TermNode] = {}
        self._pieces: dict[Side, SumPiece] = {}

    def piece(self, side: Side) -> SumPiece:
        """It means nothing until it has been cut down to a first box."""
        if side not in self._pieces:
            plan, body = side.plan.last, side.model.last
            assert isinstance(plan, SumPlan) and isinstance(body, Sum)
            unit = 10 ** (_COMMON_PLACES - plan.places)
            trees = zip(plan.members, plan.totals, strict=True)
            live = tuple((self._root(side, tree.route, total, unit), None) for tree, total in trees)
            terms = (plan.link, plan.slope, plan.intercept, body.points)
            self._pieces[side] = SumPiece(terms, tuple(start * unit for start in plan.start), live)
        return self._pieces[side]

    def _root(self, side: Side, route: Route, total: int, unit: int) -> TermNode:
        made, by_step = self._made, dict[int, TermNode]()
        for at, leaf in enumerate(route.leaves):
            assert isinstance(leaf, Term)
            amount = leaf.amount * unit
            by_step[~at] = made.setdefault((total, amount), TermNode(len(made), total, amount))
        for at, node in reversed(list(enumerate(route.nodes))):
            sets = tuple([side.lifted(node.input, branch.values) for branch in node.branches])
            children, input = tuple([by_step[b.child] for b in node.branches]), side.positions[node.input]
            if (key := (input, sets, children)) not in made:
                made[key] = TermNode(len(made), total, 0, input, BranchSets(sets), children)
            by_step[at] = made[key]
        return by_step[route.root]
