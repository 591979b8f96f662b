"""Imported C5.0 models against R's own answers, in the library and in all four targets.

    python -m benchmarks.imports MODELS_FOLDER

Each folder in it holds `model.names`, `model.tree` or `model.rules`, perhaps `model.costs`, the rows
`cases.csv`, and `expected.csv` with R's `class` and, if it gave them, one probability per class.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import c50compile
from benchmarks.common import print_table
from c50compile.data.options import ReadOptions
from c50compile.data.reading import read_rows
from c50compile.exchange.c50.model import read_c50_model
from c50compile.ir.model import Definition
from c50compile.ir.reference import Reference
from c50compile.ir.schema import Row
from c50compile.ir.trees import Tree
from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.support.errors import C50Error
from c50compile.support.files import write_files
from c50compile.targets.base import Answers, Backend
from c50compile.targets.c.backend import CBackend
from c50compile.targets.onnx.backend import OnnxBackend
from c50compile.targets.python.backend import PythonBackend
from c50compile.targets.sql.backend import SqlBackend
from c50compile.verify.sql.runner import runnable

TOLERANCE = 1e-6
BACKENDS = {"Python": PythonBackend(), "SQL": runnable(SqlBackend()), "C": CBackend(), "ONNX": OnnxBackend()}


def compiled_answers(model: Definition, backend: Backend, rows: list[Row]) -> Answers:
    emitted = backend.emit(lower(model, Outputs(probabilities=True)), f"model{backend.suffix}")
    with tempfile.TemporaryDirectory() as folder:
        files = {Path(folder, name): content for name, content in emitted.items()}
        write_files(files)
        return backend.run(next(iter(files)), model.schema, rows)


def is_tied(model: Definition, row: Row) -> bool:
    """Whether the two best scores, before smoothing, are within the tolerance."""
    if isinstance(model.body, Tree):
        model = replace(model, body=replace(model.body, smoothing="none"))
    second, best = sorted(Reference(model).predict(row).probabilities)[-2:]
    return best - second <= TOLERANCE


def compare(model: Definition, folder: Path) -> tuple[list[object], bool]:
    expected = pd.read_csv(folder / "expected.csv", dtype=str, keep_default_na=False)
    probabilities = expected.iloc[:, 1:].to_numpy(float)
    cases = folder / "cases.csv"
    rows, library = read_rows(cases, model.schema, ReadOptions()), c50compile.Model(model)
    results = {"library": Answers(list(library.predict(cases)), library.predict_proba(cases))}
    for name, backend in BACKENDS.items():
        try:
            results[name] = compiled_answers(model, backend, rows)
        except C50Error as refusal:
            print(f"{folder.name}, {name}: {refusal}", file=sys.stderr)
    differing = [np.flatnonzero(expected["class"] != list(own.predictions)) for own in results.values()]
    tied = {at for at in np.unique(np.concatenate(differing)) if is_tied(model, rows[at])}
    wrong = max(len(set(places) - tied) for places in differing)
    errors = {
        name: float(np.abs(np.asarray(own.probabilities) - probabilities).max())
        if probabilities.size
        else None
        for name, own in results.items()
    }
    agrees = (
        not wrong and len(results) > len(BACKENDS) and all((e or 0) <= TOLERANCE for e in errors.values())
    )
    return [
        len(rows),
        wrong,
        len(tied),
        *(errors.get(name, "refused") for name in ("library", *BACKENDS)),
    ], agrees


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    table, refusals, passed = [], [], True
    for names in sorted(parser.parse_args().folder.glob("*/model.names")):
        try:
            model = parse(to_text(read_c50_model(next(names.parent.glob("model.[tr]*")))))
        except C50Error as refusal:
            refusals.append([names.parent.name, getattr(refusal, "message", refusal)])
            continue
        figures, agrees = compare(model, names.parent)
        table.append([names.parent.name, *figures])
        passed &= agrees
    header = ["model", "rows", "other class", "other class in a tie", "library", *BACKENDS]
    print_table(header, table, "Imported models: classes, and the greatest difference from R's probabilities")
    print_table(["model", "reason"], refusals, "Refused")
    sys.exit(0 if passed and table else 1)


if __name__ == "__main__":
    main()
