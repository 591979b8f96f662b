"""Declaring an option once, as a field of a frozen dataclass.

The field's annotation gives the type, and a `Literal` the choices. `declare` gives the rest. The command
line, the checks of values, `help()`, the typed keywords and the estimators are all made from that.
"""

import functools
import json
import math
import os
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

from c50compile.support.errors import C50Error, suggestion
from c50compile.support.phrasing import option, shortened

_T = TypeVar("_T")

# The commands that type a table's columns themselves. The others take the types from a model.
TRAINING_COMMANDS = ("train", "build", "compare", "rank", "bin")


class Allowed(NamedTuple):
    wording: str  # It completes "trials must be ...".
    holds: Callable[[Any], bool]
    choices: tuple[str, ...] = ()


def whole(least: int, most: float = math.inf) -> Allowed:
    span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
    return Allowed(f"a whole number {span}", lambda value: _is_a(Integral, value) and least <= value <= most)


def number(wording: str, holds: Callable[[float], bool]) -> Allowed:
    return Allowed(wording, lambda value: _is_a(Real, value) and holds(value))


def one_of(choices: Collection[str]) -> Allowed:
    words = (choice if choice[0].isalnum() else f'"{choice}"' for choice in choices)
    wording = f"one of {', '.join(words)}"
    return Allowed(wording, lambda value: isinstance(value, str) and value in choices, tuple(choices))


def _is_a(kind: type, value: object) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def byte_count(size: str | int) -> int:
    """Of a size such as 8192 or "8kB", or 0 if it is none. As chips are sold, a kB is 1,024 bytes."""
    found = re.fullmatch(r"(\d{1,12}(?:\.\d+(?= ?[km]))?) ?(?:([km])i?)?b?", str(size).lower())
    return int(float(found[1]) * {None: 1, "k": 2**10, "m": 2**20}[found[2]]) if found else 0


BYTES = Allowed("a number of bytes, such as 8192 or 8kB", lambda value: byte_count(value) > 0)
POSITIVE = number("a number above 0", lambda value: 0 < value < math.inf)
NOT_NEGATIVE = number("a number of at least 0", lambda value: 0 <= value < math.inf)

_OF_KIND: dict[type, Allowed] = {
    bool: Allowed("true or false", lambda value: isinstance(value, Hashable) and value in (True, False)),
    int: whole(0),
    float: number("a number", math.isfinite),
    str: Allowed("text", lambda value: isinstance(value, str | os.PathLike)),
    Sequence: Allowed(
        "text, or a list of texts", lambda value: isinstance(value, Iterable) and not isinstance(value, bytes)
    ),
    Mapping: Allowed("a dict", lambda value: isinstance(value, Mapping)),
}
_LABEL = Allowed("a class's label", lambda value: isinstance(value, Hashable))
_COLLECTIONS: dict[type, str] = {Sequence: "str | Iterable[str]", Mapping: "Mapping[str, str]"}


def _split_pair(pair: str) -> tuple[str, str] | None:
    key, equals, value = pair.partition("=")
    return (key, value) if equals else None


