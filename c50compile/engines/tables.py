"""Fitting SQL to a table in the user's database."""

from dataclasses import replace

from c50compile.engines.urls import dialect_of
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option
from c50compile.targets.base import Backend
from c50compile.targets.sql.backend import SqlBackend
from c50compile.targets.sql.dialects import dialect_named


def in_dialect_of_url(backend: SqlBackend) -> SqlBackend:
    if backend.connect is None:
        return backend
    name = dialect_of(backend.connect)
    if backend.dialect and dialect_named(backend.dialect).name != name:
        raise C50Error(f"{option('connect')} names a {name} database, but the dialect is {backend.dialect}")
    return replace(backend, dialect=name)


def fitted(backend: Backend) -> Backend:
    """A backend that knows the database which it is to connect to. Any other comes back as it is."""
    return in_dialect_of_url(backend) if isinstance(backend, SqlBackend) else backend
