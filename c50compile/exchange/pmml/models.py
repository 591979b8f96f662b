"""Reading a model element of any kind: a tree, rules, a scorecard, or segments that combine them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from c50compile.exchange.markup import Element
from c50compile.exchange.pmml.leaves import class_leaf, class_tree, member_tree, number_tree, scores_of
from c50compile.exchange.pmml.predicates import condition_of, predicate_of
from c50compile.exchange.pmml.rules import ruleset_of
from c50compile.exchange.pmml.scope import Gathered, Scope
from c50compile.exchange.pmml.scorecards import characteristics_of, with_reason_codes
from c50compile.exchange.pmml.vocabulary import (
    TIE_WEIGHT,
    hints,
    number_in,
    number_of,
    reason_of,
    refuse_other,
)
from c50compile.exchange.pmml.votes import committee_of, is_committee
from c50compile.ir.floats import significant
from c50compile.ir.model import FULL_VOTE, Body, Committee, Rule, Ruleset
from c50compile.ir.sums import Link, Points, Sum
from c50compile.ir.trees import Leaf, Tree
from c50compile.support.limits import MAX_MEMBERS, MAX_NESTING

_LINKS: dict[str, Link] = {"none": "none", "logit": "logistic", "exp": "exp", "softmax": "softmax"}
_AVERAGES = ("average", "weightedAverage")
_VOTES = ("majorityVote", "weightedMajorityVote")


class SegmentModel(NamedTuple):
    element: Element
    model: Element


class _Terms(NamedTuple):
    trees: list[Tree]
    start: float


def model_in(owner: Element) -> Element:
    """The first, as a file may hold several."""
    if (
        model := next((one for one in owner.children() if one.child("MiningSchema") is not None), None)
    ) is None:
        raise owner.error("holds no model")
    refuse_other(model, "isScorable", "true", "1")
    return model


def segments_of(model: Element, scope: Scope, *, conditional: bool = False) -> list[SegmentModel]:
    owner = model.required_child("Segmentation")
    segments = [SegmentModel(one, model_in(one)) for one in owner.children("Segment")]
    if not 0 < len(segments) <= MAX_MEMBERS + 1:
        raise owner.error(f"has {len(segments):,} segments, and must have from 1 to {MAX_MEMBERS:,}")
    for segment, _ in segments[-1:] if conditional else segments:
        if predicate_of(segment, scope) is not True:
            raise segment.error("applies to some rows only, which cannot be imported here")
        if (weight := segment.child("VariableWeight")) is not None:
            raise weight.error("cannot be imported")
    return segments


def method_of(model: Element) -> str | None:
    return (
        model.required_child("Segmentation").get("multipleModelMethod")
        if model.tag == "MiningModel"
        else None
    )


def body_of(model: Element, scope: Scope, depth: int = 0) -> Body:
    if depth > MAX_NESTING:
        raise model.error(f"is nested more than {MAX_NESTING} deep, which is the limit")
    is_number, method = scope.gathered.target.is_regression, method_of(model)
    if refuse_other(model, "functionName", "regression" if is_number else "classification") and method:
        return _combined(model, method, scope, depth)
    if model.tag == "TreeModel":
        return number_tree(model, scope, *_rescaling(model)) if is_number else class_tree(model, scope)
    if model.tag == "RuleSetModel":
        return ruleset_of(model, scope)
    if model.tag == "Scorecard":
        body = _sum([_terms(model, scope, 1.0, depth)], "none")
        return with_reason_codes(body, model, scope, _rescaling(model)[0])
    raise model.error("is no tree, ruleset or scorecard, nor made of them, and cannot be imported")


def _combined(model: Element, method: str, scope: Scope, depth: int) -> Body:
    if method == "modelChain" and is_committee(model):
        return committee_of(model, [member for _, member in segments_of(model, scope)], scope)
    if method == "modelChain":
        return chained(model, segments_of(model, scope), scope, depth)
    if method == "selectFirst":
        return _policy(model, scope, depth)
    if not scope.gathered.target.is_regression:
        return _forest(model, scope)
    segments = segments_of(model, scope)
    if method == "average" and all(member.tag == "TreeModel" for _, member in segments):
        factor, constant = _rescaling(model)
        with _combinable(model, scope.gathered):
            trees = [_scaled_tree(member, scope.inside(member), factor, constant) for _, member in segments]
        return Committee(tuple(trees), "average")
    return _sum([_terms(model, scope, 1.0, depth)], "none")


@contextmanager
def _combinable(model: Element, gathered: Gathered) -> Iterator[None]:
    """Refuses, once they have been read, members whose ways with missing values cannot be combined."""
    owner, before = model.required_child("Segmentation"), len(gathered.unanswered)
    yield
    if gathered.blends:
        raise owner.error("has trees that weight confidences, which only a tree on its own can")
    way = owner.get("missingPredictionTreatment")
    goes_on = way == "skipSegment" or (way != "returnMissing" and owner.get("multipleModelMethod") in _VOTES)
    if goes_on and len(gathered.unanswered) > before:
        raise owner.error("goes on without trees that give no prediction, which cannot be imported")


def _rescaling(model: Element) -> tuple[float, float]:
    targets = model.child("Targets")
    if targets is None or (target := targets.child("Target")) is None:
        return 1.0, 0.0
    if any(target.get(name) is not None for name in ("min", "max", "castInteger")):
        raise target.error("clips or rounds the prediction, which cannot be imported")
    return number_of(target, "rescaleFactor", 1.0), number_of(target, "rescaleConstant", 0.0)


def _scaled_tree(model: Element, scope: Scope, factor: float, constant: float = 0.0) -> Tree:
    own_factor, own_constant = _rescaling(model)
    return number_tree(model, scope, factor * own_factor, factor * own_constant + constant)


def _terms(model: Element, scope: Scope, factor: float, depth: int) -> _Terms:
    """A model's number times `factor`, as trees to add up."""
    refuse_other(model, "functionName", "regression")
    if model.tag == "TreeModel":
        tree = _scaled_tree(model, scope, factor)
        if scope.gathered.blends:
            raise model.error("weights confidences, which only a tree on its own can")
        return _Terms([tree], 0.0)
    own_factor, own_constant = _rescaling(model)
    start, factor = factor * own_constant, factor * own_factor
    if model.tag == "Scorecard":
        trees = [number_tree(one, scope, factor) for one in characteristics_of(model)]
        return _Terms(trees, start + factor * number_of(model, "initialScore", 0.0))
    if model.tag != "MiningModel" or depth > MAX_NESTING:
        raise model.error("cannot be imported as part of a sum of trees")
    owner = model.required_child("Segmentation")
    method = refuse_other(owner, "multipleModelMethod", "sum", "weightedSum", *_AVERAGES)
    segments, trees = segments_of(model, scope), []
    weights = _weights(segments, method)
    if method in _AVERAGES:
        if not sum(weights):
            raise owner.error("has weights that add up to 0")
        factor /= sum(weights)
    with _combinable(model, scope.gathered):
        for (_, member), weight in zip(segments, weights, strict=True):
            terms = _terms(member, scope.inside(member), factor * weight, depth + 1)
            trees += terms.trees
            start += terms.start
    return _Terms(trees, start)


