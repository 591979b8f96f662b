"""Where a PMML node sends its rows, as splits of one input each.

A node's children are tried in turn, and each may test several inputs. So a node becomes a small tree of its
own, in which surrogates stand under the branch for missing values, and a child may be reached in many places.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from c50compile.exchange.markup import Element
from c50compile.exchange.pmml.predicates import InputTest, Predicate, truth_in
from c50compile.exchange.pmml.scope import Region
from c50compile.ir.values import ANYTHING, ValueSet, union

_MOST_FORKS = 10_000  # For one node.
_MOST_INPUTS_IN_TURN = 200


class Ending(Enum):
    HERE = auto()  # The node's own score.
    NO_PREDICTION = auto()
    BLEND = auto()


@dataclass
class Fork:
    input: str
    ways: list[tuple[ValueSet, "Way"]]


Way = int | Ending | Fork  # A number is a child's position.


@dataclass
class Router:
    node: Element
    predicates: Sequence[Predicate]
    if_unknown: int | Ending | None  # None: an unknown predicate counts as false.
    if_none_true: Ending
    _forks: int = 0

    def way(self, region: Region, start: int = 0, depth: int = 0) -> Way:
        start, found = self._next(region, start)
        if not isinstance(found, InputTest):
            return found
        self._forks += 1
        if self._forks > _MOST_FORKS or depth > _MOST_INPUTS_IN_TURN:
            raise self.node.error("has children that test too many inputs to be made into splits")
        name = found.input
        ends: dict[int | Ending, list[ValueSet]] = {}
        further: list[tuple[ValueSet, Way]] = []
        pending = []
        for truth, values in reversed(list(found.sides())):
            # Most predicates are one test, which need not be asked again on each of its sides.
            if values and truth and found is self.predicates[start]:
                ends[start] = [values]
            elif values:
                is_passed = found is self.predicates[start] and (truth is False or self.if_unknown is None)
                pending.append((values, start + is_passed))
        while pending:
            values, at = pending.pop()
            inner = region | {name: values}
            at, found = self._next(inner, at)
            if not isinstance(found, InputTest):
                ends.setdefault(found, []).append(values)
            elif found.input == name:
                pending += [
                    (part, at) for _, side in reversed(list(found.sides())) if (part := side & values)
                ]
            elif isinstance(way := self.way(inner, at, depth + 1), Fork):
                further.append((values, way))
            else:
                ends.setdefault(way, []).append(values)
        if len(ends) == 1 and not further:
            return next(iter(ends))
        # Children keep their order, and what the file leaves unsaid comes last.
        in_order = sorted(ends, key=lambda end: end if isinstance(end, int) else len(self.predicates))
        return Fork(name, [*((union(ends[end]), end) for end in in_order), *further])

    def _next(self, region: Region, start: int) -> tuple[int, int | Ending | InputTest]:
        for at in range(start, len(self.predicates)):
            truth = truth_in(self.predicates[at], region)
            if isinstance(truth, InputTest):
                return at, truth
            if truth:
                return at, at
            if truth is None and self.if_unknown is not None:
                return at, self.if_unknown
        return start, self.if_none_true


def reachable(way: Way, region: Region, *, keeps_children: bool) -> Way:
    """Without the ways that no row of the region takes, whose values go to the first that is left.
    With `keeps_children` a way straight to a child stays, as its author wrote it."""
    if not isinstance(way, Fork):
        return way
    arriving = region.get(way.input, ANYTHING)
    ways, spare = [], []
    for values, onward in way.ways:
        if (keeps_children and isinstance(onward, int)) or values & arriving:
            if isinstance(onward, Fork):
                onward = reachable(onward, region | {way.input: values & arriving}, keeps_children=False)
            ways.append((values, onward))
        else:
            spare.append(values)
    if len(ways) < 2:
        return (ways or way.ways)[0][1]
    ways[0] = (union([ways[0][0], *spare]), ways[0][1])
    return Fork(way.input, ways)


def children_reached(way: Way) -> list[int]:
    if isinstance(way, Fork):
        return [child for _, onward in way.ways for child in children_reached(onward)]
    return [way] if isinstance(way, int) else []
