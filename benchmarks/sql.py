"""SQL beside c50py's and orbital's, the price of blending, and Spark at scale.

    python -m benchmarks.sql DATA_FOLDER [--orbital-python PYTHON] [--only PART]...

The parts `agreement` and `spark` take minutes, and run only when named. Times are those of the whole
query, parsing and planning included, on one thread, with the answers counted inside the engine.
"""

import argparse
import math
import random
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

import c50compile
from benchmarks import sql_peers
from benchmarks.common import (
    CLASSIFICATION_SETS,
    REGRESSION_SETS,
    best_seconds,
    geometric_mean,
    load,
    print_table,
    split,
)
from c50compile.data.options import ReadOptions
from c50compile.data.reading import read_rows
from c50compile.engines.columns import Column
from c50compile.engines.engine import Engine
from c50compile.engines.registry import RUNNABLE, opened
from c50compile.engines.spark import spark_session
from c50compile.ir.size import size_of
from c50compile.spark import with_predictions
from c50compile.support.errors import C50Error
from c50compile.targets.sql.backend import SqlBackend
from c50compile.targets.sql.dialects import DIALECTS
from c50compile.targets.sql.spelling import Spelling
from c50compile.verify.run import verify

ROW_ENGINES = ("sqlite", "postgres", "mysql")
SETTINGS = {
    "duckdb": ["SET threads = 1"],
    "postgres": ["SET jit = off"],
    "mysql": ["SET sql_mode = CONCAT(@@sql_mode, ',ANSI_QUOTES')"],  # Or c50py's names are read as text.
    "clickhouse": ["SET max_threads = 1"],
    "spark": ["SET spark.sql.ansi.doubleQuotedIdentifiers = true"],
}


@contextmanager
def holding(dialect: str, frame: pd.DataFrame, rows: int) -> Iterator[Engine]:
    """An engine whose table `data` holds copies of a frame, with at least so many rows."""
    with opened(DIALECTS[dialect]) as engine:
        for setting in SETTINGS.get(dialect, ()):
            engine.query(setting)
        types = {name: "double" if pd.api.types.is_numeric_dtype(frame[name]) else "text" for name in frame}
        cells = frame.astype(object).where(frame.notna(), None)
        engine.load("original", [Column(name, type, cells[name].tolist()) for name, type in types.items()])
        engine.load("copies", [Column("copy_number", "whole", range(math.ceil(rows / len(frame))))])
        copied = "SELECT original.* FROM copies CROSS JOIN original"
        if dialect in ("clickhouse", "spark"):
            engine.query(f"DROP {'TEMPORARY TABLE' if dialect == 'clickhouse' else 'VIEW'} IF EXISTS data")
        engine.query(f"{'CACHE' if dialect == 'spark' else 'CREATE TEMPORARY'} TABLE data AS {copied}")
        if dialect == "postgres":
            engine.query("ANALYZE data")
        yield engine


def timed(
    engine: Engine, sql: str, label: object, column: str = "prediction", others: Sequence[str] = ()
) -> tuple[float, int]:
    """Seconds, and how many rows got the label. Engines skip an output that nothing uses."""
    used = [f"MAX({Spelling(engine.dialect).name(name)})" for name in others]
    counted = f"SUM(CASE WHEN {column} = '{label}' THEN 1 ELSE 0 END)"
    query, counts = f"SELECT {', '.join([counted, *used])} FROM (\n{sql}\n) AS scored", []
    seconds = best_seconds(lambda: counts.append(engine.query(query).rows[0][0]), repeats=3, budget=0.3)
    return seconds, int(counts[0])


