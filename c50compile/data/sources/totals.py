"""Finding the rows of a sheet that are totals, subtotals or statistics of the others.

A label such as Total only makes a row suspect, since it is also a brand. Its numbers decide.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice, takewhile
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from c50compile.data import arrow
from c50compile.data.columns import Spelled
from c50compile.data.conventions import MISSING_WORDS
from c50compile.data.parsing.numbers import MARKS, number_in
from c50compile.data.table import Floats

Rows = NDArray[np.intp]

_WORDS = (
    "(?:sub|grand)?(?:totals?|totale|totales|totali|totalt|totaal|totaux)|eindtotaal|sum|summe|summa|suma|somme"
    "|soma|somma|gesamt|insgesamt|(?:zwischen|gesamt|end)summe|(?:gesamt|teil)?ergebnis|i alt|razem|ogółem"
    "|celkem|összesen|yhteensä|toplam|jumlah|итого|итог|всего|разом|σύνολο|المجموع|الإجمالي|합계|소계|총계"
)
_UNSPACED_WORDS = "合计|总计|小计|汇总|合計|総計|總計|小計|集計|รวม"
# Python and Arrow both read these patterns, and Arrow's \b knows only ASCII.
_LABEL = rf"(?:^|[\s(\[*_-])({_WORDS})(?:$|[\s:.)\]*_-])|({_UNSPACED_WORDS})"
_BARE_LABEL = rf"\W*(?:grand |sub-?|sous-)?(?:{_WORDS}|{_UNSPACED_WORDS})(?: g[eé]n[eé]ral)?\W*"
# Each gives the values that a row so labelled could hold under a column's numbers.
_STATISTICS: dict[str, Callable[[Floats], Any]] = {
    "average|avg|mean|mittelwert|durchschnitt|moyenne|promedio|m[eé]dia|среднее|平均": np.mean,
    r"sd|std|st(?:d|andard)?\W*dev(?:iation)?": lambda numbers: [numbers.std(), numbers.std(ddof=1)],
    "count|n|anzahl": len,
    "median": np.median,
    "min|minimum": np.min,
    "max|maximum": np.max,
}
_STATISTIC_LABEL = re.compile(rf"\W*(?:{'|'.join(f'({words})' for words in _STATISTICS)})\W*")

_SPANS = 2**16  # At most about so many stretches of rows are summed.
_MOST = 2 / 3
_FEW_ADDENDS, _MANY_ADDENDS = 3, 8  # A sum of so many could be chance; of so many, it could not.
_MOST_ROUNDING = 0.01  # The share by which a total may differ from the sum of its rounded parts.
_MOST_DECIMALS = 6
_LAST_ROWS, _COLUMNS_SCREENED = 8, 32


class TotalRows(NamedTuple):
    certain: list[int]
    doubtful: list[int]
    labelled: list[int]  # With a word such as Total and no more, whatever their numbers.


def is_total_label(cell: str) -> bool:
    return re.fullmatch(_BARE_LABEL, cell.lower()) is not None


def labelled_last_rows(ends: Sequence[Sequence[str]]) -> int:
    """How many of the last rows look like totals or statistics, going by their labels alone."""
    rows = list(zip(*ends, strict=True))[::-1]
    is_labelled = (
        any(map(is_total_label, row))
        or (any(map(_statistic, row)) and not _has_words(row, _statistic) and "" in row)
        for row in rows
    )
    return len(list(takewhile(bool, is_labelled)))


def find_totals(
    column: Callable[[int], pa.Array], ends: Sequence[Sequence[str]], row_count: int
) -> TotalRows:
    """`ends` has the first and last cells of each column. A whole `column` is read only if they give cause.

    So a table without totals costs next to nothing, and one with subtotals has some near an end.
    """
    footer = _statistics_under(ends, row_count)
    if not footer:
        return _sums(column, ends, row_count)
    body = np.delete(np.arange(row_count), list(footer))
    body_ends = [
        [cell for row, cell in enumerate(cells, row_count - len(cells)) if row not in footer]
        for cells in ends
    ]
    sums = _sums(lambda position: column(position).take(arrow.from_numpy(body)), body_ends, len(body))
    certain, doubtful, labelled = (body[rows].tolist() for rows in sums)
    table, left_out = _Table(column, len(ends), row_count), [*footer, *certain, *doubtful]
    verdicts = {row: table.judge_statistic(cells, row, left_out) for row, cells in footer.items()}
    if all(verdict is False for verdict in verdicts.values()):
        return _sums(column, ends, row_count)
    for row, verdict in verdicts.items():
        (certain if verdict else doubtful).append(row)
    return TotalRows(sorted(certain), sorted(doubtful), labelled)


def _statistic(cell: str) -> Callable[[Floats], Any] | None:
    label = _STATISTIC_LABEL.fullmatch(cell.lower())
    return [*_STATISTICS.values()][label.lastindex - 1] if label and label.lastindex else None


def _statistics_under(ends: Sequence[Sequence[str]], row_count: int) -> dict[int, Sequence[str]]:
    """The last rows that are labelled Mean, Max or the like, as no other row is. Totals may be among them."""
    footer: dict[int, Sequence[str]] = {}
    for back in range(1, min(len(ends[0]), row_count - _FEW_ADDENDS + 1)):
        cells = [column[-back] for column in ends]
        if any(column.count(column[-back]) == 1 and _statistic(column[-back]) for column in ends):
            footer[row_count - back] = cells
        elif not any(map(is_total_label, cells)):
            break
    return footer


def _sums(column: Callable[[int], pa.Array], ends: Sequence[Sequence[str]], row_count: int) -> TotalRows:
    labelled = [at for at, cells in enumerate(ends) if _has_label(cells)]
    table, last_row = _Table(column, len(ends), row_count), row_count - 1
    suspects = (at for at, cells in enumerate(ends[:_COLUMNS_SCREENED]) if _may_end_in_sum(cells))
    if not (labelled or any(_addends(*table.row_and_others(at, last_row, [last_row])) for at in suspects)):
        return TotalRows([], [], [])
    labels = table.labels(labelled)
    certain, doubtful = table.judge_labelled(labels)
    if last_row not in certain:
        verdict = table.judge_last([cells[-1] for cells in ends], [*certain, last_row])
        certain += [last_row] * (verdict is True)
        doubtful = sorted({*doubtful, *[last_row] * (verdict is None)} - {*certain})
    return TotalRows(certain, doubtful, [row for row, label in labels.items() if is_total_label(label)])


def _has_label(cells: Sequence[str]) -> bool:
    text = "\n".join({*cells}).lower()
    is_figures = text.isascii() and not text.islower()  # It has no letters, which is quick to see.
    return not is_figures and re.search(_LABEL, text) is not None


def _has_words(cells: Sequence[str], is_label: Callable[[str], object]) -> bool:
    """Whether a row has any but its label, as a row of data would."""
    words = {cell.strip().lower() for cell in cells if np.isnan(_number(cell)) and not is_label(cell)}
    return bool(words - {*MISSING_WORDS, "all"})


def _number(cell: str) -> float:
    numbers = (number_in(cell.strip(), mark) for mark in MARKS)
    return next((number for number in numbers if number is not None), np.nan)


def _may_end_in_sum(cells: Sequence[str]) -> bool:
    room, addends = abs(_number(cells[-1])) / (1 - _MOST_ROUNDING), 0
    for cell in islice(filter(None, cells[-2::-1]), _LAST_ROWS - 1):
        if not room >= 0:
            break
        if (number := abs(_number(cell))) > 0:
            room, addends = room - number, addends + 1
    return addends >= _FEW_ADDENDS and room >= 0


class _Evidence(NamedTuple):
    """For each suspect row, how its numbers compare with those of the rows that it would sum up."""

    numbers: Rows
    sums: Rows  # How many of them are sums.
    summaries: Rows  # How many are sums, averages or counts.
    additions: Rows  # How many it took to reach those sums. With none, they only repeat one row.


class _Table:
    def __init__(self, column: Callable[[int], pa.Array], width: int, row_count: int) -> None:
        self._width, self._row_count = width, row_count
        self._column = cache(lambda position: Spelled(column(position), None).spelled())
        self._numbers = cache(self._parsed)

    def _parsed(self, position: int) -> Floats:
        """By the decimal mark that reads more cells; failing that, the one that leaves fewer fractions."""
        cells = self._column(position)
        readings = [cells.numerals().parsed(mark).codes for mark in MARKS]
        numbers = max(readings, key=lambda read: (np.isfinite(read).sum(), (np.floor(read) == read).sum()))
        return cells.spread(np.where(np.isfinite(numbers), numbers, np.nan))

    def row_and_others(self, position: int, row: int, left_out: list[int]) -> tuple[float, Floats]:
        """In one column: a row's number, and the numbers of the rows that are not left out."""
        numbers = self._numbers(position)
        others = np.delete(numbers, left_out)
        return numbers[row], others[~np.isnan(others)]

    def labels(self, positions: Sequence[int]) -> dict[int, str]:
        """The rows that have a word for totals in one of these columns, each with that cell."""
        labels: dict[int, str] = {}
        for position in positions:
            cells = self._column(position)
            is_label = arrow.to_numpy(pc.match_substring_regex(cells.array, _LABEL, ignore_case=True), False)
            rows = np.flatnonzero(cells.spread(is_label))
            found = cells.array.take(arrow.from_numpy(cells.positions()[rows]))
            labels |= zip(rows.tolist(), arrow.words(found), strict=True)
        return dict(sorted(labels.items()))

    def judge_labelled(self, labels: dict[int, str]) -> tuple[list[int], list[int]]:
        """The certain and the doubtful. A word that is on many rows must be borne out by most of them."""
        if not labels:
            return [], []
        rows = np.array(list(labels), np.intp)
        adds_up, has_added = np.zeros(len(rows), bool), np.zeros(len(rows), bool)
        for direction in (1, -1):  # Totals may stand under their rows, or over them.
            for found in self._evidence(rows, direction):
                is_strong = found.additions >= _MANY_ADDENDS - 1
                adds_up |= is_strong | ((found.sums > 0) & (found.summaries == found.numbers))
                has_added |= is_strong | ((found.additions > 0) & (2 * found.summaries >= found.numbers))
        by_word = defaultdict(list)
        for at, label in enumerate(labels.values()):
            word = re.search(_LABEL, label.lower())
            by_word[word and word.groups()].append(at)
        certain, doubtful = [], []
        for group in map(np.array, by_word.values()):
            if has_added[group].any() and (adds_up | has_added)[group].mean() > _MOST:
                certain += rows[group[adds_up[group]]].tolist()
                doubtful += rows[group[~adds_up[group]]].tolist()
        return sorted(certain), sorted(doubtful)

    def _evidence(self, rows: Rows, direction: int) -> list[_Evidence]:
        """For each span: back to the suspect before, to the one before that, and so on, and to the start."""
        rows = rows if direction > 0 else self._row_count - 1 - rows[::-1]
        order = np.arange(len(rows))
        steps = [*range(1, min(len(rows), max(2, _SPANS // len(rows)))), len(rows)]
        starts = np.array([np.where(order >= step, rows[np.maximum(order - step, 0)], 0) for step in steps])
        tally = np.zeros((4, *starts.shape), np.intp)
        for position in range(self._width):
            numbers = self._numbers(position)[::direction]
            if not np.isnan(numbers[rows]).all():
                tally += _compared(numbers, rows, starts)
        return [_Evidence(*tally[:, span, ::direction]) for span in range(len(steps))]

    def judge_last(self, cells: Sequence[str], left_out: list[int]) -> bool | None:
        """Whether the last row sums up all the others, whatever its label. None if that is in doubt."""
        row = self._row_count - 1
        is_labelled = any(map(is_total_label, cells))
        numbers = sums = strong_sums = outliers = 0
        for position, cell in enumerate(cells):
            if np.isnan(_number(cell)):
                continue
            own, others = self.row_and_others(position, row, left_out)
            numbers += 1
            if len(others) < _FEW_ADDENDS:
                continue
            largest = np.abs(others).max()
            # A total that is out of date is still far above its parts, or nearer to their sum.
            outliers += abs(own) > min(2 * largest, (largest + max(largest, abs(others.sum()))) / 2)
            addends = _addends(own, others)
            sums += addends >= _FEW_ADDENDS
            strong_sums += addends >= _MANY_ADDENDS
        if (is_labelled and strong_sums) or (sums == numbers and (strong_sums or sums > 1)):
            return True
        is_bare = is_labelled and not _has_words(cells, is_total_label)
        if is_bare and self._is_only_one_so_labelled(cells, is_total_label, row, left_out):
            return True if not numbers or sums == numbers else None if outliers else False
        return None if strong_sums else False

    def judge_statistic(self, cells: Sequence[str], row: int, left_out: list[int]) -> bool | None:
        """Whether a row holds the statistic that its label names. None if that is in doubt."""
        statistic = next(filter(None, map(_statistic, cells)))
        agree = []
        for position, cell in enumerate(cells):
            if not np.isnan(_number(cell)):
                own, others = self.row_and_others(position, row, left_out)
                agree.append(
                    len(others) > 1 and (np.abs(np.subtract(statistic(others), own)) <= _slack(own)).any()
                )
        if not (agree and all(agree) and self._is_only_one_so_labelled(cells, _statistic, row, left_out)):
            return False
        return None if _has_words(cells, _statistic) else True

    def _is_only_one_so_labelled(
        self, cells: Sequence[str], is_label: Callable[[str], object], row: int, left_out: list[int]
    ) -> bool:
        position = next(at for at, cell in enumerate(cells) if is_label(cell))
        codes = self._column(position).positions()
        return codes[row] not in np.delete(codes, left_out)


def _addends(own: float, others: Floats) -> int:
    """How many of the others add up to it. 0 if it is not their sum."""
    is_sum = abs(own) > np.abs(others).max(initial=0) and abs(own - others.sum()) <= _slack(own)
    return int(np.count_nonzero(others)) if is_sum else 0


def _compared(numbers: Floats, rows: Rows, starts: Rows) -> Rows:
    """One column's part of the evidence, as [field, span, row]."""
    own = numbers[rows]
    parts = numbers.copy()
    parts[rows] = np.nan

    def over_spans(values: NDArray[np.generic]) -> Floats:
        running = np.concatenate([[0], np.nancumsum(values, dtype=np.float64)])
        return running[rows] - running[starts]  # type: ignore[no-any-return]

    total, count, addends = over_spans(parts), over_spans(~np.isnan(parts)), over_spans(np.abs(parts) > 0)
    rounding = 2 * np.sqrt(count) * _half_unit(parts).min()
    slack = _slack(own)
    is_equal = (count > 0) & (
        np.abs(own - total) <= np.minimum(slack + rounding, _MOST_ROUNDING * np.abs(total))
    )
    is_sum = is_equal & (addends > 0)
    is_summary = is_equal | (own == count) | ((count > 0) & (np.abs(own * count - total) <= slack * count))
    # Numbers of both signs cancel, so their sum meets an ordinary row's number by chance.
    additions = np.where(2 * np.abs(total) > over_spans(np.abs(parts)), addends - 1, 1)
    return np.array(np.broadcast_arrays(~np.isnan(own), is_sum, is_summary, is_sum * additions), np.intp)


def _slack(numbers: Floats | float) -> Floats:
    """How far each may lie from the exact figure that it stands for."""
    return _half_unit(numbers) + 1e-9 * np.abs(numbers)


def _half_unit(numbers: Floats | float) -> Floats:
    """How far each may have been rounded, going by its last decimal."""
    decimals = sum(np.abs(np.round(numbers, digits) - numbers) > 0 for digits in range(_MOST_DECIMALS))
    return np.asarray(0.5 / 10.0**decimals)
