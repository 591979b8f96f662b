"""What a check found."""

from dataclasses import dataclass
from typing import Any, Literal

from c50compile.analysis.examples import Example, Sketch, example_json, example_text
from c50compile.ir.source import Source
from c50compile.support.phrasing import counted

Kind = Literal[
    "ambiguous",
    "error",
    "impossible",
    "shadowed",
    "duplicate",
    "no-effect",
    "empty-band",
    "unused",
    "override",
    "soft-cut",
    "not-monotone",
    "unproved",
]


@dataclass(frozen=True)
class Finding:
    """Only an "error" keeps a model from loading. A broken `monotone` line is as severe."""

    line: int
    column: int
    kind: Kind
    message: str
    example: Example | None = None
    second_example: Example | None = None  # Where it takes two rows to show.

    @property
    def severity(self) -> str:
        return "error" if self.kind in ("error", "not-monotone") else "warning"

    def as_dict(self) -> dict[str, Any]:
        example = None if self.example is None else example_json(self.example)
        is_real = None if self.example is None else not isinstance(self.example, Sketch)
        found = vars(self) | {"severity": self.severity, "example": example, "example_is_real": is_real}
        del found["second_example"]
        second = self.second_example
        return found if second is None else found | {"second_example": example_json(second)}


def warning(source: Source | None, kind: Kind, message: str, example: Example | None = None) -> Finding:
    assert source is not None
    return Finding(source.line, source.column, kind, message, example)


@dataclass(frozen=True, repr=False)
class Findings:
    file: str
    findings: tuple[Finding, ...]  # In the order of the file.
    notes: tuple[str, ...] = ()  # What was proved, and what was not checked and why.

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]

    def __repr__(self) -> str:
        lines = []
        for finding in self.findings:
            lines.append(
                f"{self.file}:{finding.line}:{finding.column}: {finding.severity}: {finding.message}"
            )
            for example in (finding.example, finding.second_example):
                if example is not None:
                    mark = " (not a real row)" if isinstance(example, Sketch) else ""
                    lines.append(f"  example{mark}: {example_text(example)}")
        total = f"{counted(len(self.errors), 'error')}, {counted(len(self.warnings), 'warning')}"
        return "\n".join([*lines, *self.notes, f"{self.file}: {total}"])

    def as_dict(self) -> dict[str, Any]:
        findings = [finding.as_dict() for finding in self.findings]
        totals = {"errors": len(self.errors), "warnings": len(self.warnings)}
        return {"file": self.file, **totals, "findings": findings, "notes": list(self.notes)}
