"""The arithmetic that makes a derived input from others."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

Sign = Literal["+", "-", "*", "/"]


@dataclass(frozen=True, slots=True)
class Operation:
    """In doubles, rounded once: it may not be fused with the next. A float32 input is rounded before it
    takes part. The result is missing if an operand is, if the divisor is zero, or if it is NaN."""

    sign: Sign
    left: "Formula"
    right: "Formula"


Formula = str | float | Operation  # A str is the name of a numeric input that is declared earlier.


def operands(formula: Formula) -> Iterator[str]:
    if isinstance(formula, Operation):
        yield from operands(formula.left)
        yield from operands(formula.right)
    elif isinstance(formula, str):
        yield formula


def divides(formula: Formula | None) -> bool:
    return isinstance(formula, Operation) and (
        formula.sign == "/" or divides(formula.left) or divides(formula.right)
    )


def evaluated(formula: Formula, value_of: Callable[[str], float]) -> float:
    """NaN stands for a missing value."""
    if not isinstance(formula, Operation):
        return value_of(formula) if isinstance(formula, str) else formula
    left, right = evaluated(formula.left, value_of), evaluated(formula.right, value_of)
    match formula.sign:
        case "+":
            return left + right
        case "-":
            return left - right
        case "*":
            return left * right
        case "/":
            return left / right if right else math.nan


def infix(
    formula: Formula,
    name: Callable[[str], str],
    number: Callable[[float], str],
    divisor: Callable[[str], str] | None = None,
) -> str:
    """As text, with the brackets that keep its order of operations. `divisor` wraps one that may be zero,
    in something that needs no brackets."""

    def text(part: Formula, least_binding: int) -> str:
        if not isinstance(part, Operation):
            return name(part) if isinstance(part, str) else number(part)
        binding = 2 if part.sign in "*/" else 1
        if part.sign == "/" and divisor and (isinstance(part.right, str | Operation) or not part.right):
            right = divisor(text(part.right, 0))
        else:
            right = text(part.right, binding + 1)
        whole = f"{text(part.left, binding)} {part.sign} {right}"
        return whole if binding >= least_binding else f"({whole})"

    return text(formula, 0)
