from pathlib import Path
from typing import Any

import click

from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags
from c50compile.model import load


@click.command("evaluate", cls=Sectioned)
@console.model_argument
@click.argument("data", required=False)
@console.output_option
@console.json_option
@flags(SIGNATURES["Evaluate"], without="dialect")
def command(
    model_file: Path, data: str | None, output: Path | None, as_json: bool, options: dict[str, Any]
) -> None:
    """Measure MODEL's errors and scores on DATA, which must hold the target column."""
    evaluation = load(model_file).evaluate(data, **options)
    console.deliver_result(evaluation, as_json, output)
