"""Counting a model's leaves and rules again, on new data."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from c50compile import progress
from c50compile.analysis.flow import arrivals
from c50compile.data.table import Dataset, Floats
from c50compile.errors import C50Error
from c50compile.ir.arithmetic import labelled_by_counts
from c50compile.ir.floats import rounded, significant
from c50compile.ir.model import Body, Committee, Definition, Rule, Ruleset
from c50compile.ir.schema import Input, level_text
from c50compile.ir.trees import Counts, Leaf, Split, Tree
from c50compile.ir.values import branch_values
from c50compile.language.overrides import with_overrides_marked
from c50compile.learn.weights import row_weights
from c50compile.phrasing import counted, listed, shown
from c50compile.scoring.lookup import Positions

_NO_BRANCH = -1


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
        self.model, self.dataset, self.class_count = model, dataset, len(classes)
        self.weights = row_weights(dataset)
        self.labels = dataset.answers.astype(np.intp) if classes else np.zeros(len(self.weights), np.intp)
        self.relabelled = self.emptied = 0

    def result(self) -> Definition:
        body = self._body(self.model.body, np.arange(self.dataset.table.row_count))
        progress.report("counting", 1)
        if self.relabelled:
            progress.log.info("%s changed class", counted(self.relabelled, "leaf", "leaves"))
        if self.emptied:
            progress.log.warning("this data leaves %s empty", counted(self.emptied, "leaf", "leaves"))
        return replace(self.model, body=body)

    def _body(self, body: Body, rows: Positions) -> Body:
        if not len(rows):  # With every count at 0, it would lose all that it has learned.
            progress.log.warning(
                "the rules in front take every row, so what is behind them keeps its old counts"
            )
            return body
        return self._committee(body, rows) if isinstance(body, Committee) else self._member(body, rows)

    def _member(self, body: Tree | Ruleset, rows: Positions) -> Tree | Ruleset:
        return self._tree(body, rows) if isinstance(body, Tree) else self._ruleset(body, rows)

    def _committee(self, committee: Committee, rows: Positions) -> Committee:
        if committee.mode == "vote":
            progress.log.warning("all members are counted on the same weights; to boost again, use `train`")
        return replace(committee, members=tuple(self._member(part, rows) for part in committee.members))

    def _counts(self, rows: Positions, weights: Floats) -> Counts:
        return tuple(map(rounded, np.bincount(self.labels[rows], weights, self.class_count or 1).tolist()))

    def _mean(self, part: Leaf | Rule, rows: Positions, weights: Floats) -> float:
        if self.class_count or part.override or not weights.any():
            return part.answer
        return significant(float(np.average(self.dataset.answers[rows], weights=weights)))

    def _leaf(self, leaf: Leaf, rows: Positions, weights: Floats) -> Leaf:
        leaf = replace(leaf, override=leaf.override or leaf.counts is None)
        return replace(leaf, answer=self._mean(leaf, rows, weights), counts=self._counts(rows, weights))

    def fired(self, ruleset: Ruleset, rows: Positions) -> dict[int, Positions]:
        """The rows of each rule, by its position; after the last, those that are left."""
        alone = replace(self.model, body=replace(ruleset, otherwise=Leaf(0)))
        table = self.dataset.table if len(rows) == len(self.weights) else self.dataset.table.take(rows)
        found = [(rows[:0], rows[:0]), *((rows[at], lines) for _, at, lines, _ in arrivals(alone, table))]
        reached, lines = map(np.concatenate, zip(*found, strict=True))
        ends = np.bincount(lines, minlength=len(ruleset.rules) + 1).cumsum()
        return dict(enumerate(np.split(reached[np.argsort(lines, kind="stable")], ends[:-1])))

    def _ruleset(self, ruleset: Ruleset, rows: Positions) -> Ruleset:
        fired, totals = self.fired(ruleset, rows), self._counts(rows, self.weights[rows])
        rules = tuple(
            self._rule(rule, fired.get(at, rows[:0]), totals) for at, rule in enumerate(ruleset.rules)
        )
        left, otherwise = fired[len(rules)], ruleset.otherwise
        if not isinstance(otherwise, Leaf):
            otherwise = self._body(otherwise, left)
        elif ruleset.probabilities != "c50":  # R's figures make no use of the default's counts.
            otherwise = self._leaf(otherwise, left, self.weights[left])
        return replace(ruleset, rules=rules, otherwise=otherwise)

    def _rule(self, rule: Rule, rows: Positions, totals: Counts) -> Rule:
        by_hand = (rule.correct if self.class_count else rule.cover) is None
        rule, weights = replace(rule, override=rule.override or by_hand), self.weights[rows]
        cover = rounded(float(weights.sum()))
        if not self.class_count:
            return replace(rule, answer=self._mean(rule, rows, weights), cover=cover)
        correct, total = min(cover, self._counts(rows, weights)[int(rule.answer)]), totals[int(rule.answer)]
        lift = significant((correct + 1) / (cover + 2) * sum(totals) / total, 3) if total and cover else None
        return replace(rule, cover=cover, correct=correct, lift=lift)

    def _tree(self, tree: Tree, rows: Positions) -> Tree:
        nodes = [replace(node, counts=None) if isinstance(node, Split) else node for node in tree.nodes]
        for index, leaf, reached, weights in self.leaves(tree, rows):
            nodes[index] = self._leaf(leaf, reached, weights)
            self.emptied += not len(reached) and tree.weights[index] > 0 and not leaf.override
        result = replace(tree, nodes=tuple(nodes))
        if self.class_count:
            result = labelled_by_counts(result, self.model.costs)
            pairs = zip(tree.nodes, result.nodes, strict=True)
            self.relabelled += sum(
                isinstance(a, Leaf) and isinstance(b, Leaf) and a.answer != b.answer for a, b in pairs
            )
        return result

    def leaves(self, tree: Tree, rows: Positions) -> Iterator[tuple[int, Leaf, Positions, Floats]]:
        """Each leaf, with its rows and their weights. As in training, cuts are sharp, and gaps are
        shared out by where these rows' known values went."""
        pending = [(0, rows, self.weights[rows])]
        while pending:
            index, rows, weights = pending.pop()
            progress.report("counting", index / len(tree.nodes))
            if isinstance(split := tree.nodes[index], Leaf):
                yield index, split, rows, weights
                continue
            position = self.model.schema.positions[split.input]
            codes = self.dataset.table.columns[position][rows]
            taken = _branches_taken(split, self.model.schema.inputs[position], codes)
            order = np.argsort(taken, kind="stable")
            gaps, *groups = np.split(order, np.searchsorted(taken[order], np.arange(len(split.branches))))
            shares = self._gap_shares(tree, split, [float(weights[group].sum()) for group in groups])
            for branch, group, share in reversed(list(zip(split.branches, groups, shares, strict=True))):
                shared = gaps if share else gaps[:0]
                all_weights = np.concatenate([weights[group], weights[shared] * share])
                pending.append((branch.child, rows[np.concatenate([group, shared])], all_weights))

    def _gap_shares(self, tree: Tree, split: Split, known: list[float]) -> list[float]:
        weights = known if any(known) else [tree.weights[branch.child] for branch in split.branches]
        if self.model.missing == "heaviest" or not any(weights):
            heaviest = weights.index(max(weights))
            return [float(position == heaviest) for position in range(len(weights))]
        total = sum(weights)
        return [weight / total for weight in weights]


def _branches_taken(split: Split, input: Input, codes: Floats) -> Positions:
    sets = branch_values(split, input)
    gap_branch = next((position for position, values in enumerate(sets) if values.gap), _NO_BRANCH)
    spans = sorted((high, position) for position, values in enumerate(sets) for _, high in values.spans())
    # Branches leave no hole but the unseen category, which lies above them all and goes as a gap does.
    branches = np.array([*(position for _, position in spans), gap_branch], np.intp)
    return branches[np.searchsorted([high for high, _ in spans], codes)]
