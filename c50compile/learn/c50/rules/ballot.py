"""How a changing selection of rules votes on the training rows.

The error is kept up to date, and for every rule what it would become if that rule were added or removed.
Rows of one class that the same rules cover always fare alike, so they are merged into *groups* first.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.kernels import lean_kernel
from c50compile.learn.c50.rules.branches import mixed
from c50compile.learn.c50.rules.candidates import Candidates
from c50compile.learn.c50.rules.dropping import Rows, Trial
from c50compile.learn.ranking import Codes, Ints, Weights

RULE = np.dtype(
    [("label", np.uint32), ("vote", np.int32), ("cast", np.int32), ("change", np.float64)], align=True
)


class Ballot(NamedTuple):
    rules: NDArray[np.void]  # Of RULE. `cast` is the vote if selected, or else 0; `change` is in the error.
    group_starts: Ints  # By rule: where its part of `groups` begins.
    groups: Rows
    rule_starts: Ints  # By group: where its part of `covering` begins.
    covering: Rows
    labels: Codes  # By group.
    weights: Floats
    winners: Ints  # By group: the class that it is given, or the number of classes if no rule covers it.
    losses: Floats  # [true, given], with a last column for the uncovered.
    tally: Ints  # By class: zeros between uses.
    error: Floats  # One number.


def open_ballot(candidates: Candidates, trial: Trial) -> tuple[Ballot, Ints]:
    """A ballot that is yet to be counted, and each row's group."""
    class_count = len(trial.losses)
    keys = mixed(np.arange(len(candidates) + class_count))
    row_starts = np.cumsum([0, *map(len, candidates.rows)], dtype=np.int64)
    rows = np.concatenate([np.empty(0, np.uint32), *candidates.rows])
    signatures = keys[len(candidates) :][trial.labels]
    _sign(row_starts, rows, keys, signatures)
    group_of = np.unique(signatures, return_inverse=True)[1].astype(np.int64, copy=False)
    examples = np.empty(group_of.max() + 1, np.int64)
    examples[group_of] = np.arange(len(group_of))
    stands_for = np.full(len(group_of), -1, np.int32)
    stands_for[examples] = np.arange(len(examples))

    rule_starts = np.zeros(len(examples) + 2, np.int64)
    _keep_examples(row_starts, rows, stands_for, rule_starts[2:])
    groups = rows[: row_starts[-1]].copy()
    covering = np.empty_like(groups)
    _invert(row_starts, groups, np.cumsum(rule_starts, out=rule_starts)[1:], covering)

    rules = np.zeros(len(candidates), RULE)
    rules["label"], rules["vote"] = candidates.labels, candidates.votes
    ballot = Ballot(
        rules,
        row_starts,
        groups,
        rule_starts[:-1],
        covering,
        labels=trial.labels[examples],
        weights=np.bincount(group_of, trial.weights),
        winners=np.empty(len(examples), np.int64),
        losses=np.ascontiguousarray(np.vstack([trial.losses, np.ones(class_count)]).T),
        tally=np.zeros(class_count, np.int64),
        error=np.zeros(1),
    )
    return ballot, group_of


def recount(ballot: Ballot, selected: NDArray[np.bool_]) -> None:
    ballot.rules["cast"] = ballot.rules["vote"] * selected
    ballot.rules["change"], ballot.error[0] = 0, 0
    _count(ballot, np.arange(len(ballot.labels), dtype=np.uint32), 1.0)


@lean_kernel
def toggle(ballot: Ballot, rule: int) -> None:
    groups = ballot.groups[ballot.group_starts[rule] : ballot.group_starts[rule + 1]]
    for sign in (-1.0, 1.0):
        _count(ballot, groups, sign)
        if sign < 0:
            ballot.rules[rule].cast = ballot.rules[rule].vote - ballot.rules[rule].cast


@lean_kernel
def _count(ballot: Ballot, groups: Rows, sign: float) -> None:
    """Add these groups' part in the error and its changes, or take it away. Ties go to the first class."""
    rules, tally = ballot.rules, ballot.tally
    nobody = len(tally)
    for group in groups:
        covering = ballot.covering[ballot.rule_starts[group] : ballot.rule_starts[group + 1]]
        for at in covering:
            tally[rules[at].label] += rules[at].cast
        # A standing is a class's votes, with its position below them so that the first wins a tie.
        best = second = 0
        for at in covering:
            votes = tally[rules[at].label]
            standing = (votes << 32) + nobody - rules[at].label if votes else 0
            second = max(second, min(best, standing) if standing != best else 0)
            best = max(best, standing)
        winner = ballot.winners[group] = nobody - (best & 0xFFFFFFFF)
        losses, weight = ballot.losses[ballot.labels[group]], sign * ballot.weights[group]
        ballot.error[0] += weight * losses[winner]
        for at in covering:
            rule = rules[at]
            votes = tally[rule.label] + (-rule.vote if rule.cast else rule.vote)
            standing = (votes << 32) + nobody - rule.label if votes else 0
            leader = max(standing, second if rule.label == winner else best)
            rule.change += weight * (losses[nobody - (leader & 0xFFFFFFFF)] - losses[winner])
        for at in covering:
            tally[rules[at].label] = 0


@lean_kernel
def decide(ballot: Ballot, covers: Weights, default: int, classes: Ints, votes: Ints) -> None:
    """Each group's class as the finished ruleset gives it, and the vote of its most specific rule for it."""
    rules, tally = ballot.rules, ballot.tally
    for group in range(len(classes)):
        covering = ballot.covering[ballot.rule_starts[group] : ballot.rule_starts[group + 1]]
        winner, lead = ballot.winners[group], 0
        for at in covering:
            lead += rules[at].cast * (int(rules[at].label == winner) - int(rules[at].label == default))
        classes[group] = winner if winner < len(tally) and lead > 0 else default
        least = np.float32(np.inf)
        for at in covering:
            rule = rules[at]
            is_closer = covers[at] < least or (covers[at] == least and rule.vote > votes[group])
            if rule.cast and rule.label == classes[group] and is_closer:
                least, votes[group] = covers[at], rule.vote


@lean_kernel
def _sign(starts: Ints, rows: Rows, keys: Ints, signatures: Ints) -> None:
    for rule in range(len(starts) - 1):
        for row in rows[starts[rule] : starts[rule + 1]]:
            signatures[row] += keys[rule]


@lean_kernel
def _keep_examples(starts: Ints, rows: Rows, stands_for: NDArray[np.int32], rule_counts: Ints) -> None:
    """Turn the rules' lists of rows into lists of groups, in place."""
    kept = begin = 0
    for rule in range(len(starts) - 1):
        for place in range(begin, starts[rule + 1]):
            group = rows[kept] = stands_for[rows[place]]
            kept += group >= 0
        begin, starts[rule + 1] = starts[rule + 1], kept
    for place in range(kept):
        rule_counts[rows[place]] += 1


@lean_kernel
def _invert(starts: Ints, groups: Rows, cursors: Ints, covering: Rows) -> None:
    for rule in range(len(starts) - 1):
        for group in groups[starts[rule] : starts[rule + 1]]:
            covering[cursors[group]] = rule
            cursors[group] += 1
