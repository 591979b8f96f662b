from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from c50compile.api.signatures import SIGNATURES, reading_options
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags, target_option
from c50compile.support.errors import C50Error, suggestion
from c50compile.support.phrasing import shown

if TYPE_CHECKING:
    from c50compile.learn.options import Binning

_LEARNER = SIGNATURES["Learner"]
_LIMITS = {
    name: replace(_LEARNER[name], section=None, learners=None) for name in ("max_bins", "significance")
}
_EVENT = replace(
    SIGNATURES["Evaluate"]["event"],
    help="The class that evidence is about. Of two it is by default the rarer.",
)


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
@flags({"event": _EVENT, **_LIMITS, **reading_options("bin")})
def command(
    data: str | None,
    output: Path | None,
    target: str | None,
    options: dict[str, Any],
    method: "Binning",
    columns: tuple[str, ...],
    as_json: bool,
) -> None:
    """Put each column of DATA into the bins that tell most about the target.

    For two classes, or with --event, it also gives weights of evidence and information values.
    """
    from c50compile.analysis.evidence import bin_columns
    from c50compile.api.training import training_data
    from c50compile.ir.schema import level_text
    from c50compile.learn.class_options import class_position

    significance, max_bins = options.get("significance"), options.get("max_bins")
    if significance is not None and method != "chimerge":
        raise C50Error("--significance applies only to --bins chimerge")
    dataset = training_data(data, target, options)
    event = class_position(dataset.target, "event", options.get("event"))
    found = {each.name: each for each in bin_columns(dataset, method, significance, max_bins, event)}
    for name in columns:
        if name not in found:
            raise C50Error(f"there is no column {shown(name)} to bin{suggestion(name, found)}")
    classes = [level_text(label) for label in dataset.target.classes]
    chosen = {name: found[name] for name in columns or found}
    if as_json:
        event = next((each.event for each in found.values()), None)
        about = {"classes": classes, "event": None if event is None else classes[event]}
        described = {name: each.as_dict() for name, each in chosen.items()}
        console.deliver(console.json_text({**about, "columns": described}), output)
    else:
        console.deliver("\n".join(each.text(classes) for each in chosen.values()), output)
