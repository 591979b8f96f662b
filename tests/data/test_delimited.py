"""Files are split into the cells, lines and errors that Python's csv module would give."""

import csv
import io
import re
from random import Random

import pytest

from c50compile.data import arrow
from c50compile.data.options import ReadOptions
from c50compile.data.reading import read_dataset, read_rows
from c50compile.data.sources import base, delimited
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.support.errors import C50Error, LocatedError

PLAIN = ["1", "-2.5", "word", "two words", "Zoë", "日本", "#N/A", "", '"a,b"', '"say ""hi"""', "x" * 70]
PLAIN += [' "a,b"', '" a"', " b", '5" nail', '"two\nlines"', '""', "\0", "\u00a0", "「", "a"]
ODD = ['"a" ', '"a"b"c', '"open', "a,b", "\n", "y" * 9000]


def ours(text, separator, positions):
    try:
        options = ReadOptions(separator=separator, header_row=1, totals="keep")
        source = delimited.Delimited(io.StringIO(text), "table", ["a", "b", "c"], options)
        batch = base.joined(list(source.batches(positions)))
        cells = [map(str.strip, arrow.words(batch.values(position))) for position in positions]
        return list(zip(batch.places, *cells, strict=True))
    except LocatedError as error:
        return error.line


def theirs(text, separator, positions):
    """Each row's line and cells, or the line of the first that is ragged or has a stray quote."""
    lines, rows, start = [*io.StringIO(text), "\n"], [], 0
    dialect = {"delimiter": separator, "skipinitialspace": True}
    for row in (reader := csv.reader(lines, **dialect)):
        record, start = lines[start : reader.line_num], reader.line_num
        line = start - len(record) + 1
        try:
            # Text may follow a closing quote, unless the cell runs over several lines.
            tidied = [re.sub(rf'(^|{separator})"a"(b"c| (?={separator}|$))', r"\1a", part) for part in record]
            list(csv.reader(tidied, strict=len(record) > 1, **dialect))
        except csv.Error:
            return line
        if "".join(row).strip() and [cell.strip() for cell in row] != ["a", "b", "c"]:
            if len(row) != 3:
                return line
            rows.append((line, *(row[position].strip() for position in positions)))
    return rows


@pytest.mark.parametrize("separator", [",", "\t", "、", " "])
@pytest.mark.parametrize("batch_rows", [1, 7, 100])
def test_cells_are_those_of_the_csv_module(separator, batch_rows, monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_ROWS", 2)
    monkeypatch.setattr(delimited, "rows_per_batch", lambda width: batch_rows)
    random = Random(batch_rows)
    for _ in range(60):
        weights = [20] * len(PLAIN) + [random.random() < 0.3 for _ in ODD]
        lines = [",".join(random.choices(PLAIN + ODD, weights, k=3)) for _ in range(30)]
        lines[random.randrange(30)] = random.choice(["a,b,c", ",,", " , ,", "", "\u3000,,,,"])
        text = ("\n".join(["a,b,c", *lines]) + random.choice(["", "\n"])).replace(",", separator)
        case = text, separator, random.sample(range(3), random.randint(1, 3))
        assert ours(*case) == theirs(*case), text


def test_a_cell_past_the_limit(saved, monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_ROWS", 2)
    monkeypatch.setattr(delimited, "MAX_CELL_CHARACTERS", limit := 1000)
    previous = csv.field_size_limit(limit)
    try:
        with pytest.raises(C50Error, match="csv:4: a cell is past the limit"):
            read_dataset(saved(f"x,y\n1,a\n2,b\n3,{'c' * 1001}\n"), "y")
    finally:
        csv.field_size_limit(previous)


def test_a_lone_column_may_have_decimal_commas(saved):
    schema = Schema(Target("y"), (Input("x", Kind.NUMBER),))
    assert read_rows(saved("x\n12,50\n\n3.100,5\n"), schema) == [(12.5,), (None,), (3100.5,)]
    with pytest.raises(C50Error, match="csv:2: this row has 2 cells"):
        read_rows(saved("x\n12,red\n"), schema)


def test_long_columns_that_seldom_repeat(saved, caplog):
    lines = (f"A{n},B{n % 2500},{n / 8 if n % 9 else 'gone'},{n:05},{'ab'[n % 2]}\n" for n in range(5000))
    path = saved("ticket,shop,amount,zip,label\n" + "".join(lines))
    table = read_dataset(path, "label", ReadOptions(na="gone")).table
    assert table.rows() == [(f"B{n % 2500}", n / 8 if n % 9 else None) for n in range(5000)]
    assert '"ticket", "zip" (like an id' in " ".join(caplog.messages)
