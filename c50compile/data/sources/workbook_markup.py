"""What calamine does not tell of a sheet, taken from the XML of an .xlsx or .ods file.

openpyxl would tell it for .xlsx alone, and takes eight times as long to read a sheet.
"""

import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import IO
from xml.etree import ElementTree

from c50compile.support.errors import C50Error
from c50compile.support.limits import MAX_INTEGER
from c50compile.support.phrasing import option, shown

Cell = tuple[int, int]  # A row and a column, from 0.

# calamine takes 32 bytes for each cell of the rectangle round a sheet's cells, however few those are.
_SMALL_AREA, _MOST_AREA_PER_CELL = 2**22, 50
_BLOCK_BYTES = 2**22


@dataclass
class Markup:
    exact: dict[Cell, int | str] = field(default_factory=dict)  # Where calamine's value would lose something.
    uncalculated: list[Cell] = field(default_factory=list)  # Formulas with no stored value.
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)
    hidden_rows: int = 0
    has_merged: bool = False  # Whether `merged` is known. If not, calamine can tell.
    is_measured: bool = False  # Whether it has passed `refuse_sparse`.


def cell_name(row: int, column: int) -> str:
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"{letters}{row + 1}"


def refuse_sparse(label: str, sheet: str, last_row: int, last_column: int, filled: int) -> None:
    if (last_row + 1) * (last_column + 1) > max(_SMALL_AREA, _MOST_AREA_PER_CELL * filled):
        raise C50Error(
            f"{label}: the sheet {shown(sheet)} has only {filled:,} filled cells, but they reach as far as "
            f"{cell_name(last_row, last_column)}; delete the stray cells, or name another {option('sheet')}"
        )


def markup_reader(content: IO[bytes], label: str) -> Callable[[str], Markup]:
    """A function from a sheet's name to its markup. The binary .xls and .xlsb have none."""
    content.seek(0)
    if content.read(2) == b"PK":
        archive = zipfile.ZipFile(content)
        if "xl/workbook.xml" in archive.namelist():
            return _Xlsx(archive, label).markup
        if "content.xml" in archive.namelist():
            return dict(_ods_sheets(archive, label)).__getitem__
    return lambda _: Markup()


_CELL = rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]+)([0-9]+)")'
_FILLED = re.compile(_CELL + rb"[^>]*+(?<!/)>(?!\s*</)")  # One with only a format is <c/> or <c></c>.
_FORMULA = rb"\s*<(?:\w+:)?f\b[^>]*+>(?:(?<!/>)[^<]*+<[^>]*+>)?+\s*"
_NO_VALUE = rb"(?:<(?:\w+:)?v\s*(?:/>|></(?:\w+:)?v>)\s*)?</(?:\w+:)?c>"
# A formula whose result is the empty text has an empty value too, but says that it is text.
_UNCALCULATED = re.compile(
    _CELL + rb'(?:(?![^>]*t="str")[^>]*+>%b%b|[^>]*+>%b</)' % (_FORMULA, _NO_VALUE, _FORMULA)
)
_FORMULA_VALUE = re.compile(_CELL + rb"[^>]*+>%b<(?:\w+:)?v>([^<]*+)" % _FORMULA)
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row [^>]*?\bhidden="(?:1|true)"[^>]*+>\s*<(?:\w+:)?c ')
_WHOLE = _CELL + rb'(?![^>]*\bt="[^n])(?=[^>]*?\bs="([0-9]+)")?[^>]*+>(?:%b)?\s*<(?:\w+:)?v>' % _FORMULA
_LONG_DIGITS = rb"(-?[0-9]{16,300})<"


