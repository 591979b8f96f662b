"""Finding rows of one box that lie in none of some others.

This is satisfiability, solved by the method of Davis, Logemann and Loveland (1962). The boxes' edges cut
each input into cells. A set of cells is the bits of an int, and so is a set of boxes.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from operator import and_, or_, xor

from c50compile.ir.schema import Input
from c50compile.ir.values import ANYTHING, KNOWN, ValueSet
from c50compile.regions.boxes import Box, TooCostly, domain

_STEPS_FOR_A_PLAIN_ROW = 60


class Budget:
    """Work that may still be done, in steps of a few microseconds. Unlike time, it is the same every run."""

    def __init__(self, steps: float, within: "Budget | None" = None) -> None:
        self.left, self._within = steps, within

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self._within is not None:
            self._within.spend(steps)
        if self.left < 0:
            raise TooCostly


def bits(number: int) -> Iterator[int]:
    """The positions of its ones, rising."""
    while number:
        lowest = number & -number
        yield lowest.bit_length() - 1
        number ^= lowest


class Axis:
    """One input's cells: one below each edge, one above them all, and last the missing value."""

    def __init__(self, input: Input, tests: dict[int, ValueSet], everything: int) -> None:
        possible = domain(input)
        self.edges = sorted({edge for values in (possible, *tests.values()) for edge in values.edges})
        self.has_missing = 1 << len(self.edges) + 1
        self.possible = self.cells(possible)
        self.cells_of = {box: self.cells(values) for box, values in tests.items()}
        self.testers = sum(1 << box for box in tests)
        changes = [everything ^ self.testers] + [0] * (len(self.edges) + 1)
        for box, values in tests.items():
            for first, end in self._runs(values):
                changes[first] ^= 1 << box
                changes[end] ^= 1 << box
        self.missing_takers = sum(1 << box for box, values in tests.items() if values.has_missing)
        self.takers = list(accumulate(changes, xor))
        self.takers[-1] |= self.missing_takers
        self._everything = everything
        # Level n has, for each 2**n cells in a row, the boxes that take some of them and those that take all.
        self._blocks = [(self.takers, self.takers)]
        while len((last := self._blocks[-1])[0]) > 1:
            some, every = last
            self._blocks.append(
                (list(map(or_, some[::2], some[1::2])), list(map(and_, every[::2], every[1::2])))
            )
        self._cells_in: dict[ValueSet, int] = {}
        self._effects: dict[int, tuple[int, int]] = {}

    def _runs(self, values: ValueSet) -> Iterator[tuple[int, int]]:
        for low, high in values.spans():
            yield 0 if low is None else bisect_right(self.edges, low), bisect_left(self.edges, high) + 1

    def cells(self, values: ValueSet) -> int:
        """Those that hold a member."""
        cells = self.has_missing if values.has_missing else 0
        for first, end in self._runs(values):
            cells |= (1 << end) - (1 << first)
        return cells

    def cells_in(self, values: ValueSet) -> int:
        """Those that hold a member which the input can take."""
        if (cells := self._cells_in.get(values)) is None:
            cells = self._cells_in[values] = self.cells(values) & self.possible
        return cells

    def values(self, cells: int) -> ValueSet:
        changes = (cells ^ cells >> 1) & ((1 << len(self.edges)) - 1)
        return ValueSet(
            tuple(self.edges[at] for at in bits(changes)), bool(cells & 1), cells >= self.has_missing
        )

    def effect(self, cells: int) -> tuple[int, int]:
        """The boxes that take some of these cells, and those that do not take them all."""
        if (effect := self._effects.get(cells)) is None:
            some, every = 0, self._everything
            ends = bits(cells ^ cells << 1)
            for first, end in zip(ends, ends, strict=True):
                while first < end:
                    level = min(first & -first or end, end - first).bit_length() - 1
                    some |= self._blocks[level][0][first >> level]
                    every &= self._blocks[level][1][first >> level]
                    first += 1 << level
            effect = self._effects[cells] = some, self._everything ^ every
        return effect


