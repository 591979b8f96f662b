from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from c50compile.api.signatures import SIGNATURES, reading_options
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags, target_option
from c50compile.support.errors import C50Error, suggestion
from c50compile.support.phrasing import printable
from c50compile.support.text_tables import aligned

if TYPE_CHECKING:
    from c50compile.learn.binning.bins import Bins
    from c50compile.learn.options import Binning

_MOST_CLASSES_SHOWN = 8

_LEARNER = SIGNATURES["Learner"]
_LIMITS = {name: replace(_LEARNER[name], section=None) for name in ("max_bins", "significance")}


@click.command("bin", cls=Sectioned)
@click.argument("data", required=False)
@target_option
@console.output_option
@console.json_option
@click.option(
    "--bins",
    "--method",
    "method",
    type=click.Choice(_LEARNER["bins"].choices),
    default="mdlp",
    help="How numbers are binned. Default: mdlp.",
)
@click.option(
    "--column", "columns", metavar="COL", multiple=True, help="Bin only this column. Can be repeated."
)
@flags({**_LIMITS, **reading_options("bin")})
def command(
    data: str | None,
    output: Path | None,
    target: str | None,
    options: dict[str, Any],
    method: "Binning",
    columns: tuple[str, ...],
    as_json: bool,
) -> None:
    """Find the cuts of the numeric columns of DATA that tell most about the target."""
    from c50compile.api.training import training_data
    from c50compile.ir.schema import level_text
    from c50compile.learn.binning.bins import find_bins

    significance, max_bins = options.get("significance"), options.get("max_bins")
    if significance is not None and method != "chimerge":
        raise C50Error("--significance applies only to --bins chimerge")
    dataset = training_data(data, target, options)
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
            name: {"cuts": own.cuts, "counts": own.counts[:-1].tolist(), "missing": own.counts[-1].tolist()}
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
