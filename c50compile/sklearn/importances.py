"""How much each input adds to a model."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from c50compile.ir.conditions import inputs_in
from c50compile.ir.model import Definition, Ruleset
from c50compile.ir.trees import Leaf, Split, Tree


def importances(model: Definition) -> dict[str, float]:
    """Shares that sum to 1. A committee's members count alike, and a scorecard's as their points vary."""
    shares: dict[str, float] = defaultdict(float)
    has_numbers = model.is_scorecard or model.schema.target.is_regression
    for part in model.parts():
        if isinstance(part, Ruleset):
            credits = list(_covers(part))
        else:
            credits = list(_gains(part, _squares(part) if has_numbers else _bits(part)))
        total = 1.0 if model.is_scorecard else sum(credit for _, credit in credits)
        for name, credit in credits if total else ():
            shares[name] += credit / total
    total = sum(shares.values())
    return {name: share / total for name, share in shares.items()}


def _covers(ruleset: Ruleset) -> Iterator[tuple[str, float]]:
    """The weight that each rule covers, shared among the inputs that it tests."""
    for rule in ruleset.rules:
        names = sorted(inputs_in(rule.condition))
        yield from ((name, (rule.cover or 0.0) / len(names)) for name in names)


def _gains(tree: Tree, losses: list[float]) -> Iterator[tuple[str, float]]:
    for node, loss in zip(tree.nodes, losses, strict=True):
        if isinstance(node, Split):
            yield node.input, max(0.0, loss - sum(losses[branch.child] for branch in node.branches))


def _bits(tree: Tree) -> list[float]:
    """Each node's entropy, times its weight."""
    width = len(tree.counts[0] or ())
    counts = np.array([counts or (0.0,) * width for counts in tree.counts], np.float64)
    shares = np.divide(counts, counts.sum(axis=1, keepdims=True), out=np.ones_like(counts), where=counts > 0)
    bits: list[float] = (-counts * np.log2(shares)).sum(axis=1).tolist()
    return bits


def _squares(tree: Tree) -> list[float]:
    """Each node's squared error, beyond that within its leaves."""
    means, squares, weights = [0.0] * len(tree.nodes), [0.0] * len(tree.nodes), tree.weights
    for index, node in reversed(list(enumerate(tree.nodes))):
        if isinstance(node, Leaf):
            means[index] = node.answer
        elif weights[index]:
            children = [branch.child for branch in node.branches]
            mean = means[index] = sum(weights[c] * means[c] for c in children) / weights[index]
            squares[index] = sum(squares[c] + weights[c] * (means[c] - mean) ** 2 for c in children)
    return squares
