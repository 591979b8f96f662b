"""Where a part of a model stood in its file. It never affects meaning or equality."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Source:
    line: int
    column: int
    above: tuple[str, ...] = ()  # Whole-line comments before the part.
    beside: str | None = None  # The comment at the end of its first line.
    below: tuple[str, ...] = ()  # Comments between its last line and the closing brace or end of file.
