from pathlib import Path
from typing import Any

import click

from c50compile.api.arguments import reading_of
from c50compile.api.emitting import outputs_of
from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags
from c50compile.model import load


@click.command("predict", cls=Sectioned)
@console.model_argument
@click.argument("data")
@console.output_option_for("file (.csv, .tsv, .jsonl, .parquet, .arrow, .csv.gz...)")
@click.option("--keep", metavar="COL", multiple=True, help="Copy this column of DATA into the result.")
@flags({**SIGNATURES["Outputs"], **SIGNATURES["Reading"]})
def command(
    model_file: Path,
    data: str,
    output: Path | None,
    keep: tuple[str, ...],
    options: dict[str, Any],
) -> None:
    """Score the table DATA, or standard input if it is -. It can be larger than memory."""
    from c50compile.data.writing import table_writer
    from c50compile.plan.lower import lower
    from c50compile.scoring.streaming import scored

    write = table_writer(output)
    plan = lower(load(model_file).definition, outputs_of(options))
    with scored(plan, data, keep, reading_of(data, options, "predict")) as batches, console.printing():
        write(batches)
