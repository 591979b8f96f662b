"""A committee or a sum. Its members are written out in line, as calls would take a third of the time."""

from collections.abc import Callable
from functools import partial
from typing import assert_never

from c50compile.plan.bins import in_bins, only_input
from c50compile.plan.plan import Combine, CommitteePlan, SumPlan, TreePlan
from c50compile.plan.routes import Blend, Outcome, Route, RouteLeaf, Term, Votes
from c50compile.plan.rules import RulesMember
from c50compile.targets.python.masks import LeafMasks
from c50compile.targets.python.parts import ModuleParts
from c50compile.targets.python.sums import ending_lines, factor_lines, starting_lines, total_names
from c50compile.targets.python.syntax import INDENT, literal, statement
from c50compile.targets.python.tables import route_table_lines
from c50compile.targets.python.trees import route_lines
from c50compile.targets.votes import majorities, safe_leads

# With more classes, finding the greatest total takes longer than the trees that it could save.
_MOST_WATCHED_CLASSES = 8
# CPython's compiler recurses along a chain of `elif`, so a member with a longer path breaks out of a loop.
_LONGEST_ELIF_CHAIN = 200

_Amount = float | tuple[tuple[int, int], ...]  # A number, or votes by class.


def sum_lines(body: SumPlan, parts: ModuleParts) -> list[str]:
    masks, totals = LeafMasks(body, parts), total_names(body)
    lines = [*parts.row_lines(), *(INDENT + line for line in starting_lines(body)), *masks.finding_lines()]
    for at, (member, total) in enumerate(zip(body.members, body.totals, strict=True)):
        variable = f"terms[{at}]" if body.factors else totals[total]
        if at in masks.places:
            lines += ["", f"{INDENT}# Tree {at + 1}", *masks.adding_lines(at, variable)]
        else:
            lines += ["", *_tree_lines(at + 1, member, variable, parts)]
    parts.conditions.constants += factor_lines(body)
    return [*lines, "", *(INDENT + line for line in ending_lines(body, parts))]


def committee_lines(committee: CommitteePlan, parts: ModuleParts) -> list[str]:
    plan, reason = parts.plan, literal(committee.reason or "")
    classes = plan.schema.target.classes

    def plain(answer: str) -> str:
        """What to return for an answer that has no probabilities."""
        return f"{answer}, (), {reason}{parts.bands_of(f'[{answer}]')}" if parts.detailed else answer

    early_ends: list[list[tuple[str, str]]] = [[] for _ in committee.members]
    match committee.combine:
        case Combine.TOTALS:
            variable, start = "totals", f"[0] * {len(classes)}  # The votes for each of CLASSES."
            winner, scores = parts.call("_winner", "totals", committee.tie_class), "totals"
            if committee.prior_votes:
                parts.conditions.constants += statement("_PRIOR_VOTES = ", committee.prior_votes)
                scores = "[total + _PRIOR_VOTES[at] for at, total in enumerate(totals)]"
            result = parts.call("_result", winner, scores, reason)
            if not plan.needs_probabilities and len(classes) <= _MOST_WATCHED_CLASSES:
                early_ends = [
                    [] if half is None else [(f"max(totals) > {half}", result)]
                    for half in majorities(committee)
                ]
        case Combine.MARGIN:
            variable, start = "margin", "0  # The second class's votes, less the first's."
            result = plain(f"CLASSES[margin {'>=' if committee.tie_class else '>'} 0]")
            early_ends = [
                [(f"margin {sign} {bound}", plain(literal(classes[label]))) for sign, bound, label in leads]
                for leads in safe_leads([tree.route for tree in plan.trees])
            ]
        case Combine.MEAN:
            variable, start, result = "total", "0.0", plain(f"total / {len(committee.members)}")
        case _:
            assert_never(committee.combine)
    lines = [*parts.row_lines(), f"{INDENT}{variable} = {start}"]
    for number, (member, ends) in enumerate(zip(committee.members, early_ends, strict=True), 1):
        if isinstance(member, RulesMember):
            lines += ["", *_ruleset_lines(number, member, parts)]
        else:
            lines += ["", *_tree_lines(number, member, variable, parts)]
        for test, early in ends:
            lines += [f"{INDENT}if {test}:  # The rest cannot overturn that.", f"{INDENT * 2}return {early}"]
    return [*lines, "", f"{INDENT}return {result}"]


