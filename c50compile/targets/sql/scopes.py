"""Scopes: the ways in which engines let a value be worked out once for a row, and used many times.

The code that writes a model asks a scope to `bind` an expression, and gets back a short one that stands
for it. What that takes (a lateral join, a query over a query, a lambda) is settled here.
"""

import itertools
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from c50compile.targets.sql.layout import case, coalesce, indented, joined, listed, values_table, with_parts
from c50compile.targets.sql.spelling import Constant, Spelling

_WORD = re.compile(r"\bc50_\w+")
_SHORT_OUTPUT = 1000  # Characters.
_SHORT_PART = 500
_FEW_NAMES = 12
_WORTH_A_NAME = 70  # Characters; anything shorter is repeated where a name costs a level of nesting.


class Holds(Enum):
    """The type of a bound value, as MySQL must be told it."""

    WHOLE = "BIGINT"
    DOUBLE = "DOUBLE"
    OTHER = "LONGTEXT"


class Binding(NamedTuple):
    name: str
    value: str
    holds: Holds


class Found(NamedTuple):
    values: list[str]
    missed: str  # A condition that is cheap to repeat, if there are several values: the first is NULL.


class Context:
    """What all the scopes of one query share."""

    def __init__(self, spelling: Spelling, columns: Iterable[str], *, heavy: bool) -> None:
        self.spelling, self.dialect, self.heavy = spelling, spelling.dialect, heavy
        self._taken = {column.casefold() for column in columns}
        self._uses = Counter[str]()
        self.widest = 0  # The most columns that any one step has.

    def fresh_name(self, hint: str = "") -> str:
        """A private name, which in readable text tells what it is for."""
        words = re.sub(r"[^a-z0-9]+", "_", hint.lower())[:24].strip("_") if self.spelling.readable else ""
        while True:
            self._uses[words] += 1
            number = self._uses[words]
            name = f"c50_{words}" + f"_{number}" * (number > 1) if words else f"c50_{number:x}"
            if name not in self._taken:
                self._taken.add(name)
                return name


Build = Callable[["Scope"], list[str]]


class Scope(ABC):
    def __init__(self, context: Context) -> None:
        self.context, self.spelling, self.dialect = context, context.spelling, context.dialect

    @abstractmethod
    def bind(self, value: str, holds: Holds = Holds.WHOLE, hint: str = "") -> str:
        """An expression that stands for `value`, and is cheap to repeat."""

    def look_up(self, key: str, columns: Sequence[Sequence[Constant]]) -> Found:
        """Each column's `key`th constant, from 1; NULL past its end."""
        if len(columns) > 1 or self.dialect.operators.pick is None:
            key = self.bind(key, hint="choice")
        return Found([self.spelling.pick(key, column) for column in columns], f"{key} > {len(columns[0])}")

    def each(self, count: int, value: Callable[[str], str]) -> list[str]:
        """A double for each number from 1 to `count`, from one expression in which that number varies."""
        arrays = self.dialect.arrays
        assert arrays is not None and arrays.each is not None
        name, numbers = self.context.fresh_name("class"), ",".join(map(str, range(1, count + 1)))
        pattern = (self.context.heavy and arrays.heavy_each) or arrays.each
        return self.elements(pattern.format(name=name, range=numbers, x=value(name)), count)

    def elements(self, array: str, count: int) -> list[str]:
        """The doubles in an array, which is worked out once."""
        assert self.dialect.arrays is not None
        array = self.bind(array, Holds.OTHER, "blend")
        return [self.dialect.arrays.element.format(x=array, index=at, key=at + 1) for at in range(count)]

    def apart(self, build: Build, condition: str | None = None) -> list[str]:
        """Values whose steps are kept to themselves, and are skipped by rows that fail the condition."""
        inner = Subquery(self.context) if self.dialect.staging.subquery else Inline(self.context)
        values = build(inner)
        if len(values) == 1:
            return [inner.closed(values[0])]
        arrays = self.dialect.arrays
        assert arrays is not None
        items = [arrays.item.format(x=value) for value in values]
        between = ", ".join(items) if arrays.between == "," else joined(items, arrays.between)
        packed = inner.closed(arrays.pack.format(items=between))
        return self.elements(case([(condition, packed)]) if condition else packed, len(values))

    def only_if(self, condition: str, build: Build) -> list[str]:
        """Values that are worked out only for the rows that meet a condition."""
        return self.apart(build, condition)

    def or_else(self, first: str, build: Callable[["Scope"], str], *, is_output: bool) -> str:
        """`first`, or where that is NULL a value that is worked out only then. No step uses an output."""
        return coalesce([first, *self.apart(lambda scope: [build(scope)])])


