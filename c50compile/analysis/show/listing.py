"""A model's rules and leaves as a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

from c50compile.analysis.outline import OutlineLine, Part, parts_of
from c50compile.ir.conditions import Condition, Or, all_of
from c50compile.ir.floats import significant
from c50compile.ir.model import Definition
from c50compile.ir.schema import level_text
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Tree
from c50compile.ir.values import ANYTHING, ValueSet, branch_values
from c50compile.ir.wording import condition_for
from c50compile.language.printer import condition_text
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import Unavailable
from c50compile.support.phrasing import weight_text
from c50compile.support.text_tables import aligned

if TYPE_CHECKING:
    from c50compile.data.table import Dataset

_STYLES = {
    **dict.fromkeys(("confidence", "precision", "recall"), ".3f"),
    **dict.fromkeys(("lift", "observed_lift"), ".2f"),
    **dict.fromkeys(("event_rate", "observed_rate", "coverage"), ".2%"),
}
TEXT_COLUMNS = ("id", "condition", "class")


@dataclass(frozen=True, repr=False)
class Listing:
    """One row for each rule, leaf and default. A figure that is not known is None."""

    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]

    def __len__(self) -> int:
        return len(self.rows)

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def to_csv(self) -> str:
        from c50compile.data.spelling import csv_text

        return csv_text([self.columns, *self.rows])

    def to_pandas(self) -> Any:
        return self._frame("pandas")

    def to_polars(self) -> Any:
        return self._frame("polars")

    def _frame(self, library: Literal["pandas", "polars"]) -> Any:
        import narwhals

        columns = {name: [row[at] for row in self.rows] for at, name in enumerate(self.columns)}
        try:
            return narwhals.from_dict(columns, backend=library).to_native()
        except ImportError as error:
            raise Unavailable(
                f"{library} is not installed; pip install {library}, or use records()"
            ) from error

    def __repr__(self) -> str:
        # The condition is long, so it goes last.
        columns = sorted(self.columns, key=lambda name: name == "condition")
        rows = ([cell_text(name, record[name]) for name in columns] for record in self.records())
        return aligned(
            columns, rows, left=[at for at, name in enumerate(columns) if name in TEXT_COLUMNS]
        ).rstrip()


def cell_text(column: str, value: Any) -> str:
    if value is None:
        return "-"
    if column in TEXT_COLUMNS:
        return level_text(value)
    return weight_text(value) if column in ("cover", "weight") else format(value, _STYLES.get(column, ".7g"))


@in_bulk()
def list_rules(
    model: Definition, dataset: "Dataset | None" = None, member: int | None = None, most: int | None = None
) -> Listing:
    """The first `most` of them. With a dataset, also how each rule or leaf does on it."""
    parts, members = parts_of(model), {part.member for part in parts_of(model, member)}
    columns = _columns(model, [part for part in parts if part.member in members], dataset is not None)
    lines = (
        (at, *entry)
        for at, part in enumerate(parts)
        if part.member in members
        for entry in deciding_lines(part)
    )
    listed = list(islice(lines, most))
    measures = None if dataset is None else _Measures(model, {at: parts[at] for at, *_ in listed}, dataset)
    rows = []
    for at, index, line, condition in listed:
        figures = {"cover": line.cover, "weight": line.cover, "confidence": line.confidence}
        figures |= {"event_rate": line.event_rate, "lift": line.lift}
        figures |= measures.of(at, index) if measures else {}
        cells: dict[str, Any] = {"member": parts[at].member, "id": line.id, "condition": condition}
        cells |= _answer_cells(parts[at], line)
        rows.append(tuple([cells[name] if name in cells else _tidy(figures.get(name)) for name in columns]))
    return Listing(columns, rows)


def _columns(model: Definition, parts: list[Part], has_data: bool) -> tuple[str, ...]:
    is_sum, is_boosted = isinstance(model.last, Sum), any(part.is_boosted for part in parts)
    has_event = model.event_class is not None
    has_classes = any(part.model.schema.target.classes for part in parts)
    has_rates = has_event and any(not (part.is_boosted or part.is_term) for part in parts)
    wanted = {
        "member": parts[-1].member is not None,
        "id": True,
        "condition": True,
        "class": has_classes or parts[-1].adds_to is not None,
        "points" if model.is_scorecard else "value": is_sum or not has_classes,
        "weight" if is_boosted else "cover": True,
        "confidence": has_classes,
        "event_rate": has_rates,
        "lift": has_rates or (has_classes and not has_event),
        "coverage": has_data,
        **dict.fromkeys(("precision", "recall"), has_data and has_classes),
        **dict.fromkeys(("observed_rate", "observed_lift"), has_data and has_event),
        "rmse": has_data and model.schema.target.is_regression and not all(part.is_term for part in parts),
    }
    return tuple(name for name, is_wanted in wanted.items() if is_wanted)


def _answer_cells(part: Part, line: OutlineLine) -> dict[str, Any]:
    assert line.answer is not None
    classes = part.whole.schema.target.classes
    if classes and not part.is_term:
        return {"class": classes[int(line.answer)]}
    label = None if part.adds_to is None else classes[part.adds_to]
    return {"class": label, "value": float(line.answer), "points": float(line.answer)}


def _tidy(figure: float | None) -> float | None:
    return None if figure is None else significant(figure, 10)


def deciding_lines(part: Part) -> Iterator[tuple[int, OutlineLine, str]]:
    if isinstance(part.body, Tree):
        for index, condition in leaf_conditions(part.model, part.body):
            yield index, part.lines[index], condition
    else:
        yield from ((index, line, line.test) for index, line in enumerate(part.lines))


def leaf_conditions(model: Definition, tree: Tree) -> Iterator[tuple[int, str]]:
    """Each leaf's path, with the tests of one input joined into one."""
    pending: list[tuple[int, dict[str, tuple[ValueSet, Condition, str]]]] = [(0, {})]
    while pending:
        index, path = pending.pop()
        node = tree.nodes[index]
        if isinstance(node, Leaf):
            if len(path) == 1 or any(isinstance(condition, Or) for _, condition, _ in path.values()):
                yield index, condition_text(all_of([condition for _, condition, _ in path.values()]))
            else:
                yield index, " and ".join([text for _, _, text in path.values()]) or "always"
            continue
        input = model.schema[node.input]
        before = path[node.input][0] if node.input in path else ANYTHING
        for branch, own in reversed(list(zip(node.branches, branch_values(node, input), strict=True))):
            values, written = own & before, None if branch.is_else else branch.condition
            condition = written if written is not None and values == own else condition_for(values, input)
            pending.append(
                (branch.child, path | {node.input: (values, condition, condition_text(condition))})
            )


