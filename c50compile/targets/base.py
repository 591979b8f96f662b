"""What every target offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from c50compile.ir.schema import Input, Level, Row, Schema, Value
from c50compile.plan.plan import Plan
from c50compile.support.errors import Unavailable

if TYPE_CHECKING:
    from c50compile.data.table import Floats

Files = dict[str, str | bytes]  # By path, relative to the output's folder.


@dataclass(frozen=True)
class Answers:
    """What emitted code said, row by row. An output that the code does not have is None."""

    predictions: Sequence[Level | float | None]  # Class labels, in their own type, or numbers.
    probabilities: "Sequence[Sequence[float]] | Floats | None" = None
    reasons: Sequence[str | None] | None = None
    note: str = ""  # What ran it, such as "SQLite 3.40.1", and anything measured on the way.
    decisions: Sequence[str | None] | None = None
    decision_reasons: Sequence[str | None] | None = None
    factors: Sequence[Sequence[str | None]] | None = None  # For each row, as many as were asked for.
    points: Sequence[float] | None = None  # A scorecard's `score`.


Score = Callable[[Sequence[Row]], Answers]
Narrowing = Callable[[Any], Value | None]


class Backend(ABC):
    """A target and its options. Each is a frozen dataclass, whose fields are named as the options are."""

    suffix: ClassVar[str]  # Of the file that it emits, such as ".sql".

    @property
    @abstractmethod
    def title(self) -> str:
        """Its name in the table that `verify` prints, such as "sql (duckdb)"."""

    @abstractmethod
    def emit(self, plan: Plan, file_name: str) -> Files:
        """The first entry is the file to give to `started`: `file_name` itself, unless a folder is wanted.
        Raises C50Error, saying what would work, if the target cannot keep the model's meaning."""

    def started(self, path: Path, schema: Schema) -> AbstractContextManager[Score]:
        """Compile or load an emitted file in the real engine, once, to score any number of batches.
        The file may be old or edited by hand, so it is the file that tells which outputs there are.
        Raises Unavailable if there is no engine, and C50Error if the engine rejects the file.
        SQL needs a database, so it is run by `verify.sql.runner`."""
        raise Unavailable(f"{self.title} cannot be run by itself")

    def run(self, path: Path, schema: Schema, rows: Sequence[Row]) -> Answers:
        """Score one batch."""
        with self.started(path, schema) as score:
            return score(rows)

    def for_file(self, path: Path) -> "Backend":
        """The backend that can run a file emitted earlier, where only the file can tell."""
        return self

    def narrowing(self, input: Input) -> Narrowing | None:
        """What an input's values become on their way in, if they can change: rounded where the target
        takes float32, say, or the nearest finite number where an engine has no infinity."""
        return None

    def takes_missing(self, input: Input) -> bool:
        """Whether the code can be given a missing value of this input."""
        return True
