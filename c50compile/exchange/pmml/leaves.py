"""Reading what a tree's nodes answer."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from c50compile.exchange.markup import Element
from c50compile.exchange.pmml.scope import Gathered, Scope
from c50compile.exchange.pmml.trees import NodeReader
from c50compile.exchange.pmml.vocabulary import amount_of, hints, number_of
from c50compile.ir.arithmetic import TIE, best_class, labelled_by_counts
from c50compile.ir.model import Definition, Threshold
from c50compile.ir.reference import Reference
from c50compile.ir.schema import Schema
from c50compile.ir.trees import Counts, Leaf, Split, Tree

_ROUNDING = 1e-8  # Probabilities this close are the same.
_NUDGE = 1e-9  # Just past a tie.


def number_tree(model: Element, scope: Scope, factor: float = 1.0, constant: float = 0.0) -> Tree:
    """Of a TreeModel or a Characteristic."""
    attribute = "score" if model.tag == "TreeModel" else "partialScore"

    def leaf_of(node: Element) -> Leaf | None:
        if node.get(attribute) is None:
            return None
        cover = None if node.get("recordCount") is None else (number_of(node, "recordCount"),)
        if not math.isfinite(number := number_of(node, attribute) * factor + constant):
            raise node.error("has a score that is not finite")
        return Leaf(number, cover)

    root = model.required_child("Node") if model.tag == "TreeModel" else model
    return NodeReader(model, scope, leaf_of).read(root)


def class_leaf(node: Element, gathered: Gathered, share: str = "probability") -> Leaf | None:
    """Its answer is the file's, even where its scores give another."""
    counts, stated = distribution(node, gathered, "recordCount"), distribution(node, gathered, share)
    shares = _normalised(counts or ())
    if stated and shares and _are_close(stated, shares):
        stated = None
    scores = stated or shares
    if node.get("score") is None and not scores:
        return None
    answer = (
        best_class(scores, 0) if scores and node.get("score") is None else gathered.position(node, "score")
    )
    return Leaf(answer, counts if shares else None, probabilities=stated if any(stated or ()) else None)


def distribution(node: Element, gathered: Gathered, attribute: str) -> Counts | None:
    if not (parts := node.children("ScoreDistribution")) or parts[0].get(attribute) is None:
        return None
    figures = [0.0] * len(gathered.target.classes)
    for part in parts:
        figures[gathered.position(part, "value")] += amount_of(part, attribute)
    return tuple(figures)


def member_tree(model: Element, scope: Scope, *, votes: bool) -> Tree:
    """Of a forest, where only its probabilities count, or if it `votes` only its class."""

    def leaf_of(node: Element) -> Leaf | None:
        if (leaf := class_leaf(node, scope.gathered)) is None:
            return None
        if votes:
            return Leaf(leaf.answer, leaf.counts, override=leaf.counts is not None)
        scores = scores_of(leaf)
        if not scores:
            raise node.error("has no <ScoreDistribution> for the forest to average")
        label = best_class(scores, 0)
        return leaf if label == leaf.answer else replace(leaf, answer=label)

    return NodeReader(model, scope, leaf_of).read(model.required_child("Node"))


def stated_tree(model: Element, scope: Scope) -> Tree | None:
    """One that we wrote, or None if its hints no longer give its leaves' answers."""
    reader = NodeReader(
        model, scope, lambda node: class_leaf(node, scope.gathered), len(scope.gathered.target.classes)
    )
    return _as_stated(reader.read(model.required_child("Node")), model, reader.origins, scope.gathered)


def class_tree(model: Element, scope: Scope) -> Tree:
    """A leaf without a prediction has the answer after the last class."""
    gathered, root = scope.gathered, model.required_child("Node")
    blends = model.get("missingValueStrategy") == "weightedConfidence"
    share = "confidence" if blends else "probability"
    reader = NodeReader(
        model, scope, lambda node: class_leaf(node, gathered, share), len(gathered.target.classes)
    )
    tree = reader.read(root)
    if stated := _as_stated(tree, model, reader.origins, gathered):
        return stated
    nodes = list(tree.nodes)
    scored = {at: leaf for at in reader.origins if isinstance(leaf := nodes[at], Leaf) and scores_of(leaf)}
    against = [at for at, leaf in scored.items() if _lead(leaf) < -_ROUNDING]
    if against:
        gathered.threshold = None if blends else _threshold(list(scored.values()))
        if gathered.threshold is None:
            raise reader.origins[against[0]].error(
                "has a score that is not its most probable class, and no threshold explains it; "
                "to import the classes alone, take out the <ScoreDistribution> elements"
            )
    for at, leaf in scored.items():
        if (label := best_class(scores_of(leaf), 0)) != leaf.answer:
            nodes[at] = replace(leaf, answer=label) if against else _winning_its_tie(leaf)
    return Tree(tuple(nodes))


