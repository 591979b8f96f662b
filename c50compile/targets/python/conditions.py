"""Value sets as Python expressions.

A variable holds text, a boolean, a whole-number category or a number. A missing value is "" in text, NaN in
a number, and otherwise None. Dates and timestamps are their codes.
"""

import math
import struct
from collections.abc import Collection, Mapping, Sequence

from c50compile.ir.schema import Input, Kind, Level
from c50compile.ir.values import ValueSet
from c50compile.plan.comparisons import spelled
from c50compile.plan.rules import AllOf, AnyOf, Check
from c50compile.targets.python.syntax import INDENT, WIDTH, bracketed, literal, statement

MOST_EDGES = 6  # A set with more is searched.
_LONGEST_SET = 48  # Characters; a longer set gets a name.


def missing_value(input: Input) -> str | None:
    return "" if input.is_text else None


def levels_of(input: Input) -> Sequence[Level]:
    return (False, True) if input.kind is Kind.BOOLEAN else input.levels


class PythonConditions:
    """Writes tests, and collects the module's constants that they name."""

    def __init__(self, inputs: Sequence[Input], names: Mapping[int, str], unchecked: Collection[int]) -> None:
        self._inputs, self._names, self._unchecked = inputs, names, unchecked
        self._written: dict[tuple[int, ValueSet], str] = {}
        self._named: dict[object, str] = {}
        self.constants: list[str] = []
        self.imports: set[str] = set()

    def parts(self, predicate: AllOf) -> list[str]:
        """Expressions to join with `and`."""
        return [self._operand(part, len(predicate.parts) == 1) for part in predicate.parts] or ["True"]

    def opening(self, predicate: AllOf) -> list[str]:
        """The `if` of a rule."""
        first, *rest = self.parts(predicate)
        line = f"{INDENT}if {' and '.join((first, *rest))}:"
        if len(line) <= WIDTH or not rest:
            return [line]
        inner = (first, *(f"and {part}" for part in rest))
        return [f"{INDENT}if (", *(INDENT * 2 + part for part in inner), f"{INDENT}):"]

    def _operand(self, part: Check | AnyOf, alone: bool) -> str:
        if isinstance(part, Check):
            test = self.test(part.input, part.values)
            if alone or " or " not in test or self._inputs[part.input].kind.is_discrete:
                return test
        else:
            options = [self.parts(option) for option in part.parts]
            test = " or ".join(f"({' and '.join(all_of)})" if all_of[1:] else all_of[0] for all_of in options)
        return test if alone else f"({test})"

    def test(self, position: int, values: ValueSet) -> str:
        if (test := self._written.get((position, values))) is None:
            write = self._discrete if self._inputs[position].kind.is_discrete else self._numeric
            test = self._written[position, values] = write(position, values)
        return test

    def _discrete(self, position: int, values: ValueSet) -> str:
        input, name, levels = self._inputs[position], self._names[position], levels_of(self._inputs[position])
        if input.kind is Kind.BOOLEAN:
            negated = len(values.codes(input)) + values.has_missing > 1
        else:
            negated = values.has(len(levels))
        listed = ~values if negated else values
        members = [literal(levels[code]) for code in listed.codes(input)]
        members += [literal(missing_value(input))] * listed.has_missing
        return self._membership(name, members, negated)

    def _membership(self, name: str, members: list[str], negated: bool) -> str:
        if members in (["None"], ["True"], ["False"]):
            return f"{name} {'is not' if negated else 'is'} {members[0]}"
        if len(members) == 1:
            return f"{name} {'!=' if negated else '=='} {members[0]}"
        return f"{name} {'not in' if negated else 'in'} {self._set(members)}"

    def _set(self, members: list[str]) -> str:
        written = f"{{{', '.join(members)}}}"
        if len(written) <= _LONGEST_SET:
            return written
        if written not in self._named:
            self._named[written] = name = f"_SET_{len(self._named) + 1}"
            self.constants += bracketed(f"{name} = {{", members, "}")
        return self._named[written]

    def _numeric(self, position: int, values: ValueSet) -> str:
        name = self._names[position]
        if not values.edges:
            self.imports.add("isnan")
            return f"isnan({name})" if values.has_missing else f"not isnan({name})"
        if points := self._points(position, ~values if values.has_missing else values):
            return self._membership(name, points, negated=values.has_missing)
        if values.has_missing:
            opposite = self._numeric(position, ~values)
            return f"not ({opposite})" if " or " in opposite or " and " in opposite else f"not {opposite}"
        if len(values.edges) > MOST_EDGES:
            if values.edges not in self._named:
                self._named[values.edges] = table = f"_EDGES_{len(self._named) + 1}"
                self.constants += statement(f"{table} = ", values.edges)
            self.imports.update(("bisect_left", "isnan") if values.starts_inside else ("bisect_left",))
            search = f"bisect_left({self._named[values.edges]}, {name}) % 2"
            return f"not isnan({name}) and {search} == 0" if values.starts_inside else f"{search} == 1"
        return " or ".join(self._span(position, low, high) for low, high in values.spans())

    def _points(self, position: int, values: ValueSet) -> list[str]:
        """The members of a set that holds only single values; otherwise none."""
        kind, points = self._inputs[position].kind, []
        for low, high in values.spans():
            if low is None or high == math.inf or kind is Kind.FLOAT32:
                return []
            if high != (math.nextafter(low, math.inf) if kind is Kind.NUMBER else low + 1):
                return []
            points.append(high)
        return [literal(at) if kind is Kind.NUMBER else self._bound(position, at)[1] for at in points]

    def _span(self, position: int, low: float | None, high: float) -> str:
        name = self._names[position]
        if low is None:
            strict, bound = self._bound(position, high)
            return f"{name} {'<' if strict else '<='} {bound}"
        includes_low, lower = self._bound(position, low)
        if high == math.inf:
            return f"{name} {'>=' if includes_low else '>'} {lower}"
        strict, upper = self._bound(position, high)
        return f"{lower} {'<=' if includes_low else '<'} {name} {'<' if strict else '<='} {upper}"

    def _bound(self, position: int, edge: float) -> tuple[bool, str]:
        """`code <= edge` as whether the comparison is strict, and its constant."""
        input = self._inputs[position]
        if position in self._unchecked:
            # NumPy rounds our constant to the type of its own scalar. Both forms survive rounding to
            # float32, and the one that is chosen survives rounding to float16.
            strict = _as_float16(edge) > edge
            return strict, literal(math.nextafter(edge, math.inf) if strict else edge)
        if input.kind is Kind.INTEGER:
            return False, str(int(edge))
        if not input.kind.is_floating:
            return False, self._moment(input, edge)
        strict, constant = spelled(edge)
        return strict, literal(constant)

    def _moment(self, input: Input, code: float) -> str:
        try:
            name = "_" + "".join(c if c.isdigit() else "_" for c in str(input.decode(code)))
        except OverflowError:
            return literal(code)
        if name not in self._named:
            self._named[name] = name
            self.constants.append(f"{name} = {literal(code)}")
        return name


def _as_float16(number: float) -> float:
    try:
        return float(struct.unpack("e", struct.pack("e", number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)
