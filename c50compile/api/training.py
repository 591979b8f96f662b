"""From a table and the user's options to a learned model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from c50compile.api.arguments import Data, reading_of
from c50compile.api.options import BudgetOptions, RefitOptions, TableOptions
from c50compile.api.stored import labelled
from c50compile.data.reading import read_dataset, read_labelled
from c50compile.data.table import Dataset
from c50compile.engines.queries import data_or_query
from c50compile.ir.model import Definition, FlashBudget
from c50compile.ir.size import headline
from c50compile.language.printer import to_text
from c50compile.learn.constant import why_constant
from c50compile.learn.options import LearnOptions
from c50compile.optimise.train import learn, options_for
from c50compile.support.errors import C50Error
from c50compile.support.options import byte_count, given_for, taken_from
from c50compile.support.phrasing import counted, named, option
from c50compile.support.progress import hushed, log


def training_data(
    data: Data, target: str | None, options: Mapping[str, Any], *, for_cart: bool = False
) -> Dataset:
    """For CART, a target of whole numbers that could be read either way is a quantity."""
    reading = reading_of(data, options, "train")
    for_cart = for_cart or options.get("algorithm") == "cart"
    source = data_or_query(data, reading.query, reading.connect)
    return read_dataset(
        source, target, replace(reading, query=None, connect=None, prefer_regression=for_cart)
    )


def fit(dataset: Dataset, options: Mapping[str, Any]) -> Definition:
    learning = options_for(dataset.target, **given_for(LearnOptions, options))
    if (budget := _budget(options)) is None:
        return learn(dataset, learning)
    from c50compile.optimise.budget import fit_flash_budget

    any_kind = options.keys().isdisjoint(("algorithm", "rules", "trials"))
    return fit_flash_budget(dataset, learning, budget, any_kind=any_kind)


def _budget(options: Mapping[str, Any]) -> FlashBudget | None:
    given = taken_from(BudgetOptions, options)
    if given.flash_budget is None and given.cpu is not None:
        raise C50Error(
            f"{option('cpu')} names the core that {option('flash_budget')} is measured for; give a budget too"
        )
    return None if given.flash_budget is None else FlashBudget(byte_count(given.flash_budget), given.cpu)


def fit_and_report(dataset: Dataset, options: Mapping[str, Any]) -> Definition:
    held_out = validation_data(dataset, options)  # First, so that a fault in it costs no training.
    model = fit(dataset, options)
    report(model, dataset, dataset.row_count, options, held_out)
    return model


def report(
    model: Definition, dataset: Dataset, rows: int, options: Mapping[str, Any], held_out: Dataset | None
) -> None:
    """`dataset` holds the `rows` that were learned from, or a sample of them."""
    log.info("learned %s from %s", headline(model), counted(rows, "row"))
    with hushed():
        learning = options_for(dataset.target, **given_for(LearnOptions, options))
    if reason := why_constant(model, dataset, learning):
        log.warning(reason)
    if held_out is not None:
        from c50compile.analysis.evaluation import evaluate

        log.info("\nOn the validation data\n%s", evaluate(model, held_out))


def validation_data(dataset: Dataset, options: Mapping[str, Any]) -> Dataset | None:
    """It is read as the training data was."""
    data = options.get("validation")
    if data is None:
        return None
    reading = {name: value for name, value in options.items() if name not in ("query", "connect", "table")}
    return read_labelled(data, dataset.schema, reading_of(data, reading, "evaluate"))


def refit(model: Definition, data: Data, options: Mapping[str, Any]) -> Definition:
    from c50compile.optimise.refit import changes, counting, growing, improving

    steps, learning = taken_from(RefitOptions, options), given_for(LearnOptions, options)
    if learning and not steps.grow:
        name = named(*next(iter(learning.items())))
        raise C50Error(f"{name} is for learning; add {option('grow', True)}, or leave it out")
    budget = _budget(options)
    learns = bool(steps.grow or steps.improve)
    if (learns or budget) and given_for(TableOptions, options):
        step = option("grow" if steps.grow else "improve", True) if learns else option("flash_budget")
        raise C50Error(f"{step} needs the rows themselves; give them as a file or a frame")
    dataset = labelled(model, data, options, "refit", find_levels=learns, needs_rows=bool(learns or budget))
    result = growing.grow(model, dataset, **learning) if steps.grow else model
    if steps.improve:
        result = improving.improve(result, dataset)
    elif not steps.grow:
        result = counting.refit(model, dataset)
    for line in changes.changes(model, result, dataset):
        log.info(line)
    if budget is not None:
        from c50compile.optimise.budget import shrink

        result = shrink(result, dataset, budget)
        log.info("kept %s", headline(result))
    if result.monotone:
        from c50compile.analysis.check.findings import check

        for error in check(to_text(result)).errors:
            log.warning("%s; `check` shows where. To have it obeyed, train again", error.message)
    return result
