import html
import re
from dataclasses import replace

import pytest

import c50compile
from c50compile.analysis.evaluation import evaluate
from c50compile.analysis.report import structure
from c50compile.analysis.report.page import notebook_html, report_html
from c50compile.analysis.report.tradeoff import tradeoff
from c50compile.ir.model import Threshold
from tests.helpers.cli import PENGUINS, run
from tests.helpers.loans import POLICY
from tests.helpers.loans import loans as made_up_loans
from tests.helpers.random_models import KINDS, random_model
from tests.helpers.reported_models import large_model
from tests.helpers.scored_models import SCORED_KINDS, scored_model


def text_of(page, id):
    """The words of a section, table or list."""
    inside = re.search(rf'<(\w+) [^>]*?id="{id}".*?</\1>', page, re.S)[0]
    return " ".join(html.unescape(re.sub("<style>.*?</style>|<.*?>", " ", inside, flags=re.S)).split())


@pytest.mark.parametrize("seed", range(10))
def test_each_point_of_the_curve_is_what_its_threshold_gives(seed, probed):
    model = random_model(seed, "threshold")
    dataset = probed(model)[1]
    curve = tradeoff(model, dataset)
    assert curve.label == model.threshold.label
    for point in curve.points:
        moved = replace(model, threshold=Threshold(curve.label, point.threshold))
        figures = evaluate(moved, dataset).classes[curve.label]
        assert (point.precision, point.recall) == pytest.approx((figures.precision, figures.recall))


@pytest.mark.parametrize("kind", [*KINDS, *SCORED_KINDS])
@pytest.mark.parametrize("seed", range(2))
def test_every_kind_of_model_has_a_page(kind, seed, probed):
    model = (scored_model if kind in SCORED_KINDS else random_model)(seed, kind)
    for dataset in (probed(model)[1], None):
        page = report_html(model, dataset)
        assert page.count("<script>") == page.count("</script>") == 1
        assert ('id="results"' in page) == (dataset is not None)
        assert ('id="decisions"' in page) == (model.decide is not None)
        assert not re.search(r"https?:|url\(|@import|points=\"[^\"]*(nan|inf)", page)
    assert "script>" not in notebook_html(model)


def test_the_figures_are_those_of_evaluate_and_decide():
    data = made_up_loans(3000)
    page, figures = POLICY.report(data), POLICY.evaluate(data)
    results = text_of(page, "results")
    assert f"{figures.auc:.3f} AUC" in results and f"{figures.gini:.3f} Gini" in results
    assert f"{figures.ks:.3f} KS" in results and f"{figures.brier:.4f} Brier" in results
    assert re.findall('<figure id="(.*?)"', page) == ["roc", "gains", "calibration", "tradeoff"]

    def tally(rows):
        events = (data.default[rows] == "bad").sum()
        return f"{rows.sum():,} {rows.mean():.1%} {events:,} {events / rows.sum():.2%}"

    reasons, chances = POLICY.decision_reason(data), POLICY.predict_proba(data)[:, 0]
    assert f"refer {tally(POLICY.decide(data) == 'refer')}" in text_of(page, "outcomes")
    assert f"stretched ratio > 0.6 decline {tally(reasons == 'stretched')}" in text_of(page, "decision-rules")
    assert f"otherwise approve {tally(reasons == 'default')}" in text_of(page, "decision-rules")
    assert f"from 0.2 {tally(chances >= 0.2)} refer" in text_of(page, "decision-bands-1")


def test_derived_inputs_factors_and_class_counts_are_shown():
    page = POLICY.report()
    assert "ratio = debt / income" in text_of(page, "importance")
    assert "income R7" in text_of(page, "factors")
    assert "debt > 9000 good 100 30.0% bad 30, good 70 leaf_2" in text_of(page, "trees")


def test_a_boosted_model_has_weights_and_says_how_members_combine():
    trees = text_of(c50compile.train(PENGUINS, "species", trials=3).report(), "trees")
    assert "each votes for one class" in trees and "weights, not rows" in trees
    assert "weight by class" in trees and "rows by class" not in trees


