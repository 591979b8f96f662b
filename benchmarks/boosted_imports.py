"""Imported LightGBM, XGBoost and CatBoost models beside their libraries, and the CPU time of importing.

python -m benchmarks.boosted_imports DATA_FOLDER [RECORDED_FOLDER]

The rows that are compared have 15% of their cells blanked, and unseen levels. The second folder holds
LightGBM files from elsewhere, such as ClassificationAuditNA.txt, each with its recorded answers in the .csv
of the same name. The table that they are for has the end of that name, AuditNA.csv.
"""

import logging
import re
import sys
import time
from pathlib import Path
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost

import c50compile
from benchmarks.common import REGRESSION_SETS, load, print_table, split
from c50compile.ir.size import headline

# Each set with its rounds and depth.
SIZES = {"adult": (100, 5), "flights": (500, 6), "letter": (50, 5), "credit": (100, 5), "ames": (100, 5)}
_MOST_ROWS = 20_000  # Training is not what is measured.


def estimator_for(library: str, name: str, categorical: list[str]) -> Any:
    (rounds, depth), role = SIZES[name], "Regressor" if name in REGRESSION_SETS else "Classifier"
    if library == "lightgbm":
        return getattr(lightgbm, f"LGBM{role}")(
            n_estimators=rounds, num_leaves=2**depth - 1, n_jobs=1, verbose=-1
        )
    if library == "xgboost":
        return getattr(xgboost, f"XGB{role}")(
            n_estimators=rounds, max_depth=depth, enable_categorical=True, n_jobs=1
        )
    settings = {"one_hot_max_size": 255, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
    return getattr(catboost, f"CatBoost{role}")(rounds, depth=depth, cat_features=categorical, **settings)


def as_library_takes(frame: pd.DataFrame, library: str, levels: dict[str, list[str]]) -> pd.DataFrame:
    if library == "catboost":
        return frame.fillna(dict.fromkeys(levels, ""))
    known = {name: frame[name].where(frame[name].isin(listed)) for name, listed in levels.items()}
    return frame.assign(**{name: pd.Categorical(column, levels[name]) for name, column in known.items()})


def compared(data: str, name: str) -> list[tuple[object, ...]]:
    train, test = split(load(data, name).head(_MOST_ROWS), 0)
    X, y, rows = train.iloc[:, :-1], train.iloc[:, -1], test.iloc[:, :-1]
    y = y if name in REGRESSION_SETS else pd.factorize(y)[0]
    levels = {
        column: sorted(X[column].dropna().unique()) for column in X.select_dtypes(exclude=["number", "bool"])
    }
    chance = pd.DataFrame(np.random.default_rng(0).random(rows.shape), columns=rows.columns)
    rows = rows.mask(chance < 0.15)
    rows = rows.assign(**{column: rows[column].mask(chance[column] > 0.95, "unseen") for column in levels})
    results = []
    for library in ("lightgbm", "xgboost", "catboost"):
        fitted = estimator_for(library, name, list(levels)).fit(
            fitted_on := as_library_takes(X, library, levels), y
        )
        start = time.process_time()
        model = getattr(c50compile, f"from_{library}")(fitted, data=fitted_on)
        text, seconds = str(model), time.process_time() - start
        method = "predict" if name in REGRESSION_SETS else "predict_proba"
        theirs = getattr(fitted, method)(as_library_takes(rows, library, levels))
        difference = difference_of(getattr(c50compile.loads(text), method)(rows), theirs)
        results.append((name, library, headline(model.definition), seconds, len(text) / 1e6, difference))
    return results


def difference_of(ours: Any, theirs: Any) -> float:
    """For numbers, as a share of the greatest."""
    return float(np.abs(ours - theirs).max() / max(1, np.abs(theirs).max()))


def recorded(path: Path) -> tuple[object, ...]:
    table = path.with_name(re.sub("^.*(?:Classification|Regression)", "", path.stem) + ".csv")
    model, answers = c50compile.from_lightgbm(path), pd.read_csv(path.with_suffix(".csv"))
    if model.definition.schema.target.is_regression:
        return (
            path.name,
            len(answers),
            difference_of(model.predict(table), answers["_target"].to_numpy()),
            None,
        )
    difference = difference_of(model.predict_proba(table), answers.iloc[:, 1:].to_numpy())
    return path.name, len(answers), difference, int((model.predict(table) != answers["_target"]).sum())


if __name__ == "__main__":
    logging.disable()
    for folder in sys.argv[2:]:
        files = [recorded(path) for path in sorted(Path(folder).glob("*.txt"))]
        print_table(("file", "rows", "greatest difference", "other classes"), files, "Recorded answers")
    columns = ("set", "library", "model", "seconds to import and print", "MB", "greatest difference")
    print_table(
        columns, [row for name in SIZES for row in compared(sys.argv[1], name)], "Beside the libraries"
    )
