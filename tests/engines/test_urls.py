"""URLs as users write them, and the passwords in them."""

import traceback
from pathlib import Path
from urllib.parse import parse_qs, quote, urlsplit

import pytest

from c50compile.engines import servers
from c50compile.engines.queries import read_query
from c50compile.engines.registry import connected
from c50compile.engines.servers import own_server
from c50compile.support.errors import C50Error, Unavailable
from c50compile.support.secrets import redacted
from tests.helpers.cli import run
from tests.helpers.engines import commit, only

PASSWORDS = [
    "hunter2",
    "hunter2@x",
    "x@hunter2",
    "x/hunter2",
    "12#hunter2",
    "[hunter2",
    "%zzhunter2",
    "a?hunter2",
]


def value(url, sql):
    return read_query(url, sql)[0][0].as_py()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("postgresql://me:hunter2@db:5432/shop", "postgresql://me:***@db:5432/shop"),
        (
            "cannot read mysql+pymysql:/me:hunter2@db/shop: no",
            "cannot read mysql+pymysql:/me:***@db/shop: no",
        ),
        ("mysql://me@corp.com:hunter2@db", "mysql://me@corp.com:***@db"),
        ("postgresql://db/shop?password=hunter2", "postgresql://db/shop?password=***"),
        ("host=db password='hunter 2' user=me", "host=db password=*** user=me"),
        ("Server=db;PWD={hunter 2};", "Server=db;PWD=***;"),
        ("postgresql://me@db:5432/shop", "postgresql://me@db:5432/shop"),
        ("C:/data/a:b@c.csv", "C:/data/a:b@c.csv"),
    ],
)
def test_redacting(text, shown):
    assert redacted(text) == shown


@pytest.mark.parametrize("password", [*PASSWORDS, "a hunter2"])
def test_no_sign_in_a_password_keeps_it_from_being_hidden(password):
    url = f"postgresql://me:{password}@db/shop"
    assert "hunter2" not in redacted(url) + redacted(str(Path(url)))


@pytest.mark.parametrize(
    "command", ["train URL --target y", "predict m.c50 URL", "verify m.c50 URL", "emit URL"]
)
def test_a_url_in_place_of_a_file_is_not_echoed(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.c50").write_text(
        "c50 1\ntarget y: a, b\ninput x: number\nrules first {\nx > 1 -> a\notherwise b\n}"
    )
    result = run(*command.replace("URL", "postgresql://me:hunter2@localhost/db").split(), status=None)
    assert result.exit_code != 0
    assert "hunter2" not in result.output


@only("postgres", "mysql")
@pytest.mark.parametrize("password", PASSWORDS)
def test_no_message_holds_the_password(dialect, password):
    url = own_server(dialect).replace("@", f"_stranger:{password}@")
    with pytest.raises(C50Error) as raised:
        read_query(url, "SELECT * FROM absent")
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


@only("postgres", "mysql")
@pytest.mark.parametrize("typo", [";password=hunter2?", "&PWD=hunter2?", "?user=me;password=hunter2&"])
def test_a_password_after_the_wrong_sign_is_not_shown(dialect, typo):
    with pytest.raises(C50Error, match="&") as raised:
        read_query(own_server(dialect).replace("?", typo), "SELECT 1")
    assert "hunter2" not in str(raised.value)


@only("mysql")
def test_a_faulty_option_file_is_not_quoted(dialect, tmp_path):
    (tmp_path / "my.cnf").write_text("password=hunter2\n")
    with pytest.raises(C50Error, match=r"\[client\]") as raised:
        read_query(f"{own_server(dialect)}&read_default_file={tmp_path}/my.cnf", "SELECT 1")
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


@only("mysql")
def test_a_password_is_sent_as_it_is_typed(dialect):
    url = own_server(dialect)
    commit(url, "CREATE USER IF NOT EXISTS guest@localhost IDENTIFIED BY 'é+@#€'")
    assert value(url.replace("root@/test", "guest@/") + "&password=é+@#€", "SELECT 1") == 1
    assert value(url.replace("root@/test", "guest:é+@#€@/"), "SELECT 1") == 1


@only("mysql")
def test_mysqls_character_set(dialect):
    url = own_server(dialect)
    assert value(url.replace("mysql:", "mysql+pymysql:") + "&charset=utf8mb4", "SELECT '🐧'") == "🐧"
    with pytest.raises(C50Error, match="leave charset out"):
        read_query(url + "&charset=latin1", "SELECT 1")


@only("postgres")
def test_libpq_reads_its_own_urls(dialect, tmp_path):
    url = own_server(dialect)
    commit(url, 'DROP ROLE IF EXISTS "me@corp.com"', 'CREATE ROLE "me@corp.com" LOGIN')
    socket = quote(parse_qs(urlsplit(url).query)["host"][0], safe="")
    absent = quote(str(tmp_path), safe="")
    for given in (
        f"postgresql://{absent}:5432,{socket}:5432/postgres?user=me@corp.com",
        f"postgresql://{socket}:5432?user=me@corp.com&dbname=postgres",
        f"postgres+psycopg://me@corp.com:unused@{socket}:5432/postgres?ssl=true",
    ):
        assert value(given, "SELECT current_user") == "me@corp.com"


@only("postgres")
@pytest.mark.parametrize(
    ("options", "mode"),
    [
        ("ssl=true", "require"),
        ("sslrootcert=ca.pem", "verify-full"),
        ("sslrootcert=ca.pem&sslmode=verify-ca", "verify-ca"),
    ],
)
def test_libpq_is_told_to_verify_against_an_authority_that_is_named(dialect, options, mode, monkeypatch):
    monkeypatch.delenv("PGSSLMODE", raising=False)
    with connected(f"{own_server(dialect)}&{options}") as database:
        assert database._connection.info.get_parameters()["sslmode"] == mode


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("oracle://me:hunter2@localhost/db", "takes a URL such as"),
        ("password=hunter2", "takes a URL such as"),
        ("sqlite://me:hunter2@localhost/db", "is a file"),
        ("sqlite:///absent.db?password=hunter2", "is a file"),
        ("duckdb:///absent.duckdb", "there is no database file absent.duckdb"),
    ],
)
def test_bad_urls(url, message):
    with pytest.raises(C50Error, match=message) as raised:
        read_query(url, "SELECT 1")
    assert "hunter2" not in str(raised.value)


def test_without_a_server_program_the_dialect_is_unavailable(monkeypatch):
    monkeypatch.setattr(servers, "_program", lambda *names: None)
    with pytest.raises(Unavailable, match="name a server"), servers.throwaway_server("postgres"):
        pass
