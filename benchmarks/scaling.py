"""Wall time and peak memory of every command and the main Python calls, on seeded tables of many shapes.

python -m benchmarks.scaling [--all] [--shape NAME]... [--job NAME]... [--cap SECONDS]

Each run is a fresh process, so a command's time includes starting Python. A Python call's time is its own.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

TABLES = Path(__file__).parents[1] / "build" / "benchmarks" / "scaling"


class Shape(NamedTuple):
    rows: int = 30_000
    columns: int = 10  # One in five is a category.
    classes: int = 3
    levels: int = 12
    gaps: float = 0.0
    digits: int | None = 2
    options: str = ""  # For every learner.
    trials: int = 1  # Of the model that the other commands are given.


SHAPES = {
    "300": Shape(rows=300),
    "30k": Shape(),
    "300k": Shape(rows=300_000),
    "3M": Shape(rows=3_000_000),
    "columns": Shape(rows=5_000, columns=2_000),
    "classes": Shape(classes=200),
    "levels": Shape(levels=10_000),
    "gaps": Shape(gaps=0.5),
    "weights": Shape(options="--weight w"),
    "distinct": Shape(digits=None),
    "trials": Shape(trials=100),
}

_LEARN = "{data} --target y {options}"
_TARGETS = ("python", "sql", "c", "onnx")
COMMANDS = {
    "train": f"train {_LEARN} --trials {{trials}} -o {{model}}",
    "rules": f"train {_LEARN} --trials {{trials}} --rules",
    "boost": f"train {_LEARN} --trials 10",
    "winnow": f"train {_LEARN} --winnow",
    **{name: f"train {_LEARN} --algorithm {name}" for name in ("c45", "id3", "cart", "chaid", "prism")},
    "regression": "train {data} --target x0 --algorithm cart {options}",
    "predict": "predict {model} {data}",
    "predict-parquet": "predict {model} {data} --proba --reason --keep x0 -o {scratch}/scored.parquet",
    "evaluate": "evaluate {model} {data}",
    "show": "show {model} {data}",
    "explain": "explain {model} {data}",
    "report": "report {model} {data}",
    "check": "check {model}",
    "fmt": "fmt {model}",
    "refit": "refit {model} {data}",
    "diff": "diff {model} {other} {data}",
    **{f"emit-{target}": f"emit {{model}} --to {target} -o {{scratch}}/emitted" for target in _TARGETS},
    **{f"verify-{target}": f"verify {{model}} --to {target}" for target in _TARGETS},
    "verify-data": "verify {model} {data}",
    "build": f"build {_LEARN} --trials {{trials}} -o {{scratch}}/built",
    "rank": f"rank {_LEARN}",
    "bin": f"bin {_LEARN}",
    "compare": f"compare {_LEARN}",
}
CALLS = ("read_dataset()", "pandas.read_csv()", "train()", "load()", "predict()", "predict_proba()")
JOBS = (*COMMANDS, *CALLS)

# By default, every job on 30,000 rows, and these on the other shapes.
USUAL_JOBS = ("train", "predict", "read_dataset()", "pandas.read_csv()")


def write_table(shape: Shape, path: Path) -> None:
    """The class follows five of the columns, with noise, so that a model grows with its table."""
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(0)
    columns, effects = {}, []
    for at in range(shape.columns):
        if at % 5 == 4:
            codes = random.integers(shape.levels, size=shape.rows)
            values = np.array([f"level{code}" for code in range(shape.levels)], object)[codes]
            effects.append(random.normal(size=shape.levels)[codes])
        else:
            values = random.normal(size=shape.rows)
            values = values if shape.digits is None else values.round(shape.digits)
            effects.append(values)
        columns[f"x{at}"] = pd.Series(values).mask(random.random(shape.rows) < shape.gaps)
    a, b, c, d, e = effects[:5]
    score = a + b * c + np.abs(d) + e + random.normal(scale=0.3, size=shape.rows)
    if "--weight" in shape.options:
        columns["w"] = random.exponential(size=shape.rows).round(3) + 0.001
    columns["y"] = pd.qcut(score, shape.classes, labels=[f"class{n}" for n in range(shape.classes)])
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).to_csv(partial := path.with_suffix(".partial"), index=False)
    partial.rename(path)


def call_seconds(call: str, shape: Shape, data: Path, model_file: Path) -> float:
    """After a first call of the same kind, which loads the kernels."""
    import pandas as pd

    import c50compile
    from c50compile.data.reading import read_dataset

    frame, model = pd.read_csv(data), c50compile.load(model_file)
    options = {"trials": shape.trials, "weight": "w" if "w" in frame else None}
    work = {
        "read_dataset()": lambda _: read_dataset(data, "y"),
        "pandas.read_csv()": lambda _: pd.read_csv(data),
        "train()": lambda rows: c50compile.train(rows, "y", **options),
        "load()": lambda _: c50compile.load(model_file),
        "predict()": model.predict,
        "predict_proba()": model.predict_proba,
    }[call]
    work(frame[:300])
    start = time.perf_counter()
    work(frame)
    return time.perf_counter() - start


def measured(command: list[str], cap: float, *, times_itself: bool = False) -> str:
    """A child's peak memory starts at its parent's, so this process keeps clear of tables and libraries."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=output, stderr=messages, process_group=0)
        timer = threading.Timer(cap, os.killpg, (child.pid, signal.SIGKILL))
        timer.start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
        except KeyboardInterrupt:
            os.killpg(child.pid, signal.SIGKILL)
            raise
        finally:
            timer.cancel()
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        if seconds >= cap:
            return f"over {cap:g} s | - | {megabytes:,.0f} | "
        output.seek(0)
        messages.seek(0)
        is_fine = child.returncode == 0 or (child.returncode == 1 and "diff" in command)
        remark = "" if is_fine else f"exit {child.returncode}: {messages.read().strip()[-120:]}"
        if times_itself and is_fine:
            return f"{float(output.read()):.3g} | - | {megabytes:,.0f} | "
        processor = usage.ru_utime + usage.ru_stime
        return f"{seconds:.2f} | {processor:.2f} | {megabytes:,.0f} | {' '.join(remark.split())}"


