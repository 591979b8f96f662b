"""Inputs that are worked out from others."""

from functools import cache

from c50compile.ir.formulas import infix
from c50compile.ir.schema import Kind
from c50compile.plan.plan import Plan
from c50compile.targets.sql.conditions import InputValue
from c50compile.targets.sql.layout import case, filled
from c50compile.targets.sql.steps import Holds, StepColumn, Steps, Topic

_DERIVED = Topic(
    "derived", "Inputs made from others. A missing operand or a zero divisor gives a missing value."
)
_ROUNDED = Topic(
    "rounded",
    "Inputs rounded to float32, by adding and taking away a number so large that only 24 bits survive.",
)
_PAST_FLOAT32 = 2.0**128 - 2.0**103  # From here, a number rounds to infinity.


def with_derived(plan: Plan, steps: Steps, given: dict[int, InputValue]) -> dict[int, InputValue]:
    readers, spelling, schema = dict(given), steps.spelling, plan.schema
    operand = cache(lambda name: rounded(readers[schema.positions[name]], steps))
    for position in plan.derived:
        input = schema.inputs[position]
        assert input.formula is not None
        value = infix(input.formula, operand, spelling.double, lambda divisor: f"NULLIF({divisor}, 0)")
        column = StepColumn(
            _DERIVED, input.name, filled(steps.dialect.reading.not_nan, x=value), Holds.DOUBLE, is_users=True
        )
        readers[position] = InputValue(spelling, input, steps.add_column(column))
    return readers


def rounded(reader: InputValue, steps: Steps, *, can_overflow: bool = True) -> str:
    """An input as arithmetic takes it. Not every engine can cast to float32. Ties go to even."""
    x, double = reader.value, steps.spelling.double
    if reader.input.kind is not Kind.FLOAT32:
        return x
    # The greatest power of two in x: Rump, Ogita and Oishi, "Accurate floating-point summation", 2008.
    spread = f"{steps.spelling.greatest([f'ABS({x})', double(2.0**-126)])} * {double(2.0**52 + 1)}"
    shift = f"({spread} - {spread} * {double(1 - 2.0**-53)}) * {double(1.5 * 2**29)}"
    # Where there is no infinity, the product stops the query instead.
    overflow = f"{x} * {steps.dialect.literals.infinity or double(1e300)}" if can_overflow else None
    value = case([(f"ABS({x}) < {double(_PAST_FLOAT32)}", f"({x} + {shift}) - {shift}")], overflow)
    return steps.add(_ROUNDED, f"single_{reader.input.name}", value, Holds.DOUBLE)
