"""Blended trees as strings of bits, for the part `spread` to read.

Classes are blended in fixed point, with 62 bits after the point, which needs no FPU and no 64-bit double.
Regression, soft cuts and vast weights need the range of doubles.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import compress

from c50compile.ir.arithmetic import TIE
from c50compile.ir.schema import Schema
from c50compile.ir.values import ValueSet
from c50compile.plan.binary import Clauses, Cut, Question, clauses_of
from c50compile.plan.blending import Blending, BlendLeaf, BlendNode
from c50compile.targets.c.interface import Interface
from c50compile.targets.c.optimised.packing import Questions
from c50compile.targets.c.optimised.tables import Bits, Tables, double_bits, joined
from c50compile.targets.c.program import POINT
from c50compile.targets.c.spelling import unsigned

_SAFE_BITS = 38  # Errors below 2 ** -38 are hundreds of times smaller than TIE.
_MOST_FIXED_SUPPORT = 2**24
_MOST_FIXED_WEIGHT = 1.9
_ROUNDING = 1e-14
_LENGTH_BITS = 5
_ZERO, _REST, _STATED = ((kind, 2) for kind in range(3))


class BlendTables:
    def __init__(self, blendings: Sequence[Blending], schema: Schema, interface: Interface) -> None:
        self._blendings, self._schema, self._fields = blendings, schema, interface.fields
        nodes = [node for blending in blendings for node in blending.nodes]
        self._splits = [node for node in nodes if isinstance(node, BlendNode)]
        self._clauses: dict[tuple[int, ValueSet], Clauses] = {}
        for split in self._splits:
            for branch in split.branches:
                if (split.input, branch.values) not in self._clauses:
                    input = schema.inputs[split.input]
                    self._clauses[split.input, branch.values] = clauses_of(split.input, input, branch.values)
        self.smooths = any(blending.prior is not None for blending in blendings)
        self.has_soft_cuts = any(split.soft for split in self._splits)
        self.class_bits = max(0, len(schema.target.classes) - 1).bit_length()
        supports = [node.support for node in nodes if isinstance(node, BlendLeaf)] if self.smooths else [0.0]
        self.is_fixed = not (
            schema.target.is_regression
            or self.has_soft_cuts
            or max(supports) > _MOST_FIXED_SUPPORT
            or max(blending.greatest_weight for blending in blendings) > _MOST_FIXED_WEIGHT
        )
        self._fraction_bits = min(POINT, _SAFE_BITS + max(map(_most_roundings, blendings)).bit_length())
        self.c_type = "uint64_t" if self.is_fixed else "double"
        self.number_bits = self._fraction_bits + 1 if self.is_fixed else 64
        self.number_shift = POINT - self._fraction_bits
        # Supports are scaled down so that their weighted sum, and the prior's 1, fit.
        whole_bits = int(max(supports)).bit_length()
        self._support_point = 0 if all(map(float.is_integer, supports)) else POINT - 2 - whole_bits
        self.support_bits = whole_bits + self._support_point
        self.support_shift = POINT - 2 - self.support_bits
        self.unit_support = self.literal(2.0 ** -(whole_bits + 2) if self.is_fixed else 1.0)
        self.one, self.tie = self.literal(1.0), self.literal(TIE)
        self.depth = 1
        self.roots: list[int] = []
        self.costs_at: int | None = None

    def literal(self, number: float) -> str:
        return unsigned(round(math.ldexp(number, POINT))) if self.is_fixed else repr(number)

    def questions(self) -> Iterator[Question]:
        """Each as often as it is asked, since that decides how its cut is best stored."""
        for split in self._splits:
            for branch in split.branches:
                for clause in self._clauses[split.input, branch.values]:
                    for literal in clause:
                        yield literal.question
            if split.soft:
                yield self._is_missing(split.input)

    def _is_missing(self, input: int) -> Cut:
        return Cut(input, None, self._fields[input].holding.takes_missing)

    def write(self, questions: Questions, tables: Tables) -> None:
        tables.reads_32_bits = True
        if (costs := self._blendings[0].costs) is not None:
            self.costs_at = tables.append(self._number(cost) for row in costs for cost in row)
        conditions = {key: joined(questions.condition(clauses)) for key, clauses in self._clauses.items()}
        for blending in self._blendings:
            head = [(blending.tie_class, self.class_bits)]
            if self.smooths:
                head += [(blending.prior is not None, 1), *map(self._number, blending.prior or ())]
            self.roots.append(tables.append([*head, *self._tree(blending, conditions, questions)]))

    def _tree(
        self, blending: Blending, conditions: dict[tuple[int, ValueSet], Bits], questions: Questions
    ) -> Iterator[Bits]:
        """A node is a 1 and its branches, the largest last so that few nodes are ever open at once.
        A branch is its condition, its share, its subtree's length (0 for the last), and the subtree."""
        count = len(blending.nodes)
        lengths, depths = [0] * count, [0] * count
        contents: list[list[Bits | int]] = [[] for _ in range(count)]  # Fields, and children in between.
        for index in reversed(range(count)):
            node, content = blending.nodes[index], contents[index]
            if isinstance(node, BlendLeaf):
                head = joined([(0, 1), *self._leaf(node)])
            else:
                branches = sorted(
                    node.branches, key=lambda branch: (depths[branch.child], lengths[branch.child])
                )
                head = joined([(1, 1), *self._soft_cut(node, branches[0] is not node.branches[0], questions)])
                for branch, share in zip(
                    branches, self._shares([branch.share for branch in branches]), strict=True
                ):
                    is_last = branch is branches[-1]
                    length = 0 if is_last else lengths[branch.child]
                    skip = (length.bit_length(), _LENGTH_BITS), (length, length.bit_length())
                    opening = joined((conditions[node.input, branch.values], share, *skip))
                    content += (opening, branch.child)
                    lengths[index] += opening[1] + lengths[branch.child]
                    depths[index] = max(1, depths[index], depths[branch.child] + (not is_last))
            content.insert(0, head)
            lengths[index] += head[1]
        self.depth = max(self.depth, depths[0])
        pending: list[Bits | int] = [0]
        while pending:
            part = pending.pop()
            if isinstance(part, int):
                pending += reversed(contents[part])
            else:
                yield part

    def _soft_cut(self, split: BlendNode, swapped: bool, questions: Questions) -> list[Bits]:
        if (soft := split.soft) is None:
            return [(0, int(self.has_soft_cuts))]
        numbers = map(double_bits, (soft.low, soft.low_slope, soft.cut, soft.high, soft.high_slope))
        is_missing = questions.bits(self._is_missing(split.input))
        return [(1, 1), is_missing, questions.slot_of_cuts(split.input), *numbers, (swapped, 1)]

    def _leaf(self, leaf: BlendLeaf) -> list[Bits]:
        """Its support, then for each class with a score: the class, the score, and whether more follow."""
        if self._schema.target.is_regression:
            return [double_bits(leaf.scores[0])]
        fields = []
        if self.smooths:
            whole = round(math.ldexp(leaf.support, self._support_point))
            fields.append((whole, self.support_bits) if self.is_fixed else double_bits(leaf.support))
        labels = list(compress(range(len(leaf.scores)), leaf.scores))
        for label, share in zip(labels, self._shares([leaf.scores[label] for label in labels]), strict=True):
            fields += [(label, self.class_bits), share, (label != labels[-1], 1)]
        return fields

    def _shares(self, shares: Sequence[float]) -> list[Bits]:
        """The last of shares that add up to 1 is not stored, unless so small that it would lose digits."""
        stored = [joined((_STATED, self._number(share))) if share else _ZERO for share in shares]
        if shares[-1] > 1e-3 and abs(math.fsum(shares) - 1) < _ROUNDING:
            stored[-1] = _REST
        return stored

    def _number(self, number: float) -> Bits:
        if self.is_fixed:
            return round(math.ldexp(number, self._fraction_bits)), self.number_bits
        return double_bits(number)


def _most_roundings(blending: Blending) -> int:
    """The most stored numbers whose errors can add up."""
    roundings = [0] * len(blending.nodes)
    for index in reversed(range(len(blending.nodes))):
        node = blending.nodes[index]
        if isinstance(node, BlendLeaf):
            roundings[index] = len(node.scores)
        else:
            roundings[index] = len(node.branches) + max(roundings[branch.child] for branch in node.branches)
    return roundings[0]
