"""Boosted models as C: time in batches beside tl2cgen and lleaves, and flash beside m2cgen.

    python -m benchmarks.c_boosted DATA_FOLDER [--lleaves PYTHON] [--cache FOLDER] [--only MODEL]...

All run on one thread. The peers use their own compilers' settings and predictors, and stop at the margins;
ours is built with -O2 and gives the class. The first run takes many minutes over the peers' builds, which
are then kept in the cache. lleaves is timed if it is given a Python: see peers/lleaves_timing.py.
"""

import argparse
import sys
import tempfile
import time
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import m2cgen
import numpy as np
import tl2cgen
import treelite

import c50compile
from benchmarks.boosted_models import BOOSTED_MODELS, Boosted, boosted_model
from benchmarks.c import Bench, Code, ours
from benchmarks.common import best_seconds, geometric_mean, print_table
from benchmarks.sklearn_models import CACHE
from c50compile.targets.c.toolchains import execute

ROWS = 20_480
CPU = "cortex-m4"
PEERS = ("tl2cgen", "tl2cgen, quantised", "lleaves")
# This keeps the branches of its one long function shorter, and the code a little smaller.
M2CGEN_FLAGS = ["-lm", "-fno-reorder-blocks"]
SOURCE_FILES = 20  # gcc takes far longer over one large function.


def by_tl2cgen(model: Boosted, rows: np.ndarray, cache: Path, quantised: int) -> tuple[float, np.ndarray]:
    """Seconds, and margins."""
    library = cache / f"{model.file.stem}-tl2cgen-{quantised}.so"
    if not library.exists():
        trees = treelite.frontend.load_lightgbm_model(model.file)
        settings = {"quantize": quantised, "parallel_comp": SOURCE_FILES}
        with redirect_stdout(sys.stderr):
            tl2cgen.export_lib(trees, "gcc", library, settings, nthread=1)
    matrix = tl2cgen.DMatrix(rows, dtype="float64")
    run = partial(tl2cgen.Predictor(library, nthread=1).predict, matrix, pred_margin=True)
    return best_seconds(run, 9, 2.0, time.process_time), run()


def by_lleaves(model: Boosted, rows: np.ndarray, cache: Path, python: str) -> tuple[float, np.ndarray]:
    script, built = (
        Path(__file__).parent / "peers" / "lleaves_timing.py",
        cache / f"{model.file.stem}-lleaves.o",
    )
    with tempfile.TemporaryDirectory() as folder:
        np.save(given := Path(folder, "rows.npy"), rows)
        margins = Path(folder, "margins.npy")
        return float(execute([python, script, model.file, built, given, margins], "lleaves")), np.load(
            margins
        )


def m2cgen_code(model: Boosted) -> Code:
    """Like ours, it takes doubles."""
    booster = model.booster
    # m2cgen reads only scikit-learn's interface, and of that only these.
    kind = {"__module__": "lightgbm.sklearn", "booster_": booster}
    kind["n_classes_"] = max(2, booster.num_model_per_iteration())
    sys.setrecursionlimit(100_000)
    text = m2cgen.export_to_c(type("LGBMClassifier", (), kind)())
    return Code(text + "void label_of(double *row, double *scores) { score(row, scores); }", np.float64)


def m2cgen_flash(model: Boosted, bench: Bench, cache: Path) -> int | None:
    """None if its function is too long for the core's branches. Finding that out is slow, so it is kept."""
    failure = cache / f"{model.file.stem}-m2cgen-{CPU}.failed"
    if failure.exists():
        return None
    try:
        return bench.flash(m2cgen_code(model), CPU, M2CGEN_FLAGS)
    except c50compile.C50Error as error:
        if "branch out of range" not in str(error):
            raise
        failure.write_text(str(error))
        return None


def classes_of(margins: np.ndarray) -> np.ndarray:
    margins = margins.reshape(len(margins), -1)
    return margins.argmax(axis=1) if margins.shape[1] > 1 else (margins[:, 0] > 0).astype(int)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, default=CACHE / "c")
    parser.add_argument("--lleaves", metavar="PYTHON")
    parser.add_argument("--only", action="append", choices=BOOSTED_MODELS)
    options = parser.parse_args()
    bench, times, sizes, emitting = Bench(options.cache), [], [], []
    for name in options.only or BOOSTED_MODELS:
        boosted = boosted_model(options.folder, name)
        model, rows = c50compile.from_lightgbm(boosted.file).definition, boosted.rows(ROWS)
        truth = classes_of(boosted.booster.predict(rows, raw_score=True, num_threads=1))
        codes, seconds = {}, []
        for shape in (None, "size", "speed"):
            start = time.process_time()
            codes[shape] = ours(model, shape, np.float64)
            seconds.append(time.process_time() - start)
        emitting.append([name, *seconds])
        nanoseconds, labels = bench.on_host(codes["speed"], rows)
        runs = [by_tl2cgen(boosted, rows, options.cache, quantised) for quantised in (0, 1)]
        runs += [by_lleaves(boosted, rows, options.cache, options.lleaves)] if options.lleaves else []
        assert all((classes_of(margins) == truth).all() for _, margins in runs)
        theirs = [spent / ROWS * 1e9 for spent, _ in runs]
        wrong, absent = int((labels != truth).sum()), [None] * (len(PEERS) - len(runs))
        times.append([name, nanoseconds, *theirs, *absent, wrong, min(theirs) / nanoseconds])
        flash, _, labels = bench.on_arm(codes["size"], CPU, rows[:10])
        peer_flash = m2cgen_flash(boosted, bench, options.cache)
        sizes.append(
            [name, flash, peer_flash, int((labels != truth[:10]).sum()), peer_flash and peer_flash / flash]
        )
    for lines in (times, sizes):
        ratios = [line[-1] for line in lines if line[-1]]
        lines.append(
            ["geometric mean", *[""] * (len(lines[0]) - 2), geometric_mean(ratios) if ratios else None]
        )
    header = ["model", "--optimize speed", *PEERS, "our rows wrong", "best peer / ours"]
    print_table(header, times, "Nanoseconds a row in batches")
    header = ["model", "--optimize size", "m2cgen", "our rows wrong", "m2cgen / ours"]
    print_table(header, sizes, f"Bytes of flash, {CPU}; a dash is code that does not assemble")
    print_table(["model", "default", "--optimize size", "--optimize speed"], emitting, "Seconds to emit")


if __name__ == "__main__":
    main()
