"""A model of a pipeline's features, as a model of the raw columns that they are made from."""

import math
import struct
from bisect import bisect_left
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from c50compile.exchange.sklearn.features import PipelineFeature, Preprocessing, Special
from c50compile.ir.conditions import Condition, In
from c50compile.ir.model import Committee, Definition
from c50compile.ir.schema import Input, Kind
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Branch, Split, Tree, in_reading_order
from c50compile.ir.values import KNOWN, NOTHING, ValueSet, branch_values, union, up_to, values_of
from c50compile.ir.wording import condition_for
from c50compile.support import limits
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import shown

_INFINITY_BITS = 0x7FF0_0000_0000_0000


def folded(
    model: Definition,
    features: Sequence[PipelineFeature],
    columns: Iterable[int],
    preprocessing: Preprocessing,
) -> Definition:
    """The model's inputs are the features, in order."""
    uses: dict[int, list[tuple[PipelineFeature, Input]]] = {column: [] for column in columns}
    for feature, inner in zip(features, model.schema.inputs, strict=True):
        uses[feature.column].append((feature, inner))
    inputs = {at: _raw_input(preprocessing.names[at], preprocessing.values[at], uses[at]) for at in uses}
    known: dict[Hashable, list[Condition | None]] = {}

    def tree_of(tree: Tree) -> Tree:
        nodes = list(tree.nodes)
        for index, split in reversed(list(enumerate(tree.nodes))):
            if not isinstance(split, Split):
                continue
            feature, inner = features[model.schema.positions[split.input]], model.schema[split.input]
            raw = inputs[feature.column]
            if (conditions := known.get(tests := split.tests)) is None:
                sets = (_raw_values(values, inner, feature, raw) for values in _taken(split, inner))
                conditions = known[tests] = [
                    condition_for(values, raw) if values else None for values in sets
                ]
            pairs = zip(conditions, split.branches, strict=True)
            branches = tuple(Branch(condition, branch.child) for condition, branch in pairs if condition)
            nodes[index] = Split(raw.name, branches) if branches[1:] else nodes[branches[0].child]
        return replace(tree, nodes=in_reading_order(nodes))

    body = model.body
    if isinstance(body, Committee | Sum):
        members = tuple(tree_of(member) for member in body.members if isinstance(member, Tree))
        body = replace(body, members=members)
    elif isinstance(body, Tree):
        body = tree_of(body)
    return replace(model, schema=replace(model.schema, inputs=tuple(inputs.values())), body=body)


def _taken(split: Split, input: Input) -> list[ValueSet]:
    """What each branch takes. An unseen category that finds none goes with the missing values."""
    sets = branch_values(split, input)
    return [values | ~union(sets) if values.has_missing else values for values in sets]


def _raw_input(name: str, values: Collection[Any], uses: Sequence[tuple[PipelineFeature, Input]]) -> Input:
    passed = [(feature, inner) for feature, inner in uses if feature.rest is Special.ITSELF]
    for feature, inner in passed:
        if inner.kind.has_levels:
            if len(uses) > 1 or feature != PipelineFeature(feature.column):
                raise C50Error(
                    f"the booster takes {shown(name)} as categories after a step has changed it; "
                    "put an OrdinalEncoder before it"
                )
            return replace(inner, name=name)
    if values:
        return _input_of(name, values, bool(passed))
    is_narrow = all(inner.kind is Kind.FLOAT32 and not feature.scaling for feature, inner in passed)
    return Input(name, Kind.FLOAT32 if is_narrow else Kind.NUMBER)


def _input_of(name: str, values: Collection[Any], is_quantity: bool) -> Input:
    """`values` are those that the pipeline singles out; `is_quantity` says that the tree cuts the others."""
    types = set(map(type, values))
    if types == {bool} and not is_quantity:
        return Input(name, Kind.BOOLEAN)
    if types <= {int, float, bool} and all(float(value) == value for value in values):
        may_be_boolean = types == {float} and set(values) <= {0, 1}  # An imputer makes floats of them.
        if (
            is_quantity
            or may_be_boolean
            or any(abs(value) >= limits.MAX_INTEGER or value % 1 for value in values)
        ):
            return Input(name, Kind.NUMBER)  # Not float32, since the pipeline compares before it rounds.
        return Input(name, Kind.CATEGORY, tuple(sorted(map(int, values))))
    if "" in values:
        raise C50Error(
            f'the pipeline takes "" in {shown(name)} for a value, but it is missing here; make it NaN'
        )
    if types != {str} or is_quantity:
        found = " and ".join(sorted(kind.__name__ for kind in types))
        raise C50Error(
            f"cannot import the categories of {shown(name)}, which are {found}; make them all text"
        )
    return Input(name, Kind.CATEGORY, tuple(sorted(values)))


def _raw_values(values: ValueSet, inner: Input, feature: PipelineFeature, raw: Input) -> ValueSet:
    """The raw values that give the feature one of these."""

    def is_taken(value: Any) -> bool:
        return values.has_missing if value is Special.MISSING else values.has(inner.encode(value))

    def below(edge: float | None) -> ValueSet:
        greatest = None if edge is None else _greatest_raw(feature, edge)
        return NOTHING if greatest is None else up_to(raw, greatest)

    if feature.rest is not Special.ITSELF:
        taken = KNOWN if is_taken(feature.rest) else NOTHING
    elif inner.kind.has_levels:
        return values
    else:
        taken = union(below(high) - below(low) for low, high in values.spans())
    exceptions: dict[bool, list[Any]] = {True: [], False: []}
    for given, value in feature.exceptions.items():
        exceptions[is_taken(value)].append(given)
    gained, lost = (values_of(In(raw.name, tuple(listed)), raw) for listed in exceptions.values())
    return ((taken | gained) - lost).with_missing(is_taken(feature.missing))


def _greatest_raw(feature: PipelineFeature, edge: float) -> float | None:
    """The greatest double that is scaled to at most the edge. Scaling rounds, so it is searched for."""
    if not feature.scaling or edge == math.inf:
        return edge
    ranks = range(-_INFINITY_BITS, _INFINITY_BITS + 1)
    # A range may not be longer than the greatest index, so each sign is searched alone.
    half = ranks[_INFINITY_BITS:] if feature.scaled(0.0) <= edge else ranks[:_INFINITY_BITS]
    count = bisect_left(half, True, key=lambda rank: feature.scaled(_double(rank)) > edge)
    return _double(half[count - 1]) if count else None


def _double(rank: int) -> float:
    """Doubles in their order, with 0.0 at 0."""
    return math.copysign(struct.unpack("<d", struct.pack("<q", abs(rank)))[0], rank)
