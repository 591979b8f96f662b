"""What each part of a model must be. Each function says what is wrong, or returns None.

The parser asks as it reads, and points at a word. `validity` asks of a model that never was text.
The requirements of a tree's splits are in `splits`.
"""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, chain

from c50compile.ir.conditions import Between, Compare, Condition
from c50compile.ir.formulas import Formula, infix, operands
from c50compile.ir.model import COMMITTEE_REASON, DEFAULT_REASON, SUM_REASON, Body, Committee, Definition
from c50compile.ir.schema import Input, Kind, Target
from c50compile.ir.sums import Link, Points, Sum
from c50compile.ir.trees import Leaf, ReasonCode, Tree
from c50compile.support.limits import MAX_COUNTS, MAX_NESTING, MAX_NODES, MAX_OPERATIONS, MAX_WEIGHT
from c50compile.support.phrasing import shown

_AUTOMATIC = re.compile(rf"(?:leaf|split|rule)_[0-9]+|{DEFAULT_REASON}|{COMMITTEE_REASON}")
_SURROGATE = re.compile("[\ud800-\udfff]")
_GREATEST_TERM = 1e304  # Times the most trees that a sum can have, it is still finite.
_ROUNDED_SHARES = 0.01  # How far from 1 the total of probabilities may be.


