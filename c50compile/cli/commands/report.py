from pathlib import Path
from typing import Any

import click

from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags
from c50compile.model import load


@click.command("report", cls=Sectioned)
@console.model_argument
@click.argument("data", required=False)
@console.output_option
@flags(SIGNATURES["Report"], without="dialect")
def command(model_file: Path, data: str | None, output: Path | None, options: dict[str, Any]) -> None:
    """Write MODEL as one HTML page that works offline.

    With DATA, which must hold the target column, the page also shows how the model and its rules do on it.
    None of its rows go into the page.
    """
    console.deliver(load(model_file).report(data, **options), output)
