"""A model's rules and leaves as a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

from c50compile.analysis.outline import Line, Part, parts_of
from c50compile.ir.conditions import Condition, Or, all_of
from c50compile.ir.floats import significant
from c50compile.ir.model import Definition
from c50compile.ir.schema import level_text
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

_STYLES = {"confidence": ".3f", "lift": ".2f", "coverage": ".2%", "precision": ".3f", "recall": ".3f"}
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
    return weight_text(value) if column == "cover" else format(value, _STYLES.get(column, ".7g"))


@in_bulk()
def list_rules(
    model: Definition, dataset: "Dataset | None" = None, member: int | None = None, most: int | None = None
) -> Listing:
    """The first `most` of them. With a dataset, also how each rule or leaf does on it."""
    parts, classes = parts_of(model), model.schema.target.classes
    members = {part.member for part in parts_of(model, member)}
    numbered = members != {None}
    columns = ["member"] * numbered + ["id", "condition"]
    columns += ["class", "cover", "confidence", "lift"] if classes else ["value", "cover"]
    lines = (
        (at, *entry)
        for at, part in enumerate(parts)
        if part.member in members
        for entry in deciding_lines(part)
    )
    listed, measures = list(islice(lines, most)), None
    if dataset is not None:
        columns += ["coverage", "precision", "recall"] if classes else ["coverage", "rmse"]
        measures = _Measures(model, {at: parts[at] for at, *_ in listed}, dataset)
    rows = []
    for at, index, line, condition in listed:
        assert line.answer is not None
        row: list[Any] = [*[parts[at].member] * numbered, line.id, condition]
        row += [classes[int(line.answer)] if classes else float(line.answer), _tidy(line.cover)]
        row += [_tidy(line.confidence), _tidy(line.lift)] if classes else []
        row += map(_tidy, measures.of(at, index, line.answer)) if measures else []
        rows.append(tuple(row))
    return Listing(tuple(columns), rows)


def _tidy(figure: float | None) -> float | None:
    return None if figure is None else significant(figure, 10)


def deciding_lines(part: Part) -> Iterator[tuple[int, Line, str]]:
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
        # One line more, for the rows that a ruleset passes on.
        answers = {at: np.array([*(line.answer for line in parts[at].lines), None], float) for at in parts}
        # The weight that arrives, and the part of it that is right, or for regression its squared error.
        self._sums = {at: np.zeros((2, len(answers[at]))) for at in parts}
        for at, rows, lines, shares in arrivals(model, dataset.table, parts):
            own, misses = weights[rows] * shares, truth[rows] - answers[at][lines]
            np.add.at(self._sums[at][0], lines, own)
            np.add.at(self._sums[at][1], lines, own * (misses == 0 if class_count else misses**2))

    def of(self, part: int, line: int, answer: float) -> list[float | None]:
        """Its share of all rows; then precision and recall, or the error."""
        cover, score = self._sums[part][:, line].tolist()
        if not cover:
            return [0.0, None, 0.0] if self._by_class else [0.0, None]
        if not self._by_class:
            return [cover / self._total, (score / cover) ** 0.5]
        possible = self._by_class[int(answer)]
        return [cover / self._total, score / cover, score / possible if possible else None]
