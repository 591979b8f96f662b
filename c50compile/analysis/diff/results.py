"""What a comparison of two models found."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from c50compile.analysis.diff.aspects import LEAST_CHANGE, Answer
from c50compile.analysis.examples import Example, example_json, example_text
from c50compile.analysis.outline import plain
from c50compile.ir.conditions import And, Condition
from c50compile.language.printer import condition_text
from c50compile.language.spelling import name_text
from c50compile.support.phrasing import counted, option
from c50compile.support.text_tables import aligned

Change = Literal["decision", "class", "number", "probability"]

# "all": every row that meets the condition changes so. "unless earlier": all but those that an earlier
# rule takes. "some": the example does, and others may.
Extent = Literal["all", "unless earlier", "some"]

_LEADS = {
    "all": "where {}",
    "unless earlier": "where {}, unless an earlier rule fires",
    "some": "for some rows where {}",
}
_PLURALS = {"decision": "decisions", "class": "classes", "number": "numbers", "probability": "probabilities"}
_MOST_MOVES = 20


def _said(answer: Answer) -> str:
    return plain(answer) if isinstance(answer, str) else f"{answer:.12g}"


def _told_apart(old: float, new: float) -> str:
    digits = next((digits for digits in range(3, 9) if f"{old:.{digits}g}" != f"{new:.{digits}g}"), 9)
    return f"{old:.{digits}g} -> {new:.{digits}g}"


@dataclass(frozen=True)
class Region:
    change: Change
    old: Answer  # The outcome where a decision changes, and otherwise the prediction.
    new: Answer
    old_reason: str
    new_reason: str
    condition: Condition
    extent: Extent
    example: Example
    # The example's.
    old_probabilities: dict[str, float]
    new_probabilities: dict[str, float]
    old_points: float | None
    new_points: float | None
    event: str | None
    rows: int | None = None  # Those of the data that change in this way, for these reasons.

    def __str__(self) -> str:
        lines = [self._heading() + (f": {counted(self.rows, 'row')}" if self.rows else "")]
        if self.condition != And(()):
            lines.append(_LEADS[self.extent].format(condition_text(self.condition)))
        elif self.extent == "unless earlier":
            lines.append("where no earlier rule fires")
        lines.append(f"example: {example_text(self.example)}")
        return "\n  ".join([*lines, *(f"  {score}" for score in self._scores())])

    @property
    def _label(self) -> str:
        """The class whose probability is told: the event, or else the one that moves most."""
        old, new = self.old_probabilities, self.new_probabilities
        return self.event or max(old, key=lambda label: abs(new[label] - old[label]))

    def _heading(self) -> str:
        old_reason, new_reason = plain(self.old_reason), plain(self.new_reason)
        if self.change != "probability":
            lead = "decision " if self.change == "decision" else ""
            return f"{lead}{_said(self.old)} ({old_reason}) -> {_said(self.new)} ({new_reason})"
        reasons = old_reason if old_reason == new_reason else f"{old_reason} -> {new_reason}"
        rise = self.new_probabilities[self._label] - self.old_probabilities[self._label]
        if self.event is None or abs(rise) <= LEAST_CHANGE:
            return f"{'probabilities' if abs(rise) > LEAST_CHANGE else 'points'} change ({reasons})"
        return f"probability {plain(self.event)} {'rises' if rise > 0 else 'falls'} ({reasons})"

    def _scores(self) -> Iterator[str]:
        if self.old_probabilities:
            old, new = self.old_probabilities[self._label], self.new_probabilities[self._label]
            figures = _told_apart(old, new) if abs(new - old) > LEAST_CHANGE else f"{old:.3g} in both"
            yield f"probability {plain(self._label)} {figures}"
        if self.old_points is not None and self.new_points is not None and self.old_points != self.new_points:
            yield f"points {self.old_points:.9g} -> {self.new_points:.9g}"

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "condition": condition_text(self.condition),
            "example": example_json(self.example),
        }


Move = tuple[str, str]


@dataclass(frozen=True)
class Changes:
    """How a table's rows change in one respect."""

    rows: int
    changed: int
    # From which class or outcome to which, the commonest first. Of the event's probability: from "lower" to
    # "higher", and the reverse.
    moves: dict[Move, int]
    largest: float | None = None  # The greatest change of a number or a probability.
    event: str | None = None
    # Of the labelled rows: those that make each move, and all.
    event_rates: dict[Move, float] = field(default_factory=dict)
    event_rate: float | None = None

    @property
    def share(self) -> float:
        return self.changed / self.rows if self.rows else 0.0

    def text(self, change: Change) -> str:
        text = (
            f"In the data, {self.changed:,} of {counted(self.rows, 'row')} change {change} ({self.share:.2%})"
        )
        text += f", by at most {self.largest:.6g}" if self.largest else ""
        if not self.moves:
            return f"{text}."
        header = ["from", "to", "rows", "share"]
        rows = [[*move, f"{count:,}", f"{count / self.rows:.2%}"] for move, count in self.moves.items()]
        if self.event_rate is not None:
            header.append(f"{plain(self.event or '')} rate")
            for row, rate in zip(rows, map(self.event_rates.get, self.moves), strict=True):
                row.append("-" if rate is None else f"{rate:.2%}")
        more = len(rows) - _MOST_MOVES
        del rows[_MOST_MOVES:]
        if self.event_rate is not None:
            rows.append(["all rows", "", f"{self.rows:,}", "", f"{self.event_rate:.2%}"])
        table = aligned(header, rows, left=2).rstrip()
        return f"{text}:\n{table}" + (f"\nand {more:,} rarer moves" if more > 0 else "")

    def as_dict(self) -> dict[str, Any]:
        moves = [
            {"from": move[0], "to": move[1], "rows": count}
            | ({} if self.event_rate is None else {"event_rate": self.event_rates.get(move)})
            for move, count in self.moves.items()
        ]
        found = vars(self) | {"share": self.share, "moves": moves}
        del found["event_rates"]
        return found


