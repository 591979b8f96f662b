"""Trying one target on all the rows."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import chain
from typing import Protocol

import numpy as np

from c50compile.ir.schema import Input, Row, is_missing
from c50compile.support import progress
from c50compile.support.errors import C50Error, Unavailable
from c50compile.targets.base import Answers, Narrowing, Score
from c50compile.verify.answer_key import OUTPUTS, AnswerKey, OneOutput
from c50compile.verify.batches import CheckedRows, KeyedRows
from c50compile.verify.results import DifferingRow, Status, TargetResult

Start = Callable[[], AbstractContextManager[Score]]


class Limited(Protocol):
    """Something that cannot be given every value, as a `Backend` tells."""

    def narrowing(self, input: Input) -> Narrowing | None: ...

    def takes_missing(self, input: Input) -> bool: ...


def try_target(
    title: str,
    starts: Sequence[Start],
    key: AnswerKey,
    tried: CheckedRows,
    backend: Limited | None = None,
    wanted: Sequence[str] = (),
) -> TargetResult:
    """Each of `starts` starts one form of the target. `backend` says which values it can be given.
    One form or another must have each of the `wanted` outputs."""
    trial = _TargetTrial(key, tried, backend)
    try:
        for number, start in enumerate(starts):
            with start() as score:
                for batch in chain([trial.first], tried.later()):
                    progress.report(f"checking {title}", (number + batch.start / len(tried)) / len(starts))
                    trial.compare(batch, score)
    except Unavailable as absence:
        return TargetResult(title, Status.NOT_CHECKED, note=str(absence))
    except C50Error as failure:
        return TargetResult(title, Status.DIFFERS, note=str(failure))
    if absent := [name for name in wanted if name not in trial.compared]:
        return TargetResult(
            title, Status.DIFFERS, note=f"it was asked for these, and gave none: {', '.join(absent)}"
        )
    differing = int(np.count_nonzero(trial.differs))
    status = Status.DIFFERS if differing else Status.AGREES
    return TargetResult(title, status, len(tried), differing, trial.compared, trial.note, trial.difference)


class _TargetTrial:
    def __init__(self, key: AnswerKey, tried: CheckedRows, backend: Limited | None) -> None:
        self._key, self._tried = key, tried
        inputs = key.model.schema.given
        self._narrowings = [backend.narrowing(input) for input in inputs] if backend else []
        # What a probe has in place of a missing value, at each input that the target needs a value for.
        self._stand_ins = {
            at: input.decode(0.0)
            for at, input in enumerate(inputs)
            if backend and not backend.takes_missing(input)
        }
        self.first = self._with_probes_held(tried.first)
        self.differs = np.zeros(len(tried), np.bool_)
        self.difference: DifferingRow | None = None
        self.compared: tuple[str, ...] = ()
        self.note = ""

    def _with_probes_held(self, batch: KeyedRows) -> KeyedRows:
        """A probe is only worth trying as the target can hold it. The user's rows count as they are."""
        count = batch.data_count
        rows = batch.rows[:count] + self._as_held(self._completed(batch.rows[count:]))
        if not (changed := [at for at in range(count, len(rows)) if rows[at] != batch.rows[at]]):
            return batch
        self._key.revise(expected := batch.expected.copy(), rows, changed)
        return replace(batch, rows=rows, expected=expected)

    def _completed(self, rows: list[Row]) -> list[Row]:
        if not self._stand_ins:
            return rows
        return [
            tuple(
                self._stand_ins.get(at, value) if is_missing(value) else value for at, value in enumerate(row)
            )
            for row in rows
        ]

    def _as_held(self, rows: list[Row]) -> list[Row]:
        if not rows or not any(self._narrowings):
            return rows
        columns = [
            values if narrow is None else [value if is_missing(value) else narrow(value) for value in values]
            for narrow, values in zip(self._narrowings, zip(*rows, strict=True), strict=True)
        ]
        return list(zip(*columns, strict=True))

    def compare(self, batch: KeyedRows, score: Score) -> None:
        given = self._as_held(batch.rows[: batch.data_count]) + batch.rows[batch.data_count :]
        answers = score(given)
        if len(answers.predictions) != len(given):
            raise C50Error(f"{len(answers.predictions):,} answers for {len(given):,} rows")
        if wrong := self._key.wrong_rows(batch.expected, answers):
            # Probes are counted after all of the user's rows.
            numbers = np.array(wrong)
            offsets = np.where(
                numbers < batch.data_count, batch.start, self._tried.data_count - batch.data_count
            )
            self.differs[numbers + offsets] = True
            self.difference = self.difference or self._difference(batch, given, answers, wrong)
        given_outputs = {name for name, field in OUTPUTS.items() if getattr(answers, field) is not None}
        self.compared = tuple(name for name in OUTPUTS if name in given_outputs or name in self.compared)
        if isinstance(answers, OneOutput):
            self.compared = (answers.name,)
        self.note = self.note or answers.note

    def _difference(
        self, batch: KeyedRows, given: list[Row], answers: Answers, wrong: list[int]
    ) -> DifferingRow:
        first = wrong[0]
        where = f"data row {batch.start + first + 1:,}" if first < batch.data_count else "probe row"
        if given[first] != batch.rows[first]:
            where += ", which the target's input types cannot hold exactly"
        places = [*[None] * batch.data_count, *batch.probed]
        return self._key.difference(where, batch.rows, places, answers, wrong)
