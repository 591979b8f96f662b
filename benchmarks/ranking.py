"""The learners that rank rows, on held-out rows: segments beside C5.0, and scorecards beside optbinning.

    python -m benchmarks.ranking DATA_FOLDER [--only segments|scorecard|large] [--optbinning ITS_PYTHON]

Times are CPU seconds of one fit from a pandas frame, on one thread.
"""

import argparse
import logging
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import c50compile
from benchmarks.common import FOLDS, geometric_mean, load, print_table, split
from c50compile.ir.size import size_of

_SEGMENT_SETS = ("pima", "credit", "churn", "adult", "flights")
_CARD_SETS = ("credit", "churn", "pima", "adult", "spam")
_MOST_ROWS = 30_000  # Of flights.
_CARD_FOLDS = 3
_LARGE_ROWS = 3_000_000


def measured(frame: pd.DataFrame, folds: int, **options: object) -> np.ndarray:
    """The means of the AUC, the log loss, the leaves and the seconds."""
    figures = []
    c50compile.train(frame[:500], frame.columns[-1], **options)  # Loads the kernels.
    for train, test in (split(frame, fold) for fold in range(folds)):
        start = time.process_time()
        model = c50compile.train(train, frame.columns[-1], threads=1, **options)
        seconds, found = time.process_time() - start, model.evaluate(test)
        figures.append((found.auc, found.log_loss, size_of(model.definition).leaves, seconds))
    return np.mean(figures, axis=0)


def with_mean(rows: list[list]) -> list[list]:
    """The last column is a ratio, and has the geometric mean."""
    *columns, ratios = zip(*(row[1:] for row in rows), strict=True)
    rows = [*rows, ["mean", *map(np.mean, columns), geometric_mean(ratios)]]
    return [[name, *(f"{figure:.4g}" for figure in figures)] for name, *figures in rows]


def segments(folder: Path) -> None:
    for title, options in (("at most 16 leaves", {"max_leaves": 16}), ("no options", {})):
        rows = []
        for name in _SEGMENT_SETS:
            frame = load(folder, name)[: _MOST_ROWS if name == "flights" else None]
            ours, c50 = (measured(frame, FOLDS, algorithm=each, **options) for each in ("segments", "c50"))
            rows.append([name, *ours, *c50, ours[-1] / c50[-1]])
        figures = ("AUC", "log loss", "leaves", "seconds")
        header = ("set", *figures, *(f"C5.0's {figure}" for figure in figures), "time over C5.0's")
        print_table(header, with_mean(rows), f"segments, {title}")


def optbinning_figures(python: str, frames: list[pd.DataFrame]) -> Iterator[np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        parts = [part for frame in frames for fold in range(_CARD_FOLDS) for part in split(frame, fold)]
        files = [f"{folder}/{at}.csv" for at in range(len(parts))]
        for part, file in zip(parts, files, strict=True):
            part.to_csv(file, index=False)
        command = [python, str(Path(__file__).with_name("peers") / "optbinning_fit.py"), *files]
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        lines = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    figures = [line.split()[1:] for line in lines.splitlines() if line.startswith("fit ")]
    return iter(np.array(figures, float).reshape(len(frames), _CARD_FOLDS, 2).mean(axis=1))


def scorecard(folder: Path, optbinning: str | None) -> None:
    frames = [load(folder, name) for name in _CARD_SETS]
    rows = [
        [name, *measured(frame, _CARD_FOLDS, algorithm="scorecard")]
        for name, frame in zip(_CARD_SETS, frames, strict=True)
    ]
    header = ["set", "AUC", "log loss", "bins", "seconds"]
    if optbinning:
        header += ["optbinning's AUC", "its seconds", "its time over ours"]
        for row, (auc, seconds) in zip(rows, optbinning_figures(optbinning, frames), strict=True):
            row += [auc, seconds, seconds / row[-1]]
    print_table(header, with_mean(rows), f"scorecard, folds 0 to {_CARD_FOLDS - 1}")


def large() -> None:
    """The whole command, on eight numbers with all values distinct and two categories; 3% are events."""
    random = np.random.default_rng(0)
    table = {f"x{at}": random.normal(size=_LARGE_ROWS) for at in range(8)}
    levels = random.integers(12, size=(2, _LARGE_ROWS))
    margins = (
        sum(column / (at + 1) for at, column in enumerate(table.values())) + levels.sum(axis=0) / 10 - 5.4
    )
    table |= {f"k{at}": pd.Categorical.from_codes(own, list("abcdefghijkl")) for at, own in enumerate(levels)}
    table["y"] = random.logistic(size=_LARGE_ROWS) < margins
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(table).to_parquet(file := f"{folder}/large.parquet")
        for algorithm in ("scorecard", "segments"):
            command = [
                sys.executable,
                "-m",
                "c50compile",
                "train",
                file,
                "--target",
                "y",
                "--algorithm",
                algorithm,
            ]
            usage: resource.struct_rusage = os.wait4(
                subprocess.Popen([*command, "-o", f"{folder}/m.c50"]).pid, 0
            )[2]
            leaves = size_of(c50compile.load(f"{folder}/m.c50").definition).leaves
            os.remove(f"{folder}/m.c50")
            rows.append((algorithm, leaves, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6))
    print_table(("learner", "leaves", "CPU seconds", "peak GB"), rows, f"{_LARGE_ROWS:,} rows")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=("segments", "scorecard", "large"))
    parser.add_argument("--optbinning", metavar="PYTHON", help="an interpreter that has optbinning")
    arguments = parser.parse_args()
    logging.disable()
    parts = {
        "segments": lambda: segments(arguments.folder),
        "scorecard": lambda: scorecard(arguments.folder, arguments.optbinning),
        "large": large,
    }
    with threadpool_limits(1):
        for name in [arguments.only] if arguments.only else parts:
            parts[name]()


if __name__ == "__main__":
    main()
