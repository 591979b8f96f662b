"""PRISM (Cendrowska, 1987): rules made one class at a time, without a tree. Numbers come binned."""

from functools import cache

import numpy as np

from c50compile import progress
from c50compile.data.table import Dataset, Floats
from c50compile.ir.conditions import Compare, Condition, IsMissing, all_of
from c50compile.ir.floats import rounded
from c50compile.ir.model import Definition, Rule, Ruleset
from c50compile.ir.trees import Leaf
from c50compile.learn.c50.rules.branches import BRANCH, Branches, mixed
from c50compile.learn.c50.rules.candidates import Candidates
from c50compile.learn.c50.rules.dropping import CANDIDATE, Trial
from c50compile.learn.c50.rules.selection import Selection
from c50compile.learn.cuts import level_values
from c50compile.learn.options import LearnOptions
from c50compile.learn.prism.covering import Covering, Terms, cover_class
from c50compile.learn.ranking import Ranked, Weights, rank
from c50compile.learn.weights import row_weights
from c50compile.learn.workers import Workers

# By default a rule must cover one row in this many, which also bounds the number of rules.
_ROWS_PER_COVER = 4000


def learn_prism(dataset: Dataset, options: LearnOptions) -> Definition:
    with Workers(options.threads) as workers:
        data = rank(dataset, workers)
    weights, terms, labels = row_weights(dataset).astype(np.float32), Terms.of(data), data.cases.labels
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
        for covering in cover_class(data, terms, weights, label, min_cover):
            own = weights[covering.rows]
            cover, correct = (
                float(own.sum(dtype=float)),
                float(own[labels[covering.rows] == label].sum(dtype=float)),
            )
            rules.append(
                Rule(all_of([*map(condition, covering.terms)]), label, rounded(cover), rounded(correct))
            )
            coverings.append(covering)
            done = min(done + correct, ceiling)
            progress.report("making rules", done / (data.row_count + 1))
    progress.report("making rules", 1)

    if options.max_rules is not None and len(rules) > options.max_rules:
        ruleset = _best_few(data, terms, weights, class_weights, rules, coverings, options.max_rules)
    else:
        is_left = np.ones(data.row_count, np.bool_)
        for covering in coverings:
            is_left[covering.rows] = False
        left = np.asarray(np.bincount(labels, weights * is_left, data.class_count), np.float64)
        counts = left if left.any() else class_weights
        ruleset = Ruleset(tuple(rules), Leaf(int(counts.argmax()), tuple(map(rounded, counts.tolist()))))
    return Definition(dataset.schema, ruleset)


def _best_few(
    data: Ranked,
    terms: Terms,
    weights: Weights,
    class_weights: Floats,
    rules: list[Rule],
    coverings: list[Covering],
    limit: int,
) -> Ruleset:
    """Choose among the rules as C5.0 does among its own, but by their errors alone."""
    statistics = np.zeros(len(rules), CANDIDATE)
    statistics["correct"] = [rule.correct for rule in rules]
    signatures = mixed(-1 - data.cases.labels.astype(np.int64))
    reached = np.zeros((data.class_count, data.row_count), np.bool_)
    for key, rule, covering in zip(mixed(np.arange(len(rules))), rules, coverings, strict=True):
        signatures[covering.rows] += key
        reached[int(rule.answer), covering.rows] = True
    candidates = Candidates(
        labels=np.array([rule.answer for rule in rules], np.int64),
        statistics=statistics,
        votes=np.array([rule.vote for rule in rules], np.int64),
        bits=np.zeros(len(rules)),
        conditions=[covering.terms for covering in coverings],
        trimmed={},
        signatures=signatures,
        reached=reached,
    )
    losses, ones = 1 - np.eye(data.class_count), np.ones(data.class_count)
    no_bitsets = np.empty((0, 0), np.int64)
    trial = Trial(
        data.cases.ranks, data.cases.labels, weights, losses, class_weights, ones, no_bitsets, False
    )
    selection = Selection(candidates, _as_branches(terms), trial, error_rate=0.1)
    selection.search(0.0)
    default = selection.shrink(limit)
    kept = tuple(rules[at] for at in np.flatnonzero(selection.selected))
    return Ruleset(kept, Leaf(default, tuple(map(rounded, selection.uncovered().tolist()))))


def _as_branches(terms: Terms) -> Branches:
    """Each term as a condition that holds for one rank."""
    records, numbers = np.zeros(len(terms.columns), BRANCH), np.arange(len(terms.columns), dtype=np.int64)
    records["column"], records["key"] = terms.columns, numbers
    records["low"] = records["high"] = numbers - terms.starts[terms.columns]
    return Branches(records, np.empty(0, np.int64), 0, {}, numbers)