def _ruleset_lines(number: int, member: RulesMember, parts: ModuleParts) -> list[str]:
    voting = parts.call("_add_rule_votes", "totals", "fired", member.vote.tie_class)
    lines = [f"{INDENT}# Ruleset {number}", *parts.firing_lines(member.vote)]
    lines += [f"{INDENT}if fired:", INDENT * 2 + voting, f"{INDENT}else:"]
    return lines + [INDENT * 2 + line for line in _adding("totals", member.default.votes)]


def _tree_lines(number: int, tree: TreePlan, variable: str, parts: ModuleParts) -> list[str]:
    """They add what the row's leaf gives to the variable."""
    parts.add_blending(tree, f"_TREE_{number}")
    blend = partial(parts.call, "_add_blended_votes", "totals", f"_TREE_{number}", "row")
    if parts.tables_routes and tree.route.nodes:
        return [
            INDENT + line for line in (f"# Tree {number}", *_by_table(number, tree, variable, blend, parts))
        ]
    breaks = _longest_chain(tree.route) > _LONGEST_ELIF_CHAIN

    def write_leaf(leaf: RouteLeaf, depth: int) -> list[str]:
        amount = _amount(leaf, variable)
        lines = [blend()] if amount is None else _adding(variable, amount) or ["pass"]
        return [INDENT * depth + line for line in lines + ["break"] * breaks]

    route, title, inputs = tree.route, f"Tree {number}", parts.plan.schema.inputs
    if parts.plan.outputs.points and (input := only_input(route, inputs)):
        route, title = in_bins(route, inputs), f"The points for {literal(input.name)}"
    heading = f"while True:  # {title}: each leaf breaks out." if breaks else f"# {title}"
    fetch = parts.reading.fetch
    return [
        INDENT + heading,
        *route_lines(route, parts.conditions, write_leaf, 1 + breaks, fetch, leaves_jump=breaks),
    ]


def _by_table(
    number: int, tree: TreePlan, variable: str, blend: Callable[[], str], parts: ModuleParts
) -> list[str]:
    amounts = [_amount(leaf, variable) for leaf in tree.route.leaves]
    parts.tables += route_table_lines(f"_ROUTE_{number}", tree.route, amounts, parts.slots)
    leaf = parts.call("_leaf", f"_ROUTE_{number}", "row")
    if variable != "totals":
        return [f"{variable} += {'int' if variable == 'margin' else 'float'}({leaf})"]
    adding = ["for label, vote in {}:", f"{INDENT}totals[label] += vote"]
    if tree.blending is None:
        return [line.format(leaf) for line in adding]
    return [
        f"votes = {leaf}",
        "if votes is None:",
        INDENT + blend(),
        *(x.format("votes or ()") for x in adding),
    ]


def _amount(leaf: RouteLeaf, variable: str) -> _Amount | None:
    """None where the row must be blended."""
    match leaf:
        case Term():
            return float(leaf.amount)
        case Outcome():
            return float(leaf.answer)
        case Votes():
            return leaf.margin if variable == "margin" else leaf.votes
        case Blend():
            return None


def _adding(variable: str, amount: _Amount) -> list[str]:
    if isinstance(amount, tuple):
        return [f"{variable}[{label}] += {vote}" for label, vote in amount]
    return [f"{variable} {'-=' if amount < 0 else '+='} {literal(abs(amount))}"]


def _longest_chain(route: Route) -> int:
    """No path passes more branches than this."""
    lengths = [0] * len(route.nodes)
    for index in reversed(range(len(lengths))):
        branches = route.nodes[index].branches
        below = max(lengths[branch.child] if branch.child >= 0 else 0 for branch in branches)
        lengths[index] = len(branches) + below
    return max(lengths, default=0)
