"""Files and frames to typed columns. `data` is a path, "-" for standard input, or a frame."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c50compile.data import notices, training
from c50compile.data.columns import Positions
from c50compile.data.interpreter import Interpreter, level_codes
from c50compile.data.names import find_columns
from c50compile.data.options import ReadOptions
from c50compile.data.shortcuts import Shortcuts
from c50compile.data.sources.base import Batch, Source, all_rows
from c50compile.data.sources.opening import is_c50_file, opened, path_of
from c50compile.data.table import Dataset, Floats, Table
from c50compile.ir.schema import Input, Kind, Level, Row, Schema, Target, Value
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import listed, shown

_DEFAULTS = ReadOptions()


def read_dataset(data: Any, target: str | None, options: ReadOptions = _DEFAULTS) -> Dataset:
    """Training data. Its columns' types are decided here, and reported."""
    if is_c50_file(path := path_of(data)):
        from c50compile.data.c50_training import read_described_dataset

        return read_described_dataset(path, target, options)
    if not isinstance(target, str | int):
        raise C50Error("name the column to predict with --target (in Python, target=)")
    with opened(data, [str(target)], options) as source:
        return training.dataset_of(source, str(target), options)


def read_table(data: Any, schema: Schema, options: ReadOptions = _DEFAULTS) -> Table:
    return _as_doubles(TableReader(schema, options).table(data))


def read_labelled(data: Any, schema: Schema, options: ReadOptions = _DEFAULTS) -> Dataset:
    """Rows with their right answers. Classes that the model does not know are added after its own."""
    extra = [schema.target.name] if options.weight is None else [schema.target.name, options.weight]
    names = [*extra, *schema.positions]
    with opened(data, names, options) as source:
        positions = find_columns(names, source.names, source.label)
        roles, inputs = positions[: len(extra)], positions[len(extra) :]
        with all_rows(source, positions) as batch:
            reader = _Typist(source, positions, options)
            reader.batch = batch
            target, answers = _answers(reader, roles[0], schema.target)
            weights = training.keep_labelled_rows(reader, answers, roles)
            if reader.batch is not batch:
                target, answers = _answers(reader, roles[0], schema.target)
            training.refuse_too_many_classes(target)
            table = reader.table(schema.inputs, inputs, range(len(inputs)))
            reader.unseen.report()
    return Dataset(_as_doubles(table), target, np.ascontiguousarray(answers, np.float64), weights)


def read_rows(
    data: Any,
    schema: Schema,
    options: ReadOptions = _DEFAULTS,
    choose: Callable[[int], Sequence[int]] = range,
) -> list[Row]:
    """The rows as plain values, in which unseen categories keep their spelling. `choose` is told how many
    there are, and gives the positions of those wanted. All of them settle how a column is read."""
    with TableReader(schema, options).opened(data) as source:
        positions = _input_positions(source, schema)
        with all_rows(source, positions) as batch:
            reader = _Typist(source, positions, options)
            reader.batch = batch
            rows = reader.rows(schema.inputs, positions)
            return rows(np.array(choose(len(batch.places)), np.intp))


def read_row_batches(
    data: Any, schema: Schema, options: ReadOptions = _DEFAULTS, size: int = 2**14
) -> Iterator[list[Row]]:
    """The rows of `read_rows`, from 1 to `size` at a time, so that the table can be larger than memory."""
    with TableReader(schema, options).opened(data) as source:
        positions = _input_positions(source, schema)
        reader = _Typist(source, positions, options)
        for reader.batch in source.batches(positions):
            rows, count = reader.rows(schema.inputs, positions), len(reader.batch.places)
            for start in range(0, count, size):
                yield rows(np.arange(start, min(count, start + size)))


class TableReader:
    """Reads tables for one model.

    Only the inputs at the `tested` positions are converted; the others just have to be there. Numbers are
    not copied, so a column of these tables can have any numeric dtype and any strides.
    """

    def __init__(
        self, schema: Schema, options: ReadOptions = _DEFAULTS, tested: Collection[int] | None = None
    ) -> None:
        self._schema, self._options = schema, options
        self._tested = range(len(schema.inputs)) if tested is None else sorted(tested)
        self._shortcuts = Shortcuts(schema.inputs, self._tested)

    def opened(self, data: Any) -> AbstractContextManager[Source]:
        return opened(data, self._schema.positions, self._options)

    def matrix(self, data: Any) -> Floats | None:
        """The codes as [rows, inputs], where they can be had at almost no cost; otherwise None."""
        return None if self._options.na else self._shortcuts.matrix(data)

    def table(self, data: Any) -> Table:
        with self.opened(data) as source:
            tables = [table for table, _ in self.batches(source)]
        if len(tables) == 1:
            return tables[0]
        row_count = sum(table.row_count for table in tables)
        columns = [_placeholder(row_count)] * len(self._schema.inputs)
        for input in self._tested:
            columns[input] = np.concatenate([table.columns[input] for table in tables])
        return Table(self._schema.inputs, tuple(columns), row_count)

    def batches(self, source: Source, copied: Sequence[int] = ()) -> Iterator[tuple[Table, Batch]]:
        """A stretch of rows at a time, each with the batch that holds the `copied` columns."""
        positions = _input_positions(source, self._schema)
        needed = [positions[input] for input in self._tested]
        reader = _Typist(source, needed, self._options)
        for reader.batch in source.batches(needed, copied):
            yield reader.table(self._schema.inputs, positions, self._tested), reader.batch
        reader.unseen.report()


