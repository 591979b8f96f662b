"""The graph's inputs as numbers that can be compared.

Text becomes its code, and a missing value there becomes the code after the unseen one: onnxruntime can lose
track of NaN in tests of categories. All else is compared as it comes, whole-number categories included.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from c50compile.ir.formulas import Formula, Operation
from c50compile.ir.schema import Input, Kind
from c50compile.ir.values import KNOWN, ValueSet, union
from c50compile.targets.onnx.graph import DOUBLE, FLOAT, INT, ML_DOMAIN, Graph, Tensor
from c50compile.targets.onnx.signature import Signature

_OPERATORS = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div"}


class InputTensors:
    """Each tensor is added to the graph when it is first asked for."""

    def __init__(self, graph: Graph, signature: Signature, matrix: Tensor | None = None) -> None:
        """`matrix` stands in for the graph's own inputs."""
        self._stand_in = matrix
        self.graph, self.signature, self.inputs = graph, signature, signature.schema.inputs
        self._places = {at: place for place, at in enumerate(signature.taken)}  # In `matrix`.
        self._codes: dict[int, Tensor] = {}
        self._vectors: dict[int, Tensor] = {}

    def take(self, tensor: Tensor) -> Tensor:
        """These columns' rows of a tensor that has every row of the batch."""
        return tensor

    @cached_property
    def row_count(self) -> Tensor:
        """Of shape [1]."""
        shape = self.graph.op(
            "Shape", self._given(self.signature.taken[0]) if self._whole is None else self._whole
        )
        return self.graph.gather(shape, [0])

    def repeated(self, value: np.ndarray[Any, Any]) -> Tensor:
        """The same value, or vector, for every row."""
        graph, value = self.graph, np.asarray(value)
        shape = [self.row_count, graph.constant(value.shape, INT)] if value.ndim else [self.row_count]
        return graph.op("Expand", value, graph.concat(shape))

    @cached_property
    def _whole(self) -> Tensor | None:
        name = self.signature.matrix
        return (
            self._stand_in
            if name is None or self._stand_in
            else Tensor(name, self.signature.dtype(self.inputs[0]))
        )

    def _derived(self, formula: Formula) -> Tensor:
        graph = self.graph
        if isinstance(formula, str):
            at = self.signature.schema.positions[formula]
            is_float32 = self.inputs[at].kind is Kind.FLOAT32
            return graph.cast(graph.cast(self.codes(at), FLOAT) if is_float32 else self.codes(at), DOUBLE)
        if not isinstance(formula, Operation):
            # As a column, since runtimes rewrite arithmetic with a constant, and then round otherwise.
            return self.repeated(np.array([formula], DOUBLE))
        right = self._derived(formula.right)
        result = graph.op(_OPERATORS[formula.sign], self._derived(formula.left), right)
        return (
            graph.op("Where", graph.op("Equal", right, 0), np.nan, result) if formula.sign == "/" else result
        )

    def _given(self, at: int) -> Tensor:
        if self._whole is None:
            return Tensor(self.inputs[at].name, self.signature.dtype(self.inputs[at]))
        return self.graph.gather(self._whole, [self._places[at]], axis=1)

    def matrix(self) -> Tensor:
        """The inputs that the graph takes, as they were given, in a graph that takes no text."""
        if self._whole is not None:
            return self._whole
        given = [self._given(at) for at in self.signature.taken]
        dtype = DOUBLE if any(each.dtype == DOUBLE for each in given) else FLOAT
        return self.graph.concat([self.graph.cast(each, dtype) for each in given], axis=1)

    def codes(self, at: int) -> Tensor:
        """Of shape [N, 1]."""
        if at not in self._codes:
            with self.graph.step(self.inputs[at].name):
                if (formula := self.inputs[at].formula) is not None:
                    self._codes[at] = self._derived(formula)
                else:
                    self._codes[at] = self._coded(at) if self.inputs[at].is_text else self._given(at)
        return self._codes[at]

    def _coded(self, at: int) -> Tensor:
        graph, given, levels = self.graph, self._given(at), self.inputs[at].levels
        unseen, missing = len(levels), len(levels) + 1
        if self.signature.has_text:
            codes = [float(code) for code in (*range(unseen), missing)]
            table = {"keys_strings": [*levels, ""], "values_floats": codes, "default_float": float(unseen)}
            return graph.several("LabelEncoder", [given], [FLOAT], domain=ML_DOMAIN, **table)[0]
        # onnxruntime does arithmetic on [N, 1] a row at a time, and on [N] all at once.
        given = graph.squeeze(given, 1)
        is_code = graph.op("Equal", given, graph.op("Floor", graph.op("Clip", given, 0, unseen)))
        other = graph.op("Sub", missing, graph.cast(graph.op("Equal", given, given), given.dtype))
        return graph.unsqueeze(graph.op("Where", is_code, given, other), 1)

    def vector(self, at: int) -> Tensor:
        """Of shape [N]."""
        if at not in self._vectors:
            self._vectors[at] = self._vector(at)
        return self._vectors[at]

    def _vector(self, at: int) -> Tensor:
        if self._whole is None or not self._is_as_given(at):
            return self.graph.squeeze(self.codes(at), 1)
        return self.graph.gather(self._transposed, self._places[at])

    def _is_as_given(self, at: int) -> bool:
        return not self.inputs[at].is_text and self.inputs[at].formula is None

    @cached_property
    def _transposed(self) -> Tensor:
        assert self._whole is not None
        return self.graph.transpose(self._whole)

    def side_by_side(self, positions: Iterable[int]) -> tuple[Tensor, dict[int, int]]:
        """A matrix that holds at least these inputs, and the column of each input that it holds."""
        wanted = sorted(set(positions))
        if self._whole is not None and all(map(self._is_as_given, wanted)):
            return self._whole, self._places
        narrow = [at for at in wanted if self.codes(at).dtype == FLOAT]
        wide = [at for at in wanted if self.codes(at).dtype == DOUBLE]
        parts = [self.codes(at) for at in narrow]
        if narrow and wide:
            parts = [self.graph.cast(self.graph.concat(parts, axis=1), DOUBLE)]
        parts += map(self.codes, wide)
        with self.graph.step("inputs"):
            return self.graph.concat(parts, axis=1), {at: slot for slot, at in enumerate(narrow + wide)}

    def translated(self, at: int, values: ValueSet) -> ValueSet:
        """A set of the plan's codes, as a set of the numbers that the graph holds."""
        input = self.inputs[at]
        if not input.kind.has_levels:
            return values
        unseen = len(input.levels)
        has_unseen = values.has(unseen)
        if input.is_text:
            edges = values.edges if has_unseen == values.has_missing else (*values.edges, float(unseen))
            return ValueSet(edges, values.starts_inside, False)
        listed = (input.levels[code] for code in (~values if has_unseen else values).codes(input))
        points = union(ValueSet((float(level) - 1, float(level)), False, False) for level in listed)
        return (KNOWN - points if has_unseen else points).with_missing(values.has_missing)


