"""Files and frames to typed columns."""

from typing import Any

import numpy as np

from c50compile.data.options import ReadOptions
from c50compile.data.table import Dataset, Table
from c50compile.ir.schema import Input, Kind, Row, Schema, Target

Source = Any
_DEFAULTS = ReadOptions()


def _frame(source: Source) -> Any:
    import pandas

    if isinstance(source, pandas.DataFrame):
        return source
    return pandas.DataFrame(source) if isinstance(source, dict) else pandas.read_csv(source)


def _codes(series: Any, input: Input) -> Any:
    if not input.kind.has_levels:
        return np.ascontiguousarray(series.to_numpy(dtype=np.float64, na_value=np.nan))
    codes, values = series.factorize()
    return np.array([*map(input.encode, values.tolist()), np.nan])[codes]


def _input(name: str, series: Any, options: ReadOptions) -> Input:
    if series.dtype.kind in "iuf":
        return Input(name, Kind.FLOAT32 if options.numbers == "float32" else Kind.NUMBER)
    if series.dtype.kind == "b":
        return Input(name, Kind.BOOLEAN)
    return Input(name, Kind.CATEGORY, tuple(sorted(series.dropna().unique().tolist())))


def read_dataset(source: Source, target: str | None, options: ReadOptions = _DEFAULTS) -> Dataset:
    assert target is not None
    frame = _frame(source)
    skipped = (target, options.weight, *options.ignore)
    inputs = tuple(_input(name, frame[name], options) for name in frame.columns if name not in skipped)
    regression = options.regression
    if regression is None:
        regression = frame[target].dtype.kind in "if" and frame[target].nunique() > 200
    classes = () if regression else tuple(sorted(frame[target].unique().tolist()))
    return read_labelled(frame, Schema(Target(target, classes), inputs), options)


def read_table(source: Source, schema: Schema, options: ReadOptions = _DEFAULTS) -> Table:
    frame = _frame(source)
    return Table(schema.inputs, tuple(_codes(frame[i.name], i) for i in schema.inputs), len(frame))


def read_labelled(source: Source, schema: Schema, options: ReadOptions = _DEFAULTS) -> Dataset:
    frame, target = _frame(source), schema.target
    kind = Kind.NUMBER if target.is_regression else Kind.CATEGORY
    answers = _codes(frame[target.name], Input(target.name, kind, target.classes))
    weights = None if options.weight is None else frame[options.weight].to_numpy(dtype=np.float64)
    return Dataset(read_table(frame, schema, options), target, answers, weights)


def read_rows(source: Source, schema: Schema, options: ReadOptions = _DEFAULTS) -> list[Row]:
    return read_table(source, schema, options).rows()
