"""Where the rows of a table go in a model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile import progress
from c50compile.analysis.outline import Part
from c50compile.data.table import Floats, Table
from c50compile.ir.model import Ruleset
from c50compile.ir.schema import Kind
from c50compile.ir.trees import Leaf, Split, Tree
from c50compile.ir.values import ValueSet
from c50compile.plan.blending import BlendFork
from c50compile.plan.lower_trees import TreeLowering
from c50compile.plan.predicates import predicate_of
from c50compile.plan.rules import AllOf, AnyOf, Check

Positions = NDArray[np.intp]
Flags = NDArray[np.bool_]

_FEW_EDGES = 4  # Up to here, comparing with each beats a search.


class Visit(NamedTuple):
    """The rows that reach one line of a part: a node, a rule that fires, or a default."""

    part: Part
    line: int
    rows: Positions
    shares: Floats | None  # How much of each row; None where all arrive whole.


def visits(parts: Sequence[Part], table: Table) -> Iterator[Visit]:
    """`parts` are all those of a model. A first-match rule gets only the rows that it decides."""
    rows = np.arange(table.row_count)
    for done, part in enumerate(parts):
        progress.report("following the rows", done / len(parts))
        if isinstance(part.body, Tree):
            yield from _through_tree(part, part.body, table, rows)
            continue
        uncovered = np.ones(table.row_count, np.bool_)
        yield from _through_rules(part, part.body, table, rows, uncovered)
        if isinstance(part.body.otherwise, Leaf):
            yield Visit(part, len(part.body.rules), rows[uncovered[rows]], None)
        else:
            rows = rows[uncovered[rows]]
    progress.report("following the rows", 1)


def _through_rules(
    part: Part, ruleset: Ruleset, table: Table, rows: Positions, uncovered: Flags
) -> Iterator[Visit]:
    for line, rule in enumerate(ruleset.rules):
        if (predicate := predicate_of(rule.condition, part.model.schema)) is not None:
            fired = _satisfying(predicate, table, rows)
            if ruleset.mode == "first":
                fired = fired[uncovered[fired]]
            uncovered[fired] = False
            yield Visit(part, line, fired, None)


def _satisfying(predicate: Check | AllOf | AnyOf, table: Table, rows: Positions) -> Positions:
    if isinstance(predicate, Check):
        codes = table.columns[predicate.input]
        return rows.compress(inside(predicate.values, codes if len(rows) == len(codes) else codes.take(rows)))
    if isinstance(predicate, AnyOf):
        return np.unique(np.concatenate([_satisfying(option, table, rows) for option in predicate.parts]))
    for check in predicate.parts:
        rows = _satisfying(check, table, rows)
    return rows


def inside(values: ValueSet, codes: Floats) -> Flags:
    if len(values.edges) > _FEW_EDGES:
        inside = (np.searchsorted(values.edges, codes) & 1) != values.starts_inside
    else:
        inside = np.full(len(codes), values.starts_inside)
        for edge in values.edges:
            inside ^= codes > edge
    inside[np.isnan(codes)] = values.gap
    return np.asarray(inside)


def _through_tree(part: Part, tree: Tree, table: Table, rows: Positions) -> Iterator[Visit]:
    lowering, pending = TreeLowering(part.model, tree), [Visit(part, 0, rows, None)]
    while pending:
        yield (visit := pending.pop())
        if isinstance(split := tree.nodes[visit.line], Split):
            pending += (
                v for v in _through_fork(lowering.fork(visit.line, split), table, visit) if len(v.rows)
            )


def _through_fork(fork: BlendFork, table: Table, visit: Visit) -> Iterator[Visit]:
    part, _, rows, shares = visit
    codes = table.columns[fork.input].take(rows)
    takes = [inside(arm.values, codes) for arm in fork.arms]
    is_blended = ~np.any(takes, axis=0)
    if not is_blended.any():
        for arm, taken in zip(fork.arms, takes, strict=True):
            yield Visit(part, arm.child, rows.compress(taken), None if shares is None else shares[taken])
        return
    for position, (arm, taken) in enumerate(zip(fork.arms, takes, strict=True)):
        own = np.where(is_blended, arm.share, taken)
        if (soft := fork.soft) is not None:
            between = is_blended & ~np.isnan(codes)
            x = codes[between]
            if table.inputs[fork.input].kind is Kind.FLOAT32:
                x = x.astype(np.float32).astype(np.float64)
            low = np.where(
                x <= soft.cut, 1 - (x - soft.low) * soft.low_slope, (soft.high - x) * soft.high_slope
            )
            own[between] = 1 - low if position else low
        entered = own > 0
        yield Visit(part, arm.child, rows[entered], (own if shares is None else own * shares)[entered])
