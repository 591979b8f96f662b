"""Training on a table that stays in its engine."""

import logging
import re
import time
from itertools import combinations

import duckdb
import numpy as np
import pytest

import c50compile
from c50compile.data.options import ReadOptions
from c50compile.data.reading import read_labelled
from c50compile.engines.queries import read_query
from c50compile.engines.sampling import Sampler
from c50compile.engines.stored import in_database, of_relation
from c50compile.ir.model import Committee, Ruleset
from c50compile.ir.size import size_of
from c50compile.ir.trees import Leaf, Tree
from c50compile.optimise.sampled.counting import counted_exactly
from c50compile.scoring.flow import arrivals
from c50compile.support.errors import C50Error
from tests.helpers.cli import run
from tests.helpers.engines import connectable, dialect, only, stock  # noqa: F401
from tests.helpers.warehouse import COLUMNS, ctrl_c_after, customers, values_of

LARGE, FRESH = customers(20_000, seed=1), customers(5000, seed=2)
RISK = {"ignore": ["spend", "w"], "memory": 1}


def relation(frame=LARGE):
    return duckdb.connect().from_df(frame)


def assert_counts_are_the_tables(model, frame=LARGE):
    """Of its first tree or ruleset, by sending the rows through it in memory."""
    definition = model.definition
    dataset, part = read_labelled(frame, definition.schema), next(definition.parts())
    lines = part.nodes if isinstance(part, Tree) else part.rules
    reached = np.zeros(len(lines) + 1)
    for _, _, found, shares in arrivals(definition, dataset.table, [0]):
        reached += np.bincount(found, shares, len(reached))
    if isinstance(part, Ruleset):
        stated = [rule.cover for rule in lines]
    else:
        stated = [sum(node.counts) if isinstance(node, Leaf) else 0 for node in lines]
    assert stated == reached[:-1].tolist()


@connectable
def test_a_table_that_fits_gives_its_files_model(dialect, stock, tmp_path):  # noqa: F811
    rows = LARGE[:400].drop(columns="owns").assign(region=lambda f: f.region.replace("east", 'a,"b"\nc'))
    rows.to_csv(tmp_path / "rows.csv", index=False)
    url = stock(COLUMNS.replace("owns BOOLEAN, ", ""), values_of(rows))
    options = ["--target", "risk", "--ignore", "spend", "--weight", "w"]
    there = run("train", "--connect", url, "--table", "stock", *options)
    assert there.stdout == run("train", tmp_path / "rows.csv", *options).stdout
    assert "sample" not in there.stderr


@connectable
def test_a_larger_table_is_sampled_and_a_seed_repeats_it(dialect, stock):  # noqa: F811
    rows = LARGE[:8000]
    table = ["--connect", stock(COLUMNS, values_of(rows)), "--table", "stock", "--memory", 1]
    options = ["--target", "risk", "--ignore", "spend", "--ignore", "w", "--max-leaves", 12]
    first, again, other = (run("train", *table, *options, "--seed", seed) for seed in (1, 1, 2))
    assert first.stdout == again.stdout != other.stdout
    assert re.search(
        r"(?s)8,000 rows do not fit in 1 MB.*pass 1.*pass 2.*last pass.*from 8,000 rows", first.stderr
    )
    model = c50compile.loads(first.stdout)
    assert size_of(model.definition).leaves <= 12
    assert_counts_are_the_tables(model, rows)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"algorithm": "c45", "max_depth": 6},
        {"algorithm": "id3", "max_leaves": 60},
        {"algorithm": "cart", "prune_folds": 2},
        {"algorithm": "cart", "monotone": {"debt": "up"}, "prune_folds": 2},
        {"algorithm": "chaid"},
        {"algorithm": "prism", "max_rules": 40},
        {"algorithm": "compact", "max_leaves": 16},
        {"algorithm": "scorecard"},
        {"algorithm": "segments"},
        {"rules": True},
        {"trials": 3},
    ],
    ids=str,
)
def test_every_learner_gives_the_whole_tables_counts_and_about_its_error(options):
    model = c50compile.train(relation(), "risk", **RISK, **options)
    assert_counts_are_the_tables(model)
    assert c50compile.loads(str(model)) == model
    assert isinstance(model.definition.body, Committee) == ("trials" in options)
    whole = c50compile.train(LARGE, "risk", ignore=RISK["ignore"], **options)
    assert model.evaluate(FRESH).error < whole.evaluate(FRESH).error + 0.03


def test_regression_takes_the_whole_tables_means():
    options = {"ignore": ["risk", "w"], "algorithm": "cart", "alpha": 0, "max_leaves": 20}
    model = c50compile.train(relation(), "spend", memory=1, **options)
    assert_counts_are_the_tables(model)
    means = LARGE.spend.groupby(model.reason(LARGE)).transform("mean")
    assert model.predict(LARGE) == pytest.approx(means.to_numpy(), abs=1e-5)
    assert (
        model.evaluate(FRESH).error < 1.03 * c50compile.train(LARGE, "spend", **options).evaluate(FRESH).error
    )


def test_a_limit_on_rows_counts_those_of_the_table():
    model = c50compile.train(
        relation(), "risk", **RISK, algorithm="cart", alpha=0, min_leaf=1000, max_leaves=16
    )
    sizes = [sum(node.counts) for node in model.definition.body.nodes if isinstance(node, Leaf)]
    assert 1000 <= min(sizes) < 2000


