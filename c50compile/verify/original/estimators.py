"""Scoring rows in scikit-learn, through a whole pipeline."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.schema import Kind, Level, Row, is_missing
from c50compile.verify.original.base import Original, installed


class EstimatorOriginal(Original):
    def scores(self, rows: Sequence[Row]) -> Floats:
        predict = self._fitted.predict_proba if self._schema.target.classes else self._fitted.predict
        return self._by_class(predict(self._given(rows)))

    def _given(self, rows: Sequence[Row]) -> Any:
        columns = {}
        for at, input in enumerate(self._schema.given):
            values = [np.nan if is_missing(row[at]) else row[at] for row in rows]
            keeps_type = input.kind.is_discrete and np.nan not in values
            columns[input.name] = np.array(
                values, object if input.is_text else None if keeps_type else np.float64
            )
        names = [str(name) for name in getattr(self._fitted, "feature_names_in_", ())]
        if not names:
            return np.column_stack(list(columns.values()))
        frame = installed("pandas").DataFrame(columns, index=range(len(rows)))
        if not {*frame} <= {*names}:
            return frame.set_axis(names, axis=1)
        # The model has no column that the pipeline drops, and no level of one that it does not test.
        spare = {
            input.name for input in self._schema.given if input.kind is Kind.CATEGORY and not input.levels
        }
        spare |= {*names} - {*frame}
        frame = frame.reindex(columns=names, fill_value=0.0)
        for name, level in _known_levels(self._fitted, names):
            if name in spare:
                frame[name] = level
        return frame


def _known_levels(step: Any, names: Sequence[Any]) -> Iterator[tuple[Any, Level]]:
    """A value that an encoder takes, for each of the columns that reach one."""
    if len(categories := getattr(step, "categories_", ())) == len(names):
        yield from ((name, levels[0]) for name, levels in zip(names, categories, strict=True))
    for _, inner in getattr(step, "steps", ()):
        yield from _known_levels(inner, names)
    for _, inner, _ in getattr(step, "transformers_", ()):
        yield from _known_levels(inner, getattr(inner, "feature_names_in_", ()))
