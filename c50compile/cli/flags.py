"""Flags made from declared options, and listed in `--help` under headings."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import click

from c50compile.cli.console import Command
from c50compile.support.errors import C50Error
from c50compile.support.options import Option
from c50compile.support.phrasing import flag, shown


class Flag(click.Option):
    """Click only converts the text. The declaration checks the value, as it does for Python's callers."""

    def __init__(self, _names: object, declared: Option, section: str | None, help: str) -> None:
        self.declared, self.section = declared, section
        name, kind = flag(declared.name), declared.kind
        if kind is not bool:
            super().__init__(
                [name],
                type=kind if kind in (int, float) else str,
                multiple=kind in (Sequence, Mapping),
                metavar=declared.metavar or "|".join(declared.choices) or None,
                help=help,
            )
        elif declared.default is False:
            super().__init__([name], is_flag=True, default=None, help=help)
        else:
            super().__init__([f"{name}/{flag(declared.name, False)}"], default=None, help=help)


def described(declared: Option) -> str:
    """Its help, with the choices if its metavar hides them."""
    text = declared.description
    if declared.choices and declared.metavar:
        text = f"{text} One of {', '.join(declared.choices)}."
    return text + (" Can be repeated." if declared.kind in (Sequence, Mapping) else "")


def flags(
    options: Iterable[Option], section: str | None = None, into: str = "options", help: Mapping[str, str] = {}
) -> Callable[[Command], Command]:
    """Add a flag for each option. The command gets those that were typed in one dict, named `into`."""
    options = list(options)

    def add(command: Command) -> Command:
        @functools.wraps(command)
        def gathering(**arguments: Any) -> Any:
            given = arguments.setdefault(into, {})
            for own in options:
                if (value := arguments.pop(own.name)) not in (None, ()):
                    given[own.name] = _pairs(own, value) if own.kind is Mapping else value
            return command(**arguments)

        for own in reversed(options):
            text = help.get(own.name) or described(own)
            click.option(cls=Flag, declared=own, section=own.section or section, help=text)(gathering)
        return gathering

    return add


def _pairs(declared: Option, texts: Sequence[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        if (pair := declared.split(text)) is None:
            raise C50Error(f"{flag(declared.name)} takes {declared.metavar}, not {shown(text)}")
        if pairs.setdefault(*pair) != pair[1]:
            raise C50Error(f"{flag(declared.name)} is given twice for {shown(pair[0])}; give it once")
    return pairs


class Sectioned(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "section", None) or "Options", []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)
