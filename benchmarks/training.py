"""Training C5.0 trees from a data frame in memory, beside the original's C core and scikit-learn.

    python -m benchmarks.training DATA_FOLDER

Times are of the training rows of fold 0, on one thread unless stated. The original's leave out R's writing of
the data as text, and scikit-learn's the one-hot coding. Ours are given both with and without turning the
frame into typed columns.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

import c50compile
from benchmarks.c50_peer import Fit, run_c50
from benchmarks.common import CLASSIFICATION_SETS, best_seconds, geometric_mean, load, print_table, split
from c50compile.data.reading import read_dataset
from c50compile.learn.options import LearnOptions
from c50compile.optimise.train import learn


def our_seconds(frame: pd.DataFrame, threads: int = 1, **options: object) -> float:
    pa.set_cpu_count(threads)  # For reading the frame.
    train = partial(c50compile.train, frame, frame.columns[-1], threads=threads, **options)
    train()
    return best_seconds(train, repeats=9)


def learning_seconds(frame: pd.DataFrame, **options: Any) -> float:
    dataset = read_dataset(frame, frame.columns[-1])
    return best_seconds(partial(learn, dataset, LearnOptions(threads=1, **options)))


def sklearn_seconds(frame: pd.DataFrame) -> float:
    from sklearn.tree import DecisionTreeClassifier

    features = pd.get_dummies(frame.iloc[:, :-1]).to_numpy("float32")
    labels = pd.factorize(frame.iloc[:, -1])[0]
    tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
    return best_seconds(lambda: tree.fit(features, labels))


def noisy_table(rows: int, sizes: Sequence[int], classes: int, missing: float) -> pd.DataFrame:
    """`sizes` are the columns' numbers of levels, or 0 for numbers. The class follows the first five."""
    random = np.random.RandomState(0)
    columns, scores = {}, random.gumbel(size=(rows, classes))
    for at, size in enumerate(sizes):
        values = random.randint(size, size=rows) if size else random.normal(size=rows).round(2)
        effects = random.normal(size=(size or 1, classes))
        scores += (at < 5) * (effects[values] if size else effects * values[:, None])
        columns[f"x{at}"] = np.char.mod("level%d", values) if size else values
    frame = pd.DataFrame(columns)
    frame = frame.mask(random.random(frame.shape) < missing)
    return frame.assign(y=np.char.mod("class%d", scores.argmax(axis=1)))


MADE_UP = {
    "categories": partial(noisy_table, 8750, (4, 3, 5, 2, 3, 4, 6, 3, 2, 5, 4, 3, 4), 9, 0.003),
    "levels": partial(noisy_table, 8750, (8, 6, 12, 5, 3, 4, 7, 9, 10, 2, 15, 6, 4), 9, 0.05),
    "mixed": partial(noisy_table, 1875, (0, 4, 0, 6, 0, 0, 3, 0, 8, 0), 2, 0.02),
}
SETS = (*CLASSIFICATION_SETS, *MADE_UP)


def compare_speed(folder: Path, sets: Sequence[str]) -> None:
    trees, boosted = [], []
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        for name, make in MADE_UP.items():
            make().to_csv(scratch / f"{name}.csv.gz", index=False)
        for name in sets:
            source, is_slow = scratch if name in MADE_UP else folder, name == "flights"
            frame = split(load(source, name), 0)[0]
            fits = Fit(name, 0, "tree", 2 if is_slow else 5), Fit(name, 0, "boost10", 1 if is_slow else 3)
            run_c50(source, fits, scratch)
            core, boosted_core = (fit.seconds(scratch) for fit in fits)
            trees.append([name, len(frame), *figures(frame, [core, sklearn_seconds(frame)])])
            boosted.append([name, len(frame), *figures(frame, [boosted_core], trials=10)])
    for title, rows, peers in (
        ("One tree", trees, ["C5.0 core ms", "scikit-learn ms"]),
        ("Ten trials of boosting", boosted, ["C5.0 core ms"]),
    ):
        header = ["set", "rows", *peers, "ours ms", "from columns", "times the faster", "from columns"]
        means = (geometric_mean(row[at] for row in rows) for at in (-2, -1))
        print_table(header, [*rows, ["geometric mean", *[None] * (len(header) - 3), *means]], title)


def figures(frame: pd.DataFrame, peers: list[float], **options: Any) -> list[float]:
    ours = our_seconds(frame, **options), learning_seconds(frame, **options)
    return [*(1000 * seconds for seconds in (*peers, *ours)), *(min(peers) / own for own in ours)]


def flights_seconds(folder: Path, threads: int) -> float:
    return our_seconds(split(load(folder, "flights"), 0)[0], threads)


def compare_threads(folder: Path) -> None:
    """Two fits in two processes share nothing, and so show the most that the machine's second core gives."""
    one, two = flights_seconds(folder, 1), flights_seconds(folder, 2)
    with ProcessPoolExecutor(2, get_context("spawn")) as pair:
        apart = max(pair.map(flights_seconds, [folder] * 2, [1, 1]))
    header = ["one thread ms", "two threads ms", "ratio", "ratio for two separate fits"]
    print_table(header, [[1000 * one, 1000 * two, one / two, 2 * one / apart]], "flights")


def train_on_ten_times_flights(folder: Path) -> list[object]:
    frame = pd.concat([load(folder, "flights")] * 10, ignore_index=True)
    start = time.perf_counter()
    c50compile.train(frame, frame.columns[-1])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return [f"{len(frame):,}", time.perf_counter() - start, peak / 1e9]


def measure_memory(folder: Path) -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        figures = fresh.submit(train_on_ten_times_flights, folder).result()
    print_table(["rows", "seconds", "peak GB, with the frame"], [figures], "Ten times flights, on every core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=["speed", "threads", "memory"])
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    arguments = parser.parse_args()
    speed = partial(compare_speed, sets=arguments.sets)
    # Memory goes first: a new process inherits the peak of its parent.
    parts = {"memory": measure_memory, "speed": speed, "threads": compare_threads}
    for name, part in parts.items():
        if name in (arguments.only or [name]):
            part(arguments.folder)


if __name__ == "__main__":
    main()
