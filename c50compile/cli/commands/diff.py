import sys
from pathlib import Path
from typing import Any

import click

from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags
from c50compile.model import load


@click.command("diff", cls=Sectioned)
@click.argument("old_file", metavar="OLD", type=click.Path(path_type=Path))
@click.argument("new_file", metavar="NEW", type=click.Path(path_type=Path))
@click.argument("data", required=False)
@console.output_option
@console.json_option
@flags(SIGNATURES["Diff"], without="dialect")
def command(
    old_file: Path,
    new_file: Path,
    data: str | None,
    output: Path | None,
    as_json: bool,
    options: dict[str, Any],
) -> None:
    """Say where the models OLD and NEW differ in decision, class or probability.

    With DATA, also count the rows that change, and if it has labels, give their event rates.
    The exit status is 1 if they differ on any possible row.
    """
    found = load(old_file).diff(load(new_file), data, **options)
    console.deliver_result(found, as_json, output)
    if not found.alike:
        sys.exit(console.FOUND_DIFFERENCE)
