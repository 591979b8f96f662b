"""What is wrong in a file."""

from collections.abc import Callable, Collection
from typing import TypeVar, TypeVarTuple

from c50compile.ir.source import Source
from c50compile.ir.values import ValueSet
from c50compile.language.places import Places, Word
from c50compile.support.errors import suggestion

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")

_MOST_COMPARED = 200_000


class Mistake(Exception):
    """For a fault among a split's branches, `values` are those of its input that show the fault."""

    def __init__(self, where: Word | Source | int, message: str, values: ValueSet | None = None) -> None:
        super().__init__(message)
        self.where, self.message, self.values = where, message, values


def refuse(where: Word | Source | int, fault: str | None) -> None:
    """Raise what one of the `requirements` has found, if anything."""
    if fault is not None:
        raise Mistake(where, fault)


class AlreadyReported(Exception):
    """A line cannot be read because of a mistake elsewhere."""


class Mistakes:
    """Notes mistakes so that reading can go on. The one that reaches the limit is raised."""

    def __init__(self, limit: int, places: Places) -> None:
        self.limit, self._places = limit, places
        self.found: list[Mistake] = []
        self.is_strict = True
        self.tolerated: list[Mistake] = []

    def add(self, mistake: Mistake) -> None:
        if len(self.found) + 1 >= self.limit:
            raise mistake
        self.found.append(mistake)

    def add_ambiguity(self, mistake: Mistake | None) -> None:
        """For text that may not mean what it seems to, which an older format let pass."""
        if mistake is not None:
            (self.add if self.is_strict else self.tolerated.append)(mistake)

    def attempt(self, read: Callable[[*Arguments], T], *arguments: *Arguments) -> T | None:
        try:
            return read(*arguments)
        except Mistake as mistake:
            self.add(mistake)
        except AlreadyReported:
            pass
        return None

    def suggestion(self, word: str, known: Collection[str]) -> str:
        """Guessing among thousands of words is slow, so it is done only for the first mistakes."""
        return suggestion(word, known) if len(known) * len(self.found) <= _MOST_COMPARED else ""

    def place(self, where: Word | Source | int) -> Source:
        if isinstance(where, Source):
            return where
        return self._places.of(where.offset if isinstance(where, Word) else where)
