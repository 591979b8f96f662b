"""Putting the levels of a nominal column in an order, so that a cut of the list can stand for a subset."""

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import Ints
from c50compile.support.kernels import subkernel

_POWER_STEPS = 8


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
