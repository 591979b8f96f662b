"""The scikit-learn models on which generated code is compared with other exporters' code."""

import hashlib
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

CACHE = Path(__file__).parent.parent / "build" / "benchmarks"
MOST_ROWS = 60_000

# Name: the data set, the leaves of each tree, and the number of trees.
MODELS = {
    "spam-50": ("spam", 50, 1),
    "credit-500": ("credit", 500, 1),
    "flights-2000": ("flights", 2000, 1),
    "letter-2000": ("letter", 2000, 1),
    "flights-forest": ("flights", 600, 10),
    "letter-forest": ("letter", 600, 10),
}

# No shape of generated code was chosen on these.
OTHER_TREES = {
    "adult-400": ("adult", 400, 1),
    "flights-400": ("flights", 400, 1),
    "churn-100": ("churn", 100, 1),
    "vehicle-100": ("vehicle", 100, 1),
    "dna-100": ("dna", 100, 1),
    "spam-200": ("spam", 200, 1),
}


@dataclass(frozen=True)
class Fitted:
    name: str
    estimator: Any  # Fitted on `features`, with the classes 0, 1, ...
    features: pd.DataFrame  # Complete rows as float32, with categories as ordinal codes.
    raw: pd.DataFrame  # The same rows with their text.

    def rows(self, count: int) -> np.ndarray:
        """A float32 matrix of rows drawn at random, so that the processor cannot learn their order."""
        drawn = np.random.default_rng(0).integers(len(self.features), size=count)
        return np.ascontiguousarray(self.features.to_numpy()[drawn])


def fitted_models(folder: Path | str) -> Iterator[Fitted]:
    return (fitted_model(folder, name) for name in MODELS)


def fitted_model(folder: Path | str, name: str) -> Fitted:
    data_set, leaves, trees = (MODELS | OTHER_TREES)[name]
    file = Path(folder) / f"{data_set}.csv.gz"
    recipe = Path(__file__).read_bytes() + f"{sklearn.__version__} {pd.__version__}".encode()
    cached = CACHE / f"{name}-{hashlib.sha256(recipe + file.read_bytes()).hexdigest()[:12]}.pickle"
    if not cached.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        cached.write_bytes(pickle.dumps(_fit(file, leaves, trees)))
    return Fitted(name, *pickle.loads(cached.read_bytes()))


def _fit(file: Path, leaves: int, trees: int) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
    raw = pd.read_csv(file, nrows=MOST_ROWS).dropna().reset_index(drop=True)
    classes = _codes(raw.pop(raw.columns[-1]))
    features = raw.apply(lambda column: column if column.dtype.kind in "if" else _codes(column))
    features = features.astype("float32")
    if trees == 1:
        estimator = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=leaves, random_state=0)
    else:
        estimator = RandomForestClassifier(trees, criterion="entropy", max_leaf_nodes=leaves, random_state=0)
    return estimator.fit(features, classes), features, raw


def _codes(column: pd.Series) -> pd.Series:
    return column.astype("category").cat.codes.astype("int64")