class SomeRows(InputTensors):
    """Chosen rows of the columns, inside the body of an If or Loop."""

    def __init__(self, graph: Graph, outer: InputTensors, rows: Tensor) -> None:
        super().__init__(graph, outer.signature)
        self._outer, self._rows = outer, rows

    def take(self, tensor: Tensor) -> Tensor:
        return self.graph.gather(tensor, self._rows)

    @cached_property
    def row_count(self) -> Tensor:
        return self.graph.op("Shape", self._rows)

    @cached_property
    def _whole(self) -> Tensor | None:
        whole = self._outer._whole
        return None if whole is None else self.take(whole)

    def _given(self, at: int) -> Tensor:
        return self.take(self._outer._given(at)) if self._whole is None else super()._given(at)

    def _coded(self, at: int) -> Tensor:
        return self.take(self._outer.codes(at))


class WithBands(InputTensors):
    """What a decision's rules test: the columns, and after them each band's levels."""

    def __init__(self, outer: InputTensors, inputs: tuple[Input, ...], levels: Sequence[Tensor]) -> None:
        super().__init__(outer.graph, outer.signature)
        self.inputs, self._outer, self._levels = inputs, outer, levels

    @cached_property
    def row_count(self) -> Tensor:
        return self._outer.row_count

    def _vector(self, at: int) -> Tensor:
        band = at - len(self._outer.inputs)
        return self._outer.vector(at) if band < 0 else self.graph.cast(self._levels[band], FLOAT)


def cuts(edges: Sequence[float], dtype: np.dtype[Any]) -> np.ndarray[Any, Any]:
    """Edges in a tensor's type, rounded down so that `value <= edge` keeps its answer."""
    exact = np.asarray(edges, DOUBLE)
    with np.errstate(over="ignore"):
        rounded = exact.astype(dtype)
        return np.where(rounded > exact, np.nextafter(rounded, dtype.type(-np.inf)), rounded)
