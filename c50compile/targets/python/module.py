"""From a plan to the source of its module."""

import re
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any, assert_never

from c50compile import __version__
from c50compile.ir import arithmetic
from c50compile.ir.floats import FLOAT32_MAX, last_double_of
from c50compile.ir.model import FULL_VOTE
from c50compile.ir.schema import Input, level_text
from c50compile.plan.blending import BlendNode
from c50compile.plan.plan import Combine, CommitteePlan, Plan, SumPlan, TreePlan
from c50compile.plan.routes import Blend, Outcome, Route, RouteLeaf, Term, Votes
from c50compile.plan.rules import FirstMatch, RulesMember, Vote
from c50compile.support.templates import render
from c50compile.targets.probabilities import MOST_LISTED_CLASSES, prior_of, sparse_row
from c50compile.targets.python.blending import code_lines, table_lines
from c50compile.targets.python.conditions import PythonConditions
from c50compile.targets.python.decision import FIRST_BAND, band_lines, decision_lines
from c50compile.targets.python.imports import import_lines
from c50compile.targets.python.reading import RowReading
from c50compile.targets.python.script import script_constants
from c50compile.targets.python.sums import (
    ending_lines,
    factor_lines,
    softmax_lines,
    starting_lines,
    total_names,
)
from c50compile.targets.python.syntax import INDENT, WIDTH, bracketed, literal, statement
from c50compile.targets.python.trees import route_lines
from c50compile.targets.votes import majorities, safe_leads

# With more classes, finding the greatest total takes longer than the trees that it could save.
_MOST_WATCHED_CLASSES = 8
# CPython's compiler recurses along a chain of `elif`, so a member with a longer path breaks out of a loop.
_LONGEST_ELIF_CHAIN = 200


def module_source(plan: Plan, script: bool = True) -> str:
    return _Module(plan).source(script)


