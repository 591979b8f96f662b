"""Long columns of short texts are numbered as integers, which must never change what they hold."""

import numpy as np
import pyarrow as pa
import pytest

from c50compile.data import arrow

SPELLINGS = {
    "one size": ["v0", "v1", "é", "\0a", "a\0"],
    "eight bytes each": ["12345678", "12345679", "02345678"],
    "sizes that average two": ["a", "abc"],
    "short": ["a", "ab", "b", "größe", "12345678", "12345679", " a", ""],
    "with nulls": ["ab", "cd", None],
    "with zero bytes": ["a", "a\0", "\0a", "\0"],
    "nine bytes": ["a", "123456780", "123456781"],
    "nothing": ["", None],
}


@pytest.mark.parametrize("type", [pa.string(), pa.large_string()])
@pytest.mark.parametrize("spellings", SPELLINGS.values(), ids=SPELLINGS)
def test_numbered_texts_keep_every_row(spellings, type):
    texts = pa.array(["first", *spellings * arrow.MANY], type)[1:]
    distinct, rows = arrow.numbered_texts(texts)
    distinct.validate(full=True)
    assert len(distinct) <= len(spellings)
    assert arrow.words(distinct.take(rows)) == arrow.words(texts)


def test_the_bytes_under_a_null_are_not_a_text():
    texts = pa.array(["ab", "cd"] * arrow.MANY)
    validity = pa.py_buffer(np.packbits([True, False] * arrow.MANY, bitorder="little"))
    masked = pa.Array.from_buffers(pa.string(), len(texts), [validity, *texts.buffers()[1:]])
    distinct, rows = arrow.numbered_texts(masked)
    assert distinct.take(rows).to_pylist() == ["ab", None] * arrow.MANY
