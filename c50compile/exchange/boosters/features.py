"""A booster's features as inputs, and its tests of them as branches."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from c50compile.ir.conditions import Condition, In, IsMissing
from c50compile.ir.schema import Input, Kind, Level
from c50compile.ir.values import KNOWN, ValueSet, values_of
from c50compile.ir.wording import condition_for
from c50compile.support.errors import C50Error
from c50compile.support.limits import MAX_INTEGER
from c50compile.support.phrasing import shown


@dataclass(frozen=True)
class Feature:
    """The library sees a value's position among the `categories`, or without them the value itself."""

    input: Input
    categories: tuple[Level | float, ...] | None = None

    def with_codes(self, codes: Collection[int]) -> ValueSet:
        categories = self.categories or ()
        return self.among([categories[code] for code in codes if 0 <= code < len(categories)])

    def among(self, values: Sequence[Level | float]) -> ValueSet:
        return values_of(In(self.input.name, tuple(values)), self.input)

    @cached_property
    def unlisted(self) -> ValueSet:
        """The missing value, and those that have no code, which the library takes for missing."""
        return ~self.among(self.categories or ())


def with_categories(name: str, categories: Sequence[Any], *, is_ordered: bool = False) -> Feature:
    types, kind = set(map(type, categories)), Kind.ORDERED if is_ordered else Kind.CATEGORY
    if types == {bool}:
        return Feature(Input(name, Kind.BOOLEAN), tuple(categories))
    if types <= {int, float}:
        if any(abs(value) > MAX_INTEGER for value in categories):
            raise C50Error(f"a category of {shown(name)} is too large for a number; make them all text")
        if any(value % 1 for value in categories):
            return Feature(Input(name, Kind.NUMBER), tuple(map(float, categories)))
        categories = list(map(int, categories))
    elif types != {str}:
        found = " and ".join(sorted(one.__name__ for one in types))
        raise C50Error(
            f"cannot import the categories of {shown(name)}, which are {found}; make them all text"
        )
    elif "" in categories:
        raise C50Error(
            f'"" is a category of {shown(name)}, but a missing value here; make it NaN, and fit again'
        )
    return Feature(Input(name, kind, tuple(categories)), tuple(categories))


class Way(NamedTuple):
    condition: Condition | None
    is_else: bool = False


@dataclass(frozen=True)
class Test:
    """The values that go left. All others go right."""

    input: Input
    left: ValueSet

    def __post_init__(self) -> None:
        if any(map(math.isnan, self.left.edges)):
            raise ValueError("its cut is NaN")

    @cached_property
    def is_left_first(self) -> bool:
        """A list of categories reads best before the `else` that takes the rest."""
        return not (self.input.kind.has_levels and self.left.has(len(self.input.levels)))

    @cached_property
    def ways(self) -> tuple[Way, Way]:
        """In the order in which they are written."""
        first = self.left if self.is_left_first else ~self.left
        if self.input.kind.has_levels and first & KNOWN:
            rest = Way(None if first.has_missing else IsMissing(self.input.name), is_else=True)
            return Way(condition_for(first, self.input)), rest
        return Way(condition_for(first, self.input)), Way(condition_for(~first, self.input))
