"""Decision trees, held flat so that nothing has to recurse over one."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import add
from typing import Literal

from c50compile.ir.conditions import Condition
from c50compile.ir.source import Source

Counts = tuple[float, ...]  # Training weight by class; for regression, the one total weight.

Else = bool | Literal["declared"]

EMPTY_WEIGHT = 1e-4  # Below this a node has seen no rows: it takes no share of a missing value.


@dataclass(frozen=True, slots=True)
class Leaf:
    """An answer: a class's position, or for regression the number itself.

    Without counts it has confidence 1. With counts of zero it is *empty*, and scores as the split
    above it. `override` marks an answer set by hand, which stands whatever the counts say. `probabilities`
    are its scores where those are not its counts' shares, as in a shrunk tree.
    """

    answer: float
    counts: Counts | None = None
    override: bool = False
    name: str | None = None
    source: Source | None = field(default=None, compare=False, repr=False)
    probabilities: tuple[float, ...] | None = None


@dataclass(frozen=True, slots=True)
class Branch:
    """One way out of a split. Missing values take it if they satisfy its condition.

    An `else` branch also takes every value that satisfies no other branch, but not missing values: its
    condition is None, or `is missing` if it is to take those too. An `else` that is "declared" leaves
    out unseen categories as well, and so stands for a list of the remaining levels.
    """

    condition: Condition | None
    child: int
    is_else: Else = False
    source: Source | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Split:
    """A test of one input. Its branches neither overlap nor leave a declared value out.

    `counts` is given only where it is not the sum over the branches, as in imported C5.0 trees.
    `soft` holds the bounds of a soft cut, on a split whose branches are `<= cut` and then `> cut`.
    A value at or past a bound goes wholly to that side, and one between them is shared.
    """

    input: str
    branches: tuple[Branch, ...]
    counts: Counts | None = None
    soft: tuple[float, float] | None = None  # As codes.

    @property
    def tests(self) -> Hashable:
        """Equal for splits that part the rows alike, of which a large model has many."""
        return tuple([(branch.condition, branch.is_else) for branch in self.branches])


Node = Leaf | Split


@dataclass(frozen=True)
class ReasonCode:
    """Makes a tree of a sum a factor of this name, for rows to which it gives less than the baseline."""

    code: str
    baseline: float


@dataclass(frozen=True)
class Tree:
    nodes: tuple[Node, ...]  # In reading order: a split, then each branch's subtree in turn.
    smoothing: Literal["prior", "none"] = "none"
    tie_class: int = 0  # The class that wins ties; after it, the first in order does.
    source: Source | None = field(default=None, compare=False, repr=False)
    reason_code: ReasonCode | None = None

    @cached_property
    def parents(self) -> tuple[int, ...]:
        """Each node's parent; the root is its own."""
        parents = [0] * len(self.nodes)
        for index, node in enumerate(self.nodes):
            if isinstance(node, Split):
                for branch in node.branches:
                    parents[branch.child] = index
        return tuple(parents)

    @cached_property
    def counts(self) -> tuple[Counts | None, ...]:
        """Each node's counts, stated or summed; None where nothing under it has any."""
        counts = [node.counts for node in self.nodes]
        for index in reversed(range(len(self.nodes))):
            node = self.nodes[index]
            if isinstance(node, Split) and node.counts is None:
                below = [known for branch in node.branches if (known := counts[branch.child]) is not None]
                counts[index] = reduce(added, below) if below else None
        return tuple(counts)

    @cached_property
    def weights(self) -> tuple[float, ...]:
        return tuple(sum(counts or ()) for counts in self.counts)

    @cached_property
    def reasons(self) -> tuple[str, ...]:
        """Each node's id: a leaf's name, or `leaf_N` and `split_N`, each counted in reading order."""
        reasons, leaves, splits = [], 0, 0
        for node in self.nodes:
            if isinstance(node, Leaf):
                leaves += 1
                reasons.append(node.name or f"leaf_{leaves}")
            else:
                splits += 1
                reasons.append(f"split_{splits}")
        return tuple(reasons)

    def proportions(self, index: int) -> tuple[float, ...] | None:
        """What a node's scores are in proportion to: its own probabilities, or its `scoring_counts`."""
        node = self.nodes[index]
        return (isinstance(node, Leaf) and node.probabilities) or self.scoring_counts(index)

    def scoring_counts(self, index: int) -> Counts | None:
        """The counts that a node scores by: its own, or if it is empty, the nearest above it."""
        stated = self.nodes[index].counts
        if stated is not None and sum(stated) >= EMPTY_WEIGHT:
            return stated  # Most leaves end here, and spare the tree its sums.
        if self.counts[index] is None:
            return None
        while self.weights[index] < EMPTY_WEIGHT:
            if index == 0:
                return None
            index = self.parents[index]
        return self.counts[index]


def added(counts: Counts, more: Counts) -> Counts:
    return tuple(map(add, counts, more))


def in_reading_order(nodes: Sequence[Node] | Mapping[int, Node], root: int = 0) -> tuple[Node, ...]:
    """Renumber the nodes under `root` as a Tree needs them, leaving out those it does not reach."""
    order, pending = [], [root]
    while pending:
        order.append(pending.pop())
        node = nodes[order[-1]]
        if isinstance(node, Split):
            pending.extend(branch.child for branch in reversed(node.branches))
    if order == list(range(len(order))):
        return tuple([nodes[index] for index in order])
    position = {old: new for new, old in enumerate(order)}

    def renumbered(node: Node) -> Node:
        if isinstance(node, Leaf):
            return node
        branches = tuple(Branch(b.condition, position[b.child], b.is_else, b.source) for b in node.branches)
        return replace(node, branches=branches)

    return tuple(renumbered(nodes[old]) for old in order)
