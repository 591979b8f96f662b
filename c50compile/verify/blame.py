"""Finding the test at which a target went wrong.

A test is suspect on a row if deciding it the other way makes the reference say what the target said.
It is cleared if the target got it right on another row with the same values.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from c50compile.ir.conditions import And, Condition, atoms
from c50compile.ir.model import Committee, Definition, Rule, Ruleset
from c50compile.ir.reference import Prediction, Reference
from c50compile.ir.schema import Row
from c50compile.ir.trees import Split, Tree
from c50compile.ir.truth import Values, truth_of
from c50compile.language.printer import branch_text, condition_text
from c50compile.verify.probes import Place

_MOST_TRIALS = 300  # Tests that are reversed for one row.
_MOST_MISSES = 24  # Wrong rows that are looked into.
_MOST_SUSPECTS = 12
_MOST_RIGHT_ROWS = 40  # Tried, to clear one suspect.


class _Altered(Reference):
    """The reference with one split forced down one branch, or one rule's firing reversed."""

    place: Place = None
    child = 0

    def __init__(self, model: Definition) -> None:
        super().__init__(model)
        self.visited: dict[int, Split] = {}
        self.conjuncts = [
            (rule, [truth_of(part, model.schema) for part in _conjuncts(rule.condition)])
            for ruleset in model.parts()
            if isinstance(ruleset, Ruleset)
            for rule in ruleset.rules
        ]

    def fired(self, ruleset: Ruleset, values: Values) -> Iterator[int]:
        reversed_rule = {at for at, rule in enumerate(ruleset.rules) if rule is self.place}
        return iter(sorted(set(super().fired(ruleset, values)) ^ reversed_rule))

    def branch_taken(self, split: Split, values: Values) -> int | None:
        if self.place is None:
            self.visited[id(split)] = split
        return self.child if split is self.place else super().branch_taken(split, values)


def _conjuncts(condition: Condition) -> tuple[Condition, ...]:
    return condition.parts if isinstance(condition, And) else (condition,)


def node_at_fault(
    model: Definition,
    rows: Sequence[Row],
    origins: Sequence[Place],
    wrong: Sequence[int],
    is_targets: Callable[[int, Prediction], bool],
) -> str | None:
    """The test that explains the most wrong rows; among those, one that is not cleared, and that the rows
    were made to probe. `is_targets` tells whether a decision is what the target said of a row."""
    reference = _Altered(model)
    suspects: dict[int, _Suspect] = {}
    misses = sorted(wrong, key=lambda at: origins[at] is None)
    for at in misses[:: -(-len(misses) // _MOST_MISSES)]:
        trials = sorted(_trials(reference, rows[at]), key=lambda trial: trial[0] is not origins[at])
        for place, child in trials[:_MOST_TRIALS]:
            reference.place, reference.child = place, child
            if is_targets(at, reference.predict(rows[at])):
                suspect = suspects.setdefault(id(place), _Suspect(place, _tested(model, place)))
                suspect.misses.add(at)
                suspect.mistakes[suspect.values(rows[at])] = child
    if not suspects:
        return None
    right = sorted(set(range(len(rows))) - set(wrong), reverse=True)

    def is_cleared(suspect: _Suspect) -> bool:
        alike = (at for at in right if suspect.values(rows[at]) in suspect.mistakes)
        for at in sorted(alike, key=lambda at: origins[at] is not suspect.place)[:_MOST_RIGHT_ROWS]:
            reference.place, reference.child = suspect.place, suspect.mistakes[suspect.values(rows[at])]
            if not is_targets(at, reference.predict(rows[at])):
                return True
        return False

    def guilt(suspect: _Suspect) -> tuple[bool, int, int]:
        probed = sum(origins[at] is suspect.place for at in wrong)
        return not is_cleared(suspect), len(suspect.misses), probed

    likeliest = sorted(suspects.values(), key=lambda suspect: -len(suspect.misses))[:_MOST_SUSPECTS]
    return _described(model, max(likeliest, key=guilt).place)


@dataclass
class _Suspect:
    place: Split | Rule
    inputs: list[int]
    misses: set[int] = field(default_factory=set)
    mistakes: dict[Row, int] = field(default_factory=dict)  # The child that its values seem to be sent to.

    def values(self, row: Row) -> Row:
        return tuple(row[input] for input in self.inputs)


def _tested(model: Definition, place: Split | Rule) -> list[int]:
    names = [place.input] if isinstance(place, Split) else [atom.input for atom in atoms(place.condition)]
    return [model.schema.positions[name] for name in names]


def _trials(reference: _Altered, row: Row) -> Iterator[tuple[Split | Rule, int]]:
    reference.place, reference.visited = None, {}
    reference.predict(row)
    yield from ((split, branch.child) for split in reference.visited.values() for branch in split.branches)
    values = reference.named(row)
    for rule, tests in reference.conjuncts:
        if sum(not test(values) for test in tests) <= 1:
            yield rule, 0


def _described(model: Definition, place: Split | Rule) -> str:
    ids = [
        zip(stage.rules, reasons, strict=True)
        for stage, reasons in zip(model.stages, model.rule_reasons, strict=True)
    ]
    named: list[tuple[object, str]] = [pair for pairs in ids for pair in pairs]
    last = model.last
    if isinstance(last, Tree):
        named += zip(last.nodes, last.reasons, strict=True)
    for number, member in enumerate(last.members if isinstance(last, Committee) else (), 1):
        if isinstance(member, Tree):
            named += (
                (node, f"member {number}, {id}")
                for node, id in zip(member.nodes, member.reasons, strict=True)
            )
        else:
            named += ((rule, f"member {number}, rule_{at}") for at, rule in enumerate(member.rules, 1))
    name = next(name for part, name in named if part is place)
    test = place if isinstance(place, Rule) else place.branches[0]
    line = f" (line {test.source.line})" if test.source else ""
    return f"{name}{line}: {condition_text(test.condition) if isinstance(test, Rule) else branch_text(test)}"