class Steps(Scope):
    """Each value goes in the first step that follows all those which it uses."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.steps: list[list[Binding]] = []
        self._step_of: dict[str, int] = {}
        self.conditions: dict[str, str] = {}  # By name, for the values that only some rows need.

    def bind(self, value: str, holds: Holds = Holds.WHOLE, hint: str = "") -> str:
        if value in self._step_of:
            return value
        value = self._without_long_parts(value)
        step = 1 + max((self._step_of.get(word, -1) for word in set(_WORD.findall(value))), default=-1)
        if step == len(self.steps):
            self.steps.append([])
        name = self.context.fresh_name(hint)
        self.steps[step].append(Binding(name, value, holds))
        self._step_of[name] = step
        # A query over a query carries all the earlier steps' columns along.
        width = len(self.steps[step] if self.dialect.staging.step else self._step_of)
        self.context.widest = max(self.context.widest, width)
        return name

    @property
    def _takes_nested_scopes(self) -> bool:
        staging = self.dialect.staging
        return staging.blends_inline or (staging.subquery is not None and staging.steps_take_subqueries)

    def only_if(self, condition: str, build: Build) -> list[str]:
        return self.apart(build, condition) if self._takes_nested_scopes else build(Guarded(self, condition))

    def or_else(self, first: str, build: Callable[["Scope"], str], *, is_output: bool) -> str:
        if self._takes_nested_scopes or (is_output and self.dialect.staging.subquery):
            return super().or_else(first, build, is_output=is_output)
        first = self.bind(first, hint="routed")
        return coalesce([first, build(Guarded(self, f"{first} IS NULL"))])

    def finished(self, value: str) -> str:
        """A value that no step follows. A large one still gets its own, where steps spare it compiling."""
        shielded = self.context.heavy and self.dialect.staging.heavy_step and len(value) > _SHORT_OUTPUT
        return self.bind(value, hint="output") if shielded else self._without_long_parts(value)

    def _without_long_parts(self, value: str) -> str:
        if (pattern := self.dialect.staging.hoisted) is None:
            return value

        def hoisted(part: str) -> str:
            return pattern.format(x=self.bind(part, hint="part")) if len(part) > _SHORT_PART else f"({part})"

        return with_parts(value, hoisted)

    def joins(self) -> list[str]:
        """The steps as clauses that follow a table."""
        return list(map(self._join, self.steps))

    def _join(self, step: list[Binding]) -> str:
        staging = self.dialect.staging
        conditions = {self.conditions.get(binding.name) for binding in step}
        condition = conditions.pop() if len(conditions) == 1 else None
        pattern = (
            (condition and staging.skipping_step)
            or (self.context.heavy and staging.heavy_step)
            or staging.step
        )
        assert pattern is not None
        return pattern.format(
            alias=self.context.fresh_name("step"),
            condition=condition,
            first=step[0].name,
            names=", ".join(binding.name for binding in step),
            values=listed(binding.value for binding in step),
            pairs=pairs(step),
            fields=listed(f"'{binding.name}', {binding.value}" for binding in step),
            nulls=", ".join(["NULL"] * len(step)),
            paths=", ".join(f"{b.name} {b.holds.value} PATH '$[{at}]'" for at, b in enumerate(step)),
        )


def pairs(step: Sequence[Binding]) -> str:
    return listed(f"{binding.value} AS {binding.name}" for binding in step)


class Guarded(Scope):
    """Steps that every row goes through, but whose values are NULL for those that fail a condition."""

    def __init__(self, steps: Steps, condition: str) -> None:
        super().__init__(steps.context)
        self._steps, self._condition = steps, condition

    def bind(self, value: str, holds: Holds = Holds.WHOLE, hint: str = "") -> str:
        if _WORD.fullmatch(value):
            return value
        name = self._steps.bind(self.spelling.either(self._condition, value, "NULL"), holds, hint)
        self._steps.conditions[name] = self._condition
        return name


class Subquery(Steps):
    """Steps inside a scalar subquery."""

    def closed(self, value: str) -> str:
        value, staging = self.finished(value), self.dialect.staging
        if not self.steps:
            return value
        assert staging.subquery is not None
        alias = self.context.fresh_name("inner")
        if staging.step is not None:
            return staging.subquery.format(body=value, alias=alias, steps="\n".join(self.joins()))
        queries = [f"{alias}_0 AS (SELECT\n{pairs(self.steps[0])}\n)"]
        for at, step in enumerate(self.steps[1:]):
            # An OFFSET stops SQLite from copying the step's expressions into each use.
            queries.append(
                f"{alias}_{at + 1} AS (SELECT *,\n{pairs(step)}\nFROM {alias}_{at} LIMIT -1 OFFSET 0)"
            )
        return staging.subquery.format(
            body=value, alias=f"{alias}_{len(queries) - 1}", steps=", ".join(queries)
        )


class Inline(Scope):
    """Inside one expression: a long value is named by a lambda if there is such a thing, or repeated."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._lets: list[tuple[str, list[str]]] = []  # Each a name, and the values that it stands for.

    def bind(self, value: str, holds: Holds = Holds.WHOLE, hint: str = "") -> str:
        staging = self.dialect.staging
        is_short = len(value) < (_WORTH_A_NAME if len(self._lets) < _FEW_NAMES else 10 * _WORTH_A_NAME)
        if staging.let is None or (is_short and holds is not Holds.OTHER):
            return value if _WORD.fullmatch(value) else f"({value})"
        if not staging.lets_records:
            self._lets.append((self.context.fresh_name(hint), [value]))
            return self._lets[-1][0]
        used = set(_WORD.findall(value))
        level = 1 + max((at for at, (name, _) in enumerate(self._lets) if name in used), default=-1)
        if level == len(self._lets):
            self._lets.append((self.context.fresh_name("values"), []))
        name, values = self._lets[level]
        values.append(value)
        return f"{name}['v{len(values)}']"

    def closed(self, value: str) -> str:
        staging = self.dialect.staging
        for name, values in reversed(self._lets):
            assert staging.let is not None
            record = "{" + ", ".join(f"'v{at}': {field}" for at, field in enumerate(values, 1)) + "}"
            value = staging.let.format(name=name, x=record if staging.lets_records else values[0], body=value)
        return value


class Joins(Scope):
    """Beside a table in SQLite, which can join on an expression but has no LATERAL."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.clauses: list[str] = []

    def bind(self, value: str, holds: Holds = Holds.WHOLE, hint: str = "") -> str:
        """json_each can see the tables before it. It takes JSON, so this is for arrays alone."""
        assert holds is Holds.OTHER
        alias = self.context.fresh_name("packed")
        self.clauses.append(f"LEFT JOIN json_each('[' ||\n{indented(value)}\n|| ']') AS {alias}")
        return f"{alias}.value"

    def look_up(self, key: str, columns: Sequence[Sequence[Constant]]) -> Found:
        alias = self.context.fresh_name("choices")
        spelled = map(self.spelling.constants, columns)
        rows = itertools.zip_longest(*spelled, fillvalue="NULL")
        table = values_table([f"  ({number},{','.join(row)})" for number, row in enumerate(rows, 1)], ",\n")
        self.clauses.append(f"LEFT JOIN ({table}) AS {alias} ON {alias}.column1 =\n{indented(key)}")
        found = [f"{alias}.column{at}" for at in range(2, len(columns) + 2)]
        return Found(found, f"{found[0]} IS NULL")
