"""Which steps to fence, where an engine would otherwise copy a step's expressions into each use.

A fence costs a little time for every row, and a line that a reader must skip, so small models have none.
"""

from collections import Counter

from c50compile.targets.sql.inputs import INPUT_TOPICS
from c50compile.targets.sql.steps import StepList, references_in

WORTH_A_FENCE = 5_000  # Characters of copies that it must save.


def fenced_steps(program: StepList) -> set[int]:
    """Their positions. The one that saves the most is taken, until none saves enough."""
    values = [
        (place, number, len(column.value), Counter(references_in(column.value)))
        for place, step in enumerate(program.steps)
        for number, column in step.columns.items()
    ]
    ends = [*program.outputs, *(step.lookup.case for step in program.steps if step.lookup)]
    final_uses = Counter(number for text in ends for number in references_in(text))

    def length(fenced: set[int]) -> int:
        copies, total = final_uses.copy(), 0
        for place, number, size, uses in reversed(values):
            count = 1 if place in fenced else copies[number]
            total += count * size
            for used, times in uses.items():
                copies[used] += count * times
        return total

    # A row meets few of a tree's tests, so its inputs are best converted at those. But the JIT compiles every
    # copy, unless it is in a join's condition, which the planner takes to be cheap.
    is_looked_up = all(step.lookup or step.topic in INPUT_TOPICS for step in program.steps) and len(
        ends
    ) > len(program.outputs)
    candidates = set() if is_looked_up else {at for at, step in enumerate(program.steps) if step.is_reused}
    fenced: set[int] = set()
    while candidates:
        shortest, place = min((length(fenced | {at}), at) for at in candidates)
        if length(fenced) - shortest < WORTH_A_FENCE:
            break
        fenced.add(place)
        candidates.remove(place)
    return fenced
