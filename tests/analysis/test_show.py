import csv
import io
import json
import shutil
import subprocess
from collections import Counter
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from c50compile.analysis.show.listing import leaf_conditions, list_rules
from c50compile.analysis.show.pictures import to_dot, to_svg
from c50compile.analysis.show.summary import outline_text, summarise
from c50compile.data.reading import read_table
from c50compile.exchange.c50.model import read_c50_model
from c50compile.ir.model import Committee, Ruleset
from c50compile.ir.reference import Reference
from c50compile.ir.trees import Leaf, Tree
from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from tests.helpers.cli import PENGUINS, ROOT, run
from tests.helpers.engines import require
from tests.helpers.random_models import KINDS, random_model
from tests.helpers.scored_models import SCORED_KINDS, scored_model

MODELS = ROOT / "tests" / "exchange" / "c50" / "models"
SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = r"""c50 1
target "<script>": "=1+1", "a\\n\"&amp;</text>"
input "年龄\u0000": number
tree {
  "年龄\u0000" <= 1 or "年龄\u0000" is missing -> "=1+1"
  else -> "a\\n\"&amp;</text>"
}
"""


def test_the_summary_has_the_size_and_usage_from_counts(loans):
    summary = json.loads(run("show", loans[0], "--json").stdout)
    assert [summary[key] for key in ("leaves", "rules", "conditions", "members")] == [4, 1, 2, 1]
    usage = [(input["input"], input["tests"], input["usage"]) for input in summary["inputs"]]
    assert usage == [("income", 3, 1), ("home", 2, 0.4), ("unused", 0, 0)]


def test_the_text_has_every_id(loans):
    text = " ".join(run("show", loans[0]).stdout.split())
    assert "no_home home is missing and income < 5 -> decline" in text
    assert "split_2 income <= 30 (cover 40, 77.5% decline)" in text
    assert "leaf_2 income > 10 -> approve (cover 10, confidence 0.800, 20.0% decline, lift 0.59)" in text
    assert "leaf_2" not in run("show", loans[0], "--depth", 2).stdout


@pytest.mark.parametrize(
    ("name", "usage"),
    [
        ("tree.tree", {"flipper_length_mm": 99.42, "bill_length_mm": 63.95, "island": 56.4, "sex": 3.2}),
        ("rules.rules", {"flipper_length_mm": 97.38, "island": 49.42, "bill_length_mm": 39.53, "sex": 29.65}),
    ],
)
def test_usage_on_data_is_what_r_reports(name, usage):
    model = read_c50_model(MODELS / name)
    measured = summarise(model, read_table(PENGUINS, model.schema)).usage
    assert {each.input: round(100 * each.usage, 2) for each in measured if each.tests} == usage


def test_the_table_measures_rules_and_leaves_on_data(loans):
    records = {record["id"]: record for record in json.loads(run("show", *loans, "--rules", "--json").stdout)}
    assert list(records) == ["no_home", "leaf_1", "leaf_2", "leaf_3", "leaf_4"]
    # Two rows arrive whole, and half of the one with an unseen home.
    assert records["leaf_2"] == {
        "id": "leaf_2",
        "condition": "10 < income <= 30 and home in {own, boat}",
        "class": "approve",
        "cover": 10,
        "confidence": 0.8,
        "event_rate": 0.2,
        "lift": pytest.approx(0.2 / 0.34),
        "coverage": pytest.approx(2.5 / 6),
        "precision": 0.4,
        "recall": 0.5,
        "observed_rate": 0.6,
        "observed_lift": pytest.approx(0.9),
    }
    assert (records["no_home"]["cover"], records["no_home"]["recall"]) == (None, 0.25)
    assert (records["leaf_1"]["coverage"], records["leaf_1"]["precision"]) == (0, None)


@pytest.mark.parametrize("seed", range(3 * len(KINDS)))
def test_coverage_is_where_the_reference_sends_the_rows(seed, probed):
    model = random_model(seed)
    (rows, dataset), reference, expected = probed(model), Reference(model), Counter()

    def follow(body, ids, member, values):
        if isinstance(body, Tree):
            for leaf, share in reference.leaves_reached(body, values)[0].items():
                expected[member, body.reasons[leaf]] += share
            return True
        fired = [
            id for id, rule in zip(ids, body.rules, strict=True) if reference.holds(rule.condition, values)
        ]
        default = [body.otherwise.name or "default"] if isinstance(body.otherwise, Leaf) else []
        expected.update((member, id) for id in fired[: 1 if body.mode == "first" else None] or default)
        return fired

    for values in map(reference.named, rows):
        if not any(
            follow(*stage, None, values) for stage in zip(model.stages, model.rule_reasons, strict=True)
        ):
            members = model.last.members if isinstance(model.last, Committee) else ()
            for number, body in enumerate(members, 1):
                rules = body.rules if isinstance(body, Ruleset) else ()
                follow(body, [rule.name or f"rule_{n}" for n, rule in enumerate(rules, 1)], number, values)
            if isinstance(model.last, Tree):
                follow(model.last, (), None, values)

    listing = list_rules(model, dataset)
    found = {
        (r.get("member"), r["id"]): r["coverage"] * len(rows) for r in listing.records() if r["coverage"]
    }
    assert found == pytest.approx(+expected)
    assert len(str(listing).splitlines()) == len(listing) + 1
    assert f"{summarise(model, dataset.table)}{outline_text(model)}".replace("\n", "").isprintable()


