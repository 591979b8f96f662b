"""Where the rows of a table go in a model."""

from collections.abc import Callable, Container, Iterator, Mapping
from typing import NamedTuple, TypeGuard

import numpy as np

from c50compile.data.table import Floats, Table
from c50compile.ir.model import Definition, Ruleset
from c50compile.ir.size import tests_by_input
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Tree
from c50compile.plan.lower_trees import TreeLowering
from c50compile.plan.predicates import predicate_of
from c50compile.scoring.blocks import blocks
from c50compile.scoring.firing import RuleMasks
from c50compile.scoring.lookup import Positions, flattened, follow, has_tables
from c50compile.scoring.walk import Walk
from c50compile.support import progress

_SCRATCH = 32  # About how many numbers a row's arrivals take.


class Arrivals(NamedTuple):
    """Rows, rising, each with a line of one part that it ends at: a leaf, a rule that fires, or after
    the last rule, none. A row stands once for each of its lines. A first-match rule gets only the rows
    that it decides."""

    part: int  # Its position in `Definition.parts`.
    rows: Positions
    lines: Positions
    shares: Floats  # How much of the row.


def arrivals(model: Definition, table: Table, wanted: Container[int] | None = None) -> Iterator[Arrivals]:
    """In all parts or the `wanted` ones, a stretch of rows at a time. The arrays of one are good only
    until the next is asked for."""
    tested = [model.schema.positions[name] for name in tests_by_input(model)]
    slots = {input: slot for slot, input in enumerate(tested)}
    of_trees = model.for_terms if isinstance(model.last, Sum) else model
    followers = [
        (
            at,
            part,
            _through_tree(of_trees, part, slots)
            if isinstance(part, Tree)
            else _through_rules(model, part, slots),
        )
        for at, part in enumerate(model.parts())
        if wanted is None or at in wanted or _passes_rows_on(part)
    ]
    for stretch, block in blocks([table.columns[input] for input in tested], table.row_count, _SCRATCH):
        progress.report("following the rows", stretch.start / table.row_count)
        left = np.arange(block.shape[1])
        for at, part, through in followers:
            for rows, lines, shares in through(block, left):
                if wanted is None or at in wanted:
                    yield Arrivals(at, stretch.start + left[rows], lines, shares)
                if _passes_rows_on(part):
                    left = left[rows[lines == len(part.rules)]]
    progress.report("following the rows", 1)


def _passes_rows_on(part: Tree | Ruleset) -> TypeGuard[Ruleset]:
    return isinstance(part, Ruleset) and not isinstance(part.otherwise, Leaf)


# From a block and some of its rows to arrivals, whose rows are counted among those.
Follower = Callable[[Floats, Positions], Iterator[tuple[Positions, Positions, Floats]]]


def _through_tree(model: Definition, tree: Tree, slots: Mapping[int, int]) -> Follower:
    lowering = TreeLowering(model, tree)
    nodes = [
        None if isinstance(node, Leaf) else lowering.node(at, node) for at, node in enumerate(tree.nodes)
    ]
    walk = Walk(nodes, model.schema.inputs, slots)
    splits = {at: node for at, node in enumerate(nodes) if node is not None}
    if not splits:
        return walk.leaves
    # Most rows take one path, which a lookup finds faster. It ends the others at the root, which is no leaf.
    test_of = {at: test for test, at in enumerate(splits)}
    routes = [node.as_route_node(lambda child: test_of.get(child, ~child), ~0) for node in splits.values()]
    tests, steps = flattened(routes, model.schema.inputs, slots)
    tabled = has_tables(tests)

    def through(block: Floats, given: Positions) -> Iterator[tuple[Positions, Positions, Floats]]:
        leaves = follow(tests, steps, 0, block, tabled).take(given)
        if len(routed := np.flatnonzero(leaves)):
            yield routed, leaves.take(routed), np.ones(len(routed))
        blended = np.flatnonzero(leaves == 0)
        for rows, reached, shares in walk.leaves(block, given.take(blended)):
            yield blended.take(rows), reached, shares

    return through


def _through_rules(model: Definition, ruleset: Ruleset, slots: Mapping[int, int]) -> Follower:
    predicates = (predicate_of(rule.condition, model.schema) for rule in ruleset.rules)
    live = {line: predicate for line, predicate in enumerate(predicates) if predicate is not None}
    masks, live_lines = RuleMasks(list(live.values()), slots), np.array(list(live), np.intp)
    fired = masks.first_fired if ruleset.mode == "first" else masks.all_fired

    def through(block: Floats, given: Positions) -> Iterator[tuple[Positions, Positions, Floats]]:
        rows, rules = fired(block.take(given, axis=1))
        (uncovered,) = (np.bincount(rows, minlength=len(given)) == 0).nonzero()
        places = np.searchsorted(rows, uncovered)
        lines = np.insert(live_lines[rules], places, len(ruleset.rules))
        yield np.insert(rows, places, uncovered), lines, np.ones(len(lines))

    return through
