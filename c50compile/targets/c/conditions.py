"""Tests of one input, as C expressions."""

import math
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from enum import StrEnum

from c50compile.ir.floats import FLOAT32_MAX, float32_above, float32_at_most
from c50compile.ir.schema import Kind, level_text
from c50compile.ir.values import ValueSet
from c50compile.plan.comparisons import spelled
from c50compile.support.phrasing import listed
from c50compile.targets.c.code import Code
from c50compile.targets.c.interface import Field, Interface
from c50compile.targets.c.spelling import comment, double_literal, float_literal, wrapped
from c50compile.targets.c.storage import Storage

MOST_LISTED = 3  # A larger set of levels is tested by a function.
_MOST_NAMED = 8  # In the comment beside a call of that function.
_MOST_IN_ONE_STATEMENT = 200  # Compilers recurse over a chain of `||`.
_MACROS = {"<=": "LE", "<": "LT", ">": "GT", ">=": "GE"}
_BOOLEAN_TESTS = {(0,): "< 0", (1,): "== 0", (2,): "> 0", (0, 1): "<= 0", (1, 2): ">= 0", (0, 2): "!= 0"}


class Compared(StrEnum):
    """How numbers of one floating-point type are compared."""

    PLAINLY = "plainly"  # With C's own operators.
    AS_INTEGERS = "as integers"  # By their bits.
    EITHER = "either"  # The preprocessor chooses.


class CConditions:
    def __init__(self, interface: Interface, code: Code, compared: Mapping[Storage, Compared]) -> None:
        self.interface, self.code, self.compared = interface, code, compared
        self.tests = Counter[Storage]()  # How many comparisons it has written.
        self.signs: dict[Storage, dict[str, str]] = {storage: {} for storage in compared}  # Those in use.
        self._written: dict[tuple[int, ValueSet, bool], str] = {}
        self._set_names: dict[tuple[int, tuple[int, ...]], str] = {}

    def of(self, input: int, values: ValueSet, missing_arrives: bool = True) -> str:
        if not values or not ~values:
            return "1" if values else "0"
        field = self.interface.fields[input]
        self.tests[field.storage] += 1 if field.storage.is_discrete else len(values.edges) or 1
        if (key := (input, values, missing_arrives)) not in self._written:
            self._written[key] = self._of(field, values, missing_arrives)
        return self._written[key]

    def _of(self, field: Field, values: ValueSet, missing_arrives: bool) -> str:
        if field.storage.is_floating:
            return self._floating(field, values)
        if field.storage is Storage.LEVEL:
            return self._levels(field, values)
        if field.storage is Storage.BOOLEAN:
            return f"{field.value} {_BOOLEAN_TESTS[keys_of(field, values)]}"
        return _whole(field, values, missing_arrives)

    def _floating(self, field: Field, values: ValueSet) -> str:
        """Every comparison is false for a missing value, so a set that has it is the rest, negated."""
        if not values.edges:
            return (
                "!" * values.starts_inside + self._is_missing(field) if field.holding.takes_missing else "1"
            )
        if values.has_missing:
            return f"!({self._floating(field, ~values)})"
        spans = []
        for low, high in values.spans():
            above = [] if low is None else [self._comparison(field, low, (">", ">="))]
            spans.append(
                all_of(above + ([] if high == math.inf else [self._comparison(field, high, ("<=", "<"))]))
            )
        return any_of(spans)

    def _is_missing(self, field: Field) -> str:
        if self.compared[field.storage] is Compared.PLAINLY:
            self.code.need("is_missing")
            return f"{self.interface.upper}_IS_MISSING({field.value})"
        self.code.need("is_nan", field.storage)
        return self._macro(field, "ISNAN", field.value)

    def _comparison(self, field: Field, edge: float, signs: tuple[str, str]) -> str:
        strict, literal = _float_cut(edge) if field.storage is Storage.FLOAT else _double_cut(edge)
        if self.compared[field.storage] is Compared.PLAINLY:
            self.code.need("exact_floats")
            return f"{field.value} {signs[strict]} {literal}"
        self.code.need("compare", field.storage)
        name = self.signs[field.storage][signs[strict]] = _MACROS[signs[strict]]
        return self._macro(field, name, f"{field.value}, {literal}")

    def _macro(self, field: Field, name: str, arguments: str) -> str:
        return f"{self.interface.upper}_{name}{'F' * (field.storage is Storage.FLOAT)}({arguments})"

    def _levels(self, field: Field, values: ValueSet) -> str:
        """Any stray number is an unseen level, so a set that has that is written as the rest, negated."""
        negated, value = values.has(len(field.input.levels)), field.value
        keys = keys_of(field, ~values if negated else values)
        if self.are_listed(keys):
            tests = [f"{value} {'!=' if negated else '=='} {field.constants[key]}" for key in keys]
            return all_of(tests) if negated else any_of(tests)
        if field.input.kind is Kind.ORDERED and keys[-1] - keys[0] + 1 == len(keys):
            first, last = field.constants[keys[0]], field.constants[keys[-1]]
            if negated:
                return f"{value} < {first} || {value} > {last}"
            return f"{value} >= {first} && {value} <= {last}"
        named = [level_text(field.input.levels[key - 1]) if key else "missing" for key in keys[:_MOST_NAMED]]
        note = comment(listed(named, _MOST_NAMED, len(keys)))
        return f"{'!' * negated}{self.in_set(field, keys)} /* {note} */"

    def are_listed(self, keys: Sequence[int]) -> bool:
        return len(keys) <= MOST_LISTED

    def in_set(self, field: Field, keys: tuple[int, ...]) -> str:
        """The call that tells whether a level is one of many."""
        if (field.position, keys) not in self._set_names:
            name = f"{self.interface.prefix}_{field.name}_in_set_{len(self._set_names) + 1}"
            self._set_names[field.position, keys] = name
            self.tests[field.storage] += len(keys)
            tests = [f"level == {field.constants[key]}" for key in keys]
            starts = range(0, len(tests), _MOST_IN_ONE_STATEMENT)
            chains = [wrapped(tests[at : at + _MOST_IN_ONE_STATEMENT], " || ") for at in starts]
            self.code.add("plain/set", name=name, chains=chains)
        return f"{self._set_names[field.position, keys]}({field.value})"