@pytest.mark.parametrize("seed", range(12))
def test_a_leafs_condition_holds_for_the_rows_that_reach_it(seed, probed):
    model = random_model(seed, "hand-written tree")
    header = to_text(model).partition("\ntree")[0]
    answer = to_text(replace(model, body=Ruleset((), Leaf(0)))).split("otherwise ")[-1].splitlines()[0]
    conditions = dict(leaf_conditions(model, model.body))
    lines = "".join(f"{condition} -> {answer}\n" for condition in conditions.values())
    rules, reference = (
        parse(f"{header}\nrules first {{\n{lines}otherwise {answer}\n}}\n").body.rules,
        Reference(model),
    )
    fired = 0
    for values in map(reference.named, probed(model)[0]):
        holding = [
            leaf
            for leaf, rule in zip(conditions, rules, strict=True)
            if reference.holds(rule.condition, values)
        ]
        is_familiar = all(not i.levels or values[i.name] in (None, *i.levels) for i in model.schema.inputs)
        if holding or is_familiar:
            assert holding == list(reference.leaves_reached(model.body, values)[0])
            fired += 1
    assert fired


def test_a_threshold_shows_in_the_classes_of_leaves(loans):
    model = parse(loans[0].read_text().replace("rules first", "threshold decline >= 0.15\nrules first"))
    assert [(r["class"], r["confidence"]) for r in list_rules(model).records()[2::2]] == [
        ("decline", 0.2),
        ("approve", 0.95),
    ]


def test_the_table_as_csv_and_as_frames(tmp_path):
    (tmp_path / "m.c50").write_text(AWKWARD, encoding="utf-8")
    run("show", tmp_path / "m.c50", "-o", tmp_path / "rules.csv")
    assert next(csv.DictReader(io.StringIO((tmp_path / "rules.csv").read_text("utf-8"))))["class"] == "'=1+1"
    listing = list_rules(parse(AWKWARD))
    assert listing.to_pandas()["class"].tolist()[0] == listing.to_polars()["class"][0] == "=1+1"


def test_svg_is_well_formed_and_keeps_text_as_text():
    texts = [element.text for element in ElementTree.fromstring(to_svg(parse(AWKWARD))).iter(f"{SVG}text")]
    assert 'a\\n"&amp;</text>' in texts


def test_graphviz_draws_the_same_labels():
    require(shutil.which("dot"), "Graphviz")
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=to_dot(parse(AWKWARD)).encode(), capture_output=True, check=True
    )
    texts = [element.text for element in ElementTree.fromstring(drawn.stdout).iter(f"{SVG}text")]
    assert {'a\\n"&amp;</text>', "=1+1", "else", "leaf_2"} <= set(texts)


@pytest.mark.parametrize("seed", range(6))
def test_cards_never_overlap(seed):
    model = random_model(seed, "tree")
    picture = ElementTree.fromstring(to_svg(model))
    boxes = []
    for card in picture.findall(f"{SVG}g[@transform]"):
        x, y = map(int, card.get("transform")[len("translate(") : -1].split())
        frame = card.find(f"{SVG}rect")
        right, bottom = x + int(frame.get("width")), y + int(frame.get("height"))
        assert right <= int(picture.get("width")) and bottom <= int(picture.get("height"))
        assert not any(x < r and left < right and y < b and top < bottom for left, top, r, b in boxes)
        boxes.append((x, y, right, bottom))
    assert len(boxes) == len(model.body.nodes)


def test_the_picture_in_the_manual_is_current(tmp_path):
    run("train", PENGUINS, "--target", "species", "-o", tmp_path / "m.c50")
    assert (
        run("show", tmp_path / "m.c50", "--format", "svg").stdout == (ROOT / "docs" / "tree.svg").read_text()
    )


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("rules.rules", ["--format", "svg"], "rules have no picture"),
        ("boosted.tree", ["--format", "dot"], "--member 1 to 4"),
        ("boosted.tree", ["--member", 5], "no member 5"),
        ("tree.tree", ["--member", 1], "no committee"),
        ("tree.tree", ["--json", "--format", "csv"], "not both"),
        ("tree.tree", ["--rules", "--depth", 1], "--depth has no bearing"),
    ],
)
def test_what_cannot_be_shown_is_refused(model, options, message, tmp_path):
    run("import", MODELS / model, "-o", tmp_path / "m.c50")
    assert message in run("show", tmp_path / "m.c50", *options, status=2).stderr


