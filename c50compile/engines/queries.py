"""A query's rows, in place of a file."""

from typing import Any

from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option


def data_or_query(data: Any, query: str | None, connect: str | None) -> Any:
    """What a table is to be read from: `data` as it is, or else the rows of a query."""
    if query is None and connect is None:
        return data
    if query is None or connect is None:
        raise C50Error(
            f"{option('query')} and {option('connect')} go together: give the SQL, and its database's URL"
        )
    if data is not None:
        raise C50Error(f"give either a table or {option('query')}, not both")
    from c50compile.data.sources.frames import frame_of

    frame = frame_of(read_query(connect, query))
    frame.label = "the query's result"
    return frame


def read_query(url: str, sql: str) -> Any:
    """An Arrow table. The query is not allowed to change the database."""
    from c50compile.engines.arrow import table_of
    from c50compile.engines.registry import connected

    with connected(url) as database:
        database.forbid_writes()
        return table_of(database.batches(sql))
