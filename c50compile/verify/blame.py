"""Finding the test at which a target went wrong.

A test is suspect on a row if deciding it the other way makes the reference say what the target said.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from c50compile.ir.conditions import And, Condition
from c50compile.ir.model import Committee, Definition, Rule, Ruleset
from c50compile.ir.reference import Decision, Reference, Values
from c50compile.ir.schema import Row
from c50compile.ir.trees import Split, Tree
from c50compile.language.printer import condition_text
from c50compile.verify.probes import Place

_MOST_TRIALS = 300  # For one row.

# A row, the test that it was made for, and whether a decision is what the target said of it.
Miss = tuple[Row, Place, Callable[[Decision], bool]]


class _Altered(Reference):
    """The reference with one split forced down one branch, or one rule's firing reversed."""

    place: Place = None
    child = 0

    def __init__(self, model: Definition) -> None:
        super().__init__(model)
        self.visited: list[Split] = []

    def holds(self, condition: Condition, values: Values) -> bool:
        return super().holds(condition, values) != (
            isinstance(self.place, Rule) and condition is self.place.condition
        )

    def branch_shares(self, tree: Tree, index: int, values: Values) -> tuple[dict[int, float], bool]:
        split = tree.nodes[index]
        if split is self.place:
            return {self.child: 1.0}, False
        if self.place is None and isinstance(split, Split):
            self.visited.append(split)
        return super().branch_shares(tree, index, values)


def node_at_fault(model: Definition, misses: Sequence[Miss]) -> str | None:
    """The test that explains the most misses; among those, the one that their rows were made to probe."""
    reference = _Altered(model)
    places: dict[int, Split | Rule] = {}
    explained, probed = Counter[int](), Counter[int]()
    for row, origin, is_targets in misses:
        trials = sorted(_trials(reference, row), key=lambda trial: trial[0] is not origin)
        suspects = set()
        for place, child in trials[:_MOST_TRIALS]:
            reference.place, reference.child = place, child
            if is_targets(reference.decide(row)):
                suspects.add(id(place))
                places[id(place)] = place
        explained.update(suspects)
        probed.update(suspects & {id(origin)})
    if not places:
        return None
    return _described(model, places[max(places, key=lambda key: (explained[key], probed[key]))])


def _trials(reference: _Altered, row: Row) -> Iterator[tuple[Split | Rule, int]]:
    reference.place, reference.visited = None, []
    reference.decide(row)
    yield from ((split, branch.child) for split in reference.visited for branch in split.branches)
    values = reference.named(row)
    for part in reference.model.parts():
        for rule in part.rules if isinstance(part, Ruleset) else ():
            conditions = rule.condition.parts if isinstance(rule.condition, And) else (rule.condition,)
            if sum(not reference.holds(condition, values) for condition in conditions) <= 1:
                yield rule, 0


def _described(model: Definition, place: Split | Rule) -> str:
    ids = [
        zip(stage.rules, reasons, strict=True)
        for stage, reasons in zip(model.stages, model.rule_reasons, strict=True)
    ]
    named: list[tuple[object, str]] = [pair for pairs in ids for pair in pairs]
    last = model.last
    if isinstance(last, Tree):
        named += zip(last.nodes, last.reasons, strict=True)
    for number, member in enumerate(last.members if isinstance(last, Committee) else (), 1):
        if isinstance(member, Tree):
            named += (
                (node, f"member {number}, {id}")
                for node, id in zip(member.nodes, member.reasons, strict=True)
            )
        else:
            named += ((rule, f"member {number}, rule_{at}") for at, rule in enumerate(member.rules, 1))
    name = next(name for part, name in named if part is place)
    test = place if isinstance(place, Rule) else place.branches[0]
    line = f" (line {test.source.line})" if test.source else ""
    return f"{name}{line}: {'else' if test.condition is None else condition_text(test.condition)}"
