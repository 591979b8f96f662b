"""The rules of `decide`, and on a dataset what each rule, outcome and band of score gets."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from c50compile.analysis.outline import answer_text, decision_part, plain
from c50compile.analysis.report.tables import Grid, Heading, TableCell, gradient, grid, known
from c50compile.analysis.show.colours import Segment
from c50compile.ir.model import Definition
from c50compile.support.phrasing import weight_text

if TYPE_CHECKING:
    from c50compile.data.table import Dataset
    from c50compile.scoring.lookup import Positions

# They differ from the classes' colours, and do not say which outcome is the good one.
_COLOURS = ("#7fb8b0", "#8a7bc8", "#7a2e58", "#a68a5b", "#4d5b70", "#d98fb5", "#6b8e23")


@dataclass(frozen=True)
class Decisions:
    rules: Grid
    bands: dict[str, Grid] = field(default_factory=dict)  # By the score that they cut.


def outcome_cell(outcomes: Sequence[str], outcome: int) -> TableCell:
    return TableCell(plain(outcomes[outcome]), _COLOURS[outcome % len(_COLOURS)])


def decisions(model: Definition, dataset: "Dataset | None") -> Decisions | None:
    if model.decide is None or (part := decision_part(model)) is None:
        return None
    outcomes = model.decide.outcomes
    columns = [Heading("id", "name"), Heading("condition", "condition"), Heading("decision", "answer")]
    rules = [
        (plain(line.id), line.test, outcome_cell(outcomes, int(line.answer or 0))) for line in part.lines
    ]
    if dataset is None:
        return Decisions(grid(columns, rules))
    tally = _Tally(model, dataset)
    figures = tally.by_rule([line.id for line in part.lines])
    rows = ((*rule, *own) for rule, own in zip(rules, figures, strict=True))
    return Decisions(grid([*columns, *tally.columns], rows), tally.by_band(outcomes))


class _Tally:
    columns = ("rows", "share", "events", "event rate", "mean outcome")

    def __init__(self, model: Definition, dataset: "Dataset") -> None:
        import numpy as np

        from c50compile.plan.lower import lower
        from c50compile.plan.plan import Outputs
        from c50compile.scoring.scorer import Scorer

        self._model, self._plan = model, lower(model, Outputs(reason=True))
        self._scores = Scorer(self._plan).score(dataset.table)
        self._weights = np.ones(len(dataset.answers)) if dataset.weights is None else dataset.weights
        is_regression = dataset.target.is_regression
        self._outcomes = dataset.answers if is_regression else dataset.answers == model.event_class

    def by_rule(self, ids: Sequence[str]) -> list[list[str | None]]:
        """A rule that can never hold has no place in the plan."""
        assert self._plan.decision is not None and self._scores.decision_reasons is not None
        places = {id: at for at, id in enumerate(self._plan.decision.reasons)}
        figures = self._figures(self._scores.decision_reasons, len(places) + 1)
        return [figures[places.get(id, -1)] for id in ids]

    def by_band(self, outcomes: Sequence[str]) -> dict[str, Grid]:
        import numpy as np

        grids = {}
        for at, bands in enumerate(self._plan.bands):
            assert self._scores.levels is not None and self._scores.decisions is not None
            levels, names = self._scores.levels[:, at], bands.input.levels
            cells = levels * len(outcomes) + self._scores.decisions
            mixes = np.bincount(cells, self._weights, len(names) * len(outcomes)).reshape(len(names), -1)
            rows = (
                (str(name), *figures, _mix(outcomes, mix, mixes.sum(axis=1).max()))
                for name, figures, mix in zip(
                    names, self._figures(levels, len(names)), mixes.tolist(), strict=True
                )
            )
            title = (
                "score" if bands.label is None else f"probability of {answer_text(self._model, bands.label)}"
            )
            grids[title] = grid([Heading("band", "name"), *self.columns, Heading("decisions", "bar")], rows)
        return grids

    def _figures(self, groups: "Positions", count: int) -> list[list[str | None]]:
        import numpy as np

        weights, sums = (
            np.bincount(groups, own, count).tolist()
            for own in (self._weights, self._weights * self._outcomes)
        )
        has_event, is_regression = (
            self._model.event_class is not None,
            self._model.schema.target.is_regression,
        )
        return [
            [
                weight_text(rows),
                f"{rows / sum(weights):.1%}",
                weight_text(total) if has_event else None,
                known(total / rows if has_event and rows else None, ".2%"),
                known(total / rows if is_regression and rows else None, ",.6g"),
            ]
            for rows, total in zip(weights, sums, strict=True)
        ]


def _mix(outcomes: Sequence[str], rows: Sequence[float], widest: float) -> TableCell:
    """A bar as long as the band's rows, parted by outcome."""
    cells = [outcome_cell(outcomes, outcome) for outcome in range(len(outcomes))]
    ends = [total / widest for total in accumulate(rows, initial=0.0)]
    segments = [Segment(cell.colour or "", *span) for cell, span in zip(cells, pairwise(ends), strict=True)]
    text = ", ".join(
        f"{cell.text} {weight_text(count)}" for cell, count in zip(cells, rows, strict=True) if count
    )
    return TableCell(text, bar=gradient([*segments, Segment("transparent", ends[-1], 1)]))
