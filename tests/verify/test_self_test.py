"""The query that checks itself, in every engine that runs here."""

import re

import pytest
import sqlglot
from sqlglot.optimizer.qualify import qualify

import c50compile
from c50compile.engines.registry import RUNNABLE, opened
from c50compile.model import Model
from c50compile.targets.sql.dialects import DIALECTS
from tests.helpers.cli import run
from tests.helpers.engines import only
from tests.helpers.random_models import KINDS, random_model
from tests.verify.test_scores_and_decisions import SUM, TREE

TEXT = """c50 1
target y: ok, OK, "it's"
input probe: number
input n: integer
input k: category "a\\\\b", "é", "x y"
input flag: boolean
input day: date
input moment: timestamp
missing heaviest
tree {
  probe <= 43.35 {
    k = "é" -> OK (OK 9, ok 1)
    else {
      flag = true -> "it's" ("it's" 7)
      flag = false -> ok (ok 5)
    }
  }
  probe > 43.35 {
    n <= 77 -> ok (ok 11)
    n > 77 {
      day <= 2024-03-01 -> OK (OK 3)
      day > 2024-03-01 {
        moment <= 2024-03-01T12:00:00 -> "it's" ("it's" 2)
        moment > 2024-03-01T12:00:00 -> ok (ok 3)
      }
    }
  }
}
"""
MODEL = c50compile.loads(TEXT)


def differing(dialect, text):
    with opened(DIALECTS[dialect]) as engine:
        engine.forbid_writes()
        result = engine.query(text)
    return [dict(zip(result.columns, row, strict=True)) for row in result.rows]


def spoiled(text, right, wrong):
    """With a fault in the SQL under test, and none in the probes."""
    probes, mark, tested = text.partition("-- The SQL under test.\n")
    assert re.search(right, tested)
    return probes + mark + re.sub(right, wrong, tested)


@pytest.mark.parametrize("options", [{"proba": True, "reason": True}, {"form": "expression"}])
def test_it_returns_no_row_until_a_cut_moves_by_one_double(dialect, options):
    text = MODEL.to_sql(dialect=dialect, self_test=True, **options)
    assert differing(dialect, text) == []
    rows = differing(dialect, spoiled(text, r"43\.35\b|43\.35(?=e0)", "43.35000000000001"))
    assert {row["probe"] for row in rows} == {43.35000000000001}
    assert any(row["prediction"] != row["c50_expected_prediction"] for row in rows)


def test_a_class_in_the_wrong_case_is_caught(dialect):
    text = spoiled(MODEL.to_sql(dialect=dialect, self_test=True), "'OK'", "'ok'")
    assert {row["c50_expected_prediction"] for row in differing(dialect, text)} == {"OK"}


@only("duckdb", "sqlite")
@pytest.mark.parametrize(
    ("right", "wrong"),
    [(r"0\.9(e0)?\b", "0.90001"), ("'leaf_2'", "NULL"), (r"\n\)\n-- The rows", r"\nLIMIT 5\g<0>")],
    ids=["a probability", "a NULL", "lost rows"],
)
def test_other_faults_are_caught(dialect, right, wrong):
    text = MODEL.to_sql(dialect=dialect, self_test=True, proba=True, reason=True)
    assert differing(dialect, spoiled(text, right, wrong))


@only("duckdb", "postgres")
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_model_passes(dialect, kind):
    model = Model(random_model(3, kind))
    proba = not model.definition.schema.target.is_regression
    assert differing(dialect, model.to_sql(dialect=dialect, self_test=True, proba=proba, prefix="m_")) == []


@pytest.mark.parametrize("name", sorted(DIALECTS.keys() - RUNNABLE))
def test_for_the_other_engines_it_is_one_query_with_no_nested_with(name):
    text = MODEL.to_sql(dialect=name, self_test=True, proba=True, reason=True)
    (query,) = sqlglot.parse(text, read=(read := name.replace("sqlserver", "tsql")))
    assert isinstance(query, sqlglot.exp.Select)
    assert len(list(query.find_all(sqlglot.exp.With))) == 1
    # Every name resolves, by that engine's rules for case.
    # sqlglot takes Oracle's named constants for columns.
    without_constants = re.sub(r"BINARY_DOUBLE_[A-Z]+|\bNAN\b", "NULL", text)
    qualify(sqlglot.parse_one(without_constants, read=read), dialect=read, schema={"dual": {"dummy": "text"}})
    own = {step.alias.lower() for step in query.ctes}
    assert {table.name.lower() for table in query.find_all(sqlglot.exp.Table)} <= {*own, "dual"}


def test_a_large_model_has_few_enough_probes_to_paste():
    rules = "\n".join(f"x > {cut} -> {'ab'[cut % 2]}" for cut in range(400, 0, -1))
    model = c50compile.loads(
        f"c50 1\ntarget y: a, b\ninput x: number\nrules first {{\n{rules}\notherwise b\n}}"
    )
    text = model.to_sql(self_test=True)
    assert 150 < int(re.search(r"(\d+) probe rows \(of [\d,]+ possible", text)[1]) <= 200


@pytest.mark.parametrize("option", ["--table=t", "--keep=n", "--form=view", "--connect=sqlite://"])
def test_options_about_a_table_are_refused(option, tmp_path):
    (tmp_path / "m.c50").write_text(TEXT)
    result = run("emit", tmp_path / "m.c50", "--to", "sql", "--self-test", option, status=2)
    assert option.partition("=")[0] in result.stderr


@pytest.mark.parametrize("text", [TREE, SUM], ids=["tree", "sum"])
def test_derived_inputs_decisions_and_factors_are_tested(dialect, text):
    factors = {"factors": 2} if text is TREE else {}
    query = c50compile.loads(text).to_sql(dialect=dialect, self_test=True, proba=True, reason=True, **factors)
    assert differing(dialect, query) == []
    rows = differing(dialect, spoiled(query, r"0\.45(?!\d)", "0.46"))
    assert {row["expected_decision_reason"] for row in rows} == {"deep"}


@only("sqlite")
@pytest.mark.parametrize(
    ("gives", "cut"), [("p_bad", r"0\.3\b"), ("decision", r"0\.45"), ("factor_1", "30000")]
)
def test_an_expression_is_tested_for_the_output_that_it_gives(dialect, gives, cut, tmp_path):
    model, options = c50compile.loads(TREE), {"dialect": dialect, "form": "expression", "gives": gives}
    query = model.to_sql(self_test=True, **options)
    assert differing(dialect, query) == []
    assert f"expected_{gives}" in differing(dialect, spoiled(query, cut, "7"))[0]
    text = model.to_sql(file := tmp_path / "m.sql", **options)
    verification = model.verify(file=file)
    assert verification and verification.results[0].outputs == (gives,)
    file.write_text(re.sub(cut, "7", text))
    assert model.verify(file=file).results[0].difference.output == gives
