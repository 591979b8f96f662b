"""The errors that users are meant to read. The command line prints them without a traceback."""

import difflib
import errno
import os
from collections.abc import Iterable

from c50compile.support.phrasing import shown
from c50compile.support.secrets import redacted

_LONGEST_GUESSED = 200  # Comparing longer texts is slow.


class C50Error(ValueError):
    """Bad input. The message says what is wrong, where, and what to do. It shows no password."""

    def __init__(self, message: str, *details: object) -> None:
        super().__init__(redacted(message), *details)


class LocatedError(C50Error):
    """A mistake at a known place in a file."""

    def __init__(self, message: str, file: str, line: int, column: int | None = None) -> None:
        super().__init__(message, file, line, column)
        self.message, self.file, self.line, self.column = self.args[0], file, line, column

    def __str__(self) -> str:
        column = "" if self.column is None else f":{self.column}"
        return f"{self.file}:{self.line}{column}: {self.message}"


class Unavailable(C50Error):
    """An engine, compiler or optional package is missing, cannot be reached, or cannot be given the work."""


def lack_of_room(message: str) -> OSError | None:
    """The full disk, spent quota or limit on a file's size that another program's message tells of."""
    for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        if os.strerror(code) in message:
            return OSError(code, os.strerror(code))
    return None


def suggestion(word: str, known: Iterable[str]) -> str:
    """`; did you mean "income"?` for the known word nearest to `word`, or nothing."""
    if len(word) > _LONGEST_GUESSED:
        return ""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f"; did you mean {shown(by_folded[nearest[0]])}?" if nearest else ""
