"""Model files on disk."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import BinaryIO

from c50compile.ir.model import Definition
from c50compile.language.other_files import other_file
from c50compile.language.parser import parse
from c50compile.support.errors import C50Error, LocatedError
from c50compile.support.file_kinds import START_BYTES
from c50compile.support.files import note_read
from c50compile.support.limits import MAX_MODEL_BYTES
from c50compile.support.secrets import redacted


def read_model(path: str | PathLike[str]) -> Definition:
    return parse(read_text(path), str(path))


def read_text(path: str | PathLike[str]) -> str:
    with opened(path) as file:
        start = file.read(START_BYTES)
        if not start.startswith(b"c50 ") and (other := other_file(start)):
            raise C50Error(f"{path}: {other}")
        content = b"".join([start, *chunks_of(file, path)])
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = error.object[: error.start]
        column = len(before.rpartition(b"\n")[2].decode()) + 1
        message = "this is not UTF-8 text; save it again as UTF-8"
        raise LocatedError(message, str(path), before.count(b"\n") + 1, column) from None


def chunks_of(file: BinaryIO, path: str | PathLike[str]) -> Iterator[bytes]:
    """The rest of a model's file, in any format. A pipe tells its size only as it is read."""
    size, stated = 0, os.fstat(file.fileno()).st_size
    while max(size, stated) <= MAX_MODEL_BYTES:
        if not (chunk := file.read(2**20)):
            return
        size += len(chunk)
        yield chunk
    raise C50Error(f"{path} is larger than the limit of {MAX_MODEL_BYTES // 2**20} MiB for a model file")


@contextmanager
def opened(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    note_read(path)
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        # The cause is dropped since it repeats the name, which may be a URL with a password.
        raise C50Error(redacted(f"cannot read {path}: {error.strerror or error}")) from None
