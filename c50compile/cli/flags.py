"""Flags made from declared options, and listed in `--help` under headings."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

from c50compile.api.signatures import checked
from c50compile.cli.console import Command
from c50compile.support.errors import C50Error
from c50compile.support.options import Option
from c50compile.support.phrasing import flag, option, shown

target_option = click.option("--target", metavar="COL", help="The column to predict.")


def flags(declared: Mapping[str, Option], without: str = "") -> Callable[[Command], Command]:
    """Add a flag for each option. The command gets those that were typed, checked, as `options`."""
    offered = [each for each in declared.values() if each.name != without]

    def add(command: Command) -> Command:
        @functools.wraps(command)
        def gathering(**arguments: Any) -> Any:
            given = {
                each.name: _pairs(each, value) if each.kind is Mapping else value
                for each in offered
                if (value := arguments.pop(each.name)) not in (None, ())
            }
            return command(**arguments, options=checked(given, declared, "this command"))

        for each in reversed(offered):
            click.option(cls=_Flag, declared=each)(gathering)
        return gathering

    return add


class _Flag(click.Option):
    """Click only converts the text. The declaration checks the value, as it does for Python's callers."""

    def __init__(self, _names: object, declared: Option) -> None:
        self.section = declared.section
        name, kind = flag(declared.name), declared.kind
        repeats = kind in (Sequence, Mapping)
        text = declared.description + " Can be repeated." * repeats
        if kind is not bool:
            metavar = declared.metavar or "|".join(declared.choices) or None
            converter = kind if kind in (int, float) else str
            super().__init__([name], type=converter, multiple=repeats, metavar=metavar, help=text)
        elif declared.default is False:
            super().__init__([name], is_flag=True, default=None, help=text)
        else:
            super().__init__([f"{name}/{flag(declared.name, False)}"], default=None, help=text)


def _pairs(declared: Option, texts: Sequence[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        if (pair := declared.split(text)) is None:
            raise C50Error(f"{option(declared.name)} takes {declared.metavar}, not {shown(text)}")
        if pairs.setdefault(*pair) != pair[1]:
            raise C50Error(f"{option(declared.name)} is given twice for {shown(pair[0])}; give it once")
    return pairs


class Sectioned(click.Command):
    """Its help lists the common options first, and then the others under their headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "section", None) or "Options", []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)
