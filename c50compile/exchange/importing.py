"""Importing a file, which is known by its content."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from c50compile.data.options import ReadOptions
from c50compile.exchange.boosters.assembly import Hints
from c50compile.exchange.boosters.catboost import read_catboost
from c50compile.exchange.boosters.lightgbm import read_lightgbm
from c50compile.exchange.boosters.xgboost import read_xgboost
from c50compile.exchange.c50.model import read_c50_model, refuse_r_object
from c50compile.exchange.pickles import read_fitted, unpickled
from c50compile.exchange.pmml.reading import read_pmml
from c50compile.ir.model import Definition
from c50compile.ir.schema import Target
from c50compile.language.files import opened
from c50compile.language.other_files import is_table
from c50compile.support.errors import C50Error
from c50compile.support.file_kinds import START_BYTES, FileKind, kind_of
from c50compile.support.phrasing import listed, option
from c50compile.support.progress import log

_BOOSTERS = {
    FileKind.LIGHTGBM: read_lightgbm,
    FileKind.XGBOOST: read_xgboost,
    FileKind.CATBOOST: read_catboost,
}
_PICKLES = (FileKind.PICKLE, FileKind.GZIP, FileKind.BZIP2, FileKind.XZ)  # joblib can compress.


class Imported(NamedTuple):
    model: Definition
    original: Any  # The path or the fitted object, if its library could check the import.


def read_foreign(
    path: Path,
    *,
    target: str | None = None,
    encoding: str | None = None,
    feature_names: Sequence[str] | None = None,
    classes: Sequence[str | int] | None = None,
    trust_pickle: bool = False,
    always_predict: bool = False,
    **sheet_options: Any,
) -> Imported:
    """`sheet_options` are those of ReadOptions that say how to read a decision table."""
    refuse_r_object(path)
    with opened(path) as file:
        kind = kind_of(start := file.read(START_BYTES))
    hints = Hints(feature_names, target, classes)
    if kind is not FileKind.PMML:
        _refuse(f"{path} is no PMML", always_predict=always_predict or None)
    if _is_sheet(path, kind, start):
        from c50compile.exchange.tables.sheet_reading import read_sheet

        reason = f"{path} is read as a decision table"
        _refuse(reason, feature_names=feature_names, classes=classes, trust_pickle=trust_pickle or None)
        return Imported(read_sheet(path, target, ReadOptions(encoding=encoding, **sheet_options)), None)
    _refuse(f"{path} is no sheet", **{name: value or None for name, value in sheet_options.items()})
    if kind in _PICKLES and trust_pickle:
        _refuse(f"{path} is a pickle", encoding=encoding)
        fitted = unpickled(path)
        return Imported(read_fitted(fitted, hints), fitted)
    if kind in _PICKLES:
        first = "" if kind is FileKind.PICKLE else "unpack it; or if joblib wrote it, note that "
        raise C50Error(
            f"{path}: this is {kind}; {first}reading a pickle runs whatever code it holds, "
            f"so add {option('trust_pickle', True)} only if you trust where it came from"
        )
    _refuse(f"{path} is no pickle", trust_pickle=trust_pickle or None)
    if kind in _BOOSTERS:
        _refuse(f"{path} is {kind}, which is always in UTF-8", encoding=encoding)
        model = _BOOSTERS[kind](path, hints)
        _mention_stand_in_names(model.schema.target, hints)
        return Imported(model, path)
    if kind is FileKind.DMN:
        from c50compile.exchange.tables.dmn_reading import read_dmn

        _refuse(f"{path} is {kind}", encoding=encoding, feature_names=feature_names, classes=classes)
        return Imported(read_dmn(path, target), None)
    if kind is FileKind.PMML:
        _refuse(
            f"{path} is {kind}, which gives its own names and encoding",
            encoding=encoding,
            feature_names=feature_names,
            classes=classes,
        )
        return Imported(read_pmml(path, target, always_predict=always_predict), None)
    if kind is FileKind.SEE5_MODEL:
        _refuse(
            f"{path} is {kind}, whose .names file gives the names",
            feature_names=feature_names,
            classes=classes,
        )
    return Imported(read_c50_model(path, encoding or "utf-8", target), None)


def _is_sheet(path: Path, kind: FileKind | None, start: bytes) -> bool:
    """CSV has no signature, and a title can hide its first separator, so its name counts too."""
    if kind is not None:
        return kind in (FileKind.ZIP, FileKind.OLD_OFFICE)
    suffix = path.suffix.lower()
    return suffix in (".csv", ".tsv") or (is_table(start) and suffix not in (".tree", ".rules"))


def _mention_stand_in_names(target: Target, hints: Hints) -> None:
    if hints.target is None:
        log.info(f"the file has no name for the target; name yours with {option('target')}")
    if hints.classes is None and target.classes and target.classes == tuple(range(len(target.classes))):
        numbers = listed([str(label) for label in target.classes])
        log.info(f"the classes are {numbers}; to name them, in that order, use {option('classes')}")


def _refuse(reason: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise C50Error(f"{reason}; leave out {option(name)}")