def test_a_committee_lists_its_members_and_shows_one():
    model = read_c50_model(MODELS / "boosted.tree")
    assert "leaf_1" not in outline_text(model)
    assert "member 2: tree" in outline_text(model, 2)
    assert {record["member"] for record in list_rules(model, member=2).records()} == {2}


RISK = "c50 2\ntarget y: bad, good\ninput x: number\n"
SEGMENTS = "tree {\nx <= 0 -> good (bad 20, good 80)\nx > 0 -> good (bad 30, good 870)\n}"


def figures(text, *columns):
    return [tuple(record[name] for name in columns) for record in list_rules(parse(RISK + text)).records()]


def test_the_riskiest_segment_reads_as_risky():
    assert figures(SEGMENTS, "class", "event_rate", "lift")[0] == ("good", 0.2, 4)
    assert "20.0% bad, lift 4.00" in outline_text(parse(RISK + SEGMENTS))
    assert "100 rows, 20.0% bad" in to_svg(parse(RISK + SEGMENTS))
    assert summarise(parse(RISK + SEGMENTS)).facts()["event"] == "bad, in 5.00% of the training rows"


def test_rates_are_of_rows_whatever_the_class_weights():
    weighted = "tree {\nx <= 0 -> bad (bad 200, good 80)\nx > 0 -> good (bad 300, good 870)\n}"
    assert figures("class weights (bad 10)\n" + weighted, "event_rate", "lift")[0] == (0.2, 4)


def test_rules_give_the_events_rate_and_lift():
    first = "rules first {\nx <= 0 -> good (cover 100, correct 80)\notherwise good (bad 30, good 870)\n}"
    assert figures(first, "event_rate", "lift")[0] == (0.2, 4)
    vote = "event bad\nrules vote {\nx <= 0 -> bad (cover 98, correct 59, lift 12)\notherwise good\n}"
    assert figures(vote, "event_rate", "lift")[0] == pytest.approx((59 / 98, 59 / 98 / 0.05))


def test_costs_turn_a_rule_but_nothing_turns_a_policy():
    rule = "rules first {\nx <= 0 -> good (cover 98, correct 79)\notherwise "
    costs = "costs {\npredicted good, actual bad: 10\n}\n"
    assert figures(costs + rule + "good\n}", "class", "confidence")[0] == ("bad", 0.2)
    policy = f"threshold bad >= 0.1\n{rule}{SEGMENTS}\n}}"
    assert figures(policy, "class") == [("good",), ("bad",), ("good",)]


def test_a_boosted_members_counts_are_weights():
    model = read_c50_model(MODELS / "boosted.tree")
    assert "weight" in list_rules(model).columns and "cover" not in list_rules(model).columns
    assert "cover" not in outline_text(model, 2) and " rows," not in to_dot(model, 2)
    assert "weight" in to_dot(model, 2)


def test_a_scorecard_is_shown_with_its_formula_and_decision():
    model = parse(
        RISK + "event bad\nderive half = x / 2\ndecide yes, no {\nscore < 590 -> no\notherwise yes\n}\n"
        "sum points (base 600, odds 50, double 20) {\nstart 580\n"
        "tree {\nhalf <= 1 -> -5 (cover 3)\nhalf > 1 -> 30 (cover 7)\n}\n}"
    )
    text = " ".join(f"{summarise(model)} {outline_text(model)}".split())
    for words in (
        "derive half x / 2",
        "against bad are 50 to 1",
        "half > 1 30 7",
        "rule_1 score < 590 -> no",
    ):
        assert words in text
    assert [(usage.input, usage.usage) for usage in summarise(model).usage] == [("half", 1), ("x", 1)]
    assert [record["points"] for record in list_rules(model).records()] == [-5, 30]


@pytest.mark.parametrize("seed", range(3 * len(SCORED_KINDS)))
def test_scored_models_are_listed_with_the_answers_that_they_give(seed, probed):
    model = scored_model(seed)
    (rows, dataset), reference, classes = probed(model), Reference(model), model.schema.target.classes
    listing = list_rules(model, dataset)
    assert f"{summarise(model, dataset.table)}{outline_text(model)}{listing}".replace("\n", "").isprintable()
    records = {record["id"]: record for record in listing.records() if record.get("member") is None}
    for prediction in map(reference.predict, rows if all(s.mode == "first" for s in model.stages) else ()):
        if classes and (record := records.get(prediction.reason)):
            assert record["class"] == classes[int(prediction.answer)]
            assert record["confidence"] == pytest.approx(prediction.probabilities[int(prediction.answer)])
