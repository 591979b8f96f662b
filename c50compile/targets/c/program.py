"""What the two printers share: voting rules, the ways to a result, and the functions that callers see."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

from c50compile.ir.model import FULL_VOTE
from c50compile.plan.plan import CommitteePlan, Plan
from c50compile.plan.routes import Route, RouteLeaf
from c50compile.plan.rules import RulesMember, Vote, VotingRule
from c50compile.targets.c.branches import Branches, in_parts
from c50compile.targets.c.code import Action
from c50compile.targets.c.conditions import Conditions
from c50compile.targets.c.spelling import comment, unsigned

POINT = 62  # Bits after the point, in fixed-point numbers.


class Program(ABC):
    """A plan as C. A subclass adds the model's functions to `code`, each after those that it calls."""

    inlines = False  # Whether small parts are always inlined.
    scores_in_doubles = False  # Or else probabilities are worked out in integers.
    blend_stack = mask_stack = batch_stack = 0  # In bytes.
    table_bytes = 0
    statements = 0  # Those beside the comparisons that take flash of their own.

    def __init__(self, plan: Plan, conditions: Conditions, branches: Branches) -> None:
        self.plan, self.conditions, self.branches = plan, conditions, branches
        self.interface, self.code = conditions.interface, conditions.code
        self.prefix = self.interface.prefix
        self.committee = plan.last if isinstance(plan.last, CommitteePlan) else None
        # Probabilities and reasons are handed back in a struct of details.
        self.has_details = plan.outputs.probabilities or plan.outputs.reason
        self.details = ", details" if self.has_details else ""
        self.scored_details = self.details if plan.needs_probabilities else ""
        votes = [ruleset for ruleset in plan.rulesets if isinstance(ruleset, Vote)]
        self.has_reasons = plan.outputs.reason and bool(votes)
        self.has_ranks = len(plan.rulesets) > len(plan.stages) or (
            plan.needs_probabilities and any(vote.probabilities == "c50" for vote in votes)
        )

    @property
    @abstractmethod
    def computes_in_doubles(self) -> bool:
        """Whether a decision rests on arithmetic that needs all 64 bits of a double."""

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
        return f"{{{', '.join(members)}}}"

    @property
    def reaches_threshold(self) -> str:
        cut = self.plan.threshold
        assert cut is not None
        score = f"scores[{self.interface.classes[cut.label]}]"
        if self.scores_in_doubles:
            return f"{score} / total >= {cut.least!r}"
        least = round(math.ldexp(max(0, cut.least), POINT))
        return f"{self.code.use('over')}({score}, total) >= {unsigned(least)}"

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
        settle = self.code.use("settle", vote.probabilities if self.plan.needs_probabilities else "")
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

    def committee_reason(self) -> list[str]:
        reason = self.committee and self.committee.reason
        return [f"details->reason = {self.interface.reasons[reason]};"] if reason else []

    def add_entry_points(self, lines: Sequence[str], note: str = "") -> None:
        """`lines` decide a row, and fill in the details if there are any."""
        name = "decide" if self.has_details else "predict"
        self.code.function(self.interface.result_type, name, self.details_parameter, lines, note)
        if self.has_details:
            self.code.add("entry_points")

    def add_batch(self) -> None:
        self.code.add("batch")
