"""A short first-match ruleset that decides as a tree does.

A rule stands for a node: it takes the rows there that the rules of the nodes below have left. The fewest such
rules are found as for a routing table (Draves, King, Venkatachary and Zill, 1999).
"""

import numpy as np

from c50compile.ir.floats import rounded
from c50compile.ir.model import Rule, Ruleset
from c50compile.ir.schema import Schema
from c50compile.ir.trees import Leaf, Tree
from c50compile.learn.rules.leaf_rules import path_conditions


def fewest_rules(tree: Tree, schema: Schema) -> Ruleset:
    """For a tree of classes whose leaves all have counts."""
    size, parents = len(tree.nodes), tree.parents
    # [node, class]: the rules needed below it, if the rows that those leave get that class.
    below, ends = np.zeros((size, len(schema.target.classes))), list(range(size))
    for index in reversed(range(size)):
        if isinstance(node := tree.nodes[index], Leaf):
            below[index] = np.inf
            below[index, int(node.answer)] = 0
        if index:
            below[parents[index]] += np.minimum(below[index], below[index].min() + 1)
            ends[parents[index]] = max(ends[parents[index]], ends[index])

    # Of classes that serve equally well, the default is the commonest.
    labels = {0: int(np.lexsort((np.negative(tree.counts[0] or 0), below[0]))[0])}
    owners, counts = [0] * size, np.zeros_like(below)
    for index, node in enumerate(tree.nodes):
        owners[index] = owners[parents[index]]
        if below[index, labels[owners[index]]] > below[index].min() + 1:
            owners[index], labels[index] = index, int(below[index].argmin())
        if isinstance(node, Leaf):
            counts[owners[index]] += node.counts or 0
    default = Leaf(labels.pop(0), tuple(map(rounded, counts[0].tolist())))
    conditions, rules = dict(path_conditions(tree, schema, labels)), []
    for index in sorted(labels, key=lambda index: (ends[index], -index)):
        cover, correct = float(counts[index].sum()), float(counts[index, labels[index]])
        rules.append(Rule(conditions[index], labels[index], rounded(cover), rounded(correct)))
    return Ruleset(tuple(rules), default, "first")
