"""What a reviewer sees. After a change of shape, delete the files in expected/ that end in .sql, run this,
and read the new ones."""

import re
from pathlib import Path

import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import c50compile
from c50compile import __version__
from c50compile.language.parser import parse
from c50compile.plan.lower import available_outputs, lower
from c50compile.targets.sql.backend import SqlBackend
from c50compile.targets.sql.dialects import DIALECTS
from c50compile.verify.subjects import Subject
from tests.helpers import large_models
from tests.helpers.cli import ROOT
from tests.targets.sql import models
from tests.targets.sql.helpers import assert_passes, sql

EXPECTED = Path(__file__).parent / "expected"
ROUTED = ("tree", "rules", "committee", "decision", "sum")


def model_named(name):
    return parse((EXPECTED / f"{name}.c50").read_text(encoding="utf-8"))


def with_every_output(model, dialect):
    return SqlBackend(dialect).text(lower(model, available_outputs(model), "f00d"))


@pytest.mark.parametrize(
    ("name", "dialect"),
    [
        *((name, "postgres") for name in (*ROUTED, "blend", "scorecard")),
        *(("tree", name) for name in ("duckdb", "sqlite", "mysql")),
    ],
    indirect=["dialect"],
)
def test_small_models_read_as_they_did_and_are_right(name, dialect):
    model, file = model_named(name), EXPECTED / f"{name}.{dialect}.sql"
    text = with_every_output(model, dialect).replace(__version__, "VERSION", 1)
    if not file.exists():
        file.write_text(text, encoding="utf-8")
        pytest.fail(f"{file} is new; read it")
    assert text == file.read_text(encoding="utf-8")
    assert_passes(model, Subject(SqlBackend(dialect), file))


@pytest.mark.parametrize("name", DIALECTS)
@pytest.mark.parametrize("kind", ROUTED)
def test_a_routed_model_has_no_lambda_and_no_volatile_function(name, kind):
    text = with_every_output(model_named(kind), name) + sql(model_named(kind), name, form="expression")
    assert not re.search(
        r"->| FOR |lambda|clock_timestamp|random|rand\(", re.sub("--.*", "", text), re.IGNORECASE
    )


@pytest.mark.parametrize("name", DIALECTS)
def test_a_tree_has_about_two_lines_for_each_branch(name):
    branches = 2 * 299
    text = sql(models.bushy(300, classes=3, missing="heaviest"), name, proba=True, reason=True)
    assert branches < len(text.splitlines()) < 2 * branches


@pytest.mark.parametrize("name", DIALECTS)
@pytest.mark.parametrize(
    "make",
    [
        lambda: models.bushy(200, classes=26, missing="heaviest"),
        lambda: models.deep(200),
        lambda: models.many_rules(60, 26),
        lambda: models.boosted(3, 8, classes=26),
    ],
)
def test_no_line_is_over_160_characters(name, make):
    assert max(map(len, with_every_output(make(), name).splitlines())) <= 160


def test_counts_stand_apart_from_classes_that_are_numbers():
    text = (EXPECTED / "tree.c50").read_text(encoding="utf-8")
    for number, label in enumerate(("Adelie", "Chinstrap", "Gentoo")):
        text = text.replace(label, str(number))
    assert re.search(r"-- \d: \d+, \d: \d+\n", sql(parse(text), "postgres"))


def test_the_header_keeps_each_input_beside_its_type():
    text = sql(large_models.bushy_trees(1, 200, numbers=25, missing="heaviest"), "postgres")
    assert "(number),\n-- x" in text and "\n-- (" not in text


def test_duckdb_compares_a_level_once_where_many_trees_test_it():
    inputs = pd.read_csv(ROOT / "examples" / "penguins.csv").dropna()
    coding = make_column_transformer(
        (OneHotEncoder(), ["island", "species"]), ("passthrough", ["body_mass_g"])
    )
    booster = make_pipeline(coding, GradientBoostingClassifier(n_estimators=12, random_state=0))
    model = c50compile.from_sklearn(booster.fit(inputs, inputs["sex"])).definition
    text = sql(model, "duckdb")
    assert text.count("= 'Gentoo'") == 1 and text.count("WHEN c50_species_is_Gentoo ") > 1
    assert_passes(model, SqlBackend("duckdb"))
    assert_passes(model, SqlBackend("duckdb", form="expression"))


def test_an_input_that_is_never_tested_is_never_named():
    assert "body_mass_g" in model_named("tree").schema.positions
    assert "body_mass_g" not in with_every_output(model_named("tree"), "postgres")
