"""The reference evaluator: what a model means, in plain and slow Python.

Every target is checked against it. It reads the definition and users' own values, and never the plan,
so it catches faults of lowering too.
"""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from c50compile.ir.arithmetic import (
    TIE,
    VOTE_UNIT,
    best_class,
    choose_class,
    is_hand_set,
    soft_slope,
    whole_vote,
)
from c50compile.ir.conditions import And, Between, Compare, Condition, In, IsMissing, Or
from c50compile.ir.floats import to_float32
from c50compile.ir.model import (
    COMMITTEE_REASON,
    DEFAULT_REASON,
    FULL_VOTE,
    Committee,
    Definition,
    Rule,
    Ruleset,
)
from c50compile.ir.schema import Input, Kind, Row, Value, is_gap
from c50compile.ir.trees import EMPTY_WEIGHT, Leaf, Split, Tree

_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

Values = Mapping[str, Any]  # By input name, with None for every kind of gap.


@dataclass(frozen=True)
class Decision:
    answer: float  # A class's position, or for regression the number.
    probabilities: Sequence[float]  # Empty for regression.
    reason: str
    confidence: float = 1.0  # What it would vote with in a committee.
    hand_set: bool = False  # Such an answer stands, whatever the threshold.


class Reference:
    def __init__(self, model: Definition) -> None:
        self.model = model
        self.class_count = len(model.schema.target.classes)
        self._stages = list(zip(model.stages, model.rule_reasons, strict=True))

    def decide(self, row: Row) -> Decision:
        decision = self._decide(self.named(row))
        threshold = self.model.threshold
        if threshold is None or decision.hand_set:
            return decision
        reached = decision.probabilities[threshold.label] >= threshold.probability - TIE
        return replace(decision, answer=threshold.label if reached else 1 - threshold.label)

    def named(self, row: Row) -> Values:
        pairs = zip(self.model.schema.inputs, row, strict=True)
        return {input.name: None if is_gap(value) else value for input, value in pairs}

    def _decide(self, values: Values) -> Decision:
        for ruleset, reasons in self._stages:
            if decision := self._by_rules(ruleset, reasons, values):
                return decision
        last = self.model.last
        if isinstance(last, Leaf):
            return self._by_default(self._stages[-1][0], last)
        return self._by_tree(last, values) if isinstance(last, Tree) else self._by_committee(last, values)

    def holds(self, condition: Condition, values: Values) -> bool:
        if isinstance(condition, And):
            return all(self.holds(part, values) for part in condition.parts)
        if isinstance(condition, Or):
            return any(self.holds(part, values) for part in condition.parts)
        value = values[condition.input]
        if isinstance(condition, IsMissing):
            return (value is None) != condition.negated
        if value is None:
            return False
        input = self.model.schema[condition.input]
        match condition:
            case Compare(_, "=" | "!=" as sign, constant):
                return bool(_rounded(input, value) == _rounded(input, constant)) == (sign == "=")
            case Compare(_, sign, constant):
                return _in_order(input, value, sign, constant)
            case Between(_, low, high, includes_low, includes_high):
                above = _in_order(input, value, ">=" if includes_low else ">", low)
                return above and _in_order(input, value, "<=" if includes_high else "<", high)
            case In(_, constants, negated):
                if input.kind is Kind.FLOAT32:
                    constants = tuple(_rounded(input, constant) for constant in constants)
                return (_rounded(input, value) in constants) != negated

    def branch_shares(self, tree: Tree, index: int, values: Values) -> tuple[dict[int, float], bool]:
        """The children that a row enters at a split, each with its share; and whether it was blended."""
        split = tree.nodes[index]
        assert isinstance(split, Split)
        if split.soft is not None and values[split.input] is not None:
            return self._soft_shares(split, values[split.input])
        # An unseen category that finds no branch tries again as a gap.
        for attempt in (values, {split.input: None}):
            for branch in split.branches:
                if branch.condition is not None and self.holds(branch.condition, attempt):
                    return {branch.child: 1.0}, False
            for branch in split.branches:
                if branch.is_else and attempt[split.input] is not None:
                    return {branch.child: 1.0}, False
        children, weights = [branch.child for branch in split.branches], tree.weights
        occupied = [child for child in children if weights[child] > EMPTY_WEIGHT]
        if self.model.missing == "heaviest" or not occupied:
            return {max(children, key=weights.__getitem__): 1.0}, False
        return {child: weights[child] / weights[index] for child in occupied}, True

    def _soft_shares(self, split: Split, value: Value) -> tuple[dict[int, float], bool]:
        input, (below, above) = self.model.schema[split.input], split.branches
        assert split.soft is not None and isinstance(below.condition, Compare)
        codes = (*split.soft, input.encode(below.condition.value), input.encode(value))
        low, high, cut, code = (_rounded(input, code) for code in codes)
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
            if isinstance(tree.nodes[index], Leaf):
                leaves[index] = weight
                continue
            shares, blended = self.branch_shares(tree, index, values)
            if blended and first_blend is None:
                first_blend = index
            pending += [(child, weight * share) for child, share in reversed(shares.items())]
        return leaves, first_blend

    def _by_tree(self, tree: Tree, values: Values) -> Decision:
        leaves, first_blend = self.leaves_reached(tree, values)
        first_leaf = next(iter(leaves))
        reason = tree.reasons[first_leaf if first_blend is None else first_blend]
        scores, support, mean, hand_set = [0.0] * self.class_count, 0.0, 0.0, False
        for index, weight in leaves.items():
            leaf, counts = tree.nodes[index], tree.scoring_counts(index) or ()
            assert isinstance(leaf, Leaf)
            size = sum(counts)
            support += weight * size
            if not self.class_count:
                mean += weight * leaf.answer
            elif hand_set := is_hand_set(tree, index, self.model.costs):
                scores[int(leaf.answer)] += weight
            else:
                scores = [score + weight * count / size for score, count in zip(scores, counts, strict=True)]
        if not self.class_count:
            return Decision(mean, (), reason)
        label = choose_class(scores, tree.favourite, self.model.costs)
        prior = tree.scoring_counts(0)
        if tree.smoothing == "prior" and prior is not None and (support or first_blend is not None):
            shares = zip(scores, _normalised(prior), strict=True)
            scores = [(support * score + share) / (support + 1) for score, share in shares]
        return Decision(label, _normalised(scores), reason, scores[label], hand_set and first_blend is None)

    def _by_rules(self, ruleset: Ruleset, reasons: Sequence[str], values: Values) -> Decision | None:
        fired: list[tuple[Rule, str]] = []
        for rule, reason in zip(ruleset.rules, reasons, strict=True):
            if self.holds(rule.condition, values):
                fired.append((rule, reason))
                if ruleset.mode == "first":
                    break
        if not fired:
            return None
        if not self.class_count:
            return Decision(fired[0][0].answer, (), fired[0][1])
        by_class = [[rule for rule, _ in fired if rule.answer == label] for label in range(self.class_count)]
        votes = [sum(rule.vote for rule in rules) for rules in by_class]
        label = best_class(votes, ruleset.favourite)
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
        return Decision(label, _normalised(scores), reason, vote / VOTE_UNIT)

    def _by_default(self, ruleset: Ruleset, default: Leaf) -> Decision:
        reason = default.name or DEFAULT_REASON
        if not self.class_count:
            return Decision(default.answer, (), reason)
        if ruleset.probabilities == "c50" and not default.override:
            scores = [1.0] * self.class_count
        elif default.counts is None or default.override:
            scores = [float(label == default.answer) for label in range(self.class_count)]
        else:
            scores = [count + 1 for count in default.counts]
        return Decision(default.answer, _normalised(scores), reason, confidence=0.5)

    def member_decision(self, member: Tree | Ruleset, values: Values) -> Decision:
        if isinstance(member, Tree):
            return self._by_tree(member, values)
        assert isinstance(member.otherwise, Leaf)
        reasons = [rule.name or f"rule_{number}" for number, rule in enumerate(member.rules, 1)]
        return self._by_rules(member, reasons, values) or self._by_default(member, member.otherwise)

    def _by_committee(self, committee: Committee, values: Values) -> Decision:
        decisions = [self.member_decision(member, values) for member in committee.members]
        if not self.class_count:
            return Decision(sum(d.answer for d in decisions) / len(decisions), (), COMMITTEE_REASON)
        votes = [0] * self.class_count
        for decision in decisions:
            if committee.mode == "vote":
                votes[int(decision.answer)] += max(1, whole_vote(decision.confidence))
            else:
                votes = [vote + whole_vote(p) for vote, p in zip(votes, decision.probabilities, strict=True)]
        return Decision(best_class(votes, committee.favourite), _normalised(votes), COMMITTEE_REASON)


def _rounded(input: Input, value: Any) -> Any:
    """A float32 input's values and constants are both rounded before they meet."""
    return to_float32(value) if input.kind is Kind.FLOAT32 else value


def _in_order(input: Input, value: Value, sign: str, constant: Value) -> bool:
    if input.kind.has_levels:
        rank = input.positions
        return value in rank and bool(_OPERATORS[sign](rank[value], rank[constant]))
    return bool(_OPERATORS[sign](_rounded(input, value), _rounded(input, constant)))


def _normalised(scores: Sequence[float]) -> list[float]:
    total = sum(scores)
    return [score / total for score in scores]
