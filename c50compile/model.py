"""The Python API's model. Options are the command line's, with underscores; heavy parts load on first use."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from c50compile.api.arguments import (
    READING,
    Data,
    PathLike,
    as_list,
    path_of,
    reading_of,
    refuse_unknown,
    require_whole,
    take_reading,
)
from c50compile.ir.model import Definition
from c50compile.ir.schema import Level
from c50compile.language.printer import fingerprint, to_text
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.support.errors import C50Error
from c50compile.support.files import write_files
from c50compile.targets.base import Files
from c50compile.targets.registry import backends, options_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from c50compile.analysis.check.results import Findings
    from c50compile.analysis.diff.results import Difference
    from c50compile.analysis.evaluation import Evaluation
    from c50compile.analysis.explain.explanation import Explanation
    from c50compile.analysis.show.listing import Listing
    from c50compile.analysis.show.summary import Summary
    from c50compile.data.table import Dataset
    from c50compile.scoring.predictor import Predictor
    from c50compile.verify.results import Verification

_LABELS, _PROBABILITIES, _REASONS = Outputs(), Outputs(probabilities=True), Outputs(reason=True)


def load(path: PathLike) -> Model:
    """Read a .c50 file."""
    from c50compile.language.files import read_model

    return Model(read_model(path_of(path)))


def loads(text: str) -> Model:
    """Read the text of a .c50 file."""
    from c50compile.language.parser import parse

    return Model(parse(text))


def from_c50(path: PathLike, encoding: str = "utf-8", target: str | None = None) -> Model:
    """Import C5.0's .tree or .rules file, which has its .names and .costs beside it."""
    from c50compile.exchange.c50.model import read_c50_model

    return Model(read_c50_model(path_of(path), encoding, target))


def from_sklearn(estimator: Any, feature_names: Sequence[str] | None = None, target: str = "target") -> Model:
    """Import a fitted tree, forest, or pipeline that ends in one."""
    from c50compile.exchange.sklearn import from_sklearn_estimator

    return Model(from_sklearn_estimator(estimator, feature_names, target))


