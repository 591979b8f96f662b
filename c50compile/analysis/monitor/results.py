"""What monitoring found."""

from dataclasses import asdict, dataclass
from typing import Any

from c50compile.analysis.scores import tables
from c50compile.analysis.scores.bands import band_text
from c50compile.analysis.scores.tables import CalibrationBand, DecisionFigures
from c50compile.ir.schema import Level, level_text
from c50compile.support.phrasing import printable
from c50compile.support.text_tables import aligned, figure

_MOST_LEAVES_SHOWN = 10


@dataclass(frozen=True)
class BandShift:
    lowest: float | None  # These are None where the band is a predicted class.
    highest: float | None
    label: Level | None
    expected: float  # Shares of the rows.
    actual: float
    psi: float


@dataclass(frozen=True)
class LeafShift:
    """A leaf or a rule."""

    id: str
    member: int | None
    condition: str
    expected: float  # Shares of the rows; or where rules overlap, of all their firings.
    actual: float
    psi: float
    expected_event_rate: float | None
    actual_event_rate: float | None


@dataclass(frozen=True)
class InputRates:
    input: str
    missing: float
    unseen: float | None  # None unless it is a category.
    expected_missing: float | None  # Only a baseline tells.


@dataclass(frozen=True)
class ClassCount:
    """Among the rows whose class is known."""

    label: Level
    expected: float  # The sum of its probabilities.
    actual: int


@dataclass(frozen=True, repr=False)
class Monitoring:
    """Print it for the tables that `monitor` shows. A limit is the index above which there is drift."""

    rows: int
    findings: tuple[str, ...]  # One sentence for each drift.
    basis: str  # What the rows were compared with.
    psi: float  # Of the score.
    psi_limit: float
    leaf_psi: float  # Of several members, that of the one furthest above its limit.
    leaf_psi_limit: float
    bands: tuple[BandShift, ...]
    leaves: tuple[LeafShift, ...]
    inputs: tuple[InputRates, ...]
    decisions: tuple[DecisionFigures, ...] = ()
    labelled_rows: int = 0
    classes: tuple[ClassCount, ...] = ()
    event: Level | None = None
    expected_events: float | None = None
    actual_events: int | None = None
    calibration: tuple[CalibrationBand, ...] = ()

    @property
    def drift(self) -> bool:
        return bool(self.findings)

    def as_dict(self) -> dict[str, Any]:
        return {"drift": self.drift, **asdict(self)}

    def __repr__(self) -> str:
        indices = [("score", self.psi, self.psi_limit), ("leaves", self.leaf_psi, self.leaf_psi_limit)]
        parts = [
            f"{self.rows:,} rows, against {self.basis}\n",
            aligned(
                ("", "PSI", "limit"), [(name, f"{psi:.4f}", f"{limit:.4f}") for name, psi, limit in indices]
            ),
            self._bands_text(),
            self._leaves_text(),
        ]
        parts += [self._inputs_text()] if self.inputs else []
        parts += [tables.decisions_text(self.decisions)] if self.decisions else []
        if self.classes:
            lines = [(level_text(c.label), f"{c.expected:,.1f}", f"{c.actual:,}") for c in self.classes]
            parts.append(aligned((f"of {self.labelled_rows:,} labelled rows", "expected", "actual"), lines))
        parts += [tables.calibration_text(self.calibration)] if self.calibration else []
        verdict = [f"Drift: {printable(finding)}" for finding in self.findings] or ["No drift."]
        return "\n".join([*parts, *verdict])

    def _bands_text(self) -> str:
        def name(band: BandShift) -> str:
            if band.lowest is None or band.highest is None:
                return level_text("" if band.label is None else band.label)
            return band_text(band.lowest, band.highest, ".4f" if self.event is not None else ".5g")

        lines = [(name(b), f"{b.expected:.1%}", f"{b.actual:.1%}", f"{b.psi:.4f}") for b in self.bands]
        heading = "score" if self.bands[0].label is None else "prediction"
        return aligned((heading, "expected", "actual", "PSI"), lines)

    def _leaves_text(self) -> str:
        shown = sorted(self.leaves, key=lambda leaf: -leaf.psi)[:_MOST_LEAVES_SHOWN]
        columns = {
            "member": [str(leaf.member or "-") for leaf in shown],
            "id": [leaf.id for leaf in shown],
            "expected": [f"{leaf.expected:.2%}" for leaf in shown],
            "actual": [f"{leaf.actual:.2%}" for leaf in shown],
            "PSI": [f"{leaf.psi:.4f}" for leaf in shown],
            "event rate then": [figure(leaf.expected_event_rate, ".1%") for leaf in shown],
            "now": [figure(leaf.actual_event_rate, ".1%") for leaf in shown],
            "condition": [leaf.condition for leaf in shown],
        }
        if not self.labelled_rows:
            del columns["event rate then"]
        filled = {heading: cells for heading, cells in columns.items() if set(cells) != {"-"}}
        left = [at for at, heading in enumerate(filled) if heading in ("id", "condition")]
        rest = len(self.leaves) - len(shown)
        table = aligned(list(filled), zip(*filled.values(), strict=True), left=left)
        return table + (f"and {rest:,} that moved less\n" if rest else "")

    def _inputs_text(self) -> str:
        header = ("input", "unseen", "missing", "missing in the baseline")
        width = len(header) - (self.inputs[0].expected_missing is None)
        lines = [
            (i.input, *(figure(rate, ".2%") for rate in (i.unseen, i.missing, i.expected_missing)))[:width]
            for i in self.inputs
        ]
        return aligned(header[:width], lines)
