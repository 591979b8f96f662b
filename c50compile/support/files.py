"""Writing files: whole or not at all, and never over something that the command reads or did not write."""

import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from c50compile.support.checksums import Content, as_bytes, edited_or_foreign, with_checksums
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import listed

_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1
_DESCRIPTOR = re.compile(r"/(?:dev|proc/[0-9]+)/fd/([0-9]+)")
_URL = re.compile(r"[A-Za-z][\w+.-]+:/")  # A Path keeps one slash of the two.
_MOST_LINKS = 40

Identity = tuple[int, int]  # A device and an inode, which are the same under every name and link.


@dataclass
class _Command:
    inputs: set[Identity] = field(default_factory=set)
    outputs: list[Path | None] = field(default_factory=list)


_running = ContextVar[_Command | None]("command", default=None)


@contextmanager
def one_command() -> Iterator[None]:
    """Within this block or decorated function, nothing that `note_read` has been told of can be written."""
    token = _running.set(_running.get() or _Command())
    try:
        yield
    finally:
        _running.reset(token)


def note_read(*sources: str | os.PathLike[str]) -> None:
    """Record files that the command reads. A folder stands for all within it, and - for standard input."""
    if (command := _running.get()) is None:
        return
    for source in sources:
        parts = Path(source).rglob("*") if os.path.isdir(source) else ()
        command.inputs.update(
            filter(None, map(_identity, (_STANDARD_INPUT if source == "-" else source, *parts)))
        )
    for output in command.outputs:
        _check(output)


def note_output(output: Path | None) -> None:
    """Record where the result will go, so that a clash shows before the work. None is standard output."""
    if (command := _running.get()) is not None:
        command.outputs.append(output)
        _check(output)


def _identity(file: str | os.PathLike[str] | int) -> Identity | None:
    """None for a pipe or terminal, which can well be both read and written."""
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return None
    return (
        (status.st_dev, status.st_ino)
        if stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFDIR)
        else None
    )


def _check(output: Path | None) -> None:
    """Refuse an output that is an input of the command, or is no file at all."""
    if output and (url := _URL.match(output.as_posix())) and not os.path.isdir(url[0]):
        raise C50Error(f"cannot write to a URL ({url[0]}/...); give the name of a file")
    if (command := _running.get()) is None:
        return
    if _identity(output or _STANDARD_OUTPUT) in command.inputs:
        name = output or "the file that takes standard output"
        raise C50Error(f"{name} is an input of this command; write the result to another file")
    if output and any(
        _identity(folder) in command.inputs for folder in Path(os.path.realpath(output)).parents
    ):
        raise C50Error(f"{output} is in a folder that this command reads; write the result outside it")


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a device or an open descriptor, which is written to and never replaced."""
    return _descriptor(path) is not None or (path.exists() and not path.is_file() and not path.is_dir())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded."""
    _check(path)
    with _drafting(path) as draft:
        yield draft
        _check(path)  # The block may have read more.
        _sync(draft)


def write_files(files: Mapping[Path, Content]) -> None:
    """Write files that the user has named, replacing none until all are safely on the disk."""
    for path in files:
        _check(path)
    with ExitStack() as pending:
        for path, content in files.items():
            draft = pending.enter_context(_drafting(path))
            draft.write_bytes(as_bytes(content))
            _sync(draft)


def rewrite(path: Path, content: Content) -> None:
    """Replace a file that the command has read, as the user asked."""
    with _drafting(path) as draft:
        draft.write_bytes(as_bytes(content))
        _sync(draft)


def write_into(folder: Path, files: Mapping[str, Content], named: str | None = None) -> None:
    """Write a set of files, of which the user has named at most one.

    The others replace only what we wrote ourselves, which the set's checksums will show next time.
    """
    paths = {folder / name: content for name, content in with_checksums(files).items()}
    _refuse_to_destroy(paths, but=None if named is None else folder / named)
    write_files(paths)


def _refuse_to_destroy(files: Mapping[Path, Content], but: Path | None) -> None:
    for path in files:
        _check(path)
    if files.keys() != {but} and (kept := [str(path) for path in edited_or_foreign(files) if path != but]):
        were, them = ("was", "it") if len(kept) == 1 else ("were", "them")
        advice = f"move or delete {them}, or write somewhere else"
        raise C50Error(f"{listed(kept)} {were} edited, or not written by c50compile; {advice}")


@contextmanager
def _drafting(path: Path) -> Iterator[Path]:
    if path.is_dir():
        raise C50Error(f"{path} is a folder; give the name of a file to write")
    if path.is_fifo() or path.is_char_device() or path.is_block_device():
        yield path
        return
    descriptor = _descriptor(path)
    drafting: AbstractContextManager[Path] = _beside(path) if descriptor is None else _appended(descriptor)
    try:
        with drafting as draft:
            yield draft
    except OSError as error:
        raise C50Error(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    destination = Path(os.path.realpath(path))
    draft = destination.with_name(f".{os.urandom(4).hex()}.{destination.name[-60:]}")
    destination.parent.mkdir(parents=True, exist_ok=True)
    try:
        # What replaces a file stays private until it has that file's group and mode.
        draft.touch(0o600 if destination.exists() else 0o666, exist_ok=False)
        yield draft
        if destination.exists():
            _copy_access(destination.stat(), draft)
        draft.replace(destination)
    finally:
        draft.unlink(missing_ok=True)


def _copy_access(original: os.stat_result, draft: Path) -> None:
    mode = stat.S_IMODE(original.st_mode)
    if draft.stat().st_gid != original.st_gid:
        try:
            shutil.chown(draft, group=original.st_gid)
        except OSError:  # Then our own group gets no more than everyone had.
            mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    draft.chmod(mode)


@contextmanager
def _appended(descriptor: int) -> Iterator[Path]:
    """Opening /dev/stdout by its name would empty the file that the shell had opened with >>."""
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        yield draft
        with draft.open("rb") as written, open(descriptor, "wb", closefd=False) as stream:
            shutil.copyfileobj(written, stream)


def _descriptor(path: Path) -> int | None:
    """The open descriptor that a path such as /dev/stdout stands for."""
    for _ in range(_MOST_LINKS):
        path = Path(os.path.realpath(path.parent), path.name)
        if found := _DESCRIPTOR.fullmatch(str(path)):
            return int(found[1])
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _sync(draft: Path) -> None:
    if draft.is_file():
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
