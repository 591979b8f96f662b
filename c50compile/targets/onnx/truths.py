"""Many conditions at once, as a boolean matrix with one condition a row and one data row a column."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from c50compile.ir.values import ValueSet
from c50compile.plan.rules import AllOf, AnyOf, Check
from c50compile.targets.onnx.columns import InputTensors, cuts
from c50compile.targets.onnx.graph import BOOL, INT, Tensor

_MOST_OPERANDS = 32
_ROWS_PER_OPERATOR = 16  # Starting an operator takes about as long as this many rows of the matrix.
_CODES_PER_EDGE = 64  # With more, a table of a set's members would be mostly empty.


class _Term(NamedTuple):
    """Terms of one layer, operator and input are worked out together, from those of lower layers."""

    layer: int
    operator: str
    input: int
    detail: Any  # An edge, a set, or the operands.


class Truths:
    def __init__(self, columns: InputTensors) -> None:
        self._columns, self._graph = columns, columns.graph
        self._terms: list[_Term] = []
        self._numbers: dict[_Term, int] = {}

    def matrix(self, predicates: Sequence[Check | AllOf]) -> Tensor:
        """Of shape [predicates, N]. Call it once."""
        conjunctions = [self._fewer("And", self._conjuncts(predicate)) for predicate in predicates]
        groups: dict[tuple[int, str, int], list[int]] = defaultdict(list)
        for number, term in enumerate(self._terms):
            groups[term.layer, term.operator, term.input].append(number)
        places: dict[int, int] = {}
        blocks: list[Tensor] = []
        known, done = None, 0
        for (layer, operator, input), numbers in sorted(groups.items()):
            details = [self._terms[number].detail for number in numbers]
            if layer > done:
                known, done = self._graph.concat(blocks), layer
                blocks = [known]
            if known is None:
                blocks.append(self._tests(operator, input, details))
            else:
                blocks.append(self._joined(operator, known, places, details))
            places.update({number: len(places) + offset for offset, number in enumerate(numbers)})
        return self._joined("And", self._graph.concat(blocks), places, conjunctions)

    def _number(self, term: _Term) -> int:
        if term not in self._numbers:
            self._numbers[term] = len(self._terms)
            self._terms.append(term)
        return self._numbers[term]

    def _conjuncts(self, predicate: Check | AllOf | AnyOf) -> list[int]:
        if isinstance(predicate, Check):
            return self._membership(predicate.input, predicate.values)
        if isinstance(predicate, AnyOf):
            return [self._join("Or", [self._join("And", self._conjuncts(part)) for part in predicate.parts])]
        numbers = [number for part in predicate.parts for number in self._conjuncts(part)]
        return numbers or [self._number(_Term(0, "Always", 0, True))]

    def _membership(self, at: int, values: ValueSet) -> list[int]:
        input, values = self._columns.inputs[at], self._columns.translated(at, values)
        spans = list(values.spans())
        if input.is_text and spans[1:] and input.code_count <= _CODES_PER_EDGE * len(values.edges):
            return [self._number(_Term(0, "Member", at, values))]
        options = []
        for low, high in spans:
            bounds = [] if low is None else [_Term(0, "Greater", at, low)]
            if high < math.inf or low is None:
                bounds.append(_Term(0, "LessOrEqual", at, high))
            options.append([self._number(bound) for bound in bounds])
        if values.has_missing:
            options.append([self._number(_Term(0, "Missing", at, None))])
        if not options:
            return [self._number(_Term(0, "Always", 0, False))]
        return (
            [self._join("Or", [self._join("And", each) for each in options])] if options[1:] else options[0]
        )

    def _fewer(self, operator: str, operands: list[int]) -> list[int]:
        while len(operands) > _MOST_OPERANDS:
            starts = range(0, len(operands), _MOST_OPERANDS)
            operands = [self._join(operator, operands[at : at + _MOST_OPERANDS]) for at in starts]
        return operands

    def _join(self, operator: str, operands: list[int]) -> int:
        operands = self._fewer(operator, operands)
        if len(operands) == 1:
            return operands[0]
        layer = 1 + max(self._terms[operand].layer for operand in operands)
        return self._number(_Term(layer, operator, 0, tuple(operands)))

    def _tests(self, operator: str, at: int, details: list[Any]) -> Tensor:
        graph = self._graph
        if operator == "Always":
            return graph.op("Expand", np.array(details, BOOL)[:, None], self._columns.row_count)
        vector = self._columns.vector(at)
        if operator == "Missing":
            return graph.unsqueeze(graph.op("Not", graph.op("Equal", vector, vector)), 0)
        if operator == "Member":
            codes = np.arange(self._columns.inputs[at].code_count + 1)
            members = [np.searchsorted(values.edges, codes) % 2 != values.starts_inside for values in details]
            return graph.transpose(graph.gather(np.column_stack(members), graph.cast(vector, INT)))
        return graph.op(operator, vector, cuts(details, vector.dtype)[:, None])

    def _joined(
        self, operator: str, known: Tensor, places: dict[int, int], operands: Sequence[Sequence[int]]
    ) -> Tensor:
        """Lists of about the same length go together, a pass for each operand. A shorter repeats its last."""
        graph, groups, results = self._graph, _by_length(operands), []
        for group in groups:
            lists, result = [operands[at] for at in group], None
            for slot in range(max(map(len, lists))):
                operand = graph.gather(known, [places[each[min(slot, len(each) - 1)]] for each in lists])
                result = operand if result is None else graph.op(operator, result, operand)
            assert result is not None
            results.append(result)
        return (
            graph.gather(graph.concat(results), np.argsort(np.concatenate(groups)))
            if groups[1:]
            else results[0]
        )


def _by_length(lists: Sequence[Sequence[int]]) -> list[list[int]]:
    """Positions in groups. A new group costs operators, so it has to save enough repeated operands."""
    order = sorted(range(len(lists)), key=lambda at: -len(lists[at]))
    groups: list[list[int]] = [[]]
    longest = len(lists[order[0]])
    for done, at in enumerate(order):
        length = len(lists[at])
        if (longest - length) * (len(order) - done) > _ROWS_PER_OPERATOR * (length + 2):
            groups.append([])
            longest = length
        groups[-1].append(at)
    return [sorted(group) for group in groups]
