"""Counting a model's leaves and rules again, on new data."""

from dataclasses import replace
from itertools import repeat

import numpy as np

from c50compile.data.table import Dataset, Floats
from c50compile.ir.arithmetic import labelled_by_counts
from c50compile.ir.floats import rounded, significant
from c50compile.ir.model import Body, Committee, Definition, Rule, Ruleset
from c50compile.ir.schema import level_text
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Counts, Leaf, Node, Split, Tree
from c50compile.language.overrides import with_overrides_marked
from c50compile.learn.weights import row_weights, weighted_by_class
from c50compile.optimise.refit.descent import Descent
from c50compile.scoring.flow import arrivals
from c50compile.scoring.lookup import Positions
from c50compile.support import progress
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import counted, listed, shown


def refit(model: Definition, dataset: Dataset) -> Definition:
    """`dataset` is typed by the model's schema. Each part is counted on the rows that get as far as it."""
    return Recount(with_overrides_marked(model), dataset).result()


class Recount:
    """Leaves with counts take the class of their new ones, unless they are marked as overrides."""

    def __init__(self, model: Definition, dataset: Dataset) -> None:
        classes = model.schema.target.classes
        if unknown := [shown(level_text(label)) for label in dataset.target.classes[len(classes) :]]:
            raise C50Error(
                f"the model has no class {listed(unknown)}; add it to the target, or drop those rows"
            )
        if not dataset.table.row_count:
            raise C50Error(f"there are no rows with a value of {shown(dataset.target.name)} to count")
        if not np.isfinite(dataset.answers).all():
            raise C50Error(f"the target {shown(dataset.target.name)} holds an infinity; leave those rows out")
        if isinstance(model.last, Committee) and model.last.mode == "average":
            # Its trees never blend, but a test that no missing value reaches would seem to, given counts.
            model = replace(model, missing="heaviest")
        self.model, self.dataset, self.class_count = model, dataset, len(classes)
        self.weights = row_weights(weighted_by_class(dataset, model.class_weights))
        self.labels = dataset.answers.astype(np.intp) if classes else np.zeros(len(self.weights), np.intp)
        self.descent = Descent(model, dataset.table)
        self.relabelled = self.emptied = self.scored_apart = 0

    @in_bulk()
    def result(self) -> Definition:
        body = self._body(self.model.body, np.arange(self.dataset.table.row_count))
        progress.report("counting", 1)
        if self.relabelled:
            progress.log.info("%s changed class", counted(self.relabelled, "leaf", "leaves"))
        if self.scored_apart:
            leaves = counted(self.scored_apart, "leaf", "leaves")
            progress.log.warning("the stated probabilities of %s stay; to fit them again, train", leaves)
        if self.emptied:
            progress.log.warning("this data leaves %s empty", counted(self.emptied, "leaf", "leaves"))
        return replace(self.model, body=body)

    def _body(self, body: Body, rows: Positions) -> Body:
        if not len(rows):  # With every count at 0, it would lose all that it has learned.
            progress.log.warning(
                "the rules in front take every row, so what is behind them keeps its old counts"
            )
            return body
        match body:
            case Committee():
                return self._committee(body, rows)
            case Sum():
                progress.log.info(
                    "a sum keeps its numbers, and only the covers change; to fit them again, train"
                )
                return replace(body, members=tuple(self._term(tree, rows) for tree in body.members))
            case Tree() | Ruleset():
                return self._member(body, rows)

    def _term(self, tree: Tree, rows: Positions) -> Tree:
        nodes = _without_stated_totals(tree)
        for index, leaf, (_, weights) in self.descent.leaves(tree, (rows, self.weights[rows])):
            nodes[index] = replace(leaf, counts=(rounded(float(weights.sum())),))
        return replace(tree, nodes=tuple(nodes))

    def _member(self, body: Tree | Ruleset, rows: Positions) -> Tree | Ruleset:
        return self._tree(body, rows) if isinstance(body, Tree) else self._ruleset(body, rows)

    def _committee(self, committee: Committee, rows: Positions) -> Committee:
        if committee.mode == "vote":
            progress.log.warning("all members are counted on the same weights; to boost again, use `train`")
        return replace(committee, members=tuple(self._member(part, rows) for part in committee.members))

    def _counts(self, rows: Positions, weights: Floats) -> Counts:
        totals = np.bincount(self.labels[rows], weights, self.class_count or 1).tolist()
        return tuple([rounded(total) if total else 0.0 for total in totals])

    def _leaf(self, leaf: Leaf, rows: Positions, weights: Floats) -> Leaf:
        answer, override = leaf.answer, leaf.override or (leaf.counts is None and leaf.probabilities is None)
        self.scored_apart += leaf.probabilities is not None
        if not self.class_count and not override and (total := weights.sum()):
            answer = significant(float((self.dataset.answers[rows] * weights).sum() / total))
        return replace(leaf, answer=answer, counts=self._counts(rows, weights), override=override)

    def covers(self, ruleset: Ruleset, rows: Positions) -> tuple[Floats, Floats, Positions]:
        """The weight that each rule covers; the part that it gets right, or in regression the weighted
        sum of the target; and the rows that no rule covers."""
        alone = replace(self.model, body=replace(ruleset, otherwise=Leaf(0)))
        table = self.dataset.table if len(rows) == len(self.weights) else self.dataset.table.take(rows)
        answers = np.array([*(rule.answer for rule in ruleset.rules), 0])
        covers, sums, left = np.zeros(len(answers)), np.zeros(len(answers)), [rows[:0]]
        for _, at, lines, _ in arrivals(alone, table):
            weights, truths = self.weights[rows[at]], self.dataset.answers[rows[at]]
            covers += np.bincount(lines, weights, len(answers))
            worth = truths == answers[lines] if self.class_count else truths
            sums += np.bincount(lines, weights * worth, len(answers))
            left.append(rows[at[lines == len(ruleset.rules)]])
        return covers[:-1], sums[:-1], np.concatenate(left)

    def _ruleset(self, ruleset: Ruleset, rows: Positions) -> Ruleset:
        covers, sums, left = self.covers(ruleset, rows)
        totals, otherwise = self._counts(rows, self.weights[rows]), ruleset.otherwise
        rules = tuple(map(self._rule, ruleset.rules, covers.tolist(), sums.tolist(), repeat(totals)))
        if not isinstance(otherwise, Leaf):
            otherwise = self._body(otherwise, left)
        elif ruleset.probabilities != "c50":  # R's figures make no use of the default's counts.
            otherwise = self._leaf(otherwise, left, self.weights[left])
        return replace(ruleset, rules=rules, otherwise=otherwise)

    def _rule(self, rule: Rule, weight: float, summed: float, totals: Counts) -> Rule:
        by_hand = rule.override or (rule.correct if self.class_count else rule.cover) is None
        cover = rounded(weight)
        if not self.class_count:
            answer = rule.answer if by_hand or not weight else significant(summed / weight)
            return replace(rule, answer=answer, cover=cover, override=by_hand)
        correct, total = min(cover, rounded(summed)), totals[int(rule.answer)]
        lift = significant((correct + 1) / (cover + 2) * sum(totals) / total, 3) if total and cover else None
        return replace(rule, cover=cover, correct=correct, lift=lift, override=by_hand)

    def _tree(self, tree: Tree, rows: Positions) -> Tree:
        nodes = _without_stated_totals(tree)
        for index, leaf, (reached, weights) in self.descent.leaves(tree, (rows, self.weights[rows])):
            nodes[index] = self._leaf(leaf, reached, weights)
            self.emptied += not len(reached) and any(leaf.counts or ()) and not leaf.override
        result = replace(tree, nodes=tuple(nodes))
        if self.class_count:
            result = labelled_by_counts(result, self.model.costs)
            pairs = zip(tree.nodes, result.nodes, strict=True)
            self.relabelled += sum(
                isinstance(a, Leaf) and isinstance(b, Leaf) and a.answer != b.answer for a, b in pairs
            )
        return result


def _without_stated_totals(tree: Tree) -> list[Node]:
    return [
        replace(node, counts=None) if isinstance(node, Split) and node.counts else node for node in tree.nodes
    ]
