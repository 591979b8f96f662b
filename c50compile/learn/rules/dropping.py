"""Generalising the path to a node by dropping conditions, one at a time.

Dropping a condition adds just the rows that fail it and no other. Those lie in the words that are *barred*,
wholly outside, by at most one condition. So the number of conditions that bar each word is kept as a binary
counter, one bitset of words per digit. A drop subtracts a bitset from the counter, and only the rows that
have just come within one condition of the rule need to be weighed.

A word is *cleared* by a condition that all its rows meet. A *group* is 64 words, with a bit for each.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.learn.arrays import Codes, Ints, Records, Weights
from c50compile.learn.rules.bitsets import Words, outside, popcount
from c50compile.learn.rules.branches import BRANCH
from c50compile.learn.rules.covers import ENTRY
from c50compile.learn.rules.layout import Layout, failures, find_settled
from c50compile.support.kernels import kernel, large_subkernel, signed, subkernel, trailing_zeros

THEORY_DISCOUNT = 0.23  # Rules overlap, so C5.0 charges only this share of their bits.
_LEAST_COVER = 0.99
_LEAST_LIFT = 0.95
_NO_WEIGHT = 1e-4

CANDIDATE = np.dtype(
    [
        ("key", np.int64),  # A hash of its class and conditions; 0 if the branch gave no rule.
        ("size", np.int64),  # How many conditions it has.
        ("entries", np.int64),  # How many were listed for it: none if an equal rule came first.
        ("cover", np.float32),
        ("correct", np.float32),
        ("lift", np.float32),
    ]
)


class TrialRows(NamedTuple):
    """The training rows, as one trial orders and weighs them."""

    layout: Layout
    labels: Codes
    weights: Weights
    losses: Floats  # [predicted, true]
    class_weights: Floats
    multipliers: Floats  # By class: what two-class costs have multiplied the weights by.
    class_rows: Words  # [class, word]
    is_plain: bool  # Every weight and every loss is 1, so counting bits is enough.
    max_conditions: int


class Work(NamedTuple):
    """One thread's room."""

    path: Records  # By depth, from 1: the branch,
    path_numbers: Ints  # its number,
    members: NDArray[np.uint8]  # a mark for each of its levels,
    barred: Words  # the words in which every row fails it (at depth 0, all),
    cleared: Words  # and those in which none does.
    fails: Words  # [depth, word]: the rows that fail the path's condition there.
    filled: Words  # By depth: the words for which `fails` has been filled in.
    path_counter: Words  # [digit, word of words]
    counter: Words
    carry: Words
    opened: Records  # Of ENTRY, in which `rows` is a set of words.
    listed: Records  # Of ENTRY.
    sifted: Words  # For a group of 64 words: the rows that `_sift` has kept so far,
    missed: Words  # and those that may fail no further condition.
    kept: Codes  # The depths of the conditions that are left.
    totals: Floats  # By depth: the weight covered without that condition. At 0, with them all.
    errors: Floats

    @classmethod
    def of(cls, trial: TrialRows, depth: int, most_levels: int) -> "Work":
        words, digits = trial.class_rows.shape[1], depth.bit_length()
        words_of_words = (words + 63) // 64
        work = cls(
            path=np.zeros(depth + 1, BRANCH),
            path_numbers=np.empty(depth + 1, np.int64),
            members=np.zeros((depth + 1, most_levels + 1), np.uint8),
            barred=np.empty((depth + 1, words_of_words), np.int64),
            cleared=np.zeros((depth + 1, words_of_words), np.int64),
            fails=np.empty((depth + 1, 64 * words_of_words), np.int64),
            filled=np.zeros((depth + 1, words_of_words), np.int64),
            path_counter=np.zeros((digits, words_of_words), np.int64),
            counter=np.empty((digits, words_of_words), np.int64),
            carry=np.empty(words_of_words, np.int64),
            opened=np.empty(words_of_words + 1, ENTRY),
            listed=np.empty(words + 1, ENTRY),
            sifted=np.empty(64, np.int64),
            missed=np.empty(64, np.int64),
            kept=np.empty(depth, np.uint32),
            totals=np.empty(depth + 1),
            errors=np.empty(depth + 1),
        )
        work.barred[0] = -1
        return work


