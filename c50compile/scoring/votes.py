"""Counting the votes of one ruleset on a block of rows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.arithmetic import VOTE_UNIT
from c50compile.ir.model import FULL_VOTE
from c50compile.plan.rules import Vote
from c50compile.scoring.firing import RuleMasks
from c50compile.scoring.lookup import Positions
from c50compile.scoring.trees import best_classes
from c50compile.support.kernels import lean_kernel

Wholes = NDArray[np.int64]


class VoteCounts(NamedTuple):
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

    def count(self, block: Floats) -> VoteCounts:
        fired_rows, fired_rules = self._masks.all_fired(block)
        counts = np.bincount(fired_rows)
        (rows,) = counts.nonzero()
        counts, by_class = counts[rows], np.zeros((3, len(rows), self._class_count), np.int64)
        _count_votes(fired_rules, counts, self._rules, by_class)
        return VoteCounts(rows, best_classes(by_class[0], self._vote.tie_class), counts, *by_class)

    def scores(self, counts: VoteCounts) -> Floats:
        means = counts.votes / counts.fired[:, None]
        if self._vote.probabilities == "c50":
            is_winner = np.arange(self._class_count) == counts.classes[:, None]
            return np.where(is_winner, np.maximum(means, counts.specific), np.minimum(means, counts.specific))
        doubt = (FULL_VOTE - counts.votes.sum(axis=1) / counts.fired) / max(1, self._class_count - 1)
        return np.where(counts.votes > 0, counts.votes, doubt[:, None])


@lean_kernel
def _count_votes(fired: Positions, counts: Wholes, rules: Wholes, by_class: Wholes) -> None:
    """`fired` lists the rules of one row after another, and `counts` how many each row has."""
    votes, specific, strongest = by_class[0], by_class[1], by_class[2]
    start = 0
    for at in range(len(counts)):
        least_rank = 0
        for rule in fired[start : start + counts[at]]:
            label, vote, rank = rules[rule, 0], rules[rule, 1], rules[rule, 2]
            # Rules come by class, the strongest first.
            if votes[at, label] == 0:
                strongest[at, label] = rule
            if votes[at, label] == 0 or rank < least_rank:
                least_rank, specific[at, label] = rank, vote
            votes[at, label] += vote
        start += counts[at]
