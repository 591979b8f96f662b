"""Steps laid out as a dialect can, so that none of their columns comes out beside the table's own.

    lateral   Each step is a one-row subquery that is joined to the table.
    chained   Each step is a query over the one before, and the last takes the private columns away.
    nested    SQLite has neither way, so its steps are a chain inside a subquery that is run for each row.

An expression has no table. Its values are copied into their uses, unless that would be too long.
"""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import assert_never

from c50compile.data.conventions import MISSING_WORDS
from c50compile.targets.sql.fences import fenced_steps
from c50compile.targets.sql.inputs import INPUT_TOPICS, WORDS_MARK
from c50compile.targets.sql.layout import comment, filled, indented, listed, remarked
from c50compile.targets.sql.naming import folded
from c50compile.targets.sql.spelling import MOST_ARGUMENTS, Spelling
from c50compile.targets.sql.steps import Holds, Lookup, Step, StepColumn, StepList, references_in, resolved
from c50compile.targets.sql.tables import table_of

_WHY_FENCED = "Works these out once for a row, and not at each use."
_TOO_LONG = 1_000_000  # Characters. Past this, even a routed model's values are named by lambdas.
_WORTH_A_NAME = 100  # Characters. A lambda costs a level of nesting, so anything shorter is copied.
_LONGEST_NAME = 48


@dataclass(frozen=True)
class Surroundings:
    """What a SELECT has around the model."""

    rows: str  # What stands after FROM, with the alias `t`.
    kept: Sequence[str]  # Empty for all the table's columns.
    outputs: Sequence[str]  # Their names, as they are written.
    guard: str  # A join that fails if the table has a column of an output's name, or nothing.


class _Names:
    """Hands out names that differ whatever their case."""

    def __init__(self, spelling: Spelling, taken: Iterable[str] = ()) -> None:
        self._spelling, self.taken = spelling, {name.lower() for name in taken}
        self._counts: dict[str, itertools.count[int]] = {}

    def fresh(self, wanted: str) -> str:
        """A plain word."""
        name = stem = re.sub(r"[^A-Za-z0-9_]+", "_", wanted)[:_LONGEST_NAME]
        numbers = self._counts.setdefault(stem.lower(), itertools.count(2))
        while name.lower() in self.taken:
            name = f"{stem}_{next(numbers)}"
        self.taken.add(name.lower())
        return name

    def own(self, name: str) -> str:
        """One of the user's, quoted if need be, unless some engine might refuse it."""
        name = folded(self._spelling.dialect, name)
        if (
            name.lower() in self.taken
            or not re.fullmatch(r"[\w ]*\w", name)
            or len(name.encode()) > _LONGEST_NAME
            or max(name) > "\uffff"
        ):
            return self.fresh(f"own_{name}")
        self.taken.add(name.lower())
        return self._spelling.name(name)


