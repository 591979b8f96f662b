"""The passes over the table. The engine scans, samples and counts, and the learners choose the tests."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from c50compile.data.table import Dataset
from c50compile.engines.sampling import Sampler
from c50compile.ir.model import Definition
from c50compile.ir.size import leaf_count
from c50compile.ir.trees import Node, Tree, in_reading_order
from c50compile.ir.untested import without_untested_levels
from c50compile.learn.options import GREEDY, LearnOptions
from c50compile.learn.weights import row_weights
from c50compile.optimise.refit.growing import graft, learnable_part
from c50compile.optimise.sampled.counting import counted_exactly, unblended
from c50compile.optimise.sampled.pruning import cut_off, loss, pruned, tree_of
from c50compile.optimise.sampled.stopping import for_sample, least_share, stopped
from c50compile.optimise.train import learn
from c50compile.scoring.flow import arrivals
from c50compile.scoring.lookup import Positions
from c50compile.support import progress
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import counted, option

MOST_LEAVES = 2048  # Unless the user sets a limit. An engine takes long to plan the query of a larger tree.
_ROWS_PER_LEAF = 20_000  # More change a tree of limited size very little.
_FEWEST_ROWS = 1_000_000  # However small the tree.
_MOST_SAMPLES = 8  # After the first.
_LEAVES_PER_SAMPLE = 4
_SPARE = 2  # So many times the leaves that may stay are grown, for the exact counts to choose from.


class Schedule(NamedTuple):
    first_rows: int
    samples: int  # Those after the first.
    rows: int  # Of each of them.

    @classmethod
    def of(cls, options: LearnOptions, table_rows: int, room: int) -> "Schedule":
        """`room` is how many rows fit in memory."""
        if not _grows_in_parts(options):
            return cls(room, 0, 0)
        wanted = min(table_rows, _ROWS_PER_LEAF * (options.max_leaves or MOST_LEAVES))
        if wanted <= room:
            return cls(max(wanted, min(room, _FEWEST_ROWS)), 0, 0)
        samples = min(_MOST_SAMPLES, math.ceil(wanted / room))
        return cls(room, samples, min(room, math.ceil(wanted / samples)))


def _grows_in_parts(options: LearnOptions) -> bool:
    """Whether what is learned under a node depends on that node's rows alone."""
    return options.algorithm in GREEDY and not (options.rules or options.trials > 1 or options.monotone)