def _weights(segments: list[SegmentModel], method: str) -> list[float]:
    return [number_of(one, "weight", 1.0) if method.startswith("weighted") else 1.0 for one, _ in segments]


def _sum(margins: list[_Terms], link: Link) -> Sum:
    trees = [(tree, margin) for margin, terms in enumerate(margins) for tree in terms.trees]
    members, added_to = tuple(tree for tree, _ in trees), tuple(margin for _, margin in trees)
    body = Sum(members, added_to, tuple(terms.start for terms in margins), link)
    if not all(map(math.isfinite, body.start)):
        return body  # It is refused with the other faults.
    return replace(body, start=tuple(body.number(body.whole(start)) for start in body.start))


def _forest(model: Element, scope: Scope) -> Committee:
    method = refuse_other(model.required_child("Segmentation"), "multipleModelMethod", *_AVERAGES, *_VOTES)
    segments, tie_class = segments_of(model, scope), 0
    weights = _weights(segments, method)
    if weights[-1] == TIE_WEIGHT and len(weights) > 1:
        tie_class = scope.gathered.position(segments.pop().model.required_child("Node"), "score")
    for (segment, member), weight in zip(segments, weights, strict=False):
        if weight != weights[0] or weight <= 0:
            raise segment.error("has a weight of its own, and the trees of a forest count alike")
        if member.tag != "TreeModel":
            raise member.error("is in a forest, where only trees can be")
    with _combinable(model, scope.gathered):
        trees = [member_tree(member, scope.inside(member), votes=method in _VOTES) for _, member in segments]
    return Committee(tuple(trees), "average", tie_class)


def _policy(model: Element, scope: Scope, depth: int) -> Body:
    """Segments that each give one answer, and last any model."""
    *first, (_, last) = segments_of(model, scope, conditional=True)
    gathered, rules = scope.gathered, []
    if _rescaling(model) != (1.0, 0.0):
        raise model.required_child("Targets").error("rescales a choice of models, which cannot be imported")
    for segment, member in first:
        node = member.child("Node")
        is_leaf = node is not None and node.child("Node") is None and node.child("True") is not None
        if node is None or not is_leaf or _rescaling(member) != (1.0, 0.0):
            raise member.error("applies to some rows only, and so must be one plain leaf to be imported")
        condition = condition_of(predicate_of(segment, scope), segment, gathered)
        name = reason_of(segment, gathered.reasons)
        if gathered.target.is_regression:
            rules.append(Rule(condition, number_of(node, "score"), name=name))
            continue
        rule = Rule(condition, gathered.position(node, "score"), name=name)
        leaf = class_leaf(node, gathered)
        if leaf is not None and leaf.counts is not None:
            rule = replace(rule, cover=sum(leaf.counts), correct=leaf.counts[int(rule.answer)])
        if leaf is not None and (stated := scores_of(leaf)):
            rule = replace(rule, override=stated[int(rule.answer)] == 1 and rule.vote != FULL_VOTE)
            if abs(stated[int(rule.answer)] - rule.vote / FULL_VOTE) > 1e-8:
                raise node.error("has probabilities that a rule in front of a model cannot have")
        rules.append(rule)
    behind = body_of(last, scope.inside(last), depth + 1)
    if isinstance(behind, Sum) and behind.has_reason_codes:
        raise last.error('has reason codes behind other segments; set useReasonCodes="false" to import it')
    is_one_number = gathered.target.is_regression and isinstance(behind, Tree) and len(behind.nodes) == 1
    otherwise = behind.nodes[0] if isinstance(behind, Tree) and is_one_number else behind
    assert isinstance(otherwise, Leaf | Tree | Ruleset | Committee | Sum)
    return Ruleset(tuple(rules), otherwise, "first")


