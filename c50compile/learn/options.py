"""The options of training. None leaves the choice to the learner."""

from dataclasses import dataclass
from typing import Literal, get_args

from c50compile.ir.model import Costs

Algorithm = Literal["c50", "c45", "id3", "cart", "chaid", "prism"]
Pruning = Literal["pessimistic", "reduce-error", "reduce-loss", "cost-complexity", "none"]
Binning = Literal["mdlp", "chimerge"]

ALGORITHMS: tuple[Algorithm, ...] = get_args(Algorithm)
DEFAULT_CONFIDENCE = 0.25
DEFAULT_SIGNIFICANCE = 0.05

_DEFAULT_PRUNING: dict[Algorithm, Pruning] = {
    "c50": "pessimistic",
    "c45": "pessimistic",
    "cart": "cost-complexity",
}
_DEFAULT_BINNING: dict[Algorithm, Binning] = {"id3": "mdlp", "prism": "mdlp", "chaid": "chimerge"}


@dataclass(frozen=True)
class LearnOptions:
    algorithm: Algorithm = "c50"
    rules: bool = False
    missing: Literal["blend", "heaviest"] = "heaviest"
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
    prune: Pruning | None = None
    confidence: float | None = None
    global_pruning: bool | None = None

    # Tests.
    grouping: bool | None = None
    soft_thresholds: bool = False
    bins: Binning | None = None
    max_bins: int | None = None

    # C5.0.
    trials: int = 1
    early_stopping: bool = True
    winnow: bool = False
    utility_order: bool = False

    # CART.
    alpha: float | None = None  # The price of a leaf. Without it, cross-validation chooses one.
    prune_folds: int | None = None
    prune_seed: int | None = None

    significance: float | None = None  # Of CHAID's tests, and ChiMerge's.
    bonferroni: bool | None = None  # CHAID.
    min_cover: float | None = None  # PRISM.

    costs: Costs | None = None
    # By class. `learn` puts them into the weights of the rows, so no learner sees them.
    class_weights: tuple[float, ...] | Literal["balanced"] | None = None

    @property
    def pruning(self) -> Pruning:
        return self.prune or _DEFAULT_PRUNING.get(self.algorithm, "none")

    @property
    def binning(self) -> Binning | None:
        return self.bins or _DEFAULT_BINNING.get(self.algorithm)