class Arranger:
    def __init__(
        self, program: StepList, spelling: Spelling, columns: Sequence[str], tables: Sequence[str]
    ) -> None:
        """It keeps clear of the names of these columns and tables, which are the user's."""
        self._program, self._spelling, self._staging = program, spelling, spelling.dialect.staging
        self._aliases, self._private = _Names(spelling, [*tables, "t"]), _Names(spelling, columns)
        self._spelled: dict[int, str] = {}
        self._tables: list[str] = []
        is_fencing = self._staging.layout == "lateral" and self._staging.fenced is not None
        self._fenced = {id(program.steps[at]) for at in (fenced_steps(program) if is_fencing else ())}
        self.widest = max((len(step.columns) for step in program.steps), default=0)

    def select(self, frame: Surroundings) -> str:
        match self._staging.layout:
            case "lateral":
                joins = [self._joined(step, is_private=False) for step in self._program.steps]
                return self._statement(frame, self._program.outputs, [f"FROM {frame.rows}", *joins])
            case "chained":
                return self._chained(frame)
            case "nested":
                return self._nested(frame)
            case _:
                assert_never(self._staging.layout)

    def _statement(
        self, frame: Surroundings, outputs: Sequence[str], clauses: Sequence[str], without: str = ""
    ) -> str:
        values = map(self._sql, outputs)
        named = [
            x if x.endswith(f".{name}") and "(" not in x else f"{x} AS {name}"
            for x, name in zip(values, frame.outputs, strict=True)
        ]
        kept = ", ".join(f"t.{name}" for name in frame.kept) or f"t.*{without}"
        return self._with(self._tables) + "\n".join([f"SELECT {kept},", listed(named), *clauses])

    def _with(self, items: Sequence[str]) -> str:
        return "WITH " + ",\n".join(items) + "\n" if items else ""

    def _sql(self, text: str) -> str:
        return resolved(text, self._spelled.__getitem__)

    def _name(self, column: StepColumn, names: _Names, *, is_private: bool) -> str:
        """A private name cannot be mistaken for one of the table's."""
        if is_private:
            return self._private.fresh("c50" if self._spelling.is_terse else f"c50_{column.name}")
        return names.own(column.name) if column.is_users else names.fresh(column.name)

    def _columns(
        self, step: Step, names: _Names, qualifier: str, pattern: str, *, is_private: bool
    ) -> tuple[list[str], str]:
        """Their names, and the list that defines them."""
        own, items, remarks = [], [], []
        for number, column in step.columns.items():
            own.append(self._name(column, names, is_private=is_private))
            written = self._staging.column if column.is_cast else pattern
            items.append(filled(written, x=self._sql(column.value), name=own[-1], type=self._type(column)))
            # Where a value's name is not beside it, a comment says it.
            remarks.append(
                column.remark if "{name}" in pattern else f"{column.name} {column.remark}".rstrip()
            )
            self._spelled[number] = qualifier + own[-1]
        return own, listed(items, remarks)

    def _type(self, column: StepColumn) -> str:
        return self._staging.types.get(column.holds.name.lower(), "")

    def _joined(self, step: Step, *, is_private: bool) -> str:
        if step.lookup is not None:
            return self._join_of(step.lookup, self._sql(step.lookup.case))
        # In Spark, a column that has the name of an earlier step would hide that step from its neighbours.
        own = _Names(self._spelling, self._aliases.taken)
        alias, staging = self._aliases.fresh(step.topic.name), self._staging
        pattern, column = staging.step, staging.column
        if staging.fenced is not None and id(step) in self._fenced:
            pattern, column = staging.fenced, staging.fenced_column
        names, columns = self._columns(step, own, f"{alias}.", column, is_private=is_private)
        # A keyword can be a name after AS, but not in a declaration.
        quoted = self._spelling.quoted_name
        fields = [
            f"{quoted(name) if c.is_users and name == c.name else name} {self._type(c)}"
            for name, c in zip(names, step.columns.values(), strict=True)
        ]
        return filled(
            pattern,
            alias=alias,
            comment=f"  {comment(step.topic.comment)}",
            columns=columns,
            fields=", ".join(fields),
            paths=listed([f"{field} PATH '$[{at}]'" for at, field in enumerate(fields)]),
            why=f"  {comment(_WHY_FENCED)}",
        )

    def _join_of(self, lookup: Lookup, case: str) -> str:
        """Every key has a line. LEFT shows that no row is lost, and keeps a planner from starting here."""
        choice = lookup.choice
        table, names = self._aliases.fresh(choice.topic.name), _Names(self._spelling)
        key = names.fresh(choice.key)
        own = {at: names.own(choice.names[at]) for at in lookup.columns.values() if at != lookup.key_column}
        self._spelled |= {number: f"{table}.{own.get(at, key)}" for number, at in lookup.columns.items()}
        self._tables.append(table_of(lookup, table, [key, *own.values()], self._spelling))
        return f"LEFT JOIN {table} ON {table}.{key} = {case}"

    def _chain(
        self, steps: Sequence[Step], source: str, alias: str, *, is_private: bool
    ) -> tuple[list[str], str, list[str]]:
        """Items of WITH, what stands after FROM to read the last, and the columns that they add."""
        queries: list[str] = []
        added: list[str] = []
        names, qualifier = _Names(self._spelling), "" if is_private else f"{alias}."
        for step in steps:
            join = ""
            if (lookup := step.lookup) is not None:
                join = "\n" + self._join_of(lookup, self._sql(lookup.case))
                key, topic = lookup.choice.key, step.topic._replace(name=f"at_{lookup.choice.key}")
                step = Step(topic)
                for number, at in lookup.columns.items():
                    step.columns[number] = StepColumn(
                        topic, f"{key}_{lookup.choice.names[at]}", self._spelled[number], Holds.WHOLE
                    )
            name = self._aliases.fresh("inputs" if step.topic.name == "x" else step.topic.name)
            own, columns = self._columns(step, names, qualifier, self._staging.column, is_private=is_private)
            opening = "(SELECT" + f" {alias}.*," * (bool(added) or alias == "t")
            lines = [remarked(opening, step.topic.comment), columns]
            lines += [indented(f"FROM {source}{join}")] if source else []
            if self._staging.fenced and step.is_reused and step.topic not in INPUT_TOPICS:
                lines.append(indented(remarked(self._staging.fenced, _WHY_FENCED)))
            source, added = "\n".join([*lines, ")"]), added + own
            if alias == "t" or self._staging.layout == "nested":  # In BigQuery, WITH cannot see an outer row.
                queries.append(f"{name} AS {source}")
                source = name
            source += f" AS {alias}"
        self.widest = len(added)
        return queries, source, added

    def _chained(self, frame: Surroundings) -> str:
        steps = self._program.steps
        end = max((at + 1 for at, step in enumerate(steps) if step.lookup is None), default=0)
        queries, source, added = self._chain(steps[:end], frame.rows + frame.guard, "t", is_private=True)
        joins = [self._joined(step, is_private=True) for step in steps[end:]]
        self._tables += queries
        without = f" {self._staging.without} ({', '.join(added)})" if added else ""
        return self._statement(frame, self._program.outputs, [f"FROM {source}", *joins], without)

    def _subquery(self, steps: Sequence[Step], value: str, *, is_private: bool) -> str:
        """A value, with its steps kept inside it."""
        if not steps:
            return value
        if self._staging.layout == "lateral":
            joins = [self._joined(step, is_private=True) for step in steps]
            text = "\n".join([f"SELECT {self._sql(value)}", f"FROM {self._staging.one_row}", *joins])
        else:
            # SQLite copies a query's values into their uses only if that query has a FROM.
            is_lazy = self._staging.layout == "nested" and all(step.topic in INPUT_TOPICS for step in steps)
            first = (
                remarked("(SELECT 1)", "Lets each be converted only where it is tested.") if is_lazy else ""
            )
            alias = self._private.fresh("c50_row") if is_private else "x"
            queries, source, _ = self._chain(steps, first, alias, is_private=is_private)
            text = f"{self._with(queries)}SELECT {self._sql(value)}\nFROM {source}"
        assert self._staging.subquery is not None
        return filled(self._staging.subquery, x=indented(text))

    def _nested(self, frame: Surroundings) -> str:
        steps, outputs, rows = self._program.steps, self._program.outputs, frame.rows
        words = self._aliases.fresh("missing_words")
        if any(WORDS_MARK in column.value for step in steps for column in step.columns.values()):
            self._tables.append(f"{words} (word) AS (VALUES ({'), ('.join(self._missing_words())}))")
        if frame.guard:
            name = self._aliases.fresh("unscored")
            self._tables.append(f"{name} AS (SELECT t.*\n{indented(f'FROM {rows}{frame.guard}')}\n)")
            rows = f"{name} AS t"
        lookup, joins = steps[-1].lookup if steps else None, []
        if (
            lookup is not None
            and {n for output in outputs for n in references_in(output)} <= lookup.columns.keys()
        ):
            joins = [self._join_of(lookup, self._subquery(steps[:-1], lookup.case, is_private=False))]
        elif len(outputs) == 1 or not steps:
            outputs = [self._subquery(steps, output, is_private=False) for output in outputs]
        else:
            groups = [outputs[at : at + MOST_ARGUMENTS] for at in range(0, len(outputs), MOST_ARGUMENTS)]
            arrays = ", ".join(f"json_array(\n{listed(group)}\n)" for group in groups)
            packed = self._subquery(steps, f"json_array(json_array({arrays}))", is_private=False)
            joins = [
                remarked(
                    f"LEFT JOIN json_each({packed}) AS scored",
                    "A subquery gives one value, so the outputs leave it as JSON.",
                )
            ]
            places = (divmod(at, MOST_ARGUMENTS) for at in range(len(outputs)))
            outputs = [f"json_extract(scored.value, '$[{group}][{at}]')" for group, at in places]
        return self._statement(frame, outputs, [f"FROM {rows}", *joins]).replace(WORDS_MARK, words)

    def _missing_words(self) -> list[str]:
        return [self._spelling.text(word) for word in sorted(MISSING_WORDS)]

    def expression(self, *, may_use_lambdas: bool) -> str:
        (output,), steps, staging = self._program.outputs, self._program.steps, self._staging
        columns = {number: column for step in steps for number, column in step.columns.items()}
        length, depth = _extent_of_copy(output, columns)
        fits = length <= staging.longest_copy and depth <= self._spelling.dialect.limits.nesting + 3
        if not fits and staging.subquery is not None:
            text = self._subquery(steps, output, is_private=True)
        else:
            most = staging.longest_copy if staging.lets_in_turn else self._spelling.dialect.limits.text_bytes
            too_long = length > (_TOO_LONG if most is None else most)
            text = self._copied(
                output, columns, staging.let if not fits and (may_use_lambdas or too_long) else None
            )
        return text.replace(WORDS_MARK, f"({', '.join(self._missing_words())})")

    def _copied(self, output: str, columns: dict[int, StepColumn], let: str | None) -> str:
        named: list[tuple[str, str]] = []
        record = f"{self._private.fresh('c50_row')}." if self._staging.lets_in_turn else ""
        for number, column in columns.items():
            value = self._sql(column.value)
            if let is not None and self._program.uses[number] > 1 and len(value) > _WORTH_A_NAME:
                named.append((self._private.fresh(f"c50_{column.name}"), value))
                self._spelled[number] = record + named[-1][0]
            else:
                is_text = column.holds is Holds.TEXT
                self._spelled[number] = filled(self._staging.copied_text if is_text else "({x})", x=value)
        text = self._sql(output)
        if record and named:
            return _in_turn(named, text, record)
        for name, value in reversed(named):
            text = filled(let or "", name=name, x=value, body=text)
        return text


