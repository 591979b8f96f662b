"""What a verification is to check, from what the user named."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from c50compile.exchange.exporting import FORMATS, format_of
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import named, option
from c50compile.targets.base import Backend
from c50compile.targets.registry import TARGETS, backends, target_of
from c50compile.verify.formats.base import FormatRunner, runner_of
from c50compile.verify.sql.runner import runnable

_DEFAULT_SAMPLE = 10_000


class Subject(NamedTuple):
    backend: Backend | FormatRunner
    file: Path | None = None  # Emitted earlier; without one, the model is emitted afresh.
    sample: int = 0  # How many rows of the user's table to check too, in its database.


def subjects(
    targets: Sequence[str] = (),
    files: Sequence[Path] = (),
    dialects: Sequence[str] = (),
    sample: int | None = None,
    **options: Any,
) -> list[Subject]:
    """The files if there are any, or else the targets; by default all four, with SQL in the two
    engines that need no server."""
    if (sample or options.get("table")) and not (options.get("table") and options.get("connect")):
        raise C50Error(
            f"to check a sample of your own table, give both {option('connect')} and {option('table')}"
        )
    in_place = (sample or _DEFAULT_SAMPLE) if options.get("table") else 0
    wanted: list[tuple[str, Path | None]] = [(_target(file, targets), file) for file in files]
    wanted = wanted or [(target, None) for target in dict.fromkeys(targets or TARGETS)]
    in_formats = [Subject(runner_of(target), file) for target, file in wanted if target in FORMATS]
    if not (wanted := [pair for pair in wanted if pair[0] not in FORMATS]):
        for name, value in {**options, "dialect": dialects or None}.items():
            if value is not None:
                raise C50Error(f"{named(name, value)} applies to none of what is checked; leave it out")
    names = list(dict.fromkeys(target for target, _ in wanted))
    chosen: Sequence[str | None] = dialects or [None]
    if not dialects and not files and "sql" in names and not options.get("connect"):
        chosen = ("duckdb", "sqlite")
    by_dialect = [
        dict(zip(names, map(runnable, backends(names, dialect=d, **options)), strict=True)) for d in chosen
    ]
    return [
        Subject(
            made[target].for_file(file) if file else made[target], file, in_place if target == "sql" else 0
        )
        for target, file in wanted
        for made in (by_dialect if target == "sql" else by_dialect[:1])
    ] + in_formats


def _target(file: Path, targets: Sequence[str]) -> str:
    target = targets[0] if len(targets) == 1 else target_of(file) or format_of(file)
    if target is None:
        raise C50Error(f"cannot tell from its name which target {file} is; say so with {option('to')}")
    return target
