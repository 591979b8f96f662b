"""Results go to standard output or a file; notices and progress go to standard error."""

import json
import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import click

from c50compile.support import progress
from c50compile.support.files import note_output, one_command, write_files
from c50compile.support.phrasing import printable
from c50compile.support.secrets import redacted

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

    from c50compile.verify.results import Verification

Command = Callable[..., Any]

FOUND_DIFFERENCE = 1
COULD_NOT_RUN = 2

_SECONDS_BEFORE_BAR = 1.0
_SECONDS_BEFORE_LINE = 5.0  # A line stays in the log, so it waits longer.


def _noted_output(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    output = None if path == Path("-") else path
    note_output(output)
    return output


def output_option_for(kinds: str) -> Callable[[Command], Command]:
    return click.option(
        "-o",
        "--output",
        type=click.Path(path_type=Path),
        callback=_noted_output,
        help=f"Write to this {kinds} instead of standard output.",
    )


model_argument = click.argument("model_file", metavar="MODEL", type=click.Path(path_type=Path))
output_option = output_option_for("file")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@contextmanager
def printing() -> Iterator[None]:
    """If the reader, such as `head`, has had enough, the command still ends with its own status."""
    try:
        yield
    except BrokenPipeError:
        # Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def deliver(result: str | bytes, output: Path | None) -> None:
    if output is None:
        with printing():
            click.echo(result.encode() if isinstance(result, str) else result, nl=False)
    else:
        write_files({output: result})


class Result(Protocol):
    def as_dict(self) -> dict[str, Any]: ...


def deliver_result(result: Result, as_json: bool, output: Path | None) -> None:
    deliver(json_text(result.as_dict()) if as_json else f"{result}\n", output)


def json_text(value: object) -> str:
    """Dates are written as text."""
    return json.dumps(value, indent=2, ensure_ascii=False, default=str) + "\n"


def tell(message: str) -> None:
    """Write to standard error. What a message quotes must not steer the terminal, or show a password."""
    click.echo("\n".join(map(printable, redacted(message).split("\n"))), err=True)


def conclude(verification: "Verification") -> None:
    """Print a verification, and exit with its status."""
    deliver(f"{verification}\n", None)
    if not verification.passed:
        sys.exit(FOUND_DIFFERENCE if verification.differs else COULD_NOT_RUN)


@contextmanager
def speaking() -> Iterator[None]:
    """Show the library's notices and progress while a command runs, and guard the files that it reads."""
    display = _Display()
    progress.log.addHandler(display)
    level = progress.log.level
    progress.log.setLevel(logging.INFO)
    try:
        with progress.listening(display.advance), one_command():
            yield
    finally:
        display.clear()
        progress.log.setLevel(level)
        progress.log.removeHandler(display)


class _Display(logging.Handler):
    """Breaks a long silence: with a bar on a terminal, and elsewhere with a line."""

    def __init__(self) -> None:
        super().__init__()
        self._last_spoke = time.monotonic()
        self._bar: tuple[Progress, TaskID] | None = None

    def emit(self, record: logging.LogRecord) -> None:
        self.clear()
        tell(record.getMessage())
        self._last_spoke = time.monotonic()

    def advance(self, task: str, done: float) -> None:
        assert self.lock is not None
        with self.lock:
            silence = time.monotonic() - self._last_spoke
            if done >= 1:
                self.clear()
            elif silence < _SECONDS_BEFORE_BAR:
                return
            elif sys.stderr.isatty():
                bar, task_id = self._bar = self._bar or self._started_bar()
                bar.update(task_id, description=task, completed=done)
            elif silence >= _SECONDS_BEFORE_LINE and done >= 0.01:
                click.echo(f"{task}: {done:.0%}", err=True)
                self._last_spoke = time.monotonic()

    @staticmethod
    def _started_bar() -> "tuple[Progress, TaskID]":
        from rich.console import Console
        from rich.progress import Progress

        bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        bar.start()
        return bar, bar.add_task("", total=1)

    def clear(self) -> None:
        if self._bar is not None:
            self._bar[0].stop()
            self._bar = None
