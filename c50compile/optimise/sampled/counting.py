"""Giving a model that was learned on samples the counts of the whole table, in one pass."""

from collections.abc import Callable, Iterator
from dataclasses import replace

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
    with progress.hushed():
        counter = _EngineRecount(model, table, options)
        assert counter.dataset.tally is not None
        return made_monotone(counter.result()), counter.dataset.tally


class _EngineRecount(Recount):
    """The dataset's rows are the engine's groups: by class, and by leaf or by the first rule that holds.
    Where a row can count for several rules or trees, the engine adds up each in a column of its own."""

    def __init__(self, model: Definition, table: StoredTable, options: ReadOptions) -> None:
        tallier = Tallier(table, model.schema, used_inputs(model), options)
        select, readers, routing = tallier.select, tallier.readers, unblended(model)
        body, keys, conditions = routing.body, [], []
        if isinstance(body, Tree):
            keys = [select.leaf(routing, body, readers)]
        elif isinstance(body, Sum):
            for tree in body.members:
                way = select.named(select.leaf(routing, tree, readers))
                conditions += [f"{way} = {at}" for at, _ in _leaves(tree)]
        else:
            assert isinstance(body, Ruleset) and isinstance(body.otherwise, Leaf)
            predicates = (predicate_of(rule.condition, model.schema) for rule in body.rules)
            tests = ["1 = 0" if each is None else condition(each, readers) for each in predicates]
            keys = [case([(test, str(at)) for at, test in enumerate(tests)], str(len(tests)))]
            conditions = tests if body.mode == "vote" else []
        counted = tallier.count(keys, conditions=conditions, with_inputs=False)
        super().__init__(model, counted.dataset)
        assert counted.dataset.weights is not None
        self._sums = iter([own * (self.weights / counted.dataset.weights) for own in counted.sums])
        self._keys = np.array(counted.keys[0].to_pylist() if keys else [], np.intp)
        self.descent = _KnownDescent(model, self._arrivals)

    def _arrivals(self, line: int) -> Rows:
        """Sums are asked for in the order in which they were written."""
        if (weights := next(self._sums, None)) is not None:
            return np.arange(len(weights)), weights
        rows = np.flatnonzero(self._keys == line)
        return rows, self.weights[rows]

    def covers(self, ruleset: Ruleset, rows: Positions) -> tuple[Floats, Floats, Positions]:
        covers, sums = np.zeros((2, len(ruleset.rules)))
        for line, rule in enumerate(ruleset.rules):
            reached, weights = self._arrivals(line)
            truths = self.dataset.answers[reached]
            covers[line] = weights.sum()
            sums[line] = weights @ (truths == rule.answer if self.class_count else truths)
        return covers, sums, np.flatnonzero(self._keys == len(ruleset.rules))


class _KnownDescent(Descent):
    def __init__(self, model: Definition, arrivals: Callable[[int], Rows]) -> None:
        self.schema, self._arrivals = model.schema, arrivals

    def leaves(self, tree: Tree, rows: Rows) -> Iterator[tuple[int, Leaf, Rows]]:
        return ((at, leaf, self._arrivals(at)) for at, leaf in _leaves(tree))


def _leaves(tree: Tree) -> list[tuple[int, Leaf]]:
    return [(at, node) for at, node in enumerate(tree.nodes) if isinstance(node, Leaf)]


def unblended(model: Definition) -> Definition:
    """It takes every row to one leaf."""
    body = model.body
    if isinstance(body, Tree):
        nodes = (replace(node, soft=None) if isinstance(node, Split) else node for node in body.nodes)
        body = replace(body, nodes=tuple(nodes))
    return replace(model, body=body, missing="heaviest")
