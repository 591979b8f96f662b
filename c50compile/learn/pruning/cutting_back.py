"""Cutting a learned tree back: by --prune reduce-error or reduce-loss, and then to --max-leaves."""

from collections import defaultdict

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.model import Costs
from c50compile.ir.trees import EMPTY_WEIGHT
from c50compile.learn.nodes import NONE, ArrayTree
from c50compile.learn.options import DEFAULT_CONFIDENCE, LearnOptions
from c50compile.learn.pruning.methods import (
    Mask,
    best_within,
    bounded_losses,
    cheapest_classes,
    cut_where_better,
    leaf_losses,
)
from c50compile.learn.ranking import Ints


def cut_back(tree: ArrayTree, sizes: Ints, options: LearnOptions) -> ArrayTree:
    """Takes a compacted tree of classes, and gives that very tree if there is nothing to do."""
    if options.pruning in ("reduce-error", "reduce-loss"):
        costs = options.costs if options.pruning == "reduce-loss" else None
        confidence = DEFAULT_CONFIDENCE if options.confidence is None else options.confidence
        tree = cut_off(tree, cut_where_better(tree.parents(), bounded_losses(tree.counts, costs, confidence)))
    leaves = np.count_nonzero((tree.nodes["branches"] == 0) & (tree.counts.sum(axis=1) > EMPTY_WEIGHT))
    if options.max_leaves is not None and leaves > options.max_leaves:
        tree = _within(tree, sizes, options.costs, options.max_leaves)
    return tree


def cut_off(tree: ArrayTree, cut: Mask) -> ArrayTree:
    """Make leaves of these nodes."""
    tree.nodes["branches"][cut] = 0
    return tree.compacted()


class _Forks:
    """A tree whose wide tests are spelled out as forks of two, so that pruning can keep part of one.

    A *pool* is a node that stands for several branches of a test. Pruned, it makes them one leaf.
    """

    def __init__(self, tree: ArrayTree, costs: Costs | None) -> None:
        self.parents, self.originals = [0], [0]  # A pool's original is NONE.
        self.places = [0] * len(tree.nodes)  # By node of the tree. Empty leaves have none.
        weights, losses = tree.counts.sum(axis=1).tolist(), leaf_losses(tree.counts, costs).tolist()
        classes = cheapest_classes(tree.counts, costs).tolist()
        for index in np.flatnonzero(tree.nodes["branches"]).tolist():
            # Branches of one class pool first, since that costs nothing; the lightest classes pool next.
            by_class = defaultdict(list)
            for child in sorted(tree.children(index), key=lambda child: -losses[child]):
                if weights[child] > EMPTY_WEIGHT:
                    by_class[classes[child]].append(child)
            groups = sorted(by_class.values(), key=lambda group: -sum(weights[child] for child in group))
            for parent, group in zip(self._chain(self.places[index], len(groups)), groups, strict=True):
                top = self._added(parent, NONE) if len(groups) > 1 and len(group) > 1 else parent
                for above, child in zip(self._chain(top, len(group)), group, strict=True):
                    self.places[child] = self._added(above, child)

    def _chain(self, top: int, count: int) -> list[int]:
        """The parents for so many nodes: each but the last two hangs one pool further down."""
        parents = [top]
        while len(parents) < count - 1:
            parents.append(self._added(parents[-1], NONE))
        return [*parents, parents[-1]][:count]

    def _added(self, parent: int, original: int) -> int:
        self.parents.append(parent)
        self.originals.append(original)
        return len(self.parents) - 1

    def counts(self, tree: ArrayTree) -> Floats:
        counts = np.where(np.array(self.originals)[:, None] == NONE, 0.0, tree.counts[self.originals])
        for node in reversed(range(1, len(counts))):
            if self.originals[self.parents[node]] == NONE:
                counts[self.parents[node]] += counts[node]
        return counts


def _within(tree: ArrayTree, sizes: Ints, costs: Costs | None, size: int) -> ArrayTree:
    forks = _Forks(tree, costs)
    counts = forks.counts(tree)
    cut = best_within(np.array(forks.parents), leaf_losses(counts, costs), counts.sum(axis=1), size)
    pools = [NONE] * len(cut)  # The pruned pool that each node is part of.
    for node, (parent, original) in enumerate(zip(forks.parents, forks.originals, strict=True)):
        if node and forks.originals[parent] == NONE:
            pools[node] = pools[parent]
        if original == NONE and cut[node]:
            pools[node] = node
        elif original != NONE and (cut[node] or pools[node] != NONE):
            tree.nodes["branches"][original] = 0
    # Merging moves a test's children, so deeper tests go first.
    for index in np.flatnonzero(tree.nodes["branches"] > 2)[::-1].tolist():
        places: dict[tuple[int, int], int] = {}
        pooled = {child: pools[forks.places[child]] for child in tree.children(index)}
        keys = ((pool, child if pool == NONE else NONE) for child, pool in pooled.items())
        targets = [places.setdefault(key, len(places)) for key in keys]
        if len(places) < len(targets):
            tree.merge_branches(index, targets, sizes[tree.nodes["column"][index]])
    tree = tree.compacted()
    np.copyto(tree.nodes["label"], cheapest_classes(tree.counts, costs), "unsafe", tree.counts.any(axis=1))
    return tree
