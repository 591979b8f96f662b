"""Shortening a long table for one tree: the rows of a class that reach a leaf become one weighted row."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Dataset, Floats, Tally
from c50compile.plan.plan import Plan, TreePlan
from c50compile.scoring.blocks import blocks
from c50compile.scoring.lookup import Positions
from c50compile.scoring.trees import TreeScorer
from c50compile.support.kernels import lean_kernel


def tallied(plan: Plan, dataset: Dataset) -> Dataset:
    """Rows that are blended stay as they are. So does a table that might get no shorter, and any table
    if the plan has no reasons, since its leaves may then have been merged."""
    tree, table, width = plan.last, dataset.table, len(dataset.target.classes) + 1
    if not isinstance(tree, TreePlan) or plan.stages or plan.decision or dataset.target.is_regression:
        return dataset
    if not plan.outputs.reason or dataset.tally or table.row_count < len(tree.route.leaves) * width:
        return dataset
    scorer = TreeScorer(tree, plan.schema.inputs, {input: at for at, input in enumerate(plan.tested)})
    weights = np.broadcast_to(1.0, table.row_count) if dataset.weights is None else dataset.weights
    examples = np.full(len(tree.route.leaves) * width, -1, np.intp)
    sums, blended = np.zeros((len(examples), 3)), [examples[:0]]
    for rows, block in blocks([table.columns[input] for input in plan.tested], table.row_count, 0):
        leaves = scorer.leaves(block)
        if (own := scorer.blended_rows(leaves)) is not None:
            leaves[own] = -1
            blended.append(rows.start + own)
        _count(leaves, dataset.answers[rows], weights[rows].copy(), rows.start, width, examples, sums)
    alone, is_met = np.concatenate(blended), examples >= 0
    counts, totals, squares = np.hstack([sums[is_met].T, weights[alone] ** np.arange(3)[:, None]])
    shorter = dataset.take(np.concatenate([examples[is_met], alone]))
    return replace(shorter, weights=totals, tally=Tally(counts, squares, None, {}, {}))


@lean_kernel
def _count(
    leaves: Positions,
    truths: Floats,
    weights: Floats,
    start: int,
    width: int,
    examples: NDArray[np.intp],
    sums: Floats,
) -> None:
    """By leaf and class, or no class: one of the rows, and their number, weight and squared weight."""
    for row in range(len(leaves)):
        if leaves[row] >= 0:
            cell, weight = leaves[row] * width + int(truths[row]) + 1, weights[row]
            examples[cell] = start + row
            sums[cell, 0] += 1
            sums[cell, 1] += weight
            sums[cell, 2] += weight * weight
