"""Training on a table that may not fit in memory."""

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from c50compile.api.arguments import Data, path_of
from c50compile.api.options import MemoryOptions, TableOptions
from c50compile.api.stored import refuse_idle_reading, stored, stored_reading
from c50compile.api.training import fit_and_report, report, training_data, validation_data
from c50compile.data.table import Dataset
from c50compile.ir.model import Definition
from c50compile.learn.options import LearnOptions
from c50compile.optimise.train import options_for
from c50compile.support.errors import C50Error
from c50compile.support.file_kinds import START_BYTES, FileKind, kind_of
from c50compile.support.files import note_read
from c50compile.support.options import given_for, options_of, taken_from
from c50compile.support.phrasing import counted, option
from c50compile.support.progress import log

if TYPE_CHECKING:
    from c50compile.engines.sampling import Sampler
    from c50compile.engines.stored import StoredTable

_MEGABYTES = 1000
_DUCKDB_MEGABYTES = 400
_FEWEST_ROWS = 100
_NEED_ALL_ROWS = ("cv", "flash_budget", "cpu")


def train(
    data: Data,
    target: str | None,
    options: Mapping[str, Any],
    afterwards: Callable[[Dataset], None] | None = None,
) -> Definition:
    """`afterwards` is given the rows, which must then fit in memory."""
    budget = taken_from(MemoryOptions, options)
    plain = {name: value for name, value in options.items() if name not in options_of(MemoryOptions)}
    if (source := _source(data, options, budget.memory)) is None:
        dataset = training_data(data, target, plain)
    else:
        from c50compile.engines.sampling import Sampler

        reading = replace(stored_reading(options), prefer_regression=options.get("algorithm") == "cart")
        with source as table:
            sampler = Sampler(table, target, reading, budget.seed)
            room = max(_FEWEST_ROWS, sampler.rows_within(budget.memory or _MEGABYTES))
            if sampler.row_count > room:
                return _in_passes(sampler, room, budget.memory or _MEGABYTES, plain)
            dataset = training_data(data, target, plain) if _is_path(data) else sampler.everything()
    model = fit_and_report(dataset, plain)
    if afterwards is not None:
        afterwards(dataset)
    return model


def _is_path(data: Data) -> bool:
    return isinstance(data, str | os.PathLike)


def _source(
    data: Data, options: Mapping[str, Any], memory: int | None
) -> "AbstractContextManager[StoredTable] | None":
    """None if the table is read whole."""
    if "query" in options and given_for(TableOptions, options).keys() - {"connect"}:
        raise C50Error(f"give either {option('query')} or {option('table')}, not both")
    if "connect" in options and not options.keys() & {"query", "table"}:
        raise C50Error(
            f"{option('connect')} and either {option('table')} or {option('query')} go together; give one"
        )
    source = None if "query" in options else stored(data, options)
    if source is None and _is_path(data) and "query" not in options and _is_parquet(data):
        return _large_parquet(data, options, memory)
    if source is None and "seed" in options and "cv" not in options:
        raise C50Error(
            f"{option('seed')} deals the folds of {option('cv')}, or draws the samples of a large table; "
            "there are neither, so leave it out"
        )
    if source is None and memory is not None:
        raise C50Error(
            f"{option('memory')} is for Parquet, and for a table in an engine, as with {option('table')}; "
            "these rows are read whole, so leave it out"
        )
    return source


def _is_parquet(data: Data) -> bool:
    if not os.path.isfile(path := path_of(data)):
        return os.path.isdir(path)
    with path.open("rb") as content:
        return kind_of(content.read(START_BYTES)) is FileKind.PARQUET


def _large_parquet(
    data: Data, options: Mapping[str, Any], memory: int | None
) -> "AbstractContextManager[StoredTable] | None":
    """Without a budget, a file is read whole if it takes no more than half the machine's memory."""
    from c50compile.data.sources.columnar import parquet_size

    files, rows, columns = parquet_size(path_of(data))
    if memory is None:
        from c50compile.engines.sampling import bytes_to_learn

        if rows * bytes_to_learn(columns, 8 * columns) <= _machine_bytes() / 2:
            return None
    from c50compile.engines.stored import of_parquet

    refuse_idle_reading(options)
    note_read(*files)
    return of_parquet(list(map(str, files)), str(data), _DUCKDB_MEGABYTES)


def _machine_bytes() -> float:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 16e9


def _in_passes(sampler: "Sampler", room: int, megabytes: int, options: Mapping[str, Any]) -> Definition:
    from c50compile.optimise.sampled.learning import Passes, Schedule
    from c50compile.optimise.sampled.stopping import thinned

    too_many = f"{counted(sampler.row_count, 'row')} do not fit in {megabytes:,} MB"
    for name in filter(options.__contains__, _NEED_ALL_ROWS):
        raise C50Error(
            f"{option(name)} needs all the rows in memory, and {too_many}; "
            f"raise {option('memory')}, or leave it out"
        )
    given = given_for(LearnOptions, options)
    shape = {
        name: given[name]
        for name in ("algorithm", "rules", "trials", "max_leaves", "monotone")
        if name in given
    }
    schedule = Schedule.of(LearnOptions(**shape), sampler.row_count, room)
    log.info(f"{too_many}, so the tests are chosen on samples; {option('memory')} sets that budget")
    sample = sampler.sample(schedule.first_rows)
    held_out, learning = validation_data(sample, options), options_for(sample.target, **given)
    log.info(f"pass 1: learning from {counted(sample.row_count, 'row')}")
    passes = Passes(sampler, sample, learning, schedule)
    sample = thinned(sample)  # The next samples need the room.
    model, rows = passes.finished()
    report(model, sample, rows, options, held_out)
    return model
