"""Reading a model's inputs from a source. The model gives them their types, and the data never does."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from c50compile.data import notices
from c50compile.data.columns import Positions, Spelled, prepared
from c50compile.data.conversion import column_of
from c50compile.data.names import find_columns, folded
from c50compile.data.options import ReadOptions
from c50compile.data.parsing.levels import level_codes
from c50compile.data.parsing.numbers import number_in
from c50compile.data.parsing.parser import ColumnParser
from c50compile.data.sources.base import RowBatch, RowSource
from c50compile.data.table import Floats, Table
from c50compile.data.threads import map_ahead
from c50compile.ir.schema import Input, Level, Row, Schema, Value
from c50compile.support.phrasing import option
from c50compile.support.progress import log

_MARK_BY_SEPARATOR = {",": ".", ";": ","}  # As a rule.
_BATCHES_AHEAD = 2


def input_positions(
    source: RowSource,
    schema: Schema,
    tested: Collection[int],
    *,
    with_untested: bool = False,
) -> dict[int, int]:
    """By its position in the schema, the column of each input that is read."""
    reserved = {*schema.positions, schema.target.name}  # A column with such a name is no other's near match.
    read = list(tested)
    if with_untested:
        present = {name if name in reserved else folded(name) for name in source.names}
        read = [at for name, at in schema.positions.items() if at in tested or present & {name, folded(name)}]
    names = [schema.inputs[at].name for at in read]
    return dict(zip(read, find_columns(names, source.names, source.label, reserved), strict=True))


def missing_column(row_count: int) -> Floats:
    return np.broadcast_to(math.nan, row_count)


class InputReader(ColumnParser):
    """Gives the inputs of each batch, and keeps count of the levels that the model has not seen."""

    def __init__(
        self,
        source: RowSource,
        inputs: tuple[Input, ...],
        columns: Mapping[int, int],
        options: ReadOptions,
        others: Sequence[int] = (),
    ) -> None:
        """`columns` are the `input_positions`, and `others` any further columns that will be read."""
        super().__init__(source, list(dict.fromkeys([*others, *columns.values()])), options)
        self.inputs, self._columns = inputs, columns
        self._unseen = notices.UnseenLevels()

    def batches(self, positions: Sequence[int]) -> Iterator[RowBatch]:
        """The source's batches. Each in turn is the one that `table` and `rows` read."""
        batches = self.source.batches(positions)
        if self.source.is_sheet:
            pairs = map_ahead(lambda batch: (batch, self._prepared(batch)), batches, _BATCHES_AHEAD)
        else:
            pairs = ((batch, batch) for batch in batches)
        for batch, ready in pairs:
            self.batch = ready
            yield batch

    def _prepared(self, batch: RowBatch) -> RowBatch:
        """Its columns of text, `prepared`."""
        columns = {position: batch.values(position) for position in self.positions}
        for at, position in self._columns.items():
            if isinstance(columns[position], pa.ChunkedArray):
                columns[position] = prepared(column_of(columns[position]), self.inputs[at].kind)
        return RowBatch(batch.places, columns.__getitem__)

    def table(self) -> Table:
        row_count = len(self.batch.places)
        columns = [missing_column(row_count)] * len(self.inputs)
        for at, position in self._columns.items():
            read = self._level_codes if self.inputs[at].kind.has_levels else self.codes
            columns[at] = read(position, self.inputs[at])
        return Table(self.inputs, tuple(columns), row_count)

    def _level_codes(self, position: int, input: Input) -> NDArray[Any]:
        column = self.spelled(position)
        values = self.levels(position, input, column)
        codes = level_codes(values, input)
        if input.levels and (codes == len(input.levels)).any():
            self._unseen.add(input, values, column.counts().tolist())
        return column.spread(codes)

    def rows(self, trimmed: Counter[str] | None = None) -> Callable[[Positions], list[Row]]:
        """A function that gives some rows of the batch as plain values."""
        readers = {
            at: self._values(position, self.inputs[at], trimmed) for at, position in self._columns.items()
        }

        def rows(chosen: Positions) -> list[Row]:
            missing = [None] * len(chosen)
            columns = [readers[at](chosen) if at in readers else missing for at in range(len(self.inputs))]
            return list(zip(*columns, strict=True)) if columns else [()] * len(chosen)

        return rows

    def _values(
        self, position: int, input: Input, trimmed: Counter[str] | None
    ) -> Callable[[Positions], list[Value | None]]:
        if not input.kind.has_levels:
            codes = self.codes(position, input)
            return lambda chosen: list(map(input.decode, codes[chosen].astype(np.float64).tolist()))
        column = self.spelled(position)
        level_type, spellings = type(input.unseen_level), column.positions()
        levels = self.levels(position, input, column)
        if trimmed is not None and input.is_text and (count := _trimmed_count(column, levels)):
            trimmed[input.name] += count
        levels = [v if v is None or isinstance(v, level_type) else input.unseen_level for v in levels]
        return lambda chosen: [levels[spelling] for spelling in spellings[chosen].tolist()]

    def report(self) -> None:
        """After the last batch."""
        self._unseen.report()
        usual = _MARK_BY_SEPARATOR.get(self.source.separator or "")
        for mark, doubts in self.marks.unsupported.items():
            # Training settles it, but nothing in this file agrees, and its separator does not either.
            if doubts and usual not in (mark, None) and mark not in self.marks.proven_ways():
                doubt, other = next(iter(doubts.values())), option("decimal", usual)
                log.warning(
                    f"{self.source.label}: {doubt} is read as {number_in(doubt.text, mark):.10g}, as it "
                    f"would have been in training; if this file is written otherwise, say {other}"
                )


def _trimmed_count(column: Spelled, levels: Sequence[Level | None]) -> int:
    pairs = zip(column.texts, levels, strict=True)
    return int(column.counts()[[text != level and text != text.strip() for text, level in pairs]].sum())
