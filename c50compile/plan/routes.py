"""A tree as most rows see it: one path, ending at something worked out in advance."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from c50compile.ir.trees import Counts
from c50compile.ir.values import ValueSet


@dataclass(frozen=True, slots=True)
class Outcome:
    """A finished result. The threshold, if there is one, has been applied."""

    answer: float  # A class's position (an int), or for regression the number.
    probabilities: tuple[float, ...] | None = None  # None unless wanted.
    reason: str | None = None
    factors: tuple[str, ...] = ()  # At most as many as are wanted. The outputs after them are missing.
    bands: tuple[int, ...] = ()  # Its level in each of the plan's `bands`.


@dataclass(frozen=True, slots=True)
class Term:
    """What a tree of a sum adds to its total, in whole units. It fits in 32 bits."""

    amount: int


@dataclass(frozen=True, slots=True)
class Votes:
    """What a committee's member adds to the totals: pairs of a class and a positive whole vote."""

    votes: tuple[tuple[int, int], ...]

    @property
    def margin(self) -> int:
        """Of two classes: the second's votes, less the first's."""
        return sum(vote if label else -vote for label, vote in self.votes)


@dataclass(frozen=True, slots=True)
class Blend:
    """The row met a missing value or a soft cut. Score it afresh, from the root of the tree's `Blending`."""

    reason: str | None = None
    factors: tuple[str, ...] = ()  # As an Outcome's, from the tests that the row has passed.


RouteLeaf = Outcome | Votes | Term | Blend

Step = int  # A node's position, or when negative `~position` of a leaf.


@dataclass(frozen=True, slots=True)
class RouteBranch:
    values: ValueSet
    child: Step
    counts: Counts | None = None  # The training rows that came this way, for comments and layout.


@dataclass(frozen=True, slots=True)
class RouteNode:
    """Two or more branches that do not overlap, and that cover every value which can arrive.

    Values that earlier tests have ruled out (often the missing value) may be in no branch, or in any. So any
    one branch can be written as the `else`. Branches that end at the same leaf have been merged.
    """

    input: int
    branches: tuple[RouteBranch, ...]

    @property
    def missing_child(self) -> Step | None:
        """Where a missing value goes; None if none can arrive."""
        for branch in self.branches:
            if branch.values.has_missing:
                return branch.child
        return None

    def segments(self) -> tuple[list[float], list[Step]]:
        """Rising edges, and one child more than edges: a known code takes the child at the first edge
        that it is `<=`, or the last child. A child can stand several times."""
        spans = sorted([(high, branch.child) for branch in self.branches for high in branch.values.highs()])
        edges: list[float] = []
        children: list[Step] = []
        for high, child in spans:
            if children and children[-1] == child:
                edges[-1] = high
            else:
                edges.append(high)
                children.append(child)
        return edges[:-1], children


@dataclass(frozen=True)
class Route:
    """Nodes in reading order, each with one parent. Equal leaves are shared."""

    root: Step
    nodes: tuple[RouteNode, ...]
    leaves: tuple[RouteLeaf, ...]

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """How many nodes each node's subtree holds, itself included."""
        sizes = [1] * len(self.nodes)
        for index in reversed(range(len(self.nodes))):
            sizes[index] += sum(
                sizes[branch.child] for branch in self.nodes[index].branches if branch.child >= 0
            )
        return tuple(sizes)

    @cached_property
    def nesting(self) -> tuple[int, ...]:
        """How deep each node nests when written in `chain_order`: at most log2 of its leaves."""
        nesting = [1] * len(self.nodes)
        for index in reversed(range(len(self.nodes))):
            *_, second, deepest = sorted(_of(nesting, branch.child) for branch in self.nodes[index].branches)
            nesting[index] = max(deepest, second + 1)
        return tuple(nesting)

    @property
    def path_count(self) -> int:
        """More than its leaves, where some are shared."""
        return 1 + sum(len(node.branches) - 1 for node in self.nodes)

    def paths(self) -> Iterator[tuple[dict[int, ValueSet], int]]:
        """For each path, by input the values that take it, and its leaf's position. A row takes just one."""
        pending = [(self.root, dict[int, ValueSet]())]
        while pending:
            step, path = pending.pop()
            if step < 0:
                yield path, ~step
                continue
            node = self.nodes[step]
            for branch in node.branches:
                values = path[node.input] & branch.values if node.input in path else branch.values
                pending.append((branch.child, path | {node.input: values}))

    @property
    def amounts(self) -> list[int]:
        """By leaf, in a tree of a sum."""
        return [leaf.amount for leaf in self.leaves if isinstance(leaf, Term)]

    def chain_order(self, node: RouteNode) -> list[RouteBranch]:
        """The arms with the one that nests deepest last, to carry on at the same level as an else-if."""
        last = max(reversed(node.branches), key=lambda branch: _of(self.nesting, branch.child))
        return [branch for branch in node.branches if branch is not last] + [last]


def _of(nesting: list[int] | tuple[int, ...], step: Step) -> int:
    return nesting[step] if step >= 0 else 0
