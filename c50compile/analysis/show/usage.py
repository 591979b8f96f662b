"""Attribute usage: the share of rows for which a model looks at an input and finds a value."""

from collections import Counter
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from c50compile.ir.conditions import inputs_in
from c50compile.ir.model import Definition, Ruleset
from c50compile.ir.schema import Schema
from c50compile.ir.size import tests_by_input, used_inputs
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Split, Tree
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.support.bulk import in_bulk

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from c50compile.data.table import Table


@dataclass(frozen=True)
class Usage:
    input: str
    type: str
    tests: int  # How many splits and rules test it.
    usage: float | None  # None if there is no data, and no counts tell.


@in_bulk()
def input_usage(model: Definition, table: "Table | None" = None) -> list[Usage]:
    """The most used first. Exact on a table; without one, estimated from the model's counts."""
    tests, used = tests_by_input(model), set(used_inputs(model))
    shares = _estimated(model) if table is None else _measured(model, table)
    usages = [
        Usage(
            input.name,
            str(input.kind) if input.formula is None else "derived",
            tests[input.name],
            shares.get(input.name) if at in used else 0.0,
        )
        for at, input in enumerate(model.schema.inputs)
    ]
    if isinstance(model.last, Sum):  # Its trees look at nearly every input, so the tests tell more.
        usages.sort(key=lambda usage: -usage.tests)
    return sorted(usages, key=lambda u: (model.schema.positions[u.input] not in used, -(u.usage or 0)))


def _looked_at(schema: Schema, name: str) -> list[str]:
    """To look at a derived input is to look at its operands too."""
    return [schema.inputs[at].name for at in schema.with_operands([schema.positions[name]])]


def _estimated(model: Definition) -> dict[str, float]:
    """Counts do not say how parts overlap, so an input gets its greatest share in any of them."""
    shares: dict[str, float] = {}
    for part in model.parts():
        weights, total = _tree_weights(part) if isinstance(part, Tree) else _rule_weights(part)
        for name, weight in weights.items() if total else ():
            shares[name] = max(shares.get(name, 0), min(1, weight / total))
    for input in model.schema.derived:
        for name in _looked_at(model.schema, input.name) if input.name in shares else ():
            shares[name] = max(shares.get(name, 0), shares[input.name])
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

    from c50compile.scoring.flow import arrivals
    from c50compile.scoring.scorer import Scorer

    # A set of inputs is a row of bits.
    bits = {model.schema.inputs[at].name: bit for bit, at in enumerate(used_inputs(model))}
    masks = {name: sum(1 << bits[each] for each in _looked_at(model.schema, name)) for name in bits}
    width = len(bits) // 8 + 1

    def as_bytes(part: Tree | Ruleset) -> "NDArray[np.uint8]":
        return np.array(
            [list(each.to_bytes(width, "little")) for each in _inputs_by_line(part, masks)], np.uint8
        )

    looked_at = list(map(as_bytes, model.parts()))
    consulted = np.zeros((table.row_count, width), np.uint8)
    for part, rows, lines, _ in arrivals(model, table):
        firsts = np.flatnonzero(np.diff(rows, prepend=-1))
        consulted[rows[firsts]] |= np.bitwise_or.reduceat(looked_at[part][lines], firsts)
    if (decision := model.decision_model) is not None:
        plan, lines_by_id = (
            lower(model, Outputs(reason=True)),
            {id: at for at, id in enumerate(decision.rule_reasons[0])},
        )
        reasons = Scorer(plan).score(table).decision_reasons
        assert plan.decision is not None and reasons is not None
        by_reason = as_bytes(decision.stages[0])[[lines_by_id.get(id, -1) for id in plan.decision.reasons]]
        consulted |= by_reason[reasons]
    shares = {}
    for name, bit in bits.items():
        is_known = ~np.isnan(table.columns[model.schema.positions[name]])
        found = np.count_nonzero(consulted[:, bit // 8] >> bit % 8 & is_known)
        shares[name] = int(found) / max(1, table.row_count)
    return shares


def _inputs_by_line(part: Tree | Ruleset, masks: dict[str, int]) -> list[int]:
    """What is tested by each rule and by none, or on the way to each node."""
    if isinstance(part, Ruleset):
        tested = (inputs_in(rule.condition) & masks.keys() for rule in part.rules)
        return [*(reduce(or_, map(masks.__getitem__, names), 0) for names in tested), 0]
    found = [0] * len(part.nodes)
    for index, node in enumerate(part.nodes):
        if isinstance(node, Split):
            for branch in node.branches:
                found[branch.child] = found[index] | masks[node.input]
    return found