@kernel
def generalise(
    trial: TrialRows,
    branches: Records,
    levels: Ints,
    visits: Ints,
    first: int,
    work: Work,
    class_keys: Ints,
    seen: Ints,
    found: Records,
    conditions: Ints,
) -> Records:
    """Make a rule of each branch in `visits[first:]`; those before are the path to the first.

    Fills in their part of `found`, and lists their conditions one rule after another.
    Returns the entries of their covers, likewise. `seen` is a hash table of the rules whose covers are
    listed. Threads share it without a lock: at worst a cover is listed twice.
    """
    entries, entry_count, condition_count, depth = np.empty(len(work.listed), ENTRY), 0, 0, signed(0)
    for visit in range(len(visits)):
        at = visits[visit]
        branch = branches[at]
        while depth >= branch.depth:
            _add(work.path_counter, work.barred[depth], signed(-1), work.carry)
            _mark_levels(work, depth, levels, signed(0))
            depth -= 1
        depth += 1
        _reuse_fails(trial.layout, work, depth, branch)
        work.path[depth], work.path_numbers[depth] = branch, at
        _mark_levels(work, depth, levels, signed(1))
        find_settled(trial.layout, branch, work.barred[depth], work.cleared[depth])
        _add(work.path_counter, work.barred[depth], signed(1), work.carry)
        if visit < first:
            continue

        size = _drop_conditions(trial, work, depth, branch.label)
        if size == 0:
            continue
        key = class_keys[branch.label]
        for place in range(size):
            key += work.path[work.kept[place]].key
        key |= 1
        slot = (key >> 1) % len(seen)
        while seen[slot] != key and seen[slot] != 0:
            slot = (slot + 1) % len(seen)
        if seen[slot] != key:
            cover = work.listed[: _list_cover(trial.layout, work, size)]
            if not _measure(trial, work, cover, branch.label, found[at]):
                continue
            if entry_count + len(cover) > len(entries):
                larger = np.empty(2 * len(entries), ENTRY)
                _copy(entries[:entry_count], larger)
                entries = larger
            _copy(cover, entries[entry_count:])
            entry_count += len(cover)
            seen[slot] = key
        found[at].key, found[at].size = key, size
        for place in range(size):
            conditions[condition_count + place] = work.path_numbers[work.kept[place]]
        condition_count += size
    return entries[:entry_count]


@subkernel
def _copy(source: Records, target: Records) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@subkernel
def _mark_levels(work: Work, depth: int, levels: Ints, mark: int) -> None:
    for level in levels[work.path[depth].first_level : work.path[depth].end_level]:
        work.members[depth, level] = mark


@subkernel
def _add(counter: Words, ones: Words, sign: int, carry: Words) -> None:
    """Add 1 or -1 to the count of each word in a set. A borrow is the carry of the inverted digits."""
    for word in range(len(carry)):
        carry[word] = ones[word]
    for digit in range(len(counter)):
        bits = counter[digit]
        for word in range(len(carry)):
            bits[word], carry[word] = bits[word] ^ carry[word], (bits[word] ^ sign >> 1) & carry[word]


@subkernel
def _reuse_fails(layout: Layout, work: Work, depth: int, branch: Any) -> None:
    """Before a branch takes the last one's place. On the other side of its cut, just the other rows fail."""
    last, fails, filled = work.path[depth], work.fails[depth], work.filled[depth]
    is_opposite = last.column == branch.column and last.low == 0 and last.high + 1 == branch.low
    for group in range(len(filled)):
        if not is_opposite or last.residues or branch.residues:
            filled[group] = 0
        elif filled[group]:  # A missing value fails both.
            filled[group] &= ~outside(layout.tops[layout.lines[branch.column]], 64 * group, 0, branch.high)
            own = fails[64 * group :]
            for word in range(64):
                own[word] = ~own[word]