def run_shape(name: str, jobs: list[str], cap: float) -> None:
    shape, data = SHAPES[name], TABLES / f"{name}.csv"
    itself = [sys.executable, "-m", "benchmarks.scaling", "--shape", name, "--within"]
    if not data.exists():
        subprocess.run([*itself, "table", str(data)], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        files = {"data": data, "model": Path(scratch, "model.c50"), "other": Path(scratch, "other.c50")}

        def command(template: str) -> list[str]:
            words = template.replace("{options}", shape.options).split()
            words = [word.format(scratch=scratch, trials=shape.trials, **files) for word in words]
            return [sys.executable, "-m", "c50compile", *words]

        for job in jobs:
            template = COMMANDS.get(job, "{model}")
            if job != "train" and "{model}" in template and not files["model"].exists():
                subprocess.run(command(COMMANDS["train"]), check=True, capture_output=True)
            if "{other}" in template:
                smaller = f"train {_LEARN} --min-cases 5 -o {{other}}"
                subprocess.run(command(smaller), check=True, capture_output=True)
            if job in CALLS:
                figures = measured([*itself, job, str(files["model"])], cap, times_itself=True)
            else:
                figures = measured(command(template), cap)
            print(f"| {name} | {job} | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--all", action="store_true", help="every job on every shape")
    parser.add_argument("--shape", action="append", choices=SHAPES, help="can be repeated")
    parser.add_argument("--job", action="append", choices=JOBS, help="can be repeated")
    parser.add_argument("--cap", type=float, default=120, metavar="SECONDS", help="stop a run after this")
    parser.add_argument("--within", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.within:
        (name,), (task, path) = arguments.shape, arguments.within
        if task == "table":
            write_table(SHAPES[name], Path(path))
        else:
            print(call_seconds(task, SHAPES[name], TABLES / f"{name}.csv", Path(path)))
        return
    print(
        "| shape | job | seconds | processor seconds | peak MB | remark |\n" + "| --- " * 6 + "|", flush=True
    )
    is_usual = not (arguments.all or arguments.shape or arguments.job)
    for name in arguments.shape or [name for name in SHAPES if not is_usual or name != "3M"]:
        jobs = USUAL_JOBS if is_usual and name != "30k" else arguments.job or JOBS
        run_shape(name, list(jobs), arguments.cap)


if __name__ == "__main__":
    main()
