"""Factors: the inputs that moved a row furthest toward the event.

Each step down a tree changes the expected score, and the change is credited to the input that was tested
(Saabas, "Interpreting random forests", 2014). With more than two classes the score is that of the class
where the row ends, and in regression it is the number.

A scorecard's factors are the inputs on which a row lost the most points, beside the best that each can give.
If the trees of a sum have reason codes, the factors are those, by the points lost beside their baselines.
"""

from functools import cache
from operator import mul

from c50compile.ir.arithmetic import TIE, best_class, leaf_scores
from c50compile.ir.conditions import atoms
from c50compile.ir.floats import significant
from c50compile.ir.model import Definition, Rule
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Split, Tree

Factors = tuple[str, ...]  # Inputs' names, or a sum's reason codes; the strongest first.


def has_factors(model: Definition) -> bool:
    """Only where one path or one rule decides, or each tree of a scorecard speaks for an input of its own."""
    if has_reason_codes(model):
        return True
    if isinstance(model.last, Sum) and model.is_scorecard:
        tested = [tested_inputs(tree) for tree in model.last.members]
        outputs = [model.schema[name].as_factor for names in tested for name in names]
        return all(len(names) <= 1 for names in tested) and len(set(outputs)) == len(outputs)
    return isinstance(model.last, Tree | Leaf) and all(stage.mode == "first" for stage in model.stages)


def has_reason_codes(model: Definition) -> bool:
    return isinstance(model.body, Sum) and model.body.has_reason_codes


def tested_inputs(tree: Tree) -> set[str]:
    return {node.input for node in tree.nodes if isinstance(node, Split)}


def best_points(body: Sum, tree: Tree) -> int:
    """The most that a tree of a scorecard can give, in the sum's whole units."""
    return max(body.whole(node.answer) for node in tree.nodes if isinstance(node, Leaf))


def baseline_points(body: Sum, tree: Tree) -> int:
    """What a row's points from this tree are held against."""
    return body.whole(tree.reason_code.baseline) if tree.reason_code else best_points(body, tree)


def factors_of_term(tree: Tree) -> Factors:
    """The one factor that a tree of a sum stands for, or none if it tests nothing."""
    return (tree.reason_code.code,) if tree.reason_code else tuple(tested_inputs(tree))


def factor_outputs(model: Definition, factors: Factors, count: int) -> tuple[str, ...]:
    """The first few, as the outputs spell them. Inputs that share a code stand once."""
    if has_reason_codes(model):
        return factors[:count]
    return tuple(dict.fromkeys(model.schema[name].as_factor for name in factors))[:count]


def rule_factors(model: Definition, rule: Rule) -> Factors:
    """What it tests, as written; nothing if it answers against the event."""
    if model.event_class not in (None, rule.answer):
        return ()
    return tuple(dict.fromkeys(atom.input for atom in atoms(rule.condition)))


def expected_scores(model: Definition, tree: Tree) -> list[list[float]]:
    """Each node's scores: a split's are its branches' mean, by training weight if they have any."""
    class_count, scores = len(model.schema.target.classes), [list[float]()] * len(tree.nodes)
    for index in reversed(range(len(tree.nodes))):
        node = tree.nodes[index]
        if isinstance(node, Leaf):
            scores[index], _ = leaf_scores(tree, index, model.costs, class_count)
            continue
        children = [branch.child for branch in node.branches]
        weights = [tree.weights[child] for child in children]
        weights = weights if any(weights) else [1.0] * len(children)
        total, columns = sum(weights), zip(*(scores[child] for child in children), strict=True)
        scores[index] = [sum(map(mul, column, weights)) / total for column in columns]
    return scores


def contributions(tree: Tree, scores: list[list[float]], index: int, label: int) -> dict[str, float]:
    """How far each input moved a score on the way to a node, in the order in which they were first tested."""
    steps = []
    while index:
        parent = tree.parents[index]
        split = tree.nodes[parent]
        assert isinstance(split, Split)
        steps.append((split.input, scores[index][label] - scores[parent][label]))
        index = parent
    moved: dict[str, float] = {}
    for name, change in reversed(steps):
        moved[name] = moved.get(name, 0.0) + change
    return moved


class TreeFactors:
    def __init__(self, model: Definition, tree: Tree) -> None:
        self._tree, self._event = tree, model.event_class
        self._scores = expected_scores(model, tree)
        self.at = cache(self._at)

    def _at(self, index: int) -> Factors:
        """For a row that ends at this leaf, or is first blended at this split."""
        label, node, scores = self._event, self._tree.nodes[index], self._scores[index]
        if len(scores) == 1:
            label = 0
        elif label is None:
            label = int(node.answer) if isinstance(node, Leaf) else best_class(scores, self._tree.tie_class)
        moved = contributions(self._tree, self._scores, index, label)
        toward = [name for name, change in moved.items() if change > TIE * abs(scores[label])]
        return tuple(sorted(toward, key=lambda name: -significant(moved[name], 9)))
