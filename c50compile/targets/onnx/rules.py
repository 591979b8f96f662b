"""Rules as tensor operations, with data rows on the last axis."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

import numpy as np

from c50compile.ir.arithmetic import VOTE_UNIT
from c50compile.ir.model import FULL_VOTE
from c50compile.plan.rules import FirstMatch, RulesMember, Vote
from c50compile.targets.onnx.columns import InputTensors
from c50compile.targets.onnx.graph import DOUBLE, FLOAT, INT, Graph, Tensor, column
from c50compile.targets.onnx.tree_operators import EXACT_IN_FLOAT32
from c50compile.targets.onnx.truths import Truths

_MOST_WEIGHTS = 4096  # In one product of votes and fired rules.


def firing(columns: InputTensors, rulesets: Sequence[FirstMatch | Vote]) -> list[Tensor]:
    """For each ruleset, booleans of shape [rules, N]. The rulesets share their comparisons."""
    truths = Truths(columns).matrix([rule.predicate for ruleset in rulesets for rule in ruleset.rules])
    return columns.graph.split(truths, [len(ruleset.rules) for ruleset in rulesets])


def first_from_end(graph: Graph, fired: Tensor, count: int) -> Tensor:
    """Of shape [N]: the first rule that fired, counted from 1 at the last rule; 0 if none did."""
    numbered = graph.op("Mul", graph.cast(fired, FLOAT), column(range(count, 0, -1), FLOAT))
    return graph.cast(graph.squeeze(graph.greatest(numbered, 0), 0), INT)


def winners(graph: Graph, totals: Tensor, tie_class: int, class_count: int) -> Tensor:
    """Of shape [N], from whole totals of shape [classes, N]."""
    if tie_class:
        totals = graph.op("Add", totals, column(np.arange(class_count) == tie_class, totals.dtype) / 2)
    return graph.op("ArgMax", totals, axis=0, keepdims=0)


class RuleVotes:
    """A voting ruleset's results. Each is added to the graph when it is first asked for."""

    def __init__(self, graph: Graph, vote: Vote, fired: Tensor, class_count: int) -> None:
        self._graph, self._vote, self._fired, self._class_count = graph, vote, fired, class_count
        self._labels = np.array([rule.label for rule in vote.rules], INT)
        self._votes = np.array([rule.vote for rule in vote.rules])
        self._dtype = FLOAT if 2 * self._votes.sum() < EXACT_IN_FLOAT32 else DOUBLE

    @cached_property
    def _ones(self) -> Tensor:
        return self._graph.cast(self._fired, self._dtype)

    def _summed(self, weights: np.ndarray) -> Tensor:
        return self._graph.op("MatMul", np.atleast_2d(weights).astype(self._dtype), self._ones)

    @cached_property
    def _totals(self) -> Tensor:
        graph, classes = self._graph, np.arange(self._class_count)
        weights = (self._labels == classes[:, None]) * self._votes
        if weights.size < _MOST_WEIGHTS:
            return self._summed(weights)
        # Rules come class by class, so the product need not go through all the zeros.
        labels, sizes = np.unique(self._labels, return_counts=True)
        runs = zip(labels, graph.split(self._fired, sizes.tolist()), strict=True)
        sums = [
            graph.op(
                "MatMul",
                self._votes[None, self._labels == label].astype(self._dtype),
                graph.cast(run, self._dtype),
            )
            for label, run in runs
        ]
        if len(labels) == self._class_count:
            return graph.concat(sums)
        rows = np.where(np.isin(classes, labels), np.searchsorted(labels, classes), len(labels))
        return graph.gather(graph.concat([*sums, graph.op("Mul", sums[0], 0)]), rows)

    @cached_property
    def _count(self) -> Tensor:
        return self._summed(np.ones(len(self._labels)))

    @cached_property
    def _divisor(self) -> Tensor:
        return self._graph.cast(self._graph.op("Max", self._count, 1), DOUBLE)

    @cached_property
    def any_fired(self) -> Tensor:
        """Of shape [N]."""
        return self._graph.op("Greater", self._graph.squeeze(self._count, 0), 0)

    @cached_property
    def label(self) -> Tensor:
        """Of shape [N]; the tie-break class where no rule fired."""
        graph, tie_class = self._graph, self._vote.tie_class
        if self._class_count != 2:
            return winners(graph, self._totals, tie_class, self._class_count)
        lead = graph.squeeze(self._summed(np.where(self._labels, self._votes, -self._votes)), 0)
        return graph.cast(graph.op("Greater", lead, 0.5 - tie_class), INT)

    @cached_property
    def _is_chosen(self) -> Tensor:
        return self._graph.op("Equal", column(range(self._class_count), INT), self.label)

    @cached_property
    def _fired_for_chosen(self) -> Tensor:
        return self._graph.op("And", self._fired, self._graph.gather(self._is_chosen, self._labels))

    @cached_property
    def strongest(self) -> Tensor:
        """The chosen class's first fired rule, as `first_from_end` counts it."""
        return first_from_end(self._graph, self._fired_for_chosen, len(self._labels))

    def _specific_votes(self, fired: Tensor, sizes: Sequence[int]) -> list[Tensor]:
        """For each run of rules, the vote of its fired rule of least rank, or 0. Each is [1, N]."""
        graph, ranks = self._graph, np.array([rule.rank for rule in self._vote.rules])
        votes = np.zeros(ranks.max() + 2, DOUBLE)
        votes[ranks.max() + 1 - ranks] = self._votes
        numbered = graph.op("Mul", graph.cast(fired, FLOAT), column(ranks.max() + 1 - ranks, FLOAT))
        runs = graph.split(numbered, sizes)
        return [graph.gather(votes, graph.cast(graph.greatest(run, 0), INT)) for run in runs]

    @cached_property
    def scores(self) -> Tensor:
        """Of shape [classes, N], in proportion to the probabilities, and never all 0."""
        graph, totals = self._graph, self._graph.cast(self._totals, DOUBLE)
        if self._vote.probabilities == "confidence":
            mean = graph.op("Div", graph.total(totals, 0), self._divisor)
            doubt = graph.op("Div", graph.op("Sub", FULL_VOTE, mean), max(1, self._class_count - 1))
            return graph.op("Where", graph.op("Greater", totals, 0), totals, doubt)
        runs = {label: len(list(run)) for label, run in groupby(self._labels.tolist())}
        by_class = dict(zip(runs, self._specific_votes(self._fired, list(runs.values())), strict=True))
        # A class with no rules has a total of 0, and is given any other's row.
        rows = [by_class[label if label in runs else min(runs)] for label in range(self._class_count)]
        specific, means = graph.concat(rows), graph.op("Div", totals, self._divisor)
        best = graph.op("Max", means, specific, 1)
        return graph.op("Where", self._is_chosen, best, graph.op("Min", means, specific))

    def as_member(self, member: RulesMember) -> Tensor:
        """Of shape [classes, N]."""
        graph, thousandth = self._graph, VOTE_UNIT // FULL_VOTE
        total = graph.op("Mul", graph.cast(graph.greatest(self._totals, 0), DOUBLE), thousandth)
        # The half keeps a whole quotient whole where a runtime multiplies by the reciprocal.
        mean = graph.op("Floor", graph.op("Div", graph.op("Add", total, 0.5), self._divisor))
        (specific,) = self._specific_votes(self._fired_for_chosen, [len(self._labels)])
        votes = graph.op("Max", mean, graph.op("Mul", specific, thousandth))
        default = dict(member.default.votes)
        return graph.op(
            "Where",
            self.any_fired,
            graph.op("Mul", graph.cast(self._is_chosen, DOUBLE), votes),
            column([default.get(label, 0) for label in range(self._class_count)], DOUBLE),
        )
