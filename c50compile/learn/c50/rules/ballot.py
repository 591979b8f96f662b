"""How a changing selection of rules votes on the training rows.

The error is kept up to date, and for every rule how it would change if that rule were added or removed.
Rows of one class that the same rules cover always fare alike, so they are merged into *groups*. The rules
that cover a group are listed by class, in *camps*, and in each by falling vote: only the first few have
the votes to change the winner.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.model import FULL_VOTE
from c50compile.kernels import lean_kernel, subkernel
from c50compile.learn.c50.rules.branches import mixed
from c50compile.learn.c50.rules.candidates import Candidates
from c50compile.learn.c50.rules.dropping import Rows, Trial
from c50compile.learn.nodes import Records
from c50compile.learn.ranking import Ints, Weights

RULE = np.dtype(
    [("change", np.float64), ("label", np.int32), ("vote", np.int16), ("selected", np.bool_)], True
)
# Groups and camps each end where the next begins, so there is one more of them than is real.
GROUP = np.dtype([("weight", np.float64), ("camps", np.int64), ("label", np.int32), ("winner", np.int32)])
CAMP = np.dtype([("rules", np.int64), ("label", np.int32), ("votes", np.int32)])


class Ballot(NamedTuple):
    rules: Records  # Of RULE.
    groups: Records  # Of GROUP. Where no rule covers one, its winner is the number of classes.
    camps: Records  # Of CAMP.
    covering: Rows  # The rules of each camp in turn.
    covered_starts: Ints  # By rule: where its part of `covered` begins.
    covered: Rows  # The groups of each rule in turn.
    losses: Floats  # [true, winner]
    error: Floats  # One number.


def open_ballot(candidates: Candidates, trial: Trial) -> tuple[Ballot, Ints]:
    """A ballot that is yet to be counted, and each row's group. It uses up the candidates' lists of rows."""
    class_count = len(trial.losses)
    keys = mixed(np.arange(len(candidates) + class_count))
    signatures = keys[len(candidates) :][trial.labels]
    for rows, key in zip(candidates.rows, keys.tolist(), strict=False):
        _sign(rows, key, signatures)
    _, examples, group_of = np.unique(signatures, return_index=True, return_inverse=True)
    # Numbered in the order of the rows, a rule's groups are visited in the order in which they are stored.
    group_of = np.argsort(np.argsort(examples))[group_of].astype(np.int64, copy=False)
    examples.sort()
    stands_for = np.full(len(group_of), -1, np.int32)
    stands_for[examples] = np.arange(len(examples))

    cursors = np.zeros(len(examples) + 1, np.int64)
    starts, covered = _covered_groups(candidates.rows, stands_for, cursors[1:])
    rules, groups = np.zeros(len(candidates), RULE), np.zeros(len(examples) + 1, GROUP)
    rules["label"], rules["vote"] = candidates.labels, candidates.votes
    groups["label"][:-1], groups["weight"][:-1] = trial.labels[examples], np.bincount(group_of, trial.weights)
    ballot = Ballot(
        rules,
        groups,
        np.empty(min(starts[-1], len(examples) * class_count) + 1, CAMP),
        np.empty(starts[-1], np.uint32),
        starts,
        covered,
        np.ascontiguousarray(np.vstack([trial.losses, np.ones(class_count)]).T),
        np.zeros(1),
    )
    _form_camps(ballot, candidates.by_class_and_vote, np.cumsum(cursors))
    return ballot, group_of


def _covered_groups(lists: list[Rows], stands_for: NDArray[np.int32], rule_counts: Ints) -> tuple[Ints, Rows]:
    """These lists take most of the memory, so each is let go as soon as it is copied."""
    starts = np.cumsum(
        [0, *(_keep_examples(rows, stands_for, rule_counts) for rows in lists)], dtype=np.int64
    )
    covered = np.empty(starts[-1], np.uint32)
    for start, end in reversed(list(pairwise(starts.tolist()))):
        covered[start:end] = lists.pop()[: end - start]
    return starts, covered


@lean_kernel
def recount(ballot: Ballot, selected: NDArray[np.bool_]) -> None:
    rules, camps = ballot.rules, ballot.camps
    ballot.error[0] = 0
    for at in range(len(rules)):
        rules[at].selected, rules[at].change = selected[at], 0
    for group in range(len(ballot.groups) - 1):
        for camp in range(ballot.groups[group].camps, ballot.groups[group + 1].camps):
            votes = 0
            for at in ballot.covering[camps[camp].rules : camps[camp + 1].rules]:
                votes += rules[at].vote * rules[at].selected
            camps[camp].votes = votes
        _count(ballot, group, ballot.groups[group].weight)


@lean_kernel
def toggle(ballot: Ballot, at: int) -> None:
    """Add a rule to the selection, or remove it."""
    rule, camps = ballot.rules[at], ballot.camps
    was_selected = rule.selected
    for place in range(ballot.covered_starts[at], ballot.covered_starts[at + 1]):
        group = int(np.int64(ballot.covered[place]))
        weight, camp = ballot.groups[group].weight, ballot.groups[group].camps
        rule.selected = was_selected
        _count(ballot, group, -weight)
        while camps[camp].label != rule.label:
            camp += 1
        camps[camp].votes += -rule.vote if was_selected else rule.vote
        rule.selected = not was_selected
        _count(ballot, group, weight)
    rule.selected = not was_selected


@subkernel
def _count(ballot: Ballot, at: int, weight: float) -> None:
    """Add a group's part to the error and its changes. Ties go to the first class."""
    group, camps = ballot.groups[at], ballot.camps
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
        change = weight * (ballot.losses[group.label, other] - loss)
        if needed <= FULL_VOTE and change != 0:
            for place in range(np.uint64(camps[camp].rules), np.uint64(camps[camp + np.uint64(1)].rules)):
                rule = ballot.rules[ballot.covering[place]]
                if rule.vote < needed:
                    break
                rule.change += change * (rule.selected == leads)


