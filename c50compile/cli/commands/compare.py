import shlex
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from c50compile.cli import console
from c50compile.cli.learning import learner_options
from c50compile.cli.reading import training_data_options
from c50compile.data.options import ReadOptions
from c50compile.errors import C50Error
from c50compile.output import refuse_overwrite
from c50compile.progress import hushed, log
from c50compile.tables import aligned

if TYPE_CHECKING:
    from c50compile.analysis.comparison import Standing
    from c50compile.ir.schema import Target
    from c50compile.learn.options import LearnOptions

_LINE_UP = ("c50", "c50 --rules", "c50 --trials 10", "c45", "id3", "cart", "chaid", "prism")


@click.command("compare")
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
@partial(learner_options, without=("--algorithm",))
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
    from c50compile.analysis.comparison import compare
    from c50compile.data.reading import read_dataset
    from c50compile.learn.folds import stratified_folds

    named = {learner: choices | _choices_of(learner) for learner in learners}
    cost_files = [text for own in (choices, *named.values()) for text in own.get("costs", ())]
    refuse_overwrite([output], [data, *cost_files])
    only_cart = {own["algorithm"] for own in named.values()} == {"cart"}
    dataset = read_dataset(data, target, replace(reading, prefer_regression=only_cart))
    options = _options(dataset.target, named, choices)
    standings = compare(dataset, options, stratified_folds(dataset, folds, seed))
    if as_json:
        console.deliver(console.json_text([asdict(standing) for standing in standings]), output)
    else:
        console.deliver(_table(standings, dataset.target.is_regression), output)


def _choices_of(learner: str) -> dict[str, Any]:
    parser = click.command(add_help_option=False)(learner_options(lambda choices: choices))
    try:
        return dict(parser.main(["--algorithm", *shlex.split(learner)], standalone_mode=False))
    except (click.UsageError, ValueError) as error:
        raise C50Error(f'--algorithm "{learner}": {error}') from None


def _options(
    target: "Target", named: dict[str, dict[str, Any]], choices: dict[str, Any]
) -> "dict[str, LearnOptions]":
    """Of the learners that were named; failing those, of all that can take the choices."""
    from c50compile.learn.train import options_for

    if named:
        return {learner: options_for(target, **own) for learner, own in named.items()}
    options: dict[str, LearnOptions] = {}
    refusals = {}
    for learner in ("cart",) if target.is_regression else _LINE_UP:
        try:
            with hushed() if options else nullcontext():  # Say once how the choices were read.
                own = options_for(target, **_choices_of(learner) | choices)
        except C50Error as refusal:
            refusals[learner] = refusal
        else:
            if own not in options.values():
                options[learner] = own
    if not options:
        raise next(iter(refusals.values()))
    for learner, reason in refusals.items():
        log.info("left out %s: %s", learner, reason)
    return options


def _table(standings: "list[Standing]", regression: bool) -> str:
    style = ".5g" if regression else ".2%"
    columns = {
        "learner": [s.learner for s in standings],
        "RMSE" if regression else "error": [format(s.error, style) for s in standings],
        "std. error": [format(s.standard_error, style) for s in standings],
        "mean cost": ["" if s.mean_cost is None else f"{s.mean_cost:.4f}" for s in standings],
        "leaves": [f"{s.leaves:,.1f}" if s.leaves else "" for s in standings],
        "rules": ["" if s.leaves else f"{s.rules:,.1f}" for s in standings],
        "seconds": [f"{s.seconds:.3f}" for s in standings],
    }
    filled = {heading: cells for heading, cells in columns.items() if any(cells)}
    return aligned(list(filled), zip(*filled.values(), strict=True))
