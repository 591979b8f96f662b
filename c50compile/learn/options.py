"""The options of training. None leaves the choice to the learner."""

# ruff: noqa: RUF009
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

from c50compile.ir.model import Costs
from c50compile.ir.schema import Level
from c50compile.support import limits
from c50compile.support.options import (
    NOT_NEGATIVE,
    POSITIVE,
    TRAINING_COMMANDS,
    Options,
    declare,
    number,
    whole,
)

Algorithm = Literal["c50", "c45", "id3", "cart", "chaid", "prism", "compact", "segments", "scorecard"]
Pruning = Literal["pessimistic", "reduce-error", "reduce-loss", "cost-complexity", "none"]
Binning = Literal["mdlp", "chimerge"]

ALGORITHMS: tuple[Algorithm, ...] = get_args(Algorithm)
REGRESSORS: tuple[Algorithm, ...] = ("cart", "chaid", "compact")
DEFAULT_CONFIDENCE = 0.25
DEFAULT_SIGNIFICANCE = 0.05
DEFAULT_PARSIMONY = 0.6
SCORECARD_BINS = 8

_DEFAULT_PRUNING: dict[Algorithm, Pruning] = {
    "c50": "pessimistic",
    "c45": "pessimistic",
    "cart": "cost-complexity",
}
_DEFAULT_BINNING: dict[Algorithm, Binning] = {"id3": "mdlp", "prism": "mdlp", "chaid": "chimerge"}

GREEDY = ("c50", "c45", "id3", "cart", "chaid")
_TREES = (*GREEDY, "compact", "segments")
_C50, _CART, _QUINLAN = ("c50",), ("cart",), ("c50", "c45")
_TREES_AND_CARDS = (*_TREES, "scorecard")
_KEEP_THE_MODEL = ("train", "build")

# Options without a section are the common ones, and `--help` lists them first.
_stopping = partial(declare, section="Stopping")
_pruning = partial(declare, section="Pruning")
_tuning = partial(declare, section="Tuning a learner")
_card = partial(declare, section="Scorecards", learners=("scorecard",), commands=TRAINING_COMMANDS)
_scale = partial(_card, commands=_KEEP_THE_MODEL)


