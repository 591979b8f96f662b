import sys
from pathlib import Path
from typing import Any

import click

from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags
from c50compile.model import load


@click.command("monitor", cls=Sectioned)
@console.model_argument
@click.argument("data", required=False)
@console.output_option
@console.json_option
@click.option(
    "--baseline", metavar="DATA", help="Compare with these earlier rows, not with the model's counts."
)
@flags(SIGNATURES["Monitor"], without="dialect")
def command(
    model_file: Path,
    data: str | None,
    output: Path | None,
    as_json: bool,
    baseline: str | None,
    options: dict[str, Any],
) -> None:
    """Say whether the rows of DATA are like those that MODEL was made on. Exits 1 on drift.

    If DATA holds the target column, the events that the model expects are set against those that happened.
    """
    found = load(model_file).monitor(data, baseline, **options)
    console.deliver_result(found, as_json, output)
    if found.drift:
        sys.exit(console.FOUND_DIFFERENCE)
