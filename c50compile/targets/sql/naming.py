"""The names in a query, made to fit an engine."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from c50compile.ir.schema import Schema
from c50compile.support.errors import C50Error, suggestion
from c50compile.support.phrasing import option
from c50compile.support.progress import log
from c50compile.targets.sql.dialect import Dialect
from c50compile.targets.sql.layout import hold_breaks
from c50compile.targets.sql.spelling import Spelling

_PART = r"""(?:"(?:[^"]|"")+"|`(?:[^`]|``)+`|\[(?:[^\]]|\]\])+\]|[^."`\[][^.]*)"""


def table_name(spelling: Spelling, name: str, option_name: str) -> str:
    """`schema.table`, in which a part that holds a dot is quoted, with every part quoted."""
    if not re.fullmatch(rf"{_PART}(?:\.{_PART})*", name):
        raise C50Error(
            f"{option(option_name)} takes a name, such as customers or sales.customers; it got {name!r}"
        )
    parts = (
        folded(spelling.dialect, part) if part[0] not in '"`[' else _unquoted(part)
        for part in re.findall(_PART, name)
    )
    return ".".join(map(spelling.quoted_name, parts))


def _unquoted(name: str) -> str:
    return name[1:-1].replace(name[-1] * 2, name[-1])


def folded(dialect: Dialect, name: str) -> str:
    """As the engine stores a name that was written without quotes."""
    return name.upper() if dialect.names.folds_up and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_$]*", name) else name


def column_name(dialect: Dialect, name: str) -> str:
    """A column that the user names. Where the engine would put it in capitals, quotes keep its case."""
    return (
        _unquoted(name)
        if dialect.names.folds_up and re.fullmatch(r'"(?:[^"]|"")+"', name)
        else folded(dialect, name)
    )


def dbt_relation(name: str) -> str:
    """A model is found by `ref`, and `source.table` by `source`."""
    if not re.fullmatch(r"[\w-]+(?:\.[\w-]+)?", name):
        raise C50Error(f"for dbt, {option('table')} takes a model's name or SOURCE.TABLE; it got {name!r}")
    parts = [f"'{part}'" for part in name.split(".")]
    return f"{{{{ {'ref' if len(parts) == 1 else 'source'}({', '.join(parts)}) }}}}"


def rows_to_score(spelling: Spelling, table: str, where: str | None) -> str:
    """What stands after FROM. A subquery and a filter are the user's own SQL."""
    is_query = table.lstrip().startswith("(")
    source = hold_breaks(table.strip()) if is_query else table_name(spelling, table, "table")
    return filtered(spelling, source, where)


def filtered(spelling: Spelling, source: str, where: str | None) -> str:
    if where is None:
        return source
    ending = "\n" if "--" in where or "#" in where else ""  # It may end in a comment.
    return f"(SELECT * FROM {source} {spelling.dialect.table_alias} WHERE {hold_breaks(where)}{ending})"


def stored_name(dialect: Dialect, name: str, spare: int = 0) -> str:
    """As much of a name as the engine has room for."""
    names = dialect.names
    if names.longest is None:
        return name
    if names.in_bytes:
        return name.encode()[: names.longest - spare].decode(errors="ignore")
    return name[: names.longest - spare]


def _identity(dialect: Dialect, name: str) -> str:
    name = stored_name(dialect, name)
    return name.lower() if dialect.names.case_blind else name


def as_stored(dialect: Dialect, schema: Schema, columns: Mapping[str, str] | None = None) -> Schema:
    """The given inputs, each under the name of its column, which `columns` may give.

    No table in a case-blind engine can have both `x` and `X`. The later is read as `X_1`, which is what
    DuckDB calls it when it reads such a file."""
    columns = columns or {}
    for name in columns:
        if name not in (given := [input.name for input in schema.given]):
            hint = suggestion(name, given)
            raise C50Error(f'{option("column")} names "{name}", which is not an input of the model{hint}')
    names = [column_name(dialect, columns.get(input.name, input.name)) for input in schema.given]
    if dialect.names.folds_up:  # A table that has both x and X was made with quotes.
        names = [
            own.name if names.count(name) > 1 and own.name not in columns else name
            for own, name in zip(schema.given, names, strict=True)
        ]
    reserved, seen = {name.lower() for name in names}, set[str]()
    for at, input in enumerate(schema.given):
        if input.name in columns:
            continue
        if dialect.names.case_blind and names[at].lower() in seen:
            spare = (f"{input.name}_{number}" for number in itertools.count(1))
            names[at] = next(name for name in spare if name.lower() not in reserved)
            reserved.add(names[at].lower())
        seen.add(names[at].lower())
    return Schema(
        schema.target, tuple(replace(x, name=name) for x, name in zip(schema.given, names, strict=True))
    )


def refuse_unfit_columns(dialect: Dialect, columns: Sequence[str]) -> None:
    seen: dict[str, str] = {}
    for column in columns:
        if stored_name(dialect, column) != column and not dialect.names.truncates:
            raise C50Error(
                f'no column in {dialect.product} can be called "{column}", as names there have at most '
                f"{dialect.names.longest} {'bytes' if dialect.names.in_bytes else 'characters'}; "
                "rename it in the model"
            )
        if (twin := seen.setdefault(_identity(dialect, column), column)) != column:
            raise C50Error(
                f'{dialect.product} cannot tell the columns "{twin}" and "{column}" apart; '
                "rename one of them in the model"
            )


def output_names(dialect: Dialect, wanted: Sequence[str]) -> list[str]:
    """The names of the outputs hold the classes, which can be too long, or differ only in case."""
    wanted = [folded(dialect, name) for name in wanted]
    names: dict[str, str] = {}
    reserved = {_identity(dialect, name) for name in wanted}
    for original in wanted:
        stem = stored_name(dialect, original)
        stem = name = re.sub(f"\0|{dialect.names.forbidden or chr(0)}", "_", stem)
        number = 1
        while (key := _identity(dialect, name)) in names or (
            key in reserved and key != _identity(dialect, original)
        ):
            number += 1
            name = stored_name(dialect, stem, spare=len(f"_{number}")) + f"_{number}"
        if name != original:
            log.warning(
                "%s cannot take the name %r here, so that output is %r", dialect.product, original, name
            )
        names[key] = name
    return list(names.values())
