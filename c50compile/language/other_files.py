"""Naming a file that was given as a model, and is something else."""

import re

from c50compile.support.file_kinds import START_BYTES, FileKind, kind_of

_GENERATED = re.compile(rb"(?:Generated|Written|compiled) by c50compile")
_STATEMENT = re.compile(
    rb"^\W*(?:(?:target|input) .*:|(?:tree|rules|committee)\b.*\{|c50\b[^,;\n]*$)", re.MULTILINE
)
_COMMENTS = re.compile(rb"#.*")
_NAMES_ENTRY = re.compile(rb":\s*continuous\.")
_HEADER = re.compile(rb"\s*[^\n]*[,;\t|]")
_TABLE = "a table"

_BOOSTERS = (FileKind.LIGHTGBM, FileKind.XGBOOST, FileKind.CATBOOST)
_ADVICE = {
    **dict.fromkeys(
        (*_BOOSTERS, FileKind.SEE5_MODEL, FileKind.PMML, FileKind.DMN), "convert it with `c50compile import`"
    ),
    FileKind.PICKLE: "if you trust it, convert it with `c50compile import --trust-pickle`",
    FileKind.LFS_POINTER: "run `git lfs pull` to fetch the file itself",
    FileKind.ONNX: "import the model that it was made from",
}


def other_file(start: bytes, wanted: str = "a .c50 model file") -> str | None:
    """What to say of a file that starts so. None if it is a model file, even one that starts wrongly."""
    start = start[:START_BYTES]
    kind = kind_of(start)
    if kind is FileKind.C50_MODEL or not (what := kind or _kind_of_text(start)):
        return None
    return f"this is {what}, not {wanted}" + (f"; {_ADVICE[kind]}" if kind in _ADVICE else "")


def is_table(start: bytes) -> bool:
    """Of text that is of no particular kind."""
    return _kind_of_text(start) == _TABLE


def _kind_of_text(start: bytes) -> str | None:
    start = start.replace(b"\0", b"")  # Of UTF-16.
    if _STATEMENT.search(start) or not _COMMENTS.sub(b"", start).strip():
        return None
    if _GENERATED.search(start):
        return "code that was compiled from a model"
    if _NAMES_ENTRY.search(start):
        return "a .names file of C5.0"
    return _TABLE if _HEADER.match(start) else "plain text"
