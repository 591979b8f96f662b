import gzip
import sys
from pathlib import Path
from typing import Any

import click

from c50compile.api.arguments import reading_of
from c50compile.api.emitting import outputs_of
from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags
from c50compile.model import load
from c50compile.support.errors import C50Error
from c50compile.support.files import replacing


@click.command("predict", cls=Sectioned)
@console.model_argument
@click.argument("data")
@console.output_option_for(".csv, .csv.gz or .parquet file")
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
    from c50compile.data.writing import csv_chunks, write_parquet
    from c50compile.plan.lower import lower
    from c50compile.scoring.streaming import scored

    suffix = "" if output is None else output.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".ndjson", ".tsv"):
        raise C50Error(f"predict writes CSV or Parquet; end the name of {output} in .csv or .parquet")
    plan = lower(load(model_file).definition, outputs_of(options))
    with scored(plan, data, keep, reading_of(data, options, "predict")) as (names, types, batches):
        if output is None:
            with console.printing():
                sys.stdout.buffer.writelines(csv_chunks(names, batches))
                sys.stdout.buffer.flush()
            return
        with replacing(output) as scratch:
            if suffix in (".parquet", ".pq"):
                write_parquet(scratch, names, types, batches)
                return
            with scratch.open("wb") as file:
                for chunk in csv_chunks(names, batches):
                    file.write(gzip.compress(chunk, compresslevel=3, mtime=0) if suffix == ".gz" else chunk)
