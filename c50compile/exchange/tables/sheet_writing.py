"""A model as a decision table in CSV or an Excel workbook."""

import io
from collections.abc import Sequence
from datetime import datetime
from functools import cache

from c50compile.data.spelling import csv_text
from c50compile.exchange.tables.declarations import input_declaration, outcome_declaration
from c50compile.exchange.tables.flattening import flattened
from c50compile.exchange.tables.layout import LONGEST_EXCEL_CELL, TYPE_ROW, name_cell
from c50compile.exchange.tables.spelling import cell_parts, sheet_constant
from c50compile.ir.model import Definition
from c50compile.ir.values import ANYTHING, ValueSet
from c50compile.support.errors import C50Error

_WIDEST_COLUMN = 40
_MOST_EXCEL_COLUMNS = 16_384


def write(model: Definition, file_name: str) -> str | bytes:
    table, target = flattened(model), model.schema.target

    @cache
    def cell(at: int, values: ValueSet) -> str:
        return ", ".join(cell_parts(values, table.inputs[at], sheet_constant))

    rules, inputs = table.rules, table.inputs
    columns = [[f"hit policy: {table.hit_policy}", TYPE_ROW, *map(str, range(1, len(rules) + 1))]]
    if any(rule.name for rule in rules):
        columns.append(["rule", "", *(name_cell(rule.name) if rule.name else "" for rule in rules)])
    for at, input in inputs.items():
        cells = (cell(at, rule.box.get(at, ANYTHING)) for rule in rules)
        columns.append([name_cell(input.name), input_declaration(input), *cells])
    outcomes = (sheet_constant(rule.outcome) for rule in rules)
    columns.append([name_cell(target.name), outcome_declaration(target), *outcomes])
    columns.append(["note", "", *(name_cell(rule.note) if rule.note else "" for rule in rules)])
    return _workbook(columns) if file_name.lower().endswith(".xlsx") else csv_text(zip(*columns, strict=True))


def _workbook(columns: Sequence[Sequence[str]]) -> bytes:
    import xlsxwriter  # The light install, which lacks it, can still write CSV.

    if len(columns) > _MOST_EXCEL_COLUMNS or any(
        len(c) > LONGEST_EXCEL_CELL for cells in columns for c in cells
    ):
        raise C50Error("this table has a longer cell or more columns than Excel can hold; write a .csv file")
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # The same model gives the same bytes.
        sheet = book.add_worksheet("rules")
        # In cells formatted as text, what is typed later does not turn into a formula or a date either.
        header, types, body = (
            book.add_format({"num_format": "@", **look})
            for look in ({"bold": True}, {"italic": True, "font_color": "#666666", "bottom": 1}, {})
        )
        for at, cells in enumerate(columns):
            sheet.set_column(at, at, min(_WIDEST_COLUMN, 2 + max(map(len, (cells[0], *cells[2:])))), body)
            for row, text in enumerate(cells):
                sheet.write_string(row, at, text, (header, types, body)[min(row, 2)])
        sheet.freeze_panes(2, 1)
    return content.getvalue()
