"""One small table with every type of column, and what it must be read as."""

from datetime import date, datetime

from c50compile.ir.schema import Input, Kind, Schema, Target

CSV = """\
city,zip,income,active,joined,seen,label
Zoë,01234,12500.5,true,2024-01-15,2024-01-15 10:30:00,yes
"Smith, J",20500,-800,false,2024-02-03,2024-02-03 15:00:10,no
NA,01234,,true,,2023-12-01 00:10:00,no
,20500,3,,2023-12-01,,yes
"""

SCHEMA = Schema(
    Target("label", ("no", "yes")),
    (
        Input("city", Kind.CATEGORY, ("NA", "Smith, J", "Zoë")),
        Input("zip", Kind.CATEGORY, ("01234", "20500")),
        Input("income", Kind.NUMBER),
        Input("active", Kind.BOOLEAN),
        Input("joined", Kind.DATE),
        Input("seen", Kind.TIMESTAMP),
    ),
)

ROWS = [
    ("Zoë", "01234", 12500.5, True, date(2024, 1, 15), datetime(2024, 1, 15, 10, 30)),
    ("Smith, J", "20500", -800.0, False, date(2024, 2, 3), datetime(2024, 2, 3, 15, 0, 10)),
    ("NA", "01234", None, True, None, datetime(2023, 12, 1, 0, 10)),
    (None, "20500", 3.0, None, date(2023, 12, 1), None),
]
LABELS = ["yes", "no", "no", "yes"]
COLUMNS = {name: [row[at] for row in ROWS] for name, at in SCHEMA.positions.items()} | {"label": LABELS}


def assert_is_the_sample(dataset):
    assert dataset.schema == SCHEMA
    assert dataset.table.rows() == ROWS
    assert dataset.answers.tolist() == [1, 0, 0, 1]
    assert all(column.dtype == float and column.flags.c_contiguous for column in dataset.table.columns)
