"""Entropy inside kernels. The *mass* of some weights is their entropy in bits times their sum."""

from typing import NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import Records
from c50compile.support.kernels import bits_of, signed, subkernel

# Logarithms are most of a splitter's work. The top bits of a number's fraction pick a row of this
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
    known: float  # The weight of the rows that have a value,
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
    """The entropy of the branches, with missing values as one more. `terms` sums x lg x of their weights."""
    return (x_lg_x(node.weight) - x_lg_x(node.weight - node.known) - terms) / node.weight


@subkernel
def information_gain(table: Floats, rows: int, totals: Floats, classes: int) -> tuple[float, float]:
    """The bits gained by a branch for each row of a table, and the weight of the lightest."""
    weight, bits, lightest = 0.0, 0.0, np.inf
    for label in range(classes):
        weight += totals[label]
        bits -= x_lg_x(totals[label])
    for row in range(rows):
        size = 0.0
        for label in range(classes):
            size += table[row, label]
            bits += x_lg_x(table[row, label])
        bits -= x_lg_x(size)
        lightest = min(lightest, size)
    return (bits + x_lg_x(weight)) / weight, lightest


@subkernel
def best_cut(
    histogram: Records, known: int, classes: int, least: float, room: Floats
) -> tuple[int, int, float, float]:
    """Of the cuts with `least` weight on each side, the lowest among those that leave the least mass.

    `room` has four rows, and the first holds the totals of the `known` cells. Gives how many cuts there
    were, and for the best the last cell below it, the weight below it and the mass of both sides.
    """
    totals, below, terms, below_best = room[0], room[1], room[2], room[3]
    least_below, least_above = least - 1e-5, least - 1e-9
    total = term_sum = 0.0
    for label in range(classes):
        below[label] = below_best[label] = 0.0
        terms[label] = x_lg_x(totals[label])
        term_sum += terms[label]
        total += totals[label]
    cuts, best, best_weight, best_mass, weight = 0, 0, 0.0, np.inf, 0.0
    replayed = signed(0)
    for cell in range(known - 1):
        label, amount = histogram[cell].label, histogram[cell].amount
        weight += amount
        if total - weight < least_above:
            break
        low = below[label] + amount
        below[label] = low
        term = x_lg_x(low) + x_lg_x(totals[label] - low)
        term_sum += term - terms[label]
        terms[label] = term
        if histogram[cell].rank != histogram[np.uint64(cell + 1)].rank and weight >= least_below:
            cuts += 1
            mass = x_lg_x(weight) + x_lg_x(total - weight) - term_sum
            if mass > best_mass * (1 + _SINGLE_PRECISION):
                continue
            saving = best_mass - mass
            if saving < mass * _SINGLE_PRECISION:
                # C5.0 takes the amounts in single precision, which decides between cuts as close as these.
                while replayed <= best:
                    below_best[histogram[replayed].label] += histogram[replayed].amount
                    replayed += 1
                saving = _rounded_mass(below_best, totals, classes) - _rounded_mass(below, totals, classes)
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
