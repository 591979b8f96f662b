"""Finding the test, the derived input or the leaf at which a target went wrong.

A test is suspect on a row if deciding it the other way makes the reference say what the target said.
It is cleared if the target got it right on another row with the same values.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from c50compile.ir.conditions import And, Condition, inputs_in
from c50compile.ir.model import Committee, Definition, Rule, Ruleset
from c50compile.ir.reference import Reference
from c50compile.ir.schema import Input, Row
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Split, Tree
from c50compile.ir.truth import Values, truth_of
from c50compile.language.printer import branch_text, condition_text, decision_naming, formula_text
from c50compile.regions.boxes import beyond
from c50compile.verify.sites import Place, survey

_MOST_TRIALS = 300  # Tests that are reversed for one row.
_MOST_MISSES = 24  # Wrong rows that are looked into.
_MOST_SUSPECTS = 12
_MOST_RIGHT_ROWS = 40  # Tried, to clear one suspect.

_Part = Split | Rule | Input


@dataclass
class _Change:
    """A split that is forced down to the child `to`, a rule whose firing is reversed, or a derived input
    that has the value `to`. While there is none, the splits that are passed are noted."""

    part: _Part | None = None
    to: Any = None
    passed: dict[int, tuple[Split, int | None]] = field(default_factory=dict)


class _Altered(Reference):
    """The reference with one change. `rules` are the written ones of a decision, for which its own stand."""

    def __init__(self, model: Definition, change: _Change, rules: Sequence[Rule] | None = None) -> None:
        super().__init__(model)
        self._change, self._rules = change, rules
        self._row: Values = {}
        self._leaves: dict[int, tuple[int, set[int]]] = {}  # By tree: that row's leaf, and its splits.

    def fired(self, ruleset: Ruleset, values: Values) -> Iterator[int]:
        reversed_rule = {
            at for at, rule in enumerate(self._rules or ruleset.rules) if rule is self._change.part
        }
        return iter(sorted(set(super().fired(ruleset, values)) ^ reversed_rule))

    def branch_taken(self, split: Split, values: Values) -> int | None:
        child: int | None = (
            self._change.to if split is self._change.part else super().branch_taken(split, values)
        )
        if self._change.part is None:
            self._change.passed[id(split)] = split, child
        return child

    def named(self, row: Row) -> Values:
        values, part = super().named(row), self._change.part
        return (
            {**values, part.name: self._change.to} if isinstance(part, Input) and not self._rules else values
        )

    @cached_property
    def _terms(self) -> Reference:
        return _Altered(self.model.for_terms, self._change)

    @cached_property
    def _decider(self) -> Reference | None:
        plain, decide = Reference(self.model)._decider, self.model.decide
        return _Altered(plain.model, self._change, decide.rules.rules) if plain and decide else None

    def term_leaf(self, tree: Tree, values: Values) -> int:
        """Only the tree that has the change is walked again."""
        part = self._change.part
        if values is not self._row:
            if part is None or values != self._row:
                self._leaves = {}
            self._row = values
        if id(tree) in self._leaves and id(part) not in self._leaves[id(tree)][1]:
            return self._leaves[id(tree)][0]
        leaf = node = super().term_leaf(tree, values)
        if part is None:
            splits = set()
            while node:
                splits.add(id(tree.nodes[node := tree.parents[node]]))
            self._leaves[id(tree)] = leaf, splits
        return leaf


@dataclass
class _Suspect:
    part: _Part
    inputs: list[int]
    misses: set[int] = field(default_factory=set)
    # By its inputs' values: what the target made of them.
    mistakes: dict[Row, Any] = field(default_factory=dict)

    def values(self, row: Row) -> Row:
        return tuple(row[input] for input in self.inputs)


def at_fault(
    model: Definition,
    rows: Sequence[Row],
    origins: Sequence[Place],
    wrong: Sequence[int],
    is_targets: Callable[[int, Reference], bool],
) -> str | None:
    """What explains the most wrong rows; among those, a test that is not cleared, and that the rows were made
    to probe. `is_targets` tells whether an evaluator says of a row what the target said."""
    misses = sorted(wrong, key=lambda at: origins[at] is None)[:: -(-len(wrong) // _MOST_MISSES)]
    right = sorted(set(range(len(rows))) - set(wrong), reverse=True)
    change = _Change()
    reference, trials = _Altered(model, change), _Trials(model)
    probed = Counter(id(origins[at]) for at in wrong)
    suspects: dict[int, _Suspect] = {}

    def explains(at: int, part: _Part | None, to: Any = None) -> bool:
        change.part, change.to = part, to
        return is_targets(at, reference)

    def likelihood(at: int, part: _Part) -> tuple[bool, bool, int]:
        known = suspects.get(id(part))
        return (
            part is origins[at],
            not isinstance(part, Split),
            probed[id(part)] + len(known.misses if known else ()),
        )

    for at in misses:
        change.passed = {}
        explains(at, None)
        changes = list(trials.for_row(reference.named(rows[at]), change))
        changes.sort(key=lambda trial: likelihood(at, trial[0]), reverse=True)
        for part, to in changes[:_MOST_TRIALS]:
            if explains(at, part, to):
                suspect = suspects.setdefault(id(part), _Suspect(part, _inputs_behind(model, part)))
                suspect.misses.add(at)
                suspect.mistakes[suspect.values(rows[at])] = to

    def is_cleared(suspect: _Suspect) -> bool:
        alike = [at for at in right if suspect.values(rows[at]) in suspect.mistakes]
        alike.sort(key=lambda at: origins[at] is not suspect.part)
        mistakes = ((at, suspect.mistakes[suspect.values(rows[at])]) for at in alike[:_MOST_RIGHT_ROWS])
        return not all(explains(at, suspect.part, to) for at, to in mistakes)

    def guilt(suspect: _Suspect) -> tuple[bool, int, bool, int]:
        is_test = not isinstance(suspect.part, Input)
        return not is_cleared(suspect), len(suspect.misses), is_test, probed[id(suspect.part)]

    likeliest = sorted(suspects.values(), key=lambda suspect: -len(suspect.misses))[:_MOST_SUSPECTS]
    guilty = max(likeliest, key=guilt, default=None)
    if guilty is None or len(guilty.misses) < len(misses) or is_cleared(guilty):
        leaf = _common_leaf(
            model, [rows[at] for at in misses], [rows[at] for at in right], 0 if guilty else len(wrong)
        )
        if leaf is not None:
            return leaf
    return _described(model, guilty.part) if guilty else None


class _Trials:
    """The single changes that are worth trying on a row."""

    def __init__(self, model: Definition) -> None:
        rules = [rule for part in model.parts() if isinstance(part, Ruleset) for rule in part.rules]
        self._conjuncts = [
            (rule, [truth_of(part, model.schema) for part in _conjuncts(rule.condition)]) for rule in rules
        ]
        self._deciding = model.decide.rules.rules if model.decide else ()
        edges = survey(model).edges() if model.schema.derived else {}
        self._derived = [
            (input, {code for edge in edges[at] for code in (edge, beyond(input, edge))})
            for at, input in enumerate(model.schema.inputs)
            if input.formula is not None and at in edges
        ]

    def for_row(self, values: Values, change: _Change) -> Iterator[tuple[_Part, Any]]:
        for split, taken in change.passed.values():
            yield from ((split, branch.child) for branch in split.branches if branch.child != taken)
        for rule, tests in self._conjuncts:
            if sum(not test(values) for test in tests) <= 1:
                yield rule, None
        yield from ((rule, None) for rule in self._deciding)
        for input, codes in self._derived:
            near = sorted(codes, key=lambda code: abs(code - (values[input.name] or 0)))
            yield from ((input, code) for code in (None, *near[:_MOST_SUSPECTS]))


def _conjuncts(condition: Condition) -> tuple[Condition, ...]:
    return condition.parts if isinstance(condition, And) else (condition,)


def _tested(part: _Part) -> list[str]:
    if isinstance(part, Rule):
        return list(inputs_in(part.condition))
    return [part.name if isinstance(part, Input) else part.input]


def _inputs_behind(model: Definition, part: _Part) -> list[int]:
    """Those that it depends on. A score depends on them all."""
    schema, names = model.schema, _tested(part)
    if not schema.positions.keys() >= {*names}:
        return list(range(len(schema.given)))
    return [
        at for at in schema.with_operands(map(schema.positions.__getitem__, names)) if at < len(schema.given)
    ]


def _common_leaf(
    model: Definition, wrong: Sequence[Row], right: Sequence[Row], most_right: int
) -> str | None:
    """The leaf of a sum that all the wrong rows reach, and the fewest right ones: its number may be wrong.
    That does not show on a row whose probability is all but 0 or 1."""
    if not isinstance(model.last, Sum):
        return None
    reference, found = Reference(model), list[tuple[int, Tree, int]]()
    wrong_values, right_values = (list(map(reference.named, rows)) for rows in (wrong, right))
    for number, tree in enumerate(model.last.members, 1):
        leaf = reference.term_leaf(tree, wrong_values[0])
        if all(reference.term_leaf(tree, values) == leaf for values in wrong_values[1:]):
            reaching = (values for values in right_values if reference.term_leaf(tree, values) == leaf)
            if (count := len(list(islice(reaching, most_right + 1)))) <= most_right:
                found = [*(found if count == most_right else ()), (number, tree, leaf)]
                most_right = count
    if not found or len(found) > _MOST_SUSPECTS:
        return None
    return "; or ".join(
        f"tree {number}, {tree.reasons[leaf]}{_line(tree.nodes[leaf])}" for number, tree, leaf in found
    )


def _line(part: Any) -> str:
    return f" (line {part.source.line})" if part.source else ""


def _formula(input: Input) -> str:
    assert input.formula is not None
    return f"{input.name} = {formula_text(input.formula)}"


def _described(model: Definition, part: _Part) -> str:
    if isinstance(part, Input):
        return f"the derived input{_line(part)} {_formula(part)}"
    name = next(name for named, name in _names(model) if named is part)
    test = part if isinstance(part, Rule) else part.branches[0]
    text = (
        condition_text(test.condition, decision_naming(model))
        if isinstance(test, Rule)
        else branch_text(test)
    )
    derived = [_formula(input) for input in model.schema.derived if input.name in _tested(part)]
    return f"{name}{_line(test)}: {text}" + (f", where {' and '.join(derived)}" if derived else "")


def _names(model: Definition) -> Iterator[tuple[Rule | Split | Leaf, str]]:
    for stage, reasons in zip(model.stages, model.rule_reasons, strict=True):
        yield from zip(stage.rules, reasons, strict=True)
    for at, rule in enumerate(model.decide.rules.rules if model.decide else (), 1):
        yield rule, f"decide, {rule.name or f'rule_{at}'}"
    last = model.last
    if isinstance(last, Tree):
        yield from zip(last.nodes, last.reasons, strict=True)
    for number, member in enumerate(last.members if isinstance(last, Committee | Sum) else (), 1):
        owner = f"{'tree' if isinstance(last, Sum) else 'member'} {number}"
        if isinstance(member, Tree):
            yield from (
                (node, f"{owner}, {id}") for node, id in zip(member.nodes, member.reasons, strict=True)
            )
        else:
            yield from ((rule, f"{owner}, rule_{at}") for at, rule in enumerate(member.rules, 1))
