"""The options that choose and tune targets."""

from collections.abc import Callable
from dataclasses import replace

import click

from c50compile.cli.console import Command
from c50compile.cli.flags import described, flags
from c50compile.support.options import Option, options_of
from c50compile.targets.registry import OPTIONS, TITLES

TARGET_NAMES = click.Choice(["python", "sql", "c", "onnx"])


def output_options(command: Command) -> Command:
    for option in (
        click.option("--prefix", default="", help="Put this before the outputs' names."),
        click.option("--reason", is_flag=True, help="Also give the leaf or rule that decided."),
        click.option("--proba", is_flag=True, help="Also give each class's probability."),
    ):
        command = option(command)
    return command


def target_flags(command: str, without: str = "") -> Callable[[Command], Command]:
    """Every target's options. One that several targets have is one flag, with the help of each."""
    by_name: dict[str, dict[str, Option]] = {}
    for target, holder in OPTIONS.items():
        for name, own in options_of(holder, command).items():
            if name != without:
                by_name.setdefault(name, {})[TITLES[target]] = own
    options, help = [], {}
    for name, owners in by_name.items():
        first = next(iter(owners.values()))
        options.append(replace(first, section=" and ".join(owners)))
        if len({described(own) for own in owners.values()}) > 1:
            help[name] = " ".join(f"{title}: {described(own)}" for title, own in owners.items())
    return flags(options, help=help)
