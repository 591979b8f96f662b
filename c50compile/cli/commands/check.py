import sys
from pathlib import Path

import click

from c50compile.cli import console


@click.command("check")
@console.model_argument
@console.output_option
@console.json_option
@click.option("--strict", is_flag=True, help="Exit with status 1 on warnings too.")
def command(model_file: Path, output: Path | None, as_json: bool, strict: bool) -> None:
    """Find the errors in MODEL, and the rules, branches and inputs that do nothing. It needs no data.

    The exit status is 1 if there is an error.
    """
    from c50compile.analysis.check.findings import check
    from c50compile.language.files import read_text

    found = check(read_text(model_file), str(model_file))
    console.deliver_result(found, as_json, output)
    if found.errors or (strict and found.warnings):
        sys.exit(console.FOUND_DIFFERENCE)
