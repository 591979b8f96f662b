"""What every engine for another tool's format offers."""

import importlib
import json
import shutil
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

from c50compile.exchange.exporting import FORMATS
from c50compile.ir.model import Definition
from c50compile.ir.schema import Input
from c50compile.support.errors import C50Error, Unavailable
from c50compile.targets.base import Narrowing, Score

Ask = Callable[[Any], Any]


class FormatRunner(ABC):
    format: ClassVar[str]  # A key of FORMATS.
    title: ClassVar[str]  # Its name in the table that `verify` prints.

    @abstractmethod
    def started(self, path: Path, model: Definition) -> AbstractContextManager[Score]:
        """Load a file in the engine. Raises Unavailable if there is none, and C50Error if it rejects it."""

    def wanted(self, model: Definition) -> tuple[str, ...]:
        """The outputs that a file of ours must give, by the names of `answer_key.OUTPUTS`."""
        return ("prediction",)

    def for_file(self, path: Path) -> "FormatRunner":
        """The runner for a file that was written earlier, perhaps by another tool."""
        return self

    def narrowing(self, input: Input) -> Narrowing | None:
        """As a `Backend` tells."""
        return None

    def takes_missing(self, input: Input) -> bool:
        return True


def runner_of(format: str) -> FormatRunner:
    if (place := FORMATS[format].runner) is None:
        raise C50Error(f"no engine runs {FORMATS[format].title}; import the file, and `diff` the two models")
    module, name = place.split(".")
    runner: FormatRunner = getattr(importlib.import_module(f"c50compile.verify.formats.{module}"), name)()
    return runner


@contextmanager
def separate_program(script: str, module: str, package: str, python: str | None = None) -> Iterator[Ask]:
    """Run a Python script that imports `module`, whose licence keeps it out of this process.
    `python` is the interpreter that has it, if that is not this one.

    The script reads a request from each line of its input, as JSON, and prints one line of JSON in reply.
    A reply of {"error": text} is raised as a C50Error, and {"unavailable": text} as Unavailable.
    """
    if python and not shutil.which(python):
        raise Unavailable(f"there is no program {python} to run {package} with")
    if not python and find_spec(module) is None:
        raise Unavailable(f"this needs {package}, which is not part of c50compile: pip install {package}")
    command, pipe = [python or sys.executable, "-P", "-c", script], subprocess.PIPE
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors)
        requests, replies = process.stdin, process.stdout
        assert requests is not None and replies is not None

        def ask(request: Any) -> Any:
            with suppress(BrokenPipeError):
                requests.write(json.dumps(request).encode() + b"\n")
                requests.flush()
            if not (line := replies.readline()):
                errors.seek(0)
                last_line = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise Unavailable(f"{package} stopped: {last_line}")
            match reply := json.loads(line):
                case {"error": text}:
                    raise C50Error(text)
                case {"unavailable": text}:
                    raise Unavailable(text)
            return reply

        try:
            yield ask
        finally:
            process.kill()
            process.communicate()
