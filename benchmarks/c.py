"""Generated C beside emlearn, m2cgen and tl2cgen: flash, instructions on Cortex-M, and time on this machine.

    python -m benchmarks.c DATA_FOLDER [--cache FOLDER] [--all] [--only MODEL]...

Everyone is built with the same flags, -Os for ARM and -O2 here, and gets rows in its own input type.
Builds are kept in the cache. The first run takes several minutes, most of them on the peers' sources.
"""

import argparse
import copy
import ctypes
import hashlib
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from benchmarks.common import best_seconds, geometric_mean, load, print_table
from benchmarks.sklearn_models import CACHE, MODELS, Fitted, fitted_model
from c50compile.data.options import ReadOptions
from c50compile.data.reading import read_dataset
from c50compile.exchange.sklearn import from_sklearn_estimator
from c50compile.ir.model import Definition
from c50compile.ir.size import size_of
from c50compile.optimise.train import learn, options_for
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.scoring.scorer import Scorer
from c50compile.targets.c.backend import CBackend
from c50compile.targets.c.emulator import Emulator
from c50compile.targets.c.toolchains import CORES, execute, flash_bytes, host_compiler

CPUS = ("cortex-m0plus", "cortex-m4")
PEERS = ("emlearn", "m2cgen", "tl2cgen")
HOST_ROWS = 51_200
ARM_ROWS = 200
RULES = 500
LONGEST_SOURCE = 2_500_000  # gcc takes minutes over anything longer; --all builds those too.

LOOP = """
void label_all(const {type} *rows, size_t count, int32_t *labels) {{
    for (size_t at = 0; at < count; at++) labels[at] = label_of(rows + at * {width});
}}
"""
ARGMAX = """
int32_t label_of(const double *row) {{
    double scores[{classes}] = {{0}};
    int32_t best = 0;
    {call};
    for (int32_t label = 1; label < {classes}; label++) if (scores[label] > scores[best]) best = label;
    return best;
}}
"""


