"""The main tables of docs/performance.md, beside the peers: python -m benchmarks DATA_FOLDER [PART]...

Run it when nothing else does. The peers that each part needs are listed on that page.
"""

import argparse
import subprocess
import sys

TIMINGS = (
    "reading",
    "training",
    "first_run",
    "rules",
    "family",
    "compact",
    "prediction",
    "editing",
    "sql",
    "c",
    "c_boosted",
    "boosted",
    "serving",
    "scaling",
)
COMPARISONS = ("fidelity", "defaults", "budgets", "ranking", "agreement", "boosted_imports", "differential")
NEED_NO_DATA = ("first_run", "reading", "scaling", "differential")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("parts", nargs="*", help=f"by default all: {', '.join(TIMINGS + COMPARISONS)}")
    arguments = parser.parse_args()
    failed = []
    for part in arguments.parts or TIMINGS + COMPARISONS:
        print(f"## {part}\n", flush=True)
        data = [] if part in NEED_NO_DATA else [arguments.folder]
        if subprocess.run([sys.executable, "-m", f"benchmarks.{part}", *data]).returncode:
            failed.append(part)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


main()
