"""Checking files emitted earlier, and checking in the user's own database."""

import sqlite3
import traceback
from contextlib import closing

import duckdb
import pytest

from c50compile.engines import servers
from c50compile.engines.queries import read_query
from c50compile.engines.registry import connected
from c50compile.engines.servers import own_server
from c50compile.plan.lower import available_outputs, lower
from c50compile.support.errors import C50Error, Unavailable
from c50compile.targets.sql.backend import SqlBackend
from c50compile.verify.results import Status
from c50compile.verify.run import verify
from c50compile.verify.sql.runner import SqlRunner
from c50compile.verify.subjects import Subject
from tests.targets.sql.helpers import PENGUINS, assert_passes, label, sql

connectable = pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres", "mysql"], indirect=True)


@pytest.fixture
def url(dialect, tmp_path):
    """A database with the table `birds`, whose bills are float32s, one of them on the cut."""
    flipper, single = ("`flipper length`", "FLOAT") if dialect == "mysql" else ('"flipper length"', "REAL")
    statements = [
        f"CREATE TABLE birds (island VARCHAR(20), bill {single}, {flipper} DECIMAL(5, 1))",
        "INSERT INTO birds VALUES ('Dream', 43.35, 190), ('biscoe', 47, 220), ('', NULL, 206)",
    ]
    if dialect in ("duckdb", "sqlite"):
        with closing((duckdb if dialect == "duckdb" else sqlite3).connect(tmp_path / "zoo.db")) as connection:
            for statement in statements:
                connection.execute(statement)
            connection.commit()
        yield f"{dialect}:///{tmp_path}/zoo.db"
        return
    with connected(own_server(dialect)) as database:
        for statement in (*statements, "COMMIT"):
            database.query(statement)
        yield own_server(dialect)
        database.query("DROP TABLE birds")
        database.query("COMMIT")


def status(text, tmp_path, backend):
    file = tmp_path / "model.sql"
    file.write_bytes(text.encode())
    return verify(PENGUINS, [Subject(backend, file)], library=False).results[0]


@pytest.mark.parametrize("name", ["duckdb", "sqlite"])
@pytest.mark.parametrize(
    "options",
    [
        {"table": "zoo.birds", "keep": ["id", "ring"], "where": "id > 5", "proba": True},
        {"table": "(SELECT *\nFROM a AS t\n)", "reason": True, "prefix": "m_"},
        {"view": "scored", "proba": True, "reason": True},
        {"form": "expression"},
    ],
)
def test_a_file_is_checked_whatever_it_was_emitted_for_and_a_changed_cut_is_caught(name, options, tmp_path):
    text, backend = sql(PENGUINS, name, **options), SqlBackend(name)
    assert status(text, tmp_path, backend).status is Status.AGREES
    assert status("\ufeff" + text.replace("\n", "\r\n") + ";\r\n", tmp_path, backend).status is Status.AGREES
    edited = status(text.replace("43.35", "43.36"), tmp_path, backend)
    assert edited.status is Status.DIFFERS
    assert edited.difference is not None


def test_a_file_tells_its_dialect(tmp_path):
    result = status(sql(PENGUINS, "sqlite"), tmp_path, SqlBackend("duckdb"))
    assert result.status is Status.NOT_CHECKED
    assert 'dialect="sqlite"' in result.note
    assert SqlRunner(SqlBackend()).for_file(tmp_path / "model.sql").title == "sql (sqlite)"


def test_a_file_without_its_markers_says_so(tmp_path):
    result = status(sql(PENGUINS).replace("/* table */", ""), tmp_path, SqlBackend())
    assert result.status is Status.NOT_CHECKED
    assert "has lost the comment" in result.note


@connectable
def test_verifying_leaves_nothing_behind(dialect, url):
    tables = "sqlite_master" if dialect == "sqlite" else "information_schema.tables"
    before = read_query(url, f"SELECT count(*) FROM {tables}")
    assert_passes(PENGUINS, SqlBackend(connect=url))
    assert read_query(url, f"SELECT count(*) FROM {tables}") == before


def test_one_start_scores_batch_after_batch(dialect, tmp_path):
    file = tmp_path / "model.sql"
    file.write_text(sql(PENGUINS, dialect))
    batches = [[("Dream", 50.0, 190.0)], [("Biscoe", 47.0, 220.0), (None, 39.0, None)], [("it's", 1.0, 1.0)]]
    with SqlRunner(SqlBackend(dialect)).started(file, PENGUINS.schema) as score:
        for rows in batches:
            assert score(rows).predictions == [label(PENGUINS, row) for row in rows]


