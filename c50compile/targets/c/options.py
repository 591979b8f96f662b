"""The options of the C target."""

from dataclasses import dataclass


@dataclass(frozen=True)
class COptions:
    optimize: str | None = None  # None gives plain ifs.
    numbers: str = "double"
    integers: str = "int64"
    form: str | None = None  # None is a source and its header, unless the file is named as a header.
    cpu: str | None = None
    fpu: bool | None = None  # None leaves it to the preprocessor.
    batch: bool = False
    self_test: bool = False
    cc: str | None = None
    cflags: str | None = None
