"""Verify models of every benchmark set in all four targets, as the data is and with 15% of cells blanked."""

import argparse
import sys

import numpy as np

import c50compile
from benchmarks.common import CLASSIFICATION_SETS, load, print_table

BLANKED_SHARE = 0.15
KINDS = {
    "tree": {},
    "blending tree": {"missing": "blend"},
    "rules": {"rules": True},
    "10 trials": {"trials": 10},
}


def blanked(frame):
    is_missing = np.random.default_rng(0).random(frame.shape) < BLANKED_SHARE
    is_missing[:, -1] = False
    return frame.mask(is_missing)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--sets", nargs="+", default=CLASSIFICATION_SETS)
    parser.add_argument("--kinds", nargs="+", default=["tree"], choices=KINDS)
    parser.add_argument("--rows", type=int, help="verify only the first rows of each set")
    arguments = parser.parse_args()
    lines, passed = [], True
    for name in arguments.sets:
        whole = load(arguments.folder, name)
        for state, frame in (("as it is", whole), ("15% blanked", blanked(whole))):
            for kind in arguments.kinds:
                model = c50compile.train(frame, frame.columns[-1], **KINDS[kind])
                verification = model.verify(frame[: arguments.rows])
                if not verification:
                    passed = False
                    print(name, state, kind, verification, sep="\n", file=sys.stderr)
                differing = sum(result.differing_rows for result in verification.results)
                counts = (f"{verification.data_rows:,}", f"{verification.probe_rows:,}", differing)
                lines.append((name, state, kind, *counts, "agree" if verification else "FAILED"))
    print_table(("set", "data", "model", "data rows", "probe rows", "differing", "targets"), lines)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
