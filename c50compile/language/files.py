"""Model files on disk."""

from os import PathLike
from pathlib import Path

from c50compile.ir.model import Definition
from c50compile.language.parser import parse
from c50compile.support.errors import C50Error, LocatedError
from c50compile.support.files import note_read
from c50compile.support.limits import MAX_MODEL_BYTES


def read_model(path: str | PathLike[str]) -> Definition:
    return parse(read_text(path), str(path))


def read_text(path: str | PathLike[str]) -> str:
    note_read(path)
    try:
        with Path(path).open("rb") as file:
            content = bytearray()
            while len(content) <= MAX_MODEL_BYTES and (chunk := file.read(2**20)):
                content += chunk
    except OSError as error:
        raise C50Error(f"cannot read {path}: {error.strerror or error}") from error
    if len(content) > MAX_MODEL_BYTES:
        raise C50Error(f"{path} is larger than the limit of {MAX_MODEL_BYTES // 2**20} MiB for a model file")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = error.object[: error.start]
        column = len(before.rpartition(b"\n")[2].decode()) + 1
        message = "this is not UTF-8 text; if it is a model file, save it again as UTF-8"
        raise LocatedError(message, str(path), before.count(b"\n") + 1, column) from None
