"""`--form dbt`, built by dbt itself."""

import subprocess

import duckdb
import pytest

from c50compile.ir.schema import level_text
from tests.helpers.cli import ROOT
from tests.helpers.engines import require
from tests.targets.sql.helpers import PENGUINS, label, sql, with_classes

DBT = ROOT / ".tools" / "dbt" / "bin" / "dbt"
ROWS = [("Dream", 50.0, 190.0), ("Biscoe", 47.0, 220.0), ("Dream", 39.0, 180.0), (None, 39.0, None)]


@pytest.mark.long
def test_dbt_builds_the_model_after_the_one_that_it_reads(tmp_path):
    require(DBT.exists(), "dbt")
    model = with_classes(PENGUINS, ("{{ 1 + 1 }}", "{% if %}", "{# Gentoo"))  # These must stay text.
    cells = (",".join("" if value is None else level_text(value) for value in row) for row in ROWS)
    files = {
        "dbt_project.yml": "name: zoo\nprofile: zoo\nflags:\n  send_anonymous_usage_stats: false\n",
        "profiles.yml": "zoo:\n  target: here\n  outputs:\n    here: {type: duckdb, path: zoo.duckdb}\n",
        "seeds/birds.csv": "id,island,bill,flipper length\n"
        + "".join(f"{at},{row}\n" for at, row in enumerate(cells)),
        "models/scored.sql": sql(model, "duckdb", proba=True, form="dbt", table="birds"),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    built = subprocess.run([DBT, "build"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert built.returncode == 0, built.stdout
    assert "{{ ref('birds') }}" in files["models/scored.sql"]
    with duckdb.connect(tmp_path / "zoo.duckdb") as database:
        found = database.sql("SELECT prediction FROM scored ORDER BY id").fetchall()
    assert found == [(label(model, row),) for row in ROWS]


def test_a_name_with_a_dot_is_a_source():
    assert "FROM {{ source('zoo', 'birds') }} AS t" in sql(PENGUINS, form="dbt", table="zoo.birds")
