"""A cut of a feature, as a test of the raw column that the feature is made from."""

import math
from collections.abc import Collection
from typing import Any

from c50compile import limits
from c50compile.data.wording import shown
from c50compile.errors import C50Error
from c50compile.importers.sklearn.features import Feature, Special
from c50compile.ir.conditions import And, Compare, Condition, In, IsMissing, Or, one_of, or_missing
from c50compile.ir.floats import float32_at_most, last_double_of, to_float32
from c50compile.ir.schema import Input, Kind

Sides = tuple[Condition | None, Condition | None]  # What goes left and what goes right; None if nothing does.


def input_of(name: str, values: Collection[Any], is_quantity: bool) -> Input:
    """`values` are those that the pipeline singles out; `is_quantity` says that the tree cuts the others."""
    types = set(map(type, values))
    if not values:
        return Input(name, Kind.FLOAT32)
    if types == {bool} and not is_quantity:
        return Input(name, Kind.BOOLEAN)
    if len(values) > limits.MAX_LEVELS:
        raise C50Error(
            f"{shown(name)} has {len(values):,} categories, and the limit is {limits.MAX_LEVELS:,}"
        )
    if types <= {int, float, bool} and all(float(value) == value for value in values):
        if is_quantity or any(abs(value) >= limits.MAX_INTEGER or value % 1 for value in values):
            return Input(name, Kind.NUMBER)  # Not float32, since the pipeline compares before it rounds.
        return Input(name, Kind.CATEGORY, tuple(sorted(map(int, values))))
    if "" in values:
        raise C50Error(
            f'the pipeline takes "" in {shown(name)} for a value, but it is a gap here; make it NaN'
        )
    if types != {str} or is_quantity:
        found = " and ".join(sorted(kind.__name__ for kind in types))
        raise C50Error(
            f"cannot import the categories of {shown(name)}, which are {found}; make them all text"
        )
    return Input(name, Kind.CATEGORY, tuple(sorted(values)))


def sides(input: Input, feature: Feature, threshold: float, nan_goes_left: bool) -> Sides:
    def goes_left(value: Any) -> bool:
        return nan_goes_left if value is Special.GAP else to_float32(float(value)) <= threshold

    def usually_left(raw: Any) -> bool:
        return goes_left(raw if feature.rest is Special.ITSELF else feature.rest)

    name = input.name
    left: Condition | None
    right: Condition | None
    if input.kind is Kind.BOOLEAN:
        no, yes = (goes_left(feature.exceptions.get(raw, feature.rest)) for raw in (False, True))
        left, right = _all(name, yes) if no == yes else (Compare(name, "=", yes), Compare(name, "=", no))
    else:
        left, right = (
            _cut(input, threshold) if feature.rest is Special.ITSELF else _all(name, goes_left(feature.rest))
        )
        moved = [raw for raw, value in feature.exceptions.items() if goes_left(value) != usually_left(raw)]
        if moved:
            constant = type(input.levels[0]) if input.levels else float
            to_left = tuple(sorted(constant(raw) for raw in moved if not usually_left(raw)))
            to_right = tuple(sorted(constant(raw) for raw in moved if usually_left(raw)))
            left, right = _amended(name, left, to_left, to_right), _amended(name, right, to_right, to_left)
    if goes_left(feature.gap):
        return IsMissing(name) if left is None else or_missing(name, left), right
    return left, IsMissing(name) if right is None else or_missing(name, right)


def _all(name: str, left: bool) -> Sides:
    known = IsMissing(name, negated=True)
    return (known, None) if left else (None, known)


def _cut(input: Input, threshold: float) -> Sides:
    if threshold == math.inf:  # How scikit-learn parts the gaps from everything else.
        return _all(input.name, left=True)
    cut = float32_at_most(threshold)
    cut = cut if input.kind is Kind.FLOAT32 else last_double_of(cut)
    return Compare(input.name, "<=", cut), Compare(input.name, ">", cut)


def _amended(
    name: str, side: Condition | None, gained: tuple[Any, ...], lost: tuple[Any, ...]
) -> Condition | None:
    if side is not None and lost:
        others = Compare(name, "!=", lost[0]) if len(lost) == 1 else In(name, lost, negated=True)
        side = others if isinstance(side, IsMissing) else And((side, others))
    if not gained:
        return side
    return one_of(name, gained) if side is None else Or((side, one_of(name, gained)))
