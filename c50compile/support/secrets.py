"""Keeping passwords out of messages and files."""

import re

HIDDEN = "***"

# A password that was typed without escapes can hold any sign, so all is hidden up to the line's last @.
_IN_ADDRESS = re.compile(r"(\b[a-z][\w+.-]+:/{1,2}[^\s:/?]*:).*(?=@)", re.IGNORECASE)
# As a URL's option, or in a connection string of libpq or ODBC.
_AS_OPTION = re.compile(
    r"""((?:password|passwd|pwd|secret|token)\s*=\s*)(?:'[^']*'|\{[^}]*\}|\S*[^\s:,"'])""", re.IGNORECASE
)


def redacted(text: str) -> str:
    """The text without the password of any URL in it. It knows a URL that `Path` has taken a slash from."""
    return _AS_OPTION.sub(rf"\1{HIDDEN}", _IN_ADDRESS.sub(rf"\1{HIDDEN}", text))
