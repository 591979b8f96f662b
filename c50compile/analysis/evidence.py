"""Each column in bins, with their weights of evidence and its information value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from c50compile.analysis.relevance import level_counts
from c50compile.data.table import Dataset, Floats
from c50compile.ir.conditions import Condition, IsMissing, one_of
from c50compile.ir.schema import Input, Kind
from c50compile.language.printer import condition_text
from c50compile.learn import measures
from c50compile.learn.binning.bins import CHIMERGE_MAX_BINS, Bins, chimerge_starts, find_bins
from c50compile.learn.options import DEFAULT_SIGNIFICANCE, Binning
from c50compile.learn.weights import row_weights
from c50compile.support.phrasing import printable, shortened
from c50compile.support.text_tables import aligned

_MOST_CLASSES_SHOWN = 8
_FEWEST_EXPECTED = 5  # A level that should have fewer events, or fewer other rows, has no rate to go by.


@dataclass(frozen=True, eq=False)
class BinnedColumn:
    name: str
    parting: dict[str, Any]  # The "cuts" of a numeric column, or each bin's "levels".
    conditions: Sequence[Condition]  # The last bin is that of the missing values.
    counts: Floats  # [bin, class]
    event: int | None

    @property
    def _sides(self) -> Floats:
        """[bin, (other rows, events)]"""
        assert self.event is not None
        events = self.counts[:, self.event]
        return np.column_stack([np.delete(self.counts, self.event, axis=1).sum(axis=1), events])

    @property
    def information_value(self) -> float | None:
        return None if self.event is None else measures.information_value(self._sides)

    def as_dict(self) -> dict[str, Any]:
        found = self.parting | {"counts": self.counts[:-1].tolist(), "missing": self.counts[-1].tolist()}
        if self.event is None:
            return found
        *known, missing = measures.weight_of_evidence(self._sides).tolist()
        return found | {"woe": known, "missing_woe": missing, "iv": self.information_value}

    def text(self, classes: Sequence[str]) -> str:
        def counts(numbers: Floats) -> list[str]:
            return [f"{number:,.10g}" for number in numbers.round(2)]

        rows, title = self.counts.sum(axis=1), self.name
        if "cuts" in self.parting:
            title += f": {', '.join(map(str, self.parting['cuts'])) or 'no cut'}"
        columns = [("bin", [shortened(condition_text(condition)) for condition in self.conditions])]
        if self.event is None:
            shown = classes if len(classes) <= _MOST_CLASSES_SHOWN else ()
            columns += [
                ("commonest", [classes[at] for at in self.counts.argmax(axis=1)]),
                ("rows", counts(rows)),
            ]
            columns += [(label, counts(self.counts[:, at])) for at, label in enumerate(shown)]
        else:
            title += f" (information value {self.information_value:.3f})"
            events = self._sides[:, 1]
            columns += [
                ("rows", counts(rows)),
                (classes[self.event], counts(events)),
                ("event rate", [f"{rate:.2%}" for rate in events / np.where(rows, rows, 1)]),
                ("WoE", [f"{weight:.3f}" for weight in measures.weight_of_evidence(self._sides)]),
            ]
        header, cells = zip(*columns, strict=True)
        lines = (line for line, size in zip(zip(*cells, strict=True), rows, strict=True) if size)
        return printable(title) + "\n" + aligned(header, lines, left=1 + (self.event is None))


def bin_columns(
    dataset: Dataset, method: Binning, significance: float | None, max_bins: int | None, event: int | None
) -> list[BinnedColumn]:
    """With an event, the most informative come first. Of two classes it is by default the rarer."""
    numeric, weights = (
        find_bins(dataset, method, significance=significance, max_bins=max_bins),
        row_weights(dataset),
    )
    totals = np.bincount(dataset.answers.astype(np.intp), weights, len(dataset.target.classes))
    rarest = len(totals) - 1 - int(totals[::-1].argmin())
    if event is None and len(totals) == 2:
        event = rarest
    if np.count_nonzero(totals) < 2 or (event is not None and not totals[event]):
        event = None
    # ChiMerge at a level of 1 merges only as many as it must.
    level = (significance or DEFAULT_SIGNIFICANCE) if method == "chimerge" else 1.0
    columns = []
    for input, codes in zip(dataset.table.inputs, dataset.table.columns, strict=True):
        if input.name in numeric:
            columns.append(_of_numbers(numeric[input.name], event))
            continue
        counts = level_counts(input, codes, dataset, weights)
        most, order_by = max_bins or CHIMERGE_MAX_BINS, rarest if event is None else event
        columns.append(
            _of_levels(input, counts, _grouped_levels(input, counts[:-1], order_by, level, most), event)
        )
    return sorted(columns, key=lambda column: -(column.information_value or 0))


def _of_numbers(bins: Bins, event: int | None) -> BinnedColumn:
    conditions = [*(bins.condition([bin]) for bin in range(len(bins.cuts) + 1)), IsMissing(bins.input.name)]
    return BinnedColumn(bins.input.name, {"cuts": bins.cuts}, conditions, bins.counts, event)


def _of_levels(input: Input, counts: Floats, groups: list[list[int]], event: int | None) -> BinnedColumn:
    levels: list[list[Any]] = [[input.decode(code) for code in group] for group in groups]
    conditions = [*(one_of(input.name, tuple(own)) for own in levels), IsMissing(input.name)]
    totals = np.array([*(counts[group].sum(axis=0) for group in groups), counts[-1]])
    return BinnedColumn(input.name, {"levels": levels}, conditions, totals, event)


def _grouped_levels(
    input: Input, counts: Floats, label: int, significance: float, most: int
) -> list[list[int]]:
    """Levels that have no order are lined up by their rate of one class. Then neighbours are merged."""
    rows = counts.sum(axis=1)
    groups = [[code] for code in np.flatnonzero(rows).tolist()]
    if input.kind is Kind.CATEGORY:
        if len(groups) > most:
            # Sorting many small levels by their own rates would find information in noise.
            rate = counts[:, label].sum() / rows.sum()
            is_small = rows * min(rate, 1 - rate) < _FEWEST_EXPECTED
            small = [code for (code,) in groups if is_small[code]]
            groups = [group for group in groups if not is_small[group[0]]] + [small] * bool(small)
        groups.sort(key=lambda group: counts[group, label].sum() / rows[group].sum())
    if not groups or (significance == 1 and len(groups) <= most):
        return groups
    starts = chimerge_starts(np.array([counts[group].sum(axis=0) for group in groups]), significance, most)
    runs = zip([0, *starts], [*starts, len(groups)], strict=True)
    return [sorted(code for group in groups[start:stop] for code in group) for start, stop in runs]
