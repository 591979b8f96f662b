"""From a plan to the source of its module."""

import re
from itertools import chain
from typing import Any

from c50compile import __version__
from c50compile.ir import arithmetic
from c50compile.ir.floats import FLOAT32_MAX, last_double_of
from c50compile.ir.model import FULL_VOTE
from c50compile.ir.schema import Input
from c50compile.plan.plan import CommitteePlan, Plan, SumPlan, TreePlan
from c50compile.plan.routes import Blend, Outcome, RouteLeaf
from c50compile.plan.rules import FirstMatch, Vote
from c50compile.support.phrasing import option
from c50compile.support.progress import log
from c50compile.support.templates import render
from c50compile.targets.probabilities import MOST_LISTED_CLASSES, prior_of, sparse_row
from c50compile.targets.python.decision import FIRST_BAND, band_lines, decision_lines
from c50compile.targets.python.imports import import_lines
from c50compile.targets.python.members import committee_lines, sum_lines
from c50compile.targets.python.parts import ModuleParts
from c50compile.targets.python.script import script_constants
from c50compile.targets.python.syntax import INDENT, WIDTH, literal, statement
from c50compile.targets.python.tables import code_lines
from c50compile.targets.python.trees import route_lines


def module_source(plan: Plan, script: bool = True, optimize: str | None = None) -> str:
    return _Module(plan, optimize).source(script)


