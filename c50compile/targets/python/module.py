"""From a plan to the source of its module."""

from functools import partial
from itertools import chain

from c50compile import __version__
from c50compile.ir import arithmetic
from c50compile.ir.model import FULL_VOTE
from c50compile.ir.schema import Input, level_text
from c50compile.plan.blending import BlendNode
from c50compile.plan.plan import CommitteePlan, Plan, TreePlan
from c50compile.plan.routes import Blend, Outcome, RouteLeaf, Votes
from c50compile.plan.rules import AllOf, FirstMatch, Vote
from c50compile.support.templates import render
from c50compile.targets.probabilities import MOST_LISTED_CLASSES, prior_of, sparse_row
from c50compile.targets.python.blending import code_lines, table_lines
from c50compile.targets.python.conditions import Conditions
from c50compile.targets.python.reading import Reading
from c50compile.targets.python.script import script_constants
from c50compile.targets.python.syntax import INDENT, WIDTH, bracketed, literal, statement
from c50compile.targets.python.trees import route_lines
from c50compile.targets.votes import majorities, safe_leads

# With more classes, finding the greatest total takes longer than the trees that it could save.
_MOST_WATCHED_CLASSES = 8


def module_source(plan: Plan) -> str:
    return _Module(plan).source()


class _Module:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.inputs, self.classes = plan, plan.schema.inputs, plan.schema.target.classes
        self.detailed = plan.outputs.probabilities or plan.outputs.reason
        self.reading = Reading(plan)
        self.conditions = Conditions(self.inputs, self.reading.names, self.reading.unchecked)
        self.blendings = [tree.blending for tree in plan.trees if tree.blending]
        self.blend_nodes = [n for tree in self.blendings for n in tree.nodes if isinstance(n, BlendNode)]
        self.slots = {at: slot for slot, at in enumerate(sorted({node.input for node in self.blend_nodes}))}
        needs_totals = self.detailed or plan.threshold or self.slots or plan.rulesets[len(plan.stages) :]
        self.by_lead = len(self.classes) == 2 and not needs_totals
        is_sparse = plan.outputs.probabilities and len(self.classes) > MOST_LISTED_CLASSES
        self.prior = prior_of(plan) if is_sparse else ()  # Of the outcomes' sparse rows.
        self.declared_fired = False
        self.helpers = self.reading.helpers  # The template's functions that the code calls.
        self.tables: list[str] = []

    def source(self) -> str:
        plan, reading, readers = self.plan, self.reading, self.reading.readers
        depth = 2 if reading.unchecked else 1
        body = [INDENT * depth + line for line in reading.opening()]
        for stage in plan.stages:
            body += self._first_match(stage) if isinstance(stage, FirstMatch) else self._voting_stage(stage)
        body += self._last(depth)
        blocks = {
            "body": body,
            "class_lines": statement("CLASSES = ", self.classes),
            "reader_lines": bracketed("_READERS: tuple[Any, ...] = (", [r.name for r in readers], ")"),
            "type_lines": bracketed(
                "_USUAL_TYPES: tuple[type, ...] = (", [r.usual_type for r in readers], ")"
            ),
            "script_lines": script_constants(plan),
            "constants": self.conditions.constants,
            "tables": self.tables,
            "code_lines": code_lines(self.inputs, self.slots),
            "prior_lines": statement("_PRIOR = ", self.prior) if self.prior else [],
        }
        return render(
            "python/module.py.j2",
            **{name: "\n".join(lines) for name, lines in blocks.items()},
            version=__version__,
            fingerprint=plan.fingerprint,
            outputs=plan.outputs,
            classes=self.classes,
            answer_type=type(self.classes[0]).__name__ if self.classes else "float",
            threshold=plan.threshold,
            detailed=self.detailed,
            retries=bool(reading.unchecked),
            inputs=[(literal(input.name), _described(input)) for input in self.inputs],
            target=literal(plan.schema.target.name),
            helpers=self.helpers | self.conditions.imports,
            fetched=[reading.fetched(at) for at in self.slots if reading.on_demand],
            costs=any(blending.costs for blending in self.blendings),
            soft=any(node.soft for node in self.blend_nodes),
            c50=any(isinstance(stage, Vote) and stage.probabilities == "c50" for stage in plan.stages),
            arithmetic=arithmetic,
            full_vote=FULL_VOTE,
        )

    def _call(self, helper: str, *arguments: object) -> str:
        self.helpers.add(helper)
        return f"{helper}({', '.join(map(str, arguments))})"

    def _returning(self, outcome: Outcome, depth: int) -> list[str]:
        answer = self.classes[int(outcome.answer)] if self.classes else float(outcome.answer)
        if isinstance(answer, bool) and not self.detailed:  # Linters would rewrite `if x: return True`.
            return [f"{INDENT * depth}return CLASSES[{int(outcome.answer)}]  # {answer}"]
        if not self.detailed:
            return statement("return ", answer, depth=depth)
        probabilities: tuple[object, ...] = outcome.probabilities or ()
        if self.prior and outcome.probabilities:
            scale, own = sparse_row(outcome.probabilities, self.prior)
            probabilities = (scale, *chain.from_iterable(own))
        return statement("return ", (answer, probabilities, outcome.reason or ""), depth=depth)

    def _if(self, predicate: AllOf) -> list[str]:
        first, *rest = self.conditions.parts(predicate)
        line = f"{INDENT}if {' and '.join((first, *rest))}:"
        if len(line) <= WIDTH or not rest:
            return [line]
        inner = (first, *(f"and {part}" for part in rest))
        return [f"{INDENT}if (", *(INDENT * 2 + part for part in inner), f"{INDENT}):"]

    def _first_match(self, stage: FirstMatch) -> list[str]:
        return [
            line for r in stage.rules for line in (*self._if(r.predicate), *self._returning(r.outcome, 2))
        ]

    def _firing(self, vote: Vote) -> list[str]:
        lines = [f"{INDENT}fired = []" if self.declared_fired else f"{INDENT}fired: list[_Rule] = []"]
        self.declared_fired = True
        for rule in vote.rules:
            entry = literal((rule.label, rule.vote, rule.rank, rule.reason or ""))
            label = literal(level_text(self.classes[rule.label]))[1:-1]
            lines += [*self._if(rule.predicate), f"{INDENT * 2}fired.append({entry})  # -> {label}"]
        return lines

    def _voting_stage(self, stage: Vote) -> list[str]:
        as_c50 = ["as_c50=True"] * (stage.probabilities == "c50")
        decision = f"{INDENT * 2}return {self._call('_by_vote', 'fired', stage.tie_class, *as_c50)}"
        return [*self._firing(stage), f"{INDENT}if fired:", decision]

    def _last(self, depth: int) -> list[str]:
        last = self.plan.last
        if isinstance(last, Outcome):
            return self._returning(last, depth)
        if isinstance(last, CommitteePlan):
            return self._row() + self._committee(last)
        self._tabulate(last, "_TREE")

        def write_leaf(leaf: RouteLeaf, depth: int) -> list[str]:
            if isinstance(leaf, Outcome):
                return self._returning(leaf, depth)
            assert isinstance(leaf, Blend)
            row = "_row(values)" if self.reading.on_demand else "row"
            reason = [literal(leaf.reason)] if leaf.reason else []
            return [f"{INDENT * depth}return {self._call('_by_blend', row, *reason)}"]

        return self._row() + route_lines(last.route, self.conditions, write_leaf, depth, self.reading.fetch)

    def _row(self) -> list[str]:
        names = [self.reading.names[at] for at in self.slots]
        return bracketed("row = (", names, ")", 1) if names and not self.reading.on_demand else []

    def _tabulate(self, tree: TreePlan, name: str) -> None:
        if tree.blending:
            self.tables += table_lines(name, tree.blending, self.inputs, self.slots)

    def _committee(self, committee: CommitteePlan) -> list[str]:
        """Members are written out in line, as calls would take a third of the time."""
        lines = [f"{INDENT}totals = [0] * {len(self.classes)}" if self.classes else f"{INDENT}total = 0.0"]
        if self.by_lead:
            lines = [f"{INDENT}lead = 0  # The second class's votes, less the first's."]
        reason, early_ends = literal(committee.reason or ""), self._early_ends(committee)
        for number, member in enumerate(committee.members, 1):
            if isinstance(member, TreePlan):
                self._tabulate(member, f"_TREE_{number}")
                write_leaf = partial(self._member_leaf, number)
                lines += ["", f"{INDENT}while True:  # Tree {number}: each leaf breaks out."]
                lines += route_lines(member.route, self.conditions, write_leaf, 2, self.reading.fetch)
            else:
                lines += ["", f"{INDENT}# Ruleset {number}", *self._firing(member.vote), f"{INDENT}if fired:"]
                lines += [
                    f"{INDENT * 2}{self._call('_add_rule_votes', 'totals', 'fired', member.vote.tie_class)}",
                    f"{INDENT}else:",
                ]
                lines += [INDENT * 2 + line for line in self._adding(member.default)]
            for test, result in early_ends[number - 1]:
                lines += [
                    f"{INDENT}if {test}:  # The rest cannot overturn that.",
                    f"{INDENT * 2}return {result}",
                ]
        if self.by_lead:
            first, second = map(literal, self.classes)
            result = f"{second} if lead {'>=' if committee.tie_class else '>'} 0 else {first}"
        elif self.classes:
            result = self._call(
                "_result", self._call("_winner", "totals", committee.tie_class), "totals", reason
            )
        else:
            result = f"total / {len(committee.members)}" + f", (), {reason}" * self.detailed
        return [*lines, "", f"{INDENT}return {result}"]

    def _early_ends(self, committee: CommitteePlan) -> list[list[tuple[str, str]]]:
        """For each member, the tests after it that settle the class, each with what to return."""
        if self.by_lead:
            return [
                [(f"lead {sign} {bound}", literal(self.classes[label])) for sign, bound, label in leads]
                for leads in safe_leads([tree.route for tree in self.plan.trees])
            ]
        needs_scores = self.plan.outputs.probabilities or self.plan.threshold
        if needs_scores or not 0 < len(self.classes) <= _MOST_WATCHED_CLASSES:
            return [[] for _ in committee.members]
        result = f"_result(totals.index(max(totals)), totals, {literal(committee.reason or '')})"
        return [[] if half is None else [(f"max(totals) > {half}", result)] for half in majorities(committee)]

    def _member_leaf(self, number: int, leaf: RouteLeaf, depth: int) -> list[str]:
        if isinstance(leaf, Blend):
            lines = [self._call("_add_blended_votes", "totals", f"_TREE_{number}", "row")]
        else:
            lines = self._adding(leaf)
        return [INDENT * depth + line for line in (*lines, "break")]

    def _adding(self, leaf: Outcome | Votes) -> list[str]:
        if isinstance(leaf, Outcome):
            return [f"total += {literal(float(leaf.answer))}"]
        if self.by_lead:
            lead = leaf.margin
            return [f"lead {'-=' if lead < 0 else '+='} {abs(lead)}"]
        return [f"totals[{label}] += {vote}" for label, vote in leaf.votes]


def _described(input: Input) -> str:
    if input.kind.has_levels:
        return f"{input.kind}, as {'text' if input.is_text else 'a whole number'}"
    return str(input.kind)
