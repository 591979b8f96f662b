"""How scores become a class: decided once, for learners, lowering and every target."""

import math
from collections.abc import Sequence
from dataclasses import replace
from operator import mul

from c50compile.ir.model import Costs
from c50compile.ir.trees import Leaf, Tree

# Scores this close count as tied. Rounding, whether from a fused multiply-add or another order of
# sums, is a million times smaller, and the size is odd so that no ratio of counts lands on it.
TIE = 7.3e-10

# A committee member's confidence 1, as a whole number. Thousandths and all fractions down to
# fifteenths are exact in it, so real ties stay ties; and a float32 can hold it.
VOTE_UNIT = 9_009_000
VOTE_ROUNDING = 0.5003  # Off the half, where exact fractions fall and rounding noise would decide.

_SOFT_PADDING = 1e-10


def whole_vote(confidence: float) -> int:
    return math.floor(confidence * VOTE_UNIT + VOTE_ROUNDING)


def soft_slope(width: float, sign: int) -> float:
    """How fast a row's share falls on one side of a soft cut, where the bound is `width` away.
    C5.0 pads the lower side (sign 1) and trims the upper (-1), which would swamp a very narrow one."""
    if width <= 0:
        return 0.0
    return 0.5 / (width + sign * _SOFT_PADDING if width > 100 * _SOFT_PADDING else width)


def best_class(scores: Sequence[float], tie_class: int, total: float = 1.0) -> int:
    """The class with the highest score: among those tied, the tie-break class, or else the first.
    Ties are judged on the scores as shares of `total`."""
    highest = max(scores)
    bar = highest - TIE * total
    if scores[tie_class] >= bar:
        return tie_class
    best = scores.index(highest)
    while best and (runner_up := max(scores[:best])) >= bar:
        best = scores.index(runner_up)
    return best


def scaled_costs(costs: Costs) -> Costs:
    """Costs with the greatest made 1, so that TIE means the same in any currency."""
    greatest = max(map(max, costs)) or 1.0
    return tuple(tuple(cost / greatest for cost in row) for row in costs)


def choose_class(scores: Sequence[float], tie_class: int, costs: Costs | None) -> int:
    """A tree's class from scores that sum to 1. With costs, the cheapest class that has any score."""
    if costs is None:
        return best_class(scores, tie_class)
    scored = [label for label, score in enumerate(scores) if score > TIE] or [0]
    tolerance = TIE * (max(map(max, costs)) or 1.0)
    expected = [sum(scores[true] * costs[label][true] for true in scored) for label in scored]
    bar = min(expected) + tolerance
    return next(label for label, cost in zip(scored, expected, strict=True) if cost <= bar)


def cheapest_class(probabilities: Sequence[float], costs: Costs) -> int:
    """The class of least expected cost, or the first within TIE of it. For rules and sums."""
    expected = [sum(map(mul, probabilities, row)) for row in scaled_costs(costs)]
    return best_class([-cost for cost in expected], 0)


def score_cut(constant: float, *, belongs_below: bool) -> float:
    """Where a test of a probability or score cuts. A score within TIE of the constant counts as equal."""
    tolerance = TIE * max(1.0, abs(constant))
    return constant + tolerance if belongs_below else constant - tolerance


def leaf_scores(tree: Tree, index: int, costs: Costs | None, class_count: int) -> tuple[list[float], bool]:
    """A leaf's scores by class, before smoothing, or its one number; and whether it is set by hand."""
    leaf, proportions = tree.nodes[index], tree.proportions(index)
    assert isinstance(leaf, Leaf)
    if not class_count:
        return [float(leaf.answer)], False
    if proportions is None or is_hand_set(tree, index, costs):
        return [float(label == leaf.answer) for label in range(class_count)], True
    total = sum(proportions)
    # With many classes most are 0, and those then share one object.
    return [part / total if part else 0.0 for part in proportions], False


def counted_class(tree: Tree, index: int, costs: Costs | None) -> int | None:
    """The class that a node's scores and the costs give; None if it has none."""
    counts = tree.proportions(index)
    if counts is None:
        return None
    total = sum(counts)
    if costs is None:
        return best_class(counts, tree.tie_class, total)
    return choose_class([count / total for count in counts], tree.tie_class, costs)


def is_hand_set(tree: Tree, index: int, costs: Costs | None) -> bool:
    """Whether a class leaf scores as all its weight on its own answer."""
    leaf = tree.nodes[index]
    assert isinstance(leaf, Leaf)
    return leaf.override or leaf.answer != counted_class(tree, index, costs)


def labelled_by_counts(tree: Tree, costs: Costs | None) -> Tree:
    """Give every unmarked leaf the class of its counts. Learners and importers end with this,
    since any other label would be read as an edit."""
    nodes = list(tree.nodes)
    for index, node in enumerate(nodes):
        if isinstance(node, Leaf) and not node.override:
            label = counted_class(tree, index, costs)
            if label is not None and label != node.answer:
                nodes[index] = replace(node, answer=label)
    return replace(tree, nodes=tuple(nodes))
