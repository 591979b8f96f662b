"""A model as a decision table in DMN 1.3."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice, product

from c50compile import __version__
from c50compile.exchange.markup import XmlWriter
from c50compile.exchange.naming import unused_name
from c50compile.exchange.tables.declarations import input_declaration, outcome_declaration
from c50compile.exchange.tables.dmn_reading import OUR_NAMESPACE
from c50compile.exchange.tables.flattening import FlatRule, FlatTable, flattened, too_long
from c50compile.exchange.tables.spelling import cell_parts, feel_constant
from c50compile.ir.model import Definition
from c50compile.ir.schema import Input, Kind, Target
from c50compile.ir.values import ANYTHING, ValueSet
from c50compile.language.printer import fingerprint
from c50compile.support.errors import C50Error
from c50compile.support.limits import MAX_TABLE_ROWS
from c50compile.support.phrasing import listed, printable, shown
from c50compile.support.progress import log

_NAMESPACE = "https://www.omg.org/spec/DMN/20191111/MODEL/"
_KEYWORDS = re.compile(
    "and|between|else|every|external|false|for|function|if|in|instance|not|null|of|or|return|satisfies|some|then|true"
)
_TYPES = {Kind.BOOLEAN: "boolean", Kind.DATE: "date", Kind.TIMESTAMP: "date and time"}


def write(model: Definition, file_name: str) -> str:
    table, target = flattened(model), model.schema.target
    for input in table.inputs.values():
        if input.formula is not None:
            raise C50Error(
                f"DMN would work out {shown(input.name)} in decimals, which round differently; "
                "declare it as an input, and give the engine its value"
            )
    # A float32 input's cuts are written where they fall among doubles.
    inputs = {at: replace(i, kind=Kind.NUMBER) if i.kind.is_floating else i for at, i in table.inputs.items()}
    table = replace(table, inputs=inputs)
    *variables, decision = _variables([*(input.name for input in inputs.values()), target.name])
    xml = XmlWriter()
    xml.start(
        "definitions",
        xmlns=_NAMESPACE,
        **{"xmlns:c50": OUR_NAMESPACE},
        id="definitions",
        name=decision,
        namespace=f"{OUR_NAMESPACE}:{fingerprint(model)}",
        exporter="c50compile",
        exporterVersion=__version__,
    )
    for number, (input, variable) in enumerate(zip(inputs.values(), variables, strict=True), 1):
        with xml.element("inputData", id=f"data_{number}", name=variable):
            xml.leaf("variable", name=variable, typeRef=_input_type(input))
    with xml.element("decision", id="decision", name=decision):
        xml.leaf("variable", name=decision, typeRef=_outcome_type(target))
        for number in range(1, len(inputs) + 1):
            with xml.element("informationRequirement", id=f"requirement_{number}"):
                xml.leaf("requiredInput", href=f"#data_{number}")
        with xml.element("decisionTable", id="table", hitPolicy=table.hit_policy.upper()):
            _write_clauses(xml, table, variables, target, decision)
            _write_rules(xml, table)
    xml.end()
    return xml.text()


def _variables(names: Sequence[str]) -> list[str]:
    """Engines differ on names with spaces and signs, so those get underscores."""
    taken, variables = set(names), []
    for name in names:
        variable = re.sub(r"\W+", "_", name)
        if not variable or variable[0].isdigit() or _KEYWORDS.fullmatch(variable):
            variable = f"_{variable}"
        variable = name if variable == name else unused_name(variable, taken)
        taken.add(variable)
        variables.append(variable)
    if changed := [f"{shown(a)} is {b}" for a, b in zip(names, variables, strict=True) if a != b]:
        log.warning(f"in DMN, {listed(changed)}")
    return variables


def _input_type(input: Input) -> str:
    return "string" if input.is_text else _TYPES.get(input.kind, "number")


def _outcome_type(target: Target) -> str:
    return {str: "string", bool: "boolean"}.get(type(next(iter(target.classes), 0)), "number")


def _write_clauses(
    xml: XmlWriter, table: FlatTable, variables: Sequence[str], target: Target, name: str
) -> None:
    """Levels are not written as `inputValues`, since an engine would then refuse an unseen one."""

    def ours(column: str, variable: str, declaration: str | None) -> dict[str, str | None]:
        return {"c50:name": None if column == variable else column, "c50:type": declaration}

    for number, (input, variable) in enumerate(zip(table.inputs.values(), variables, strict=True), 1):
        declaration = (
            input_declaration(input) if input.kind.has_levels or input.kind is Kind.INTEGER else None
        )
        with (
            xml.element(
                "input", id=f"input_{number}", label=variable, **ours(input.name, variable, declaration)
            ),
            xml.element("inputExpression", typeRef=_input_type(input)),
        ):
            xml.leaf("text", variable)
    xml.leaf("output", id="output", label=name, **ours(target.name, name, outcome_declaration(target)))


def _write_rules(xml: XmlWriter, table: FlatTable) -> None:
    rows = list(islice(_rows(table), MAX_TABLE_ROWS + 1))
    if len(rows) > MAX_TABLE_ROWS:
        raise too_long()
    for number, (rule, cells) in enumerate(rows, 1):
        with xml.element("rule", id=f"rule_{number}", label=rule.name):
            if rule.note:
                xml.leaf("description", printable(rule.note))
            for tag, text in (
                *(("inputEntry", cell) for cell in cells),
                ("outputEntry", feel_constant(rule.outcome)),
            ):
                with xml.element(tag):
                    xml.leaf("text", text)


def _rows(table: FlatTable) -> Iterator[tuple[FlatRule, tuple[str, ...]]]:
    @cache
    def alternatives(at: int, values: ValueSet) -> list[str]:
        """pyDMNrules misreads ranges and dates in a list, so those get a rule each."""
        input = table.inputs[at]
        parts = cell_parts(values, input, feel_constant)
        has_range = any(".." in part for part in parts)
        is_misread = input.kind in (Kind.DATE, Kind.TIMESTAMP) or (has_range and not input.kind.is_discrete)
        return parts if is_misread else [", ".join(parts)]

    for rule in table.rules:
        for cells in product(*(alternatives(at, rule.box.get(at, ANYTHING)) for at in table.inputs)):
            yield rule, cells
