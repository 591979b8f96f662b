"""Rows of text as an aligned table."""

from collections.abc import Iterable, Sequence

from c50compile.support.phrasing import printable


def aligned(header: Sequence[str], rows: Iterable[Sequence[object]], *, left: int | Sequence[int] = 1) -> str:
    """Aligned text. `left` is how many leading columns, or which, are set left; the rest are set right."""
    from rich.cells import cell_len

    lefts = range(left) if isinstance(left, int) else left
    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(position: int, cell: str) -> str:
        padding = " " * (widths[position] - cell_len(cell))
        return cell + padding if position in lefts else padding + cell

    return "".join("  ".join(padded(*pair) for pair in enumerate(line)).rstrip() + "\n" for line in lines)


def figure(number: float | None, style: str) -> str:
    """A cell for a number that may not be known."""
    return "-" if number is None else format(number, style)
