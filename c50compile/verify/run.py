"""Verification: run each target for real, and compare every answer with the reference evaluator's."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from c50compile.data.options import ReadOptions
from c50compile.data.reading import read_row_batches
from c50compile.data.table import Table
from c50compile.exchange.exporting import exported
from c50compile.ir.factors import has_factors
from c50compile.ir.model import Definition
from c50compile.ir.schema import Row, Schema
from c50compile.language.printer import fingerprint
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Outputs, Plan
from c50compile.scoring.scorer import Scorer
from c50compile.support import progress
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error
from c50compile.support.files import write_files
from c50compile.support.phrasing import counted, listed, shown
from c50compile.targets.base import Answers, Backend, Score
from c50compile.verify.answer_key import AnswerKey, outputs_in
from c50compile.verify.batches import CheckedRows, trial_rows
from c50compile.verify.formats.base import FormatRunner
from c50compile.verify.probes import make_probes
from c50compile.verify.results import Status, TargetResult, Verification
from c50compile.verify.sql.in_place import given_inputs
from c50compile.verify.sql.runner import SqlRunner, runnable
from c50compile.verify.subjects import Subject
from c50compile.verify.trial import try_target

_FACTORS = 3
_OUTPUT_NAMES = ("prediction", "p_", "probabilities", "reason", "label", "score", "decision", "factor")


def rows_in(
    data: Any, model: Definition, reading: ReadOptions, trimmed: Counter[str] | None = None
) -> Iterator[Row]:
    """Of a file or frame, if `data` is not None."""
    if data is not None:
        for batch in read_row_batches(
            data, model.schema, reading, tested=given_inputs(model), trimmed=trimmed
        ):
            yield from batch


def verify_data(
    model: Definition,
    subjects: Sequence[Backend | Subject],
    data: Any,
    reading: ReadOptions,
    *,
    library: bool = True,
    most_probes: int | None = None,
) -> Verification:
    """As `verify`, on the rows of a file or frame, if `data` is not None."""
    trimmed = Counter[str]()
    found = verify(
        model, subjects, rows_in(data, model, reading, trimmed), library=library, most_probes=most_probes
    )
    if not +trimmed or not any(result.title.startswith("sql") for result in found.results):
        return found
    cells = listed([f"{counted(count, 'cell')} of {shown(name)}" for name, count in (+trimmed).items()])
    caveat = (
        f"The library took the spaces off {cells}, and SQL was checked on the trimmed text. An engine that "
        "reads this file itself may keep them, and see unseen categories: TRIM those columns when loading it."
    )
    return replace(found, caveats=(caveat,))


@in_bulk()
def verify(
    model: Definition,
    subjects: Sequence[Backend | Subject],
    rows: Iterable[Row] = (),
    *,
    library: bool = True,
    most_probes: int | None = None,
) -> Verification:
    """Check each subject on `rows` and on probe rows. One without a file is emitted twice, with the
    prediction alone and with every output, since lowering treats the two differently."""
    later_rows = iter(rows)
    rows = chain(list(islice(later_rows, 1)), later_rows)  # A table that cannot be read is refused at once.
    prefix = _free_prefix(model.schema)
    full = lower(model, replace(available_outputs(model), prefix=prefix))
    probes, key = make_probes(model, full, most_probes), AnswerKey(model)

    factors = _FACTORS * has_factors(model)

    @cache
    def plans() -> list[Plan]:
        stamp, most = fingerprint(model), replace(full.outputs, factors=factors)
        fullest = lower(model, most, stamp) if factors else replace(full, fingerprint=stamp)
        has_more = most.probabilities or most.reason or factors
        return [lower(model, Outputs(prefix=prefix), stamp), fullest] if has_more else [fullest]

    results = []
    with trial_rows(key, rows, probes) as tried:
        if library:
            results.append(
                try_target("library", [partial(library_scorer, plan) for plan in plans()], key, tried)
            )
        for subject in subjects:
            backend, file, sample = subject if isinstance(subject, Subject) else Subject(subject)
            if isinstance(backend, FormatRunner):
                results.append(_check_format(backend, file, key, tried))
                continue
            backend = runnable(backend, model.schema)
            source = file or plans()
            if not file and isinstance(backend, SqlRunner) and backend.backend.form == "expression":
                source = [
                    lower(model, Outputs(decision=False, points=False), fingerprint(model))
                ]  # It has one value.
            if sample and isinstance(backend, SqlRunner):
                results += _check_for_table(backend, source, full, key, tried, sample)
            else:
                results.append(_check(backend, source, key, tried))
    progress.report("checking", 1)
    return Verification(tuple(results), tried.data_count, tried.probe_count, probes.possible)


def _check(
    backend: Backend, source: Sequence[Plan] | Path, key: AnswerKey, tried: CheckedRows
) -> TargetResult:
    with tempfile.TemporaryDirectory(prefix="c50compile-") as folder:
        try:
            paths = [source] if isinstance(source, Path) else list(_emit(backend, source, Path(folder)))
        except C50Error as refusal:
            return TargetResult(backend.title, Status.NOT_CHECKED, note=str(refusal))
        starts = [partial(backend.started, path, key.model.schema) for path in paths]
        wanted = () if isinstance(source, Path) else outputs_in(source[-1].outputs)
        return try_target(backend.title, starts, key, tried, backend, wanted)


def _check_format(
    runner: FormatRunner, file: Path | None, key: AnswerKey, tried: CheckedRows
) -> TargetResult:
    with tempfile.TemporaryDirectory(prefix="c50compile-") as folder:
        path = file or Path(folder) / f"model.{runner.format}"
        if file is None:
            try:
                write_files({path: exported(key.model, runner.format)})
            except C50Error as refusal:
                return TargetResult(runner.title, Status.NOT_CHECKED, note=str(refusal))
        runner = runner.for_file(file) if file else runner
        wanted = () if file else runner.wanted(key.model)
        return try_target(
            runner.title, [partial(runner.started, path, key.model)], key, tried, runner, wanted
        )


def _check_for_table(
    runner: SqlRunner,
    source: Sequence[Plan] | Path,
    plan: Plan,
    key: AnswerKey,
    tried: CheckedRows,
    sample: int,
) -> Iterator[TargetResult]:
    """On probes, and then on the table's own rows: a file, or else both the plain SQL and the fitted."""
    title, fullest = runner.title, source if isinstance(source, Path) else source[-1]
    if not isinstance(source, Path):
        yield _check(runner, source, key, tried)
        yield runner.check_in_place(fullest, key, sample, f"{title} on your table")
        title = title.replace(")", ", fitted)")
    try:
        runner = runner.fitted(plan)
    except C50Error as refusal:
        yield TargetResult(title, Status.NOT_CHECKED, note=str(refusal))
        if not isinstance(source, Path):
            return
    else:
        yield replace(_check(runner, source, key, tried), title=title)
    yield runner.check_in_place(fullest, key, sample, f"{title} on your table")


