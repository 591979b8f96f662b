from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from c50compile.api.options import FoldOptions
from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags, target_option
from c50compile.support.options import options_of
from c50compile.support.progress import log

if TYPE_CHECKING:
    from c50compile.data.table import Dataset

_FOLDS = options_of(FoldOptions)
_OPTIONS = {
    **SIGNATURES["Train"],
    "cv": replace(_FOLDS["cv"], default=None, help="Also estimate the error on this many folds."),
    "seed": replace(
        _FOLDS["seed"], help="The seed of cross-validation's folds, and of a large table's samples."
    ),
}


@click.command("train", cls=Sectioned)
@click.argument("data", required=False)
@target_option
@console.output_option
@flags(_OPTIONS, without="dialect")
def command(data: str | None, target: str | None, output: Path | None, options: dict[str, Any]) -> None:
    """Learn a model from the table DATA, or from standard input if it is -."""
    from c50compile.api.large import train
    from c50compile.language.printer import to_text

    def cross_validate(dataset: "Dataset") -> None:
        from c50compile.api.choosing import cross_validated

        log.info("\n%d-fold cross-validation\n%s", options["cv"], cross_validated(dataset, options))

    model = train(data, target, options, cross_validate if "cv" in options else None)
    console.deliver(to_text(model), output)
