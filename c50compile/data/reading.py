"""Files and frames to typed columns. `data` is a path, "-" for standard input, or a frame.

`tested` are the names of the inputs that a model tests. The others need not be in the data, and are read
as missing values. None stands for all the inputs. A derived input is worked out, and never looked for.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np

from c50compile.data import training
from c50compile.data.column_types.inference import found_levels
from c50compile.data.derived import with_derived
from c50compile.data.known_answers import known_answers, refuse_other_classes, warn_of_strangers
from c50compile.data.known_inputs import InputReader, input_positions, missing_column
from c50compile.data.names import find_columns, folded
from c50compile.data.options import ReadOptions
from c50compile.data.parsing.parser import ColumnParser
from c50compile.data.shortcuts import Shortcuts
from c50compile.data.sources.base import RowBatch, RowSource, all_rows
from c50compile.data.sources.opening import is_c50_file, opened, path_of
from c50compile.data.table import Dataset, Floats, Table
from c50compile.ir.schema import Input, Level, Row, Schema
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import listed, option, shown

InputNames = Collection[str] | None

_DEFAULTS = ReadOptions()


def read_dataset(data: Any, target: str | None, options: ReadOptions = _DEFAULTS) -> Dataset:
    """Training data. Its columns' types are decided here, and reported."""
    if is_c50_file(path := path_of(data)):
        from c50compile.data.c50_training import read_described_dataset

        return read_described_dataset(path, target, options)
    if not isinstance(target, str | int):
        raise C50Error(f"name the column to predict with {option('target')}")
    with opened(data, [str(target)], options) as source:
        return training.dataset_of(source, str(target), options)


def read_table(
    data: Any, schema: Schema, options: ReadOptions = _DEFAULTS, *, tested: InputNames = None
) -> Table:
    return _as_doubles(TableReader(schema, options, _positions(schema, tested)).table(data))


def read_labelled(
    data: Any,
    schema: Schema,
    options: ReadOptions = _DEFAULTS,
    *,
    tested: InputNames = None,
    find_levels: bool = False,
    only_to_score: bool = False,
) -> Dataset:
    """Rows with their right answers. Classes that the model does not know are added after its own.

    `find_levels` is for learning more: untested inputs are read too if the data has them, and a category
    that lists no levels takes them from the data. Columns that are `only_to_score` keep their own types.
    """
    extra = [schema.target.name, *options.weighing_columns]
    inputs, (schema, needed) = schema.inputs, _as_given(schema, _positions(schema, tested))
    with opened(data, [*extra, *(schema.inputs[at].name for at in needed)], options) as source:
        source.schema = schema
        roles = find_columns(extra, source.names, source.label, schema.positions)
        columns = input_positions(source, schema, needed, with_untested=find_levels)
        reader = InputReader(source, schema.inputs, columns, options, roles)
        reader.batch = batch = all_rows(source, reader.positions)
        target, answers = known_answers(reader, roles[0], schema.target)
        weights = training.keep_labelled_rows(reader, answers, roles, options)
        if reader.batch is not batch:
            target, answers = known_answers(reader, roles[0], schema.target)
        refuse_other_classes(source.label, schema.target, target, answers)
        training.refuse_too_many_classes(target)
        if find_levels:
            reader.inputs = tuple(
                found_levels(reader, columns[at], input) if at in columns else input
                for at, input in enumerate(schema.inputs)
            )
        table = _with_derived(reader.table(), inputs[len(schema.inputs) :])
        reader.report()
    table = table if only_to_score else _as_doubles(table)
    return Dataset(table, target, np.ascontiguousarray(answers, np.float64), weights)


def read_partly_labelled(
    data: Any, schema: Schema, options: ReadOptions = _DEFAULTS, *, tested: InputNames = None
) -> Dataset:
    """Every row, with its class if the data has that. It is -1 where it is absent, missing or not one of
    the model's, and in regression."""
    tables, target = TableReader(schema, options, _positions(schema, tested)), schema.target
    parts, answers, strangers = [], [], dict[Level, None]()
    with tables.opened(data) as source:
        present = {name if name in schema.positions else folded(name) for name in source.names}
        has_classes = not target.is_regression and folded(target.name) in present
        roles = find_columns([target.name] * has_classes, source.names, source.label, schema.positions)
        parser = ColumnParser(source, roles, options)
        for table, parser.batch in tables.batches(source, roles):
            codes = np.full(table.row_count, -1.0)
            if roles:
                found, labels = known_answers(parser, roles[0], target)
                np.copyto(codes, labels, where=labels < len(target.classes))
                strangers |= dict.fromkeys(found.classes[len(target.classes) :])
            parts.append(table)
            answers.append(codes)
        if not sum(map(len, answers)):
            raise C50Error(f"{source.label} has a header but no rows")
    warn_of_strangers(target, replace(target, classes=(*target.classes, *strangers)))
    return Dataset(tables.joined(parts), target, np.concatenate(answers))


def read_rows(
    data: Any,
    schema: Schema,
    options: ReadOptions = _DEFAULTS,
    choose: Callable[[int], Sequence[int]] = range,
    *,
    tested: InputNames = None,
) -> list[Row]:
    """The given inputs of the rows as plain values, in which unseen categories keep their spelling.

    `choose` is told how many there are, and gives the positions of those wanted. All of them are checked.
    """
    tables = TableReader(schema, options, _positions(schema, tested))
    with tables.opened(data) as source:
        reader = tables.input_reader(source)
        reader.batch = all_rows(source, reader.positions)
        rows = reader.rows()
        reader.report()
        return rows(np.array(choose(len(reader.batch.places)), np.intp))


