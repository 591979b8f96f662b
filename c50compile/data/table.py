"""Typed columns: what learners, the scorer and the analyses work on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from c50compile.data.derived import with_derived
from c50compile.ir.schema import Input, Row, Schema, Target

Floats = NDArray[np.float64]
Selection = NDArray[np.integer] | NDArray[np.bool_] | slice


def is_null(value: object) -> bool:
    """None, NaN, or pandas' NaT or NA, the last of which cannot say whether it equals itself."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


@dataclass(frozen=True, eq=False)
class Table:
    """One contiguous array of codes per input (see `ir.schema`). The arrays may be users' own: read only."""

    inputs: tuple[Input, ...]
    columns: tuple[Floats, ...]
    row_count: int

    @classmethod
    def from_rows(cls, inputs: tuple[Input, ...], rows: Sequence[Row]) -> "Table":
        columns = tuple(
            np.array([input.encode(row[position]) for row in rows], dtype=np.float64)
            for position, input in enumerate(inputs)
            if input.formula is None
        )
        return cls(inputs, with_derived(inputs, columns, len(rows)), len(rows))

    def rows(self) -> list[Row]:
        """The rows as plain values. All unseen categories of an input come back as one made-up level."""
        columns = [map(i.decode, codes.tolist()) for i, codes in zip(self.inputs, self.columns, strict=True)]
        return list(zip(*columns, strict=True)) if columns else [()] * self.row_count

    def take(self, rows: Selection) -> "Table":
        columns = tuple(np.ascontiguousarray(column[rows]) for column in self.columns)
        return Table(self.inputs, columns, len(columns[0] if columns else np.arange(self.row_count)[rows]))


@dataclass(frozen=True, eq=False)
class Tally:
    """Where an engine has done the counting, a dataset's row stands for many that a model treats alike.
    Its weight is their total, and in regression its answer is their mean."""

    rows: Floats
    squares: Floats  # The sum of their squared weights.
    spreads: Floats | None  # In regression, the variance of their answers.
    # By input, over the whole table, if they were asked for: the rows with no value, or an unseen one.
    missing: Mapping[int, float]
    unseen: Mapping[int, float]

    def take(self, rows: Selection) -> "Tally":
        spreads = None if self.spreads is None else self.spreads[rows]
        return replace(self, rows=self.rows[rows], squares=self.squares[rows], spreads=spreads)


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table with the right answers. Rows with no answer or no weight are already left out."""

    table: Table
    target: Target
    answers: Floats  # A class's position, or for regression the number.
    weights: Floats | None = None  # Positive and finite; None when all rows count alike.
    tally: Tally | None = None

    @property
    def row_count(self) -> int:
        """Of the user's table."""
        return self.table.row_count if self.tally is None else int(self.tally.rows.sum())

    @property
    def spreads(self) -> Floats:
        """The part of each row's squared error that its answer does not show."""
        if self.tally is None or self.tally.spreads is None:
            return np.broadcast_to(0.0, self.table.row_count)
        return self.tally.spreads

    @property
    def schema(self) -> Schema:
        return Schema(self.target, self.table.inputs)

    def take(self, rows: Selection) -> "Dataset":
        weights = None if self.weights is None else self.weights[rows]
        table, tally = self.table.take(rows), self.tally and self.tally.take(rows)
        return replace(self, table=table, answers=self.answers[rows], weights=weights, tally=tally)
