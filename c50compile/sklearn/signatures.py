"""Which options each estimator takes as its parameters."""

# ruff: noqa: RUF009
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from c50compile.api.signatures import SIGNATURES, documented
from c50compile.support.options import Option, declare, options_of

_Estimator = TypeVar("_Estimator", bound=type)


@dataclass(frozen=True)
class _ClassifierOptions:
    class_weight: Any = declare(
        None,
        'Weigh rows by their class: a dict, or "balanced" for all classes alike.',
        accepts='Mapping[Any, float] | Literal["balanced"]',
    )


_LEARNER, _TRAIN = SIGNATURES["Learner"], SIGNATURES["Train"]
# A parameter's default must not be mutable.
_COLUMNS = {"types": replace(_TRAIN["types"], default=None), "numbers": _TRAIN["numbers"]}
_EVENT = {"event": _TRAIN["event"]}  # Points and directions are about it.
_NEED_CLASSES = ("costs", "confidence", "bins", "max_bins", "significance")


def _learner(algorithm: str, *without: str) -> dict[str, Option]:
    return _COLUMNS | {
        name: replace(each, learners=None)
        for name, each in _LEARNER.items()
        if algorithm in (each.learners or [algorithm])
        and name not in ("algorithm", "class_weights", "event", "threshold", *without)
    }


def _classifier(algorithm: str, *without: str) -> dict[str, Option]:
    own = _learner(algorithm, *without)
    return {**own, **(_EVENT if "monotone" in own else {}), **options_of(_ClassifierOptions)}


# Each has a dataclass in parameters.py.
PARAMETERS: dict[str, Mapping[str, Option]] = {
    "MDLPDiscretizer": {"max_bins": _LEARNER["max_bins"]},
    "ChiMergeDiscretizer": {name: _LEARNER[name] for name in ("max_bins", "significance")},
    "PRISMClassifier": _classifier("prism", "rules"),
    "ScorecardClassifier": _classifier("scorecard", "rules", "max_rules", "max_conditions", "significance"),
    "SegmentsClassifier": _classifier("segments", "rules", "max_rules", "max_conditions"),
    "CARTRegressor": _learner("cart", *_NEED_CLASSES),
    "CompactRegressor": _learner("compact", *_NEED_CLASSES),
    "CompactClassifier": _classifier("compact"),
    **{f"{name}Classifier": _classifier(name.lower()) for name in ("ID3", "CHAID", "CART", "C45", "C50")},
}


def explained(estimator: _Estimator) -> _Estimator:
    """Add its parameters to what `help()` shows."""
    in_one_list = (replace(each, section=None) for each in PARAMETERS[estimator.__name__].values())
    estimator.__doc__ = documented(estimator.__doc__, "Parameters", in_one_list)
    return estimator
