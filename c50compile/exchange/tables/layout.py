"""What a sheet's headers mean."""

import re
from typing import Literal

from c50compile.data.conventions import FORMULA
from c50compile.data.names import folded
from c50compile.exchange.tables.cells import read_constant
from c50compile.exchange.tables.spelling import sheet_constant
from c50compile.exchange.tables.table import HIT_POLICIES, HitPolicy

TYPE_ROW = "type"
LONGEST_EXCEL_CELL = 32_767

Role = Literal["number", "name", "note"]

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("#", "no.", "nr.", "rule#", "ruleno", "ruleno.", "rulenumber"), "number"),
    **dict.fromkeys(("rule", "rulename", "ruleid"), "name"),
    **dict.fromkeys(("note", "notes", "comment", "comments", "remark", "remarks"), "note"),
    **dict.fromkeys(("description", "annotation", "annotations"), "note"),
}
_STATED_POLICY = re.compile(r"hitpolicy:?(.+)")
_QUOTES = ('"', "“", "„")


def role_of(header: str) -> Role | None:
    """None for an input or the outcome."""
    return "number" if _STATED_POLICY.fullmatch(folded(header)) else _ROLES.get(folded(header))


def policy_word(header: str) -> str | None:
    found = _STATED_POLICY.fullmatch(folded(header))
    return found[1] if found else None


def policy_named(word: str) -> HitPolicy | None:
    return next((policy for policy in HIT_POLICIES if folded(word) in (policy, policy[0])), None)


def name_cell(name: str) -> str:
    """In quotes, unless it would be read back as it stands, and as nothing but a name."""
    is_plain = name[:1].isalnum() and name.isprintable() and name == name.strip()
    return name if is_plain and not role_of(name) else sheet_constant(name)


def name_in(cell: str) -> str:
    is_quoted = cell.startswith(_QUOTES) and cell.endswith(('"', "”", "“")) and len(cell) > 2
    return str(read_constant(cell, ".").value) if is_quoted else cell


def unguarded(cell: str) -> str:
    """Without the apostrophe that kept a spreadsheet from running it."""
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell, 1) and not cell.endswith("'") else cell
