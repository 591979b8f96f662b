"""Tables and rows as the inputs of a session."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from c50compile.ir.schema import Input, Kind, Row, Schema
from c50compile.support.errors import C50Error
from c50compile.targets.onnx.signature import Signature

_MOST_TEXT_BYTES = 64  # As bytes, every cell takes the room of the longest level.

Feeds = dict[str, np.ndarray[Any, Any]]


class _Feeder:
    """All that can be settled from a session's metadata, which takes longer than reading a row does."""

    def __init__(self, session: Any) -> None:
        from c50compile.data.reading import TableReader

        self._signature = signature = Signature.from_metadata(session.get_modelmeta().custom_metadata_map)
        self._reader = TableReader(signature.schema)
        self._inputs = [(i.name, signature.dtype(i), _by_code(i, signature)) for i in signature.inputs]
        self._takes_codes = all(by_code is None for *_, by_code in self._inputs)

    def feeds(self, table: Any) -> Feeds:
        matrix, name = self._reader.matrix(table), self._signature.matrix
        with np.errstate(over="ignore"):
            if matrix is not None and name and self._takes_codes:
                return {name: np.ascontiguousarray(matrix, self._inputs[0][1])}
            columns = self._reader.table(table).columns if matrix is None else matrix.T
            feeds = {
                input: np.ascontiguousarray(codes, dtype)[:, None]
                if by_code is None
                else by_code.take(np.fmin(codes, len(by_code) - 1, dtype=float).astype(np.intp)[:, None])
                for (input, dtype, by_code), codes in zip(self._inputs, columns, strict=True)
            }
        return _as_taken(self._signature, feeds)


_FEEDERS: WeakKeyDictionary[Any, _Feeder] = WeakKeyDictionary()


def onnx_inputs(session: Any, table: Any) -> Feeds:
    """What to give `session.run` for a data frame, a file, or one row as a dict. The onnxruntime session's
    own metadata says which columns it takes, and in what form; the model file is not needed."""
    if (feeder := _FEEDERS.get(session)) is None:
        feeder = _FEEDERS[session] = _Feeder(session)
    return feeder.feeds(table)


def _by_code(input: Input, signature: Signature) -> np.ndarray[Any, Any] | None:
    """What the graph takes for each code, and last for a missing value. None if it takes the codes."""
    if not input.kind.has_levels or (input.is_text and not signature.has_text):
        return None
    levels = (*input.levels, input.unseen_level)
    if input.is_text:
        return _texts((*map(str, levels), ""))
    return np.array((*levels, np.nan), signature.dtype(input))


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

    with np.errstate(over="ignore"):
        feeds = {i.name: np.array(values(i), signature.dtype(i))[:, None] for i in signature.inputs}
    return _as_taken(signature, feeds)


def _as_taken(signature: Signature, columns: Feeds) -> Feeds:
    return {signature.matrix: np.hstack(list(columns.values()))} if signature.matrix else columns
