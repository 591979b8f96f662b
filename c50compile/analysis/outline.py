"""A model as lines for people to read: one for every rule, and for every node of a tree."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from c50compile.ir.arithmetic import TIE
from c50compile.ir.model import DEFAULT_REASON, FULL_VOTE, Committee, Definition, Ruleset
from c50compile.ir.reference import Prediction, Reference
from c50compile.ir.schema import level_text
from c50compile.ir.size import is_counted_leaf
from c50compile.ir.trees import Counts, Leaf, Split, Tree
from c50compile.language.printer import branch_text, condition_text
from c50compile.language.spelling import quoted
from c50compile.plan.lower_trees import TreeLowering
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option


@dataclass(frozen=True, slots=True)
class Line:
    id: str  # As `predict --reason` gives it.
    test: str  # The rule's condition, or that of the branch which leads to the node.
    answer: float | None  # None at a split.
    cover: float | None = None
    confidence: float | None = None
    lift: float | None = None
    counts: Counts | None = None
    depth: int = 0
    hand_set: bool = False


@dataclass(frozen=True, eq=False)
class Part:
    """One tree or ruleset of a model."""

    model: Definition
    body: Tree | Ruleset
    member: int | None = None  # Its place in a committee, from 1.
    rule_ids: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        if isinstance(self.body, Tree):
            kind = "tree"
        else:
            kind = "voting rules" if self.body.mode == "vote" else "first-match rules"
        return kind if self.member is None else f"member {self.member}: {kind}"

    @cached_property
    def lines(self) -> list[Line]:
        """A tree's are in the order of its nodes. A ruleset's end with its default, if it has one."""
        if isinstance(self.body, Tree):
            return _tree_lines(self.model, self.body)
        return _rule_lines(self.model, self.body, self.rule_ids, in_committee=self.member is not None)


def parts_of(model: Definition, member: int | None = None) -> list[Part]:
    """The parts in the order in which they see a row; or only one member of a committee."""
    parts = []
    for stage, ids in zip(model.stages, model.rule_reasons, strict=True):
        parts.append(Part(model, stage, rule_ids=ids))
    if isinstance(model.last, Tree):
        parts.append(Part(model, model.last))
    members = model.last.members if isinstance(model.last, Committee) else ()
    for number, body in enumerate(members, 1):
        rules = body.rules if isinstance(body, Ruleset) else ()
        parts.append(Part(model, body, number, tuple(r.name or f"rule_{n}" for n, r in enumerate(rules, 1))))
    if member is None:
        return parts
    if not members:
        raise C50Error(f"this model is no committee; leave out {option('member')}")
    if not 1 <= member <= len(members):
        raise C50Error(f"there is no member {member}; choose one from 1 to {len(members)}")
    return [part for part in parts if part.member == member]


@in_bulk()
def _tree_lines(model: Definition, tree: Tree) -> list[Line]:
    lowering, prior = TreeLowering(model, tree), tree.scoring_counts(0)
    tests, depths, lines = {0: "rows that the rules leave" if model.stages else "all rows"}, {0: 0}, []
    for index, node in enumerate(tree.nodes):
        counts = tree.counts[index]
        answer = confidence = lift = None
        hand_set = False
        if isinstance(node, Split):
            for branch in node.branches:
                tests[branch.child], depths[branch.child] = branch_text(branch), depths[index] + 1
        elif model.schema.target.is_regression:
            answer = node.answer
        else:
            leaf, hand_set = lowering.leaf(index)
            scores = lowering.smoothed(leaf)
            answer = label = int(node.answer)
            confidence = scores[label] / sum(scores)
            if tree is model.last and not hand_set and _is_overruled(model, label, confidence):
                answer = label = 1 - label
                confidence = 1 - confidence
            if prior is not None and counts is not None and prior[label]:
                lift = confidence * sum(prior) / prior[label]
        cover = None if counts is None else tree.weights[index]
        line = (tests.pop(index), answer, cover, confidence, lift, counts, depths.pop(index))
        lines.append(Line(tree.reasons[index], *line, hand_set and counts is not None))
    return lines


def _is_overruled(model: Definition, label: float, probability: float) -> bool:
    """Whether the model's threshold turns this class into the other."""
    if (threshold := model.threshold) is None:
        return False
    is_named = label == threshold.label
    return is_named != ((probability if is_named else 1 - probability) >= threshold.probability - TIE)


def _rule_lines(
    model: Definition, ruleset: Ruleset, ids: tuple[str, ...], *, in_committee: bool
) -> list[Line]:
    has_classes = not model.schema.target.is_regression
    lines = []
    for id, rule in zip(ids, ruleset.rules, strict=True):
        answer, confidence, lift = rule.answer, rule.vote / FULL_VOTE, rule.lift
        if ruleset.mode == "first" and _is_overruled(model, answer, confidence):
            answer, confidence, lift = 1 - answer, 1 - confidence, None
        figures = (rule.cover, confidence if has_classes else None, lift)
        lines.append(Line(id, condition_text(rule.condition), answer, *figures, hand_set=rule.override))
    if isinstance(default := ruleset.otherwise, Leaf):
        decision = _by_default(model, ruleset, in_committee)
        probability = decision.probabilities[int(decision.answer)] if has_classes else None
        lines.append(
            Line(
                default.name or DEFAULT_REASON,
                "otherwise",
                decision.answer,
                None if default.counts is None else sum(default.counts),
                decision.confidence if in_committee else probability,
                counts=default.counts,
                hand_set=default.override,
            )
        )
    return lines


def _by_default(model: Definition, ruleset: Ruleset, in_committee: bool) -> Prediction:
    bare = Ruleset((), ruleset.otherwise, ruleset.mode, ruleset.probabilities)
    alone = Definition(model.schema, bare, threshold=None if in_committee else model.threshold)
    return Reference(alone).predict((None,) * len(model.schema.inputs))


def leaves_below(tree: Tree) -> list[int]:
    """By node: how many leaves it has under it, counted as in the model's size."""
    leaves = [int(is_counted_leaf(node)) for node in tree.nodes]
    for index in range(len(leaves) - 1, 0, -1):
        leaves[tree.parents[index]] += leaves[index]
    return leaves


def depth_within(lines: list[Line], most: int) -> int:
    """The greatest depth down to which there are at most so many lines; but at least 1."""
    widths = [0] * (max(line.depth for line in lines) + 1)
    for line in lines:
        widths[line.depth] += 1
    return max(1, sum(total <= most for total in accumulate(widths)) - 1)


def plain(text: str) -> str:
    """Users' text as it is, unless some of it could not be seen."""
    return text if text.isprintable() and text == text.strip() else quoted(text)


def answer_text(model: Definition, answer: float) -> str:
    classes = model.schema.target.classes
    return plain(level_text(classes[int(answer)])) if classes else f"{answer:.7g}"
