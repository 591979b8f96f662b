"""A long run of random models of every kind through all four targets, against the reference evaluator."""

import argparse
import random
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.common import print_table
from c50compile.ir.factors import has_factors
from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Outputs
from c50compile.support.files import write_files
from c50compile.targets.registry import backends
from c50compile.verify.run import verify
from c50compile.verify.subjects import Subject
from tests.helpers.random_models import KINDS, random_model
from tests.helpers.scored_models import SCORED_KINDS, scored_model

ALL_KINDS = (*KINDS, *SCORED_KINDS)
OPTIONS = {
    "python": [{}],
    "sql": [{"dialect": "duckdb"}, {"dialect": "sqlite"}],
    "c": [{}, {"optimize": "size"}, {"optimize": "speed"}],
    "onnx": [{}, {}, {"profile": "core"}],
}


def trial(seed):
    """The rows tried and any fault, for one model with outputs and options drawn at random."""
    rng, kind = random.Random(seed), ALL_KINDS[seed % len(ALL_KINDS)]
    made = (scored_model if kind in SCORED_KINDS else random_model)(seed, kind)
    model = parse(to_text(made))
    if model != made:
        return 0, "its text does not read back as the same model"
    available = available_outputs(model)
    outputs = Outputs(
        available.probabilities and rng.random() < 0.5,
        available.reason and rng.random() < 0.5,
        factors=rng.choice((0, 0, 1, 3)) * has_factors(model),
    )
    plan, subjects = lower(model, outputs), []
    with tempfile.TemporaryDirectory() as folder:
        for target, choices in OPTIONS.items():
            options = rng.choice(choices)
            if "profile" in options and plan.derived:  # The core profile refuses to divide.
                options = {}
            (backend,) = backends([target], **options)
            files = {
                Path(folder, name): text for name, text in backend.emit(plan, f"m{backend.suffix}").items()
            }
            write_files(files)
            subjects.append(Subject(backend, next(iter(files))))
        verification = verify(model, subjects)
    return verification.probe_rows, None if verification else str(verification)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=5000)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--processes", type=int)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.models)
    totals = Counter()
    with ProcessPoolExecutor(arguments.processes) as pool:
        for seed, (rows, fault) in zip(seeds, pool.map(trial, seeds, chunksize=10), strict=True):
            totals.update(models=1, rows=rows, faults=fault is not None)
            if fault is not None:
                print(
                    f"seed {seed}, {ALL_KINDS[seed % len(ALL_KINDS)]}:\n{fault}\n",
                    file=sys.stderr,
                    flush=True,
                )
    print_table(("models", "probe rows", "models with a difference"), [[f"{n:,}" for n in totals.values()]])
    sys.exit(totals["faults"] > 0)


if __name__ == "__main__":
    main()
