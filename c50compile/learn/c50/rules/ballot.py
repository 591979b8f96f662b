"""How a changing selection of rules votes on the training rows.

The error is kept up to date, and for every rule how it would change if that rule were added or removed.
Rows of one class that the same rules cover always fare alike, so they are merged into *groups*. A group has
a *camp* for each class that some candidate would give it. Where one rule of a camp could change the winner,
a *notice* says how many votes that takes and what it would cost. Notices wait in queues, one for adding and
one for removing the rules of each class, and are matched against those rules many at a time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.model import FULL_VOTE
from c50compile.kernels import lean_kernel, signed, subkernel, trailing_zeros
from c50compile.learn.bitsets import Words
from c50compile.learn.c50.rules.branches import Branches
from c50compile.learn.c50.rules.candidates import Candidates
from c50compile.learn.c50.rules.coverage import TILE, Coverage, Tile, match_all, match_tile
from c50compile.learn.c50.rules.dropping import Rows, Trial
from c50compile.learn.nodes import Records
from c50compile.learn.ranking import Ints, Weights

RULE = np.dtype(
    [("change", np.float64), ("label", np.int32), ("vote", np.int16), ("selected", np.bool_)], True
)
# A group's camps end where the next one's begin, so there is one more group than is real.
GROUP = np.dtype([("weight", np.float64), ("camps", np.int64), ("label", np.int32), ("winner", np.int32)])
CAMP = np.dtype([("label", np.int32), ("votes", np.int32)])
# A group's notice as it was before a move, and as it is after it, share one record.
NOTICE = np.dtype(
    [("change", np.float64), ("next_change", np.float64), ("needed", np.int32), ("next_needed", np.int32)]
)

_GROUPS_AT_ONCE = 2**17  # Between chances to notice Ctrl-C.


class Queues(NamedTuple):
    """Queue 2c is for adding the rules of class c, and 2c + 1 for removing them."""

    lengths: Ints
    groups: Rows  # [queue, place]
    notices: Records  # Of NOTICE, likewise.
    order: Ints  # The rules by class,
    class_starts: Ints  # and where each class begins.
    tile: Tile


class Ballot(NamedTuple):
    rules: Records  # Of RULE.
    groups: Records  # Of GROUP. Where no rule covers one, its winner is the number of classes.
    camps: Records  # Of CAMP.
    losses: Floats  # [true, winner]
    error: Floats  # One number.
    coverage: Coverage  # Of the groups.
    matches: Words  # Room for a set of groups.
    queues: Queues


def open_ballot(candidates: Candidates, branches: Branches, trial: Trial) -> tuple[Ballot, Ints]:
    """A ballot that is yet to be counted, and each row's group."""
    class_count = len(trial.losses)
    _, examples, group_of = np.unique(candidates.signatures, return_index=True, return_inverse=True)
    # Numbered in the order of the rows, the groups do not depend on the signatures' values.
    group_of = np.argsort(np.argsort(examples))[group_of].astype(np.int64, copy=False)
    examples.sort()

    rules, groups = np.zeros(len(candidates), RULE), np.zeros(len(examples) + 1, GROUP)
    rules["label"], rules["vote"] = candidates.labels, candidates.votes
    groups["label"][:-1], groups["weight"][:-1] = trial.labels[examples], np.bincount(group_of, trial.weights)
    has_camp = candidates.reached[:, examples].T
    groups["camps"][1:] = np.cumsum(has_camp.sum(axis=1))
    camps = np.zeros(groups["camps"][-1], CAMP)
    camps["label"] = np.broadcast_to(np.arange(class_count, dtype=np.int32), has_camp.shape)[has_camp]

    coverage = Coverage.of(branches, candidates.conditions, trial.ranks, examples)
    queues = Queues(
        np.zeros(2 * class_count, np.int64),
        np.empty((2 * class_count, TILE), np.uint32),
        np.empty((2 * class_count, TILE), NOTICE),
        candidates.by_class_and_vote,
        np.cumsum([0, *np.bincount(candidates.labels, minlength=class_count)], dtype=np.int64),
        Tile.of(coverage),
    )
    losses = np.ascontiguousarray(np.vstack([trial.losses, np.ones(class_count)]).T)
    matches = np.empty_like(coverage.everyone)
    return Ballot(rules, groups, camps, losses, np.zeros(1), coverage, matches, queues), group_of


