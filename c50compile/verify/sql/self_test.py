"""One query that holds probe rows with their right answers, and returns those that the engine gets wrong."""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace

from c50compile.engines.columns import TableColumn
from c50compile.ir.model import Definition
from c50compile.ir.schema import Row, is_missing
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Plan
from c50compile.support import progress
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option
from c50compile.support.templates import render
from c50compile.targets.sql.backend import SqlBackend
from c50compile.targets.sql.layout import release_breaks
from c50compile.targets.sql.naming import folded, output_names
from c50compile.targets.sql.spelling import Spelling
from c50compile.verify.answer_key import TOLERANCE, AnswerKey
from c50compile.verify.probes import make_probes
from c50compile.verify.sql.emitted import Emitted
from c50compile.verify.sql.literal_rows import literal_table
from c50compile.verify.sql.runner import SqlRunner
from c50compile.verify.sql.scoring import input_columns

_MOST_PROBES = 200
_FEWEST_PROBES = 24
_MOST_CELLS = 4_000
_DECIMALS = 8  # Of a probability: far more than the tolerance needs.
_TABLE = "c50_probes"
# Where = may ignore case, or refuse two collations.
_EXACT_TEXT = {
    "mysql": "CAST(CONVERT({} USING utf8mb4) AS BINARY)",
    "sqlserver": "{} COLLATE Latin1_General_BIN2",
}


def self_test(model: Definition, plan: Plan, backend: SqlBackend) -> str:
    """Of the SQL that the backend would otherwise write for the plan."""
    _refuse_other_options(backend)
    writer = _SelfTestWriter(model, plan, backend)
    count = max(_FEWEST_PROBES, min(_MOST_PROBES, _MOST_CELLS // (len(plan.given) + len(writer.outputs))))
    limit = writer.dialect.limits.text_bytes or math.inf
    while len((text := writer.text(count)).encode()) > limit:
        if (count := count // 2) < _FEWEST_PROBES:
            raise C50Error(
                f"with its probes, this SQL is more than the {limit:,} bytes that {writer.dialect.product} "
                "takes; ask for fewer outputs, or train a smaller model"
            )
    return text


def _refuse_other_options(backend: SqlBackend) -> None:
    if backend.connect is not None:
        raise C50Error(
            f"{option('self_test')} is for a database that is out of reach; "
            f"check one that {option('connect')} reaches with verify"
        )
    given = [option(name) for name in ("table", "where", "keep", "view") if getattr(backend, name)]
    if backend.form not in (None, "select", "expression"):
        given.append(option("form", backend.form))
    if given:
        raise C50Error(f"{option('self_test')} is one query, on rows of its own; leave out {given[0]}")


class _SelfTestWriter:
    def __init__(self, model: Definition, plan: Plan, backend: SqlBackend) -> None:
        self._model, self._plan, self._runner = model, plan, SqlRunner(backend).for_schema(model.schema)
        self.dialect, self._key = self._runner.dialect, AnswerKey(model)
        self._spelling = Spelling(self.dialect)
        self._schema = backend.stored(model.schema)
        wanted = replace(plan.outputs, prefix="").column_names(plan.schema)
        with progress.hushed():  # The emitter tells of the names that it changes.
            self.outputs = output_names(self.dialect, plan.outputs.column_names(plan.schema))
            taken = [name.casefold() for name in (*self._schema.positions, *self.outputs)]
            own = ""
            while any(name.startswith((f"{own}probe", f"{own}expected_")) for name in taken):
                own += "c50_"
            self._number = folded(self.dialect, f"{own}probe")
            expected = output_names(self.dialect, [f"{own}expected_{name}" for name in self.outputs])
        backend = replace(backend, self_test=False)
        if backend.form != "expression":
            backend = replace(backend, table=_TABLE, keep=[self._number])
        emitted = Emitted(
            "the query", backend.text(plan).rstrip().removesuffix(self.dialect.large_query_suffix)
        )
        # Its named queries join ours, since not every engine can nest WITH.
        self._header, self._steps, self._select = emitted.parts()
        self._expected = dict(zip(wanted, expected, strict=True))
        if emitted.is_expression:
            only = emitted.gives(plan.schema) or wanted[0]
            self.outputs, self._expected = [self.outputs[wanted.index(only)]], {only: self._expected[only]}
            self._select = (
                f"SELECT t.{self._name(self._number)},\n{self._select}\nAS {self._name(self.outputs[0])} "
                f"FROM {_TABLE} {self.dialect.table_alias}"
            )

    def _name(self, name: str) -> str:
        return release_breaks(self._spelling.name(name))

    def text(self, most: int) -> str:
        model = self._model
        probes = make_probes(model, lower(model, available_outputs(model)), most, few=True)
        rows = list(dict.fromkeys(map(self._as_held, probes.rows)))
        inputs, answers = input_columns(self._schema, rows), self._answers(rows)
        columns = [
            TableColumn(self._number, "whole", range(1, len(rows) + 1)),
            *(inputs[at] for at in self._plan.given),
            *answers,
        ]
        return render(
            "sql/self_test.sql.j2",
            product=self.dialect.product,
            count=f"{len(rows):,}",
            possible=f"{probes.possible:,}" if probes.possible > len(probes.rows) else None,
            header=self._header.rstrip(),
            table=_TABLE,
            probes=release_breaks(literal_table(self._spelling, _TABLE, columns)),
            steps=self._steps,
            select=self._select,
            number=self._name(self._number),
            outputs=list(map(self._name, self.outputs)),
            matches=list(map(self._match, self.outputs, answers)),
            suffix=self.dialect.large_query_suffix,
        )

    def _as_held(self, row: Row) -> Row:
        """Not every engine can write the floats that are nearest to zero."""
        held = []
        for input, value in zip(self._model.schema.given, row, strict=True):
            if isinstance(value, float) and 0 < abs(value) < sys.float_info.min:
                value = math.copysign(sys.float_info.min, value)
            narrow = self._runner.narrowing(input)
            held.append(value if narrow is None or is_missing(value) else narrow(value))
        return tuple(held)

    def _answers(self, rows: Sequence[Row]) -> list[TableColumn]:
        expected, classes = self._key.expected(rows), self._model.schema.target.classes
        types, columns = {bool: "boolean", int: "whole", float: "double"}, []
        for output, name in self._expected.items():
            values = expected.column(output, classes)
            if output.startswith("p_"):
                values = [round(share, _DECIMALS) for share in values]
            elif output == "prediction" and not classes:
                values = list(map(float, values))
            columns.append(TableColumn(name, types.get(type(values[0]), "text"), values))
        return columns

    def _match(self, output: str, answers: TableColumn) -> str:
        got, expected = f"s.{self._name(output)}", f"p.{self._name(answers.name)}"
        if answers.type == "double":
            tolerance = f"{TOLERANCE:f}"
            if self._key.noise:  # It is a regression's answer.
                tolerance += f" * ABS({expected}) + {self._spelling.double(float(f'{self._key.noise:.0e}'))}"
            return f"ABS({got} - {expected}) <= {tolerance}"
        exact = _EXACT_TEXT.get(self.dialect.name, "{}") if answers.type == "text" else "{}"
        equal = f"{exact.format(got)} = {exact.format(expected)}"
        return f"({equal} OR {got} IS NULL AND {expected} IS NULL)" if None in answers.values else equal
