import sys
from pathlib import Path
from typing import Any

import click

from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags, target_option


@click.command("rank", cls=Sectioned)
@click.argument("data", required=False)
@target_option
@console.output_option
@console.json_option
@flags(SIGNATURES["Rank"])
def command(
    data: str | None, target: str | None, output: Path | None, as_json: bool, options: dict[str, Any]
) -> None:
    """Rank the columns of DATA by what each alone tells about the target, in bits."""
    from c50compile.api.choosing import rank

    ranking = rank(data, target, **options)
    block = "█" if output is None and sys.stdout.isatty() else "#"
    console.deliver(console.json_text(ranking.as_dict()) if as_json else ranking.text(block), output)
