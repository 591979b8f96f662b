"""Our rulesets against those of R's C5.0: fidelity, log loss and speed.

    python -m benchmarks.rules DATA_FOLDER

Two rulesets are the same if they have the same default, and the same rules with the same counts in the same
order. The first run is slow, as R's fits are then kept in --results; R is timed afresh on every run.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import c50compile
from benchmarks.c50_peer import Fit, run_c50
from benchmarks.common import CLASSIFICATION_SETS, FOLDS, best_seconds, load, print_table, split
from benchmarks.fidelity import VARIANT_SETS, dataset_of, training_rows
from c50compile.analysis.evaluation import evaluate
from c50compile.data.table import Dataset
from c50compile.ir.conditions import atoms
from c50compile.ir.model import Definition, Rule
from c50compile.ir.size import size_of
from c50compile.ir.values import values_of
from c50compile.scoring.firing import members
from tests.learn.learners.c50_samples import our_model

VARIANTS = ("costs", "winnow", "weights", "ungrouped", "utility")
TIMED = {"letter": 3, "adult": 3, "flights": 1}  # With how often R is run.


def meaning(rule: Rule, model: Definition, distinct: dict[str, np.ndarray]) -> tuple:
    """Cuts are spelled differently, so a condition is known by the training values that satisfy it."""
    sets = ((atom.input, values_of(atom, model.schema[atom.input])) for atom in atoms(rule.condition))
    return rule.answer, *((name, members(values, distinct[name]).tobytes()) for name, values in sets)


def difference(ours: Definition, theirs: Definition, dataset: Dataset) -> str | None:
    table = dataset.table
    distinct = {
        input.name: np.unique(codes) for input, codes in zip(table.inputs, table.columns, strict=True)
    }
    our_rules, their_rules = (
        [meaning(r, model, distinct) for r in model.body.rules] for model in (ours, theirs)
    )
    if set(our_rules) != set(their_rules):
        return f"{len(set(our_rules) & set(their_rules))} rules are in both"
    if our_rules != their_rules:
        return "another order"
    for one, other in zip(ours.body.rules, theirs.body.rules, strict=True):
        if not np.allclose((one.cover, one.correct), (other.cover, other.correct), rtol=1e-4):
            return "other counts"
    return None if ours.body.tie_class == theirs.body.tie_class else "another default"


def compare(folder: Path, results: Path, sets: list[str], mode: str) -> None:
    fits = [Fit(name, fold, mode) for name in sets for fold in range(FOLDS)]
    run_c50(folder, fits, results)
    misses, figures = [], {name: [] for name in sets}
    for fit in fits:
        dataset, whole = training_rows(folder, fit), dataset_of(folder, fit.name)
        ours, theirs = our_model(dataset, mode), fit.model(results)
        if found := difference(ours, theirs, dataset):
            misses.append([fit.name, fit.fold, size_of(ours).rules, size_of(theirs).rules, found])
        if mode == "rules":
            # An imported ruleset gives R's probabilities: benchmarks.imports checks that.
            assert [i.name for i in theirs.schema.inputs] == [i.name for i in whole.table.inputs]
            own, other = (
                evaluate(model, whole.take(slice(fit.fold, None, FOLDS))) for model in (ours, theirs)
            )
            figures[fit.name].append([100 * own.error, 100 * other.error, own.log_loss, other.log_loss])
    title = f"{mode}: the same ruleset as R's in {len(fits) - len(misses)} of {len(fits)} fits"
    print_table(["differs", "fold", "our rules", "R's rules", "how"], misses, title)
    if mode == "rules":
        table = [[name, *np.mean(folds, axis=0).tolist()] for name, folds in figures.items()]
        table.append(["mean", *np.mean([row[1:] for row in table], axis=0).tolist()])
        header = ["set", "our error %", "R's error %", "our log loss", "R's log loss"]
        print_table(header, table, "On the test folds (a probability of 0 counts as 1e-15)")


def compare_speed(folder: Path, sets: list[str]) -> None:
    table = []
    with tempfile.TemporaryDirectory() as results:
        for name in sets:
            fit = Fit(name, 0, "rules", TIMED.get(name, 3))
            run_c50(folder, [fit], Path(results))
            frame, _ = split(load(folder, name), 0)
            ours = best_seconds(partial(c50compile.train, frame, frame.columns[-1], rules=True, threads=1))
            theirs = fit.seconds(Path(results))
            table.append([name, len(frame), ours, theirs, theirs / ours])
    header = ["set", "rows", "ours, from a data frame (s)", "C5.0's C core (s)", "times as fast"]
    print_table(header, table, "Learning rules on one thread")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--results", type=Path, default=Path("build/benchmarks/c50"))
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--parts", nargs="+", default=["speed", "rules", *VARIANTS])
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part == "speed":
            compare_speed(arguments.folder, arguments.sets or list(TIMED))
        elif part == "rules":
            compare(arguments.folder, arguments.results, arguments.sets or list(CLASSIFICATION_SETS), part)
        else:
            compare(
                arguments.folder, arguments.results, arguments.sets or list(VARIANT_SETS), f"rules+{part}"
            )


if __name__ == "__main__":
    main()
