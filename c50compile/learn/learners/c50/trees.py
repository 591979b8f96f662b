"""One C5.0 tree: grown, pruned locally and then globally, given its costs, and tidied."""

import numpy as np

from c50compile.learn.arrays import Weights
from c50compile.learn.counting.ranking import NUMERIC, Ranked
from c50compile.learn.growth.grower import Grower, Stopping
from c50compile.learn.learners.c50.global_pruning import leaf_errors, prune_globally
from c50compile.learn.pruning.cutting_back import cut_back
from c50compile.learn.pruning.estimates import Pessimism
from c50compile.learn.pruning.pessimistic import collapse, prune
from c50compile.learn.pruning.tidying import tidied
from c50compile.learn.settings import Settings
from c50compile.learn.splitters.c50 import UNUSED, C50Splitter, Criteria, kinds_of_test
from c50compile.learn.trees.classifying import Classifier
from c50compile.learn.trees.nodes import EMPTY_BELOW, ArrayTree
from c50compile.learn.workers import Workers

_PURE = 0.999
_MANY_BRANCHES = 10


class TreeLearner:
    """`row_count` is given where only some rows will have weight, as if they were all the data."""

    def __init__(
        self, data: Ranked, settings: Settings, workers: Workers, row_count: int | None = None
    ) -> None:
        self.data, self.settings, self.workers = data, settings, workers
        row_count = row_count or data.row_count
        self._kinds = kinds_of_test(data, settings.usable, settings.grouping, row_count)
        options = settings.options
        # Small data sets filter tests by the mean gain, and large ones by description length.
        largeness = min(1.0, max(0.0, (row_count // data.class_count - 500) / 500))
        self.criteria = Criteria(
            min_cases=settings.min_cases,
            min_leaf=float(options.min_leaf or 0),
            min_gain=float(options.min_gain or 0),
            mean_share=1 - largeness,
            naming_share=0.9 * largeness,
            leaves_per_weight=np.inf,
        )
        stopping = Stopping(options.max_depth, 0.0, _PURE, _MANY_BRANCHES - (not settings.grouping))
        self._splitter = splitter = C50Splitter(data, self._kinds, self.criteria, workers.stop)
        self._grower = Grower(
            data, splitter, stopping, workers, 1 / settings.multipliers, self._kinds != UNUSED
        )

    def learn(
        self,
        weights: Weights,
        *,
        growing_weights: Weights | None = None,
        leaves_per_weight: float | None = None,
        task: str | None = None,
    ) -> ArrayTree:
        """The later trials of boosting cap their size by `leaves_per_weight`, and may grow on fewer rows."""
        is_first = leaves_per_weight is None
        criteria = self.criteria._replace(leaves_per_weight=leaves_per_weight or np.inf)
        is_pessimistic = self.settings.options.pruning == "pessimistic"
        # Only that pruning passes the rows down again, and so counts those that growth left out.
        self.grow(
            growing_weights if growing_weights is not None and is_pessimistic else weights, criteria, task
        )
        tree = self.prune_locally(weights, regrow=is_first, task=task and "pruning the tree")
        if self.settings.global_pruning and is_pessimistic:
            prune_globally(tree, self._training_errors(tree, weights), self.data.row_count)
            tree = tree.compacted()
        merge_multiway = is_first and not self.settings.options.rules
        tree = self.tidy(tree, merge_multiway=merge_multiway)
        cut = cut_back(tree, self.data, self.settings.options)
        return tree if cut is tree else self.tidy(cut, merge_multiway=merge_multiway)

    def grow(self, weights: Weights, criteria: Criteria, task: str | None = None) -> ArrayTree:
        grower = self._grower
        # A node needs room for two branches of `min_cases`, and under boosting's cap for two leaves.
        least = max(
            2 * criteria.min_cases, 1.5 / criteria.leaves_per_weight, self.settings.options.min_split or 0
        )
        grower.stopping = grower.stopping._replace(min_weight=least)
        self._splitter.criteria = criteria
        tree = grower.grow(weights, task)
        collapse(tree)
        return tree

    def prune_locally(self, weights: Weights, *, regrow: bool, task: str | None = None) -> ArrayTree:
        """Prune the tree last grown, and apply the costs."""
        settings = self.settings
        if settings.options.pruning != "pessimistic":
            return self._apply_costs(self._grower.tree.compacted())
        pessimism = Pessimism.of(
            settings.options.pruning_confidence,
            settings.min_cases,
            self.criteria.min_leaf,
            settings.multipliers,
            regrow=regrow,
        )
        return self._apply_costs(prune(self._grower, weights, pessimism, task))

    def _apply_costs(self, tree: ArrayTree) -> ArrayTree:
        """Take the costs out of the counts again, and give each node its cheapest class."""
        settings = self.settings
        if settings.costs is not None:
            is_occupied = tree.counts.sum(axis=1) >= EMPTY_BELOW
            np.divide(tree.counts, settings.multipliers, out=tree.counts)
            losses = (tree.counts @ settings.costs.T).astype(np.float32)
            np.copyto(tree.nodes["label"], losses.argmin(axis=1), where=is_occupied)
        return tree

    def tidy(self, tree: ArrayTree, *, merge_multiway: bool) -> ArrayTree:
        return tidied(tree, self._kinds, self.data.samples.sizes, merge_multiway=merge_multiway)

    def size_of(self, tree: ArrayTree) -> int:
        """The leaves that have rows. Without grouping, C5.0 counts a leaf once for each of its levels."""
        is_counted = (tree.nodes["branches"] == 0) & (tree.counts.sum(axis=1) >= EMPTY_BELOW)
        size = int(np.count_nonzero(is_counted))
        for index in () if self.settings.grouping else np.flatnonzero(tree.nodes["branches"]).tolist():
            if self.data.styles[column := tree.nodes["column"][index]] != NUMERIC:
                sets = tree.levels_by_branch(index, self.data.samples.sizes[column])
                pairs = zip(tree.children(index), sets, strict=True)
                size += sum(len(levels) - 1 for child, levels in pairs if is_counted[child])
        return size

    def _training_errors(self, tree: ArrayTree, weights: Weights) -> float:
        is_leaf = tree.nodes["branches"] == 0
        if not self.data.has_missing[tree.nodes["column"][~is_leaf]].any():
            return float(leaf_errors(tree)[is_leaf].sum(dtype=float))
        predicted = Classifier(self.data, tree, self.workers, None).classify().predicted
        return float(weights[predicted != self.data.samples.labels].sum(dtype=float))