@dataclass(frozen=True)
class LearnOptions(Options):
    """`refit` takes those that can shape a subtree, so not those marked `commands=TRAINING_COMMANDS`."""

    algorithm: Algorithm = declare("c50", "The learner.")
    rules: bool = declare(False, "Learn a ruleset instead of a tree.", commands=TRAINING_COMMANDS)
    trials: int = declare(
        1,
        "Boost for up to this many trials.",
        "N",
        whole(1, limits.MAX_MEMBERS),
        learners=_C50,
        commands=TRAINING_COMMANDS,
    )
    max_depth: int | None = declare(
        None, "The most tests on any path.", "N", whole(1, limits.MAX_DEPTH), learners=_TREES
    )
    max_leaves: int | None = declare(
        None, "Keep the best tree with at most this many leaves.", "N", whole(1), learners=_TREES
    )
    max_rules: int | None = declare(
        None, "Keep the best ruleset with at most this many rules.", "N", whole(1), commands=TRAINING_COMMANDS
    )
    max_conditions: int | None = declare(
        None, "The most conditions in any rule.", "N", whole(1, limits.MAX_DEPTH), commands=TRAINING_COMMANDS
    )
    costs: Costs | None = declare(
        None,
        'What mistakes cost: "PREDICTED,TRUE:COST;...", a CSV matrix, or a C5.0 .costs file.',
        "FILE|PAIRS",
        learners=_TREES_AND_CARDS,
        commands=TRAINING_COMMANDS,
        accepts="CostsLike",
    )
    # By class. `learn` puts them into the weights of the rows, so no learner sees them.
    class_weights: tuple[float, ...] | Literal["balanced"] | None = declare(
        None,
        'Weigh rows by their class: "CLASS:WEIGHT,...", or "balanced" for all classes alike.',
        "PAIRS|balanced",
        commands=TRAINING_COMMANDS,
        accepts="WeightsLike",
    )
    event: Level | None = declare(
        None, "Of two classes, the one of interest. By default the rarer.", "CLASS", commands=_KEEP_THE_MODEL
    )
    threshold: float | None = declare(
        None,
        "Answer with the event where its probability is at least this.",
        "P",
        number("above 0 and at most 1, such as 0.2", lambda value: 0 < value <= 1),
        commands=_KEEP_THE_MODEL,
    )
    monotone: Mapping[str, str] | None = declare(
        None,
        "The event's probability, or the number, may only go up, or only down, as this column rises. "
        "A scorecard chooses one of the two for every column, unless it is given `any`.",
        "COLUMN=up|down|any",
        learners=("cart", "compact", "segments", "scorecard"),
        commands=TRAINING_COMMANDS,
    )
    missing: Literal["blend", "heaviest"] = declare(
        "heaviest",
        "Send a missing value down all branches by weight, or down the heaviest alone.",
        learners=_TREES,
        commands=TRAINING_COMMANDS,
    )

    min_cases: float | None = _stopping(
        None,
        "Rows that two branches of a test must each have, by default 2.",
        "N",
        POSITIVE,
        learners=_QUINLAN,
    )
    min_split: float | None = _stopping(
        None, "Rows that a node needs to be split.", "N", POSITIVE, learners=_TREES
    )
    min_leaf: float | None = _stopping(
        None, "Rows that every leaf with any must have.", "N", POSITIVE, learners=_TREES_AND_CARDS
    )
    min_gain: float | None = _stopping(
        None, "The least gain for which a node is split.", "GAIN", NOT_NEGATIVE, learners=GREEDY
    )
    min_cover: float | None = _stopping(
        None, "Rows that a rule must cover.", "N", POSITIVE, learners=("prism",), commands=TRAINING_COMMANDS
    )
    early_stopping: bool = _stopping(
        True, "End boosting when it stops helping.", learners=_C50, commands=TRAINING_COMMANDS
    )

    prune: Pruning | None = _pruning(
        None,
        "By default pessimistic for c50 and c45, cost-complexity for cart, and otherwise none.",
        "METHOD",
        learners=GREEDY,
    )
    confidence: float | None = _pruning(
        None,
        f"Lower values prune harder; by default {DEFAULT_CONFIDENCE}.",
        "P",
        number("a number from 0 to 1, such as 0.25", lambda value: 0 <= value <= 1),
        learners=GREEDY,
    )
    parsimony: float | None = _pruning(
        None,
        f"Standard errors of accuracy to give up for a smaller tree, by default {DEFAULT_PARSIMONY}.",
        "Z",
        NOT_NEGATIVE,
        learners=("compact",),
    )
    global_pruning: bool | None = _pruning(None, "The second pass of pruning, on by default.", learners=_C50)
    alpha: float | None = _pruning(
        None,
        "The price of a leaf, by default chosen by cross-validation.",
        "PRICE",
        NOT_NEGATIVE,
        learners=_CART,
    )
    prune_folds: int | None = _pruning(
        None, "Folds for choosing alpha, by default 10.", "K", whole(2, 100), learners=_CART
    )
    prune_seed: int | None = _pruning(None, "The seed of those folds, by default 0.", "N", learners=_CART)

    grouping: bool | None = _tuning(
        None, "Let categories share a branch: by default on for c50, off for c45.", learners=_QUINLAN
    )
    winnow: bool = _tuning(False, "First leave out the columns that do not help.", learners=_C50)
    soft_thresholds: bool = _tuning(False, "Blend both branches near a cut.", learners=_C50)
    utility_order: bool = _tuning(
        False, "List the most useful rules first.", learners=_C50, commands=TRAINING_COMMANDS
    )
    bins: Binning | None = _tuning(
        None, "Cut numbers only at the edges of supervised bins.", learners=(*_TREES, "prism")
    )
    max_bins: int | None = _tuning(
        None,
        "The most bins of a column, by default 16 for chimerge, 10 in regression and 8 in a scorecard.",
        "N",
        whole(2),
    )
    significance: float | None = _tuning(
        None,
        f"The level of the tests of chaid and chimerge, by default {DEFAULT_SIGNIFICANCE}.",
        "P",
        number("between 0 and 1, such as 0.05", lambda value: 0 < value < 1),
    )
    bonferroni: bool | None = _tuning(
        None, "Allow for the ways of merging levels, on by default.", learners=("chaid",)
    )
    threads: int | None = _tuning(None, "By default every core, on data large enough to gain.", "N", whole(1))

    max_inputs: int | None = _card(None, "Keep at most this many inputs.", "N", whole(1))
    base_score: int = _scale(
        600, "The points at which the odds are the base odds.", "POINTS", whole(0, 10**6)
    )
    base_odds: float = _scale(50, "The odds against the event at the base score, to 1.", "ODDS", POSITIVE)
    points_to_double: float = _card(
        20,
        "The points that double those odds.",
        "POINTS",
        number("from 1 to 10,000", lambda value: 1 <= value <= 1e4),
    )

    @property
    def pruning(self) -> Pruning:
        return self.prune or _DEFAULT_PRUNING.get(self.algorithm, "none")

    @property
    def pruning_confidence(self) -> float:
        """Never 0, whose bound on the errors would be infinite."""
        return DEFAULT_CONFIDENCE if self.confidence is None else max(self.confidence, 1e-6)

    @property
    def binning(self) -> Binning | None:
        return self.bins or _DEFAULT_BINNING.get(self.algorithm)
