"""From the attributes, values and cuts of a model file to inputs and conditions."""

import math
import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from pathlib import Path

from c50compile.data.c50.items import NOT_APPLICABLE
from c50compile.data.c50.names import Attribute, Form, NamesFile
from c50compile.exchange.c50.formulas import Derivations
from c50compile.exchange.c50.records import Record
from c50compile.ir.conditions import Compare
from c50compile.ir.floats import last_double_of, to_float32
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.wording import shortest_float32
from c50compile.support.errors import LocatedError
from c50compile.support.phrasing import shown

_KINDS: dict[Form, Kind] = {
    "continuous": Kind.FLOAT32,
    "date": Kind.DATE,
    "timestamp": Kind.TIMESTAMP,
    "listed": Kind.CATEGORY,
    "discrete": Kind.CATEGORY,
    "ordered": Kind.ORDERED,
}
_UNSUPPORTED: dict[Form, str] = {
    "formula": "is defined by a formula that is more than + - * / of numbers; make it a column of the data",
    "time": "is a time of day; make it a continuous column of seconds",
}
_DAY_OFFSET = 306  # C5.0 counts days from 1 March of the year 0.
_YEARS_BEFORE_TRAINING = 15  # It counts minutes from 1 June of that year.
_TRAINING_YEAR = re.compile(r"([0-9]{4})-[0-9]{2}-[0-9]{2}$")