@large_subkernel
def _list_cover(layout: Layout, work: Work, size: int) -> int:
    """List the rows that fail no kept condition. Gives the number of entries."""
    count = zero = signed(0)
    for entry in work.opened[: _open_words(work, zero, zero)]:
        words = _sift(layout, work, size, zero, zero, signed(entry.at), entry.rows)
        while words:
            word = trailing_zeros(words)
            words &= words - 1
            work.listed[count].at, work.listed[count].rows = 64 * entry.at + word, work.sifted[word]
            count += 1
    return count


@subkernel
def _weigh_near_rows(trial: TrialRows, work: Work, size: int, dropped: int, label: int) -> None:
    """Of the rows that fail the condition just dropped, weigh those that fail just one that is kept."""
    one = signed(1)
    for entry in work.opened[: _open_words(work, dropped, one)]:
        group = signed(entry.at)
        near = _sift(trial.layout, work, size, dropped, one, group, entry.rows)
        for depth in work.kept[: size if near else 0]:
            # The rows of a word that one condition bars can be failing no other.
            barred, total, errors = work.barred[depth, group], 0.0, 0.0
            words = near & (barred | ~(work.cleared[depth, group] | work.counter[0, group]))
            while words:
                word = np.uint64(trailing_zeros(words))
                words &= words - 1
                at = np.uint64(64 * group) + word
                failing = -1 if barred >> signed(word) & 1 else work.fails[depth, at]
                more, more_errors = _weigh(trial, at, work.sifted[word] & failing, label)
                total, errors = total + more, errors + more_errors
            work.totals[depth] += total
            work.errors[depth] += errors


@subkernel
def _sift(layout: Layout, work: Work, size: int, among: int, misses: int, group: int, words: int) -> int:
    """Of some words' rows that fail the condition at depth `among`, find those that fail no kept one, or
    exactly one. Leaves them in `work.sifted`, and gives the words that have any."""
    sifted, missed = work.sifted, work.missed
    full = work.counter[0, group] if misses else -1  # The words whose rows may fail no further condition.
    for at in range(64):
        sifted[at], missed[at] = -(words >> at & 1), -(full >> at & 1)
    left = _fill_fails(layout, work, among, group, words)
    while left:
        word = np.uint64(trailing_zeros(left))
        left &= left - 1
        sifted[word] = work.fails[among, np.uint64(64 * group) + word]
        words ^= signed(sifted[word] == 0) << signed(word)
    for depth in work.kept[:size]:
        left, emptied = _fill_fails(layout, work, signed(depth), group, words), 0
        while left:
            word, bit = np.uint64(trailing_zeros(left)), left & -left
            left ^= bit
            failing = work.fails[depth, np.uint64(64 * group) + word]
            rows = sifted[word] = sifted[word] & ~(missed[word] & failing)
            missed[word] |= failing
            emptied |= bit * (rows == 0)
        words ^= emptied
    return words


@subkernel
def _open_words(work: Work, among: int, misses: int) -> int:
    """List the words that may hold rows for `_sift`. Gives the number of entries."""
    is_open, count = work.carry, np.uint64(0)
    for at in range(len(is_open)):
        is_open[at] = ~work.cleared[among, at]
    for digit in range(misses, len(work.counter)):
        for at in range(len(is_open)):
            is_open[at] &= ~work.counter[digit, at]
    for at in range(len(is_open)):
        work.opened[count].at, work.opened[count].rows = at, is_open[at]
        count += np.uint64(is_open[at] != 0)
    return signed(count)


@subkernel
def _fill_fails(layout: Layout, work: Work, depth: int, group: int, words: int) -> int:
    """Gives those of some words that a condition neither bars nor clears, and sees that `fails` has them."""
    unsettled = words & ~(work.barred[depth, group] | work.cleared[depth, group])
    left = unsettled & ~work.filled[depth, group]
    work.filled[depth, group] |= left
    while left:
        word = 64 * group + trailing_zeros(left)
        left &= left - 1
        work.fails[depth, np.uint64(word)] = failures(layout, work.path[depth], work.members[depth], word)
    return int(unsettled)


@subkernel
def _weigh(trial: TrialRows, word: np.uint64, rows: int, label: int) -> tuple[float, float]:
    """The weight of some rows of a word, and what is lost by giving them this class."""
    if trial.is_plain:
        return float(popcount(rows)), float(popcount(rows & ~trial.class_rows[label, word]))
    total = errors = 0.0
    while rows:
        row = np.uint64(64 * signed(word) + trailing_zeros(rows))
        rows &= rows - 1
        total += trial.weights[row]
        errors += trial.weights[row] * trial.losses[label, trial.labels[row]]
    return total, errors


