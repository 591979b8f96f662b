"""The options that belong to a call itself, and not to reading, a learner or a target."""

# ruff: noqa: RUF009
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from c50compile.exchange.exporting import FORMATS
from c50compile.ir.schema import Level
from c50compile.learn.options import Binning
from c50compile.support.options import BYTES, NOT_NEGATIVE, Allowed, Options, declare, one_of, whole
from c50compile.targets.c.options import Cpu
from c50compile.targets.registry import TARGETS

_CHECKED = (*TARGETS, *(name for name, format in FORMATS.items() if format.runner))


def _measures(*names: str) -> Allowed:
    """A result's attributes have underscores, so those are taken too."""
    exact = one_of(names)
    return Allowed(exact.wording, lambda by: exact.holds(str(by).replace("_", "-")), exact.choices)


@dataclass(frozen=True)
class FoldOptions(Options):
    cv: int = declare(5, "The number of stratified folds.", "K", whole(2))
    seed: int = declare(0, "The seed that deals the rows into those folds.", "N")


_in_engine = partial(declare, section="A table that stays in its database")


@dataclass(frozen=True)
class TableOptions(Options):
    connect: str | None = _in_engine(
        None, "The database, such as postgresql://user@host/db.", "URL", secret=True
    )
    table: str | None = _in_engine(
        None, "The table there, or a subquery in brackets, in place of a file.", "NAME"
    )
    dialect: str | None = _in_engine(
        None, "The dialect of a DB-API connection, which Python can give as the data.", "NAME"
    )


@dataclass(frozen=True)
class MemoryOptions(Options):
    memory: int | None = _in_engine(
        None,
        "Learn on samples if the rows would take more megabytes than this, by default 1,000. "
        "Without it, Parquet is read whole if it fits in half the machine's memory.",
        "MB",
        whole(1),
    )
    seed: int = _in_engine(0, "The seed that draws those samples.", "N")


@dataclass(frozen=True)
class ValidationOptions(Options):
    validation: Any = declare(
        None,
        "Also report how the model does on this table, which it does not learn from.",
        "DATA",
        accepts="Data",
        repeats=False,
    )


@dataclass(frozen=True)
class BudgetOptions(Options):
    flash_budget: str | int | None = declare(
        None,
        "Give the best model whose C fits in this much flash, such as 8192 or 8kB.",
        "BYTES",
        BYTES,
        section="For a device",
    )
    cpu: Cpu | None = declare(
        None,
        "The core that the budget is measured for.",
        "CORE",
        section="For a device",
    )


@dataclass(frozen=True)
class RankOptions(Options):
    by: str = declare(
        "gain",
        "The measure that orders the columns and draws the bars.",
        "MEASURE",
        _measures("gain", "gain-ratio", "gini-gain", "chi-square", "kl-divergence"),
    )
    bins: Binning = declare("mdlp", "How numbers are binned.")


@dataclass(frozen=True)
class CompareOptions(Options):
    by: str | None = declare(
        None,
        "The figure that orders the learners. By default their cost if they have costs, "
        "the AUC if most rows are of one class, and otherwise the error.",
        "FIGURE",
        _measures("error", "cost", "auc", "log-loss"),
    )
    sample: int | None = declare(
        None,
        "Compare on a stratified sample of at most this many rows. "
        "By default 100,000, falling to 20,000 as a table has from 20 to 100 inputs.",
        "N",
        whole(2),
    )


@dataclass(frozen=True)
class EventOptions(Options):
    event: Level | None = declare(
        None,
        "The class to measure against the rest. Of two it is by default the model's, or the rarer.",
        "CLASS",
    )


@dataclass(frozen=True)
class MonitorOptions(Options):
    max_psi: float = declare(
        0.1, "There is drift if a stability index is this far above what chance gives.", "PSI", NOT_NEGATIVE
    )


@dataclass(frozen=True)
class RefitOptions(Options):
    grow: bool = declare(False, "Also learn subtrees under the leaves. The learner's options need this.")
    improve: bool = declare(
        False, "Also search for better tests, but not above a name, an override or a comment."
    )


@dataclass(frozen=True)
class DiffOptions(Options):
    limit: int = declare(10, "List this many regions, or with 0 all of them.", "N")
    decisions: bool = declare(False, "Compare only the outcome of `decide`, or without one the prediction.")


@dataclass(frozen=True)
class MemberOptions(Options):
    member: int | None = declare(None, "Show this member of a committee or a sum.", "N")


@dataclass(frozen=True)
class PictureOptions(MemberOptions):
    depth: int | None = declare(None, "Show a tree only this many tests deep.", "N")


@dataclass(frozen=True)
class OutputOptions(Options):
    proba: bool = declare(False, "Also give each class's probability.")
    reason: bool = declare(False, "Also give the leaf or rule that decided.")
    factors: int | None = declare(
        None,
        "Also give the inputs that moved each row furthest toward the event, at most so many.",
        "N",
        whole(1, 100),
    )
    prefix: str = declare("", "Put this before the outputs' names.", "TEXT")


@dataclass(frozen=True)
class VerifyOptions(Options):
    to: Sequence[str] = declare((), f"Check only this target: {', '.join(_CHECKED)}.", "TARGET")
    file: Any = declare(
        (), "Check this file, emitted earlier.", "FILE", accepts="PathLike | Sequence[PathLike]"
    )
    against: Any = declare(
        None,
        "Check the model against the one that it was imported from, and not the targets: a file of "
        "LightGBM's, XGBoost's or CatBoost's, or in Python a fitted model.",
        "FILE",
        accepts="Any",
        repeats=False,
    )
    probes: int | None = declare(None, "The most probe rows to try.", "N", whole(1))
    dialect: Sequence[str] = declare(
        (), "Check this dialect; by default duckdb and sqlite.", "NAME", section="SQL"
    )
    table: str | None = declare(
        None,
        "Also check a sample of this table, in the database that is connected to.",
        "NAME",
        section="SQL",
    )
    sample: int | None = declare(
        None, "How many rows of the table to check, by default 10,000.", "N", whole(1), section="SQL"
    )
