"""Which options each learner takes, and the values that they may have."""

import math
from collections.abc import Callable, Iterable
from dataclasses import fields
from numbers import Integral, Real
from typing import Any, NamedTuple, get_args

from c50compile.learn.options import ALGORITHMS, Binning, LearnOptions, Pruning
from c50compile.support import limits
from c50compile.support.errors import C50Error, suggestion
from c50compile.support.phrasing import flag

_TREES = ("c50", "c45", "id3", "cart", "chaid")

# Options that are not listed apply to every learner.
_TAKEN_BY: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("missing", "max_depth", "min_split", "min_leaf", "min_gain", "max_leaves"), _TREES),
    **dict.fromkeys(("prune", "confidence", "costs"), _TREES),
    **dict.fromkeys(("min_cases", "grouping"), ("c50", "c45")),
    **dict.fromkeys(("global_pruning", "soft_thresholds", "winnow", "utility_order"), ("c50",)),
    **dict.fromkeys(("trials", "early_stopping"), ("c50",)),
    **dict.fromkeys(("alpha", "prune_folds", "prune_seed"), ("cart",)),
    "bonferroni": ("chaid",),
    "min_cover": ("prism",),
}


class _Range(NamedTuple):
    wording: str
    holds: Callable[[Any], bool]


def _whole(least: int, most: float = math.inf) -> _Range:
    span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
    return _Range(f"a whole number {span}", lambda v: _is_a(Integral, v) and least <= v <= most)


def _one_of(choices: tuple[str, ...]) -> _Range:
    return _Range(f"one of {', '.join(choices)}", lambda value: isinstance(value, str) and value in choices)


def _is_a(kind: type, value: object) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


_SWITCH = _Range("true or false", lambda value: value in (True, False))
_POSITIVE = _Range("a number above 0", lambda value: _is_a(Real, value) and 0 < value < math.inf)
_NOT_NEGATIVE = _Range("a number of at least 0", lambda value: _is_a(Real, value) and 0 <= value < math.inf)

_RANGES: dict[str, _Range] = {
    "algorithm": _one_of(ALGORITHMS),
    "missing": _one_of(("blend", "heaviest")),
    "prune": _one_of(get_args(Pruning)),
    "bins": _one_of(get_args(Binning)),
    "threads": _whole(1),
    "max_depth": _whole(1, limits.MAX_DEPTH),
    "max_leaves": _whole(1),
    "max_rules": _whole(1),
    "max_bins": _whole(2),
    "trials": _whole(1, limits.MAX_MEMBERS),
    "prune_folds": _whole(2, 100),
    "prune_seed": _whole(0),
    "confidence": _Range("a number from 0 to 1, such as 0.25", lambda v: _is_a(Real, v) and 0 <= v <= 1),
    "significance": _Range("between 0 and 1, such as 0.05", lambda v: _is_a(Real, v) and 0 < v < 1),
    **dict.fromkeys(("min_cases", "min_split", "min_leaf", "min_cover"), _POSITIVE),
    **dict.fromkeys(("min_gain", "alpha"), _NOT_NEGATIVE),
    **dict.fromkeys(("rules", "global_pruning", "grouping", "soft_thresholds"), _SWITCH),
    **dict.fromkeys(("early_stopping", "winnow", "utility_order", "bonferroni"), _SWITCH),
}


def check_value(name: str, value: object) -> None:
    if name in _RANGES and value is not None and not _RANGES[name].holds(value):
        raise C50Error(f"{flag(name)} must be {_RANGES[name].wording}, not {value!r}")


def check_names(names: Iterable[str]) -> None:
    known = [field.name for field in fields(LearnOptions)]
    for name in names:
        if name not in known:
            raise C50Error(f'there is no training option "{name}"{suggestion(name, known)}')


def check_options(options: LearnOptions, *, regression: bool, named: Iterable[str] = ()) -> None:
    """Refuse a value out of range, or an option that would have no effect.

    An option counts as given if it is not at its default, or is among those `named`.
    """
    given = set(named)
    for field in fields(options):
        value = getattr(options, field.name)
        check_value(field.name, value)
        if value != field.default:
            given.add(field.name)
    for name in sorted(given):
        if objection := objection_to(name, options, regression=regression):
            raise C50Error(f"{flag(name, getattr(options, name))} {objection}")


def objection_to(name: str, options: LearnOptions, *, regression: bool) -> str | None:
    """Why this option can have no effect beside the others, if it cannot."""
    algorithm, pruning = options.algorithm, options.pruning
    takers = _TAKEN_BY.get(name, ALGORITHMS)
    if algorithm not in takers:
        return f"does not apply to {algorithm}; it is an option of {', '.join(takers)}"
    match name:
        case "costs" | "class_weights" | "bins" if regression:
            return "needs classes, and does not apply to regression"
        case "prune" if pruning == "cost-complexity" and algorithm != "cart":
            return f"cost-complexity does not apply to {algorithm}; it is how cart prunes"
        case "prune" if regression and pruning not in ("cost-complexity", "none"):
            return f"{pruning} counts wrong classes; regression takes cost-complexity or none"
        case "prune" if pruning == "reduce-loss" and options.costs is None:
            return "reduce-loss weighs errors by their costs; give --costs, or use reduce-error"
        case "confidence" if pruning in ("cost-complexity", "none"):
            return "applies only with --prune pessimistic, reduce-error or reduce-loss"
        case "global_pruning" if pruning != "pessimistic":
            return "applies only with --prune pessimistic"
        case "global_pruning" if options.global_pruning and options.costs is not None:
            return "does not apply with --costs, which turn the global pass off"
        case "alpha" | "prune_folds" | "prune_seed" if pruning != "cost-complexity":
            return "applies only with --prune cost-complexity"
        case "prune_folds" | "prune_seed" if options.alpha is not None:
            return "does not apply with --alpha, which takes the place of cross-validation"
        case "significance" if algorithm != "chaid" and options.bins != "chimerge":
            return "applies only to chaid, and to --bins chimerge"
        case "max_bins" if options.binning is None:
            return "applies only with --bins"
        case "missing" | "soft_thresholds" if options.rules:
            return "applies to trees, and not with --rules"
        case "soft_thresholds" if options.bins is not None:
            return "does not apply with --bins, which leaves no values near a cut"
        case "max_rules" | "utility_order" if not options.rules and algorithm != "prism":
            return "applies only with --rules"
        case "early_stopping" if options.trials == 1:
            return "applies only with --trials above 1"
    return None
