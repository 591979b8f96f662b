"""From a pruned tree to a ruleset."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.conditions import Between, Compare, Condition, all_of, one_of
from c50compile.ir.floats import rounded
from c50compile.ir.model import FULL_VOTE, Rule, Ruleset
from c50compile.ir.trees import Leaf
from c50compile.learn.arrays import Codes, Ints, Weights
from c50compile.learn.counting.ranking import Ranked
from c50compile.learn.rules.bitsets import packed
from c50compile.learn.rules.branches import BitCosts, Branches, Levels, branches_of, is_ordered
from c50compile.learn.rules.candidates import CandidateRules, find_candidates, unreported
from c50compile.learn.rules.dropping import TrialRows
from c50compile.learn.rules.layout import Codebook, Layout, laid_out
from c50compile.learn.rules.selection import Pool, Selection
from c50compile.learn.rules.voting import VoteCount, decisions
from c50compile.learn.settings import Settings
from c50compile.learn.trees.classifying import Predictions
from c50compile.learn.trees.cuts import cut_value, level_values
from c50compile.learn.trees.nodes import ArrayTree
from c50compile.learn.workers import Workers
from c50compile.support import progress
from c50compile.support.limits import MAX_DEPTH

_TASKS = "making rules", "choosing among the rules"


@dataclass(frozen=True, eq=False)
class Learned:
    """A ruleset; and for boosting, which alone asks, how it decides each training row."""

    ruleset: Ruleset
    _voting: VoteCount
    _rows: Ints  # In the vote count's order.
    _covers: Weights

    def predictions(self) -> Predictions:
        classes, votes = decisions(self._voting, self._covers, self.ruleset.tie_class)
        count = len(self._rows)
        predictions = Predictions(np.empty(count, np.int32), np.empty(count, np.float32))
        predictions.predicted[self._rows] = classes[:count]
        predictions.confidence[self._rows] = votes[:count] / FULL_VOTE
        return predictions


class RuleLearner:
    """Serves all the trials of one fit."""

    def __init__(self, data: Ranked, settings: Settings, workers: Workers) -> None:
        self._data, self._settings, self._workers = data, settings, workers
        # With two classes the weights have already taken the costs in, unless one of those is 0.
        self._costs = settings.costs if (settings.multipliers == 1).all() else None
        if data.class_count == 2 and self._costs is not None and self._costs[0, 1] == self._costs[1, 0]:
            self._costs = None
        self._bit_costs: BitCosts | None = None
        self._cut, self._set = cache(self._cut_condition), cache(self._set_condition)

    def learn(self, tree: ArrayTree, weights: Weights) -> Learned:
        """`tree` must be compacted."""
        settings, options = self._settings, self._settings.options
        rows, layout = laid_out(self._data, tree, codebook := Codebook(self._data, tree))
        trial = self._trial(layout, self._data.samples.labels[rows], weights[rows])
        # After the first trial, it is boosting that reports progress.
        making, choosing = (
            unreported if self._bit_costs else partial(progress.report, task) for task in _TASKS
        )
        self._bit_costs = self._bit_costs or BitCosts(
            self._data, int(np.count_nonzero(settings.usable)), tree
        )
        branches = branches_of(tree, self._data, self._bit_costs, codebook)
        candidates = find_candidates(
            trial, branches, self._bit_costs, self._workers, making, trim=settings.grouping
        )
        making(1)

        pool = Pool(candidates.labels, candidates.votes, candidates.bits, candidates.covers)
        selection = Selection(
            pool, trial.labels, trial.weights, trial.losses, self._expected_error_rate(tree)
        )
        selection.search(candidates.statistics["correct"] >= settings.min_cases, settings.min_cases, choosing)
        if options.max_rules is not None and np.count_nonzero(selection.selected) > options.max_rules:
            default = selection.shrink(options.max_rules)
        else:
            default = self._default(selection.uncovered(), trial)
        order = selection.by_utility() if options.utility_order else selection.by_class_and_vote()

        uncovered = tuple(map(rounded, (selection.uncovered() / settings.multipliers).tolist()))
        ruleset = Ruleset(self._rules(candidates, branches, order), Leaf(default, uncovered))
        choosing(1)
        return Learned(ruleset, selection.voting, rows, candidates.statistics["cover"].copy())

    def _trial(self, layout: Layout, labels: Codes, weights: Weights) -> TrialRows:
        data = self._data
        class_weights = np.bincount(labels, weights, data.class_count).astype(np.float64)
        losses = 1 - np.eye(data.class_count)
        if self._costs is not None:
            # Scaled toward an average of 1, which is what an uncovered row loses.
            priors = class_weights / data.row_count
            average = (priors * (self._costs @ priors) / np.maximum(1 - priors, 1e-9)).sum()
            losses = self._costs / ((average + 1) / 2)
        multipliers = self._settings.multipliers
        is_plain = self._costs is None and bool((weights == 1).all() and (multipliers == 1).all())
        class_rows = np.array([packed(labels == label) for label in range(data.class_count)])
        most = int(self._settings.options.max_conditions or MAX_DEPTH)
        return TrialRows(
            layout, labels, weights, losses, class_weights, multipliers, class_rows, is_plain, most
        )

    def _expected_error_rate(self, tree: ArrayTree) -> float:
        """The tree's own, which sets the price of a mistake. Under costs C5.0 takes the root's."""
        data = self._data
        errors = tree.counts.sum(axis=1) - tree.counts[np.arange(len(tree.nodes)), tree.nodes["label"]]
        total = errors[tree.nodes["branches"] == 0].sum() if self._settings.costs is None else errors[0]
        rate = (total + data.class_count - 1) / (data.row_count + data.class_count)
        return 0.45 if rate > 0.5 else float(rate)

    def _default(self, uncovered: Floats, trial: TrialRows) -> int:
        shares = (uncovered + 1) / (uncovered.sum() + 2.001) + trial.class_weights / self._data.row_count
        return int(np.argmax(shares) if self._costs is None else np.argmin(self._costs @ shares))

    def _rules(self, candidates: CandidateRules, branches: Branches, order: list[int]) -> tuple[Rule, ...]:
        records = branches.records
        places = np.argsort(np.lexsort((records["cut"], records["column"]))).tolist()
        columns, cuts, lows = (records[field].tolist() for field in ("column", "cut", "low"))

        def condition(rule: int, at: int) -> Condition:
            if at in branches.sets:
                return self._set(columns[at], candidates.trimmed.get((rule, at), branches.sets[at]))
            return self._cut(columns[at], cuts[at], lows[at] > 0)

        figures = (candidates.statistics[field][order].tolist() for field in ("cover", "correct", "lift"))
        return tuple(
            Rule(
                all_of(
                    [
                        condition(rule, at)
                        for at in sorted(candidates.conditions[rule], key=places.__getitem__)
                    ]
                ),
                label,
                rounded(cover),
                rounded(correct),
                lift=round(lift, 2),
            )
            for rule, label, cover, correct, lift in zip(
                order, candidates.labels[order].tolist(), *figures, strict=True
            )
        )

    def _cut_condition(self, column: int, cut: int, above: bool) -> Condition:
        name = self._data.schema.inputs[column].name
        return Compare(name, ">" if above else "<=", cut_value(self._data, column, cut))

    def _set_condition(self, column: int, levels: Levels) -> Condition:
        input = self._data.schema.inputs[column]
        values, low, high = level_values(input), levels[0], levels[-1]
        if not is_ordered(self._data, column) or low == high or high - low >= len(levels):
            return one_of(input.name, tuple(values[level] for level in levels))
        if low == 0:
            return Compare(input.name, "<=", values[high])
        if high == len(values) - 1:
            return Compare(input.name, ">=", values[low])
        return Between(input.name, values[low], values[high], includes_low=True)
