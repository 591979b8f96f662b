"""The reference evaluator: what a model means, in plain Python.

Every target is checked against it. It reads the definition and users' own values, and never the plan,
so it catches faults of lowering too.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import assert_never

from c50compile.ir.arithmetic import (
    TIE,
    VOTE_UNIT,
    best_class,
    cheapest_class,
    choose_class,
    leaf_scores,
    score_cut,
    soft_slope,
    whole_vote,
)
from c50compile.ir.conditions import And, Between, Compare, Condition, Or
from c50compile.ir.factors import Factors, TreeFactors, baseline_points, factors_of_term, rule_factors
from c50compile.ir.formulas import evaluated
from c50compile.ir.model import (
    COMMITTEE_REASON,
    DEFAULT_REASON,
    FULL_VOTE,
    SUM_REASON,
    Committee,
    Definition,
    Rule,
    Ruleset,
    score_inputs,
)
from c50compile.ir.schema import Row, Value, is_missing
from c50compile.ir.sums import Sum, linked
from c50compile.ir.trees import EMPTY_WEIGHT, Branch, Leaf, Split, Tree
from c50compile.ir.truth import Test, Values, as_compared, truth_of

# A split's children by level and by test, and its `else`.
_Branches = tuple[dict[Value, int], list[tuple[Test, int]], Branch | None]


@dataclass(frozen=True)
class Prediction:
    answer: float  # A class's position, or for regression the number.
    probabilities: Sequence[float]  # Empty for regression.
    reason: str
    confidence: float = 1.0  # What it would vote with in a committee.
    hand_set: bool = False  # Such an answer stands, whatever the threshold.
    points: float | None = None  # A scorecard's.


@dataclass(frozen=True)
class Decision:
    outcome: str
    reason: str


class Reference:
    def __init__(self, model: Definition) -> None:
        self.model = model
        self.class_count = len(model.schema.target.classes)
        self._stages = list(zip(model.stages, model.rule_reasons, strict=True))
        # What does not depend on the row is worked out once, and found by the identity of the model's parts.
        self._branches: dict[int, _Branches] = {}
        self._rule_tests: dict[int, list[Test]] = {}
        self._leaf_scores: dict[tuple[int, int], tuple[dict[int, float], float, bool]] = {}
        self._leaf_predictions: dict[tuple[int, int], Prediction] = {}

    def predict(self, row: Row) -> Prediction:
        return self._at_threshold(self._predict(self.named(row)))

    def at_leaf(self, tree: Tree, index: int) -> Prediction:
        """For a row that ends wholly there."""
        return self._at_threshold(self._by_leaves(tree, {index: 1.0}, None))

    def _at_threshold(self, prediction: Prediction) -> Prediction:
        threshold = self.model.threshold
        if threshold is None or prediction.hand_set:
            return prediction
        reached = prediction.probabilities[threshold.label] >= threshold.probability - TIE
        return replace(prediction, answer=threshold.label if reached else 1 - threshold.label)

    def decision(self, row: Row, prediction: Prediction) -> Decision | None:
        """What `decide` makes of a row and its prediction; None if the model has none."""
        if self._decider is None:
            return None
        score = prediction.answer if prediction.points is None else prediction.points
        decided = self._decider.predict((*self.named(row).values(), *prediction.probabilities, score))
        return Decision(str(self._decider.model.schema.target.classes[int(decided.answer)]), decided.reason)

    @cached_property
    def _decider(self) -> "Reference | None":
        if (model := self.model.decision_model) is None:
            return None
        (ruleset,) = model.stages
        scores = {input.name for input in score_inputs(self.model.schema)}
        rules = tuple(replace(rule, condition=_tolerant(rule.condition, scores)) for rule in ruleset.rules)
        return Reference(replace(model, body=replace(ruleset, rules=rules)))

    def factors(self, row: Row) -> Factors:
        """All of them. Only for a model that `has_factors`."""
        values, last = self.named(row), self.model.last
        for ruleset in self.model.stages:
            for at in self.fired(ruleset, values):
                return rule_factors(self.model, ruleset.rules[at])
        if isinstance(last, Sum):
            reached = zip(last.members, self._whole_terms, self.term_leaves(last, values), strict=True)
            lost = {
                name: baseline_points(last, tree) - terms[leaf]
                for tree, terms, leaf in reached
                for name in factors_of_term(tree)
            }
            return tuple(sorted((name for name in lost if lost[name] > 0), key=lambda name: -lost[name]))
        if not isinstance(last, Tree):
            return ()
        leaves, first_blend = self.leaves_reached(last, values)
        return self._tree_factors.at(next(iter(leaves)) if first_blend is None else first_blend)

    @cached_property
    def _tree_factors(self) -> TreeFactors:
        assert isinstance(self.model.last, Tree)
        return TreeFactors(self.model, self.model.last)

    def named(self, row: Row) -> Values:
        """A row's values by name, with the derived inputs worked out."""
        schema = self.model.schema
        pairs = zip(schema.given, row[: len(schema.given)], strict=True)
        values = {input.name: None if is_missing(value) else value for input, value in pairs}

        def number(name: str) -> float:
            return math.nan if values[name] is None else float(as_compared(schema[name], values[name]))

        for input in schema.derived:
            assert input.formula is not None
            result = evaluated(input.formula, number)
            values[input.name] = None if is_missing(result) else result
        return values

    def _predict(self, values: Values) -> Prediction:
        for ruleset, reasons in self._stages:
            if prediction := self._by_rules(ruleset, values, reasons):
                if ruleset.is_policy:
                    return replace(prediction, hand_set=True)
                return self._at_least_cost(prediction) if ruleset.takes_costs else prediction
        match last := self.model.last:
            case Leaf():
                ruleset = self._stages[-1][0]
                prediction = self._by_default(ruleset, last)
                return self._at_least_cost(prediction) if ruleset.takes_costs else prediction
            case Tree():
                return self._by_tree(last, values)
            case Committee():
                return self._by_committee(last, values)
            case Sum():
                return self._at_least_cost(self._by_sum(last, values))

    def _at_least_cost(self, prediction: Prediction) -> Prediction:
        if self.model.costs is None:
            return prediction
        return replace(prediction, answer=cheapest_class(prediction.probabilities, self.model.costs))

    def holds(self, condition: Condition, values: Values) -> bool:
        return truth_of(condition, self.model.schema)(values)

    def fired(self, ruleset: Ruleset, values: Values) -> Iterator[int]:
        """The positions of the rules whose conditions hold."""
        if id(ruleset) not in self._rule_tests:
            self._rule_tests[id(ruleset)] = [truth_of(r.condition, self.model.schema) for r in ruleset.rules]
        return (at for at, test in enumerate(self._rule_tests[id(ruleset)]) if test(values))

    def branch_taken(self, split: Split, values: Values) -> int | None:
        """The child whose branch takes the row by its condition, or as `else`. A soft cut does neither."""
        if split.soft is not None and values[split.input] is not None:
            return None
        if id(split) not in self._branches:
            self._branches[id(split)] = self._sorted_branches(split)
        by_level, tests, remainder = self._branches[id(split)]
        if by_level and values[split.input] in by_level:
            return by_level[values[split.input]]
        for test, child in tests:
            if test(values):
                return child
        if remainder is None or (value := values[split.input]) is None:
            return None
        input = self.model.schema[split.input]
        is_unseen = input.kind.has_levels and value not in input.positions
        return None if is_unseen and remainder.is_else == "declared" else remainder.child

    def _sorted_branches(self, split: Split) -> _Branches:
        """A split can have thousands of branches that each name a level. Those are looked up, not tried."""
        by_level, tests = {}, []
        for branch in split.branches:
            match branch.condition:
                case Compare(name, "=", level) if self.model.schema[name].kind.has_levels:
                    by_level[level] = branch.child
                case condition if condition is not None:
                    tests.append((truth_of(condition, self.model.schema), branch.child))
        return by_level, tests, next((branch for branch in split.branches if branch.is_else), None)

    def branch_shares(self, tree: Tree, index: int, values: Values) -> tuple[dict[int, float], bool]:
        """The children that a row enters at a split, each with its share; and whether it was blended."""
        split = tree.nodes[index]
        assert isinstance(split, Split)
        if split.soft is not None and values[split.input] is not None:
            return self._soft_shares(split, values[split.input])
        # An unseen category that finds no branch tries again as a missing value.
        for attempt in (values, {split.input: None}):
            if (child := self.branch_taken(split, attempt)) is not None:
                return {child: 1.0}, False
        children, weights = [branch.child for branch in split.branches], tree.weights
        occupied = [child for child in children if weights[child] > EMPTY_WEIGHT]
        if self.model.missing == "heaviest" or not occupied:
            return {max(children, key=weights.__getitem__): 1.0}, False
        return {child: weights[child] / weights[index] for child in occupied}, True

    def _soft_shares(self, split: Split, value: Value) -> tuple[dict[int, float], bool]:
        input, (below, above) = self.model.schema[split.input], split.branches
        assert split.soft is not None and isinstance(below.condition, Compare)
        codes = (*split.soft, input.encode(below.condition.value), input.encode(value))
        low, high, cut, code = (as_compared(input, code) for code in codes)
        if not low < code < high:
            return {(below if code <= low else above).child: 1.0}, False
        if code <= cut:
            share = 1 - (code - low) * soft_slope(cut - low, 1)
        else:
            share = (high - code) * soft_slope(high - cut, -1)
        return {below.child: share, above.child: 1 - share}, True

    def leaves_reached(self, tree: Tree, values: Values) -> tuple[dict[int, float], int | None]:
        """The leaves that a row ends at, each with its weight; and the first split that blended it."""
        leaves, first_blend, pending = {}, None, [(0, 1.0)]
        while pending:
            index, weight = pending.pop()
            node = tree.nodes[index]
            while isinstance(node, Split) and (child := self.branch_taken(node, values)) is not None:
                index, node = child, tree.nodes[child]
            if isinstance(node, Leaf):
                leaves[index] = weight
                continue
            shares, blended = self.branch_shares(tree, index, values)
            if blended and first_blend is None:
                first_blend = index
            pending += [(child, weight * share) for child, share in reversed(shares.items())]
        return leaves, first_blend

    def _by_tree(self, tree: Tree, values: Values) -> Prediction:
        leaves, first_blend = self.leaves_reached(tree, values)
        if first_blend is not None:
            return self._by_leaves(tree, leaves, first_blend)
        (index,) = leaves
        if (id(tree), index) not in self._leaf_predictions:
            self._leaf_predictions[id(tree), index] = self._by_leaves(tree, leaves, None)
        return self._leaf_predictions[id(tree), index]

    def _of_leaf(self, tree: Tree, index: int) -> tuple[dict[int, float], float, bool]:
        """Its scores by class (for regression, its number), its training weight, and if it is hand-set."""
        scores, hand_set = leaf_scores(tree, index, self.model.costs, self.class_count)
        by_class = {label: score for label, score in enumerate(scores) if score}
        return by_class, sum(tree.scoring_counts(index) or ()), hand_set

    def _by_leaves(self, tree: Tree, leaves: dict[int, float], first_blend: int | None) -> Prediction:
        reason = tree.reasons[next(iter(leaves)) if first_blend is None else first_blend]
        scores, support, hand_set = [0.0] * (self.class_count or 1), 0.0, False
        for index, weight in leaves.items():
            if (id(tree), index) not in self._leaf_scores:
                self._leaf_scores[id(tree), index] = self._of_leaf(tree, index)
            own_scores, size, hand_set = self._leaf_scores[id(tree), index]
            support += weight * size
            for label, score in own_scores.items():
                scores[label] += weight * score
        if not self.class_count:
            return Prediction(scores[0], (), reason)
        label = choose_class(scores, tree.tie_class, self.model.costs)
        prior = tree.scoring_counts(0)
        if tree.smoothing == "prior" and prior is not None and (support or first_blend is not None):
            shares = zip(scores, _normalised(prior), strict=True)
            scores = [(support * score + share) / (support + 1) for score, share in shares]
        return Prediction(label, _normalised(scores), reason, scores[label], hand_set and first_blend is None)

    def _by_rules(self, ruleset: Ruleset, values: Values, reasons: Sequence[str] = ()) -> Prediction | None:
        """A committee's member has no `reasons`, and numbers its own rules."""
        fired = [
            (rule := ruleset.rules[at], reasons[at] if reasons else rule.name or f"rule_{at + 1}")
            for at in islice(self.fired(ruleset, values), 1 if ruleset.mode == "first" else None)
        ]
        if not fired:
            return None
        if not self.class_count:
            return Prediction(fired[0][0].answer, (), fired[0][1])
        by_class: list[list[Rule]] = [[] for _ in range(self.class_count)]
        for rule, _ in fired:
            by_class[int(rule.answer)].append(rule)
        votes = [sum(rule.vote for rule in rules) for rules in by_class]
        label = best_class(votes, ruleset.tie_class)
        reason = max((pair for pair in fired if pair[0].answer == label), key=lambda pair: pair[0].vote)[1]
        # The vote of each class's most specific rule.
        specific = [
            min(rules, key=lambda rule: (rule.cover or 0, -rule.vote)).vote if rules else 0
            for rules in by_class
        ]
        if ruleset.probabilities == "c50":
            scores = [min(total / len(fired), vote) for total, vote in zip(votes, specific, strict=True)]
            scores[label] = max(votes[label] / len(fired), specific[label])
        else:
            doubt = (FULL_VOTE - sum(votes) / len(fired)) / max(1, self.class_count - 1)
            scores = [total or doubt for total in votes]
        thousandth = VOTE_UNIT // FULL_VOTE
        vote = max(thousandth * votes[label] // len(fired), thousandth * specific[label])
        return Prediction(label, _normalised(scores), reason, vote / VOTE_UNIT)

    def _by_default(self, ruleset: Ruleset, default: Leaf) -> Prediction:
        reason = default.name or DEFAULT_REASON
        if not self.class_count:
            return Prediction(default.answer, (), reason)
        if ruleset.probabilities == "c50" and not default.override:
            scores = [1.0] * self.class_count
        elif default.counts is None or default.override:
            scores = [float(label == default.answer) for label in range(self.class_count)]
        else:
            scores = [count + 1 for count in default.counts]
        return Prediction(default.answer, _normalised(scores), reason, confidence=0.5)

    def member_prediction(self, member: Tree | Ruleset, values: Values) -> Prediction:
        if isinstance(member, Tree):
            return self._by_tree(member, values)
        assert isinstance(member.otherwise, Leaf)
        return self._by_rules(member, values) or self._by_default(member, member.otherwise)

    def member_predictions(self, committee: Committee, values: Values) -> Sequence[Prediction]:
        return [self.member_prediction(member, values) for member in committee.members]

    def _by_committee(self, committee: Committee, values: Values) -> Prediction:
        predictions = self.member_predictions(committee, values)
        votes = [0] * self.class_count
        match committee.mode:
            case "vote":
                for prediction in predictions:
                    votes[int(prediction.answer)] += max(1, whole_vote(prediction.confidence))
            case "average" if not self.class_count:
                return Prediction(sum(d.answer for d in predictions) / len(predictions), (), COMMITTEE_REASON)
            case "average":
                for prediction in predictions:
                    for label, probability in enumerate(prediction.probabilities):
                        votes[label] += whole_vote(probability)
            case _:
                assert_never(committee.mode)
        label = best_class(votes, committee.tie_class)
        for at, prior in enumerate(committee.prior or ()):
            votes[at] += whole_vote(prior)
        return Prediction(label, _normalised(votes), COMMITTEE_REASON)

    @cached_property
    def _terms(self) -> "Reference":
        return Reference(self.model.for_terms)

    def term_leaf(self, tree: Tree, values: Values) -> int:
        """The leaf that a row reaches in a tree of a sum."""
        (index,), _ = self._terms.leaves_reached(tree, values)
        return index

    def term_leaves(self, body: Sum, values: Values) -> Sequence[int]:
        return [self.term_leaf(tree, values) for tree in body.members]

    @cached_property
    def _whole_terms(self) -> list[list[int]]:
        """By tree of the sum, and by node."""
        body = self.model.last
        assert isinstance(body, Sum)
        return [
            [body.whole(node.answer) if isinstance(node, Leaf) else 0 for node in tree.nodes]
            for tree in body.members
        ]

    def _by_sum(self, body: Sum, values: Values) -> Prediction:
        totals = [body.whole(start) for start in body.start]
        for terms, leaf, margin in zip(
            self._whole_terms, self.term_leaves(body, values), body.margins, strict=True
        ):
            totals[margin] += terms[leaf]
        slope, intercept = body.log_odds_line(self.model.event_class)
        margins = [body.number(total) * slope + intercept for total in totals]
        scores = linked(body.link, margins)
        if not self.class_count:
            return Prediction(scores[0], (), SUM_REASON)
        if body.link == "softmax":
            return Prediction(totals.index(max(totals)), scores, SUM_REASON)
        points = body.number(totals[0]) if body.points else None
        return Prediction(int(margins[0] > 0), [1 - scores[0], scores[0]], SUM_REASON, points=points)


def _tolerant(condition: Condition, scores: set[str]) -> Condition:
    """With its tests of scores moved, so that one within TIE of a constant counts as equal to it."""
    match condition:
        case And(parts) | Or(parts):
            return replace(condition, parts=tuple(_tolerant(part, scores) for part in parts))
        case Compare(name, sign, float(constant) | int(constant)) if name in scores:
            cut = score_cut(constant, belongs_below=sign in ("<=", ">"))
            return Compare(name, "<=" if sign in ("<", "<=") else ">", cut)
        case Between(name, low, high, includes_low, includes_high) if name in scores:
            above = Compare(name, ">=" if includes_low else ">", low)
            return _tolerant(And((above, Compare(name, "<=" if includes_high else "<", high))), scores)
    return condition


def _normalised(scores: Sequence[float]) -> list[float]:
    total = sum(scores)
    return [score / total for score in scores]
