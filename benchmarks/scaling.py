"""Wall time and peak memory of every command and the main Python calls, on seeded tables of many shapes.

python -m benchmarks.scaling [--shape NAME]... [--job NAME]... [--cap SECONDS]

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
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

TABLES = Path(__file__).parents[1] / "build" / "benchmarks" / "scaling"


class Shape(NamedTuple):
    rows: int = 30_000
    columns: int = 10  # One in five is a category.
    classes: int = 3
    levels: int = 12
    missing: float = 0.0
    digits: int | None = 2
    options: str = ""  # For every learner.
    model: Mapping[str, object] = MappingProxyType({})  # Options of the model that other commands are given.
    booster: int = 0  # That model is LightGBM's, with this many rounds.
    policy: bool = False  # That model also has a derived input and a decision.

    @property
    def table(self) -> "Shape":
        """What the table depends on."""
        return self._replace(model=Shape().model, booster=0, policy=False)


SHAPES = {
    "300": Shape(rows=300),
    "30k": Shape(),
    "300k": Shape(rows=300_000),
    "3M": Shape(rows=3_000_000),
    "columns": Shape(rows=5_000, columns=2_000),
    "classes": Shape(classes=200),
    "levels": Shape(levels=10_000),
    "missing": Shape(missing=0.5),
    "weights": Shape(options="--weight w"),
    "distinct": Shape(digits=None),
    "trials": Shape(model={"trials": 100}),
    "ruleset": Shape(model={"rules": True}),
    "numbers": Shape(model={"target": "x0", "algorithm": "cart"}),
    "two": Shape(classes=2),
    "points": Shape(classes=2, model={"algorithm": "scorecard"}),
    "policy": Shape(classes=2, policy=True),
    "sum": Shape(classes=2, booster=500),
    "two-300k": Shape(rows=300_000, classes=2),
    "two-3M": Shape(rows=3_000_000, classes=2),
}

_POLICY = """derive ratio = x0 / x1
decide approve, refer, decline {
  ratio > 4 -> refer
  probability class1 >= 0.8 -> decline
  probability class1 >= 0.2 -> refer
  otherwise approve
}
"""

_LEARN = "{data} --target y {options}"
_LEARNERS = ("c45", "id3", "cart", "chaid", "prism", "compact", "segments", "scorecard")
_TARGETS = ("python", "sql", "c", "onnx")
_FORMATS = {"pmml": "model.pmml", "dmn": "model.dmn", "table": "table.csv"}
COMMANDS = {
    "train": f"train {_LEARN} {{kind}} -o {{model}}",
    "rules": f"train {_LEARN} --rules",
    "boost": f"train {_LEARN} --trials 10",
    "winnow": f"train {_LEARN} --winnow",
    **{name: f"train {_LEARN} --algorithm {name}" for name in _LEARNERS},
    "compact-rules": f"train {_LEARN} --algorithm compact --rules",
    "budget": f"train {_LEARN} --flash-budget 8192",
    "import-booster": "import {booster} --target y --classes class0,class1 -o {model}",
    "regression": "train {data} --target x0 --algorithm cart {options}",
    "predict": "predict {model} {data}",
    "predict-parquet": "predict {model} {data} {outputs} --keep x0 -o {scratch}/scored.parquet",
    "factors": "predict {model} {data} --factors 3",
    "evaluate": "evaluate {model} {data}",
    "monitor": "monitor {model} {data}",
    "show": "show {model} {data}",
    "explain": "explain {model} {data}",
    "report": "report {model} {data}",
    "check": "check {model}",
    "fmt": "fmt {model}",
    "refit": "refit {model} {data}",
    "improve": "refit {model} {data} --improve",
    "diff": "diff {model} {other} {data}",
    **{f"emit-{target}": f"emit {{model}} --to {target} -o {{scratch}}/emitted" for target in _TARGETS},
    "self-test": "emit {model} --to sql --self-test",
    **{f"emit-{name}": f"emit {{model}} -o {{scratch}}/{file}" for name, file in _FORMATS.items()},
    **{f"import-{name}": f"import {{scratch}}/{file}" for name, file in _FORMATS.items()},
    **{f"verify-{target}": f"verify {{model}} --to {target}" for target in _TARGETS},
    "verify-data": "verify {model} {data}",
    "build": f"build {_LEARN} {{kind}} -o {{scratch}}/built",
    "rank": f"rank {_LEARN}",
    "bin": f"bin {_LEARN}",
    "compare": f"compare {_LEARN}",
}
_FINDERS = {"diff", "monitor"}  # Status 1 is one of their answers.
READS = ("read_dataset()", "pandas.read_csv()")
CALLS = (*READS, "train()", "load()", "save()", "predict()", "predict_proba()", "evaluate()")
JOBS = (*COMMANDS, *CALLS)


class Cost(NamedTuple):
    seconds: str
    processor_seconds: str
    megabytes: str
    remark: str = ""


def applies(job: str, shape: Shape) -> bool:
    """A shape that differs only in its model repeats nothing that does without the model."""
    template = COMMANDS.get(job, "" if job in READS else "{model}")
    if shape.booster and (job == "train()" or "{kind}" in template):
        return False
    needs = {
        "predict_proba()": "target" not in shape.model,
        "import-booster": shape.booster > 0,
        "scorecard": shape.classes == 2,
        "factors": shape.classes == 2 and not shape.booster,
        "improve": shape == shape.table,
        **dict.fromkeys(("emit-pmml", "import-pmml"), "trials" not in shape.model),
        **dict.fromkeys(("emit-dmn", "import-dmn", "emit-table", "import-table"), shape == shape.table),
    }
    uses_model = any(field in template for field in ("{model}", "{kind}", "{scratch}"))
    return needs.get(job, True) and (shape == shape.table or uses_model)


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
        columns[f"x{at}"] = pd.Series(values).mask(random.random(shape.rows) < shape.missing)
    a, b, c, d, e = effects[:5]
    score = a + b * c + np.abs(d) + e + random.normal(scale=0.3, size=shape.rows)
    if "--weight" in shape.options:
        columns["w"] = random.exponential(size=shape.rows).round(3) + 0.001
    columns["y"] = pd.qcut(score, shape.classes, labels=[f"class{n}" for n in range(shape.classes)])
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).to_csv(partial := path.with_suffix(".partial"), index=False)
    partial.rename(path)


def write_booster(shape: Shape, data: Path, path: Path) -> None:
    import lightgbm
    import pandas as pd

    frame = pd.read_csv(data, dtype={f"x{at}": "category" for at in range(4, shape.columns, 5)})
    booster = lightgbm.LGBMClassifier(n_estimators=shape.booster, verbose=-1, random_state=0)
    booster.fit(frame.drop(columns="y"), frame["y"]).booster_.save_model(path)


def call_seconds(call: str, shape: Shape, data: Path, model_file: Path) -> float:
    """After a first call of the same kind, which loads the kernels."""
    import pandas as pd

    import c50compile
    from c50compile.data.reading import read_dataset

    frame, model = pd.read_csv(data), c50compile.load(model_file)
    options = {"target": "y", **shape.model, "weight": "w" if "w" in frame else None}
    work = {
        "read_dataset()": lambda _: read_dataset(data, "y"),
        "pandas.read_csv()": lambda _: pd.read_csv(data),
        "train()": lambda rows: c50compile.train(rows, **options),
        "load()": lambda _: c50compile.load(model_file),
        "save()": lambda _: model.save(model_file.with_name("saved.c50")),
        "evaluate()": model.evaluate,
        "predict()": model.predict,
        "predict_proba()": model.predict_proba,
    }[call]
    work(frame[:300])
    start = time.perf_counter()
    work(frame)
    return time.perf_counter() - start


def measured(command: list[str], cap: float, *, times_itself: bool = False) -> Cost:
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
            return Cost(f"over {cap:g}", "-", f"{megabytes:,.0f}")
        output.seek(0)
        messages.seek(0)
        is_fine = child.returncode == 0 or (child.returncode == 1 and not _FINDERS.isdisjoint(command))
        remark = "" if is_fine else f"exit {child.returncode}: {messages.read().strip()[-120:]}"
        if times_itself and is_fine:
            return Cost(f"{float(output.read()):.2g}", "-", f"{megabytes:,.0f}")
        processor = usage.ru_utime + usage.ru_stime
        return Cost(f"{seconds:.1f}", f"{processor:.2f}", f"{megabytes:,.0f}", " ".join(remark.split()))


def run_shape(name: str, jobs: list[str], cap: float) -> Iterator[tuple[str, Cost]]:
    shape = SHAPES[name]
    data = table_of(name)
    itself = [sys.executable, "-m", "benchmarks.scaling", "--shape", name, "--within"]
    if not data.exists():
        subprocess.run([*itself, "table", str(data)], check=True)
    kind = " ".join(f"--{key}" if value is True else f"--{key} {value}" for key, value in shape.model.items())
    is_committee = shape.booster or "trials" in shape.model or shape.model.get("algorithm") == "scorecard"
    outputs = "--proba" * ("target" not in shape.model) + " --reason" * (not is_committee)
    with tempfile.TemporaryDirectory() as scratch:
        files = {"data": data, **{name: Path(scratch, name) for name in ("model", "other", "booster")}}

        def command(template: str) -> list[str]:
            for field, words in (("{options}", shape.options), ("{kind}", kind), ("{outputs}", outputs)):
                template = template.replace(field, words)
            words = [word.format(scratch=scratch, **files) for word in template.split()]
            return [sys.executable, "-m", "c50compile", *words]

        def make(template: str) -> None:
            subprocess.run(command(template), check=True, capture_output=True)

        if shape.booster:
            subprocess.run([*itself, "booster", str(files["booster"])], check=True)
        for job in (job for job in jobs if applies(job, shape)):
            template = COMMANDS.get(job, "{model}")
            if "{model}" in template.partition(" -o ")[0]:
                if not files["model"].exists():
                    make(COMMANDS["import-booster" if shape.booster else "train"])
                if shape.policy and "\ndecide " not in (text := files["model"].read_text()):
                    files["model"].write_text(text + _POLICY)
            if "{other}" in template:
                make(f"train {_LEARN} {{kind}} --min-leaf 5 -o {{other}}")
            if job in CALLS:
                yield job, measured([*itself, job, str(files["model"])], cap, times_itself=True)
            else:
                yield job, measured(command(template), cap)


def table_of(name: str) -> Path:
    first = next(other for other, shape in SHAPES.items() if shape == SHAPES[name].table)
    return TABLES / f"{first}.csv"


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_matrix(title: str, cells: dict[tuple[str, str], str]) -> None:
    shapes, jobs = (dict.fromkeys(names) for names in zip(*cells, strict=True))
    print()
    print_row(title, *shapes)
    print_row(*["---"] * (len(shapes) + 1))
    for job in jobs:
        print_row(job, *(cells.get((shape, job), "") for shape in shapes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--shape", action="append", choices=SHAPES, help="can be repeated")
    parser.add_argument("--job", action="append", choices=JOBS, help="can be repeated")
    parser.add_argument("--cap", type=float, default=1200, metavar="SECONDS", help="stop a run after this")
    parser.add_argument("--within", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.within:
        (name,), (task, path) = arguments.shape, arguments.within
        if task == "table":
            write_table(SHAPES[name], Path(path))
        elif task == "booster":
            write_booster(SHAPES[name], table_of(name), Path(path))
        else:
            print(call_seconds(task, SHAPES[name], table_of(name), Path(path)))
        return
    jobs, costs = arguments.job or list(JOBS), {}
    subprocess.run([sys.executable, "-m", "c50compile", "warm"], check=True)  # Compiling is not timed.
    print_row("shape", "job", "seconds", "processor seconds", "peak MB", "remark")
    print_row(*["---"] * 6)
    for name in arguments.shape or SHAPES:
        for job, cost in run_shape(name, jobs, arguments.cap):
            print_row(name, job, *cost)
            costs[name, job] = cost
    if not arguments.job:
        print_matrix(
            "seconds", {key: "refused" if cost.remark else cost.seconds for key, cost in costs.items()}
        )
        print_matrix("peak MB", {key: cost.megabytes for key, cost in costs.items()})


if __name__ == "__main__":
    main()
