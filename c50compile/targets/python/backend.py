"""Emitting the module, and running one in a CPython process of its own."""

import json
import pickle
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from c50compile.errors import C50Error, Unavailable
from c50compile.ir.schema import Row, Schema
from c50compile.plan.plan import Plan, refuse_collisions
from c50compile.targets.base import Answers, Backend, Files
from c50compile.targets.python.module import module_source

_RUNNER = Path(__file__).with_name("runner.py")


@dataclass(frozen=True)
class PythonBackend(Backend):
    suffix = ".py"

    interpreter: str = sys.executable

    @property
    def title(self) -> str:
        return "python"

    def emit(self, plan: Plan, file_name: str) -> Files:
        refuse_collisions(plan.outputs.column_names(plan.schema), plan.schema.positions)
        return {file_name: module_source(plan)}

    def run(self, path: Path, schema: Schema, rows: Sequence[Row]) -> Answers:
        request = pickle.dumps((list(schema.positions), list(rows)), protocol=4)
        # Isolated and without site-packages, so that only the standard library is there.
        command = [self.interpreter, "-I", "-S", str(_RUNNER), str(path)]
        try:
            finished = subprocess.run(command, input=request, capture_output=True, check=False)
        except OSError as error:
            raise Unavailable(f"cannot start {self.interpreter}: {error.strerror}") from error
        if finished.returncode or not finished.stdout:
            complaint = finished.stderr.decode(errors="replace").strip().splitlines() or [
                "it gave no answers"
            ]
            raise C50Error(f"Python cannot run {path.name}: {complaint[-1]}")
        return Answers(**json.loads(finished.stdout))
