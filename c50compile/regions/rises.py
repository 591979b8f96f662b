"""The pairs of a tree's leaves that a row can move between when one input rises."""

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from c50compile.ir.model import Definition
from c50compile.ir.trees import Leaf, Split, Tree
from c50compile.ir.values import KNOWN, NOTHING, ValueSet, branch_values, union, unseen
from c50compile.regions.boxes import Box, domain


class Rise(NamedTuple):
    """A row of `box` ends at the leaf `high`, and at `low` if its value is lowered to one of `lows`."""

    low: int
    high: int
    box: Box
    lows: ValueSet


class Rises:
    """For a tree without soft cuts. Rows that it blends are left out."""

    def __init__(self, model: Definition, tree: Tree) -> None:
        self._schema, self._tree = model.schema, tree
        self._domains = [domain(input) for input in model.schema.inputs]
        self._taken = {
            index: self._taken_by_branches(node, model.missing == "heaviest")
            for index, node in enumerate(tree.nodes)
            if isinstance(node, Split)
        }

    def of(self, name: str) -> Iterator[Rise]:
        """The two rows take the same way, until a test of this input parts them."""
        column, nodes = self._schema.positions[name], self._tree.nodes
        ordered = (self._domains[column] & KNOWN) - unseen(self._schema[name])
        for index, box in self._reached(0, {column: ordered}):
            if not isinstance(split := nodes[index], Split) or split.input != name:
                continue
            for (lower, lows), (upper, highs) in permutations(self._taken[index], 2):
                if not _above(lows & box[column], highs & box[column]):
                    continue
                for low, below in self._leaves(lower, box | {column: lows & box[column]}):
                    if rest := _above(below[column], highs & box[column]):
                        for high, both in self._leaves(upper, below | {column: rest}):
                            yield Rise(low, high, both, _first_stretch(below[column]))

    def _taken_by_branches(self, split: Split, has_heaviest: bool) -> list[tuple[int, ValueSet]]:
        """Each child with its values. Those that no branch names go where a missing value does."""
        sets = branch_values(split, self._schema[split.input])
        children = [branch.child for branch in split.branches]
        heaviest = max(children, key=self._tree.weights.__getitem__) if has_heaviest else None
        pairs = list(zip(children, sets, strict=True))
        taker, unnamed = (
            next((child for child, values in pairs if values.has_missing), heaviest),
            ~union(sets),
        )
        return [(child, values | unnamed if child == taker else values) for child, values in pairs]

    def _reached(self, root: int, box: Box) -> Iterator[tuple[int, Box]]:
        pending = [(root, box)]
        while pending:
            index, box = pending.pop()
            yield index, box
            if isinstance(split := self._tree.nodes[index], Split):
                column = self._schema.positions[split.input]
                possible = box.get(column) or self._domains[column]
                for child, values in reversed(self._taken[index]):
                    if arriving := values & possible:
                        pending.append((child, box | {column: arriving}))

    def _leaves(self, root: int, box: Box) -> Iterator[tuple[int, Box]]:
        return (found for found in self._reached(root, box) if isinstance(self._tree.nodes[found[0]], Leaf))


def _first_stretch(values: ValueSet) -> ValueSet:
    return ValueSet(values.edges[: 2 - values.starts_inside], values.starts_inside, False)


def _above(lows: ValueSet, highs: ValueSet) -> ValueSet:
    """The members of `highs` that exceed some of `lows`. The two have none in common."""
    if not lows:
        return NOTHING
    return highs if lows.starts_inside else highs & ValueSet(lows.edges[:1], False, False)
