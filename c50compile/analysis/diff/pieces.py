"""What is still open of a ruleset or tree, once it is known that a row lies in some box.

Equal rules and subtrees are one object, in either model, so two pieces are quick to compare.
"""

from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from c50compile.analysis.diff.sides import Side
from c50compile.ir.model import Rule, Ruleset
from c50compile.ir.trees import Leaf, Tree
from c50compile.ir.values import ANYTHING, ValueSet, union
from c50compile.plan.examples import Box
from c50compile.plan.lower_trees import TreeLowering
from c50compile.plan.predicates import predicate_of
from c50compile.plan.rules import AllOf, AnyOf, Check, checks

_CLEAR_LEAD = 1e-6  # Far more than a tie.


@dataclass(frozen=True, eq=False)
class RuleNode:
    predicate: AllOf
    inputs: frozenset[int]
    answer: float
    vote: int
    serial: int


@dataclass(frozen=True, eq=False)
class TreeNode:
    least: tuple[float, ...]  # Bounds on each class's score, for any row.
    most: tuple[float, ...]
    input: int = -1
    arms: tuple[tuple[ValueSet, float, "TreeNode"], ...] = ()  # Values, share of a gap, child.
    is_soft: bool = False


class Question(NamedTuple):
    """A test that some rows of the box pass and others fail."""

    node: RuleNode | TreeNode
    check: Check


@dataclass(frozen=True)
class RulesPiece:
    terms: Hashable  # All else that bears on the answer.
    votes: bool
    live: tuple[tuple[RuleNode, Check | None], ...]  # Each with a test still to make; None once it fires.

    @property
    def has_fired(self) -> bool:
        return any(check is None for _, check in self.live)

    def keeping(self, rules: Container[RuleNode]) -> "RulesPiece":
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

    def questions(self) -> Iterable[Question]:
        return (Question(rule, check) for rule, check in self.live if check is not None)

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


@dataclass(frozen=True)
class TreePiece:
    terms: Hashable
    # The nodes that the row has come to, each with its weight there and the test still to make.
    live: tuple[tuple[TreeNode, float, Check | None], ...]
    has_blended: bool = False

    @property
    def is_soft(self) -> bool:
        """Whether the row lies on a soft cut, so that its weights vary within the box."""
        return any(node.arms and check is None for node, _, check in self.live)

    def within(self, box: Box, input: int | None) -> "TreePiece":
        live: list[tuple[TreeNode, float, Check | None]] = []
        has_blended = self.has_blended
        for entry in self.live:
            if not entry[0].arms or input not in (None, entry[0].input):
                live.append(entry)
                continue
            pending = [entry[:2]]
            while pending:
                node, weight = pending.pop()
                possible = box.get(node.input, ANYTHING)
                arm = next((arm for arm in node.arms if arm[0] & possible), None)
                if arm is not None and possible - arm[0]:
                    live.append((node, weight, Check(node.input, arm[0])))
                elif arm is not None:
                    pending.append((arm[2], weight))
                elif not node.arms or (node.is_soft and possible.with_gap(False)):
                    live.append((node, weight, None))
                else:
                    has_blended = True
                    pending += [(child, weight * share) for _, share, child in reversed(node.arms) if share]
        return TreePiece(self.terms, tuple(live), has_blended)

    def questions(self) -> Iterable[Question]:
        heaviest_first = sorted(self.live, key=lambda entry: -entry[1])
        return (Question(node, check) for node, _, check in heaviest_first if check is not None)

    def sure_answer(self) -> float | None:
        """The class with the highest score, if no way on through the tree could change it."""
        least = _weighted((weight, node.least) for node, weight, _ in self.live)
        most = _weighted((weight, node.most) for node, weight, _ in self.live)
        leader = least.index(max(least))
        rivals = most[:leader] + most[leader + 1 :]
        return leader if rivals and least[leader] > max(rivals) + _CLEAR_LEAD else None


def _weighted(terms: Iterable[tuple[float, tuple[float, ...]]]) -> tuple[float, ...]:
    scaled = ([weight * score for score in scores] for weight, scores in terms)
    return tuple(map(sum, zip(*scaled, strict=True)))


class PieceMaker:
    def __init__(self) -> None:
        self._made: dict[Hashable, Any] = {}

    def rule(self, side: Side, rule: Rule) -> RuleNode | None:
        predicate = predicate_of(rule.condition, side.model.schema)
        if (lifted := predicate and side.lifted_predicate(predicate)) is None:
            return None
        inputs = frozenset(check.input for check in checks(lifted))
        node = RuleNode(lifted, inputs, rule.answer, rule.vote, len(self._made))
        made: RuleNode = self._made.setdefault((lifted, rule.answer, rule.vote, rule.cover), node)
        return made

    def rules(self, side: Side, ruleset: Ruleset) -> RulesPiece:
        nodes = [node for rule in ruleset.rules if (node := self.rule(side, rule))]
        if votes := ruleset.mode == "vote":
            nodes.sort(key=lambda node: node.serial)  # Their order in the file changes no class.
        terms = (ruleset.favourite if votes else None, ruleset.probabilities)
        return RulesPiece(terms, votes, tuple((node, None) for node in nodes))

    def tree(self, side: Side, tree: Tree, *, is_member: bool = False) -> TreePiece:
        lowering, nodes = TreeLowering(side.model, tree), dict[int, TreeNode]()
        # Smoothing, and whether a leaf was set by hand, bear only on probabilities.
        smoothed = is_member or side.model.threshold is not None
        for index, node in reversed(list(enumerate(tree.nodes))):
            key: Hashable
            if isinstance(node, Leaf):
                leaf, hand_set = lowering.leaf(index, node)
                key = (leaf.scores, (leaf.support, hand_set) if smoothed else None)
                made = TreeNode(leaf.scores, leaf.scores)
            else:
                fork = lowering.fork(index, node)
                arms = tuple((side.lifted(fork.input, a.values), a.share, nodes[a.child]) for a in fork.arms)
                made = replace(_fork_node(arms), input=side.positions[fork.input], is_soft=bool(fork.soft))
                key = (made.input, arms, fork.soft, fork.soft and side.model.schema[node.input].kind)
            nodes[index] = self._made.setdefault(key, made)
        terms = (tree.favourite, side.model.costs, lowering.prior if smoothed else None)
        return TreePiece(terms, ((nodes[0], 1.0, None),))


def _fork_node(arms: tuple[tuple[ValueSet, float, TreeNode], ...]) -> TreeNode:
    least, most = [child.least for *_, child in arms], [child.most for *_, child in arms]
    if any(share for _, share, _ in arms) and ~union(values for values, *_ in arms):
        # Stated counts can leave the shares of a gap short of 1, or a little over it.
        least.append(_weighted((share, child.least) for _, share, child in arms))
        most.append(_weighted((share, child.most) for _, share, child in arms))
    bounds = tuple(map(min, zip(*least, strict=True))), tuple(map(max, zip(*most, strict=True)))
    return TreeNode(*bounds, arms=arms)
