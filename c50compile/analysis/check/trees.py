"""Warnings about a tree, and rows that show its errors."""

from collections.abc import Callable, Hashable, Iterator
from functools import cached_property

from c50compile.analysis.check.results import Finding, warning
from c50compile.analysis.examples import Example
from c50compile.analysis.outline import answer_text
from c50compile.ir.arithmetic import counted_class
from c50compile.ir.conditions import Compare, Or
from c50compile.ir.model import Definition
from c50compile.ir.schema import Input
from c50compile.ir.source import Source
from c50compile.ir.trees import EMPTY_WEIGHT, Branch, Leaf, Split, Tree
from c50compile.ir.values import ANYTHING, ValueSet, branch_values, union
from c50compile.ir.wording import condition_for
from c50compile.language.printer import condition_text
from c50compile.language.splits import place_of_branch
from c50compile.regions.boxes import Box, domain

_SOFT_ROUNDING = 1e-5  # C5.0 writes a soft cut's bounds with fewer digits than the cut.


# For each `Split.tests`, what its branches take and what none does.
Partitions = dict[Hashable, tuple[list[ValueSet], ValueSet]]


class TreeChecker:
    """`show` gives a row of a box that gets past the rules in front of the tree, if there is one."""

    def __init__(
        self, model: Definition, tree: Tree, show: Callable[[Box], Example | None], known: Partitions
    ) -> None:
        self.model, self.tree, self.show, self._known = model, tree, show, known

    def findings(self, *, is_sound: bool) -> list[Finding]:
        return [*self._unreachable(), *self._stranded_cuts(), *(self._unmarked() if is_sound else ())]

    def _split_at(self, index: int) -> tuple[Split, Input] | None:
        node = self.tree.nodes[index]
        if isinstance(node, Split) and node.input in self.model.schema.positions:
            return node, self.model.schema[node.input]
        return None

    def _unreachable(self) -> Iterator[Finding]:
        pending: list[tuple[int, dict[str, ValueSet]]] = [(0, {})]
        while pending:
            index, path = pending.pop()
            if (found := self._split_at(index)) is None:
                continue
            split, input = found
            if (partition := self._known.get(tests := split.tests)) is None:
                sets = branch_values(split, input)
                partition = self._known[tests] = sets, ~union(sets)
            sets, unnamed = partition
            possible = path.get(input.name) or domain(input)
            # Values that no branch names can go down any: as a missing value, or on a soft cut.
            stray = possible if split.soft else possible & unnamed
            for branch, values in zip(split.branches, sets, strict=True):
                if arriving := values & possible:
                    if isinstance(self.tree.nodes[branch.child], Split):
                        pending.append((branch.child, path | {input.name: arriving | stray}))
                elif not self._only_fills_a_hole(branch):
                    above = condition_text(condition_for(possible, input))
                    why = (
                        f"the tests above leave only `{above}`"
                        if values & domain(input)
                        else "no value fits it"
                    )
                    yield warning(branch.source, "impossible", f"this condition can never hold: {why}")

    def _only_fills_a_hole(self, branch: Branch) -> bool:
        is_empty = (
            self.tree.counts[branch.child] is not None and self.tree.weights[branch.child] < EMPTY_WEIGHT
        )
        return bool(branch.is_else) or is_empty or branch.condition == Or(())

    def _stranded_cuts(self) -> Iterator[Finding]:
        for split in self.tree.nodes:
            if (
                isinstance(split, Split)
                and split.soft
                and isinstance(test := split.branches[0].condition, Compare)
            ):
                cut, (low, high) = self.model.schema[split.input].encode(test.value), split.soft
                if max(low - cut, cut - high) > _SOFT_ROUNDING * abs(cut):
                    message = (
                        "this cut lies outside its soft bounds, which decide in its place; move them too"
                    )
                    yield warning(split.branches[0].source, "soft-cut", message)

    def _unmarked(self) -> Iterator[Finding]:
        for index, leaf in enumerate(self.tree.nodes if self.model.schema.target.classes else ()):
            if isinstance(leaf, Leaf) and not leaf.override:
                counted = counted_class(self.tree, index, self.model.costs)
                if counted is not None and counted != leaf.answer:
                    given = answer_text(self.model, counted)
                    message = f"the counts give {given}, so this label is an override; `fmt` marks it as one"
                    yield warning(leaf.source, "override", message)

    @cached_property
    def _splits_by_place(self) -> dict[Source, int]:
        splits = ((index, node) for index, node in enumerate(self.tree.nodes) if isinstance(node, Split))
        return {place_of_branch(branch): index for index, split in splits for branch in split.branches}

    def example(self, place: Source, values: ValueSet) -> Example | None:
        """A row that comes to the split with a branch at this place, holding one of these values."""
        index, box = self._splits_by_place.get(place), Box()
        while index is not None and (found := self._split_at(index)):
            position = self.model.schema.positions[found[1].name]
            box[position] = box.get(position, ANYTHING) & values
            if not box[position] & domain(found[1]):
                return None
            if index == 0:
                return self.show(box)
            child, index = index, self.tree.parents[index]
            if above := self._split_at(index):
                sets = zip(above[0].branches, branch_values(*above), strict=True)
                values = next(taken for branch, taken in sets if branch.child == child)
        return None
