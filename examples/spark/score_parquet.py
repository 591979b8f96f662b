"""Score a partitioned Parquet table with Spark.

    spark-submit score_parquet.py model.c50 penguins/ scored/ island

The model runs as native SQL, so c50compile is needed only on the driver.
"""

import sys

from pyspark.sql import SparkSession

import c50compile
from c50compile.spark import with_predictions


def score(spark: SparkSession, model_file: str, source: str, destination: str, *partitions: str) -> None:
    model = c50compile.load(model_file)
    scored = with_predictions(spark.read.parquet(source), model, proba=True)
    scored.write.partitionBy(*partitions).parquet(destination)


if __name__ == "__main__":
    score(SparkSession.builder.appName("c50compile").getOrCreate(), *sys.argv[1:])
