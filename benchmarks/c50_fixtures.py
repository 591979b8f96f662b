"""Rewrites the trees of R's C5.0 that the tests compare ours with. It needs Rscript and R's package C50."""

import json
import tempfile
from pathlib import Path

from benchmarks.c50_peer import Fit, run_c50
from tests.learn.learners.c50_samples import FROM_R, MODES, ONE_MODE, TABLES, outline, table, training_rows

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in TABLES:
            table(name).to_csv(folder / f"{name}.csv.gz", index=False)
        fits = [Fit(name, 0, mode) for name in TABLES for mode in MODES if ONE_MODE.get(name, mode) == mode]
        # Its costs make the two classes weigh exactly the same at one node, where R goes by a rounding error.
        fits.remove(Fit("large", 0, "costs"))
        run_c50(folder, fits, folder)
        outlines = {
            f"{fit.name} {fit.mode}": outline(fit.model(folder), training_rows(fit.name)) for fit in fits
        }
    FROM_R.write_text(json.dumps(outlines, indent=1) + "\n")
