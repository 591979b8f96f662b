"""Learning on bins: numbers go in as ordered levels, and tests of those come out as cuts on the numbers."""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from c50compile.data.table import Dataset, Table
from c50compile.ir.conditions import And, Condition, IsMissing, Or, inputs_in
from c50compile.ir.model import Committee, Definition, Ruleset
from c50compile.ir.schema import Input, Kind, Schema
from c50compile.ir.trees import Tree
from c50compile.ir.values import values_of
from c50compile.learn.binning.bins import Bins, column_bins, numeric_columns
from c50compile.learn.options import Binning
from c50compile.learn.weights import row_weights


@dataclass(frozen=True, kw_only=True)
class BinnedInput(Input):
    """An ordered input whose levels are the numbers of bins."""

    bins: Bins = field(compare=False)


def binned(
    dataset: Dataset, method: Binning, significance: float | None = None, max_bins: int | None = None
) -> Dataset:
    table, weights = dataset.table, row_weights(dataset)
    columns = {input.name: (input, codes) for input, codes in zip(table.inputs, table.columns, strict=True)}
    for data in numeric_columns(dataset):
        bins = column_bins(data, weights, method, significance, max_bins)
        input = BinnedInput(bins.input.name, Kind.ORDERED, tuple(range(len(bins.cuts) + 1)), bins=bins)
        columns[input.name] = input, bins.numbers(np.append(data.values, np.nan)).take(data.samples.ranks[0])
    inputs, codes = zip(*columns.values(), strict=True)
    return replace(dataset, table=Table(inputs, codes, table.row_count))


def raw_schema(schema: Schema) -> Schema:
    inputs = (input.bins.input if isinstance(input, BinnedInput) else input for input in schema.inputs)
    return Schema(schema.target, tuple(inputs))


def unbinned(model: Definition) -> Definition:
    """For the raw columns. Only rules need rewording, as `to_tree` words a tree's tests for them."""

    @cache
    def raw(condition: Condition) -> Condition:
        name, *others = inputs_in(condition)
        if others:
            assert isinstance(condition, And | Or)
            return type(condition)(tuple(map(raw, condition.parts)))
        input = model.schema[name]
        if not isinstance(input, BinnedInput) or isinstance(condition, IsMissing):
            return condition
        return input.bins.condition(
            [bin for bin in values_of(condition, input).codes(input) if bin < len(input.levels)]
        )

    def raw_part(part: Tree | Ruleset) -> Tree | Ruleset:
        if isinstance(part, Tree):
            return part
        return replace(part, rules=tuple(replace(rule, condition=raw(rule.condition)) for rule in part.rules))

    body, schema = model.body, raw_schema(model.schema)
    if schema == model.schema:
        return model
    if isinstance(body, Committee):
        return replace(model, schema=schema, body=replace(body, members=tuple(map(raw_part, body.members))))
    assert isinstance(body, Tree | Ruleset)
    return replace(model, schema=schema, body=raw_part(body))
