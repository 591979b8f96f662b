"""The targets by name. Only their options are imported until one is asked for."""

import importlib
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from c50compile.support.errors import C50Error, suggestion
from c50compile.support.options import Option, one_of, options_of
from c50compile.support.phrasing import named
from c50compile.targets.base import Backend
from c50compile.targets.c.options import COptions
from c50compile.targets.onnx.options import OnnxOptions
from c50compile.targets.python.options import PythonOptions
from c50compile.targets.sql.options import SqlOptions


class _Target(NamedTuple):
    title: str
    options: type
    backend: str  # A class in the `backend` module of its folder.
    suffixes: tuple[str, ...]


_TARGETS = {
    "python": _Target("Python", PythonOptions, "PythonBackend", (".py",)),
    "sql": _Target("SQL", SqlOptions, "SqlBackend", (".sql",)),
    "c": _Target("C", COptions, "CBackend", (".c", ".h", ".hpp")),
    "onnx": _Target("ONNX", OnnxOptions, "OnnxBackend", (".onnx",)),
}
TARGETS = tuple(_TARGETS)
OPTIONS = {name: target.options for name, target in _TARGETS.items()}


def target_of(file: Path) -> str | None:
    return next((name for name, target in _TARGETS.items() if file.suffix.lower() in target.suffixes), None)


def options_of_targets(command: str) -> dict[str, Option]:
    """Every target's options, each in the section of its target. Those of the same name become one."""
    by_name: dict[str, dict[str, Option]] = {}
    for target in _TARGETS.values():
        for name, own in options_of(target.options, command).items():
            by_name.setdefault(name, {})[target.title] = own
    return {name: _merged(by_title) for name, by_title in by_name.items()}


def _merged(by_title: dict[str, Option]) -> Option:
    first, *others = by_title.values()
    merged = replace(first, section="Several targets" if others else next(iter(by_title)))
    if all(other.description == first.description and other.choices == first.choices for other in others):
        return replace(merged, help=f"{' and '.join(by_title)}: {first.help}") if others else merged
    choices = dict.fromkeys(choice for own in by_title.values() for choice in own.choices)
    return replace(
        merged,
        help=" ".join(f"{title}: {own.description}" for title, own in by_title.items()),
        default=first.default if first.kind is bool else None,
        allowed=one_of(choices) if choices else first.allowed,
    )


def backends(targets: Sequence[str], **options: Any) -> list[Backend]:
    """Give each target the options that it knows. One that none of them knows is an error."""
    classes = [_backend_class(target) for target in dict.fromkeys(targets)]
    known = [{field.name for field in fields(backend)} for backend in classes]
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        if not any(name in names for names in known):
            raise C50Error(f"{named(name, value)} does not apply to {' or '.join(targets)}; leave it out")
    return [
        backend(**{name: given[name] for name in names & given.keys()})
        for backend, names in zip(classes, known, strict=True)
    ]


def _backend_class(target: str) -> Any:
    if target not in _TARGETS:
        raise C50Error(
            f'there is no target "{target}"{suggestion(target, TARGETS)}; use {", ".join(TARGETS)}'
        )
    return getattr(importlib.import_module(f"c50compile.targets.{target}.backend"), _TARGETS[target].backend)
