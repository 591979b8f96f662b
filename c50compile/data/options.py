"""The options of reading a table. None leaves the choice to the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from c50compile.support.errors import C50Error

_CHOICES: dict[str, tuple[object, ...]] = {
    "decimal": (".", ",", None),
    "date_order": ("dmy", "mdy", None),
    "numbers": ("double", "float32"),
    "regression": (True, False, None),
}


@dataclass(frozen=True)
class ReadOptions:
    # How a file is written.
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    na: Sequence[str] = ()  # Text that is a gap in every column.
    sheet: str | None = None

    # Rows from a database instead of a file.
    query: str | None = None
    connect: str | None = None

    # What to learn from.
    types: Mapping[str, str] = field(default_factory=dict)  # Such as "integer", or "ordered:low,high".
    numbers: Literal["double", "float32"] = "double"
    ignore: Sequence[str] = ()
    weight: str | None = None
    regression: bool | None = None
    prefer_regression: bool = False  # Settles a whole-number target that could be read either way.

    def __post_init__(self) -> None:
        for name in ("na", "ignore"):
            if isinstance(one := getattr(self, name), str):
                object.__setattr__(self, name, (one,))
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                words = " or ".join(repr(choice) for choice in choices if choice is not None)
                raise C50Error(f"{name} must be {words}, not {getattr(self, name)!r}")
        if not isinstance(self.types, Mapping):
            raise C50Error('types must map columns to types, as in {"zip": "category"}')
