"""What an engine counts gives the figures that the rows give in memory."""

import logging
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pytest

import c50compile
from c50compile.engines import stored
from c50compile.engines.queries import read_query
from c50compile.support.errors import C50Error
from tests.helpers.cli import run
from tests.helpers.engines import connectable, only
from tests.helpers.warehouse import COLUMNS, assert_close, ctrl_c_after, customers, values_of

OLD = customers(600, seed=1)
NEW = customers(500, seed=2, regions=("north", "south", "east", "West", "west", "moon"))
NEW.loc[::50, "risk"] = None
POLICY = """c50 2
target risk: bad, good
input income: number
input debt: number
input region: category north, south
derive ratio = debt / income
decide approve, refer {
  ratio > 0.7 or region = south -> refer
  probability bad >= 0.4 and debt > 10 -> refer
  otherwise approve
}
tree {
  ratio <= 0.5 -> good (bad 10, good 90)
  ratio > 0.5 -> bad (bad 40, good 20)
}
"""
KINDS = {
    "tree": {},
    "blend": {"missing": "blend"},
    "soft": {"soft_thresholds": True, "missing": "blend"},
    "rules": {"rules": True},
    "boosted": {"trials": 3, "early_stopping": False},
    "weighted": {"algorithm": "cart", "class_weights": "balanced", "max_leaves": 6},
}


@cache
def model_of(kind):
    if kind == "policy":
        return c50compile.loads(POLICY)
    if kind == "regression":
        return c50compile.train(OLD, "spend", ignore=["risk", "w"], algorithm="cart", alpha=0, max_leaves=9)
    return c50compile.train(OLD, "risk", ignore=["spend", "w"], **KINDS[kind])


def relation(frame=NEW):
    return duckdb.connect().from_df(frame)


@pytest.mark.parametrize("kind", [*KINDS, "policy", "regression"])
def test_every_command_gives_the_figures_of_memory(kind, caplog):
    model, rows = model_of(kind), relation()
    assert_close(model.evaluate(rows).as_dict(), model.evaluate(NEW).as_dict())
    assert_close(model.evaluate(rows, weight="w").as_dict(), model.evaluate(NEW, weight="w").as_dict())
    assert_close(model.evaluate(rows, frequency="w").as_dict(), model.evaluate(NEW, frequency="w").as_dict())
    assert_close(model.monitor(rows).as_dict(), model.monitor(NEW).as_dict())
    assert_close(model.monitor(rows, relation(OLD)).as_dict(), model.monitor(NEW, OLD).as_dict())
    said = []
    for data in (rows, NEW):
        caplog.clear()
        with caplog.at_level(logging.INFO, "c50compile"):
            said.append(
                (str(refitted := model.refit(data)), [m for m in caplog.messages if "unseen" not in m])
            )
    assert said[0] == said[1]
    for other in (refitted, *([model_of("tree")] if kind in ("weighted", "policy") else [])):
        there, here = (model.diff(other, data).as_dict() for data in (rows, NEW))
        if kind == "soft":  # Its examples are taken from the rows.
            del there["regions"], here["regions"]
        assert_close(there, here)


@pytest.mark.parametrize("kind", ["tree", "policy", "regression"])
def test_the_report_differs_only_in_what_it_says_of_the_inputs(kind):
    def sections(data):
        page = re.sub(
            r"(\.\d{4})\d+", r"\1", model_of(kind).report(data)
        )  # A last digit may round otherwise.
        found = dict(re.findall(r'<section id="([\w-]+)"(.*?)</section>', page, re.S))
        del found["inputs"]
        return found

    assert sections(relation()) == sections(NEW) != sections(None)


@connectable
def test_the_commands_take_a_table(dialect, stock, tmp_path):
    table = ["--connect", stock(COLUMNS, values_of(NEW)), "--table", "stock"]
    NEW.to_csv(tmp_path / "new.csv", index=False)
    for kind in ("blend", "rules", "policy", "regression"):
        model_of(kind).save(file := tmp_path / f"{kind}.c50")
        for command in ("evaluate", "monitor", "refit"):
            there, here = (run(command, file, *data, status=None) for data in (table, [tmp_path / "new.csv"]))
            assert (there.stdout, there.exit_code) == (here.stdout, here.exit_code), there.stderr
            assert there.stdout
    files = tmp_path / "blend.c50", tmp_path / "policy.c50"
    there, here = (run("diff", *files, *data, status=1).stdout for data in (table, [tmp_path / "new.csv"]))
    assert there == here
    assert "Results on 490 rows" in run("report", files[0], *table).stdout
    assert "the 500 rows of the baseline" in run("monitor", files[0], *table, "--baseline", "stock").stdout


def test_unseen_categories_are_warned_of(caplog):
    model_of("tree").monitor(relation())
    assert f'"region" has an unseen category in {NEW.region.isin(["West", "moon"]).sum()} rows' in "\n".join(
        caplog.messages
    )


