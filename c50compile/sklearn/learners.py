"""The estimators. Each lists the options that its learner takes, and dataclass makes them its parameters."""

from dataclasses import dataclass
from typing import Any, Literal

from c50compile.learn.options import Pruning
from c50compile.sklearn.base import Classifier, Regressor


@dataclass(kw_only=True, eq=False, repr=False)
class _TreeOptions:
    rules: bool = False
    missing: Literal["blend", "heaviest"] | None = None
    max_depth: int | None = None
    max_leaves: int | None = None
    min_split: float | None = None
    min_leaf: float | None = None
    min_gain: float | None = None
    prune: Pruning | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class _CostComplexityOptions:
    alpha: float | None = None
    prune_folds: int | None = None
    prune_seed: int | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class _TreeClassifier(_TreeOptions, Classifier):
    confidence: float | None = None
    costs: Any = None


@dataclass(kw_only=True, eq=False, repr=False)
class C50Classifier(_TreeClassifier):
    """C5.0: a tree, or with `rules=True` a ruleset, boosted if `trials` is above 1."""

    _algorithm = "c50"

    trials: int = 1
    early_stopping: bool = True
    winnow: bool = False
    min_cases: float | None = None
    grouping: bool | None = None
    global_pruning: bool | None = None
    soft_thresholds: bool = False
    utility_order: bool = False


@dataclass(kw_only=True, eq=False, repr=False)
class C45Classifier(_TreeClassifier):
    """C4.5: gain ratio, fractional rows for gaps, and error-based pruning."""

    _algorithm = "c45"

    min_cases: float | None = None
    grouping: bool | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class ID3Classifier(_TreeClassifier):
    """ID3: information gain, with one branch for each level or bin."""

    _algorithm = "id3"


@dataclass(kw_only=True, eq=False, repr=False)
class CARTClassifier(_CostComplexityOptions, _TreeClassifier):
    """CART: binary splits by Gini's index, pruned by cost-complexity."""

    _algorithm = "cart"


@dataclass(kw_only=True, eq=False, repr=False)
class CARTRegressor(_CostComplexityOptions, _TreeOptions, Regressor):
    """CART: binary splits by least squares, pruned by cost-complexity."""

    _algorithm = "cart"


@dataclass(kw_only=True, eq=False, repr=False)
class CHAIDClassifier(_TreeClassifier):
    """CHAID: levels are merged, and splits chosen, by chi-square tests."""

    _algorithm = "chaid"

    bonferroni: bool | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class PRISMClassifier(Classifier):
    """PRISM: rules that cover each class in turn."""

    _algorithm = "prism"

    min_cover: float | None = None
