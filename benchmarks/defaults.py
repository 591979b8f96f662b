"""Two defaults of training, on held-out rows: routing missing values, and the prior of a committee.

    python -m benchmarks.defaults DATA_FOLDER

Figures are means over five folds, but of fold 0 alone for tables of over 100,000 rows.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import CLASSIFICATION_SETS, FOLDS, load, print_table
from c50compile.analysis.evaluation import evaluate
from c50compile.data.reading import read_dataset
from c50compile.data.table import Dataset
from c50compile.ir.model import Committee
from c50compile.learn.options import LearnOptions
from c50compile.optimise.train import learn
from c50compile.support.progress import hushed

_BLANKED = 0.1


def folds_of(folder: Path, name: str) -> Iterator[tuple[Dataset, Dataset]]:
    frame = load(folder, name)
    whole, folds = read_dataset(frame, frame.columns[-1]), np.arange(len(frame)) % FOLDS
    for fold in range(1 if len(frame) > 100_000 else FOLDS):
        yield whole.take(folds != fold), whole.take(folds == fold)


def blanked(dataset: Dataset) -> Dataset:
    random = np.random.default_rng(0)
    columns = tuple(
        np.where(random.random(len(own)) < _BLANKED, np.nan, own) for own in dataset.table.columns
    )
    return replace(dataset, table=replace(dataset.table, columns=columns))


def routing(folder: Path) -> None:
    rows = []
    for name in CLASSIFICATION_SETS:
        if not (share := load(folder, name).isna().any(axis=1).mean()):
            continue
        figures = []
        for train, test in folds_of(folder, name):
            tree, boosted = (learn(train, LearnOptions(trials=trials)) for trials in (1, 10))
            cases = (tree, test), (boosted, test), (tree, blanked(test))
            ways = "heaviest", "blend"
            figures.append([evaluate(replace(m, missing=way), own).error for m, own in cases for way in ways])
        rows.append([name, 100 * share, *100 * np.mean(figures, axis=0)])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    cases = "tree", "ten trials", "tree, a tenth of the cells blanked"
    header = [
        "set",
        "rows with a missing value",
        *(f"{a}: {b}" for a in cases for b in ("routed", "blended")),
    ]
    print_table(header, ([name, *(f"{n:.2f}" for n in own)] for name, *own in rows), "Error, in per cent")


def log_loss(folder: Path, trials: int, rules: bool) -> None:
    rows = []
    for name in CLASSIFICATION_SETS:
        figures = []
        for train, test in folds_of(folder, name):
            models = [learn(train, LearnOptions(max_leaves=1)), learn(train, LearnOptions(rules=rules))]
            boosted = bare = learn(train, LearnOptions(trials=trials, rules=rules))
            if isinstance(boosted.body, Committee):
                bare = replace(boosted, body=replace(boosted.body, prior=None))
            figures.append([evaluate(model, test).log_loss for model in (*models, bare, boosted)])
        rows.append([name, *np.mean(figures, axis=0)])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    header = ["set", "a constant", "one trial", f"{trials} trials, votes alone", f"{trials} trials"]
    print_table(header, rows, "Log loss")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["routing", "log-loss"])
    parser.add_argument("--trials", type=int, default=10, help="for the log loss")
    parser.add_argument("--rules", action="store_true", help="for the log loss")
    arguments = parser.parse_args()
    with hushed():
        if arguments.only != "log-loss":
            routing(arguments.folder)
        if arguments.only != "routing":
            log_loss(arguments.folder, arguments.trials, arguments.rules)


if __name__ == "__main__":
    main()
