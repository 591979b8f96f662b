"""Blocks that NumPy splits give the cells, lines and errors that Python's csv module would."""

import io
from random import Random

import numpy as np
import pytest

from c50compile.data.columns import Copied
from c50compile.data.options import ReadOptions
from c50compile.data.reading import read_dataset
from c50compile.data.sources import base, delimited
from c50compile.data.sources.blocks import Splitter
from c50compile.data.texts import Texts
from c50compile.data.writing import csv_chunks
from c50compile.errors import C50Error

PLAIN = ["1", "-2.5", "word", "two words", "Zoë", "日本", "#N/A", "", '"a,b"', '"say ""hi"""', "x" * 70]
ODD = [' "a,b"', '" a"', '"a" ', " b", '5" nail', '"two\nlines"', '"open', "a,b", "\0", "\n", "y" * 9000]


def outcome(text, positions):
    try:
        source = delimited.Delimited(io.StringIO(text), "table", ["a", "b", "c"], None)
        with base.all_rows(source, positions) as batch:
            columns = [batch.column(position).spelled() for position in positions]
            cells = [[column.texts[row] for row in column.rows] for column in columns]
            return cells, list(batch.places), source.totals_place
    except C50Error as error:
        return str(error)


@pytest.mark.parametrize("seed", range(4))
def test_both_readers_agree(seed, monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_ROWS", 2)
    monkeypatch.setattr(delimited, "rows_per_batch", lambda width: 7)
    monkeypatch.setattr(base, "_CELLS_IN_MEMORY", 20)
    random, cases = Random(seed), []
    for _ in range(100):
        weights = [30] * len(PLAIN) + [random.random() < 0.3 for _ in ODD]
        lines = [",".join(random.choices(PLAIN + ODD, weights, k=3)) for _ in range(30)]
        lines[random.randrange(30)] = random.choice(["a,b,c", ",,", " , ,", "", "Total,1,2", "-,-,-"])
        text = "\n".join(["a,b,c", *lines]) + random.choice(["", "\n"])
        cases.append((text, random.sample(range(3), random.randint(1, 3))))
    outcomes = [outcome(*case) for case in cases]
    monkeypatch.setattr(Splitter, "split", lambda self, text: None)
    assert outcomes == [outcome(*case) for case in cases]


def test_ordinary_lines_need_no_second_reader():
    block = Splitter(["a", "b"], ",", [1]).split("".join(f"1,{cell}\n" for cell in PLAIN))
    cells = ["1", "-2.5", "word", "two words", "Zoë", "日本", "#N/A", "", "a,b", 'say "hi"', "x" * 70]
    assert list(Texts.joining([block.column(0)])) == cells


def test_numbering():
    random = Random(0)
    words = ["".join(random.choices("a\0é", k=random.randrange(20))) for _ in range(3000)]
    distinct, rows = Texts.of(words).numbered()
    assert list(distinct) == list(dict.fromkeys(words))
    assert np.array(list(distinct), object)[rows].tolist() == words
    assert Texts.of(words).numbered(most=len(distinct) - 1) is None


def test_long_columns_that_seldom_repeat(saved, caplog):
    lines = (f"A{n},B{n % 2500},{n / 8 if n % 9 else 'gone'},{n:05},{'ab'[n % 2]}\n" for n in range(5000))
    path = saved("ticket,shop,amount,zip,label\n" + "".join(lines))
    table = read_dataset(path, "label", ReadOptions(na="gone")).table
    assert table.rows() == [(f"B{n % 2500}", n / 8 if n % 9 else None) for n in range(5000)]
    assert '"ticket", "zip" (like an id' in caplog.text


@pytest.mark.parametrize(("cells", "written"), [("-1.5 a-b", "-1.5 a-b"), ("-1.5 -2-3", "-1.5 '-2-3")])
def test_plain_columns_are_written_as_they_are(cells, written):
    column = Copied(Texts.of(cells.split()), np.arange(2))
    assert b"".join(csv_chunks(["x"], [[column]])).decode().split() == ["x", *written.split()]
