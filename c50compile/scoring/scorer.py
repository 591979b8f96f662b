"""The library's own fast scorer. Like any target it reads the plan, and `verify` checks it."""

from collections.abc import Callable, Sequence
from typing import Any, assert_never

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats, Table
from c50compile.ir.arithmetic import VOTE_ROUNDING, VOTE_UNIT
from c50compile.ir.model import Costs
from c50compile.plan.plan import Combine, CommitteePlan, Plan, SumPlan, TreePlan
from c50compile.plan.routes import Blend, Outcome, RouteLeaf, Votes
from c50compile.plan.rules import FirstMatch, RulesMember, Vote
from c50compile.scoring.blocks import blocks
from c50compile.scoring.firing import WORD, RuleMasks
from c50compile.scoring.lookup import Positions
from c50compile.scoring.scores import Scores
from c50compile.scoring.sums import SumScorer
from c50compile.scoring.trees import TreeScorer, best_classes, cheapest_classes
from c50compile.scoring.votes import VoteScorer, Wholes
from c50compile.support.kernels import lean_kernel

Stage = Callable[[Floats], tuple[Positions, Scores]]  # The rows of a block that it decides, and how.
Member = Callable[[Floats, Wholes], None]  # Adds its votes to the totals.

_FEW_CELLS = 2**12  # A matrix so small is one block.