def _in_turn(named: Sequence[tuple[str, str]], body: str, record: str) -> str:
    """Each lambda hands the next a record of the values that are still needed, so that none is in another."""

    def reads(text: str) -> set[str]:
        return set(re.findall(rf"{re.escape(record)}(\w+)", text)) & turns.keys()

    turns: dict[str, int] = {}
    for name, value in named:
        turns[name] = 1 + max((turns[read] for read in reads(value)), default=0)
    last = max(turns.values()) + 1
    needed_until = dict.fromkeys(turns, 0)
    for turn, text in (*((turns[name], value) for name, value in named), (last, body)):
        needed_until |= {read: max(turn, needed_until[read]) for read in reads(text)}
    rows, variable = "", record.removesuffix(".")
    for turn in range(1, last):
        fields = [
            f"'{name}', {value if turns[name] == turn else record + name}"
            for name, value in named
            if turns[name] == turn or turns[name] < turn < needed_until[name]
        ]
        made = f"named_struct(\n{listed(fields)}\n)"
        rows = f"transform({rows}, {variable} -> {made})" if rows else f"array({made})"
    return f"transform({rows}, {variable} -> {body})[0]"


def _extent_of_copy(output: str, columns: dict[int, StepColumn]) -> tuple[int, int]:
    """Its length, and how deep its CASEs nest, if every value is copied into its uses."""
    extents: dict[int, tuple[int, int]] = {}

    def extent(text: str) -> tuple[int, int]:
        used = [extents[number] for number in references_in(text)]
        changes = (1 if word == "CASE" else -1 for word in re.findall(r"\b(?:CASE|END)\b", text))
        depth = max(itertools.accumulate(changes), default=0) + len(set(re.findall("COALESCE|NULLIF", text)))
        return len(text) + sum(length for length, _ in used), depth + max(
            (deep for _, deep in used), default=0
        )

    for number, column in columns.items():
        extents[number] = extent(column.value)
    return extent(output)
