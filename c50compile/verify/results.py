"""What a verification found."""

from dataclasses import dataclass
from enum import StrEnum

from c50compile.ir.schema import Value
from c50compile.support.phrasing import option
from c50compile.support.text_tables import aligned


class Status(StrEnum):
    AGREES = "agrees"
    DIFFERS = "DIFFERS"
    NOT_CHECKED = "NOT CHECKED"


@dataclass(frozen=True)
class DifferingRow:
    """The first row on which a target's output was not the model's."""

    where: str  # Such as "data row 12".
    row: dict[str, Value | None]  # The inputs that the model tests.
    output: str
    expected: object
    got: object
    node: str | None

    def __str__(self) -> str:
        values = ", ".join(f"{name!r}: {_shown(value)}" for name, value in self.row.items())
        lines = [
            f"{self.where}: {values}",
            f"{self.output}: the model gives {self.expected!r}, the target {self.got!r}",
        ]
        return "\n".join([*lines, f"at {self.node}"] if self.node else lines)


def _shown(value: Value | None) -> str:
    return "missing" if value is None else repr(value) if isinstance(value, str) else str(value)


@dataclass(frozen=True)
class TargetResult:
    title: str
    status: Status
    rows: int = 0
    differing_rows: int = 0
    outputs: tuple[str, ...] = ()  # Those that were compared.
    note: str = ""  # What ran it, or why nothing did.
    difference: DifferingRow | None = None


@dataclass(frozen=True, repr=False)
class Verification:
    """True only if every target ran and agreed. Print it for the table that `verify` shows."""

    results: tuple[TargetResult, ...]
    data_rows: int
    probe_rows: int
    possible_probe_rows: int
    caveats: tuple[str, ...] = ()  # What could still go wrong where the code is used.

    @property
    def passed(self) -> bool:
        return bool(self.results) and all(result.status is Status.AGREES for result in self.results)

    @property
    def differs(self) -> bool:
        return any(result.status is Status.DIFFERS for result in self.results)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        lines = [
            (r.title, r.status, f"{r.rows:,}", f"{r.differing_rows:,}", ", ".join(r.outputs), r.note)
            if r.rows
            else (r.title, r.status, "-", "-", "-", "")
            for r in self.results
        ]
        text = aligned(("target", "result", "rows", "differ", "compared", "run by"), lines, left=(0, 1, 4, 5))
        for result in self.results:
            if detail := result.difference or (not result.rows and result.note):
                text += f"\n{result.title}: " + str(detail).replace("\n", "\n  ") + "\n"
        text += "".join(f"\n{caveat}\n" for caveat in self.caveats)
        return f"{text}\n{self._verdict()}"

    def _verdict(self) -> str:
        rows = f"{self.probe_rows:,} probe rows"
        if self.possible_probe_rows > self.probe_rows:
            rows += f" (of {self.possible_probe_rows:,}; {option('probes')} allows more)"
        if self.data_rows:
            rows = f"{self.data_rows:,} data rows and {rows}"
        if not self.results:
            return "No target was checked."
        if self.passed:
            return f"Every target agrees with the model on {rows}."
        by_status = {status: [r.title for r in self.results if r.status is status] for status in Status}
        verdicts = (("Different from the model", Status.DIFFERS), ("Not checked", Status.NOT_CHECKED))
        found = " ".join(
            f"{words}: {', '.join(by_status[status])}." for words, status in verdicts if by_status[status]
        )
        return f"{found} Tried on {rows}."
