"""JSON: an object on each line, or one array of objects. A key that an object lacks is a missing value."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TextIO

import numpy as np

from c50compile.data.names import folded
from c50compile.data.sources.base import RowBatch, RowSource, rows_per_batch
from c50compile.support.errors import C50Error, LocatedError

Record = dict[str, Any]
Numbered = Iterable[tuple[int, Record]]


class JsonRecords(RowSource):
    def __init__(self, records: Callable[[], Numbered], label: str, place: str) -> None:
        """The records are gone through twice, since a key may first appear in the last."""
        self.label, self.place, self._records = label, place, records
        keys: Record = {}
        for _, record in records():
            keys.update(record)
        if not keys:
            raise C50Error(f"{label} is empty; it needs an object for each row")
        self._keys = list(keys)
        self.names = [key.strip() for key in keys]

    def batches(self, positions: Sequence[int]) -> Iterator[RowBatch]:
        records, size = iter(self._records()), rows_per_batch(4 * len(self.names))
        while numbered := list(islice(records, size)):
            yield self._batch(numbered)

    def _batch(self, numbered: list[tuple[int, Record]]) -> RowBatch:
        return RowBatch(
            np.array([place for place, _ in numbered]),
            lambda position: [record.get(self._keys[position]) for _, record in numbered],
        )


def read_json(text: TextIO, label: str, wanted: Collection[str]) -> JsonRecords:
    """`text` can be rewound. An array is held in memory, and lines are not."""
    if not text.read(2**12).lstrip("\ufeff \t\r\n").startswith("["):
        _refuse_one_nested_object(text, label, wanted)
        return JsonRecords(lambda: _lines(text, label), label, "line")
    text.seek(0)
    items = _parsed(text.read(), "this is not valid JSON", label, 1)
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            raise C50Error(
                f'{label}: item {number} is not an object; write each row as {{"name": value, ...}}'
            )
    return JsonRecords(lambda: enumerate(items, 1), label, "item")


def _refuse_one_nested_object(text: TextIO, label: str, wanted: Collection[str]) -> None:
    """As pandas writes a table by default, and as many web services wrap one."""
    first = list(islice(_lines(text, label), 2))
    if len(first) == 1:
        flat = {folded(key) for key, value in first[0][1].items() if not isinstance(value, list | dict)}
        if len(flat) < len(first[0][1]) and flat.isdisjoint(map(folded, wanted)):
            raise C50Error(
                f"{label} is one JSON object that holds others; give an array with an object for each row, "
                'which pandas writes with orient="records"'
            )


def _lines(text: TextIO, label: str) -> Numbered:
    rule = "each line must be one whole JSON object, or the file one array of objects"
    text.seek(0)
    for place, line in enumerate(text, 1):
        if not line.isspace():
            if not isinstance(record := _parsed(line.rstrip(), rule, label, place), dict):
                raise LocatedError(rule, label, place)
            yield place, record


def _parsed(text: str, rule: str, label: str, line: int) -> Any:
    try:
        value = json.loads(text.removeprefix("\ufeff"))
        if "\\u" in text:  # Half of a surrogate pair is no text, and could not be saved.
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise LocatedError(f"{rule} ({error.msg})", label, line + error.lineno - 1) from None
    except (ValueError, RecursionError):
        raise LocatedError(rule, label, line) from None
    return value
