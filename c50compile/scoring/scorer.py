"""The library's own fast scorer. Like any target it reads the plan, and `verify` checks it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, assert_never

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats, Table
from c50compile.ir.arithmetic import VOTE_ROUNDING, VOTE_UNIT
from c50compile.plan.plan import Combine, CommitteePlan, Plan, TreePlan
from c50compile.plan.routes import Outcome, RouteLeaf, Votes
from c50compile.plan.rules import FirstMatch, RulesMember, Vote
from c50compile.scoring.blocks import blocks
from c50compile.scoring.firing import WORD, RuleMasks
from c50compile.scoring.lookup import Positions
from c50compile.scoring.trees import TreeScorer, best_classes
from c50compile.scoring.votes import VoteScorer, Wholes
from c50compile.support.kernels import lean_kernel


class Scores(NamedTuple):
    answers: NDArray[Any]  # Classes' positions, or for regression numbers.
    probabilities: Floats | None
    reasons: Positions | None  # Positions in the plan's reasons.

    def take(self, rows: Positions) -> "Scores":
        answers, probabilities, reasons = self
        return Scores(
            answers.take(rows),
            None if probabilities is None else probabilities.take(rows, axis=0),
            None if reasons is None else reasons.take(rows),
        )

    def put(self, rows: Positions | slice, scores: "Scores") -> None:
        for whole, part in zip(self, scores, strict=True):
            if whole is not None and part is not None:
                whole[rows] = part


Stage = Callable[[Floats], tuple[Positions, Scores]]  # The rows of a block that it decides, and how.
Member = Callable[[Floats, Wholes], None]  # Adds its votes to the totals.


class Scorer:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.tested = plan.tested  # The positions of the inputs that a block holds.
        self._tested_column = np.array(self.tested, np.intp)[:, None]
        self._slots = {input: slot for slot, input in enumerate(self.tested)}
        self._class_count = len(plan.schema.target.classes)
        most_rules = max((len(ruleset.rules) for ruleset in plan.rulesets), default=0)
        self._scratch = self._class_count + most_rules // WORD
        self._reasons: dict[str | None, int] = {reason: at for at, reason in enumerate(plan.reasons)}
        self._stages = [self._vote(s) if isinstance(s, Vote) else self._first_match(s) for s in plan.stages]
        if isinstance(plan.last, Outcome):
            self._last = self._constant(plan.last)
        elif isinstance(plan.last, TreePlan):
            self._last = self._tree(plan.last)
        else:
            self._last = self._committee(plan.last)

    def score(self, table: Table) -> Scores:
        return self.score_columns([table.columns[input] for input in self.tested], table.row_count)

    def score_columns(self, columns: Sequence[Floats], count: int) -> Scores:
        """Score the codes of the `tested` inputs."""
        scores = self._blank(count)
        for rows, block in blocks(columns, count, self._scratch):
            scores.put(rows, self.score_block(block))
        return scores

    def score_matrix(self, matrix: Floats) -> Scores:
        """Score an array of codes with a column for every input."""
        if len(matrix) == 1:
            return self.score_block(matrix.take(self._tested_column))
        return self.score_columns([matrix[:, input] for input in self.tested], len(matrix))

    def score_block(self, block: Floats) -> Scores:
        """Score a C-ordered array with one line of codes for each of the `tested` inputs."""
        scores = self._last(block)
        for stage in reversed(self._stages):
            scores.put(*stage(block))
        return scores

    def _blank(self, count: int) -> Scores:
        outputs = self.plan.outputs
        return Scores(
            np.zeros(count, np.intp if self._class_count else np.float64),
            np.zeros((count, self._class_count)) if outputs.probabilities else None,
            np.zeros(count, np.intp) if outputs.reason else None,
        )

    def _tabled(self, leaves: Sequence[RouteLeaf]) -> Scores:
        table = self._blank(len(leaves))
        for at, leaf in enumerate(leaves):
            if isinstance(leaf, Outcome):
                table.answers[at] = leaf.answer
                if table.probabilities is not None:
                    table.probabilities[at] = leaf.probabilities
            if table.reasons is not None and not isinstance(leaf, Votes):
                table.reasons[at] = self._reasons[leaf.reason]
        return table

    def _finished(
        self, classes: Positions, scores: Callable[[], NDArray[Any]], reasons: Positions | None
    ) -> Scores:
        threshold = self.plan.threshold
        if not self.plan.needs_probabilities:
            return Scores(classes, None, reasons)
        weights = scores()
        probabilities = weights / weights.sum(axis=1, keepdims=True)
        if threshold is not None:
            reached = probabilities[:, threshold.label] >= threshold.least
            classes = np.where(reached, threshold.label, threshold.other)
        return Scores(classes, probabilities if self.plan.outputs.probabilities else None, reasons)

    def _constant(self, outcome: Outcome) -> Callable[[Floats], Scores]:
        table = self._tabled([outcome])
        return lambda block: table.take(np.zeros(block.shape[1], np.intp))

    def _first_match(self, stage: FirstMatch) -> Stage:
        masks = RuleMasks([rule.predicate for rule in stage.rules], self._slots)
        table = self._tabled([rule.outcome for rule in stage.rules])

        def decide(block: Floats) -> tuple[Positions, Scores]:
            rows, rules = masks.first_fired(block)
            return rows, table.take(rules)

        return decide

    def _vote(self, stage: Vote) -> Stage:
        voting = VoteScorer(stage, self._class_count, self._slots)
        rule_reasons = np.array([self._reasons.get(rule.reason, 0) for rule in stage.rules])

        def decide(block: Floats) -> tuple[Positions, Scores]:
            counts = voting.count(block)
            reasons = rule_reasons[counts.of_winner(counts.strongest)] if self.plan.outputs.reason else None
            return counts.rows, self._finished(counts.classes, lambda: voting.scores(counts), reasons)

        return decide

    def _tree(self, plan: TreePlan) -> Callable[[Floats], Scores]:
        tree = TreeScorer(plan, self.plan.schema.inputs, self._slots)
        table = self._tabled(plan.route.leaves)

        def decide(block: Floats) -> Scores:
            leaves = tree.leaves(block)
            scores = table.take(leaves)
            if (rows := tree.blended_rows(leaves)) is not None:
                classes, sums = tree.blender.score(block, rows)
                blended = self._finished(classes, lambda: sums, None) if self._class_count else None
                scores.put(rows, blended or Scores(sums[:, 0], None, None))
            return scores

        return decide

    def _committee_reasons(self, committee: CommitteePlan, count: int) -> Positions | None:
        return np.full(count, self._reasons[committee.reason]) if self.plan.outputs.reason else None

    def _committee(self, committee: CommitteePlan) -> Callable[[Floats], Scores]:
        match committee.combine:
            case Combine.TOTALS:
                return self._totals(committee)
            case Combine.MARGIN:
                return self._margin(committee)
            case Combine.MEAN:
                return self._mean(committee)
            case _:
                assert_never(committee.combine)

    def _sum_of_leaves(self, term: Callable[[RouteLeaf], float]) -> Callable[[Floats], NDArray[Any]]:
        """What adds up, for each row, a term for the leaf that it reaches in each tree."""
        inputs = self.plan.schema.inputs
        trees = [TreeScorer(tree, inputs, self._slots) for tree in self.plan.trees]
        terms = [np.array(list(map(term, tree.route.leaves))) for tree in self.plan.trees]

        def add_up(block: Floats) -> NDArray[Any]:
            total = np.zeros(block.shape[1], terms[0].dtype)
            for tree, by_leaf in zip(trees, terms, strict=True):
                total += by_leaf.take(tree.leaves(block))
            return total

        return add_up

    def _mean(self, committee: CommitteePlan) -> Callable[[Floats], Scores]:
        add_up = self._sum_of_leaves(lambda leaf: leaf.answer if isinstance(leaf, Outcome) else 0.0)

        def decide(block: Floats) -> Scores:
            means = add_up(block) / len(committee.members)
            return Scores(means, None, self._committee_reasons(committee, len(means)))

        return decide

    def _margin(self, committee: CommitteePlan) -> Callable[[Floats], Scores]:
        add_up = self._sum_of_leaves(lambda leaf: leaf.margin if isinstance(leaf, Votes) else 0)

        def decide(block: Floats) -> Scores:
            classes = (add_up(block) + committee.tie_class > 0).astype(np.intp)
            return Scores(classes, None, self._committee_reasons(committee, len(classes)))

        return decide

    def _totals(self, committee: CommitteePlan) -> Callable[[Floats], Scores]:
        members = [
            self._tree_member(member) if isinstance(member, TreePlan) else self._rules_member(member)
            for member in committee.members
        ]

        def decide(block: Floats) -> Scores:
            totals = np.zeros((block.shape[1], self._class_count), np.int64)
            for member in members:
                member(block, totals)
            reasons = self._committee_reasons(committee, len(totals))
            return self._finished(best_classes(totals, committee.tie_class), lambda: totals, reasons)

        return decide

    def _tree_member(self, plan: TreePlan) -> Member:
        tree = TreeScorer(plan, self.plan.schema.inputs, self._slots)
        by_leaf = [leaf.votes if isinstance(leaf, Votes) else () for leaf in plan.route.leaves]
        starts = np.cumsum([0, *map(len, by_leaf)])
        votes = np.array([pair for pairs in by_leaf for pair in pairs], np.int64).reshape(-1, 2)

        def cast(block: Floats, totals: Wholes) -> None:
            leaves = tree.leaves(block)
            _add_votes(leaves, starts, votes, totals)
            if (rows := tree.blended_rows(leaves)) is not None:
                classes, scores = tree.blender.score(block, rows)
                confidences = scores[np.arange(len(rows)), classes]
                totals[rows, classes] += np.maximum(
                    1, (confidences * VOTE_UNIT + VOTE_ROUNDING).astype(np.int64)
                )

        return cast

    def _rules_member(self, member: RulesMember) -> Member:
        voting = VoteScorer(member.vote, self._class_count, self._slots)
        ((default_class, default_vote),) = member.default.votes

        def cast(block: Floats, totals: Wholes) -> None:
            counts = voting.count(block)
            totals[:, default_class] += default_vote
            totals[counts.rows, default_class] -= default_vote
            totals[counts.rows, counts.classes] += counts.member_votes()

        return cast


@lean_kernel
def _add_votes(leaves: Positions, starts: Wholes, votes: Wholes, totals: Wholes) -> None:
    for row in range(len(leaves)):
        for at in range(starts[leaves[row]], starts[leaves[row] + 1]):
            totals[row, votes[at, 0]] += votes[at, 1]
