"""Which rules fire on each row of a block.

Each input's edges cut its line into cells, and each cell has a bit for every rule that it allows.
The rules that fire on a row are the AND of its cells' bits.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.values import ValueSet
from c50compile.plan.rules import AllOf, AnyOf, Check
from c50compile.scoring.lookup import Positions
from c50compile.support.kernels import lean_kernel, trailing_zeros

Words = NDArray[np.uint64]

WORD = 64
# Each band of rules has cells of its own. With one set for all, the tables would grow as their square.
_BAND_WORDS = 128


class RuleMasks:
    def __init__(self, predicates: Sequence[AllOf], slots: Mapping[int, int]) -> None:
        self._slots = slots
        self._everything = np.zeros(-(-len(predicates) // WORD), np.uint64)
        _toggle(self._everything[None], 0, np.arange(len(predicates)))
        width = min(_BAND_WORDS, len(self._everything))
        self._alternatives: list[tuple[int, AnyOf]] = []
        tests: dict[tuple[int, int], list[tuple[int, ValueSet]]] = {}
        for rule, predicate in enumerate(predicates):
            band, bit = divmod(rule, width * WORD)
            for part in predicate.parts:
                if isinstance(part, Check):
                    tests.setdefault((slots[part.input], band * width), []).append((bit, part.values))
                else:
                    self._alternatives.append((rule, part))
        tables = [_cells_and_masks(of_one_input, width) for of_one_input in tests.values()]
        self._tables = (
            np.array(list(tests), np.intp).reshape(-1, 2),
            np.cumsum([0, *(len(cells) for cells, _ in tables)]),
            np.concatenate([np.empty(0), *(cells for cells, _ in tables)]),
            np.concatenate([np.empty((0, width), np.uint64), *(masks for _, masks in tables)]),
        )

    def fired(self, block: Floats) -> Words:
        """For each row, a bit for each rule."""
        fired = np.tile(self._everything, (block.shape[1], 1))
        _narrow(*self._tables, block, fired)
        for rule, alternatives in self._alternatives:
            fired[~holds(alternatives, block, self._slots), rule // WORD] &= ~np.uint64(1 << rule % WORD)
        return fired

    def first_fired(self, block: Floats) -> tuple[Positions, Positions]:
        """The rows on which a rule fires, and the first that does."""
        return self._listed(self.fired(block), block.shape[1], 1)

    def all_fired(self, block: Floats) -> tuple[Positions, Positions]:
        """Each pair of a row and a rule that fires on it, by row and then by rule."""
        fired = self.fired(block)
        return self._listed(fired, int(np.bitwise_count(fired).sum()), fired.shape[1] * WORD)

    @staticmethod
    def _listed(fired: Words, room: int, most_per_row: int) -> tuple[Positions, Positions]:
        rows, rules = np.empty((2, room), np.intp)
        count = _list_bits(fired, most_per_row, rows, rules)
        return rows[:count], rules[:count]


def holds(predicate: Check | AllOf | AnyOf, block: Floats, slots: Mapping[int, int]) -> NDArray[np.bool_]:
    if isinstance(predicate, Check):
        return members(predicate.values, block[slots[predicate.input]])
    results = np.array([holds(part, block, slots) for part in predicate.parts], dtype=bool)
    combine = np.all if isinstance(predicate, AllOf) else np.any
    return np.asarray(combine(results.reshape(len(results), block.shape[1]), axis=0))


def members(values: ValueSet, codes: Floats) -> NDArray[np.bool_]:
    inside = (np.searchsorted(values.edges, codes) & 1) != values.starts_inside
    return np.where(np.isnan(codes), values.has_missing, inside)


def _cells_and_masks(tests: Sequence[tuple[int, ValueSet]], width: int) -> tuple[Floats, Words]:
    """Each cell's upper edge, with the missing value's cell last; and the rules that each cell allows."""
    bits, sets = np.array([bit for bit, _ in tests]), [values for _, values in tests]
    edges = np.array([edge for values in sets for edge in values.edges], np.float64)
    cells = np.append(np.unique(edges), [np.inf, np.nan])
    # A rule's bit changes at each of its edges.
    barred = np.zeros((len(cells), width), np.uint64)
    _toggle(barred, np.searchsorted(cells, edges) + 1, bits.repeat([len(values.edges) for values in sets]))
    _toggle(barred, 0, bits[[not values.starts_inside for values in sets]])
    np.bitwise_xor.accumulate(barred[:-1], out=barred[:-1])
    _toggle(barred, len(cells) - 1, bits[[not values.has_missing for values in sets]])
    return cells, ~barred


def _toggle(table: Words, lines: Positions | int, bits: Positions) -> None:
    words = lines * table.shape[1] + bits // WORD
    np.bitwise_xor.at(table.reshape(-1), words, np.uint64(1) << (bits % WORD).astype(np.uint64))


@lean_kernel
def _narrow(
    places: Positions, starts: Positions, cells: Floats, masks: Words, block: Floats, fired: Words
) -> None:
    """`places` holds each table's slot in the block, and the first word of its band."""
    for row in range(block.shape[1]):
        for at in range(len(places)):
            code = block[places[at, 0], row]
            cell, missing_cell = starts[at], starts[at + 1] - 1
            width = missing_cell - cell
            while width > 1:
                half = width >> 1
                cell += half * (code > cells[cell + half - 1])
                width -= half
            if code != code:
                cell = missing_cell
            band = fired[row, places[at, 1] :]
            for word in range(min(len(band), masks.shape[1])):
                band[word] &= masks[cell, word]


@lean_kernel
def _list_bits(fired: Words, most_per_row: int, rows: Positions, rules: Positions) -> int:
    count = 0
    for row in range(len(fired)):
        end = count + most_per_row
        for word in range(fired.shape[1]):
            bits = int(np.int64(fired[row, word]))
            while bits and count < end:
                rows[count], rules[count] = row, word * WORD + trailing_zeros(bits)
                bits &= bits - 1
                count += 1
    return count
