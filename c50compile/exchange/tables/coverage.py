"""Rows that several of a table's rules match, and rows that none does."""

from collections.abc import Iterator, Sequence
from math import prod

from c50compile.ir.schema import Input
from c50compile.ir.values import ANYTHING, KNOWN
from c50compile.language.spelling import name_text, value_text
from c50compile.regions.boxes import Box, TooCostly, example_row, overlap
from c50compile.regions.solver import Budget, Solver, bits
from c50compile.support.phrasing import shortened

_MOST_STEPS = 1_000_000


class Coverage:
    """`boxes` has one for each rule, or None where a rule matches nothing."""

    def __init__(self, inputs: Sequence[Input], boxes: Sequence[Box | None]) -> None:
        self._inputs = inputs
        self._solver = Solver(inputs, [[] if box is None else [box] for box in boxes])

    def overlaps(self, outcomes: Sequence[object] | None = None) -> Iterator[tuple[int, int, str]]:
        """Two rules' positions, and a row that matches both. With `outcomes`, only where those differ."""
        solver, alike = self._solver, dict[object, int]()
        for position, (box, rule) in enumerate(zip(solver.boxes, solver.owners, strict=True)):
            earlier = solver.meeting(box) & solver.before(rule)
            if outcomes is not None:
                alike[outcomes[rule]] = alike.get(outcomes[rule], 0) | 1 << position
                earlier &= ~alike[outcomes[rule]]
            for other in bits(earlier):
                if (both := overlap(box, solver.boxes[other])) is not None:
                    yield solver.owners[other], rule, self._example(both)

    def is_partition(self, allowed: Box) -> bool:
        """Whether each allowed row matches just one rule. It needs no search, since the sizes tell."""
        return sum(map(self._size, self._solver.boxes)) == self._size(allowed) and not any(self.overlaps())

    def unmatched(self, allowed: Box) -> str | None:
        """What to say of the allowed rows that no rule matches; None if there are none."""
        solver = self._solver
        if self.is_partition(allowed):
            return None
        try:
            found = solver.avoiding(allowed, solver.everything, Budget(_MOST_STEPS))
        except TooCostly:
            return "there may be rows that no rule matches"
        if found is None:
            return None
        example = self._example(solver.plainly_avoiding(allowed, solver.everything) or found)
        return f"no rule matches some rows, such as {example}"

    def _size(self, box: Box) -> int:
        return prod(
            axis.cells_in(box.get(at, ANYTHING)).bit_count() for at, axis in self._solver.axes.items()
        )

    def _example(self, box: Box) -> str:
        row, pairs = example_row(box, self._inputs, KNOWN), []
        for at in sorted(box):
            input, value = self._inputs[at], row[at]
            name = shortened(name_text(input.name))
            if value is None:
                pairs.append(f"{name} is missing")
            elif input.kind.has_levels and value not in input.positions:
                pairs.append(f"{name} is a value not listed")
            else:
                pairs.append(f"{name} = {shortened(value_text(value))}")
        return ", ".join(pairs) or "any row"
