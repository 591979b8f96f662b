"""Tests of text that many trees make, each worked out once and named."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from c50compile.ir.values import ValueSet, exactly
from c50compile.plan.plan import Plan
from c50compile.targets.sql.conditions import InputValue
from c50compile.targets.sql.steps import Holds, Steps, Topic

_LEVELS = Topic("levels", "The levels that many trees test, so that text is compared once for a row.")
_LEAST_TREES = 10
_LEAST_USES = 3


@dataclass(frozen=True)
class _SharingValue(InputValue):
    named: Mapping[ValueSet, str] = field(default_factory=dict)

    def condition(self, values: ValueSet) -> str:
        return self.named.get(values) or super().condition(values)


def with_shared_tests(plan: Plan, steps: Steps, readers: Mapping[int, InputValue]) -> dict[int, InputValue]:
    shared = dict(readers)
    if not steps.dialect.staging.shares_tests or len(plan.trees) < _LEAST_TREES:
        return shared
    nodes = (node for tree in plan.trees for node in tree.route.nodes)
    uses = Counter((node.input, branch.values) for node in nodes for branch in node.branches)
    for at, reader in readers.items():
        input, named = reader.input, {}
        for code, level in enumerate(input.levels if input.is_text else ()):
            if uses[at, values := exactly(input, float(code))] >= _LEAST_USES:
                named[values] = steps.add(
                    _LEVELS, f"{input.name}_is_{level}", reader.condition(values), Holds.BOOLEAN
                )
        shared[at] = _SharingValue(reader.spelling, input, reader.value, reader.is_coded, named)
    return shared
