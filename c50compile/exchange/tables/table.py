"""A decision table as it was read, from a sheet or from DMN."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, NamedTuple

from c50compile.exchange.tables.cells import ANY, CellFault, Constant, UnaryTests
from c50compile.ir.schema import Kind
from c50compile.support.errors import C50Error

HitPolicy = Literal["unique", "first", "any", "priority"]
HIT_POLICIES: tuple[HitPolicy, ...] = ("unique", "first", "any", "priority")


@contextmanager
def reading(place: str) -> Iterator[None]:
    """A place reads as the start of a message: `loans.xlsx, cell B3`."""
    try:
        yield
    except CellFault as fault:
        raise C50Error(f"{place}: {fault}") from None


class Entry(NamedTuple):
    cell: UnaryTests
    place: str


@dataclass(frozen=True)
class TableColumn:
    """An input or the outcome. What the file does not declare is told from the cells."""

    name: str
    place: str  # Of its declaration.
    kind: Kind | None = None
    levels: tuple[Constant, ...] = ()
    is_closed: bool = False  # A value that is not among its levels is a mistake.
    formula: str | None = None
    allowed: UnaryTests = ANY  # DMN gives no answer for any other value, or for null unless it is listed.


@dataclass(frozen=True)
class TableRule:
    title: str  # What messages call it: `row 5`.
    line: int
    entries: tuple[Entry, ...]
    outcome: Constant
    outcome_place: str
    name: str | None = None
    note: str | None = None


@dataclass(frozen=True)
class DecisionTable:
    place: str
    hit_policy: HitPolicy
    columns: tuple[TableColumn, ...]
    outcome: TableColumn
    rules: tuple[TableRule, ...]  # For "priority", already in the order of their outcomes.
    default: TableRule | None = None


def priority(outcome: Constant, listed: tuple[Constant, ...]) -> int:
    """The earlier an outcome is listed, the more it counts."""
    for position, constant in enumerate(listed):
        if constant.value in (outcome.value, outcome.word):
            return position
    return len(listed)
