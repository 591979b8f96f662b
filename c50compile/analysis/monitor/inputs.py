"""Missing and unseen values, by input."""

import numpy as np

from c50compile.analysis.monitor.results import InputRates
from c50compile.analysis.monitor.stability import shift
from c50compile.analysis.scores.intervals import STRICT_Z, rate_interval
from c50compile.data.table import Dataset
from c50compile.ir.model import Definition
from c50compile.ir.size import used_inputs
from c50compile.support.phrasing import shown

_UNSEEN_ALLOWED = 0.05
_FEWEST_FOR_EMPTY = 200  # In fewer rows, a sparse input could be missing throughout by chance.


def input_rates(
    model: Definition, dataset: Dataset, baseline: Dataset | None, rows_before: float, max_psi: float
) -> tuple[tuple[InputRates, ...], list[str]]:
    """The rates of the inputs that the model needs, and any drift in them."""
    rates, findings, rows = [], [], dataset.row_count
    for at in (at for at in used_inputs(model) if at < len(model.schema.given)):
        input = model.schema.inputs[at]
        missing, unseen = _rates(dataset, at)
        was_missing, was_unseen = (None, 0.0) if baseline is None else _rates(baseline, at)
        rates.append(InputRates(input.name, missing, unseen if input.kind.has_levels else None, was_missing))
        # New levels turn up in any sample: at most as often as a level stood only once before (Good, 1953).
        usual = max(was_unseen, len(input.levels) / rows_before)
        if unseen and rate_interval(unseen, rows, STRICT_Z)[0] > usual + _UNSEEN_ALLOWED:
            findings.append(
                f"{shown(input.name)} has a category that the model never saw in {unseen:.1%} of rows."
            )
        if was_missing is None:
            if missing == 1 and rows >= _FEWEST_FOR_EMPTY:
                findings.append(f"{shown(input.name)} is missing in every row.")
        elif missing != was_missing:
            before, now = np.array([[was_missing, 1 - was_missing], [missing, 1 - missing]])
            if (moved := shift(before * rows_before, now * rows)) and moved.excess > max_psi:
                findings.append(
                    f"{shown(input.name)} is missing in {missing:.1%} of rows, and was in {was_missing:.1%}."
                )
    return tuple(rates), findings


def _rates(dataset: Dataset, at: int) -> tuple[float, float]:
    table, tally = dataset.table, dataset.tally
    if tally is not None:
        return tally.missing[at] / dataset.row_count, tally.unseen.get(at, 0) / dataset.row_count
    input, codes = table.inputs[at], table.columns[at]
    unseen = np.count_nonzero(codes == len(input.levels)) if input.kind.has_levels else 0
    missing = np.count_nonzero(np.isnan(codes)) if codes.dtype.kind == "f" else 0
    return int(missing) / table.row_count, int(unseen) / table.row_count
