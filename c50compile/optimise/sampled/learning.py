"""The passes over the table. The engine scans, samples and counts, and the learners choose the tests."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from c50compile.data.table import Dataset, Tally
from c50compile.engines.sampling import Sampler
from c50compile.ir.model import Definition
from c50compile.ir.size import leaf_count
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Node, Split, Tree, in_reading_order
from c50compile.ir.untested import without_untested_levels
from c50compile.learn.options import GREEDY, LearnOptions
from c50compile.learn.weights import row_weights
from c50compile.optimise.refit.growing import graft, learnable_part
from c50compile.optimise.sampled.counting import counted_exactly, unblended
from c50compile.optimise.sampled.pruning import cut_off, pruned, tree_of
from c50compile.optimise.sampled.stopping import for_sample, least_share, stopped
from c50compile.optimise.train import learn
from c50compile.scoring.flow import arrivals
from c50compile.scoring.lookup import Positions
from c50compile.support import progress
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import counted, option

MOST_LEAVES = 2048  # Unless the user sets a limit. An engine takes long to plan the query of a larger tree.
_ROWS_PER_LEAF = 20_000  # More change a tree of limited size very little.
_FIRST_ROWS = 1_000_000  # Enough for the top of a tree.
_MOST_SAMPLES = 8  # After the first.
_LEAVES_PER_SAMPLE = 4
_SPARE = 2  # So many times the leaves that may stay are grown, for the exact counts to choose from.
_MOST_COUNTS = 3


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
            return cls(max(wanted, min(room, _FIRST_ROWS)), 0, 0)
        samples = min(_MOST_SAMPLES, math.ceil(wanted / room))
        return cls(min(room, _FIRST_ROWS), samples, min(room, math.ceil(wanted / samples)))


def _grows_in_parts(options: LearnOptions) -> bool:
    """Whether what is learned under a node depends on that node's rows alone."""
    return options.algorithm in GREEDY and not (options.rules or options.trials > 1 or options.monotone)


def learn_in_passes(
    sampler: Sampler, sample: Dataset, options: LearnOptions, schedule: Schedule
) -> tuple[Definition, int]:
    """From the first sample to the model, and the number of rows that it counts."""
    in_parts, is_limited = _grows_in_parts(options), options.max_leaves is not None
    if options.algorithm in GREEDY and not options.rules and not is_limited:
        options = replace(options, max_leaves=MOST_LEAVES)
    limit = options.max_leaves or MOST_LEAVES
    own, least = for_sample(options, sample.row_count / sampler.row_count), 0.0
    if in_parts:
        least = least_share(sample, options, limit)
        own = replace(stopped(own, least * sample.row_count), max_leaves=_SPARE * limit)
    model = learn(sample, own)
    if schedule.samples and len(tree_of(model).nodes) > 1:
        model = replace(_top(model, schedule.samples), schema=sample.schema)
        model = _grown(model, _shares(model, sample), sampler, options, schedule, least)
    progress.log.info("last pass: counting every row")
    for _ in range(_MOST_COUNTS):
        # New counts can make another branch the heaviest, and so send the missing values another way.
        before, (model, tally) = model, counted_exactly(model, sampler.table, sampler.options)
        if model.monotone or _heaviest(before, tally) == _heaviest(model, tally):
            break
    if in_parts:
        model = pruned(model, options)
        if not is_limited and leaf_count(tree_of(model)) >= MOST_LEAVES - 1:
            progress.log.info(f"kept the best {MOST_LEAVES:,} leaves; {option('max_leaves')} sets that limit")
    return without_untested_levels(model), int(tally.rows.sum())


def _heaviest(model: Definition, tally: Tally) -> list[int]:
    """The branch of each test whose input is missing or unseen in some rows."""
    tree = next(model.parts())
    if not isinstance(tree, Tree) or isinstance(model.body, Sum):
        return []
    lacking = {
        model.schema.inputs[at].name for at, rows in tally.missing.items() if rows or tally.unseen.get(at)
    }
    splits = (node for node in tree.nodes if isinstance(node, Split) and node.input in lacking)
    return [int(np.argmax([tree.weights[branch.child] for branch in split.branches])) for split in splits]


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


def _grown(
    top: Definition,
    shares: dict[int, float],
    sampler: Sampler,
    options: LearnOptions,
    schedule: Schedule,
    least: float,
) -> Definition:
    """`least` is the share of the table that a node needs to be split."""
    tree, limit = tree_of(top), options.max_leaves or MOST_LEAVES
    nodes, bundles = dict(enumerate(tree.nodes)), list(_bundles(shares, schedule.samples))
    options = replace(options, class_weights=top.class_weights, threshold=None)
    for number, bundle in enumerate(bundles, 2):
        progress.report("sampling under the leaves", (number - 2) / len(bundles))
        chance = min(1, schedule.rows / sampler.row_count / sum(shares[leaf] for leaf in bundle))
        with progress.hushed():
            sample = sampler.sample_under(unblended(top), bundle, chance, schedule.rows)
        if len(sample.target.classes) > len(top.schema.target.classes):
            raise C50Error(f"a class is too rare to be in the first sample; raise {option('memory')}")
        under = counted(len(bundle), "leaf", "leaves")
        progress.log.info(f"pass {number}: growing {under} on {counted(sample.row_count, 'row')}")
        leaves, weights = _routed(top, sample), row_weights(sample)
        for leaf in bundle:
            rows, depth = np.flatnonzero(leaves == leaf), _depth(tree, leaf)
            if not len(rows) or not np.ptp(sample.answers[rows]) or depth == options.max_depth:
                continue
            own = replace(
                stopped(
                    for_sample(options, chance), least * len(rows) * tree.weights[0] / tree.weights[leaf]
                ),
                max_leaves=min(limit, 2 + math.ceil(2 * _SPARE * limit * shares[leaf])),
                max_depth=options.max_depth and options.max_depth - depth,
                # The price of a leaf is a share of the rows that are learned from.
                alpha=options.alpha and options.alpha / shares[leaf],
            )
            with progress.hushed():
                subtree = tree_of(learn(learnable_part(sample, rows, weights[rows]), own))
            graft(_scaled(subtree.nodes, tree.weights[leaf] / subtree.weights[0]), leaf, nodes)
        del sample
    progress.report("sampling under the leaves", 1)
    return replace(top, body=replace(tree, nodes=in_reading_order(nodes)))


def _depth(tree: Tree, index: int) -> int:
    depth = 0
    while index:
        index, depth = tree.parents[index], depth + 1
    return depth


def _scaled(nodes: Sequence[Node], factor: float) -> list[Node]:
    """So that the tests above keep their heaviest branches."""
    return [replace(node, counts=node.counts and tuple(n * factor for n in node.counts)) for node in nodes]
