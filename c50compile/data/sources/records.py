"""JSON Lines: one object on each line. A key that an object lacks is a gap."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, TextIO

import numpy as np

from c50compile.data.columns import from_list
from c50compile.data.sources.base import Batch, Source, rows_per_batch
from c50compile.support.errors import C50Error, LocatedError

Record = dict[str, Any]


class JsonLines(Source):
    place = "line"

    def __init__(self, text: TextIO, label: str) -> None:
        """`text` is read twice, since a key may first appear on the last line."""
        self.label, self._text = label, text
        keys: Record = {}
        for _, record in self._records():
            keys.update(record)
        if not keys:
            raise C50Error(f"{label} is empty; it needs an object on each line")
        self._keys = list(keys)
        self.names = [key.strip() for key in keys]

    def _records(self) -> Iterator[tuple[int, Record]]:
        self._text.seek(0)
        for place, line in enumerate(self._text, 1):
            if not line.isspace():
                yield place, self._record(line.removeprefix("\ufeff"), place)

    def _record(self, line: str, place: int) -> Record:
        try:
            record = json.loads(line)
            if "\\u" in line:  # Half of a surrogate pair is no text, and could not be saved.
                json.dumps(record, ensure_ascii=False).encode()
        except (ValueError, RecursionError) as error:
            problem = error.msg if isinstance(error, json.JSONDecodeError) else "it cannot be read"
        else:
            if isinstance(record, dict):
                return record
            problem = "it is not an object"
        raise LocatedError(f"each line must be one whole JSON object, but here: {problem}", self.label, place)

    def batches(self, positions: Sequence[int], copied: Sequence[int] = ()) -> Iterator[Batch]:
        records, size = self._records(), rows_per_batch(4 * len(self.names))
        while numbered := list(islice(records, size)):
            yield self._batch(numbered)

    def _batch(self, numbered: list[tuple[int, Record]]) -> Batch:
        return Batch(
            np.array([place for place, _ in numbered]),
            lambda position: from_list([record.get(self._keys[position]) for _, record in numbered]),
        )
