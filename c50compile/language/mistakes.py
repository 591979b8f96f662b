"""What is wrong in a file, and where."""

from collections.abc import Callable
from typing import NamedTuple, ParamSpec, TypeVar

from lark import Token

from c50compile.ir.values import ValueSet

P = ParamSpec("P")
T = TypeVar("T")


class Place(NamedTuple):
    line: int
    column: int


def place_of(token: Token) -> Place:
    return Place(token.line or 1, token.column or 1)


def place_in(text: str, offset: int) -> Place:
    return Place(text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))


class Mistake(Exception):
    """For a fault among a split's branches, `values` are those of its input that show the fault."""

    def __init__(self, where: Token | Place, message: str, values: ValueSet | None = None) -> None:
        super().__init__(message)
        self.place = where if isinstance(where, Place) else place_of(where)
        self.message, self.values = message, values


class AlreadyReported(Exception):
    """A line cannot be read because of a mistake elsewhere."""


class Mistakes:
    """Notes mistakes so that reading can go on. The one that reaches the limit is raised."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.found: list[Mistake] = []

    def add(self, mistake: Mistake) -> None:
        if len(self.found) + 1 >= self.limit:
            raise mistake
        self.found.append(mistake)

    def attempt(self, read: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | None:
        try:
            return read(*args, **kwargs)
        except Mistake as mistake:
            self.add(mistake)
        except AlreadyReported:
            pass
        return None
