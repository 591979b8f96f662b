"""The options of every command that reads a table. They reach it as one `reading: ReadOptions`."""

from collections.abc import Sequence
from typing import Any

import click

from c50compile.cli.console import Command
from c50compile.cli.groups import with_group
from c50compile.data.options import ReadOptions


def _types(_context: click.Context, _option: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    from c50compile.data.declarations import split_declaration

    return dict(map(split_declaration, pairs))


_FILE: dict[str, dict[str, Any]] = {
    "--encoding": {"metavar": "NAME", "help": "Of a text file that is not UTF-8: cp1252, utf-16, gb18030..."},
    "--separator": {"metavar": "CHAR", "help": "Between cells. Found from the header unless given."},
    "--decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark, where 1,234 is in doubt."},
    "--date-order": {"type": click.Choice(["dmy", "mdy"]), "help": "Where 01/02/2024 is in doubt."},
    "--na": {"metavar": "TEXT", "multiple": True, "help": "Read this text as a gap in every column."},
    "--sheet": {"metavar": "NAME", "help": "The sheet of an Excel workbook."},
}

_TRAINING: dict[str, dict[str, Any]] = {
    "--types": {
        "metavar": "COL=TYPE",
        "multiple": True,
        "callback": _types,
        "help": "number, float32, integer, category, boolean, date, timestamp, or ordered:low,mid,high.",
    },
    "--numbers": {
        "type": click.Choice(["double", "float32"]),
        "default": "double",
        "help": "With float32, numeric columns are rounded to it before they are compared.",
    },
    "--ignore": {"metavar": "COL", "multiple": True, "help": "Leave this column out."},
    "--weight": {"metavar": "COL", "help": "The column of case weights."},
    "--regression/--classification": {
        "default": None,
        "help": "Whether the target is a quantity or a class. Judged from its values unless given.",
    },
    "--query": {"metavar": "SQL", "help": "Read the rows from this query instead of from DATA."},
    "--connect": {"metavar": "URL", "help": "The database that --query runs in."},
}


def _reading(**given: Any) -> ReadOptions:
    algorithm = click.get_current_context().params.get("algorithm")
    return ReadOptions(**given, prefer_regression=algorithm == "cart")


def file_options(command: Command) -> Command:
    """For commands where a model's schema types the columns."""
    return with_group(command, _FILE, "reading", _reading)


def training_data_options(command: Command) -> Command:
    """For commands that type the columns themselves. Also passes `target`, which may be None."""
    target = click.option("--target", metavar="COL", help="The column to predict.")
    return target(with_group(command, _TRAINING | _FILE, "reading", _reading))
