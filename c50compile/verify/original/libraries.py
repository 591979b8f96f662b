"""Finding the library that a fitted model, or a file, belongs to."""

import re
from pathlib import Path
from typing import Any

from c50compile.ir.schema import Schema
from c50compile.support.errors import C50Error, Unavailable
from c50compile.support.file_kinds import START_BYTES, FileKind, kind_of
from c50compile.verify.original.base import Origin, Original, installed, package_of
from c50compile.verify.original.boosters import CatBoostOriginal, LightGbmOriginal, XGBoostOriginal
from c50compile.verify.original.estimators import EstimatorOriginal

_PACKAGES = {FileKind.LIGHTGBM: "lightgbm", FileKind.XGBOOST: "xgboost", FileKind.CATBOOST: "catboost"}
# It needs neither to predict, and a fault in either kills the process. Given the trees' sizes, it reads the
# trees in threads, where even a line ending is such a fault.
_UNSAFE_IN_LIGHTGBM = re.compile(
    r"^tree_sizes=[^\n]*\n|^parameters:\n.*?(?=^pandas_categorical:|\Z)", re.MULTILINE | re.DOTALL
)
_ORIGINALS: dict[str, type[Original]] = {
    "lightgbm": LightGbmOriginal,
    "xgboost": XGBoostOriginal,
    "catboost": CatBoostOriginal,
    "sklearn": EstimatorOriginal,
}


def original_of(origin: Origin, schema: Schema) -> Original:
    fitted = _loaded(origin.model) if isinstance(origin.model, Path) else origin.model
    return _ORIGINALS[package_of(fitted)](fitted, origin, schema)


def _loaded(path: Path) -> Any:
    if not path.is_file():
        raise C50Error(f"there is no file {path} to check against")
    with path.open("rb") as file:
        start = file.read(START_BYTES)
    if (kind := kind_of(start)) not in _PACKAGES:
        advice = (
            "load it in Python, and pass that" if kind is FileKind.PICKLE else "give the library's own file"
        )
        raise C50Error(
            f"{path} is {kind or 'text'}, not a model that LightGBM, XGBoost or CatBoost saved; {advice}"
        )
    library, is_json = installed(_PACKAGES[kind]), start.lstrip().startswith(b"{")
    if kind is FileKind.LIGHTGBM and is_json:
        raise Unavailable("LightGBM cannot load its own JSON dump; give the file from save_model")
    try:
        if kind is FileKind.CATBOOST:
            return library.CatBoost().load_model(str(path), "json" if is_json else "cbm")
        if kind is FileKind.XGBOOST:  # Given bytes, it goes by the content and not by the name.
            return library.Booster(model_file=bytearray(path.read_bytes()))
        return library.Booster(model_str=_UNSAFE_IN_LIGHTGBM.sub("", path.read_text("utf-8-sig")))
    except Exception as error:  # Each library has errors of its own.
        raise Unavailable(
            f"{library.__name__} cannot load {path}: {str(error).strip().splitlines()[0]}"
        ) from None