def compared(engine: Engine, pairing: sql_peers.Pairing, *, whole: bool) -> float | None:
    """The peer's time over ours, for all of the peer's outputs or for the class alone."""
    model, dialect, label = pairing.model, engine.dialect.name, pairing.model.classes[0]
    wanted = pairing.others if whole else None
    ours = {"proba": [f"p_{label}" for label in model.classes], "reason": ["reason"], None: []}[wanted]
    sql = model.to_sql(dialect=dialect, proba=wanted == "proba", reason=wanted == "reason")
    seconds, count = timed(engine, sql, label, others=ours)
    theirs = pairing.peer_others if whole else ()
    try:
        peer_seconds, peer_count = timed(engine, pairing.peer_sql[dialect], label, pairing.peer_label, theirs)
    except C50Error as error:
        print(f"{pairing.title} does not run: {error}"[:200], file=sys.stderr)
        return None
    if count != peer_count:
        print(
            f"{pairing.title} in {dialect}: {count:,} rows of a class, to its {peer_count:,}", file=sys.stderr
        )
    return peer_seconds / seconds


def peers(folder: Path, dialects: tuple[str, ...], orbital_python: str) -> None:
    credit, letter = load(folder, "credit").dropna(), load(folder, "letter").head(2000)
    by_job = credit[[*credit.columns.drop("Job"), "Job"]]
    on_credit = [
        *sql_peers.orbital_trees(credit, dialects, (60, 300), orbital_python),
        *sql_peers.orbital_trees(by_job, dialects, (60, 300), orbital_python),
        sql_peers.c50py_tree(credit, dialects),
        sql_peers.c50py_rules(credit, dialects),
    ]
    # The peer's tree is last, since it uses up Spark's memory and no query runs there afterwards.
    on_letter = [sql_peers.c50py_rules(letter, dialects), sql_peers.c50py_tree(letter, dialects)]
    ratios: dict[tuple[str, bool], dict[str, float]] = defaultdict(dict)
    for dialect in dialects:
        for frame, pairings, rows in ((credit, on_credit, 30_000), (letter, on_letter, 10_000)):
            with holding(dialect, frame, rows if dialect in ROW_ENGINES else 20 * rows) as engine:
                for pairing in pairings:
                    for whole in (True, False) if pairing.others else (True,):
                        if (ratio := compared(engine, pairing, whole=whole)) is None:
                            break
                        ratios[pairing.title, whole][dialect] = ratio
    for whole, asked in ((True, "all the outputs of the peer's query"), (False, "the class alone")):
        found = {title: times for (title, is_whole), times in sorted(ratios.items()) if is_whole == whole}
        lines = [
            [title, *map(times.get, dialects), geometric_mean(times.values())]
            for title, times in found.items()
        ]
        for peer in dict.fromkeys(title.partition(",")[0] for title in found):
            every = [ratio for title in found if title.startswith(peer) for ratio in found[title].values()]
            lines.append([f"**{peer}, all**", *(None for _ in dialects), geometric_mean(every)])
        print_table(["peer and model", *dialects, "geometric mean"], lines, f"Times as fast, for {asked}")


def five_class_tree(folder: Path) -> tuple[c50compile.Model, pd.DataFrame]:
    """Which of the five largest carriers flies a flight."""
    flights = load(folder, "flights").drop(columns="arrival")
    flights = flights[flights["carrier"].isin(flights["carrier"].value_counts().index[:5])]
    return c50compile.train(flights, "carrier", max_leaves=300), flights.head(20_000)


def blending(folder: Path, dialects: tuple[str, ...]) -> None:
    blended, frame = five_class_tree(folder)
    routed = c50compile.Model(replace(blended.definition, missing="heaviest"))
    label, lines = blended.classes[0], []
    for dialect in (name for name in ("duckdb", "sqlite", "postgres") if name in dialects):
        rows = 1_000_000 if dialect in ROW_ENGINES else 3_000_000
        sql = blended.to_sql(dialect=dialect)
        with holding(dialect, frame, rows) as engine:
            plain, blend = (timed(engine, text, label)[0] for text in (routed.to_sql(dialect=dialect), sql))
            sizes = [len(text.encode()) / 1000 for text in (sql, blended.to_sql(dialect=dialect, proba=True))]
            lines.append([dialect, f"{rows:,}", 1000 * plain, 1000 * blend, blend / plain, *sizes])
            if dialect == "postgres":
                engine.query("RESET jit")
                compiled = timed(engine, sql, label)[0]
                lines.append(
                    ["postgres, default JIT", f"{rows:,}", None, 1000 * compiled, compiled / plain, *sizes]
                )
    header = ["engine", "rows", "routed, ms", "blending, ms", "over routed", "kB", "kB with probabilities"]
    leaves = size_of(blended.definition).leaves
    print_table(header, lines, f"A tree of {leaves} leaves and five classes, on a table without NULLs")


