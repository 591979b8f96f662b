"""A decision table in a DMN file."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from c50compile.exchange.markup import Element, read_xml
from c50compile.exchange.tables.building import model_of
from c50compile.exchange.tables.cells import ANY, Constant, UnaryTests, read_cell, read_constant
from c50compile.exchange.tables.declarations import declared
from c50compile.exchange.tables.table import (
    HIT_POLICIES,
    DecisionTable,
    Entry,
    TableColumn,
    TableRule,
    priority,
    reading,
)
from c50compile.ir.model import Definition
from c50compile.ir.schema import Kind
from c50compile.support.errors import C50Error, suggestion
from c50compile.support.limits import MAX_NESTING, MAX_TABLE_ROWS
from c50compile.support.phrasing import listed, option, shown
from c50compile.support.progress import log

OUR_NAMESPACE = "urn:c50compile"  # Of the attributes that keep what DMN has no word for.

_KINDS = {
    **dict.fromkeys(("number", "double", "decimal"), Kind.NUMBER),
    **dict.fromkeys(("integer", "long"), Kind.INTEGER),
    **dict.fromkeys(("date and time", "dateTime"), Kind.TIMESTAMP),
    "string": Kind.CATEGORY,
    "boolean": Kind.BOOLEAN,
    "date": Kind.DATE,
    "Any": None,
}
_PATH = re.compile(r"[^\W\d]\w*+(?:[ .]\w++)*+")
_OPERATOR_WORD = re.compile(r" (?:and|or|in|between|then|instance) ")


class DmnOutput(NamedTuple):
    """One thing that a file can decide."""

    decision: Element
    table: Element
    clause: Element

    @property
    def is_alone(self) -> bool:
        return len(self.table.children("output")) == 1

    @property
    def variable(self) -> str:
        return self.decision.required("name") if self.is_alone else self.clause.required("name")

    @property
    def name(self) -> str:
        return _ours(self.clause, "name") or self.variable

    @property
    def full_name(self) -> str:
        return self.name if self.is_alone else f"{self.decision.required('name')}.{self.name}"


def read_dmn(path: Path, target: str | None = None) -> Definition:
    root = read_xml(path)
    output = chosen_output(root, target)
    table = _DmnReader(root, output).table()
    if target is not None and target != output.full_name:
        table = replace(table, outcome=replace(table.outcome, name=target))
    return model_of(table)


def chosen_output(root: Element, target: str | None) -> DmnOutput:
    """Where there is only one, `target` can be any name."""
    if root.tag != "definitions":
        raise root.error("is not DMN's <definitions>")
    decisions = root.children("decision")
    outputs = [
        DmnOutput(decision, table, clause)
        for decision in decisions
        for table in decision.children("decisionTable")
        for clause in table.children("output")
    ]
    for decision in decisions:
        if decision.child("decisionTable") is None and (not outputs or decision.get("name") == target):
            raise decision.error("is not a decision table, and only those can be imported")
    if not outputs:
        raise root.error("has no <decision> with a table that has an output")
    named = [output for output in outputs if target in (output.name, output.full_name)]
    if len(found := named or outputs) > 1:
        names = [output.name for output in found]
        names = names if len(set(names)) == len(names) else [output.full_name for output in found]
        raise C50Error(
            f"{root.file} has the outputs {listed(list(map(shown, names)), most=10)}, and a model has one; "
            f"name it with {option('target')}{suggestion(target, names) if target and not named else ''}"
        )
    return found[0]


def variables_of(table: Element) -> dict[str, str]:
    """What the engine calls each input, by our name for it."""
    return {
        _ours(clause, "name") or _variable(clause): _variable(clause) for clause in table.children("input")
    }


def _ours(element: Element, attribute: str) -> str | None:
    return element.get(f"{OUR_NAMESPACE} {attribute}")


def _variable(clause: Element) -> str:
    return _text(clause.required_child("inputExpression")).strip("`")


def _place(element: Element) -> str:
    return f"{element.file}:{element.line}: <{element.tag}>"


def _text(element: Element) -> str:
    _refuse_other_languages(element)
    return (element.findtext("text") or "").strip()


def _refuse_other_languages(element: Element) -> None:
    if "feel" not in (language := element.get("expressionLanguage", "feel")).casefold():
        raise element.error(f"is in the language {shown(language)}, and only FEEL can be imported")


class _DmnReader:
    def __init__(self, root: Element, output: DmnOutput) -> None:
        _refuse_other_languages(root)
        self._output, self._table = output, output.table
        self._types = {item.get("name"): item for item in root.children("itemDefinition")}
        self._data = {data.get("name"): data for data in root.children("inputData")}
        self._decisions = {decision.get("name") for decision in root.children("decision")}
        self._cell = cache(read_cell)

    def table(self) -> DecisionTable:
        table, clause = self._table, self._output.clause
        stated = table.get("hitPolicy", "UNIQUE")
        if (policy := next((policy for policy in HIT_POLICIES if policy == stated.lower()), None)) is None:
            raise table.error(
                f"has the hit policy {shown(stated)}; only {', '.join(HIT_POLICIES)} give one answer"
            )
        columns = tuple(map(self._column, table.children("input")))
        outputs, elements = table.children("output"), table.children("rule")
        if len(elements) > MAX_TABLE_ROWS:
            raise table.error(f"has more than {MAX_TABLE_ROWS:,} rules, which is the limit")
        for element in elements:
            for tag, wanted in (("inputEntry", len(columns)), ("outputEntry", len(outputs))):
                if (count := len(element.children(tag))) != wanted:
                    raise element.error(f"has {count} of <{tag}>, but the table needs {wanted}")
        numbered = list(enumerate(elements, 1))
        if policy == "priority":
            orders = {at: order for at, output in enumerate(outputs) if (order := self._listed(output))}
            if not orders:
                raise table.error("has the hit policy PRIORITY, but no <outputValues> to give the order")
            numbered.sort(
                key=lambda pair: [
                    priority(self._constant(pair[1].children("outputEntry")[at]), order)
                    for at, order in orders.items()
                ]
            )
        rules = tuple(self._rule(number, element, outputs.index(clause)) for number, element in numbered)
        default = None
        if (entry := clause.child("defaultOutputEntry")) is not None and _text(entry):
            default = TableRule("the default", entry.line, (), self._constant(entry), _place(entry))
        return DecisionTable(_place(table), policy, columns, self._outcome(), rules, default)

    def _outcome(self) -> TableColumn:
        clause = self._output.clause
        column = TableColumn(self._output.name, _place(clause))
        levels = self._listed(clause)
        if levels and not all(isinstance(level.value, float) for level in levels):
            return replace(column, kind=Kind.CATEGORY, levels=levels, is_closed=True)
        return self._as_we_declared(column, clause)

    def _listed(self, output: Element) -> tuple[Constant, ...]:
        values = output.child("outputValues")
        if values is None and (item := self._types.get(output.get("typeRef"))) is not None:
            values = item.child("allowedValues")
        cell = self._tests(values)
        return (
            () if cell.has_order or cell.negated else tuple(c for c in cell.constants if c.value is not None)
        )

    def _column(self, clause: Element) -> TableColumn:
        expression, variable = clause.required_child("inputExpression"), _variable(clause)
        is_path = _PATH.fullmatch(variable) and not _OPERATOR_WORD.search(variable)
        if not (
            is_path or variable in self._data or variable in self._decisions or _text(expression)[:1] == "`"
        ):
            raise expression.error(f"is {shown(variable)}, and only a name can be imported; make it an input")
        if {variable, variable.partition(".")[0]} & self._decisions:
            log.warning(
                f"{_place(expression)}: {shown(variable)} comes from another decision, and is an input here"
            )
        type_name = expression.get("typeRef")
        if type_name is None and variable in self._data:
            type_name = next((v.get("typeRef") for v in self._data[variable].children("variable")), None)
        kind, allowed = self._type(type_name, expression)
        if (values := clause.child("inputValues")) is not None:
            allowed = self._tests(values)
        column = TableColumn(_ours(clause, "name") or variable, _place(clause), kind, allowed=allowed)
        return self._as_we_declared(column, clause)

    def _as_we_declared(self, column: TableColumn, clause: Element) -> TableColumn:
        """A modeller does not show our attribute, so a level that is added there is no mistake."""
        with reading(column.place):
            column = declared(column, _ours(clause, "type") or "")
        return replace(column, is_closed=False, formula=None)

    def _type(self, name: str | None, user: Element) -> tuple[Kind | None, UnaryTests]:
        allowed = ANY
        for _ in range(MAX_NESTING):
            if (item := self._types.get(name)) is None:
                break
            if item.get("isCollection") == "true" or item.children("itemComponent"):
                raise user.error(f"has the type {shown(str(name))}, which is not a single value")
            allowed = self._tests(item.child("allowedValues")) if allowed == ANY else allowed
            name = (item.findtext("typeRef") or "Any").strip()
        if (base := (name or "Any").rpartition(":")[2]) not in _KINDS:
            raise user.error(f"has the type {shown(base)}; numbers, text, booleans and dates can be imported")
        return _KINDS[base], allowed

    def _rule(self, number: int, element: Element, output: int) -> TableRule:
        entries = tuple(Entry(self._tests(entry), _place(entry)) for entry in element.children("inputEntry"))
        outcome = element.children("outputEntry")[output]
        remarks = [element.findtext("description"), *map(_text, element.children("annotationEntry"))]
        title, note = f"rule {number} (line {element.line})", "; ".join(filter(None, remarks))
        return TableRule(
            title,
            element.line,
            entries,
            self._constant(outcome),
            _place(outcome),
            element.get("label") or None,
            note,
        )

    def _tests(self, element: Element | None) -> UnaryTests:
        if element is None:
            return ANY
        with reading(_place(element)):
            cell = self._cell(_text(element), "feel")
        if cell.has_order and any(isinstance(constant.value, str) for constant in cell.constants):
            raise element.error("compares text by its spelling; list the values instead")
        return cell

    def _constant(self, element: Element) -> Constant:
        with reading(_place(element)):
            return read_constant(_text(element) or "null", "feel")