class Passes:
    """The first sample is learned from at once, and need not be kept while the others are."""

    def __init__(self, sampler: Sampler, sample: Dataset, options: LearnOptions, schedule: Schedule) -> None:
        self._sampler, self._schedule, self._in_parts = sampler, schedule, _grows_in_parts(options)
        self._is_limited, self._limit = options.max_leaves is not None, options.max_leaves or MOST_LEAVES
        if options.algorithm in GREEDY and not options.rules:
            options = replace(options, max_leaves=self._limit)
        self._options, own = options, for_sample(options, sample.row_count / sampler.row_count)
        if self._in_parts:
            self._least_share = least_share(sample, options, self._limit)
            own = stopped(own, self._least_share * sample.row_count)
        if schedule.samples:  # Otherwise this sample is large enough to choose the leaves too.
            own = replace(own, max_leaves=_SPARE * self._limit)
        self._first, self._shares = learn(sample, own), {}
        if schedule.samples and len(tree_of(self._first).nodes) > 1:
            self._top = replace(_top(self._first, schedule.samples), schema=sample.schema)
            self._shares = _shares(self._top, sample)

    def finished(self) -> tuple[Definition, int]:
        """The model, and the number of rows that it counts."""
        candidates, options = [self._first, *([self._regrown()] if self._shares else [])], self._options
        progress.log.info("last pass: counting every row" + ", for both trees" * (len(candidates) - 1))
        recounts = [counted_exactly(own, self._sampler.table, self._sampler.options) for own in candidates]
        model, tally = recounts[0]
        if self._in_parts:
            # More rows seldom make a tree worse, but a greedy learner's luck can.
            model = min((pruned(own, options) for own, _ in recounts), key=lambda own: loss(own, options))
            if not self._is_limited and leaf_count(tree_of(model)) >= MOST_LEAVES - 1:
                progress.log.info(
                    f"kept the best {MOST_LEAVES:,} leaves; {option('max_leaves')} sets that limit"
                )
        return without_untested_levels(model), int(tally.rows.sum())

    def _regrown(self) -> Definition:
        top, tree, schedule = self._top, tree_of(self._top), self._schedule
        nodes, bundles = dict(enumerate(tree.nodes)), list(_bundles(self._shares, schedule.samples))
        for done, bundle in enumerate(bundles):
            progress.report("sampling under the leaves", done / len(bundles))
            rows_there = self._sampler.row_count * sum(self._shares[leaf] for leaf in bundle)
            chance = min(1, schedule.rows / rows_there)
            with progress.hushed():
                sample = self._sampler.sample_under(unblended(top), bundle, chance, schedule.rows)
            if len(sample.target.classes) > len(top.schema.target.classes):
                raise C50Error(f"a class is too rare to be in the first sample; raise {option('memory')}")
            under = counted(len(bundle), "leaf", "leaves")
            progress.log.info(f"pass {done + 2}: growing {under} on {counted(sample.row_count, 'row')}")
            leaves, weights = _routed(top, sample), row_weights(sample)
            for leaf in bundle:
                rows = np.flatnonzero(leaves == leaf)
                part = learnable_part(sample, rows, weights[rows]) if len(rows) else None
                if part and np.ptp(part.answers) and _depth(tree, leaf) != self._options.max_depth:
                    graft(self._subtree(leaf, part, chance), leaf, nodes)
            del sample, part  # The next sample needs the room.
        progress.report("sampling under the leaves", 1)
        return replace(top, body=replace(tree, nodes=in_reading_order(nodes)))

    def _subtree(self, leaf: int, part: Dataset, chance: float) -> list[Node]:
        """It weighs as much as the leaf did, so that the tests above keep their heaviest branches."""
        top, share, options = tree_of(self._top), self._shares[leaf], for_sample(self._options, chance)
        options = replace(
            stopped(options, self._least_share * part.row_count * top.weights[0] / top.weights[leaf]),
            class_weights=self._top.class_weights,
            threshold=None,
            max_leaves=min(self._limit, 2 + math.ceil(2 * _SPARE * self._limit * share)),
            max_depth=options.max_depth and options.max_depth - _depth(top, leaf),
            alpha=options.alpha and options.alpha / share,  # It is a share of the rows that are learned from.
        )
        with progress.hushed():
            subtree = tree_of(learn(part, options))
        factor = top.weights[leaf] / subtree.weights[0]
        return [replace(n, counts=n.counts and tuple(c * factor for c in n.counts)) for n in subtree.nodes]


def _top(model: Definition, samples: int) -> Definition:
    """The tests that so many rows reach that the first sample is enough to choose them."""
    weights = tree_of(model).weights
    least = weights[0] / samples / _LEAVES_PER_SAMPLE
    return cut_off(model, [at for at, weight in enumerate(weights) if weight <= least])


def _routed(model: Definition, sample: Dataset) -> Positions:
    """The leaf of each row, as the engine finds it."""
    leaves = np.zeros(sample.table.row_count, np.intp)
    for _, rows, lines, _ in arrivals(unblended(model), sample.table):
        leaves[rows] = lines
    return leaves


def _shares(model: Definition, sample: Dataset) -> dict[int, float]:
    """Of the sample's rows, by leaf."""
    counts = np.bincount(_routed(model, sample))
    return {at: count / len(sample.answers) for at, count in enumerate(counts.tolist()) if count}


def _bundles(shares: dict[int, float], count: int) -> Iterator[list[int]]:
    """The leaves, in sets that have about as many rows each."""
    bundles: list[list[int]] = [[] for _ in range(count)]
    for leaf in sorted(shares, key=lambda leaf: -shares[leaf]):
        min(bundles, key=lambda bundle: sum(shares[own] for own in bundle)).append(leaf)
    return filter(None, bundles)


def _depth(tree: Tree, index: int) -> int:
    depth = 0
    while index:
        index, depth = tree.parents[index], depth + 1
    return depth
