"""Learn a model from a Parquet table of any size with Spark, and measure it on another.

    spark-submit train_parquet.py penguins/ held_out/ species model.c50
    spark-submit score_parquet.py model.c50 penguins/ scored/ island

Spark samples and counts, and the driver chooses the tests, so c50compile is needed only there.
"""

import sys

from pyspark.sql import SparkSession

import c50compile


def train(
    spark: SparkSession, source: str, held_out: str, target: str, model_file: str, megabytes: int = 1000
) -> None:
    model = c50compile.train(spark.read.parquet(source), target, max_leaves=64, memory=int(megabytes))
    print(model.evaluate(spark.read.parquet(held_out)))
    model.save(model_file)


if __name__ == "__main__":
    train(SparkSession.builder.appName("c50compile").getOrCreate(), *sys.argv[1:])
