"""Entropy inside kernels. The *mass* of some weights is their entropy in bits times their sum."""

from typing import NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.counting import Tally
from c50compile.support.kernels import bits_of, signed, subkernel

# Logarithms are most of the work of judging. The top bits of a number's fraction pick a row of this
# table, and a short series does the rest, without a branch or a call and to within 1e-14.
_TABLE_BITS = 9
_REST_BITS = 52 - _TABLE_BITS
_STEPS = 1 + np.arange(2**_TABLE_BITS) / 2**_TABLE_BITS
_TABLE = np.column_stack([np.log2(_STEPS) - 1023, 2.0**-52 / _STEPS])
_LG_E = float(np.log2(np.e))

_TIE = 1e-11  # Masses that differ by less, for each unit of weight, differ only by rounding.
_SINGLE_PRECISION = 2.0**-23


class NodeTotals(NamedTuple):
    """A node, as one column sees it."""

    classes: int
    weight: float
    known: float  # The weight without a gap,
    mass: float  # and its mass.


@subkernel
def lg(x: float) -> float:
    """The base-2 logarithm of a positive number. Zero gives a finite result."""
    bits = bits_of(x)
    row = (bits >> _REST_BITS) & (2**_TABLE_BITS - 1)
    r = (bits & (2**_REST_BITS - 1)) * _TABLE[row, 1]
    series = r * (_LG_E + r * (-_LG_E / 2 + r * (_LG_E / 3 + r * (-_LG_E / 4))))
    return float(((bits >> 52) & 0x7FF) + _TABLE[row, 0] + series)


@subkernel
def x_lg_x(x: float) -> float:
    return x * lg(x)


@subkernel
def weight_and_mass(amounts: Floats, classes: int) -> tuple[float, float]:
    """The amounts are taken in single precision, so tests that part the rows alike score exactly alike."""
    total = terms = 0.0
    for label in range(classes):
        amount = np.float64(np.float32(amounts[label]))
        total += amount
        terms += x_lg_x(amount)
    return total, x_lg_x(total) - terms


@subkernel
def split_info(node: NodeTotals, terms: float) -> float:
    """The entropy of a test's branches, with the gaps as one more. `terms` sums x lg x of their weights."""
    return (x_lg_x(node.weight) - x_lg_x(node.weight - node.known) - terms) / node.weight


@subkernel
def best_cut(
    tally: Tally, known: int, classes: int, least_below: float, least_above: float
) -> tuple[int, int, float, float]:
    """Of the cuts with enough weight on each side, the lowest among those that leave the least mass.

    `known` is from `set_gaps_aside`. Gives how many cuts there were, and for the best the last cell
    below it, the weight below it and the mass of both sides.
    """
    below, above, terms, below_best = tally.spare[0], tally.spare[1], tally.spare[2], tally.spare[3]
    total = term_sum = 0.0
    for label in range(classes):
        below[label], below_best[label], above[label] = 0.0, 0.0, tally.known[label]
        terms[label] = x_lg_x(above[label])
        term_sum += terms[label]
        total += above[label]
    cuts, best, best_weight, best_mass, weight = 0, 0, 0.0, np.inf, 0.0
    replayed = signed(0)
    for cell in range(known - 1):
        label, amount = tally.labels[cell], tally.amounts[cell]
        weight += amount
        if total - weight < least_above:
            break
        low = below[label] + amount
        below[label] = low
        term = x_lg_x(low) + x_lg_x(above[label] - low)
        term_sum += term - terms[label]
        terms[label] = term
        if tally.ranks[cell] != tally.ranks[cell + 1] and weight >= least_below:
            cuts += 1
            mass = x_lg_x(weight) + x_lg_x(total - weight) - term_sum
            if mass > best_mass * (1 + _SINGLE_PRECISION):
                continue
            saving = best_mass - mass
            if saving < mass * _SINGLE_PRECISION:
                # C5.0 takes the amounts in single precision, which decides between cuts as close as these.
                while replayed <= best:
                    below_best[tally.labels[replayed]] += tally.amounts[replayed]
                    replayed += 1
                saving = _rounded_mass(below_best, above, classes) - _rounded_mass(below, above, classes)
            if saving > _TIE * total:
                best, best_weight, best_mass = cell, weight, mass
    return cuts, best, best_weight, best_mass


@subkernel
def _rounded_mass(below: Floats, totals: Floats, classes: int) -> float:
    """The mass of both sides of a cut, from amounts in single precision."""
    low_weight = high_weight = terms = 0.0
    for label in range(classes):
        low, high = np.float64(np.float32(below[label])), np.float64(np.float32(totals[label] - below[label]))
        low_weight, high_weight = low_weight + low, high_weight + high
        terms += x_lg_x(low) + x_lg_x(high)
    return x_lg_x(low_weight) + x_lg_x(high_weight) - terms