@subkernel
def _drop_conditions(trial: TrialRows, work: Work, depth: int, label: int) -> int:
    """Leave the rule's conditions in `work.kept`, and return how many; 0 if it is not worth having."""
    totals, errors, kept = work.totals, work.errors, work.kept
    for digit in range(len(work.counter)):
        for at in range(len(work.carry)):
            work.counter[digit, at] = work.path_counter[digit, at]
    for place in range(depth):
        kept[place] = place + 1
    dropped, totals[0], errors[0] = signed(0), 0.0, 0.0
    for entry in work.listed[: _list_cover(trial.layout, work, depth)]:
        more, more_errors = _weigh(trial, np.uint64(entry.at), entry.rows, label)
        totals[0] += more
        errors[0] += more_errors
    for place in range(1, depth + 1):
        totals[place], errors[place] = totals[0], errors[0]

    size, own = depth, trial.class_weights[label]
    others = len(trial.labels) - own
    bits = -math.lgamma(size + 1.0) / math.log(2.0)  # The order of the conditions says nothing.
    for place in range(size):
        bits += work.path[kept[place]].bits
    while True:
        hits = totals[0] - errors[0]
        gain = _entropy(own, others) - _entropy(hits, errors[0]) - _entropy(own - hits, others - errors[0])
        pays = THEORY_DISCOUNT * bits <= gain
        if size == 1:
            break

        _weigh_near_rows(trial, work, size, dropped, label)
        errors[0] = min(errors[0], totals[0])  # Costs can make errors outweigh the rows.
        weakest, least = 0, np.float32(np.inf)
        for place in range(size):
            at = kept[place]
            errors[at] = min(errors[at], totals[at])
            estimate = _error_rate(totals[at], errors[at])
            if estimate <= least:
                weakest, least = place, estimate
        if pays and size <= trial.max_conditions and least > _error_rate(totals[0], errors[0]):
            break

        bits += math.log2(size) - work.path[kept[weakest]].bits
        dropped, size = signed(kept[weakest]), size - 1
        for place in range(weakest, size):
            kept[place] = kept[place + 1]
        more, more_errors = totals[dropped] - totals[0], errors[dropped] - errors[0]
        totals[0] += more
        errors[0] += more_errors
        for place in range(size):
            totals[kept[place]] += more
            errors[kept[place]] += more_errors
        _add(work.counter, work.barred[dropped], signed(-1), work.carry)
    return size if pays and totals[0] > _LEAST_COVER else 0


@subkernel
def _error_rate(total: float, errors: float) -> np.float32:
    return np.float32((errors + 1) / (total + 2) if total >= _NO_WEIGHT else 0.5)


@subkernel
def _entropy(a: float, b: float) -> float:
    both = (a + b) * math.log2(a + b) if a + b > 0 else 0.0
    return both - (a * math.log2(a) if a > 0 else 0.0) - (b * math.log2(b) if b > 0 else 0.0)


@subkernel
def _measure(trial: TrialRows, work: Work, entries: Records, label: int, rule: Any) -> bool:
    """Record the statistics of a rule with this cover, if its lift is enough."""
    cover, correct = work.totals[0], work.totals[0] - work.errors[0]
    if not trial.is_plain:
        cover = correct = 0.0
        for entry in entries:
            rows = entry.rows
            while rows:
                row = np.uint64(64 * entry.at + trailing_zeros(rows))
                rows &= rows - 1
                weight = trial.weights[row] / trial.multipliers[trial.labels[row]]
                cover += weight
                correct += weight * (trial.labels[row] == label)
    prior = trial.class_weights[label] / (len(trial.labels) * trial.multipliers[label])
    lift = (correct + 1) / (cover + 2) / prior
    if lift < _LEAST_LIFT or prior == 0:
        return False
    rule.entries, rule.cover, rule.correct, rule.lift = len(entries), cover, correct, lift
    return True
