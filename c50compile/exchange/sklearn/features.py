"""Each feature that a pipeline's steps hand to its tree, as a function of one raw column."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum
from operator import add, mul, sub, truediv
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)

from c50compile.data.table import is_null
from c50compile.ir.floats import to_float32
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import shown


def _clipping(step: Any, low: float, high: float) -> list[tuple[Any, Any]]:
    return [(max, low), (min, high)] if getattr(step, "clip", False) else []


# What each scaler does to a double, in its own order: operations, each with its operands by column, or None.
_SCALINGS: dict[type, Callable[[Any], list[tuple[Any, Any]]]] = {
    StandardScaler: lambda step: [(sub, step.mean_ if step.with_mean else None), (truediv, step.scale_)],
    RobustScaler: lambda step: [(sub, step.center_), (truediv, step.scale_)],
    MinMaxScaler: lambda step: [(mul, step.scale_), (add, step.min_), *_clipping(step, *step.feature_range)],
    MaxAbsScaler: lambda step: [(truediv, step.scale_), *_clipping(step, -1.0, 1.0)],
}


class Special(Enum):
    MISSING = "NaN or None"
    ITSELF = "the raw value, unchanged"


@dataclass(frozen=True)
class PipelineFeature:
    """A raw value gives `exceptions[value]` if it is listed there, `missing` if it is so, or else `rest`.
    Where that is the value itself, it goes through the `scaling`, which keeps values in their order."""

    column: int
    exceptions: dict[Any, Any] = field(default_factory=dict)
    missing: Any = Special.MISSING
    rest: Any = Special.ITSELF
    scaling: tuple[
        tuple[Callable[[float, float], float], float], ...
    ] = ()  # Operations, with their operands.

    def scaled(self, number: float) -> float:
        for operation, operand in self.scaling:
            number = operation(number, operand)
        return number

    def mapped(self, change: Callable[[Any], Any], rest: Any = None) -> "PipelineFeature":
        exceptions = {raw: change(value) for raw, value in self.exceptions.items()}
        rest = rest if self.rest is Special.ITSELF else change(self.rest)
        return PipelineFeature(self.column, exceptions, change(self.missing), rest, self.scaling)


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return Special.MISSING if is_null(value) else value


class Preprocessing:
    def __init__(self, names: list[str]) -> None:
        self.names = names
        # For each raw column, the values that some step singles out.
        self.values: dict[int, dict[Any, None]] = defaultdict(dict)
        self.is_sparse = False  # Whether the last step gave a sparse matrix.

    def through(self, step: Any, features: list[PipelineFeature]) -> list[PipelineFeature]:
        kind = type(step)
        if step is None or step == "passthrough" or (kind is FunctionTransformer and step.func is None):
            return features
        if step == "drop" or not features:
            return []
        if kind is Pipeline:
            for _, inner in step.steps:
                features = self.through(inner, features)
            return features
        steps = {
            **dict.fromkeys(_SCALINGS, self._scaled),
            ColumnTransformer: self._columns,
            SimpleImputer: self._imputed,
            OneHotEncoder: self._one_hot,
            OrdinalEncoder: self._ordinal,
        }
        if isinstance(step, SelectorMixin) and kind.transform is SelectorMixin.transform:
            steps[kind] = self._selection
        if kind not in steps:
            raise C50Error(
                f"cannot import a pipeline with {kind.__name__} in it; the steps before the trees can be "
                f"{', '.join(sorted(known.__name__ for known in steps))} and those that select columns"
            )
        if not hasattr(step, "n_features_in_"):
            raise C50Error(f"the pipeline's {kind.__name__} has not been fitted; call fit first")
        given = steps[kind](step, features)
        if kind in (ColumnTransformer, OneHotEncoder):
            self.is_sparse = step.sparse_output_ if kind is ColumnTransformer else step.sparse_output
        return given

    def without_zeros(self, feature: PipelineFeature) -> PipelineFeature:
        """A sparse matrix stores no zeros, and XGBoost takes what is not stored for missing."""
        if feature.rest is Special.ITSELF and feature.scaling:
            raise C50Error(
                "XGBoost takes a zero in a sparse matrix for missing, and "
                f"{shown(self.names[feature.column])} is scaled; fit with sparse_threshold=0"
            )
        listed = self._singling_out(feature, [0.0])
        return listed.mapped(lambda value: Special.MISSING if value == 0 else value, Special.ITSELF)

    def _selection(self, step: Any, features: list[PipelineFeature]) -> list[PipelineFeature]:
        return [features[at] for at in step.get_support(indices=True)]

    def _scaled(self, step: Any, features: list[PipelineFeature]) -> list[PipelineFeature]:
        operations = [
            (operation, np.broadcast_to(operands, len(features)).tolist())
            for operation, operands in _SCALINGS[type(step)](step)
            if operands is not None
        ]

        def scaled(position: int, feature: PipelineFeature) -> PipelineFeature:
            own = PipelineFeature(
                0, scaling=tuple((operation, operands[position]) for operation, operands in operations)
            )
            changed = feature.mapped(
                lambda v: v if v is Special.MISSING else own.scaled(float(v)), Special.ITSELF
            )
            return replace(changed, scaling=feature.scaling + own.scaling)

        return [scaled(position, feature) for position, feature in enumerate(features)]

    def _columns(self, step: Any, features: list[PipelineFeature]) -> list[PipelineFeature]:
        if step.transformer_weights:
            raise C50Error("cannot import a ColumnTransformer with transformer_weights; a tree needs none")
        names = list(getattr(step, "feature_names_in_", ()))
        return [
            feature
            for _, inner, columns in step.transformers_
            for feature in self.through(
                inner, [features[at] for at in _selected(columns, names, len(features))]
            )
        ]

    def _singling_out(self, feature: PipelineFeature, values: list[Any]) -> PipelineFeature:
        """The same function, with these values listed among its exceptions."""
        if feature.rest is not Special.ITSELF:
            return feature
        raw = [value for value in values if value is not Special.MISSING]
        if raw and feature.scaling:
            raise C50Error(
                f"a step looks for values of {shown(self.names[feature.column])} after it has been scaled; "
                "scale it last"
            )
        self.values[feature.column].update(dict.fromkeys(raw))
        return replace(feature, exceptions={value: value for value in raw} | feature.exceptions)

    def _imputed(self, step: Any, features: list[PipelineFeature]) -> list[PipelineFeature]:
        # On float32 columns it compares and fills in float32, and only this attribute tells of them.
        narrows = getattr(step, "_fit_dtype", None) == np.float32

        def held(value: Any) -> Any:
            return to_float32(value) if narrows and isinstance(value, int | float) else value

        marker = _plain(step.missing_values)
        missing = [marker, held(marker)]
        features = [self._singling_out(feature, missing) for feature in features]

        def filled(feature: PipelineFeature, fill: Any) -> PipelineFeature:
            return feature.mapped(lambda value: held(fill) if value in missing else value, Special.ITSELF)

        # A column that was empty in training has no fill, and is dropped.
        fills = zip(features, map(_plain, step.statistics_), strict=True)
        kept = [filled(feature, fill) for feature, fill in fills if fill is not Special.MISSING]
        flagged = step.indicator_.features_ if step.add_indicator else ()
        return kept + [features[at].mapped(lambda value: float(value in missing), 0.0) for at in flagged]

    def _slots(self, step: Any, position: int, feature: PipelineFeature) -> tuple[dict[Any, int], int | None]:
        """An encoder's number for each category; and the last number, if the infrequent ones share it."""
        categories = step.categories_[position].tolist()
        plain = list(map(_plain, categories))
        if plain.count(Special.MISSING) > 1 or (
            None in categories and feature.missing is not Special.MISSING
        ):
            raise C50Error(
                f"{type(step).__name__} takes None in {shown(self.names[feature.column])} for a value and "
                "NaN for another, but both are missing values here; replace None by NaN, and fit again"
            )
        listed = getattr(step, "infrequent_categories_", None)
        rare = set() if listed is None or listed[position] is None else set(map(_plain, listed[position]))
        slots = {value: slot for slot, value in enumerate(value for value in plain if value not in rare)}
        if type(step) is OrdinalEncoder and categories[-1] != categories[-1]:
            del slots[Special.MISSING]
        shared = len(slots)
        return slots | dict.fromkeys((v for v in plain if v in rare), shared), shared if rare else None

    def _ordinal(self, step: Any, features: list[PipelineFeature]) -> list[PipelineFeature]:
        unknown = _plain(step.unknown_value)  # Where scikit-learn would refuse the row, it is missing.

        def encoded(position: int, feature: PipelineFeature) -> PipelineFeature:
            codes: dict[Any, Any] = dict(self._slots(step, position, feature)[0])
            if _plain(step.categories_[position][-1]) is Special.MISSING:
                codes.setdefault(Special.MISSING, _plain(step.encoded_missing_value))
            listed = self._singling_out(feature, list(map(_plain, step.categories_[position])))
            return listed.mapped(lambda value: codes.get(value, unknown), unknown)

        return [encoded(position, feature) for position, feature in enumerate(features)]

    def _one_hot(self, step: Any, features: list[PipelineFeature]) -> list[PipelineFeature]:
        flags = []
        for position, feature in enumerate(features):
            categories = list(map(_plain, step.categories_[position]))
            slots, shared = self._slots(step, position, feature)
            unknown = shared if step.handle_unknown in ("infrequent_if_exist", "warn") else None
            dropped = None if step.drop_idx_ is None else step.drop_idx_[position]
            kept = sorted(set(slots.values()) - {None if dropped is None else slots[categories[dropped]]})
            numbered = self._singling_out(feature, categories).mapped(
                lambda value, slots=slots, unknown=unknown: slots.get(value, unknown),  # type: ignore[misc]
                unknown,
            )
            flags += _flags(numbered, kept)
        return flags


