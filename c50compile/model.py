"""A model, and the ways to get one. Heavy parts load on first use. Pickles name this module."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

from c50compile.api.arguments import Data, PathLike, file_name, path_of, reading_of
from c50compile.api.emitting import emitter_for
from c50compile.api.options import DiffOptions, MonitorOptions, OutputOptions
from c50compile.api.signatures import takes_options
from c50compile.api.stored import has_table, labelled, monitored, stored, without_table
from c50compile.ir.model import Definition
from c50compile.ir.schema import Level
from c50compile.ir.size import headline, tests_by_input
from c50compile.language.printer import fingerprint, to_text
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs, Plan
from c50compile.support.errors import C50Error
from c50compile.support.files import one_command, write_files
from c50compile.support.options import options_of, taken_from
from c50compile.targets.base import Files

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from c50compile.analysis.check.results import Findings
    from c50compile.analysis.diff.results import Difference
    from c50compile.analysis.evaluation import Evaluation
    from c50compile.analysis.explain.explanation import Explanation
    from c50compile.analysis.monitor.results import Monitoring
    from c50compile.analysis.show.listing import Listing
    from c50compile.analysis.show.summary import Summary
    from c50compile.api import keywords
    from c50compile.data.table import Dataset
    from c50compile.scoring.predictor import Predictor
    from c50compile.verify.results import Verification

_LABELS = Outputs(decision=False, points=False)  # So the inputs that only a decision tests are not asked for.
_PROBABILITIES, _REASONS = replace(_LABELS, probabilities=True), replace(_LABELS, reason=True)
_POINTS, _DECISIONS = replace(_LABELS, points=True), replace(_LABELS, decision=True)
_DECISION_REASONS = replace(_DECISIONS, reason=True)


@takes_options
def train(data: Data = None, target: str | None = None, **options: Unpack[keywords.Train]) -> Model:
    """Learn a model that predicts the column `target`.

    `data` is a path, a pandas, Polars or Arrow table, a NumPy array or a dict of columns; or else a table
    that stays in its engine: a DuckDB relation, a Spark frame or a DB-API connection.
    """
    from c50compile.api import large

    return Model(large.train(data, target, options))


def load(path: PathLike) -> Model:
    """Read a .c50 file."""
    from c50compile.language.files import read_model

    return Model(read_model(path_of(path)), file_name(path))


def loads(text: str) -> Model:
    """Read the text of a .c50 file."""
    from c50compile.language.parser import parse

    return Model(parse(text))


def from_c50(path: PathLike, encoding: str = "utf-8", target: str | None = None) -> Model:
    """Import C5.0's .tree or .rules file, which has its .names and .costs beside it."""
    from c50compile.exchange.c50.model import read_c50_model

    return Model(read_c50_model(path_of(path), encoding, target))


def from_dmn(path: PathLike, target: str | None = None) -> Model:
    """Import a DMN decision table. `target` names the output, if the file has several."""
    from c50compile.exchange.tables.dmn_reading import read_dmn

    return Model(read_dmn(path_of(path), target))


@takes_options
def from_table(path: PathLike, target: str | None = None, **options: Unpack[keywords.FromTable]) -> Model:
    """Import a decision table from CSV or a workbook. `target` names the outcome's column."""
    from c50compile.data.options import ReadOptions
    from c50compile.exchange.tables.sheet_reading import read_sheet

    return Model(read_sheet(path_of(path), target, taken_from(ReadOptions, options)))


def from_pmml(path: PathLike, target: str | None = None, *, always_predict: bool = False) -> Model:
    """Import a tree, ruleset, scorecard, forest or boosted sum from PMML 3.2 to 4.4.

    `always_predict` answers the rows to which the file gives no prediction.
    """
    from c50compile.exchange.pmml.reading import read_pmml

    return Model(read_pmml(path_of(path), target, always_predict=always_predict))


def from_sklearn(estimator: Any, feature_names: Sequence[str] | None = None, target: str = "target") -> Model:
    """Import a fitted tree, forest or booster, or a pipeline that ends in one."""
    from c50compile.exchange.sklearn import from_sklearn_estimator

    return _imported(from_sklearn_estimator(estimator, feature_names, target), estimator)


def _imported(definition: Definition, model: Any, data: Data = None, missing: float | None = None) -> Model:
    """Once it has been checked against its own library."""
    from c50compile.verify.original.base import Origin
    from c50compile.verify.original.checking import check_import

    check_import(definition, Origin(_object_or_path(model), data, missing))
    return Model(definition)


