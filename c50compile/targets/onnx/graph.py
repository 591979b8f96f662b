"""Building a graph one operator at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

ML_DOMAIN = "ai.onnx.ml"

FLOAT, DOUBLE, INT, BOOL, TEXT = map(np.dtype, (np.float32, np.float64, np.int64, np.bool_, np.object_))

_GIVE_BOOL = {"Equal", "Greater", "GreaterOrEqual", "LessOrEqual"}
_GIVE_INT = {"ArgMax", "NonZero", "Shape", "Size"}


class Tensor(NamedTuple):
    name: str
    dtype: np.dtype[Any]


Operand = Tensor | np.ndarray[Any, Any] | float


def element_type(dtype: np.dtype[Any]) -> int:
    return helper.np_dtype_to_tensor_dtype(dtype)


def declared(tensor: Tensor, shape: Sequence[str | int | None] | None, doc: str = "") -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(tensor.name, element_type(tensor.dtype), shape, doc)


class Graph:
    """A list of operators. An inner graph, the body of an If or Loop, shares names and constants."""

    def __init__(self, taken: Iterable[str] = (), outer: "Graph | None" = None) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._taken: frozenset[str] = outer._taken if outer else frozenset(taken)
        self._numbers: count[int] = outer._numbers if outer else count()
        self._constants: dict[object, onnx.TensorProto] = outer._constants if outer else {}
        self._steps: list[str] = outer._steps if outer else ["batch"]

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Name the operators that are added meanwhile, as `tree/Gather_7`, for viewers and profilers."""
        self._steps.append(name)
        try:
            yield
        finally:
            self._steps.pop()

    @property
    def initializers(self) -> list[onnx.TensorProto]:
        return list(self._constants.values())

    def fresh(self, dtype: np.dtype[Any]) -> Tensor:
        names = (f"t{number}" for number in self._numbers)
        return Tensor(next(name for name in names if name not in self._taken), dtype)

    def constant(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
        array = np.asarray(values, dtype)
        key = (array.dtype, array.shape, tuple(array.flat) if array.dtype == TEXT else array.tobytes())
        if key not in self._constants:
            self._constants[key] = numpy_helper.from_array(array, self.fresh(array.dtype).name)
        return Tensor(self._constants[key].name, array.dtype)

    def several(
        self, kind: str, operands: Sequence[Tensor | None], dtypes: Sequence[np.dtype[Any]], **attributes: Any
    ) -> list[Tensor]:
        results = [self.fresh(dtype) for dtype in dtypes]
        names = ["" if operand is None else operand.name for operand in operands]
        name = f"{self._steps[-1]}/{kind}_{results[0].name[1:]}"
        self.nodes.append(helper.make_node(kind, names, [each.name for each in results], name, **attributes))
        return results

    def op(self, kind: str, *operands: Operand, **attributes: Any) -> Tensor:
        """A standard operator. Plain numbers take the type of the first other operand that holds data."""
        data = operands[1:] if kind == "Where" else operands
        dtype = next(operand.dtype for operand in data if isinstance(operand, Tensor | np.ndarray))
        tensors = [
            each if isinstance(each, Tensor) else self.constant(each, getattr(each, "dtype", dtype))
            for each in operands
        ]
        result = BOOL if kind in _GIVE_BOOL else INT if kind in _GIVE_INT else dtype
        return self.several(kind, tensors, [result], **attributes)[0]

    def cast(self, tensor: Tensor, dtype: np.dtype[Any]) -> Tensor:
        if tensor.dtype == dtype:
            return tensor
        return self.several("Cast", [tensor], [dtype], to=element_type(dtype))[0]

    def gather(self, table: Tensor | np.ndarray[Any, Any], at: Tensor | ArrayLike, axis: int = 0) -> Tensor:
        # Stored positions are half the size as int32.
        return self.op("Gather", table, at if isinstance(at, Tensor) else np.asarray(at, np.int32), axis=axis)

    def concat(self, parts: Sequence[Tensor], axis: int = 0) -> Tensor:
        return parts[0] if len(parts) == 1 else self.op("Concat", *parts, axis=axis)

    def split(self, tensor: Tensor, sizes: Sequence[int], axis: int = 0) -> list[Tensor]:
        if len(sizes) == 1:
            return [tensor]
        return self.several(
            "Split", [tensor, self.constant(sizes, INT)], [tensor.dtype] * len(sizes), axis=axis
        )

    def squeeze(self, tensor: Tensor, axis: int) -> Tensor:
        return self.op("Squeeze", tensor, np.array([axis], INT))

    def unsqueeze(self, tensor: Tensor, axis: int) -> Tensor:
        return self.op("Unsqueeze", tensor, np.array([axis], INT))

    def transpose(self, matrix: Tensor) -> Tensor:
        return self.op("Transpose", matrix, perm=[1, 0])

    def total(self, tensor: Tensor, axis: int) -> Tensor:
        """The axis is kept, with length 1."""
        return self.op("ReduceSum", tensor, np.array([axis], INT))

    def greatest(self, tensor: Tensor, axis: int) -> Tensor:
        """The axis is kept, with length 1."""
        return self.op("ReduceMax", tensor, axes=[axis])

    def as_body(
        self,
        inputs: Sequence[onnx.ValueInfoProto],
        outputs: Sequence[Tensor],
        shapes: Sequence[list[int] | None] = (),
    ) -> onnx.GraphProto:
        made = {name for node in self.nodes for name in node.output}
        own = [output if output.name in made else self.op("Identity", output) for output in outputs]
        return helper.make_graph(
            self.nodes, "body", inputs, list(map(declared, own, shapes or [None] * len(own)))
        )

    def name_as(self, tensor: Tensor, name: str) -> Tensor:
        """Make a tensor an output of the graph, with no copy where it can simply be renamed."""
        last = self.nodes[-1] if self.nodes else None
        if last is None or tensor.name not in last.output:
            tensor = self.op("Identity", tensor)
        outputs = self.nodes[-1].output
        outputs[list(outputs).index(tensor.name)] = name
        return Tensor(name, tensor.dtype)


def column(values: ArrayLike, dtype: DTypeLike) -> np.ndarray[Any, Any]:
    """A constant of shape [n, 1], to meet tensors that have rows on their last axis."""
    return np.asarray(values, dtype).reshape(-1, 1)