class _Module:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.inputs, self.classes = plan, plan.schema.inputs, plan.schema.target.classes
        outputs = plan.outputs
        self.detailed = any(
            (outputs.probabilities, outputs.reason, outputs.factors, outputs.decision, outputs.points)
        )
        self.reading = RowReading(plan)
        self.conditions = PythonConditions(
            (plan.decision or plan).schema.inputs, self.reading.names, self.reading.unchecked
        )
        self.blendings = [tree.blending for tree in plan.trees if tree.blending]
        self.blend_nodes = [n for tree in self.blendings for n in tree.nodes if isinstance(n, BlendNode)]
        self.slots = {at: slot for slot, at in enumerate(sorted({node.input for node in self.blend_nodes}))}
        is_sparse = plan.outputs.probabilities and len(self.classes) > MOST_LISTED_CLASSES
        self.prior = prior_of(plan) if is_sparse else ()  # Of the outcomes' sparse rows.
        self.declared_fired = False
        with_costs = (part for part in (*plan.stages, plan.last) if isinstance(part, Vote | SumPlan))
        self.costs = next((part.costs for part in with_costs if part.costs), None)
        self.helpers = self.reading.helpers  # The template's functions that the code calls.
        self.tables: list[str] = []
        self.ending: list[str] = []  # Of a sum.

    def source(self, script: bool) -> str:
        plan, reading, outputs = self.plan, self.reading, self.plan.outputs
        depth = 2 if reading.unchecked else 1
        body = [line and INDENT * depth + line for line in reading.opening()]
        for stage in plan.stages:
            body += self._first_match(stage) if isinstance(stage, FirstMatch) else self._voting_stage(stage)
        body += self._last(depth)
        blocks = {
            "body": body,
            "decision_lines": decision_lines(plan, reading, self.conditions),
            "decision_names": statement("DECISIONS = ", plan.decision.schema.target.classes)
            if plan.decision
            else [],
            "band_lines": band_lines(plan),
            "cost_lines": statement("_COSTS = ", self.costs) if self.costs else [],
            "wording_lines": _wording_lines(plan),
            "class_lines": statement("CLASSES = ", self.classes),
            "reader_lines": reading.reader_lines(),
            "coded_lines": reading.coded_lines(),
            "script_lines": script_constants(plan.schema, reading.inputs, outputs.column_names(plan.schema))
            * script,
            "constants": (statement("_PRIOR = ", self.prior) if self.prior else [])
            + self.conditions.constants,
            "tables": self.tables,
            "code_lines": code_lines(self.inputs, self.slots),
        }
        helpers, answer_type = self.helpers, type(self.classes[0]).__name__ if self.classes else "float"
        written = {
            "result[0]": True,
            f"result[{FIRST_BAND + len(plan.bands)}]": outputs.points,
            "*_probabilities(result[1])" if self.prior else "*result[1]": outputs.probabilities,
            "result[2]": outputs.reason,
            "*_decision(values, result)"
            if outputs.reason
            else "_decision(values, result)[0]": outputs.decision,
            f'*(*result[-1], *[""] * {outputs.factors})[:{outputs.factors}]': outputs.factors,
        }
        extras = ["str"] * len(plan.bands) + ["float"] * bool(outputs.points)
        values = {name: "\n".join(lines) for name, lines in blocks.items()} | {
            "version": __version__,
            "fingerprint": plan.fingerprint,
            "target": literal(plan.schema.target.name),
            "target_in_docstring": _in_docstring(plan.schema.target.name),
            "classes": self.classes,
            "inputs": [(literal(input.name), _described(input)) for input in reading.inputs],
            "outputs": outputs,
            "answer": "class" if self.classes else "number",
            "answer_type": answer_type,
            "result_type": "_Result" if self.detailed else answer_type,
            "detailed": self.detailed,
            "scored": plan.needs_probabilities or bool(self.costs),
            "extra_types": extras + ["Sequence[str]"] * bool(outputs.factors),
            "points_place": FIRST_BAND + len(plan.bands),
            "bands_of": self._bands_of,
            "has_bands": bool(plan.bands),
            "works_out_bands": bool(plan.bands and helpers & {"_by_vote", "_by_blend", "_result", "_band"}),
            "rounds": "_as_float32" in helpers,
            "links": any("exp(" in line for line in self.ending),
            "greatest_float32": last_double_of(FLOAT32_MAX),
            "threshold": plan.threshold,
            "is_sparse": bool(self.prior),
            "retries": bool(reading.unchecked),
            "helpers": helpers,
            "blends": bool(self.blendings),
            "votes": bool(helpers & {"_by_vote", "_add_rule_votes"}),
            "moments": bool(helpers & {"_date", "_timestamp"}),
            "numeric": bool(
                helpers & {"_number", "_integer", "_whole_level", "_boolean"} or blocks["coded_lines"]
            ),
            "has_text": "_text" in helpers,
            "checked": "_checked(values)" if blocks["reader_lines"] else "values",
            "written": ", ".join(part for part, is_wanted in written.items() if is_wanted),
            "fetched": [reading.fetched(at) for at in self.slots if reading.on_demand],
            "costs": any(blending.costs for blending in self.blendings),
            "soft": any(node.soft for node in self.blend_nodes),
            "c50": any(isinstance(stage, Vote) and stage.probabilities == "c50" for stage in plan.stages),
            "arithmetic": arithmetic,
            "full_vote": FULL_VOTE,
        }
        return render("python/module.py.j2", **values, imports="\n".join(import_lines(self._needs(values))))

    def _needs(self, values: dict[str, Any]) -> set[str]:
        """The names that the module imports."""
        by_part = {
            "script_lines": {"csv", "re", "sys", "Iterator", "TextIOWrapper", "normalize"},
            "blends": {"bisect_left", "isnan", "loads"},
            "soft": {"pack", "unpack"},
            "rounds": {"pack", "unpack"},
            "links": {"exp"},
            "works_out_bands": {"bisect_left"},
            "moments": {"date", "datetime", "time", "timedelta", "isnan", "nan"},
            "numeric": {"nan"},
            "coded_lines": {"isnan"},
            "detailed": {"TYPE_CHECKING"},
            "votes": {"TYPE_CHECKING"},
        }
        parts = (names for part, names in by_part.items() if values[part])
        return {"Any", "Mapping", "Sequence"}.union(self.conditions.imports, *parts)

    def _call(self, helper: str, *arguments: object) -> str:
        self.helpers.add(helper)
        return f"{helper}({', '.join(map(str, arguments))})"

    def _returning(self, outcome: Outcome, depth: int) -> list[str]:
        answer = self.classes[int(outcome.answer)] if self.classes else float(outcome.answer)
        if isinstance(answer, bool) and not self.detailed:  # Linters would rewrite `if x: return True`.
            return [f"{INDENT * depth}return CLASSES[{int(outcome.answer)}]  # {answer}"]
        if not self.detailed:
            return statement("return ", answer, depth=depth)
        probabilities: tuple[float, ...] = outcome.probabilities or ()
        if self.prior and outcome.probabilities:
            scale, own = sparse_row(outcome.probabilities, self.prior)
            probabilities = (scale, *chain.from_iterable(own))
        result: tuple[object, ...] = (answer, tuple(map(_shortened, probabilities)), outcome.reason or "")
        result += tuple(
            b.input.levels[level] for b, level in zip(self.plan.bands, outcome.bands, strict=True)
        )
        result += (outcome.factors,) * bool(self.plan.outputs.factors)
        line = f"{INDENT * depth}return {literal(result)[1:-1]}"
        return [line] if len(line) <= 2 * WIDTH else statement("return ", result, depth=depth)

    def _first_match(self, stage: FirstMatch) -> list[str]:
        lines = []
        for rule in stage.rules:
            lines += [*self.conditions.opening(rule.predicate), *self._returning(rule.outcome, 2)]
            lines[-1] += "" if rule.outcome.reason else f"  # {literal(rule.name)[1:-1]}"
        return lines

    def _firing(self, vote: Vote) -> list[str]:
        lines = [f"{INDENT}fired = []" if self.declared_fired else f"{INDENT}fired: list[_Rule] = []"]
        self.declared_fired = True
        for rule in vote.rules:
            entry = literal((rule.label, rule.vote, rule.rank, rule.reason or ""))
            said = literal(f"{rule.name} -> {level_text(self.classes[rule.label])}")[1:-1]
            lines += [
                *self.conditions.opening(rule.predicate),
                f"{INDENT * 2}fired.append({entry})  # {said}",
            ]
        return lines

    def _voting_stage(self, stage: Vote) -> list[str]:
        as_c50 = ["as_c50=True"] * (stage.probabilities == "c50") + ["costs=_COSTS"] * bool(stage.costs)
        decision = f"{INDENT * 2}return {self._call('_by_vote', 'fired', stage.tie_class, *as_c50)}"
        return [*self._firing(stage), f"{INDENT}if fired:", decision]

    def _last(self, depth: int) -> list[str]:
        match last := self.plan.last:
            case Outcome():
                return self._returning(last, depth)
            case TreePlan():
                return self._tree(last, depth)
            case CommitteePlan():
                return self._row() + self._committee(last)
            case SumPlan():
                return self._sum(last)

    def _sum(self, body: SumPlan) -> list[str]:
        lines, totals = [INDENT + line for line in starting_lines(body)], total_names(body)
        for number, (member, total) in enumerate(zip(body.members, body.totals, strict=True), 1):
            variable = f"terms[{number - 1}]" if body.factors else totals[total]
            lines += ["", *self._member(number, member, partial(_adding_term, variable))]
        self.conditions.constants += factor_lines(body)
        if body.link == "softmax":
            result = self._call(
                "_result", "label", "totals", literal(body.reason or ""), *["_COSTS"] * bool(body.costs)
            )
            self.ending = [
                *softmax_lines(body, self.plan.needs_probabilities or bool(body.costs)),
                f"return {result}",
            ]
        else:
            self.ending = ending_lines(self.plan, body, self.detailed)
        return [*lines, "", *(INDENT + line for line in self.ending)]

    def _tree(self, last: TreePlan, depth: int) -> list[str]:
        self._tabulate(last, "_TREE")

        def write_leaf(leaf: RouteLeaf, depth: int) -> list[str]:
            if isinstance(leaf, Outcome):
                return self._returning(leaf, depth)
            assert isinstance(leaf, Blend)
            row = "_row(values)" if self.reading.on_demand else "row"
            reason = [literal(leaf.reason)] if leaf.reason else []
            factors = [f"factors={literal(leaf.factors)}"] if leaf.factors else []
            return [f"{INDENT * depth}return {self._call('_by_blend', row, *reason, *factors)}"]

        tree = route_lines(
            last.route, self.conditions, write_leaf, depth, self.reading.fetch, leaves_jump=True
        )
        return self._row() + tree

    def _row(self) -> list[str]:
        names = [self.reading.names[at] for at in self.slots]
        return bracketed("row = (", names, ")", 1) if names and not self.reading.on_demand else []

    def _tabulate(self, tree: TreePlan, name: str) -> None:
        if tree.blending:
            self.tables += table_lines(name, tree.blending, self.inputs, self.slots)

    def _committee(self, committee: CommitteePlan) -> list[str]:
        """Members are written out in line, as calls would take a third of the time."""
        reason = literal(committee.reason or "")
        early_ends: list[list[tuple[str, str]]] = [[] for _ in committee.members]
        match committee.combine:
            case Combine.TOTALS:
                start = f"totals = [0] * {len(self.classes)}  # The votes for each of CLASSES."
                winner = self._call("_winner", "totals", committee.tie_class)
                scores = "totals"
                if committee.prior_votes:
                    self.conditions.constants += statement("_PRIOR_VOTES = ", committee.prior_votes)
                    scores = "[total + _PRIOR_VOTES[at] for at, total in enumerate(totals)]"
                result = self._call("_result", winner, scores, reason)
                if not self.plan.needs_probabilities and len(self.classes) <= _MOST_WATCHED_CLASSES:
                    early_ends = [
                        [] if half is None else [(f"max(totals) > {half}", result)]
                        for half in majorities(committee)
                    ]
            case Combine.MARGIN:
                start = "margin = 0  # The second class's votes, less the first's."
                answers = [self._plain(literal(label), reason) for label in self.classes]
                sign = ">=" if committee.tie_class else ">"
                result = self._plain(f"CLASSES[margin {sign} 0]", reason)
                early_ends = [
                    [(f"margin {sign} {bound}", answers[label]) for sign, bound, label in leads]
                    for leads in safe_leads([tree.route for tree in self.plan.trees])
                ]
            case Combine.MEAN:
                start, result = "total = 0.0", self._plain(f"total / {len(committee.members)}", reason)
            case _:
                assert_never(committee.combine)
        lines = [INDENT + start]
        for number, member in enumerate(committee.members, 1):
            lines += ["", *self._member(number, member, partial(_adding, committee.combine))]
            for test, early in early_ends[number - 1]:
                lines += [
                    f"{INDENT}if {test}:  # The rest cannot overturn that.",
                    f"{INDENT * 2}return {early}",
                ]
        return [*lines, "", f"{INDENT}return {result}"]

    def _plain(self, answer: str, reason: str) -> str:
        """What to return for an answer that has no probabilities."""
        return f"{answer}, (), {reason}{self._bands_of(f'[{answer}]')}" if self.detailed else answer

    def _bands_of(self, scores: str) -> str:
        return "".join(f", {self._call('_band', number, scores)}" for number in range(len(self.plan.bands)))

    def _member(
        self, number: int, member: TreePlan | RulesMember, adding: Callable[[RouteLeaf], list[str]]
    ) -> list[str]:
        if isinstance(member, RulesMember):
            voting = self._call("_add_rule_votes", "totals", "fired", member.vote.tie_class)
            lines = [f"{INDENT}# Ruleset {number}", *self._firing(member.vote)]
            lines += [f"{INDENT}if fired:", INDENT * 2 + voting, f"{INDENT}else:"]
            return lines + [INDENT * 2 + line for line in adding(member.default)]
        self._tabulate(member, f"_TREE_{number}")
        breaks = _longest_chain(member.route) > _LONGEST_ELIF_CHAIN

        def write_leaf(leaf: RouteLeaf, depth: int) -> list[str]:
            if isinstance(leaf, Blend):
                lines = [self._call("_add_blended_votes", "totals", f"_TREE_{number}", "row")]
            else:
                lines = adding(leaf) or ["pass"]
            return [INDENT * depth + line for line in lines + ["break"] * breaks]

        heading = f"while True:  # Tree {number}: each leaf breaks out." if breaks else f"# Tree {number}"
        tree = route_lines(
            member.route, self.conditions, write_leaf, 1 + breaks, self.reading.fetch, leaves_jump=breaks
        )
        return [INDENT + heading, *tree]


