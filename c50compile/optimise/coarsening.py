"""Giving a learned model numbers that take fewer bits, so that more of it fits in flash."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from c50compile.data.table import Table
from c50compile.ir.arithmetic import choose_class
from c50compile.ir.conditions import And, Between, Compare, Condition, Or
from c50compile.ir.model import Committee, Definition, Ruleset
from c50compile.ir.trees import Leaf, Node, Split, Tree

_SURE_FROM = 0.8  # A leaf's confidence, from which it casts a whole vote.
_DOUBTFUL, _RIVAL = 0.6, 0.4  # The probabilities of any other.


def with_coarse_votes(model: Definition) -> Definition:
    """Each tree of a committee casts a whole vote, or a doubtful one.

    An exact confidence takes more flash than the test above it, and leaves that vote alike need no test.
    """
    if not isinstance(committee := model.body, Committee):
        return model
    members = (_voter(model, own) if isinstance(own, Tree) else own for own in committee.members)
    return replace(model, body=replace(committee, members=tuple(members)))


def _voter(model: Definition, tree: Tree) -> Tree:
    nodes, labels = list(tree.nodes), range(len(model.schema.target.classes))
    for index, leaf in enumerate(nodes):
        counts, above = tree.scoring_counts(index), tree.scoring_counts(tree.parents[index])
        if not isinstance(leaf, Leaf) or counts is None or above is None:
            continue
        answer = int(leaf.answer)
        _, _, rival = max((counts[label], above[label], label) for label in labels if label != answer)
        shares = tuple({answer: _DOUBTFUL, rival: _RIVAL}.get(label, 0.0) for label in labels)
        confidence = (counts[answer] + 1 / len(labels)) / (sum(counts) + 1)
        if confidence >= _SURE_FROM or choose_class(shares, tree.tie_class, model.costs) != answer:
            shares = tuple(float(label == answer) for label in labels)
        nodes[index] = replace(leaf, probabilities=shares)
    return replace(tree, nodes=tuple(nodes), smoothing="none")


class ShortCuts:
    """Moves each cut to the number of fewest bits that parts the training rows in the same way.

    A decimal such as 0.055 takes all 53 bits of a double, where 0.0546875 takes three.
    """

    def __init__(self, table: Table) -> None:
        self._inputs = {input.name: input for input in table.inputs}
        self._values = {
            input.name: np.unique(column[np.isfinite(column)])
            for input, column in zip(table.inputs, table.columns, strict=True)
            if input.kind.is_floating
        }
        self._condition = cache(self._moved)

    def of(self, model: Definition) -> Definition:
        """A scorecard is left as it is, since people read its bins."""
        body = model.body
        if isinstance(body, Committee):
            return replace(model, body=replace(body, members=tuple(map(self._part, body.members))))
        return replace(model, body=self._part(body)) if isinstance(body, Tree | Ruleset) else model

    def _part(self, part: Tree | Ruleset) -> Tree | Ruleset:
        if isinstance(part, Tree):
            return replace(part, nodes=tuple(map(self._node, part.nodes)))
        rules = (replace(rule, condition=self._condition(rule.condition)) for rule in part.rules)
        return replace(part, rules=tuple(rules))

    def _node(self, node: Node) -> Node:
        if not isinstance(node, Split) or node.soft or node.input not in self._values:
            return node
        branches = (
            replace(branch, condition=branch.condition and self._condition(branch.condition))
            for branch in node.branches
        )
        return replace(node, branches=tuple(branches))

    def _moved(self, condition: Condition) -> Condition:
        """Learners write every cut as `<=` and `>`."""
        match condition:
            case And(parts) | Or(parts):
                return replace(condition, parts=tuple(map(self._condition, parts)))
            case Compare(name, "<=" | ">", float(cut)) if name in self._values:
                return replace(condition, value=self._cut(name, cut))
            case Between(name, float(low), float(high), False, True) if name in self._values:
                return replace(condition, low=self._cut(name, low), high=self._cut(name, high))
        return condition

    def _cut(self, name: str, cut: float) -> float:
        values = self._values[name]
        above = int(values.searchsorted(self._inputs[name].encode(cut), "right"))
        return _fewest_bits(*values[above - 1 : above + 1].tolist()) if 0 < above < len(values) else cut


def _fewest_bits(low: float, high: float) -> float:
    """From `low` up to but not including `high`."""
    step = math.ldexp(0.5, math.frexp(max(-low, high))[1])
    while not low <= (cut := math.ceil(low / step) * step) < high:
        step /= 2
    return cut
