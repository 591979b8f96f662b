"""`y` and `sample_weight`, checked as scikit-learn's users expect."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from c50compile.data.table import Floats
from c50compile.support.errors import C50Error


def checked_answers(y: Any, row_count: int) -> NDArray[Any]:
    if y is None:
        raise C50Error("fit requires y to be passed, but the target y is None")
    answers: NDArray[Any] = column_or_1d(
        check_array(y, dtype=None, ensure_2d=False, input_name="y"), warn=True
    )
    if len(answers) != row_count:
        raise C50Error(f"X and y have inconsistent numbers of samples: {row_count:,} and {len(answers):,}")
    return answers


def checked_classes(answers: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted classes, and each row's position among them."""
    if answers.dtype == object:  # Sorting a million objects takes longer than learning from them.
        try:
            classes = np.array(sorted(set(answers.tolist())), dtype=object)
        except TypeError:
            raise C50Error(
                "y mixes text with numbers or missing values; give every row a label, all of one type"
            ) from None
        positions = {label: position for position, label in enumerate(classes.tolist())}
        rows = np.fromiter(map(positions.__getitem__, answers.tolist()), np.intp, len(answers))
    else:
        classes, rows = np.unique(answers, return_inverse=True)
    check_classification_targets(np.repeat(classes, 3))  # Repeated, or it would warn that they all differ.
    return classes, rows


def checked_weights(sample_weight: Any, row_count: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights: Floats = check_array(
        sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight"
    )
    if weights.shape != (row_count,):
        raise C50Error(f"sample_weight has the shape {weights.shape}, and should have ({row_count},)")
    if (weights < 0).any():
        raise C50Error("Negative values in sample_weight cannot be used; give 0 to leave a row out")
    if not weights.any():
        raise C50Error("sample_weight is zero in every row, so there is nothing to learn from")
    return weights
