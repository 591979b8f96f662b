"""Checking a model's text: every error that loading would refuse, and the warnings."""

from collections.abc import Iterator

from c50compile.analysis.check.decisions import DecisionChecker
from c50compile.analysis.check.monotone import MonotoneChecker
from c50compile.analysis.check.results import Finding, Findings, warning
from c50compile.analysis.check.rules import RuleChecker
from c50compile.analysis.check.trees import Partitions, TreeChecker
from c50compile.ir.model import Committee, Definition, Ruleset
from c50compile.ir.schema import Input
from c50compile.ir.size import tests_by_input, used_inputs
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Tree
from c50compile.language.parser import read_draft
from c50compile.language.spelling import name_text, quoted
from c50compile.support.bulk import in_bulk
from c50compile.support.phrasing import listed

_MOST_ERRORS = 200


@in_bulk()
def check(text: str, file: str = "<text>") -> Findings:
    draft = read_draft(text, _MOST_ERRORS)
    errors = [Finding(*mistake.place[:2], "error", mistake.message) for mistake in draft.faults]
    if draft.model is None:
        return Findings(file, _in_order(errors), ("Nothing more could be checked until that is mended.",))
    whole, model, is_sound = draft.model, draft.model.underived, not errors
    rules = RuleChecker(model, model.stages, whole.schema)
    checkers, warnings = [rules], rules.findings(is_sound=is_sound)
    partitions = Partitions()
    for part in model.last.members if isinstance(model.last, Committee | Sum) else (model.last,):
        if isinstance(part, Ruleset):
            checkers.append(RuleChecker(model, [part], whole.schema))
            warnings += checkers[-1].findings(is_sound=False)
        elif isinstance(part, Tree):
            tree = TreeChecker(
                model.for_terms if isinstance(model.last, Sum) else model, part, rules.example, partitions
            )
            warnings += tree.findings(is_sound=is_sound)
            for at, mistake in enumerate(draft.faults):
                if mistake.values and (example := tree.example(mistake.place, mistake.values)) is not None:
                    errors[at] = Finding(*mistake.place[:2], "error", mistake.message, example)
    if whole.decide is not None:
        checkers.append(DecisionChecker(whole, is_sound=is_sound))
        warnings += checkers[-1].findings(is_sound=is_sound)
    notes = list(_cautions(whole))
    if is_sound:
        directions, used = MonotoneChecker(whole, rules.example), set(used_inputs(whole))
        unused = [input for at, input in enumerate(whole.schema.inputs) if at not in used]
        warnings += [*_unused_formulas(unused), *directions.findings()]
        notes += [f"Proved monotone: {', '.join(directions.proved)}."] if directions.proved else []
        notes += _unneeded_inputs(unused)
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


def _cautions(model: Definition) -> Iterator[str]:
    tested = tests_by_input(model)
    if names := [name_text(input.name) for input in model.schema.derived if input.name in tested]:
        yield (
            f"Cautious about derived inputs ({listed(names)}): they were taken to have any value, "
            "so a test that only a formula rules out is not found."
        )


def _unused_formulas(unused: list[Input]) -> Iterator[Finding]:
    for input in unused:
        if input.formula is not None:
            yield warning(input.source, "unused", f"nothing tests the derived input {quoted(input.name)}")


def _unneeded_inputs(unused: list[Input]) -> Iterator[str]:
    """No warning, since a learner declares every column, and each keeps its place in an array."""
    if names := [name_text(input.name) for input in unused if input.formula is None]:
        yield f"Inputs that no test needs: {listed(names)}."
