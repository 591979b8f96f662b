"""Emitting the module, and running one in a CPython process of its own."""

import pickle
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from c50compile.ir.schema import Row, Schema
from c50compile.plan.plan import Plan, refuse_collisions
from c50compile.support.errors import C50Error, Unavailable
from c50compile.targets.base import Answers, Backend, Files, Score
from c50compile.targets.python.module import module_source
from c50compile.targets.python.options import PythonOptions

_RUNNER = Path(__file__).with_name("runner.py")
_PICKLE_PROTOCOL = 4  # One that every Python since 3.4 reads.


@dataclass(frozen=True)
class PythonBackend(PythonOptions, Backend):
    suffix = ".py"

    @property
    def title(self) -> str:
        return "python"

    def emit(self, plan: Plan, file_name: str) -> Files:
        refuse_collisions(plan.outputs.column_names(plan.schema), (input.name for input in plan.schema.given))
        return {file_name: module_source(plan, self.script, self.optimize)}

    @contextmanager
    def started(self, path: Path, schema: Schema) -> Iterator[Score]:
        # Isolated and without site-packages, so that only the standard library is there.
        command = [self.interpreter, "-I", "-S", str(_RUNNER), str(path)]
        names = [input.name for input in schema.given]
        with tempfile.TemporaryFile() as messages:
            try:
                child = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=messages
                )
            except OSError as error:
                raise Unavailable(f"cannot start {self.interpreter}: {error.strerror}") from error

            def score(rows: Sequence[Row]) -> Answers:
                assert child.stdin and child.stdout
                try:
                    pickle.dump((names, list(rows)), child.stdin, _PICKLE_PROTOCOL)
                    child.stdin.flush()
                    return Answers(**pickle.load(child.stdout))
                except (OSError, EOFError, pickle.UnpicklingError):
                    child.communicate()  # With its input closed, it ends if it has not.
                messages.seek(0)
                said = messages.read().decode(errors="replace").strip() or "it gave no answers"
                raise C50Error(f"Python cannot run {path.name}: {said.splitlines()[-1]}")

            try:
                yield score
            finally:
                if child.returncode is None:
                    child.kill()
                    child.communicate()
