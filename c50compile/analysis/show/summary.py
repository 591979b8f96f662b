"""What a model is, at a glance."""

import textwrap
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from c50compile.analysis.outline import (
    OutlineLine,
    Part,
    answer_text,
    decision_part,
    parts_of,
    plain,
    rate_text,
)
from c50compile.analysis.show.listing import leaf_conditions
from c50compile.analysis.show.usage import Usage, input_usage
from c50compile.analysis.show.workings import workings
from c50compile.ir.model import Definition
from c50compile.ir.size import headline, size_of
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Tree
from c50compile.language.printer import fingerprint, formula_text
from c50compile.language.spelling import number_text
from c50compile.support.phrasing import counted, option, weight_text
from c50compile.support.text_tables import aligned

if TYPE_CHECKING:
    from c50compile.data.table import Table

_DEEPEST_INDENT = 40
_WIDEST_BIN = 72
_MOST_TERMS_LISTED = 10


@dataclass(frozen=True, repr=False)
class Summary:
    model: Definition
    usage: list[Usage]
    usage_rows: int | None  # How many rows the usage was measured on; None if it is estimated.

    def as_dict(self) -> dict[str, Any]:
        model, target = self.model, self.model.schema.target
        threshold = model.threshold and {
            "class": target.classes[model.threshold.label],
            "probability": model.threshold.probability,
        }
        return {
            "description": headline(model),
            "target": target.name,
            "classes": list(target.classes),
            "event": None if model.event_class is None else target.classes[model.event_class],
            "derived": {
                i.name: formula_text(i.formula) for i in model.schema.inputs if i.formula is not None
            },
            "outcomes": model.decide and list(model.decide.outcomes),
            **asdict(size_of(model)),
            "missing": model.missing,
            "costs": model.costs and [list(row) for row in model.costs],
            "threshold": threshold,
            "fingerprint": fingerprint(model),
            "usage_rows": self.usage_rows,
            "inputs": [asdict(usage) for usage in self.usage],
        }

    def facts(self) -> dict[str, str]:
        model, size, classes = self.model, size_of(self.model), self.model.schema.target.classes
        facts = {"model": headline(model), "target": plain(model.schema.target.name)}
        if classes:
            facts["classes"] = ", ".join(answer_text(model, label) for label in range(len(classes)))
        if (event := model.event_class) is not None:
            rate = parts_of(model)[-1].base_rate
            share = "" if rate is None or size.members > 1 else f", in {rate:.2%} of the training rows"
            facts["event"] = answer_text(model, event) + share
        if size.rules:
            facts["conditions"] = f"{size.conditions:,}"
        facts |= workings(model)
        return facts | {"fingerprint": fingerprint(model)}

    @property
    def usage_basis(self) -> str:
        if self.usage_rows is None:
            return "estimated from the model's counts"
        return f"measured on {counted(self.usage_rows, 'row')}"

    def __repr__(self) -> str:
        first, *rest = self.facts().items()
        rows = [
            (u.input, u.type, f"{u.tests:,}", "-" if u.usage is None else f"{u.usage:.2%}")
            for u in self.usage
        ]
        usage = aligned(("input", "type", "tests", "usage"), rows, left=2)
        return f"{aligned(first, rest, left=2)}\nAttribute usage, {self.usage_basis}\n{usage}".rstrip()


def summarise(model: Definition, table: "Table | None" = None) -> Summary:
    return Summary(model, input_usage(model, table), None if table is None else table.row_count)


def outline_text(model: Definition, member: int | None = None, depth: int | None = None) -> str:
    """The model with the ids that are its reasons. Of several members, one or else a list of them."""
    parts = parts_of(model, member)
    listed = [part for part in parts if part.member != member]
    texts = [_part_text(part, depth) for part in parts if part.member == member]
    if listed and isinstance(model.last, Sum) and model.is_scorecard:
        texts.append(_scorecard_text(model.last, listed))
    elif listed:
        texts.append(_members_text(listed))
    if member is None and (decision := decision_part(model)):
        texts.append(_part_text(decision, depth))
    return "\n".join(texts)


def _members_text(parts: list[Part]) -> str:
    shown = parts[:_MOST_TERMS_LISTED] if parts[0].is_term else parts
    rows: list[tuple[object, str]] = []
    for part in shown:
        label = "" if part.adds_to is None else f", for {answer_text(part.whole, part.adds_to)}"
        rows.append((part.member, headline(Definition(part.model.schema, part.body)) + label))
    if len(shown) < len(parts):
        rows.append(("", f"and {len(parts) - len(shown):,} more"))
    return aligned(("member", f"(see one with {option('member')} N)"), rows, left=2)


def _scorecard_text(card: Sum, parts: list[Part]) -> str:
    rows: list[tuple[object, ...]] = [("", "start", number_text(card.start[0]), "")]
    for part in parts:
        assert isinstance(part.body, Tree)
        for place, (index, condition) in enumerate(leaf_conditions(part.model, part.body)):
            line = part.lines[index]
            cover = "-" if line.cover is None else weight_text(line.cover)
            first, *rest = textwrap.wrap(
                condition, _WIDEST_BIN, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
            )
            rows.append(("" if place else part.member, first, number_text(line.answer or 0), cover))
            rows += [("", more, "", "") for more in rest]
    return aligned(("member", "scorecard", "points", "cover"), rows, left=2)


def _part_text(part: Part, depth: int | None) -> str:
    rows = [
        (line.id, "  " * min(line.depth, _DEEPEST_INDENT) + line.test + _outcome(part, line))
        for line in part.lines
        if depth is None or line.depth <= depth
    ]
    is_open = not isinstance(part.body, Tree) and len(rows) == len(part.body.rules)
    return aligned(("id", part.title), [*rows, ("", "otherwise, as below")] if is_open else rows, left=2)


def _outcome(part: Part, line: OutlineLine) -> str:
    figures = ["set by hand"] if line.hand_set else []
    if line.cover is not None:
        figures.append(f"{'cover' if part.counts_rows else 'weight'} {weight_text(line.cover)}")
        if line.confidence is not None:
            figures.append(f"confidence {line.confidence:.3f}")
    if line.event_rate is not None:
        figures.append(rate_text(part, line.event_rate))
        figures += [] if line.lift is None or line.answer is None else [f"lift {line.lift:.2f}"]
    answer = "" if line.answer is None else f" -> {answer_text(part.model, line.answer)}"
    return f"{answer} ({', '.join(figures)})" if figures else answer
