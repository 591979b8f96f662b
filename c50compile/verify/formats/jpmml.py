"""Running PMML in JPMML."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from c50compile.exchange.markup import Element, read_xml
from c50compile.exchange.pmml.vocabulary import INVALID, NO_PREDICTION, PREDICTED, spelled
from c50compile.exchange.pmml.writing import has_probabilities, has_reason
from c50compile.ir.factors import has_factors, has_reason_codes
from c50compile.ir.model import DEFAULT_REASON, Definition, Ruleset
from c50compile.ir.reference import Reference
from c50compile.ir.schema import Input, Kind, Level, Row, is_missing, level_text
from c50compile.ir.trees import Leaf
from c50compile.support.errors import C50Error, Unavailable
from c50compile.targets.base import Answers, Narrowing, Score
from c50compile.verify.formats.base import Ask, FormatRunner, separate_program

_SCRIPT = """
import json, os, sys
replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # Whatever Java prints must stay out of the replies.
import jpmml_evaluator, pandas
for line in sys.stdin:
    request = json.loads(line)
    try:
        if "file" in request:
            evaluator = jpmml_evaluator.make_evaluator(request["file"], locatable=True)
            reply = {"version": jpmml_evaluator.__version__}
        else:
            results = evaluator.evaluateAll(pandas.DataFrame(request["columns"], dtype=object), parallelism=1)
            reply = {"columns": {name or "": results[name].tolist() for name in results}}
    except jpmml_evaluator.JavaError as error:
        reply = {"unavailable" if "Unsupported" in str(error) else "error": f"JPMML says: {error}"}
    print(json.dumps(reply, default=str), file=replies, flush=True)
