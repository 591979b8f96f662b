"""A script that scores rows with a generated module. It must run on Python 3.8, without our package."""

from __future__ import annotations

import json
import pickle
import platform
import sys
from contextlib import redirect_stdout
from typing import Any


def answers(path: str, names: list[str], rows: list[tuple[Any, ...]]) -> dict[str, Any]:
    module: dict[str, Any] = {"__name__": "model"}
    with open(path, "rb") as source:
        exec(compile(source.read(), path, "exec"), module)
    if not {"predict", "predict_values", "INPUTS"} <= module.keys():
        sys.exit("it is not a module that c50compile wrote: it needs INPUTS, predict and predict_values")
    named = [{name: row[at] for at, name in enumerate(names)} for row in rows]

    def each(function: str) -> list[Any] | None:
        return [module[function](row) for row in named] if function in module else None

    predictions = each("predict")
    if predictions != [module["predict_values"]([row[name] for name in module["INPUTS"]]) for row in named]:
        sys.exit("predict and predict_values give different answers")
    return {
        "predictions": predictions,
        "probabilities": each("predict_proba"),
        "reasons": each("reason"),
        "note": f"{platform.python_implementation()} {platform.python_version()}",
    }


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        result = answers(sys.argv[1], *pickle.load(sys.stdin.buffer))
    print(json.dumps(result))
