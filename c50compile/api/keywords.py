"""The keywords of the Python API's calls.

Written by scripts/spell_out_options.py from the options' declarations. Do not edit it.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from c50compile.api.arguments import CostsLike, Data, PathLike, WeightsLike


class Reading(TypedDict, total=False):
    encoding: str | None
    separator: str | None
    decimal: Literal[".", ","] | None
    date_order: Literal["dmy", "mdy"] | None
    na: str | Iterable[str]
    sheet: str | None
    header_row: int | None
    totals: Literal["drop", "keep"] | None


class Evaluate(Reading, total=False):
    event: str | int | None
    weight: str | None
    frequency: str | None
    connect: str | None
    table: str | None
    dialect: str | None


class Monitor(Reading, total=False):
    max_psi: float
    connect: str | None
    table: str | None
    dialect: str | None


class Report(Reading, total=False):
    connect: str | None
    table: str | None
    dialect: str | None


class Learner(TypedDict, total=False):
    algorithm: Literal["c50", "c45", "id3", "cart", "chaid", "prism", "compact", "segments", "scorecard"]
    rules: bool
    trials: int
    max_depth: int | None
    max_leaves: int | None
    max_rules: int | None
    max_conditions: int | None
    costs: CostsLike | None
    class_weights: WeightsLike | None
    event: str | int | None
    threshold: float | None
    monotone: Mapping[str, str] | None
    missing: Literal["blend", "heaviest"]
    min_cases: float | None
    min_split: float | None
    min_leaf: float | None
    min_gain: float | None
    min_cover: float | None
    early_stopping: bool
    prune: Literal["pessimistic", "reduce-error", "reduce-loss", "cost-complexity", "none"] | None
    confidence: float | None
    parsimony: float | None
    global_pruning: bool | None
    alpha: float | None
    prune_folds: int | None
    prune_seed: int | None
    grouping: bool | None
    winnow: bool
    soft_thresholds: bool
    utility_order: bool
    bins: Literal["mdlp", "chimerge"] | None
    max_bins: int | None
    significance: float | None
    bonferroni: bool | None
    threads: int | None
    max_inputs: int | None
    base_score: int
    base_odds: float
    points_to_double: float


class Train(Learner, Report, total=False):
    query: str | None
    ignore: str | Iterable[str]
    types: Mapping[str, str]
    numbers: Literal["double", "float32", "integer"] | None
    weight: str | None
    frequency: str | None
    regression: bool | None
    flash_budget: str | int | None
    cpu: (
        Literal[
            "cortex-m0",
            "cortex-m0plus",
            "cortex-m3",
            "cortex-m4",
            "cortex-m7",
            "cortex-m33",
            "rv32imc",
            "rv32imac",
            "rv32imafc",
            "atmega328p",
        ]
        | None
    )
    validation: Data | None
    memory: int | None
    seed: int


class CrossValidate(Learner, Reading, total=False):
    cv: int
    seed: int
    query: str | None
    connect: str | None
    ignore: str | Iterable[str]
    types: Mapping[str, str]
    numbers: Literal["double", "float32", "integer"] | None
    weight: str | None
    frequency: str | None
    regression: bool | None
    flash_budget: str | int | None
    cpu: (
        Literal[
            "cortex-m0",
            "cortex-m0plus",
            "cortex-m3",
            "cortex-m4",
            "cortex-m7",
            "cortex-m33",
            "rv32imc",
            "rv32imac",
            "rv32imafc",
            "atmega328p",
        ]
        | None
    )


class Compare(Reading, total=False):
    cv: int
    seed: int
    by: Literal["error", "cost", "auc", "log-loss"] | None
    sample: int | None
    algorithm: Literal["c50", "c45", "id3", "cart", "chaid", "prism", "compact", "segments", "scorecard"]
    rules: bool
    trials: int
    max_depth: int | None
    max_leaves: int | None
    max_rules: int | None
    max_conditions: int | None
    costs: CostsLike | None
    class_weights: WeightsLike | None
    monotone: Mapping[str, str] | None
    missing: Literal["blend", "heaviest"]
    min_cases: float | None
    min_split: float | None
    min_leaf: float | None
    min_gain: float | None
    min_cover: float | None
    early_stopping: bool
    prune: Literal["pessimistic", "reduce-error", "reduce-loss", "cost-complexity", "none"] | None
    confidence: float | None
    parsimony: float | None
    global_pruning: bool | None
    alpha: float | None
    prune_folds: int | None
    prune_seed: int | None
    grouping: bool | None
    winnow: bool
    soft_thresholds: bool
    bins: Literal["mdlp", "chimerge"] | None
    max_bins: int | None
    significance: float | None
    bonferroni: bool | None
    threads: int | None
    max_inputs: int | None
    points_to_double: float
    query: str | None
    connect: str | None
    ignore: str | Iterable[str]
    types: Mapping[str, str]
    numbers: Literal["double", "float32", "integer"] | None
    weight: str | None
    frequency: str | None
    regression: bool | None


class Rank(Reading, total=False):
    by: Literal["gain", "gain-ratio", "gini-gain", "chi-square", "kl-divergence"]
    bins: Literal["mdlp", "chimerge"]
    query: str | None
    connect: str | None
    ignore: str | Iterable[str]
    types: Mapping[str, str]
    numbers: Literal["double", "float32", "integer"] | None
    weight: str | None
    frequency: str | None
    regression: bool | None


class Refit(Report, total=False):
    grow: bool
    improve: bool
    algorithm: Literal["c50", "c45", "id3", "cart", "chaid", "prism", "compact", "segments", "scorecard"]
    max_depth: int | None
    max_leaves: int | None
    min_cases: float | None
    min_split: float | None
    min_leaf: float | None
    min_gain: float | None
    prune: Literal["pessimistic", "reduce-error", "reduce-loss", "cost-complexity", "none"] | None
    confidence: float | None
    parsimony: float | None
    global_pruning: bool | None
    alpha: float | None
    prune_folds: int | None
    prune_seed: int | None
    grouping: bool | None
    winnow: bool
    soft_thresholds: bool
    bins: Literal["mdlp", "chimerge"] | None
    max_bins: int | None
    significance: float | None
    bonferroni: bool | None
    threads: int | None
    flash_budget: str | int | None
    cpu: (
        Literal[
            "cortex-m0",
            "cortex-m0plus",
            "cortex-m3",
            "cortex-m4",
            "cortex-m7",
            "cortex-m33",
            "rv32imc",
            "rv32imac",
            "rv32imafc",
            "atmega328p",
        ]
        | None
    )
    weight: str | None
    frequency: str | None


class Diff(Report, total=False):
    limit: int
    decisions: bool


class Rules(Reading, total=False):
    member: int | None


class FromTable(TypedDict, total=False):
    encoding: str | None
    separator: str | None
    decimal: Literal[".", ","] | None
    sheet: str | None
    header_row: int | None
    ignore: str | Iterable[str]


class Picture(TypedDict, total=False):
    member: int | None
    depth: int | None


class Outputs(TypedDict, total=False):
    proba: bool
    reason: bool
    factors: int | None
    prefix: str


class ToPython(Outputs, total=False):
    script: bool
    optimize: Literal["size", "speed"] | None


class ToSql(Outputs, total=False):
    dialect: str | None
    table: str | None
    where: str | None
    keep: str | Iterable[str]
    column: Mapping[str, str]
    form: Literal["select", "expression", "view", "dbt"] | None
    gives: str | None
    view: str | None
    connect: str | None
    self_test: bool


class ToC(TypedDict, total=False):
    proba: bool
    reason: bool
    factors: int | None
    optimize: Literal["size", "speed"] | None
    numbers: Literal["double", "float32"]
    integers: Literal["int64", "int32", "int16", "int8", "uint32", "uint16", "uint8"] | None
    never_missing: bool
    form: Literal["source", "header", "arduino"] | None
    cpu: (
        Literal[
            "cortex-m0",
            "cortex-m0plus",
            "cortex-m3",
            "cortex-m4",
            "cortex-m7",
            "cortex-m33",
            "rv32imc",
            "rv32imac",
            "rv32imafc",
            "atmega328p",
        ]
        | None
    )
    fpu: bool | None
    batch: bool
    self_test: bool
    max_flash: str | int | None


class ToOnnx(Outputs, total=False):
    profile: Literal["ml", "core"]
    matrix: bool
    input_name: str | None
    numbers: Literal["double", "float32"]


class Verify(Reading, total=False):
    optimize: Literal["size", "speed"] | None
    dialect: str | Iterable[str]
    table: str | None
    column: Mapping[str, str]
    form: Literal["select", "expression", "view", "dbt", "source", "header", "arduino"] | None
    connect: str | None
    numbers: Literal["double", "float32"]
    integers: Literal["int64", "int32", "int16", "int8", "uint32", "uint16", "uint8"] | None
    never_missing: bool
    cpu: (
        Literal[
            "cortex-m0",
            "cortex-m0plus",
            "cortex-m3",
            "cortex-m4",
            "cortex-m7",
            "cortex-m33",
            "rv32imc",
            "rv32imac",
            "rv32imafc",
            "atmega328p",
        ]
        | None
    )
    fpu: bool | None
    batch: bool
    cc: str | None
    cflags: str | None
    profile: Literal["ml", "core"]
    matrix: bool
    input_name: str | None
    runtime: Literal["onnxruntime", "tract"]
    to: str | Iterable[str]
    file: PathLike | Sequence[PathLike]
    against: Any | None
    probes: int | None
    sample: int | None
