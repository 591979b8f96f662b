import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from c50compile.cli import console
from c50compile.cli.reading import training_data_options
from c50compile.data.options import ReadOptions
from c50compile.output import refuse_overwrite
from c50compile.phrasing import printable
from c50compile.tables import aligned

if TYPE_CHECKING:
    from c50compile.learn.options import Binning

_BAR_WIDTH = 20
_HEADINGS = {
    "gain": "gain",
    "gain_ratio": "gain ratio",
    "conditional_entropy": "cond. entropy",
    "split_information": "split info",
    "gini_gain": "Gini gain",
    "chi_square": "chi-square",
    "kl_divergence": "max KL",
}


@click.command("rank")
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
    import numpy as np

    from c50compile import measures
    from c50compile.analysis.relevance import relevance
    from c50compile.data.reading import read_dataset

    refuse_overwrite([output], [data])
    dataset, by = read_dataset(data, target, reading), by.replace("-", "_")
    columns = sorted(map(asdict, relevance(dataset, bins)), key=lambda column: -column[by])
    classes = np.bincount(dataset.answers.astype(np.intp), dataset.weights)
    entropy, gini = measures.entropy(classes), measures.gini(classes)
    if as_json:
        result = {"target": dataset.target.name, "entropy": entropy, "gini": gini, "columns": columns}
        console.deliver(console.json_text(result), output)
        return
    longest = max((column[by] for column in columns), default=0) or 1
    block = "█" if output is None and sys.stdout.isatty() else "#"
    lines = [
        (
            column["column"],
            column["values"],
            *(format(column[measure], ",.1f" if measure == "chi_square" else ".3f") for measure in _HEADINGS),
            block * round(_BAR_WIDTH * column[by] / longest),
        )
        for column in columns
    ]
    header = ("column", "values", *_HEADINGS.values(), "")
    title = f"{printable(dataset.target.name)}: entropy {entropy:.3f}, Gini {gini:.3f}\n"
    console.deliver(f"{title}\n{aligned(header, lines, left=(0, len(header) - 1))}", output)
