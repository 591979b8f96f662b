import functools
import json
import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import c50compile
from c50compile.analysis.monitor.run import monitor
from c50compile.analysis.scores.groups import plan_to_measure
from c50compile.data.table import Dataset, Table
from tests.helpers.cli import PENGUINS, run
from tests.helpers.loans import POLICY, loans
from tests.helpers.scored_models import SCORED_KINDS, random_rows, scored_model

# Risky enough for C5.0 to find a tree.
borrowers = functools.partial(loans, riskier=2.0, missing=0.3)
EARLIER = borrowers(6000)
LEARNERS = {
    "tree": {},
    "unpruned": {"prune": "none"},
    "blending": {"missing": "blend"},
    "cart": {"algorithm": "cart", "prune": "none", "max_leaves": 12},
    "weighted": {"class_weights": "balanced", "max_leaves": 20},
    "rules": {"rules": True},
    "weighted rules": {"rules": True, "class_weights": "bad:4"},
    "prism": {"algorithm": "prism"},
    "boosted": {"trials": 3},
}
# The rows of POLICY's three leaves, which it counted as 100, 100 and 800.
LEAVES = pd.DataFrame({"income": [2e4, 2e4, 5e4], "debt": [1e3, 1e4, 1e3], "months": 12})
SUM = c50compile.loads("""c50 2
target default: good, bad
input income: number
input debt: number
sum logistic {
  start -3
  tree {
    income <= 44356 -> 0.5 (cover 3000)
    income > 44356 -> -2 (cover 3000)
  }
  tree {
    debt <= 8955 -> -0.6 (cover 3000)
    debt > 8955 -> 0.6 (cover 3000)
  }
}
""")


@functools.cache
def learned(name):
    return c50compile.train(EARLIER, "default", **LEARNERS[name])


def at_leaves(*counts):
    return LEAVES.loc[LEAVES.index.repeat(counts)]


def psi(expected, actual):
    return [(a - e) * math.log(a / e) for e, a in zip(expected, actual, strict=True)]


def test_the_index_by_hand():
    found, terms = POLICY.monitor(at_leaves(200, 300, 500)), psi([0.1, 0.1, 0.8], [0.2, 0.3, 0.5])
    assert [leaf.psi for leaf in found.leaves] == approx(terms)
    assert [band.actual for band in found.bands] == approx([0.3, 0.2, 0.5])
    assert (found.psi, found.leaf_psi) == approx((sum(terms), sum(terms))) and found.drift
    assert [line.rows for line in found.decisions] == [700, 0, 300]
    assert POLICY.monitor(at_leaves(10, 10, 80)).psi == approx(0)


def test_the_command_exits_1_on_drift(tmp_path):
    POLICY.save(model := tmp_path / "m.c50")
    same, moved = (at_leaves(*counts).to_csv(index=False) for counts in ((55, 45, 400), (200, 100, 200)))
    assert run("monitor", model, "-", input=same).stdout.endswith("No drift.\n")
    assert "Drift: the PSI of the score is" in run("monitor", model, "-", input=moved, status=1).stdout
    found = json.loads(run("monitor", model, "-", "--json", input=moved, status=1).stdout)
    assert found["drift"] and found["psi"] == approx(sum(psi([0.1, 0.1, 0.8], [0.4, 0.2, 0.4])))
    run("monitor", model, "-", "--max-psi", 1, input=moved)
    assert "no rows" in run("monitor", model, "-", input="income,debt,months\n", status=2).stderr


@pytest.mark.parametrize("name", LEARNERS)
def test_fresh_samples_of_any_size_have_not_drifted(name):
    for seed, count in enumerate((1, 8, 30, 30, 100, 100, 500, 20_000), 1):
        assert not learned(name).monitor(borrowers(count, seed)).findings
    assert learned(name).monitor(EARLIER).leaf_psi < 0.01
    assert not learned(name).monitor(borrowers(2000, 9), EARLIER).findings


@pytest.mark.parametrize("name", LEARNERS)
def test_a_poorer_population_has(name):
    later = borrowers(2000, 1, poorer=0.7).drop(columns="default").eval("debt = debt * 1.5")
    assert learned(name).monitor(later).drift and learned(name).monitor(later, EARLIER).drift


@pytest.mark.parametrize("name", ["tree", "rules", "boosted", "weighted"])
def test_so_have_the_same_people_who_default_more_often(name):
    later, model = borrowers(4000, 1, riskier=3.0), learned(name)
    found = model.monitor(later)
    assert found.actual_events == (later.default == "bad").sum()
    assert found.expected_events == approx(model.predict_proba(later)[:, 0].sum())
    assert found.psi < 0.02 and ["where the model expects" in text for text in found.findings] == [True]


