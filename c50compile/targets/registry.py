"""The targets by name. Each is imported only when it is asked for."""

import importlib
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from c50compile.support.errors import C50Error, suggestion
from c50compile.support.options import Options
from c50compile.support.phrasing import option
from c50compile.targets.base import Backend
from c50compile.targets.c.options import COptions
from c50compile.targets.onnx.options import OnnxOptions
from c50compile.targets.python.options import PythonOptions
from c50compile.targets.sql.options import SqlOptions

_CLASSES = {"python": "PythonBackend", "sql": "SqlBackend", "c": "CBackend", "onnx": "OnnxBackend"}
OPTIONS: dict[str, type[Options]] = {
    "python": PythonOptions,
    "sql": SqlOptions,
    "c": COptions,
    "onnx": OnnxOptions,
}
TITLES = {"python": "Python", "sql": "SQL", "c": "C", "onnx": "ONNX"}
_BY_SUFFIX = {".py": "python", ".sql": "sql", ".c": "c", ".h": "c", ".hpp": "c", ".onnx": "onnx"}

TARGETS = tuple(_CLASSES)


def _backend_class(target: str) -> Any:
    if target not in _CLASSES:
        raise C50Error(
            f'there is no target "{target}"{suggestion(target, TARGETS)}; use {", ".join(TARGETS)}'
        )
    return getattr(importlib.import_module(f"c50compile.targets.{target}.backend"), _CLASSES[target])


def target_of(file: Path) -> str | None:
    return _BY_SUFFIX.get(file.suffix.lower())


def options_of(target: str) -> set[str]:
    return {field.name for field in fields(_backend_class(target))}


def backends(targets: Sequence[str], **options: Any) -> list[Backend]:
    """Give each target the options that it knows. One that none of them knows is an error."""
    classes = [_backend_class(target) for target in dict.fromkeys(targets)]
    known = [options_of(target) for target in dict.fromkeys(targets)]
    given = {name: value for name, value in options.items() if value is not None}
    for name in given:
        if not any(name in names for names in known):
            spelled = option(name, given[name] if isinstance(given[name], bool) else None)
            raise C50Error(f"{spelled} does not apply to {' or '.join(targets)}; leave it out")
    return [
        backend(**{name: given[name] for name in names & given.keys()})
        for backend, names in zip(classes, known, strict=True)
    ]
