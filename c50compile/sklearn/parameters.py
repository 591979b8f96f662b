"""The estimators' parameters, of which dataclass makes their constructors.

Written by scripts/spell_out_options.py from the options' declarations. Do not edit it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from c50compile.api.arguments import CostsLike


@dataclass(kw_only=True, eq=False, repr=False)
class MDLPDiscretizer:
    max_bins: int | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class ChiMergeDiscretizer(MDLPDiscretizer):
    significance: float | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class PRISMClassifier(ChiMergeDiscretizer):
    types: Mapping[str, str] | None = None
    numbers: Literal["double", "float32"] = "double"
    max_rules: int | None = None
    min_cover: float | None = None
    bins: Literal["mdlp", "chimerge"] | None = None
    threads: int | None = None
    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class CARTRegressor:
    types: Mapping[str, str] | None = None
    numbers: Literal["double", "float32"] = "double"
    rules: bool = False
    max_depth: int | None = None
    max_leaves: int | None = None
    max_rules: int | None = None
    missing: Literal["blend", "heaviest"] = "heaviest"
    min_split: float | None = None
    min_leaf: float | None = None
    min_gain: float | None = None
    prune: Literal["pessimistic", "reduce-error", "reduce-loss", "cost-complexity", "none"] | None = None
    alpha: float | None = None
    prune_folds: int | None = None
    prune_seed: int | None = None
    threads: int | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class ID3Classifier(ChiMergeDiscretizer):
    types: Mapping[str, str] | None = None
    numbers: Literal["double", "float32"] = "double"
    rules: bool = False
    max_depth: int | None = None
    max_leaves: int | None = None
    max_rules: int | None = None
    costs: CostsLike | None = None
    missing: Literal["blend", "heaviest"] = "heaviest"
    min_split: float | None = None
    min_leaf: float | None = None
    min_gain: float | None = None
    prune: Literal["pessimistic", "reduce-error", "reduce-loss", "cost-complexity", "none"] | None = None
    confidence: float | None = None
    bins: Literal["mdlp", "chimerge"] | None = None
    threads: int | None = None
    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class CHAIDClassifier(ID3Classifier):
    bonferroni: bool | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class CARTClassifier(ID3Classifier):
    alpha: float | None = None
    prune_folds: int | None = None
    prune_seed: int | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class C45Classifier(ID3Classifier):
    min_cases: float | None = None
    grouping: bool | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class C50Classifier(C45Classifier):
    trials: int = 1
    early_stopping: bool = True
    global_pruning: bool | None = None
    winnow: bool = False
    soft_thresholds: bool = False
    utility_order: bool = False
