"""A committee may stop early only where the members to come cannot change its class."""

import pytest

import c50compile
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.targets.c.backend import CBackend
from c50compile.targets.python.backend import PythonBackend
from c50compile.targets.votes import majorities, safe_leads
from tests.helpers.agreement import assert_agrees

STUMP = """  tree {{
    x{0} <= 0 or x{0} is missing -> {1}
    x{0} > 0 -> {2}
  }}
"""


def stumps(count, classes):
    inputs = "".join(f"input x{at}: number\n" for at in range(count))
    trees = "".join(
        STUMP.format(at, classes[at % 2], classes[(at + 1) % len(classes)]) for at in range(count)
    )
    text = f"c50 1\ntarget y: {', '.join(classes)}\n{inputs}committee vote {{\n{trees}}}\n"
    return c50compile.loads(text).definition


def test_the_bounds_are_those_of_counting_heads():
    plan = lower(stumps(5, "ab"), Outputs())
    leads = [[], [], [("<", -2, 0), (">", 2, 1)], [("<", -1, 0), (">", 1, 1)], []]
    assert safe_leads([tree.route for tree in plan.trees]) == leads
    assert majorities(plan.last) == [None, None, 2, 2, None]


@pytest.mark.parametrize("backend", [PythonBackend(), CBackend("speed")], ids=["python", "c"])
@pytest.mark.parametrize("classes", ["ab", "abc"])
@pytest.mark.parametrize("count", [5, 6])
def test_every_way_that_the_votes_can_fall_ties_included(count, classes, backend):
    rows = [tuple(float(ways >> at & 1) for at in range(count)) for ways in range(2**count)]
    assert_agrees(stumps(count, classes), backend, rows)
