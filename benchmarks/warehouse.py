"""Training and measuring where the data is.

    python -m benchmarks.warehouse FOLDER [error] [histograms] [counting] [postgres] [memory] [spark]

The tables are made up, and are written to FOLDER, where they take under a gigabyte. Each part runs alone.
A figure is one run, but for jobs of a second or two, where it is the least of three.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

import c50compile
from benchmarks.common import print_table
from c50compile.data.options import ReadOptions
from c50compile.engines.cells import Select
from c50compile.engines.sampling import Sampler
from c50compile.engines.servers import throwaway_server
from c50compile.engines.spark import spark_session
from c50compile.engines.stored import of_relation
from c50compile.ir.size import size_of, used_inputs

ROWS, LEAVES, COPIES = 10_000_000, 256, 20
INPUTS = [f"x{at}" for at in range(8)]


def made_up(count: int, seed: int) -> Any:
    random = np.random.default_rng(seed)
    x = random.standard_normal((len(INPUTS), count)).round(3)
    margin = 1.2 * x[0] - x[1] + x[2] * x[3] + np.sin(2 * x[4]) + 0.6 * (x[5] > 0.5) * x[6] - 0.5
    events = random.random(count) < 1 / (1 + np.exp(-1.3 * margin))
    return pa.table({**dict(zip(INPUTS, x, strict=True)), "y": events.astype(np.int64)})


def table_in(folder: Path) -> Path:
    if not (path := folder / "rows.parquet").exists():
        with pq.ParquetWriter(path, made_up(1, 0).schema) as writer:
            for part in range(10):
                writer.write_table(made_up(ROWS // 10, part), row_group_size=125_000)
    return path


def held_out_error(model: c50compile.Model) -> float:
    return 100 * model.evaluate(made_up(1_000_000, 99)).error


def timed(work: Callable[[], Any], other: Callable[[], float] = float) -> tuple[Any, float, float]:
    """The result, the seconds, and the CPU seconds of this process and of any `other`."""
    cpu, wall = time.process_time() + other(), time.perf_counter()
    return work(), time.perf_counter() - wall, time.process_time() + other() - cpu


def least_times(jobs: dict[str, Callable[[], Any]], title: str, other: Callable[[], float] = float) -> None:
    """Each job beside the first. They take turns, so that a busy spell slows them alike."""
    runs = [[timed(job, other)[1:] for job in jobs.values()] for _ in range(3)]
    seconds = np.min(runs, axis=0)
    rows = [(name, *own, *own / seconds[0]) for name, own in zip(jobs, seconds, strict=True)]
    print_table(("", "seconds", "CPU seconds", "ratio", "CPU ratio"), rows, title)


def status_of(process: int) -> list[str]:
    return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()


def cpu_of(process: int) -> float:
    """With its children that have ended."""
    return sum(map(int, status_of(process)[11:15])) / os.sysconf("SC_CLK_TCK")


def error(folder: Path) -> None:
    rows, path = [], table_in(folder)
    for name, memory in (("in passes, within 1,000 MB", 1000), ("in memory", 10**6)):
        model, *seconds = timed(lambda: c50compile.train(path, "y", max_leaves=LEAVES, memory=memory))  # noqa: B023
        rows.append((name, size_of(model.definition).leaves, f"{held_out_error(model):.2f}", *seconds))
    print_table(("", "leaves", "error, %", "seconds", "CPU seconds"), rows, f"{ROWS:,} rows")


def histograms(folder: Path) -> None:
    """A tree needs a pass of histograms for each of its levels. This one is for the seventh, in 256 bins."""
    model = c50compile.train(made_up(300_000, 0), "y", algorithm="cart", alpha=0, max_depth=6).definition
    with of_relation(duckdb.read_parquet(str(table_in(folder)))) as table:
        select = Select(table)
        leaf = select.leaf(model, model.body, select.read(model.schema, used_inputs(model)))
        bins = {f"bin_{name}": f"floor(24 * t.{name})::SMALLINT" for name in INPUTS}
        sets = ", ".join(f"(leaf, y, {name})" for name in bins)
        binned = select.text({"leaf": leaf, **bins}, ["y"])
        counts = (
            f"SELECT leaf, y, {', '.join(bins)}, COUNT(*) FROM ({binned}) GROUP BY GROUPING SETS ({sets})"
        )
        sampler = Sampler(table, "y", ReadOptions(), seed=0)
        jobs = {
            "a sample of 2,500,000 rows": lambda: sampler.sample(2_500_000),
            "the histograms of one level": lambda: table.fetch(counts),
        }
        least_times(jobs, f"{ROWS:,} rows in DuckDB")


def scoring_query(model: c50compile.Model, **options: Any) -> str:
    """It is made to work out every output, and sends only their totals."""
    return f"SELECT sum(prediction), sum(p_0), sum(p_1) FROM ({model.to_sql(proba=True, **options)}\n) scores"


def counting(folder: Path) -> None:
    model, connection = c50compile.train(made_up(300_000, 0), "y", max_leaves=LEAVES), duckdb.connect()
    relation = connection.read_parquet(str(table_in(folder)))
    relation.create_view("data")
    scoring = scoring_query(model)
    jobs = {
        "the scoring query": lambda: connection.sql(scoring).fetchall(),
        "evaluate": lambda: model.evaluate(relation),
        "monitor": lambda: model.monitor(relation),
    }
    least_times(jobs, f"{ROWS:,} rows in DuckDB")


def postgres(folder: Path) -> None:
    """The CPU time includes the server's."""
    csv.write_csv(made_up(500_000, 0), file := folder / "rows.csv")
    model = c50compile.train(made_up(300_000, 0), "y", max_leaves=LEAVES)
    with throwaway_server("postgres") as url:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"CREATE TABLE t ({' float8, '.join(INPUTS)} float8, y int)")
            with connection.cursor().copy("COPY t FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(file.read_bytes())
            connection.execute("CREATE TABLE u AS SELECT t.* FROM generate_series(1, 4), t")
            connection.execute("VACUUM ANALYZE")
            server = int(status_of(connection.info.backend_pid)[1])

        def server_cpu() -> float:
            time.sleep(0.3)  # For it to collect the session that has ended.
            return cpu_of(server)

        def score() -> None:
            with psycopg.connect(url, options="-c jit=off") as connection:
                connection.execute(scoring).fetchall()

        jobs = {
            "CSV": lambda: c50compile.train(file, "y"),
            "PostgreSQL": lambda: c50compile.train(None, "y", connect=url, table="t"),
        }
        assert jobs["CSV"]() == jobs["PostgreSQL"]()
        least_times(jobs, "Training on 500,000 rows", server_cpu)
        scoring = scoring_query(model, connect=url, table="u")
        jobs = {
            "the scoring query": score,
            "evaluate": lambda: model.evaluate(connect=url, table="u"),
            "monitor": lambda: model.monitor(connect=url, table="u"),
        }
        least_times(jobs, "2,000,000 rows in PostgreSQL", server_cpu)


def memory(folder: Path) -> None:
    """The parts are links to one file, which saves the disk and spares the reader nothing."""
    (parts := folder / "parts").mkdir(exist_ok=True)
    for part in (parts / f"{at}.parquet" for at in range(COPIES)):
        if not part.exists():
            part.hardlink_to(table_in(folder))
    # A small process starts the command, since a child's peak counts the size of its parent.
    measuring = (
        "import json, resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "own = resource.getrusage(resource.RUSAGE_CHILDREN); "
        "print(json.dumps([own.ru_utime + own.ru_stime, own.ru_maxrss / 1024]))"
    )
    command = [sys.executable, "-m", "c50compile", "train", str(parts), "--target", "y"]
    command += ["--max-leaves", str(LEAVES), "-o", str(folder / "model.c50")]
    printed, seconds, _ = timed(lambda: subprocess.check_output([sys.executable, "-c", measuring, *command]))
    row = (f"{held_out_error(c50compile.load(folder / 'model.c50')):.2f}", seconds, *json.loads(printed))
    print_table(("error, %", "seconds", "CPU seconds", "peak MiB"), [row], f"{COPIES * ROWS:,} rows")


def spark(folder: Path) -> None:
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import VectorAssembler

    os.environ["PYSPARK_SUBMIT_ARGS"] = "--driver-memory 4g pyspark-shell"
    pq.write_table(made_up(1_000_000, 99), fresh := folder / "fresh.parquet")
    session, vectors = spark_session(cores=2), VectorAssembler(inputCols=INPUTS, outputCol="features")
    frame, java = session.read.parquet(str(table_in(folder))), session._jvm.ProcessHandle.current().pid()
    frame.groupBy("y").count().collect()
    c50compile.train(made_up(50_000, 0), "y")
    peer = DecisionTreeClassifier(labelCol="y", maxDepth=8)
    theirs, *of_peer = timed(lambda: peer.fit(vectors.transform(frame)), lambda: cpu_of(java))
    leaves = (theirs.numNodes + 1) // 2
    ours, *of_ours = timed(lambda: c50compile.train(frame, "y", max_leaves=leaves), lambda: cpu_of(java))
    scored = theirs.transform(vectors.transform(session.read.parquet(str(fresh))))
    rows = [
        ("MLlib", leaves, f"{scored.where('prediction <> y').count() / 1e4:.2f}", *of_peer),
        ("c50compile", size_of(ours.definition).leaves, f"{held_out_error(ours):.2f}", *of_ours),
    ]
    print_table(("", "leaves", "error, %", "seconds", "CPU seconds"), rows, f"{ROWS:,} rows in Spark")


if __name__ == "__main__":
    figures = {figure.__name__: figure for figure in (error, histograms, counting, postgres, memory, spark)}
    for name in sys.argv[2:] or figures:
        figures[name](Path(sys.argv[1]))
