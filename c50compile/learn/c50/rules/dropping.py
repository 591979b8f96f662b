"""Generalising the path to a node by dropping conditions, one at a time.

Dropping a condition adds just the rows that fail it and no other. So the number of conditions that each row
fails is kept as a binary counter, one bitset per digit. A drop subtracts a bitset from the counter, and only
the rows that have just come within one condition of the rule need to be weighed.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.kernels import kernel, subkernel, trailing_zeros
from c50compile.learn.bitsets import Words, outside, popcount
from c50compile.learn.nodes import Records
from c50compile.learn.ranking import Codes, Ints, Weights

Rows = NDArray[np.uint32]

THEORY_DISCOUNT = 0.23  # Rules overlap, so C5.0 charges only this share of their bits.
_LEAST_COVER = 0.99
_LEAST_LIFT = 0.95
_NO_WEIGHT = 1e-4

CANDIDATE = np.dtype(
    [
        ("key", np.int64),  # A hash of its class and conditions; 0 if the branch gave no rule.
        ("size", np.int64),  # How many conditions it has.
        ("rows", np.int64),  # How many rows were listed for it: none if an equal rule came first.
        ("cover", np.float32),
        ("correct", np.float32),
        ("lift", np.float32),
    ]
)


class Trial(NamedTuple):
    """The training rows, as one trial weighs them."""

    ranks: Codes
    labels: Codes
    weights: Weights
    losses: Floats  # [predicted, true]
    class_weights: Floats
    multipliers: Floats  # By class: what two-class costs have multiplied the weights by.
    class_rows: Words  # [class, word]
    is_plain: bool  # Every weight and every loss is 1, so counting bits is enough.


class Work(NamedTuple):
    """One thread's room."""

    fails: Words  # [depth, word]: the rows that fail the path's condition at that depth. At 0, all rows.
    path_counter: Words  # [digit, word]
    counter: Words
    carry: Words
    places: Rows  # The words that hold a listed row,
    listed: Words  # those rows,
    listed_right: Words  # and those of them that have the rule's class.
    path: Ints  # By depth: the branch.
    kept: Rows  # The depths of the conditions that are left.
    totals: Floats  # By depth: the weight covered without that condition. At 0, with them all.
    errors: Floats
    members: NDArray[np.uint8]  # By rank, that of a gap included.

    @classmethod
    def of(cls, everyone: Words, depth: int, most_levels: int) -> "Work":
        words, digits = len(everyone), depth.bit_length()
        fails = np.empty((depth + 1, words), np.int64)
        fails[0] = everyone
        return cls(
            fails,
            path_counter=np.zeros((digits, words), np.int64),
            counter=np.empty((digits, words), np.int64),
            carry=np.empty(words, np.int64),
            places=np.empty(words, np.uint32),
            listed=np.empty(words, np.int64),
            listed_right=np.empty(words, np.int64),
            path=np.empty(depth + 1, np.int64),
            kept=np.empty(depth, np.uint32),
            totals=np.empty(depth + 1),
            errors=np.empty(depth + 1),
            members=np.zeros(most_levels + 1, np.uint8),
        )


@kernel
def generalise(
    trial: Trial,
    branches: Records,
    levels: Ints,
    visits: Ints,
    first: int,
    work: Work,
    class_keys: Ints,
    seen: Ints,
    found: Records,
    conditions: Ints,
) -> Rows:
    """Make a rule of each branch in `visits[first:]`; those before are the path to the first.

    Fills in their part of `found`, and lists their conditions one rule after another.
    Returns the rows that they cover, likewise. `seen` is a hash table of the rules whose rows are listed.
    Threads share it without a lock: at worst a rule's rows are listed twice.
    """
    rows, row_count, condition_count, depth = np.empty(len(trial.labels), np.uint32), 0, 0, 0
    for visit in range(len(visits)):
        at = visits[visit]
        branch = branches[at]
        while depth >= branch.depth:
            _subtract(work.path_counter, work.fails[depth], work.carry)
            depth -= 1
        depth += 1
        work.path[depth] = at
        list_failures(trial.ranks[branch.column], branches, at, levels, work.members, work.fails[depth])
        _add(work.path_counter, work.fails[depth], work.carry)
        if visit < first:
            continue

        size = _drop_conditions(trial, branches, work, depth, branch.label)
        if size == 0:
            continue
        key = class_keys[branch.label]
        for place in range(size):
            key += branches[work.path[work.kept[place]]].key
        key |= 1
        slot = (key >> 1) % len(seen)
        while seen[slot] != key and seen[slot] != 0:
            slot = (slot + 1) % len(seen)
        if seen[slot] != key:
            if row_count + len(trial.labels) > len(rows):
                larger = np.empty(2 * len(rows), np.uint32)
                for place in range(row_count):
                    larger[place] = rows[place]
                rows = larger
            if not _measure(trial, work, branch.label, found, at, rows[row_count:]):
                continue
            row_count += found[at].rows
            seen[slot] = key
        found[at].key, found[at].size = key, size
        for place in range(size):
            conditions[condition_count + place] = work.path[work.kept[place]]
        condition_count += size
    return rows[:row_count]


