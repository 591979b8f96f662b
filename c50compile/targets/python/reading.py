"""How generated code gets from a sequence of users' values to variables that are safe to compare."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from c50compile.data.conventions import TRUTHS
from c50compile.ir.formulas import infix
from c50compile.ir.schema import Input, Kind
from c50compile.plan.plan import Plan, TreePlan
from c50compile.targets.python.conditions import MOST_EDGES
from c50compile.targets.python.syntax import INDENT, bracketed, literal, local_names, statement

_MOST_UNPACKED = 24  # Of a longer row, a lone tree fetches only what its path tests.
_NUMERAL = re.compile(r"[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?")


class ValueReader(NamedTuple):
    """A generated function that checks one value."""

    name: str
    usual_type: str | None  # What needs no checking.
    to_number: str | None = None  # The generated function that its result goes through.


def reader_of(input: Input) -> ValueReader:
    if input.kind.has_levels:
        return ValueReader("_text", "str") if input.is_text else ValueReader("_whole_level", "int")
    return {
        Kind.INTEGER: ValueReader("_integer", None),  # Even an int can be too large.
        Kind.BOOLEAN: ValueReader("_boolean", "bool"),
        Kind.DATE: ValueReader("_date", "date", "_days"),
        Kind.TIMESTAMP: ValueReader("_timestamp", "datetime", "_microseconds"),
    }.get(input.kind, ValueReader("_number", "float"))


class RowReading:
    """The module asks only for the inputs that it tests. `at` is a position in the plan's schema."""

    def __init__(self, plan: Plan) -> None:
        inputs = plan.schema.inputs
        self._schema, self._derived = plan.schema, replace(plan, decision=None).derived
        self.inputs = [inputs[at] for at in plan.given]
        self._places = {at: place for place, at in enumerate(plan.given)}  # In INPUTS.
        self._readers = {at: reader_of(inputs[at]) for at in plan.given}
        is_plain = not (plan.stages or plan.derived or plan.decision)
        lone_tree = plan.last if isinstance(plan.last, TreePlan) and is_plain else None
        self.on_demand = lone_tree is not None and len(self.inputs) > _MOST_UNPACKED
        # These need no check: every real number compares rightly with a float32 cut, and all else
        # raises. Only a single path has few enough tests to gain by that.
        self.unchecked: set[int] = set()
        if lone_tree is not None and lone_tree.blending is None:
            searched = {input for input, values in plan.value_sets() if len(values.edges) > MOST_EDGES}
            self.unchecked = {at for at in plan.tested if inputs[at].kind is Kind.FLOAT32} - searched
        named = {at: inputs[at].name for at in (*plan.given, *plan.derived)}
        named |= {at: bands.input.name for at, bands in enumerate(plan.bands, len(inputs))}
        self.names = {
            at: f"values[{self._places[at]}]" if self.on_demand and at in self.unchecked else name
            for at, name in zip(named, local_names(named.values()), strict=True)
        }
        readers = self._readers.values()
        # The template's functions that the code calls.
        self.helpers = {name for reader in readers for name in (reader.name, reader.to_number) if name}

    def reader_lines(self) -> list[str]:
        """For checking a whole row, where the model itself does not."""
        if not (self.on_demand or self.unchecked):
            return []
        readers = self._readers.values()
        return [
            *bracketed("_READERS: tuple[Any, ...] = (", [reader.name for reader in readers], ")"),
            *bracketed("_USUAL_TYPES: tuple[Any, ...] = (", [str(r.usual_type) for r in readers], ")"),
        ]

    def coded_lines(self) -> list[str]:
        """Libraries read the text `007` as 7 and `yes` as true, and the library's `predict` takes those."""
        coded = {place: codes for place, input in enumerate(self.inputs) if (codes := _coded_levels(input))}
        lines = [line for place, codes in coded.items() for line in statement(f"{place}: ", codes, ",", 1)]
        return ["_CODED: dict[int, dict[Any, str]] = {", *lines, "}"] if lines else []

    def opening(self) -> Iterator[str]:
        """The statements that come before any test."""
        refusals = []
        if self.on_demand or not self.inputs:
            refusals.append(f"len(values) != {len(self.inputs)}")
        if all(input.is_text for input in self.inputs):
            refusals.append("isinstance(values, (dict, str))")  # Keys and letters would pass for levels.
        if refusals:
            yield from (f"if {' or '.join(refusals)}:", f"{INDENT}raise _not_a_row(values)")
        if self.on_demand or not self.inputs:
            return
        unpacking = [
            line[2 * len(INDENT) :]
            for line in bracketed("(", [self.names[at] for at in self._places], ") = values", 2)
        ]
        if self.unchecked:  # The whole body is in a `try` already.
            yield from unpacking
        else:
            yield from ("try:", *(INDENT + line for line in unpacking), "except ValueError:")
            yield f"{INDENT}raise _not_a_row(values) from None"
        for at in self._places:
            name = self.names[at]
            if self._readers[at].to_number:
                yield f"{name} = {self._read(at, name)}"
            elif at not in self.unchecked:
                yield from (f"if {self._is_unusual(at, name)}:", f"{INDENT}{name} = {self._read(at, name)}")
        yield from map(self._deriving, self._derived)
        yield ""

    def reading_only(self, positions: Iterable[int]) -> Iterator[str]:
        """The statements that give just these inputs their variables."""
        for at in self._schema.with_operands(positions):
            yield f"{self.names[at]} = {self.fetched(at)}" if at in self._places else self._deriving(at)

    def _deriving(self, at: int) -> str:
        formula = self._schema.inputs[at].formula
        assert formula is not None
        return f"{self.names[at]} = {infix(formula, self._operand, literal, '({} or nan)'.format)}"

    def _operand(self, name: str) -> str:
        variable, kind = self.names[self._schema.positions[name]], self._schema[name].kind
        if kind is Kind.FLOAT32:
            self.helpers.add("_as_float32")
        return {Kind.FLOAT32: f"_as_float32({variable})", Kind.INTEGER: f"float({variable})"}.get(
            kind, variable
        )

    def _is_unusual(self, at: int, value: str) -> str:
        if usual_type := self._readers[at].usual_type:
            return f"type({value}) is not {usual_type}"
        return f"type({value}) is not int or abs({value}) > 2**53"

    def _read(self, at: int, value: str) -> str:
        reader = self._readers[at]
        checked = f"{reader.name}({value}, {self._places[at]})"
        return f"{reader.to_number}({checked})" if reader.to_number else checked

    def fetched(self, at: int) -> str:
        """An expression for an input that has no variable yet."""
        value = f"values[{self._places[at]}]"
        checked = self._read(at, value)
        if self._readers[at].to_number:
            return checked
        return f"{checked} if {self._is_unusual(at, value)} else {value}"

    def fetch(self, at: int) -> str | None:
        """The statement, if any, that comes before a path's first test of an input."""
        return (
            f"{self.names[at]} = {self.fetched(at)}" if self.on_demand and at not in self.unchecked else None
        )


def _coded_levels(input: Input) -> dict[object, str]:
    """Text levels by the number that they spell, and by "True" and "False". The first of equals counts."""
    levels = [level for level in reversed(input.levels) if isinstance(level, str)]
    numerals = [level for level in levels if _NUMERAL.fullmatch(level) and math.isfinite(float(level))]
    codes: dict[object, str] = {int(text) if text.isdigit() else float(text): text for text in numerals}
    yes, no = ([level for level in levels if TRUTHS.get(level.lower()) == truth] for truth in (1, 0))
    return codes | ({"True": yes[0], "False": no[0]} if len(yes) == len(no) == 1 else {})
