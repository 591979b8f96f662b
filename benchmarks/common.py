"""What the benchmarks share. A data folder holds `<name>.csv.gz` files whose last column is the target."""

import gc
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pandas as pd

CLASSIFICATION_SETS = (
    *("votes", "soybean", "glass", "vehicle", "pima", "letter", "dna"),
    *("spam", "credit", "churn", "penguins", "adult", "flights"),
)
REGRESSION_SETS = ("concrete", "ames")
FOLDS = 5

geometric_mean = statistics.geometric_mean


def load(folder: Path | str, name: str) -> pd.DataFrame:
    return pd.read_csv(Path(folder) / f"{name}.csv.gz", keep_default_na=False, na_values=[""])


def split(frame: pd.DataFrame, fold: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and test rows of a fold: row i is a test row of fold i mod 5."""
    is_test = pd.RangeIndex(len(frame)) % FOLDS == fold
    return frame[~is_test].reset_index(drop=True), frame[is_test].reset_index(drop=True)


def best_seconds(
    work: Callable[[], object],
    repeats: int = 5,
    budget: float = 2.0,
    clock: Callable[[], float] = time.perf_counter,
) -> float:
    """The best of a few timings, fewer once `budget` seconds are spent. Quick work is timed in loops."""
    deadline, timings, loops = time.perf_counter() + budget, [], 1
    gc.collect()
    while len(timings) < repeats and (len(timings) < 2 or time.perf_counter() < deadline):
        start = clock()
        for _ in range(loops):
            work()
        spent = clock() - start
        if spent < 0.01:
            loops *= 4
        else:
            timings.append(spent / loops)
    return min(timings)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """A Markdown table, with floats to three significant digits."""

    def text(cell: object) -> str:
        if isinstance(cell, float):
            return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.3g}"
        return "-" if cell is None else str(cell)

    if title:
        print(f"### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(text, row)) + " |")
    print(flush=True)
