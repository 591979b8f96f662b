"""The four dialects whose engines the tests do not start. Each is parsed as its own dialect, held to its
documented limits, and run in DuckDB after translation, which shows that the logic is right but not that the
vendor's engine accepts it. benchmarks/sql_servers.py runs Trino itself."""

import re
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import pytest
import sqlglot
from sqlglot import exp

from c50compile.engines.columns import TableColumn
from c50compile.ir.conditions import Compare, In
from c50compile.ir.model import Definition, Rule, Ruleset
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.trees import Branch, Leaf, Split, Tree
from c50compile.plan.lower import available_outputs
from c50compile.support.errors import C50Error
from c50compile.targets.sql.backend import SqlBackend
from c50compile.targets.sql.dialects import DIALECTS
from c50compile.verify.results import Status
from c50compile.verify.run import verify
from c50compile.verify.sql.runner import SqlRunner
from c50compile.verify.sql.scoring import answers_in, input_columns
from tests.targets.sql import models
from tests.targets.sql.helpers import DISTINCT_KINDS, PENGUINS, assert_passes, engine, random_models, sql

SQLGLOT_NAMES = {
    "sqlserver": "tsql",
    "snowflake": "snowflake",
    "oracle": "oracle",
    "trino": "trino",
}

by_manual = pytest.mark.parametrize("name", SQLGLOT_NAMES)


def parsed(text, name):
    tree = sqlglot.parse_one(text, read=SQLGLOT_NAMES[name])
    assert not tree.find(exp.Command), "sqlglot did not understand the statement"
    return tree


def for_duckdb(node):
    """What sqlglot leaves as it is, and DuckDB spells otherwise."""
    if isinstance(node, exp.Collate):
        return node.this.transform(for_duckdb)  # DuckDB compares bytes unless told not to.
    if isinstance(node, exp.Is) and node.expression.name.upper() == "NAN":
        return exp.func("isnan", node.this)
    if isinstance(node, exp.DataType) and node.is_type("bit"):
        return exp.DataType.build("int")
    if isinstance(node, exp.Join) and node.this.args.get("cross_apply"):
        lateral = exp.Lateral(this=node.this.this.transform(for_duckdb), alias=node.this.args.get("alias"))
        return exp.Join(this=lateral, kind="CROSS")
    if isinstance(node, exp.Add) and any(
        isinstance(side, exp.National) or side.name == "NCHAR" for side in node.iter_expressions()
    ):
        return exp.DPipe(
            this=node.this.transform(for_duckdb), expression=node.expression.transform(for_duckdb)
        )
    if isinstance(node, exp.Anonymous) and node.name == "NCHAR":
        return exp.func("chr", *node.expressions)
    if isinstance(node, exp.Anonymous) and node.name == "UNISTR":
        return exp.Literal.string(
            bytes.fromhex(node.expressions[0].name.replace("\\", "")).decode("utf-16-be")
        )
    return node


class Translated(SqlRunner):
    def started(self, path, schema):
        tree = parsed(path.read_bytes().decode(), self.dialect.name).transform(for_duckdb)
        return nullcontext(partial(self.score, tree, schema))

    def score(self, tree, schema, rows):
        with engine("duckdb") as database:
            numbers = TableColumn("c50_row_number", "whole", range(len(rows)))
            database.load("data", [*input_columns(schema, [self.stored(row) for row in rows]), numbers])
            database.query("CREATE TEMPORARY TABLE dual AS SELECT 1 AS dummy")
            for name, type in (("is_double", "DOUBLE"), ("is_boolean", "BOOLEAN")):
                database.query(f"CREATE TEMPORARY MACRO {name}(x) AS variant_typeof(x) = '{type}'")
            database.query(f"SET integer_division = {self.dialect.name in ('sqlserver', 'trino')}")
            result = database.query(tree.sql("duckdb", comments=False))
        at = result.columns.index(numbers.name)
        result.rows.sort(key=lambda row: row[at])
        return answers_in(result, schema, "translated")

    def stored(self, row):
        """SQL Server has no NaN, and Oracle no empty string."""
        lacks = {"sqlserver": lambda value: value != value, "oracle": lambda value: value == ""}
        return tuple(None if lacks.get(self.dialect.name, lambda _: False)(value) else value for value in row)


def fits(model, name):
    """Oracle allows fewer signs in names, and its arithmetic on dates has no translation."""
    inputs, forbidden = model.schema.inputs, DIALECTS[name].names.forbidden
    if name == "oracle" and any(input.kind in (Kind.DATE, Kind.TIMESTAMP) for input in inputs):
        return False
    return forbidden is None or not any(re.search(forbidden, input.name) for input in inputs)


@pytest.mark.long
@by_manual
@pytest.mark.parametrize("kind", DISTINCT_KINDS)
def test_translated_runs(name, kind):
    model = next(model for model in random_models(kind, 30) if fits(model, name))
    assert_passes(model, Translated(SqlBackend(name)), probes=100)


