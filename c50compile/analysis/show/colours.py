"""A colour for each class, and bars that show a mix of classes."""

import colorsys
from typing import NamedTuple

from c50compile.ir.trees import Counts

# Okabe and Ito's palette, which colour-blind readers can tell apart, without its black.
_PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9bb16")
_GOLDEN_TURN = 0.381966
_OTHERS = "#b8bec7"
_MOST_SEGMENTS = 6


class Segment(NamedTuple):
    colour: str
    start: float  # From 0 to 1.
    end: float


def class_colour(label: int) -> str:
    if label < len(_PALETTE):
        return _PALETTE[label]
    channels = colorsys.hls_to_rgb(label * _GOLDEN_TURN % 1, 0.38 + 0.12 * (label % 3), 0.55)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def class_bar(counts: Counts | None) -> list[Segment]:
    """The heaviest classes in their order, and then the rest as one."""
    if counts is None or not (total := sum(counts)):
        return []
    present = sorted((label for label, count in enumerate(counts) if count), key=lambda label: -counts[label])
    segments, end = [], 0.0
    for label in sorted(present[:_MOST_SEGMENTS]):
        segments.append(Segment(class_colour(label), end, end := end + counts[label] / total))
    return [*segments, Segment(_OTHERS, end, 1)] if len(present) > _MOST_SEGMENTS else segments
