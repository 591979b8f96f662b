"""The options of reading a table. None leaves the choice to the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from c50compile.data.column_types.declarations import split_declaration
from c50compile.support.options import TRAINING_COMMANDS, Options, declare, whole

_columns = partial(declare, section="Choosing and typing the columns", commands=TRAINING_COMMANDS)


@dataclass(frozen=True)
class ReadOptions(Options):
    encoding: str | None = declare(
        None, "Of a text file that is not UTF-8: cp1252, utf-16, gb18030...", "NAME"
    )
    separator: str | None = declare(None, "Between cells. Found from the header unless given.", "CHAR")
    decimal: Literal[".", ","] | None = declare(
        None, "The decimal mark. By default, that of the training data, or what the values show."
    )
    date_order: Literal["dmy", "mdy"] | None = declare(
        None, "How 01/02/2024 is read. By default, as in the training data, or as the values show."
    )
    na: Sequence[str] = declare((), "Read this text as a missing value in every column.", "TEXT")
    sheet: str | None = declare(None, "The sheet of an Excel workbook.", "NAME")
    header_row: int | None = declare(
        None, "The line of a CSV file, or row of a sheet, that holds the columns' names.", "N", whole(1)
    )
    totals: Literal["drop", "keep"] | None = declare(
        None, "Whether rows labelled as totals are left out, or are data. By default their numbers decide."
    )
    query: str | None = declare(
        None, "Read the rows from this query instead of a file.", "SQL", commands=TRAINING_COMMANDS
    )
    connect: str | None = declare(
        None, "The database that the query runs in.", "URL", commands=TRAINING_COMMANDS, secret=True
    )

    ignore: Sequence[str] = _columns((), "Leave this column out.", "COL")
    types: Mapping[str, str] = _columns(
        {},
        "A column's type: number, float32, integer, int8, uint8, int16, uint16, category, boolean, date, "
        "timestamp, or ordered:low,mid,high.",
        "COL=TYPE",
        split=split_declaration,
    )
    numbers: Literal["double", "float32", "integer"] | None = _columns(
        None,
        "The type of numeric columns: float32 rounds them before they are compared, and integer applies to "
        "those that hold only whole numbers. By default a column keeps a small type that it is stored in.",
    )
    weight: str | None = _columns(
        None, "Weigh the rows by this column.", "COL", commands=(*TRAINING_COMMANDS, "evaluate", "refit")
    )
    frequency: str | None = _columns(
        None,
        "Each row stands for as many rows as this column says.",
        "COL",
        commands=(*TRAINING_COMMANDS, "evaluate", "refit"),
    )
    regression: bool | None = _columns(
        None, "Whether the target is a quantity or a class. Judged from its values unless given."
    )

    prefer_regression: bool = False  # Settles a whole-number target that could be read either way.

    @property
    def weighing_columns(self) -> list[str]:
        return [str(name) for name in (self.weight, self.frequency) if name is not None]
