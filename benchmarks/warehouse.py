"""Training and measuring where the data is.

    python -m benchmarks.warehouse FOLDER [error] [counting] [postgres] [memory] [spark]

The tables are made up, and are written to FOLDER, where they take under a gigabyte. Each figure is one run.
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
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

import c50compile
from benchmarks.common import print_table
from c50compile.engines.registry import connected
from c50compile.engines.servers import throwaway_server
from c50compile.engines.spark import spark_session
from c50compile.ir.size import size_of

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


def timed(work: Callable[[], Any], other: Callable[[], float] = lambda: 0.0) -> tuple[Any, float, float]:
    """The result, the seconds, and the CPU seconds of this process and of any `other`."""
    wall, cpu = time.perf_counter(), time.process_time() + other()
    return work(), time.perf_counter() - wall, time.process_time() + other() - cpu


def cpu_of(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")  # With its children that have ended.


def error(folder: Path) -> None:
    rows, path = [], table_in(folder)
    for name, memory in (("in passes, within 1,000 MB", 1000), ("in memory", 10**6)):
        model, *seconds = timed(lambda: c50compile.train(path, "y", max_leaves=LEAVES, memory=memory))  # noqa: B023
        rows.append((name, size_of(model.definition).leaves, f"{held_out_error(model):.2f}", *seconds))
    print_table(("", "leaves", "error, %", "seconds", "CPU seconds"), rows, f"{ROWS:,} rows")


def counting(folder: Path) -> None:
    """The scoring query is made to work out every output, and sends only their totals."""
    model, connection = c50compile.train(made_up(300_000, 0), "y", max_leaves=LEAVES), duckdb.connect()
    relation = connection.read_parquet(str(table_in(folder)))
    relation.create_view("data")
    scoring = f"SELECT sum(prediction), sum(p_0), sum(p_1) FROM ({model.to_sql(proba=True)})"
    model.monitor(relation.limit(9))  # Imports and kernels.
    jobs = {
        "the scoring query": lambda: connection.sql(scoring).fetchall(),
        "evaluate": lambda: model.evaluate(relation),
        "monitor": lambda: model.monitor(relation),
    }
    seconds = {name: timed(job)[1:] for name, job in jobs.items()}
    rows = [(name, *own, own[1] / seconds["the scoring query"][1]) for name, own in seconds.items()]
    print_table(("", "seconds", "CPU seconds", "CPU ratio"), rows, f"{ROWS:,} rows in DuckDB")


def postgres(folder: Path) -> None:
    csv.write_csv(made_up(500_000, 0), file := folder / "rows.csv")
    c50compile.train(made_up(50_000, 0), "y")
    with throwaway_server("postgres") as url:
        with connected(url) as database:
            database.query(f"CREATE TABLE t ({' float8, '.join(INPUTS)} float8, y int)")
            with database._connection.cursor().copy("COPY t FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(file.read_bytes())
            database.query("COMMIT")
            (backend,) = database.query("SELECT pg_backend_pid()").rows[0]
            server = int(Path(f"/proc/{backend}/stat").read_text().rpartition(")")[2].split()[1])
        time.sleep(1)  # For the server to collect the session that loaded the rows.
        here, *of_file = timed(lambda: c50compile.train(file, "y"))
        there, *of_table = timed(
            lambda: c50compile.train(None, "y", connect=url, table="t"), lambda: cpu_of(server)
        )
    assert here == there
    rows = [("CSV", *of_file, 1.0), ("PostgreSQL", *of_table, of_table[1] / of_file[1])]
    print_table(("", "seconds", "CPU seconds, with the server's", "CPU ratio"), rows, "500,000 rows")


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
    figures = {figure.__name__: figure for figure in (error, counting, postgres, memory, spark)}
    for name in sys.argv[2:] or figures:
        figures[name](Path(sys.argv[1]))