def _adding_term(total: str, leaf: RouteLeaf) -> list[str]:
    assert isinstance(leaf, Term)
    return [f"{total} {'-=' if leaf.amount < 0 else '+='} {abs(leaf.amount)}.0"]


def _wording_lines(plan: Plan) -> list[str]:
    inputs = (input for input in plan.schema.inputs if input.factor_code in plan.factors)
    wording = {input.factor_code: input.factor_wording for input in inputs if input.factor_wording}
    return statement("FACTOR_WORDING = ", wording) if wording else []


def _adding(combine: Combine, leaf: RouteLeaf) -> list[str]:
    assert isinstance(leaf, Outcome | Votes)
    if isinstance(leaf, Outcome):
        return [f"total += {literal(float(leaf.answer))}"]
    if combine is Combine.MARGIN:
        return [f"margin {'-=' if leaf.margin < 0 else '+='} {abs(leaf.margin)}"]
    return [f"totals[{label}] += {vote}" for label, vote in leaf.votes]


def _longest_chain(route: Route) -> int:
    """No path passes more branches than this."""
    lengths = [0] * len(route.nodes)
    for index in reversed(range(len(lengths))):
        branches = route.nodes[index].branches
        below = max(lengths[branch.child] if branch.child >= 0 else 0 for branch in branches)
        lengths[index] = len(branches) + below
    return max(lengths, default=0)


def _shortened(probability: float) -> float:
    """Nine digits, which is more than any target promises."""
    return probability if isinstance(probability, int) else float(f"{probability:.9g}")


def _in_docstring(text: str) -> str:
    return re.sub(r"[^\w ,.()-]", "?", text)[:40]


def _described(input: Input) -> str:
    if input.kind.has_levels:
        return f"{input.kind}, as {'text' if input.is_text else 'a whole number'}"
    return str(input.kind)
