"""Attribute usage: the share of rows for which a model looks at an input and finds a value."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from c50compile.analysis.outline import parts_of
from c50compile.ir.conditions import inputs_in
from c50compile.ir.model import Definition, Ruleset
from c50compile.ir.size import tests_by_input
from c50compile.ir.trees import Leaf, Split, Tree

if TYPE_CHECKING:
    from c50compile.data.table import Table


@dataclass(frozen=True)
class Usage:
    input: str
    type: str
    tests: int  # How many splits and rules test it.
    usage: float | None  # None if there is no data, and no counts tell.


def input_usage(model: Definition, table: "Table | None" = None) -> list[Usage]:
    """The most used first. Exact on a table; without one, estimated from the model's counts."""
    tests = tests_by_input(model)
    shares = _estimated(model) if table is None else _measured(model, table)
    usages = [
        Usage(i.name, str(i.kind), tests[i.name], shares.get(i.name) if tests[i.name] else 0.0)
        for i in model.schema.inputs
    ]
    return sorted(usages, key=lambda usage: (not usage.tests, -(usage.usage or 0)))


def _estimated(model: Definition) -> dict[str, float]:
    """Counts do not say how parts overlap, so an input gets its greatest share in any of them."""
    shares: dict[str, float] = {}
    for part in model.parts():
        weights, total = _tree_weights(part) if isinstance(part, Tree) else _rule_weights(part)
        for name, weight in weights.items() if total else ():
            shares[name] = max(shares.get(name, 0), min(1, weight / total))
    return shares


def _tree_weights(tree: Tree) -> tuple[dict[str, float], float]:
    """The weight that reaches an input's tests, counting only the first on any path."""
    weights: dict[str, float] = {}
    path, on_path = list[tuple[int, str]](), Counter[str]()
    for index, node in enumerate(tree.nodes):
        while path and path[-1][0] != tree.parents[index]:
            on_path[path.pop()[1]] -= 1
        if isinstance(node, Split):
            if not on_path[node.input] and tree.counts[index] is not None:
                weights[node.input] = weights.get(node.input, 0) + tree.weights[index]
            path.append((index, node.input))
            on_path[node.input] += 1
    return weights, tree.weights[0]


def _rule_weights(ruleset: Ruleset) -> tuple[dict[str, float], float]:
    """The cover of the rules that test an input, and that of all rules and the default."""
    weights: dict[str, float] = {}
    total = sum(ruleset.otherwise.counts or ()) if isinstance(ruleset.otherwise, Leaf) else 0.0
    for rule in ruleset.rules:
        if rule.cover is not None:
            total += rule.cover
            for name in inputs_in(rule.condition):
                weights[name] = weights.get(name, 0) + rule.cover
    return weights, total


def _measured(model: Definition, table: "Table") -> dict[str, float]:
    """As in C5.0, a ruleset looks at the inputs of the rules that fire."""
    import numpy as np

    from c50compile.analysis.flow import visits

    consulted = {input.name: np.zeros(table.row_count, np.bool_) for input in model.schema.inputs}
    for part, line, rows, _ in visits(parts_of(model), table):
        if isinstance(part.body, Tree):
            if isinstance(node := part.body.nodes[line], Split):
                consulted[node.input][rows] = True
        elif line < len(part.body.rules):
            for name in inputs_in(part.body.rules[line].condition):
                consulted[name][rows] = True
    return {
        name: int(np.count_nonzero(~np.isnan(codes[rows]))) / max(1, table.row_count)
        for (name, rows), codes in zip(consulted.items(), table.columns, strict=True)
    }
