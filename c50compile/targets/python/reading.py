"""How generated code gets from a sequence of users' values to variables that are safe to compare."""

from collections.abc import Iterator
from typing import NamedTuple

from c50compile.ir.schema import Input, Kind
from c50compile.plan.plan import Plan, TreePlan
from c50compile.targets.python.conditions import MOST_EDGES
from c50compile.targets.python.syntax import INDENT, bracketed, local_names

_MOST_UNPACKED = 24  # Of a longer row, a lone tree fetches only what its path tests.


class Reader(NamedTuple):
    """A generated function that checks one value."""

    name: str
    usual_type: str  # What needs no checking.
    to_number: str | None = None  # The generated function that its result goes through.


def reader_of(input: Input) -> Reader:
    if input.kind.has_levels:
        return Reader("_text", "str") if input.is_text else Reader("_whole_level", "int")
    return {
        Kind.INTEGER: Reader("_integer", "int"),
        Kind.BOOLEAN: Reader("_boolean", "bool"),
        Kind.DATE: Reader("_date", "date", "_days"),
        Kind.TIMESTAMP: Reader("_timestamp", "datetime", "_microseconds"),
    }.get(input.kind, Reader("_number", "float"))


class Reading:
    def __init__(self, plan: Plan) -> None:
        self._inputs, self._tested = plan.schema.inputs, plan.tested
        lone_tree = plan.last if isinstance(plan.last, TreePlan) and not plan.stages else None
        self.readers = [reader_of(input) for input in self._inputs]
        self.on_demand = lone_tree is not None and len(self._inputs) > _MOST_UNPACKED
        # These need no check: every real number compares rightly with a float32 cut, and all else
        # raises. Only a single path has few enough tests to gain by that.
        self.unchecked: set[int] = set()
        if lone_tree is not None and lone_tree.blending is None:
            searched = {input for input, values in plan.value_sets() if len(values.edges) > MOST_EDGES}
            self.unchecked = {at for at in self._tested if self._inputs[at].kind is Kind.FLOAT32} - searched
        self.names = [
            f"values[{at}]" if self.on_demand and at in self.unchecked else name
            for at, name in enumerate(local_names(input.name for input in self._inputs))
        ]

    @property
    def helpers(self) -> set[str]:
        converters = (self.readers[at].to_number for at in self._tested)
        return {reader.name for reader in self.readers} | set(filter(None, converters))

    def opening(self) -> Iterator[str]:
        """The statements that come before any test."""
        refusals = []
        if self.on_demand or not self._tested:
            refusals.append(f"len(values) != {len(self._inputs)}")
        if all(self._inputs[at].is_text for at in self._tested):
            refusals.append("isinstance(values, (dict, str))")  # Keys and letters would pass for levels.
        if refusals:
            yield from (f"if {' or '.join(refusals)}:", f"{INDENT}raise _not_a_row(values)")
        if self.on_demand or not self._tested:
            return
        targets = [name if at in self._tested else "_" for at, name in enumerate(self.names)]
        unpacking = [line[2 * len(INDENT) :] for line in bracketed("(", targets, ") = values", 2)]
        if self.unchecked:  # The whole body is in a `try` already.
            yield from unpacking
        else:
            yield from ("try:", *(INDENT + line for line in unpacking), "except ValueError:")
            yield f"{INDENT}raise _not_a_row(values) from None"
        for at in self._tested:
            name, reader = self.names[at], self.readers[at]
            if reader.to_number:
                yield f"{name} = {self.read(at, name)}"
            elif at not in self.unchecked:
                yield from (
                    f"if type({name}) is not {reader.usual_type}:",
                    f"{INDENT}{name} = {self.read(at, name)}",
                )

    def read(self, at: int, value: str) -> str:
        reader = self.readers[at]
        checked = f"{reader.name}({value}, {at})"
        return f"{reader.to_number}({checked})" if reader.to_number else checked

    def fetched(self, at: int) -> str:
        """An expression for an input that has no variable yet."""
        value, reader = f"values[{at}]", self.readers[at]
        slow = self.read(at, value)
        return slow if reader.to_number else f"{value} if type({value}) is {reader.usual_type} else {slow}"

    def fetch(self, at: int) -> str | None:
        """The statement, if any, that comes before a path's first test of an input."""
        return (
            f"{self.names[at]} = {self.fetched(at)}" if self.on_demand and at not in self.unchecked else None
        )
