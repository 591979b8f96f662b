"""Checking files emitted earlier, and probing in the user's own database."""

import pytest

from c50compile.engines.queries import read_query
from c50compile.targets.sql.backend import SqlBackend
from c50compile.verify.results import Status
from c50compile.verify.run import verify
from c50compile.verify.sql.runner import SqlRunner
from c50compile.verify.subjects import Subject
from tests.helpers.engines import connectable
from tests.targets.sql.helpers import PENGUINS, assert_passes, label, sql

BIRDS = "island VARCHAR(20), bill REAL", "('Dream', 43.35)"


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
        {"form": "dbt", "table": "birds"},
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


def test_a_file_in_which_the_table_cannot_be_found_says_so(tmp_path):
    result = status(sql(PENGUINS).replace(" AS t", " AS u"), tmp_path, SqlBackend())
    assert result.status is Status.NOT_CHECKED
    assert "no longer has `FROM ... AS t`" in result.note


@connectable
def test_verifying_leaves_nothing_behind(dialect, stock):
    url = stock(*BIRDS)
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
def test_an_edited_file_cannot_write(dialect, stock, tmp_path):
    url = stock(*BIRDS)
    edited = sql(PENGUINS, dialect) + "; COMMIT; DELETE FROM stock; COMMIT"
    assert status(edited, tmp_path, SqlBackend(connect=url)).status is Status.DIFFERS
    assert len(read_query(url, "SELECT * FROM stock")) == 1
