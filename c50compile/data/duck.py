"""DuckDB, as the reader and writer of Parquet: kept off the network and out of the working folder."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from c50compile.support.errors import C50Error, lack_of_room

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@contextmanager
def workspace(doing: str) -> "Iterator[tuple[DuckDBPyConnection, Path]]":
    """A connection and a scratch folder. A fault of DuckDB's within the block is put as "cannot <doing>"."""
    import duckdb

    with tempfile.TemporaryDirectory(prefix="c50compile-") as folder:
        config: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": folder,
            "threads": 1,  # Each thread would hold a row group of its own.
        }
        with duckdb.connect(config=config) as connection:
            connection.execute("SET enable_progress_bar = false; SET enable_external_file_cache = false")
            try:
                yield connection, Path(folder)
            except duckdb.InterruptException:
                raise KeyboardInterrupt from None
            except duckdb.Error as error:
                if no_room := lack_of_room(str(error)):
                    raise no_room from None
                raise C50Error(f"cannot {doing}: {str(error).splitlines()[0]}") from None


def literal(text: str | Path) -> str:
    """Passing a parameter instead would make DuckDB import pandas."""
    return "'" + str(text).replace("'", "''") + "'"
