"""What each part of a model must be. Each function says what is wrong, or returns None.

The parser asks as it reads, and points at a word. `validity` asks of a model that never was text.
The requirements of a tree's splits are in `splits`.
"""

import math
import re
from collections.abc import Iterator, Sequence

from c50compile.ir.model import COMMITTEE_REASON, DEFAULT_REASON, Body, Committee, Ruleset
from c50compile.ir.schema import Input, Kind, Target
from c50compile.ir.trees import Leaf, Tree
from c50compile.support.limits import MAX_COUNTS, MAX_NODES, MAX_WEIGHT
from c50compile.support.phrasing import shown

_AUTOMATIC = re.compile(rf"(?:leaf|split|rule)_[0-9]+|{DEFAULT_REASON}|{COMMITTEE_REASON}")


def most_nodes(class_count: int) -> int:
    """Of nodes and rules together."""
    return min(MAX_NODES, MAX_COUNTS // max(1, class_count))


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


def of_member_count(count: int) -> str | None:
    return None if count else "this committee is empty; give it a tree or rules"


def of_member(member: Body, mode: str | None) -> str | None:
    if isinstance(member, Committee):
        return "committees do not nest; move these members into the outer one"
    if isinstance(member, Tree):
        return None
    if mode == "average":
        return "only trees can be averaged; write `committee vote`, or remove these rules"
    if not isinstance(member, Ruleset) or member.mode != "vote" or not isinstance(member.otherwise, Leaf):
        return (
            "rules in a committee must vote, and end in a plain `otherwise`; "
            "put other rules in front, with `otherwise committee`"
        )
    return None
