"""The rows that targets are tried on, with the right answers, a batch at a time."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import IO

from c50compile.ir.schema import Row
from c50compile.verify.answer_key import AnswerKey, Expected
from c50compile.verify.probes import Probes
from c50compile.verify.sites import Place

_BATCH_CELLS = 3_000_000  # An engine may plan a large query anew for each batch.


@dataclass(frozen=True)
class KeyedRows:
    """A batch with its right answers: some of the user's rows, and after them perhaps probes."""

    rows: list[Row]
    expected: Expected
    start: int  # How many of the user's rows came before.
    probed: Sequence[Place] = ()  # The test that each probe was made for.

    @property
    def data_count(self) -> int:
        return len(self.rows) - len(self.probed)


class CheckedRows:
    """The first batch has the probes too, which help to tell why a row of the user's went wrong.
    The others wait on the disk, so that a table of any size can be checked, and is read only once."""

    def __init__(
        self, key: AnswerKey, rows: Iterable[Row], probes: Probes, size: int, spool: IO[bytes]
    ) -> None:
        width = len(key.model.schema.given)
        remaining = (row[:width] for row in rows)
        first = [*islice(remaining, size), *probes.rows]
        self.first = KeyedRows(first, key.expected(first), 0, probes.places)
        self.data_count, self.probe_count = self.first.data_count, len(probes.rows)
        self._spool, self._spooled = spool, 0
        while batch := list(islice(remaining, size)):
            task = f"working out the model's answers, from row {self.data_count + 1:,}"
            pickle.dump(KeyedRows(batch, key.expected(batch, task), self.data_count), spool)
            self.data_count += len(batch)
            self._spooled += 1

    def __len__(self) -> int:
        return self.data_count + self.probe_count

    def later(self) -> Iterator[KeyedRows]:
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self._spooled))


@contextmanager
def trial_rows(
    key: AnswerKey, rows: Iterable[Row], probes: Probes, batch_rows: int | None = None
) -> Iterator[CheckedRows]:
    width = len(key.model.schema.inputs) + len(key.model.schema.target.classes) + 1
    size = batch_rows or _BATCH_CELLS // width
    with tempfile.TemporaryFile(prefix="c50compile-") as spool:
        yield CheckedRows(key, rows, probes, size, spool)