@dataclass(frozen=True)
class Option:
    name: str
    annotation: Any
    default: Any
    help: str
    metavar: str | None
    allowed: Allowed | None
    section: str | None
    learners: tuple[str, ...] | None
    commands: tuple[str, ...] | None
    accepts: str | None
    repeats: bool
    split: Callable[[str], tuple[str, str] | None]

    @functools.cached_property
    def _types(self) -> tuple[Any, ...]:
        is_union = get_origin(self.annotation) in (Union, UnionType)
        members = get_args(self.annotation) if is_union else (self.annotation,)
        return tuple(member for member in members if member is not NoneType)

    @functools.cached_property
    def _type(self) -> Any:
        """The first of a union's types, which stands for it on the command line."""
        return self._types[0]

    @functools.cached_property
    def _is_label(self) -> bool:
        return self._types == (str, int)

    @functools.cached_property
    def choices(self) -> tuple[str, ...]:
        if self.allowed is not None:
            return self.allowed.choices
        return get_args(self._type) if get_origin(self._type) is Literal and not self.accepts else ()

    @functools.cached_property
    def kind(self) -> type:
        """bool, int, float, str, or for an option that can be repeated, Sequence or Mapping."""
        if self.accepts:
            return Sequence if self.repeats else str
        kind: type = str if self.choices else get_origin(self._type) or self._type
        return kind

    @property
    def type_text(self) -> str:
        """The annotation for callers."""
        if self.choices:
            text = f"Literal[{', '.join(map(json.dumps, self.choices))}]"
        elif self._is_label:
            text = "str | int"
        else:
            text = self.accepts or _COLLECTIONS.get(self.kind, self.kind.__name__)
        return text + " | None" * (self.default is None)

    @property
    def description(self) -> str:
        """The help, with the choices that its metavar hides, the learners that take it, and the default."""
        text = self.help
        if self.metavar and not all(choice in text for choice in self.choices):
            text += f" One of {', '.join(self.choices)}."
        if self.learners is not None:
            text += f" For {', '.join(self.learners)}."
        if self.default is True:
            return f"{text} Default: on."
        if isinstance(self.default, bool) or self.default in (None, "", (), {}):
            return text
        return f"{text} Default: {self.default}."

    def check(self, value: object) -> None:
        """None is an option that was not given."""
        if value is None or self.accepts:
            return
        plain = _LABEL if self._is_label else _OF_KIND.get(self.kind)
        allowed = self.allowed or (one_of(self.choices) if self.choices else plain)
        assert allowed is not None
        if not allowed.holds(value):
            hint = suggestion(value, self.choices) if isinstance(value, str) else ""
            raise C50Error(
                f"{option(self.name)} must be {allowed.wording}, not {shortened(repr(value))}{hint}"
            )


def declare(
    default: _T,
    help: str,
    metavar: str | None = None,
    allowed: Allowed | None = None,
    *,
    section: str | None = None,
    learners: tuple[str, ...] | None = None,
    commands: tuple[str, ...] | None = None,
    accepts: str | None = None,
    repeats: bool = True,
    split: Callable[[str], tuple[str, str] | None] = _split_pair,
    secret: bool = False,
) -> _T:
    """A field that users may set. A field without this is internal.

    help      Sentences that read well both after `--help` and in Python. A default other than None is added.
    allowed   The values, where the annotation allows too many.
    section   The heading that `--help` lists it under, if not that of its class.
    learners  Those that take it, if not all.
    commands  Those that take it, if not all that take its class. A Python function counts as its command.
    accepts   The annotation for callers, where their value is converted before it is stored. The
              conversion checks it, and the command line passes a tuple of texts.
    repeats   False if such an option is given once, and the command line passes one text.
    split     How a Mapping's `KEY=VALUE` is split, if not at the first equals sign.
    secret    It may hold a password, so `repr` leaves it out.
    """
    about = {
        "default": default,
        "help": help,
        "metavar": metavar,
        "allowed": allowed,
        "section": section,
        "learners": learners,
        "commands": commands,
        "accepts": accepts,
        "repeats": repeats,
        "split": split,
    }
    if isinstance(default, dict):
        return field(default_factory=default.copy, repr=not secret, metadata=about)  # type: ignore[return-value]
    return field(default=default, repr=not secret, metadata=about)


def options_of(holder: type, command: str | None = None) -> Mapping[str, Option]:
    """A class's options by name: those that `command` takes, or all."""
    return _options_of(holder, command)


@functools.cache
def _options_of(holder: type, command: str | None) -> Mapping[str, Option]:
    hints = get_type_hints(holder)
    found = (Option(own.name, hints[own.name], **own.metadata) for own in fields(holder) if own.metadata)
    return {
        own.name: own for own in found if command is None or own.commands is None or command in own.commands
    }


@dataclass(frozen=True)
class Options:
    """Checks its values when it is made. A subclass's `__post_init__` must call this one first."""

    def __post_init__(self) -> None:
        for name, declared in options_of(self.__class__).items():
            value = getattr(self, name)
            declared.check(value)
            if declared.kind is Sequence and not declared.accepts and value is not None:
                object.__setattr__(self, name, (value,) if isinstance(value, str) else tuple(value))


def given_for(holder: type, given: Mapping[str, Any], command: str | None = None) -> dict[str, Any]:
    """Those of the options given that are this class's."""
    declared = options_of(holder, command)
    return {name: value for name, value in given.items() if name in declared}


def taken_from(holder: type[_T], given: Mapping[str, Any]) -> _T:
    """The class, made from those of the options given that are its own."""
    return holder(**given_for(holder, given))
