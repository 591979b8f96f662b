"""Which rows each rule covers, as a sparse matrix of rules by words of 64 rows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from c50compile.learn.arrays import Codes, Ints, Records, joined
from c50compile.support.kernels import lean_kernel

# In a rule's list `at` is a word, and in a word's list a rule. `rows` are those that the two have in common.
ENTRY = np.dtype([("rows", np.int64), ("at", np.uint32)])

_ENTRIES_PER_CALL = 2**21  # Between chances to notice Ctrl-C.


class Covers(NamedTuple):
    """A list of entries for each rule, or for each word."""

    entries: Records  # Of ENTRY.
    starts: Ints
    ends: Ints

    @classmethod
    def of_rows(cls, rules: Iterable[Codes]) -> "Covers":
        """From the rows of each rule, which must rise."""
        lists = []
        for rows in rules:
            words, firsts = np.unique(rows >> 6, return_index=True)
            lists.append(own := np.empty(len(words), ENTRY))
            own["at"], own["rows"] = words, np.bitwise_or.reduceat(1 << (rows & 63).astype(np.int64), firsts)
        edges = np.cumsum([0, *map(len, lists)], dtype=np.int64)
        return cls(joined(lists, ENTRY), edges[:-1], edges[1:])

    def in_parts(self, lists: Ints) -> list[Ints]:
        """Some of the lists, in as many parts as keep each call of a kernel short."""
        parts = (self.ends - self.starts)[lists].cumsum() // _ENTRIES_PER_CALL
        return np.split(lists, np.flatnonzero(np.diff(parts)) + 1)

    def by_word(self, order: Ints, word_count: int) -> "Covers":
        """Each word's rules, in this order."""
        parts, sizes = self.in_parts(order), np.zeros(word_count, np.int64)
        for rules in parts:
            _count_words(self, rules, sizes)
        starts = sizes.cumsum() - sizes
        transposed = Covers(np.empty(sizes.sum(), ENTRY), starts, starts.copy())
        for rules in parts:
            _transpose(self, rules, transposed)
        return transposed


@lean_kernel
def _count_words(covers: Covers, rules: Ints, sizes: Ints) -> None:
    for rule in rules:
        for entry in covers.entries[covers.starts[rule] : covers.ends[rule]]:
            sizes[entry.at] += 1


@lean_kernel
def _transpose(covers: Covers, rules: Ints, out: Covers) -> None:
    for rule in rules:
        for entry in covers.entries[covers.starts[rule] : covers.ends[rule]]:
            copy = out.entries[out.ends[entry.at]]
            copy.at, copy.rows = rule, entry.rows
            out.ends[entry.at] += 1
