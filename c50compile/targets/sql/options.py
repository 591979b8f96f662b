"""The options of the SQL target."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class SqlOptions:
    dialect: str | None = None  # By default that of `connect`, or else duckdb.
    table: str | None = None  # A name, perhaps with its schema, or a subquery in brackets.
    where: str | None = None
    keep: Sequence[str] | str = ()  # By default, every column.
    form: str | None = None
    view: str | None = None  # Its name. Giving one chooses the form.
    connect: str | None = field(default=None, repr=False)
