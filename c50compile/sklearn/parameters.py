"""The estimators' parameters, of which dataclass makes their constructors.

Written by scripts/spell_out_options.py from the options' declarations. Do not edit it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from c50compile.api.arguments import CostsLike


@dataclass(kw_only=True, eq=False, repr=False)
class OfMDLPDiscretizer:
    max_bins: int | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class OfChiMergeDiscretizer:
    max_bins: int | None = None
    significance: float | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class OfPRISMClassifier:
    types: Mapping[str, str] | None = None
    numbers: Literal["double", "float32", "integer"] | None = None
    max_rules: int | None = None
    max_conditions: int | None = None
    min_cover: float | None = None
    bins: Literal["mdlp", "chimerge"] | None = None
    max_bins: int | None = None
    significance: float | None = None
    threads: int | None = None
    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class OfScorecardClassifier:
    types: Mapping[str, str] | None = None
    numbers: Literal["double", "float32", "integer"] | None = None
    costs: CostsLike | None = None
    monotone: Mapping[str, str] | None = None
    min_leaf: float | None = None
    max_bins: int | None = None
    threads: int | None = None
    max_inputs: int | None = None
    base_score: int = 600
    base_odds: float = 50
    points_to_double: float = 20
    event: str | int | None = None
    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class OfSegmentsClassifier:
    types: Mapping[str, str] | None = None
    numbers: Literal["double", "float32", "integer"] | None = None
    max_depth: int | None = None
    max_leaves: int | None = None
    costs: CostsLike | None = None
    monotone: Mapping[str, str] | None = None
    missing: Literal["blend", "heaviest"] = "heaviest"
    min_split: float | None = None
    min_leaf: float | None = None
    bins: Literal["mdlp", "chimerge"] | None = None
    max_bins: int | None = None
    significance: float | None = None
    threads: int | None = None
    event: str | int | None = None
    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class OfCARTRegressor:
    types: Mapping[str, str] | None = None
    numbers: Literal["double", "float32", "integer"] | None = None
    rules: bool = False
    max_depth: int | None = None
    max_leaves: int | None = None
    max_rules: int | None = None
    max_conditions: int | None = None
    monotone: Mapping[str, str] | None = None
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
class OfCompactRegressor:
    types: Mapping[str, str] | None = None
    numbers: Literal["double", "float32", "integer"] | None = None
    rules: bool = False
    max_depth: int | None = None
    max_leaves: int | None = None
    max_rules: int | None = None
    max_conditions: int | None = None
    monotone: Mapping[str, str] | None = None
    missing: Literal["blend", "heaviest"] = "heaviest"
    min_split: float | None = None
    min_leaf: float | None = None
    parsimony: float | None = None
    threads: int | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class OfCompactClassifier(OfSegmentsClassifier):
    rules: bool = False
    max_rules: int | None = None
    max_conditions: int | None = None
    parsimony: float | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class OfID3Classifier:
    types: Mapping[str, str] | None = None
    numbers: Literal["double", "float32", "integer"] | None = None
    rules: bool = False
    max_depth: int | None = None
    max_leaves: int | None = None
    max_rules: int | None = None
    max_conditions: int | None = None
    costs: CostsLike | None = None
    missing: Literal["blend", "heaviest"] = "heaviest"
    min_split: float | None = None
    min_leaf: float | None = None
    min_gain: float | None = None
    prune: Literal["pessimistic", "reduce-error", "reduce-loss", "cost-complexity", "none"] | None = None
    confidence: float | None = None
    bins: Literal["mdlp", "chimerge"] | None = None
    max_bins: int | None = None
    significance: float | None = None
    threads: int | None = None
    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class OfCHAIDClassifier(OfID3Classifier):
    bonferroni: bool | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class OfCARTClassifier(OfID3Classifier):
    monotone: Mapping[str, str] | None = None
    alpha: float | None = None
    prune_folds: int | None = None
    prune_seed: int | None = None
    event: str | int | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class OfC45Classifier(OfID3Classifier):
    min_cases: float | None = None
    grouping: bool | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class OfC50Classifier(OfC45Classifier):
    trials: int = 1
    early_stopping: bool = True
    global_pruning: bool | None = None
    winnow: bool = False
    soft_thresholds: bool = False
    utility_order: bool = False
