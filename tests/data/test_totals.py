"""A row of totals is one whose numbers are the totals."""

import numpy as np
import pytest

import c50compile
from c50compile.data.reading import read_dataset, read_labelled
from tests.data.forms import workbook, written
from tests.data.interfaces import learned_rows, predictions, scoring_error, training_error

HEADER = ["region", "amount", "y"]
NORTH, SOUTH = [("n", 1.5, 0), ("n", 2.25, 1), ("n", 4, 0)], [("s", 70, 1), ("s", 8, 1)]
DATA = NORTH + SOUTH
TOTAL = ("Total", 85.75, 3)


@pytest.fixture(params=["csv", "xlsx"])
def table(request, saved):
    def table(rows):
        rows = [HEADER, *rows]
        return saved(written(rows) if request.param == "csv" else workbook(data=rows))

    return table


@pytest.mark.parametrize(
    "rows",
    [
        [*DATA, TOTAL],
        [*DATA, TOTAL, ("", "", ""), ("Source: x", "", "")],
        [TOTAL, *DATA],
        [*DATA, ("Total", 86, 3)],
        [*DATA, ("Total", 85.75, 0.6)],
        [*DATA, ("Total", 85.75, 5)],
        [*DATA, ("", 85.75, 3)],
        [*DATA, ("Kokku", 85.75, 3)],
        [*NORTH, ("n Total", 7.75, 1), *SOUTH, ("s Total", 78, 2), ("Grand Total", 85.75, 3)],
        [*NORTH, ("Subtotal", 7.75, 1), *SOUTH],
        [("Total n", 7.75, 1), *NORTH, ("Total s", 78, 2), *SOUTH],
        *([*DATA, (word, 85.75, "")] for word in ("Summe:", "ИТОГО", "合计", "Total général")),
    ],
    ids=lambda rows: "-".join(str(cell) for row in rows if row not in DATA for cell in row),
)
def test_totals_are_left_out(rows, table, caplog):
    path = table(rows)
    dataset = read_dataset(path, "y")
    assert dataset.table.rows() == read_labelled(path, dataset.schema).table.rows() == [r[:2] for r in DATA]
    assert "passed over the totals in" in "\n".join(caplog.messages)


def test_both_interfaces_leave_them_out_unless_told_not_to(table):
    path = table([*DATA, TOTAL])
    assert learned_rows(path) == DATA
    assert learned_rows(path, totals="keep") == [*DATA, TOTAL]


@pytest.mark.parametrize(
    "rows",
    [
        [*DATA, ("Total", 9, 1)],
        [("Shell", 1, 0), ("BP", 2, 0), ("Esso", 3, 0), ("Shell", 7, 1), ("BP", 8, 1), ("Total", 9, 1)],
        [*NORTH, ("Total", 3, 1), *SOUTH, ("Total", 90, 1)],
        [*DATA, ("Total loss", 900, 1)],
        [("n", 1, 0), ("s", 2, 1), ("n", 3, 0), ("s", 6, 0)],
    ],
    ids=["a brand", "the dearest brand", "a brand that recurs", "a phrase", "a sum by chance"],
)
def test_rows_that_only_look_so_are_data(rows, table):
    assert learned_rows(table(rows)) == rows


MEAN, MAX = ("Mean", 17.15, 0.6), ("Max:", 70, 1)


@pytest.mark.parametrize(
    "footer",
    [[MEAN], [TOTAL, MEAN], [MEAN, ("SD", 29.65, 0.55), MAX, TOTAL], [("Count", 5, 5), ("Median", 4, "")]],
    ids=lambda footer: " ".join(row[0] for row in footer),
)
def test_statistics_under_the_table_are_left_out(footer, table):
    assert learned_rows(table([*DATA, *footer])) == DATA


def test_the_name_of_a_statistic_can_be_data(table):
    for rows in ([*DATA, ("Max", 9, 1)], [("Average", 17.15, 1), *DATA, ("Average", 17.15, 1)]):
        assert learned_rows(table(rows)) == rows
    assert "8 could be totals or data" in training_error(table([*DATA, MEAN, ("Max", 9, 1)]))


def test_notes_and_statistics_are_scored_with_a_notice(table):
    assert "s 7, 8 look like totals" in predictions(table([*DATA, TOTAL, ("Mean", 17.15, "")]))[1]
    assert "8 looks like notes" in predictions(table([*DATA, ("", "", ""), ("Source: x", "", "")]))[1]


def test_a_brand_beside_true_totals(table):
    rows = [("Total", 3, 1), *NORTH, ("Total", 5, 0), *SOUTH]
    assert learned_rows(table([*rows, ("Total", 93.75, 4)])) == rows


def test_a_doubt_is_an_error_that_the_option_settles(table):
    path = table([*DATA, stale := ("Total", 120, 1)])
    assert "7 could be totals or data" in training_error(path)
    assert learned_rows(path, totals="drop") == DATA
    assert learned_rows(path, totals="keep") == [*DATA, stale]


def test_the_parts_may_have_been_rounded_and_have_decimal_commas(saved):
    rows = "".join(f"r{n % 2};1.{n}00,3;{'ab'[n % 2]}\n" for n in range(6))
    assert len(learned_rows(saved(f"region;amount;y\n{rows}Gesamt;7.502,0;alle\n"))) == 6


@pytest.mark.parametrize("count", [99, 100, 101, 2000])
def test_subtotals_are_found_all_through_a_long_table(count, saved, small_batches):
    group = "a,1.5,x\nb,2,z\n" * 10 + "Subtotal,35,all\n"
    text = "shop,amount,y\n" + group * (count // 20) + "a,1,x\n" * (count % 20) + ",,\n" * 300
    assert read_dataset(saved(text), "y").table.row_count == count


def test_ordinary_rows_are_never_taken_for_totals(saved):
    random = np.random.default_rng(0)
    for _ in range(100):
        count = random.integers(12, 60)
        brands = random.choice(["Shell", "BP", "Total"], count)
        numbers = (
            random.integers(0, 4, count),
            random.normal(size=count).round(1),
            random.lognormal(size=count),
        )
        rows = zip(brands, *numbers, np.arange(count) % 2, strict=True)
        assert read_dataset(saved(written([[*"abcdy"], *rows])), "y").table.row_count == count


def test_every_row_is_scored(table):
    path = table([*DATA, ("Total", 185.75, 3)])
    answers, notices = predictions(path)
    assert answers == ["low"] * 5 + ["high"]
    assert "7 looks like totals, but is scored" in notices
    assert predictions(path, totals="keep") == (answers, "")
    assert "--totals drop does not apply" in scoring_error(path, totals="drop")


def test_a_label_in_a_column_of_numbers(saved):
    path = saved("sales,shop\n" + "1.5,A\n2,B\n" * 5 + "Total,\n")
    assert c50compile.train(path, target="sales", algorithm="cart").predict({"shop": "B"}) == 2
