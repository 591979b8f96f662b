"""An emitted file, which may since have been edited, pointed at other rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from c50compile.ir.schema import Schema
from c50compile.plan.plan import Outputs
from c50compile.support.errors import C50Error, Unavailable
from c50compile.support.phrasing import printable
from c50compile.targets.sql.layout import comment

_DIALECT = re.compile(r"^-- Written by c50compile \S+ in the dialect (\w+)", re.MULTILINE)
_GIVES = re.compile(r"^(-- Gives: .*?)\r?$", re.MULTILINE)
_VIEW = re.compile(r"\A(\s*(?:--.*\n\s*)*)CREATE\b(?s:.*?)\bAS\s*$", re.MULTILINE | re.IGNORECASE)
_QUERY = re.compile(r"\A\s*(?:--.*\n\s*)*(?:WITH|SELECT)\b", re.IGNORECASE)

_COMMENT = r"--[^\n]*|/\*.*?\*/"
_DOUBLED = r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`(?:[^`]|``)*`"""
_BACKSLASHED = r"'(?:[^'\\]|\\.|'')*'"
# What is quoted in a way of the dialect's own.
_QUOTED = {
    "postgres": rf"\b[Ee]{_BACKSLASHED}",
    "sqlserver": r"\[(?:[^\]]|\]\])*\]",
    **dict.fromkeys(("mysql", "spark", "snowflake"), _BACKSLASHED),
    **dict.fromkeys(("bigquery", "clickhouse"), rf"{_BACKSLASHED}|`(?:[^`\\]|\\.)*`"),
}


class _Token(NamedTuple):
    """A word in lower case, something quoted, or a sign. A bracket has the depth of what lies outside it."""

    text: str
    start: int
    end: int
    depth: int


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
    def is_fitted(self) -> bool:
        return "\n-- Fitted to " in self.text

    def gives(self, schema: Schema) -> str | None:
        """The output that an expression gives, unless that is the prediction."""
        if (found := _GIVES.search(self.text)) is None:
            return None
        factors = int(rank[1]) if (rank := re.search(r" factor_([1-9]\d?)$", found[1])) else 0
        for name in Outputs(True, True, "", factors, True, True).column_names(schema):
            if comment(f"Gives: {name}") == found[1]:
                return name
        raise C50Error(f"{self.name} gives an output that this model does not have: {printable(found[1])}")

    @cached_property
    def _body(self) -> str:
        return _VIEW.sub(r"\1", self.text, count=1).rstrip().removesuffix(";")

    @property
    def is_expression(self) -> bool:
        return not _QUERY.match(self._body)

    @property
    def keeps_all(self) -> bool:
        """Whether its result has all the columns of its table."""
        return not self.is_expression and self._body[slice(*self._kept)].startswith("t.*")

    def query(self, rows: str, last_column: str, first_columns: str = "") -> str:
        """A SELECT over `rows`, in which the outputs are all that follows `last_column`."""
        text = self._body
        if self.is_expression:
            # The expression names its columns bare, and in BigQuery `t` would be the row and not a column.
            carried = re.sub(r"\bt\.", "c50_rows.", first_columns + last_column)
            return f"SELECT {carried}, (\n{text}\n) AS prediction FROM {rows} AS c50_rows"
        changes = [(self._table, rows), (self._kept, first_columns + last_column)]
        for (start, end), new in sorted(changes, reverse=True):
            text = text[:start] + new + text[end:]
        return text

    def parts(self) -> tuple[str, str, str]:
        """Its header, the named queries after WITH, and its last SELECT or its expression."""
        text, first = self._body, self._tokens[0]
        if self.is_expression or first.text != "with":
            return text[: first.start], "", text[first.start :]
        end = self._tokens[self._select - 1].end
        return text[: first.start], text[first.end : end].strip(), text[end:].strip()

    @cached_property
    def _tokens(self) -> list[_Token]:
        quoted = "|".join(filter(None, (_QUOTED.get(self.dialect or ""), _DOUBLED)))
        tokens, depth = [], 0
        for found in re.finditer(rf"{_COMMENT}|({quoted}|\w+|\S)", self._body, re.DOTALL):
            if found[1]:
                depth -= found[1] == ")"
                tokens.append(_Token(found[1].lower(), *found.span(), depth))
                depth += found[1] == "("
        return tokens

    def _beside(self, at: int) -> Iterator[int]:
        """The tokens that follow one, within the same brackets."""
        depth = self._tokens[at].depth
        for later in range(at + 1, len(self._tokens)):
            if self._tokens[later].depth < depth:
                return
            if self._tokens[later].depth == depth:
                yield later

    def _words(self, start: int, count: int) -> list[str]:
        return [token.text for token in self._tokens[start : start + count]]

    @cached_property
    def _select(self) -> int:
        for at, token in enumerate(self._tokens):
            if token.depth == 0 and self._words(at, 3) == ["select", "t", "."]:
                return at
        raise self._lost("`SELECT t.` and the columns that it keeps")

    @cached_property
    def _kept(self) -> tuple[int, int]:
        """Where the last SELECT's items that start with `t.` lie."""
        for at in self._beside(self._select):
            if self._tokens[at].text == "," and self._words(at + 1, 2) != ["t", "."]:
                return self._tokens[self._select + 1].start, self._tokens[at].start
        raise self._lost("its outputs, after the columns that it keeps")

    @cached_property
    def _table(self) -> tuple[int, int]:
        """Where the first table that is called `t`, and is not one of the file's own queries, lies."""
        tokens = self._tokens
        own = {
            tokens[at + 1].text
            for at, token in enumerate(tokens[: self._select])
            if token.depth == 0 and token.text in ("with", "recursive", ",")
        }
        for start in (at for at, token in enumerate(tokens) if token.text == "from"):
            for at in self._beside(start):
                if self._words(at, 2) == ["as", "t"] and (
                    at > start + 2 or tokens[start + 1].text not in own
                ):
                    return tokens[start + 1].start, tokens[at - 1].end
                if tokens[at].text in ("as", ",", "join", "where", "select"):
                    break
        raise self._lost("`FROM ... AS t`")

    def _lost(self, what: str) -> Unavailable:
        return Unavailable(
            f"{self.name} no longer has {what}, by which it is pointed at the rows to check; "
            "put that back, or emit the file again"
        )
