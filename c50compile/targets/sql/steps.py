"""A model as named steps, whatever the dialect.

The code that writes a model gives each value a name and a step, and gets back a *reference*: a short mark
that stands for the value in later SQL. `Steps.finished` drops what no output needs and orders the rest.
`arranging` then lays the steps out as the dialect can, and spells the references.
"""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from c50compile.targets.sql.layout import CLOSE_REFERENCE, OPEN_REFERENCE, with_parts
from c50compile.targets.sql.spelling import Constant, Spelling

_REFERENCE = re.compile(f"{OPEN_REFERENCE}([0-9]+){CLOSE_REFERENCE}")
_PLAIN_KEY = re.compile(r"[A-Za-z0-9_]+")
_SHORT_PART = 500  # Characters.


class Holds(Enum):
    """The type of a value, for the dialects that must be told it."""

    WHOLE = auto()
    DOUBLE = auto()
    BOOLEAN = auto()
    TEXT = auto()  # An input's, which is compared exactly.
    LABEL = auto()  # Text on its way to an output.
    DATE = auto()
    TIMESTAMP = auto()
    ARRAY = auto()


class Topic(NamedTuple):
    """Values of one topic share a step where they can."""

    name: str
    comment: str


_PARTS = Topic("parts", "Long parts of what follows, set apart so that each can be compiled.")


@dataclass
class StepColumn:
    topic: Topic
    name: str
    value: str
    holds: Holds
    remark: str = ""
    is_users: bool = False  # Whether the name is the user's own, and so may need quotes.
    is_cast: bool = False  # Whether the value has just the type that `holds` stands for.


@dataclass(frozen=True)
class RowChoice:
    """A CASE that chooses a row of constants. If several of them are needed, they are put in a table."""

    topic: Topic  # Its name is the table's.
    key: str  # What a row is called, such as "leaf".
    names: Sequence[str]
    rows: Sequence[Sequence[Constant | None]]
    remarks: Sequence[str]
    case: Callable[[Sequence[str], bool], str]  # From each row's SQL, and whether that is its key.
    rounded: range  # The columns that need not be exact.
    reason: int | None  # The column that names each row.


@dataclass
class Lookup:
    """A table of constants, and the CASE that gives the key of a row's line in it."""

    choice: RowChoice
    case: str
    keys: Sequence[Constant]
    columns: dict[int, int]  # By reference, a position in the choice's rows.
    key_column: int | None  # The position of the column that serves as the key, if one does.


@dataclass
class Step:
    topic: Topic
    columns: dict[int, StepColumn] = field(default_factory=dict)  # By reference.
    lookup: Lookup | None = None
    is_reused: bool = False  # Whether copying its values into their uses would repeat work.


class StepList(NamedTuple):
    steps: list[Step]
    outputs: list[str]
    uses: Counter[int]


def references_in(text: str) -> Iterator[int]:
    return map(int, _REFERENCE.findall(text))


def resolved(text: str, spell: Callable[[int], str]) -> str:
    return _REFERENCE.sub(lambda found: spell(int(found[1])), text)


def holds_of(constants: Sequence[Constant | None]) -> Holds:
    kind = next((type(constant) for constant in constants if constant is not None), int)
    return {str: Holds.LABEL, float: Holds.DOUBLE, bool: Holds.BOOLEAN}.get(kind, Holds.WHOLE)


