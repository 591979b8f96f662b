"""Routes and value sets as yes-or-no questions, for the targets that hold a tree in tables."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from c50compile.ir.schema import Input
from c50compile.ir.values import ValueSet, union
from c50compile.plan.routes import Route, RouteBranch, RouteNode, Step

_MOST_BRANCHES_BY_SETS = 8  # Each set costs a bit a level, so wider nodes search the codes instead.


class Cut(NamedTuple):
    """Is the code `<= edge`? No known code is below an edge of None."""

    input: int
    edge: float | None
    if_missing: bool  # The answer for a missing value.


class Among(NamedTuple):
    """Is the code one of these? The unseen one never is."""

    input: int
    codes: tuple[int, ...]
    if_missing: bool


Question = Cut | Among


class BinaryNode(NamedTuple):
    question: Question
    no: Step
    yes: Step


@dataclass(frozen=True)
class QuestionTree:
    """Children come before their parents, and a node can have several parents. Leaves are the route's."""

    root: Step
    nodes: list[BinaryNode]


class Literal(NamedTuple):
    question: Question
    negated: bool


Clauses = list[list[Literal]]  # Every clause must have a literal that holds.


def clauses_of(position: int, input: Input, values: ValueSet) -> Clauses:
    if input.kind.is_discrete:
        return [[_membership(position, input, values)]]
    if not values.edges:
        return [
            [Literal(Cut(position, None, values.has_missing != values.starts_inside), values.starts_inside)]
        ]
    clauses = []
    for low, high in (~values).spans():
        below = [] if low is None else [Literal(Cut(position, low, values.has_missing), False)]
        above = [] if high == math.inf else [Literal(Cut(position, high, not values.has_missing), True)]
        clauses.append(below + above)
    return clauses


def _membership(position: int, input: Input, values: ValueSet) -> Literal:
    negated = values.has(input.code_count - 1)
    listed = ~values if negated else values
    return Literal(Among(position, tuple(listed.codes(input)), listed.has_missing), negated)


def binary_tree(route: Route, inputs: Sequence[Input]) -> QuestionTree:
    nodes: list[BinaryNode] = []
    starts: dict[Step, Step] = {}

    def ask(question: Question, no: Step, yes: Step) -> Step:
        nodes.append(BinaryNode(question, no, yes))
        return len(nodes) - 1

    # It halves its work, so it goes only a few calls deep.
    def by_sets(position: int, branches: Sequence[RouteBranch]) -> Step:
        if len(branches) == 1:
            return starts.get(branches[0].child, branches[0].child)
        halves = branches[: len(branches) // 2], branches[len(branches) // 2 :]
        asked = union(branch.values for branch in halves[0])
        question, negated = _membership(position, inputs[position], asked)
        first, second = (by_sets(position, half) for half in halves)
        return ask(question, first, second) if negated else ask(question, second, first)

    for index in reversed(range(len(route.nodes))):
        node = route.nodes[index]
        if inputs[node.input].kind.is_discrete and len(node.branches) <= _MOST_BRANCHES_BY_SETS:
            starts[index] = by_sets(node.input, node.branches)
        else:
            edges, children = _segments_with_missing(node)
            missing_at = 0 if node.missing_child is None else children.index(node.missing_child)
            steps = [starts.get(child, child) for child in children]
            starts[index] = _search(node.input, edges, steps, missing_at, ask)
    return QuestionTree(starts.get(route.root, route.root), nodes)


class CutNode(NamedTuple):
    cut: Cut
    low: Step
    high: Step


def binary_cuts(nodes: Sequence[RouteNode]) -> list[CutNode]:
    """The nodes as cuts alone: a category's levels are searched by their codes. Node i starts at cut i,
    and the further cuts that it needs come after all those. Several can lead to the same step."""
    cuts = [CutNode(Cut(0, None, False), 0, 0)] * len(nodes)

    def ask(cut: Cut, high: Step, low: Step) -> Step:
        cuts.append(CutNode(cut, low, high))
        return len(cuts) - 1

    for at, node in enumerate(nodes):
        edges, children = _segments_with_missing(node)
        if not edges:
            edges, children = [None], children * 2
        # A missing value goes as high as it can: a comparison with NaN fails, so that takes no extra test.
        takers = (place for place, child in enumerate(children) if child == node.missing_child)
        _search(node.input, edges, children, max(takers, default=len(children)), ask)
        cuts[at] = cuts.pop()  # A search makes its first question last.
    return cuts


def _search(
    input: int,
    edges: Sequence[float | None],
    children: Sequence[Step],
    missing_at: int,
    ask: Callable[[Cut, Step, Step], Step],
) -> Step:
    """A binary search among the edges. `ask` makes a node of a cut, its high side and its low side."""
    if not edges:
        return children[0]
    half = (len(edges) + 1) // 2
    low = _search(input, edges[: half - 1], children[:half], missing_at, ask)
    high = _search(input, edges[half:], children[half:], missing_at - half, ask)
    return ask(Cut(input, edges[half - 1], missing_at < half), high, low)


def _segments_with_missing(node: RouteNode) -> tuple[Sequence[float | None], list[Step]]:
    """A child that takes only missing values comes first, below an edge of None."""
    edges, children = node.segments()
    missing_child = node.missing_child
    if missing_child is None or missing_child in children:
        return edges, children
    return [None, *edges], [missing_child, *children]
