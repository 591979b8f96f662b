"""Scoring rows in LightGBM, XGBoost and CatBoost."""

import json
import math
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from c50compile.data.spelling import plain_labels
from c50compile.data.table import Floats
from c50compile.ir.schema import Input, Row, is_missing
from c50compile.support.errors import Unavailable
from c50compile.verify.original.base import Original, installed

Categories = list[Any] | None  # Of a column of pandas's type `category`, in the order of their codes.


class _Coded(Original):
    """A library that turns a frame's categories into their positions, and an unseen one into NaN.
    It is given the array that it would make."""

    @abstractmethod
    def _recorded(self) -> Sequence[Categories]:
        """What the model itself holds, for each input."""

    @cached_property
    def _codes(self) -> list[dict[Any, int] | None]:
        data = self._origin.data
        if data is None:
            known = self._recorded()
        else:
            known = [getattr(dtype, "categories", None) for dtype in data.dtypes]
        lists = (
            (input.levels if input.is_text else None) if own is None else _as_values(list(own))
            for input, own in zip(self._schema.given, known, strict=True)
        )
        return [None if own is None else {value: at for at, value in enumerate(own)} for own in lists]

    def _array(self, rows: Sequence[Row]) -> Floats:
        def number(value: Any, codes: dict[Any, int] | None) -> Any:
            return math.nan if is_missing(value) else value if codes is None else codes.get(value, math.nan)

        return np.array([list(map(number, row, self._codes)) for row in rows], np.float64)


def _as_values(categories: list[Any]) -> Sequence[Any]:
    return categories if _are_numbers(categories) else plain_labels(np.array(categories, object))


def _are_numbers(categories: list[Any]) -> bool:
    return all(isinstance(value, int | float) for value in categories)


class LightGbmOriginal(_Coded):
    def _recorded(self) -> Sequence[Categories]:
        """It keeps the lists of categories in order, but not which column each belongs to."""
        booster = getattr(self._fitted, "booster_", self._fitted)
        left, found = list(booster.pandas_categorical or ()), []
        infos = booster.model_to_string(1).partition("feature_infos=")[2].partition("\n")[0].split()
        for input, info in zip(self._schema.given, infos, strict=True):
            found.append(own := next((one for one in left if _belongs(one, input, info)), None))
            if own is not None:
                left.remove(own)
        if any(isinstance(value, float) and value % 1 for categories in left for value in categories):
            raise Unavailable("the model does not say which column has its fractional categories")
        return found

    def scores(self, rows: Sequence[Row]) -> Floats:
        predict = getattr(self._fitted, "predict_proba", self._fitted.predict)
        return self._by_class(predict(self._array(rows)))


def _belongs(categories: list[Any], input: Input, info: str) -> bool:
    """`info` is the codes that training saw, or in brackets the least and greatest value, or "none"."""
    if info == "none" or max(map(float, info.strip("[]").split(":"))) >= len(categories):
        return False
    if input.kind.is_floating:
        return not info.startswith("[") and _are_numbers(categories)
    if input.kind.has_levels:
        return {*_as_values(categories)} == {*input.levels}
    return all(isinstance(value, bool) for value in categories)


class XGBoostOriginal(_Coded):
    @cached_property
    def _booster(self) -> Any:
        return self._fitted.get_booster() if hasattr(self._fitted, "fit") else self._fitted

    def _recorded(self) -> Sequence[Categories]:
        """Only from 3.1 on does it keep any, and then it spoils those that are not ASCII."""
        found: list[Categories] = [None] * len(self._schema.given)
        with suppress(AttributeError, ValueError):
            arrays = self._booster.get_categories(export_to_arrow=True).to_arrow() or ()
            for at, (_, array) in enumerate(arrays):
                if array is not None and all(str(level).isascii() for level in self._schema.given[at].levels):
                    with suppress(ValueError):
                        found[at] = array.to_pylist() or None
        return found

    def scores(self, rows: Sequence[Row]) -> Floats:
        """An estimator stops at its best iteration, and so does one that was saved. A booster does not."""
        booster, missing = self._booster, self._origin.missing
        is_estimator = booster is not self._fitted or booster.attr("scikit_learn") is not None
        gives_classes = json.loads(booster.save_config())["learner"]["objective"]["name"] == "multi:softmax"
        scores = booster.inplace_predict(
            self._array(rows),
            iteration_range=(0, is_estimator * (int(booster.attr("best_iteration") or -1) + 1)),
            predict_type="margin" if gives_classes else "value",
            missing=getattr(self._fitted, "missing", math.nan) if missing is None else missing,
            validate_features=False,
        )
        if gives_classes:
            weights = np.exp(scores - scores.max(axis=1, keepdims=True))
            scores = weights / weights.sum(axis=1, keepdims=True)
        return self._by_class(scores)


class CatBoostOriginal(Original):
    def scores(self, rows: Sequence[Row]) -> Floats:
        fitted, categorical = self._fitted, self._fitted.get_cat_feature_indices()

        def cell(at: int, value: Any) -> Any:
            if at in categorical:
                return "" if is_missing(value) else value
            return math.nan if is_missing(value) else float(value)

        cells = [[cell(at, value) for at, value in enumerate(row)] for row in rows]
        loss = str(fitted.get_all_params().get("loss_function"))
        kind = "Exponent" if loss.startswith(("Poisson", "Tweedie")) else "RawFormulaVal"
        pool = installed("catboost").Pool(cells, cat_features=categorical)
        scores = self._by_class(fitted.predict(pool, "Probability" if self._schema.target.classes else kind))
        if fitted.get_all_params().get("classes_count"):  # Then it has columns for classes that it never saw.
            return scores[:, json.loads(fitted.get_metadata()["class_params"])["class_to_label"]]
        return scores
