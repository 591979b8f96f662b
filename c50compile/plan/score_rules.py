"""Scoring a block of rows with one ruleset of a plan.

Each input's edges cut its line into cells, and each cell has a bit for every rule that it allows.
The rules that fire on a row are the AND of its cells' bits.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.arithmetic import VOTE_UNIT
from c50compile.ir.model import FULL_VOTE
from c50compile.ir.values import ValueSet
from c50compile.kernels import lean_kernel, trailing_zeros
from c50compile.plan.rules import AllOf, AnyOf, Check, Vote
from c50compile.plan.score_trees import Positions, best_classes

Words = NDArray[np.uint64]
Wholes = NDArray[np.int64]

_WORD = 64


def holds(predicate: Check | AllOf | AnyOf, block: Floats, slots: Mapping[int, int]) -> NDArray[np.bool_]:
    if isinstance(predicate, Check):
        return members(predicate.values, block[slots[predicate.input]])
    results = np.array([holds(part, block, slots) for part in predicate.parts], dtype=bool)
    combine = np.all if isinstance(predicate, AllOf) else np.any
    return np.asarray(combine(results.reshape(-1, block.shape[1]), axis=0))


def members(values: ValueSet, codes: Floats) -> NDArray[np.bool_]:
    inside = (np.searchsorted(values.edges, codes) & 1) != values.starts_inside
    return np.where(np.isnan(codes), values.gap, inside)


class RuleMasks:
    def __init__(self, predicates: Sequence[AllOf], slots: Mapping[int, int]) -> None:
        self._slots = slots
        self._everything = np.zeros(-(-len(predicates) // _WORD), np.uint64)
        self._alternatives: list[tuple[int, AnyOf]] = []
        by_input: dict[int, list[tuple[int, ValueSet]]] = {}
        for rule, predicate in enumerate(predicates):
            self._everything[rule // _WORD] |= _bit(rule)
            for part in predicate.parts:
                if isinstance(part, Check):
                    by_input.setdefault(part.input, []).append((rule, part.values))
                else:
                    self._alternatives.append((rule, part))
        cells, masks = [np.empty(0)], [np.empty((0, len(self._everything)), np.uint64)]
        for tests in by_input.values():
            # One code for each cell: its upper edge, and last the gap.
            cells.append(
                np.array([*sorted({e for _, values in tests for e in values.edges}), np.inf, np.nan])
            )
            masks.append(np.tile(self._everything, (len(cells[-1]), 1)))
            for rule, values in tests:
                masks[-1][~members(values, cells[-1]), rule // _WORD] &= ~_bit(rule)
        self._tables = (
            np.array([slots[input] for input in by_input], np.int64),
            np.cumsum([len(codes) for codes in cells]),
            np.concatenate(cells),
            np.concatenate(masks),
        )

    def fired(self, block: Floats) -> Words:
        fired = np.tile(self._everything, (block.shape[1], 1))
        _narrow(*self._tables, block, fired)
        for rule, alternatives in self._alternatives:
            fired[~holds(alternatives, block, self._slots), rule // _WORD] &= ~_bit(rule)
        return fired

    def first_fired(self, block: Floats) -> tuple[Positions, Positions]:
        """The rows on which a rule fires, and the first that does."""
        fired = self.fired(block)
        rows = np.flatnonzero(fired.any(axis=1))
        words = (fired[rows] != 0).argmax(axis=1)
        bits = fired[rows, words]
        return rows, words * _WORD + np.bitwise_count(bits ^ (bits - np.uint64(1))) - 1


def _bit(rule: int) -> np.uint64:
    return np.uint64(1 << rule % _WORD)


class Tally(NamedTuple):
    """The votes on the rows where a rule fired. The arrays by class are named in `Vote`."""

    rows: Positions
    classes: Positions
    fired: Wholes
    votes: Wholes
    specific: Wholes
    strongest: Wholes

    def of_winner(self, by_class: Wholes) -> Wholes:
        return by_class[np.arange(len(self.rows)), self.classes]

    def member_votes(self) -> Wholes:
        thousandth = VOTE_UNIT // FULL_VOTE
        mean: Wholes = thousandth * self.of_winner(self.votes) // self.fired
        return np.maximum(mean, thousandth * self.of_winner(self.specific))


class VoteScorer:
    def __init__(self, vote: Vote, class_count: int, slots: Mapping[int, int]) -> None:
        self._vote, self._class_count = vote, class_count
        self._masks = RuleMasks([rule.predicate for rule in vote.rules], slots)
        self._rules = np.array([(rule.label, rule.vote, rule.rank) for rule in vote.rules], np.int64)

    def tally(self, block: Floats) -> Tally:
        fired = self._masks.fired(block)
        rows = np.flatnonzero(fired.any(axis=1))
        counts = np.zeros(len(rows), np.int64)
        by_class = np.zeros((3, len(rows), self._class_count), np.int64)
        _count_votes(fired, rows, self._rules, counts, by_class)
        return Tally(rows, best_classes(by_class[0], self._vote.favourite), counts, *by_class)

    def scores(self, tally: Tally) -> Floats:
        means = tally.votes / tally.fired[:, None]
        if self._vote.probabilities == "c50":
            is_winner = np.arange(self._class_count) == tally.classes[:, None]
            return np.where(is_winner, np.maximum(means, tally.specific), np.minimum(means, tally.specific))
        doubt = (FULL_VOTE - tally.votes.sum(axis=1) / tally.fired) / max(1, self._class_count - 1)
        return np.where(tally.votes > 0, tally.votes, doubt[:, None])


@lean_kernel
def _narrow(slots: Wholes, starts: Wholes, cells: Floats, masks: Words, block: Floats, fired: Words) -> None:
    for row in range(block.shape[1]):
        for at in range(len(slots)):
            code = block[slots[at], row]
            cell, gap_cell = starts[at], starts[at + 1] - 1
            width = gap_cell - cell
            while width > 1:
                half = width >> 1
                cell += half * (code > cells[cell + half - 1])
                width -= half
            if code != code:
                cell = gap_cell
            for word in range(fired.shape[1]):
                fired[row, word] &= masks[cell, word]


@lean_kernel
def _count_votes(fired: Words, rows: Positions, rules: Wholes, counts: Wholes, by_class: Wholes) -> None:
    votes, specific, strongest = by_class[0], by_class[1], by_class[2]
    for at in range(len(rows)):
        least_rank = 0
        for word in range(fired.shape[1]):
            bits = int(np.int64(fired[rows[at], word]))
            while bits:
                rule = word * _WORD + trailing_zeros(bits)
                bits &= bits - 1
                label, vote, rank = rules[rule, 0], rules[rule, 1], rules[rule, 2]
                # Rules come by class, the strongest first.
                if votes[at, label] == 0:
                    strongest[at, label] = rule
                if votes[at, label] == 0 or rank < least_rank:
                    least_rank, specific[at, label] = rank, vote
                votes[at, label] += vote
                counts[at] += 1
