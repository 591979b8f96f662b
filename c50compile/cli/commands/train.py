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
from c50compile.support.phrasing import counted
from c50compile.support.progress import log


@click.command("train", cls=Sectioned)
@click.argument("data", required=False)
@console.output_option
@training_data_options
@learner_options
@click.option(
    "--cv", "folds", type=click.IntRange(min=2), metavar="K", help="Also estimate the error on K folds."
)
@click.option("--seed", type=int, help="Of the folds of --cv. Default: 0.")
@click.option(
    "--flash-budget", type=click.IntRange(min=1), metavar="BYTES", help="The best model whose C fits."
)
@click.option("--cpu", metavar="CORE", help="The core that --flash-budget is measured for.")
def command(
    data: str | None,
    output: Path | None,
    target: str | None,
    reading: ReadOptions,
    choices: dict[str, Any],
    folds: int | None,
    seed: int | None,
    flash_budget: int | None,
    cpu: str | None,
) -> None:
    """Learn a model from the table DATA, or from standard input if it is -."""
    from c50compile.api.fitting import fit
    from c50compile.data.reading import read_dataset
    from c50compile.ir.size import headline
    from c50compile.language.printer import to_text

    if seed is not None and folds is None:
        raise C50Error("--seed deals the folds of --cv; give that too, or leave it out")
    refuse_overwrite([output], [data, *choices.get("costs", ())])
    dataset = read_dataset(data, target, reading)
    choices |= {"flash_budget": flash_budget, "cpu": cpu}
    model = fit(dataset, **choices)
    log.info("learned %s from %s", headline(model), counted(dataset.table.row_count, "row"))
    if folds is not None:
        from c50compile.analysis.evaluation import cross_validate
        from c50compile.learn.folds import stratified_folds

        evaluation = cross_validate(
            dataset, partial(fit, **choices), stratified_folds(dataset, folds, seed or 0)
        )
        log.info("\n%d-fold cross-validation\n%s", folds, evaluation)
    console.deliver(to_text(model), output)
