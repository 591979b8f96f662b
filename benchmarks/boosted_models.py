"""The LightGBM models on which compiled sums of trees are compared with their peers."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import lightgbm
import numpy as np

from benchmarks.common import load
from benchmarks.sklearn_models import CACHE

# By data set: the rounds of boosting, and what limits a tree.
BOOSTED_MODELS = {
    "adult": (100, {"num_leaves": 31}),
    "flights": (500, {"num_leaves": 64, "max_depth": 6}),
    "letter": (50, {"num_leaves": 31}),
}


@dataclass(frozen=True)
class Boosted:
    name: str
    file: Path  # As LightGBM saves it.
    features: np.ndarray  # Doubles. Categories are ordinal codes, since not every peer takes sets.

    @property
    def booster(self) -> lightgbm.Booster:
        return lightgbm.Booster(model_file=self.file)

    def rows(self, count: int) -> np.ndarray:
        """Drawn at random, so that the processor cannot learn their order."""
        return self.features[np.random.default_rng(0).integers(len(self.features), size=count)]


def boosted_model(folder: Path | str, name: str) -> Boosted:
    frame = load(folder, name)
    for column in frame.select_dtypes(exclude="number"):
        frame[column] = frame[column].astype("category").cat.codes.replace(-1, np.nan)
    labels = frame.pop(frame.columns[-1]).to_numpy()
    features = np.ascontiguousarray(frame.to_numpy(np.float64))
    rounds, limits = BOOSTED_MODELS[name]
    classes = int(labels.max()) + 1
    settings = {"objective": "multiclass", "num_class": classes} if classes > 2 else {"objective": "binary"}
    settings |= {**limits, "deterministic": True, "num_threads": 1, "verbosity": -1}
    recipe = f"{lightgbm.__version__} {rounds} {settings}".encode() + features.tobytes() + labels.tobytes()
    file = CACHE / f"{name}-{hashlib.sha256(recipe).hexdigest()[:12]}.txt"
    if not file.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        data = lightgbm.Dataset(features, labels, feature_name=list(frame.columns))
        lightgbm.train(settings, data, rounds).save_model(file)
    return Boosted(name, file, features)
