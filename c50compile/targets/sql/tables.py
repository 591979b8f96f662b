"""A table of constants, with one line for each leaf or rule."""

from collections.abc import Sequence

from c50compile.targets.sql.dialect import TableSyntax
from c50compile.targets.sql.layout import filled, listed
from c50compile.targets.sql.spelling import Constant, Spelling
from c50compile.targets.sql.steps import Lookup

_KINDS = (str, int, float, bool)
_SHORT_TABLE = 100
_WIDEST_ALIGNED = 24


def table_of(lookup: Lookup, name: str, names: Sequence[str], spelling: Spelling) -> str:
    """An item of WITH. `names` are those of the key and then of the lookup's other columns."""
    choice, tables = lookup.choice, spelling.dialect.tables
    positions = [at for at in lookup.columns.values() if at != lookup.key_column]
    columns: list[Sequence[Constant | None]] = [
        lookup.keys,
        *([row[at] for row in choice.rows] for at in positions),
    ]
    cells = [
        _aligned(_spelled(column, spelling, is_rounded=at in choice.rounded), is_last=at == positions[-1])
        for at, column in zip([None, *positions], columns, strict=True)
    ]
    rows = [tables.row.format(x="".join(row)) for row in zip(*cells, strict=True)]
    kinds = (next((type(x) for x in column if x is not None), str) for column in columns)
    fields = (
        tables.field.format(name=own, type=tables.types[_KINDS.index(kind)], number=number)
        for number, (own, kind) in enumerate(zip(names, kinds, strict=True), 1)
    )
    return filled(
        (len(rows) < _SHORT_TABLE and tables.short_table) or tables.table,
        name=name,
        names=", ".join(names),
        fields=", ".join(fields),
        rows=_in_parts(rows, choice.remarks, tables),
    )


def _in_parts(rows: Sequence[str], remarks: Sequence[str], tables: TableSyntax) -> str:
    size = tables.most_rows
    if size is None or len(rows) <= size:
        return listed(rows, remarks, tables.between)
    # SQLite counts each row of the VALUES that opens a union against its limit of 500 terms.
    parts = (
        listed(rows[at : at + size], remarks[at : at + size], tables.between)
        for at in range(1, len(rows), size)
    )
    first = listed(rows[:1], remarks[:1], tables.between)
    return first + "".join(f"\nUNION ALL SELECT * FROM (VALUES\n{part}\n)" for part in parts)


def _spelled(column: Sequence[Constant | None], spelling: Spelling, *, is_rounded: bool) -> list[str]:
    """The first line gives a column its type, so the rest can be plain numerals."""
    if not is_rounded:
        return spelling.constants(column)
    numerals = {x: "NULL" if x is None else _probability(float(x), spelling) for x in set(column)}
    return [*spelling.constants(column[:1]), *(numerals[x] for x in column[1:])]


def _probability(share: float, spelling: Spelling) -> str:
    if share < 1e-6:
        return spelling.numeral(share)
    return f"{share:.7f}".removeprefix("0") if spelling.is_terse else f"{share:.9f}"


def _aligned(cells: Sequence[str], *, is_last: bool) -> Sequence[str]:
    if is_last:
        return cells
    width = max(map(len, cells))
    return [f"{cell},".ljust(width + 1 if width <= _WIDEST_ALIGNED else 0) + " " for cell in cells]
