"""The rows at each leaf and rule: as the model's counts have them, and as a table does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from c50compile.analysis.monitor.stability import psi_terms
from c50compile.analysis.outline import OutlineLine, Part, parts_of
from c50compile.analysis.show.listing import deciding_lines
from c50compile.data.table import Dataset, Floats
from c50compile.ir.conditions import Or
from c50compile.ir.model import Body, Definition, Ruleset
from c50compile.ir.trees import Leaf, Tree
from c50compile.scoring.flow import arrivals

_MOST_MEMBERS = 10
_SAMPLE_ROWS = 50_000
_ROUNDING = 1.001
_NEVER = Or(())
_UNLABELLED, _OTHER, _EVENT = range(3)


@dataclass(frozen=True, eq=False)
class Watched:
    """The leaves or rules of one part of a model. Their counts are [leaf, (unlabelled, other, event)]."""

    place: int  # In `Definition.parts`.
    part: Part
    indices: list[int]  # Among the part's lines.
    conditions: list[str]

    @cached_property
    def lines(self) -> list[OutlineLine]:
        return [self.part.lines[index] for index in self.indices]

    @property
    def overlaps(self) -> bool:
        return isinstance(self.part.body, Ruleset) and self.part.body.mode == "vote"

    @property
    def scores(self) -> Floats:
        """The event's probability. Without an event it is the answer: a class's position, or a number."""
        event = self.part.model.event_class
        answers = np.array([line.answer for line in self.lines], np.float64)
        if event is None:
            return answers
        confidences = np.array([line.confidence for line in self.lines], np.float64)
        return np.where(answers == event, confidences, 1 - confidences).round(12)

    @cached_property
    def trained_counts(self) -> Floats:
        """With any class weights taken out."""
        class_count = len(self.part.model.schema.target.classes)
        by_class = np.array([self._by_class(index, class_count or 1) for index in self.indices], np.float64)
        by_class = by_class.reshape(len(self.indices), class_count or 1)
        if class_count and self.part.whole.class_weights and by_class.any():
            unweighted = by_class / self.part.whole.class_weights
            by_class = unweighted * by_class.sum() / unweighted.sum()
        counts, event = np.zeros((len(by_class), 3)), self.part.model.event_class
        if event is None:
            counts[:, _UNLABELLED] = by_class.sum(axis=1)
        else:
            counts[:, _OTHER], counts[:, _EVENT] = by_class[:, 1 - event], by_class[:, event]
        return counts

    def _by_class(self, index: int, class_count: int) -> Sequence[float]:
        line, body = self.part.lines[index], self.part.body
        if line.counts is not None or line.cover is None or class_count == 1:
            return line.counts or [line.cover or 0.0] * class_count
        assert isinstance(body, Ruleset)
        rule = body.rules[index]
        correct = line.cover if rule.correct is None else rule.correct
        wrong = (line.cover - correct) / (class_count - 1)  # A rule does not say which classes they are.
        return [correct if label == rule.answer else wrong for label in range(class_count)]


def watched_parts(model: Definition, *, only_counted: bool) -> list[Watched]:
    """The rules in front, and then the tree or the first members."""
    watched = []
    for place, part in enumerate(parts_of(model)):
        if not _is_watched(part, only_counted):
            break
        kept = [
            (at, text) for at, _, text in deciding_lines(part) if not only_counted or _is_counted(part, at)
        ]
        if kept:
            watched.append(Watched(place, part, [at for at, _ in kept], [text for _, text in kept]))
    return watched


def _is_counted(part: Part, index: int) -> bool:
    line, body = part.lines[index], part.body
    if line.counts is None or isinstance(body, Tree) or body.mode == "first":
        return line.cover is not None
    # Where voting rules leave no training row, a learner may give the default the counts of all rows.
    could_be_all = (
        len({rule.answer for rule in body.rules}) > 1
        and sum(line.counts) <= sum(rule.cover or 0 for rule in body.rules) * _ROUNDING
        and all((rule.correct or 0) <= line.counts[int(rule.answer)] * _ROUNDING for rule in body.rules)
    )
    return not could_be_all


def _is_watched(part: Part, only_counted: bool) -> bool:
    if part.member in (None, 1) or part.whole.is_scorecard:
        return True
    if part.member is not None and part.member > _MOST_MEMBERS:
        return False
    # Boosting may count the later members on weights of its own. In a sum those show as fractions.
    has_whole_counts = part.is_term and not any((line.cover or 0) % 1 for line in part.lines)
    return not only_counted or not part.is_boosted or has_whole_counts


def counts_on(model: Definition, watched: Sequence[Watched], dataset: Dataset) -> list[Floats]:
    """An answer of -1 is one that is not known."""
    kinds = np.where(dataset.answers == model.event_class, _EVENT, dataset.answers >= 0).astype(np.int8)
    if model.event_class is None:
        kinds[:] = _UNLABELLED
    # One line more, for the rows that a ruleset passes on.
    sums = {each.place: np.zeros(3 * (len(each.part.lines) + 1)) for each in watched}
    for place, rows, lines, shares in arrivals(model, dataset.table, sums):
        weights = shares if dataset.weights is None else shares * dataset.weights[rows]
        sums[place] += np.bincount(3 * lines + kinds[rows], weights, len(sums[place]))
    return [sums[each.place].reshape(-1, 3)[each.indices] for each in watched]


def as_trained(model: Definition, watched: Sequence[Watched], dataset: Dataset) -> Definition:
    """One that sends rows the way that the training rows went, so that like is compared with like."""
    trained = np.concatenate([each.trained_counts.sum(axis=1) for each in watched])

    def misfit(way: Definition) -> float:
        counts = np.concatenate(counts_on(way, watched, sample)).sum(axis=1)
        return float(psi_terms(trained, counts).sum()) if counts.any() else 0.0

    way = replace(model, body=_without_added_rules(model.body))
    # C5.0 shares a training row with a missing value among the branches, however the model scores it later.
    # That leaves fractions in the counts; but so do weights. The better fit tells which it was.
    trees = (each for each in watched if isinstance(each.part.body, Tree))
    if model.missing == "heaviest" and any((line.cover or 0) % 1 for tree in trees for line in tree.lines):
        sample = dataset.take(
            slice(None, None, 1 if dataset.tally else dataset.row_count // _SAMPLE_ROWS | 1)
        )
        way = min(way, replace(way, missing="blend"), key=misfit)
    return way


def _without_added_rules(body: Body) -> Body:
    """A rule without counts was added after training, so the counts behind it include the rows it takes."""
    if not isinstance(body, Ruleset):
        return body
    rules = tuple(rule if rule.cover is not None else replace(rule, condition=_NEVER) for rule in body.rules)
    otherwise = body.otherwise if isinstance(body.otherwise, Leaf) else _without_added_rules(body.otherwise)
    return replace(body, rules=rules, otherwise=otherwise)


def event_rates(counts: Floats) -> list[float | None]:
    labelled = counts[:, _OTHER:].sum(axis=1).tolist()
    return [
        events / rows if rows else None
        for events, rows in zip(counts[:, _EVENT].tolist(), labelled, strict=True)
    ]


def trained_event_rate(watched: Sequence[Watched], counts: Sequence[Floats]) -> float | None:
    """Of all training rows, from the trained counts of parts that share those rows between them."""
    if (voting := next((each.part for each in watched if each.overlaps), None)) is not None:
        return replace(voting, member=None).base_rate  # Boosting's first member has the true rows.
    return event_rates(np.concatenate(counts).sum(axis=0, keepdims=True))[0]