class _Measures:
    """How the lines of some parts, given by their positions, do on a dataset."""

    def __init__(self, model: Definition, parts: dict[int, Part], dataset: "Dataset") -> None:
        import numpy as np

        from c50compile.scoring.flow import arrivals

        truth, class_count = dataset.answers, len(dataset.target.classes)
        weights = np.ones(len(truth)) if dataset.weights is None else dataset.weights
        self._total = float(weights.sum())
        self._by_class = (
            np.bincount(truth.astype(np.intp), weights, class_count).tolist() if class_count else []
        )
        self._parts, self._event = parts, model.event_class
        # One line more, for the rows that a ruleset passes on.
        answers = {at: np.array([*(line.answer for line in parts[at].lines), None], float) for at in parts}
        # The weight that arrives; the part of it that is right, or for regression its squared error; and
        # the part that has the event.
        self._sums = {at: np.zeros((3, len(answers[at]))) for at in parts}
        is_event = truth == self._event
        for at, rows, lines, shares in arrivals(model, dataset.table, parts):
            own, misses = weights[rows] * shares, truth[rows] - answers[at][lines]
            np.add.at(self._sums[at][0], lines, own)
            np.add.at(
                self._sums[at][1],
                lines,
                own * (misses == 0 if class_count else misses**2 + dataset.spreads[rows]),
            )
            np.add.at(self._sums[at][2], lines, own * is_event[rows])

    def of(self, at: int, index: int) -> dict[str, float | None]:
        """By column, those that a line has."""
        (cover, score, events), part = self._sums[at][:, index].tolist(), self._parts[at]
        figures: dict[str, float | None] = {"coverage": cover / self._total}
        if self._event is not None and cover:
            base_rate = self._by_class[self._event] / self._total
            figures["observed_rate"] = events / cover
            figures["observed_lift"] = events / cover / base_rate if base_rate else None
        if part.is_term:  # Its number is only a part of an answer.
            return figures
        if not self._by_class:
            return figures | {"rmse": (score / cover) ** 0.5 if cover else None}
        if not cover:
            return figures | {"recall": 0.0}
        possible = self._by_class[int(part.lines[index].answer or 0)]
        return figures | {"precision": score / cover, "recall": score / possible if possible else None}
