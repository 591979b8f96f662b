from pathlib import Path

import click

from c50compile.cli import console
from c50compile.cli.flags import Sectioned
from c50compile.cli.reading import file_options
from c50compile.data.options import ReadOptions
from c50compile.support.files import refuse_overwrite


@click.command("diff", cls=Sectioned)
@click.argument("old_file", metavar="OLD", type=click.Path(path_type=Path))
@click.argument("new_file", metavar="NEW", type=click.Path(path_type=Path))
@click.argument("data", required=False)
@console.output_option
@console.json_option
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    default=10,
    metavar="N",
    help="List this many regions; 0 for all. [10]",
)
@file_options
def command(
    old_file: Path,
    new_file: Path,
    data: str | None,
    output: Path | None,
    as_json: bool,
    limit: int,
    reading: ReadOptions,
) -> None:
    """Say where the models OLD and NEW decide differently, and with DATA, how many of its rows change.

    The exit status is 1 if they differ on any possible row.
    """
    from c50compile.analysis.diff.compare import diff
    from c50compile.language.files import read_model

    refuse_overwrite([output], [old_file, new_file, data])
    found = diff(read_model(old_file), read_model(new_file), data, reading, limit)
    console.deliver(console.json_text(found.as_dict()) if as_json else f"{found}\n", output)
    if not found.alike:
        click.get_current_context().exit(console.FOUND_DIFFERENCE)
