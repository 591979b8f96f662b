"""Where rows go, beside where the reference evaluator sends them."""

from collections import defaultdict

import pytest

from c50compile.data.table import Table
from c50compile.ir.reference import Reference
from c50compile.ir.trees import Leaf, Tree
from c50compile.language.parser import parse
from c50compile.scoring import firing, walk
from c50compile.scoring.flow import arrivals
from c50compile.verify.probes import probe_rows
from tests.helpers.random_models import KINDS, random_model


def by_reference(model, row):
    reference, found = Reference(model), {}
    values = reference.named(row)
    for at, part in enumerate(model.parts()):
        if isinstance(part, Tree):
            leaves, _ = reference.leaves_reached(part, values)
            found |= {(at, leaf): share for leaf, share in leaves.items() if share}
            continue
        fired = [line for line, rule in enumerate(part.rules) if reference.holds(rule.condition, values)]
        lines = (fired[:1] if part.mode == "first" else fired) or [len(part.rules)]
        found |= {(at, line): 1 for line in lines}
        if fired and not isinstance(part.otherwise, Leaf):
            break
    return found


def assert_flows_as_the_reference(model, rows):
    found = defaultdict(dict)
    for part, *entries in arrivals(model, Table.from_rows(model.schema.inputs, rows)):
        for row, line, share in zip(*(array.tolist() for array in entries), strict=True):
            found[row][part, line] = share
    for at, row in enumerate(rows):
        assert found[at] == pytest.approx(by_reference(model, row)), row


@pytest.mark.parametrize("kind", KINDS)
def test_rows_arrive_where_the_reference_sends_them(kind):
    model = random_model(3, kind)
    assert_flows_as_the_reference(model, probe_rows(model)[:300])


def test_rules_in_several_bands(monkeypatch):
    monkeypatch.setattr(firing, "_BAND_WORDS", 2)
    rules = "".join(f"  {n} < x <= {n + 70} and z != {n % 7} -> a\n" for n in range(300))
    model = parse(
        f"c50 1\ntarget y: a, b\ninput x: number\ninput z: integer\nrules vote {{\n{rules}  otherwise b\n}}\n"
    )
    assert_flows_as_the_reference(model, [(x / 2, x % 9 or None) for x in range(-3, 750, 5)])


def test_more_arrivals_than_one_stretch_holds():
    branches = "".join(f"  x = {n} -> a (a {n + 1})\n" for n in range(500))
    levels = ", ".join(map(str, range(500)))
    model = parse(f"c50 1\ntarget y: a, b\ninput x: category {levels}\ntree {{\n{branches}}}\n")
    assert_flows_as_the_reference(model, [(None,), (7,)] * (walk._STRETCH // 500 + 9))
