"""What the two printers share: voting rules, the ways to a result, and the functions that callers see."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from c50compile.ir.model import FULL_VOTE, Costs
from c50compile.plan.plan import CommitteePlan, Plan, SumPlan, TreePlan
from c50compile.plan.routes import Outcome, Route, RouteLeaf, Term
from c50compile.plan.rules import FirstMatch, RulesMember, Vote, VotingRule
from c50compile.targets.c.branches import BranchPrinter, in_parts
from c50compile.targets.c.code import Action
from c50compile.targets.c.conditions import CConditions
from c50compile.targets.c.formulas import formulas_of
from c50compile.targets.c.links import Link
from c50compile.targets.c.spelling import comment, unsigned, wrapped

POINT = 62  # Bits after the point, in fixed-point numbers.
_ABOVE_ANY_SHARE = 1.5


def has_details(plan: Plan) -> bool:
    """Whether anything is handed back beside the prediction, in a struct of details."""
    outputs = plan.outputs
    return bool(outputs.probabilities or outputs.reason or outputs.points or outputs.factors or plan.bands)


def ends_of(plan: Plan) -> list[RouteLeaf]:
    """Where a row can end without a vote or a sum: first-match rules, a lone tree's leaves, a default."""
    stages = (stage for stage in plan.stages if isinstance(stage, FirstMatch))
    ends: list[RouteLeaf] = [rule.outcome for stage in stages for rule in stage.rules]
    if isinstance(plan.last, TreePlan):
        return [*ends, *plan.last.route.leaves]
    return [*ends, plan.last] if isinstance(plan.last, Outcome) else ends


