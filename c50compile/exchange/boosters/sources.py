"""Where a boosted model comes from: a fitted object, or a file."""

import os
import sys
from typing import Any

from c50compile.language.files import chunks_of, opened
from c50compile.language.other_files import other_file
from c50compile.support.errors import C50Error
from c50compile.support.file_kinds import START_BYTES, FileKind, kind_of


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def content_of(path: str | os.PathLike[str], kind: FileKind) -> bytes:
    with opened(path) as file:
        start = file.read(START_BYTES)
        if kind_of(start) is not kind:
            raise C50Error(f"{path}: {other_file(start, kind) or f'this is not {kind}'}")
        return b"".join([start, *chunks_of(file, path)])


def is_a(source: Any, library: str, name: str) -> bool:
    """Whether it is of the library's class of this name. If so, the library has been imported already."""
    return isinstance(source, getattr(sys.modules.get(library), name, ()))


def not_a_model(source: Any, library: str) -> C50Error:
    return C50Error(f"{type(source).__name__} is no model of {library}; give a fitted one, or its file")


def not_fitted(source: Any) -> C50Error:
    return C50Error(f"this {type(source).__name__} has not been fitted; call fit first")