@dataclass(frozen=True)
class Code:
    """C that defines `label_of`, for one row, and `label_all`."""

    text: str
    row_type: type
    columns: Sequence[int] | None = None  # Those that its rows hold, if not all.

    def held(self, rows: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(rows if self.columns is None else rows[:, self.columns], self.row_type)


def ours(model: Definition, optimize: str | None, row_type: type = np.float32, **options: Any) -> Code:
    numbers = "float32" if row_type is np.float32 else "double"
    plan = lower(model, Outputs())
    (header,) = (
        CBackend(optimize, numbers, form="header", batch=True, **options).emit(plan, "model.h").values()
    )
    calls = """
    int32_t label_of(const model_inputs *row) { return model_predict(row); }
    void label_all(const model_inputs *rows, size_t count, model_class *labels) {
        model_predict_batch(rows, count, labels);
    }
    """
    return Code(str(header) + calls, row_type, plan.given)


def peer(name: str, estimator: Any) -> Code:
    width, classes = estimator.n_features_in_, estimator.n_classes_
    if name == "emlearn":
        import emlearn

        text = emlearn.convert(estimator, method="inline", dtype="float").save(name="peer")
        text = text.replace("#include <eml_trees.h>", "")  # Inline code needs nothing of it.
        text += f"int32_t label_of(const float *row) {{ return peer_predict(row, {width}); }}"
    elif name == "m2cgen":
        import m2cgen

        call = "score((double *)row, scores)"
        text = m2cgen.export_to_c(estimator) + ARGMAX.format(classes=classes, call=call)
    else:
        text = _tl2cgen(estimator) + ARGMAX.format(
            classes=classes, call="predict((union Entry *)row, 1, scores)"
        )
    c_type, row_type = ("float", np.float32) if name == "emlearn" else ("double", np.float64)
    return Code(
        "#include <stddef.h>\n#include <stdint.h>\n" + text + LOOP.format(type=c_type, width=width), row_type
    )


def _tl2cgen(estimator: Any) -> str:
    import tl2cgen
    import treelite

    if not isinstance(estimator, RandomForestClassifier):
        tree, estimator = estimator, RandomForestClassifier(1)
        estimator.estimators_ = [tree]
        for attribute in ("classes_", "n_classes_", "n_outputs_", "n_features_in_"):
            setattr(estimator, attribute, getattr(tree, attribute))
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        tl2cgen.generate_c_code(treelite.sklearn.import_model(estimator), folder, {})
        header, main = (Path(folder, name).read_text() for name in ("header.h", "main.c"))
    return main.replace('#include "header.h"', header)


def without_idle_splits(estimator: Any) -> Any:
    """Lowering drops a split whose two sides give one class, so the peers get single trees without them."""
    if isinstance(estimator, RandomForestClassifier):
        return estimator
    estimator = copy.deepcopy(estimator)
    state = estimator.tree_.__getstate__()
    nodes, labels = state["nodes"].copy(), state["values"][:, 0].argmax(axis=1)
    left, right = nodes["left_child"], nodes["right_child"]
    kept = np.ones(len(nodes), dtype=bool)
    for at in reversed(np.flatnonzero(left >= 0)):
        children = [left[at], right[at]]
        if (left[children] < 0).all() and (labels[children] == labels[at]).all():
            kept[children], left[at], right[at], nodes["feature"][at] = False, -1, -1, -2
    renumbered = np.append(np.cumsum(kept) - 1, -1)
    left[:], right[:] = renumbered[left], renumbered[right]
    smaller = {"nodes": nodes[kept], "values": state["values"][kept], "node_count": int(kept.sum())}
    estimator.tree_.__setstate__(state | smaller)
    return estimator


class Bench:
    def __init__(self, cache: Path) -> None:
        self._cache = cache
        cache.mkdir(parents=True, exist_ok=True)

    def _built(self, code: Code, command: Sequence[str]) -> Path:
        built = self._cache / hashlib.sha256(f"{command}{code.text}".encode()).hexdigest()[:20]
        if not built.exists():
            with tempfile.TemporaryDirectory(dir=self._cache) as folder:
                Path(folder, "code.c").write_text(code.text)
                execute([command[0], "code.c", *command[1:], "-o", "built"], "cannot build", Path(folder))
                Path(folder, "built").replace(built)
        return built

    def _image(self, code: Code, cpu: str, flags: Sequence[str] = ()) -> Path:
        return self._built(code, [*CORES[cpu].compiler, "-Os", *CORES[cpu].linking(["label_of"]), *flags])

    def flash(self, code: Code, cpu: str, flags: Sequence[str]) -> int:
        return flash_bytes(CORES[cpu], self._image(code, cpu, flags))

    def on_arm(self, code: Code, cpu: str, rows: np.ndarray) -> tuple[int, float, np.ndarray]:
        """Flash, instructions a row, and labels."""
        core, rows = CORES[cpu], code.held(rows[:ARM_ROWS])
        image = self._image(code, cpu)
        emulator = Emulator(core, image, rows.nbytes)
        emulator.write(emulator.ram, rows.tobytes())
        calls: list[tuple[int, ...]] = [(emulator.ram + at * rows[0].nbytes,) for at in range(len(rows))]
        labels = np.array([emulator.call("label_of", *call) for call in calls])
        return flash_bytes(core, image), float(np.mean(emulator.measure("label_of", calls)[0])), labels

    def on_host(self, code: Code, rows: np.ndarray) -> tuple[float, np.ndarray]:
        """Nanoseconds a row, and labels."""
        flags = ["-O2", "-fPIC", "-fno-semantic-interposition", "-shared"]
        library = ctypes.CDLL(str(self._built(code, [*host_compiler(None), *flags]).absolute()))
        rows, labels = code.held(rows), np.zeros(len(rows), dtype=np.int32)
        arguments = (
            ctypes.c_void_p(rows.ctypes.data),
            ctypes.c_size_t(len(rows)),
            ctypes.c_void_p(labels.ctypes.data),
        )
        seconds = best_seconds(lambda: library.label_all(*arguments), 9, 0.5, time.process_time)
        return seconds / len(rows) * 1e9, labels


def measure(bench: Bench, fitted: Fitted, build_all: bool) -> dict[str, dict[str, float]]:
    """Each figure, by contender."""
    model, rows = from_sklearn_estimator(fitted.estimator), fitted.rows(HOST_ROWS)
    truth = fitted.estimator.predict(pd.DataFrame(rows, columns=fitted.features.columns))
    trimmed = without_idle_splits(fitted.estimator)
    codes = {name: peer(name, trimmed) for name in PEERS}
    codes |= {optimize: ours(model, optimize) for optimize in ("size", "speed")}
    figures: dict[str, dict[str, float]] = {}
    for name, code in codes.items():
        if name in PEERS and len(code.text) > LONGEST_SOURCE and not build_all:
            continue
        nanoseconds, labels = bench.on_host(code, rows)
        mine = figures[name] = {"host": nanoseconds, "wrong": int((labels != truth).sum())}
        for cpu in CPUS:
            mine[f"flash {cpu}"], mine[f"instructions {cpu}"], on_arm = bench.on_arm(code, cpu, rows)
            mine["wrong"] += int((on_arm != labels[:ARM_ROWS]).sum())
    return figures


def comparison(title: str, figure: str, shape: str, results: dict[str, dict[str, dict[str, float]]]) -> None:
    lines, ratios = [], []
    for model, figures in results.items():
        peers = [figures[name][figure] if name in figures else None for name in PEERS]
        ratios.append(min(value for value in peers if value is not None) / figures[shape][figure])
        lines.append([model, figures[shape][figure], *peers, ratios[-1]])
    lines.append(["geometric mean", "", "", "", "", geometric_mean(ratios)])
    print_table(["model", f"--optimize {shape}", *PEERS, "best peer / ours"], lines, title)


def ruleset_lines(bench: Bench, folder: Path) -> Iterator[list[object]]:
    dataset = read_dataset(frame := load(folder, "letter"), frame.columns[-1], ReadOptions(numbers="float32"))
    model = learn(dataset, options_for(dataset.target, rules=True, max_rules=RULES))
    assert size_of(model).rules == RULES
    table = dataset.table.take(np.random.default_rng(0).integers(dataset.table.row_count, size=HOST_ROWS))
    rows, truth = np.column_stack(table.columns), Scorer(lower(model, Outputs())).score(table).answers
    shapes = {
        "default: ifs on floats": ours(model, None),
        "--no-fpu: ifs on integers": ours(model, None, fpu=False),
        "--optimize speed": ours(model, "speed"),
        "--optimize size": ours(model, "size"),
    }
    plain = None
    for shape, code in shapes.items():
        nanoseconds, labels = bench.on_host(code, rows[: HOST_ROWS // 10] if "size" in shape else rows)
        assert (labels == truth[: len(labels)]).all()
        flash, instructions, _ = bench.on_arm(code, CPUS[0], rows[:40])
        plain = plain or (nanoseconds, instructions)
        yield [shape, nanoseconds, plain[0] / nanoseconds, instructions, plain[1] / instructions, flash]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, default=CACHE / "c")
    parser.add_argument("--all", action="store_true", help="also build the peers' longest sources")
    parser.add_argument("--only", action="append", choices=[*MODELS, "rules"])
    options = parser.parse_args()
    bench, chosen = Bench(options.cache), options.only or [*MODELS, "rules"]
    results = {
        name: measure(bench, fitted_model(options.folder, name), options.all)
        for name in MODELS
        if name in chosen
    }
    if results:
        for cpu in CPUS:
            comparison(f"Bytes of flash, {cpu}", f"flash {cpu}", "size", results)
        for cpu in CPUS:
            comparison(f"Instructions a row, {cpu}", f"instructions {cpu}", "speed", results)
        large = {name: figures for name, figures in results.items() if MODELS[name][1] >= 500}
        comparison("Nanoseconds a row in batches, from 500 leaves up", "host", "speed", large or results)
        names = ["size", "speed", *PEERS]
        wrong = [
            [model, *(figures.get(name, {}).get("wrong") for name in names)]
            for model, figures in results.items()
        ]
        print_table(["model", *names], wrong, f"Rows of {HOST_ROWS:,} with another class than scikit-learn's")
        trade = [
            [
                model,
                *(
                    figures[shape][f"{what} {CPUS[0]}"]
                    for shape in names[:2]
                    for what in ("flash", "instructions")
                ),
            ]
            for model, figures in results.items()
        ]
        header = ["model", "size: flash", "size: instructions", "speed: flash", "speed: instructions"]
        print_table(header, trade, f"What each shape gives up, {CPUS[0]}")
    if "rules" in chosen:
        header = ["shape", "host ns", "times as fast", "M0+ instructions", "times fewer", "M0+ flash"]
        print_table(header, ruleset_lines(bench, options.folder), f"{RULES} C5.0 rules for letter")


if __name__ == "__main__":
    main()