def from_lightgbm(
    model: Any,
    feature_names: Sequence[str] | None = None,
    target: str = "target",
    *,
    classes: Sequence[str | int] | None = None,
    data: Data = None,
) -> Model:
    """Import a fitted LightGBM estimator or booster, or its text or JSON file.

    `classes` names the classes 0, 1 and so on. `data` is the pandas frame of inputs that it was fitted on,
    which gives the columns' own names and types.
    """
    from c50compile.exchange.boosters.assembly import Hints
    from c50compile.exchange.boosters.lightgbm import read_lightgbm

    return _imported(
        read_lightgbm(_object_or_path(model), Hints(feature_names, target, classes, data)), model, data
    )


def from_xgboost(
    model: Any,
    feature_names: Sequence[str] | None = None,
    target: str = "target",
    *,
    classes: Sequence[str | int] | None = None,
    data: Data = None,
    missing: float | None = None,
) -> Model:
    """Import a fitted XGBoost estimator or booster, or its saved file. The rest is as for `from_lightgbm`.

    `missing` is a number that stood for a missing value in training, which only an estimator records.
    """
    from c50compile.exchange.boosters.assembly import Hints
    from c50compile.exchange.boosters.xgboost import read_xgboost

    return _imported(
        read_xgboost(_object_or_path(model), Hints(feature_names, target, classes, data), missing),
        model,
        data,
        missing,
    )


def from_catboost(
    model: Any,
    feature_names: Sequence[str] | None = None,
    target: str = "target",
    *,
    classes: Sequence[str | int] | None = None,
    data: Data = None,
) -> Model:
    """Import a fitted CatBoost model, or its saved file. The rest is as for `from_lightgbm`.

    CatBoost keeps only hashes of its categories, so a model that tests any needs `data`.
    """
    from c50compile.exchange.boosters.assembly import Hints
    from c50compile.exchange.boosters.catboost import read_catboost

    return _imported(
        read_catboost(_object_or_path(model), Hints(feature_names, target, classes, data)), model, data
    )


def _object_or_path(model: Any) -> Any:
    return path_of(model) if isinstance(model, str | os.PathLike) else model


