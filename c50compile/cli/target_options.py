"""The options that choose and tune targets. Those of one target alone are in its own module."""

from collections.abc import Callable, Iterable
from typing import Any

import click

from c50compile.cli.console import Command

TARGET_NAMES = click.Choice(["python", "sql", "c", "onnx"])

SHARED = [
    click.Option(
        ["--form"],
        metavar="FORM",
        help="SQL: select (the default), expression or view. C: source (the default), header or arduino.",
    ),
    click.Option(
        ["--optimize"], type=click.Choice(["size", "speed"]), help="C: what to favour over readability."
    ),
    click.Option(
        ["--numbers"],
        type=click.Choice(["double", "float32"]),
        help="C and ONNX: the type of `number` inputs.",
    ),
]


def output_options(command: Command) -> Command:
    for option in (
        click.option("--prefix", default="", help="Put this before the outputs' names."),
        click.option("--reason", is_flag=True, help="Also give the leaf or rule that decided."),
        click.option("--proba", is_flag=True, help="Also give each class's probability."),
    ):
        command = option(command)
    return command


def taking(*groups: Iterable[click.Option]) -> Callable[[click.Command], click.Command]:
    def add(command: click.Command) -> click.Command:
        command.params += [option for group in groups for option in group]
        return command

    return add


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Only what was typed, so that each target keeps its own defaults."""
    source = click.get_current_context().get_parameter_source
    return {
        name: value
        for name, value in options.items()
        if source(name) is click.core.ParameterSource.COMMANDLINE
    }
