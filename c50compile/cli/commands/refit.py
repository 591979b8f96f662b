from functools import partial
from pathlib import Path
from typing import Any

import click

from c50compile.cli import console
from c50compile.cli.flags import Sectioned
from c50compile.cli.learning import learner_options
from c50compile.cli.reading import file_options
from c50compile.data.options import ReadOptions
from c50compile.support.errors import C50Error
from c50compile.support.files import refuse_overwrite
from c50compile.support.phrasing import flag


@click.command("refit", cls=Sectioned)
@console.model_argument
@click.argument("data")
@console.output_option
@click.option("-w", "--write", is_flag=True, help="Rewrite MODEL itself.")
@click.option(
    "--grow", "grows", is_flag=True, help="Learn subtrees under the leaves, with the options below."
)
@partial(learner_options, name="refit")
@file_options
def command(
    model_file: Path,
    data: str,
    output: Path | None,
    write: bool,
    grows: bool,
    choices: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Count MODEL's leaves and rules again on DATA, keeping its tests, names, comments and overrides."""
    from c50compile.data.reading import read_labelled
    from c50compile.language.files import read_model
    from c50compile.language.printer import to_text
    from c50compile.optimise.refit.counting import refit
    from c50compile.optimise.refit.growing import grow

    if write and output is not None:
        raise C50Error("give -o or --write, not both")
    if choices and not grows:
        raise C50Error(f"{flag(*next(iter(choices.items())))} is for learning; add --grow, or leave it out")
    refuse_overwrite([output], [model_file, data])
    model = read_model(model_file)
    dataset = read_labelled(data, model.schema, reading)
    result = grow(model, dataset, **choices) if grows else refit(model, dataset)
    console.deliver(to_text(result), model_file if write else output)
