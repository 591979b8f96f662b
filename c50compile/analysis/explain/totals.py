"""A sum's margin for one row, in words and records."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from c50compile.analysis.explain.phrases import fact
from c50compile.analysis.outline import answer_text
from c50compile.analysis.show.workings import margin_name
from c50compile.ir.factors import Factors, best_points, tested_inputs
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf
from c50compile.ir.truth import Values
from c50compile.language.spelling import number_text
from c50compile.support.phrasing import counted

if TYPE_CHECKING:
    from c50compile.analysis.explain.sums import SumReference

_MOST_INPUTS_TOLD = 10


class Total:
    """Of two classes it is the log-odds of the event, and of a softmax the margin of the row's class."""

    def __init__(self, reference: "SumReference", values: Values, answer: float) -> None:
        model, body = reference.model, reference.model.last
        assert isinstance(body, Sum)
        self._reference, self._body, self._values = reference, body, values
        margin, sign, self.name = 0, 1, margin_name(model, body)
        if body.link == "softmax":
            margin = int(answer) if model.event_class is None else model.event_class
            self.name = f"the margin of {answer_text(model, margin)}"
        elif model.event_class == 0 and body.points is None:
            sign, self.name = -1, f"the log-odds of {answer_text(model, 0)}"
        self.shares = reference.shares(margin, sign)

    @property
    def factors(self) -> Factors:
        """The inputs that move it toward the event: up, or for points down."""
        toward = -1 if self._body.points else 1
        return tuple(name for name, change in self.shares.by_input.items() if change * toward > 0)

    def contributions(self) -> list[dict[str, Any]]:
        return [{"input": name, "contribution": change} for name, change in self.shares.by_input.items()]

    def points(self) -> list[dict[str, Any]]:
        """What each tree of a scorecard gives, and the most that it can."""
        body, records = self._body, []
        reached = zip(body.members, self._reference.term_leaves(body, self._values), strict=True)
        for tree, index in reached if body.points else ():
            leaf = tree.nodes[index]
            assert isinstance(leaf, Leaf)
            best = body.number(best_points(body, tree))
            records.append({"inputs": sorted(tested_inputs(tree)), "points": leaf.answer, "best": best})
        return records

    def sentences(self) -> Iterator[str]:
        if self._body.points:
            yield from self._of_points()
            return
        expected, changes = self.shares.expected, list(self.shares.by_input.items())
        rows = [(f"{expected:+.4g}", "expected of any row")]
        rows += [(f"{change:+.4g}", fact(name, self._values)) for name, change in changes[:_MOST_INPUTS_TOLD]]
        if rest := changes[_MOST_INPUTS_TOLD:]:
            rows.append((f"{sum(change for _, change in rest):+.4g}", counted(len(rest), "more input")))
        yield f"The trees add up to {self.shares.margin:.4g}, {self.name}:"
        yield from _columns(rows)

    def _of_points(self) -> Iterator[str]:
        rows = [(number_text(self._body.start[0]), "to start with")]
        for record in self.points():
            facts = ", ".join(fact(name, self._values) for name in record["inputs"]) or "always"
            rows.append(
                (number_text(record["points"]), f"{facts} (the best is {number_text(record['best'])})")
            )
        yield "The points are:"
        yield from _columns(rows)


def _columns(rows: list[tuple[str, str]]) -> Iterator[str]:
    """The numbers stand with their points under one another."""
    parts = [number.partition(".") for number, _ in rows]
    before, after = max(len(whole) for whole, _, _ in parts), max(len(a + b) for _, a, b in parts)
    for (whole, point, fraction), (_, text) in zip(parts, rows, strict=True):
        yield f"  {whole:>{before}}{point + fraction:<{after}}  {text}"
