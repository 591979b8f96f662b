"""Giving a model that was learned on samples the counts of the whole table."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from c50compile.data.options import ReadOptions
from c50compile.data.table import Floats, Tally
from c50compile.engines.stored import StoredTable
from c50compile.engines.tallying import Tallier
from c50compile.ir.model import Committee, Definition, Ruleset
from c50compile.ir.size import used_inputs
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Split, Tree
from c50compile.learn.monotone import made_monotone
from c50compile.optimise.refit.counting import Recount
from c50compile.optimise.refit.descent import Descent, Rows
from c50compile.plan.predicates import predicate_of
from c50compile.scoring.lookup import Positions
from c50compile.support import progress
from c50compile.targets.sql.conditions import condition
from c50compile.targets.sql.layout import case

_COLUMNS_AT_ONCE = 500  # Oracle allows a query 1,000 columns, and PostgreSQL 1,664.
_MOST_PASSES = 3


def counted_exactly(model: Definition, table: StoredTable, options: ReadOptions) -> tuple[Definition, Tally]:
    """With the tally of the rows. Boosting's later members keep their counts, which are of
    boosting's own weights. A row that meets a missing value is counted down the heaviest branch."""
    body = model.body
    if isinstance(body, Committee):
        first, tally = counted_exactly(replace(model, body=body.members[0]), table, options)
        assert isinstance(first.body, Tree | Ruleset)
        return replace(model, body=replace(body, members=(first.body, *body.members[1:]))), tally
    if model.monotone and isinstance(body, Tree):  # Its leaves are put in order again, on their new counts.
        nodes = (replace(n, probabilities=None) if isinstance(n, Leaf) else n for n in body.nodes)
        model = replace(model, body=replace(body, nodes=tuple(nodes)))
    for _ in range(_MOST_PASSES):
        with progress.hushed():
            counter = _EngineRecount(model, table, options)
            before, model = model, counter.result()
        assert counter.dataset.tally is not None
        tally = counter.dataset.tally
        # New counts can make another branch the heaviest, and so send the missing values another way.
        if _heaviest(before, tally) == _heaviest(model, tally):
            break
    return made_monotone(model), tally


def _heaviest(model: Definition, tally: Tally) -> list[int]:
    """The branch of each test whose input is missing or unseen in some rows."""
    if not isinstance(tree := model.body, Tree):
        return []
    inputs = model.schema.inputs
    lacking = {inputs[at].name for at, rows in tally.missing.items() if rows or tally.unseen.get(at)}
    splits = (node for node in tree.nodes if isinstance(node, Split) and node.input in lacking)
    return [int(np.argmax([tree.weights[branch.child] for branch in split.branches])) for split in splits]


class _EngineRecount(Recount):
    """The dataset's rows are the engine's groups: by class, and by leaf or by the first rule that holds."""

    def __init__(self, model: Definition, table: StoredTable, options: ReadOptions) -> None:
        body, self._table, self._reading = model.body, table, options
        tallier = Tallier(table, model.schema, used_inputs(model), options)
        counted = tallier.count(_keys(model, tallier), with_inputs=False)
        super().__init__(model, counted.dataset)
        self._keys = np.array(counted.keys[0].to_pylist() if counted.keys else [], np.intp)
        self.descent = _KnownDescent(self._arrivals)
        overlaps = isinstance(body, Sum) or (isinstance(body, Ruleset) and body.mode == "vote")
        self._overlapping = self._counted_apart() if overlaps else None

    def _arrivals(self, line: int) -> Rows:
        if self._overlapping is not None:
            return next(self._overlapping)
        rows = np.flatnonzero(self._keys == line)
        return rows, self.weights[rows]

    def _counted_apart(self) -> Iterator[Rows]:
        """Where a row can count for several rules or trees, the engine adds up each in a column of its own.
        They come in the model's order, each as one row of each class with the weight of them all."""
        assert self.dataset.weights is not None
        labels, rows = np.unique(self.labels, return_index=True)
        factors = self.weights[rows] / self.dataset.weights[rows]
        for start in count(0, _COLUMNS_AT_ONCE):
            tallier = Tallier(self._table, self.model.schema, used_inputs(self.model), self._reading)
            conditions = _conditions(self.model, tallier)[start : start + _COLUMNS_AT_ONCE]
            counted = tallier.count([], conditions=conditions, with_inputs=False)
            is_of_class = labels[:, None] == counted.dataset.answers
            yield from ((rows, factors * (is_of_class @ sums)) for sums in counted.sums)

    def covers(self, ruleset: Ruleset, rows: Positions) -> tuple[Floats, Floats, Positions]:
        covers, sums = np.zeros((2, len(ruleset.rules)))
        for line, rule in enumerate(ruleset.rules):
            reached, weights = self._arrivals(line)
            truths = self.dataset.answers[reached]
            covers[line] = weights.sum()
            sums[line] = weights @ (truths == rule.answer if self.class_count else truths)
        return covers, sums, np.flatnonzero(self._keys == len(ruleset.rules))


class _KnownDescent(Descent):
    def __init__(self, arrivals: Callable[[int], Rows]) -> None:
        self._arrivals = arrivals

    def leaves(self, tree: Tree, rows: Rows) -> Iterator[tuple[int, Leaf, Rows]]:
        return ((at, leaf, self._arrivals(at)) for at, leaf in _leaves(tree))


def _keys(model: Definition, tallier: Tallier) -> list[str]:
    """The leaf, or the first rule that holds."""
    routing = unblended(model)
    if isinstance(routing.body, Tree):
        return [tallier.select.leaf(routing, routing.body, tallier.readers)]
    if isinstance(routing.body, Sum):
        return []
    tests = _conditions(model, tallier)
    return [case([(test, str(at)) for at, test in enumerate(tests)], str(len(tests)))]


def _conditions(model: Definition, tallier: Tallier) -> list[str]:
    """One for each rule, or for each leaf of a sum's trees."""
    routing, select, readers = unblended(model), tallier.select, tallier.readers
    if isinstance(body := routing.body, Sum):
        ways = [(select.named(select.leaf(routing, tree, readers)), tree) for tree in body.members]
        return [f"{way} = {at}" for way, tree in ways for at, _ in _leaves(tree)]
    assert isinstance(body, Ruleset) and isinstance(body.otherwise, Leaf)
    predicates = (predicate_of(rule.condition, model.schema) for rule in body.rules)
    return ["1 = 0" if each is None else condition(each, readers) for each in predicates]


def _leaves(tree: Tree) -> list[tuple[int, Leaf]]:
    return [(at, node) for at, node in enumerate(tree.nodes) if isinstance(node, Leaf)]


def unblended(model: Definition) -> Definition:
    """It takes every row to one leaf."""
    body = model.body
    if isinstance(body, Tree):
        nodes = (replace(node, soft=None) if isinstance(node, Split) else node for node in body.nodes)
        body = replace(body, nodes=tuple(nodes))
    return replace(model, body=body, missing="heaviest")
