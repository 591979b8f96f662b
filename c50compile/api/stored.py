"""The tables that commands measure a model on: read into memory, or counted in the engine that holds them."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from c50compile.api.arguments import Data, reading_of
from c50compile.api.options import TableOptions
from c50compile.data.options import ReadOptions
from c50compile.ir.model import Definition
from c50compile.ir.size import tests_by_input
from c50compile.ir.trees import Tree
from c50compile.support.errors import C50Error
from c50compile.support.options import given_for, options_of, taken_from
from c50compile.support.phrasing import option

if TYPE_CHECKING:
    from c50compile.data.table import Dataset
    from c50compile.engines.stored import StoredTable

_ABOUT_COLUMNS = ("connect", "ignore", "types", "numbers", "weight", "frequency", "regression")


def stored(data: Data, options: Mapping[str, Any]) -> "AbstractContextManager[StoredTable] | None":
    """None for a file or a frame in memory."""
    if not given_for(TableOptions, options) and (data is None or isinstance(data, str | os.PathLike)):
        return None
    from c50compile.engines.stored import stored_table

    where = taken_from(TableOptions, options)
    found = stored_table(data, where.connect, where.table, where.dialect)
    if found is not None:
        refuse_idle_reading(options)
    return found


def refuse_idle_reading(options: Mapping[str, Any]) -> None:
    if idle := [name for name in given_for(ReadOptions, options) if name not in _ABOUT_COLUMNS]:
        raise C50Error(f"{option(idle[0])} has no effect on a table that stays in its engine; leave it out")


def stored_reading(options: Mapping[str, Any]) -> ReadOptions:
    return taken_from(ReadOptions, without_table(options))


def without_table(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in options_of(TableOptions)}


def has_table(data: Data, options: Mapping[str, Any]) -> bool:
    return data is not None or bool(given_for(TableOptions, options))


def refuse_no_table(data: Data, options: Mapping[str, Any]) -> None:
    if not has_table(data, options):
        raise C50Error(f"give a table: a file, or {option('connect')} and {option('table')}")


def labelled(
    model: Definition,
    data: Data,
    options: Mapping[str, Any],
    command: str,
    *,
    find_levels: bool = False,
    needs_rows: bool = False,
) -> "Dataset":
    """The rows with their right answers. A relation or frame is fetched whole if the work `needs_rows`."""
    refuse_no_table(data, options)
    if needs_rows or (source := stored(data, options)) is None:
        from c50compile.data.reading import read_labelled

        reading, tested = reading_of(data, options, command), tests_by_input(model)
        return read_labelled(
            data,
            model.schema,
            reading,
            tested=tested,
            find_levels=find_levels,
            only_to_score=command == "evaluate",
        )
    from c50compile.engines.tallying import tally

    with source as table:
        return tally(table, model, stored_reading(options), for_counting=command == "refit")


def monitored(model: Definition, data: Data, options: Mapping[str, Any]) -> "Dataset":
    """Every row, with its class if that is known."""
    refuse_no_table(data, options)
    if (source := stored(data, options)) is None:
        from c50compile.data.reading import read_partly_labelled

        reading = reading_of(data, options, "monitor")
        return read_partly_labelled(data, model.schema, reading, tested=tests_by_input(model))
    from c50compile.engines.tallying import tally

    # Where training shared missing values among the branches, the monitor may do so too.
    trees = (part for part in model.parts() if isinstance(part, Tree))
    has_shares = any(count % 1 for tree in trees for node in tree.nodes for count in node.counts or ())
    with source as table:
        return tally(table, model, needs_answers=False, for_counting=has_shares)
