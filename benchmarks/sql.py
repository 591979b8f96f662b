"""The emitted SQL beside the same tree as a plain CASE by hand, and beside orbital's SQL for a booster.

    python -m benchmarks.sql DATA_FOLDER [--orbital-python PYTHON] [--only PART]...

The part `by-hand` runs by default. `booster`, `peers`, `agreement` and `spark` take minutes each, and run
only when named. Times are those of the whole query, planning included, with the rows counted by their class
inside the engine. They are CPU times where the engine runs in this process, and otherwise elapsed.
"""

import argparse
import itertools
import math
import random
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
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
from c50compile.engines.columns import TableColumn
from c50compile.engines.engine import Engine
from c50compile.engines.registry import RUNNABLE, opened
from c50compile.engines.spark import spark_session
from c50compile.ir.size import size_of
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.plan.routes import Outcome, RouteBranch, RouteNode
from c50compile.spark import with_predictions
from c50compile.support.errors import C50Error
from c50compile.targets.sql.backend import SqlBackend
from c50compile.targets.sql.dialects import DIALECTS
from c50compile.targets.sql.spelling import Spelling
from c50compile.verify.run import verify

ROUNDS = 3
ROW_ENGINES = ("sqlite", "postgres", "mysql")
SETTINGS = {
    "duckdb": ["SET threads = 1"],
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
        engine.load(
            "original", [TableColumn(name, type, cells[name].tolist()) for name, type in types.items()]
        )
        engine.load("copies", [TableColumn("copy_number", "whole", range(math.ceil(rows / len(frame))))])
        copied = "SELECT original.* FROM copies CROSS JOIN original"
        if dialect in ("clickhouse", "spark"):
            engine.query(f"DROP {'TEMPORARY TABLE' if dialect == 'clickhouse' else 'VIEW'} IF EXISTS data")
        # PostgreSQL's workers cannot read a temporary table.
        making = {"spark": "CACHE", "postgres": "CREATE UNLOGGED"}.get(dialect, "CREATE TEMPORARY")
        engine.query(f"{making} TABLE data AS {copied}")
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
        *sql_peers.orbital_models(credit, dialects, (60, 300), orbital_python),
        *sql_peers.orbital_models(by_job, dialects, (60, 300), orbital_python),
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


def by_hand(model: c50compile.Model, *, proba: bool) -> str:
    """A nested CASE on the bare columns, and one more for each probability. It takes no care over NaN,
    collations or types. A node's deeper side carries on as an else-if, or SQLite could not parse it."""
    plan = lower(model.definition, Outputs(proba))
    route, inputs, classes = plan.last.route, plan.schema.inputs, model.classes

    def test(node: RouteNode, branch: RouteBranch) -> str:
        input, values = inputs[node.input], branch.values
        if input.levels:
            levels = (f"'{input.levels[code]}'" for code in values.codes(input) if code < len(input.levels))
            return f'"{input.name}" IN ({", ".join(levels)})'
        sides = (
            [f'"{input.name}" > {low}'] * (low is not None)
            + [f'"{input.name}" <= {high}'] * (high < math.inf)
            for low, high in values.spans()
        )
        return " OR ".join(map(" AND ".join, sides)) or f'"{input.name}" IS NULL'

    def case(step: int, value: Callable[[Outcome], str]) -> str:
        whens = []
        while step >= 0:
            *branches, last = route.chain_order(node := route.nodes[step])
            whens += [f"WHEN {test(node, branch)} THEN {case(branch.child, value)}" for branch in branches]
            step = last.child
        end = value(route.leaves[~step])
        return f"CASE {' '.join(whens)} ELSE {end} END" if whens else end

    columns = [case(route.root, lambda leaf: f"'{classes[int(leaf.answer)]}'") + " AS prediction"]
    for at, label in enumerate(classes if proba else ()):
        columns.append(
            case(route.root, lambda leaf, at=at: f"{leaf.probabilities[at]:.6f}") + f' AS "p_{label}"'
        )
    return f"SELECT *, {', '.join(columns)} FROM data"


def grouped(engine: Engine, queries: Sequence[tuple[str, str, Sequence[str]]]) -> list[float]:
    """Seconds for each query, given with its columns for the class and the probabilities. They take turns,
    so that a busy machine slows them alike."""
    clock = time.process_time if engine.dialect.name in ("duckdb", "sqlite") else time.perf_counter
    best, counts = [math.inf] * len(queries), []
    for _ in range(ROUNDS):
        for at, (sql, label, shares) in enumerate(queries):
            used = "".join(f", max({engine.quoted(name)})" for name in shares)
            start = clock()
            rows = engine.query(f"SELECT count(*){used} FROM (\n{sql}\n) AS scored GROUP BY {label}").rows
            best[at] = min(best[at], clock() - start)
            counts.append(sorted(row[0] for row in rows))
    if any(found != counts[0] for found in counts):
        print(f"{engine.dialect.name}: the classes' counts differ: {counts[: len(queries)]}", file=sys.stderr)
    return best


def plain_case(folder: Path, dialects: tuple[str, ...], rows: int) -> None:
    flights, lines = load(folder, "flights").dropna(), []
    models = [c50compile.train(flights, "arrival", max_leaves=leaves) for leaves in (15, 300)]
    for dialect in (name for name in ("duckdb", "postgres", "sqlite") if name in dialects):
        with holding(dialect, flights.head(20_000), rows) as engine:
            for model, proba in itertools.product(models, (False, True)):
                shares = [f"p_{label}" for label in model.classes] * proba
                queries = (by_hand(model, proba=proba), model.to_sql(dialect=dialect, proba=proba))
                plain, ours = grouped(engine, [(sql, "prediction", shares) for sql in queries])
                wanted = "probabilities" if proba else "class"
                lines.append(
                    [
                        dialect,
                        size_of(model.definition).leaves,
                        wanted,
                        1000 * plain,
                        1000 * ours,
                        ours / plain,
                    ]
                )
    header = ["engine", "leaves", "outputs", "by hand, ms", "emitted, ms", "emitted over by hand"]
    print_table(header, lines, f"Beside a plain CASE, on {rows:,} flights")


def booster(folder: Path, dialects: tuple[str, ...], rows: int, orbital_python: str) -> None:
    adult, lines = load(folder, "adult").dropna().head(10_000), []
    dialects = tuple(name for name in ("duckdb", "postgres") if name in dialects)
    (pairing,) = sql_peers.orbital_models(adult, dialects, (31,), orbital_python, trees=100)
    for dialect in dialects:
        # orbital's takes a quarter of a millisecond a row in PostgreSQL.
        count = rows // 5 if dialect == "duckdb" else min(rows // 5, 20_000)
        with holding(dialect, adult, count) as engine:
            if dialect == "postgres":  # As our header advises, and for both.
                engine.query("SET jit = off")
            shares = [f"p_{label}" for label in pairing.model.classes]
            ours = (pairing.model.to_sql(dialect=dialect, proba=True), "prediction", shares)
            theirs = (pairing.peer_sql[dialect], pairing.peer_label, pairing.peer_others)
            seconds, peer_seconds = grouped(engine, [ours, theirs])
            lines.append([dialect, f"{count:,}", 1000 * peer_seconds, 1000 * seconds, peer_seconds / seconds])
    header = ["engine", "rows", "orbital, ms", "emitted, ms", "times as fast"]
    print_table(header, lines, "scikit-learn's booster of 100 trees of 31 leaves, on adult")


def agreement(folder: Path, dialects: tuple[str, ...]) -> None:
    """Every set's tree, and the largest rulesets and committees, on rows with 15% of their cells NULL."""
    cases = [(name, {}) for name in CLASSIFICATION_SETS]
    cases += [(name, {"algorithm": "cart"}) for name in REGRESSION_SETS]
    cases += [
        ("letter", {"rules": True}),
        ("churn", {"trials": 10}),
        ("credit", {"rules": True, "trials": 5}),
    ]
    cases += [("credit", {"costs": "good,bad:3"}), ("flights", {"missing": "blend"})]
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
    parser.add_argument(
        "--only", action="append", choices=["by-hand", "booster", "peers", "agreement", "spark"]
    )
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--dialect", action="append", choices=RUNNABLE)
    parser.add_argument("--orbital-python", default=sys.executable, help="a Python that can import orbital")
    arguments = parser.parse_args()
    folder, dialects = (
        arguments.folder,
        tuple(arguments.dialect or (name for name in RUNNABLE if name != "bigquery")),
    )
    parts = {
        "spark": partial(spark, folder),  # First, since the session's cores are set when it starts.
        "peers": partial(peers, folder, dialects, arguments.orbital_python),
        "by-hand": partial(plain_case, folder, dialects, arguments.rows),
        "booster": partial(booster, folder, dialects, arguments.rows, arguments.orbital_python),
        "agreement": partial(agreement, folder, dialects),
    }
    for name, part in parts.items():
        if name in (arguments.only or ("by-hand",)):
            part()


if __name__ == "__main__":
    main()
