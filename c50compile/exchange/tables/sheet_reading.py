"""A decision table in a CSV file or a workbook."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from c50compile.data.names import find_columns, folded
from c50compile.data.options import ReadOptions
from c50compile.data.sources.base import joined
from c50compile.data.sources.opening import opened
from c50compile.data.sources.workbook_markup import cell_name
from c50compile.data.spelling import text_of
from c50compile.exchange.tables import layout
from c50compile.exchange.tables.building import model_of
from c50compile.exchange.tables.cells import ANY, CellFault, Constant, Notation, read_cell, read_constant
from c50compile.exchange.tables.declarations import OUTCOME, declared, first_word, is_declaration
from c50compile.exchange.tables.table import (
    DecisionTable,
    Entry,
    HitPolicy,
    TableColumn,
    TableRule,
    priority,
    reading,
)
from c50compile.ir.model import Definition
from c50compile.support.errors import C50Error
from c50compile.support.limits import MAX_TABLE_ROWS
from c50compile.support.phrasing import counted, listed, option, shown
from c50compile.support.progress import log

_SIGN_OF_A_TEST = re.compile(r'^(?:[-–—*]|any|else|otherwise)$|^[<>=≤≥≠"“„]|^not ?\(|\.\.|, ', re.IGNORECASE)


class _Row(NamedTuple):
    number: int
    texts: list[str]
    values: Sequence[Any]  # A workbook's numbers are never in doubt.


def read_sheet(path: Path, target: str | None, options: ReadOptions) -> Definition:
    """`options.ignore` names the columns that are no part of the table."""
    with opened(path, [target] if target else [], options) as source:
        if not source.is_sheet:
            raise C50Error(f"{path} holds rows of data; a decision table is a CSV file or a workbook")
        batches = []
        for batch in source.batches(range(len(source.names))):
            batches.append(batch)
            if sum(len(batch.places) for batch in batches) > MAX_TABLE_ROWS + 1:
                raise C50Error(f"{path} has more than {MAX_TABLE_ROWS:,} rules, which is the limit")
        cells = joined(batches)
        columns = [cells.values(at) for at in range(len(source.names))]
        values = zip(*(c if isinstance(c, list) else c.to_pylist() for c in columns), strict=True)
        rows = [
            _Row(int(number), [layout.unguarded(text_of(value).strip()) for value in row], row)
            for number, row in zip(cells.places, values, strict=True)
        ]
        # Semicolons are what a spreadsheet writes where the decimal mark is a comma.
        notation: Notation = options.decimal or ("unknown" if source.separator == ";" else "probably .")
        table = _Sheet(str(path), source.names, rows, notation).table(target, options.ignore)
    model = model_of(table)
    inputs = listed([shown(input.name) for input in model.schema.inputs], most=8)
    log.info(f"{path}: {counted(len(table.rules), 'rule')} for {shown(table.outcome.name)}, on {inputs}")
    return model


class _Sheet:
    def __init__(self, label: str, headers: Sequence[str], rows: list[_Row], notation: Notation) -> None:
        self._label, self._notation = label, notation
        self._headers = list(map(layout.unguarded, headers))
        self._roles = list(map(layout.role_of, self._headers))
        self._types: _Row | None = None
        self._rows = [row for row in rows if any(row.texts)]
        # An analyst may have sorted the rows, and the types with them.
        if types := next((row for row in self._rows if self._states_types(row)), None):
            self._types = types
            self._rows.remove(types)
        self._cell = cache(read_cell)

    def _states_types(self, row: _Row) -> bool:
        first, *others = filter(None, row.texts)
        at = row.texts.index(first)
        if folded(first) == layout.TYPE_ROW and (self._roles[at] or layout.policy_named(self._headers[at])):
            return True
        return row is self._rows[0] and bool(others) and all(map(is_declaration, (first, *others)))

    def table(self, target: str | None, ignored: Sequence[str]) -> DecisionTable:
        policy = self._hit_policy()
        names = [self._name(at) for at in range(len(self._headers))]
        left_out = find_columns(ignored, names, self._label)
        chosen = find_columns([target] if target else [], names, self._label)
        for at in chosen:
            self._roles[at] = None
        kept = [
            at for at, role in enumerate(self._roles) if not role and at not in left_out and self._is_used(at)
        ]
        marked = [at for at in kept if self._types and first_word(self._types.texts[at])[0] == OUTCOME]
        if marked[1:] and not chosen:
            outcomes = listed([shown(names[at]) for at in marked])
            raise C50Error(f"{self._label} has the outcomes {outcomes}; name one with {option('target')}")
        outcome_at = next(iter(chosen or marked or kept[-1:]), 0)
        if not (inputs := [at for at in kept if at != outcome_at and at not in marked]):
            raise C50Error(
                f"{self._label} is no model that can be imported, and no decision table either, "
                "which has a column for each input and then one for the outcome"
            )
        self._refuse_data()
        outcome, rules = self._column(outcome_at), []
        for row in self._rows:
            if any(row.texts[at] for at in (*inputs, outcome_at)):
                rules.append(self._rule(row, inputs, outcome_at))
        if policy == "priority":
            if not outcome.levels:
                raise C50Error(
                    f'{outcome.place}: list the outcomes by priority, as in outcome "refer", "approve"'
                )
            rules.sort(key=lambda rule: priority(rule.outcome, outcome.levels))
        return DecisionTable(self._label, policy, tuple(map(self._column, inputs)), outcome, tuple(rules))

    def _hit_policy(self) -> HitPolicy:
        """It heads the rules' numbers. As a letter alone, only they tell it from an input."""
        for at, header in enumerate(self._headers):
            numbers = [row.texts[at] for row in self._rows if row.texts[at]]
            is_numbering = at == 0 and all(map(str.isdecimal, numbers))
            is_letter = is_numbering and header in ("U", "F", "A", "P", "C", "R", "O")
            if is_numbering and len(set(numbers)) == len(self._rows) and folded(header) in ("", "no", "nr"):
                self._roles[at] = "number"
            if word := layout.policy_word(header) or (header if is_letter else None):
                self._roles[at] = "number"
                if (policy := layout.policy_named(word)) is None:
                    raise C50Error(
                        f"{self._heading(at)}: the hit policy must be unique, first, any or priority"
                    )
                return policy
        return "first"

    def _refuse_data(self) -> None:
        texts = (text for row in self._rows for text in row.texts)
        is_labelled = self._types or {"number", "name"}.intersection(self._roles)
        if self._rows and not is_labelled and not any(map(_SIGN_OF_A_TEST.search, texts)):
            raise C50Error(
                f"{self._label}: this is a table of data, with no test in any cell; learn from it with "
                "`c50compile train`, or if its rows are rules, add a last one with - in every input"
            )

    def _is_used(self, at: int) -> bool:
        if self._headers[at]:
            return True
        if row := next((row for row in self._rows if row.texts[at]), None):
            raise C50Error(
                f"{self._place(row, at)}: this cell's column has no name; give it one, or empty it"
            )
        return False

    def _name(self, at: int) -> str:
        with reading(self._heading(at)):
            return layout.name_in(self._headers[at])

    def _column(self, at: int) -> TableColumn:
        column = TableColumn(self._name(at), self._heading(at))
        if self._types is None:
            return column
        with reading(place := self._place(self._types, at)):
            return declared(replace(column, place=place), self._types.texts[at])

    def _rule(self, row: _Row, inputs: Sequence[int], outcome_at: int) -> TableRule:
        entries = []
        for at in inputs:
            with reading(place := self._place(row, at)):
                entries.append(Entry(self._cell(row.texts[at], self._notation_of(row, at)), place))
        with reading(place := self._place(row, outcome_at)):
            outcome = self._outcome(row.texts[outcome_at], self._notation_of(row, outcome_at))
        name, note = self._remark(row, "name"), self._remark(row, "note")
        is_numbered = name is not None and name.isdecimal() and name in row.texts
        return TableRule(
            f"row {row.number}",
            row.number,
            tuple(entries),
            outcome,
            place,
            None if is_numbered else name,
            note,
        )

    def _outcome(self, text: str, notation: Notation) -> Constant:
        try:
            cell = self._cell(text, notation)
            is_test = cell.has_order and not any(isinstance(c.value, str) for c in cell.constants)
        except CellFault:
            cell, is_test = None, False
        if is_test or (cell == ANY and not text.isalpha()):
            raise CellFault(
                f"this rule has {shown(text) if text else 'nothing'} for an outcome; write one, or if this "
                f"column is an input, name the outcome's with {option('target')}"
            )
        return read_constant(text, notation)

    def _remark(self, row: _Row, role: layout.Role) -> str | None:
        texts = []
        for at, text in enumerate(row.texts):
            if text and self._roles[at] == role:
                try:
                    texts.append(layout.name_in(text))
                except CellFault:
                    texts.append(text)
        return "; ".join(texts) or None

    def _notation_of(self, row: _Row, at: int) -> Notation:
        return self._notation if isinstance(row.values[at], str) else "."

    def _place(self, row: _Row, at: int) -> str:
        return f"{self._label}, cell {cell_name(row.number - 1, at)}"

    def _heading(self, at: int) -> str:
        return f"{self._label}, column {cell_name(0, at)[:-1]}"
