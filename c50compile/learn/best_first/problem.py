"""What a best-first tree is fitted to: the bins, the rows, and the limits on its tests."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.learn.arrays import Records
from c50compile.learn.best_first.quantiles import QuantileBins
from c50compile.learn.counting.ranking import NOMINAL, Ranked
from c50compile.learn.monotone import signs_by_column
from c50compile.learn.options import LearnOptions
from c50compile.support.limits import MAX_DEPTH

_CHANCE_GAIN = 0.35  # In nats: about what a level gains if it has no bearing on two classes.

COLUMN = np.dtype(
    [
        ("first", np.uint32),  # Where its bins start among those of all columns.
        ("size", np.int32),  # Its bins, without that of missing values.
        ("penalty", np.float32),  # In nats: what a test on it must gain beyond one on a usual column.
        ("direction", np.int8),  # 1 if a node's value may only rise with it, -1 if only fall, or else 0.
        ("is_nominal", np.bool_),
        ("is_barred", np.bool_),  # Set for a moment, to find the best test on another column.
    ],
    align=True,
)

ROW = np.dtype(
    [
        ("position", np.uint32),  # In the data.
        ("label", np.uint32),  # 0 in regression.
        ("weight", np.float32),
        ("answer", np.float32),  # In regression, on the scale of `standard_scale`.
        ("amount", np.float64),  # What the splitter sums by bin, unless it counts classes.
        ("loss", np.float64),  # For the search.
    ]
)


class Problem(NamedTuple):
    bins: NDArray[np.uint16]  # [row, column]
    columns: Records  # Of COLUMN.
    costs: Floats  # [predicted, true]. Empty for regression.
    min_leaf: float
    min_split: float
    max_depth: int
    min_score: float  # In nats: what a test must gain, after its penalty.
    balance: float  # A gain is divided by the split's own entropy to this power. 1 is the gain ratio.
    level_penalty: float  # In nats, for each level of a category. A level of one row pays twice.
    margin_reward: float  # In nats, times the logarithm of how many bins apart a cut's two sides are.
    has_whole_weights: bool


def problem_of(
    data: Ranked, bins: QuantileBins, weights: Floats, options: LearnOptions, *, min_leaf: float
) -> Problem:
    """`min_leaf` is the learner's default."""
    columns = np.zeros(len(bins.sizes), COLUMN)
    columns["first"] = (bins.sizes + 1).cumsum() - (bins.sizes + 1)
    columns["size"], columns["is_nominal"] = bins.sizes, data.styles == NOMINAL
    columns["direction"] = signs_by_column(data.schema, options)
    least = (options.min_leaf or min_leaf) * (1 - 1e-6)
    return Problem(
        bins.codes,
        columns,
        costs=1 - np.eye(data.class_count),
        min_leaf=least,
        min_split=max((options.min_split or 0) * (1 - 1e-6), 2 * least),
        max_depth=int(options.max_depth or MAX_DEPTH),
        min_score=1.0,
        balance=0.0,
        level_penalty=_CHANCE_GAIN,
        margin_reward=0.0,
        has_whole_weights=bool((weights == np.rint(weights)).all()),
    )


def rows_of(data: Ranked, weights: Floats) -> Records:
    rows = np.zeros(data.row_count, ROW)
    rows["position"], rows["weight"] = np.arange(data.row_count), weights
    if data.class_count:
        rows["label"] = data.samples.labels
    else:
        centre, spread = standard_scale(data)
        rows["answer"] = (data.samples.numbers - centre) / spread
    return rows


def standard_scale(data: Ranked) -> tuple[float, float]:
    """The centre and spread of a numeric target. About the median, an outlier costs the rest no digits."""
    return float(np.median(data.samples.numbers)), float(data.samples.numbers.std()) or 1.0