@pytest.mark.parametrize("step", [{"grow": True}, {"improve": True}, {"flash_budget": 900}], ids=str)
def test_a_refit_that_needs_the_rows_refuses_a_table(step):
    with pytest.raises(C50Error, match="needs the rows themselves"):
        model_of("tree").refit(connect="sqlite:///absent.db", table="new", **step)


def test_a_connection_serves_with_a_dialect():
    with closing(sqlite3.connect(":memory:")) as connection:
        NEW.to_sql("new", connection, index=False)
        found = model_of("tree").evaluate(connection, table="new", dialect="sqlite")
        assert_close(found.as_dict(), model_of("tree").evaluate(NEW).as_dict())
        with pytest.raises(C50Error, match="needs both"):
            model_of("tree").evaluate(connection, table="new")
        with pytest.raises(C50Error, match="SQLite says: no such table"):
            model_of("tree").evaluate(connection, table="old", dialect="sqlite")


def test_a_connection_may_give_its_rows_as_dicts():
    with closing(sqlite3.connect(":memory:")) as connection:
        NEW.to_sql("new", connection, index=False)
        connection.row_factory = lambda cursor, row: dict(sqlite3.Row(cursor, row))
        found = model_of("tree").evaluate(connection, table="new", dialect="sqlite")
    assert_close(found.as_dict(), model_of("tree").evaluate(NEW).as_dict())


def test_a_duckdb_connection_shows_its_temporary_tables():
    connection = duckdb.connect().register("new", NEW)
    found = model_of("tree").evaluate(connection, table="new", dialect="duckdb")
    assert_close(found.as_dict(), model_of("tree").evaluate(NEW).as_dict())


@pytest.mark.parametrize("way", ["relation", "connection"])
def test_ctrl_c_stops_duckdb_and_leaves_it_usable(way):
    endless = "SELECT n::DOUBLE income, 1.0 debt, 'north' region, 'bad' risk FROM range(10000000000) t(n)"
    model, connection = (
        model_of("policy"),
        duckdb.default_connection() if way == "relation" else duckdb.connect(),
    )
    with pytest.raises(KeyboardInterrupt), ctrl_c_after(0.5):
        if way == "relation":
            model.evaluate(connection.sql(endless))
        else:
            model.evaluate(connection, table=f"({endless})", dialect="duckdb")
    assert not connection.sql("SELECT * FROM duckdb_views() WHERE view_name LIKE 'c50%'").fetchall()


def test_only_a_row_for_each_leaf_and_class_leaves_the_engine_and_no_view_stays(monkeypatch):
    sizes, opened, connection = [], stored.StoredTable, duckdb.connect()

    def watched(*fields):
        table = opened(*fields)
        return replace(table, fetch=lambda sql: sizes.append(len(found := table.fetch(sql))) or found)

    monkeypatch.setattr(stored, "StoredTable", watched)
    assert model_of("weighted").evaluate(connection.from_df(customers(20_000, seed=3))).rows == 20_000
    assert len(sizes) == 1 and sizes[0] <= 6 * 2
    assert not connection.sql("SELECT * FROM duckdb_views() WHERE view_name LIKE 'c50%'").fetchall()


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (NEW[:0], {}, "has no rows"),
        (NEW.drop(columns="risk"), {}, 'no column "risk"'),
        (NEW.drop(columns="income"), {}, 'no column "income"'),
        (NEW.assign(risk=pd.Series(dtype="string")), {}, "empty in every row"),
        (NEW.assign(risk="other"), {}, "no label"),
        (NEW.assign(w=np.where(NEW.index == 3, -1, 1)), {"weight": "w"}, "negative"),
        (NEW.assign(w=1.5), {"frequency": "w"}, "not whole"),
        (NEW, {"decimal": ","}, "no effect"),
        (NEW, {"table": "new"}, "go together"),
    ],
)
def test_bad_input_gets_one_clear_error(rows, options, message):
    with pytest.raises(C50Error, match=message):
        model_of("tree").evaluate(relation(rows), **options)


@only("postgres")
@pytest.mark.parametrize("last", [3, 100_000])
def test_an_error_after_some_rows_is_not_taken_for_the_end(dialect, stock, last):
    with pytest.raises(C50Error, match="division by zero"):
        read_query(stock("x int", ""), f"SELECT 1 / ({last} - n) FROM generate_series(1, {last}) n")


@only("postgres")
def test_a_lost_connection_is_one_error_and_nothing_is_written(dialect, stock, tmp_path):
    model_of("tree").save(tmp_path / "m.c50")
    dying = "(SELECT * FROM stock WHERE pg_terminate_backend(pg_backend_pid()))"
    table = ["--connect", stock(COLUMNS, values_of(NEW)), "--table", dying]
    result = run("refit", tmp_path / "m.c50", *table, "-o", tmp_path / "new.c50", status=2)
    assert re.fullmatch(r"error: PostgreSQL \S+ says: .*connection.*\n", result.stderr)
    assert not (tmp_path / "new.c50").exists()
