"""Fitted objects in pickle and joblib files. Reading one runs code, so the user has to ask for it."""

from pathlib import Path
from typing import Any

from c50compile.exchange.boosters.assembly import Hints
from c50compile.exchange.boosters.libraries import reader_of
from c50compile.ir.model import Definition
from c50compile.support.errors import C50Error, Unavailable
from c50compile.support.phrasing import option, shown


def unpickled(path: Path) -> Any:
    try:
        import joblib

        return joblib.load(path)
    except ModuleNotFoundError as error:
        raise Unavailable(f"reading {path} needs the module {shown(error.name or '')}; install it") from None
    except Exception as error:  # The file's own code can raise anything.
        cause = shown(f"{type(error).__name__}: {error}")
        advice = "it is cut off or damaged, or was written with other releases of its libraries"
        raise C50Error(f"cannot unpickle {path} ({cause}); {advice}") from error


def read_fitted(fitted: Any, hints: Hints) -> Definition:
    if read := reader_of(fitted):
        return read(fitted, hints)
    is_ours = type(fitted).__module__.startswith("c50compile.")
    if is_ours or not hasattr(fitted, "fit"):
        advice = "in Python, `save` its model" if is_ours else "pickle the fitted estimator alone"
        raise C50Error(f"this pickle holds a {type(fitted).__name__}, which cannot be imported; {advice}")
    if hints.classes is not None:
        raise C50Error(f"this {type(fitted).__name__} names its own classes; leave out {option('classes')}")
    from c50compile.exchange.sklearn import from_sklearn_estimator

    return from_sklearn_estimator(fitted, hints.feature_names, hints.target or "target")
