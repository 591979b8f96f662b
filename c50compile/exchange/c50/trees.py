"""The trees of a .tree file: one node to a line, each followed by its subtrees."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial, reduce

from c50compile.data.c50.items import NOT_APPLICABLE
from c50compile.data.c50.names import Attribute
from c50compile.exchange.c50.records import Record, Records
from c50compile.exchange.c50.vocabulary import Declarations
from c50compile.ir.arithmetic import labelled_by_counts
from c50compile.ir.conditions import one_of
from c50compile.ir.model import Costs
from c50compile.ir.trees import EMPTY_WEIGHT, Branch, Counts, Leaf, Node, Split, Tree, added, in_reading_order
from c50compile.language.splits import is_outweighed
from c50compile.support import limits
from c50compile.support.phrasing import shown

_LEAF, _EACH_VALUE, _CUT, _SETS = range(4)
_NO_BRANCH = 0  # The root is nobody's child.


@dataclass(slots=True)
class _Written:
    """A node as the file has it."""

    record: Record
    label: int
    counts: Counts
    attribute: Attribute | None = None  # None for a leaf.
    forks: int = 0
    sets: list[list[str]] = field(default_factory=list)  # By branch; none for a cut.
    children: list[int] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return sum(self.counts) < EMPTY_WEIGHT


def read_trees(
    first: Record, records: Records, count: int, vocabulary: Declarations, costs: Costs | None
) -> list[Tree]:
    reader = _Reader(records, vocabulary)
    # All are read before any is converted: a later one can show that N/A is among an input's values.
    written = [reader.tree(records.next(f"tree {n + 1} of {count}") if n else first) for n in range(count)]
    if costs is None:
        _check_class_order(written[0], vocabulary)
    return [labelled_by_counts(reader.converted(nodes), costs) for nodes in written]


def _check_class_order(nodes: list[_Written], vocabulary: Declarations) -> None:
    """Counts go by position, so a .names file with two classes swapped would silently swap the answers."""
    leaves = defaultdict(list)
    for node in nodes:
        if node.attribute is None and not node.is_empty:
            leaves[node.label].append(node)
    wrong = [own[0] for own in leaves.values() if all(n.counts[n.label] < max(n.counts) for n in own)]
    if len(wrong) > 1:
        raise vocabulary.mismatch(wrong[0].record, "these counts do not fit the order of the classes")


class _Reader:
    def __init__(self, records: Records, vocabulary: Declarations) -> None:
        self._records, self._vocabulary = records, vocabulary
        self._no_counts = (0.0,) * len(vocabulary.names.classes)
        self._nodes = self._size = 0

    def tree(self, root: Record) -> list[_Written]:
        nodes = [self._node(root)]
        if nodes[0].is_empty:
            raise root.error("the root of this tree has no training cases")
        path = [nodes[0]]
        while path:
            parent = path[-1]
            if len(parent.children) == parent.forks:
                self._note_not_applicable(path.pop(), nodes)
                continue
            wanted = f"branch {len(parent.children) + 1} of the test on line {parent.record.line}"
            parent.children.append(len(nodes))
            nodes.append(self._node(self._records.next(wanted)))
            path.append(nodes[-1])
            if len(path) > limits.MAX_DEPTH:
                raise path[-1].record.error(f"the tree is more than {limits.MAX_DEPTH:,} tests deep")
        return nodes

    def _node(self, record: Record) -> _Written:
        vocabulary, kind = self._vocabulary, record.whole("type")
        node = _Written(record, vocabulary.label(record, "class"), self._counts(record))
        if kind > _SETS:
            raise record.error(f'type="{kind}" is no kind of node that C5.0 2.07 writes')
        if kind != _LEAF:
            node.attribute = attribute = vocabulary.tested(record, by_cut=kind == _CUT)
            node.forks = record.whole("forks")
            if kind == _EACH_VALUE:
                node.sets = [[value] for value in (NOT_APPLICABLE, *vocabulary.declared(attribute))]
                if node.forks != len(node.sets):
                    values = f"{node.forks - 1} values here, but {len(node.sets) - 1}"
                    raise vocabulary.mismatch(record, f"{shown(attribute.name)} has {values}")
            elif kind == _SETS:
                node.sets = [vocabulary.checked(record, attribute, values) for values in record.sets]
            if node.forks != (3 if kind == _CUT else len(node.sets)) or node.forks < 2:
                raise record.error(f"this test cannot have {node.forks} branches; it is cut off or damaged")
        self._nodes += 1
        self._size += len(node.counts) + (len(vocabulary.declared(attribute)) if node.sets else 0)
        if self._nodes > limits.MAX_NODES or self._size > limits.MAX_COUNTS:
            raise record.error("the model has more nodes or counts than the limits allow")
        return node

    def _counts(self, record: Record) -> Counts:
        if "freq" not in record:
            record.require_end()
            return self._no_counts
        counts = record.weights("freq")
        if len(counts) != len(self._no_counts):
            fact = f"there are {len(counts)} classes here, but {len(self._no_counts)}"
            raise self._vocabulary.mismatch(record, fact)
        return counts

    def _note_not_applicable(self, node: _Written, nodes: list[_Written]) -> None:
        """R's data has no N/A unless a level is spelled so, and its trees are spared a branch for it."""
        if node.attribute is None:
            return
        if not node.sets:
            if not nodes[node.children[0]].is_empty:
                raise self._vocabulary.not_applicable_number(node.record, node.attribute)
        elif not self._vocabulary.names.from_r or any(
            NOT_APPLICABLE in values and not nodes[child].is_empty
            for values, child in zip(node.sets, node.children, strict=True)
        ):
            self._vocabulary.allow_not_applicable(node.attribute)

    def converted(self, written: list[_Written]) -> Tree:
        nodes: list[Node] = [Leaf(node.label, node.counts) for node in written]
        paths: dict[int, dict[str, list[str]]] = {0: {}}  # By node: the values that can reach it.
        for index, node in enumerate(written):
            path, attribute = paths.pop(index), node.attribute
            if attribute is None:
                continue
            column, soft = self._vocabulary.column(attribute), None
            paths |= dict.fromkeys(node.children, path)
            if node.sets:
                sets = self._value_sets(node, attribute, written, path.get(column))
                paths |= {
                    c: path | {column: values} for c, values in zip(node.children, node.sets, strict=True)
                }
                branches = [
                    Branch(one_of(column, tuple(values)), child)
                    for child, values in sets.items()
                    if child != _NO_BRANCH
                ]
                if _NO_BRANCH in sets:
                    branches.append(Branch(one_of(column, tuple(sets[_NO_BRANCH])), len(nodes)))
                    nodes.append(Leaf(node.label, self._no_counts))
            else:
                low, high = self._vocabulary.sides(node.record, attribute)
                branches = [Branch(low, node.children[1]), Branch(high, node.children[2])]
                soft = self._vocabulary.soft_bounds(node.record, attribute)
            below = [nodes[branch.child].counts or () for branch in branches]
            if is_outweighed(sum(node.counts), map(sum, below)):
                raise node.record.error(
                    "the branches of this test hold more cases than it does; the file is damaged"
                )
            nodes[index] = Split(column, tuple(branches), _stated_counts(node.counts, below), soft)
        return Tree(in_reading_order(nodes), "prior", written[0].label)

    def _value_sets(
        self, node: _Written, attribute: Attribute, written: list[_Written], possible: list[str] | None
    ) -> dict[int, list[str]]:
        """By child. A value takes the first set that has it; one in no set ends at an empty leaf."""
        left, sets = dict.fromkeys(self._vocabulary.levels(attribute)), {}
        for values, child in zip(node.sets, node.children, strict=True):
            if taken := [value for value in values if value in left]:
                sets[child] = taken
                for value in taken:
                    del left[value]
            elif not written[child].is_empty:
                raise written[child].record.error("this branch has training cases, but no value leads to it")
        if left:
            # C5.0 omits values that a test above has ruled out. They need a branch, but not their own.
            can_arrive = possible is None or not left.keys().isdisjoint(possible)
            sets.setdefault(_NO_BRANCH if can_arrive or len(sets) < 2 else max(sets), []).extend(left)
        if len(sets) < 2:
            raise node.record.error("this test sends every value to the same branch")
        return sets


def _stated_counts(counts: Counts, below: list[Counts]) -> Counts | None:
    """Counts are written to six digits, so they need not be the sum of those below."""
    sums = reduce(added, below)
    adds_up = sums == counts or all(map(partial(math.isclose, rel_tol=1e-12), sums, counts))
    return None if adds_up else counts
