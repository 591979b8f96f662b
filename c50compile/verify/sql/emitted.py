"""An emitted file, which may since have been edited, pointed at other rows."""

import re
from dataclasses import dataclass
from pathlib import Path

from c50compile.support.errors import Unavailable

_DIALECT = re.compile(r"^-- Written by c50compile \S+ in the dialect (\w+)", re.MULTILINE)
_VIEW = re.compile(r"\A(\s*(?:--.*\n\s*)*)CREATE\b(?s:.*?)\bAS\s*$", re.MULTILINE | re.IGNORECASE)
_QUERY = re.compile(r"\A\s*(?:--.*\n\s*)*(?:WITH|SELECT)\b", re.IGNORECASE)
_TABLE = re.compile(
    r"^(\s*FROM\s+)/\* table \*/(.*?)/\* end \*/(?=\s+(?:AS\s+)?t\b)",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)
_KEPT = re.compile(r"^SELECT\s+((?:(?!^SELECT$).)*?),\s*-- kept columns\s*$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Emitted:
    name: str
    text: str

    @classmethod
    def read(cls, path: Path) -> "Emitted":
        try:
            return cls(str(path), path.read_bytes().decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise Unavailable(f"{path} is not UTF-8 text; save it as UTF-8") from None

    @property
    def dialect(self) -> str | None:
        found = _DIALECT.search(self.text)
        return found[1] if found else None

    @property
    def _body(self) -> str:
        return _VIEW.sub(r"\1", self.text, count=1).rstrip().removesuffix(";")

    @property
    def table(self) -> str | None:
        """What it scores, as SQL; None for a bare expression."""
        return self._find(_TABLE, "/* table */")[2] if _QUERY.match(self._body) else None

    def query(self, rows: str, last_column: str, first_columns: str = "") -> str:
        """A SELECT over `rows`, in which the outputs are all that follows `last_column`."""
        text = self._body
        if self.table is None:
            return f"SELECT {first_columns}{last_column}, (\n{text}\n) AS prediction FROM {rows} AS t"
        start, end = self._find(_KEPT, "-- kept columns").span(1)
        if first_columns or not text[start:end].startswith("t.*"):
            text = f"{text[:start]}{first_columns}{last_column}{text[end:]}"
        return _TABLE.sub(lambda found: found[1] + rows, text, count=1)

    def _find(self, pattern: re.Pattern[str], marker: str) -> re.Match[str]:
        found = pattern.search(self._body)
        if found is None:
            raise Unavailable(
                f"{self.name} has lost the comment `{marker}`, by which it is pointed at the rows to check; "
                "put it back, or emit the file again"
            )
        return found
