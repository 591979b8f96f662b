"""Telling which library fitted a booster."""

from collections.abc import Callable
from typing import Any

from c50compile.exchange.boosters.assembly import Hints
from c50compile.exchange.boosters.catboost import read_catboost
from c50compile.exchange.boosters.lightgbm import read_lightgbm
from c50compile.exchange.boosters.sources import is_a
from c50compile.exchange.boosters.xgboost import read_xgboost
from c50compile.ir.model import Definition

Reader = Callable[[Any, Hints], Definition]

_READERS: dict[tuple[str, str], Reader] = {
    ("lightgbm", "Booster"): read_lightgbm,
    ("lightgbm", "LGBMModel"): read_lightgbm,
    ("xgboost", "Booster"): read_xgboost,
    ("xgboost", "XGBModel"): read_xgboost,
    ("catboost", "CatBoost"): read_catboost,
}


def reader_of(fitted: Any) -> Reader | None:
    return next((read for names, read in _READERS.items() if is_a(fitted, *names)), None)