@subkernel
def list_failures(
    ranks: Codes, branches: Records, at: int, levels: Ints, members: NDArray[np.uint8], fails: Words
) -> None:
    branch = branches[at]
    low, high = np.uint32(branch.low), np.uint32(branch.high)
    is_range = branch.first_level == branch.end_level
    for place in range(branch.first_level, branch.end_level):
        members[levels[place]] = 1
    whole_words = len(ranks) // 64 if is_range else 0
    for word in range(whole_words):
        fails[word] = outside(ranks, 64 * word, low, high)
    for word in range(whole_words, len(fails)):
        block, bits = ranks[64 * word : 64 * word + 64], 0
        if is_range:
            for bit in range(len(block)):
                bits |= int((block[bit] < low) | (block[bit] > high)) << bit
        else:
            for bit in range(len(block)):
                bits |= int(members[block[bit]] == 0) << bit
        fails[word] = bits
    for place in range(branch.first_level, branch.end_level):
        members[levels[place]] = 0


@subkernel
def _add(counter: Words, rows: Words, carry: Words) -> None:
    for word in range(len(carry)):
        carry[word] = rows[word]
    for digit in range(len(counter)):
        bits = counter[digit]
        for word in range(len(carry)):
            bits[word], carry[word] = bits[word] ^ carry[word], bits[word] & carry[word]


@subkernel
def _subtract(counter: Words, rows: Words, borrow: Words) -> None:
    for word in range(len(borrow)):
        borrow[word] = rows[word]
    for digit in range(len(counter)):
        bits = counter[digit]
        for word in range(len(borrow)):
            bits[word], borrow[word] = bits[word] ^ borrow[word], ~bits[word] & borrow[word]


@subkernel
def _list_rows(work: Work, among: Words, failures: int, right: Words) -> int:
    """List those of some rows that fail no condition, or exactly one. Returns how many words hold them."""
    chosen, units, flip = work.carry, work.counter[0], failures - 1
    for word in range(len(chosen)):
        chosen[word] = among[word] & (units[word] ^ flip)
    for digit in range(1, len(work.counter)):
        bits = work.counter[digit]
        for word in range(len(chosen)):
            chosen[word] &= ~bits[word]
    count = np.uint64(0)
    for word in range(len(chosen)):
        work.places[count], work.listed[count], work.listed_right[count] = word, chosen[word], right[word]
        count += np.uint64(chosen[word] != 0)
    return int(np.int64(count))


@subkernel
def _weigh(trial: Trial, work: Work, words: int, size: int, label: int) -> None:
    """Add each listed row to the figures of the kept condition that it fails."""
    losses = trial.losses[label]
    for depth in work.kept[: size if words else 0]:
        fails, total, errors = work.fails[depth], 0.0, 0.0
        if trial.is_plain:
            count = right = 0
            for place in range(words):
                bits = work.listed[place] & fails[work.places[place]]
                count += popcount(bits)
                right += popcount(bits & work.listed_right[place])
            total, errors = float(count), float(count - right)
        else:
            for place in range(words):
                bits = work.listed[place] & fails[work.places[place]]
                while bits:
                    row = np.uint64(64 * work.places[place] + trailing_zeros(bits))
                    total += trial.weights[row]
                    errors += trial.weights[row] * losses[trial.labels[row]]
                    bits &= bits - 1
        work.totals[depth] += total
        work.errors[depth] += errors


