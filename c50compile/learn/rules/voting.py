"""How a changing selection of rules votes on the training rows.

The error is kept up to date, and for every rule how it would change if that rule were added or removed.
No votes are kept: a move counts those of its own rows afresh, a word at a time. Where one more or one fewer
rule of a class could change a row's winner, a *notice* says how many votes that takes and what it would cost.
The notices that differ with and without the moved rule go to the rules that cover their rows.

Most rows are won by so many votes that no move matters to them. Each keeps a bound on its lead, which a move
updates by itself, and is counted only when that falls below one full vote.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.model import FULL_VOTE
from c50compile.learn.arrays import NONE, Codes, Ints, Mask, Records, Weights
from c50compile.learn.rules.covers import ENTRY, Covers
from c50compile.support.kernels import lean_kernel, signed, subkernel, trailing_zeros

RULE = np.dtype(
    [("change", np.float64), ("label", np.int32), ("vote", np.int16), ("selected", np.bool_)], align=True
)
_NOTICE = np.dtype(
    [
        ("needed_without", np.int64),
        ("change_without", np.float64),
        ("needed_with", np.int64),
        ("change_with", np.float64),
    ]
)

RULES_PER_BLOCK = 64  # The search keeps a summary of each *block* of so many neighbouring rules.

# A class's *standing* on a row is its votes times _VOTE, less its number, so the first class wins a tie.
# "No rule" stands as a class after the last, with half a vote.
_VOTE = 2**32
_HALF_VOTE = _VOTE // 2
_WITHOUT, _WITH = range(2)  # The *sides* of a move: the votes without the moved rule, and with it.


class _Room(NamedTuple):
    """Room for counting one word."""

    voters: Records  # Of ENTRY: the selected or moved rules that cover a row being counted,
    hits: Records  # and all that cover a close one.
    votes: Ints  # [class, row], times _VOTE. All 0 between counts.
    first: Ints  # [_WITHOUT or _WITH, row]: the highest standing,
    second: Ints  # and the next.
    notices: Records  # [for adding or removing, row]


class VoteCount(NamedTuple):
    rules: Records  # Of RULE.
    is_stale: Mask  # By block of rules: set whenever one of them changes.
    labels: Codes  # By row.
    weights: Weights
    losses: Floats  # [true, winner]. The last winner is "no rule".
    error: Floats  # One number.
    leaders: NDArray[np.int32]  # By row: the class that wins,
    leads: NDArray[np.int32]  # and no more than the votes that it wins by.
    by_rule: Covers
    by_word: Covers  # A word's rules come by class, and then by falling vote.
    room: _Room

    @classmethod
    def of(
        cls, rules: Records, covers: Covers, labels: Codes, weights: Weights, losses: Floats
    ) -> "VoteCount":
        """One that is yet to be counted. `losses` is [predicted, true]."""
        by_word = covers.by_word(by_class_and_vote(rules), (len(labels) + 63) // 64)
        most = (by_word.ends - by_word.starts).max() + 1
        room = _Room(
            np.empty(most, ENTRY),
            np.empty(most, ENTRY),
            np.zeros((len(losses), 64), np.int64),
            np.empty((2, 64), np.int64),
            np.empty((2, 64), np.int64),
            np.empty((2, 64), _NOTICE),
        )
        is_stale = np.ones(len(rules) // RULES_PER_BLOCK + 1, np.bool_)
        losses = np.ascontiguousarray(np.vstack([losses, np.ones(len(losses))]).T)
        leaders, leads = np.zeros((2, 64 * len(by_word.starts)), np.int32)
        return cls(
            rules, is_stale, labels, weights, losses, np.zeros(1), leaders, leads, covers, by_word, room
        )

    @property
    def word_parts(self) -> list[Ints]:
        return self.by_word.in_parts(np.arange(len(self.by_word.starts), dtype=np.int64))


def by_class_and_vote(rules: Records) -> Ints:
    return np.lexsort((-rules["vote"], rules["label"])).astype(np.int64, copy=False)


def recount(voting: VoteCount, selected: Mask) -> None:
    voting.error[0] = voting.rules["change"] = 0
    voting.rules["selected"], voting.is_stale[:] = selected, True
    for words in voting.word_parts:
        everyone = np.empty(len(words), ENTRY)
        everyone["at"], everyone["rows"] = words, ~(-1 << np.minimum(len(voting.labels) - 64 * words, 64))
        _count(voting, everyone, NONE)


def toggle(voting: VoteCount, at: int) -> None:
    """Add a rule to the selection, or remove it."""
    _count(voting, voting.by_rule.entries[voting.by_rule.starts[at] : voting.by_rule.ends[at]], at)


@lean_kernel
def _count(voting: VoteCount, entries: Records, moved: int) -> None:
    """Count these rows again as a rule is added or removed; or for the first time, if `moved` is NONE."""
    # `signs` take the rows' figures on one side out of the totals, and put those on the other side in.
    room, label, vote, change, signs = voting.room, NONE, 0, 0.0, (0.0, 1.0)
    if moved != NONE:
        rule = voting.rules[moved]
        label, vote, change = rule.label, rule.vote * _VOTE, rule.change
        signs = (1.0, -1.0) if rule.selected else (-1.0, 1.0)
    for entry in entries:
        start, counted = 64 * signed(entry.at), entry.rows
        if moved != NONE:
            counted &= _move_leads(voting, start, counted, label, -rule.vote if rule.selected else rule.vote)
            if not counted:
                continue
        voters = _count_votes(voting, signed(entry.at), counted, moved)
        for row in range(64):
            room.first[_WITH, row] = room.first[_WITHOUT, row]
            room.second[_WITH, row] = room.second[_WITHOUT, row]
        if moved != NONE:
            _cast(room, signed(_WITH), label, vote, counted)
        _note_leads(voting, start, counted, signed(signs[_WITH] > 0))
        close, shifted = _compare_sides(room)
        shifted = counted if moved == NONE else shifted & close
        _add_errors(voting, start, shifted, signs)

        # Class by class. Other classes than the moved rule's have news only where the leaders have shifted.
        hits, end = room.hits[: _list_hits(voting, entry.at, close & counted)], 0
        while end < len(hits):
            first, own, reached = end, signed(voting.rules[hits[end].at].label), 0
            while end < len(hits) and voting.rules[hits[end].at].label == own:
                reached |= hits[end].rows
                end += 1
            rows, extra = (reached, vote) if own == label else (reached & shifted, 0)
            _deliver(voting, hits[first:end], _post(voting, start, rows, own, extra, signs))
        _clear_votes(voting, voters)
    if moved != NONE:
        rule.selected, rule.change = not rule.selected, -change
        voting.is_stale[moved // RULES_PER_BLOCK] = True


@subkernel
def _move_leads(voting: VoteCount, start: int, rows: int, label: int, votes: int) -> int:
    """Give a class these votes on some rows. Gives the rows whose lead may be narrow, before or after."""
    leaders, leads, narrow = voting.leaders[start:], voting.leads[start:], 0
    for row in range(64):
        before = leads[row]
        after = before + (rows >> row & 1) * (votes if leaders[row] == label else min(0, -votes))
        leads[row] = after
        narrow |= signed(min(before, after) < FULL_VOTE) << row
    return narrow


@subkernel
def _note_leads(voting: VoteCount, start: int, rows: int, side: int) -> None:
    while rows:
        row = trailing_zeros(rows)
        rows &= rows - 1
        first, second = voting.room.first[side, row], voting.room.second[side, row]
        voting.leaders[start + row], voting.leads[start + row] = _class_of(first), (first - second) // _VOTE


@subkernel
def _count_votes(voting: VoteCount, word: int, rows: int, left_out: int) -> int:
    """Count the votes on some rows of a word, as _WITHOUT. Gives the number of voters."""
    room, covers, count = voting.room, voting.by_word, np.uint64(0)
    for place in range(np.uint64(covers.starts[word]), np.uint64(covers.ends[word])):
        at, shared = covers.entries[place].at, covers.entries[place].rows & rows
        room.voters[count].at, room.voters[count].rows = at, shared
        count += np.uint64((shared != 0) & (voting.rules[at].selected | (at == left_out)))
    for row in range(64):
        room.first[_WITHOUT, row] = room.second[_WITHOUT, row] = _HALF_VOTE - len(voting.losses)
    for voter in room.voters[:count]:
        rule = voting.rules[voter.at]
        if voter.at != left_out:
            _cast(room, signed(_WITHOUT), signed(rule.label), rule.vote * _VOTE, voter.rows)
    return signed(count)


@subkernel
def _list_hits(voting: VoteCount, word: int, rows: int) -> int:
    hits, covers, count = voting.room.hits, voting.by_word, np.uint64(0)
    for place in range(np.uint64(covers.starts[word]), np.uint64(covers.ends[word] if rows else 0)):
        at, shared = covers.entries[place].at, covers.entries[place].rows & rows
        hits[count].at, hits[count].rows = at, shared
        count += np.uint64(shared != 0)
    return signed(count)


@subkernel
def _clear_votes(voting: VoteCount, voters: int) -> None:
    last = NONE
    for voter in voting.room.voters[:voters]:
        label = voting.rules[voter.at].label
        for row in range(64 if label != last else 0):
            voting.room.votes[label, row] = 0
        last = label


@subkernel
def _compare_sides(room: _Room) -> tuple[int, int]:
    """The rows that one more move could turn on either side, and those whose leaders stand differently."""
    first, second, close, shifted = room.first, room.second, 0, 0
    for row in range(64):
        lead = min(first[_WITHOUT, row] - second[_WITHOUT, row], first[_WITH, row] - second[_WITH, row])
        is_same = (first[_WITHOUT, row] == first[_WITH, row]) & (second[_WITHOUT, row] == second[_WITH, row])
        close |= signed(lead < FULL_VOTE * _VOTE) << row
        shifted |= signed(not is_same) << row
    return close, shifted


@subkernel
def _cast(room: _Room, side: int, label: int, vote: int, rows: int) -> None:
    votes, firsts, seconds = room.votes[label], room.first[side], room.second[side]
    while rows:
        row = np.uint64(trailing_zeros(rows))
        rows &= rows - 1
        before, first = votes[row] - label, firsts[row]
        votes[row] += vote
        firsts[row] = max(first, before + vote)
        seconds[row] = max(seconds[row], min(first, before + vote) * (before != first))


@subkernel
def _class_of(standing: int) -> np.uint64:
    return np.uint64(-standing & (_HALF_VOTE - 1))


@subkernel
def _add_errors(voting: VoteCount, start: int, rows: int, signs: tuple[float, float]) -> None:
    first, error = voting.room.first, 0.0
    while rows:
        row = np.uint64(trailing_zeros(rows))
        rows &= rows - 1
        at = np.uint64(start) + row
        losses = voting.losses[voting.labels[at]]
        before, after = losses[_class_of(first[_WITHOUT, row])], losses[_class_of(first[_WITH, row])]
        error += voting.weights[at] * (signs[_WITHOUT] * before + signs[_WITH] * after)
    voting.error[0] += error


@subkernel
def _post(
    voting: VoteCount, start: int, rows: int, label: int, extra: int, signs: tuple[float, float]
) -> tuple[int, int]:
    """Write one class's notices. Gives the rows with news for the rules that could be added, and removed.

    `extra` is what the class has from the moved rule.
    """
    room, to_add, to_remove = voting.room, 0, 0
    while rows:
        row, bit = np.uint64(trailing_zeros(rows)), rows & -rows
        rows ^= bit
        at, standing = np.uint64(start) + row, room.votes[label, row] - label
        losses = voting.losses[voting.labels[at]]
        led, needed_before, before = _stakes(room, signed(_WITHOUT), row, standing - extra, losses)
        leads, needed_after, after = _stakes(room, signed(_WITH), row, standing, losses)
        if before == 0 and after == 0:
            continue
        before *= signs[_WITHOUT] * voting.weights[at]
        after *= signs[_WITH] * voting.weights[at]
        is_news = (needed_before != needed_after) | (before != -after) | (led != leads)
        for removing in range(2):
            notice = room.notices[removing, row]
            notice.needed_without, notice.change_without = needed_before, before * (led == removing)
            notice.needed_with, notice.change_with = needed_after, after * (leads == removing)
        to_add |= bit * (is_news & ((before != 0) & (not led) | (after != 0) & (not leads)))
        to_remove |= bit * (is_news & ((before != 0) & led | (after != 0) & leads))
    return to_add, to_remove


@subkernel
def _stakes(room: _Room, side: int, row: np.uint64, standing: int, losses: Floats) -> tuple[bool, int, float]:
    """Whether a class leads on a row, how far it is from losing or taking the lead, and the loss by that."""
    first = room.first[side, row]
    rival = room.second[side, row] if standing == first else standing
    change = losses[_class_of(rival)] - losses[_class_of(first)]
    return standing == first, first - rival, change if first - rival < FULL_VOTE * _VOTE else 0.0


@subkernel
def _deliver(voting: VoteCount, hits: Records, news: tuple[int, int]) -> None:
    for place in range(len(hits) if news[0] | news[1] else 0):
        at = hits[place].at
        rule = voting.rules[at]
        rows = hits[place].rows & (news[1] if rule.selected else news[0])
        if rows:
            notices, vote, change = voting.room.notices[np.uint64(rule.selected)], rule.vote * _VOTE, 0.0
            while rows:
                row = np.uint64(trailing_zeros(rows))
                rows &= rows - 1
                notice = notices[row]
                without = notice.change_without * (vote > notice.needed_without)
                change += without + notice.change_with * (vote > notice.needed_with)
            rule.change += change
            voting.is_stale[at // RULES_PER_BLOCK] = True


def decisions(voting: VoteCount, covers: Weights, default: int) -> tuple[NDArray[np.int32], Ints]:
    """Each row's class as the finished ruleset gives it, and the vote of its most specific rule for it."""
    size = 64 * len(voting.by_word.starts)
    classes, votes = np.empty(size, np.int32), np.full(size, FULL_VOTE // 2, np.int64)
    for words in voting.word_parts:
        _decide(voting, words, covers, default, classes, votes, np.empty(64, np.float32))
    return classes, votes


@lean_kernel
def _decide(
    voting: VoteCount, words: Ints, covers: Weights, default: int, classes: NDArray[np.int32], votes: Ints,
    least: Weights,
) -> None:  # fmt: skip
    room = voting.room
    for word in words:
        voters = _count_votes(voting, word, signed(-1), signed(NONE))
        for row in range(64):
            first = room.first[_WITHOUT, row]
            # The default class wins a tie, and so a row without votes.
            is_beaten = first - room.votes[default, row] > _HALF_VOTE
            classes[64 * word + row], least[row] = signed(_class_of(first)) if is_beaten else default, np.inf
        for voter in room.voters[:voters]:
            rule, rows = voting.rules[voter.at], voter.rows
            while rows:
                row = trailing_zeros(rows)
                rows &= rows - 1
                if classes[64 * word + row] == rule.label and covers[voter.at] < least[row]:
                    least[row], votes[64 * word + row] = covers[voter.at], rule.vote
        _clear_votes(voting, voters)
