"""Reading a TreeModel, or a scorecard's Characteristic."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from c50compile.exchange.markup import Element
from c50compile.exchange.pmml.predicates import predicate_of
from c50compile.exchange.pmml.routing import Ending, Fork, Router, Way, children_reached, reachable
from c50compile.exchange.pmml.scope import Region, Scope
from c50compile.exchange.pmml.vocabulary import number_of, reason_of, refuse_other
from c50compile.ir.conditions import Condition, IsMissing
from c50compile.ir.trees import Branch, Leaf, Node, Split, Tree
from c50compile.ir.values import ANYTHING, MISSING, ValueSet, unseen
from c50compile.language.requirements import most_nodes
from c50compile.support.phrasing import shown

LeafOf = Callable[[Element], Leaf | None]  # None for a node without a score.

_IF_UNKNOWN = {
    "none": None,
    "lastPrediction": Ending.HERE,
    "nullPrediction": Ending.NO_PREDICTION,
    "weightedConfidence": Ending.BLEND,
    "defaultChild": None,
}
_CHILD_TAGS = ("Node", "Attribute")
_LONGEST_LIST = 3  # Of levels, past which the branch that takes new categories is written as `else`.


class _Visit(NamedTuple):
    node: Element
    way: Way | None  # None until the node's children have been read.
    region: Region
    # How much of the node's training rows its leaves hold here. A copy under a surrogate holds none.
    share: float
    parent: int
    copies: Counter[int] | None = None  # How often each child is reached; in one place it is the original.
    is_spare: bool = False


class NodeReader:
    """Where the standard gives no prediction a leaf has the answer `unanswered`. If that is None the rows
    are noted in `Gathered.unanswered`, and the leaf holds a stand-in."""

    def __init__(self, model: Element, scope: Scope, leaf_of: LeafOf, unanswered: int | None = None) -> None:
        self._scope, self._gathered, self._leaf_of, self._unanswered = (
            scope,
            scope.gathered,
            leaf_of,
            unanswered,
        )
        self._strategy = refuse_other(model, "missingValueStrategy", *_IF_UNKNOWN)
        returns = refuse_other(model, "noTrueChildStrategy", "returnNullPrediction", "returnLastPrediction")
        self._if_none_true = Ending.HERE if returns == "returnLastPrediction" else Ending.NO_PREDICTION
        self._blends = self._strategy == "weightedConfidence"
        self._model, self._routes = model, dict[int, tuple[list[Element], Way]]()
        self._blended: list[tuple[int, Element, list[Element]]] = []
        self.origins: dict[int, Element] = {}  # The node that each leaf with a score came from.

    def read(self, root: Element) -> Tree:
        if root.tag == "Node" and predicate_of(root, self._scope) is not True:
            raise root.error("is the root, and its predicate must be <True/> to be imported")
        nodes: list[Leaf | tuple[str, list[Condition | None], list[int], int | None]] = []
        pending = [_Visit(root, None, {}, 1.0, -1)]
        room = most_nodes(len(self._gathered.target.classes)) - self._gathered.node_count
        while pending:
            visit = self._entered(pending.pop())
            if visit.parent >= 0:
                nodes[visit.parent][2].append(len(nodes))  # type: ignore[index]
            if isinstance(visit.way, Fork):
                ways = self._ways(visit, len(nodes))
                nodes.append((visit.way.input, *self._conditions(visit.way.input, ways)))
                pending += reversed([self._along(visit, *pair, len(nodes) - 1) for pair in ways])
            else:
                nodes.append(self._leaf(visit, len(nodes)))
            if len(nodes) > room:
                raise self._model.error(
                    f"comes to more than the limit of {room + self._gathered.node_count:,} nodes; each "
                    "surrogate repeats the tree below it, so export it with fewer of those"
                )
        self._gathered.node_count += len(nodes)
        tree = Tree(tuple(node if isinstance(node, Leaf) else _split(*node) for node in nodes))
        self._check_blends(tree)
        return tree

    def _entered(self, visit: _Visit) -> _Visit:
        """The visit at the first fork or end that it comes to."""
        while visit.way is None:
            children, way = self._route(visit.node)
            way = reachable(way, visit.region, keeps_children=visit.share == 1)
            if isinstance(way, int):
                visit = visit._replace(node=children[way])
                continue
            copies = Counter(children_reached(way)) if isinstance(way, Fork) else None
            return _Visit(visit.node, way, visit.region, visit.share, visit.parent, copies)
        return visit

    def _route(self, node: Element) -> tuple[list[Element], Way]:
        if known := self._routes.get(id(node)):
            return known
        if not (children := node.children(*_CHILD_TAGS)):
            for embedded in node.children("Regression", "DecisionTree", "ComplexPartialScore"):
                raise embedded.error("works out a score in a leaf, which cannot be imported")
            return children, Ending.HERE
        if_unknown: int | Ending | None = _IF_UNKNOWN[self._strategy]
        if self._strategy == "defaultChild":
            ids, default = [child.get("id") for child in children], node.get("defaultChild")
            if default is not None and default not in ids:
                raise node.error(f"has the defaultChild {shown(default)}, which is none of its children")
            if_unknown = Ending.NO_PREDICTION if default is None else ids.index(default)
        predicates = [predicate_of(child, self._scope) for child in children]
        way = Router(node, predicates, if_unknown, self._if_none_true).way({})
        self._routes[id(node)] = children, way
        return children, way

    def _ways(self, visit: _Visit, index: int) -> list[tuple[ValueSet, Way]]:
        """The branches of a fork. Values that are blended have none."""
        assert isinstance(visit.way, Fork)
        input, ways = self._gathered.inputs[visit.way.input], visit.way.ways
        if not self._blends or all(way is not Ending.BLEND for _, way in ways):
            return ways
        (blended,) = (values for values, way in ways if way is Ending.BLEND)
        ways = [(values, way) for values, way in ways if way is not Ending.BLEND]
        if not blended.has_missing or blended - MISSING - unseen(input):
            raise visit.node.error("weights its children's confidences for values that are not missing")
        self._blended.append((index, visit.node, [self._route(visit.node)[0][at] for at in _straight(ways)]))
        self._gathered.blends = True
        return ways

    def _conditions(
        self, name: str, ways: list[tuple[ValueSet, Way]]
    ) -> tuple[list[Condition | None], list[int], int | None]:
        conditions: list[Condition | None] = []
        input, rest = self._gathered.inputs[name], None
        for at, (values, _) in enumerate(ways):
            is_last_resort = input.kind.has_levels and values.has(len(input.levels)) and at == len(ways) - 1
            if is_last_resort and len((~values).codes(input)) > _LONGEST_LIST and self._is_whole(ways):
                conditions.append(IsMissing(name) if values.has_missing else None)
                rest = at
            else:
                conditions.append(self._gathered.condition(name, values))
        return conditions, [], rest

    @staticmethod
    def _is_whole(ways: list[tuple[ValueSet, Way]]) -> bool:
        return any(values.has_missing for values, _ in ways)

    def _along(self, visit: _Visit, values: ValueSet, way: Way, parent: int) -> _Visit:
        assert isinstance(visit.way, Fork) and visit.copies is not None
        name = visit.way.input
        if self._blended and self._blended[-1][0] == parent:
            values |= next(blended for blended, end in visit.way.ways if end is Ending.BLEND)
        region = visit.region | {name: values & visit.region.get(name, ANYTHING)}
        if not isinstance(way, int):
            return _Visit(visit.node, way, region, visit.share, parent, visit.copies, is_spare=True)
        share = visit.share
        if self._blends:
            share /= visit.copies[way]  # Every copy needs weight to be blended by.
        elif not visit.copies.pop(way, 0):
            share = 0.0
        return _Visit(self._route(visit.node)[0][way], None, region, share, parent)

    def _leaf(self, visit: _Visit, index: int) -> Leaf:
        if visit.way is Ending.BLEND:
            raise visit.node.error("weights its children's confidences where no split can")
        leaf = self._leaf_of(visit.node)
        if leaf is None or visit.way is Ending.NO_PREDICTION:
            no_rows = (0.0,) * (len(self._gathered.target.classes) or 1) if self._blends else None
            if self._unanswered is not None:
                return Leaf(self._unanswered, no_rows, override=self._blends)
            self._gathered.unanswered.append(visit.region)
            return Leaf(0) if leaf is None else _with_share(leaf, 0.0, is_blended=False)
        self.origins[index] = visit.node
        share = visit.share
        if visit.is_spare and leaf.counts is not None and self._if_none_true is Ending.HERE:
            share *= not self._route(visit.node)[0] or self._has_own_rows(visit.node)
        elif visit.is_spare:
            share = 0.0
        if share and "id" in visit.node.attrib and (name := reason_of(visit.node, self._gathered.reasons)):
            leaf = replace(leaf, name=name)
        return leaf if share == 1 else _with_share(leaf, share, is_blended=self._blends)

    def _has_own_rows(self, node: Element) -> bool:
        """Whether a node with children stands for a leaf too, as when a converter has folded one into it."""
        leaves = [self._leaf_of(one) for one in (node, *self._route(node)[0])]
        own, *below = (sum(leaf.counts or ()) if leaf else math.inf for leaf in leaves)
        return sum(below) > own * (1 + 1e-6)

    def _check_blends(self, tree: Tree) -> None:
        for index, node, children in self._blended:
            split, total = tree.nodes[index], number_of(node, "recordCount")
            assert isinstance(split, Split)
            weights = [tree.weights[branch.child] for branch in split.branches]
            wanted = [number_of(child, "recordCount") for child in children]
            wanted += [0.0] * (len(weights) - len(wanted))
            if not math.isclose(sum(wanted), total, rel_tol=1e-6) or not all(
                math.isclose(weight * total, count * sum(weights), rel_tol=1e-6)
                for weight, count in zip(weights, wanted, strict=True)
            ):
                raise node.error("weights its children by record counts that are not the sums of those below")


def _straight(ways: list[tuple[ValueSet, Way]]) -> list[int]:
    return [way for _, way in ways if isinstance(way, int)]


def _split(name: str, conditions: list[Condition | None], children: list[int], rest: int | None) -> Node:
    pairs = enumerate(zip(conditions, children, strict=True))
    return Split(name, tuple([Branch(condition, child, at == rest) for at, (condition, child) in pairs]))


def _with_share(leaf: Leaf, share: float, *, is_blended: bool) -> Leaf:
    """With the same scores, and so much of its rows. Counts stay true only if each row is counted once."""
    if leaf.counts is None:
        return leaf
    if share:
        return replace(leaf, counts=tuple(count * share for count in leaf.counts))
    total = sum(leaf.counts)
    scores = tuple(count / total for count in leaf.counts) if len(leaf.counts) > 1 and total else None
    no_rows = (0.0,) * len(leaf.counts) if is_blended else None
    return replace(leaf, counts=no_rows, probabilities=leaf.probabilities or scores)
