"""`--flash-budget` on a Cortex-M0+, beside our other options and emlearn's forests in the same room.

python -m benchmarks.budgets DATA_FOLDER [--set NAME]...

Errors are on fold 0, in percent. emlearn is given 16-bit columns, which make its code smallest, and its
forest is the best on the test rows among those that fit, which favours it.
"""

import argparse
import logging
from bisect import bisect_left
from collections.abc import Iterator

import emlearn
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import c50compile
from benchmarks.c import Bench, Code
from benchmarks.common import load, print_table, split
from benchmarks.sklearn_models import CACHE
from c50compile.ir.size import headline

CPU, SETS, BUDGETS = "cortex-m0plus", ("letter", "spam", "vehicle"), (2048, 8192)
OTHER_OPTIONS = {"tree": {"algorithm": "c50"}, "rules": {"rules": True}, "ten trials": {"trials": 10}}
FOREST_SIZES, LEAF_COUNTS = (1, 3, 7, 15), [round(4 * 1.2**step) for step in range(30)]


def emlearn_errors(train: pd.DataFrame, test: pd.DataFrame, budget: int) -> Iterator[float]:
    bench, scale = Bench(CACHE / "c"), 32000 / train.iloc[:, :-1].abs().max()
    rows, test_rows = ((part.iloc[:, :-1] * scale).round().to_numpy() for part in (train, test))
    for trees in FOREST_SIZES:

        def forest(leaves: int, trees: int = trees) -> RandomForestClassifier:
            sampling = {"bootstrap": False, "max_features": None} if trees == 1 else {"max_features": 0.5}
            estimator = RandomForestClassifier(trees, max_leaf_nodes=leaves, random_state=0, **sampling)
            return estimator.set_params(criterion="entropy").fit(rows, train.iloc[:, -1])

        def is_too_large(leaves: int, trees: int = trees) -> bool:
            if leaves * trees > budget // 3:
                return True
            text = emlearn.convert(forest(leaves), method="inline", dtype="int16_t").save(name="peer")
            text = "#include <stdint.h>\n" + text.replace("#include <eml_trees.h>", "")
            text += f"int32_t label_of(const int16_t *row) {{ return peer_predict(row, {rows.shape[1]}); }}"
            return bench.flash(Code(text, np.int16), CPU, ()) > budget

        if count := bisect_left(LEAF_COUNTS, True, key=is_too_large):
            fitted = forest(LEAF_COUNTS[count - 1])
            votes = sum(
                np.eye(len(fitted.classes_))[t.predict(test_rows).astype(int)] for t in fitted.estimators_
            )
            yield 100 * float(np.mean(fitted.classes_[votes.argmax(axis=1)] != test.iloc[:, -1]))


def rows_for(folder: str, name: str) -> Iterator[list[object]]:
    train, test = split(load(folder, name), 0)
    for budget in BUDGETS:
        models = [
            c50compile.train(train, train.columns[-1], flash_budget=budget, cpu=CPU, **options)
            for options in ({}, *OTHER_OPTIONS.values())
        ]
        errors = [100 * model.evaluate(test).error for model in models]
        yield [
            name,
            budget,
            headline(models[0].definition),
            *errors,
            min(emlearn_errors(train, test, budget)),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("--set", action="append", choices=SETS)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    rows = [row for name in arguments.set or SETS for row in rows_for(arguments.folder, name)]
    print_table(("set", "bytes", "chosen", "its error", *OTHER_OPTIONS, "emlearn"), rows)


if __name__ == "__main__":
    main()
