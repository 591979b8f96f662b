"""A plan as C that a reviewer can follow beside the model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple, assert_never

from c50compile.ir.model import Costs
from c50compile.plan.plan import Combine, CommitteePlan, Plan, SumPlan, TreePlan
from c50compile.plan.routes import Blend, Outcome, RouteLeaf, Votes
from c50compile.plan.rules import FirstMatch, RulesMember, Vote
from c50compile.support.phrasing import counted
from c50compile.targets.c.branches import BranchPrinter, in_parts
from c50compile.targets.c.code import Action, Code
from c50compile.targets.c.conditions import CConditions, Compared
from c50compile.targets.c.interface import Interface
from c50compile.targets.c.plain.blending import steps_of
from c50compile.targets.c.program import Program, ends_of
from c50compile.targets.c.restriction import is_scored_by_row
from c50compile.targets.c.spelling import (
    Names,
    comment,
    double_literal,
    probability_literal,
    real_literal,
    word,
)
from c50compile.targets.c.storage import Storage

_READABLE_DEPTH = 8
_MOST_BLENDED_NODES = 2_000  # A blended row visits them all.
_MOST_PROBABILITIES = 250_000  # A line for each leaf lists those of every class.
_TREE_NOTE = "The first test that holds is followed. A comparison with a missing value never holds."


def can_be_plain(plan: Plan, in_doubles: bool) -> bool:
    """This printer blends and averages only in doubles, and writes everything out in full."""
    blended_nodes = sum(len(tree.blending.nodes) for tree in plan.trees if tree.blending)
    averages = isinstance(plan.last, CommitteePlan) and plan.last.combine is Combine.MEAN
    if not in_doubles and (blended_nodes or averages):
        return False
    leaves = len(plan.last.route.leaves) if isinstance(plan.last, TreePlan) else 0
    leaves += sum(len(stage.rules) for stage in plan.stages if isinstance(stage, FirstMatch))
    probabilities = leaves * len(plan.schema.target.classes) * plan.outputs.probabilities
    return blended_nodes <= _MOST_BLENDED_NODES and probabilities <= _MOST_PROBABILITIES


class _OutcomeLine(NamedTuple):
    name: str
    cells: str
    note: str


class PlainProgram(Program):
    def __init__(
        self, plan: Plan, interface: Interface, compared: Mapping[Storage, Compared], in_doubles: bool
    ) -> None:
        conditions = CConditions(interface, Code(interface.prefix), compared)
        super().__init__(plan, conditions, BranchPrinter(conditions, _READABLE_DEPTH), in_doubles)
        # If every result is known in advance, deciding is only finding its line in the table of outcomes.
        self.finds_line = self.has_details and not is_scored_by_row(plan)
        self._returns = f"const {self.prefix}_outcome *" if self.finds_line else interface.result_type
        self._outcome_names = self._add_outcomes() if self.has_details else {}
        self._parameter = "" if self.finds_line else self.details_parameter
        lines = self._last_lines()
        for number, stage in reversed(list(enumerate(plan.stages, 1))):
            lines = self._stage_lines(number, stage, lines)
        note = _TREE_NOTE if isinstance(plan.last, TreePlan) and not plan.stages else ""
        self.add_entry_points(self._returns, lines, note)

    @property
    def mixes_in_doubles(self) -> bool:
        averages = self.committee is not None and self.committee.combine is Combine.MEAN
        return averages or any(tree.blending for tree in self.plan.trees)

    @property
    def costs(self) -> Costs | None:
        return next((tree.blending.costs for tree in self.plan.trees if tree.blending), None)

    def _add_outcomes(self) -> dict[Outcome, str]:
        """The table of outcomes, in which each has a name and a line."""
        plan, rows = self.plan, Counter[RouteLeaf]()
        if isinstance(plan.last, TreePlan):
            route = plan.last.route
            for branch in (branch for node in route.nodes for branch in node.branches if branch.child < 0):
                rows[route.leaves[~branch.child]] += round(sum(branch.counts or ()))
        outcomes = [end for end in dict.fromkeys(ends_of(plan)) if isinstance(end, Outcome)]
        if not outcomes:
            return {}
        lookups = (
            f"{field.name}_from_{what}" for field in self.interface.tested for what in ("text", "number")
        )
        claim = Names(lookups).claim
        names = {end: f"{self.prefix}_{claim(_outcome_name(end, at))}" for at, end in enumerate(outcomes, 1)}
        lines = [
            _OutcomeLine(name, self._cells(end), counted(rows[end], "row") if rows[end] else "")
            for end, name in names.items()
        ]
        self.table_bytes = len(lines) * (
            16 + 4 * (len(outcomes[0].probabilities or ()) + plan.outputs.factors + len(plan.bands))
        )
        self.code.add("plain/outcomes", lines=lines, width=max(len(line.name) for line in lines))
        return names

    def _cells(self, outcome: Outcome) -> str:
        cells = [self._answer(outcome.answer)]
        if outcome.reason is not None:
            cells.append(self.interface.reasons[outcome.reason])
        if outcome.probabilities is not None:
            cells.append(f"{{{', '.join(map(probability_literal, outcome.probabilities))}}}")
        if self.plan.outputs.factors:
            cells.append(
                f"{{{', '.join(self.interface.factors[factor] for factor in outcome.factors or [''])}}}"
            )
        levels = zip(self.interface.bands, outcome.bands, strict=True)
        return ", ".join(cells + [field.constants[level + 1] for field, level in levels])

    def _answer(self, answer: float) -> str:
        if self.interface.classes:
            return self.interface.classes[int(answer)]
        return real_literal(answer, self.interface.result_type)

    def _returning(self, end: RouteLeaf) -> Action:
        if isinstance(end, Blend):
            reason = f"details->reason = {self.interface.reasons[end.reason]}; " if end.reason else ""
            ranked = enumerate(map(self.interface.factors.get, end.factors))
            factors = "".join(f"details->factors[{rank}] = {factor}; " for rank, factor in ranked)
            return Action(f"{reason}{factors}return {self.prefix}_blend(row{self.scored_details});")
        assert isinstance(end, Outcome)
        if not self.has_details:
            return Action(f"return {self._answer(end.answer)};")
        line, texts = f"&{self._outcome_names[end]}", self.interface.class_texts
        result = line if self.finds_line else f"{self.code.use('plain/finish')}({line}, details)"
        return Action(f"return {result};", comment(texts[int(end.answer)]) if texts else repr(end.answer))

    def _stage_lines(self, number: int, stage: FirstMatch | Vote, otherwise: list[str]) -> list[str]:
        """A stage's lines, and then those for the rows that it leaves."""
        name = f"rules_{number}" if len(self.plan.rulesets) > 1 else "rules"
        if isinstance(stage, Vote):
            self.add_voting_ifs(name, stage)
            fired = name.replace("rules", "fired")
            return [f"{self.code.use('fired')} {fired};", *self.settling(name, stage, fired), *otherwise]
        parts = in_parts(stage.rules)
        self.branches.part_depth += len(parts) - 1
        self.statements += len(stage.rules)
        for at in reversed(range(len(parts))):
            actions = ((rule, self._returning(rule.outcome)) for rule in parts[at])
            rules = (self.branches.rule(comment(rule.name), rule.predicate, act) for rule, act in actions)
            otherwise = [line for lines in rules for line in lines] + otherwise
            if at:
                self.code.function(self._returns, f"{name}_part_{at}", self._parameter, otherwise)
                otherwise = [f"return {self.prefix}_{name}_part_{at}(row{self._parameter and self.details});"]
        return otherwise

    def _last_lines(self) -> list[str]:
        match last := self.plan.last:
            case Outcome():
                return [self._returning(last).alone]
            case TreePlan():
                self._add_blend("blend", last, in_committee=False)
                return self.tree_lines("tree", last.route, self._returning, self._returns, self._parameter)
            case CommitteePlan():
                return self.reason_of(last) + self._committee_lines(last)
            case SumPlan():
                return self.linking(last, self.adding(last, range(len(last.members))))
            case _:
                assert_never(last)

    def _add_blend(self, name: str, tree: TreePlan, in_committee: bool) -> None:
        if tree.blending is not None:
            steps = steps_of(tree.blending, self.conditions)
            self.statements += 5 * len(steps.weights) + 2 * len(steps.additions)
            self.blend_stack = max(self.blend_stack, 8 * len(steps.weights))
            self.code.add("plain/blend", name=name, steps=steps, blending=tree.blending, votes=in_committee)

    def _committee_lines(self, committee: CommitteePlan) -> list[str]:
        classes, count = self.interface.classes, len(committee.members)
        self.statements += count
        match committee.combine:
            case Combine.TOTALS:
                return self._totals_lines(committee.members)
            case Combine.MARGIN:
                c_type = "int32_t" if committee.most_votes < 2**31 else "int64_t"
                note = f"Its vote: for {classes[1]} above 0, and for {classes[0]} below."
                calls = self._add_numeric_trees(c_type, note)
                winner = f"margin {'>=' if committee.tie_class else '>'} 0 ? {classes[1]} : {classes[0]}"
                return [
                    f"{c_type} margin = 0;",
                    *(f"margin += {call};" for call in calls),
                    f"return {winner};",
                ]
            case Combine.MEAN:
                calls = self._add_numeric_trees("double", "")
                return [
                    "double mean = 0;",
                    *(f"mean += {call} / {count};" for call in calls),
                    f"return {self.numbered('mean')};",
                ]
            case _:
                assert_never(committee.combine)

    def _add_numeric_trees(self, c_type: str, note: str) -> list[str]:
        """A function for each member, which returns its leaf's number. These are their calls."""

        def returning(leaf: RouteLeaf) -> Action:
            assert isinstance(leaf, Outcome | Votes)
            return Action(
                f"return {leaf.margin if isinstance(leaf, Votes) else double_literal(leaf.answer)};"
            )

        names = [f"tree_{number}" for number in range(1, len(self.plan.trees) + 1)]
        for name, tree in zip(names, self.plan.trees, strict=True):
            self.code.function(c_type, name, "", self.tree_lines(name, tree.route, returning, c_type), note)
        return [f"{self.prefix}_{name}(row)" for name in names]

    def _totals_lines(self, members: Sequence[TreePlan | RulesMember]) -> list[str]:
        lines = [f"{self.total_type} totals[{self.interface.upper}_CLASS_COUNT] = {{0}};"]
        if any(isinstance(member, RulesMember) for member in members):
            lines.append(f"{self.code.use('fired')} fired;")
        parameter = f", {self.total_type} *totals"
        for number, member in enumerate(members, 1):
            if isinstance(member, RulesMember):
                self.add_voting_ifs(f"member_{number}", member.vote)
                lines += self.polling(f"member_{number}", member)
                continue
            name = f"tree_{number}"
            self._add_blend(f"blend_{number}", member, in_committee=True)
            body = self.tree_lines(name, member.route, partial(self._voting, number), "void", parameter)
            note = "Adds its leaf's votes to the totals. The surer the leaf, the more votes it has."
            self.code.function("void", name, parameter, body, note)
            lines.append(f"{self.prefix}_{name}(row, totals);")
        return [*lines, f"return {self.code.use('verdict')}(totals{self.scored_details});"]

    def _voting(self, member: int, leaf: RouteLeaf) -> Action:
        if not isinstance(leaf, Votes):
            return Action(f"{self.prefix}_blend_{member}(row, totals); return;")
        self.statements += len(leaf.votes)
        added = "".join(f"totals[{self.interface.classes[label]}] += {vote}; " for label, vote in leaf.votes)
        return Action(f"{added}return;")


def _outcome_name(outcome: Outcome, number: int) -> str:
    """Without reasons, leaves that end alike have been merged, so the model's own numbers would mislead."""
    name = word(outcome.reason or "")
    kind, _, digits = name.partition("_")
    return name if kind in ("leaf", "rule") and digits.isdigit() else f"outcome_{name or number}"
