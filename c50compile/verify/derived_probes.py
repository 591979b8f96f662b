"""Probes for derived inputs. No row holds one, so they are made of its operands."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from c50compile.data.table import Floats
from c50compile.verify.candidates import Candidates, ProbeGroup
from c50compile.verify.codes import neighbours
from c50compile.verify.operands import Derivation, divisors

_OTHER_BASES = 3  # For each cut: how a formula is rounded shows only with some operands.


def at_derived_cuts(
    candidates: Candidates, cuts: Sequence[ProbeGroup]
) -> tuple[list[ProbeGroup], list[ProbeGroup]]:
    """Rows on both sides of each cut, by each operand in turn; and rows near to those.
    A group's first code is the edge of its cut."""
    sides, beside = list[ProbeGroup](), list[ProbeGroup]()
    for slot, groups in _by_slot(cuts).items():
        derivation, edges = candidates.derived[slot], np.array([group.codes[0] for group in groups])
        for variant in range(1 + _OTHER_BASES):
            block = np.array([group.base for group in groups]).T
            if variant:
                block[derivation.operands] = candidates.ordinary(len(groups))[derivation.operands]
            for operand in derivation.operands:
                lows, highs = (codes.tolist() for codes in derivation.crossing(block, operand, edges))
                for base, group, low, high in zip(block.T, groups, lows, highs, strict=True):
                    if math.isnan(low):
                        continue
                    (beside if variant else sides).append(ProbeGroup(base, operand, (low, high), group.place))
                    if not variant:
                        near = neighbours(candidates.inputs[operand], min(low, high))
                        beside.append(ProbeGroup(base, operand, tuple(near), group.place))
    return sides, beside


def without_a_value(candidates: Candidates, tests: Sequence[ProbeGroup]) -> Iterator[ProbeGroup]:
    """At each test of a derived input: each operand missing, each divisor zero, and all operands zero or
    infinite, which makes NaN of many a formula."""
    schema = candidates.model.schema
    for slot, groups in _by_slot(tests).items():
        operands, block = candidates.derived[slot].operands, np.array([group.base for group in groups]).T
        blocks = [_with(block, [operand], math.nan) for operand in operands]
        floating = [operand for operand in operands if candidates.inputs[operand].kind.is_floating]
        blocks += [_with(block, operands, 0.0), _with(block, floating, math.inf)]
        for at in schema.with_operands([schema.positions[candidates.inputs[slot].name]]):
            for divisor in divisors(schema.inputs[at].formula or 0.0):
                derivation = Derivation(schema, divisor, candidates.slots)
                for operand in derivation.operands:
                    zeros, _ = derivation.crossing(block, operand, np.zeros(len(groups)))
                    blocks.append(_with(block, [operand], zeros))
        for changed in blocks:
            yield from (
                ProbeGroup(row, place=group.place) for row, group in zip(changed.T, groups, strict=True)
            )


def _by_slot(groups: Sequence[ProbeGroup]) -> dict[int, list[ProbeGroup]]:
    by_slot = defaultdict(list)
    for group in groups:
        assert group.slot is not None
        by_slot[group.slot].append(group)
    return by_slot


def _with(block: Floats, slots: Sequence[int], codes: float | Floats) -> Floats:
    changed = block.copy()
    changed[list(slots)] = codes
    return changed