def test_it_says_that_a_policy_comes_first_and_that_rules_vote():
    model = c50compile.loads("""c50 2
        target y: a, b
        input x: number
        rules first {
          big: x > 9 -> a
          otherwise rules vote {
            x > 1 -> b (cover 9, correct 8)
            x > 2 -> a (cover 5, correct 3)
            otherwise a
          }
        }""")
    rules = text_of(model.report(), "rules")
    assert "Policy rules come first ( big )" in rules and "The rules vote ( rule_2 to rule_3 )" in rules


def test_a_scorecard_lists_its_points_and_all_its_text_stays_text():
    model = c50compile.loads("""c50 2
        target "<q>y": "<q>bad", good
        event "<q>bad"
        input "<q>x": number
        derive "<q>twice" = 2 * "<q>x"
        factor "<q>x" (code "<q>R1", wording "<q>Too low")
        decide "<q>no", yes {
          "<q>low": score < 540 and "<q>twice" < 9 -> "<q>no"
          probability "<q>bad" > 0.9 -> "<q>no"
          otherwise yes
        }
        sum points (base 600, odds 50, double 20) {
          start 560
          tree {
            "<q>x" <= 3 -> -30 (cover 5)
            "<q>x" > 3 -> 35 (cover 6)
          }
        }""")
    page = model.report({"<q>x": [1, 5], "<q>y": ["<q>bad", "good"]})
    assert "<q>" not in page
    assert "<q>x <q>R1 <q>Too low" in text_of(page, "factors")
    assert '1 leaf_1 "<q>x" <= 3 -30 5' in text_of(page, "rule-table")
    assert "under 540 1 50.0% 1 100.00% <q>no 1" in text_of(page, "decisions")


def test_build_says_that_its_page_is_of_the_training_rows(tmp_path):
    run("build", PENGUINS, "--target", "species", "-o", tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "model.c50" in text_of(page, "origin") and "penguins.csv" in text_of(page, "origin")
    assert "The model was trained on these rows" in page


def test_a_long_sum_has_a_short_page():
    tree = "tree {\n x <= 1 -> -0.01 (cover 5)\n x > 1 -> 0.01 (cover 5)\n}\n"
    model = c50compile.loads(f"c50 2\ntarget y: a, b\ninput x: number\nsum logistic {{\n{tree * 500}}}\n")
    page = model.report({"x": [0, 2], "y": ["a", "b"]})
    assert "leaves out 490 more trees" in page and "the log-odds of b" in text_of(page, "trees")
    assert len(page) < 60_000


def test_the_worst_confusions_are_marked():
    branches = "".join(f"x = {label} -> {label}\n" for label in "abc")
    model = c50compile.loads(
        f"c50 2\ntarget y: a, b, c\ninput x: category a, b, c\ntree {{\n{branches}x is missing -> a\n}}"
    )
    page = model.report({"x": [*"a" * 90, *"b" * 20, "c"], "y": [*"a" * 111]})
    assert re.findall(r'class="(worst|wrong)"[^>]*>(\d+)', page) == [("worst", "20"), ("wrong", "1")]
    assert text_of(page, "mistakes").endswith("a b 20 18.0% a c 1 0.9%")


def test_a_page_says_what_it_leaves_out(monkeypatch):
    monkeypatch.setattr(structure, "_MOST_NODES", 100)
    monkeypatch.setattr(structure, "_MOST_RULES", 48)
    page = report_html(large_model()[0])
    assert page.count("<tr data-depth") == 63
    assert "Only the first 5 levels" in page and "no room for 2,000 more" in page


def test_a_notebook_gets_the_top_of_a_large_tree():
    assert notebook_html(large_model()[0]).count("64 leaves") == 32


def test_the_command_writes_a_page_that_names_its_model_and_data(loans, tmp_path):
    run("report", *loans, "-o", tmp_path / "page.html")
    page, origin = (tmp_path / "page.html").read_text(encoding="utf-8"), c50compile.load(loans[0]).fingerprint
    assert f"model m.c50 , fingerprint {origin} data d.csv , 6 rows" in text_of(page, "origin")
    assert "33.33% error" in text_of(page, "results")
    assert "castle" not in page and str(tmp_path) not in page
    assert "is an input" in run("report", *loans, "-o", loans[1], status=2).stderr
