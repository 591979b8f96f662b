"""Rows to search among, where a proof was too costly."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence

import numpy as np

from c50compile.analysis.diff.sides import Side
from c50compile.data.derived import with_derived
from c50compile.data.table import Floats, Table
from c50compile.ir.schema import Input, Row, Schema
from c50compile.ir.values import ValueSet
from c50compile.regions.boxes import Box, example_code
from c50compile.verify.codes import CodePool
from c50compile.verify.operands import Derivation

_SEARCH_CELLS = 4_000_000
_SEARCH_ROWS = 60_000
_MOST_SEEDS = 300
_POINTS_ON_A_SLOPE = 64
_FOR_OPERANDS = (0.0, 1.0, 10.0, 1000.0)  # Edges to draw round, for one that no test cuts.


def joint_edges(old: Side, new: Side) -> dict[int, set[float]]:
    edges: dict[int, set[float]] = {}
    for side in (old, new):
        for at, values in set(side.plan.value_sets()):
            edges.setdefault(side.positions[at], set()).update(side.lifted(at, values).edges)
    return edges


def rounded_row(row: Row, joint: Schema, edges: Mapping[int, set[float]]) -> Row:
    """With numbers that are easier to read, on the same side of every cut. Operands stay as they are."""
    kept, values = set(joint.with_operands(range(len(joint.given), len(joint.inputs)))), list(row)
    for at in edges.keys() - kept:
        if isinstance(number := row[at], float):
            rising = sorted(edges[at])
            above = bisect_left(rising, number)
            cell = ValueSet(tuple(rising[max(above - 1, 0) : above + 1]), not above, False)
            values[at] = example_code(cell, joint.inputs[at])
    return tuple(values)


def random_rows(joint: Schema, cuts: Mapping[int, set[float]], seeds: Sequence[Box]) -> Table:
    """Rows on either side of the models' cuts, some with missing values. Most lie in one of the seeds."""
    inputs, edges, random = joint.inputs, dict(cuts), np.random.default_rng(0)
    for at in joint.with_operands(edges):
        edges.setdefault(at, set(_FOR_OPERANDS))
    boxes = [seeds[at] for at in random.permutation(len(seeds))[:_MOST_SEEDS]]
    boxes += [{}] * (1 + len(boxes) // 2)
    copies = max(1, min(_SEARCH_ROWS, _SEARCH_CELLS // (len(edges) + 1)) // len(boxes))
    count = copies * len(boxes)
    missing_rates = random.choice([0, 0, 0.1, 0.3, 0.7], count)
    columns: list[Floats] = [np.zeros(count)] * len(inputs)
    for position, own in sorted(edges.items()):
        pool = CodePool(inputs[position], own | _between(inputs[position], own, random), random)
        missing = random.random(count) < missing_rates
        columns[position] = codes = np.where(missing, np.nan, pool.ordinary(count))
        for number, box in enumerate(boxes):
            if (values := box.get(position)) is not None:
                rows = slice(number * copies, (number + 1) * copies)
                codes[rows] = np.where(
                    missing[rows] & values.has_missing, np.nan, pool.within(values, copies)
                )
    given = _steered(joint, columns, edges, random) if joint.derived else columns
    return Table(inputs, with_derived(inputs, given, count), count)


def _steered(
    joint: Schema, columns: list[Floats], edges: Mapping[int, set[float]], random: np.random.Generator
) -> list[Floats]:
    """The given inputs. In most rows an operand is changed, to bring one derived input to what was drawn."""
    block, count = np.array(columns[: len(joint.given)]), len(columns[0])
    derived = [at for at in sorted(edges) if at >= len(block)]
    chosen = random.integers(len(derived) + 1, size=count)
    for number, at in enumerate(derived):
        derivation = Derivation(joint, joint.inputs[at].name, {at: at for at in range(len(joint.inputs))})
        if derivation.operands:
            choices = np.where(chosen == number, random.integers(len(derivation.operands), size=count), -1)
            derivation.steer(block, choices, columns[at], np.array(sorted(edges[at])))
    return list(block)


def _between(input: Input, edges: set[float], random: np.random.Generator) -> set[float]:
    """Points between the edges, where soft cuts make a difference."""
    finite = sorted(edge for edge in edges if abs(edge) < 1e300)
    if input.kind.is_discrete or len(finite) < 2:
        return set()
    points = np.interp(random.random(_POINTS_ON_A_SLOPE) * (len(finite) - 1), range(len(finite)), finite)
    return set((points if input.kind.is_floating else np.floor(points)).tolist())