class _Xlsx:
    """A sheet's XML is searched by patterns, since parsing it in Python would take as long as openpyxl."""

    def __init__(self, archive: zipfile.ZipFile, label: str) -> None:
        self._archive, self._label = archive, label
        links = self._parsed("xl/_rels/workbook.xml.rels")
        targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
        workbook = self._parsed("xl/workbook.xml")
        self._asks_for_calculation = any(
            settings.get("fullCalcOnLoad") in ("1", "true") for settings in workbook.iterfind("{*}calcPr")
        )
        self._parts = {
            sheet.get("name"): posixpath.normpath(targets[link]).lstrip("/")
            for sheet in workbook.iterfind("{*}sheets/{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id")
        }
        self._widths = self._padded_styles() if "xl/styles.xml" in archive.namelist() else {}

    def _parsed(self, part: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._archive.read(part))

    def _padded_styles(self) -> dict[bytes, int]:
        """A format such as 00000 shows the number 1234 as the code 01234."""
        styles = self._parsed("xl/styles.xml")
        codes = {form.get("numFmtId"): form.get("formatCode", "") for form in styles.iterfind(".//{*}numFmt")}
        used = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
        return {b"%d" % at: len(code) for at, code in enumerate(used) if re.fullmatch("00+", code)}

    def markup(self, sheet: str) -> Markup:
        markup, filled, last_row, letters = Markup(is_measured=True), 0, 0, {b"A"}
        results: list[tuple[bytes, bytes, bytes]] = []
        for block in self._blocks(sheet):
            if b"hidden" in block:
                markup.hidden_rows += len(_HIDDEN_ROW.findall(block))
            if cells := _FILLED.findall(block):
                filled, last_row = filled + len(cells), max(last_row, int(cells[-1][1]) - 1)
                letters.update(column for column, _ in cells)
            if re.search(rb"[<:]f\b", block):
                markup.uncalculated += (_cell(*found) for found in _UNCALCULATED.findall(block))
                results += _FORMULA_VALUE.findall(block) if self._asks_for_calculation else ()
            if self._widths or re.search(rb"v>" + _LONG_DIGITS, block):
                for column, row, style, digits in re.findall(_WHOLE + rb"(-?[0-9]{1,300})<", block):
                    if style in self._widths:
                        markup.exact[_cell(column, row)] = digits.decode().zfill(self._widths[style])
                    elif abs(int(digits)) > MAX_INTEGER:
                        markup.exact[_cell(column, row)] = int(digits)
        if all(value == b"0" for _, _, value in results):  # XlsxWriter stores 0 in place of each result.
            markup.uncalculated += (_cell(column, row) for column, row, _ in results)
        last_column = max(_cell(column, b"1")[1] for column in letters)
        refuse_sparse(self._label, sheet, last_row, last_column, filled)
        return markup

    def _blocks(self, sheet: str) -> Iterator[bytes]:
        """Each ends where a row does."""
        rest = b""
        with self._archive.open(self._parts[sheet]) as part:
            while more := part.read(_BLOCK_BYTES):
                block, _, rest = (rest + more).rpartition(b"row>")
                yield block
        yield rest


def _cell(letters: bytes, number: bytes) -> Cell:
    column = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
    return int(number) - 1, column - 1


_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"


def _ods_sheets(archive: zipfile.ZipFile, label: str) -> Iterator[tuple[str, Markup]]:
    """All at once, since calamine loads every sheet as it opens such a file."""
    markup, row, filled, last = Markup(has_merged=True, is_measured=True), 0, 0, (0, 0)
    with archive.open("content.xml") as part:
        for _, element in ElementTree.iterparse(part):
            if element.tag == f"{_TABLE}table-row":
                height, column = int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
                for cell in element:
                    width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                    if (
                        len(cell)
                        or f"{_OFFICE}value-type" in cell.attrib
                        or f"{_TABLE}formula" in cell.attrib
                    ):
                        filled, last = filled + 1, (row + height - 1, max(last[1], column + width - 1))
                        if height * width > _SMALL_AREA:
                            refuse_sparse(label, "", *last, filled)
                        _note_ods_cell(markup, cell, range(row, row + height), range(column, column + width))
                    column += width
                if element.get(f"{_TABLE}visibility") in ("collapse", "filter") and last[0] >= row:
                    markup.hidden_rows += height
                row += height
                element.clear()
            elif element.tag == f"{_TABLE}table":
                name = element.get(f"{_TABLE}name", "")
                refuse_sparse(label, name, *last, filled)
                yield name, markup
                markup, row, filled, last = Markup(has_merged=True, is_measured=True), 0, 0, (0, 0)


def _note_ods_cell(markup: Markup, cell: ElementTree.Element, rows: range, columns: range) -> None:
    top, left, digits = rows[0], columns[0], cell.get(f"{_OFFICE}value", "")
    height, width = (int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns"))
    if height * width > 1:
        markup.merged.append(((top, left), (top + height - 1, left + width - 1)))
    if f"{_TABLE}formula" in cell.attrib and f"{_OFFICE}value-type" not in cell.attrib and not len(cell):
        markup.uncalculated.append((top, left))
    shown_text = "".join(text for line in cell.iterfind("{*}p") for text in line.itertext())
    exact: int | str
    if cell.get(f"{_CALC}value-type") == "error" or (
        digits and re.fullmatch(f"0+{re.escape(digits)}", shown_text)
    ):
        exact = shown_text
    elif re.fullmatch("-?[0-9]{16,300}", digits):
        exact = int(digits)
    else:
        return
    markup.exact.update(((row, column), exact) for row in rows for column in columns)
