"""ID3's splitter: the most information gain, and a branch for each value, a missing one included."""

from dataclasses import dataclass

import numpy as np

from c50compile.learn.arrays import NONE, Ints, Records
from c50compile.learn.counting.histograms import Histograms, LevelTable, NodeClasses, extent_of, tabulate
from c50compile.learn.counting.ranking import Ranked
from c50compile.learn.splitters.candidates import CandidateSplits, propose_route
from c50compile.learn.splitters.entropy import information_gain
from c50compile.learn.splitters.tie_breaking import most_gain
from c50compile.support.kernels import lean_kernel


@dataclass(frozen=True, eq=False)
class Id3Splitter:
    data: Ranked
    min_leaf: float
    min_gain: float

    def propose(self, nodes: NodeClasses, histograms: Histograms, candidates: CandidateSplits) -> None:
        table, sizes = LevelTable.sized(self.data), self.data.samples.sizes
        _propose(nodes, histograms, sizes, self.min_leaf, candidates, table, np.arange(len(table.levels)))

    def choose(self, splits: Records) -> Ints:
        return most_gain(splits, self.min_gain)


@lean_kernel
def _propose(
    nodes: NodeClasses, histograms: Histograms, sizes: Ints, min_leaf: float, candidates: CandidateSplits,
    table: LevelTable, branches: Ints,
) -> None:  # fmt: skip
    for slot in range(len(nodes.counts)):
        classes = nodes.counts[slot]
        for column in range(histograms.first_column, histograms.end_column):
            histogram = histograms.cells[extent_of(histograms, slot, column)]
            present = tabulate(histogram, len(histogram), classes, table)
            if present < 2:
                continue
            gain, lightest = information_gain(table.amounts, present, nodes.totals[slot], classes)
            if lightest < min_leaf * (1 - 1e-6):
                continue
            # The levels that the node lacks share one empty leaf.
            propose_route(candidates, slot, column, table.levels, branches, present, present)
            split = candidates.splits[slot, column]
            split.gain, split.branches = gain, present + (present - (split.missing != NONE) < sizes[column])
