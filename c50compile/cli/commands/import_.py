from pathlib import Path

import click

from c50compile.cli import console
from c50compile.data.c50.items import beside
from c50compile.exchange.c50.model import read_c50_model
from c50compile.language.printer import to_text
from c50compile.support.files import refuse_overwrite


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
    refuse_overwrite([output], [file, beside(file, ".names"), beside(file, ".costs")])
    console.deliver(to_text(read_c50_model(file, encoding, target)), output)
