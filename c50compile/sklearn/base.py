"""Fitting and predicting, for every learner."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from c50compile.api.signatures import SIGNATURES
from c50compile.api.training import fit
from c50compile.data.options import ReadOptions
from c50compile.data.sources.frames import Frame, frame_of
from c50compile.data.spelling import plain_labels
from c50compile.data.table import Dataset, Floats
from c50compile.data.training import inputs_of, refuse_too_many_classes
from c50compile.ir.schema import Target
from c50compile.learn.options import Algorithm
from c50compile.model import Model
from c50compile.sklearn.arguments import checked_answers, checked_classes, checked_weights
from c50compile.sklearn.importances import importances
from c50compile.support.errors import C50Error
from c50compile.support.options import taken_from


class Learner(BaseEstimator):  # type: ignore[misc]
    """A subclass gets its parameters from a class in parameters.py."""

    _algorithm: ClassVar[Algorithm]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of what the model has learned. They sum to 1, unless it tests nothing."""
        check_is_fitted(self)
        shares = importances(self.model_.definition)
        return np.array([shares.get(name, 0.0) for name in self._names()])

    def _names(self) -> list[str]:
        names = getattr(self, "feature_names_in_", None)
        return [f"x{position}" for position in range(self.n_features_in_)] if names is None else list(names)

    def _checked(self, X: Any, *, reset: bool) -> Any:
        if not hasattr(X, "columns"):
            dtype = object if isinstance(X, list | tuple) else None  # Or numbers beside text become text.
            X = check_array(X, dtype=dtype, ensure_all_finite=False, input_name="X", estimator=self)
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _frame(self, X: Any) -> Frame:
        """The columns of X, which keep their types, under the names that they had in `fit`."""
        frame = frame_of(X)
        frame.names, frame.label, frame.unnamed = self._names(), "X", False
        return frame

    def _to_fit(self, X: Any) -> Frame:
        frame = self._frame(self._checked(X, reset=True))
        frame.unnamed = not hasattr(self, "feature_names_in_")
        return frame

    def _to_score(self, X: Any) -> Any:
        """An array that has just the model's inputs is quickest as it is."""
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        return X if isinstance(X, np.ndarray) and not hasattr(self, "feature_names_in_") else self._frame(X)

    def _learn(
        self,
        frame: Frame,
        y: Any,
        classes: NDArray[Any],
        answers: Floats,
        weights: Floats | None,
        **more: Any,
    ) -> None:
        rows = None if weights is None or weights.all() else np.flatnonzero(weights)
        if weights is not None and rows is not None:
            answers, weights = answers[rows], weights[rows]
        options = self._changed_parameters()
        table = inputs_of(frame, rows, taken_from(ReadOptions, options))
        name = getattr(y, "name", None)
        name = name if name and isinstance(name, str) else "target"
        while name in frame.names:
            name += "_"
        target = Target(name, plain_labels(classes))
        refuse_too_many_classes(target)
        dataset = Dataset(table, target, np.ascontiguousarray(answers, np.float64), weights)
        self.model_ = Model(fit(dataset, {"algorithm": self._algorithm, **options, **more}))

    def _changed_parameters(self) -> dict[str, Any]:
        """Only these count as given, since an option that can have no effect is refused."""
        declared = SIGNATURES["Train"]
        return {
            name: value
            for name, value in self.get_params().items()
            if name in declared
            and value is not None
            and not (isinstance(value, str) and value == declared[name].default)
        }


class Classifier(ClassifierMixin, Learner):  # type: ignore[misc]
    class_weight: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame = self._to_fit(X)
        labels = checked_answers(y, frame.row_count)
        classes, answers = checked_classes(labels)
        weights = checked_weights(sample_weight, frame.row_count)
        if np.count_nonzero(np.bincount(answers, weights)) < 2:
            raise C50Error("y has only one class among the rows that count; it needs two or more")
        if len(classes) > 2 and not self.__sklearn_tags__().classifier_tags.multi_class:
            raise C50Error(f"Only binary classification is supported. There are {len(classes)} classes in y.")
        class_weights = self.class_weight
        if class_weights is not None and not (isinstance(class_weights, str) and class_weights == "balanced"):
            factors = compute_class_weight(class_weights, classes=classes, y=classes)
            weighted = checked_weights(factors[answers] * (1.0 if weights is None else weights), len(answers))
            # The model records its class weights, unless one is 0 and so leaves rows out.
            class_weights, weights = (factors.tolist(), weights) if factors.all() else (None, weighted)
        self._learn(frame, y, classes, answers.astype(np.float64), weights, class_weights=class_weights)
        self.classes_ = classes
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        data = self._to_score(X)
        predictions = self.model_.predict(data)
        if isinstance(self.classes_[0], str) or predictions.dtype != object:
            return predictions.astype(self.classes_.dtype, copy=False)
        positions = {label: position for position, label in enumerate(self.model_.classes)}
        return self.classes_.take([positions[label] for label in predictions])

    def predict_proba(self, X: Any) -> Floats:
        data = self._to_score(X)
        return self.model_.predict_proba(data)


class Regressor(RegressorMixin, Learner):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame = self._to_fit(X)
        answers = checked_answers(y, frame.row_count).astype(np.float64)
        self._learn(frame, y, np.empty(0), answers, checked_weights(sample_weight, frame.row_count))
        return self

    def predict(self, X: Any) -> Floats:
        data = self._to_score(X)
        return self.model_.predict(data)
