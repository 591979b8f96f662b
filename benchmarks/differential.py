"""A long run of random models of every kind through all four targets, against the reference evaluator.

It prints its counts as it goes, so a run that is stopped early still has them.
"""

import argparse
import logging
import random
import sys
import tempfile
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from benchmarks.common import print_table
from c50compile.ir.factors import has_factors
from c50compile.ir.schema import Kind
from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Outputs
from c50compile.support.errors import C50Error
from c50compile.support.files import write_files
from c50compile.targets.registry import backends
from c50compile.verify.run import verify
from c50compile.verify.subjects import Subject
from tests.helpers.random_models import KINDS, random_model
from tests.helpers.scored_models import SCORED_KINDS, scored_model

DECIDED = ("soft tree", "hand-written tree", "c50 rules", "first match", "boosted rules", "forest")
ALL_KINDS = (*KINDS, *SCORED_KINDS, *(f"decided {kind}" for kind in DECIDED))
# A model gets one of each list. Options that the target refuses for that model give way to the first list's.
OPTIONS = {
    "python": ([{}], [{}]),
    "sql": ([{"dialect": "duckdb"}, {"dialect": "sqlite"}], [{}, {}, {}, {"form": "expression"}]),
    "c": (
        # Most of a model's time would go to the compiler's optimiser.
        [
            {**optimize, "cflags": f"{level} -pipe"}
            for optimize in ({}, {"optimize": "size"}, {"optimize": "speed"})
            for level in ("-O0",) * 7 + ("-O2 -march=native",)
        ],
        [{}] * 4
        + [{"numbers": "float32"}, {"integers": "int16"}, {"fpu": False}, {"never_missing": True}]
        + [{"batch": True}],
    ),
    "onnx": ([{}], [{}, {}, {}, {"profile": "core"}, {"matrix": True}, {"numbers": "float32"}]),
}
COUNTS = ("models", "probe rows", "options refused", "models with a difference")
MODELS_BETWEEN_COUNTS = 100


def model_of(seed, rng):
    kind = ALL_KINDS[seed % len(ALL_KINDS)]
    model = (random_model if kind in KINDS else scored_model)(seed, kind)
    if rng.random() < 0.85:
        return model
    inputs = tuple(
        replace(input, width=rng.choice(("int16", "uint8")), nullable=rng.random() < 0.5)
        if input.kind is Kind.NUMBER and input.formula is None
        else input
        for input in model.schema.inputs
    )
    return replace(model, schema=replace(model.schema, inputs=inputs))


def emitted(plan, target, options, folder):
    (backend,) = backends([target], **options)
    files = {Path(folder, name): text for name, text in backend.emit(plan, f"m{backend.suffix}").items()}
    write_files(files)
    return Subject(backend, next(iter(files)))


def trial(seed):
    """The rows tried, the options refused and any fault, for one model with outputs and options at random."""
    rng = random.Random(seed)
    made = model_of(seed, rng)
    model = parse(to_text(made))
    if model != made:
        return 0, 0, "its text does not read back as the same model"
    available = available_outputs(model)
    outputs = Outputs(
        available.probabilities and rng.random() < 0.5,
        available.reason and rng.random() < 0.5,
        factors=rng.choice((0, 0, 1, 3)) * has_factors(model),
    )
    plan, subjects, refused = lower(model, outputs), [], 0
    with tempfile.TemporaryDirectory() as folder:
        for target, choices in OPTIONS.items():
            usual, rare = map(rng.choice, choices)
            try:
                subjects.append(emitted(plan, target, usual | rare, folder))
            except C50Error:
                refused += 1
                subjects.append(emitted(plan, target, usual, folder))
        verification = verify(model, subjects)
    return verification.probe_rows, refused, None if verification else f"{verification}\n{subjects}"


def guarded_trial(seed):
    logging.disable(logging.WARNING)
    try:
        return trial(seed)
    except Exception:
        return 0, 0, traceback.format_exc()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=5000)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--processes", type=int)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.models)
    totals = Counter()
    with ProcessPoolExecutor(arguments.processes) as pool:
        for seed, (rows, refused, fault) in zip(seeds, pool.map(guarded_trial, seeds), strict=True):
            totals.update(dict(zip(COUNTS, (1, rows, refused, int(fault is not None)), strict=True)))
            if fault is not None:
                print(f"seed {seed}, {ALL_KINDS[seed % len(ALL_KINDS)]}:\n{fault}\n", file=sys.stderr)
            if not totals["models"] % MODELS_BETWEEN_COUNTS:
                print("so far:", ", ".join(f"{n:,} {name}" for name, n in totals.items()), file=sys.stderr)
    print_table(COUNTS, [[f"{n:,}" for n in totals.values()]], f"{len(ALL_KINDS)} kinds of model")
    sys.exit(totals[COUNTS[-1]] > 0)


if __name__ == "__main__":
    main()
