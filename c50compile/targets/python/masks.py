"""The small trees of a sum, all at once: a row's values pick big integers, whose AND has a bit for each
tree's leaf. The idea is QuickScorer's (Lucchese and others, 2015)."""

import math
from bisect import bisect_left

from c50compile.ir.values import ValueSet
from c50compile.plan.masks import allowed_by_stretch, edges_of
from c50compile.plan.plan import SumPlan
from c50compile.plan.routes import Route
from c50compile.targets.python.conditions import levels_of, missing_value
from c50compile.targets.python.parts import ModuleParts
from c50compile.targets.python.syntax import INDENT, statement

_MOST_PATHS = 128  # A larger tree is as quick as `if` statements.
_MOST_BYTES = 8 * 2**20  # The source is twice as long.
_LEAST_GAIN = 1.25  # By the estimate in `_pays`.


class LeafMasks:
    """The members that are not in `places` are to be written as `if` statements."""

    def __init__(self, body: SumPlan, parts: ModuleParts) -> None:
        self._parts = parts
        routes = {at: tree.route for at, tree in enumerate(body.members) if parts.optimize == "speed"}
        routes = {at: route for at, route in routes.items() if 1 < route.path_count <= _MOST_PATHS}
        self._tree_bytes = math.ceil(max((route.path_count for route in routes.values()), default=0) / 8)
        if not routes or not _pays(list(routes.values()), self._tree_bytes):
            routes = {}
        self.places = {at: place for place, at in enumerate(routes)}  # In the generated `leaves`.
        self._amounts: dict[int, list[float]] = {}
        self._tests: dict[int, list[tuple[int, ValueSet]]] = {}
        self._every_path = 0
        for at, route in routes.items():
            first, amounts = 8 * self._tree_bytes * self.places[at], route.amounts
            self._every_path |= (1 << route.path_count) - 1 << first
            self._amounts[at] = []
            for bit, (path, leaf) in enumerate(route.paths(), first):
                self._amounts[at].append(float(amounts[leaf]))
                for input, values in path.items():
                    self._tests.setdefault(input, []).append((bit, values))

    def finding_lines(self) -> list[str]:
        """They leave the number of each tree's leaf in `leaves`."""
        if not self.places:
            return []
        masks = [self._mask_of(at, number) for number, at in enumerate(sorted(self._tests), 1)]
        lines = [
            "# Each value picks the mask of the leaves that it allows. One leaf of each tree is left.",
            *(f"allowed {'&=' if at else '='} {mask}" for at, mask in enumerate(masks)),
            f"leaves = {self._parts.call('_leaves', 'allowed')}",
        ]
        self._parts.tables += [f"_TREE_COUNT = {len(self.places)}", f"_TREE_BYTES = {self._tree_bytes}"]
        return ["", *(INDENT + line for line in lines)]

    def adding_lines(self, member: int, total: str) -> list[str]:
        closing = f"[leaves[{self.places[member]}]]"
        return statement(f"{total} += ", tuple(self._amounts[member]), closing, depth=1)

    def _mask_of(self, at: int, number: int) -> str:
        parts, edges = self._parts, edges_of(self._tests[at])
        input, name = parts.plan.schema.inputs[at], parts.reading.names[at]
        if input.kind.is_discrete:
            places = {level: bisect_left(edges, code) for code, level in enumerate(levels_of(input))}
            parts.tables += statement(f"_STRETCHES_{number}: Any = ", places | {missing_value(input): -1})
            stretch = f"_STRETCHES_{number}.get({name}, {len(edges)})"
        else:
            parts.tables += statement(f"_CUTS_{number}: Any = ", tuple(edges))
            parts.conditions.imports |= {"bisect_left", "isnan"}
            stretch = f"-1 if isnan({name}) else bisect_left(_CUTS_{number}, {name})"
        missing, *known = allowed_by_stretch(self._tests[at], edges, self._every_path)
        parts.tables += [
            f"_MASKS_{number} = (  # For each stretch of {name}, and then for a missing value.",
            *(f"{INDENT}0x{mask:X}," for mask in (*known, missing)),
            ")",
        ]
        return f"_MASKS_{number}[{stretch}]"


def _pays(routes: list[Route], tree_bytes: int) -> bool:
    nodes = [node for route in routes for node in route.nodes]
    edges = {(node.input, edge) for node in nodes for edge in node.segments()[0]}
    inputs, mask_bytes = len({node.input for node in nodes}), len(routes) * tree_bytes
    # Nanoseconds, as measured in CPython 3.11.
    by_tests = sum(10 + 16 * math.log2(route.path_count) for route in routes)
    by_masks = inputs * (70 + mask_bytes / 16) + 150 * tree_bytes + 3 * mask_bytes + 16 * len(routes)
    return by_tests >= _LEAST_GAIN * by_masks and (len(edges) + 2 * inputs) * mask_bytes <= _MOST_BYTES
