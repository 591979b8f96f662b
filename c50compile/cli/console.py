"""Results go to standard output or a file; notices and progress go to standard error."""

import json
import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from c50compile import progress
from c50compile.output import write_files
from c50compile.phrasing import printable

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

    from c50compile.verify.results import Verification

Command = Callable[..., Any]

FOUND_DIFFERENCE = 1
COULD_NOT_RUN = 2

_QUIET_SECONDS = 1.0  # Quicker work shows no progress.
_SECONDS_BETWEEN_LINES = 5.0


def output_option_for(kinds: str) -> Callable[[Command], Command]:
    return click.option(
        "-o",
        "--output",
        type=click.Path(path_type=Path),
        callback=lambda _context, _option, path: None if path == Path("-") else path,
        help=f"Write to this {kinds} instead of standard output.",
    )


model_argument = click.argument("model_file", metavar="MODEL", type=click.Path(path_type=Path))
output_option = output_option_for("file")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def deliver(result: str | bytes, output: Path | None) -> None:
    if output is None:
        click.echo(result.encode() if isinstance(result, str) else result, nl=False)
    else:
        write_files({output: result})


def json_text(value: object) -> str:
    """Dates are written as text."""
    return json.dumps(value, indent=2, ensure_ascii=False, default=str) + "\n"


def tell(message: str) -> None:
    """Write to standard error. A message may quote a file, which must not steer the terminal."""
    click.echo("\n".join(map(printable, message.split("\n"))), err=True)


def conclude(verification: "Verification") -> None:
    """Print a verification, and exit with its status."""
    click.echo(verification)
    if not verification.passed:
        sys.exit(FOUND_DIFFERENCE if verification.differs else COULD_NOT_RUN)


@contextmanager
def speaking() -> Iterator[None]:
    """Show the library's notices and progress while a command runs."""
    display = _Display()
    progress.log.addHandler(display)
    level = progress.log.level
    progress.log.setLevel(logging.INFO)
    try:
        with progress.listening(display.advance):
            yield
    finally:
        display.clear()
        progress.log.setLevel(level)
        progress.log.removeHandler(display)


class _Display(logging.Handler):
    """A bar on a terminal; elsewhere, a line now and then."""

    def __init__(self) -> None:
        super().__init__()
        self._silent_until = time.monotonic() + _QUIET_SECONDS
        self._bar: tuple[Progress, TaskID] | None = None

    def emit(self, record: logging.LogRecord) -> None:
        self.clear()
        tell(record.getMessage())

    def advance(self, task: str, done: float) -> None:
        assert self.lock is not None
        with self.lock:
            if done >= 1:
                self.clear()
            elif time.monotonic() < self._silent_until:
                return
            elif sys.stderr.isatty():
                bar, task_id = self._bar = self._bar or self._started_bar()
                bar.update(task_id, description=task, completed=done)
            else:
                click.echo(f"{task}: {done:.0%}", err=True)
                self._silent_until = time.monotonic() + _SECONDS_BETWEEN_LINES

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