@subkernel
def _drop_conditions(trial: Trial, branches: Records, work: Work, depth: int, label: int) -> int:
    """Leave the rule's conditions in `work.kept`, and return how many; 0 if it is not worth having."""
    totals, errors, kept, right = work.totals, work.errors, work.kept, trial.class_rows[label]
    for digit in range(len(work.counter)):
        for word in range(len(right)):
            work.counter[digit, word] = work.path_counter[digit, word]
    # Not literals, for each of which a subkernel would be compiled again.
    dropped, one = int(np.int64(0)), int(np.int64(1))
    kept[0], totals[0], errors[0] = 0, 0.0, 0.0
    _weigh(trial, work, _list_rows(work, work.fails[0], one - 1, right), one, label)
    for place in range(depth):
        kept[place], totals[place + 1], errors[place + 1] = place + 1, totals[0], errors[0]

    size, own = depth, trial.class_weights[label]
    others = len(trial.labels) - own
    bits = -math.lgamma(size + 1.0) / math.log(2.0)  # The order of the conditions says nothing.
    for place in range(size):
        bits += branches[work.path[kept[place]]].bits
    while True:
        hits = totals[0] - errors[0]
        gain = _entropy(own, others) - _entropy(hits, errors[0]) - _entropy(own - hits, others - errors[0])
        pays = THEORY_DISCOUNT * bits <= gain
        if size == 1:
            break

        _weigh(trial, work, _list_rows(work, work.fails[dropped], one, right), size, label)
        errors[0] = min(errors[0], totals[0])  # Costs can make errors outweigh the rows.
        weakest, least = 0, np.float32(np.inf)
        for place in range(size):
            at = kept[place]
            errors[at] = min(errors[at], totals[at])
            estimate = _error_rate(totals[at], errors[at])
            if estimate <= least:
                weakest, least = place, estimate
        if pays and least > _error_rate(totals[0], errors[0]):
            break

        bits += math.log2(size) - branches[work.path[kept[weakest]]].bits
        dropped, size = int(np.int64(kept[weakest])), size - 1
        for place in range(weakest, size):
            kept[place] = kept[place + 1]
        more, more_errors = totals[dropped] - totals[0], errors[dropped] - errors[0]
        totals[0] += more
        errors[0] += more_errors
        for place in range(size):
            totals[kept[place]] += more
            errors[kept[place]] += more_errors
        _subtract(work.counter, work.fails[dropped], work.carry)
    return size if pays and totals[0] > _LEAST_COVER else 0


@subkernel
def _error_rate(total: float, errors: float) -> np.float32:
    return np.float32((errors + 1) / (total + 2) if total >= _NO_WEIGHT else 0.5)


@subkernel
def _entropy(a: float, b: float) -> float:
    both = (a + b) * math.log2(a + b) if a + b > 0 else 0.0
    return both - (a * math.log2(a) if a > 0 else 0.0) - (b * math.log2(b) if b > 0 else 0.0)


@subkernel
def _measure(trial: Trial, work: Work, label: int, found: Records, at: int, rows: Rows) -> bool:
    """List the rows that the rule covers, and record its statistics if its lift is enough."""
    count, cover, correct = 0, 0.0, 0.0
    for place in range(_list_rows(work, work.fails[0], int(np.int64(0)), trial.class_rows[label])):
        bits = work.listed[place]
        while bits:
            row = rows[count] = np.uint32(64 * work.places[place] + trailing_zeros(bits))
            count += 1
            bits &= bits - 1
            if not trial.is_plain:
                weight = trial.weights[row] / trial.multipliers[trial.labels[row]]
                cover += weight
                correct += weight if trial.labels[row] == label else 0.0
    if trial.is_plain:
        cover, correct = work.totals[0], work.totals[0] - work.errors[0]
    prior = trial.class_weights[label] / (len(trial.labels) * trial.multipliers[label])
    lift = (correct + 1) / (cover + 2) / prior
    if lift < _LEAST_LIFT or prior == 0:
        return False
    rule = found[at]
    rule.rows, rule.cover, rule.correct, rule.lift = count, cover, correct, lift
    return True
