"""Which rows a candidate covers, worked out from its conditions whenever it is asked.

Lists of those rows would take room in proportion to rows times candidates, both of which grow with the data.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.kernels import lean_kernel, subkernel
from c50compile.learn.bitsets import Words, packed
from c50compile.learn.c50.rules.branches import Branches
from c50compile.learn.c50.rules.dropping import Rows, list_failures
from c50compile.learn.nodes import Records
from c50compile.learn.ranking import Codes, Ints

TILE = 1024  # Rows that are matched against many rules at once.
_KEPT_BITS, _FEWEST_KEPT = 2**30, 256


class Coverage(NamedTuple):
    tests: Records  # Of BRANCH: the distinct conditions, the most used first. Columns are those of `ranks`.
    levels: Ints
    members: NDArray[np.uint8]
    starts: Ints  # By rule: where its part of `conditions` begins.
    conditions: Ints
    ranks: Codes
    everyone: Words
    fails: Words  # [test, word] for the first tests, and one line that all the others share.
    is_kept: NDArray[np.bool_]  # By line of `fails`: whether it is filled in for good.

    @classmethod
    def of(cls, branches: Branches, rules: list[list[int]], ranks: Codes, rows: Ints) -> "Coverage":
        used = np.fromiter(chain.from_iterable(rules), np.int64)
        _, firsts, conditions, uses = np.unique(branches.records["key"][used], True, True, True)
        by_use = np.argsort(-uses, kind="stable")
        tests = branches.records[used[firsts[by_use]]]
        columns, tests["column"] = np.unique(tests["column"], return_inverse=True)
        own_ranks = np.empty((len(columns), len(rows)), ranks.dtype)
        for line, column in zip(own_ranks, columns, strict=True):
            line[:] = ranks[column][rows]
        everyone = packed(np.ones(len(rows), np.bool_))
        lines = 1 + min(len(tests), max(_FEWEST_KEPT, _KEPT_BITS // len(rows)))
        return cls(
            tests,
            branches.levels,
            np.zeros(branches.most_levels + 1, np.uint8),
            np.cumsum([0, *map(len, rules)], dtype=np.int64),
            np.argsort(by_use)[conditions].astype(np.int64, copy=False),
            own_ranks,
            everyone,
            np.empty((lines, len(everyone)), np.int64),
            np.zeros(lines, np.bool_),
        )


class Tile(NamedTuple):
    """Room for matching a few rows. A column or a test is filled in when a rule first asks for it."""

    ranks: Codes
    fails: Words
    turn: Ints  # One number, which goes up whenever the rows change.
    column_turns: Ints
    test_turns: Ints
    matches: Words

    @classmethod
    def of(cls, coverage: Coverage) -> "Tile":
        columns, tests, words = len(coverage.ranks), len(coverage.tests), TILE // 64
        return cls(
            np.zeros((columns, TILE), coverage.ranks.dtype),
            np.empty((tests, words), np.int64),
            *(np.zeros(size, np.int64) for size in (1, columns, tests, words)),
        )


@lean_kernel
def match_all(coverage: Coverage, rule: int, matches: Words) -> None:
    """Fill in the set of the rows that a rule covers."""
    for word in range(len(matches)):
        matches[word] = coverage.everyone[word]
    shared = len(coverage.fails) - 1
    for test in coverage.conditions[coverage.starts[rule] : coverage.starts[rule + 1]]:
        line = min(test, shared)
        fails = coverage.fails[line]
        if not coverage.is_kept[line]:
            ranks = coverage.ranks[coverage.tests[test].column]
            list_failures(ranks, coverage.tests, test, coverage.levels, coverage.members, fails)
            coverage.is_kept[line] = line < shared
        for word in range(len(matches)):
            matches[word] &= ~fails[word]


@subkernel
def match_tile(coverage: Coverage, tile: Tile, rows: Rows, rule: int) -> bool:
    """Whether a rule covers any of this turn's rows. If so, `tile.matches` has their places."""
    words, turn = (len(rows) + 63) // 64, tile.turn[0]
    matches = tile.matches[:words]
    for word in range(words):
        matches[word] = -1
    matches[words - 1] = np.uint64(-1) >> np.uint64(-len(rows) & 63)
    # The deepest conditions are the likeliest to fail.
    for place in range(coverage.starts[rule + 1] - 1, coverage.starts[rule] - 1, -1):
        test = coverage.conditions[np.uint64(place)]
        fails = tile.fails[test, :words]
        if tile.test_turns[test] != turn:
            column = coverage.tests[test].column
            ranks = tile.ranks[column, : 64 * words]
            if tile.column_turns[column] != turn:
                for at in range(len(rows)):
                    ranks[at] = coverage.ranks[column, rows[at]]
            list_failures(ranks, coverage.tests, test, coverage.levels, coverage.members, fails)
            tile.test_turns[test] = tile.column_turns[column] = turn
        left = 0
        for word in range(words):
            matches[word] &= ~fails[word]
            left |= matches[word]
        if not left:
            return False
    return True
