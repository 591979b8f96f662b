"""CHAID (Kass, 1980). Numbers come binned, as ordered levels."""

import math

from c50compile.data.table import Dataset
from c50compile.ir.model import Definition
from c50compile.learn.learners.finishing import learn_tree
from c50compile.learn.options import DEFAULT_SIGNIFICANCE, LearnOptions
from c50compile.learn.splitters.chaid import ChaidSplitter, Merging
from c50compile.learn.splitters.tie_breaking import least_variance

_MIN_LEAF = 5  # Its tests mean little on fewer rows.


def learn_chaid(dataset: Dataset, options: LearnOptions) -> Definition:
    min_leaf, min_gain = float(options.min_leaf or _MIN_LEAF), options.min_gain or -math.inf
    log_level = math.log(options.significance or DEFAULT_SIGNIFICANCE)
    noise = least_variance(dataset.answers)
    merging = Merging(log_level, min_leaf * (1 - 1e-6), options.bonferroni is not False, noise)
    return learn_tree(dataset, options, min_leaf, lambda data: ChaidSplitter(data, merging, min_gain))
