"""Writing files whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from c50compile.support.errors import C50Error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded."""
    with _drafting(path) as draft:
        yield draft
        _sync(draft)


def write_files(files: Mapping[Path, str | bytes]) -> None:
    """Write several files, replacing none until all are safely on the disk."""
    with ExitStack() as pending:
        for path, content in files.items():
            draft = pending.enter_context(_drafting(path))
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            _sync(draft)


@contextmanager
def _drafting(path: Path) -> Iterator[Path]:
    if path.is_dir():
        raise C50Error(f"{path} is a folder; give the name of a file to write")
    if path.exists() and not path.is_file():
        yield path  # A device or pipe is written to, never replaced.
        return
    destination = path.resolve()
    draft = destination.with_name(f".{os.urandom(4).hex()}.{destination.name[-60:]}")
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if destination.exists():
            shutil.copymode(destination, draft)
        draft.replace(destination)
    except OSError as error:
        raise C50Error(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if draft.exists():
            draft.unlink()


def _sync(draft: Path) -> None:
    if draft.is_file():
        with draft.open("rb+") as written:
            os.fsync(written.fileno())


def refuse_overwrite(outputs: Iterable[Path | None], inputs: Iterable[Path | str | None]) -> None:
    """Stop a command from writing over a file that it reads."""
    sources = [Path(source) for source in inputs if source is not None and os.path.isfile(source)]
    # C5.0's files are read with the .names file beside them.
    sources += [names for source in sources if (names := source.with_suffix(".names")).is_file()]
    for output in outputs:
        if output is not None and output.exists() and any(output.samefile(source) for source in sources):
            raise C50Error(f"{output} is an input of this command; write the result to another file")
