"""Whether a model that was not read from text is one that the parser would take."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from datetime import date, datetime
from typing import cast

from c50compile.ir.conditions import And, Atom, Between, Compare, Condition, In, Or, atoms
from c50compile.ir.formulas import operands
from c50compile.ir.model import Committee, Definition, Rule, Ruleset, score_inputs
from c50compile.ir.schema import Input, Kind, Value, level_text
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Counts, Leaf, Split, Tree
from c50compile.language import requirements, splits
from c50compile.language.mistakes import Mistake
from c50compile.language.overrides import leaves_against_costs
from c50compile.support import limits
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import shown

Faults = Iterator[str | None]  # None stands for a requirement that is met.


@in_bulk()
def validated(model: Definition, what: str = "this model") -> Definition:
    """The same model, or an error about `what` for its first fault."""
    parts = list(model.parts())
    trees = [part for part in parts if isinstance(part, Tree)]
    rule_count = sum(len(part.rules) for part in parts if isinstance(part, Ruleset))
    refuse_oversized(
        what,
        members=len(parts) - len(model.stages),
        nodes=rule_count + sum(len(tree.nodes) for tree in trees),
        inputs=len(model.schema.inputs),
        classes=len(model.schema.target.classes),
        levels=max((len(input.levels) for input in model.schema.inputs), default=0),
        depth=max((_depth(tree) for tree in trees if len(tree.nodes) > limits.MAX_DEPTH), default=0),
    )
    if fault := next(filter(None, _Judge(model).faults()), None):
        raise C50Error(f"{what} is not valid: {fault}")
    return model


def refuse_oversized(
    what: str, *, members: int, nodes: int, inputs: int, classes: int, levels: int = 0, depth: int = 0
) -> None:
    """An importer can ask this before it does the work."""
    for things, size, limit in (
        ("trees", members, limits.MAX_MEMBERS),
        ("inputs", inputs, limits.MAX_INPUTS),
        ("classes", classes, limits.MAX_CLASSES),
        ("nodes and rules", nodes, requirements.most_nodes(classes)),
        ("categories of one input", levels, limits.MAX_LEVELS),
        ("levels of depth", depth, limits.MAX_DEPTH),
    ):
        if size > limit:
            raise C50Error(f"{what} has {size:,} {things}, and the limit is {limit:,}; fit a smaller one")


def _depth(tree: Tree) -> int:
    depths = [0]
    for parent in tree.parents[1:]:
        depths.append(depths[parent] + 1)
    return max(depths)


def _nesting(condition: Condition) -> int:
    parts = condition.parts if isinstance(condition, And | Or) else ()
    return 1 + max(map(_nesting, parts)) if parts else 0


def _messages(mistakes: Iterable[Mistake]) -> Faults:
    return (mistake.message for mistake in mistakes)


def _repeated(names: Iterable[str], what: str) -> Faults:
    return (f"two {what} are named {shown(name)}" for name, count in Counter(names).items() if count > 1)


def _constants(atom: Atom) -> tuple[Value, ...]:
    if isinstance(atom, Compare):
        return (atom.value,)
    if isinstance(atom, Between):
        return atom.low, atom.high
    return atom.values if isinstance(atom, In) else ()


def _is_value_of(value: Value, input: Input) -> bool:
    if input.kind.has_levels:
        return value in input.positions
    if input.kind.is_floating:
        return type(value) in (float, int) and value == value
    if input.kind is Kind.INTEGER:
        return type(value) is int and abs(value) <= limits.MAX_INTEGER
    return type(value) is {Kind.BOOLEAN: bool, Kind.DATE: date, Kind.TIMESTAMP: datetime}[input.kind]


class _Judge:
    """Its faults come lazily, and each check relies on those before it having passed."""

    def __init__(self, model: Definition) -> None:
        self.model, self.target = model, model.schema.target
        self.inputs = {input.name: input for input in model.schema.inputs}
        self.sound_tests: set[Hashable] = set()

    def faults(self) -> Faults:
        yield from self._header()
        yield from self._derived()
        model, last = self.model, self.model.last
        for part in model.stages if isinstance(last, Sum) else model.parts():
            yield from self._tree(part) if isinstance(part, Tree) else self._ruleset(part)
        if isinstance(last, Committee):
            yield from self._committee(last)
        elif isinstance(last, Sum):
            yield from self._sum(last)
        yield from _messages(leaves_against_costs(model))
        if model.decision_model is not None:
            yield from self._decision(model.decision_model)

    def _derived(self) -> Faults:
        schema = self.model.schema
        for position, input in enumerate(schema.inputs):
            if input.formula is not None:
                yield requirements.of_formula(input.formula)
                for name in operands(input.formula):
                    if schema.positions.get(name, position) >= position:
                        yield f"{shown(input.name)} is derived from {shown(name)}, which is no input above it"
                    yield requirements.of_operand(schema[name])

    def _committee(self, committee: Committee) -> Faults:
        mode, blends = committee.mode, self.model.missing == "blend"
        yield requirements.of_committee_mode(mode, self.target, has_costs=self.model.costs is not None)
        yield requirements.of_member_count(len(committee.members), "committee")
        if committee.prior is not None:
            yield requirements.of_prior(mode) or self._counts(committee.prior)
        for member in committee.members:
            yield requirements.of_member(member, mode)
            if isinstance(member, Tree) and mode == "average":
                yield from _messages(splits.blending_splits(member, self.inputs, blends=blends))

    def _sum(self, body: Sum) -> Faults:
        yield requirements.of_link(body.link, self.target)
        yield requirements.of_points(body.points, self.target) if body.points else None
        names = [rule.name for stage in self.model.stages for rule in stage.rules]
        yield requirements.of_sum(self.model, body, names)
        yield requirements.of_member_count(len(body.members), "sum")
        yield from map(requirements.of_number_answer, body.start)
        margins = range(requirements.margin_count(body.link, self.target))
        if len(body.start) != len(margins) or not all(margin in margins for margin in body.margins):
            yield "its starts and trees do not match its classes"
        of_terms = _Judge(self.model.for_terms)
        for tree in body.members:
            yield requirements.of_reason_code(tree.reason_code) if tree.reason_code else None
            yield from of_terms._tree(tree)
            yield from _messages(splits.blending_splits(tree, self.inputs, blends=False))

    def _decision(self, decision: Definition) -> Faults:
        (ruleset,), (*probabilities, score) = (
            decision.stages,
            (one.name for one in score_inputs(self.model.schema)),
        )
        yield from _Judge(decision)._ruleset(ruleset)
        for atom in (atom for rule in ruleset.rules for atom in atoms(rule.condition)):
            if atom.input == score and not requirements.has_score(self.model):
                yield "its decision tests a score, which only regression and scorecards have"
            if atom.input in (*probabilities, score):
                yield requirements.of_score_test(atom)
                for number in _constants(atom):
                    yield requirements.of_score_constant(
                        cast(float, number), is_probability=atom.input != score
                    )

    def _header(self) -> Faults:
        model, target = self.model, self.target
        yield from _repeated([target.name, *(input.name for input in model.schema.inputs)], "columns")
        lists = [(input.name, input.levels, "level") for input in model.schema.inputs]
        for name, levels, what in [(target.name, target.classes, "class"), *lists]:
            texts = list(map(level_text, levels))
            for _, fault in requirements.of_levels(texts, what):
                yield f"in {shown(name)}, {fault}"
            if unwritable := requirements.of_text(" ".join([name, *texts])):
                yield f"in {shown(name)}, {unwritable}"
            if not any(all(isinstance(level, kind) for level in levels) for kind in (str, int)):
                yield f"every {what} of {shown(name)} must be text, or every one an integer"
            if any(not isinstance(level, str) and abs(level) > limits.MAX_INTEGER for level in levels):
                yield f"a {what} of {shown(name)} is too large for an integer"
        if model.event is not None:
            yield requirements.of_event(target)
        for name, _ in model.monotone:
            if name in model.schema.positions:
                yield requirements.of_monotone(target, model.schema[name])
            else:
                yield f"it is monotone in {shown(name)}, which is not an input"
        if model.class_weights is not None:
            yield requirements.of_classes(target, "its weights") or self._counts(model.class_weights)
        if model.threshold is not None:
            yield requirements.of_threshold_target(target)
            yield requirements.of_threshold(model.threshold.probability)
        if model.costs is not None:
            yield requirements.of_costs_target(target)
            for predicted, row in enumerate(model.costs):
                for actual, cost in enumerate(row):
                    yield requirements.of_amount(cost, "a cost") or requirements.of_cost(
                        predicted, actual, cost
                    )

    def _ruleset(self, ruleset: Ruleset) -> Faults:
        yield requirements.of_rule_mode(ruleset.mode, self.target)
        yield requirements.of_rule_probabilities(ruleset.probabilities, ruleset.mode)
        for rule in ruleset.rules:
            yield from self._condition(rule.condition)
            yield self._answer(rule)
            yield self._counts(tuple(filter(None, (rule.cover, rule.correct, rule.lift))))
            yield requirements.of_correct(rule.correct, rule.cover)
        if isinstance(default := ruleset.otherwise, Leaf):
            yield self._answer(default) or self._counts(default.counts)
        yield from _repeated((rule.name for rule in ruleset.rules if rule.name), "rules")

    def _tree(self, tree: Tree) -> Faults:
        for node in tree.nodes:
            if fault := self._counts(node.counts) or (isinstance(node, Leaf) and self._answer(node)):
                yield fault
            elif isinstance(node, Split):
                yield from self._split(node)
            elif node.probabilities is not None:
                yield self._counts(node.probabilities) or requirements.of_probabilities(node.probabilities)
        yield from _repeated(
            (node.name for node in tree.nodes if isinstance(node, Leaf) and node.name), "leaves"
        )
        yield from _messages(splits.tree_mistakes(tree, self.inputs, set()))

    def _split(self, split: Split) -> Faults:
        if (tests := split.tests) not in self.sound_tests:
            for branch in split.branches:
                yield from self._condition(branch.condition) if branch.condition else ()
            yield from _messages(splits.overlaps_and_holes(split, self.inputs[split.input]))
            self.sound_tests.add(tests)
        if split.soft is not None:
            yield splits.soft_fault(split, self.inputs[split.input])

    def _condition(self, condition: Condition) -> Faults:
        if _nesting(condition) > limits.MAX_NESTING:
            yield f"`and` and `or` nest past the limit of {limits.MAX_NESTING}"
        for atom in atoms(condition):
            if (input := self.inputs.get(atom.input)) is None:
                yield f"{shown(atom.input)} is tested, but is no input"
                continue
            if isinstance(atom, Compare | Between):
                yield requirements.of_operator(atom.operator if isinstance(atom, Compare) else "<", input)
            for value in _constants(atom):
                if not _is_value_of(value, input):
                    yield f"{shown(input.name)} is compared with {shown(str(value))}, which it cannot be"

    def _answer(self, part: Leaf | Rule) -> str | None:
        if part.name is not None and (fault := requirements.of_reason(part.name)):
            return fault
        if self.target.is_regression:
            return requirements.of_number_answer(part.answer)
        return None if part.answer in range(len(self.target.classes)) else f"there is no class {part.answer}"

    @staticmethod
    def _counts(counts: Counts | None) -> str | None:
        for count in counts or ():
            if count and (fault := requirements.of_amount(count, "a count")):
                return fault
        return None