class Program(ABC):
    """A plan as C. A subclass adds the model's functions to `code`, each after those that it calls."""

    inlines = False  # Whether small parts are always inlined.
    finds_line = False  # Whether a row ends at a line of the table of outcomes, which holds its details.
    blend_stack = mask_stack = batch_stack = 0  # In bytes.
    table_bytes = 0
    statements = 0  # Those beside the comparisons that take flash of their own.

    def __init__(
        self, plan: Plan, conditions: CConditions, branches: BranchPrinter, in_doubles: bool
    ) -> None:
        self.plan, self.conditions, self.branches = plan, conditions, branches
        self.interface, self.code = conditions.interface, conditions.code
        self.prefix = self.interface.prefix
        self.committee = plan.last if isinstance(plan.last, CommitteePlan) else None
        self.link = Link(plan.last, self.code) if isinstance(plan.last, SumPlan) else None
        self.ranks_points = bool(self.link and plan.outputs.factors)  # A scorecard's factors.
        self.has_softmax = self.link is not None and self.link.sum.link == "softmax"
        self.scores_in_doubles = in_doubles or self.has_softmax  # Or else probabilities take only integers.
        self.has_details = has_details(plan)
        self.details = ", details" if self.has_details else ""
        is_scored = plan.needs_probabilities or plan.bands or plan.outputs.points
        self.scored_details = self.details if is_scored else ""
        votes = [ruleset for ruleset in plan.rulesets if isinstance(ruleset, Vote)]
        self.has_reasons = plan.outputs.reason and bool(votes)
        self.has_ranks = len(plan.rulesets) > len(plan.stages) or any(
            vote.probabilities == "c50" and (plan.needs_probabilities or vote.costs) for vote in votes
        )
        costs = [vote.costs for vote in votes] + [self.link.sum.costs if self.link else None]
        self.stated_costs: Costs | None = next(filter(None, costs), None)
        works_out_scores = votes or self.committee or self.has_softmax or any(t.blending for t in plan.trees)
        self.cuts_scores = bool(plan.threshold or self.stated_costs or (plan.bands and works_out_scores))
        tested = plan.decision.tested if plan.decision else ()
        self.tested_bands = [field for field in self.interface.bands if field.position in tested]
        if self.interface.derived:
            self.code.add("derived", formulas=formulas_of(self.interface, self.code))
            self.statements += 4 * len(self.interface.tested)
        if plan.bands:
            self.code.add("bands")

    @property
    @abstractmethod
    def mixes_in_doubles(self) -> bool:
        """Whether it blends, or takes a committee's mean, in doubles."""

    @property
    def computes_in_doubles(self) -> bool:
        """Whether an answer rests on arithmetic that needs all 64 bits of a double."""
        return (
            self.mixes_in_doubles
            or bool(self.interface.derived)
            or (self.scores_in_doubles and self.cuts_scores)
        )

    def inline(self) -> str:
        """What a small part's definition starts with."""
        return f"{self.code.need('inline')}{self.interface.upper}_INLINE" if self.inlines else "static"

    @property
    def details_parameter(self) -> str:
        return f", {self.code.use('details')} *details" if self.has_details else ""

    @property
    def scored_details_parameter(self) -> str:
        return self.details_parameter if self.scored_details else ""

    @property
    def score_type(self) -> str:
        return "double" if self.scores_in_doubles else "uint64_t"

    @property
    def no_details(self) -> str:
        """The details of a caller who wants no probabilities."""
        outputs = self.plan.outputs
        members = ["NULL"] * outputs.probabilities + [f"({self.prefix}_reason)0"] * outputs.reason
        members += ["0"] * bool(outputs.points)
        members += [f"{{{self.interface.factors['']}}}"] if outputs.factors else []
        members += ["{0}"] * self.ranks_points
        return f"{{{', '.join(members + ['0'] * len(self.plan.bands))}}}"

    def detail(self, c_type: str, member: str) -> str:
        """How an entry point reads one, once the row has been evaluated."""
        if self.finds_line:
            return f"{self.interface.upper}_READ({c_type}, outcome->{member})"
        return f"details.{member}"

    @property
    def band_arguments(self) -> list[str]:
        return [self.detail("int32_t", field.name) for field in self.tested_bands]

    def share_literal(self, share: float) -> str:
        return repr(share) if self.scores_in_doubles else unsigned(round(math.ldexp(share, POINT)))

    def compared_share(self, label: int, sign: str, bound: float) -> str:
        """Whether a class's part of the `total` of the `scores` is above a bound."""
        if not 0 < bound <= _ABOVE_ANY_SHARE:
            return "1" if bound <= 0 else "0"
        score = f"scores[{self.interface.classes[label]}]"
        share = f"{score} / total" if self.scores_in_doubles else f"{self.code.use('over')}({score}, total)"
        return f"{share} {sign} {self.share_literal(bound)}"

    def banding(self) -> Iterator[str]:
        """The lines that find a row's bands from its `scores`, or in regression its `score`."""
        for field, bands in zip(self.interface.bands, self.plan.bands, strict=True):
            yield f"details->{field.name} = {field.constants[1]};"
            for edge, constant in zip(bands.edges, field.constants[2:], strict=False):
                is_above = (
                    f"score > {edge!r}"
                    if bands.label is None
                    else self.compared_share(bands.label, ">", edge)
                )
                yield f"if ({is_above}) details->{field.name} = {constant};"

    def numbered(self, double: str) -> str:
        """The result for a regression's number that was worked out for the row."""
        if self.plan.bands:
            return f"{self.code.use('banded')}({double}, details)"
        return "(float)" * (self.interface.result_type == "float") + double

    @cached_property
    def most_rules(self) -> int:
        return max((len(ruleset.rules) for ruleset in self.plan.rulesets), default=0)

    @cached_property
    def total_type(self) -> str:
        most = max(self.most_rules * FULL_VOTE, self.committee.most_votes if self.committee else 0)
        return "uint32_t" if most < 2**32 else "uint64_t"

    def tree_lines(
        self,
        name: str,
        route: Route,
        at_leaf: Callable[[RouteLeaf], Action],
        returns: str,
        parameter: str = "",
    ) -> list[str]:
        """The parts of a large tree become functions, which take the same `parameter` after the row."""

        def part(number: int, lines: list[str]) -> Action:
            self.code.function(returns, f"{name}_part_{number}", parameter, lines)
            self.statements += 1
            argument = f", {parameter.rpartition('*')[2]}" if parameter else ""
            call = f"{self.prefix}_{name}_part_{number}(row{argument});"
            return Action(f"{call} return;" if returns == "void" else f"return {call}")

        return self.branches.tree(route, at_leaf, part)

    def add_voting_ifs(self, name: str, vote: Vote) -> None:
        parameter = f", {self.code.use('fired')} *fired"
        *parts, last = in_parts(vote.rules)
        self.branches.part_depth = max(self.branches.part_depth, int(bool(parts)))
        calls = []
        for number, rules in enumerate(parts, 1):
            self.code.function("void", f"{name}_part_{number}", parameter, self._voting_lines(rules))
            calls.append(f"{self.prefix}_{name}_part_{number}(row, fired);")
        note = "Every rule that holds votes for its class."
        self.code.function("void", name, parameter, calls + self._voting_lines(last), note)

    def _voting_lines(self, rules: Sequence[VotingRule]) -> list[str]:
        lines = []
        self.statements += len(rules)
        for rule in rules:
            arguments = ["fired", self.interface.classes[rule.label], str(rule.vote)]
            arguments += [str(rule.rank)] * self.has_ranks
            arguments += [self.interface.reasons.get(rule.reason or "", "0")] * self.has_reasons
            action = Action(f"{self.code.use('fire')}({', '.join(arguments)});")
            lines += self.branches.rule(comment(rule.name), rule.predicate, action)
        return lines

    def settling(self, name: str, vote: Vote, fired: str = "fired") -> list[str]:
        """The lines by which voting rules decide a row, if any holds."""
        scoring = vote.probabilities if self.plan.needs_probabilities or vote.costs else ""
        settle = self.code.use("settle", scoring + "_costs" * bool(vote.costs))
        tie_class = self.interface.classes[vote.tie_class]
        return [
            f"{self.prefix}_{name}(row, {self.code.use('emptied')}(&{fired}));",
            f"if ({fired}.count) return {settle}(&{fired}, {tie_class}{self.details});",
        ]

    def polling(self, name: str, member: RulesMember) -> list[str]:
        """The lines by which a committee's ruleset casts its vote."""
        tie_class, (_, default) = self.interface.classes[member.vote.tie_class], member.default.votes[0]
        return [
            f"{self.prefix}_{name}(row, {self.code.use('emptied')}(&fired));",
            f"{self.code.use('poll')}(totals, &fired, {tie_class}, {default}u);",
        ]

    def reason_of(self, members: CommitteePlan | SumPlan) -> list[str]:
        return [f"details->reason = {self.interface.reasons[members.reason]};"] if members.reason else []

    def adding(self, plan: SumPlan, trees: Iterable[int]) -> list[str]:
        """A function for each of these members of a sum, and the lines that add them to the `totals`."""

        def returning(leaf: RouteLeaf) -> Action:
            assert isinstance(leaf, Term)
            return Action(f"return {leaf.amount};")

        units = f" of 1e{-plan.places}" if plan.places else ""
        note = f"Each tree gives whole units{units}, so that no order of addition can change the answer."
        lines: list[str] = []
        for at in trees:
            name, total = f"tree_{at + 1}", self.interface.classes[plan.totals[at]] if self.has_softmax else 0
            body = self.tree_lines(name, plan.members[at].route, returning, "int32_t")
            self.code.function("int32_t", name, "", body, "" if lines else note)
            self.statements += 2
            call = f"{self.prefix}_{name}(row)"
            if plan.factors:
                factor, best = self.interface.factors[plan.factors[at].text], plan.factors[at].best
                call = f"{self.code.use('ranked')}(details, {factor}, {best}, {call})"
            lines.append(f"totals[{total}] += {call};")
        return lines

    def linking(self, plan: SumPlan, adding: Sequence[str]) -> list[str]:
        """A sum's lines, around those that add up its trees."""
        assert self.link is not None
        first, *more = wrapped(map(str, plan.start))
        start = [
            f"{self.link.c_type} totals[{len(plan.start)}] = {{{first}",
            *(f"    {line}" for line in more),
        ]
        start[-1] += "};"
        return [*start, *adding, *self.reason_of(plan), self.linked]

    @property
    def linked(self) -> str:
        return f"return {self.code.use('link')}(totals{self.scored_details});"

    def add_entry_points(self, returns: str, lines: Sequence[str], note: str = "") -> None:
        """`lines` give a row's prediction, and its details if there are any."""
        name = "evaluate" if self.has_details or self.interface.derived else "predict"
        self.code.function(returns, name, "" if self.finds_line else self.details_parameter, lines, note)
        if self.plan.decision is not None:
            self._add_decision(self.plan.decision)
        if name != "predict" or self.plan.decision is not None:
            self.code.add("entry_points")

    def _add_decision(self, decision: Plan) -> None:
        def giving(outcome: Outcome) -> Action:
            reason = (
                f"*reason = {self.interface.decision_reasons[outcome.reason]}; " if outcome.reason else ""
            )
            return Action(f"{reason}return {self.interface.decisions[int(outcome.answer)]};")

        rules = [rule for stage in decision.stages if isinstance(stage, FirstMatch) for rule in stage.rules]
        each = (
            self.branches.rule(comment(rule.name), rule.predicate, giving(rule.outcome)) for rule in rules
        )
        assert isinstance(decision.last, Outcome)
        lines = [*(line for own in each for line in own), giving(decision.last).alone]
        parameters = "".join(f", int32_t {field.name}" for field in self.tested_bands)
        parameters += f", {self.prefix}_decision_reason *reason" * decision.outputs.reason
        self.statements += 2 + len(rules)
        note = "The first rule that holds makes the decision."
        self.code.function(f"{self.prefix}_decision", "decision_rules", parameters, lines, note)

    def add_batch(self) -> None:
        self.code.add("batch")
