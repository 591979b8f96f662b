"""Reading CSV beside pandas, and `predict` on ten million rows.

python -m benchmarks.reading [--shape NAME]... [--other COMMAND]

Reading includes typing the columns and coding the categories; pandas only parses. `--other` is the
c50compile command of another version, which is timed on the same file and model.
"""

import argparse
import logging
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.scaling import SHAPES, TABLES, measured, table_of

READ_SHAPES = [name for name, shape in SHAPES.items() if shape == shape.table and name != "300"]
MANY_ROWS = 10_000_000


def written(name: str) -> Path:
    if not (path := table_of(name)).exists():
        writer = [sys.executable, "-m", "benchmarks.scaling", "--shape", name, "--within", "table", path]
        subprocess.run(writer, check=True)
    return path


def long_table() -> Path:
    """The rows of a shorter table, over and over."""
    if not (path := TABLES / "10M.csv").exists():
        header, *rows = written("300k").read_bytes().splitlines(keepends=True)
        with (partial_file := path.with_suffix(".partial")).open("wb") as file:
            file.write(header)
            for start in range(0, MANY_ROWS, len(rows)):
                file.writelines(rows[: MANY_ROWS - start])
        partial_file.rename(path)
    return path


def prediction_rows(other: str | None) -> list[tuple[str, ...]]:
    commands = {"this version": [sys.executable, "-m", "c50compile"]} | ({other: [other]} if other else {})
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        model, output = f"{scratch}/model.c50", f"{scratch}/scored.csv"
        # A newer version reads an older one's model, so the other trains it.
        train = ["train", str(written("30k")), "--target", "y", "-o", model]
        subprocess.run([*[*commands.values()][-1], *train], check=True, capture_output=True)
        for name, command in commands.items():
            measured([*command, "predict", model, str(written("300k"))], 600)  # This compiles the kernels.
            rows.append((name, *measured([*command, "predict", model, str(long_table()), "-o", output], 600)))
            Path(output).unlink(missing_ok=True)
    return rows


def reading_row(name: str) -> tuple[object, ...]:
    import pandas as pd

    from benchmarks.common import best_seconds
    from c50compile.data.reading import read_dataset

    path = written(name)
    readers = partial(read_dataset, path, "y"), partial(pd.read_csv, path)
    ours, theirs = map(best_seconds, readers)
    our_work, their_work = (best_seconds(read, clock=time.process_time) for read in readers)
    return name, ours, theirs, ours / theirs, our_work / their_work


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--shape", action="append", choices=[*READ_SHAPES, "10M"], help="can be repeated")
    parser.add_argument("--other", metavar="COMMAND")
    arguments = parser.parse_args()
    shapes = arguments.shape or [*READ_SHAPES, "10M"]
    # A child's peak memory starts at its parent's, so these runs come before pandas is loaded.
    predictions = prediction_rows(arguments.other) if "10M" in shapes else []
    from benchmarks.common import print_table

    logging.disable(logging.WARNING)
    if names := [name for name in shapes if name != "10M"]:
        header = ("shape", "seconds", "pandas.read_csv", "ratio", "ratio of processor time")
        print_table(header, map(reading_row, names), "Reading CSV")
    if predictions:
        header = ("version", "seconds", "processor seconds", "peak MB", "remark")
        print_table(header, predictions, "Predicting ten million rows")


if __name__ == "__main__":
    main()
