"""Telling what kind of source the user gave, and opening it."""

import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, TextIO, TypeGuard

from c50compile.data.c50.cases import is_c50_cases, read_c50_columns
from c50compile.data.options import ReadOptions
from c50compile.data.sources import statistical, unpacking
from c50compile.data.sources.base import RowSource
from c50compile.data.sources.delimited import Delimited
from c50compile.data.sources.frames import frame_of
from c50compile.support.errors import C50Error
from c50compile.support.file_kinds import FileKind, kind_of
from c50compile.support.files import note_read
from c50compile.support.phrasing import option, shown
from c50compile.support.secrets import redacted

_URL = re.compile(r"(?:jdbc:)?([a-z][\w+.-]+):/", re.IGNORECASE)  # `Path` takes one slash away.
_WEB = ("http", "https", "ftp", "s3", "s3a", "gs", "az", "abfs", "abfss", "hdfs", "file")
_MOST_LAYERS = 3  # Of compression, one within another.

# The options that only some kinds of source have a use for.
_LAYOUT = ("encoding", "separator", "sheet", "header_row", "totals")

_OTHER_MODELS = (FileKind.LIGHTGBM, FileKind.XGBOOST, FileKind.CATBOOST, FileKind.PMML, FileKind.ONNX)
_ADVICE = {
    **dict.fromkeys((FileKind.C50_MODEL, FileKind.SEE5_MODEL, *_OTHER_MODELS), "give a table of rows here"),
    FileKind.PICKLE: "it is never loaded, since that could run code; save the rows as CSV or Parquet",
    FileKind.OTHER_ARCHIVE: "unpack it, and give the table that it holds",
    FileKind.SAS_CATALOG: "give the .sas7bdat file that lies beside it",
    FileKind.LFS_POINTER: "fetch the file itself with git lfs pull",
}
_SCHEMES = {FileKind.SQLITE: "sqlite", FileKind.DUCKDB: "duckdb"}


def path_of(data: Any) -> Path | None:
    """The file that `data` names; None for standard input or a frame."""
    return Path(data) if isinstance(data, str | os.PathLike) and str(data) != "-" else None


def is_c50_file(path: Path | None) -> TypeGuard[Path]:
    return path is not None and is_c50_cases(path)


def opened(data: Any, wanted: Collection[str], options: ReadOptions) -> AbstractContextManager[RowSource]:
    """`wanted` are names that the header holds, by which it is told from a title."""
    if data is None:
        raise C50Error("there is no data; give a file, or - for standard input")
    if not isinstance(data, str | os.PathLike):
        _refuse_layout(options, "rows that do not come from a file")
        return nullcontext(frame_of(data))
    note_read(data)
    if is_c50_file(path := path_of(data)):
        _refuse_layout(options, f"{path}, which its .names file describes", "encoding")
        cases = frame_of(read_c50_columns(path, options.encoding or "utf-8"))
        cases.label = str(path)
        return nullcontext(cases)
    if path is not None and os.path.isdir(path):
        from c50compile.data.sources.columnar import ParquetFolder

        _refuse_layout(options, f"{path}, which is a folder")
        return nullcontext(ParquetFolder(path))
    return _opened_file(path, wanted, options)


def _refuse_layout(options: ReadOptions, source: str, *but: str) -> None:
    for name in _LAYOUT:
        if name not in but and getattr(options, name) is not None:
            raise C50Error(f"{option(name)} does not apply to {source}; leave it out")


@contextmanager
def _opened_file(path: Path | None, wanted: Collection[str], options: ReadOptions) -> Iterator[RowSource]:
    with ExitStack() as stack:
        file = _File(path, stack)
        try:
            yield _source(file, wanted, options)
        except UnicodeError as error:
            if isinstance(error, UnicodeEncodeError):
                raise
            raise C50Error(
                f"{file.label} is not {options.encoding or 'UTF-8'} text; name its encoding, such as "
                f"{option('encoding', 'cp1252')} (Western Windows), utf-16 or gb18030"
            ) from None