@connectable
def test_neither_a_query_nor_an_edited_file_can_write(dialect, url, tmp_path):
    for statement in ("DELETE FROM birds", "DROP TABLE birds", "COMMIT; DELETE FROM birds; COMMIT"):
        with pytest.raises(C50Error):
            read_query(url, statement)
    edited = sql(PENGUINS, dialect) + "; COMMIT; DELETE FROM birds; COMMIT"
    assert status(edited, tmp_path, SqlBackend(connect=url)).status is Status.DIFFERS
    assert read_query(url, "SELECT count(*) FROM birds")[0].to_pylist() == [3]


@connectable
def test_a_sample_is_checked_in_place_as_the_database_holds_it(dialect, url):
    plan = lower(PENGUINS, available_outputs(PENGUINS))
    rows, answers = SqlRunner(SqlBackend(connect=url, table="birds")).run_in_place(plan, PENGUINS.schema, 10)
    bill = 43.35 if dialect == "sqlite" else 43.349998474121094
    assert rows == [("Dream", bill, 190.0), ("biscoe", 47.0, 220.0), (None, None, 206.0)]
    assert answers.reasons == ["leaf_1", "split_3", "split_2"]
    assert_passes(PENGUINS, Subject(SqlBackend(connect=url, table="birds"), None, 10))


@pytest.mark.parametrize("dialect", ["sqlite"], indirect=True)
def test_a_file_is_checked_in_place_on_the_table_that_it_names(dialect, url, tmp_path):
    file = tmp_path / "model.sql"
    file.write_text(sql(PENGUINS, dialect, table="birds", where="bill > 0").replace("43.35", "43.3"))
    rows, answers = SqlRunner(SqlBackend(connect=url)).run_in_place(file, PENGUINS.schema, 1)
    assert (rows, answers.predictions) == ([("Dream", 43.35, 190.0)], ["Chinstrap"])


@pytest.mark.parametrize("dialect", ["postgres", "mysql"], indirect=True)
@pytest.mark.parametrize(
    "password", ["hunter2", "hunter2@x", "x/hunter2", "12#hunter2", "[hunter2", "%zzhunter2"]
)
def test_no_message_holds_the_password(dialect, password):
    url = own_server(dialect).replace("@", f"_stranger:{password}@")
    with pytest.raises(C50Error) as raised:
        read_query(url, "SELECT * FROM absent")
    assert "hunter2" not in str(raised.value)
    assert raised.value.__cause__ is None


@pytest.mark.parametrize("dialect", ["postgres", "mysql"], indirect=True)
@pytest.mark.parametrize("typo", [";password=hunter2?", "&PWD=hunter2?", "?user=me;password=hunter2&"])
def test_a_password_after_the_wrong_sign_is_not_shown(dialect, typo):
    with pytest.raises(C50Error, match="&") as raised:
        read_query(own_server(dialect).replace("?", typo), "SELECT 1")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("dialect", ["mysql"], indirect=True)
def test_a_faulty_option_file_is_not_quoted(dialect, tmp_path):
    (tmp_path / "my.cnf").write_text("password=hunter2\n")
    with pytest.raises(C50Error, match=r"\[client\]") as raised:
        read_query(f"{own_server(dialect)}&read_default_file={tmp_path}/my.cnf", "SELECT 1")
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("dialect", ["mysql"], indirect=True)
def test_a_password_is_sent_as_it_is_typed(dialect):
    with connected(own_server(dialect)) as database:
        database.query("CREATE USER IF NOT EXISTS guest@localhost IDENTIFIED BY 'é+€'")
    url = own_server(dialect).replace("root@/test", "guest@/") + "&password=é+€"
    assert read_query(url, "SELECT 1")[0].to_pylist() == [1]


@pytest.mark.parametrize("dialect", ["postgres", "mysql"], indirect=True)
@pytest.mark.parametrize("option", ["autocommit=true", "autocommit=false", "row_factory=x"])
def test_no_option_of_the_driver_lets_a_query_write(dialect, url, option):
    with pytest.raises(C50Error):
        read_query(f"{url}&{option}", "DELETE FROM birds RETURNING island")
    assert read_query(url, "SELECT count(*) FROM birds")[0].to_pylist() == [3]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("oracle://me:hunter2@localhost/db", "takes a URL such as"),
        ("password=hunter2", "takes a URL such as"),
        ("sqlite://me:hunter2@localhost/db", "is a file"),
        ("sqlite:///absent.db?password=hunter2", "is a file"),
        ("duckdb:///absent.duckdb", "there is no database file absent.duckdb"),
    ],
)
def test_bad_urls(url, message):
    with pytest.raises(C50Error, match=message) as raised:
        read_query(url, "SELECT 1")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("dialect", ["postgres"], indirect=True)
def test_without_a_server_program_the_dialect_is_unavailable(dialect, monkeypatch):
    monkeypatch.setattr(servers, "_program", lambda *names: None)
    with pytest.raises(Unavailable, match="--connect"), servers.throwaway_server(dialect):
        pass
