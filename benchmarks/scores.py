"""The time of `evaluate` and `monitor` beside that of `predict`, on three million rows.

python -m benchmarks.scores DATA_FOLDER
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import c50compile
from benchmarks.common import best_seconds, load, print_table

ROWS = 3_000_000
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


def main(folder: str) -> None:
    adult = load(folder, "adult")
    copies = -(-ROWS // len(adult))
    frame = adult.iloc[list(range(len(adult))) * copies].head(ROWS)
    header, *lines = adult.to_csv(index=False).splitlines(keepends=True)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        data, saved = Path(scratch, "rows.csv"), Path(scratch, "model.c50")
        data.write_text("".join([header, *(lines * copies)[:ROWS]]))
        for name, options in LEARNERS.items():
            model = c50compile.train(adult, adult.columns[-1], **options)
            model.save(saved)
            calls = (getattr(model, command) for command in COMMANDS)
            timings = {
                "CSV file": [command_seconds(command, saved, data) for command in COMMANDS],
                "pandas": [best_seconds(lambda c=c: c(frame), 2, clock=time.process_time) for c in calls],
            }
            for source, (predict, *others) in timings.items():
                rows.append((name, source, predict, *others, *(seconds / predict for seconds in others)))
    header = ("model", "from", *COMMANDS, "evaluate / predict", "monitor / predict")
    print_table(header, rows, f"CPU seconds on {ROWS:,} rows of adult")


if __name__ == "__main__":
    main(sys.argv[1])
