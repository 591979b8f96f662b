"""Tables and rows as the inputs of a session."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from c50compile.ir.schema import Input, Kind, Row, Schema
from c50compile.support.errors import C50Error
from c50compile.targets.onnx.signature import Signature

_MOST_TEXT_BYTES = 64  # As bytes, every cell takes the room of the longest level.

Feeds = dict[str, np.ndarray[Any, Any]]


def onnx_inputs(session: Any, table: Any) -> Feeds:
    """What to give `session.run` for a data frame or file. The onnxruntime session's own metadata says
    which columns it takes, and in what form; the model file is not needed."""
    from c50compile.data.options import ReadOptions
    from c50compile.data.reading import read_table

    signature = Signature.from_metadata(session.get_modelmeta().custom_metadata_map)
    read = read_table(table, signature.schema, ReadOptions())

    def values(input: Input, codes: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
        if not input.kind.has_levels or (input.is_text and not signature.has_text):
            return codes
        levels = (*input.levels, input.unseen_level)
        choices = (
            _texts((*map(str, levels), "")) if input.is_text else np.array((*levels, np.nan), np.float64)
        )
        return np.asarray(choices[np.nan_to_num(codes, nan=input.code_count).astype(np.intp)])

    return _shaped(signature, map(values, read.inputs, read.columns))


def _texts(texts: Sequence[str]) -> np.ndarray[Any, Any]:
    """onnxruntime takes in bytes about three times as fast as Python's strings. It reads each up to a NUL."""
    encoded = [text.encode() for text in texts]
    longest = max(map(len, encoded))
    if longest > _MOST_TEXT_BYTES or any("\0" in text for text in texts):
        return np.array(texts, object)
    return np.array(encoded, f"S{longest + 1}")


def row_feeds(signature: Signature, schema: Schema, rows: Sequence[Row]) -> Feeds:
    """The rows are in the order of `schema`, which need not be the graph's. Text keeps its spelling."""
    columns = list(zip(*rows, strict=True)) or [()] * len(schema.inputs)

    def values(input: Input) -> Sequence[Any]:
        if input.name not in schema.positions:
            raise C50Error(f'the graph has the input "{input.name}", and the model has not')
        at = schema.positions[input.name]
        if input.is_text != schema.inputs[at].is_text:
            raise C50Error(f'the input "{input.name}" has different types in the graph and in the model')
        if input.is_text and signature.has_text:
            return [text or "" for text in columns[at]]
        if input.is_text or schema.inputs[at].kind in (Kind.DATE, Kind.TIMESTAMP):
            return list(map(input.encode, columns[at]))
        return columns[at]  # NumPy takes None for NaN.

    return _shaped(signature, map(values, signature.inputs))


def _shaped(signature: Signature, columns: Iterable[Any]) -> Feeds:
    feeds = {}
    for input, values in zip(signature.inputs, columns, strict=True):
        is_bytes = isinstance(values, np.ndarray) and values.dtype.kind == "S"
        dtype = None if is_bytes else signature.dtype(input)
        with np.errstate(over="ignore"):
            feeds[input.name] = np.ascontiguousarray(values, dtype)[:, None]
    return {signature.matrix: np.hstack(list(feeds.values()))} if signature.matrix else feeds
