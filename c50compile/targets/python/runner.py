"""A script that scores rows with a generated module. It must run on Python 3.8, without our package.

Standard input brings pickles, each of the columns' names and some rows. Each gets a pickle of answers.
"""

from __future__ import annotations

import gc
import pickle
import platform
import sys
from typing import Any


def loaded(path: str) -> dict[str, Any]:
    module: dict[str, Any] = {"__name__": "model"}
    with open(path, "rb") as source:
        exec(compile(source.read(), path, "exec"), module)
    if not {"predict", "predict_values", "INPUTS"} <= module.keys():
        sys.exit("it is not a module that c50compile wrote: it needs INPUTS, predict and predict_values")
    return module


def answers(module: dict[str, Any], names: list[str], rows: list[tuple[Any, ...]]) -> dict[str, Any]:
    named = [dict(zip(names, row)) for row in rows]  # noqa: B905 (Python 3.8 has no `strict`)

    def each(function: str) -> list[Any] | None:
        return list(map(module[function], named)) if function in module else None

    predictions = each("predict")
    if list(module["INPUTS"]) != names:
        rows = [tuple(row[name] for name in module["INPUTS"]) for row in named]
    if predictions != list(map(module["predict_values"], rows)):
        sys.exit("predict and predict_values give different answers")
    return {
        "predictions": predictions,
        "probabilities": each("predict_proba"),
        "reasons": each("reason"),
        "decisions": each("decide"),
        "decision_reasons": each("decision_reason"),
        "factors": each("factors"),
        "points": each("score"),
        "note": f"{platform.python_implementation()} {platform.python_version()}",
    }


def serve(path: str) -> None:
    gc.disable()  # Rows and answers hold no cycles, and are many.
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr  # An edited module may print.
    module = loaded(path)
    while True:
        pickle.dump(answers(module, *pickle.load(requests)), replies)
        replies.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
