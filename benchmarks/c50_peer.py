"""The original C5.0, through R's package C50. `Rscript` must be on the PATH."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from c50compile.exchange.c50.model import read_c50_model
from c50compile.ir.model import Definition

_SCRIPT = Path(__file__).parent / "peers" / "c50_fit.R"


class Fit(NamedTuple):
    """One fit on the training rows of a fold. The modes are listed in peers/c50_fit.R."""

    name: str
    fold: int
    mode: str
    repeats: int = 1

    def file(self, results: Path, suffix: str = "") -> Path:
        return results / f"{self.name}-{self.fold}-{self.mode}{suffix}"

    def model(self, results: Path) -> Definition:
        return read_c50_model(self.file(results, ".rules" if "rules" in self.mode else ".tree"))

    def answers(self, results: Path) -> pd.DataFrame:
        """The columns `actual` and `predicted`, for the test rows."""
        return pd.read_csv(self.file(results, ".pred.csv"), dtype=str, keep_default_na=False)

    def seconds(self, results: Path) -> float:
        """The least time spent in the C core."""
        return float(self.file(results, ".seconds").read_text())


def run_c50(data: Path, fits: Iterable[Fit], results: Path) -> None:
    """Make the fits that are not in `results` already."""
    jobs = [
        (data / f"{fit.name}.csv.gz", fit.fold, fit.mode, fit.repeats, fit.file(results))
        for fit in fits
        if not fit.file(results, ".pred.csv").exists()
    ]
    if not jobs:
        return
    rscript = shutil.which("Rscript") or sys.exit("this needs Rscript on the PATH, with R's package C50")
    results.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "jobs.csv")
        pd.DataFrame(jobs, columns=["data", "fold", "mode", "repeats", "prefix"]).to_csv(table, index=False)
        subprocess.run([rscript, _SCRIPT, table], check=True)
