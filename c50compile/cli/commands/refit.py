from pathlib import Path
from typing import Any

import click

from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags
from c50compile.model import load
from c50compile.support.errors import C50Error
from c50compile.support.files import rewrite


@click.command("refit", cls=Sectioned)
@console.model_argument
@click.argument("data", required=False)
@console.output_option
@click.option("-w", "--write", is_flag=True, help="Rewrite MODEL itself.")
@flags(SIGNATURES["Refit"], without="dialect")
def command(
    model_file: Path, data: str | None, output: Path | None, write: bool, options: dict[str, Any]
) -> None:
    """Count MODEL's leaves and rules again on DATA, keeping its tests, names, comments and overrides."""
    if write and output is not None:
        raise C50Error("give -o or --write, not both")
    text = str(load(model_file).refit(data, **options))
    if write:
        rewrite(model_file, text)
    else:
        console.deliver(text, output)
