"""Whether a model that was not read from text is one that the parser would take."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from datetime import date, datetime

from c50compile.ir.conditions import Between, Compare, Condition, In, atoms
from c50compile.ir.model import Committee, Definition, Rule, Ruleset
from c50compile.ir.schema import Input, Kind, Value, level_text
from c50compile.ir.trees import Counts, Leaf, Split, Tree
from c50compile.language import requirements, splits
from c50compile.language.mistakes import Mistake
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


def _messages(mistakes: Iterable[Mistake]) -> Faults:
    return (mistake.message for mistake in mistakes)


def _repeated(names: Iterable[str], what: str) -> Faults:
    return (f"two {what} are named {shown(name)}" for name, count in Counter(names).items() if count > 1)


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
        model, last = self.model, self.model.last
        for part in model.parts():
            yield from self._tree(part) if isinstance(part, Tree) else self._ruleset(part)
        if isinstance(last, Committee):
            yield requirements.of_committee_mode(last.mode, self.target, has_costs=model.costs is not None)
            yield requirements.of_member_count(len(last.members))
            for member in last.members:
                yield requirements.of_member(member, last.mode)
                if isinstance(member, Tree) and last.mode == "average":
                    blends = model.missing == "blend"
                    yield from _messages(splits.blending_splits(member, self.inputs, blends=blends))

    def _header(self) -> Faults:
        model, target = self.model, self.target
        yield from _repeated([target.name, *(input.name for input in model.schema.inputs)], "columns")
        lists = [(input.name, input.levels, "level") for input in model.schema.inputs]
        for name, levels, what in [(target.name, target.classes, "class"), *lists]:
            for _, fault in requirements.of_levels(list(map(level_text, levels)), what):
                yield f"in {shown(name)}, {fault}"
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
        for atom in atoms(condition):
            if (input := self.inputs.get(atom.input)) is None:
                yield f"{shown(atom.input)} is tested, but is no input"
                continue
            values: tuple[Value, ...] = ()
            if isinstance(atom, Compare):
                yield requirements.of_operator(atom.operator, input)
                values = (atom.value,)
            elif isinstance(atom, Between):
                yield requirements.of_operator("<", input)
                values = (atom.low, atom.high)
            elif isinstance(atom, In):
                values = atom.values
            for value in values:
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