def most_nodes(class_count: int) -> int:
    """Of nodes and rules together."""
    return min(MAX_NODES, MAX_COUNTS // max(1, class_count))


def first_surrogate(text: str) -> int | None:
    """A Python string can hold one, though no file can."""
    found = None if text.isascii() else _SURROGATE.search(text)
    return None if found is None else found.start()


def of_text(text: str) -> str | None:
    if first_surrogate(text) is not None:
        return r"this text holds half of a \u pair, which is no character; remove it"
    return None


def of_levels(texts: Sequence[str], what: str) -> Iterator[tuple[int, str]]:
    """Each fault with the position of its level or class."""
    seen = set()
    for position, text in enumerate(texts):
        if not text:
            yield position, f"empty text is a missing value and cannot be a {what}; remove it"
        elif text in seen:
            yield position, f"the {what} {shown(text)} is listed twice; remove one"
        seen.add(text)


def of_amount(amount: float, what: str) -> str | None:
    """A count, a cost or a weight."""
    if 0 <= amount <= MAX_WEIGHT:
        return None
    return f"{what} cannot be {amount:g}; give a number from 0 to {MAX_WEIGHT:g}"


def of_number_answer(number: float) -> str | None:
    return None if math.isfinite(number) else "an answer cannot be infinite or NaN; write a finite number"


def of_reason(name: str) -> str | None:
    if not name:
        return "a name cannot be empty; write one, or remove it and its colon"
    if _AUTOMATIC.fullmatch(name):
        return f"{shown(name)} is a reason that is given automatically; choose another name"
    return None


def of_monotone(target: Target, input: Input) -> str | None:
    if len(target.classes) not in (0, 2):
        return (
            f"a direction needs two classes or a number, and {shown(target.name)} has {len(target.classes)}"
        )
    if input.kind is Kind.CATEGORY:
        return f"the levels of {shown(input.name)} have no order to be monotone in; declare it ordered"
    return None


def of_operator(operator: str, input: Input) -> str | None:
    if operator[0] in "<>" and input.kind in (Kind.CATEGORY, Kind.BOOLEAN):
        advice = "use = or `in`, or declare it as ordered" if input.kind is Kind.CATEGORY else "use ="
        return f"{shown(input.name)} is a {input.kind}, which has no order; {advice}"
    return None


def of_correct(correct: float | None, cover: float | None) -> str | None:
    # Sums of fractional weights can differ in their last digits.
    if correct is not None and (cover is None or correct > cover + 1e-9 * min(cover, 1e6)):
        return "correct is a part of cover; give a cover at least as large"
    return None


def of_threshold_target(target: Target) -> str | None:
    return None if len(target.classes) == 2 else "a threshold needs a target with two classes; remove it"


def of_threshold(probability: float) -> str | None:
    return None if 0 < probability <= 1 else "a threshold is a probability above 0 and at most 1, such as 0.3"


def of_costs_target(target: Target) -> str | None:
    return (
        "costs choose among classes, and this target is a number; remove them"
        if target.is_regression
        else None
    )


def of_cost(predicted: int, actual: int, cost: float) -> str | None:
    return "a right answer costs nothing; remove this line" if predicted == actual and cost else None


def of_rule_mode(mode: str, target: Target) -> str | None:
    if mode == "vote" and target.is_regression:
        return "rules cannot vote on a number; write `rules first`"
    return None


def of_rule_probabilities(probabilities: str, mode: str) -> str | None:
    if probabilities == "c50" and mode == "first":
        return "`probabilities c50` is for rules that vote; remove it"
    return None


def of_committee_mode(mode: str, target: Target, *, has_costs: bool) -> str | None:
    if mode == "vote" and target.is_regression:
        return "a committee cannot vote on a number; write `committee average`"
    if mode == "average" and has_costs:
        return "averaged trees take no costs; remove the costs, or let the trees vote"
    return None


def of_member_count(count: int, owner: str) -> str | None:
    return None if count else f"this {owner} is empty; give it a tree"


def of_member(member: Body, mode: str | None) -> str | None:
    if isinstance(member, Committee):
        return "committees do not nest; move these members into the outer one"
    if isinstance(member, Sum):
        return "a sum cannot be a member of a committee; make it a model of its own"
    if isinstance(member, Tree):
        return None
    if mode == "average":
        return "only trees can be averaged; write `committee vote`, or remove these rules"
    if member.mode != "vote" or not isinstance(member.otherwise, Leaf):
        return (
            "rules in a committee must vote, and end in a plain `otherwise`; "
            "put other rules in front, with `otherwise committee`"
        )
    if member.takes_costs:
        return (
            "costs cannot be added to a committee's rules; train with the costs, use a threshold in their "
            "place, or write `(costs met)` if these rules met them in training"
        )
    return None


def of_prior(mode: str | None) -> str | None:
    return "only a committee that votes has a prior; remove it" if mode == "average" else None


def of_classes(target: Target, what: str) -> str | None:
    return f"this target is a number, and {what} are by class; remove them" if target.is_regression else None


def of_event(target: Target) -> str | None:
    return None if len(target.classes) == 2 else "an event is one of two classes; remove this line"


def of_probabilities(shares: Sequence[float]) -> str | None:
    if abs(sum(shares) - 1) <= _ROUNDED_SHARES:
        return None
    return f"these probabilities add up to {sum(shares):g}; make that 1"


def of_operand(input: Input) -> str | None:
    if input.kind in (Kind.NUMBER, Kind.FLOAT32, Kind.INTEGER):
        return None
    return f"a formula takes numbers, and {shown(input.name)} is of the type {input.kind}; test it in a rule"


def of_formula(formula: Formula) -> str | None:
    if not list(operands(formula)):
        return "this formula uses no input; write the number where it is tested"
    outline = infix(formula, lambda name: "", lambda number: "" if math.isfinite(number) else "!")
    if "!" in outline:
        return "a formula's constants are finite numbers"
    depth = max(accumulate((sign == "(") - (sign == ")") for sign in outline), default=0)
    if depth > MAX_NESTING or sum(map(outline.count, "+-*/")) > MAX_OPERATIONS:
        limit = f"{MAX_OPERATIONS} operations or {MAX_NESTING} brackets deep"
        return f"this formula is past the limit of {limit}; derive it in several steps"
    return None


def has_score(model: Definition) -> bool:
    return model.schema.target.is_regression or model.is_scorecard


def of_score_test(test: Condition) -> str | None:
    if isinstance(test, Between) or (isinstance(test, Compare) and test.operator[0] in "<>"):
        return None
    return "a score or a probability can only be compared by <, <=, > or >=; write one of those"


def of_score_constant(number: float, *, is_probability: bool) -> str | None:
    if is_probability and not 0 <= number <= 1:
        return f"a probability is from 0 to 1, and cannot be {number:g}; write 0.2 for 20%"
    return None if math.isfinite(number) else "a score is never infinite; compare it with a finite number"


def margin_count(link: Link, target: Target) -> int:
    return len(target.classes) if link == "softmax" else 1


def of_link(link: Link, target: Target) -> str | None:
    if target.is_regression:
        return (
            "softmax is for classes; write `sum`, `sum exp` or `sum logistic`" if link == "softmax" else None
        )
    if link == "softmax" or (link == "logistic" and len(target.classes) == 2):
        return None
    fitting = "logistic" if len(target.classes) == 2 else "softmax"
    return f"this sum has to give probabilities; write `sum {fitting}`"


def of_points(points: Points, target: Target) -> str | None:
    if len(target.classes) != 2:
        return "a scorecard needs a target with two classes"
    if not all(1 / MAX_WEIGHT <= number <= MAX_WEIGHT for number in (points.odds, points.to_double)):
        return "a scale's odds and double are finite, and above 0; correct them"
    return None if abs(points.base) <= MAX_WEIGHT else "a scale's base is a finite number; correct it"


def of_reason_code(reason_code: ReasonCode) -> str | None:
    if not reason_code.code:
        return "a code cannot be empty; write one"
    return None if math.isfinite(reason_code.baseline) else "a baseline is a finite number; correct it"


def of_sum(model: Definition, body: Sum, reasons: Collection[str | None]) -> str | None:
    """`reasons` are the names of the rules in front of it."""
    if body.points is not None and model.stages:
        return "rules cannot stand in front of a scorecard; move them into `decide`"
    if body.points is not None and model.event is None:
        return "points count against an event; name that class on a line such as `event bad`"
    leaves = (node.answer for tree in body.members for node in tree.nodes if isinstance(node, Leaf))
    if max(map(abs, chain(body.start, leaves)), default=0) > _GREATEST_TERM:
        return f"the numbers of a sum are at most {_GREATEST_TERM:g}, or their total could overflow"
    if codes := [tree.reason_code.code for tree in body.members if tree.reason_code]:
        if model.stages or not (body.points or body.link == "none"):
            return "only `sum points` and a plain `sum`, with no rules in front, have codes; remove them"
        if len(set(codes)) < len(body.members):
            return "if one tree of a sum has a code, each needs one of its own; add or change them"
    if SUM_REASON in reasons:
        return f"{shown(SUM_REASON)} is this sum's own reason; give the rule above another name"
    return None
