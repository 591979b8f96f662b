"""Compressed files and zip archives, as streams of what they hold."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any

import pyarrow as pa

from c50compile.support import progress
from c50compile.support.errors import C50Error
from c50compile.support.file_kinds import FileKind
from c50compile.support.phrasing import listed, shown

DECOMPRESSORS: dict[FileKind | None, Callable[[IO[bytes]], Any]] = {
    FileKind.GZIP: gzip.open,
    FileKind.BZIP2: bz2.open,
    FileKind.XZ: lzma.open,
    FileKind.ZSTANDARD: lambda content: pa.CompressedInputStream(content, "zstd"),
}
_BUFFER_BYTES = 2**18
_DOCUMENTS = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "content.xml": "an OpenDocument text or presentation",
    "Index/Document.iwa": "an Apple Numbers, Pages or Keynote document",
}
_NOT_TABLES = ("readme", "license", "licence", "thumbs", "desktop")


@contextmanager
def reporting_damage(label: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        reason = getattr(error, "strerror", None) or f"it is damaged or incomplete ({error})"
        raise C50Error(f"cannot read {label}: {reason}") from None


class _Metered(io.RawIOBase):
    """Reports how much of a stream has been read, if its size is known."""

    def __init__(self, stream: Any, label: str, size: int) -> None:
        self._stream, self._label, self._size, self._done = stream, label, size, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with reporting_damage(self._label):
            count: int = self._stream.readinto(buffer)
        self._done += count
        if self._size:
            progress.report("reading", self._done / self._size)
        return count


def buffered(stream: IO[bytes], label: str, size: int) -> "io.BufferedReader[Any]":
    """Its `peek` sees the whole start of the file, even from a pipe that gives it a little at a time."""
    return io.BufferedReader(_Metered(stream, label, size), _BUFFER_BYTES)


def table_in_zip(content: IO[bytes], label: str) -> IO[bytes] | None:
    """The one file in an archive. None if the archive is a workbook."""
    with reporting_damage(label):
        try:
            archive = zipfile.ZipFile(content)
        except (NotImplementedError, UnicodeError) as error:
            raise zipfile.BadZipFile(error) from None
        if _is_workbook(archive):
            return None
        for name in _DOCUMENTS.keys() & archive.namelist():
            raise C50Error(f"{label} is {_DOCUMENTS[name]}; save the rows as CSV or as an Excel workbook")
        files = [member for member in archive.infolist() if not member.is_dir() and _may_be_table(member)]
        if len(files) != 1:
            names = listed([shown(member.filename) for member in files]) or "no table"
            raise C50Error(f"{label} is a zip archive that holds {names}; unpack it, and give one table")
        try:
            return archive.open(files[0])
        except RuntimeError:
            raise C50Error(
                f"{label} is a zip archive with a password or an unusual compression; unpack it first"
            ) from None


def _is_workbook(archive: zipfile.ZipFile) -> bool:
    names = archive.namelist()
    if "mimetype" in names and "content.xml" in names:
        return b"spreadsheet" in archive.read("mimetype")
    return "xl/workbook.xml" in names or "xl/workbook.bin" in names


def _may_be_table(member: zipfile.ZipInfo) -> bool:
    path = PurePosixPath(member.filename)
    return not (path.name.startswith(".") or "__MACOSX" in path.parts or path.stem.lower() in _NOT_TABLES)
