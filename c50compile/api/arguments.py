"""Checking and sorting what callers give to the Python API. On the command line, click does this."""

import os
from collections.abc import Collection, Iterable
from dataclasses import fields
from numbers import Integral
from pathlib import Path
from typing import Any

from c50compile.data.options import ReadOptions
from c50compile.support.errors import C50Error, suggestion

PathLike = str | os.PathLike[str]
Data = Any  # A path, a data frame, an array, a dict of columns, or a dict that is one row.

READING = tuple(field.name for field in fields(ReadOptions))


def reading_of(options: dict[str, Any]) -> ReadOptions:
    refuse_unknown(options, READING, "reading a table")
    return ReadOptions(**options)


def take_reading(options: dict[str, Any], **defaults: Any) -> ReadOptions:
    """Remove from `options` those that are about reading a table."""
    return ReadOptions(**defaults | {name: options.pop(name) for name in READING if name in options})


def refuse_unknown(names: Iterable[str], known: Collection[str], job: str) -> None:
    for name in names:
        if name not in known:
            raise C50Error(f'the option "{name}" does not apply to {job}{suggestion(name, known)}')


def require_whole(least: int, **options: object) -> None:
    for name, value in options.items():
        if value is not None and not (isinstance(value, Integral) and int(value) >= least):
            raise C50Error(f"{name} must be a whole number of at least {least}, not {value!r}")


def path_of(path: PathLike) -> Path:
    """No shell has expanded it, and writing would make a folder named `~`."""
    return Path(os.path.expanduser(path))


def as_list(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)
