"""The wait of a first run, with no kernel compiled yet, and that of a later one.

    python -m benchmarks.first_run [--beside PYTHON]

PYTHON is that of an environment with another version installed. Processor time counts every process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import print_table

PENGUINS = [str(Path(__file__).parents[1] / "examples" / "penguins.csv"), "--target", "species"]
JOBS = {"build": ["build", *PENGUINS, "-o", "out"], "compare": ["compare", *PENGUINS]}


def seconds(python: str, arguments: list[str], folder: str) -> tuple[float, float]:
    """On the clock, and of processor time. The kernels are kept in `folder`."""
    environment = os.environ | {"NUMBA_CACHE_DIR": os.path.join(folder, "kernels")}
    before, start = os.times(), time.perf_counter()
    command = [python, "-m", "c50compile", *arguments]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    wait, after = time.perf_counter() - start, os.times()
    return wait, after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", metavar="PYTHON", type=os.path.abspath)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    arguments = parser.parse_args()
    versions = {"this": sys.executable} | ({"other": arguments.beside} if arguments.beside else {})
    rows = []
    for job in arguments.only:
        for version, python in versions.items():
            with tempfile.TemporaryDirectory() as folder:
                first, later = seconds(python, JOBS[job], folder), seconds(python, JOBS[job], folder)
            rows.append([job, version, *first, later[0]])
    header = ["command", "version", "first run s", "its processor s", "later run s"]
    print_table(header, rows, f"The penguins, on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