def test_small_leaves_stay_where_there_is_no_noise():
    rows = duckdb.sql("SELECT n + 0.5 AS x, n < 9000 OR n >= 19600 AS y FROM range(20000) t(n)")
    assert c50compile.train(rows, "y", memory=1, max_leaves=3).evaluate(rows).error < 0.001


@only("postgres")
def test_more_rules_are_counted_than_a_query_has_columns(dialect, stock):  # noqa: F811
    rules = "\n".join(
        f"debt > {at / 30} and income > {at % 90} -> bad (cover 9, correct 8)" for at in range(1700)
    )
    inputs = "input debt: number\ninput income: number"
    model = c50compile.loads(
        f"c50 2\ntarget risk: bad, good\n{inputs}\nrules vote {{\n{rules}\notherwise good\n}}"
    )
    rows = LARGE[:200]
    url = stock(COLUMNS, values_of(rows))
    with in_database(url, "stock") as table:
        counted, _ = counted_exactly(model.definition, table, ReadOptions())
    assert counted == model.refit(rows).definition
    assert str(model.evaluate(connect=url, table="stock")) == str(model.evaluate(rows))


def test_each_seed_draws_its_own_even_sample():
    with of_relation(
        duckdb.sql("SELECT n::DOUBLE + 0.5 AS x, n % 2 = 0 AS y FROM range(20000) t(n)")
    ) as table:
        samples = [Sampler(table, "y", ReadOptions(), seed).sample(2000) for seed in range(6)]
    for sample in samples:
        assert sample.row_count == pytest.approx(2000, abs=20)
        assert sample.answers.mean() == pytest.approx(0.5, abs=0.01)
    for one, other in combinations(samples, 2):
        assert len(np.intersect1d(one.table.columns[0], other.table.columns[0])) < 400


@connectable
@pytest.mark.parametrize(("type", "common", "rare"), [("VARCHAR(9)", "'a'", "'é b'"), ("INTEGER", 1, 2)])
def test_a_sample_has_its_size_and_every_row_of_a_rare_class(dialect, stock, type, common, rare):  # noqa: F811
    rows = ", ".join(f"({at}.5, {rare if at % 400 == 7 else common})" for at in range(2000))
    tree = f"tree {{\nx <= 1000 or x is missing -> {common}\nx > 1000 -> {common}\n}}"
    top = c50compile.loads(
        f"c50 2\ntarget y: {common}, {rare}\ninput x: number\n{tree}".replace("'", '"')
    ).definition
    with in_database(stock(f"x DOUBLE PRECISION, y {type}", rows), "stock") as table:
        sampler = Sampler(table, "y", ReadOptions(), 0)
        sample = sampler.sample(200)
        under = sampler.sample_under(top, [2], 0.2, 200)
    assert (sample.row_count, under.row_count) == pytest.approx((200, 200), rel=0.2)
    assert under.table.columns[0].min() > 1000
    assert np.count_nonzero(sample.answers) == 5
    assert np.average(sample.answers, weights=sample.weights) == pytest.approx(5 / 2000, rel=0.3)


def test_a_rare_class_is_kept_whole_and_frequencies_are_counted():
    rows = LARGE.assign(risk=np.where(LARGE.debt > 59.8, "fraud", LARGE.risk))
    model = c50compile.train(relation(rows), "risk", **RISK, class_weights="balanced", max_leaves=8)
    assert set(model.predict(rows[rows.risk == "fraud"])) == {"fraud"}
    counted = c50compile.train(relation(), "risk", ignore=["spend"], frequency="w", memory=1, max_leaves=8)
    assert list(counted.definition.body.counts[0]) == LARGE.groupby("risk").w.sum().tolist()


def test_parquet_goes_through_duckdb_only_if_it_does_not_fit(tmp_path, caplog):
    LARGE.to_parquet(tmp_path / "rows", partition_cols=["w"])
    options = {"ignore": ["spend", "w"], "max_leaves": 8}
    with caplog.at_level(logging.INFO, "c50compile"):
        whole = c50compile.train(tmp_path / "rows", "risk", **options)
        assert c50compile.train(tmp_path / "rows", "risk", memory=100, **options) == whole
        assert "samples" not in "\n".join(caplog.messages)
        assert_counts_are_the_tables(c50compile.train(tmp_path / "rows", "risk", memory=1, **options))
        assert "samples" in "\n".join(caplog.messages)
    with pytest.raises(C50Error, match="needs all the rows in memory"):
        c50compile.train(tmp_path / "rows", "risk", memory=1, flash_budget=900)


@connectable
def test_ctrl_c_cancels_the_running_query(dialect, stock):  # noqa: F811
    url = stock(COLUMNS, values_of(LARGE[:300]))
    never = "a.debt * b.debt - c.debt * d.debt + e.debt = 0.12345"
    endless = f"(SELECT a.* FROM stock a, stock b, stock c, stock d, stock e WHERE {never})"
    with ctrl_c_after(1):
        result = run("train", "--connect", url, "--table", endless, "--target", "risk", status=130)
    assert (result.stdout, result.stderr.strip()) == ("", "interrupted")
    running = {
        "postgres": "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query ~ 'stock [e]'",
        "mysql": "SELECT count(*) FROM information_schema.processlist WHERE info REGEXP 'stock [e]'",
    }
    if dialect in running:
        assert any(not read_query(url, running[dialect])[0][0].as_py() or time.sleep(0.1) for _ in range(50))