class _File:
    """A file or standard input, with any compression taken off."""

    def __init__(self, path: Path | None, stack: ExitStack) -> None:
        self.path, self.label, self._stack = path, "standard input" if path is None else str(path), stack
        try:
            raw = sys.stdin.buffer if path is None else stack.enter_context(path.open("rb"))
        except OSError as error:
            raise C50Error(_unopened(self.label, error)) from None
        self._rewindable = raw if path is not None and path.is_file() else None
        self._look_at(raw, path.stat().st_size if path else 0)
        for _ in range(_MOST_LAYERS):
            if self.kind is FileKind.ZIP:
                member = unpacking.table_in_zip(self.seekable(), self.label)
                if member is None:
                    break
                self._rewindable = None
                self._look_at(stack.enter_context(member), 0)
            elif self.kind in unpacking.DECOMPRESSORS:
                self._rewindable = None
                self._look_at(stack.enter_context(unpacking.DECOMPRESSORS[self.kind](self._content)), 0)

    def _look_at(self, stream: IO[bytes], size: int) -> None:
        self._content = unpacking.buffered(stream, self.label, size)
        self.kind = kind_of(self._content.peek())

    def seekable(self) -> IO[bytes]:
        """What comes through a pipe or a decompressor waits in a scratch file."""
        if self._rewindable is None:
            self._rewindable = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(self._content, self._rewindable)
        self._rewindable.seek(0)
        return self._rewindable

    def text(self, encoding: str | None, *, seekable: bool = False) -> TextIO:
        content: Any = self.seekable() if seekable else self._content
        try:
            return self._stack.enter_context(io.TextIOWrapper(content, encoding or "utf-8"))
        except LookupError:
            raise C50Error(
                f"there is no encoding {shown(encoding or '')}; try cp1252, utf-16 or gb18030"
            ) from None


def _unopened(name: str, error: OSError) -> str:
    """Of a URL only the scheme is shown, since the rest may hold a password or a token."""
    if not (url := _URL.match(name)):
        return f"cannot read {redacted(name)}: {error.strerror}"
    if url[1].lower() in _WEB:
        return f"a URL ({url[1]}://...) was given in place of a file; download the table, and give its path"
    return (
        f"a database's URL ({url[1]}://...) was given in place of a file; "
        f"give it to {option('connect')}, in a command that takes that"
    )


def _source(file: _File, wanted: Collection[str], options: ReadOptions) -> RowSource:
    """A reader is imported when its kind of file is met, so that reading CSV waits for none of them."""
    kind, label = file.kind, file.label
    if kind is None and file.path is not None and file.path.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        kind = FileKind.JSON
    if kind is FileKind.BINARY and options.encoding is not None:
        kind = None  # UTF-16 without a byte-order mark can look so.

    def takes(*names: str) -> None:
        _refuse_layout(options, f"{label}, which is {kind or 'a table of text'}", *names)

    match kind:
        case None:
            takes("encoding", "separator", "header_row", "totals")
            return Delimited(file.text(options.encoding), label, wanted, options)
        case FileKind.ZIP | FileKind.OLD_OFFICE:
            from c50compile.data.sources.workbook import Workbook

            _refuse_layout(options, f"{label}, which is a workbook", "sheet", "header_row", "totals")
            with unpacking.reporting_damage(label):
                return Workbook(file.seekable(), label, wanted, options)
        case FileKind.PARQUET:
            from c50compile.data.sources.columnar import ParquetFile

            takes()
            return ParquetFile(file.seekable(), label)
        case FileKind.ARROW | FileKind.ARROW_STREAM:
            from c50compile.data.sources.columnar import ArrowFile

            takes()
            return ArrowFile(file.seekable(), label, is_stream=kind is FileKind.ARROW_STREAM)
        case FileKind.JSON:
            from c50compile.data.sources.records import read_json

            takes("encoding")
            return read_json(file.text(options.encoding, seekable=True), label, wanted)
        case FileKind.ARFF:
            from c50compile.data.sources.arff import read_arff

            takes("encoding")
            return read_arff(file.text(options.encoding), label)
        case _ if kind in statistical.READERS:
            takes(*["encoding"] * (kind is not FileKind.SPSS_PORTABLE))
            return statistical.Statistical(file.seekable(), kind, label, file.path, options)
        case _ if kind in _SCHEMES:
            url = f"{_SCHEMES[kind]}:///{file.path or 'FILE'}"
            raise C50Error(
                f"{label} is {kind}; read its rows with {option('connect', url)} and {option('query')}"
            )
    advice = _ADVICE.get(kind, "save the rows as CSV, Parquet or a workbook")
    raise C50Error(f"{label} is {kind}, and cannot be read as a table; {advice}")
