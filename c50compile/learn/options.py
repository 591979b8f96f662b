"""The options of training. None leaves the choice to the learner."""

from dataclasses import dataclass
from typing import Literal

from c50compile.ir.model import Costs

Algorithm = Literal["c50", "c45", "id3", "cart", "chaid", "prism"]


@dataclass(frozen=True)
class LearnOptions:
    algorithm: Algorithm = "c50"
    rules: bool = False
    missing: Literal["blend", "heaviest"] = "blend"
    threads: int | None = None  # Every core, on data large enough to gain.

    # Stopping.
    max_depth: int | None = None
    min_cases: float | None = None  # The weight that at least two branches of a test must have.
    min_split: float | None = None
    min_leaf: float | None = None
    min_gain: float | None = None
    max_leaves: int | None = None
    max_rules: int | None = None

    # Pruning.
    prune: str | None = None
    confidence: float | None = None
    global_pruning: bool | None = None

    # Tests.
    grouping: bool | None = None
    soft_thresholds: bool = False
    bins: Literal["mdlp", "chimerge"] | None = None

    # C5.0.
    trials: int = 1
    early_stopping: bool = True
    winnow: bool = False
    utility_order: bool = False

    costs: Costs | None = None
    class_weights: tuple[float, ...] | None = None  # By class.