class _Module:
    def __init__(self, plan: Plan, optimize: str | None) -> None:
        self.plan, self.classes, self.parts = plan, plan.schema.target.classes, ModuleParts(plan, optimize)
        is_sparse = plan.outputs.probabilities and len(self.classes) > MOST_LISTED_CLASSES
        self.prior = prior_of(plan) if is_sparse else ()  # Of the outcomes' sparse rows.
        with_costs = (part for part in (*plan.stages, plan.last) if isinstance(part, Vote | SumPlan))
        self.costs = next((part.costs for part in with_costs if part.costs), None)

    def source(self, script: bool) -> str:
        plan, parts, reading, outputs = self.plan, self.parts, self.parts.reading, self.plan.outputs
        depth = 2 if reading.unchecked else 1
        body = [line and INDENT * depth + line for line in reading.opening()]
        for stage in plan.stages:
            body += self._first_match(stage) if isinstance(stage, FirstMatch) else self._voting_stage(stage)
        body += self._last(depth)
        if parts.optimize and not parts.helpers & {"_leaf", "_leaves"}:
            log.info("%s gains nothing in this model's Python.", option("optimize", parts.optimize))
        blocks = {
            "body": body,
            "decision_lines": decision_lines(plan, reading, parts.conditions),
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
            + parts.conditions.constants,
            "tables": parts.tables,
            "code_lines": code_lines(plan.schema.inputs, parts.slots),
        }
        helpers, answer_type = parts.helpers, type(self.classes[0]).__name__ if self.classes else "float"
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
            "result_type": "_Result" if parts.detailed else answer_type,
            "detailed": parts.detailed,
            "scored": plan.needs_probabilities or bool(self.costs),
            "extra_types": extras + ["Sequence[str]"] * bool(outputs.factors),
            "points_place": FIRST_BAND + len(plan.bands),
            "bands_of": parts.bands_of,
            "has_bands": bool(plan.bands),
            "works_out_bands": bool(plan.bands and helpers & {"_by_vote", "_by_blend", "_result", "_band"}),
            "rounds": "_as_float32" in helpers,
            "greatest_float32": last_double_of(FLOAT32_MAX),
            "threshold": plan.threshold,
            "is_sparse": bool(self.prior),
            "retries": bool(reading.unchecked),
            "helpers": helpers,
            "blends": bool(parts.blendings),
            "routes": "_leaf" in helpers,
            "votes": bool(helpers & {"_by_vote", "_add_rule_votes"}),
            "moments": bool(helpers & {"_date", "_timestamp"}),
            "numeric": bool(
                helpers & {"_number", "_integer", "_whole_level", "_boolean"} or blocks["coded_lines"]
            ),
            "has_text": "_text" in helpers,
            "checked": "_checked(values)" if blocks["reader_lines"] else "values",
            "written": ", ".join(part for part, is_wanted in written.items() if is_wanted),
            "fetched": [reading.fetched(at) for at in parts.slots if reading.on_demand],
            "costs": any(blending.costs for blending in parts.blendings),
            "soft": any(node.soft for node in parts.blend_nodes),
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
            "routes": {"bisect_left", "isnan", "loads"},
            "works_out_bands": {"bisect_left"},
            "moments": {"date", "datetime", "time", "timedelta", "isnan", "nan"},
            "numeric": {"nan"},
            "coded_lines": {"isnan"},
            "detailed": {"TYPE_CHECKING"},
            "votes": {"TYPE_CHECKING"},
        }
        parts = (names for part, names in by_part.items() if values[part])
        return {"Any", "Mapping", "Sequence"}.union(self.parts.conditions.imports, *parts)

    def _returning(self, outcome: Outcome, depth: int) -> list[str]:
        answer = self.classes[int(outcome.answer)] if self.classes else float(outcome.answer)
        if isinstance(answer, bool) and not self.parts.detailed:  # Linters would rewrite `if x: return True`.
            return [f"{INDENT * depth}return CLASSES[{int(outcome.answer)}]  # {answer}"]
        if not self.parts.detailed:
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
            lines += [*self.parts.conditions.opening(rule.predicate), *self._returning(rule.outcome, 2)]
            lines[-1] += "" if rule.outcome.reason else f"  # {literal(rule.name)[1:-1]}"
        return lines

    def _voting_stage(self, stage: Vote) -> list[str]:
        as_c50 = ["as_c50=True"] * (stage.probabilities == "c50") + ["costs=_COSTS"] * bool(stage.costs)
        decision = f"{INDENT * 2}return {self.parts.call('_by_vote', 'fired', stage.tie_class, *as_c50)}"
        return [*self.parts.firing_lines(stage), f"{INDENT}if fired:", decision]

    def _last(self, depth: int) -> list[str]:
        match last := self.plan.last:
            case Outcome():
                return self._returning(last, depth)
            case TreePlan():
                return self._tree(last, depth)
            case CommitteePlan():
                return committee_lines(last, self.parts)
            case SumPlan():
                return sum_lines(last, self.parts)

    def _tree(self, last: TreePlan, depth: int) -> list[str]:
        self.parts.add_blending(last, "_TREE")

        def write_leaf(leaf: RouteLeaf, depth: int) -> list[str]:
            if isinstance(leaf, Outcome):
                return self._returning(leaf, depth)
            assert isinstance(leaf, Blend)
            row = "_row(values)" if self.parts.reading.on_demand else "row"
            reason = [literal(leaf.reason)] if leaf.reason else []
            factors = [f"factors={literal(leaf.factors)}"] if leaf.factors else []
            return [f"{INDENT * depth}return {self.parts.call('_by_blend', row, *reason, *factors)}"]

        tree = route_lines(
            last.route, self.parts.conditions, write_leaf, depth, self.parts.reading.fetch, leaves_jump=True
        )
        return self.parts.row_lines() + tree


def _wording_lines(plan: Plan) -> list[str]:
    inputs = (input for input in plan.schema.inputs if input.factor_code in plan.factors)
    wording = {input.factor_code: input.factor_wording for input in inputs if input.factor_wording}
    return statement("FACTOR_WORDING = ", wording) if wording else []


def _shortened(probability: float) -> float:
    """Nine digits, which is more than any target promises."""
    return probability if isinstance(probability, int) else float(f"{probability:.9g}")


def _in_docstring(text: str) -> str:
    return re.sub(r"[^\w ,.()-]", "?", text)[:40]


def _described(input: Input) -> str:
    if input.kind.has_levels:
        return f"{input.kind}, as {'text' if input.is_text else 'a whole number'}"
    return str(input.kind)
