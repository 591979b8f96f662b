"""The arguments that are not options: tables, paths, and the forms that costs and weights may take."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from c50compile.data.options import ReadOptions
from c50compile.support.errors import C50Error
from c50compile.support.files import note_read
from c50compile.support.options import given_for
from c50compile.support.phrasing import option

PathLike = str | os.PathLike[str]
Data = Any  # A path, a data frame, an array, a dict of columns, or a dict that is one row.
CostsLike = PathLike | Iterable[Any]  # A file, "no,yes:5", {("no", "yes"): 5}, or a matrix.
WeightsLike = str | Iterable[Any]  # "balanced", "yes:5", {"yes": 5}, or a number for each class.


def path_of(path: PathLike) -> Path:
    """No shell has expanded it, and writing would make a folder named `~`."""
    return Path(os.path.expanduser(path))


def file_name(data: Data) -> str | None:
    """Without its folders, for a page that is passed on. None unless `data` is a file or folder."""
    return (
        path_of(data).name if isinstance(data, str | os.PathLike) and os.path.exists(path_of(data)) else None
    )


def reading_of(data: Data, options: Mapping[str, Any], command: str) -> ReadOptions:
    """Those of a command's options that say how to read `data`."""
    given = given_for(ReadOptions, options, command)
    if data is None and given and not given.keys() & {"query", "connect"}:
        raise C50Error(f"{option(next(iter(given)))} says how to read a table, and none is given")
    if isinstance(data, str | os.PathLike) and os.path.isfile(data):
        note_read(data, Path(data).with_suffix(".names"))
    return ReadOptions(**given)
