"""Derived inputs as C expressions, in doubles and with one rounding to each operation."""

from typing import NamedTuple

from c50compile.ir.formulas import Formula, Operation, infix
from c50compile.targets.c.code import Code
from c50compile.targets.c.interface import Field, Interface
from c50compile.targets.c.spelling import double_literal
from c50compile.targets.c.storage import Storage

# A compiler may fuse these with an addition, unless a function stores their result.
_FUNCTIONS = {"*": "product", "/": "quotient"}


class FormulaText(NamedTuple):
    expression: str
    text: str  # As in the model.


def formulas_of(interface: Interface, code: Code) -> dict[int, FormulaText]:
    """By the position of the derived input."""
    fields = {field.input.name: field for field in (*interface.given, *interface.derived)}

    def expression(formula: Formula, is_on_the_right: bool = False) -> str:
        if isinstance(formula, str):
            return _operand(fields[formula], interface.upper)
        if not isinstance(formula, Operation):
            return double_literal(formula)
        if formula.sign in _FUNCTIONS:
            name = code.use(_FUNCTIONS[formula.sign])
            return f"{name}({expression(formula.left)}, {expression(formula.right)})"
        whole = f"{expression(formula.left)} {formula.sign} {expression(formula.right, True)}"
        return f"({whole})" if is_on_the_right else whole

    return {
        field.position: FormulaText(expression(formula), infix(formula, str, repr))
        for field in interface.derived
        if (formula := field.input.formula) is not None
    }


def _operand(field: Field, upper: str) -> str:
    if field.storage is Storage.DOUBLE:
        return field.value if field.input.formula is None else f"values->{field.name}"
    if field.storage.is_floating or not field.holding.takes_missing:
        return f"(double){field.value}"
    return f"({field.value} == {field.missing} ? (double){upper}_MISSING_NUMBER : (double){field.value})"