def read_row_batches(
    data: Any,
    schema: Schema,
    options: ReadOptions = _DEFAULTS,
    size: int = 2**14,
    *,
    tested: InputNames = None,
    trimmed: Counter[str] | None = None,
) -> Iterator[list[Row]]:
    """The rows of `read_rows`, from 1 to `size` at a time, so that the table can be larger than memory.

    `trimmed` counts, for each category, the cells that were read without the spaces round them.
    """
    tables = TableReader(schema, options, _positions(schema, tested))
    with tables.opened(data) as source:
        reader = tables.input_reader(source)
        for batch in reader.batches(reader.positions):
            rows, count = reader.rows(trimmed), len(batch.places)
            for start in range(0, count, size):
                yield rows(np.arange(start, min(count, start + size)))
        reader.report()


class TableReader:
    """Reads tables for one model, of which only the inputs at the `tested` positions are needed.

    Numbers are not copied, so a column of these tables can have any numeric dtype and any strides.
    """

    def __init__(
        self, schema: Schema, options: ReadOptions = _DEFAULTS, tested: Collection[int] | None = None
    ) -> None:
        tested = range(len(schema.inputs)) if tested is None else tested
        self._schema, self._needed = _as_given(schema, tested)
        self._options, self._derived = options, schema.derived
        self._derives = any(at >= len(schema.given) for at in tested)
        self._names = [schema.inputs[at].name for at in self._needed] or list(self._schema.positions)
        self._has_no_options = options == _DEFAULTS
        self._shortcuts = Shortcuts(schema.given, self._needed)

    def opened(self, data: Any) -> AbstractContextManager[RowSource]:
        return opened(data, self._names, self._options)

    def matrix(self, data: Any) -> Floats | None:
        """The codes as [rows, inputs], where they can be had at almost no cost; otherwise None.

        Derived inputs are left off if none is tested.
        """
        matrix = self._shortcuts.matrix(data) if self._has_no_options else None
        if matrix is None or not self._derives:
            return matrix
        if len(matrix) > 1:
            return None  # As a table it is not copied.
        table = _with_derived(Table(self._schema.inputs, tuple(matrix.T), len(matrix)), self._derived)
        return np.array(table.columns).T

    def table(self, data: Any) -> Table:
        with self.opened(data) as source:
            tables = [table for table, _ in self._given_batches(source, ())]
        return self.joined(tables)

    def joined(self, tables: list[Table]) -> Table:
        row_count = sum(table.row_count for table in tables)
        columns = [missing_column(row_count)] * len(self._schema.inputs)
        for input in self._needed:
            parts = [table.columns[input] for table in tables]
            columns[input] = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return _with_derived(Table(self._schema.inputs, tuple(columns), row_count), self._derived)

    def batches(self, source: RowSource, kept: Sequence[int] = ()) -> Iterator[tuple[Table, RowBatch]]:
        """A stretch of rows at a time, each with the batch that holds the `kept` columns."""
        for table, batch in self._given_batches(source, kept):
            yield _with_derived(table, self._derived), batch

    def _given_batches(self, source: RowSource, kept: Sequence[int]) -> Iterator[tuple[Table, RowBatch]]:
        reader = self.input_reader(source)
        for batch in reader.batches(list(dict.fromkeys([*reader.positions, *kept]))):
            yield reader.table(), batch
        reader.report()

    def input_reader(self, source: RowSource) -> InputReader:
        schema = source.schema = self._schema
        source.skips_totals = False  # A needless score does no harm, but a real row left unscored would.
        if source.unnamed and not _has_names(source, schema):
            source.names = _names_by_position(source, schema)
        columns = input_positions(source, schema, self._needed)
        if source.is_sheet:
            # Where the file has nothing but inputs, a row of empty cells is one whose inputs are all missing.
            inputs = set(map(folded, schema.positions))
            source.skips_empty_rows = any(name and folded(name) not in inputs for name in source.names)
        return InputReader(source, schema.inputs, columns, self._options)


def _positions(schema: Schema, tested: InputNames) -> list[int]:
    return [at for at, input in enumerate(schema.inputs) if tested is None or input.name in tested]


def _as_given(schema: Schema, tested: Collection[int]) -> tuple[Schema, list[int]]:
    """The schema of the user's rows, and the positions of the inputs that they must hold."""
    needed = [at for at in schema.with_operands(tested) if at < len(schema.given)]
    return Schema(schema.target, schema.given), needed


def _with_derived(table: Table, derived: tuple[Input, ...]) -> Table:
    if not derived:
        return table
    inputs = table.inputs + derived
    return Table(inputs, with_derived(inputs, table.columns, table.row_count), table.row_count)


def _as_doubles(table: Table) -> Table:
    return replace(table, columns=tuple(np.ascontiguousarray(c, np.float64) for c in table.columns))


def _has_names(source: RowSource, schema: Schema) -> bool:
    """Whether columns without names are the very ones that the model was trained on, target and all."""
    present, wanted = {*source.names}, schema.positions.keys()
    is_labelled_by_pandas = source.names[:1] == ["0"]
    return wanted <= present if is_labelled_by_pandas else present == {*wanted, schema.target.name}


def _names_by_position(source: RowSource, schema: Schema) -> list[str]:
    names = list(schema.positions)
    if len(source.names) != len(names):
        raise C50Error(
            f"the array has {len(source.names):,} columns, but the model takes {len(names):,}, "
            f"in this order: {listed([shown(name) for name in names], 10)}"
        )
    return names
