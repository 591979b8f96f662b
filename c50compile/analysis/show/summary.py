"""What a model is, at a glance."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from c50compile.analysis.outline import Line, Part, answer_text, parts_of, plain
from c50compile.analysis.show.usage import Usage, input_usage
from c50compile.ir.model import Committee, Definition
from c50compile.ir.size import headline, size_of
from c50compile.ir.trees import Tree
from c50compile.language.printer import fingerprint
from c50compile.language.spelling import number_text
from c50compile.support.phrasing import counted, option, weight_text
from c50compile.support.text_tables import aligned

if TYPE_CHECKING:
    from c50compile.data.table import Table

_DEEPEST_INDENT = 40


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
        if size.rules:
            facts["conditions"] = f"{size.conditions:,}"
        if isinstance(model.last, Committee):
            facts["members"] = "vote" if model.last.mode == "vote" else "are averaged"
        if size.leaves:
            blends = model.missing == "blend"
            facts["missing values"] = (
                f"{'are blended' if blends else 'take the heaviest branch'}, unless a branch takes them"
            )
        if model.threshold is not None:
            label, probability = answer_text(model, model.threshold.label), model.threshold.probability
            facts["threshold"] = f"{label} at a probability of {number_text(probability)} or more"
        if model.costs is not None:
            facts["costs"] = "some mistakes cost more than others"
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
    """The model with the ids that are its reasons. Of a committee, one member or else a list of them."""
    parts = parts_of(model, member)
    listed = [part for part in parts if part.member != member]
    texts = [_part_text(part, depth) for part in parts if part.member == member]
    if listed:
        rows = [(part.member, headline(Definition(model.schema, part.body))) for part in listed]
        texts.append(aligned(("member", f"(see one with {option('member')} N)"), rows, left=2))
    return "\n".join(texts)


def _part_text(part: Part, depth: int | None) -> str:
    rows = [
        (line.id, "  " * min(line.depth, _DEEPEST_INDENT) + line.test + _outcome(part.model, line))
        for line in part.lines
        if depth is None or line.depth <= depth
    ]
    is_open = not isinstance(part.body, Tree) and len(rows) == len(part.body.rules)
    return aligned(("id", part.title), [*rows, ("", "otherwise, as below")] if is_open else rows, left=2)


def _outcome(model: Definition, line: Line) -> str:
    figures = ["set by hand"] if line.hand_set else []
    if line.cover is not None:
        figures.append(f"cover {weight_text(line.cover)}")
        if line.confidence is not None:
            figures.append(f"confidence {line.confidence:.3f}")
    answer = "" if line.answer is None else f" -> {answer_text(model, line.answer)}"
    return f"{answer} ({', '.join(figures)})" if figures else answer