def keys_of(field: Field, values: ValueSet) -> tuple[int, ...]:
    return (0,) * values.has_missing + tuple(code + 1 for code in values.codes(field.input))


def _whole(field: Field, values: ValueSet, missing_arrives: bool) -> str:
    """The sentinel lies at one end of the type, so it falls in the span there unless it is kept out."""
    value, storage, spans = field.value, field.storage, []
    if values.has_missing and not (values.has(math.inf) if storage.is_unsigned else values.starts_inside):
        spans.append(f"{value} == {field.missing}")
    for low, high in values.spans():
        tests = []
        if low is not None and high != math.inf and storage.whole_cut(low) + 1 == storage.whole_cut(high):
            tests.append(f"{value} == {_whole_constant(field, high)}")
        else:
            tests += [] if low is None else [f"{value} > {_whole_constant(field, low)}"]
            tests += [] if high == math.inf else [f"{value} <= {_whole_constant(field, high)}"]
        has_sentinel = high == math.inf if storage.is_unsigned else low is None
        if has_sentinel and not values.has_missing and (missing_arrives or not tests):
            tests.append(f"{value} != {field.missing}")
        spans.append(all_of(tests))
    return any_of(spans)


def _whole_constant(field: Field, edge: float) -> str:
    constant = str(field.storage.whole_cut(edge))
    if field.input.kind not in (Kind.DATE, Kind.TIMESTAMP):
        return constant
    try:
        return f"{constant} /* {field.input.decode(edge)} */"
    except OverflowError:  # The edge before the first day, or after the last.
        return constant


def _double_cut(edge: float) -> tuple[bool, str]:
    strict, constant = (True, -sys.float_info.max) if edge == -math.inf else spelled(edge)
    return strict, double_literal(constant)


def _float_cut(edge: float) -> tuple[bool, str]:
    cut = float32_at_most(edge)
    if cut == FLOAT32_MAX:
        return False, float_literal(cut)
    above = float_literal(float32_above(cut))
    if cut == -math.inf or len(above) + 3 < len(float_literal(cut)):
        return True, above
    return False, float_literal(cut)


def bracketed(term: str, operator: str) -> str:
    return f"({term})" if f" {operator} " in term else term


def all_of(terms: Sequence[str]) -> str:
    return terms[0] if len(terms) == 1 else " && ".join(bracketed(term, "||") for term in terms) or "1"


def any_of(terms: Sequence[str]) -> str:
    return terms[0] if len(terms) == 1 else " || ".join(bracketed(term, "&&") for term in terms) or "0"