class Declarations:
    """What the .names file and the model's header declare. Anything else means that they do not match."""

    def __init__(self, names: NamesFile, header: list[Record]) -> None:
        self.names = names
        self._identity = header[0]
        self._classes = {label: position for position, label in enumerate(names.classes)}
        self._attributes = {a.name: a for a in names.predictors}
        self._values = {a.name: dict.fromkeys(a.values) for a in names.predictors}
        self._derivations = Derivations(names)
        self._tested: set[str] = set()
        self._may_not_apply: set[str] = set()
        self._sides: dict[tuple[str, str], tuple[Compare, Compare]] = {}
        for record in header:
            if "att" in record:
                self._collect_values(record)

    def _collect_values(self, record: Record) -> None:
        name = record.text("att")
        if not any(a.name == name and a.form == "discrete" for a in self.names.attributes):
            raise self.mismatch(record, f"{shown(name)} is not declared as discrete")
        values = [value for listed in record.sets for value in listed]
        if "" in values or len(set(values)) < len(values):
            raise record.error(f"a value of {shown(name)} is empty or listed twice")
        self._values[name] = dict.fromkeys(values)

    def mismatch(self, record: Record, fact: str) -> LocatedError:
        file = Path(self.names.file).name
        return record.error(f"{fact} in {file}; use the .names file that the model was trained with")

    def label(self, record: Record, key: str) -> int:
        if (position := self._classes.get(record.text(key))) is None:
            raise self.mismatch(record, f"there is no class {shown(record.text(key))}")
        return position

    def tested(self, record: Record, *, by_cut: bool) -> Attribute:
        name = record.text("att")
        if (attribute := self._attributes.get(name)) is None:
            raise self.mismatch(record, f"{shown(name)} is not an attribute that can be tested")
        self._tested.add(self.column(attribute))
        if attribute.form in _UNSUPPORTED and self.column(attribute) not in self._derivations.inputs:
            reason = _UNSUPPORTED[attribute.form]
            raise record.error(f"cannot import a test of {shown(name)}, which {reason} and train again")
        if by_cut == _KINDS.get(attribute.form, Kind.NUMBER).has_levels:
            how = "as a number here, but has values" if by_cut else "by its values here, but is a number"
            raise self.mismatch(record, f"{shown(name)} is tested {how}")
        return attribute

    def column(self, attribute: Attribute) -> str:
        return self.names.column(attribute.name)

    def declared(self, attribute: Attribute) -> list[str]:
        return list(self._values[attribute.name])

    def checked(self, record: Record, attribute: Attribute, values: Iterable[str]) -> list[str]:
        distinct = list(dict.fromkeys(values))
        for value in distinct:
            if value != NOT_APPLICABLE and value not in self._values[attribute.name]:
                raise self.mismatch(record, f"{shown(attribute.name)} has no value {shown(value)}")
        return distinct

    def allow_not_applicable(self, attribute: Attribute) -> None:
        self._may_not_apply.add(attribute.name)

    def levels(self, attribute: Attribute) -> tuple[str, ...]:
        declared = self._values[attribute.name]
        extra = attribute.name in self._may_not_apply and NOT_APPLICABLE not in declared
        return (NOT_APPLICABLE, *declared) if extra else tuple(declared)

    def sides(self, record: Record, attribute: Attribute) -> tuple[Compare, Compare]:
        """The conditions for the low and the high side of a record's cut."""
        key = attribute.name, record.text("cut")
        if key not in self._sides:
            self._sides[key] = self._new_sides(record, attribute)
        return self._sides[key]

    def _new_sides(self, record: Record, attribute: Attribute) -> tuple[Compare, Compare]:
        column, cut = self.column(attribute), record.number("cut")
        if attribute.form == "continuous":
            return Compare(column, "<=", _shortest(cut)), Compare(column, ">", _shortest(cut))
        if attribute.form == "formula":  # C5.0 rounds its value to float32, and we keep the double.
            edge = last_double_of(to_float32(cut))
            return Compare(column, "<=", edge), Compare(column, ">", edge)
        last = math.floor(last_double_of(to_float32(cut)))
        try:
            if attribute.form == "date":
                day = date.fromordinal(last - _DAY_OFFSET)
                return Compare(column, "<=", day), Compare(column, ">", day)
            # C5.0 rounds timestamps to the nearest minute, and half a minute up.
            moment = self._first_minute() + timedelta(minutes=last, seconds=30)
        except LocatedError:
            raise
        except (ValueError, OverflowError):
            raise self.mismatch(record, f"the cut is no day, but {shown(attribute.name)} is one") from None
        return Compare(column, "<", moment), Compare(column, ">=", moment)

    def _first_minute(self) -> datetime:
        if (trained := _TRAINING_YEAR.search(self._identity.text("id"))) is None:
            raise self._identity.error(
                "the id must end with the date of training, which timestamps count from"
            )
        return datetime(int(trained[1]) - _YEARS_BEFORE_TRAINING, 6, 1)

    def soft_bounds(self, record: Record, attribute: Attribute) -> tuple[float, float] | None:
        if "low" not in record and "high" not in record:
            return None
        # Written with one digit fewer than the cut, they need not lie on either side of it.
        low, high = to_float32(record.number("low")), to_float32(record.number("high"))
        if low > high:
            raise record.error("low is above high")
        if attribute.form == "timestamp":
            raise record.error(
                f"cannot import a soft threshold on the timestamp {shown(attribute.name)}; "
                "train again with hard thresholds, or with a continuous column"
            )
        if attribute.form in ("continuous", "formula"):
            return _shortest(low), _shortest(high)
        first_day = date(1970, 1, 1).toordinal() + _DAY_OFFSET
        if low <= _DAY_OFFSET or high > date.max.toordinal() + _DAY_OFFSET:
            raise self.mismatch(record, f"low or high is no day, but {shown(attribute.name)} is one")
        return float(round(low) - first_day), float(round(high) - first_day)

    def not_applicable_number(self, record: Record, attribute: Attribute) -> LocatedError:
        return record.error(
            f"cannot import this test of {shown(attribute.name)}, which learned from {NOT_APPLICABLE} among "
            "numbers; write those cells as ?, or give them a column of their own, and train again"
        )

    def schema(self) -> Schema:
        """To be called once the whole model is read, since that can add N/A to an input's levels."""
        needed = self._derivations.needed_for(self._tested)
        self._derivations.warn_of_rounding(self._tested)
        inputs = []
        for attribute in self.names.attributes:
            kind, column = _KINDS.get(attribute.form), self.column(attribute)
            if kind and attribute.name in self._attributes:
                if self.levels(attribute) or not kind.has_levels:
                    inputs.append(Input(column, kind, self.levels(attribute)))
            elif kind and column in needed:  # An excluded attribute can feed a formula.
                inputs.append(Input(column, kind))
        inputs += [input for input in self._derivations.inputs.values() if input.name in needed]
        classes = tuple(map(self.names.label, self.names.classes))
        return Schema(Target(self.names.class_column, classes), tuple(inputs))


def _shortest(number: float) -> float:
    """42.3 where C5.0 writes 42.299999."""
    return shortest_float32(to_float32(number))
