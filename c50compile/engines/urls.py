"""Database URLs. No message here quotes one, since a mistyped password can be anywhere in it."""

import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from c50compile.support.errors import C50Error, Unavailable
from c50compile.support.files import note_read
from c50compile.support.phrasing import option

_DIALECTS = {
    "duckdb": "duckdb",
    "sqlite": "sqlite",
    "postgres": "postgres",
    "postgresql": "postgres",
    "mysql": "mysql",
    "mariadb": "mysql",
}
_EXAMPLES = "postgresql://user@host/db, mysql://user@host/db, sqlite:///file.db or duckdb:///file.duckdb"
_OPTIONS = re.compile(r"\?(?=[\w-]+=|$)")
_PASSWORD = re.compile(r"(password|pwd)\s*=", re.IGNORECASE)

UNREADABLE = "cannot read the URL; in a password, write / as %2F, ? as %3F, & as %26 and % as %25"


def dialect_of(url: str) -> str:
    scheme, separator, _ = url.partition("://")
    # SQLAlchemy's URLs name a driver after a plus sign.
    dialect = _DIALECTS.get(scheme.partition("+")[0].lower())
    if dialect is None or not separator:
        raise C50Error(f"{option('connect')} takes a URL such as {_EXAMPLES}")
    return dialect


def database_file(url: str | None) -> Path | None:
    """Three slashes come before a relative path, and so four before an absolute one.
    With no path, the database is an empty one in memory."""
    name = unquote((url or "").partition("://")[2].removeprefix("/"))
    if name in ("", ":memory:"):
        return None
    if Path(name).is_file():
        note_read(name, *(name + log for log in ("-wal", "-shm", "-journal", ".wal")))
        return Path(name).resolve()
    if re.search("[@=]", name):
        raise Unavailable("this kind of database is a file, with no user, host or options: sqlite:///file.db")
    raise Unavailable(f"there is no database file {name}; an absolute path comes after four slashes")


def unambiguous(url: str) -> str:
    """What follows a server's `://`, escaped so that no parser takes part of a password or of a user's
    name for the host."""
    address, *options = _OPTIONS.split(url.partition("://")[2], maxsplit=1)
    authority, _, database = address.partition("/")
    if "@" in database:
        raise Unavailable(UNREADABLE)
    user, at, hosts = authority.rpartition("@")
    user = re.sub(r"[][@?#]", lambda sign: f"%{ord(sign[0]):X}", user)
    return f"{user}{at}{hosts}/{database}" + "".join(f"?{text}" for text in options if text)


def refuse_stray_password(settings: Mapping[str, object]) -> None:
    """A server that does not know a name repeats it, along with whatever was run into it."""
    if any(_PASSWORD.search(str(value)) for key, value in settings.items() if "password" not in key):
        raise Unavailable("cannot read the URL; put ? before its first option, and & before each other one")
