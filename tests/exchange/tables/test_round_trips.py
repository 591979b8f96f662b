"""Models go out as sheets and as DMN, and come back."""

import csv
import io

import openpyxl
import pytest

import c50compile
from c50compile import C50Error
from c50compile.analysis.diff.compare import diff
from c50compile.exchange.exporting import exported
from c50compile.exchange.importing import read_foreign
from c50compile.exchange.tables import flattening
from c50compile.ir.model import Committee
from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from tests.helpers.cli import run
from tests.helpers.random_models import random_model

KINDS = (
    *("tree", "routed tree", "costs", "threshold", "hand-written tree", "first match", "policy"),
    *("regression tree", "regression rules"),
)
FILES = {"m.csv": "table", "m.xlsx": "table", "m.dmn": "dmn"}

LOANS = """c50 2
target decision: approve, decline
input income: number
input region: category north, south, east
input unused: date
missing heaviest

tree {
  income < 20000 -> decline (approve 1, decline 9)
  income >= 20000 {
    home: region = north -> approve (approve 50, decline 2)
    region in {south, east} -> decline (approve 5, decline 7)
  }
}
"""


def back(model, path):
    content = exported(model, FILES[path.name], path.name)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return parse(to_text(read_foreign(path).model))


def assert_alike(model, other):
    difference = diff(model, other, decisions=True)
    assert difference.is_complete and not difference.found, str(difference)
    assert other.schema.target == model.schema.target


def can_go_out(model):
    is_soft = any(getattr(node, "soft", None) for node in getattr(model.last, "nodes", ()))
    return not (is_soft or isinstance(model.last, Committee) or any(s.mode == "vote" for s in model.stages))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", FILES)
def test_random_models_come_back_alike(kind, name, tmp_path):
    models = list(filter(can_go_out, (random_model(seed, kind) for seed in range(8))))
    assert models
    for model in models:
        assert_alike(model, back(model, tmp_path / name))


def test_the_sheet_says_where_missing_and_unseen_values_go():
    assert list(csv.reader(io.StringIO(exported(parse(LOANS), "table")))) == [
        ["hit policy: unique", "rule", "income", "region", "decision", "note"],
        ["type", "", "number", 'category "north", "south", "east"', 'outcome "approve", "decline"', ""],
        ["1", "", "< 20000", "-", '"decline"', "10 training rows"],
        ["2", "home", ">= 20000, null", 'not("south", "east")', '"approve"', "52 training rows"],
        ["3", "", ">= 20000, null", '"south", "east"', '"decline"', "12 training rows"],
    ]


def test_an_edit_in_a_workbook_shows_in_diff_and_half_an_edit_is_caught(tmp_path):
    old, sheet, new = (tmp_path / name for name in ("old.c50", "rules.xlsx", "new.c50"))
    old.write_text(LOANS)
    run("emit", old, "-o", sheet)
    book = openpyxl.load_workbook(sheet)
    book.active["C3"] = "<25000"
    book.save(sheet)
    assert "row 3 and row 4 both match income = 2" in run("import", sheet, status=2).stderr
    book.active["C4"] = book.active["C5"] = ">=25000, null"
    book.save(sheet)
    run("import", sheet, "-o", new)
    run("check", new, "--strict")
    assert "20000 <= income < 25000" in run("diff", old, new, "--decisions", status=1).stdout


def test_users_text_is_never_a_formula(tmp_path):
    model = parse(
        'c50 2\ntarget "=A1": "=1+1", "@x"\ninput "+cmd": category "-2+3", b\ninput note: integer\n'
        "rules first {\n"
        ' "=B2": "+cmd" = "-2+3" and note in {-5, -3} -> "=1+1"  # =SUM(A1)\n otherwise "@x"\n}'
    )
    for name in FILES:
        returned = back(model, tmp_path / name)
        assert_alike(model, returned)
        assert returned.rule_reasons == (("=B2",),)
        assert returned.body.rules[0].source.comments == ("# =SUM(A1)",)
    cells = [cell for row in csv.reader((tmp_path / "m.csv").read_text().splitlines()) for cell in row]
    assert not [cell for cell in cells if cell != "-" and cell.startswith(("=", "+", "-", "@"))]
    rows = openpyxl.load_workbook(tmp_path / "m.xlsx").active.iter_rows()
    assert {cell.data_type for row in rows for cell in row if cell.value} == {"s"}


@pytest.mark.parametrize("name", FILES)
def test_infinities_and_alternatives_come_back(name, tmp_path):
    model = parse(
        "c50 2\ntarget y: a, b, c\ninput x: number\ninput z: float32\nrules first {\n"
        " either: x = inf or z = -inf -> a\n"
        " -inf < x < 1e-9 and z != 0.1 -> b\n x < inf -> a\n otherwise c\n}"
    )
    returned = back(model, tmp_path / name)
    assert_alike(model, returned)
    assert returned.rule_reasons[0][0] == "either"


def test_a_sheet_keeps_derived_inputs_and_dmn_refuses_them(tmp_path):
    model = parse(
        "c50 2\ntarget y: a, b\ninput debt: number\ninput income: number\nderive ratio = debt / income\n"
        "rules first {\n ratio > 0.45 -> a\n otherwise b\n}"
    )
    assert back(model, tmp_path / "m.csv") == model
    with pytest.raises(C50Error, match='"ratio" in decimals'):
        exported(model, "dmn")


@pytest.mark.parametrize(
    ("kind", "reason"), [("forest", "combines"), ("voting rules", "vote"), ("soft tree", "soft cuts")]
)
def test_other_kinds_are_refused(kind, reason):
    with pytest.raises(C50Error, match=reason):
        exported(random_model(0, kind), "table")


def test_a_decide_block_is_not_dropped():
    with pytest.raises(C50Error, match="decide"):
        exported(parse(LOANS + "decide go, stop {\n income > 5 -> go\n otherwise stop\n}"), "dmn")


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(flattening, "MAX_TABLE_ROWS", 3)
    with pytest.raises(C50Error, match="more than 3 rows; write `missing heaviest`"):
        exported(parse(LOANS.replace("heaviest", "blend")), "table")


def test_from_python(tmp_path):
    model = c50compile.loads(LOANS)
    assert model.to_dmn(tmp_path / "m.dmn") == (tmp_path / "m.dmn").read_text()
    assert_alike(model.definition, c50compile.from_dmn(tmp_path / "m.dmn").definition)
