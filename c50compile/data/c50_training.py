"""Training from C5.0's .data file, where the .names file beside it stands in for most options."""

from dataclasses import replace
from pathlib import Path

from c50compile.data.c50.cases import read_c50_dataset
from c50compile.data.names import find_columns, folded
from c50compile.data.notices import report_types
from c50compile.data.options import ReadOptions
from c50compile.data.table import Dataset, Table
from c50compile.ir.schema import Kind
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import named, option, shown

# What a .names file settles, or its .data file has no use for.
_SETTLED = (
    *("separator", "decimal", "date_order", "na", "sheet", "header_row", "totals"),
    *("types", "weight", "frequency", "regression"),
)


def read_described_dataset(path: Path, target: str | None, options: ReadOptions) -> Dataset:
    for name in _SETTLED:
        if (value := getattr(options, name)) or value is False:
            raise C50Error(f"{named(name, value)} does not apply to {path}, which its .names file describes")
    dataset = read_c50_dataset(path, options.encoding or "utf-8")
    if target is not None and folded(target) != folded(dataset.target.name):
        raise C50Error(
            f"the .names file of {path} makes {shown(dataset.target.name)} the target; "
            f"leave out {option('target')}"
        )
    table = dataset.table
    ignored = find_columns(options.ignore, list(dataset.schema.positions), str(path))
    kept = [position for position in range(len(table.inputs)) if position not in ignored]
    inputs = [table.inputs[position] for position in kept]
    if options.numbers == "float32":
        inputs = [
            replace(input, kind=Kind.FLOAT32) if input.kind is Kind.NUMBER else input for input in inputs
        ]
    columns = tuple(table.columns[position] for position in kept)
    dataset = replace(dataset, table=Table(tuple(inputs), columns, table.row_count))
    report_types(dataset.schema)
    return dataset
