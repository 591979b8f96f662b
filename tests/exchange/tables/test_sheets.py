"""Decision tables as people type them."""

import csv
import random
from datetime import date

import openpyxl
import pytest

from c50compile import C50Error
from c50compile.exchange.importing import read_foreign
from c50compile.exchange.tables.cells import CellFault, read_cell
from c50compile.ir.trees import Tree
from c50compile.language.printer import condition_text, to_text
from tests.helpers.cli import PENGUINS, run


@pytest.fixture
def imported(tmp_path):
    def of(*rows, separator=",", **options):
        with open(tmp_path / "t.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=separator).writerows(rows)
        return read_foreign(tmp_path / "t.csv", **options).model

    return of


def condition(imported, cell, **options):
    model = imported(["x", "y"], [cell, "a"], ["-", "b"], **options)
    return condition_text(model.body.rules[0].condition)


CELLS = {
    "< 18": "x < 18",
    " ≥18.5 ": "x >= 18.5",
    "=< −3": "x <= -3",
    "[18..65)": "18 <= x < 65",
    "] 18 .. 65 [": "18 < x < 65",
    "1.5…2.5": "1.5 <= x <= 2.5",
    "< 65 AND >= 18": "18 <= x < 65",
    "> 7%": "x > 0.07",
    "1,2,3": "x in {1, 2, 3}",
    "< 5, > 9, null": "x < 5 or x > 9 or x is missing",
    "'-5, -3": "x in {-5, -3}",
    '"a","b"': "x in {a, b}",
    "“a”, 'b c', New York": 'x in {a, "b c", "New York"}',
    r'"a,b", "say \"x\""': r'x in {"a,b", "say \"x\""}',
    "007, 12": 'x in {"007", "12"}',
    'not("c")': "x != c or x is missing",
    "<> c": "x != c or x is missing",
    'NOT ("c", "d", null)': "x not in {c, d}",
    "not([1..5])": "x < 1 or x > 5",
    "not(null)": "x is not missing",
    "TRUE": "x = true",
    '< date("2024-01-31")': "x < 2024-01-31",
    "[2024-01-01..2024-02-01 12:00)": "2024-01-01T00:00:00 <= x < 2024-02-01T12:00:00",
}
MISTAKES = {
    "[18..": "ends too soon",
    "<< 3": "cannot be read",
    "[65..18]": "runs backward",
    "< 1,5": "more than one way",
    ">= 10,000": "more than one way",
    "18-25": "a test or a category",
    "65+": "a test or a category",
    "a or b": "a test or a category",
    "01/02/2024": "a test or a category",
    "< eighteen": "only numbers and dates have an order",
    "[1..ten]": "has the type number",
    "> 1 and > 2": "a lower and an upper bound",
    "< 2024-02-30": "is no date",
    "#REF!": "a spreadsheet's error",
    "< null": "null has no order",
    "< 1e999": "too large",
    "(" * 100_000: "cannot be read",
}


@pytest.mark.parametrize("cell", CELLS)
def test_a_cell_means(cell, imported):
    assert condition(imported, cell) == CELLS[cell]


@pytest.mark.parametrize("cell", MISTAKES, ids=lambda cell: cell[:12])
def test_a_mistake_names_its_cell(cell, imported):
    with pytest.raises(C50Error, match=f"t.csv, cell A2: .*{MISTAKES[cell]}"):
        condition(imported, cell)


def test_the_decimal_mark_is_never_guessed(imported):
    assert condition(imported, "[1,5..10.000)", decimal=",") == "1.5 <= x < 10000"
    assert condition(imported, "[1.5..10,000)", decimal=".") == "1.5 <= x < 10000"
    assert condition(imported, "< 1.250") == "x < 1.25"
    with pytest.raises(C50Error, match="more than one way"):
        condition(imported, "< 1.250", separator=";")


def test_any_text_is_read_or_refused():
    rng = random.Random(0)
    pieces = [*'"\\,.()[]<>=-%@ \n1a', "..", "not(", "null", " and ", "1e5", "date(", "2024-01-31", r"\ud83d"]
    read = 0
    for _ in range(3000):
        try:
            read_cell("".join(rng.choices(pieces, k=rng.randint(1, 6))), rng.choice(["feel", ",", "unknown"]))
            read += 1
        except CellFault:
            pass
    assert 100 < read < 2900


def test_titles_names_notes_and_two_columns_for_one_input(imported):
    model = imported(
        ["Loan policy"],
        [],
        ["#", "Rule", "age", "age", "Decision", "Comment"],
        [1, "adult", ">= 18", "< 65", "Refer (manual), urgent", "Agreed in\nMarch"],
        [],
        [2, "rest", "", "any", "decline", ""],
    )
    assert to_text(model).endswith(
        'rules first {\n  adult: age >= 18 and age < 65 -> "Refer (manual), urgent"  # Agreed in March\n'
        "  rest: otherwise decline\n}\n"
    )


def test_a_workbook_has_typed_and_merged_cells(tmp_path):
    book = openpyxl.Workbook()
    rows = [["n", "day", "ok", "rate"], [1.125, date(2024, 1, 31), True, 0.1], [None, "-", False, 0.2]]
    for row in (*rows, ["-", "-", "-", 0]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "t.xlsx")
    assert run("import", tmp_path / "t.xlsx", "--decimal", ",").stdout.endswith(
        "  n = 1.125 and day = 2024-01-31 and ok = true -> 0.1\n  n = 1.125 and ok = false -> 0.2\n"
        "  otherwise 0\n}\n"
    )


def test_rows_that_no_rule_matches_get_a_name(imported, caplog):
    model = imported(["age", "fee"], ["< 18", 0], ["> 18", 9.5])
    assert model.schema.target.classes == ("0", "9.5", "no_match") and model.last.answer == 2
    assert "such as age = 18" in "\n".join(caplog.messages) and "makes the other outcomes text" in "\n".join(
        caplog.messages
    )


def test_hit_policies(imported, caplog):
    rows = [[1, "<= 18", "a"], [3, ">= 18, null", "b"]]
    assert imported(["F", "x", "y"], *rows).body.rules[0].answer == 0
    for policy in ("U", "Hit policy: any"):
        with pytest.raises(C50Error, match="row 2 and row 3 both match x = 18, and their outcomes differ"):
            imported([policy, "x", "y"], *rows)
    by_priority = imported(["P", "x", "y"], ["type", "", "outcome b, a"], *rows)
    assert condition_text(by_priority.body.rules[0].condition) == "x >= 18 or x is missing"
    with pytest.raises(C50Error, match="column A: the hit policy must be"):
        imported(["C", "x", "y"], *rows)
    imported(["U", "x", "y"], rows[0], [2, ">= 18, null", "a"])
    assert "both match x = 18. They have the same outcome" in "\n".join(caplog.messages)


def test_an_example_row_shortens_long_names_and_values(imported):
    level = f'"{"v" * 500}"'
    with pytest.raises(C50Error, match=r'both match n{60}\.\.\. = "?v{59,60}\.\.\., and their'):
        imported(["U", "n" * 500, "y"], [1, level, "a"], [2, level, "b"])


def test_a_unique_table_is_a_tree_only_if_it_holds_one(imported):
    assert isinstance(imported(["U", "x", "y"], [1, "< 1", "a"], [2, ">= 1, null", "b"]).body, Tree)
    yes, no = "true", "false, null"
    pinwheel = [[yes, no, "-"], ["-", yes, no], [no, "-", yes], [yes, yes, yes], [no, no, no]]
    model = imported(["U", "p", "q", "r", "y"], *([n, *row, f"c{n}"] for n, row in enumerate(pinwheel, 1)))
    assert len(model.body.rules) == 5 and "no_match" not in model.schema.target.classes


def test_a_misspelled_level_is_caught(imported, caplog):
    with pytest.raises(C50Error, match=r'cell A3: .*did you mean "north"\? .* at .*cell A2'):
        imported(["region", "y"], ["category north, south", "outcome"], ["nroth", "a"], ["-", "b"])
    imported(["region", "y"], ["north", "Refer"], ["-", "refer"])
    assert 'cell B3: "refer" is not the same as "Refer"' in "\n".join(caplog.messages)


def test_the_outcome_can_be_any_column(imported):
    rows = [["y", "rate", "x"], ["a", 1, "< 1"], ["b", 2, "-"]]
    with pytest.raises(C50Error, match=r'cell C2: this rule has "< 1" for an outcome.*target'):
        imported(*rows)
    assert [input.name for input in imported(*rows, target="y", ignore=["rate"]).schema.inputs] == ["x"]


def test_rows_of_data_are_no_decision_table():
    assert "this is a table of data" in run("import", PENGUINS, status=2).stderr
