"""The compact learner beside C5.0 and optimal trees: python -m benchmarks.compact DATA_FOLDER [PART]...

The parts are c50, regression, optimal and large. `optimal` needs pycontree, whose limit is on the clock's
time, so it wants a quiet machine.
"""

import logging
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from statistics import mean, median

import numpy as np
import pandas as pd

import c50compile
from benchmarks.common import (
    CLASSIFICATION_SETS,
    FOLDS,
    REGRESSION_SETS,
    geometric_mean,
    load,
    print_table,
    split,
)
from c50compile.data.reading import read_dataset
from c50compile.ir.size import size_of
from c50compile.learn.options import LearnOptions
from c50compile.optimise.train import learn

SMALLER = 1.15  # The dial, turned.
SECONDS_ALLOWED = 1
ROWS_FOR_OPTIMAL = 30_000
LARGE_ROWS = 3_000_000


def measured(frame, regression=False, **options):
    """Over the folds: the error in per cent or the RMSE, the leaves, and the CPU seconds of learning."""
    figures, options = [], LearnOptions(threads=1, **options)
    for fold in range(FOLDS):
        train, test = split(frame, fold)
        dataset = read_dataset(
            train.astype({frame.columns[-1]: float} if regression else {}), frame.columns[-1]
        )
        start = time.process_time()
        model = learn(dataset, options)
        seconds = time.process_time() - start
        predicted, true = c50compile.Model(model).predict(test), test.iloc[:, -1].to_numpy()
        error = np.sqrt(np.mean((predicted - true) ** 2)) if regression else 100 * np.mean(predicted != true)
        figures.append((float(error), size_of(model).leaves, seconds))
    errors, leaves, seconds = zip(*figures, strict=True)
    return mean(errors), float(mean(leaves)), median(seconds)


def beside_c50(folder):
    learners = ({}, {"algorithm": "compact"}, {"algorithm": "compact", "parsimony": SMALLER})
    found = np.array(
        [[measured(load(folder, name), **own) for own in learners] for name in CLASSIFICATION_SETS]
    )
    rows = [
        (name, *(f"{error:.2f} / {leaves:.0f}" for error, leaves, _ in own), own[0, 2], own[1, 2] / own[0, 2])
        for name, own in zip(CLASSIFICATION_SETS, found, strict=True)
    ]
    names = ("compact", f"--parsimony {SMALLER}")
    header = ("set", "C5.0", *names, "C5.0's CPU seconds", "compact's over those")
    print_table(header, rows, "Error in per cent / leaves")
    rows = []
    for at, name in enumerate(names, 1):
        _, leaves, times = (found[:, at] / found[:, 0]).T
        excess = mean(found[:, at, 0] - found[:, 0, 0])
        rows.append((name, excess, geometric_mean(leaves), mean(leaves), geometric_mean(times), max(times)))
    header = ("", "error less C5.0's", "leaves, geometric mean", "plain mean", "time, geometric mean", "most")
    print_table(header, rows, "Over all sets, relative to C5.0")


def regression(folder):
    rows = [
        (name, algorithm, *measured(load(folder, name), regression=True, algorithm=algorithm))
        for name in REGRESSION_SETS
        for algorithm in ("cart", "compact")
    ]
    print_table(("set", "learner", "RMSE", "leaves", "CPU seconds"), rows, "Regression")


def optimal_tree(frame, depth):
    """It takes only numbers, so categories are one-hot and a missing number is below all others."""
    from pycontree import ConTree

    inputs = (
        pd.get_dummies(frame.iloc[:, :-1], dtype=float)
        .fillna(-1e9)
        .assign(y=pd.factorize(frame.iloc[:, -1])[0])
    )
    errors, seconds = [], []
    for fold in range(FOLDS):
        train, test = (part.to_numpy() for part in split(inputs, fold))
        start = time.process_time()
        tree = ConTree(max_depth=depth, time_limit=SECONDS_ALLOWED).fit(
            train[:, :-1], train[:, -1].astype(int)
        )
        seconds.append(time.process_time() - start)
        errors.append(100 * np.mean(tree.predict(test[:, :-1]) != test[:, -1]))
    return mean(errors), median(seconds)


def beside_optimal(folder):
    for depth in (3, 4):
        rows = []
        for name in CLASSIFICATION_SETS:
            frame = load(folder, name).head(ROWS_FOR_OPTIMAL)
            ours = partial(measured, frame, algorithm="compact", max_leaves=2**depth)
            (error, _, seconds), (peer_error, peer_seconds) = ours(), optimal_tree(frame, depth)
            rows.append((name, error, ours(max_depth=depth)[0], peer_error, seconds, peer_seconds))
        rows.append(("mean", *(f"{mean(column):.2f}" for column in list(zip(*rows, strict=True))[1:])))
        header = ("set", "compact", f"with --max-depth {depth}", "ConTree", "our CPU seconds", "ConTree's")
        print_table(header, rows, f"Error in per cent with {2**depth} leaves, {SECONDS_ALLOWED} s allowed")


def large(folder):
    """The command, on flights drawn again and again, with their numbers shifted a little."""
    random, flights = np.random.default_rng(0), load(folder, "flights")
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "rows.csv")
        for part in range(10):
            frame = flights.sample(LARGE_ROWS // 10, random_state=part)
            for name in frame.select_dtypes("number"):
                frame[name] += random.integers(-1, 2, len(frame))
            frame.to_csv(data, index=False, mode="a", header=not part)
        words = ["train", data, "--target", flights.columns[-1], "--algorithm", "compact"]
        subprocess.run(
            [sys.executable, "-m", "c50compile", *words, "-o", data.with_suffix(".c50")], check=True
        )
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print_table(
        ("rows", "CPU seconds", "MB"), [(LARGE_ROWS, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)]
    )


PARTS = {"large": large, "c50": beside_c50, "regression": regression, "optimal": beside_optimal}

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")  # ConTree warns whenever its time runs out.
    for part in sys.argv[2:] or PARTS:
        PARTS[part](sys.argv[1])
