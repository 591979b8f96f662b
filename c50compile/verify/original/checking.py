"""Running probe rows through the library that a model was imported from."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial

import numpy as np

from c50compile.data.table import Floats
from c50compile.engines.engine import brief
from c50compile.ir.model import Committee, Definition
from c50compile.ir.schema import Input, Row, Value
from c50compile.ir.size import tests_by_input
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Tree
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Plan
from c50compile.support import progress
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error, Unavailable
from c50compile.targets.base import Answers, Narrowing
from c50compile.verify.answer_key import TASK, AnswerKey, Expected, Flags
from c50compile.verify.batches import trial_rows
from c50compile.verify.original.base import Origin, Original
from c50compile.verify.original.libraries import original_of
from c50compile.verify.probes import Probes, make_probes
from c50compile.verify.results import Status, TargetResult, Verification
from c50compile.verify.trial import try_target

_LARGEST = 1e30  # Most libraries refuse what is beyond float32, also after a pipeline has scaled it.
# At import there is time only for the probes of some of the trees.
_QUICK_NODES = 4_000
_QUICK_WALKS = 200_000
_QUICK_PROBES = (200, 2_000)


@in_bulk()
def verify_against(
    model: Definition, origin: Origin, rows: Iterator[Row], most_probes: int | None = None
) -> Verification:
    model = _score_of(model)
    return _verified(model, origin, rows, lambda: make_probes(model, _plan_of(model), most_probes))


@in_bulk()
def check_import(model: Definition, origin: Origin) -> None:
    """Refuse a model that is not its original. It is no fault if the library is not there to ask."""
    model = _score_of(model)
    verification = _verified(model, origin, iter(()), partial(_quick_probes, model))
    (result,) = verification.results
    if result.status is Status.DIFFERS:
        raise C50Error(
            f"the import is refused, since it would not give {result.title}'s answers; "
            f"please report this:\n{result.difference or result.note}"
        )
    if result.status is Status.AGREES:
        progress.log.info(f"agrees with {result.note} on {result.rows:,} probe rows")
    else:
        progress.log.info(f"not checked against its library: {result.note}")


def _score_of(model: Definition) -> Definition:
    """Without what a user may have added to choose a class or a decision."""
    return replace(model, threshold=None, costs=None, decide=None)


def _plan_of(model: Definition) -> Plan:
    return lower(model, available_outputs(model))


def _quick_probes(model: Definition) -> Probes:
    trees = [part for part in model.parts() if isinstance(part, Tree)]
    step, body = 1 + sum(len(tree.nodes) for tree in trees) // _QUICK_NODES, model.body
    if isinstance(body, Sum):
        body = replace(body, members=body.members[::step], margins=body.margins[::step])
    elif isinstance(body, Committee):
        body = replace(body, members=body.members[::step])
    fewer, most = replace(model, body=body), int(np.clip(_QUICK_WALKS // (len(trees) or 1), *_QUICK_PROBES))
    return make_probes(fewer, _plan_of(fewer), most, few=True)


def _verified(
    model: Definition, origin: Origin, rows: Iterator[Row], make: Callable[[], Probes]
) -> Verification:
    try:
        original = original_of(origin, model.schema)
        library = _Library(original, model)
    except Unavailable as absence:
        return Verification((TargetResult("its library", Status.NOT_CHECKED, note=str(absence)),), 0, 0, 0)
    probes, key = make(), _Lenient(model, original.tolerance)
    with trial_rows(key, rows, probes) as tried:
        result = try_target(original.title, [lambda: nullcontext(library.score)], key, tried, library)
    progress.report("checking", 1)
    return Verification((result,), tried.data_count, tried.probe_count, probes.possible)


class _Lenient(AnswerKey):
    """A library adds in floating point, so its class is uncertain where the margin is very small."""

    def __init__(self, model: Definition, tolerance: float) -> None:
        super().__init__(model)
        self.tolerance = tolerance

    def expected(self, rows: Sequence[Row], task: str = TASK) -> Expected:
        expected = super().expected(rows, task)
        if self.model.schema.target.is_regression and len(expected.predictions):
            typical = float(np.median(np.abs(expected.predictions.astype(np.float64))))
            self.noise = max(self.noise, self.tolerance * typical)
        return expected

    def mismatches(self, expected: Expected, answers: Answers) -> dict[str, Flags]:
        found = super().mismatches(expected, answers)
        if expected.probabilities.shape[1] > 1:
            second, first = np.sort(expected.probabilities, axis=1)[:, -2:].T
            found["prediction"] &= first - second > 2 * self.tolerance
        return found


class _Library:
    """The original as a target. Which values it refuses is found by trying them."""

    def __init__(self, original: Original, model: Definition) -> None:
        self._original, self._schema, self._tested = original, model.schema, tests_by_input(model)
        self._plain = tuple(input.decode(0.0) for input in model.schema.given)
        self._takes = cache(self._tried)
        self._scores([self._plain])

    def _scores(self, rows: Sequence[Row]) -> Floats:
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._original.scores(rows)
        except Unavailable:
            raise
        except Exception as error:  # Each library has errors of its own.
            raise Unavailable(f"{self._original.version} says: {brief(error)}") from None

    def _tried(self, changes: tuple[tuple[str, Value | None], ...]) -> bool:
        row = list(self._plain)
        for name, value in changes:
            row[self._schema.positions[name]] = value
        try:
            self._scores([tuple(row), self._plain])
        except Unavailable:
            return False
        return True

    def takes_missing(self, input: Input) -> bool:
        if input.name not in self._tested:
            return False
        return self._takes(tuple((name, None) for name in self._tested)) or self._takes(((input.name, None),))

    def narrowing(self, input: Input) -> Narrowing | None:
        if input.kind.is_floating:
            return lambda value: min(max(value, -_LARGEST), _LARGEST)
        if input.levels and not self._takes(((input.name, input.unseen_level),)):
            return lambda value: value if value in input.positions else input.levels[0]
        return None

    def score(self, rows: Sequence[Row]) -> Answers:
        scores, version, classes = self._scores(rows), self._original.version, self._schema.target.classes
        if scores.shape[1] != (len(classes) or 1):
            raise C50Error(f"{version} has {scores.shape[1]} outputs for a row; is it this model's original?")
        if not classes:
            return Answers(scores[:, 0].tolist(), note=version)
        return Answers([classes[at] for at in scores.argmax(axis=1)], scores, note=version)
