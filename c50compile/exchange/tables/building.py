"""From a decision table to first-match rules, or to the tree that it holds."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from c50compile.exchange.naming import unused_name
from c50compile.exchange.tables.cells import ANY, CellFault, Constant, UnaryTests
from c50compile.exchange.tables.columns import (
    condition_of,
    input_of,
    level_of,
    levels_of,
    unlisted,
    warn_of_spellings,
)
from c50compile.exchange.tables.coverage import Coverage
from c50compile.exchange.tables.nesting import tree_of
from c50compile.exchange.tables.table import DecisionTable, Entry, TableRule, reading
from c50compile.ir.conditions import And, Condition, Or, all_of
from c50compile.ir.model import Definition, Rule, Ruleset
from c50compile.ir.schema import Input, Kind, Level, Schema, Target, level_text
from c50compile.ir.source import Source
from c50compile.ir.trees import Leaf, Tree
from c50compile.ir.values import ANYTHING, ValueSet, values_of
from c50compile.ir.wording import condition_for
from c50compile.language import requirements
from c50compile.language.derivations import parse_formula
from c50compile.language.mistakes import Mistake
from c50compile.language.validity import refuse_oversized, validated
from c50compile.regions.boxes import Box, is_possible, overlap
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import printable, shown
from c50compile.support.progress import log

NO_MATCH = "no_match"
_ALWAYS = And(())


@in_bulk()
def model_of(table: DecisionTable) -> Definition:
    if not table.rules:
        raise C50Error(f"{table.place}: the table has no rules; add a row for each")
    refuse_oversized(table.place, members=0, nodes=len(table.rules), inputs=len(table.columns), classes=0)
    tests = _Tests(table)
    conditions, boxes = zip(*map(tests.of_rule, table.rules), strict=True)
    coverage = Coverage(tests.inputs, boxes)
    unmatched = None if table.default or _ALWAYS in conditions else coverage.unmatched(tests.allowed)
    deciding = [*table.rules, *filter(None, [table.default])]
    gives_null = any(rule.outcome.value is None for rule in deciding)
    outcomes = _Outcomes(table, deciding, needs_no_match=bool(unmatched or tests.allowed or gives_null))
    answers = list(map(outcomes.answer, deciding))
    _report_overlaps(table, coverage, answers)

    body: Tree | Ruleset | None = None
    if table.hit_policy == "unique" and None not in boxes and not tests.allowed and coverage.is_partition({}):
        body = tree_of(tests.inputs, boxes, _leaves(table.rules, answers))
    if body is None:
        rules = _merged(table.rules, conditions, answers)
        if unmatched:
            default = Leaf(outcomes.no_match)
        elif rules[-1].condition == _ALWAYS:
            last = rules.pop()
            default = Leaf(last.answer, name=last.name, source=last.source)
        else:
            default = Leaf(answers[-1])
        limited = ((tests.inputs[at], values) for at, values in tests.allowed.items())
        guards = [
            Rule(condition_for(~values, input), outcomes.no_match, name=f"{input.name}_not_allowed")
            for input, values in limited
        ]
        body = Ruleset((*guards, *rules), default, "first")
    schema = Schema(Target(table.outcome.name, outcomes.classes), tests.inputs)
    model = validated(Definition(schema, body), table.place)
    if unmatched:
        outcomes.announce(unmatched, "; to choose their outcome, add a last rule with - in every input")
    elif tests.allowed or gives_null:
        outcomes.announce(
            "there is no answer " + ("for some rows" if gives_null else "outside the allowed values")
        )
    return model


class _Tests:
    """The inputs, and what each rule asks of them. Several columns can test one input."""

    def __init__(self, table: DecisionTable) -> None:
        self._columns = table.columns
        entries: dict[str, list[Entry]] = {column.name: [] for column in table.columns}
        for at, column in enumerate(table.columns):
            entries[column.name] += [
                Entry(column.allowed, column.place),
                *(r.entries[at] for r in table.rules),
            ]
        inputs: dict[str, Input] = {}
        for column in sorted(table.columns, key=lambda column: column.formula is not None):
            if column.name in inputs:
                continue
            try:
                formula = None if column.formula is None else parse_formula(column.formula, inputs)
            except Mistake as mistake:
                raise C50Error(f"{column.place}: {mistake.message}") from None
            inputs[column.name] = replace(input_of(column, entries[column.name]), formula=formula)
        self.inputs = tuple(inputs.values())
        positions = {name: at for at, name in enumerate(inputs)}
        self._positions = [positions[column.name] for column in table.columns]
        self._known: dict[tuple[int, UnaryTests], tuple[Condition, ValueSet]] = {}
        self.allowed: Box = {}
        for at, column in enumerate(table.columns):
            values = self._of_entry(at, Entry(column.allowed, column.place))[1]
            if values != ANYTHING:
                self.allowed[self._positions[at]] = values

    def of_rule(self, rule: TableRule) -> tuple[Condition, Box | None]:
        parts = []
        box: Box | None = self.allowed
        for at, entry in enumerate(rule.entries):
            if entry.cell != ANY:
                condition, values = self._of_entry(at, entry)
                parts += [condition] * (condition != _ALWAYS)
                box = None if box is None else overlap(box, {self._positions[at]: values})
        return all_of(parts), box if box is not None and is_possible(box, self.inputs) else None

    def _of_entry(self, at: int, entry: Entry) -> tuple[Condition, ValueSet]:
        if (at, entry.cell) not in self._known:
            input = self.inputs[self._positions[at]]
            with reading(entry.place):
                condition = condition_of(entry.cell, input, self._columns[at])
            self._known[at, entry.cell] = condition, values_of(condition, input)
        return self._known[at, entry.cell]


class _Outcomes:
    """Numbers stay numbers unless they are listed as classes, or a name has to stand among them."""

    def __init__(self, table: DecisionTable, rules: Sequence[TableRule], *, needs_no_match: bool) -> None:
        self._place, self._column = table.place, table.outcome
        used = [rule.outcome for rule in rules if rule.outcome.value is not None]
        constants = [*self._column.levels, *(() if self._column.is_closed else used)]
        types = {type(constant.value) for constant in constants}
        self._are_numbers = self._column.kind is Kind.NUMBER or (
            self._column.kind is None and types == {float}
        )
        self._are_truths = types == {bool}
        self.classes: tuple[Level, ...] = ()
        if self._are_truths:
            self.classes = (False, True)
        elif needs_no_match or not self._are_numbers:
            self.classes = levels_of(constants)
        if needs_no_match:
            self.classes = (*map(level_text, self.classes), unused_name(NO_MATCH, self.classes))
        self.no_match = len(self.classes) - 1
        self._positions = {label: at for at, label in enumerate(self.classes)}
        if not self._column.levels:
            warn_of_spellings(
                [(r.outcome.value, r.outcome_place) for r in rules if isinstance(r.outcome.value, str)]
            )

    def answer(self, rule: TableRule) -> float:
        value = rule.outcome.value
        with reading(rule.outcome_place):
            if value is None:
                return self.no_match
            if self._are_numbers and type(value) is not float:
                raise CellFault(f"the outcomes are numbers, but {shown(str(value))} is not one")
            if not self.classes:
                assert isinstance(value, float)
                if fault := requirements.of_number_answer(value):
                    raise CellFault(fault)
                return value
            if self._are_truths and isinstance(value, bool):
                return int(value)
            if (label := self._label(rule.outcome)) not in self._positions:
                raise CellFault(unlisted(label, self.classes, self._column))
            return self._positions[label]

    def _label(self, outcome: Constant) -> Level:
        as_typed, whole = level_of(outcome, is_text=True), level_of(outcome, is_text=False)
        return next((label for label in (as_typed, whole, str(whole)) if label in self._positions), as_typed)

    def announce(self, finding: str, advice: str = "") -> None:
        changed = ", which makes the other outcomes text" if self._are_numbers or self._are_truths else ""
        log.warning(
            f"{self._place}: {finding}. Such rows get {shown(str(self.classes[-1]))}{changed}{advice}"
        )


def _report_overlaps(table: DecisionTable, coverage: Coverage, answers: Sequence[float]) -> None:
    def finding(first: int, second: int, example: str) -> str:
        both = f"{table.rules[first].title} and {table.rules[second].title}"
        return f"{table.place}: the hit policy is {table.hit_policy}, but {both} both match {example}"

    if table.hit_policy in ("unique", "any") and (found := next(coverage.overlaps(answers), None)):
        raise C50Error(f"{finding(*found)}, and their outcomes differ; narrow one, or make the policy first")
    if table.hit_policy == "unique" and (found := next(coverage.overlaps(), None)):
        log.warning(f"{finding(*found)}. They have the same outcome, which such rows get")


def _merged(
    rules: Sequence[TableRule], conditions: Sequence[Condition], answers: Sequence[float]
) -> list[Rule]:
    """Neighbours with one name and outcome are the alternatives of one rule."""
    merged, names = [], set[str]()
    for _, group in groupby(range(len(rules)), lambda at: (rules[at].name or at, answers[at])):
        first, *others = group
        name, source = _naming(rules[first], names)
        condition = Or(tuple(conditions[at] for at in (first, *others))) if others else conditions[first]
        merged.append(Rule(condition, answers[first], name=name, source=source))
    return merged


def _leaves(rules: Sequence[TableRule], answers: Sequence[float]) -> list[Leaf]:
    names = set[str]()
    namings = (_naming(rule, names) for rule in rules)
    return [
        Leaf(answer, name=name, source=source)
        for (name, source), answer in zip(namings, answers, strict=False)
    ]


def _naming(rule: TableRule, taken: set[str]) -> tuple[str | None, Source | None]:
    """A name that is taken, or looks like an automatic one, is kept as a comment."""
    if rule.name is None or rule.name in taken or requirements.of_reason(rule.name):
        return None, _commented(rule.line, rule.note or rule.name)
    taken.add(rule.name)
    return rule.name, _commented(rule.line, rule.note)


def _commented(line: int, note: str | None) -> Source | None:
    return Source(line, 1, beside=f"# {printable(' '.join(note.split()))}") if note else None
