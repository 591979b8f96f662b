"""Options that several commands share, and that reach each of them as one argument."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import click

from c50compile.cli.console import Command

Group = Mapping[str, Mapping[str, Any]]  # By flag, the settings of a click option.


def with_group(command: Command, group: Group, argument: str, gather: Callable[..., object]) -> Command:
    """Add the options, and pass the command what `gather` makes of their values."""
    names = [flag.partition("/")[0].removeprefix("--").replace("-", "_") for flag in group]

    @functools.wraps(command)
    def gathering(**arguments: Any) -> Any:
        gathered = gather(**{name: arguments.pop(name) for name in names})
        return command(**arguments, **{argument: gathered})

    for flag, settings in reversed(list(group.items())):
        click.option(flag, **{"default": None, **settings})(gathering)
    return gathering
