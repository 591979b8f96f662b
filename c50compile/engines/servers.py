"""Throwaway PostgreSQL and MariaDB servers, reached only by a socket in a private folder."""

import atexit
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from c50compile.engines.registry import connected
from c50compile.support.errors import Unavailable
from c50compile.support.phrasing import option

_START_SECONDS = 60


def _program(*names: str) -> str | None:
    """Debian keeps servers off the PATH."""
    versions = sorted(Path("/usr/lib/postgresql").glob("[0-9]*/bin"), reverse=True)
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", *map(str, versions)])
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None)


def _programs(dialect: str) -> tuple[str, str] | None:
    """What makes a new database, and what serves it."""
    if dialect == "postgres":
        installer = _program("initdb")
        server = installer and shutil.which("postgres", path=Path(installer).resolve().parent)
    else:
        installer, server = _program("mariadb-install-db"), _program("mariadbd")
    return (installer, server) if installer and server else None


@cache
def own_server(dialect: str) -> str:
    """Starting a server takes seconds, so it is kept until Python exits."""
    until_exit = ExitStack()
    atexit.register(until_exit.close)
    return until_exit.enter_context(throwaway_server(dialect))


@contextmanager
def throwaway_server(dialect: str, settings: Sequence[str] = ()) -> Iterator[str]:
    """The URL of a new server, which is deleted afterwards. `settings` go on its command line."""
    product = "PostgreSQL" if dialect == "postgres" else "MariaDB"
    programs = _programs(dialect)
    if programs is None:
        raise Unavailable(
            f"{product} is not installed; install it, or name a server with {option('connect')}"
        )
    with tempfile.TemporaryDirectory(prefix="c50-") as folder:
        install, serve, url = (_postgres if dialect == "postgres" else _mariadb)(*programs, folder)
        log = Path(folder, "log")
        with log.open("wb") as output:
            how: dict[str, Any] = {
                "cwd": folder,
                "stdin": subprocess.DEVNULL,
                "stdout": output,
                "stderr": output,
            }
            how |= _unprivileged(folder)
            if subprocess.run(install, **how).returncode:
                raise _failure(product, log)
            server = subprocess.Popen([*_tied_to_this_process(), *serve, *settings], **how)
        try:
            if not _comes_up(server, url):
                raise _failure(product, log)
            yield url
        finally:
            # Its data is of no value, so it need not be written out. PostgreSQL has children to stop.
            server.send_signal(signal.SIGQUIT if dialect == "postgres" else signal.SIGKILL)
            server.wait()


def _tied_to_this_process() -> list[str]:
    """Where Linux can arrange it, the server stops even if this process is killed."""
    setpriv = shutil.which("setpriv") if threading.current_thread() is threading.main_thread() else None
    return [setpriv, "--pdeathsig", "QUIT"] if setpriv else []


def _unprivileged(folder: str) -> dict[str, Any]:
    """Neither server will run as root."""
    if os.geteuid() != 0:
        return {}
    import pwd

    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _postgres(initdb: str, server: str, folder: str) -> tuple[Sequence[str], Sequence[str], str]:
    data = ["-D", f"{folder}/data"]
    return (
        [initdb, *data, "--username=c50", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"],
        [server, *data, "-k", folder, "-p", "5432", "-c", "listen_addresses=", "-c", "fsync=off"],
        f"postgresql://c50@/postgres?host={quote(folder)}&port=5432",
    )


def _mariadb(installer: str, server: str, folder: str) -> tuple[Sequence[str], Sequence[str], str]:
    common = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}", "--innodb-log-file-size=8M"]
    return (
        [installer, *common, "--auth-root-authentication-method=normal", "--skip-name-resolve"],
        [
            server,
            *common,
            f"--socket={folder}/socket",
            "--skip-networking",
            "--skip-ssl",
            "--character-set-server=utf8mb4",
        ],
        f"mysql://root@/test?unix_socket={quote(folder)}/socket",
    )


def _comes_up(server: "subprocess.Popen[bytes]", url: str) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            with connected(url):
                return True
        except Unavailable:
            time.sleep(0.05)
    return False


def _failure(product: str, log: Path) -> Unavailable:
    said = " ".join(log.read_text(errors="replace").strip().splitlines()[-2:])
    return Unavailable(f"{product} would not start ({said}); name a server with {option('connect')}")