class _Typist(Interpreter):
    """An interpreter that follows a model's schema, and keeps count of what the model has not seen."""

    def __init__(self, source: Source, positions: Sequence[int], options: ReadOptions) -> None:
        super().__init__(source, positions, options)
        self.unseen = notices.UnseenTally()

    def table(self, inputs: tuple[Input, ...], positions: Sequence[int], tested: Collection[int]) -> Table:
        row_count = len(self.batch.places)
        columns = [_placeholder(row_count)] * len(inputs)
        for at in tested:
            read = self._tallied_codes if inputs[at].kind.has_levels else self.codes
            columns[at] = read(positions[at], inputs[at])
        return Table(inputs, tuple(columns), row_count)

    def _tallied_codes(self, position: int, input: Input) -> NDArray[Any]:
        column = self.column(position).spelled()
        values = self.levels(position, input, column)
        codes = level_codes(values, input)
        if (codes == len(input.levels)).any():
            self.unseen.add(input, values, column.counts().tolist())
        return column.spread(codes)

    def rows(self, inputs: tuple[Input, ...], positions: Sequence[int]) -> Callable[[Positions], list[Row]]:
        """A function that gives some rows of the batch as plain values."""
        columns = list(map(self._values, positions, inputs))
        if not columns:
            return lambda chosen: [()] * len(chosen)
        return lambda chosen: list(zip(*(values(chosen) for values in columns), strict=True))

    def _values(self, position: int, input: Input) -> Callable[[Positions], list[Value | None]]:
        if not input.kind.has_levels:
            codes = self.codes(position, input)
            return lambda chosen: list(map(input.decode, codes[chosen].astype(np.float64).tolist()))
        column = self.column(position).spelled()
        level_type = type(input.unseen_level)
        levels = self.levels(position, input, column)
        levels = [v if v is None or isinstance(v, level_type) else input.unseen_level for v in levels]
        return lambda chosen: [levels[row] for row in column.rows[chosen].tolist()]


def _placeholder(row_count: int) -> Floats:
    return np.broadcast_to(math.nan, row_count)


def _as_doubles(table: Table) -> Table:
    return replace(table, columns=tuple(np.ascontiguousarray(c, np.float64) for c in table.columns))


def _input_positions(source: Source, schema: Schema) -> list[int]:
    names = list(schema.positions)
    source.skips_totals = False  # A needless score does no harm, but a real row left unscored would.
    if not source.unnamed or _has_names(source, schema):
        positions = find_columns(names, source.names, source.label)
        # Where the file has nothing but the inputs, a row of empty cells is one whose inputs are all gaps.
        source.skips_empty_rows = len(positions) < sum(map(bool, source.names))
        return positions
    if len(source.names) != len(names):
        raise C50Error(
            f"the array has {len(source.names):,} columns, but the model takes {len(names):,}, "
            f"in this order: {listed([shown(name) for name in names], 10)}"
        )
    source.names = names
    return list(range(len(names)))


def _has_names(source: Source, schema: Schema) -> bool:
    """Whether columns without names are the very ones that the model was trained on, target and all."""
    present, wanted = {*source.names}, schema.positions.keys()
    is_labelled_by_pandas = source.names[:1] == ["0"]
    return wanted <= present if is_labelled_by_pandas else present == {*wanted, schema.target.name}


def _answers(reader: Interpreter, position: int, target: Target) -> tuple[Target, NDArray[Any]]:
    if target.is_regression:
        return target, reader.codes(position, Input(target.name, Kind.NUMBER))
    column = reader.column(position).spelled()
    labels: list[Level | None]
    if isinstance(target.classes[0], bool):
        truths = reader.strictly(position, Kind.BOOLEAN, column).tolist()
        labels = [None if math.isnan(truth) else bool(truth) for truth in truths]
    else:
        labels = reader.levels(position, Input(target.name, Kind.CATEGORY, target.classes), column)
    found = (label for label, rows in zip(labels, column.counts(), strict=True) if rows and label is not None)
    classes = tuple(dict.fromkeys((*target.classes, *found)))
    codes = level_codes(labels, Input(target.name, Kind.CATEGORY, classes))
    return replace(target, classes=classes), column.spread(codes)
