"""What a comparison of two models found."""

from dataclasses import dataclass
from typing import Any, Literal

from c50compile.analysis.diff.sides import Answer
from c50compile.analysis.examples import Example, example_json, example_text
from c50compile.analysis.outline import plain
from c50compile.ir.conditions import And, Condition
from c50compile.language.printer import condition_text
from c50compile.support.phrasing import counted, option
from c50compile.support.text_tables import aligned

# "all": every row that meets the condition changes so. "unless earlier": all but those that an earlier
# rule takes. "some": the example does, and others may.
Extent = Literal["all", "unless earlier", "some"]

_LEADS = {
    "all": "where {}",
    "unless earlier": "where {}, unless an earlier rule fires",
    "some": "for some rows where {}",
}
_MOST_MOVES = 20


def answer_text(answer: Answer) -> str:
    return plain(answer) if isinstance(answer, str) else f"{answer:.12g}"


@dataclass(frozen=True)
class Region:
    old: Answer
    new: Answer
    old_reason: str
    new_reason: str
    condition: Condition
    extent: Extent
    example: Example
    rows: int | None = None  # Those of the data that change between these answers, for these reasons.

    def __str__(self) -> str:
        old, new = (
            f"{answer_text(answer)} ({plain(reason)})"
            for answer, reason in ((self.old, self.old_reason), (self.new, self.new_reason))
        )
        lines = [f"{old} -> {new}" + (f": {counted(self.rows, 'row')}" if self.rows else "")]
        if self.condition != And(()):
            lines.append(_LEADS[self.extent].format(condition_text(self.condition)))
        elif self.extent == "unless earlier":
            lines.append("where no earlier rule fires")
        return "\n  ".join([*lines, f"example: {example_text(self.example)}"])

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "condition": condition_text(self.condition),
            "example": example_json(self.example),
        }


@dataclass(frozen=True)
class Changes:
    """How the answers for a table's rows change."""

    rows: int
    changed: int
    moves: dict[tuple[str, str], int]  # From which class to which, the commonest first.
    largest: float | None = None  # For regression, the greatest change.

    @property
    def share(self) -> float:
        return self.changed / self.rows if self.rows else 0.0

    def __str__(self) -> str:
        text = f"In the data, {self.changed:,} of {counted(self.rows, 'row')} change ({self.share:.2%})"
        if self.largest:
            return f"{text}, by at most {self.largest:.6g}."
        if not self.moves:
            return f"{text}."
        rows = [(*move, f"{count:,}", f"{count / self.rows:.2%}") for move, count in self.moves.items()]
        table = aligned(("from", "to", "rows", "share"), rows[:_MOST_MOVES], left=2).rstrip()
        more = f"\nand {len(rows) - _MOST_MOVES:,} rarer moves" if len(rows) > _MOST_MOVES else ""
        return f"{text}:\n{table}{more}"

    def as_dict(self) -> dict[str, Any]:
        moves = [{"from": old, "to": new, "rows": count} for (old, new), count in self.moves.items()]
        return vars(self) | {"share": self.share, "moves": moves}


@dataclass(frozen=True, repr=False)
class Difference:
    regions: tuple[Region, ...]  # The first few.
    found: int  # How many regions were found.
    is_complete: bool  # Whether the models are proved to decide alike outside those.
    searched: int  # How many rows were tried where a proof was too costly.
    notes: tuple[str, ...]
    changes: Changes | None

    @property
    def alike(self) -> bool:
        """Whether no difference was found. It is a proof if `is_complete`."""
        return not self.found

    @property
    def method(self) -> Literal["proof", "search"]:
        return "proof" if self.is_complete else "search"

    def __repr__(self) -> str:
        paragraphs = ["\n".join([self._verdict(), *self.notes]), *map(str, self.regions)]
        if self.found > len(self.regions):
            paragraphs.append(
                f"and {self.found - len(self.regions):,} more; {option('limit', 0)} lists them all"
            )
        if self.changes is not None:
            paragraphs.append(str(self.changes))
        return "\n\n".join(paragraphs)

    def _verdict(self) -> str:
        if self.alike and self.is_complete:
            return "The models decide alike on every possible row. This is a proof."
        if self.alike:
            return (
                f"No difference was found in {counted(self.searched, 'row')}. This is a search, not a proof."
            )
        verdict = f"The models decide differently in {counted(self.found, 'region')}"
        if self.is_complete:
            return f"{verdict}, and alike on every other row. This is a proof."
        return f"{verdict}. Those are certain; as this is a search, there may be more."

    def as_dict(self) -> dict[str, Any]:
        return {
            "alike": self.alike,
            "method": self.method,
            "found": self.found,
            "regions": [region.as_dict() for region in self.regions],
            "notes": list(self.notes),
            "data": self.changes and self.changes.as_dict(),
        }
