import re
from pathlib import Path
from typing import Any

import click

from c50compile.api.arguments import reading_of
from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags
from c50compile.ir.size import tests_by_input
from c50compile.model import load
from c50compile.support.errors import C50Error
from c50compile.support.progress import log

_ROWS_BY_DEFAULT = 1000
_STRETCH = re.compile(r" *([0-9]{1,18}) *(?:- *([0-9]{1,18}) *)?")


@click.command("explain", cls=Sectioned)
@console.model_argument
@click.argument("data")
@console.output_option
@console.json_option
@click.option(
    "--rows",
    "--row",
    "chosen",
    multiple=True,
    metavar="LIST",
    help=f"Such as 3,10-12, or all. Row 1 is the first under the header. [the first {_ROWS_BY_DEFAULT:,}]",
)
@flags(SIGNATURES["Reading"])
def command(
    model_file: Path,
    data: str,
    output: Path | None,
    as_json: bool,
    chosen: tuple[str, ...],
    options: dict[str, Any],
) -> None:
    """Say why MODEL gives the rows of DATA their answers: a path, votes, or the inputs' contributions."""
    from c50compile.analysis.explain.explanation import explain
    from c50compile.data.reading import read_rows

    model, reading = load(model_file).definition, reading_of(data, options, "explain")
    numbers: list[int] = []

    def choose(count: int) -> list[int]:
        numbers.extend(_row_numbers(",".join(chosen), count))
        if not chosen and len(numbers) < count:
            log.info(f"these are the first {len(numbers):,} of {count:,} rows; choose others with --rows")
        return [number - 1 for number in numbers]

    rows = read_rows(data, model.schema, reading, choose, tested=tests_by_input(model))
    explanations = explain(model, rows, numbers)
    if as_json:
        text = console.json_text([each.as_dict() for each in explanations])
    else:
        text = "\n".join(f"{each}\n" for each in explanations)
    console.deliver(text, output)


def _row_numbers(chosen: str, count: int) -> list[int]:
    if chosen in ("", "all"):
        return list(range(1, (count if chosen else min(count, _ROWS_BY_DEFAULT)) + 1))
    numbers: list[int] = []
    for part in chosen.split(","):
        stretch = _STRETCH.fullmatch(part)
        if stretch is None or (first := int(stretch[1])) > (last := int(stretch[2] or first)):
            raise C50Error(f"--rows takes numbers and rising ranges, such as 3,10-12, or all; not {part!r}")
        if first < 1 or last > count:
            raise C50Error(f"there is no row {last if first else 0}; the table's rows are 1 to {count}")
        numbers += range(first, last + 1)
    return numbers
