"""The options of training, for every command that learns."""

from typing import Any

from c50compile.cli.console import Command
from c50compile.cli.groups import Group, with_group

# Their values are checked by learn.validation, so that Python callers get the same errors.
_OPTIONS: Group = {
    "--algorithm": {"metavar": "c50|c45|id3|cart|chaid|prism", "help": "The learner. Default: c50."},
    "--rules": {"is_flag": True, "help": "Learn a ruleset instead of a tree."},
    "--trials": {"type": int, "metavar": "N", "help": "Boost for up to N trials (c50)."},
    "--early-stopping/--no-early-stopping": {"help": "End boosting when it stops helping. Default: on."},
    "--winnow": {"is_flag": True, "help": "First leave out the columns that do not help (c50)."},
    "--soft-thresholds": {"is_flag": True, "help": "Blend both branches near a cut (c50)."},
    "--utility-order": {"is_flag": True, "help": "List the most useful rules first (c50)."},
    "--missing": {
        "metavar": "blend|heaviest",
        "help": "Send a gap down all branches by weight (the default), or the heaviest alone.",
    },
    "--costs": {
        "multiple": True,
        "metavar": "FILE|PAIRS",
        "help": 'What mistakes cost: "PREDICTED,TRUE:COST;...", a CSV matrix, or a C5.0 .costs file.',
    },
    "--class-weights": {
        "multiple": True,
        "metavar": "PAIRS|balanced",
        "help": 'Weigh rows by their class: "CLASS:WEIGHT,...", or all classes alike.',
    },
    "--grouping/--no-grouping": {"help": "Let categories share a branch. Default: on for c50, off for c45."},
    "--bins": {"metavar": "mdlp|chimerge", "help": "Cut numbers only at the edges of supervised bins."},
    "--max-bins": {"type": int, "metavar": "N", "help": "For each column. Default: 16 for chimerge."},
    "--min-cases": {
        "type": float,
        "metavar": "N",
        "help": "Rows that two branches of a test must each have (c50, c45). Default: 2.",
    },
    "--min-split": {"type": float, "metavar": "N", "help": "Rows that a node needs to be split."},
    "--min-leaf": {"type": float, "metavar": "N", "help": "Rows that every leaf with any must have."},
    "--min-gain": {"type": float, "help": "The least gain for which a node is split."},
    "--min-cover": {"type": float, "metavar": "N", "help": "Rows that a rule must cover (prism)."},
    "--max-depth": {"type": int, "metavar": "N", "help": "The most tests on any path."},
    "--max-leaves": {"type": int, "metavar": "N", "help": "Keep the best tree with at most N leaves."},
    "--max-rules": {"type": int, "metavar": "N", "help": "Keep the best ruleset with at most N rules."},
    "--prune": {
        "metavar": "METHOD",
        "help": "pessimistic, reduce-error, reduce-loss, cost-complexity (cart) or none.",
    },
    "--confidence": {"type": float, "help": "Lower values prune harder. Default: 0.25."},
    "--global-pruning/--no-global-pruning": {"help": "The second pass of pruning (c50). Default: on."},
    "--alpha": {"type": float, "help": "The price of a leaf (cart). Default: chosen by cross-validation."},
    "--prune-folds": {"type": int, "metavar": "K", "help": "Folds for choosing alpha (cart). Default: 10."},
    "--prune-seed": {"type": int, "metavar": "N", "help": "The seed of those folds (cart). Default: 0."},
    "--significance": {
        "type": float,
        "help": "The level of chi-square tests (chaid, chimerge). Default: 0.05.",
    },
    "--bonferroni/--no-bonferroni": {"help": "Allow for the ways of merging levels (chaid). Default: on."},
    "--threads": {"type": int, "metavar": "N", "help": "Default: every core, on large data."},
}


def learner_options(command: Command, *, without: tuple[str, ...] = ()) -> Command:
    """Add the options of training, and hand the command those that were given as `choices`."""
    offered = {flag: settings for flag, settings in _OPTIONS.items() if flag not in without}
    return with_group(command, offered, "choices", _given)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None and value != ()}
