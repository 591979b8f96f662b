"""Where a part of a model stood in its file. It never affects meaning or equality."""

from typing import NamedTuple


class Source(NamedTuple):
    """Comments are held as written, from their `#`."""

    line: int
    column: int
    above: tuple[str, ...] = ()  # Whole-line comments before the part.
    beside: str | None = None  # The comment at the end of its first line.
    below: tuple[str, ...] = ()  # Comments between its last line and the closing brace or end of file.
    closing: str | None = None  # The comment after its closing brace.

    @property
    def comments(self) -> tuple[str, ...]:
        return tuple(filter(None, (*self.above, self.beside, *self.below, self.closing)))
