"""The record of kernels, and compiling from it."""

import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from c50compile.support import precompile
from tests.helpers.cli import ROOT
from tests.support.record_kernels import JOBS, calls_of


def test_the_record_is_current():
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        called = {(name, str(types)) for _, name, types in fresh.submit(calls_of, *JOBS).result()}
    entries = enumerate(precompile._record()["kernels"])
    recorded = {(entry["name"], str(precompile._kernel(at)[1])) for at, entry in entries}
    assert not sorted(name for name, _ in called ^ recorded), "run `make kernels`"


def test_a_learner_compiles_nothing_that_was_not_prepared(tmp_path):
    script = """
from c50compile.support.precompile import prepare
from tests.support.record_kernels import entry_kernels, train
from numba.core import event
prepare("prism")
with event.install_recorder("numba:compile") as compiled:
    train(algorithm="prism")
print(len(compiled.buffer), sum(len(kernel.signatures) for kernel in entry_kernels().values()))
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    compiled, loaded = map(int, done.stdout.split())
    assert compiled == 0 < loaded
