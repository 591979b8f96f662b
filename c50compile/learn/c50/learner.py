"""C5.0 from start to finish."""

from c50compile.data.table import Dataset
from c50compile.ir.model import Definition
from c50compile.learn.c50.settings import Settings
from c50compile.learn.c50.trees import TreeLearner
from c50compile.learn.conversion import to_tree
from c50compile.learn.options import LearnOptions
from c50compile.learn.ranking import rank
from c50compile.learn.workers import Workers


def learn_c50(dataset: Dataset, options: LearnOptions) -> Definition:
    settings = Settings.of(dataset, options)
    with Workers(options.threads) as workers:
        data = rank(dataset, workers)
        tree = TreeLearner(data, settings, workers).learn(settings.starting_weights(dataset))
    return Definition(
        dataset.schema, to_tree(data, tree, options.costs, "prior"), options.missing, options.costs
    )
