"""Writing files whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from c50compile.errors import C50Error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded."""
    if path.is_dir():
        raise C50Error(f"{path} is a folder; give the name of a file to write")
    if path.exists() and not path.is_file():
        yield path  # A device or pipe is written to, never replaced.
        return
    destination = path.resolve()
    scratch = destination.with_name(f".{uuid.uuid4().hex[:8]}.{destination.name[-200:]}")
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if destination.exists():
            shutil.copymode(destination, scratch)
        scratch.replace(destination)
    except OSError as error:
        raise C50Error(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if scratch.exists():
            scratch.unlink()


def write_files(files: Mapping[Path, str | bytes]) -> None:
    """Write several files, replacing none until all have been written."""
    with ExitStack() as pending:
        for path, content in files.items():
            scratch = pending.enter_context(replacing(path))
            scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def refuse_overwrite(outputs: Iterable[Path | None], inputs: Iterable[Path | str | None]) -> None:
    """Stop a command from writing over a file that it reads."""
    sources = [Path(source) for source in inputs if source is not None and os.path.isfile(source)]
    for output in outputs:
        if output is not None and output.exists() and any(output.samefile(source) for source in sources):
            raise C50Error(f"{output} is an input of this command; write the result to another file")