def chained(model: Element, segments: list[SegmentModel], scope: Scope, depth: int = 0) -> Body:
    """Sums of trees, and last a RegressionModel that puts them through a link."""
    *sources, (_, last) = segments
    if _rescaling(model) != (1.0, 0.0) or (sources and _rescaling(last) != (1.0, 0.0)):
        raise model.error("rescales the end of a chain, which cannot be imported")
    if not sources:
        return body_of(last, scope.inside(last), depth + 1)
    if last.tag != "RegressionModel":
        raise last.error("ends a chain of models, and only a link on sums of trees can be imported there")
    by_output = {name: source for _, source in sources for name in outputs_of(source, "predictedValue")}
    gathered, tables = scope.gathered, last.children("RegressionTable")
    ways = ("none", "logit", "exp") if gathered.target.is_regression else ("logit", "softmax")
    last.attrib.setdefault("normalizationMethod", "none")
    link = _LINKS[refuse_other(last, "normalizationMethod", *ways)]
    if len(tables) != (len(gathered.target.classes) or 1) or (link == "logistic" and len(tables) > 2):
        raise last.error("must have one table for each class, and with logit no more than two")
    if len({gathered.position(one, "targetCategory") for one in tables if gathered.classes}) < len(
        gathered.target.classes
    ):
        raise last.error("has two tables for one class")
    if link == "logistic" and any(
        number_of(one, "intercept") or one.child("NumericPredictor") is not None for one in tables[1:]
    ):
        raise tables[1].error("is the second table of a logit, which must be empty to be imported")

    def margin(table: Element, sign: float = 1.0) -> _Terms:
        trees, start = [], sign * number_of(table, "intercept")
        for predictor in (one for one in table.children() if one.tag != "Extension"):
            source = by_output.get(predictor.get("name", ""))
            if (
                predictor.tag != "NumericPredictor"
                or source is None
                or number_of(predictor, "exponent", 1) != 1
            ):
                raise predictor.error("is not the plain prediction of an earlier segment")
            terms = _terms(
                source, scope.inside(source), sign * number_of(predictor, "coefficient"), depth + 1
            )
            trees += terms.trees
            start += terms.start
        return _Terms(trees, start)

    if gathered.target.is_regression:
        return _sum([margin(tables[0])], link)
    if link == "softmax":
        return _sum(
            [margin(one) for one in sorted(tables, key=lambda one: gathered.position(one, "targetCategory"))],
            link,
        )
    sign = 1.0 if gathered.position(tables[0], "targetCategory") else -1.0
    if [source.tag for _, source in sources] == ["Scorecard"] and len(
        tables[0].children("NumericPredictor")
    ) == 1:
        return _scaled_scorecard(sources[0].model, tables[0], sign, scope)
    return _sum([margin(tables[0], sign)], link)


def _scaled_scorecard(card: Element, table: Element, sign: float, scope: Scope) -> Sum:
    """The line from points to log-odds gives the scale. The event is the class that they count against."""
    slope = sign * number_of(table.required_child("NumericPredictor"), "coefficient")
    intercept = sign * number_of(table, "intercept")
    if not 1e-30 < abs(slope) < 1e30:
        raise table.error("has a coefficient that gives no scale of points")
    scope.gathered.event = int(slope < 0)
    base = number_in(card, hints(card).get("base", repr(-intercept / slope)))
    log_odds = (intercept + slope * base) * math.copysign(1, slope)
    points = Points(
        base, significant(math.exp(min(log_odds, 700)), 10), significant(math.log(2) / abs(slope), 12)
    )
    scope = scope.inside(card)
    body = replace(_sum([_terms(card, scope, 1.0, 0)], "logistic"), points=points)
    return with_reason_codes(body, card, scope, _rescaling(card)[0])


def outputs_of(model: Element, feature: str) -> dict[str, Element]:
    fields = [field for output in model.children("Output") for field in output.children("OutputField")]
    return {one.required("name"): one for one in fields if one.get("feature", "predictedValue") == feature}