def test_rows_without_a_label_count_only_in_the_population(caplog):
    later = at_leaves(10, 10, 80).assign(default=["bad"] * 4 + ["good"] * 6 + [None] * 10 + ["open"] * 80)
    found = POLICY.monitor(later)
    assert (found.rows, found.labelled_rows, found.actual_events, found.psi) == (100, 10, 4, approx(0))
    assert [leaf.actual_event_rate for leaf in found.leaves] == [0.4, None, None]
    assert found.decisions[0].event_rate == 0.4 and '"open"' in "\n".join(caplog.messages)


def test_missing_and_unseen_values():
    model, later = learned("cart"), borrowers(1000, 1)
    later.loc[:199, "home"] = "Rent"
    found = model.monitor(later)
    rates = {each.input: (each.missing, each.unseen) for each in found.inputs}
    assert rates["home"] == (0, 0.2) and rates["income"] == (later.income.isna().mean(), None)
    assert '"home" has a category that the model never saw in 20.0% of rows.' in found.findings
    lost = borrowers(1000, 1, missing=1)
    assert '"income" is missing in every row.' in learned("blending").monitor(lost).findings
    assert (
        "was in 31.2%" in learned("blending").monitor(borrowers(1000, 1, missing=0.7), EARLIER).findings[-1]
    )


def test_a_policy_added_by_hand_is_no_drift():
    head, tree = str(learned("cart")).split("tree", 1)
    model = c50compile.loads(f"{head}rules first {{\ndebt > 9000 -> bad\notherwise tree{tree}}}\n")
    assert model.monitor(EARLIER).leaf_psi == approx(0)
    recounted = model.refit(EARLIER).monitor(EARLIER)
    assert recounted.leaf_psi == approx(0, abs=1e-3) and recounted.leaves[0].id == "rule_1"


def test_a_baseline_gives_the_index_of_a_committees_own_score():
    model, later = learned("boosted"), borrowers(3000, 1, poorer=0.3)
    found = model.monitor(later, EARLIER)
    edges = [band.highest for band in found.bands][:0:-1]
    shares = [
        np.bincount(np.searchsorted(edges, model.predict_proba(rows)[:, 0])) / len(rows)
        for rows in (EARLIER, later)
    ]
    assert found.psi == approx(sum(psi(*shares)))
    assert "first member" in model.monitor(later).basis


def test_a_sum_is_watched_in_each_tree():
    later = loans(2000, 1, missing=0)
    assert not SUM.monitor(later).drift
    assert not SUM.monitor(riskier := loans(2000, 2, riskier=2.0, missing=0)).drift
    assert SUM.monitor(riskier, later).drift
    found = SUM.monitor(later.assign(debt=later.debt * 2))
    assert found.drift and max(found.leaves, key=lambda leaf: leaf.psi).member == 2


def test_more_classes_and_regression():
    penguins = pd.read_csv(PENGUINS)
    for target, options in (("species", {}), ("body_mass_g", {"algorithm": "cart", "regression": True})):
        model = c50compile.train(penguins[::2], target, **options)
        assert not model.monitor(penguins[1::2]).drift
        assert model.monitor(penguins[penguins.species == "Gentoo"]).drift


def test_shares_are_no_counts():
    with pytest.raises(c50compile.C50Error, match="no counts"):
        c50compile.loads(str(SUM).replace("cover 3000", "cover 0.5")).monitor(EARLIER)


def test_a_model_without_counts_needs_a_baseline():
    model = c50compile.loads(
        "c50 2\ntarget default: bad, good\ninput debt: number\n"
        "rules first {\ndebt > 9000 -> bad\notherwise good\n}\n"
    )
    with pytest.raises(c50compile.C50Error, match=r"no counts.*refit.*baseline"):
        model.monitor(EARLIER)
    assert model.monitor(EARLIER.assign(debt=EARLIER.debt * 2), EARLIER).drift


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_no_kind_of_model_drifts_from_the_same_rows(kind, seed):
    model = scored_model(seed, kind)
    table = Table.from_rows(model.schema.inputs, random_rows(model, 100))
    labels = np.arange(100.0) % 3 - 1 if model.schema.target.classes else np.full(100, -1.0)
    dataset = Dataset(table, model.schema.target, labels)
    found = monitor(model, dataset, dataset, 0.1, plan_to_measure(model))
    assert (found.psi, found.leaf_psi) == (0, 0) and str(found).endswith("No drift.")
    json.dumps(found.as_dict(), allow_nan=False)
