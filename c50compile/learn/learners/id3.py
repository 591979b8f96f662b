"""ID3 (Quinlan, 1986). Numbers come binned."""

from c50compile.data.table import Dataset
from c50compile.ir.model import Definition
from c50compile.learn.learners.finishing import learn_tree
from c50compile.learn.options import LearnOptions
from c50compile.learn.splitters.id3 import Id3Splitter

_LEAST_GAIN = 1e-6


def learn_id3(dataset: Dataset, options: LearnOptions) -> Definition:
    min_leaf, min_gain = float(options.min_leaf or 0), max(options.min_gain or 0, _LEAST_GAIN)
    return learn_tree(dataset, options, min_leaf, lambda data: Id3Splitter(data, min_leaf, min_gain))
