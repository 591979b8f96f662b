"""The tree in a table whose rules never meet and leave no row out, as when it was written from one."""

from collections.abc import Iterable, Sequence

from c50compile.ir.schema import Input
from c50compile.ir.trees import Branch, Leaf, Node, Split, Tree, in_reading_order
from c50compile.ir.values import ANYTHING, KNOWN, NOTHING, ValueSet, union
from c50compile.ir.wording import condition_for
from c50compile.regions.boxes import Box
from c50compile.support.limits import MAX_DEPTH

_Part = tuple[ValueSet, list[int]]  # Values of one input, and the rules that test for some of them.


def tree_of(inputs: Sequence[Input], boxes: Sequence[Box], leaves: Sequence[Leaf]) -> Tree | None:
    """It has a leaf for each rule. None if no test of one input parts some of the rules."""
    nodes: dict[int, Node] = {}
    pending, count = [(0, 0, list(range(len(boxes))))], 1
    while pending:
        index, depth, rules = pending.pop()
        if len(rules) == 1:
            nodes[index] = leaves[rules[0]]
            continue
        partings = ((at, _parts(boxes, rules, at)) for at in boxes[rules[0]])
        found = next(((at, parts) for at, parts in partings if parts[1:]), None)
        if found is None or depth >= MAX_DEPTH:
            return None
        input, (sets, groups) = inputs[found[0]], zip(*found[1], strict=True)
        conditions = (condition_for(values, input) for values in _widened(sets, input))
        nodes[index] = Split(input.name, tuple(Branch(c, child) for child, c in enumerate(conditions, count)))
        pending += [(child, depth + 1, group) for child, group in enumerate(groups, count)]
        count += len(groups)
    return Tree(in_reading_order(nodes))


def _parts(boxes: Sequence[Box], rules: Iterable[int], at: int) -> list[_Part]:
    """Rules that share a value of this input stay together."""
    by_values: dict[ValueSet, list[int]] = {}
    for rule in rules:
        by_values.setdefault(boxes[rule].get(at, ANYTHING), []).append(rule)
    parts, taken = list[_Part](), NOTHING
    for values, group in by_values.items():
        if values & taken:
            met = [part for part in parts if part[0] & values]
            parts = [part for part in parts if not part[0] & values]
            values = union([values, *(part[0] for part in met)])
            group = sorted([*group, *(rule for part in met for rule in part[1])])
        parts.append((values, group))
        taken |= values
    return sorted(parts, key=lambda part: part[1][0])


def _widened(sets: Sequence[ValueSet], input: Input) -> list[ValueSet]:
    """A split has to place the values that earlier tests have ruled out. Each goes with its neighbours."""
    widened, rest = list(sets), KNOWN - union(sets)
    if input.kind.is_discrete:
        widened[next((at for at, values in enumerate(sets) if values.has(len(input.levels))), -1)] |= rest
        return widened
    for low, high in rest.spans():
        edges = tuple(edge for edge in (low, high) if edge is not None and edge in rest.edges)
        neighbour = next((at for at, values in enumerate(sets) if edges[0] in values.edges), -1)
        widened[neighbour] |= ValueSet(edges, low is None, False)
    return widened