class Scorer:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.tested = plan.tested  # The positions of the inputs that a block holds.
        self._tested_positions = np.array(self.tested, np.intp)
        self._slots = {input: slot for slot, input in enumerate(self.tested)}
        self._class_count = len(plan.schema.target.classes)
        most_rules = max((len(ruleset.rules) for ruleset in plan.rulesets), default=0)
        self._scratch = self._class_count + most_rules // WORD
        self._reasons: dict[str | None, int] = {reason: at for at, reason in enumerate(plan.reasons)}
        self._factors = {factor: at for at, factor in enumerate(plan.factors)}
        self._stages = [self._vote(s) if isinstance(s, Vote) else self._first_match(s) for s in plan.stages]
        match plan.last:
            case Outcome():
                self._last = self._constant(plan.last)
            case TreePlan():
                self._last = self._tree(plan.last)
            case CommitteePlan():
                self._last = self._committee(plan.last)
            case SumPlan():
                self._last = self._sum(plan.last)
            case _:
                assert_never(plan.last)
        self._decider = plan.decision and Scorer(plan.decision)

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
        if len(matrix) == 1 or 0 < matrix.size <= _FEW_CELLS:
            return self.score_block(matrix.T.take(self._tested_positions, 0))
        return self.score_columns([matrix[:, input] for input in self.tested], len(matrix))

    def score_block(self, block: Floats) -> Scores:
        """Score a C-ordered array with one line of codes for each of the `tested` inputs."""
        scores = self._last(block)
        for stage in reversed(self._stages):
            scores.put(*stage(block))
        return self._decided(scores, block, self._decider) if self._decider else scores

    def _decided(self, scores: Scores, block: Floats, decider: "Scorer") -> Scores:
        lines, first_band = np.empty((len(decider.tested), block.shape[1])), len(self.plan.schema.inputs)
        for line, input in zip(lines, decider.tested, strict=True):
            if input < first_band:
                line[:] = block[self._slots[input]]
            elif scores.levels is not None:
                line[:] = scores.levels[:, input - first_band]
        decided = decider.score_block(lines)
        return scores._replace(decisions=decided.answers, decision_reasons=decided.reasons)

    def _blank(self, count: int) -> Scores:
        outputs, bands = self.plan.outputs, len(self.plan.bands)
        return Scores(
            np.zeros(count, np.intp if self._class_count else np.float64),
            np.zeros((count, self._class_count)) if outputs.probabilities else None,
            np.zeros(count, np.intp) if outputs.reason else None,
            np.full((count, outputs.factors), -1, np.intp) if outputs.factors else None,
            np.zeros((count, bands), np.intp) if bands else None,
            np.zeros(count) if outputs.points else None,
            np.zeros(count, np.intp) if outputs.decision else None,
            np.zeros(count, np.intp) if outputs.decision and outputs.reason else None,
        )

    def _tabled(self, leaves: Sequence[RouteLeaf]) -> Scores:
        table = self._blank(len(leaves))._replace(decisions=None, decision_reasons=None)
        for at, leaf in enumerate(leaves):
            assert isinstance(leaf, Outcome | Blend)
            if isinstance(leaf, Outcome):
                table.answers[at] = leaf.answer
                if table.probabilities is not None:
                    table.probabilities[at] = leaf.probabilities
                if table.levels is not None:
                    table.levels[at] = leaf.bands
            if table.reasons is not None:
                table.reasons[at] = self._reasons[leaf.reason]
            if table.factors is not None:
                table.factors[at, : len(leaf.factors)] = [self._factors[factor] for factor in leaf.factors]
        return table

    def _finished(
        self,
        classes: Positions,
        scores: Callable[[], NDArray[Any]],
        reasons: Positions | None,
        costs: Costs | None = None,
    ) -> Scores:
        """A result that is worked out row by row, from weights in proportion to its probabilities."""
        threshold = self.plan.threshold
        if not self.plan.needs_probabilities and costs is None:
            return Scores(classes, None, reasons)
        weights = scores()
        probabilities = weights / weights.sum(axis=1, keepdims=True)
        if costs is not None:
            classes = cheapest_classes(probabilities, costs)
        if threshold is not None:
            reached = probabilities[:, threshold.label] >= threshold.least
            classes = np.where(reached, threshold.label, threshold.other)
        wanted = probabilities if self.plan.outputs.probabilities else None
        return Scores(classes, wanted, reasons, levels=self._levels(probabilities))

    def _numbers(self, answers: Floats, reasons: Positions | None) -> Scores:
        return Scores(answers, None, reasons, levels=self._levels(answers[:, None]))

    def _levels(self, scores: Floats) -> Positions | None:
        levels = [np.searchsorted(bands.edges, scores[:, bands.label or 0]) for bands in self.plan.bands]
        return np.column_stack(levels) if levels else None

    def _constant(self, outcome: Outcome) -> Callable[[Floats], Scores]:
        table = self._tabled([outcome])
        return lambda block: table.take(np.zeros(block.shape[1], np.intp))

    def _first_match(self, stage: FirstMatch) -> Stage:
        masks = RuleMasks([rule.predicate for rule in stage.rules], self._slots)
        table = self._tabled([rule.outcome for rule in stage.rules])

        def score(block: Floats) -> tuple[Positions, Scores]:
            rows, rules = masks.first_fired(block)
            return rows, table.take(rules)

        return score

    def _vote(self, stage: Vote) -> Stage:
        voting = VoteScorer(stage, self._class_count, self._slots)
        rule_reasons = np.array([self._reasons.get(rule.reason, 0) for rule in stage.rules])

        def score(block: Floats) -> tuple[Positions, Scores]:
            counts = voting.count(block)
            reasons = rule_reasons[counts.of_winner(counts.strongest)] if self.plan.outputs.reason else None
            scores = self._finished(counts.classes, lambda: voting.scores(counts), reasons, stage.costs)
            return counts.rows, scores

        return score

    def _tree(self, plan: TreePlan) -> Callable[[Floats], Scores]:
        tree = TreeScorer(plan, self.plan.schema.inputs, self._slots)
        table = self._tabled(plan.route.leaves)

        def score(block: Floats) -> Scores:
            leaves = tree.leaves(block)
            scores = table.take(leaves)
            if (rows := tree.blended_rows(leaves)) is not None:
                classes, sums = tree.blender.score(block, rows)
                blended = self._finished(classes, lambda: sums, None) if self._class_count else None
                scores.put(rows, blended or self._numbers(sums[:, 0], None))
            return scores

        return score

    def _same_reason(self, committee: CommitteePlan | SumPlan, count: int) -> Positions | None:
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

        def score(block: Floats) -> Scores:
            means = add_up(block) / len(committee.members)
            return self._numbers(means, self._same_reason(committee, len(means)))

        return score

    def _margin(self, committee: CommitteePlan) -> Callable[[Floats], Scores]:
        add_up = self._sum_of_leaves(lambda leaf: leaf.margin if isinstance(leaf, Votes) else 0)

        def score(block: Floats) -> Scores:
            classes = (add_up(block) + committee.tie_class > 0).astype(np.intp)
            return Scores(classes, None, self._same_reason(committee, len(classes)))

        return score

    def _totals(self, committee: CommitteePlan) -> Callable[[Floats], Scores]:
        members = [
            self._tree_member(member) if isinstance(member, TreePlan) else self._rules_member(member)
            for member in committee.members
        ]

        def score(block: Floats) -> Scores:
            totals = np.zeros((block.shape[1], self._class_count), np.int64)
            for member in members:
                member(block, totals)
            reasons = self._same_reason(committee, len(totals))
            classes = best_classes(totals, committee.tie_class)
            return self._finished(classes, lambda: totals + (committee.prior_votes or 0), reasons)

        return score

    def _sum(self, plan: SumPlan) -> Callable[[Floats], Scores]:
        scorer, outputs = SumScorer(plan, self.plan.schema.inputs, self._slots), self.plan.outputs
        self._scratch += scorer.scratch

        def score(block: Floats) -> Scores:
            totals = scorer.totals(block)
            reasons = self._same_reason(plan, len(totals))
            if plan.link == "softmax":
                return self._finished(
                    totals.argmax(axis=1), lambda: scorer.linked(totals), reasons, plan.costs
                )
            levels = [scorer.chosen(cuts, totals) for cuts in plan.total_cuts]
            second = scorer.linked(totals) if outputs.probabilities else None
            return Scores(
                scorer.chosen(plan.class_cuts, totals) if plan.class_cuts else scorer.linked(totals)[:, 0],
                None if second is None else np.hstack([1 - second, second]),
                reasons,
                scorer.factors(block, outputs.factors) if outputs.factors else None,
                levels=np.column_stack(levels) if levels else None,
                points=scorer.margins(totals)[:, 0] if outputs.points else None,
            )

        return score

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
