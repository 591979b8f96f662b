"""Fetching the rows to learn from: all of a stored table, or a sample in which rare classes are kept."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from c50compile.data.options import ReadOptions
from c50compile.data.reading import read_dataset, read_labelled
from c50compile.data.sources.frames import Frame, frame_of
from c50compile.data.table import Dataset
from c50compile.engines.cells import Select
from c50compile.engines.stored import StoredTable
from c50compile.ir.model import Definition
from c50compile.ir.size import used_inputs
from c50compile.ir.trees import Tree
from c50compile.support import limits, progress
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option
from c50compile.targets.sql.layout import case, filled, release_breaks

_PILOT_ROWS = 1000
_MOST_DISTINCT = 0.9  # Of the pilot's rows. The most classes that a model may have would give 0.63.
_RARE_SHARE = 0.1  # Of a sample, set aside for its rare classes.
_MODULUS = 2**31 - 1
_NEED_AN_ORDER = {
    "sqlserver": "ORDER BY (SELECT NULL)",
    "snowflake": "ORDER BY NULL",
    "oracle": "ORDER BY NULL",
}


def bytes_to_learn(columns: int, stored_bytes: float) -> float:
    """About what a row takes: as it is fetched and typed, as ranks, and in the learner's own arrays."""
    return 2 * stored_bytes + 16 * columns + 80


