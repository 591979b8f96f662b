import runpy
from pathlib import Path

import pandas as pd
import pytest

import c50compile
from c50compile.engines.spark import spark_session
from c50compile.spark import with_predictions
from c50compile.support.errors import C50Error
from tests.targets.sql.helpers import PENGUINS

EXAMPLES = Path(__file__).parents[3] / "examples"

pytestmark = pytest.mark.parametrize("dialect", ["spark"], indirect=True)


def birds(*columns):
    return spark_session().sql(f"SELECT {', '.join(columns)}")


def test_the_example_scores_partitioned_parquet(dialect, tmp_path):
    names = {"bill_length_mm": "bill", "flipper_length_mm": "flipper length"}
    pd.read_csv(EXAMPLES / "penguins.csv").rename(columns=names).to_parquet(
        tmp_path / "in", partition_cols=["island"]
    )
    model = c50compile.Model(PENGUINS)
    model.save(tmp_path / "model.c50")
    score = runpy.run_path(EXAMPLES / "spark" / "score_parquet.py")["score"]
    score(spark_session(), *(str(tmp_path / name) for name in ("model.c50", "in", "out")), "island")
    scored = pd.read_parquet(tmp_path / "out")
    assert len(scored) == 344
    assert list(scored["prediction"]) == list(model.predict(scored))
    assert scored[["p_Adelie", "p_Chinstrap", "p_Gentoo"]].to_numpy() == pytest.approx(
        model.predict_proba(scored)
    )


def test_no_python_runs_and_a_filter_reaches_the_files(dialect, tmp_path):
    birds("'Dream' AS island", "50.0 AS bill", "190 AS `flipper length`").write.partitionBy("island").parquet(
        str(tmp_path / "in")
    )
    scored = with_predictions(
        spark_session().read.parquet(str(tmp_path / "in")), c50compile.Model(PENGUINS), reason=True
    )
    filtered = scored.where("island = 'Dream'")
    assert [(row.prediction, row.reason) for row in filtered.collect()] == [("Chinstrap", "leaf_2")]
    plan = filtered._jdf.queryExecution().executedPlan().toString()
    assert "Python" not in plan
    assert "PartitionFilters: [isnotnull(island" in plan


def test_an_absent_or_colliding_column_is_named(dialect):
    model = c50compile.Model(PENGUINS)
    with pytest.raises(C50Error, match='no column "bill"; did you mean "bills"'):
        with_predictions(birds("'a' AS island", "1 AS bills", "1 AS `flipper length`"), model)
    with pytest.raises(C50Error, match="prefix"):
        with_predictions(
            birds("'a' AS island", "1 AS bill", "1 AS `flipper length`", "1 AS prediction"), model
        )
