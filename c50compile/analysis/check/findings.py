"""Checking a model's text: every error that loading would refuse, and the warnings."""

from collections.abc import Iterator

from c50compile.analysis.check.results import Finding, Findings, warning
from c50compile.analysis.check.rules import RuleChecker
from c50compile.analysis.check.trees import Partitions, TreeChecker
from c50compile.ir.model import Committee, Definition, Ruleset
from c50compile.ir.size import tests_by_input
from c50compile.ir.trees import Tree
from c50compile.language.parser import read_draft
from c50compile.language.spelling import quoted
from c50compile.support.bulk import in_bulk
from c50compile.support.phrasing import listed

_MOST_ERRORS = 200


@in_bulk()
def check(text: str, file: str = "<text>") -> Findings:
    draft = read_draft(text, _MOST_ERRORS)
    errors = [Finding(*mistake.place[:2], "error", mistake.message) for mistake in draft.faults]
    if draft.model is None:
        return Findings(file, _in_order(errors), ("Nothing more could be checked until that is mended.",))
    model, is_sound = draft.model, not errors
    rules = RuleChecker(model, model.stages)
    checkers, warnings = [rules], rules.findings(is_sound=is_sound)
    partitions = Partitions()
    for part in model.last.members if isinstance(model.last, Committee) else (model.last,):
        if isinstance(part, Ruleset):
            checkers.append(RuleChecker(model, [part]))
            warnings += checkers[-1].findings(is_sound=False)
        elif isinstance(part, Tree):
            tree = TreeChecker(model, part, rules.example, partitions)
            warnings += tree.findings(is_sound=is_sound)
            for at, mistake in enumerate(draft.faults):
                if mistake.values and (example := tree.example(mistake.place, mistake.values)) is not None:
                    errors[at] = Finding(*mistake.place[:2], "error", mistake.message, example)
    notes = []
    if is_sound:
        warnings += _unused_inputs(model)
    else:
        notes.append("Unused inputs and rules without effect are looked for once there are no errors.")
    if unsettled := sorted({line for checker in checkers for line in checker.unsettled}):
        lines = listed(list(map(str, unsettled)), 10)
        notes.append(f"Too costly to settle: whether each rule has an effect, on lines {lines}.")
    warnings += [warning(found.place, "ambiguous", found.message) for found in draft.ambiguities]
    broken = {error.line for error in errors}
    warnings = [found for found in warnings if found.line not in broken]
    return Findings(file, _in_order(errors + warnings), tuple(notes))


def _in_order(findings: list[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: (finding.line, finding.column)))


def _unused_inputs(model: Definition) -> Iterator[Finding]:
    tested = tests_by_input(model)
    for input in model.schema.inputs:
        if input.name not in tested:
            message = f"nothing tests the input {quoted(input.name)}; without this line, no table needs it"
            yield warning(input.source, "unused", message)
