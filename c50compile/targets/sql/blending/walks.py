"""A large tree's blend as tables of numbers, and a loop that walks them.

An engine must plan every node of the expression in `sums`, and then goes through it once for each class.
Tables cost next to nothing to plan, and a row visits only the nodes that it reaches, once. The loops are
in templates/sql/walks. Each keeps a row's *places*: the nodes that it has come to, each with its weight.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from c50compile.ir.values import KNOWN
from c50compile.plan.blending import Blending, BlendLeaf, BlendNode, SoftCut
from c50compile.support.templates import render
from c50compile.targets.sql.blending.codes import Codes

LeafNumbers = Callable[[BlendLeaf], Sequence[float]]

_ROUNDING = 1e-15


class _Cut(NamedTuple):
    """Its first child takes all of a value up to `cut`, none of a greater one, and `share` of a missing one;
    or if there is a slope, that times the value's distance from the cut. Its second child takes the rest."""

    slot: int  # Which of the row's codes it reads, from 1.
    cut: float
    share: float
    first: int
    second: int
    slope: float


class _Node(NamedTuple):
    number: int  # Cuts count up from 1, and leaves down from 0.
    height: int = 0


class _Stretch(NamedTuple):
    """The values above the stretch before it, and up to `high`."""

    high: float
    node: _Node
    missing_share: float


def walk(blending: Blending, codes: Codes, count: int, numbers: LeafNumbers) -> str:
    """An array of `count` sums: of the numbers of the leaves that a row reaches, each times its weight."""
    tables = _Tables(blending, codes, count, numbers)
    dialect = codes.spelling.dialect
    return render(
        f"sql/walks/{dialect.name}.sql.j2",
        codes=list(tables.slots),
        root=tables.root,
        count=count,
        is_soft=any(cut.slope for cut in tables.nodes),
        column={
            name: _numerals(column, is_exact=name == "cut")
            for name, column in zip(_Cut._fields, zip(*tables.nodes, strict=True), strict=True)
        },
        scores=_numerals(chain.from_iterable(tables.leaves)),
    ).rstrip()


def _numerals(numbers: Iterable[float], *, is_exact: bool = False) -> str:
    """Only a cut must be exact. For the rest, twelve digits are far finer than a tie."""
    texts = (repr(x).removesuffix(".0") if is_exact else f"{x:.12g}" for x in numbers)
    return ",".join(text[1:] if text.startswith("0.") else text for text in texts).replace("inf", "Infinity")


class _Tables:
    """A tree as cuts with two children. Any other test becomes a binary search, down which a missing value's
    weight is divided too. Leaves with the same numbers are one."""

    def __init__(self, blending: Blending, codes: Codes, count: int, numbers: LeafNumbers) -> None:
        self._codes, self._nothing = codes, [0.0] * count
        self.slots: dict[str, int] = {}
        self.nodes: list[_Cut] = []
        self.leaves: dict[tuple[float, ...], _Node] = {}
        nodes: dict[int, _Node] = {}
        for index, node in reversed(list(enumerate(blending.nodes))):
            if isinstance(node, BlendLeaf):
                nodes[index] = self._leaf(numbers(node))
            else:
                nodes[index] = self._split(node, [nodes.pop(branch.child) for branch in node.branches])
        self.root = nodes[0]

    def _leaf(self, numbers: Sequence[float]) -> _Node:
        return self.leaves.setdefault(tuple(numbers), _Node(-len(self.leaves)))

    def _cut(self, code: str, cut: float, share: float, children: Sequence[_Node], slope: float = 0) -> _Node:
        slot, (first, second) = self.slots.setdefault(code, len(self.slots) + 1), children
        self.nodes.append(_Cut(slot, cut, share, first.number, second.number, slope))
        return _Node(len(self.nodes), 1 + max(first.height, second.height))

    def _split(self, test: BlendNode, children: Sequence[_Node]) -> _Node:
        code, stretches, for_missing = self._codes.for_node(test), [], []
        for branch, child in zip(test.branches, children, strict=True):
            # A missing value goes with the first stretch. A branch for it alone gets an empty one at the end.
            share = branch.share if test.blended.has_missing else float(branch.values.has_missing)
            for high in branch.values.highs():
                stretches.append(_Stretch(high, child, share))
                share = 0
            if share:
                for_missing.append(_Stretch(math.inf, child, share))
        if test.soft is not None:
            between = self._soft_cut(test.input, test.soft, children)
            stretches += [_Stretch(high, between, 0) for high in (test.blended & KNOWN).highs()]
        _, node, whole = self._search(code, sorted(stretches) + for_missing)
        if abs(whole - 1) > _ROUNDING or not self.nodes:
            # Imported counts need not add up. The difference goes to a leaf that adds nothing.
            # Such a cut also saves the tables from being empty, which not every engine can write.
            return self._cut(code, math.inf, whole, (node, self._leaf(self._nothing)))
        return node

    def _search(self, code: str, stretches: list[_Stretch]) -> _Stretch:
        """Neighbours are paired off until one stretch is left."""
        while len(stretches) > 1:
            pairs = zip(stretches[::2], stretches[1::2], strict=False)
            odd = stretches[-1:] if len(stretches) % 2 else []
            stretches = [self._joined(code, low, high) for low, high in pairs] + odd
        return stretches[0]

    def _joined(self, code: str, low: _Stretch, high: _Stretch) -> _Stretch:
        whole = low.missing_share + high.missing_share
        node = self._cut(code, low.high, low.missing_share / (whole or 1), (low.node, high.node))
        return _Stretch(high.high, node, whole)

    def _soft_cut(self, position: int, soft: SoftCut, children: Sequence[_Node]) -> _Node:
        code, (first, second) = self._codes.rounded(position), children

        def ramp(bound: float, slope: float, far: _Node, near: _Node) -> _Node:
            return self._cut(code, bound, 0, (far, near), slope) if slope else near

        sides = ramp(soft.low, soft.low_slope, second, first), ramp(soft.high, soft.high_slope, first, second)
        return self._cut(code, soft.cut, 0, sides)