class Sampler:
    def __init__(self, table: StoredTable, target: str | None, options: ReadOptions, seed: int) -> None:
        if not isinstance(target, str | int):
            raise C50Error(f"name the column to predict with {option('target')}")
        self.table, self.options, self._seed, self._target = table, options, seed, table.column(str(target))
        self._weighing = list(map(table.column, options.weighing_columns))
        ignored = {table.column(str(name)) for name in options.ignore} - {self._target, *self._weighing}
        self._names = [name for name in table.names if name not in ignored]
        self._reading = replace(options, ignore=())
        self._columns = ", ".join(f"t.{table.quoted(name)}" for name in self._names)

    @cached_property
    def row_count(self) -> int:
        return int(self.table.fetch(f"SELECT COUNT(*) AS c50_rows FROM {self.table.rows} t")[0][0].as_py())

    @cached_property
    def _pilot(self) -> Any:
        rows = self.table.fetch_in_order(self.table.first_rows(_PILOT_ROWS, self._columns))
        return rows.rename_columns(self._names)

    def rows_within(self, megabytes: float) -> int:
        stored_bytes = self._pilot.nbytes / max(1, len(self._pilot))
        return int(megabytes * 1e6 / bytes_to_learn(len(self._names), stored_bytes))

    def everything(self) -> Dataset:
        rows = self.table.fetch_in_order(f"SELECT {self._columns} FROM {self.table.rows} t")
        return read_dataset(self._frame(rows, self.table.label), self._target, self._reading)

    def sample(self, size: int) -> Dataset:
        """About so many rows. Their weights make up for their chances of being drawn."""
        progress.report("sampling in the engine", 0)
        rows, reading = self._weighted(self.table.fetch_in_order(self._drawn(size / self.row_count, size)))
        progress.report("sampling in the engine", 1)
        return _evened(read_dataset(rows, self._target, reading))

    def sample_under(self, model: Definition, leaves: Collection[int], chance: float, size: int) -> Dataset:
        """Of the rows that the model's tree takes to these nodes. They are typed as the model has it."""
        assert isinstance(model.body, Tree)
        select = Select(self.table)
        leaf = select.leaf(model, model.body, select.read(model.schema, used_inputs(model)))
        names = [*self._names, "c50_chance"]
        routed = select.text({"c50_leaf": leaf}, names, f"({self._drawn(chance, size)})")
        found = self.table.fetch_in_order(
            f"SELECT {', '.join(map(self.table.quoted, names))} FROM (\n{routed}\n) c50_routed "
            f"WHERE c50_leaf IN ({', '.join(map(str, leaves))})"
        )
        rows, reading = self._weighted(found)
        return read_labelled(rows, model.schema, ReadOptions(weight=reading.weight))

    @cached_property
    def _label(self) -> str:
        column = f"t.{self.table.quoted(self._target)}"
        return release_breaks(filled(self.table.spelling.dialect.reading.text, x=column))

    @cached_property
    def _class_sizes(self) -> dict[str, int]:
        """By the label's text. There are none if the target has too many values to be classes."""
        table, label = self.table, self._label
        # The pilot spares the engine from grouping a quantity, whose values may all differ.
        distinct = len(set(map(str, self._pilot[self._target].to_pylist())))
        if self.options.regression or distinct > _MOST_DISTINCT * _PILOT_ROWS:
            return {}
        columns = f"{label} AS c50_label, COUNT(*) AS c50_rows"
        grouping = f"GROUP BY t.{table.quoted(self._target)}"
        found = table.fetch(table.first_rows(limits.MAX_CLASSES + 2, columns, grouping))
        sizes = {
            text: int(rows)
            for text, rows in zip(*(c.to_pylist() for c in found.columns), strict=True)
            if text
        }
        return sizes if len(sizes) <= limits.MAX_CLASSES else {}

    def _drawn(self, chance: float, size: int) -> str:
        """A query for the rows that are drawn, each with the chance that it had."""
        table, spelling, sizes = self.table, self.table.spelling, self._class_sizes
        fewest = _RARE_SHARE * size / max(1, len(sizes) - 1)
        rare = [
            (spelling.text(text), spelling.double(min(1.0, fewest / rows)))
            for text, rows in sorted(sizes.items())
            if rows * chance < fewest
        ]
        chances = release_breaks(case(rare, spelling.double(min(1.0, chance)), self._label))
        query = f"SELECT {self._columns}, {chances} AS c50_chance"
        # To number the rows, Spark would bring them all to one executor, and MariaDB would shuffle them.
        # Given a name in a subquery, the draw would be made twice by MariaDB.
        if spelling.dialect.name in ("spark", "mysql"):
            return f"{query} FROM {table.rows} t WHERE rand({self._seed % _MODULUS}) < {chances}"
        number = f"ROW_NUMBER() OVER ({_NEED_AN_ORDER.get(spelling.dialect.name, '')})"
        draw = spelling.remainder(f"({number} * {_step(self._seed)})", _MODULUS)
        return (
            f"SELECT {self._columns}, t.c50_chance FROM ({query}, ({draw}) / {spelling.double(_MODULUS)} "
            f"AS c50_draw FROM {table.rows} t) t WHERE c50_draw < c50_chance"
        )

    def _weighted(self, rows: Any) -> tuple[Frame, ReadOptions]:
        """A frequency counts as a weight here. The exact counts take it for what it is."""
        weights = pc.divide(1.0, rows[rows.num_columns - 1].cast(pa.float64()))
        rows = rows.select(range(len(self._names))).rename_columns(self._names)
        for name in self._weighing:
            try:
                weights = pc.multiply(weights, rows[name].cast(pa.float64(), safe=False))
            except pa.ArrowException:
                raise C50Error(f'the column "{name}" weighs the rows, so it must hold numbers') from None
        # As fractions, they are not taken for counts of rows.
        weights = pc.divide(weights, 2 * abs(pc.max(weights).as_py() or 1))
        name = self._weighing[0] if self._weighing else "c50_weight"
        rows = rows.drop_columns(self._weighing).append_column(name, weights)
        return self._frame(rows, "the sample"), replace(self._reading, weight=name, frequency=None)

    def _frame(self, rows: Any, label: str) -> Frame:
        frame = frame_of(rows)
        frame.label = label
        return frame


def _step(seed: int) -> int:
    """The multiples of a continued fraction of ones and twos fall evenly between 0 and 1, also if only every
    kth is taken (Weyl, 1916). The seed chooses the terms, and 0 gives the golden ratio."""
    fraction, terms = 0.0, seed * 2_654_435_761 % _MODULUS
    for place in reversed(range(31)):
        fraction = 1 / (1 + (terms >> place & 1) + fraction)
    return round(fraction * _MODULUS)


def _evened(dataset: Dataset) -> Dataset:
    weights = dataset.weights
    return replace(dataset, weights=None) if weights is None or weights.min() == weights.max() else dataset