def agreement(folder: Path, dialects: tuple[str, ...]) -> None:
    """Every set's tree, and the largest rulesets and committees, on rows with 15% of their cells NULL."""
    cases = [(name, {}) for name in CLASSIFICATION_SETS]
    cases += [(name, {"algorithm": "cart"}) for name in REGRESSION_SETS]
    cases += [
        ("letter", {"rules": True}),
        ("churn", {"trials": 10}),
        ("credit", {"rules": True, "trials": 5}),
    ]
    cases += [("credit", {"costs": "good,bad:3"}), ("flights", {"missing": "heaviest"})]
    lines, chance = [], random.Random(0)
    for name, options in cases:
        train, test = split(load(folder, name), 0)
        model = c50compile.train(train, train.columns[-1], **options).definition
        whole = read_rows(test.head(1000), model.schema, ReadOptions())
        rows = [tuple(None if chance.random() < 0.15 else value for value in row) for row in whole]
        backends = [SqlBackend(dialect) for dialect in dialects]
        results = verify(model, backends, rows, library=False, most_probes=1000).results
        lines.append([name, " ".join(f"{key}={value}" for key, value in options.items())])
        lines[-1] += [result.status.value for result in results]
    print_table(
        ["set", "options", *dialects], lines, "Classes, probabilities and reasons beside the reference"
    )


def spark(folder: Path, rows: int = 20_000_000, udf_rows: int = 1_000_000) -> None:
    from pyspark.sql import functions

    flights = load(folder, "flights")
    model = c50compile.train(split(flights, 0)[0], "arrival")
    session = spark_session(cores=2)
    with tempfile.TemporaryDirectory() as scratch:
        flights.to_parquet(f"{scratch}/one.parquet")
        session.sparkContext.addPyFile(str(_written(model, Path(scratch, "flights_model.py"))))

        @functions.udf("string")
        def predict(*values: object) -> str:
            import flights_model

            return flights_model.predict_values(values)

        ways = {
            "native SQL": (rows, partial(with_predictions, model=model)),
            "generated Python as a UDF": (
                udf_rows,
                lambda frame: frame.withColumn("prediction", predict(*model.inputs)),
            ),
        }
        lines = []
        for title, (count, score) in ways.items():
            copies = session.range(math.ceil(count / len(flights)), numPartitions=4)
            one = session.read.parquet(f"{scratch}/one.parquet")
            copies.crossJoin(functions.broadcast(one)).write.parquet(f"{scratch}/{count}")
            start = time.perf_counter()
            counts = score(session.read.parquet(f"{scratch}/{count}")).groupBy("prediction").count().collect()
            seconds, scored = time.perf_counter() - start, sum(row["count"] for row in counts)
            lines.append([title, f"{scored:,}", seconds, scored / seconds])
    leaves = size_of(model.definition).leaves
    print_table(
        ["scored by", "rows", "seconds", "rows a second"], lines, f"Spark on two cores, {leaves:,} leaves"
    )


def _written(model: c50compile.Model, path: Path) -> Path:
    model.to_python(path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", action="append", choices=["peers", "blending", "agreement", "spark"])
    parser.add_argument("--dialect", action="append", choices=RUNNABLE)
    parser.add_argument("--orbital-python", default=sys.executable, help="a Python that can import orbital")
    arguments = parser.parse_args()
    folder, dialects = arguments.folder, tuple(arguments.dialect or RUNNABLE)
    parts = {
        "spark": partial(spark, folder),  # First, since the session's cores are set when it starts.
        "peers": partial(peers, folder, dialects, arguments.orbital_python),
        "blending": partial(blending, folder, dialects),
        "agreement": partial(agreement, folder, dialects),
    }
    for name, part in parts.items():
        if name in (arguments.only or ("peers", "blending")):
            part()


if __name__ == "__main__":
    main()