"""
_ERRORS = "errors"  # The column that holds a row's exception.

Columns = dict[str, list[Any]]


def jpmml() -> AbstractContextManager[Ask]:
    return separate_program(_SCRIPT, "jpmml_evaluator", "jpmml-evaluator")


@dataclass
class JpmmlRunner(FormatRunner):
    format = "pmml"
    title = "pmml"
    running: Ask | None = None  # For many files in one Java machine.
    has_short_integers: bool = False  # Ours are written as doubles.

    def for_file(self, path: Path) -> "JpmmlRunner":
        return replace(self, has_short_integers=not _is_ours(read_xml(path)))

    def narrowing(self, input: Input) -> Narrowing | None:
        if input.kind is Kind.INTEGER and self.has_short_integers:
            return lambda value: max(-(2**31), min(value, 2**31 - 1))
        return None

    def wanted(self, model: Definition) -> tuple[str, ...]:
        outputs = {
            "prediction": True,
            "score": model.is_scorecard,
            "probabilities": has_probabilities(model),
            "reason": has_reason(model),
            "decision": model.decide,
            "decision reason": model.decide,
            "factors": has_reason_codes(model) or (model.is_scorecard and has_factors(model)),
        }
        return tuple(name for name, is_given in outputs.items() if is_given)

    @contextmanager
    def started(self, path: Path, model: Definition) -> Iterator[Score]:
        results = _Results(read_xml(path), model)  # It refuses entities before Java sees them.
        with nullcontext(self.running) if self.running else jpmml() as ask:
            note = f"jpmml-evaluator {ask({'file': str(path.resolve())})['version']}"

            def score(rows: Sequence[Row]) -> Answers:
                given = {
                    input.name: [_sent(row[at]) for row in rows]
                    for at, input in enumerate(model.schema.given)
                }
                return results.answers(ask({"columns": given})["columns"], rows, note)

            yield score


def _sent(value: Any) -> Any:
    return None if is_missing(value) else value.isoformat() if isinstance(value, date) else value


class _Results:
    """Finds a model's outputs among JPMML's. Another tool's reasons and decisions are not compared."""

    def __init__(self, root: Element, model: Definition) -> None:
        self._model, self._classes = model, model.schema.target.classes
        self._by_text = {level_text(label): label for label in self._classes}
        is_ours = _is_ours(root)
        outputs = [one for one in root.iter("OutputField") if one.get("isFinalResult") != "false"]
        self._ours = {one.get("name", "").rstrip("_"): one.get("name", "") for one in outputs if is_ours}
        self._probabilities = {
            self._label(one.get("value")): one.get("name", "")
            for one in outputs
            if one.get("feature") == "probability" and one.get("value") is not None
        }
        for label in self._classes:
            if name := self._ours.get(f"probability({level_text(label)})"):
                self._probabilities[label] = name
        self._names_outcome = model.decide is not None and model.decide.outcomes == (PREDICTED, NO_PREDICTION)

    def _label(self, value: Any) -> Level | None:
        if is_missing(value):
            return self._by_text.get(NO_PREDICTION)
        text = spelled(value)
        return self._by_text.get(text, self._by_text.get(text.removesuffix(".0"), text))

    def answers(self, columns: Columns, rows: Sequence[Row], note: str) -> Answers:
        errors = [error for error in columns.pop(_ERRORS, ()) if isinstance(error, str)]
        if unsupported := next((error for error in errors if "Unsupported" in error), None):
            raise Unavailable(f"JPMML says: {unsupported}")
        may_fail = not self._ours and (self._names_outcome or NO_PREDICTION in self._by_text)
        if errors and not may_fail:
            raise C50Error(f"JPMML says: {errors[0]}")
        columns = {name: [None if is_missing(one) else one for one in all] for name, all in columns.items()}
        ours = {name: columns.get(column) for name, column in self._ours.items()}
        target = next(iter(columns.values()), [None] * len(rows))
        decide = self._model.decide if "decision_reason" in ours else None
        given = (decide and ours.get("prediction" if self._classes else "score")) or target
        predictions: list[Any] = list(map(self._label, given)) if self._classes else list(given)
        probabilities = self._shares(columns, given)
        decisions = target if decide else None
        if self._names_outcome and not decide:
            decisions = self._outcomes(rows, given, predictions, probabilities)
        ranked = [column or [] for name, column in ours.items() if name.startswith("factor_")]
        return Answers(
            predictions,
            probabilities,
            _reasons(ours.get("reason"), self._model.body),
            note,
            decisions,
            _reasons(ours.get("decision_reason"), decide and decide.rules),
            list(zip(*ranked, strict=True)) or None,
            ours.get("score") if self._model.is_scorecard else None,
        )

    def _shares(self, columns: Columns, given: list[Any]) -> list[Sequence[float]] | None:
        """One class may have no output of its own, and gets what the others leave."""
        named = [
            columns.get(self._probabilities[label]) if label in self._probabilities else None
            for label in self._classes
        ]
        if not any(named) or named.count(None) > 1:
            return None
        rows: list[Sequence[float]] = []
        for at, answer in enumerate(given):
            shares = [0.0 if column is None or answer is None else column[at] for column in named]
            shares = [math.nan if share is None else share for share in shares]
            if None in named:
                shares[named.index(None)] = 1 - sum(shares)
            rows.append(shares)
        return rows

    def _outcomes(
        self,
        rows: Sequence[Row],
        given: list[Any],
        predictions: list[Any],
        probabilities: list[Sequence[float]] | None,
    ) -> list[str | None]:
        """Where JPMML has no prediction, only the decision is checked, and the stand-in is copied.
        JPMML overlooks an invalid value until it is tested, so its answer for such a row may stand too."""
        reference, outcomes = Reference(self._model), list[str | None]()
        for at, row in enumerate(rows):
            decision = reference.decision(row, own := reference.predict(row))
            is_invalid = decision is not None and decision.reason.startswith(INVALID)
            outcomes.append(NO_PREDICTION if given[at] is None or is_invalid else PREDICTED)
            if given[at] is None:
                predictions[at] = self._classes[int(own.answer)] if self._classes else own.answer
                if probabilities is not None:
                    probabilities[at] = own.probabilities
        return outcomes


def _is_ours(root: Element) -> bool:
    return any(one.get("name") == "c50compile" for one in root.iter("Application"))


def _reasons(ids: list[Any] | None, body: object) -> list[str | None] | None:
    """PMML's default has no id."""
    if ids is None or not (isinstance(body, Ruleset) and isinstance(body.otherwise, Leaf)):
        return ids
    return [body.otherwise.name or DEFAULT_REASON if id is None else id for id in ids]