def _as_stated(tree: Tree, model: Element, origins: dict[int, Element], gathered: Gathered) -> Tree | None:
    """The tree with the settings that it was written from, if they still give every leaf's answers."""
    with suppress(ValueError, TypeError, LookupError, ArithmeticError):  # The hints may have been mangled.
        return _with_hints(tree, model, origins, gathered) if hints(model) else None
    return None


def _with_hints(tree: Tree, model: Element, origins: dict[int, Element], gathered: Gathered) -> Tree | None:
    stated, nodes = hints(model), list(tree.nodes)
    costs = (
        tuple(tuple(map(float, row)) for row in json.loads(stated["costs"])) if "costs" in stated else None
    )
    threshold = Threshold(*json.loads(stated["threshold"])) if "threshold" in stated else None
    for at, node in origins.items():
        leaf, marks = nodes[at], hints(node)
        assert isinstance(leaf, Leaf)
        counts = None if node.get("recordCount") is None else distribution(node, gathered, "recordCount")
        scores = tuple(map(float, json.loads(marks["scores"]))) if "scores" in marks else None
        nodes[at] = Leaf(leaf.answer, counts, "override" in marks, leaf.name, probabilities=scores)
    whole = distribution(model.required_child("Node"), gathered, "recordCount")
    if isinstance(nodes[0], Split) and whole and whole != Tree(tuple(nodes)).counts[0]:
        nodes[0] = replace(nodes[0], counts=whole)
    is_smoothed = stated.get("smoothing") == "prior"
    candidate = Tree(tuple(nodes), "prior" if is_smoothed else "none", int(stated.get("ties", "0")))
    candidate = labelled_by_counts(candidate, costs)
    reference = Reference(
        Definition(Schema(gathered.target, ()), candidate, costs=costs, threshold=threshold)
    )
    for at in origins:
        given, leaf = reference.at_leaf(candidate, at), tree.nodes[at]
        assert isinstance(leaf, Leaf)
        if given.answer != leaf.answer or not _are_close(given.probabilities, scores_of(leaf)):
            return None
    gathered.costs, gathered.threshold = costs, threshold
    return candidate


def _threshold(leaves: list[Leaf]) -> Threshold | None:
    """The roundest that gives these leaves their answers."""
    if len(scores_of(leaves[0])) != 2:
        return None
    below = max((scores_of(leaf)[1] for leaf in leaves if leaf.answer == 0), default=0.0)
    above = min((scores_of(leaf)[1] for leaf in leaves if leaf.answer == 1), default=1.0)
    cuts = (round((below + above) / 2, digits) for digits in range(1, 10))
    return next((Threshold(1, cut) for cut in cuts if below + TIE < cut <= above), None)


def _winning_its_tie(leaf: Leaf) -> Leaf:
    scores, answer = list(scores_of(leaf)), int(leaf.answer)
    scores[answer] = max(scores) + _NUDGE
    return replace(leaf, probabilities=tuple(round(score, 12) for score in scores))


def scores_of(leaf: Leaf) -> tuple[float, ...]:
    return leaf.probabilities or _normalised(leaf.counts or ())


def _lead(leaf: Leaf) -> float:
    return scores_of(leaf)[int(leaf.answer)] - max(scores_of(leaf))


def _normalised(counts: Counts) -> tuple[float, ...]:
    total = sum(counts)
    return tuple([count / total for count in counts]) if total else ()


def _are_close(some: Sequence[float], others: Sequence[float]) -> bool:
    return all(abs(one - other) <= _ROUNDING for one, other in zip(some, others, strict=True))
