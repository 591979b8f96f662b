"""A model as lines for people to read: one for every rule, and for every node of a tree."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from statistics import median

from c50compile.ir.model import DEFAULT_REASON, FULL_VOTE, Committee, Definition, Rule, Ruleset
from c50compile.ir.reference import Reference
from c50compile.ir.schema import level_text
from c50compile.ir.size import is_counted_leaf
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Counts, Leaf, Split, Tree, added
from c50compile.language.printer import branch_text, condition_text, decision_naming
from c50compile.language.spelling import quoted
from c50compile.plan.lower import Lowering
from c50compile.plan.lower_trees import End, TreeLowering
from c50compile.plan.plan import Outputs
from c50compile.plan.routes import Outcome
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option


@dataclass(frozen=True, slots=True)
class OutlineLine:
    id: str  # As `predict --reason` gives it.
    test: str  # The rule's condition, or that of the branch which leads to the node.
    answer: float | None  # None at a split.
    cover: float | None = None
    confidence: float | None = None
    lift: float | None = None  # Of two classes, the event's. Of more, that of the line's own class.
    counts: Counts | None = None
    depth: int = 0
    hand_set: bool = False
    event_rate: float | None = None  # Of its training rows, with the class weights taken out.


@dataclass(frozen=True, eq=False)
class Part:
    """One tree or ruleset of a model."""

    whole: Definition
    body: Tree | Ruleset
    member: int | None = None  # Its place in a committee or a sum, from 1.
    rule_ids: tuple[str, ...] = ()

    @property
    def is_decision(self) -> bool:
        return self.whole.decide is not None and self.body is self.whole.decide.rules

    @property
    def is_term(self) -> bool:
        """Whether it is a tree of a sum."""
        return self.member is not None and isinstance(self.whole.last, Sum)

    @property
    def model(self) -> Definition:
        """What its answers are read under: a sum's trees give numbers, and a decision its outcomes."""
        if self.is_term:
            return self.whole.for_terms
        return (self.is_decision and self.whole.decision_model) or self.whole

    @property
    def adds_to(self) -> int | None:
        """The class whose margin it adds to, in a sum that has one for each."""
        last = self.whole.last
        is_softmax = isinstance(last, Sum) and last.link == "softmax"
        return last.margins[self.member - 1] if isinstance(last, Sum) and is_softmax and self.member else None

    @property
    def is_boosted(self) -> bool:
        """Whether its counts are those of rows that boosting has weighed, so that they give no rates."""
        last = self.whole.last
        if self.member is None or self.whole.is_scorecard:
            return False
        return not isinstance(last, Committee) or last.mode == "vote"

    @property
    def counts_rows(self) -> bool:
        """Whether its counts are numbers of rows, and not weights."""
        return not self.is_boosted and self.whole.class_weights is None

    @property
    def title(self) -> str:
        if self.is_decision:
            return "decision"
        if isinstance(self.body, Tree):
            kind = "tree" if self.adds_to is None else f"tree for {answer_text(self.whole, self.adds_to)}"
        elif self.body.is_policy:
            kind = "policy rules"
        else:
            kind = "voting rules" if self.body.mode == "vote" else "first-match rules"
        return kind if self.member is None else f"member {self.member}: {kind}"

    @cached_property
    def lines(self) -> list[OutlineLine]:
        """A tree's are in the order of its nodes. A ruleset's end with its default, if it has one."""
        if isinstance(self.body, Tree):
            return _tree_lines(self, self.body)
        return _decision_lines(self, self.body) if self.is_decision else _rule_lines(self, self.body)

    @cached_property
    def base_rate(self) -> float | None:
        """The event's rate among all the rows that it was trained on, if its figures tell."""
        if self.model.event_class is None or self.is_decision:
            return None
        if isinstance(self.body, Tree):
            return self.event_rate(self.body.counts[0])
        return self.event_rate(_class_shares(self.body))

    def event_rate(self, counts: Counts | None) -> float | None:
        event, weights = self.model.event_class, self.whole.class_weights or (1.0, 1.0)
        if event is None or counts is None or self.is_boosted:
            return None
        rows = [count / weight if weight else 0.0 for count, weight in zip(counts, weights, strict=True)]
        return rows[event] / sum(rows) if sum(rows) else None


def parts_of(model: Definition, member: int | None = None) -> list[Part]:
    """The parts of the score, in the order in which they see a row; or only one member."""
    parts = []
    for stage, ids in zip(model.stages, model.rule_reasons, strict=True):
        parts.append(Part(model, stage, rule_ids=ids))
    if isinstance(model.last, Tree):
        parts.append(Part(model, model.last))
    members = model.last.members if isinstance(model.last, Committee | Sum) else ()
    for number, body in enumerate(members, 1):
        rules = body.rules if isinstance(body, Ruleset) else ()
        parts.append(Part(model, body, number, tuple(r.name or f"rule_{n}" for n, r in enumerate(rules, 1))))
    if member is None:
        return parts
    if not members:
        raise C50Error(f"this model is no committee or sum; leave out {option('member')}")
    if not 1 <= member <= len(members):
        raise C50Error(f"there is no member {member}; choose one from 1 to {len(members)}")
    return [part for part in parts if part.member == member]