def recount(ballot: Ballot, selected: NDArray[np.bool_]) -> None:
    ballot.error[0] = ballot.camps["votes"] = ballot.rules["change"] = 0
    ballot.rules["selected"] = selected
    chosen, group_count = np.flatnonzero(selected), len(ballot.groups) - 1
    for part in in_parts(chosen, group_count):
        _cast(ballot, part)
    for start in range(0, len(ballot.matches), _GROUPS_AT_ONCE // 64):
        words = slice(start, start + _GROUPS_AT_ONCE // 64)
        ballot.matches[:] = 0
        ballot.matches[words] = ballot.coverage.everyone[words]
        _count_matches(ballot, 0, 0)


def in_parts(rules: Ints, group_count: int) -> list[Ints]:
    """As many rules at a time as can be matched against all the groups between chances to notice Ctrl-C."""
    size = max(1, 2**28 // group_count)
    return [rules[start : start + size] for start in range(0, len(rules), size)]


@lean_kernel
def _cast(ballot: Ballot, rules: Ints) -> None:
    for at in rules:
        match_all(ballot.coverage, at, ballot.matches)
        for word in range(len(ballot.matches)):
            bits = ballot.matches[word]
            while bits:
                _vote(ballot, 64 * word + trailing_zeros(bits), ballot.rules[at].label, ballot.rules[at].vote)
                bits &= bits - 1


@subkernel
def _vote(ballot: Ballot, group: int, label: int, votes: int) -> None:
    camp = ballot.groups[group].camps
    while ballot.camps[camp].label != label:
        camp += 1
    ballot.camps[camp].votes += votes


@lean_kernel
def toggle(ballot: Ballot, at: int) -> None:
    """Add a rule to the selection, or remove it."""
    rule = ballot.rules[at]
    change = rule.change
    match_all(ballot.coverage, at, ballot.matches)
    _count_matches(ballot, signed(rule.label), signed(-rule.vote if rule.selected else rule.vote))
    rule.selected, rule.change = not rule.selected, -change


@lean_kernel
def _count_matches(ballot: Ballot, label: int, votes: int) -> None:
    """Count the groups in `ballot.matches`: for the first time, or again with more or fewer votes."""
    is_crowded = False
    for word in range(len(ballot.matches)):
        bits = ballot.matches[word]
        while bits:
            group = 64 * word + trailing_zeros(bits)
            bits &= bits - 1
            for sign in range(-1 if votes else 1, 2, 2):
                is_crowded |= _count(ballot, group, sign * ballot.groups[group].weight)
                if sign < 0:
                    _vote(ballot, group, label, votes)
            if is_crowded:
                _deliver(ballot, signed(TILE))
                is_crowded = False
    _deliver(ballot, signed(1))


@subkernel
def _count(ballot: Ballot, at: int, weight: float) -> bool:
    """Add a group's part to the error, post its notices, and say if a queue is full. Ties go to the first."""
    group, camps, is_crowded = ballot.groups[at], ballot.camps, False
    first, end = np.uint64(group.camps), np.uint64(ballot.groups[at + 1].camps)
    winner = runner_up = len(ballot.losses)
    most = next_most = 0
    for camp in range(first, end):
        label, votes = camps[camp].label, camps[camp].votes
        if votes > most:
            winner, most, runner_up, next_most = label, votes, winner, most
        elif votes > next_most:
            runner_up, next_most = label, votes
    group.winner = winner
    loss = ballot.losses[group.label, winner]
    ballot.error[0] += weight * loss
    for camp in range(first, end):
        label = camps[camp].label
        leads = label == winner
        if leads:
            other, needed = runner_up, most - next_most + (next_most > 0 and runner_up > winner)
        else:
            other, needed = label, most - camps[camp].votes + (label > winner)
        if needed <= FULL_VOTE:
            change = weight * (ballot.losses[group.label, other] - loss)
            if change != 0:
                is_crowded |= _post(ballot.queues, np.uint64(2 * label + leads), at, needed, change)
    return is_crowded


@subkernel
def _post(queues: Queues, queue: np.uint64, group: int, needed: int, change: float) -> bool:
    length = queues.lengths[queue]
    if length and queues.groups[queue, length - 1] == group:
        notice = queues.notices[queue, length - 1]
        notice.next_needed, notice.next_change = needed, change
        queues.lengths[queue] -= notice.needed == needed and notice.change == -change
        return False
    notice = queues.notices[queue, length]
    notice.needed, notice.change, notice.next_needed, notice.next_change = needed, change, 0, 0.0
    queues.groups[queue, length], queues.lengths[queue] = group, length + 1
    return bool(length + 1 == TILE)


@lean_kernel
def _deliver(ballot: Ballot, shortest: int) -> None:
    """Empty the queues that are at least this long into the changes of the rules that cover their groups."""
    queues, tile = ballot.queues, ballot.queues.tile
    for queue in range(len(queues.lengths)):
        if queues.lengths[queue] < shortest:
            continue
        groups, notices = queues.groups[queue, : queues.lengths[queue]], queues.notices[queue]
        queues.lengths[queue] = 0
        tile.turn[0] += 1
        for at in queues.order[queues.class_starts[queue // 2] : queues.class_starts[queue // 2 + 1]]:
            rule = ballot.rules[at]
            if rule.selected != queue % 2 or not match_tile(ballot.coverage, tile, groups, at):
                continue
            change, vote = 0.0, rule.vote
            for word in range((len(groups) + 63) // 64):
                bits = tile.matches[word]
                while bits:
                    notice = notices[np.uint64(64 * word + trailing_zeros(bits))]
                    bits &= bits - 1
                    change += notice.change * (vote >= notice.needed) + notice.next_change * (
                        vote >= notice.next_needed
                    )
            rule.change += change


@lean_kernel
def decide(ballot: Ballot, covers: Weights, default: int, classes: Ints, votes: Ints, least: Weights) -> None:
    """Each group's class as the finished ruleset gives it, and the vote of its most specific rule for it.

    `least` starts infinite, and ends as that rule's cover.
    """
    for group in range(len(classes)):
        classes[group], most = default, 0
        for at in range(ballot.groups[group].camps, ballot.groups[group + 1].camps):
            camp = ballot.camps[at]
            if camp.votes > most or (camp.votes == most > 0 and camp.label == default):
                classes[group], most = camp.label, camp.votes
    for at in ballot.queues.order:
        rule = ballot.rules[at]
        if rule.selected:
            match_all(ballot.coverage, at, ballot.matches)
            for word in range(len(ballot.matches)):
                bits = ballot.matches[word]
                while bits:
                    group = 64 * word + trailing_zeros(bits)
                    bits &= bits - 1
                    if classes[group] == rule.label and covers[at] < least[group]:
                        least[group], votes[group] = covers[at], rule.vote
