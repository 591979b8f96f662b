"""Making a learned tree monotone, by isotonic regression on its leaves.

After van de Kamp, Feelders and Barile, "Isotonic classification trees", 2009.
"""

from dataclasses import replace
from typing import cast

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.arithmetic import labelled_by_counts, leaf_scores
from c50compile.ir.floats import significant
from c50compile.ir.model import Definition, Direction
from c50compile.ir.schema import Kind, Schema
from c50compile.ir.trees import EMPTY_WEIGHT, Leaf, Split, Tree, in_reading_order
from c50compile.learn.arrays import Ints
from c50compile.learn.options import LearnOptions
from c50compile.regions.rises import Rises
from c50compile.support.errors import C50Error, suggestion
from c50compile.support.phrasing import option, shown

_DIGITS = 7


def directions_for(schema: Schema, options: LearnOptions) -> tuple[tuple[str, Direction], ...]:
    """Those that the options ask for, checked, as `Definition.monotone` holds them."""
    given, target, flag = dict(options.monotone or {}), schema.target, option("monotone")
    if given and len(target.classes) > 2:
        raise C50Error(
            f"{flag} needs two classes or a number, and {shown(target.name)} has {len(target.classes)}"
        )
    for name, way in given.items():
        if name not in schema.positions:
            raise C50Error(
                f"{flag}: there is no input {shown(str(name))}{suggestion(str(name), schema.positions)}"
            )
        if way not in ("up", "down", "any"):
            raise C50Error(
                f"{flag}: the direction of {shown(name)} must be up, down or any, not {shown(str(way))}"
            )
        if schema[name].kind is Kind.CATEGORY and way != "any":
            raise C50Error(
                f"{flag}: the levels of {shown(name)} have no order; type it as ordered, or leave it out"
            )
    names = (input.name for input in schema.inputs if given.get(input.name, "any") != "any")
    return tuple((name, cast(Direction, given[name])) for name in names)


def signs_by_column(schema: Schema, options: LearnOptions) -> Ints:
    """1 where the second class, or the number, may only rise with a column; -1 where only fall; or else 0."""
    ways, classes = options.monotone or {}, schema.target.classes
    up = -1 if classes and options.event == classes[0] else 1
    return np.array([{"up": up, "down": -up}.get(ways.get(own.name, ""), 0) for own in schema.inputs])


def made_monotone(model: Definition) -> Definition:
    """Leaves that are in the wrong order share their mean score, and tests that then decide nothing go."""
    tree = model.body
    if not model.monotone or not isinstance(tree, Tree):
        return model
    tree = _with_pooled_scores(model, tree)
    tree = _without_idle_tests(model, tree if model.event is None else labelled_by_counts(tree, model.costs))
    return replace(model, body=tree)


def _score(model: Definition, tree: Tree, index: int) -> float:
    if model.event is None:
        return cast(Leaf, tree.nodes[index]).answer
    return leaf_scores(tree, index, model.costs, 2)[0][model.event]


def _with_pooled_scores(model: Definition, tree: Tree) -> Tree:
    rises, nodes = Rises(model, tree), list(tree.nodes)
    pairs = [
        rise[:2] if way == "up" else rise[1::-1] for name, way in model.monotone for rise in rises.of(name)
    ]
    if not pairs:
        return tree
    scores = np.array([_score(model, tree, at) if isinstance(n, Leaf) else 0 for at, n in enumerate(nodes)])
    lows, highs = np.array(pairs).T
    pooled = _isotonic(scores, np.maximum(tree.weights, EMPTY_WEIGHT), lows, highs)
    for index in np.flatnonzero(pooled != scores).tolist():
        nodes[index] = _scored(cast(Leaf, nodes[index]), float(pooled[index]), model.event)
    return replace(tree, nodes=tuple(nodes))


def _isotonic(scores: Floats, weights: Floats, lows: Ints, highs: Ints) -> Floats:
    """Pool the two blocks that are most out of order, until no score of `lows` is above that of `highs`."""
    scores, weights, blocks = scores.copy(), weights.copy(), np.arange(len(scores))
    while (excess := scores[lows] - scores[highs]).max() > 0:
        pair = blocks[[lows[excess.argmax()], highs[excess.argmax()]]]
        members = np.isin(blocks, pair)
        mean = float(np.average(scores[pair], weights=weights[pair]))
        spread = float(np.ptp(scores[pair]))
        # It is rounded here, since rounding afterwards could upset the order.
        rounded = significant(mean, _DIGITS)
        scores[members] = rounded if abs(rounded - mean) < 1e-3 * spread else mean
        weights[pair[0]], blocks[members] = weights[pair].sum(), pair[0]
    return scores


def _scored(leaf: Leaf, score: float, event: int | None) -> Leaf:
    if event is None:
        return replace(leaf, answer=score)
    other = significant(1 - score, 15)
    return replace(leaf, probabilities=(other, score) if event else (score, other))


def _without_idle_tests(model: Definition, tree: Tree) -> Tree:
    nodes = list(tree.nodes)
    for index in reversed(range(len(nodes))):
        if isinstance(split := nodes[index], Split):
            below = [nodes[branch.child] for branch in split.branches]
            if all(isinstance(node, Leaf) for node in below):
                scores = {_stated_score(cast(Leaf, leaf), model.event) for leaf in below}
                if len(scores) == 1 and None not in scores:
                    nodes[index] = replace(below[0], counts=_rounded(tree.counts[index]))
    return replace(tree, nodes=in_reading_order(nodes))


def _stated_score(leaf: Leaf, event: int | None) -> object:
    return leaf.answer if event is None else leaf.probabilities


def _rounded(counts: tuple[float, ...] | None) -> tuple[float, ...] | None:
    return counts and tuple(significant(count, 12) for count in counts)