def _flags(numbered: PipelineFeature, slots: list[int]) -> list[PipelineFeature]:
    """For each slot, whether the feature has that value. Each lists only what differs from its `rest`."""
    by_slot = defaultdict(list)
    for raw, slot in numbered.exceptions.items():
        by_slot[slot].append(raw)
    return [
        numbered.mapped(lambda value: float(value == numbered.rest))
        if slot == numbered.rest
        else PipelineFeature(
            numbered.column, dict.fromkeys(by_slot[slot], 1.0), float(numbered.missing == slot), 0.0
        )
        for slot in slots
    ]


def _selected(columns: Any, names: list[str], count: int) -> list[int]:
    """The positions that a ColumnTransformer's names, numbers, mask or slice stand for."""
    if isinstance(columns, slice):
        start, stop = columns.start, columns.stop
        start = names.index(start) if isinstance(start, str) else start
        stop = names.index(stop) + 1 if isinstance(stop, str) else stop
        return list(range(count)[start : stop : columns.step])
    keys = np.atleast_1d(np.asarray(columns, dtype=object)).tolist()
    if keys and isinstance(keys[0], bool | np.bool_):
        return [position for position, chosen in enumerate(keys) if chosen]
    positions = {name: position for position, name in enumerate(names)}
    return [positions[key] if isinstance(key, str) else int(key) % count for key in keys]
