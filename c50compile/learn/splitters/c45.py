"""C4.5's splitter. It proposes as C5.0's does, and chooses in its own way."""

import numpy as np

from c50compile.learn.arrays import Ints, Records
from c50compile.learn.counting.ranking import NUMERIC
from c50compile.learn.splitters.c50 import C50Splitter
from c50compile.learn.splitters.tie_breaking import best_columns

_NEARLY_AVERAGE = 1e-3


class C45Splitter(C50Splitter):
    def choose(self, splits: Records) -> Ints:
        """The best gain ratio, among the splits with at least the average gain."""
        gains, is_split = splits["gain"], splits["branches"] > 0
        is_plain = (self.data.styles == NUMERIC) | (self.data.samples.sizes < 0.3 * self.data.row_count)
        averaged = is_split & is_plain if is_plain.any() else is_split
        counted = averaged.sum(axis=1, keepdims=True)
        average = np.where(averaged, gains, 0).sum(axis=1, keepdims=True) / np.maximum(counted, 1)
        bar = np.maximum(average - _NEARLY_AVERAGE, self.criteria.min_gain)
        ratios = gains / np.maximum(splits["info"], 1e-300)
        return best_columns(ratios, is_split & (counted > 0) & (gains >= bar))