class Model:
    """A tree, ruleset, committee or sum. It never changes; `str(model)` is its file's text."""

    def __init__(self, definition: Definition, name: str | None = None) -> None:
        self.definition = definition
        self._name = name  # Of the file that it was read from.
        self._predictors: dict[Outputs, Predictor] = {}

    def __reduce__(self) -> tuple[Any, tuple[str]]:
        return loads, (str(self),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.definition == other.definition

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __str__(self) -> str:
        return to_text(self.definition)

    def __repr__(self) -> str:
        return f"<Model of {self.target}: {headline(self.definition)}>"

    @property
    def target(self) -> str:
        """The name of the column that it predicts."""
        return self.definition.schema.target.name

    @property
    def classes(self) -> tuple[Level, ...]:
        """In the order of `predict_proba`'s columns. Empty for regression."""
        return self.definition.schema.target.classes

    @property
    def inputs(self) -> tuple[str, ...]:
        """The inputs' names, in the order of an array's columns."""
        return tuple(input.name for input in self.definition.schema.given)

    @cached_property
    def fingerprint(self) -> str:
        """The hash that stands in the header of everything emitted from this model."""
        return fingerprint(self.definition)

    def save(self, path: PathLike) -> None:
        """Write the model file."""
        _written(str(self), path)

    @takes_options
    def predict(self, data: Data, **options: Unpack[keywords.Reading]) -> NDArray[Any]:
        """Each row's class, or for regression its number.

        `data` is a path, a pandas, Polars or Arrow table, a NumPy array, a dict of columns, or one row.
        """
        return self._predictor(_LABELS, data, options).predictions(data)

    @takes_options
    def predict_proba(self, data: Data, **options: Unpack[keywords.Reading]) -> NDArray[np.float64]:
        """A row of probabilities for each row, in the order of `classes`."""
        return self._predictor(_PROBABILITIES, data, options).probabilities(data)

    @takes_options
    def reason(self, data: Data, **options: Unpack[keywords.Reading]) -> NDArray[np.object_]:
        """The id of the leaf or rule that decided each row."""
        return self._predictor(_REASONS, data, options).reasons(data)

    @takes_options
    def decide(self, data: Data, **options: Unpack[keywords.Reading]) -> NDArray[np.object_]:
        """Each row's outcome by the model's `decide` block, such as approve or decline."""
        return self._predictor(_DECISIONS, data, options).decisions(data)

    @takes_options
    def decision_reason(self, data: Data, **options: Unpack[keywords.Reading]) -> NDArray[np.object_]:
        """The id of the rule of the `decide` block that gave each row its outcome."""
        return self._predictor(_DECISION_REASONS, data, options).decision_reasons(data)

    @takes_options
    def factors(self, data: Data, n: int = 3, **options: Unpack[keywords.Reading]) -> NDArray[np.object_]:
        """For each row, the `n` inputs that moved it furthest toward the event, the strongest first.

        Where fewer inputs did, the rest of its row is None.
        """
        replace(options_of(OutputOptions)["factors"], name="n").check(n or 0)
        return self._predictor(replace(_LABELS, factors=n), data, options).factors(data)

    @takes_options
    def score(self, data: Data, **options: Unpack[keywords.Reading]) -> NDArray[np.float64]:
        """Each row's points on a scorecard."""
        if not self.definition.is_scorecard:
            raise C50Error(
                "only a scorecard gives points; use predict_proba, or to measure the model, evaluate"
            )
        return self._predictor(_POINTS, data, options).points(data)

    def _predictor(self, outputs: Outputs, data: Data, options: Mapping[str, Any]) -> Predictor:
        """The one for the default options is kept, so that scoring a single row costs little."""
        if not options and (kept := self._predictors.get(outputs)) is not None:
            return kept
        from c50compile.scoring.predictor import Predictor

        predictor = Predictor(lower(self.definition, outputs), reading_of(data, options, "predict"))
        if not options:
            self._predictors[outputs] = predictor
        return predictor

    @takes_options
    def evaluate(self, data: Data = None, **options: Unpack[keywords.Evaluate]) -> Evaluation:
        """Measure its errors and scores on a table that holds the target column."""
        from c50compile.analysis.evaluation import evaluate
        from c50compile.learn.class_options import class_position

        model = self.definition
        event = class_position(model.schema.target, "event", options.get("event"))
        return evaluate(model, labelled(model, data, options, "evaluate"), event, self._plan_to_measure)

    @takes_options
    def monitor(
        self, data: Data = None, baseline: Data = None, **options: Unpack[keywords.Monitor]
    ) -> Monitoring:
        """Whether these rows are like those that the model counted, or like those of a `baseline` table.

        The result's `drift` is true if they are not. The target column is used if it is there.
        """
        from c50compile.analysis.monitor.run import monitor

        model, max_psi = self.definition, taken_from(MonitorOptions, options).max_psi
        rows, earlier = monitored(model, data, options), None
        if isinstance(baseline, str) and "table" in options and not os.path.exists(path_of(baseline)):
            earlier = monitored(model, data, {**options, "table": baseline})
        elif baseline is not None:
            earlier = monitored(model, baseline, without_table(options))
        return monitor(model, rows, earlier, max_psi, self._plan_to_measure)

    @cached_property
    def _plan_to_measure(self) -> Plan:
        """It is kept, as lowering a large model takes longer than measuring it on a million rows."""
        from c50compile.analysis.scores.groups import plan_to_measure

        return plan_to_measure(self.definition)

    def _labelled(self, data: Data, options: Mapping[str, Any], command: str) -> Dataset | None:
        if has_table(data, options):
            return labelled(self.definition, data, options, command)
        reading_of(data, options, command)
        return None

    @takes_options
    def summary(self, data: Data = None, **options: Unpack[keywords.Reading]) -> Summary:
        """Its size and attribute usage, which is measured on `data` if that is given."""
        from c50compile.analysis.show.summary import summarise

        reading = reading_of(data, options, "show")
        if data is None:
            return summarise(self.definition, None)
        from c50compile.data.reading import read_table

        model = self.definition
        return summarise(model, read_table(data, model.schema, reading, tested=tests_by_input(model)))

    @takes_options
    def rules(self, data: Data = None, **options: Unpack[keywords.Rules]) -> Listing:
        """Its rules or leaves as a table; with `data`, also how each does on that."""
        from c50compile.analysis.show.listing import list_rules

        return list_rules(self.definition, self._labelled(data, options, "show"), options.get("member"))

    @takes_options
    def explain(self, data: Data, **options: Unpack[keywords.Reading]) -> list[Explanation]:
        """For each row, its path, votes or contributions, and its factors and decision."""
        from c50compile.analysis.explain.explanation import explain
        from c50compile.data.reading import read_rows

        model, reading = self.definition, reading_of(data, options, "explain")
        return explain(model, read_rows(data, model.schema, reading, tested=tests_by_input(model)))

    def check(self) -> Findings:
        """Warnings about tests and rules that do nothing. Their lines are those of `str(model)`."""
        from c50compile.analysis.check.findings import check

        return check(str(self), "<model>")

    @takes_options
    def diff(self, new: Model, data: Data = None, **options: Unpack[keywords.Diff]) -> Difference:
        """Where `new` differs in decision, class or probability; with `data`, also how its rows change."""
        from c50compile.analysis.diff.compare import diff

        source, own = stored(data, options), taken_from(DiffOptions, options)
        reading = None if source else reading_of(data, options, "diff")
        with source or nullcontext(data) as rows:
            return diff(self.definition, new.definition, rows, reading, own.limit, decisions=own.decisions)

    @takes_options
    def refit(self, data: Data = None, **options: Unpack[keywords.Refit]) -> Model:
        """A model with the same tests, counted on new data."""
        from c50compile.api.training import refit

        return Model(refit(self.definition, data, options))

    @takes_options
    @one_command()
    def report(
        self, data: Data = None, *, path: PathLike | None = None, **options: Unpack[keywords.Report]
    ) -> str:
        """One HTML page, also written to `path` if given. With `data`, it shows how the model does."""
        from c50compile.analysis.report.page import FileNames, report_html

        dataset, origin = self._labelled(data, options, "report"), FileNames(self._name, file_name(data))
        return _written(report_html(self.definition, dataset, origin), path)

    @takes_options
    def to_svg(self, path: PathLike | None = None, **options: Unpack[keywords.Picture]) -> str:
        """A picture of the tree, also written to `path` if given."""
        from c50compile.analysis.show.pictures import to_svg

        return _written(to_svg(self.definition, options.get("member"), options.get("depth")), path)

    @takes_options
    def to_dot(self, path: PathLike | None = None, **options: Unpack[keywords.Picture]) -> str:
        """The tree for Graphviz to draw, also written to `path` if given."""
        from c50compile.analysis.show.pictures import to_dot

        return _written(to_dot(self.definition, options.get("member"), options.get("depth")), path)

    def _repr_html_(self) -> str:
        from c50compile.analysis.report.page import notebook_html

        return notebook_html(self.definition)

    @takes_options
    def verify(self, data: Data = None, **options: Unpack[keywords.Verify]) -> Verification:
        """Run the targets for real, on probe rows and on `data`. The result is true if they all agree."""
        from c50compile.api.verifying import verify

        return verify(self.definition, data, options)

    @takes_options
    def to_python(self, path: PathLike | None = None, **options: Unpack[keywords.ToPython]) -> str:
        """A module that needs only the standard library, also written to `path` if given."""
        return self._text("python", path, options)

    @takes_options
    def to_sql(self, path: PathLike | None = None, **options: Unpack[keywords.ToSql]) -> str:
        """A query that scores a table, also written to `path` if given."""
        if isinstance(path, str) and path.isidentifier():
            # pandas' to_sql takes a table here, and a dialect is as likely.
            raise C50Error(
                f'the first argument is a file to write, such as "{path}.sql"; '
                f'otherwise say dialect="{path}" or table="{path}"'
            )
        return self._text("sql", path, options)

    @takes_options
    def to_c(self, path: PathLike | None = None, **options: Unpack[keywords.ToC]) -> dict[str, str]:
        """The source and header by file name: model.c and model.h, unless written to a `path`."""
        return {name: str(text) for name, text in self._emit("c", path, options).items()}

    @takes_options
    def to_onnx(self, path: PathLike | None = None, **options: Unpack[keywords.ToOnnx]) -> bytes:
        """The graph as `onnxruntime.InferenceSession` takes it, also written to `path` if given."""
        (graph,) = self._emit("onnx", path, options).values()
        assert isinstance(graph, bytes)
        return graph

    def to_dmn(self, path: PathLike | None = None) -> str:
        """A decision table in DMN 1.3, also written to `path` if given."""
        return self._text("dmn", path, {})

    def to_pmml(self, path: PathLike | None = None) -> str:
        """The model as PMML 4.4, also written to `path` if given."""
        return self._text("pmml", path, {})

    def to_table(self, path: PathLike | None = None) -> str | bytes:
        """A decision table in CSV, also written to `path` if given. A path in .xlsx gives a workbook."""
        (table,) = self._emit("table", path, {}).values()
        return table

    def _text(self, target: str, path: PathLike | None, options: Mapping[str, Any]) -> str:
        return str(next(iter(self._emit(target, path, options).values())))

    def _emit(self, target: str, path: PathLike | None, options: Mapping[str, Any]) -> Files:
        emitter = emitter_for(target, options)
        if path is None:
            return emitter.files(self.definition, self.fingerprint)
        return emitter.write(self.definition, self.fingerprint, path_of(path))


def _written(text: str, path: PathLike | None) -> str:
    if path is not None:
        write_files({path_of(path): text})
    return text
