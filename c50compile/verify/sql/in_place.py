"""Checking SQL on a sample of the user's own table, where it lies.

The right answers owe nothing to the SQL that is being checked: the columns are fetched as they are stored,
and typed by the library's own reader, as they would be for `predict`.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from c50compile.data.reading import read_table
from c50compile.data.sources.frames import frame_of
from c50compile.engines.arrow import table_of
from c50compile.engines.database import Database
from c50compile.engines.engine import Result
from c50compile.engines.registry import connected
from c50compile.engines.tables import from_clause, real_names
from c50compile.ir.model import Definition
from c50compile.ir.schema import Row, Schema
from c50compile.ir.size import used_inputs
from c50compile.support.errors import C50Error, Unavailable
from c50compile.support.phrasing import option, shown
from c50compile.targets.sql.backend import SqlBackend
from c50compile.verify.answer_key import AnswerKey
from c50compile.verify.batches import trial_rows
from c50compile.verify.probes import Probes
from c50compile.verify.results import Status, TargetResult
from c50compile.verify.sql.emitted import Emitted
from c50compile.verify.sql.scoring import ROW_NUMBER, answers_in
from c50compile.verify.trial import try_target


def given_inputs(model: Definition) -> list[str]:
    """The names of those that a table must hold."""
    return [input.name for at in used_inputs(model) if (input := model.schema.inputs[at]).formula is None]


def check_in_place(
    title: str, backend: SqlBackend, emitted: Emitted, key: AnswerKey, count: int, *, all_outputs: bool
) -> TargetResult:
    """Nothing is written. Unless the user asked for `all_outputs`, only `prediction` must be free."""
    assert backend.connect is not None
    try:
        with connected(backend.connect) as database:
            database.forbid_writes()
            return _Sample(database, backend, emitted, key, count).checked(title, all_outputs)
    except Unavailable as absence:
        return TargetResult(title, Status.NOT_CHECKED, note=str(absence))
    except C50Error as failure:
        return TargetResult(title, Status.DIFFERS, note=str(failure))


class _Sample:
    """The table needs no key. Each row carries copies of its inputs through the query, under names that the
    query does not know, and so cannot convert."""

    def __init__(
        self, database: Database, backend: SqlBackend, emitted: Emitted, key: AnswerKey, count: int
    ) -> None:
        self._database, self._emitted, self._key = database, emitted, key
        schema, tested = key.model.schema, given_inputs(key.model)
        self._read = Schema(schema.target, tuple(input for input in schema.inputs if input.name in tested))
        self._copies = [f"c50_stored_{at}" for at in range(len(self._read.inputs))]
        try:
            table = from_clause(backend)
            self._names = list(database.describe(table))
            found = real_names([backend.column.get(name, name) for name in self._read.positions], self._names)
            copied = [
                f"s.{database.quoted(name)} AS {copy}" for name, copy in zip(found, self._copies, strict=True)
            ]
            self._stored = self._fetch(f"SELECT {', '.join(copied) or 1} FROM {table} AS s LIMIT {count}")
        except C50Error as failure:
            raise Unavailable(str(failure)) from None
        if not len(self._stored):
            raise Unavailable("the table has no rows to check")
        self._rows = f"(SELECT {', '.join(['s.*', *copied])} FROM {table} AS s LIMIT {count})"

    def _fetch(self, sql: str) -> Any:
        return table_of(self._database.batches(sql))

    def checked(self, title: str, all_outputs: bool) -> TargetResult:
        scored = self._scored()
        try:
            rows = self._typed(scored)
        except C50Error as refusal:
            raise C50Error(f"the query scores rows that the library refuses: {refusal}") from None
        if len(scored) != len(self._stored):
            raise C50Error(f"{len(scored):,} answers for {len(self._stored):,} rows")
        outputs = scored.column_names[scored.column_names.index(ROW_NUMBER) + 1 :]
        self._refuse_twins(outputs if all_outputs else ["prediction"])
        cells = list(zip(*(column.to_pylist() for column in scored.columns), strict=True))
        answers = answers_in(
            Result(scored.column_names, cells),
            self._read,
            self._database.version,
            self._emitted.gives(self._read),
        )
        with trial_rows(self._key, rows, Probes([], [], 0), batch_rows=len(rows)) as tried:
            result = try_target(title, [lambda: nullcontext(lambda _: answers)], self._key, tried)
        if result.difference is None:
            return result
        # The cells are shown as they are stored, since it is mostly their type that is at fault.
        first = self._key.wrong_rows(tried.first.expected, answers)[0]
        stored = dict(zip(self._read.positions, cells[first], strict=False))
        return replace(result, difference=replace(result.difference, row=stored))

    def _scored(self) -> Any:
        """The copies, and then the outputs."""
        carried = "".join(f"t.{copy}, " for copy in self._copies)
        try:
            return self._fetch(self._emitted.query(self._rows, f"0 AS {ROW_NUMBER}", carried))
        except Unavailable:
            raise
        except C50Error as failure:
            try:
                self._typed(self._stored)
            except C50Error as refusal:
                raise Unavailable(f"the query and the library both refuse these rows: {refusal}") from None
            raise C50Error(f"the library scores these rows, but {failure}") from None

    def _typed(self, fetched: Any) -> list[Row]:
        """Whole rows of the model's schema, from a table that starts with the copies."""
        if not self._copies:
            return [(None,) * len(self._key.model.schema.given)] * len(fetched)
        frame = frame_of(fetched.select(range(len(self._copies))).rename_columns([*self._read.positions]))
        frame.label = "the table"
        places = [self._read.positions.get(input.name) for input in self._key.model.schema.given]
        rows = read_table(frame, self._read).rows()
        return [tuple(None if at is None else row[at] for at in places) for row in rows]

    def _refuse_twins(self, outputs: Sequence[str]) -> None:
        """Of two columns with one name, a query over this one would read the table's."""
        if not self._emitted.keeps_all:
            return
        fold = str.lower if self._database.dialect.names.case_blind else str
        for name in self._names:
            if fold(name) in map(fold, outputs):
                raise C50Error(
                    f"the table has a column {shown(name)} already, which would hide the query's own; "
                    f"emit it with {option('prefix')} or {option('keep')}"
                )
