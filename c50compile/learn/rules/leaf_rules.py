"""One rule for each leaf of a tree."""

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
    """The tests on a leaf's path become one condition for each input. No row fires two rules."""

    @cache
    def worded(name: str, values: ValueSet) -> Condition:
        return condition_for(values, schema[name])

    rules = []
    paths: dict[int, dict[str, ValueSet]] = {0: {}}
    for index, node in enumerate(tree.nodes):
        path = paths.pop(index)
        if isinstance(node, Split):
            for branch, values in zip(node.branches, branch_values(node, schema[node.input]), strict=True):
                paths[branch.child] = path | {node.input: path.get(node.input, ANYTHING) & values}
        elif path and node.counts is not None and tree.weights[index] >= EMPTY_WEIGHT:
            condition = all_of([worded(name, values) for name, values in path.items()])
            correct = None if schema.target.is_regression else node.counts[int(node.answer)]
            rules.append(Rule(condition, node.answer, significant(tree.weights[index]), correct))
    return tuple(rules)


def root_as_leaf(tree: Tree, schema: Schema, costs: Costs | None) -> Leaf:
    """A row that fires no rule is answered as the root would answer it."""
    counts, total = tuple(map(significant, tree.counts[0] or ())), tree.weights[0]
    if schema.target.is_regression:
        leaves = [
            (node.answer, tree.weights[at]) for at, node in enumerate(tree.nodes) if isinstance(node, Leaf)
        ]
        return Leaf(sum(mean * weight for mean, weight in leaves) / total, counts)
    return Leaf(choose_class([count / total for count in counts], tree.tie_class, costs), counts)
