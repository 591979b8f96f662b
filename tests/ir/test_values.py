import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from c50compile.ir.conditions import In
from c50compile.ir.floats import FLOAT32_MAX, float32_at_most, last_double_of, to_float32
from c50compile.ir.schema import Input, Kind
from c50compile.ir.values import ValueSet, exactly, union, values_of

quick = settings(max_examples=300, derandomize=True, database=None, deadline=None)
value_sets = st.builds(
    ValueSet,
    st.sets(st.sampled_from([-math.inf, -2.0, 0.0, 1.0, math.nextafter(1, 2), 5.0])).map(sorted).map(tuple),
    st.booleans(),
    st.booleans(),
)
CODES = [math.nan, -math.inf, -3, -2, -1, 0, 0.5, 1, math.nextafter(1, 2), 2, 5, 6, math.inf]


def members(values):
    return {at for at, code in enumerate(CODES) if values.has(code)}


@quick
@given(value_sets, value_sets, value_sets)
def test_set_operations_match_python_sets(a, b, c):
    assert members(a & b) == members(a) & members(b)
    assert members(a - b) == members(a) - members(b)
    assert members(union([a, b, c])) == members(a) | members(b) | members(c)


@quick
@given(value_sets, value_sets)
def test_equal_sets_are_equal_tuples(a, b):
    assert (a & b) | (a - b) == a
    assert bool(a & b) == bool(members(a) & members(b))


@quick
@given(st.floats(allow_nan=False))
def test_rounding_to_float32_is_numpys(number):
    with np.errstate(over="ignore"):
        assert to_float32(number) == float(np.float32(number))


@quick
@given(st.floats(allow_nan=False, width=32, max_value=FLOAT32_MAX))
def test_the_last_double_of_a_float32(single):
    last = last_double_of(single)
    assert to_float32(last) == single == float32_at_most(last)
    assert to_float32(math.nextafter(last, math.inf)) > single


@pytest.mark.parametrize("size", range(5))
def test_a_set_of_levels_is_the_union_of_its_members(size):
    input = Input("x", Kind.CATEGORY, tuple("abcd"))
    for levels in combinations(input.levels, size):
        members = union(exactly(input, input.encode(level)) for level in levels)
        assert repr(values_of(In("x", levels), input)) == repr(members)
