"""The time of `evaluate` and `monitor` beside that of `predict`, on three million rows.

python -m benchmarks.scores DATA_FOLDER [csv] [pandas]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

import c50compile
from benchmarks.common import best_seconds, load, print_table

ROWS = 3_000_000
TABLES = ("adult", "letter")  # Of 2 and 26 classes.
LEARNERS = {"tree": {}, "rules": {"rules": True}, "10 trials": {"trials": 10}}
COMMANDS = ("predict", "evaluate", "monitor")


def children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def command_seconds(command: str, model: Path, data: Path) -> float:
    """The better of two runs, since the first may compile kernels."""
    words = [sys.executable, "-m", "c50compile", command, model, data, "-o", model.with_name("out.csv")]

    def work() -> None:
        subprocess.run(words, check=True, capture_output=True)

    return best_seconds(work, repeats=2, clock=children_seconds)


def timings(table: pd.DataFrame, sources: list[str]) -> Iterator[tuple[str, str, list[float]]]:
    copies = -(-ROWS // len(table))
    frame = table.iloc[list(range(len(table))) * copies].head(ROWS)
    header, *lines = table.to_csv(index=False).splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as scratch:
        data, saved = Path(scratch, "rows.csv"), Path(scratch, "model.c50")
        data.write_text("".join([header, *(lines * copies)[:ROWS]]))
        for name, options in LEARNERS.items():
            model = c50compile.train(table, table.columns[-1], **options)
            model.save(saved)
            if "csv" in sources:
                yield name, "CSV file", [command_seconds(command, saved, data) for command in COMMANDS]
            if "pandas" in sources:
                calls = (partial(getattr(model, command), frame) for command in COMMANDS)
                yield name, "pandas", [best_seconds(call, 2, clock=time.process_time) for call in calls]


def main(folder: str, *sources: str) -> None:
    rows = [
        (table, name, source, predict, *others, *(seconds / predict for seconds in others))
        for table in TABLES
        for name, source, (predict, *others) in timings(load(folder, table), [*sources] or ["csv", "pandas"])
    ]
    header = ("table", "model", "from", *COMMANDS, "evaluate / predict", "monitor / predict")
    print_table(header, rows, f"CPU seconds on {ROWS:,} rows")


if __name__ == "__main__":
    main(*sys.argv[1:])
