"""Which sheet of a workbook is read, and that its cells are read as the user sees them."""

import io
from datetime import date, timedelta

import pytest
import xlwt

from tests.data.forms import with_markup, workbook, zipped
from tests.data.interfaces import AMOUNT, learned_rows, predictions, scoring_error, training_error
from tests.helpers.cli import run

DATA = [["income", "family", "y"], [10, 1, "a"], [20, 2, "b"]]
LEARNED = [(10, 1, "a"), (20, 2, "b")]
MEANINGS = {"income": "Yearly pay", "family": "People at home", "y": "Took the offer"}


def kept(saved, content, column):
    lines = run("predict", saved(AMOUNT, "amount.c50"), saved(content), "--keep", column).stdout.splitlines()
    return [line.rpartition(",")[0] for line in lines[1:]]


@pytest.mark.parametrize(
    "notes",
    [
        [*MEANINGS.items(), ("retired", "No longer used")],
        [*MEANINGS.items()][::-1],
        [("Column", "Meaning"), *MEANINGS.items()],
        [DATA[0]],
        [["Read me"], [], ["Exported on Monday"]],
    ],
    ids=["dictionary", "target first", "dictionary with a header", "template", "prose"],
)
def test_a_sheet_about_the_table_is_not_the_table(notes, saved):
    assert learned_rows(saved(workbook(notes=notes, data=DATA))) == LEARNED
    assert learned_rows(saved(workbook(data=DATA, notes=notes))) == LEARNED


def test_two_sheets_with_the_columns_are_named(saved):
    path = saved(workbook(old=[["x", "y"], [1, "a"], [2, "b"]], new=DATA))
    assert 'more than one sheet: "old", "new"; say which, as in --sheet' in training_error(path)
    assert learned_rows(path, sheet="new") == LEARNED
    assert 'did you mean "new"' in training_error(path, sheet="News")


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(state, saved):
    def hide(book):
        book["old"].sheet_state = state

    path = saved(workbook(hide, old=[["amount"], [5]], now=[["amount"], [500]]))
    assert predictions(path) == (["high"], "")
    assert predictions(path, sheet="old")[0] == ["low"]
    path = saved(workbook(hide, old=[["amount"], [5]], now=[["other"], [500]]))
    assert 'the hidden "old"; --sheet reads one' in scoring_error(path)


def test_a_formula_needs_a_stored_value_if_its_column_is_used(saved):
    content = workbook(data=[["base", "amount"], [500, 7], [500, "=A3*2"]])
    assert 'cell B3 of the sheet "data" has no stored value' in scoring_error(saved(content))
    assert "cell B3" in scoring_error(saved(with_markup(content, "<v ?/>|<v></v>", "")))
    assert "cell B3" in scoring_error(saved(with_markup(content, "<f>.*</f>", '<f t="shared" si="0"/>')))
    assert predictions(saved(with_markup(content, "<v ?/>|<v></v>", "<v>1000</v>")))[0] == ["low", "high"]
    assert predictions(saved(with_markup(content, 'r="B3"', 'r="B3" t="str"')))[0] == ["low", "low"]
    assert predictions(saved(workbook(data=[["amount", "twice"], [500, "=A2*2"]])))[0] == ["high"]


def test_zeros_that_stand_in_for_results_are_no_values(saved):
    content = workbook(data=[["base", "amount"], [500, "=A2"], [0, "=A3"]])
    content = with_markup(content, "<v ?/>|<v></v>", "<v>0</v>")
    assert "cell B2" in scoring_error(saved(content))
    assert predictions(saved(with_markup(content, "A2</f><v>0", "A2</f><v>500")))[0] == ["high", "low"]

    def as_saved_by_excel(book):
        book.calculation.fullCalcOnLoad = None

    content = workbook(as_saved_by_excel, data=[["base", "amount"], [0, "=A2"]])
    assert predictions(saved(with_markup(content, "<v ?/>|<v></v>", "<v>0</v>")))[0] == ["low"]


def test_a_name_needs_a_stored_value_too(saved):
    assert "cell B1" in training_error(saved(workbook(data=[["income", '="family"', "y"], *DATA[1:]])))


def test_hidden_rows_are_read_with_a_notice(saved):
    def hide(book):
        book["data"].row_dimensions[2].hidden = book["data"].row_dimensions[9].hidden = True

    answers, notices = predictions(saved(workbook(hide, data=[["amount"], [5], [500]])))
    assert answers == ["low", "high"]
    assert "read 1 hidden or filtered row" in notices


def test_a_small_table_beside_the_data_is_not_part_of_it(saved):
    beside = [[*DATA[0], None, "y", "count"], [*DATA[1], None, "a", 2], DATA[2], *DATA[1:]]
    assert learned_rows(saved(workbook(data=beside))) == LEARNED * 2
    spaced = [[income, None, *rest] for income, *rest in DATA]
    assert learned_rows(saved(workbook(data=spaced))) == LEARNED


def test_errors_are_read_as_in_a_csv_file(saved):
    path = saved(workbook(data=[["base", "amount"], [1, "#DIV/0!"], [1, "#REF!"], [1, "#N/A"], [1, 500]]))
    assert 'has "#DIV/0!" (row 2), "#REF!" (row 3);' in scoring_error(path)
    path = saved(workbook(data=[["base", "amount"], [1, "#DIV/0!"], [1, "#N/A"], [1, 500]]))
    assert predictions(path, na="#DIV/0!")[0] == ["low", "low", "high"]


