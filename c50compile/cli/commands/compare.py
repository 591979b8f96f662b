import shlex
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from c50compile.cli import console
from c50compile.cli.flags import Sectioned
from c50compile.cli.learning import learner_options
from c50compile.cli.reading import training_data_options
from c50compile.data.options import ReadOptions
from c50compile.support.errors import C50Error
from c50compile.support.files import refuse_overwrite


@click.command("compare", cls=Sectioned)
@click.argument("data", required=False)
@console.output_option
@training_data_options
@click.option(
    "--algorithm",
    "learners",
    multiple=True,
    metavar="LEARNER",
    help='A learner, with any options of its own: "cart --max-depth 4". Repeat it. Default: all.',
)
@partial(learner_options, without="algorithm")
@click.option("--cv", "folds", type=click.IntRange(min=2), default=5, metavar="K", help="Folds. Default: 5.")
@click.option("--seed", type=int, default=0, help="Of the folds.")
@console.json_option
def command(
    data: str | None,
    output: Path | None,
    target: str | None,
    reading: ReadOptions,
    learners: tuple[str, ...],
    choices: dict[str, Any],
    folds: int,
    seed: int,
    as_json: bool,
) -> None:
    """Cross-validate learners on DATA, and print their error, size and time, best first.

    Options of training apply to every learner that is compared.
    """
    from c50compile.analysis.comparison import are_all_cart, compare
    from c50compile.data.reading import read_dataset
    from c50compile.learn.folds import stratified_folds

    named = {learner: _choices_of(learner) for learner in learners}
    cost_files = [text for own in (choices, *named.values()) for text in own.get("costs", ())]
    refuse_overwrite([output], [data, *cost_files])
    dataset = read_dataset(data, target, replace(reading, prefer_regression=are_all_cart(named)))
    result = compare(dataset, named, choices, stratified_folds(dataset, folds, seed))
    text = (
        console.json_text([asdict(standing) for standing in result.standings]) if as_json else f"{result}\n"
    )
    console.deliver(text, output)


def _choices_of(learner: str) -> dict[str, Any]:
    parser = click.command(add_help_option=False)(learner_options(lambda choices: choices))
    try:
        return dict(parser.main(["--algorithm", *shlex.split(learner)], standalone_mode=False))
    except (click.UsageError, ValueError) as error:
        raise C50Error(f'--algorithm "{learner}": {error}') from None
