"""The page is opened in a real browser: worked by its controls, printed, and shown on a phone."""

import re
import shutil
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from playwright.sync_api import sync_playwright

import c50compile
from c50compile.analysis.report.page import FileNames, report_html
from tests.helpers.engines import require
from tests.helpers.loans import POLICY, loans
from tests.helpers.reported_models import CLASSES, COLUMN, LEAVES, large_model

pytestmark = pytest.mark.long

LETTERS = [chr(ord("A") + at) for at in range(26)]
RULES = "#rule-table tbody tr"


def letters():
    """Sixty rules for 26 classes, over inputs whose names hold the classes and each other."""
    rules = "".join(f"{'age' if n % 2 else 'wage'} = {n} -> {LETTERS[n % 25]}\n" for n in range(60))
    model = c50compile.loads(
        f"c50 2\ntarget y: {', '.join(LETTERS)}\ninput age: number\ninput wage: number\n"
        f"rules first {{\n{rules}otherwise B\n}}"
    )
    numbers = np.arange(30_000) % 61
    return model, {"age": numbers, "wage": numbers, "y": np.resize(LETTERS, len(numbers))}


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    data = loans(1500, riskier=3.5).rename(
        columns={"income": "income_before_tax_as_stated_on_the_application_form"}
    )
    committee = c50compile.train(data, "default", trials=3, prune="none", min_leaf=4)
    assert len(committee.rules()) > 50
    texts = {
        "large": report_html(*large_model(), FileNames(CLASSES[0], COLUMN)),
        "letters": letters()[0].report(letters()[1]),
        "policy": POLICY.report(loans(2000)),
        "committee": committee.report(data),
    }
    folder = tmp_path_factory.mktemp("pages")
    for name, text in texts.items():
        (folder / f"{name}.html").write_text(text, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    require(program, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def opened(browser, pages: Path):
    page, errors = browser.new_page(), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: errors.append(error))

    def open_page(name, width=1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto((pages / f"{name}.html").as_uri())
        return page

    yield open_page
    page.close()
    assert not errors


def shown(page, rows):
    """The first cell of each row that can be seen."""
    script = "rows => rows.filter(row => row.checkVisibility()).map(row => row.cells[0].textContent)"
    return page.eval_on_selector_all(rows, script)


def printed(page):
    """The text that lies on the paper, without white space, and its least height in points."""
    texts, heights = [], []
    for sheet in pypdfium2.PdfDocument(page.pdf(format="A4")):
        text = sheet.get_textpage()
        texts.append(text.get_text_bounded(30, 36, sheet.get_width() - 30, sheet.get_height() - 36))
        _, low, _, high = text.get_charbox(0, loose=True)
        heights.append(high - low)
    return re.sub(r"\s", "", "".join(texts)), min(heights)


def test_a_large_tree_opens_closes_and_sorts_and_its_names_stay_text(opened):
    page = opened("large")
    assert page.title() == f"{CLASSES[0]}: Model of 结果"
    assert (page.locator("script").count(), page.locator("img, link, iframe, [src]").count()) == (1, 0)
    assert page.locator("#origin b").all_text_contents() == [CLASSES[0], COLUMN]
    assert page.locator("#confusion .label").all_text_contents() == list(CLASSES)
    assert shown(page, "#importance tbody tr") == [f"{COLUMN} number"]

    counts = [len(shown(page, ".tree tbody tr"))]
    for button in ("[data-open=true]", ".test button >> nth=1", "[data-open=false]"):
        page.dispatch_event(button, "click")
        counts.append(len(shown(page, ".tree tbody tr")))
    assert counts == [63, 2 * LEAVES - 1, LEAVES + 1, 3]

    for first in (f"leaf_{LEAVES}", "leaf_1"):
        page.click("#rule-table th >> text='cover'")
        assert shown(page, RULES)[0] == first and len(shown(page, RULES)) == 50
    page.click(".more button")
    assert len(shown(page, RULES)) == 200


def test_the_filter_is_exact(opened):
    page = opened("letters")
    for query, numbers in {
        "A": [1, 26, 51],
        "a": [1, 26, 51],
        "Z": [],
        "rule_1": [1],
        "age": range(2, 61, 2),
        "wage A": [1, 51],
        "wag": range(1, 61, 2),
    }.items():
        page.fill("#rules input", query)
        assert shown(page, RULES) == [f"rule_{n}" for n in numbers], query
    page.select_option("[aria-label=Class]", "C")
    assert shown(page, RULES) == ["rule_3", "rule_53"]
    assert page.inner_text(".filtered") == "2 of 61 have wag in the condition and class C."
    assert "2of61havewag" in printed(page)[0]


def test_a_member_can_be_chosen(opened):
    page = opened("committee")
    page.select_option("[aria-label=Member]", "2")
    assert set(shown(page, RULES)) == {"2"}


def test_the_slider_runs_with_the_chart(opened):
    page, places = opened("policy"), []
    for stop in range(page.locator("#tradeoff .dot").count()):
        page.fill("#tradeoff input", str(stop))
        places.append(page.locator(".chosen").bounding_box()["x"])
    assert len(places) == 3 and places == sorted(set(places))
    assert page.inner_text("#tradeoff output").endswith("recall 1.000, 100.0% of the rows")


def test_after_back_the_controls_and_the_results_agree(opened):
    def state():
        controls = [page.input_value(each) for each in ("#rules input", "#rules select", "#tradeoff input")]
        return controls, shown(page, RULES), page.inner_text("#tradeoff .tools")

    page = opened("policy")
    fresh = state()
    page.fill("#rules input", "leaf_2")
    page.select_option("#rules select", "bad")
    page.fill("#tradeoff input", "2")
    changed = state()
    opened("letters").go_back()
    assert changed != fresh and state() in (fresh, changed)


@pytest.mark.parametrize("name", ["policy", "committee", "letters"])
def test_printing_drops_nothing(opened, name):
    page = opened(name)
    text, height = printed(page)
    cells = page.locator("td, #confusion th, dd, figcaption, .note").all_text_contents()
    assert [cell for cell in cells if re.sub(r"\s", "", cell) not in text] == []
    for row in page.locator("#confusion tbody tr").all_text_contents():
        assert re.sub(r"\s", "", row) in text
    assert height > 6  # It has not been shrunk to fit.


@pytest.mark.parametrize("name", ["policy", "committee", "letters"])
@pytest.mark.parametrize("width", [390, 800, 1280])
def test_nothing_is_cut_off_or_off_the_screen(opened, name, width):
    page = opened(name, width)
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    page.eval_on_selector_all("[data-open=true]", "all => all.forEach(each => each.click())")
    cut_off = """cells => cells.filter(cell => cell.checkVisibility() && (
        cell.getBoundingClientRect().right > innerWidth || cell.scrollWidth > cell.clientWidth + 1
        || cell.scrollHeight > cell.clientHeight + 1)).map(cell => cell.textContent)"""
    # Only a wide confusion matrix may scroll.
    assert page.eval_on_selector_all("td:not(.wide *), dd, figure, .tiles p", cut_off) == []
    assert page.evaluate("document.documentElement.scrollWidth") == width
