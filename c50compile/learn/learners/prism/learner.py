"""PRISM (Cendrowska, 1987): rules made one class at a time, without a tree. Numbers come binned."""

from functools import cache

import numpy as np

from c50compile.data.table import Dataset
from c50compile.ir.conditions import Compare, Condition, IsMissing, all_of
from c50compile.ir.floats import rounded
from c50compile.ir.model import Definition, Rule, Ruleset
from c50compile.ir.trees import Leaf
from c50compile.learn.counting.ranking import rank
from c50compile.learn.learners.prism.covering import Terms, cover_class
from c50compile.learn.options import LearnOptions
from c50compile.learn.rules.selection import best_few
from c50compile.learn.trees.cuts import level_values
from c50compile.learn.weights import row_weights
from c50compile.learn.workers import Workers
from c50compile.support import progress

# By default a rule must cover one row in this many, which also bounds the number of rules.
_ROWS_PER_COVER = 4000


def learn_prism(dataset: Dataset, options: LearnOptions) -> Definition:
    with Workers(options.threads) as workers:
        data = rank(dataset, workers)
    weights, terms, labels = row_weights(dataset).astype(np.float32), Terms.of(data), data.samples.labels
    min_cover = options.min_cover or max(data.row_count // _ROWS_PER_COVER, min(1.0, float(weights.min())))
    class_weights = np.asarray(np.bincount(labels, weights, data.class_count), np.float64)

    @cache
    def condition(term: int) -> Condition:
        column = terms.columns[term]
        input, level = data.schema.inputs[column], term - terms.starts[column]
        values = level_values(input)
        return Compare(input.name, "=", values[level]) if level < len(values) else IsMissing(input.name)

    rules, coverings, done = [], [], 0.0
    for label in np.flatnonzero(class_weights).tolist():
        ceiling = class_weights[: label + 1].sum()
        for covering in cover_class(data, terms, weights, label, min_cover, options.max_conditions):
            own = weights[covering.rows].astype(np.float64)
            cover, correct = float(own.sum()), float(own[labels[covering.rows] == label].sum())
            tests = all_of([*map(condition, covering.terms)])
            rules.append(Rule(tests, label, rounded(cover), rounded(correct)))
            coverings.append(covering)
            done = min(done + correct, ceiling)
            progress.report("making rules", done / (data.row_count + 1))
    progress.report("making rules", 1)

    if options.max_rules is not None and len(rules) > options.max_rules:
        rows = [covering.rows for covering in coverings]
        ruleset = best_few(data, weights, rules, rows, options.max_rules)
    else:
        is_left = np.ones(data.row_count, np.bool_)
        for covering in coverings:
            is_left[covering.rows] = False
        left = np.asarray(np.bincount(labels, weights * is_left, data.class_count), np.float64)
        counts = left if left.any() else class_weights
        ruleset = Ruleset(tuple(rules), Leaf(int(counts.argmax()), tuple(map(rounded, counts.tolist()))))
    return Definition(dataset.schema, ruleset)
