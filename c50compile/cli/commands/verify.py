from pathlib import Path
from typing import Any

import click

from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags
from c50compile.model import load


@click.command("verify", cls=Sectioned)
@console.model_argument
@click.argument("data", required=False)
@flags(SIGNATURES["Verify"])
def command(model_file: Path, data: str | None, options: dict[str, Any]) -> None:
    """Run MODEL's compiled forms in the real engines, and compare every answer with the model's own.

    The rows are DATA's, and probes made from the model. Exit status 1 means a difference, and 2 that
    a target could not be checked.
    """
    console.conclude(load(model_file).verify(data, **options))
