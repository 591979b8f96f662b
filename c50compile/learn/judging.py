"""Pieces that several judges share."""

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.learn.entropy import x_lg_x
from c50compile.learn.growth import Offers
from c50compile.learn.nodes import NONE
from c50compile.learn.ranking import Ints
from c50compile.support.kernels import subkernel

TIE = 1e-9  # Merits that differ by a smaller share differ only by rounding.

_POWER_STEPS = 8
_MOST_LEVELS_LISTED = 256  # Listing more at every test would take nodes times levels, in memory and on disk.


def best_columns(merits: Floats, allowed: NDArray[np.bool_]) -> Ints:
    """By slot: the first of the allowed columns with the greatest merit, or NONE."""
    best = np.where(allowed, merits, -np.inf).max(axis=1, keepdims=True)
    leading = allowed & (merits >= best - TIE * np.abs(best))
    return np.where(leading.any(axis=1), leading.argmax(axis=1), NONE)


@subkernel
def offer_route(
    offers: Offers, slot: int, column: int, levels: Ints, branches: Ints, present: int, others: int
) -> None:
    """Send the levels that a node has, its gaps among them, down their branches, and the rest to `others`."""
    test, start = offers.tests[slot, column], offers.route_starts[column]
    size, routes = offers.route_starts[column + 1] - start, offers.routes
    known = present - (levels[present - 1] == size)
    test.cut, test.gap = NONE, branches[known] if known < present else NONE
    if size > _MOST_LEVELS_LISTED and 2 * known < size:
        for row in range(known):
            routes[slot, start + row], routes[slot, start + known + row] = levels[row], branches[row]
        routes[slot, start + 2 * known], test.short_length = others, 2 * known + 1
    else:
        for level in range(size):
            routes[slot, start + level] = others
        for row in range(known):
            routes[slot, start + levels[row]] = branches[row]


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
def place_on_main_axis(table: Floats, rows: int, classes: int, scratch: Floats, places: Floats) -> None:
    """Give each row its place along the direction in which the rows' class shares differ most.

    With many classes this puts alike levels side by side (Coppersmith, Hong and Hosking, 1999).
    `scratch` needs three rows.
    """
    mean, axis, next_axis = scratch[0], scratch[1], scratch[2]
    weight = 0.0
    for label in range(classes):
        mean[label], axis[label] = 0.0, np.sqrt(1.0 + label)  # Any start that is not level will do.
        for row in range(rows):
            mean[label] += table[row, label]
        weight += mean[label]
    for _ in range(_POWER_STEPS):
        centre = 0.0
        for label in range(classes):
            centre += axis[label] * mean[label] / weight
            next_axis[label] = 0.0
        for row in range(rows):
            size = along = 0.0
            for label in range(classes):
                size += table[row, label]
                along += table[row, label] * axis[label]
            places[row] = along / size - centre
            for label in range(classes):
                next_axis[label] += table[row, label] * places[row]
        longest = 1e-300
        for label in range(classes):
            longest = max(longest, abs(next_axis[label]))
        for label in range(classes):
            axis[label] = next_axis[label] / longest


@subkernel
def sort_rows(keys: Floats, rows: int, order: Ints) -> None:
    """List the rows by rising key. Shell's sort, which needs no room of its own."""
    stride = 1
    while stride < rows // 3:
        stride = 3 * stride + 1
    for row in range(rows):
        order[row] = row
    while stride:
        for end in range(stride, rows):
            row, at = order[end], end
            while at >= stride and keys[order[at - stride]] > keys[row]:
                order[at] = order[at - stride]
                at -= stride
            order[at] = row
        stride //= 3
