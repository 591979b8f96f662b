"""Telling what kind of source the user gave, and opening it."""

import gzip
import io
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, TypeGuard, cast

from c50compile.data.duck import workspace
from c50compile.data.options import ReadOptions
from c50compile.data.sources.base import Source
from c50compile.data.sources.delimited import Delimited
from c50compile.data.sources.excel import Workbook
from c50compile.data.sources.frames import Frame, frame_of
from c50compile.data.sources.parquet import Parquet
from c50compile.data.sources.records import JsonLines
from c50compile.support import progress
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import shown

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1\x15"
_EMPTY_PARQUET = b"PAR1\x19"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"')
_BUFFER_BYTES = 2**18


def path_of(data: Any) -> Path | None:
    """The file that `data` names; None for standard input, a frame or a query."""
    return Path(data) if isinstance(data, str | os.PathLike) and str(data) != "-" else None


def opened(data: Any, wanted: Collection[str], options: ReadOptions) -> AbstractContextManager[Source]:
    """`wanted` are names that the header holds, by which it is told from a title."""
    if options.query is not None or options.connect is not None:
        return nullcontext(_queried(data, options))
    if data is None:
        raise C50Error("there is no data; give a file, or - for standard input")
    if not isinstance(data, str | os.PathLike):
        return nullcontext(frame_of(data))
    path = path_of(data)
    if is_c50_file(path):
        from c50compile.data.c50.cases import read_c50_columns

        cases = frame_of(read_c50_columns(path, options.encoding or "utf-8"))
        cases.label = str(path)
        return nullcontext(cases)
    return _opened_file(path, wanted, options)


def is_c50_file(path: Path | None) -> TypeGuard[Path]:
    if path is None:
        return False
    from c50compile.data.c50.cases import is_c50_cases

    return is_c50_cases(path)


def _queried(data: Any, options: ReadOptions) -> Frame:
    from c50compile.data.databases import read_query

    if options.query is None or options.connect is None:
        raise C50Error("--query and --connect go together: give the SQL, and the URL of its database")
    if data is not None:
        raise C50Error("give either a table or --query, not both")
    result = read_query(options.connect, options.query)
    frame = Frame(result.columns, len(result.rows), lambda position: [row[position] for row in result.rows])
    frame.label = "the query's result"
    return frame


class _Metered(io.RawIOBase):
    """Reports how much of a file has been read."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file, self._size, self._done = file, size, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto(buffer)  # type: ignore[attr-defined]
        self._done += count
        if self._size:
            progress.report("reading", self._done / self._size)
        return count


def _buffered(file: BinaryIO, size: int) -> "io.BufferedReader[Any]":
    """Its `peek` sees the whole start of the file, even from a pipe that gives it a little at a time."""
    return io.BufferedReader(_Metered(file, size), _BUFFER_BYTES)


@contextmanager
def _opened_file(path: Path | None, wanted: Collection[str], options: ReadOptions) -> Iterator[Source]:
    label = "standard input" if path is None else str(path)
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if path is None else stack.enter_context(path.open("rb"))
        except OSError as error:
            raise C50Error(f"cannot read {label}: {error.strerror}") from None
        content = _buffered(file, path.stat().st_size if path else 0)
        try:
            if content.peek().startswith(_GZIP):
                content, path = _buffered(cast(BinaryIO, gzip.GzipFile(fileobj=content)), 0), None
            yield _source(content, path, label, wanted, options, stack)
        except UnicodeError as error:
            if isinstance(error, UnicodeEncodeError):
                raise
            raise C50Error(
                f"{label} is not {options.encoding or 'UTF-8'} text; name its encoding, such as "
                "--encoding cp1252 (Western Windows), --encoding utf-16 or --encoding gb18030"
            ) from None
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise C50Error(f"{label} is a damaged or incomplete gzip file") from None


def _source(
    content: "io.BufferedReader[Any]",
    path: Path | None,
    label: str,
    wanted: Collection[str],
    options: ReadOptions,
    stack: ExitStack,
) -> Source:
    start = content.peek()
    if start.startswith(_WORKBOOKS):
        return Workbook(io.BytesIO(content.read()), label, wanted, options.sheet)
    if options.sheet is not None:
        raise C50Error(f"--sheet is for workbooks, and {label} is not one")
    if start.startswith((_PARQUET, _EMPTY_PARQUET)):
        connection, folder = stack.enter_context(workspace(f"read {label} as Parquet"))
        return Parquet(content, path if path and path.is_file() else None, label, connection, folder)
    if _JSON.match(start) or (path is not None and path.suffix.lower() in (".jsonl", ".ndjson")):
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(content, copy)
        return JsonLines(_decoded(copy, options.encoding), label)
    return Delimited(_decoded(content, options.encoding), label, wanted, options)


def _decoded(content: Any, encoding: str | None) -> "io.TextIOWrapper[Any]":
    try:
        return io.TextIOWrapper(content, encoding or "utf-8")
    except LookupError:
        raise C50Error(
            f"there is no encoding {shown(encoding or '')}; try cp1252, utf-16 or gb18030"
        ) from None
