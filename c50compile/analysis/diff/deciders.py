"""Where two models' `decide` blocks part, once both scores are known."""

from collections.abc import Hashable, Iterator
from itertools import product
from math import prod
from typing import NamedTuple

from c50compile.analysis.diff.aspects import Answer, RowResult, is_same
from c50compile.analysis.diff.sides import Side
from c50compile.plan.routes import Outcome
from c50compile.plan.rules import FirstMatch
from c50compile.regions.boxes import Box, boxes_of, overlap

_MOST_LEVELS = 200


class Ruling(NamedTuple):
    """The rows of a box that are in none of the solver's `earlier` boxes, and their outcome."""

    box: Box
    earlier: int
    outcome: Answer
    reason: str


class Parting(NamedTuple):
    box: Box
    earlier: int
    old: Ruling
    new: Ruling


class _Decider:
    """Its `boxes` stand in the solver from the position `first`."""

    def __init__(self, side: Side, first: int) -> None:
        self._first, self._plan = first, side.plan.decision
        self.boxes: list[Box] = []
        self._entries: list[tuple[Box, Outcome]] = []  # For each box, the levels that it asks for, by band.
        self.bands = [(b.label is not None and side.labels[b.label], b.edges) for b in side.plan.bands]
        count = len(side.positions)
        for stage in self._plan.stages if self._plan else ():
            assert isinstance(stage, FirstMatch)
            for rule, box in ((each, box) for each in stage.rules for box in boxes_of(each.predicate)):
                own = {side.positions[at]: side.lifted(at, box[at]) for at in box if at < count}
                if all(own.values()):
                    self.boxes.append(own)
                    self._entries.append(({at - count: box[at] for at in box if at >= count}, rule.outcome))

    def rulings(self, levels: tuple[int, ...]) -> Iterator[Ruling]:
        assert self._plan is not None and isinstance(self._plan.last, Outcome)
        outcomes, earlier = self._plan.schema.target.classes, 0
        entries = zip([*self.boxes, {}], [*self._entries, ({}, self._plan.last)], strict=True)
        for position, (box, (bands, outcome)) in enumerate(entries, self._first):
            if all(values.has(levels[at]) for at, values in bands.items()):
                yield Ruling(box, earlier, str(outcomes[int(outcome.answer)]), outcome.reason or "")
                if not box:
                    return
                earlier |= 1 << position

    def rulings_for(self, result: RowResult) -> list[Ruling]:
        return list(self.rulings(result.levels)) if self._plan else [Ruling({}, 0, *result[:2])]

    def key(self, result: RowResult) -> Hashable:
        return result.levels if self._plan else result[:2]


class Deciders:
    def __init__(self, old: Side, new: Side, first: int) -> None:
        self._old = _Decider(old, first)
        self._new = _Decider(new, first + len(self._old.boxes))
        self.boxes = self._old.boxes + self._new.boxes
        self._both_decide = old.model.decide is not None and new.model.decide is not None
        self._known: dict[Hashable, list[Parting]] = {}

    def partings(self, old: RowResult, new: RowResult) -> list[Parting]:
        """Where rows with these scores would get different outcomes."""
        if (key := (self._old.key(old), self._new.key(new))) not in self._known:
            self._known[key] = _partings(self._old.rulings_for(old), self._new.rulings_for(new))
        return self._known[key]

    def partings_at_equal_scores(self) -> list[Parting] | None:
        """None if the two do not cut scores into the same few bands."""
        counts = [len(edges) + 1 for _, edges in self._old.bands]
        if not self._both_decide or self._old.bands != self._new.bands or prod(counts) > _MOST_LEVELS:
            return None
        return [
            parting
            for levels in product(*map(range, counts))
            for parting in _partings(list(self._old.rulings(levels)), list(self._new.rulings(levels)))
        ]


def _partings(before: list[Ruling], after: list[Ruling]) -> list[Parting]:
    return [
        Parting(both, old.earlier | new.earlier, old, new)
        for old, new in product(before, after)
        if not is_same(old.outcome, new.outcome) and (both := overlap(old.box, new.box)) is not None
    ]
