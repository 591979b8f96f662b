"""Writing a table, a batch of rows at a time, in the format that its file's name says."""

import bz2
import gzip
import lzma
import re
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from c50compile.data.text_output import write_delimited, write_json_lines
from c50compile.support.errors import C50Error
from c50compile.support.files import replacing

Batches = Iterable[pa.RecordBatch]  # At least one, even if it has no rows.
Writer = Callable[[IO[bytes], Batches], None]


def _write_parquet(file: IO[bytes], batches: Batches) -> None:
    import pyarrow.parquet as pq

    _write_typed(pq.ParquetWriter, file, batches)


def _write_typed(open_writer: Callable[..., Any], file: IO[bytes], batches: Batches) -> None:
    first = next(rest := map(_decoded, batches))
    with open_writer(file, first.schema) as writer:
        for batch in chain([first], rest):
            writer.write_batch(batch.cast(first.schema))


def _decoded(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Each batch has a dictionary of its own, which an Arrow file cannot hold."""
    columns = [
        _storable(column.dictionary).take(column.indices)
        if pa.types.is_dictionary(column.type)
        else _storable(column)
        for column in batch.columns
    ]
    return pa.RecordBatch.from_arrays(columns, batch.schema.names)


def _storable(values: pa.Array) -> pa.Array:
    return values.cast(pa.string()) if values.type in (pa.null(), pa.string_view()) else values


_TEXT_FORMATS: dict[str, Writer] = {
    ".csv": partial(write_delimited, ","),
    **dict.fromkeys((".tsv", ".tab"), partial(write_delimited, "\t")),
    **dict.fromkeys((".jsonl", ".ndjson"), write_json_lines),
}
_TYPED_FORMATS: dict[str, Writer] = {
    **dict.fromkeys((".parquet", ".pq", ".parq"), _write_parquet),
    **dict.fromkeys((".arrow", ".feather", ".ipc"), partial(_write_typed, pa.ipc.new_file)),
}
_OTHER_FORMAT = re.compile(
    r"\.(?:xls[xmb]?|ods|numbers|json|xml|html?|ya?ml|z?sav|por|dta|sas7bdat|xpt|arff|rds|rda|rdata|mat|dbf"
    r"|db|sqlite3?|duckdb|sql|mdb|accdb|orc|avro|arrows|h5|hdf5|np[yz]|pkl|pickle|joblib|c50|onnx|pmml|pdf"
    r"|docx|md|tar|tgz|7z|rar|lz4|lzma|br|snappy|z|psv|png|svg)"
)


@contextmanager
def _zipped(file: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    member = zipfile.ZipInfo(name if Path(name).suffix.lower() in _TEXT_FORMATS else f"{name}.csv")
    member.compress_type = zipfile.ZIP_DEFLATED
    with zipfile.ZipFile(file, "w") as archive, archive.open(member, "w", force_zip64=True) as content:
        yield content


# Each takes the file and the name of its content. Low levels keep up with scoring, and no time is recorded.
_COMPRESSIONS: dict[str, Callable[[IO[bytes], str], AbstractContextManager[Any]]] = {
    **dict.fromkeys((".gz", ".gzip"), lambda file, _: gzip.GzipFile("", "wb", 3, file, mtime=0)),
    ".bz2": lambda file, _: bz2.BZ2File(file, "wb"),
    ".xz": lambda file, _: lzma.LZMAFile(file, "wb", preset=1),  # noqa: SIM115
    **dict.fromkeys((".zst", ".zstd"), lambda file, _: pa.CompressedOutputStream(file, "zstd")),
    ".zip": _zipped,
}


def table_writer(path: Path | None) -> Callable[[Batches], None]:
    """The function that writes this file, or standard output. A name that says no format gets CSV."""
    if path is None:
        return _print
    compressed = _COMPRESSIONS.get(path.suffix.lower())
    suffix = Path(path.stem if compressed else path.name).suffix.lower()
    if _OTHER_FORMAT.fullmatch(suffix) or (compressed and suffix in {*_TYPED_FORMATS, *_COMPRESSIONS}):
        raise C50Error(
            f"cannot write {path}: that format is not supported; end the name in .csv, .tsv, .jsonl, "
            ".parquet or .arrow (to compress one of the first three, add .gz, .bz2, .xz, .zst or .zip)"
        )
    write = (_TEXT_FORMATS | _TYPED_FORMATS).get(suffix, _TEXT_FORMATS[".csv"])

    def save(batches: Batches) -> None:
        with (
            replacing(path) as draft,
            draft.open("wb") as file,
            compressed(file, path.stem) if compressed else nullcontext(file) as content,
        ):
            write(content, batches)

    return save


def _print(batches: Batches) -> None:
    write_delimited(",", sys.stdout.buffer, batches)
    sys.stdout.buffer.flush()
