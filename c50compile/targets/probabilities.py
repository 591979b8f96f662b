"""Rows of probabilities in less room. Of many classes a leaf has few, and the rest only share the prior."""

from itertools import compress, count
from operator import truediv
from typing import NamedTuple

from c50compile.plan.plan import Plan, TreePlan

MOST_LISTED_CLASSES = 8  # Up to here, whole rows are about as short.
_ROUNDING = 1e-12


class SparseRow(NamedTuple):
    """A class's probability is its `own`, if it has one, or else `scale` times its prior."""

    scale: float
    own: tuple[tuple[int, float], ...]


def prior_of(plan: Plan) -> tuple[float, ...]:
    """All 0 if nothing is smoothed."""
    prior = plan.last.prior if isinstance(plan.last, TreePlan) else None
    return prior or (0.0,) * len(plan.schema.target.classes)


def sparse_row(row: tuple[float, ...], prior: tuple[float, ...]) -> SparseRow:
    scale = min(map(truediv, compress(row, prior), filter(None, prior)), default=0.0)
    bound = scale * (1 + _ROUNDING)
    own = [(label, share) for label, share, base in zip(count(), row, prior) if share > base * bound]
    return SparseRow(scale, tuple(own))
