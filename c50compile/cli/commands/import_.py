from pathlib import Path

import click

from c50compile.cli import console
from c50compile.data.c50.items import beside
from c50compile.model import from_c50
from c50compile.support.files import note_read


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
@console.output_option
@click.option("--encoding", default="utf-8", show_default=True, help="Of the names and values in the files.")
@click.option("--target", metavar="COL", help='Your name for the target. R calls every one "outcome".')
def command(file: Path, output: Path | None, encoding: str, target: str | None) -> None:
    """Read a model made by C5.0, See5 or R's C50.

    FILE is its .tree or .rules file. The .names file, and the .costs file if it was trained with costs,
    must be beside it, under the same stem.
    """
    note_read(file, beside(file, ".names"), beside(file, ".costs"))
    console.deliver(str(from_c50(file, encoding, target)), output)
