"""What is still open of a tree, once it is known that a row lies in some box."""

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

from c50compile.analysis.diff.branches import BranchSets
from c50compile.analysis.diff.sides import Side
from c50compile.ir.trees import Leaf, Tree
from c50compile.ir.values import ANYTHING, union
from c50compile.plan.blending import BlendNode
from c50compile.plan.lower_trees import TreeLowering
from c50compile.plan.rules import Check
from c50compile.regions.boxes import Box

_CLEAR_LEAD = 1e-6  # Far more than a tie.

Scores = dict[int, float]  # By class. One that is left out has none.


@dataclass(eq=False, slots=True)
class TreeNode:
    least: Scores  # Bounds on the scores of any row that comes here.
    most: Scores
    input: int = -1
    branches: BranchSets | None = None
    children: tuple["TreeNode", ...] = ()
    shares: tuple[float, ...] = ()  # Of a missing value.
    is_soft: bool = False


class Visit(NamedTuple):
    """A node that the rows have come to, and cannot be followed past."""

    node: TreeNode
    weight: float
    check: Check | None  # A test that would take them further. None at a leaf, or on a soft cut.


@dataclass(frozen=True)
class TreePiece:
    terms: Hashable  # All else that bears on the answer.
    live: tuple[Visit, ...]
    has_blended: bool = False

    @property
    def is_soft(self) -> bool:
        """Whether the row lies on a soft cut, so that its weights vary within the box."""
        return any(node.children and check is None for node, _, check in self.live)

    def within(self, box: Box, input: int | None) -> "TreePiece":
        """`input` is the only one that the box has narrowed since the last time, if there is such a one."""
        live: list[Visit] = []
        has_blended = self.has_blended
        for visit in self.live:
            if input is not None and input != visit.node.input:
                live.append(visit)
                continue
            pending = [(visit.node, visit.weight)]
            while pending:
                node, weight = pending.pop()
                possible = box.get(node.input, ANYTHING)
                ways = node.branches.meeting(possible) if node.branches else []
                if ways and ways[0][1] == possible:
                    pending.append((node.children[ways[0][0]], weight))
                elif ways:
                    half = union(values for _, values in ways[: (len(ways) + 1) // 2])
                    live.append(Visit(node, weight, Check(node.input, half)))
                elif not node.children or (node.is_soft and possible.with_missing(False)):
                    live.append(Visit(node, weight, None))
                else:
                    has_blended = True
                    shared = zip(node.children, node.shares, strict=True)
                    pending += reversed([(child, weight * share) for child, share in shared if share])
        return TreePiece(self.terms, tuple(live), has_blended)

    def questions(self) -> Iterator[tuple[TreeNode, Check]]:
        """Tests that some rows of the box pass and others fail, each with the node that makes it."""
        heaviest_first = sorted(self.live, key=lambda visit: -visit.weight)
        return ((node, check) for node, _, check in heaviest_first if check is not None)

    def sure_answer(self) -> float | None:
        """The class with the highest score, if no way on through the tree could change it."""
        if not (least := _weighted((weight, node.least) for node, weight, _ in self.live)):
            return None
        most = _weighted((weight, node.most) for node, weight, _ in self.live)
        leader = max(least, key=least.__getitem__)
        most.pop(leader, None)
        return leader if least[leader] > max(most.values(), default=0) + _CLEAR_LEAD else None


def _weighted(terms: Iterable[tuple[float, Scores]]) -> Scores:
    totals: Scores = {}
    for weight, scores in terms:
        for label, score in scores.items():
            totals[label] = totals.get(label, 0.0) + weight * score
    return totals


class TreeNodes:
    """Equal subtrees become one object, in either model, so that two pieces are quick to compare."""

    def __init__(self, *, keeps_scores: bool) -> None:
        self.keeps_scores = keeps_scores  # Whether more matters than the prediction.
        self._made: dict[Hashable, TreeNode] = {}
        self._trees: dict[tuple[Side, int], tuple[Hashable, list[TreeNode]]] = {}

    def piece(self, side: Side, tree: Tree) -> TreePiece:
        """It means nothing until it has been cut down to a first box."""
        terms, nodes = self.of(side, tree)
        return TreePiece(terms, (Visit(nodes[0], 1.0, None),))

    def of(self, side: Side, tree: Tree) -> tuple[Hashable, list[TreeNode]]:
        """The tree's nodes, and first all else that bears on its answer."""
        if (side, id(tree)) not in self._trees:
            lowering, nodes = TreeLowering(side.model, tree), [TreeNode({}, {})] * len(tree.nodes)
            # Smoothing, and whether a leaf was set by hand, bear only on probabilities.
            is_smoothed = self.keeps_scores or tree is not side.model.last or side.model.threshold is not None
            for index in reversed(range(len(nodes))):
                if isinstance(node := tree.nodes[index], Leaf):
                    leaf, hand_set = lowering.leaf(index)
                    nodes[index] = self._leaf(side, leaf.scores, is_smoothed and (leaf.support, hand_set))
                else:
                    nodes[index] = self._node(side, lowering.node(index, node), nodes)
            terms = (tree.tie_class, side.model.costs, lowering.prior if is_smoothed else None)
            self._trees[side, id(tree)] = terms, nodes
        return self._trees[side, id(tree)]

    def _leaf(self, side: Side, scores: tuple[float, ...], terms: Hashable) -> TreeNode:
        nonzero = tuple(compress(enumerate(scores), scores))
        if (node := self._made.get(key := (nonzero, terms))) is None:
            bounds = dict(nonzero if side.labels else ())
            node = self._made[key] = TreeNode(bounds, bounds)
        return node

    def _node(self, side: Side, node: BlendNode, nodes: list[TreeNode]) -> TreeNode:
        sets = tuple([side.lifted(node.input, branch.values) for branch in node.branches])
        children = tuple([nodes[branch.child] for branch in node.branches])
        shares, input = tuple([branch.share for branch in node.branches]), side.positions[node.input]
        key = (
            input,
            sets,
            children,
            shares,
            node.soft and (node.soft, side.model.schema.inputs[node.input].kind),
        )
        if (made := self._made.get(key)) is None:
            least, most = _bounds(children, shares)
            made = TreeNode(least, most, input, BranchSets(sets), children, shares, bool(node.soft))
            self._made[key] = made
        return made


def _bounds(children: tuple[TreeNode, ...], shares: tuple[float, ...]) -> tuple[Scores, Scores]:
    lows, highs = [child.least for child in children], [child.most for child in children]
    # A blend lies between its parts, unless stated counts leave its shares short of 1, or a little over.
    if any(shares) and not math.isclose(sum(shares), 1, rel_tol=1e-12):
        lows.append(_weighted(zip(shares, lows, strict=True)))
        highs.append(_weighted(zip(shares, highs, strict=True)))
    least, most = lows[0], dict(highs[0])
    for low, high in zip(lows[1:], highs[1:], strict=True):
        least = {label: min(score, low[label]) for label, score in least.items() if label in low}
        for label, score in high.items():
            if score > most.get(label, 0.0):
                most[label] = score
    return least, most