@dataclass(frozen=True)
class Verdict:
    change: Change
    found: int  # In how many regions.
    is_complete: bool  # Whether the models are proved alike in this respect outside those.

    def text(self, searched: int) -> str:
        plural = _PLURALS[self.change]
        if not self.found and self.is_complete:
            return f"The {plural} are alike on every possible row. This is a proof."
        if not self.found:
            tried = counted(searched, "row")
            return f"No difference of {self.change} was found in {tried}. This is a search, not a proof."
        verdict = f"The {plural} differ in {counted(self.found, 'region')}"
        if self.is_complete:
            return f"{verdict}, and are alike on every other row. This is a proof."
        return f"{verdict}. Those are certain; as this is a search, there may be more."


@dataclass(frozen=True, repr=False)
class Difference:
    regions: tuple[Region, ...]  # The first few.
    found: int  # How many regions were found.
    verdicts: tuple[Verdict, ...]  # One for each respect in which the models were compared.
    searched: int  # How many rows were tried where a proof was too costly.
    formulas: dict[str, tuple[str, str]]  # The old and new formula of each derived input whose own changed.
    notes: tuple[str, ...]
    data: dict[Change, Changes]  # Empty without a table.

    @property
    def is_complete(self) -> bool:
        """Whether the models are proved alike outside the regions."""
        return all(verdict.is_complete for verdict in self.verdicts)

    @property
    def alike(self) -> bool:
        """Whether no difference was found. It is a proof if `is_complete`. A changed formula is a difference,
        unless it is proved to change nothing."""
        return not self.found and (self.is_complete or not self.formulas)

    @property
    def method(self) -> Literal["proof", "search"]:
        return "proof" if self.is_complete else "search"

    @property
    def changes(self) -> Changes | None:
        """How the table's predictions change; or its decisions, if only those were compared."""
        return self.data.get("class") or self.data.get("number") or self.data.get("decision")

    def __repr__(self) -> str:
        lines = [verdict.text(self.searched) for verdict in self.verdicts]
        for name, (old, new) in self.formulas.items():
            lines.append(f"The formula of {name_text(name)} changes from {old} to {new}.")
        paragraphs = ["\n".join([*lines, *self.notes]), *map(str, self.regions)]
        if self.found > len(self.regions):
            paragraphs.append(
                f"and {self.found - len(self.regions):,} more; {option('limit', 0)} lists them all"
            )
        return "\n\n".join([*paragraphs, *(changes.text(change) for change, changes in self.data.items())])

    def as_dict(self) -> dict[str, Any]:
        return {
            "alike": self.alike,
            "method": self.method,
            "found": self.found,
            "compared": {
                each.change: {
                    "found": each.found,
                    "method": "proof" if each.is_complete else "search",
                    "data": self.data[each.change].as_dict() if self.data else None,
                }
                for each in self.verdicts
            },
            "regions": [region.as_dict() for region in self.regions],
            "formulas": {name: {"old": old, "new": new} for name, (old, new) in self.formulas.items()},
            "notes": list(self.notes),
            "data": self.changes and self.changes.as_dict(),
        }
