"""Supervised binning of numeric columns."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from c50compile.data.spelling import plain_labels
from c50compile.data.table import Dataset, Floats, Table
from c50compile.data.training import refuse_too_many_classes
from c50compile.ir.schema import Input, Kind, Target
from c50compile.learn.binning.bins import find_bins
from c50compile.learn.options import Binning, LearnOptions
from c50compile.sklearn import parameters
from c50compile.sklearn.arguments import checked_answers, checked_classes, checked_weights
from c50compile.sklearn.signatures import explained
from c50compile.support.options import taken_from


class _Discretizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    _method: ClassVar[Binning]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        options = taken_from(LearnOptions, self.get_params())
        matrix = validate_data(self, X, dtype=np.float64, order="F", ensure_all_finite=False)
        classes, answers = checked_classes(checked_answers(y, len(matrix)))
        target = Target("y", plain_labels(classes))
        refuse_too_many_classes(target)
        weights = checked_weights(sample_weight, len(matrix))
        inputs = tuple(Input(f"x{position}", Kind.NUMBER) for position in range(matrix.shape[1]))
        dataset = Dataset(Table(inputs, tuple(matrix.T), len(matrix)), target, answers.astype(float), weights)
        counted = dataset if weights is None else dataset.take(weights > 0)
        found = find_bins(counted, self._method, significance=options.significance, max_bins=options.max_bins)
        self.cuts_ = [np.array(bins.cuts, np.float64) for bins in found.values()]
        return self

    def transform(self, X: Any) -> Floats:
        """Each value's bin, counted from 0. A value on a cut is in the bin below it, and NaN stays NaN."""
        check_is_fitted(self)
        matrix = validate_data(self, X, dtype=np.float64, ensure_all_finite=False, reset=False)
        bins = [np.searchsorted(cuts, column) for cuts, column in zip(self.cuts_, matrix.T, strict=True)]
        return np.where(np.isnan(matrix), np.nan, np.column_stack(bins))


@explained
class MDLPDiscretizer(parameters.OfMDLPDiscretizer, _Discretizer):
    """Fayyad and Irani's entropy binning. `cuts_` holds each column's cuts."""

    _method = "mdlp"


@explained
class ChiMergeDiscretizer(parameters.OfChiMergeDiscretizer, _Discretizer):
    """Kerber's ChiMerge. `cuts_` holds each column's cuts."""

    _method = "chimerge"
