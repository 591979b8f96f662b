"""Parquet files, folders of their parts, and Arrow or Feather files."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from c50compile.data import arrow
from c50compile.data.sources.base import RowBatch, RowSource, arrow_batches, rows_per_batch
from c50compile.support import progress
from c50compile.support.errors import C50Error
from c50compile.support.file_kinds import START_BYTES, FileKind, kind_of
from c50compile.support.phrasing import counted, listed, shown

_BUFFER_BYTES = 2**20  # Or a whole row group would be read at once.
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
# Their folders also hold parts that have been deleted or replaced.
_VERSIONED = {"_delta_log": "a Delta Lake", "metadata/*.metadata.json": "an Iceberg", ".hoodie": "a Hudi"}


@contextmanager
def _reading(label: str, format: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise C50Error(f"cannot read {label} as {format}: {reason}") from None


class _Columnar(RowSource):
    _format: str

    def __init__(self, label: str, schema: pa.Schema) -> None:
        self.label, self.names, self._schema = label, schema.names, schema

    @abstractmethod
    def _records(self, names: list[str], size: int) -> Iterable[pa.RecordBatch]:
        """Batches of at most `size` rows, with at least these columns."""

    def batches(self, positions: Sequence[int]) -> Iterator[RowBatch]:
        return arrow_batches(self._selected([self._schema.field(at) for at in positions]), positions)

    def _selected(self, fields: list[pa.Field]) -> Iterator[pa.RecordBatch]:
        names, count = [field.name for field in fields], 0
        with _reading(self.label, self._format):
            for records in self._records(names, rows_per_batch(len(names))):
                if records.num_rows:
                    count += 1
                    yield records.select([records.schema.get_all_field_indices(name)[0] for name in names])
        if not count:
            yield pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in fields], names)


class ArrowFile(_Columnar):
    _format = "Arrow"

    def __init__(self, content: IO[bytes], label: str, *, is_stream: bool) -> None:
        with _reading(label, self._format):
            reader = pa.ipc.open_stream(content) if is_stream else pa.ipc.open_file(content)
        self._stored = reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
        super().__init__(label, reader.schema)

    def _records(self, names: list[str], size: int) -> Iterator[pa.RecordBatch]:
        for stored in self._stored:
            records = stored.select([at for at, name in enumerate(self.names) if name in names])
            records.validate(full=True)  # Its buffers are used as they are, so a damaged one could crash.
            yield from (records.slice(start, size) for start in range(0, records.num_rows, size))


class ParquetFile(_Columnar):
    _format = "Parquet"

    def __init__(self, content: IO[bytes], label: str) -> None:
        self._file = _parquet(content, label)
        super().__init__(label, self._file.schema_arrow)

    def _records(self, names: list[str], size: int) -> Iterator[pa.RecordBatch]:
        done = 0
        for records in self._file.iter_batches(size, columns=names, use_threads=False):
            yield records
            progress.report(
                "reading", (done := done + records.num_rows) / max(1, self._file.metadata.num_rows)
            )


def _parquet(content: IO[bytes], label: str) -> Any:
    with _reading(label, "Parquet"):
        return pq.ParquetFile(content, buffer_size=_BUFFER_BYTES, pre_buffer=False)


class ParquetFolder(_Columnar):
    """As Spark and Hive write a table. A folder such as region=north gives its parts a column."""

    _format = "Parquet"

    def __init__(self, folder: Path) -> None:
        with _reading(str(folder), self._format):
            self._parts = _parts_in(folder)
            schemas = list(map(_schema_of, self._parts))
        keys = [_partition(part.relative_to(folder)) for part in self._parts]
        columns = [{*schema.names, *own} for schema, own in zip(schemas, keys, strict=True)]
        for part, own in zip(self._parts, columns, strict=True):
            if odd := sorted(own ^ columns[0]):
                raise C50Error(
                    f"{self._parts[0]} and {part} are not parts of one table, since only one has "
                    f"{listed(list(map(shown, odd)))}; give one file, or a folder with nothing but the parts"
                )
        with _reading(str(folder), "one table"):
            schema = pa.unify_schemas(schemas, promote_options="permissive")
        self._keys = {
            name: _key_column([own[name] for own in keys]) for name in keys[0] if name not in schema.names
        }
        fields = [pa.field(name, values.type) for name, values in self._keys.items()]
        super().__init__(str(folder), pa.schema([*schema, *fields]))
        progress.log.info(f"{folder}: read as {counted(len(self._parts), 'Parquet part')}")

    def _records(self, names: list[str], size: int) -> Iterator[pa.RecordBatch]:
        stored = [name for name in names if name not in self._keys]
        for number, part in enumerate(self._parts):
            with part.open("rb") as content:
                for records in _parquet(content, str(part)).iter_batches(size, columns=stored):
                    columns = [
                        pa.repeat(self._keys[name][number], records.num_rows)
                        if name in self._keys
                        else records[name].cast(self._schema.field(name).type)
                        for name in names
                    ]
                    yield pa.RecordBatch.from_arrays(columns, names) if names else records
            progress.report("reading", (number + 1) / len(self._parts))


def parquet_size(path: Path) -> tuple[list[Path], int, int]:
    """The files of a table, and its numbers of rows and columns. No row is read."""
    with _reading(str(path), "Parquet"):
        parts = _parts_in(path) if path.is_dir() else [path]
        rows = columns = 0
        for part in parts:
            with part.open("rb") as content:
                metadata = _parquet(content, str(part)).metadata
            rows, columns = rows + metadata.num_rows, max(columns, metadata.num_columns)
    return parts, rows, columns


def _parts_in(folder: Path) -> list[Path]:
    """In the order of their numbers. A name that starts with _ or a dot is a writer's own record."""
    for mark, format in _VERSIONED.items():
        if any(folder.glob(mark)):
            raise C50Error(f"{folder} is {format} table, which keeps old rows too; export it as Parquet")
    visible = (
        path
        for path in folder.rglob("*")
        if all(name[0] not in "._" or "=" in name for name in path.relative_to(folder).parts)
    )
    parts = [path for path in visible if path.is_file() and _is_part(path)]
    if not parts:
        raise C50Error(f"cannot read {folder}: it is a folder with no Parquet files; give one file")
    return sorted(parts, key=lambda path: re.sub("[0-9]+", lambda digits: digits[0].zfill(20), str(path)))


def _is_part(path: Path) -> bool:
    """Hive's parts have no suffix. One that has it is a part even if it is damaged, and so is reported."""
    with path.open("rb") as content:
        return path.suffix.lower() == ".parquet" or kind_of(content.read(START_BYTES)) is FileKind.PARQUET


def _schema_of(part: Path) -> pa.Schema:
    with part.open("rb") as content:
        return _parquet(content, str(part)).schema_arrow


def _partition(path: Path) -> dict[str, str]:
    pairs = (name.split("=", 1) for name in path.parent.parts if "=" in name)
    return {unquote(key): "" if value == _HIVE_NULL else unquote(value) for key, value in pairs}


def _key_column(texts: list[str]) -> pa.Array:
    """Each part's value. pyarrow's own reader of folders would make 01234 a number, and drop its zero."""
    values = arrow.texts(texts)
    values = pc.if_else(pc.equal(values, arrow.text("")), pa.nulls(len(texts), pa.string()), values)
    return values.cast(pa.int64()) if all(map(_PLAIN_INTEGER.fullmatch, filter(None, texts))) else values
