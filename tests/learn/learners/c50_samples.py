"""Made-up tables, and the trees that R's C5.0 learns from them.

`python -m benchmarks.c50_fixtures` rewrites c50_from_r.json. It needs Rscript and R's package C50.
"""

import random
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from c50compile.data.options import ReadOptions
from c50compile.data.reading import read_dataset
from c50compile.ir.trees import Leaf
from c50compile.ir.values import branch_values
from c50compile.learn.options import LearnOptions
from c50compile.optimise.train import learn

FROM_R = Path(__file__).with_name("c50_from_r.json")

# Rows, classes, the share of missing values, and towns.
TABLES = {
    "plain": (700, 3, 0, 12),
    "missing": (500, 2, 0.12, 12),
    "large": (2800, 2, 0, 12),
    "dozen": (400, 6, 0, 12),
    "classes": (1500, 70, 0, 300),
    "rare": (450, 2, 0.05, 8),
}
MODES = ("tree", "ungrouped", "costs", "weights", "winnow", "soft", "boost10")
# Tables with one purpose: ties in boosted trials, more classes than a word has bits, and absent levels.
ONE_MODE = {"dozen": "boost10", "classes": "tree", "rare": "winnow"}


def table(name):
    rows, classes, missing, towns = TABLES[name]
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
        records.append([*(None if uniform() < missing else cell for cell in cells), label])
    return pd.DataFrame(records, columns=["size", "age", "noise", "town", "ordered_grade", "flag", "label"])


def training_rows(name, mode="tree"):
    """R is given the whole table, and holds out every fifth row."""
    frame = table(name)
    frame = frame[frame.index % 5 > 0].reset_index(drop=True)
    weight = None
    if mode == "weights":
        frame["weight"], weight = 1 + frame.index % 3, "weight"
    types = {"ordered_grade": "ordered:g0,g1,g2,g3,g4,g5"}
    return read_dataset(frame, "label", ReadOptions(types=types, weight=weight))


def our_model(dataset, mode):
    classes = range(len(dataset.target.classes))
    costs = tuple(tuple((p != t) * (1.0 + (p + 2 * t) % 4) for t in classes) for p in classes)
    choices = {
        "rules": {"rules": True},
        "utility": {"utility_order": True},
        "boost10": {"trials": 10},
        "boostrules": {"trials": 10, "rules": True},
        "costs": {"costs": costs},
        "winnow": {"winnow": True},
        "soft": {"soft_thresholds": True},
        "ungrouped": {"grouping": False},
    }
    chosen = {name: value for part in mode.split("+") for name, value in choices.get(part, {}).items()}
    return learn(dataset, LearnOptions(threads=1, **chosen))


def outline(model, dataset):
    """For each tree, its nodes that have rows, in order. A leaf is its class and weight. A test is its input,
    any soft bounds, and for each branch its levels, or the greatest training value that takes it."""
    columns = zip(dataset.table.inputs, dataset.table.columns, strict=True)
    found = {
        own.name: [*map(own.decode, np.unique(codes[~np.isnan(codes)]).tolist())] for own, codes in columns
    }

    def words(tree):
        possible = {0: found}  # By node: the values that the tests above let through.
        for index, (node, weight) in enumerate(zip(tree.nodes, tree.weights, strict=True)):
            if isinstance(node, Leaf):
                yield from [f"{model.schema.target.classes[node.answer]}:{weight + 0.001:.1f}"] * (weight > 0)
                continue
            input, ways = model.schema[node.input], []
            arriving = possible[index][input.name]
            for branch, values in zip(node.branches, branch_values(node, input), strict=True):
                sides = np.searchsorted(values.edges, [*map(input.encode, arriving)]) % 2
                taken = list(compress(arriving, sides != values.starts_inside))
                possible[branch.child] = possible[index] | {input.name: taken}
                if tree.weights[branch.child]:
                    ways.append(",".join(map(str, taken if input.kind.is_discrete else taken[-1:])))
            soft = f"~{node.soft[0]:.4g}~{node.soft[1]:.4g}" if node.soft else ""
            yield f"{input.name}[{'|'.join(ways)}]{soft}"

    return [" ".join(words(tree)) for tree in model.parts()]
