"""Imported boosted models beside LightGBM, XGBoost, m2cgen and onnxmltools, in CPU time on one thread.

python -m benchmarks.boosted DATA_FOLDER [predict] [python] [onnx] [emit]
"""

import logging
import resource
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import lightgbm
import m2cgen
import numpy as np
import onnxmltools
import pandas as pd
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType

import c50compile
from benchmarks.boosted_models import BOOSTED_MODELS, Boosted, boosted_model
from benchmarks.common import load, print_table
from benchmarks.serving import ARGMAX, BATCH, nanoseconds, python_job, report, require_same, session_of
from benchmarks.sklearn_models import CACHE


def require_close(ours: np.ndarray, theirs: np.ndarray, tolerance: float) -> None:
    if np.abs(ours - theirs.reshape(len(ours), -1))[:, -1].max() > tolerance:
        sys.exit("the probabilities differ, so the timings would mean nothing")


def like_xgboost(folder: str, boosted: Boosted) -> xgboost.Booster:
    """XGBoost's model of the same data, rounds and size of tree."""
    file = CACHE / f"{boosted.file.stem}-xgboost-{xgboost.__version__}.json"
    if not file.exists():
        rounds, limits = BOOSTED_MODELS[boosted.name]
        labels = pd.factorize(load(folder, boosted.name).iloc[:, -1], sort=True)[0]
        shape = {"max_leaves": limits["num_leaves"], "max_depth": limits.get("max_depth", 0)}
        estimator = xgboost.XGBClassifier(
            n_estimators=rounds, learning_rate=0.1, grow_policy="lossguide", n_jobs=1, **shape
        )
        estimator.fit(boosted.features, labels).save_model(file)
    return xgboost.Booster({"nthread": 1}, model_file=file)


def predict(folder: str, models: Sequence[Boosted]) -> None:
    table = []
    for boosted in models:
        rows, light, extreme = boosted.rows(BATCH), boosted.booster, like_xgboost(folder, boosted)
        timings = []
        for model, peer in (
            (c50compile.from_lightgbm(light), partial(light.predict, rows, num_threads=1)),
            (c50compile.from_xgboost(extreme), partial(extreme.inplace_predict, rows)),
        ):
            ours = partial(model.predict_proba, rows)
            require_close(ours(), peer(), 2e-5)
            timings += nanoseconds([ours, peer], BATCH)
        table.append([boosted.name, *timings, timings[1] / timings[0], timings[3] / timings[2]])
    header = ["model", "ours", "LightGBM", "ours", "XGBoost", "times LightGBM", "times XGBoost"]
    report(f"Probabilities, each of its own model: ns a row in batches of {BATCH:,}", header, table, 2)


def python(models: Sequence[Boosted]) -> None:
    sys.setrecursionlimit(100_000)  # m2cgen recurses over the sum.
    table = []
    for boosted in models:
        rows, booster = boosted.rows(300).tolist(), boosted.booster
        # m2cgen takes only an estimator, and needs nothing of it but these.
        estimator = lightgbm.LGBMClassifier()
        estimator._Booster, estimator.fitted_ = booster, True
        estimator._n_classes = max(2, booster.num_model_per_iteration())
        model = c50compile.from_lightgbm(booster)
        jobs = [python_job(model.to_python(optimize=shape), model.inputs, rows) for shape in ("speed", None)]
        jobs.append(python_job(m2cgen.export_to_python(estimator) + ARGMAX, model.inputs, rows))
        require_same([jobs[0]()], jobs[1]())
        fast, plain, peer = nanoseconds(jobs, len(rows))
        # m2cgen does not keep LightGBM's way with missing values.
        others = sum(np.not_equal(jobs[0](), jobs[2]()).tolist())
        table.append([boosted.name, others, plain, fast, peer, peer / plain, peer / fast])
    header = ["model", "other classes in 300 rows", "default", "--optimize speed", "m2cgen and argmax"]
    report("Python: ns a row", [*header, "times as fast, default", "times as fast, speed"], table, 2)


def onnx(models: Sequence[Boosted]) -> None:
    table = []
    for boosted in models:
        rows, booster = boosted.rows(BATCH // 5).astype(np.float32), boosted.booster
        types = [("X", FloatTensorType([None, rows.shape[1]]))]
        theirs = onnxmltools.convert_lightgbm(booster, initial_types=types, zipmap=False)
        theirs.graph.output[0].type.tensor_type.shape.dim[0].dim_param = "N"  # It declares one row.
        ours = c50compile.from_lightgbm(booster).to_onnx(matrix=True, proba=True, numbers="float32")
        jobs = [
            partial(session_of(graph).run, None, {"X": rows}) for graph in (ours, theirs.SerializeToString())
        ]
        require_close(jobs[0]()[1], booster.predict(rows), 1e-6)
        own, peer = nanoseconds(jobs, len(rows))
        table.append([boosted.name, own, peer, peer / own])
    header = ["model", "ours", "onnxmltools, zipmap=False", "times as fast"]
    report("ONNX labels and probabilities from one float32 matrix: ns a row", header, table, 1)


def command_seconds(*arguments: str | Path) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    subprocess.run([sys.executable, "-m", "c50compile", *arguments], check=True, capture_output=True)
    return spent() - before


def emit(models: Sequence[Boosted]) -> None:
    table, suffixes = [], ("py", "sql", "c", "onnx")
    with tempfile.TemporaryDirectory() as folder:
        for boosted in models:
            file = Path(folder, f"{boosted.name}.c50")
            importing = command_seconds("import", boosted.file, "-o", file)
            emitting = [command_seconds("emit", file, "-o", file.with_suffix(f".{one}")) for one in suffixes]
            table.append([boosted.name, importing, *emitting, importing + max(emitting)])
    header = [
        "model",
        "import, with its check",
        *(f"emit .{one}" for one in suffixes),
        "import and the slowest",
    ]
    print_table(header, table, "Whole commands, in seconds")


def main(folder: str, *parts: str) -> None:
    logging.disable()
    models = [boosted_model(folder, name) for name in BOOSTED_MODELS]
    runs = {"predict": partial(predict, folder), "python": python, "onnx": onnx, "emit": emit}
    for part in parts or runs:
        runs[part](models)


if __name__ == "__main__":
    main(*sys.argv[1:])
