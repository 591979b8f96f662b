import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from c50compile.cli import console
from c50compile.cli.flags import Sectioned
from c50compile.cli.reading import training_data_options
from c50compile.data.options import ReadOptions
from c50compile.support.files import refuse_overwrite

if TYPE_CHECKING:
    from c50compile.learn.options import Binning


@click.command("rank", cls=Sectioned)
@click.argument("data", required=False)
@console.output_option
@training_data_options
@click.option(
    "--by",
    type=click.Choice(["gain", "gain-ratio", "gini-gain", "chi-square", "kl-divergence"]),
    default="gain",
    help="The measure that orders the columns and draws the bars. Default: gain.",
)
@click.option(
    "--bins",
    type=click.Choice(["mdlp", "chimerge"]),
    default="mdlp",
    help="How numbers are binned. Default: mdlp.",
)
@console.json_option
def command(
    data: str | None,
    output: Path | None,
    target: str | None,
    reading: ReadOptions,
    by: str,
    bins: "Binning",
    as_json: bool,
) -> None:
    """Rank the columns of DATA by what each alone tells about the target, in bits."""
    from c50compile.analysis.relevance import rank_columns
    from c50compile.data.reading import read_dataset

    refuse_overwrite([output], [data])
    ranking = rank_columns(read_dataset(data, target, reading), by, bins)
    block = "█" if output is None and sys.stdout.isatty() else "#"
    console.deliver(console.json_text(ranking.as_dict()) if as_json else ranking.text(block), output)