class Solver:
    """Boxes come in groups, one for each rule. `groups[n]` is the set of the nth group's boxes."""

    def __init__(self, inputs: Sequence[Input], groups: Sequence[Sequence[Box]]) -> None:
        self.inputs = inputs
        self.boxes = [box for group in groups for box in group]
        self.owners = [owner for owner, group in enumerate(groups) for _ in group]
        self._starts = [0, *accumulate(map(len, groups))]
        self.groups = [self.before(owner + 1) ^ self.before(owner) for owner in range(len(groups))]
        self.everything = (1 << len(self.boxes)) - 1
        tests: dict[int, dict[int, ValueSet]] = {}
        for position, box in enumerate(self.boxes):
            for input, values in box.items():
                tests.setdefault(input, {})[position] = values
        self.axes = {input: Axis(inputs[input], tests[input], self.everything) for input in tests}

    def before(self, group: int) -> int:
        """The boxes of all earlier groups."""
        return (1 << self._starts[group]) - 1

    def owners_of(self, boxes: int) -> Iterator[int]:
        return (owner for owner, _ in groupby(self.owners[box] for box in bits(boxes)))

    def meeting(self, box: Box) -> int:
        """The boxes that share a row with this one."""
        found = self.everything
        for input, values in box.items():
            if axis := self.axes.get(input):
                found &= axis.effect(axis.cells_in(values))[0]
        return found

    def holding(self, box: Box, elsewhere: ValueSet = ANYTHING) -> int:
        """The boxes that hold every row of this one."""
        failing = 0
        for input, axis in self.axes.items():
            failing |= axis.effect(axis.cells_in(box.get(input, elsewhere)))[1]
        return self.everything ^ failing

    def trimmed(self, box: Box, others: int) -> tuple[Box, int]:
        """Cut off a box those `others` whose loss leaves a box, and give the rest that still meet it."""
        for position in bits(others):
            beyond = ((input, box.get(input, ANYTHING) - v) for input, v in self.boxes[position].items())
            left = {input: values for input, values in beyond if values}
            if len(left) == 1 and self.meeting(box) >> position & 1:
                box = box | left
        return box, others & self.meeting(box)

    def avoiding(self, box: Box, others: int, budget: Budget) -> Box | None:
        """A part of the box that meets none of the `others`, or None if they cover it."""
        if others:
            budget.spend(1 + len(box))
            others &= self.meeting(box)
        if not others:
            return box
        axes = {input: axis for input, axis in self.axes.items() if axis.testers & others}
        start = {input: axis.cells_in(box.get(input, ANYTHING)) for input, axis in axes.items()}
        pending = [dict(start)]
        while pending:
            budget.spend(2 + len(axes) // 2)
            cells = pending.pop()
            if (choices := self._narrowed(cells, others)) is None:
                changed = (input for input in cells if cells[input] != start[input])
                return box | {at: axes[at].values(cells[at]) & box.get(at, ANYTHING) for at in changed}
            pending += choices
        return None

    def plainly_avoiding(self, box: Box, others: int) -> Box | None:
        """The same without needless missing values, which make a poor example; None if it takes long."""
        axes = [input for input, axis in self.axes.items() if axis.testers & others]
        known = {input: (box.get(input, ANYTHING) & KNOWN) or box[input] for input in axes}
        try:
            budget = Budget(_STEPS_FOR_A_PLAIN_ROW * (2 + len(axes)))
            return self.avoiding(box | known, others, budget)
        except TooCostly:
            return None

    def _narrowed(self, cells: dict[int, int], others: int) -> list[dict[int, int]] | None:
        """One step: None if no box is met any more, or else the smaller searches to go on with."""
        # The boxes that still depend on at least one, two and three inputs.
        one = two = three = 0
        for input, chosen in cells.items():
            some, not_all = self.axes[input].effect(chosen)
            others &= some
            one, two, three = one | not_all, two | one & not_all, three | two & not_all
        if not others:
            return None
        if others & ~one:
            return []
        # Where no box takes a missing value, a missing value escapes all that test the input, at no cost.
        escapes = {
            input: axis.has_missing
            for input, chosen in cells.items()
            if chosen > (axis := self.axes[input]).has_missing
            and axis.testers & others
            and not axis.missing_takers & others
        }
        if escapes:
            return [cells | escapes]
        if cornered := others & ~two:
            smaller = dict(cells)
            for box in bits(cornered):
                input, taken = self._open_test(box, cells)
                smaller[input] &= ~taken
            return [smaller] if all(smaller.values()) else []
        input, taken = self._open_test(next(bits(others & ~three or others)), cells)
        return [cells | {input: cells[input] & taken}, cells | {input: cells[input] & ~taken}]

    def _open_test(self, box: int, cells: dict[int, int]) -> tuple[int, int]:
        tests = ((input, self.axes[input].cells_of[box]) for input in self.boxes[box])
        return next((input, taken) for input, taken in tests if cells[input] & ~taken)
