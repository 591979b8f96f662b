"""A fitted model in its own library. Nothing here is shared with the importers."""

import importlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.schema import Row, Schema
from c50compile.support.errors import C50Error, Unavailable

_NAMES = {"lightgbm": "LightGBM", "xgboost": "XGBoost", "catboost": "CatBoost", "sklearn": "scikit-learn"}


class Origin(NamedTuple):
    """What an importer was given."""

    model: Any  # A fitted model, or the Path of the file that its library saved.
    data: Any = None  # The frame that it was fitted on.
    missing: float | None = None  # The number that stood for a missing value.


class Original(ABC):
    """The schema is that of the model which was imported. Inputs and classes go by position."""

    def __init__(self, fitted: Any, origin: Origin, schema: Schema) -> None:
        self._fitted, self._origin, self._schema = fitted, origin, schema
        while hasattr(fitted, "steps"):
            fitted = fitted.steps[-1][1]
        package = package_of(fitted)
        self.title = _NAMES[package]
        self.version = f"{self.title} {sys.modules[package].__version__}"
        self.tolerance = 2e-5 if package == "xgboost" else 1e-6  # It adds in float32.

    @abstractmethod
    def scores(self, rows: Sequence[Row]) -> Floats:
        """A column for each class's probability, or the one of a regression."""

    def _by_class(self, scores: Any) -> Floats:
        """Of two classes, a booster gives only the second's probability."""
        table = np.asarray(scores, np.float64).reshape(len(scores), -1)
        return np.hstack([1 - table, table]) if self._schema.target.classes and table.shape[1] == 1 else table


def package_of(fitted: Any) -> str:
    packages = (kind.__module__.partition(".")[0] for kind in type(fitted).__mro__)
    if (package := next((name for name in packages if name in _NAMES), None)) is None:
        raise C50Error(f"a {type(fitted).__name__} is no model of {', '.join(_NAMES.values())}")
    return package


def installed(package: str) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError:
        raise Unavailable(f"{package} is not installed; pip install {package}") from None
