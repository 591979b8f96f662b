"""Learning on bins: numbers go in as ordered levels, and tests of those come out as cuts on the numbers."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from c50compile.data.table import Dataset
from c50compile.ir.conditions import And, Condition, Or, atoms
from c50compile.ir.model import Committee, Definition, Ruleset
from c50compile.ir.schema import Input, Kind, Schema
from c50compile.ir.trees import Branch, Split, Tree
from c50compile.ir.values import union, values_of
from c50compile.ir.wording import condition_for
from c50compile.learn.binning import Bins


def binned(dataset: Dataset, bins: Mapping[str, Bins]) -> Dataset:
    inputs, columns = list(dataset.table.inputs), list(dataset.table.columns)
    for position, input in enumerate(inputs):
        if own := bins.get(input.name):
            inputs[position] = Input(input.name, Kind.ORDERED, tuple(range(len(own.cuts) + 1)))
            columns[position] = own.numbers(columns[position])
    return replace(dataset, table=replace(dataset.table, inputs=tuple(inputs), columns=tuple(columns)))


def unbinned(model: Definition, bins: Mapping[str, Bins], schema: Schema) -> Definition:
    """A model that was learned on `binned` data, for the raw columns of `schema`."""

    @cache
    def raw(condition: Condition) -> Condition:
        name, *others = {atom.input for atom in atoms(condition)}
        if others:
            assert isinstance(condition, And | Or)
            return type(condition)(tuple(map(raw, condition.parts)))
        if name not in bins:
            return condition
        levels = values_of(condition, model.schema[name])
        taken = (bin for bin in levels.codes(model.schema[name]) if bin <= len(bins[name].cuts))
        return condition_for(union(map(bins[name].values, taken)).with_gap(levels.gap), schema[name])

    def raw_split(split: Split) -> Split:
        branches = (Branch(b.condition and raw(b.condition), b.child, b.is_else) for b in split.branches)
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
