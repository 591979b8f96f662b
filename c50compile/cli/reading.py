"""The options of every command that reads a table. They reach it as one `reading: ReadOptions`."""

import functools
from typing import Any

import click

from c50compile.cli.console import Command
from c50compile.cli.flags import flags
from c50compile.data.options import ReadOptions
from c50compile.support.options import options_of


def file_options(command: Command) -> Command:
    @functools.wraps(command)
    def reading(reading: dict[str, Any], **arguments: Any) -> Any:
        algorithm = click.get_current_context().params.get("algorithm")
        return command(**arguments, reading=ReadOptions(**reading, prefer_regression=algorithm == "cart"))

    name = command.__module__.rpartition(".")[2]
    return flags(options_of(ReadOptions, name).values(), "Reading the table", "reading")(reading)


def training_data_options(command: Command) -> Command:
    """For commands that type the columns themselves. Also passes `target`, which may be None."""
    return click.option("--target", metavar="COL", help="The column to predict.")(file_options(command))
