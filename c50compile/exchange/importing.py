"""Importing a file, which is known by its content."""

from collections.abc import Sequence
from pathlib import Path

from c50compile.exchange.boosters.assembly import Hints
from c50compile.exchange.boosters.catboost import read_catboost
from c50compile.exchange.boosters.lightgbm import read_lightgbm
from c50compile.exchange.boosters.xgboost import read_xgboost
from c50compile.exchange.c50.model import read_c50_model
from c50compile.ir.model import Definition
from c50compile.language.files import opened
from c50compile.support.errors import C50Error
from c50compile.support.file_kinds import START_BYTES, FileKind, kind_of
from c50compile.support.phrasing import option

_BOOSTERS = {
    FileKind.LIGHTGBM: read_lightgbm,
    FileKind.XGBOOST: read_xgboost,
    FileKind.CATBOOST: read_catboost,
}


def read_foreign(
    path: Path,
    *,
    target: str | None = None,
    encoding: str | None = None,
    feature_names: Sequence[str] | None = None,
    classes: Sequence[str | int] | None = None,
) -> Definition:
    with opened(path) as file:
        kind = kind_of(file.read(START_BYTES))
    if kind in _BOOSTERS:
        _refuse(f"{path} is {kind}, which is always in UTF-8", encoding=encoding)
        return _BOOSTERS[kind](path, Hints(feature_names, target, classes))
    if kind is FileKind.SEE5_MODEL:
        _refuse(
            f"{path} is {kind}, whose .names file gives the names",
            feature_names=feature_names,
            classes=classes,
        )
    return read_c50_model(path, encoding or "utf-8", target)


def _refuse(reason: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise C50Error(f"{reason}; leave out {option(name)}")
