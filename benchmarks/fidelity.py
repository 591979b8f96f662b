"""Our C5.0 trees against the original's, fit by fit.

    python -m benchmarks.fidelity DATA_FOLDER

Two trees are the same if they test the same columns in the same places, part the training rows in the
same way, and have the same counts. The first run is slow: R's fits are then kept in --results.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np

import c50compile
from benchmarks.c50_peer import Fit, run_c50
from benchmarks.common import CLASSIFICATION_SETS, FOLDS, load, print_table
from c50compile.data.reading import read_dataset
from c50compile.data.table import Dataset, Floats
from c50compile.ir.model import Definition
from c50compile.ir.size import size_of
from c50compile.ir.trees import Leaf, Split, Tree
from c50compile.ir.values import branch_values
from tests.learn.learners.c50_samples import our_model

VARIANTS = ("costs", "winnow", "weights", "soft", "ungrouped")
VARIANT_SETS = ("votes", "soybean", "glass", "vehicle", "pima", "spam", "credit", "churn", "penguins")


@cache
def dataset_of(folder: Path, name: str) -> Dataset:
    """Levels come from the whole file, as they do for R."""
    frame = load(folder, name)
    return read_dataset(frame, frame.columns[-1])


def training_rows(folder: Path, fit: Fit) -> Dataset:
    whole = dataset_of(folder, fit.name)
    rows = whole.take(np.arange(whole.table.row_count) % FOLDS != fit.fold)
    weights = 1.0 + np.arange(rows.table.row_count) % 3 if "weights" in fit.mode else None
    return Dataset(rows.table, rows.target, rows.answers, weights)


def branches_taken(
    model: Definition, tree: Tree, index: int, codes: Floats
) -> dict[bytes, tuple[int, np.ndarray]]:
    """The node and the mask of each branch that any of these values take, keyed by that mask."""
    split = tree.nodes[index]
    taken = {}
    for branch, values in zip(split.branches, branch_values(split, model.schema[split.input]), strict=True):
        mask = (values.starts_inside != (np.searchsorted(values.edges, codes) & 1).astype(bool)) & ~np.isnan(
            codes
        )
        if mask.any() and tree.weights[branch.child] > 0:
            taken[mask.tobytes()] = branch.child, mask
    return taken


def difference(ours: Definition, theirs: Definition, dataset: Dataset, member: int = 0) -> str | None:
    """The first place at which two trees differ, in words."""
    our_tree, their_tree = list(ours.parts())[member], list(theirs.parts())[member]
    pending = [(0, 0, np.arange(dataset.table.row_count))]
    for our_index, their_index, rows in pending:
        our_node, their_node = our_tree.nodes[our_index], their_tree.nodes[their_index]
        place = f"at {our_tree.reasons[our_index]}, of weight {our_tree.weights[our_index]:.6g}"
        tests = [node.input if isinstance(node, Split) else "a leaf" for node in (our_node, their_node)]
        if tests[0] != tests[1]:
            return f"{place}: {tests[0]}, for R's {tests[1]}"
        if isinstance(our_node, Leaf):
            if not np.allclose(our_node.counts, their_node.counts, rtol=1e-3, atol=1e-3):
                return f"{place}: other counts"
            continue
        if not np.allclose(our_node.soft or (0, 0), their_node.soft or (0, 0), rtol=1e-5):
            return f"{place}: soft bounds {our_node.soft}, for R's {their_node.soft}"
        codes = dataset.table.columns[dataset.schema.positions[our_node.input]][rows]
        our_ways = branches_taken(ours, our_tree, our_index, codes)
        their_ways = branches_taken(theirs, their_tree, their_index, codes)
        if our_ways.keys() != their_ways.keys():
            return f"{place}: another test of {our_node.input}"
        pending += [
            (child, their_ways[key][0], rows[mask | np.isnan(codes)])
            for key, (child, mask) in our_ways.items()
        ]
    return None


def compare_trees(folder: Path, results: Path, sets: list[str], mode: str) -> None:
    fits = [Fit(name, fold, mode) for name in sets for fold in range(FOLDS)]
    run_c50(folder, fits, results)
    misses = []
    for fit in fits:
        dataset = training_rows(folder, fit)
        ours, theirs = our_model(dataset, mode), fit.model(results)
        if found := difference(ours, theirs, dataset):
            misses.append([fit.name, fit.fold, size_of(ours).leaves, size_of(theirs).leaves, found])
    title = (
        f"{mode}: the same tree as R's in {len(fits) - len(misses)} of {len(fits)} fits on {len(sets)} sets"
    )
    print_table(["differs", "fold", "our leaves", "R's leaves", "first difference"], misses, title)


def compare_boosting(folder: Path, results: Path, sets: list[str], mode: str) -> None:
    run_c50(folder, [Fit(name, fold, mode) for name in sets for fold in range(FOLDS)], results)
    table = []
    for name in sets:
        frame, figures = load(folder, name), []
        for fold in range(FOLDS):
            fit = Fit(name, fold, mode)
            model = c50compile.Model(our_model(training_rows(folder, fit), mode))
            ours, theirs = np.asarray(model.predict(frame[fold::FOLDS])), fit.answers(results)
            pairs = (ours, theirs.actual), (theirs.predicted, theirs.actual), (ours, theirs.predicted)
            figures.append([100 * np.mean(np.asarray(one) != np.asarray(other)) for one, other in pairs])
        ours, theirs, differing = np.mean(figures, axis=0)
        table.append([name, ours, theirs, ours - theirs, differing])
    table.append(["mean", *np.mean([row[1:] for row in table], axis=0)])
    rows = ([name, *(f"{figure:.2f}" for figure in figures)] for name, *figures in table)
    print_table(["set", "our error %", "R's error %", "difference", "rows decided otherwise %"], rows, mode)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--results", type=Path, default=Path("build/benchmarks/c50"))
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--modes", nargs="+", default=["tree", *VARIANTS, "boost10", "boostrules"])
    arguments = parser.parse_args()
    for mode in arguments.modes:
        sets = arguments.sets or list(CLASSIFICATION_SETS if mode in ("tree", "boost10") else VARIANT_SETS)
        compare = compare_boosting if mode.startswith("boost") else compare_trees
        compare(arguments.folder, arguments.results, sets, mode)


if __name__ == "__main__":
    main()
