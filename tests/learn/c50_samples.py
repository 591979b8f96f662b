"""Made-up tables, and the trees that R's C5.0 learns from them.

`python -m tests.learn.c50_samples` rewrites c50_from_r.json. It needs Rscript and R's package C50.
"""

import json
import random
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.c50_peer import Fit, run_c50
from benchmarks.common import split
from c50compile.data.options import ReadOptions
from c50compile.data.reading import read_dataset
from c50compile.ir.trees import Leaf

FROM_R = Path(__file__).with_name("c50_from_r.json")

# Rows, classes, the share of gaps, and towns.
TABLES = {
    "plain": (700, 3, 0, 12),
    "gaps": (500, 2, 0.12, 12),
    "large": (2800, 2, 0, 12),
    "dozen": (400, 6, 0, 12),
    "classes": (1500, 70, 0, 300),
    "rare": (450, 2, 0.05, 8),
}
MODES = ("tree", "ungrouped", "costs", "weights", "winnow", "soft", "boost10")
# Tables with one purpose: ties in boosted trials, more classes than a word has bits, and absent levels.
ONE_MODE = {"dozen": "boost10", "classes": "tree", "rare": "winnow"}


def table(name):
    rows, classes, gaps, towns = TABLES[name]
    uniform = random.Random(
        name
    ).random  # Of the module's methods, only this one is the same in every version.
    effects = [2 * uniform() for _ in range(towns)]
    records = []
    for _ in range(rows):
        size, age, noise = round(10 * uniform(), 2), int(60 * uniform()), round(uniform(), 3)
        town, grade, flag = int(towns * uniform()), int(6 * uniform()), int(2 * uniform())
        score = effects[town] + grade / 4 + (size / 5 if flag else age / 30) + 1.2 * uniform()
        cells = [size, age, noise, f"t{town:03}", f"g{grade}", "pq"[flag]]
        label = f"c{min(classes - 1, max(0, int((score - 1.7) * classes / 3))):02}"
        records.append([*(None if uniform() < gaps else cell for cell in cells), label])
    return pd.DataFrame(records, columns=["size", "age", "noise", "town", "ordered_grade", "flag", "label"])


def training_rows(name, mode="tree"):
    frame = split(table(name), 0)[0]
    weight = None
    if mode == "weights":
        frame["weight"], weight = 1 + frame.index % 3, "weight"
    types = {"ordered_grade": "ordered:g0,g1,g2,g3,g4,g5"}
    return read_dataset(frame, "label", ReadOptions(types=types, weight=weight))


def outline(model):
    """For each tree: its tests with any soft bounds, and the weights of its leaves with rows, in order."""

    def word(node, weight):
        if isinstance(node, Leaf):
            return f"{weight + 0.001:.1f}"
        return node.input + (f"~{node.soft[0]:.4g}~{node.soft[1]:.4g}" if node.soft else "")

    return [
        " ".join(word(node, weight) for node, weight in zip(tree.nodes, tree.weights, strict=True) if weight)
        for tree in model.parts()
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in TABLES:
            table(name).to_csv(folder / f"{name}.csv.gz", index=False)
        fits = [Fit(name, 0, mode) for name in TABLES for mode in MODES if ONE_MODE.get(name, mode) == mode]
        # Its costs make the two classes weigh exactly the same at one node, where R goes by a rounding error.
        fits.remove(Fit("large", 0, "costs"))
        run_c50(folder, fits, folder)
        outlines = {f"{fit.name} {fit.mode}": outline(fit.model(folder)) for fit in fits}
    FROM_R.write_text(json.dumps(outlines, indent=1) + "\n")