class Steps:
    def __init__(self, spelling: Spelling) -> None:
        self.spelling, self.dialect = spelling, spelling.dialect
        self._made: list[StepColumn | tuple[RowChoice, int]] = []

    def add(self, topic: Topic, name: str, value: str, holds: Holds = Holds.WHOLE, remark: str = "") -> str:
        return self.add_column(StepColumn(topic, name, value, holds, remark))

    def add_column(self, column: StepColumn) -> str:
        return self._reference(column)

    def named(self, column: StepColumn) -> str:
        """A value that has a name already keeps it."""
        return column.value if _REFERENCE.fullmatch(column.value) else self._reference(column)

    def choose(self, choice: RowChoice) -> list[str]:
        """A reference for each of its columns."""
        return [self._reference((choice, at)) for at in range(len(choice.names))]

    def _reference(self, made: StepColumn | tuple[RowChoice, int]) -> str:
        self._made.append(made)
        return f"{OPEN_REFERENCE}{len(self._made) - 1}{CLOSE_REFERENCE}"

    def finished(self, outputs: Sequence[str], *, with_tables: bool) -> StepList:
        needed, uses = self._needed(outputs, with_tables)
        outputs = list(outputs)
        for at, output in enumerate(outputs):
            found = _REFERENCE.fullmatch(output)
            if found is None or uses[number := int(found[1])] > 1:
                continue
            # A CASE that gives an output needs no name but the output's.
            if isinstance(column := needed.get(number), StepColumn) and self._made[number] is not column:
                outputs[at] = column.value
                del needed[number]
        order = _Order(self.dialect.limits.named, uses)
        for number, item in needed.items():
            if isinstance(item, Lookup):
                item.case = self._hoisted(item.case, order)
                order.add_lookup(item)
            else:
                item.value = self._hoisted(item.value, order)
                order.add(number, item)
        return StepList(order.steps, [self._hoisted(output, order) for output in outputs], uses)

    def _needed(
        self, outputs: Sequence[str], with_tables: bool
    ) -> tuple[dict[int, StepColumn | Lookup], Counter[int]]:
        """A value is made after all that it uses, so one pass backward finds them."""
        uses = Counter(number for output in outputs for number in references_in(output))
        needed: dict[int, StepColumn | Lookup] = {}
        for number, made in reversed(list(enumerate(self._made))):
            found: dict[int, StepColumn | Lookup] = {}
            if isinstance(made, StepColumn):
                found = {number: made} if uses[number] else {}
            elif made[1] == 0:
                choice = made[0]
                wanted = {number + at: at for at in range(len(choice.names)) if uses[number + at]}
                if with_tables and len(wanted) > 1:
                    found = {number: self._lookup(choice, wanted)}
                else:
                    found = {own: self._alone(choice, at) for own, at in reversed(wanted.items())}
            for item in found.values():
                uses.update(references_in(item.value if isinstance(item, StepColumn) else item.case))
            needed |= found
        return dict(reversed(needed.items())), uses

    def _alone(self, choice: RowChoice, at: int) -> StepColumn:
        constants = [row[at] for row in choice.rows]
        value = choice.case(self.spelling.constants(constants), False)
        return StepColumn(choice.topic, f"{choice.key}_{choice.names[at]}", value, holds_of(constants))

    def _lookup(self, choice: RowChoice, wanted: dict[int, int]) -> Lookup:
        """Rows go by number, or by their reasons if those are wanted and no collation could confuse them."""
        reasons = (
            [row[choice.reason] for row in choice.rows]
            if choice.reason in wanted.values() and choice.reason
            else []
        )
        names = [reason for reason in reasons if isinstance(reason, str) and _PLAIN_KEY.fullmatch(reason)]
        if len({name.lower() for name in names}) == len(choice.rows) and not self.spelling.is_terse:
            return Lookup(
                choice, choice.case(self.spelling.constants(names), True), names, wanted, choice.reason
            )
        numbers = itertools.count(1)
        others = itertools.count(0, -1)  # For the rows that give no answer.
        keys = [next(others if row[0] is None else numbers) for row in choice.rows]
        return Lookup(choice, choice.case(self.spelling.constants(keys), True), keys, wanted, None)

    def _hoisted(self, value: str, order: "_Order") -> str:
        if (pattern := self.dialect.staging.hoisted) is None:
            return value

        def hoisted(part: str) -> str:
            if len(part) <= _SHORT_PART:
                return f"({part})"
            column = StepColumn(_PARTS, "part_1", f"({part})", Holds.WHOLE)
            reference = self._reference(column)
            order.add(len(self._made) - 1, column)
            return pattern.format(x=reference)

        return with_parts(value, hoisted)


class _Order:
    """Each value goes in the first step of its topic that follows all the values which it uses."""

    def __init__(self, widest: int, uses: Counter[int]) -> None:
        self.steps: list[Step] = []
        self._widest, self._uses = widest, uses
        self._places: dict[int, int] = {}

    def add(self, number: int, column: StepColumn) -> None:
        earliest = 1 + max((self._places[used] for used in references_in(column.value)), default=-1)
        for place in range(earliest, len(self.steps)):
            step = self.steps[place]
            if step.topic == column.topic and step.lookup is None and len(step.columns) < self._widest:
                break
        else:
            place, step = len(self.steps), Step(column.topic)
            self.steps.append(step)
        step.columns[number], self._places[number] = column, place
        step.is_reused |= self._uses[number] > 1

    def add_lookup(self, lookup: Lookup) -> None:
        self._places |= dict.fromkeys(lookup.columns, len(self.steps))
        self.steps.append(Step(lookup.choice.topic, lookup=lookup))
