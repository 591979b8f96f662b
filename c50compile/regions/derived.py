"""Real rows for boxes that speak of derived inputs.

A box treats a derived input as if it were given, so it may hold no real row. One is looked for by solving
formulas for an operand, and then checked by working them out forward.
"""

import math
import random
from collections.abc import Iterator

from c50compile.ir.floats import significant
from c50compile.ir.formulas import Formula, Operation, Sign, evaluated, operands
from c50compile.ir.model import Definition
from c50compile.ir.reference import Reference
from c50compile.ir.schema import Input, Row, Schema, Value
from c50compile.ir.trees import Leaf, Tree
from c50compile.ir.values import ANYTHING, KNOWN, MISSING, ValueSet
from c50compile.regions.boxes import Box, beyond, domain, example_code, example_row

_ATTEMPTS = 24
_ROUND_NUMBERS = (100.0, 1000.0, 10.0, 1.0, 1e5, 2.0, 0.0, -1.0, -100.0)
_DIGITS = (1, 2, 3, 5, 9, 17)
_INVERSES: dict[Sign, Sign] = {"+": "-", "-": "+", "*": "/", "/": "*"}


def inlined(schema: Schema, formula: Formula) -> Formula:
    """The same arithmetic, on given inputs alone."""
    if isinstance(formula, Operation):
        return Operation(formula.sign, inlined(schema, formula.left), inlined(schema, formula.right))
    inner = schema[formula].formula if isinstance(formula, str) else None
    return formula if inner is None else inlined(schema, inner)


def unreal_boxes(schema: Schema) -> list[Box]:
    """No row has a value for a derived input, but none for its operand."""
    return [
        {operand: MISSING, at: KNOWN}
        for at in range(len(schema.given), len(schema.inputs))
        for operand in schema.with_operands([at])[:-1]
    ]


class RealRows:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._named = Reference(Definition(schema, Tree((Leaf(0),)))).named

    def within(self, box: Box) -> Row | None:
        """A row whose derived inputs are what its others give. There may be one though none is found."""
        schema, rng = self._schema, random.Random(0)
        wanted = [at for at in sorted(box) if at >= len(schema.given)]
        free = [at for at in schema.with_operands(wanted) if at < len(schema.given)]
        choices = {at: _choices(box.get(at, ANYTHING), schema.inputs[at]) for at in (*free, *wanted)}
        row = list(example_row(box, schema.inputs))
        for attempt in range(_ATTEMPTS):
            drawn = {at: rng.choice(codes) if attempt else codes[0] for at, codes in choices.items()}
            for at in free:
                row[at] = schema.inputs[at].decode(drawn[at])
            for at in wanted * 2:  # To mend one can undo another.
                self._steer(
                    row, at, drawn[at] if attempt else example_code(box[at], schema.inputs[at]), box, rng
                )
            if all(self._fits(row, at, box) for at in wanted):
                return tuple(self._named(tuple(row)).values())
        return None

    def _fits(self, row: list[Value | None], at: int, box: Box) -> bool:
        input = self._schema.inputs[at]
        return box[at].has(input.encode(self._named(tuple(row))[input.name]))

    def _steer(self, row: list[Value | None], at: int, goal: float, box: Box, rng: random.Random) -> None:
        """Change one operand, if that brings a derived input into the box."""
        if self._fits(row, at, box):
            return
        schema = self._schema
        formula = inlined(schema, schema.inputs[at].name)
        names = list(dict.fromkeys(operands(formula)))
        for name in rng.sample(names, len(names)):
            input, position = schema[name], schema.positions[name]
            allowed, before = box.get(position, ANYTHING) & domain(input), row[position]
            codes = {other: schema[other].encode(row[schema.positions[other]]) for other in names}
            for code in _near(_solved(formula, name, goal, codes), input):
                if allowed.has(code):
                    row[position] = input.decode(code)
                    if self._fits(row, at, box):
                        return
            row[position] = before


def _choices(values: ValueSet, input: Input) -> list[float]:
    """Members of a set: round ones first, and then those at its edges."""
    above = (beyond(input, edge) for edge in values.edges)
    codes = (*_ROUND_NUMBERS, example_code(values, input), *values.edges, *above, math.nan)
    return list(filter((values & domain(input)).has, codes))


def _near(code: float, input: Input) -> Iterator[float]:
    """What to try for a solution. A missing result comes of a missing operand, or of a zero divisor."""
    if not math.isfinite(code):
        yield from (math.nan, 0.0)
    elif input.kind.is_floating:
        yield from (significant(code, digits) for digits in _DIGITS)
        yield from (math.nextafter(code, -math.inf), math.nextafter(code, math.inf))
    else:
        yield from (float(math.floor(code)), float(math.ceil(code)))


def _solved(formula: Formula, name: str, goal: float, codes: dict[str, float]) -> float:
    """The value of an operand that gives the goal, but for rounding. Only its first place is solved for."""
    while isinstance(formula, Operation):
        is_left = name in operands(formula.left)
        other = evaluated(formula.right if is_left else formula.left, codes.__getitem__)
        if not is_left and formula.sign in "-/":
            undoing = Operation(formula.sign, other, goal)
        else:
            undoing = Operation(_INVERSES[formula.sign], goal, other)
        formula, goal = formula.left if is_left else formula.right, evaluated(undoing, codes.__getitem__)
    return goal
