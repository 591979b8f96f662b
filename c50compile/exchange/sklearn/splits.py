"""A cut of a feature, as a test of the raw column that the feature is made from."""

import math
from collections.abc import Collection
from typing import Any

from c50compile.exchange.sklearn.features import Feature, Special
from c50compile.ir.conditions import Compare, Condition, In, or_missing
from c50compile.ir.floats import float32_at_most, last_double_of, to_float32
from c50compile.ir.schema import Input, Kind
from c50compile.ir.values import KNOWN, NOTHING, up_to, values_of
from c50compile.ir.wording import condition_for, shortest_float32
from c50compile.support import limits
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import shown

Sides = tuple[Condition | None, Condition | None]  # What goes left and what goes right; None if nothing does.


def input_of(name: str, values: Collection[Any], is_quantity: bool) -> Input:
    """`values` are those that the pipeline singles out; `is_quantity` says that the tree cuts the others."""
    types = set(map(type, values))
    if not values:
        return Input(name, Kind.FLOAT32)
    if types == {bool} and not is_quantity:
        return Input(name, Kind.BOOLEAN)
    if types <= {int, float, bool} and all(float(value) == value for value in values):
        may_be_boolean = types == {float} and set(values) <= {0, 1}  # An imputer makes floats of them.
        if (
            is_quantity
            or may_be_boolean
            or any(abs(value) >= limits.MAX_INTEGER or value % 1 for value in values)
        ):
            return Input(name, Kind.NUMBER)  # Not float32, since the pipeline compares before it rounds.
        return Input(name, Kind.CATEGORY, tuple(sorted(map(int, values))))
    if "" in values:
        raise C50Error(
            f'the pipeline takes "" in {shown(name)} for a value, but it is missing here; make it NaN'
        )
    if types != {str} or is_quantity:
        found = " and ".join(sorted(kind.__name__ for kind in types))
        raise C50Error(
            f"cannot import the categories of {shown(name)}, which are {found}; make them all text"
        )
    return Input(name, Kind.CATEGORY, tuple(sorted(values)))


def sides(input: Input, feature: Feature, threshold: float, nan_goes_left: bool) -> Sides:
    def goes_left(value: Any) -> bool:
        return nan_goes_left if value is Special.MISSING else to_float32(float(value)) <= threshold

    name = input.name
    if feature.rest is not Special.ITSELF:
        left = KNOWN if goes_left(feature.rest) else NOTHING
    elif threshold == math.inf:  # How scikit-learn parts missing values from everything else.
        left = KNOWN
    elif input.kind is Kind.FLOAT32:  # Nearly every split of a forest, so it is written out directly.
        cut = shortest_float32(float32_at_most(threshold))
        low, high = Compare(name, "<=", cut), Compare(name, ">", cut)
        return (or_missing(name, low), high) if goes_left(feature.missing) else (low, or_missing(name, high))
    else:
        left = up_to(input, last_double_of(float32_at_most(threshold)))
    exceptions: dict[bool, list[Any]] = {True: [], False: []}
    for raw, value in feature.exceptions.items():
        exceptions[goes_left(value)].append(raw)
    gained, lost = (values_of(In(name, tuple(raws)), input) for raws in exceptions.values())
    left = ((left | gained) - lost).with_missing(goes_left(feature.missing))
    return (condition_for(left, input) if left else None, condition_for(~left, input) if ~left else None)
