from pathlib import Path
from typing import TYPE_CHECKING

import click

from c50compile.cli import console
from c50compile.cli.flags import Sectioned
from c50compile.cli.reading import training_data_options
from c50compile.data.options import ReadOptions
from c50compile.support.errors import C50Error, suggestion
from c50compile.support.files import refuse_overwrite
from c50compile.support.phrasing import printable
from c50compile.support.text_tables import aligned

if TYPE_CHECKING:
    from c50compile.learn.binning.bins import Bins
    from c50compile.learn.options import Binning

_MOST_CLASSES_SHOWN = 8


@click.command("bin", cls=Sectioned)
@click.argument("data", required=False)
@console.output_option
@training_data_options
@click.option(
    "--bins",
    "--method",
    "method",
    type=click.Choice(["mdlp", "chimerge"]),
    default="mdlp",
    help="Default: mdlp.",
)
@click.option("--column", "columns", metavar="COL", multiple=True, help="Default: every numeric column.")
@click.option("--max-bins", type=int, metavar="N", help="For each column. Default: 16 for chimerge.")
@click.option("--significance", type=float, help="The level of chimerge's tests. Default: 0.05.")
@console.json_option
def command(
    data: str | None,
    output: Path | None,
    target: str | None,
    reading: ReadOptions,
    method: "Binning",
    columns: tuple[str, ...],
    max_bins: int | None,
    significance: float | None,
    as_json: bool,
) -> None:
    """Find the cuts of the numeric columns of DATA that tell most about the target."""
    from c50compile.data.reading import read_dataset
    from c50compile.ir.schema import level_text
    from c50compile.learn.binning.bins import find_bins
    from c50compile.learn.validation import check_value

    refuse_overwrite([output], [data])
    check_value("max_bins", max_bins)
    check_value("significance", significance)
    if significance is not None and method != "chimerge":
        raise C50Error("--significance applies only to --bins chimerge")
    dataset = read_dataset(data, target, reading)
    bins = find_bins(dataset, method, significance=significance, max_bins=max_bins)
    for name in columns:
        if name not in bins:
            raise C50Error(f'there is no numeric column "{name}" to bin{suggestion(name, bins)}')
    if not bins:
        raise C50Error("there is no numeric column to bin; --types COL=number reads one as numbers")
    classes = [level_text(label) for label in dataset.target.classes]
    chosen = {name: bins[name] for name in columns or bins}
    if as_json:
        found = {
            name: {"cuts": own.cuts, "counts": own.counts[:-1].tolist(), "gaps": own.counts[-1].tolist()}
            for name, own in chosen.items()
        }
        console.deliver(console.json_text({"classes": classes, "columns": found}), output)
    else:
        console.deliver("\n".join(_described(own, classes) for own in chosen.values()), output)


def _described(bins: "Bins", classes: list[str]) -> str:
    from c50compile.ir.values import MISSING
    from c50compile.ir.wording import condition_for
    from c50compile.language.printer import condition_text

    shown = classes if len(classes) <= _MOST_CLASSES_SHOWN else []
    lines = [
        (
            condition_text(condition_for(values, bins.input)),
            classes[counts.argmax()],
            *(f"{count:,.10g}" for count in (round(counts.sum(), 2), *counts[: len(shown)].round(2))),
        )
        for values, counts in zip(
            [*(bins.values(bin, bin) for bin in range(len(bins.cuts) + 1)), MISSING], bins.counts, strict=True
        )
        if counts.any()
    ]
    title = f"{bins.input.name}: {', '.join(map(str, bins.cuts)) or 'no cut'}"
    return printable(title) + "\n" + aligned(("bin", "commonest", "rows", *shown), lines, left=2)
