"""Learning on bins: numbers go in as ordered levels, and tests of those come out as cuts on the numbers."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from c50compile.bulk import in_bulk
from c50compile.data.table import Dataset
from c50compile.ir.conditions import And, Condition, In, IsMissing, Or, inputs_in
from c50compile.ir.model import Committee, Definition, Ruleset
from c50compile.ir.schema import Input, Kind, Schema
from c50compile.ir.trees import Branch, Split, Tree
from c50compile.ir.values import values_of
from c50compile.ir.wording import condition_for
from c50compile.learn.binning.bins import Bins


def binned(dataset: Dataset, bins: Mapping[str, Bins]) -> Dataset:
    inputs, columns = list(dataset.table.inputs), list(dataset.table.columns)
    for position, input in enumerate(inputs):
        if own := bins.get(input.name):
            inputs[position] = Input(input.name, Kind.ORDERED, tuple(range(len(own.cuts) + 1)))
            columns[position] = own.numbers(columns[position])
    return replace(dataset, table=replace(dataset.table, inputs=tuple(inputs), columns=tuple(columns)))


@in_bulk()
def unbinned(model: Definition, bins: Mapping[str, Bins], schema: Schema) -> Definition:
    """A model that was learned on `binned` data, for the raw columns of `schema`."""

    @cache
    def stretch(name: str, first: int, last: int) -> Condition:
        return condition_for(bins[name].values(first, last), schema[name])

    @cache
    def raw(condition: Condition) -> Condition:
        name, *others = inputs_in(condition)
        if others:
            assert isinstance(condition, And | Or)
            return type(condition)(tuple(map(raw, condition.parts)))
        if name not in bins:
            return condition
        taken, gap = _bins_taken(condition, model.schema[name])
        firsts, lasts = ([bin for bin in sorted(taken) if bin + step not in taken] for step in (-1, 1))
        parts = [stretch(name, *run) for run in zip(firsts, lasts, strict=True)] + [IsMissing(name)] * gap
        return parts[0] if len(parts) == 1 else Or(tuple(parts))

    def raw_split(split: Split) -> Split:
        branches = [Branch(b.condition and raw(b.condition), b.child, b.is_else) for b in split.branches]
        return Split(split.input, tuple(branches), split.counts)

    def raw_part(part: Tree | Ruleset) -> Tree | Ruleset:
        if isinstance(part, Ruleset):
            return replace(part, rules=tuple(replace(r, condition=raw(r.condition)) for r in part.rules))
        nodes = (raw_split(n) if isinstance(n, Split) and n.input in bins else n for n in part.nodes)
        return replace(part, nodes=tuple(nodes))

    body = model.body
    if isinstance(body, Committee):
        return replace(model, schema=schema, body=replace(body, members=tuple(map(raw_part, body.members))))
    return replace(model, schema=schema, body=raw_part(body))


def _bins_taken(condition: Condition, input: Input) -> tuple[set[int], bool]:
    """And whether it takes gaps."""
    if isinstance(condition, In) and not condition.negated:  # Large trees have thousands of these.
        return {input.positions[value] for value in condition.values}, False
    values = values_of(condition, input)
    return set(values.codes(input)) - {len(input.levels)}, values.gap
