"""One rule for each leaf of a tree."""

from collections.abc import Container, Iterator
from functools import cache

from c50compile.ir.arithmetic import choose_class
from c50compile.ir.conditions import Condition, all_of
from c50compile.ir.floats import significant
from c50compile.ir.model import Costs, Rule
from c50compile.ir.schema import Schema
from c50compile.ir.trees import EMPTY_WEIGHT, Leaf, Split, Tree
from c50compile.ir.values import ANYTHING, ValueSet, branch_values
from c50compile.ir.wording import condition_for


def rules_of_leaves(tree: Tree, schema: Schema) -> tuple[Rule, ...]:
    """No row fires two of them."""
    leaves = {
        index: (node.answer, node.counts)
        for index, node in enumerate(tree.nodes)
        if index and isinstance(node, Leaf) and node.counts and tree.weights[index] >= EMPTY_WEIGHT
    }
    rules = []
    for index, condition in path_conditions(tree, schema, leaves):
        answer, counts = leaves[index]
        correct = None if schema.target.is_regression else counts[int(answer)]
        rules.append(Rule(condition, answer, significant(tree.weights[index]), correct))
    return tuple(rules)


def path_conditions(tree: Tree, schema: Schema, wanted: Container[int]) -> Iterator[tuple[int, Condition]]:
    """For the wanted nodes in reading order, the tests on the way there, as one condition for each input."""

    @cache
    def worded(name: str, values: ValueSet) -> Condition:
        return condition_for(values, schema[name])

    paths: dict[int, dict[str, ValueSet]] = {0: {}}
    for index, node in enumerate(tree.nodes):
        path = paths.pop(index)
        if isinstance(node, Split):
            for branch, values in zip(node.branches, branch_values(node, schema[node.input]), strict=True):
                paths[branch.child] = path | {node.input: path.get(node.input, ANYTHING) & values}
        if index in wanted:
            yield index, all_of([worded(name, values) for name, values in path.items()])


def root_as_leaf(tree: Tree, schema: Schema, costs: Costs | None) -> Leaf:
    """A row that fires no rule is answered as the root would answer it."""
    counts, total = tuple(map(significant, tree.counts[0] or ())), tree.weights[0]
    if schema.target.is_regression:
        leaves = [
            (node.answer, tree.weights[at]) for at, node in enumerate(tree.nodes) if isinstance(node, Leaf)
        ]
        return Leaf(sum(mean * weight for mean, weight in leaves) / total, counts)
    return Leaf(choose_class([count / total for count in counts], tree.tie_class, costs), counts)
