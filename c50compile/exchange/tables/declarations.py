"""How a column's type is stated: `integer`, `category "a", "b"`, `derive debt / income`, `outcome number`."""

import re
from dataclasses import replace

from c50compile.exchange.tables.cells import CellFault, Constant, read_cell
from c50compile.exchange.tables.spelling import listing
from c50compile.exchange.tables.table import TableColumn
from c50compile.ir.schema import Input, Kind, Target
from c50compile.language.printer import formula_text
from c50compile.support.errors import suggestion
from c50compile.support.phrasing import shown

OUTCOME = "outcome"
_WORDS = (*map(str, Kind), "derive", OUTCOME)
_FIRST_WORD = re.compile(r"(\w*)[\s:]*(.*)", re.DOTALL)


def input_declaration(input: Input) -> str:
    if input.formula is not None:
        return f"derive {formula_text(input.formula)}"
    return f"{input.kind} {listing(input.levels)}".rstrip()


def outcome_declaration(target: Target) -> str:
    return f"{OUTCOME} {listing(target.classes) or Kind.NUMBER}"


def first_word(declaration: str) -> tuple[str, str]:
    found = _FIRST_WORD.fullmatch(declaration.strip())
    assert found is not None
    return found[1].casefold(), found[2]


def is_declaration(text: str) -> bool:
    return first_word(text)[0] in _WORDS


def declared(column: TableColumn, declaration: str) -> TableColumn:
    word, rest = first_word(declaration)
    if not declaration.strip() or (word == OUTCOME and not rest):
        return column
    if word not in _WORDS:
        advice = suggestion(word, _WORDS) or f"; write one of {', '.join(_WORDS)}"
        raise CellFault(f"{shown(declaration)} is not a type{advice}")
    if word == "derive":
        return replace(column, kind=Kind.NUMBER, formula=rest)
    if word == OUTCOME and rest.casefold() == Kind.NUMBER:
        return replace(column, kind=Kind.NUMBER)
    kind = Kind.CATEGORY if word == OUTCOME else Kind(word)
    if rest and not kind.has_levels:
        raise CellFault(f"nothing can follow the type {kind}; take out {shown(rest)}")
    if not rest and kind is Kind.ORDERED:
        raise CellFault('list the levels in order, as in ordered "low", "mid", "high"')
    return replace(column, kind=kind, levels=_listed(rest) if rest else (), is_closed=bool(rest))


def _listed(text: str) -> tuple[Constant, ...]:
    cell = read_cell(text, "probably .")
    if cell.negated or cell.has_order:
        raise CellFault(f'{shown(text)} is no list of values; write one such as "a", "b"')
    return tuple(cell.constants)
