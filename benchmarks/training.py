"""Training C5.0 trees from a data frame in memory, beside the original's C core and scikit-learn.

    python -m benchmarks.training DATA_FOLDER

Times are of the training rows of fold 0, on one thread unless stated. Ours include turning the frame into
columns. The original's leave out R's writing of the data as text, and scikit-learn's the one-hot coding.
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

import numpy as np
import pandas as pd

import c50compile
from benchmarks.c50_peer import Fit, run_c50
from benchmarks.common import CLASSIFICATION_SETS, best_seconds, geometric_mean, load, print_table, split

SETS = (*CLASSIFICATION_SETS, "categories")


def our_seconds(frame: pd.DataFrame, threads: int = 1, **options: object) -> float:
    train = partial(c50compile.train, frame, frame.columns[-1], threads=threads, **options)
    train()
    return best_seconds(train, repeats=9, budget=2)


def sklearn_seconds(frame: pd.DataFrame) -> float:
    from sklearn.tree import DecisionTreeClassifier

    features = pd.get_dummies(frame.iloc[:, :-1]).to_numpy("float32")
    labels = pd.factorize(frame.iloc[:, -1])[0]
    tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
    return best_seconds(lambda: tree.fit(features, labels))


def categories() -> pd.DataFrame:
    """Nine noisy classes that follow four of 13 category columns. One cell in 20 is missing."""
    random, rows = np.random.RandomState(0), 8750
    sizes = (8, 6, 12, 5, 3, 4, 7, 9, 10, 2, 15, 6, 4)
    codes = [random.randint(size, size=rows) for size in sizes]
    scores = sum(random.normal(size=(size, 9))[own] for size, own in zip(sizes[:4], codes, strict=False))
    frame = pd.DataFrame({f"x{at}": np.char.mod("level%d", own) for at, own in enumerate(codes)})
    frame = frame.mask(random.random(frame.shape) < 0.05)
    return frame.assign(y=np.char.mod("class%d", (scores + random.gumbel(size=scores.shape)).argmax(axis=1)))


def compare_speed(folder: Path, sets: Sequence[str]) -> None:
    trees, boosted = [], []
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        categories().to_csv(scratch / "categories.csv.gz", index=False)
        for name in sets:
            source, is_slow = scratch if name == "categories" else folder, name == "flights"
            frame = split(load(source, name), 0)[0]
            fits = Fit(name, 0, "tree", 2 if is_slow else 5), Fit(name, 0, "boost10", 1 if is_slow else 3)
            run_c50(source, fits, scratch)
            core, boosted_core = (fit.seconds(scratch) for fit in fits)
            ours, ours_boosted = our_seconds(frame), our_seconds(frame, trials=10)
            peer = sklearn_seconds(frame)
            trees.append([name, len(frame), 1000 * ours, 1000 * core, 1000 * peer, min(core, peer) / ours])
            boosted.append([name, 1000 * ours_boosted, 1000 * boosted_core, boosted_core / ours_boosted])
    trees.append(["geometric mean", *[None] * 4, geometric_mean(row[-1] for row in trees)])
    boosted.append(["geometric mean", None, None, geometric_mean(row[-1] for row in boosted)])
    header = ["set", "rows", "ours ms", "C5.0 core ms", "scikit-learn ms", "times the faster"]
    print_table(header, trees, "One tree")
    print_table(["set", "ours ms", "C5.0 core ms", "times C5.0"], boosted, "Ten trials of boosting")


def compare_threads(folder: Path) -> None:
    frame = split(load(folder, "flights"), 0)[0]
    one, two = our_seconds(frame, 1), our_seconds(frame, 2)
    print_table(
        ["one thread ms", "two threads ms", "ratio"], [[1000 * one, 1000 * two, one / two]], "flights"
    )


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