def _free_prefix(schema: Schema) -> str:
    """A prefix for the outputs that no column's name can collide with."""
    names = [input.name.casefold() for input in schema.inputs] + [schema.target.name.casefold()]
    if not any(name.startswith(_OUTPUT_NAMES) for name in names):
        return ""
    prefix = "out_"
    while any(name.startswith(prefix) for name in names):
        prefix += "x_"
    return prefix


def _emit(backend: Backend, plans: Sequence[Plan], folder: Path) -> Iterator[Path]:
    for number, plan in enumerate(plans):
        with progress.hushed():
            emitted = backend.emit(plan, f"model{backend.suffix}")
        files = {folder / str(number) / name: content for name, content in emitted.items()}
        write_files(files)
        yield next(iter(files))


@contextmanager
def library_scorer(plan: Plan) -> Iterator[Score]:
    scorer, classes = Scorer(plan), plan.schema.target.classes

    def score(rows: Sequence[Row]) -> Answers:
        scores = scorer.score(Table.from_rows(plan.schema.inputs, rows))
        decision = plan.decision or plan
        return Answers(
            _named(scores.answers, classes) if classes else scores.answers.tolist(),
            scores.probabilities,
            _named(scores.reasons, plan.reasons),
            "Model.predict",
            _named(scores.decisions, decision.schema.target.classes),
            _named(scores.decision_reasons, decision.reasons),
            _named(scores.factors, (*plan.factors, None)),
            None if scores.points is None else scores.points.tolist(),
        )

    yield score


def _named(positions: Any, names: Sequence[object]) -> Any:
    return None if positions is None else np.array(names, object)[positions].tolist()
