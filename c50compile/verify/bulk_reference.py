"""The reference evaluator on many rows, for a committee or a sum.

Rows that take one path through a tree get one result from it, so it is worked out for only one of them.
The reference still decides every branch and every result.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from c50compile.ir.model import Committee, Ruleset
from c50compile.ir.reference import Prediction, Reference
from c50compile.ir.schema import Row
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Split, Tree
from c50compile.ir.truth import Values

_MOST_RESULTS = 4_000_000  # That are held at once.


class BulkReference(Reference):
    def each_ready(self, rows: Sequence[Row]) -> Iterator[Row]:
        """The rows in turn. Only the latest can be predicted."""
        last = self.model.last
        if not isinstance(last, Committee | Sum) or not last.members:
            self._results: Sequence[Any] = ()
            yield from rows
            return
        result_of = self.term_leaf if isinstance(last, Sum) else self.member_prediction
        size = max(1, _MOST_RESULTS // (len(last.members) + len(self.model.schema.inputs)))
        for start in range(0, len(rows), size):
            some = rows[start : start + size]
            named = list(map(self.named, some))
            columns = {name: [values[name] for values in named] for name in named[0]}
            by_member = [self._results_of(member, result_of, named, columns) for member in last.members]
            for row, self._results in zip(some, zip(*by_member, strict=True), strict=True):
                yield row

    def member_predictions(self, committee: Committee, values: Values) -> Sequence[Prediction]:
        return self._results

    def term_leaves(self, body: Sum, values: Values) -> Sequence[int]:
        return self._results

    def _results_of(
        self,
        member: Tree | Ruleset,
        result_of: Callable[[Any, Values], Any],
        named: Sequence[Values],
        columns: Mapping[str, Sequence[Any]],
    ) -> list[Any]:
        if isinstance(member, Ruleset):
            return [result_of(member, values) for values in named]
        results = [None] * len(named)
        for rows in self._on_one_path(member, columns, len(named)):
            result = result_of(member, named[rows[0]])
            for row in rows:
                results[row] = result
        return results

    def _on_one_path(
        self, tree: Tree, columns: Mapping[str, Sequence[Any]], count: int
    ) -> Iterator[list[int]]:
        """Groups of rows that end at one leaf. A row that is blended is in a group of its own."""
        walker = self._terms if isinstance(self.model.last, Sum) else self
        pending = [(0, list(range(count)))]
        while pending:
            index, rows = pending.pop()
            if len(rows) == 1 or not isinstance(split := tree.nodes[index], Split):
                yield rows
                continue
            column, by_value = columns[split.input], defaultdict(list)
            by_child: dict[int, list[int]] = defaultdict(list)
            for row in rows:
                by_value[column[row]].append(row)
            for value, alike in by_value.items():
                if (child := walker.branch_taken(split, {split.input: value})) is None:
                    shares, is_blended = walker.branch_shares(tree, index, {split.input: value})
                    if is_blended:
                        yield from ([row] for row in alike)
                        continue
                    (child,) = shares
                by_child[child] += alike
            pending += by_child.items()
