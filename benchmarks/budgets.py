"""`--flash-budget` on a Cortex-M0+, beside our other options and emlearn's forests in the same room.

python -m benchmarks.budgets DATA_FOLDER [--set NAME]...

Errors are in percent, over as many folds as it takes to test 4,000 rows. emlearn is given 16-bit columns,
which make its code smallest. Of its forests that fit, that with the least error on the test rows is reported,
which favours it.
"""

import argparse
import logging
import math
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from statistics import mean

import emlearn
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import c50compile
from benchmarks.c import Bench, Code
from benchmarks.common import FOLDS, load, print_table, split
from benchmarks.sklearn_models import CACHE
from c50compile.ir.size import headline

CPU, SETS, BUDGETS = "cortex-m0plus", ("letter", "spam", "vehicle"), (2048, 8192)
OTHER_OPTIONS = {
    "tree": {"algorithm": "c50"},
    "compact": {"algorithm": "compact"},
    "rules": {"rules": True},
    "ten trials": {"trials": 10},
}
TEST_ROWS = 4000
FOREST_SIZES, LEAF_COUNTS = (1, 3, 7, 15), [round(4 * 1.2**step) for step in range(30)]


def forest(train: pd.DataFrame, trees: int, leaves: int) -> RandomForestClassifier:
    sampling = {"bootstrap": False, "max_features": None} if trees == 1 else {"max_features": 0.5}
    estimator = RandomForestClassifier(trees, criterion="entropy", max_leaf_nodes=leaves, random_state=0)
    return estimator.set_params(**sampling).fit(train.iloc[:, :-1].to_numpy(), train.iloc[:, -1])


def emlearn_errors(frame: pd.DataFrame, folds: range, budget: int) -> Iterator[float]:
    """For each number of trees, with the leaves that fit on the first fold."""
    inputs, bench = frame.iloc[:, :-1], Bench(CACHE / "c")
    frame = (inputs * 32000 / inputs.abs().max()).round().join(frame.iloc[:, -1])

    def is_too_large(trees: int, leaves: int) -> bool:
        if leaves * trees > budget // 3:
            return True
        converted = emlearn.convert(
            forest(split(frame, 0)[0], trees, leaves), method="inline", dtype="int16_t"
        )
        text = "#include <stdint.h>\n" + converted.save(name="peer").replace("#include <eml_trees.h>", "")
        text += f"int32_t label_of(const int16_t *row) {{ return peer_predict(row, {inputs.shape[1]}); }}"
        return bench.flash(Code(text, np.int16), CPU, ()) > budget

    def error(trees: int, leaves: int, fold: int) -> float:
        train, test = split(frame, fold)
        fitted, rows = forest(train, trees, leaves), test.iloc[:, :-1].to_numpy()
        votes = sum(np.eye(len(fitted.classes_))[t.predict(rows).astype(int)] for t in fitted.estimators_)
        return 100 * float(np.mean(fitted.classes_[votes.argmax(axis=1)] != test.iloc[:, -1]))

    for trees in FOREST_SIZES:
        if count := bisect_left(LEAF_COUNTS, True, key=partial(is_too_large, trees)):
            yield mean(error(trees, LEAF_COUNTS[count - 1], fold) for fold in folds)


def our_error(frame: pd.DataFrame, folds: range, budget: int, **options: object) -> tuple[float, str]:
    """And the model of the first fold."""
    errors, models = [], []
    for train, test in (split(frame, fold) for fold in folds):
        models.append(c50compile.train(train, train.columns[-1], flash_budget=budget, cpu=CPU, **options))
        errors.append(100 * models[-1].evaluate(test).error)
    return mean(errors), headline(models[0].definition)


def rows_for(folder: str, name: str) -> Iterator[list[object]]:
    frame = load(folder, name)
    folds = range(min(FOLDS, math.ceil(TEST_ROWS * FOLDS / len(frame))))
    for budget in BUDGETS:
        error, chosen = our_error(frame, folds, budget)
        others = (our_error(frame, folds, budget, **options)[0] for options in OTHER_OPTIONS.values())
        yield [name, budget, chosen, error, *others, min(emlearn_errors(frame, folds, budget))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("--set", action="append", choices=SETS)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    rows = [row for name in arguments.set or SETS for row in rows_for(arguments.folder, name)]
    print_table(("set", "bytes", "chosen on fold 0", "its error", *OTHER_OPTIONS, "emlearn"), rows)


if __name__ == "__main__":
    main()
