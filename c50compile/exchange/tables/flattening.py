"""A tree or first-match rules as the rows of a table, which leave no missing or unseen value to a default."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from c50compile.exchange.tables.table import HitPolicy
from c50compile.ir.arithmetic import leaf_scores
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
from c50compile.support.phrasing import counted
from c50compile.support.progress import log

_Shares = tuple[tuple[int, float], ...]  # Nodes, each with the share of a row that goes there.
_Arms = list[tuple[ValueSet, _Shares]]  # Where a split sends each value.

_SURE_LEAD = 1e-6  # Well past a tie, and past any rounding.


class FlatRule(NamedTuple):
    box: Box
    outcome: Level | float
    name: str | None
    note: str
    is_blended: bool = False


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
    if blended := sum(rule.is_blended for rule in rules):
        log.info(
            f"{blended:,} of the table's {len(rules):,} rows are for values that the tree blends; "
            "with `missing heaviest` it would have one for each leaf"
        )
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
    """A blended row goes on in several branches, so its box is cut by their tests until its class is sure."""
    reference, inputs = Reference(model), model.schema.inputs
    splits = ((index, node) for index, node in enumerate(tree.nodes) if isinstance(node, Split))
    arms = {index: _arms(reference, tree, index, split) for index, split in splits}
    bounds = _ScoreBounds(model, tree, arms)
    # A box, the nodes that its rows have reached, and the input that was first blended.
    pending: list[tuple[Box, _Shares, str | None]] = [({}, ((0, 1.0),), None)]
    while pending:
        box, reached, blended = pending.pop()
        index, weight = max(reached, key=lambda pair: (pair[0] in arms, pair[1]))
        node = tree.nodes[index]
        if isinstance(node, Split) and not (blended and bounds.settle(reached)):
            at, others = model.schema.positions[node.input], [pair for pair in reached if pair[0] != index]
            for values, shares in reversed(arms[index]):
                if (narrowed := box.get(at, ANYTHING) & values) & domain(inputs[at]):
                    inner = box if narrowed == ANYTHING else box | {at: narrowed}
                    onward = (*others, *((child, weight * share) for child, share in shares))
                    pending.append((inner, onward, blended or (node.input if shares[1:] else None)))
            continue
        outcome = _label(model, reference.predict(example_row(box, inputs)).answer)
        if blended is None and isinstance(node, Leaf):
            yield FlatRule(box, outcome, node.name, _note(node, tree.weights[index]))
        else:
            yield FlatRule(box, outcome, None, f"blended over {blended}", is_blended=True)


def _arms(reference: Reference, tree: Tree, index: int, split: Split) -> _Arms:
    sets = branch_values(split, reference.model.schema[split.input])
    arms: dict[_Shares, ValueSet] = {
        ((branch.child, 1.0),): values for branch, values in zip(split.branches, sets, strict=True)
    }
    # What no branch takes goes the way of a missing value.
    shares = tuple(reference.branch_shares(tree, index, {split.input: None})[0].items())
    arms[shares] = arms.get(shares, NOTHING) | ~union(sets)
    return [(values, shares) for shares, values in arms.items() if values]


class _ScoreBounds:
    """The least and the most that each class can score under each node."""

    def __init__(self, model: Definition, tree: Tree, arms: dict[int, _Arms]) -> None:
        self._least: dict[int, list[float]] = {}
        self._most: dict[int, list[float]] = {}
        classes = len(model.schema.target.classes)
        blends = any(shares[1:] for ways in arms.values() for _, shares in ways)
        if not (blends and classes) or model.costs or model.threshold:
            return  # Only the highest score is foreseen.
        for index in reversed(range(len(tree.nodes))):
            for bounds, extreme in ((self._least, min), (self._most, max)):
                if index in arms:
                    ways = (_weighted(bounds, shares) for _, shares in arms[index])
                    bounds[index] = list(map(extreme, zip(*ways, strict=True)))
                else:
                    bounds[index] = leaf_scores(tree, index, None, classes)[0]

    def settle(self, reached: _Shares) -> bool:
        """Whether one class wins, whatever the tests below these nodes say."""
        if not self._least:
            return False
        least, most = _weighted(self._least, reached), _weighted(self._most, reached)
        leader = least.index(max(least))
        return all(score + _SURE_LEAD < least[leader] for label, score in enumerate(most) if label != leader)


def _weighted(scores: dict[int, list[float]], shares: _Shares) -> list[float]:
    parts = ([share * score for score in scores[node]] for node, share in shares)
    return list(map(sum, zip(*parts, strict=True)))
