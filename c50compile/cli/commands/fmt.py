import sys
from pathlib import Path

import click

from c50compile.cli import console
from c50compile.support.errors import C50Error
from c50compile.support.files import rewrite
from c50compile.support.progress import log


@click.command("fmt")
@console.model_argument
@console.output_option
@click.option("-w", "--write", is_flag=True, help="Rewrite MODEL itself.")
@click.option(
    "--check", "only_check", is_flag=True, help="Write nothing; exit with status 1 if it would change."
)
@click.option(
    "--relabel",
    is_flag=True,
    help="Give every leaf without `override` the class of its counts and the costs.",
)
@click.option("--upgrade", is_flag=True, help="Write the latest format, with the same answers.")
def command(
    model_file: Path, output: Path | None, write: bool, only_check: bool, relabel: bool, upgrade: bool
) -> None:
    """Lay MODEL out in the canonical way, keeping its comments and marking its overrides."""
    from c50compile.language.files import read_text
    from c50compile.language.overrides import with_overrides_marked
    from c50compile.language.parser import parse
    from c50compile.language.printer import to_text

    if write + only_check + (output is not None) > 1:
        raise C50Error("give only one of -o, --write and --check")
    text = read_text(model_file)
    canonical = to_text(with_overrides_marked(parse(text, str(model_file), relabel=relabel)), upgrade=upgrade)
    if write:
        rewrite(model_file, canonical)
    elif not only_check:
        console.deliver(canonical, output)
    elif canonical != text.replace("\r\n", "\n"):  # Git may have chosen the line ends.
        log.info("%s is not in the canonical layout; `c50compile fmt --write` mends that", model_file)
        sys.exit(console.FOUND_DIFFERENCE)
