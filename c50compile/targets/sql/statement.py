"""The whole text: a SELECT, a view, a dbt model or a bare expression, fitted to the engine."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from c50compile import __version__
from c50compile.ir.schema import level_text
from c50compile.plan.plan import Plan, refuse_collisions
from c50compile.support import phrasing
from c50compile.support.errors import C50Error, suggestion
from c50compile.support.phrasing import option
from c50compile.support.progress import log
from c50compile.support.templates import render
from c50compile.targets.sql.arranging import Arranger, Surroundings
from c50compile.targets.sql.column_types import ColumnType
from c50compile.targets.sql.derived import with_derived
from c50compile.targets.sql.dialect import Dialect
from c50compile.targets.sql.inputs import read_inputs
from c50compile.targets.sql.layout import comment, release_breaks, remarked, with_parts
from c50compile.targets.sql.lines import WIDEST, squeezed, wrapped
from c50compile.targets.sql.naming import (
    as_stored,
    column_name,
    dbt_relation,
    filtered,
    folded,
    output_names,
    refuse_unfit_columns,
    rows_to_score,
    table_name,
)
from c50compile.targets.sql.outputs import outputs
from c50compile.targets.sql.scores import Context
from c50compile.targets.sql.shared_tests import with_shared_tests
from c50compile.targets.sql.spelling import Spelling
from c50compile.targets.sql.steps import Steps

Form = Literal["select", "expression", "view", "dbt"]

_MOST_LISTED = 30
_ROWS_MARK = "\ud805"  # Stands for the table until the text is finished, as that may be the user's own SQL.
_JINJA = re.compile(r"\{(?=[{%#])")


@dataclass(frozen=True)
class Request:
    form: Form
    table: str
    where: str | None
    keep: Sequence[str]
    view: str
    columns: Mapping[str, str]  # By input.
    types: Mapping[str, ColumnType] | None  # Of all the table's columns, if they are known.
    gives: str | None  # The output that an expression gives, if not the prediction.


def statement(plan: Plan, dialect: Dialect, request: Request) -> str:
    writer = _Writer(plan, dialect, request)
    limits = dialect.limits
    limit = (request.form in ("view", "dbt") and limits.view_bytes) or limits.text_bytes
    text = writer.text(is_terse=False)
    if limit is not None and len(text.encode()) > limit:
        text = writer.text(is_terse=True)
    if limit is not None and (size := len(text.encode())) > limit:
        raise _oversize(plan, dialect, f"is {size:,} bytes, {size - limit:,} more than the {limit:,}")
    if limits.columns is not None and (count := writer.widest + len(writer.names)) > limits.columns:
        raise _oversize(
            plan,
            dialect,
            f"needs {count:,} columns, {count - limits.columns:,} more than the {limits.columns:,}",
        )
    return text


class _Writer:
    def __init__(self, plan: Plan, dialect: Dialect, request: Request) -> None:
        stored = as_stored(dialect, plan.schema, request.columns)
        pairs = [(plan.schema.inputs[at].name, stored.inputs[at].name) for at in plan.given]
        self.notes = []
        for name, column in pairs:
            if name in request.columns and name != column:
                self.notes.append(f"The input {name} is read from the column {column}.")
            elif column not in (name, folded(dialect, name)):
                self.notes.append(
                    f"{dialect.product} ignores case, "
                    f"so the input {name!r} is read from the column {column!r}"
                )
                log.warning("%s", self.notes[-1])
        self.plan, self.dialect, self.request = plan, dialect, request
        self.columns = [input.name for input in stored.inputs]
        self.tested = [stored.inputs[position] for position in plan.given]
        self.keep = [column_name(dialect, name) for name in request.keep]
        refuse_unfit_columns(dialect, [*(input.name for input in self.tested), *self.keep])
        self.names = output_names(dialect, plan.outputs.column_names(plan.schema))
        self.blends, self.widest = any(tree.blending for tree in plan.trees), 0

    def text(self, *, is_terse: bool) -> str:
        plan, dialect, request = self.plan, self.dialect, self.request
        spelling, is_expression = Spelling(dialect, is_terse=is_terse), request.form == "expression"
        steps = Steps(spelling)
        readers = read_inputs(plan, steps, self.columns, request.types or {}, qualified=not is_expression)
        readers = with_shared_tests(plan, steps, with_derived(plan, steps, readers))
        values = outputs(plan, Context(steps, readers, plan.schema.target.classes), self.names)
        program = steps.finished(
            [values[self._wanted()]] if is_expression else values, with_tables=not is_expression
        )
        columns = [*self.columns, *self.keep, *(request.types or ()), *self.names]
        arranger = Arranger(
            program, spelling, columns, re.findall(r"\w+", f"{request.table} {request.where} {request.view}")
        )
        body = (
            arranger.expression(may_use_lambdas=self.blends)
            if is_expression
            else arranger.select(self._frame(spelling))
        )
        self.widest = arranger.widest
        body = with_parts(body, lambda part: dialect.operators.long_part.format(x=part))
        is_large = len(body) > dialect.large_query
        if is_large and dialect.large_query_suffix and not is_expression:
            body += f"\n{dialect.large_query_suffix}"
        text = render(
            "sql/model.sql.j2",
            version=__version__,
            dialect=dialect.name,
            fingerprint=plan.fingerprint,
            notes=list(map(comment, self._notes(is_large))),
            view=table_name(spelling, request.view, "view") if request.form == "view" else None,
            body=squeezed(body, dialect) if is_terse else body,
        )
        text = text if is_terse else wrapped(text, dialect)
        if request.form == "dbt":
            # dbt would take the model's own text for a template's.
            text, rows = (
                _JINJA.sub("{{ '{' }}", text),
                filtered(spelling, dbt_relation(request.table), request.where),
            )
        else:
            rows = rows_to_score(spelling, request.table, request.where)
        return release_breaks(text.replace(_ROWS_MARK, rows))

    def _wanted(self) -> int:
        """The position among the outputs of the one that an expression gives."""
        outputs, wanted = self.plan.outputs, self.request.gives
        if outputs.prefix:
            raise C50Error(f"an expression has no name; leave out {option('prefix')}")
        names = outputs.column_names(self.plan.schema)
        if wanted is None and (outputs.probabilities or outputs.reason or outputs.factors):
            raise C50Error(f"an expression has one value; choose it, as with {option('gives', names[-1])}")
        if wanted is not None and wanted not in names:
            hint = suggestion(wanted, names) or f"; it has {phrasing.listed(names)}"
            raise C50Error(f'the model has no output "{wanted}"{hint}')
        return names.index(wanted or names[0])

    def _notes(self, is_large: bool) -> list[str]:
        target, reading = self.plan.schema.target, self.dialect.reading
        reads = phrasing.listed([f"{input.name} ({input.kind})" for input in self.tested], _MOST_LISTED)
        answers = phrasing.listed([level_text(label) for label in target.classes], _MOST_LISTED) or "a number"
        notes = [
            f"Predicts {target.name}: {answers}",
            *_in_lines(f"Reads: {reads or 'nothing'}"),
            *self.notes,
        ]
        if self.request.gives not in (None, "prediction"):
            notes.append(f"Gives: {self.request.gives}")
        if self.request.types is not None:
            notes.append(
                "Fitted to the names and types of the table's columns. Emit it again if they change."
            )
        if self.tested:
            notes.append(reading.note)
        if self.blends:
            notes.append(
                "A row that meets a missing value gets NULL from its tree, "
                "and is then blended over all the branches."
            )
        return [note for note in (*notes, self.dialect.large_query_advice * is_large) if note]

    def _frame(self, spelling: Spelling) -> Surroundings:
        schema, keep, known = self.plan.schema, self.keep, self.request.types
        columns = [*self.columns, schema.target.name] if known is None else list(known)
        # An output would hide a column from the model even if that column is not kept.
        refuse_collisions(self.names, [*keep, *(input.name for input in self.tested)] if keep else columns)
        guard = ""
        if self.dialect.names.allows_twins and not keep and known is None:
            names = [spelling.name(name, qualified=False) for name in self.names]
            ones, test = ", ".join(f"1 AS {name}" for name in names), " + ".join(names)
            guard = f"JOIN (SELECT {ones}) ON {test} > 0"
            guard = "\n" + remarked(guard, "An error, if the table already has a column of an output's name.")
        rows = f"{_ROWS_MARK} {self.dialect.table_alias}"
        return Surroundings(rows, list(map(spelling.name, keep)), list(map(spelling.name, self.names)), guard)


def _in_lines(listing: str) -> list[str]:
    """Broken only after an item that ends in a bracket."""
    lines: list[str] = []
    for item in re.split(r"(?<=\),) ", listing):
        if lines and len(f"-- {lines[-1]} {item}") <= WIDEST:
            lines[-1] += f" {item}"
        else:
            lines.append(item)
    return lines


def _oversize(plan: Plan, dialect: Dialect, excess: str) -> C50Error:
    remedies = []
    if any(tree.blending for tree in plan.trees):
        remedies.append(
            f"write `missing heaviest` in the model, or train with {option('missing', 'heaviest')}"
        )
    if plan.outputs.probabilities or plan.outputs.reason:
        remedies.append(f"leave out {option('proba', True)} and {option('reason', True)}")
    remedies.append(
        f"train a smaller model with {option('max_leaves')}, {option('max_rules')} "
        f"or fewer {option('trials')}"
    )
    return C50Error(f"this SQL {excess} that {dialect.product} takes; {'; or '.join(remedies)}")