def test_merged_cells_all_have_the_value(saved):
    def merge(book):
        for cells in ("A1:C1", "A2:A3", "C2:C3", "A4:A5", "A6:A7", "B7:B900"):
            book["data"].merge_cells(cells)

    header = [["Sales"], ["region", "Figures", "y"], [None, "size"]]
    rows = [["north", 1, "a"], [None, 2, "a"], ["south", 3, "b"], [None, 4, "b"]]
    path = saved(workbook(merge, data=header + rows))
    expected = [("north", 1, "a"), ("north", 2, "a"), ("south", 3, "b"), ("south", 4, "b")]
    assert learned_rows(path) == expected


def test_the_decimal_mark_is_for_text_cells_alone(saved):
    path = saved(workbook(data=[["id", "amount"], [1, 12.125], [2, "1.500"]]))
    assert predictions(path, decimal=",")[0] == ["low", "high"]
    assert predictions(path, decimal=".")[0] == ["low", "low"]
    path = saved(workbook(data=[["x", "z", "y"], ["1,5", 1.234, "a"], [2, 3, "b"]]))
    assert learned_rows(path) == learned_rows(path, decimal=",") == [(1.5, 1.234, "a"), (2, 3, "b")]


def test_durations_are_kept_as_they_are_shown(saved):
    rows = [["amount", "took"], [5, timedelta(hours=30)], [5, timedelta(hours=24, seconds=61)]]
    assert kept(saved, workbook(data=rows), "took") == ["30:00:00", "24:01:01"]


def test_no_digit_of_a_code_is_lost(saved):
    def pad(book):
        book["data"]["B4"].number_format = "00000"

    content = workbook(pad, data=[["amount", "code"], [5, 777], [5, "0012"], [5, 1234], [5, 123456789012345]])
    content = with_markup(content, ">777<", ">1234567890123456789<")
    assert kept(saved, content, "code") == ["1234567890123456789", "0012", "01234", "123456789012345"]


@pytest.mark.parametrize("far", ["Z1048576", "XFD1048576"])
def test_a_stray_cell_far_away_is_refused_before_it_takes_the_memory(far, saved):
    def stray(book):
        book["data"][far] = " "

    def format_only(book):
        book["data"][far].number_format = "0.0"

    assert f"as far as {far}; delete" in scoring_error(saved(workbook(stray, data=[["amount"], [500]])))
    assert predictions(saved(workbook(format_only, data=[["amount"], [500]])))[0] == ["high"]


def test_the_old_excel_format(saved):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for column, cells in enumerate(
        [["region"], ["day", date(2024, 1, 2), date(2024, 1, 3)], ["y", "a", "b"]]
    ):
        for row, cell in enumerate(cells):
            sheet.write(row, column, cell, xlwt.easyxf(num_format_str="yyyy-mm-dd"))
    sheet.write_merge(1, 2, 0, 0, "north")
    book.save(content := io.BytesIO())
    expected = [("north", date(2024, 1, 2), "a"), ("north", date(2024, 1, 3), "b")]
    assert learned_rows(saved(content.getvalue())) == expected


def ods(*rows):
    spaces = {
        "office": "urn:oasis:names:tc:opendocument:xmlns:office:1.0",
        "table": "urn:oasis:names:tc:opendocument:xmlns:table:1.0",
        "text": "urn:oasis:names:tc:opendocument:xmlns:text:1.0",
        "calcext": "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0",
    }
    declared = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in spaces.items())
    body = "".join(row if isinstance(row, str) else ods_row(row) for row in rows)
    content = (
        f"<office:document-content {declared}><office:body><office:spreadsheet>"
        f'<table:table table:name="data">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    parts = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content}
    return zipped(parts | {"META-INF/manifest.xml": "<manifest/>"})


def ods_row(cells):
    return f"<table:table-row>{''.join(c if '<' in str(c) else ods_cell(c) for c in cells)}</table:table-row>"


def ods_cell(value, more="", shown=None):
    type = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
    text = f"<text:p>{shown or value}</text:p>"
    return f"<table:table-cell office:value-type={type} {more}>{text}</table:table-cell>"


def test_open_document(saved):
    blank = '<table:table-cell table:number-columns-repeated="1024"/>'
    padding = f'<table:table-row table:number-rows-repeated="1048000">{blank}</table:table-row>'
    merged = [ods_cell("north", 'table:number-rows-spanned="2"'), 5], ["<table:covered-table-cell/>", 500]
    content = ods(["code", "amount"], *merged, [10**18 + 1, 5], [ods_cell(12, shown="0012"), 5], padding)
    assert kept(saved, content, "code") == ["north", "north", str(10**18 + 1), "0012"]
    assert predictions(saved(content))[0] == ["low", "high", "low", "low"]

    error = ods_cell("#DIV/0!", 'office:string-value="" calcext:value-type="error"')
    assert '"#DIV/0!" (row 2)' in scoring_error(saved(ods(["amount"], [error])))
    formula = '<table:table-cell table:formula="of:=1+1"/>'
    assert "cell B2" in scoring_error(saved(ods(["id", "amount"], [1, formula])))
    assert "as far as AMK1048002" in scoring_error(saved(ods(["amount"], padding, [blank, 1])))
