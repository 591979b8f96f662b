from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from c50compile.api.options import FoldOptions
from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags, target_option
from c50compile.support.errors import C50Error
from c50compile.support.options import options_of
from c50compile.support.progress import log

_FOLDS = options_of(FoldOptions)
_OPTIONS = {
    **SIGNATURES["Train"],
    "cv": replace(_FOLDS["cv"], default=None, help="Also estimate the error on this many folds."),
    "seed": _FOLDS["seed"],
}


@click.command("train", cls=Sectioned)
@click.argument("data", required=False)
@target_option
@console.output_option
@flags(_OPTIONS)
def command(data: str | None, target: str | None, output: Path | None, options: dict[str, Any]) -> None:
    """Learn a model from the table DATA, or from standard input if it is -."""
    from c50compile.api.training import fit_and_report, training_data
    from c50compile.language.printer import to_text

    if "seed" in options and "cv" not in options:
        raise C50Error("--seed deals the folds of --cv; give that too, or leave it out")
    dataset = training_data(data, target, options)
    model = fit_and_report(dataset, options)
    if "cv" in options:
        from c50compile.api.choosing import cross_validated

        log.info("\n%d-fold cross-validation\n%s", options["cv"], cross_validated(dataset, options))
    console.deliver(to_text(model), output)