def test_oracles_dates_parse():
    inputs = (Input("day", Kind.DATE), Input("moment", Kind.TIMESTAMP))
    for input in inputs:
        cut = input.decode(0)
        branches = (Branch(Compare(input.name, "<=", cut), 1), Branch(Compare(input.name, ">", cut), 2))
        tree = Tree((Split(input.name, branches), Leaf(0, (3.0, 0.0)), Leaf(1, (0.0, 2.0))))
        model = Definition(Schema(Target("y", ("p", "q")), inputs), tree)
        assert isinstance(parsed(sql(model, "oracle"), "oracle"), exp.Select)


@by_manual
@pytest.mark.parametrize("kind", ["tree", "voting rules", "boosted trees"])
def test_the_other_forms_parse(name, kind):
    model = {
        "tree": PENGUINS,
        "voting rules": models.many_rules(9, 3),
        "boosted trees": models.boosted(3, 4),
    }[kind]
    assert isinstance(parsed(sql(model, name, view="v"), name), exp.Create)
    assert isinstance(parsed(f"SELECT {sql(model, name, form='expression')} FROM birds", name), exp.Select)


@by_manual
def test_verify_never_passes_an_engine_that_it_did_not_run(name):
    verification = verify(PENGUINS, [SqlBackend(name)], library=False)
    assert not verification.passed
    assert verification.results[0].status is Status.NOT_CHECKED


def deepest_case(text):
    """COALESCE and NULLIF are CASEs to SQL Server."""
    depths, brackets = [0], []
    previous = ""
    for token in sqlglot.tokenize(text, read="tsql"):
        word = token.text.upper()
        if word == "(":
            brackets.append(previous in ("COALESCE", "NULLIF"))
        opens, closes = (
            word == "CASE" or (word == "(" and brackets[-1]),
            word == "END" or (word == ")" and brackets.pop()),
        )
        depths.append(depths[-1] + opens - closes)
        previous = word
    return max(depths)


@pytest.mark.long
@pytest.mark.parametrize(
    "make",
    [
        lambda: models.deep(1500),
        lambda: models.balanced(4096),
        lambda: models.balanced(256, "blend"),
        lambda: models.many_rules(720, 26, "c50"),
        lambda: models.boosted(3, 200, classes=3),
    ],
)
def test_sql_server_nests_case_ten_deep_at_most(make):
    model = make()
    everything = available_outputs(model)
    for options in ({"form": "expression"}, {"proba": True, "reason": everything.reason}):
        assert 1 <= deepest_case(sql(model, "sqlserver", **options)) <= 10


def test_sql_server_takes_254_arguments_to_greatest():
    tree = parsed(sql(models.many_rules(300, 300), "sqlserver"), "sqlserver")
    assert 1 < max(len(call.expressions) + 1 for call in tree.find_all(exp.Greatest)) <= 254


def test_oracle_takes_1000_items_in_a_list():
    levels = tuple(f"v{number}" for number in range(2500))
    schema = Schema(Target("y", ("p", "q")), (Input("x", Kind.CATEGORY, levels),))
    model = Definition(schema, Ruleset((Rule(In("x", levels[:2100]), 1),), Leaf(0), "first"))
    assert [len(test.expressions) for test in parsed(sql(model, "oracle"), "oracle").find_all(exp.In)].count(
        1000
    ) == 2
    assert_passes(model, Translated(SqlBackend("oracle")))


@pytest.mark.parametrize("name", ["bigquery", "trino"])
def test_a_megabyte_is_the_most_text(name):
    assert len(sql(models.bushy(1300), name).encode()) < 1_000_000
    with pytest.raises(C50Error, match="more than the 1,0"):
        sql(models.bushy(6000, classes=20, missing="heaviest"), name, proba=True)


def test_snowflake_has_no_limit_on_text():
    assert len(sql(models.bushy(6000, classes=20, missing="heaviest"), "snowflake", proba=True)) > 2**20


@pytest.mark.parametrize("name", ["snowflake", "oracle"])
def test_names_are_in_capitals_where_the_engine_puts_them_so(name):
    text = sql(PENGUINS, name, table="zoo.birds", keep=["id"], column={"bill": '"bill"'})
    columns = {column.name for column in parsed(text, name).find_all(exp.Column) if column.table == "t"}
    assert columns - {"*"} == {"ID", "ISLAND", "bill", "flipper length"}
    assert '"ZOO"."BIRDS"' in text and 'AS "PREDICTION"' in text


def test_an_expression_for_sql_server_nests_one_level_of_subqueries():
    tree = parsed(
        f"SELECT {sql(models.boosted(10, 8, classes=3), 'sqlserver', form='expression')}", "sqlserver"
    )
    assert max(sum(1 for _ in selects_around(select)) for select in tree.find_all(exp.Select)) == 2


def selects_around(node):
    while node := node.find_ancestor(exp.Select):
        yield node


@pytest.mark.parametrize("missing", ["heaviest", "blend"])
def test_an_expression_for_snowflake_stays_short(missing):
    model = replace(models.boosted(3, 10, classes=3), missing=missing)
    assert len(sql(model, "snowflake", form="expression")) < 250_000
