"""Prediction in Python beside scikit-learn on the same tree, and the memory of the predict command.

python -m benchmarks.prediction DATA_FOLDER
"""

import argparse
import gzip
import logging
import subprocess
import sys
import tempfile
import time
from copy import copy
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

import c50compile
from benchmarks.common import best_seconds, geometric_mean, load, print_table

ROWS = 1_000_000
STREAMED_ROWS = 10_000_000
TREES = {"spam": 50, "letter": 2000, "adult": 200, "flights": 2000}  # The most leaves of each.

# A child's peak memory starts at its parent's, so the command is started by a small process in between.
_MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def cases(folder: Path):
    """A tree on a frame of numbers; and where the set has text, the same behind an encoder."""
    for name, leaves in TREES.items():
        frame = load(folder, name)
        raw, labels = frame.iloc[:, :-1], frame.iloc[:, -1]
        encoder = make_column_transformer(
            (OrdinalEncoder(), make_column_selector(dtype_exclude="number")), remainder="passthrough"
        )
        numbers = pd.DataFrame(encoder.fit_transform(raw), columns=encoder.get_feature_names_out())
        tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)
        yield f"{name}, numbers", tree.fit(numbers, labels), numbers
        if len(raw.select_dtypes("number").columns) < raw.shape[1]:
            pipeline = make_pipeline(encoder.set_output(transform="pandas"), tree)
            yield f"{name}, with text", pipeline, raw


def compared(name: str, ours, theirs, scale: float) -> list[object]:
    assert ours().tolist() == theirs().tolist()
    our_time, their_time = best_seconds(ours, budget=1), best_seconds(theirs, budget=1)
    return [name, our_time * scale, their_time * scale, their_time / our_time]


def in_memory(folder: Path) -> None:
    many, one = [], []
    for name, estimator, frame in cases(folder):
        model = c50compile.from_sklearn(estimator)
        rows = frame.sample(ROWS, replace=True, random_state=0).reset_index(drop=True)
        row = frame.iloc[[0]]
        forms = [(many, "", rows, rows, 1e3), (one, ": frame", row, row, 1e6)]
        forms.append((one, ": dict", row.to_dict("records")[0], row, 1e6))
        for table, form, ours, theirs, scale in forms:
            table.append(
                compared(name + form, partial(model.predict, ours), partial(estimator.predict, theirs), scale)
            )
        if isinstance(estimator, DecisionTreeClassifier):
            bare = copy(estimator)
            del bare.feature_names_in_  # Or every call would warn, and be slower.
            array = np.ascontiguousarray(row)
            one.append(
                compared(name + ": array", partial(model.predict, array), partial(bare.predict, array), 1e6)
            )
    for title, unit, table in (("A million rows of a frame", "ms", many), ("One row", "µs", one)):
        mean = ["geometric mean", None, None, geometric_mean(row[-1] for row in table)]
        print_table(["tree", f"c50compile, {unit}", f"scikit-learn, {unit}", "ratio"], [*table, mean], title)


def streamed(folder: Path) -> None:
    header, *lines = gzip.decompress((folder / "flights.csv.gz").read_bytes()).splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as scratch:
        model, csv, parquet = (Path(scratch, name) for name in ("model.c50", "rows.csv", "rows.parquet"))
        frame = load(folder, "flights")
        c50compile.train(frame, frame.columns[-1]).save(model)
        with csv.open("wb") as file:
            file.write(header)
            file.writelines(islice(cycle(lines), STREAMED_ROWS))
        pd.read_csv(csv).to_parquet(parquet)
        table = []
        for source, output, options in (
            (csv, "out.csv", []),
            (parquet, "out.parquet", ["--proba", "--reason", "--keep", "carrier"]),
        ):
            command = [
                sys.executable,
                "-m",
                "c50compile",
                "predict",
                model,
                source,
                "-o",
                Path(scratch, output),
            ]
            start = time.perf_counter()
            peak = subprocess.check_output([sys.executable, "-c", _MEASURE, *command, *options])
            table.append([" ".join([source.suffix, *options]), time.perf_counter() - start, int(peak) / 1024])
    print_table(["files", "seconds", "peak MB"], table, "c50compile predict on ten million rows")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["memory", "command"], help="in-memory prediction, or the command")
    arguments = parser.parse_args()
    logging.getLogger("c50compile").setLevel(logging.ERROR)
    if arguments.only != "command":
        in_memory(arguments.folder)
    if arguments.only != "memory":
        streamed(arguments.folder)


if __name__ == "__main__":
    main()
