"""Verification: run each target for real, and compare every answer with the reference evaluator's."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from c50compile import progress
from c50compile.bulk import in_bulk
from c50compile.data.table import Table
from c50compile.errors import C50Error, Unavailable
from c50compile.ir.model import Definition
from c50compile.ir.schema import Row, Schema, is_gap
from c50compile.language.printer import fingerprint
from c50compile.output import write_files
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Outputs, Plan
from c50compile.scoring.scorer import Scorer
from c50compile.targets.base import Answers, Backend
from c50compile.verify.compare import Judge
from c50compile.verify.probes import Place, Probes, make_probes
from c50compile.verify.results import Status, TargetResult, Verification
from c50compile.verify.subjects import Subject

Run = Callable[[Sequence[Row]], Answers]


@in_bulk()
def verify(
    model: Definition,
    subjects: Sequence[Backend | Subject],
    rows: Sequence[Row] = (),
    *,
    library: bool = True,
    most_probes: int | None = None,
) -> Verification:
    """Check each subject on `rows` and on probe rows. One without a file is emitted twice, with the
    prediction alone and with every output, since lowering treats the two differently."""
    probes, judge = make_probes(model, most_probes), Judge(model)
    prefix = _free_prefix(model.schema)
    choices = dict.fromkeys((Outputs(prefix=prefix), replace(available_outputs(model), prefix=prefix)))

    @cache
    def plans() -> list[Plan]:
        stamp = fingerprint(model)
        return [lower(model, outputs, stamp) for outputs in choices]

    results = []
    if library:
        runs = [partial(_run_library, plan) for plan in plans()]
        results.append(_check("library", runs, judge, rows, probes, list))
    for at, subject in enumerate(subjects):
        backend, file, sample = subject if isinstance(subject, Subject) else Subject(subject)
        progress.report(f"checking {backend.title}", at / len(subjects))
        with tempfile.TemporaryDirectory(prefix="c50compile-") as folder:
            try:
                paths = [file] if file else list(_emit(backend, plans(), Path(folder)))
            except C50Error as refusal:
                results.append(TargetResult(backend.title, Status.NOT_CHECKED, note=str(refusal)))
                continue
            runs = [partial(backend.run, path, model.schema) for path in paths]
            results.append(
                _check(backend.title, runs, judge, rows, probes, partial(_held, backend, model.schema))
            )
        if sample:
            results.append(_check_in_place(backend, file or plans()[-1], sample, judge))
    progress.report("checking", 1)
    return Verification(tuple(results), len(rows), len(probes.rows), probes.possible)


def _check_in_place(backend: Backend, source: Plan | Path, count: int, judge: Judge) -> TargetResult:
    title = f"{backend.title} on your table"
    try:
        rows, answers = backend.run_in_place(source, judge.model.schema, count)
    except C50Error as failure:
        return TargetResult(title, Status.NOT_CHECKED, note=str(failure))
    if not rows:
        return TargetResult(title, Status.NOT_CHECKED, note="the table has no rows")
    return _check(title, [lambda _: answers], judge, rows, Probes([], [], 0), list)


def _free_prefix(schema: Schema) -> str:
    """A prefix for the outputs that no column's name can collide with."""
    names = [input.name.casefold() for input in schema.inputs] + [schema.target.name.casefold()]
    if not any(name.startswith(("prediction", "p_", "probabilities", "reason", "label")) for name in names):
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


def _run_library(plan: Plan, rows: Sequence[Row]) -> Answers:
    answers, probabilities, reasons = Scorer(plan).score(Table.from_rows(plan.schema.inputs, rows))
    classes = plan.schema.target.classes
    return Answers(
        [classes[label] for label in answers.tolist()] if classes else answers.tolist(),
        None if probabilities is None else probabilities.tolist(),
        None if reasons is None else [plan.reasons[at] for at in reasons.tolist()],
        "Model.predict",
    )


def _held(backend: Backend, schema: Schema, rows: Sequence[Row]) -> list[Row]:
    if type(backend).held is Backend.held or not rows or not schema.inputs:
        return list(rows)
    columns = []
    for input, values in zip(schema.inputs, zip(*rows, strict=True), strict=True):
        held = {value: backend.held(input, value) for value in set(values) if value and not is_gap(value)}
        columns.append([held.get(value, value) if value else value for value in values])
    return list(zip(*columns, strict=True))


def _check(
    title: str,
    runs: Iterable[Run],
    judge: Judge,
    data: Sequence[Row],
    probes: Probes,
    hold: Callable[[Sequence[Row]], list[Row]],
) -> TargetResult:
    # A probe is only worth trying as the target can hold it. The user's rows count as they are.
    held_probes = hold(probes.rows)
    given, meant = [*hold(data), *held_probes], [*data, *held_probes]
    places: list[Place] = [*(None for _ in data), *probes.places]
    differing, difference, outputs, note = set[int](), None, {"prediction": True}, ""
    for run in runs:
        try:
            answers = run(given)
        except Unavailable as absence:
            return TargetResult(title, Status.NOT_CHECKED, note=str(absence))
        except C50Error as failure:
            return TargetResult(title, Status.DIFFERS, note=str(failure))
        if len(answers.predictions) != len(given):
            return TargetResult(
                title, Status.DIFFERS, note=f"{len(answers.predictions):,} answers for {len(given):,} rows"
            )
        wrong = judge.wrong_rows(judge.expected(meant), answers)
        if wrong and difference is None:
            first = wrong[0]
            where = f"data row {first + 1:,}" if first < len(data) else "probe row"
            if given[first] != meant[first]:
                where += ", which the target's input types cannot hold exactly"
            difference = judge.difference(where, meant, places, answers, wrong)
        differing.update(wrong)
        outputs |= {"probabilities": answers.probabilities is not None, "reason": answers.reasons is not None}
        note = note or answers.note
    compared = tuple(name for name, present in outputs.items() if present)
    status = Status.DIFFERS if differing else Status.AGREES
    return TargetResult(title, status, len(given), len(differing), compared, note, difference)
