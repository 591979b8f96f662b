"""The whole text: a SELECT, a view or a bare expression, fitted to the engine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from c50compile import __version__
from c50compile.ir.schema import level_text
from c50compile.plan.plan import CommitteePlan, Plan, refuse_collisions
from c50compile.plan.rules import Vote, checks
from c50compile.support import phrasing
from c50compile.support.errors import C50Error
from c50compile.support.progress import log
from c50compile.support.templates import render
from c50compile.targets.sql.dialect import Dialect
from c50compile.targets.sql.layout import comment, finished, indented, joined, listed
from c50compile.targets.sql.naming import (
    as_stored,
    output_names,
    refuse_unfit_columns,
    rows_to_score,
    table_name,
)
from c50compile.targets.sql.outputs import outputs
from c50compile.targets.sql.readers import Readers, column_of, misreading
from c50compile.targets.sql.scopes import Context, Inline, Joins, Steps, pairs
from c50compile.targets.sql.spelling import Spelling

# Sizes, in forks and rules' tests.
_TINY = 20  # Up to here the plainest shape is kept, whatever its speed.
_READABLE = 200  # Up to here there are comments, spaces and telling names.
_BLEND_FACTOR = 3  # How much more there is to compile for a test if rows can be blended.
_LARGE_QUERY = 50_000  # Characters.
_MOST_LISTED = 60


@dataclass(frozen=True)
class Request:
    form: str
    table: str
    where: str | None
    keep: Sequence[str]
    view: str


def statement(plan: Plan, dialect: Dialect, request: Request) -> str:
    writer = _Writer(plan, dialect, request)
    body = writer.expression() if request.form == "expression" else writer.select()
    text = render("sql/model.sql.j2", version=__version__, body=body, **writer.header())
    text = finished(text, dialect.operators.long_part)
    _refuse_oversize(plan, dialect, len(text.encode()), writer.context.widest + len(writer.names))
    return text


class _Writer:
    def __init__(self, plan: Plan, dialect: Dialect, request: Request) -> None:
        stored = as_stored(dialect, plan.schema)
        names = [(plan.schema.inputs[at].name, stored.inputs[at].name) for at in plan.tested]
        self.notices = [
            f"{dialect.product} ignores case, so the input {name!r} is read from the column {column!r}"
            for name, column in names
            if name != column
        ]
        for notice in self.notices:
            log.warning("%s", notice)
        plan = replace(plan, schema=stored)
        self.plan, self.dialect, self.request = plan, dialect, request
        self.tested = [plan.schema.inputs[position] for position in plan.tested]
        refuse_unfit_columns(dialect, [*(input.name for input in self.tested), *request.keep])
        self.names = output_names(dialect, plan.outputs.column_names(plan.schema))
        self.columns = [*(input.name for input in plan.schema.inputs), plan.schema.target.name]
        self.blends, tests = any(tree.blending for tree in plan.trees), _size(plan)
        self.is_tuned = dialect.is_vectorised and tests > _TINY
        self.spelling = Spelling(dialect, readable=tests <= _READABLE)
        self.context = Context(
            self.spelling,
            [*self.columns, *request.keep, *self.names],
            heavy=tests * (_BLEND_FACTOR if self.blends else 1) > dialect.limits.light_size,
        )

    def header(self) -> dict[str, object]:
        plan, target = self.plan, self.plan.schema.target
        reads = phrasing.listed([f"{i.name} ({i.kind})" for i in self.tested], _MOST_LISTED)
        answers = phrasing.listed([level_text(label) for label in target.classes], _MOST_LISTED) or "a number"
        is_view = self.request.form == "view"
        return {
            "dialect": self.dialect.name,
            "fingerprint": plan.fingerprint,
            "predicts": comment(f"Predicts {target.name}: {answers}"),
            "reads": comment(f"Reads: {reads or 'nothing'}"),
            "notices": list(map(comment, self.notices)),
            "checks": self.dialect.checks and not all(input.is_text for input in self.tested),
            "blends": self.blends,
            "view": table_name(self.spelling, self.request.view, "--view") if is_view else None,
        }

    def _readers(self, *, qualified: bool, lenient: bool = False) -> Readers:
        return Readers.of_columns(self.spelling, self.plan.schema, qualified=qualified, lenient=lenient)

    def _checked(self, prediction: str, *, qualified: bool) -> str:
        """Text such as 1,234 or $5 must not pass for some other number, or for a gap."""
        columns = ((input, column_of(self.spelling, input, qualified=qualified)) for input in self.tested)
        tests = [test for input, column in columns if (test := misreading(self.spelling, input, column))]
        if not tests or self.dialect.checks is None:
            return prediction
        return self.dialect.checks.checked.format(failures=indented(joined(tests, "OR", "\n")), x=prediction)

    def expression(self) -> str:
        if len(self.names) > 1:
            raise C50Error(
                "an expression has one value; leave out --proba and --reason, or use --form select"
            )
        readers = self._readers(qualified=False)
        (prediction,) = Inline(self.context).apart(lambda scope: outputs(self.plan, scope, readers))
        return self._checked(prediction, qualified=False)

    def select(self) -> str:
        keep, staging = self.request.keep, self.dialect.staging
        # An output would hide a column from the model even if that column is not kept.
        refuse_collisions(self.names, [*keep, *(i.name for i in self.tested)] if keep else self.columns)
        kept = ", ".join(f"t.{self.spelling.name(column)}" for column in keep) or "t.*"
        queries: list[tuple[str, str]] = []
        joins: list[str] = []
        if staging.step is None and staging.subquery is not None:
            values, joins = self._in_sqlite()
        else:
            steps = Steps(self.context)
            readers = self._readers(qualified=True, lenient=staging.subquery is None)
            if staging.subquery is None:
                readers = readers.filled(steps) if self.is_tuned else readers.bound(steps)
            values = [
                steps.finished(value) for value in outputs(self.plan, steps, readers, by_key=self.is_tuned)
            ]
            if staging.step is not None:
                joins = steps.joins()
            elif steps.steps:
                queries = [(self.context.fresh_name("step"), pairs(step)) for step in steps.steps]
                private = ", ".join(binding.name for step in steps.steps for binding in step)
                kept += "" if keep else f" {staging.without} ({private})"
        values[0] = self._checked(values[0], qualified=True)
        named = listed(
            f"{value} AS {self.spelling.name(name)}" for value, name in zip(values, self.names, strict=True)
        )
        text = render(
            "sql/select.sql.j2",
            rows=rows_to_score(self.spelling, self.request.table, self.request.where),
            alias=self.dialect.table_alias,
            queries=queries,
            kept=kept,
            outputs=named,
            joins=joins,
        )
        return (text + self.dialect.large_query_suffix * (len(text) > _LARGE_QUERY)).rstrip("\n")

    def _in_sqlite(self) -> tuple[list[str], list[str]]:
        """Beside the table it can only look constants up. Anything more is done in a subquery."""
        plan, scope, readers = self.plan, Joins(self.context), self._readers(qualified=True)
        counts_votes = isinstance(plan.last, CommitteePlan) or any(isinstance(s, Vote) for s in plan.stages)
        if counts_votes:
            return scope.apart(lambda inner: outputs(self.plan, inner, readers)), scope.clauses
        return outputs(self.plan, scope, readers), scope.clauses


def _size(plan: Plan) -> int:
    rules = (rule for ruleset in plan.rulesets for rule in ruleset.rules)
    forks = sum(len(fork.branches) - 1 for tree in plan.trees for fork in tree.route.nodes)
    blends = sum(len(tree.blending.nodes) for tree in plan.trees if tree.blending)
    return sum(1 for rule in rules for _ in checks(rule.predicate)) + max(forks, blends // 2)


def _refuse_oversize(plan: Plan, dialect: Dialect, size: int, columns: int) -> None:
    limits = dialect.limits
    if limits.text_bytes is not None and size > limits.text_bytes:
        excess = f"is {size:,} bytes, {size - limits.text_bytes:,} more than the {limits.text_bytes:,}"
    elif limits.columns is not None and columns > limits.columns:
        excess = f"needs {columns:,} columns, {columns - limits.columns:,} more than the {limits.columns:,}"
    else:
        return
    remedies = []
    if any(tree.blending for tree in plan.trees):
        remedies.append("write `missing heaviest` in the model, or train with --missing heaviest")
    if plan.outputs.probabilities or plan.outputs.reason:
        remedies.append("leave out --proba and --reason")
    remedies.append("train a smaller model with --max-leaves, --max-rules or fewer --trials")
    raise C50Error(f"this SQL {excess} that {dialect.product} takes; {'; or '.join(remedies)}")
