"""What is still open of a ruleset, once it is known that a row lies in some box."""

from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass, replace

from c50compile.analysis.diff.sides import Side
from c50compile.ir.model import Rule, Ruleset
from c50compile.ir.values import ANYTHING
from c50compile.plan.predicates import predicate_of
from c50compile.plan.rules import AllOf, AnyOf, Check, checks
from c50compile.regions.boxes import Box


@dataclass(frozen=True, eq=False)
class RuleNode:
    predicate: AllOf
    inputs: frozenset[int]
    answer: float
    vote: int
    serial: int  # The order in which they were made.


@dataclass(frozen=True)
class RulesPiece:
    terms: Hashable  # All else that bears on the answer.
    votes: bool
    live: tuple[tuple[RuleNode, Check | None], ...]  # Each with a test still to make; None once it fires.

    @property
    def has_fired(self) -> bool:
        return any(check is None for _, check in self.live)

    def keeping(self, rules: Container[RuleNode | None]) -> "RulesPiece":
        return replace(self, live=tuple(entry for entry in self.live if entry[0] in rules))

    def without(self, rule: RuleNode | None) -> "RulesPiece":
        """Of equal rules, only one goes."""
        position = next(position for position, entry in enumerate(self.live) if entry[0] is rule)
        return replace(self, live=self.live[:position] + self.live[position + 1 :])

    def within(self, box: Box, input: int | None) -> "RulesPiece":
        """`input` is the only one that the box has narrowed since the last time, if there is such a one."""
        live = []
        for rule, check in self.live:
            state = _state(rule.predicate, box) if input is None or input in rule.inputs else check or True
            if state is not False:
                live.append((rule, None if state is True else state))
                if state is True and not self.votes:
                    break
        return RulesPiece(self.terms, self.votes, tuple(live))

    def questions(self) -> Iterable[tuple[RuleNode, Check]]:
        """Tests that some rows of the box pass and others fail, each with the rule that makes it."""
        return ((rule, check) for rule, check in self.live if check is not None)

    def sure_answer(self) -> float | None:
        """What it answers wherever a rule fires, if that is plain already."""
        fired: dict[float, int] = {}
        possible: dict[float, int] = {}
        for rule, check in self.live:
            possible[rule.answer] = possible.get(rule.answer, 0) + rule.vote
            fired[rule.answer] = fired.get(rule.answer, 0) + rule.vote * (check is None)
        leader = max(fired, key=fired.__getitem__)
        rivals = [votes for answer, votes in possible.items() if answer != leader]
        return leader if not rivals or (self.votes and fired[leader] > max(rivals)) else None


def _state(predicate: Check | AllOf | AnyOf, box: Box) -> bool | Check:
    """Whether it holds throughout a box, or nowhere in it; or else a test that would help to tell."""
    if isinstance(predicate, Check):
        possible = box.get(predicate.input, ANYTHING)
        passing = possible & predicate.values
        return passing == possible or (bool(passing) and predicate)
    deciding = isinstance(predicate, AnyOf)
    found: bool | Check = not deciding
    for part in predicate.parts:
        if (state := _state(part, box)) is deciding:
            return deciding
        if isinstance(state, Check) and not isinstance(found, Check):
            found = state
    return found


class RuleNodes:
    """Equal rules become one object, in either model, so that two pieces are quick to compare."""

    def __init__(self) -> None:
        self._made: dict[Hashable, RuleNode] = {}

    def node(self, side: Side, rule: Rule) -> RuleNode | None:
        """None if the rule never fires."""
        predicate = predicate_of(rule.condition, side.model.schema)
        if (lifted := predicate and side.lifted_predicate(predicate)) is None:
            return None
        inputs = frozenset(check.input for check in checks(lifted))
        node = RuleNode(lifted, inputs, rule.answer, rule.vote, len(self._made))
        return self._made.setdefault((lifted, rule.answer, rule.vote, rule.cover), node)

    def piece(self, side: Side, ruleset: Ruleset) -> RulesPiece:
        """It means nothing until it has been cut down to a first box."""
        nodes = [node for rule in ruleset.rules if (node := self.node(side, rule))]
        if votes := ruleset.mode == "vote":
            nodes.sort(key=lambda node: node.serial)  # Their order in the file changes no class.
        costs = side.model.costs if ruleset.takes_costs else None
        stands = ruleset.is_policy and bool(costs or side.model.threshold)
        terms = (ruleset.tie_class if votes else None, ruleset.probabilities, costs, stands)
        return RulesPiece(terms, votes, tuple((node, None) for node in nodes))
