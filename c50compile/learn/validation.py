"""Refusing the options of training that can have no effect beside the others."""

from collections.abc import Iterable

from c50compile.learn.options import LearnOptions
from c50compile.support.errors import C50Error, suggestion
from c50compile.support.options import options_of
from c50compile.support.phrasing import option


def check_value(name: str, value: object) -> None:
    options_of(LearnOptions)[name].check(value)


def check_names(names: Iterable[str]) -> None:
    known = options_of(LearnOptions)
    for name in names:
        if name not in known:
            raise C50Error(f'there is no training option "{name}"{suggestion(name, known)}')


def check_options(options: LearnOptions, *, regression: bool, named: Iterable[str] = ()) -> None:
    """An option counts as given if it is not at its default, or is among those `named`."""
    changed = (
        name for name, own in options_of(LearnOptions).items() if getattr(options, name) != own.default
    )
    for name in sorted({*named, *changed}):
        if objection := objection_to(name, options, regression=regression):
            value = getattr(options, name)
            raise C50Error(f"{option(name, value if isinstance(value, bool) else None)} {objection}")


def objection_to(name: str, options: LearnOptions, *, regression: bool) -> str | None:
    """Why this option can have no effect beside the others, if it cannot."""
    algorithm, pruning = options.algorithm, options.pruning
    takers = options_of(LearnOptions)[name].learners
    if takers is not None and algorithm not in takers:
        return f"does not apply to {algorithm}; it is an option of {', '.join(takers)}"
    match name:
        case "costs" | "class_weights" | "bins" | "event" | "threshold" if regression:
            return "needs classes, and does not apply to regression"
        case "rules" | "max_rules" | "max_conditions" if algorithm == "scorecard":
            return "does not apply to scorecard, which is a table of points"
        case "rules" | "max_rules" | "max_conditions" if algorithm == "segments":
            return "does not apply to segments, since rules cannot hold its probabilities"
        case "prune" if pruning == "cost-complexity" and algorithm != "cart":
            return f"cost-complexity does not apply to {algorithm}; it is how cart prunes"
        case "prune" if regression and pruning not in ("cost-complexity", "none"):
            others = "cost-complexity or none" if algorithm == "cart" else "none"
            return f"{pruning} counts wrong classes; regression takes {others}"
        case "prune" if pruning == "reduce-loss" and options.costs is None:
            return f"reduce-loss weighs errors by their costs; give {option('costs')}, or use reduce-error"
        case "confidence" if pruning in ("cost-complexity", "none"):
            return f"applies only with {option('prune', 'pessimistic')}, reduce-error or reduce-loss"
        case "global_pruning" if pruning != "pessimistic":
            return f"applies only with {option('prune', 'pessimistic')}"
        case "global_pruning" if options.global_pruning and options.costs is not None:
            return f"does not apply with {option('costs')}, which turn the global pass off"
        case "alpha" | "prune_folds" | "prune_seed" if pruning != "cost-complexity":
            return f"applies only with {option('prune', 'cost-complexity')}"
        case "prune_folds" | "prune_seed" if options.alpha is not None:
            return f"does not apply with {option('alpha')}, which takes the place of cross-validation"
        case "parsimony" if options.max_leaves or options.max_rules:
            limit = option("max_leaves" if options.max_leaves else "max_rules")
            return f"does not apply with {limit}, which takes the place of cross-validation"
        case "significance" if algorithm != "chaid" and options.bins != "chimerge":
            return f"applies only to chaid, and to {option('bins', 'chimerge')}"
        case "max_bins" if options.binning is None and algorithm != "scorecard":
            return f"applies only with {option('bins')}"
        case "monotone" if options.monotone and options.missing == "blend":
            return (
                f"does not apply with {option('missing', 'blend')}, which could break it for missing values"
            )
        case "missing" | "soft_thresholds" | "monotone" if options.rules:
            return f"applies to trees, and not with {option('rules', True)}"
        case "soft_thresholds" if options.bins is not None:
            return f"does not apply with {option('bins')}, which leaves no values near a cut"
        case "max_rules" | "max_conditions" | "utility_order" if not options.rules and algorithm != "prism":
            return f"applies only with {option('rules', True)}"
        case "early_stopping" if options.trials == 1:
            return f"applies only with {option('trials')} above 1"
    return None
