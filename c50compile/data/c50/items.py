"""Items: the syntax that C5.0's .names, .data and .costs files share.

They are split as bytes and decoded afterwards, because R puts a backslash before each byte of a
non-ASCII name.
"""

import codecs
import math
import re
from pathlib import Path
from typing import NamedTuple

from c50compile.support.errors import C50Error, LocatedError
from c50compile.support.files import note_read
from c50compile.support.phrasing import option

UNKNOWN = "?"
NOT_APPLICABLE = "N/A"

SKIPPED = rb"(?:[ \t\r\n]++|\|[^\n]*+)*+"


def item_pattern(separators: bytes) -> bytes:
    """Two groups: an item as written, and the mark that ends it (none at a line's end or a comment)."""
    text = rb"(?:[^%b\n|.\\]++|\\[\s\S]|\.(?![ \t\r\n|]|\Z))*+" % separators
    return rb"(%b)([%b.]?)" % (text, separators)


_SKIPPED = re.compile(SKIPPED)
_ITEM = re.compile(item_pattern(b",:"))
_FORMULA = re.compile(rb"=(.*?)\.[ \t\r]*+(?:\|[^\n]*+)?$", re.DOTALL | re.MULTILINE)
_COMMENT = re.compile(rb"(\\.)|\|.*")
_ESCAPE = re.compile(rb"\\(.)", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")


def read_bytes(path: Path, limit: int | None = None) -> bytes:
    note_read(path)
    try:
        with path.open("rb") as file:
            content = file.read(-1 if limit is None else limit + 1)
    except OSError as error:
        raise C50Error(f"cannot read {path}: {error.strerror}") from error
    if limit is not None and len(content) > limit:
        raise C50Error(f"{path} is larger than the limit of {limit:,} bytes")
    if b"\0" in content:
        raise LocatedError(
            "this is binary or UTF-16; C5.0's files must be plain text, such as UTF-8",
            str(path),
            line_at(content, content.index(b"\0")),
        )
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def beside(path: Path, suffix: str) -> Path:
    """The file of the same stem. Windows may have left the whole set in capitals."""
    return path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)


def line_at(content: bytes, position: int) -> int:
    return content.count(b"\n", 0, position) + 1


def decoded(raw: bytes, encoding: str) -> str:
    """Raises ValueError, for the caller to add the place."""
    try:
        return raw.decode(encoding)
    except UnicodeError:
        example = option("encoding", "cp1252")
        raise ValueError(f"this is not {encoding} text; name its encoding, as in {example}") from None
    except LookupError:
        raise ValueError(f'there is no encoding called "{encoding}"; correct {option("encoding")}') from None


def item_text(written: bytes, encoding: str) -> str:
    plain = _ESCAPE.sub(rb"\1", written) if b"\\" in written else written
    return decoded(b" ".join(plain.split()), encoding)


def number_in(text: str) -> float | None:
    """The finite number that a text spells, if it does."""
    return float(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


class Item(NamedTuple):
    text: str
    mark: str  # "," or ":" or ".", or nothing.
    line: int


class ItemReader:
    """The items of a .names or .costs file, one by one."""

    def __init__(self, content: bytes, file: str, encoding: str) -> None:
        self._content, self._file, self._encoding = content, file, encoding
        self._position, self._line = 0, 1

    def error(self, message: str, line: int) -> LocatedError:
        return LocatedError(message, self._file, line)

    def _take(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        if found := pattern.match(self._content, self._position):
            self._line += found[0].count(b"\n")
            self._position = found.end()
        return found

    def has_more(self) -> bool:
        self._take(_SKIPPED)
        return self._position < len(self._content)

    def item(self, wanted: str) -> Item:
        line = self._line
        if not self.has_more():
            raise self.error(f"the file ends where {wanted} should be; is it cut off?", line)
        line, found = self._line, self._take(_ITEM)
        assert found is not None
        try:
            text = item_text(found[1], self._encoding)
        except ValueError as error:
            raise self.error(str(error), line) from None
        if not text:
            raise self.error(f"{wanted} is missing here", line)
        return Item(text, found[2].decode(), line)

    def items(self, wanted: str) -> list[Item]:
        """A list, which goes on for as long as its items end in commas."""
        items = [self.item(wanted)]
        while items[-1].mark == ",":
            items.append(self.item(wanted))
        return items

    def formula(self) -> str | None:
        """After `name:`, the text of `= formula.` if that is what follows."""
        if not self._content.startswith(b"=", self._position):
            return None
        if (found := self._take(_FORMULA)) is None:
            raise self.error("this formula has no closing period; is the file cut off?", self._line)
        try:
            return item_text(_COMMENT.sub(rb"\1", found[1]), self._encoding)
        except ValueError as error:
            raise self.error(str(error), self._line) from None
