"""The page is opened in a real browser, inside a frame from which driver.html works its controls."""

import html
import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from c50compile.analysis.evaluation import evaluate
from c50compile.analysis.report import page as report
from c50compile.analysis.report.page import notebook_html, report_html
from c50compile.analysis.report.tradeoff import tradeoff
from c50compile.data.table import Dataset, Table
from c50compile.ir.conditions import Compare
from c50compile.ir.model import Definition, Threshold
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.trees import Branch, Leaf, Split, Tree, in_reading_order
from tests.helpers.cli import run
from tests.helpers.engines import require
from tests.helpers.random_models import KINDS, random_model

COLUMN = "<script>document.title='年龄'</script>"
CLASSES = ("<img src=x onerror=alert(1)>", "拒绝")
LEAVES = 2048


def large_model():
    """A balanced tree, in which the leaf for the number n has the cover n + 3."""
    nodes = {}
    for index in range(1, LEAVES):
        depth = index.bit_length()
        cut = (2 * index + 1 - 2**depth) * (LEAVES >> depth) - 1
        sides = (
            Branch(Compare(COLUMN, "<=", cut), 2 * index),
            Branch(Compare(COLUMN, ">", cut), 2 * index + 1),
        )
        nodes[index] = Split(COLUMN, sides)
    for n in range(LEAVES):
        nodes[LEAVES + n] = Leaf(n % 2, (1.0, n + 2.0) if n % 2 else (n + 2.0, 1.0))
    schema = Schema(Target("结果", CLASSES), (Input(COLUMN, Kind.NUMBER),))
    numbers = np.arange(LEAVES, dtype=float)
    dataset = Dataset(Table(schema.inputs, (numbers,), LEAVES), schema.target, (numbers % 4 == 1) * 1.0)
    return Definition(schema, Tree(in_reading_order(nodes, 1))), dataset


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    require(browser, "Chromium")
    folder = tmp_path_factory.mktemp("page")
    (folder / "report.html").write_text(report_html(*large_model()), encoding="utf-8")
    shutil.copy(Path(__file__).with_name("driver.html"), folder)
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    options += ["--allow-file-access-from-files", f"--user-data-dir={folder / 'profile'}", "--dump-dom"]
    result = subprocess.run(
        [browser, *options, (folder / "driver.html").as_uri()], capture_output=True, check=True, timeout=180
    )
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", result.stdout.decode())[1]))


def test_names_and_labels_stay_text(seen):
    assert seen["text"] == [COLUMN, *CLASSES]
    assert (seen["title"], seen["elements"]) == ("Model of 结果", [1, 0])


def test_the_tree_opens_and_closes(seen):
    assert seen["nodes"] == [31, 2 * LEAVES - 1, LEAVES + 1, 3]


def test_rules_can_be_sorted_paged_and_filtered(seen):
    assert seen["first"] == [f"leaf_{LEAVES}", "leaf_1"]
    assert seen["rules"] == [50, 200, 6]


def test_the_slider_tells_precision_and_recall(seen):
    assert seen["tradeoff"] == "precision 0.250, recall 1.000, 100.0% of the rows"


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


@pytest.mark.parametrize("seed", range(2 * len(KINDS)))
def test_every_kind_of_model_has_a_page(seed, probed):
    model = random_model(seed)
    page = report_html(model, probed(model)[1] if seed < len(KINDS) else None)
    assert page.count("<script>") == page.count("</script>") == 1
    assert ('id="results"' in page) == (seed < len(KINDS))
    assert not re.search(r"https?:|url\(|@import", page)
    assert "script>" not in notebook_html(model)


def test_a_page_says_what_it_leaves_out(monkeypatch):
    monkeypatch.setattr(report, "_MOST_NODES", 100)
    monkeypatch.setattr(report, "_MOST_RULES", 48)
    page = report_html(large_model()[0])
    assert page.count("<tr data-depth") == 63
    assert "Only the first 5 levels" in page and "no room for 2,000 more" in page


def test_a_notebook_gets_the_top_of_a_large_tree():
    assert notebook_html(large_model()[0]).count("64 leaves") == 32


def test_the_command_writes_the_page(loans, tmp_path):
    run("report", *loans, "-o", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Results on 6 rows" in page and "<b>33.33%</b>" in page
    assert "castle" not in page
    assert "is an input" in run("report", *loans, "-o", loans[1], status=2).stderr
