"""A tree or first-match rules as the rows of a table, which leave no missing or unseen value to a default."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from c50compile.exchange.tables.table import HitPolicy
from c50compile.ir.conditions import And, Condition, Or, inputs_in
from c50compile.ir.model import Committee, Definition, Rule, Ruleset
from c50compile.ir.reference import Reference
from c50compile.ir.schema import Input, Level, Schema
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Split, Tree
from c50compile.ir.values import ANYTHING, NOTHING, ValueSet, branch_values, union, values_of
from c50compile.regions.boxes import Box, domain, example_row, is_possible, overlap
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error
from c50compile.support.limits import MAX_TABLE_ROWS
from c50compile.support.phrasing import counted, shown

_Arms = list[tuple[ValueSet, tuple[int, ...]]]  # Values, and the children that they go to.


class FlatRule(NamedTuple):
    box: Box
    outcome: Level | float
    name: str | None
    note: str


@dataclass(frozen=True)
class FlatTable:
    hit_policy: HitPolicy
    inputs: dict[int, Input]  # Those that it needs, by their positions in the model.
    rules: tuple[FlatRule, ...]


@in_bulk()
def flattened(model: Definition) -> FlatTable:
    _refuse_other_kinds(model)
    rules = list(islice(_rules(model.underived), MAX_TABLE_ROWS + 1))
    if len(rules) > MAX_TABLE_ROWS:
        raise too_long(blends=model.missing == "blend" and isinstance(model.last, Tree))
    if model.stages:
        rules[-1] = rules[-1]._replace(box={})  # It has all that is left.
    tested = model.schema.with_operands({at for rule in rules for at in rule.box})
    inputs = {at: model.schema.inputs[at] for at in tested or range(len(model.schema.inputs))[:1]}
    return FlatTable("first" if model.stages else "unique", inputs, tuple(rules))


def too_long(*, blends: bool = False) -> C50Error:
    advice = "write `missing heaviest` in it, or " if blends else ""
    return C50Error(f"as a table this model has more than {MAX_TABLE_ROWS:,} rows; {advice}make it smaller")


def _refuse_other_kinds(model: Definition) -> None:
    last, fault = model.last, None
    if isinstance(last, Committee | Sum):
        fault = "combines several trees or rulesets; train a single tree"
    elif any(stage.mode == "vote" for stage in model.stages):
        fault = "has rules that vote; train a tree, or write `rules first` and `diff` the two"
    elif isinstance(last, Tree) and any(isinstance(node, Split) and node.soft for node in last.nodes):
        fault = "has soft cuts; take out its `soft` lines"
    elif model.decide is not None:
        fault = "has a `decide` block beside its prediction; take that out"
    if fault:
        raise C50Error(f"a decision table gives a row the outcome of one rule, but this model {fault}")


def _rules(model: Definition) -> Iterator[FlatRule]:
    """The reference evaluator gives each outcome, so that thresholds and costs are in it."""
    blank = (None,) * len(model.schema.inputs)

    def outcome(stage: Ruleset, *rules: Rule) -> Level | float:
        return _label(
            model, Reference(replace(model, body=replace(stage, rules=rules))).predict(blank).answer
        )

    for stage in model.stages:
        for rule in stage.rules:
            given = outcome(stage, replace(rule, condition=And(())))
            for box in _boxes(rule.condition, model.schema):
                if is_possible(box, model.schema.inputs):
                    yield FlatRule(box, given, rule.name, _note(rule, rule.cover))
    if isinstance(last := model.last, Leaf):
        yield FlatRule({}, outcome(model.stages[-1]), last.name, _note(last, None))
    else:
        assert isinstance(last, Tree)
        yield from _leaves(replace(model, body=last), last)


def _label(model: Definition, answer: float) -> Level | float:
    classes = model.schema.target.classes
    return classes[int(answer)] if classes else float(answer)


def _note(part: Rule | Leaf, weight: float | None) -> str:
    if part.source and part.source.comments:
        return " ".join(comment.lstrip("# ") for comment in part.source.comments)
    return counted(weight, "training row") if weight else ""


def _boxes(condition: Condition, schema: Schema) -> list[Box]:
    if len(names := inputs_in(condition)) == 1:
        (name,) = names
        values = values_of(condition, schema[name])
        return [{} if values == ANYTHING else {schema.positions[name]: values}] if values else []
    assert isinstance(condition, And | Or)
    if isinstance(condition, Or):
        return [box for part in condition.parts for box in _boxes(part, schema)]
    boxes: list[Box] = [{}]
    for part in condition.parts:
        options = _boxes(part, schema)
        if len(boxes) * len(options) > MAX_TABLE_ROWS:
            raise too_long()
        boxes = [both for box in boxes for option in options if (both := overlap(box, option)) is not None]
    return boxes


def _leaves(model: Definition, tree: Tree) -> Iterator[FlatRule]:
    """A blended row goes on in several branches, so its box is cut by the tests in all of them."""
    reference, inputs = Reference(model), model.schema.inputs
    arms: dict[int, _Arms] = {}
    # A box, the nodes that its rows have still to pass, and the input that was first blended.
    pending: list[tuple[Box, tuple[int, ...], str | None]] = [({}, (0,), None)]
    while pending:
        box, (index, *waiting), blended = pending.pop()
        node = tree.nodes[index]
        if isinstance(node, Split):
            at = model.schema.positions[node.input]
            if index not in arms:
                arms[index] = _arms(reference, tree, index, node)
            for values, children in reversed(arms[index]):
                if (narrowed := box.get(at, ANYTHING) & values) & domain(inputs[at]):
                    inner = box if narrowed == ANYTHING else box | {at: narrowed}
                    pending.append(
                        (inner, (*children, *waiting), blended or (node.input if children[1:] else None))
                    )
        elif waiting:
            pending.append((box, tuple(waiting), blended))
        else:
            outcome = _label(model, reference.predict(example_row(box, inputs)).answer)
            if blended is None:
                yield FlatRule(box, outcome, node.name, _note(node, tree.weights[index]))
            else:
                yield FlatRule(box, outcome, None, f"blended over {shown(blended)}")


def _arms(reference: Reference, tree: Tree, index: int, split: Split) -> _Arms:
    sets = branch_values(split, reference.model.schema[split.input])
    arms: dict[tuple[int, ...], ValueSet] = {
        (branch.child,): values for branch, values in zip(split.branches, sets, strict=True)
    }
    # What no branch takes goes the way of a missing value.
    children = tuple(reference.branch_shares(tree, index, {split.input: None})[0])
    arms[children] = arms.get(children, NOTHING) | ~union(sets)
    return [(values, children) for children, values in arms.items()]
