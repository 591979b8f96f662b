"""Telling whether generated files are still as we wrote them.

One file of a set ends in a comment with the checksums of them all. So the record needs no file of its own,
and travels with the set through copies and version control.
"""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path, PurePath

Content = str | bytes

_LABEL = "Checksums, by which c50compile notices edits:"
_RECORD = re.compile(rf"^\S+ {_LABEL}((?: [0-9a-f]{{8}})+)(?: \*/| -->)?$\n?".encode(), re.MULTILINE)
_COMMENTS = {".h": "/* {} */\n", ".html": "<!-- {} -->\n", ".properties": "# {}\n", ".yml": "# {}\n"}

_FINGERPRINT = re.compile(rb"[Ff]ingerprint(?:: |\x12\x0c)([0-9a-f]{12})")  # As in a comment, or in ONNX.
_WITHOUT_FINGERPRINT = {".html": b"<footer>Written by c50compile.", ".ino": b"_inputs row;"}
_SAME_MOMENT = 1.0  # In seconds.


def as_bytes(content: Content) -> bytes:
    return content.encode() if isinstance(content, str) else content


def with_checksums(files: Mapping[str, Content]) -> dict[str, Content]:
    """The record goes in the last file that can hold one. A file on its own needs none."""
    if len(files) == 1:
        return dict(files)
    *_, holder = (name for name in files if PurePath(name).suffix in _COMMENTS)
    text = as_bytes(files[holder]).decode().removesuffix("\n") + "\n"
    checksums = [_checksum(as_bytes(content)) for content in {**files, holder: text}.values()]
    return {**files, holder: text + _COMMENTS[PurePath(holder).suffix].format(" ".join([_LABEL, *checksums]))}


def edited_or_foreign(files: Mapping[Path, Content]) -> list[Path]:
    """The paths at which writing this set would destroy someone's work."""
    present = {path: _with_plain_line_ends(path.read_bytes()) for path in files if path.is_file()}
    recorded = b"".join(sums for old in present.values() for sums in _RECORD.findall(old)).decode().split()
    harmless = {*recorded, *(_checksum(as_bytes(content)) for content in files.values())}
    changed = [path for path, old in present.items() if _checksum(old) not in harmless]
    return changed if recorded else [path for path in changed if not _is_as_released(path, present)]


def _checksum(content: bytes) -> str:
    return hashlib.sha256(_RECORD.sub(b"", _with_plain_line_ends(content))).hexdigest()[:8]


def _with_plain_line_ends(content: bytes) -> bytes:
    """Git may have chosen them."""
    return content.replace(b"\r\n", b"\n")


def _is_as_released(path: Path, present: Mapping[Path, bytes]) -> bool:
    """Release 0.2 kept no checksums, but its files carry one fingerprint and were written at one moment."""
    marks = {other: found[1] for other, old in present.items() if (found := _FINGERPRINT.search(old))}
    if path.suffix == ".c50":  # The fingerprint is the hash of that file as it was written.
        return hashlib.sha256(present[path]).hexdigest()[:12].encode() in marks.values()
    sign = _WITHOUT_FINGERPRINT.get(path.suffix)
    return any(
        (sign in present[path] if sign else marks.get(path) == mark)
        and abs(other.stat().st_mtime - path.stat().st_mtime) < _SAME_MOMENT
        for other, mark in marks.items()
        if other != path
    )
