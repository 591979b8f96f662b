"""Making the bytes of files, as other programs write them."""

import csv
import io
import re
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from tests.data.samples import COLUMNS, CSV, LABELS, ROWS

CELLS = list(csv.reader(io.StringIO(CSV)))
TYPED = [list(COLUMNS), *([*row, label] for row, label in zip(ROWS, LABELS, strict=True))]


def written(rows=CELLS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(change=lambda book: None, /, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(content := io.BytesIO())
    return content.getvalue()


def with_markup(content, pattern, replacement):
    """A workbook with its sheets' XML edited, for what openpyxl does not write."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    edited = {name: re.sub(pattern, replacement, part) for name, part in parts.items() if "sheets/" in name}
    assert edited.items() - parts.items()
    return zipped(parts | edited)


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def parquet(columns):
    pq.write_table(pa.table(columns), content := io.BytesIO())
    return content.getvalue()


def arrow_file(columns, open_writer=pa.ipc.new_file):
    table = pa.table(columns)
    with open_writer(content := io.BytesIO(), table.schema) as writer:
        writer.write_table(table, max_chunksize=3)
    return content.getvalue()