class Model:
    """A tree, ruleset or committee. It never changes; `str(model)` is its file's text."""

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self._predictors: dict[int, Predictor] = {}

    def __reduce__(self) -> tuple[Any, tuple[str]]:
        return loads, (str(self),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.definition == other.definition

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __str__(self) -> str:
        return to_text(self.definition)

    def __repr__(self) -> str:
        from c50compile.ir.size import headline

        return f"<Model of {self.target}: {headline(self.definition)}>"

    @property
    def target(self) -> str:
        return self.definition.schema.target.name

    @property
    def classes(self) -> tuple[Level, ...]:
        """In the order of `predict_proba`'s columns. Empty for regression."""
        return self.definition.schema.target.classes

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(input.name for input in self.definition.schema.inputs)

    @cached_property
    def fingerprint(self) -> str:
        """The hash that stands in the header of everything emitted from this model."""
        return fingerprint(self.definition)

    def save(self, path: PathLike) -> None:
        _written(str(self), path)

    def predict(self, data: Data, **reading: Any) -> NDArray[Any]:
        """Each row's class, or for regression its number."""
        return self._predictor(_LABELS, reading).predictions(data)

    def predict_proba(self, data: Data, **reading: Any) -> NDArray[np.float64]:
        """A row of probabilities for each row, in the order of `classes`."""
        return self._predictor(_PROBABILITIES, reading).probabilities(data)

    def reason(self, data: Data, **reading: Any) -> NDArray[np.object_]:
        """The id of the leaf or rule that decided each row."""
        return self._predictor(_REASONS, reading).reasons(data)

    def _predictor(self, outputs: Outputs, reading: dict[str, Any]) -> Predictor:
        if not reading and (kept := self._predictors.get(id(outputs))) is not None:
            return kept
        from c50compile.scoring.predictor import Predictor

        predictor = Predictor(lower(self.definition, outputs), reading_of(reading))
        if not reading:
            self._predictors[id(outputs)] = predictor
        return predictor

    def evaluate(self, data: Data, **reading: Any) -> Evaluation:
        """Measure the errors on a table that holds the target column."""
        from c50compile.analysis.evaluation import evaluate

        return evaluate(self.definition, self._labelled(data, reading))

    def _labelled(self, data: Data, reading: dict[str, Any]) -> Dataset:
        from c50compile.data.reading import read_labelled

        return read_labelled(data, self.definition.schema, reading_of(reading))

    def summary(self, data: Data = None, **reading: Any) -> Summary:
        """Its size and attribute usage, which is measured on `data` if that is given."""
        from c50compile.analysis.show.summary import summarise
        from c50compile.data.reading import read_table

        table = None if data is None else read_table(data, self.definition.schema, reading_of(reading))
        return summarise(self.definition, table)

    def rules(self, data: Data = None, *, member: int | None = None, **reading: Any) -> Listing:
        """Its rules or leaves as a table; with `data`, also how each does on that."""
        from c50compile.analysis.show.listing import list_rules

        require_whole(0, member=member)
        return list_rules(self.definition, None if data is None else self._labelled(data, reading), member)

    def explain(self, data: Data, **reading: Any) -> list[Explanation]:
        """For each row, its path through the tree, or the votes."""
        from c50compile.analysis.explain.explanation import explain
        from c50compile.data.reading import read_rows

        return explain(self.definition, read_rows(data, self.definition.schema, reading_of(reading)))

    def check(self) -> Findings:
        """Warnings about tests and rules that do nothing. Their lines are those of `str(model)`."""
        from c50compile.analysis.check.findings import check

        return check(str(self), "<model>")

    def diff(self, new: Model, data: Data = None, *, limit: int = 10, **reading: Any) -> Difference:
        """Where `new` decides otherwise; with `data`, also how many of its rows change."""
        from c50compile.analysis.diff.compare import diff

        require_whole(0, limit=limit)
        return diff(self.definition, new.definition, data, reading_of(reading), limit)

    def refit(self, data: Data, *, grow: bool = False, **options: Any) -> Model:
        """A model with the same tests, counted on new data. `grow` learns subtrees under its leaves."""
        from c50compile.optimise.refit import growing
        from c50compile.optimise.refit.counting import refit

        if not grow:
            return Model(refit(self.definition, self._labelled(data, options)))
        reading = {name: options.pop(name) for name in READING if name in options}
        return Model(growing.grow(self.definition, self._labelled(data, reading), **options))

    def report(self, data: Data = None, *, path: PathLike | None = None, **reading: Any) -> str:
        """One HTML page; with `data`, it also shows how the model does on that."""
        from c50compile.analysis.report.page import report_html

        dataset = None if data is None else self._labelled(data, reading)
        return _written(report_html(self.definition, dataset), path)

    def to_svg(
        self, path: PathLike | None = None, *, member: int | None = None, depth: int | None = None
    ) -> str:
        from c50compile.analysis.show.pictures import to_svg

        require_whole(0, member=member, depth=depth)
        return _written(to_svg(self.definition, member, depth), path)

    def to_dot(
        self, path: PathLike | None = None, *, member: int | None = None, depth: int | None = None
    ) -> str:
        from c50compile.analysis.show.pictures import to_dot

        require_whole(0, member=member, depth=depth)
        return _written(to_dot(self.definition, member, depth), path)

    def _repr_html_(self) -> str:
        from c50compile.analysis.report.page import notebook_html

        return notebook_html(self.definition)

    def verify(
        self,
        data: Data = None,
        *,
        to: str | Sequence[str] = (),
        file: PathLike | Sequence[PathLike] = (),
        dialect: str | Sequence[str] = (),
        connect: str | None = None,
        probes: int | None = None,
        **options: Any,
    ) -> Verification:
        """Run the targets for real, on probe rows and on `data`. The result is true if they all agree."""
        from c50compile.data.reading import read_row_batches
        from c50compile.verify.run import verify
        from c50compile.verify.subjects import subjects

        require_whole(1, probes=probes, sample=options.get("sample"))
        shared = {"numbers": options.pop("numbers", None), "connect": connect}
        reading = take_reading(options)
        files = [path_of(path) for path in as_list(file)]
        checked = subjects(as_list(to), files, as_list(dialect), **shared, **options)
        batches = () if data is None else read_row_batches(data, self.definition.schema, reading)
        rows = chain.from_iterable(batches)
        return verify(self.definition, checked, rows, library=not to and not files, most_probes=probes)

    def to_python(self, path: PathLike | None = None, **options: Any) -> str:
        """A module that needs only the standard library. Like the other three, it takes `proba`, `reason`,
        `prefix` and its target's options, and also writes the result if given a path."""
        (text,) = self._emit("python", path, **options).values()
        assert isinstance(text, str)
        return text

    def to_sql(self, path: PathLike | None = None, **options: Any) -> str:
        if isinstance(path, str) and path.isidentifier():
            # pandas' to_sql takes a table here, and a dialect is as likely.
            raise C50Error(
                f'the first argument is a file to write, such as "{path}.sql"; '
                f'otherwise say dialect="{path}" or table="{path}"'
            )
        (text,) = self._emit("sql", path, **options).values()
        assert isinstance(text, str)
        return text

    def to_c(self, path: PathLike | None = None, **options: Any) -> dict[str, str]:
        """The source and header by file name: model.c and model.h, unless `path` names them otherwise."""
        return {name: str(text) for name, text in self._emit("c", path, **options).items()}

    def to_onnx(self, path: PathLike | None = None, **options: Any) -> bytes:
        """The serialised graph, as `onnxruntime.InferenceSession` takes it."""
        (graph,) = self._emit("onnx", path, **options).values()
        assert isinstance(graph, bytes)
        return graph

    def _emit(
        self,
        target: str,
        path: PathLike | None,
        proba: bool = False,
        reason: bool = False,
        prefix: str = "",
        **options: Any,
    ) -> Files:
        refuse_unknown(options, {*options_of(target), "proba", "reason", "prefix"}, target)
        (backend,) = backends([target], **options)
        plan = lower(self.definition, Outputs(proba, reason, prefix), self.fingerprint)
        files = backend.emit(plan, f"model{backend.suffix}" if path is None else Path(path).name)
        if path is not None:
            write_files({path_of(path).parent / name: content for name, content in files.items()})
        return files


def _written(text: str, path: PathLike | None) -> str:
    if path is not None:
        write_files({path_of(path): text})
    return text
