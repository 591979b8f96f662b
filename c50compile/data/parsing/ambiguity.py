"""Choosing between two ways to read a column: a decimal point or a comma, the day first or the month.

Most values can be read in only one way, and so prove it. Some, such as 1.250 and 01/02/2024, are doubtful.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from c50compile.data.parsing.shapes import Flags
from c50compile.data.table import Floats
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option, shown


class Parsed(NamedTuple):
    """For each text its code, and whether it is a stray: neither a value of the kind wanted, nor missing."""

    codes: Floats
    strays: Flags


class Evidence(NamedTuple):
    """What some texts show. The numbers are positions among them."""

    way: str | None = None  # That which most of the texts that prove one need.
    proof: int = 0
    doubtful: int | None = None

    @classmethod
    def of(cls, ways: Sequence[str], first: Floats, second: Floats) -> "Evidence":
        """From the codes that the texts have in each way, with NaN where they have none."""
        proofs = np.isnan(second) & ~np.isnan(first), np.isnan(first) & ~np.isnan(second)
        differ = (first < second) | (first > second)
        doubtful = int(differ.argmax()) if differ.any() else None
        likelier = int(proofs[1].sum() > proofs[0].sum())
        if not proofs[likelier].any():
            return cls(doubtful=doubtful)
        return cls(ways[likelier], int(proofs[likelier].argmax()), doubtful)


class Cell(NamedTuple):
    column: str
    text: str
    place: str

    def __str__(self) -> str:
        return f"in {shown(self.column)}, {shown(self.text)} ({self.place})"


class Ambiguity:
    """One such choice, for all the columns and batches of a source.

    A doubtful value is read as its input was in training. The values round it can get it refused, by
    proving the other way, but can never make it another value. Only with no such record do they decide.
    """

    def __init__(self, name: str, label: str, meanings: Callable[[str], dict[str, str]]) -> None:
        """`name` is the option that settles it. `meanings` says what a doubtful text is in each way."""
        self._name, self._label, self._meanings = name, label, meanings
        self._proven: dict[int, tuple[str, Cell]] = {}  # By column.
        self._assumed: dict[int, tuple[str, Cell]] = {}
        # By way: doubtful cells that nothing in their own column supports, and a cell that goes against it.
        self.unsupported: dict[str, dict[int, Cell]] = defaultdict(dict)
        self._against: dict[str, Cell] = {}

    def choose(
        self,
        position: int,
        evidence: Evidence,
        record: str | None,
        cell: Callable[[int], Cell],
        guess: Callable[[Cell], str | None],
    ) -> str | None:
        """How to read a batch of a column. `guess` is the last resort for a doubtful cell."""
        if evidence.way is not None and position not in self._proven:
            self._proven[position] = evidence.way, cell(evidence.proof)
            for way in self.unsupported.keys() | {record}:
                if way is not None and way != evidence.way and record in (way, None):
                    self._against.setdefault(way, self._proven[position][1])
        if evidence.doubtful is not None and position not in self._assumed:
            doubt = cell(evidence.doubtful)
            way = record or self.way_of(position) or guess(doubt)
            if way is None:
                raise self._error(doubt)
            self._assumed[position] = way, doubt
            self.unsupported[way][position] = doubt
        if position in self._proven and position in self._assumed:
            (proven, proof), (assumed, doubt) = self._proven[position], self._assumed[position]
            if proven != assumed:
                raise self._error(doubt, proof, record)
            self.unsupported[assumed].pop(position, None)
        for way, proof in self._against.items():
            if doubts := self.unsupported[way]:
                raise self._error(next(iter(doubts.values())), proof, record and way)
        return self.way_of(position) or record

    def way_of(self, position: int) -> str | None:
        """None if nothing in the column so far has depended on it."""
        found = self._proven.get(position) or self._assumed.get(position)
        return None if found is None else found[0]

    def proven_ways(self) -> set[str]:
        return {way for way, _ in self._proven.values()}

    def _error(self, doubt: Cell, proof: Cell | None = None, record: str | None = None) -> C50Error:
        meanings = self._meanings(doubt.text).items()
        choices = " or ".join(f"{meaning} ({option(self._name, way)})" for way, meaning in meanings)
        other = "unlike the training data" if record else "the other way"
        reason = "" if proof is None else f", since {proof} is written {other}"
        return C50Error(f"{self._label}: {doubt} could be {choices}{reason}; say which")


def only(ways: Iterable[str]) -> str | None:
    """The one way, if there is just one."""
    found = list(ways)
    return found[0] if len(found) == 1 else None
