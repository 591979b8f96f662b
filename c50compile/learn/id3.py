"""ID3 (Quinlan, 1986): the most information gain, and a branch for each value. Numbers come binned."""

from dataclasses import dataclass

import numpy as np

from c50compile.data.table import Dataset
from c50compile.ir.model import Definition
from c50compile.learn.counting import Tally, count, load_node, tabulate
from c50compile.learn.finishing import finished, pruned, stopping_for
from c50compile.learn.growth import Grower, Offers, Part
from c50compile.learn.judging import best_columns, information_gain, offer_route
from c50compile.learn.nodes import NONE
from c50compile.learn.options import LearnOptions
from c50compile.learn.partition import Batch
from c50compile.learn.ranking import Cases, Ints, rank
from c50compile.learn.weights import row_weights
from c50compile.learn.workers import Workers
from c50compile.support.kernels import lean_kernel

_LEAST_GAIN = 1e-6


def learn_id3(dataset: Dataset, options: LearnOptions) -> Definition:
    weights, min_leaf = row_weights(dataset).astype(np.float32), float(options.min_leaf or 0)
    with Workers(options.threads) as workers:
        data = rank(dataset, workers)
        judge = _Judge(data.cases, min_leaf, max(options.min_gain or 0, _LEAST_GAIN))
        grower = Grower(data, judge, stopping_for(options, min_leaf), workers)
        grower.grow(weights)
        return finished(data, pruned(grower, weights, options), options)


@dataclass(frozen=True)
class _Judge:
    cases: Cases
    min_leaf: float
    min_gain: float

    def offer(self, batch: Batch, part: Part, offers: Offers, tally: Tally) -> None:
        _offer(self.cases, self.min_leaf, batch, part, offers, tally)

    def choose(self, batch: Batch, offers: Offers) -> Ints:
        gains = offers.tests["gain"]
        return best_columns(gains, (offers.tests["branches"] > 0) & (gains >= self.min_gain))


@lean_kernel
def _offer(cases: Cases, min_leaf: float, batch: Batch, part: Part, offers: Offers, tally: Tally) -> None:
    """A gap is a value of its own. A column that was tested above has one value here, and offers nothing."""
    branches = tally.spare_ints[1]
    for slot in range(part.first_slot, part.end_slot):
        classes = load_node(cases, batch, slot, tally)
        for column in range(part.first_column, part.end_column):
            present = tabulate(tally, count(cases, batch, slot, column, classes, tally), classes)
            if present < 2:
                continue
            gain, lightest = information_gain(tally.table, present, tally.totals, classes)
            if lightest < min_leaf * (1 - 1e-6):
                continue
            for row in range(present):
                branches[row] = row
            # The levels that the node lacks share one empty leaf.
            offer_route(offers, slot, column, tally.levels, branches, present, present)
            test = offers.tests[slot, column]
            test.gain, test.branches = gain, present + (present - (test.gap != NONE) < cases.sizes[column])