@lean_kernel
def decide(ballot: Ballot, covers: Weights, default: int, classes: Ints, votes: Ints) -> None:
    """Each group's class as the finished ruleset gives it, and the vote of its most specific rule for it."""
    camps = ballot.camps
    for group in range(len(classes)):
        chosen, most = -1, 0
        for camp in range(ballot.groups[group].camps, ballot.groups[group + 1].camps):
            if camps[camp].votes > most or (camps[camp].votes == most > 0 and camps[camp].label == default):
                chosen, most = camp, camps[camp].votes
        classes[group], least = camps[chosen].label if most else default, np.inf
        if most:
            for at in ballot.covering[camps[chosen].rules : camps[chosen + 1].rules]:
                if ballot.rules[at].selected and covers[at] < least:
                    least, votes[group] = covers[at], ballot.rules[at].vote


@lean_kernel
def _sign(rows: Rows, key: int, signatures: Ints) -> None:
    for row in rows:
        signatures[row] += key


@lean_kernel
def _keep_examples(rows: Rows, stands_for: NDArray[np.int32], rule_counts: Ints) -> int:
    """Turn a rule's rows into its groups, in place. Returns how many there are."""
    kept = 0
    for place in range(len(rows)):
        group = stands_for[rows[place]]
        rows[kept] = group
        kept += group >= 0
    for group in rows[:kept]:
        rule_counts[group] += 1
    return kept


@lean_kernel
def _form_camps(ballot: Ballot, order: Ints, cursors: Ints) -> None:
    """`cursors` has where each group's part of `covering` begins."""
    for at in order:
        for group in ballot.covered[ballot.covered_starts[at] : ballot.covered_starts[at + 1]]:
            ballot.covering[cursors[group]] = at
            cursors[group] += 1
    count = begin = 0
    for at in range(len(ballot.groups)):
        ballot.groups[at].camps, label = count, -1
        for place in range(begin, cursors[at]):
            if ballot.rules[ballot.covering[place]].label != label:
                label = ballot.rules[ballot.covering[place]].label
                ballot.camps[count].rules, ballot.camps[count].label = place, label
                count += 1
        begin = cursors[at]
    ballot.camps[count].rules = begin