def decision_part(model: Definition) -> Part | None:
    """The rules of `decide`, whose answers are positions in its outcomes."""
    if (decision := model.decision_model) is None:
        return None
    return Part(model, decision.stages[0], rule_ids=decision.rule_reasons[0])


def _lowering(part: Part) -> Lowering:
    """The threshold is for the whole model's probabilities, and so passes a member by."""
    model = part.model if part.member is None or part.is_term else replace(part.model, threshold=None)
    return Lowering(model, Outputs(probabilities=not model.schema.target.is_regression))


def _confidence(outcome: Outcome) -> float | None:
    return outcome.probabilities[int(outcome.answer)] if outcome.probabilities else None


def _with_rates(part: Part, line: OutlineLine, counts: Counts | None) -> OutlineLine:
    if part.model.event_class is None:
        return line
    rate = part.event_rate(counts)
    lift = rate / part.base_rate if rate is not None and part.base_rate else None
    return replace(line, event_rate=rate, lift=lift)


@in_bulk()
def _tree_lines(part: Part, tree: Tree) -> list[OutlineLine]:
    model, finish = part.model, _lowering(part).outcome
    lowering, prior = TreeLowering(model, tree), tree.scoring_counts(0)
    tests, depths = {0: "rows that the rules leave" if part.whole.stages else "all rows"}, {0: 0}
    lines = []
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
            outcome = finish(End(node.answer, lowering.smoothed(leaf), stands=hand_set))
            answer, confidence = int(outcome.answer), _confidence(outcome)
            if prior is not None and counts is not None and confidence is not None and prior[answer]:
                lift = confidence * sum(prior) / prior[answer]
        cover = None if counts is None else tree.weights[index]
        figures = (tests.pop(index), answer, cover, confidence, lift, counts, depths.pop(index))
        line = OutlineLine(tree.reasons[index], *figures, hand_set and counts is not None)
        lines.append(_with_rates(part, line, counts))
    return lines


def _rule_lines(part: Part, ruleset: Ruleset) -> list[OutlineLine]:
    lowering, lines = _lowering(part), []
    for id, rule in zip(part.rule_ids, ruleset.rules, strict=True):
        answer, confidence = rule.answer, rule.vote / FULL_VOTE if lowering.labels else None
        if ruleset.mode == "first" and (outcome := lowering.matched(ruleset, rule, id)).answer != answer:
            answer, confidence = outcome.answer, _confidence(outcome)
        figures = (rule.cover, confidence, rule.lift if answer == rule.answer else None)
        line = OutlineLine(id, condition_text(rule.condition), answer, *figures, hand_set=rule.override)
        lines.append(_with_rates(part, line, _two_counts(rule)))
    if isinstance(default := ruleset.otherwise, Leaf):
        outcome = lowering.default(ruleset, default)
        confidence, counts = _confidence(outcome), default.counts
        if part.member is not None:
            confidence = Reference(part.model).member_prediction(replace(ruleset, rules=()), {}).confidence
        figures = (None if counts is None else sum(counts), confidence, None)
        line = OutlineLine(default.name or DEFAULT_REASON, "otherwise", outcome.answer, *figures, counts)
        lines.append(_with_rates(part, replace(line, hand_set=default.override), counts))
    return lines


def _decision_lines(part: Part, ruleset: Ruleset) -> list[OutlineLine]:
    naming, default = decision_naming(part.whole), ruleset.otherwise
    assert isinstance(default, Leaf)
    rules = zip(part.rule_ids, ruleset.rules, strict=True)
    lines = [OutlineLine(id, condition_text(rule.condition, naming), rule.answer) for id, rule in rules]
    return [*lines, OutlineLine(default.name or DEFAULT_REASON, "otherwise", default.answer)]


def _two_counts(rule: Rule) -> Counts | None:
    """What it covers of each class, if there are two."""
    if rule.cover is None or rule.correct is None:
        return None
    wrong = rule.cover - rule.correct
    return (wrong, rule.correct) if rule.answer else (rule.correct, wrong)


def _class_shares(ruleset: Ruleset) -> Counts | None:
    """In proportion to the training weight of two classes. A rule's lift is its confidence over its class's
    share; that of the rarer class is the greater, and loses least to rounding."""
    estimates = [
        [rule.vote / FULL_VOTE / rule.lift for rule in ruleset.rules if rule.answer == label and rule.lift]
        for label in (0, 1)
    ]
    if shares := [(median(found), label) for label, found in enumerate(estimates) if found]:
        share, label = min(shares)
        if share < 1:
            return (1 - share, share) if label else (share, 1 - share)
    if ruleset.mode == "vote" or not isinstance(ruleset.otherwise, Leaf):
        return None
    total = ruleset.otherwise.counts
    for counts in map(_two_counts, ruleset.rules):
        total = total and counts and added(total, counts)
    return total


def leaves_below(tree: Tree) -> list[int]:
    """By node: how many leaves it has under it, counted as in the model's size."""
    leaves = [int(is_counted_leaf(node)) for node in tree.nodes]
    for index in range(len(leaves) - 1, 0, -1):
        leaves[tree.parents[index]] += leaves[index]
    return leaves


def depth_within(lines: list[OutlineLine], most: int) -> int:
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


def rate_text(part: Part, rate: float) -> str:
    """Such as "19.5% bad"."""
    return f"{rate:.1%} {answer_text(part.model, part.model.event_class or 0)}"
