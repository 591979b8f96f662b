"""Learn decision trees and rulesets, and compile them to Python, SQL, C and ONNX."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from c50compile.api.choosing import compare, cross_validate, rank
    from c50compile.model import (
        Model,
        from_c50,
        from_catboost,
        from_dmn,
        from_lightgbm,
        from_pmml,
        from_sklearn,
        from_table,
        from_xgboost,
        load,
        loads,
        train,
    )
    from c50compile.support.errors import C50Error
    from c50compile.targets.onnx.feeds import onnx_inputs

__all__ = [
    "C50Error",
    "Model",
    "compare",
    "cross_validate",
    "from_c50",
    "from_catboost",
    "from_dmn",
    "from_lightgbm",
    "from_pmml",
    "from_sklearn",
    "from_table",
    "from_xgboost",
    "load",
    "loads",
    "onnx_inputs",
    "rank",
    "train",
]
__version__ = "0.3.0"

_HOMES = {
    **dict.fromkeys(__all__, "model"),
    **dict.fromkeys(("compare", "cross_validate", "rank"), "api.choosing"),
    "C50Error": "support.errors",
    "onnx_inputs": "targets.onnx.feeds",
}


def _load(name: str) -> object:
    """The public names load on first use, so that the command line starts at once."""
    if name in ("binning", "measures"):
        return importlib.import_module(f"c50compile.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'c50compile' has no attribute {name!r}")
    return getattr(importlib.import_module(f"c50compile.{_HOMES[name]}"), name)


if not TYPE_CHECKING:  # Or a type checker would take any misspelled name.
    __getattr__ = _load


def __dir__() -> list[str]:
    """For completion in notebooks."""
    return [*__all__, "__version__", "binning", "measures"]
