"""Files are split into the cells, lines and errors that Python's csv module would give."""

import csv
import io
from random import Random

import numpy as np
import pytest

from c50compile.data.columns import Copied
from c50compile.data.options import ReadOptions
from c50compile.data.reading import read_dataset
from c50compile.data.sources import base, delimited
from c50compile.data.spelling import csv_text, text_of
from c50compile.data.texts import Texts
from c50compile.data.writing import csv_chunks
from c50compile.support.errors import C50Error, LocatedError

PLAIN = ["1", "-2.5", "word", "two words", "Zoë", "日本", "#N/A", "", '"a,b"', '"say ""hi"""', "x" * 70]
PLAIN += [' "a,b"', '" a"', " b", '5" nail', '"two\nlines"', '""', "\0", "\u00a0", "「", "a"]
ODD = ['"a" ', '"a"b"c', '"open', "a,b", "\n", "y" * 9000]


def ours(text, separator, positions):
    try:
        source = delimited.Delimited(io.StringIO(text), "table", ["a", "b", "c"], separator)
        with base.all_rows(source, positions) as batch:
            columns = [batch.column(position) for position in positions]
            cells = [[column.texts[row] for row in column.rows] for column in columns]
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
            list(csv.reader(record, strict=len(record) > 1, **dialect))
        except csv.Error:
            return line
        if "".join(row).strip() and row != ["a", "b", "c"]:
            if len(row) != 3:
                return line
            rows.append((line, *(row[position] for position in positions)))
    return rows


@pytest.mark.parametrize("separator", [",", "\t", "、"])
@pytest.mark.parametrize("batch_rows", [1, 7, 100])
def test_cells_are_those_of_the_csv_module(separator, batch_rows, monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_ROWS", 2)
    monkeypatch.setattr(delimited, "rows_per_batch", lambda width: batch_rows)
    monkeypatch.setattr(base, "_BYTES_IN_MEMORY", 2000)
    random = Random(batch_rows)
    for _ in range(60):
        weights = [20] * len(PLAIN) + [random.random() < 0.3 for _ in ODD]
        lines = [",".join(random.choices(PLAIN + ODD, weights, k=3)) for _ in range(30)]
        lines[random.randrange(30)] = random.choice(["a,b,c", ",,", " , ,", "", "\u3000,,,,"])
        text = ("\n".join(["a,b,c", *lines]) + random.choice(["", "\n"])).replace(",", separator)
        case = text, separator, random.sample(range(3), random.randint(1, 3))
        assert ours(*case) == theirs(*case)


def test_a_cell_past_the_limit(saved, monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_ROWS", 2)
    monkeypatch.setattr(delimited, "MAX_CELL_CHARACTERS", limit := 1000)
    previous = csv.field_size_limit(limit)
    try:
        with pytest.raises(C50Error, match="csv:4: a cell is past the limit"):
            read_dataset(saved(f"x,y\n1,a\n2,b\n3,{'c' * 1001}\n"), "y")
    finally:
        csv.field_size_limit(previous)


def test_numbering():
    random = Random(0)
    words = ["".join(random.choices("a\0é", k=random.randrange(20))) for _ in range(3000)]
    distinct, rows = Texts.of(words).numbered()
    assert list(distinct) == list(dict.fromkeys(words))
    assert np.array(list(distinct), object)[rows].tolist() == words
    assert Texts.of(words).numbered_within(len(distinct) - 1) is None


def test_long_columns_that_seldom_repeat(saved, caplog):
    lines = (f"A{n},B{n % 2500},{n / 8 if n % 9 else 'gone'},{n:05},{'ab'[n % 2]}\n" for n in range(5000))
    path = saved("ticket,shop,amount,zip,label\n" + "".join(lines))
    table = read_dataset(path, "label", ReadOptions(na="gone")).table
    assert table.rows() == [(f"B{n % 2500}", n / 8 if n % 9 else None) for n in range(5000)]
    assert '"ticket", "zip" (like an id' in " ".join(caplog.messages)


def test_columns_are_written_as_their_cells_would_be():
    random = Random(0)
    cells = ["".join(random.choices('-+=@1.e ,;"\t\né＝a', k=random.randrange(5))) for _ in range(3000)]
    numbers = [random.choice([0.5, -2.0, 1e-7, 1e22, random.random()]) for _ in cells]
    columns = [Copied(Texts.of(cells), np.arange(len(cells))), np.array(numbers)[:, None]]
    expected = csv_text([["x", "y"], *zip(cells, map(text_of, numbers), strict=True)])
    assert b"".join(csv_chunks(["x", "y"], [columns])).decode() == expected
