"""A tree's branches as conditions on the codes of a `Layout`, each with its cost in bits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np

from c50compile.learn.arrays import NONE, Ints, Records
from c50compile.learn.counting.ranking import NUMERIC, ORDERED, Ranked
from c50compile.learn.rules.layout import Codebook
from c50compile.learn.trees.nodes import ArrayTree

_LEAST_NODE_WEIGHT = 1  # A lighter node gives no rule.

BRANCH = np.dtype(
    [
        ("parent", np.int64),  # The branch above, or NONE.
        ("depth", np.int64),  # From 1.
        ("label", np.int64),  # The class of the node that it leads to.
        ("column", np.int64),
        ("cut", np.int64),  # Of its test, or 0 if that is no cut.
        ("low", np.int64),  # It holds for the codes from `low` to `high`,
        ("high", np.int64),
        ("first_level", np.int64),  # but if this stretch of `levels` is not empty, only for those.
        ("end_level", np.int64),
        ("residues", np.int64),  # A bit for each level in that stretch, modulo 64.
        ("key", np.int64),  # A hash, the same for branches with the same condition.
        ("bits", np.float64),
    ]
)

Levels = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Branches:
    """In reading order."""

    records: Records  # Of BRANCH.
    levels: Ints
    most_levels: int  # Of any discrete column that is tested.
    sets: dict[int, Levels]  # The levels of each branch on a discrete column.
    finished: Ints  # By branch: its place when every branch is listed after those below it.


class BitCosts:
    """The bits that it takes to state a condition (Quinlan 1995, "MDL and categorical theories")."""

    def __init__(self, data: Ranked, usable_columns: int, first_tree: ArrayTree) -> None:
        self._data, self._column_bits = data, math.log2(max(1, usable_columns))
        self._shares: dict[int, list[float]] = {}
        self.of_set = cache(self._of_set)
        # C5.0 counts distinct values only where the first tree tests them; other cuts stay free.
        tested = np.zeros(len(data.styles), np.bool_)
        tested[first_tree.nodes["column"][first_tree.nodes["branches"] > 0]] = True
        cuts = np.where(tested, data.samples.sizes - 1, 0)
        cut_bits = np.where(cuts > 1, 1 + np.log2(np.maximum(cuts, 1)) / 2, 0)
        self.of_cuts = (self._column_bits + cut_bits).astype(np.float32)

    def _of_set(self, column: int, size: int) -> float:
        if is_ordered(self._data, column):
            bits = 1 + math.log2(self._data.samples.sizes[column]) / 2
        elif size == 1:
            bits = -sum(share * math.log2(share) for share in self._level_shares(column))
        else:
            present = len(self._level_shares(column))
            chosen = min(size, present - 1)
            ways = math.lgamma(present + 1) - math.lgamma(chosen + 1) - math.lgamma(present - chosen + 1)
            bits = ways / math.log(2)
        return self._column_bits + bits

    def _level_shares(self, column: int) -> list[float]:
        if column not in self._shares:
            samples = self._data.samples
            counts = np.bincount(samples.ranks[column])[: samples.sizes[column]]
            self._shares[column] = (counts[counts > 0] / self._data.row_count).tolist()
        return self._shares[column]


def is_ordered(data: Ranked, column: int) -> bool:
    return bool(data.styles[column] == ORDERED and data.samples.sizes[column] >= 3)


def mixed(numbers: Ints) -> Ints:
    """Hashes that can be added up without colliding: the finaliser of SplitMix64."""
    state = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return state.view(np.int64)


def branches_of(tree: ArrayTree, data: Ranked, bit_costs: BitCosts, codebook: Codebook) -> Branches:
    """The branches that lead to nodes heavy enough to give a rule."""
    nodes, parents, depths = _heavy_nodes(tree)
    above = tree.parents()[nodes]
    tests = tree.nodes[above]
    columns, cuts, ways = tests["column"].astype(np.int64), tests["cut"], nodes - tests["child"]

    records = np.zeros(len(nodes), BRANCH)
    records["parent"], records["depth"], records["column"] = parents, depths, columns
    records["label"] = tree.nodes["label"][nodes]
    records["cut"] = np.where(tests["route"] == NONE, cuts, 0)
    records["low"] = codebook.codes(columns, np.where(ways == 0, 0, cuts + 1))
    records["high"] = codebook.codes(columns, np.where(ways == 0, cuts, data.samples.sizes[columns] - 1))
    records["bits"] = bit_costs.of_cuts[columns]

    discrete = np.flatnonzero(data.styles[columns] != NUMERIC)
    sets = _level_sets(
        tree, data, discrete.tolist(), above.tolist(), ways.tolist(), parents, columns.tolist()
    )
    listed = [s if s[-1] - s[0] >= len(s) else () for s in sets.values()]
    ends = np.cumsum([0, *map(len, listed)])
    records["first_level"][discrete], records["end_level"][discrete] = ends[:-1], ends[1:]
    records["low"][discrete] = [levels[0] for levels in sets.values()]
    records["high"][discrete] = [levels[-1] for levels in sets.values()]
    records["bits"][discrete] = [
        bit_costs.of_set(int(columns[at]), len(levels)) for at, levels in sets.items()
    ]
    records["residues"].view(np.uint64)[discrete] = [sum({1 << (at & 63) for at in own}) for own in listed]
    records["key"][discrete] = [hash(levels) for levels in listed]
    for field in ("column", "low", "high"):
        records["key"] = mixed(records["key"] ^ records[field])

    sizes = [1] * len(nodes)
    for at in reversed(range(len(nodes))):
        if parents[at] != NONE:
            sizes[parents[at]] += sizes[at]
    finished = np.arange(len(nodes)) + np.array(sizes, np.int64) - records["depth"]
    most_levels = int(data.samples.sizes[columns[discrete]].max(initial=0))
    return Branches(records, np.fromiter(chain.from_iterable(listed), np.int64), most_levels, sets, finished)


def _heavy_nodes(tree: ArrayTree) -> tuple[Ints, list[int], list[int]]:
    """The nodes in reading order, the root left out; each one's parent among them; and its depth."""
    is_heavy = (tree.counts.sum(axis=1).astype(np.float32) >= _LEAST_NODE_WEIGHT).tolist()
    above = tree.parents().tolist()
    places, parents, depths = {0: NONE}, list[int](), list[int]()
    for node in tree.reading_order()[1:].tolist():
        if is_heavy[node] and (parent := places.get(above[node])) is not None:
            places[node] = len(parents)
            parents.append(parent)
            depths.append(1 if parent == NONE else depths[parent] + 1)
    return np.array(list(places)[1:], np.int64), parents, depths


def _level_sets(
    tree: ArrayTree,
    data: Ranked,
    discrete: Sequence[int],
    tests: Sequence[int],
    ways: Sequence[int],
    parents: Sequence[int],
    columns: Sequence[int],
) -> dict[int, Levels]:
    """Each branch's levels, less those that the path above it has ruled out."""
    sets: dict[int, Levels] = {}
    routed: dict[int, list[list[int]]] = {}
    for at in discrete:
        test, column = tests[at], columns[at]
        if test not in routed:
            routed[test] = list(tree.levels_by_branch(test, int(data.samples.sizes[column])))
        levels = routed[test][ways[at]]
        earlier = parents[at] if len(levels) > 1 else NONE
        while earlier != NONE and columns[earlier] != column:
            earlier = parents[earlier]
        if earlier != NONE:
            levels = sorted(set(sets[earlier]).intersection(levels)) or levels
        sets[at] = tuple(levels)
    return sets
