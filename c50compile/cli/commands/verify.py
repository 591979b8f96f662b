from itertools import chain
from pathlib import Path
from typing import Any

import click

from c50compile.cli import console
from c50compile.cli.flags import Sectioned
from c50compile.cli.reading import file_options
from c50compile.cli.target_options import TARGET_NAMES, target_flags
from c50compile.data.options import ReadOptions


@click.command("verify", cls=Sectioned)
@console.model_argument
@click.argument("data", required=False)
@click.option(
    "--to", "targets", type=TARGET_NAMES, multiple=True, help="Check only this target. Can be repeated."
)
@click.option(
    "--file",
    "files",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="Check this file, emitted earlier. Can be repeated.",
)
@click.option(
    "--dialect", "dialects", metavar="NAME", multiple=True, help="Can be repeated. [duckdb and sqlite]"
)
@click.option("--probes", type=click.IntRange(min=1), metavar="N", help="The most probe rows to try.")
@click.option(
    "--sample", type=click.IntRange(min=1), metavar="N", help="How many rows of --table to check. [10000]"
)
@target_flags("verify", without="dialect")
@file_options
def command(
    model_file: Path,
    data: str | None,
    targets: tuple[str, ...],
    files: tuple[Path, ...],
    dialects: tuple[str, ...],
    probes: int | None,
    sample: int | None,
    reading: ReadOptions,
    options: dict[str, Any],
) -> None:
    """Run MODEL's compiled forms in the real engines, and compare every answer with the model's own.

    The rows are DATA's, and probes made from the model. Exit status 1 means a difference, and 2 that
    a target could not be checked.
    """
    from c50compile.data.reading import read_row_batches
    from c50compile.language.files import read_model
    from c50compile.verify.run import verify
    from c50compile.verify.subjects import subjects

    model = read_model(model_file)
    checked = subjects(targets, files, dialects, sample, **options)
    rows = chain.from_iterable(read_row_batches(data, model.schema, reading) if data else ())
    console.conclude(verify(model, checked, rows, library=not targets and not files, most_probes=probes))
