"""From a whole tree to its route: tests that the path implies go, and arms that end alike merge."""

from collections.abc import Sequence

from c50compile.ir.schema import Input
from c50compile.ir.trees import Counts
from c50compile.ir.values import ANYTHING, ValueSet, union
from c50compile.plan.blending import BlendFork, BlendLeaf
from c50compile.plan.routes import Arm, Exit, Fork, Route, Step


def simplified_route(
    nodes: Sequence[BlendFork | BlendLeaf],
    exits: Sequence[Exit],
    counts: Sequence[Counts | None],
    inputs: Sequence[Input],
) -> Route:
    """`exits` holds, for a leaf, where it ends; for a fork, where the values in none of its arms do."""
    shared: dict[Exit, int] = {}
    ends = [~shared.setdefault(exit, len(shared)) for exit in exits]
    forks = _reachable_forks(nodes, ends, counts, inputs)
    stand_ins: dict[Step, Step] = {}
    for index in sorted(forks, reverse=True):
        fork = forks[index]
        arms = _merged([Arm(a.values, stand_ins.get(a.child, a.child), a.counts) for a in fork.arms])
        forks[index] = _fused(Fork(fork.input, arms), forks, inputs[fork.input])
        if len(arms) == 1:
            stand_ins[index] = arms[0].child
    return _renumbered(stand_ins.get(0, 0) if forks else ends[0], forks, list(shared))


def _reachable_forks(
    nodes: Sequence[BlendFork | BlendLeaf],
    ends: Sequence[Step],
    counts: Sequence[Counts | None],
    inputs: Sequence[Input],
) -> dict[int, Fork]:
    """Each fork that a row can reach, with only the arms that it can then take."""
    forks = {}
    pending: list[tuple[int, dict[int, ValueSet]]] = [(0, {})] if isinstance(nodes[0], BlendFork) else []
    while pending:
        index, path = pending.pop()
        node = nodes[index]
        assert isinstance(node, BlendFork)
        possible = path.get(node.input, ANYTHING)
        arms = []
        for arm in node.arms:
            if not (arriving := arm.values & possible):
                continue
            # A cut stays one comparison; a set loses the members that cannot arrive.
            values = arriving if inputs[node.input].kind.is_discrete else arm.values.with_gap(arriving.gap)
            is_fork = isinstance(nodes[arm.child], BlendFork)
            arms.append(Arm(values, arm.child if is_fork else ends[arm.child], counts[arm.child]))
            if is_fork:
                pending.append((arm.child, path | {node.input: arriving}))
        if rest := possible - union(arm.values for arm in node.arms):
            arms.append(Arm(rest, ends[index]))
        forks[index] = Fork(node.input, tuple(arms))
    return forks


def _merged(arms: Sequence[Arm]) -> tuple[Arm, ...]:
    by_child: dict[Step, list[Arm]] = {}
    for arm in arms:
        by_child.setdefault(arm.child, []).append(arm)
    return tuple(alike[0] if len(alike) == 1 else _as_one(alike) for alike in by_child.values())


def _as_one(arms: Sequence[Arm]) -> Arm:
    known = [arm.counts for arm in arms if arm.counts is not None]
    counts = tuple(map(sum, zip(*known, strict=True))) if known else None
    return Arm(union(arm.values for arm in arms), arms[0].child, counts)


def _fused(fork: Fork, forks: dict[int, Fork], input: Input) -> Fork:
    """Join a fork with the next on the same input, where the two together ask only one question."""
    if len(fork.arms) > 3:
        return fork
    for arm in fork.arms:
        if arm.child < 0 or (below := forks[arm.child]).input != fork.input:
            continue
        narrowed = [Arm(v, a.child, a.counts) for a in below.arms if (v := a.values & arm.values)]
        arms = _merged([part for other in fork.arms for part in (narrowed if other is arm else [other])])
        one_cut = input.kind.is_discrete or all(len(part.values.edges) <= 1 for part in arms)
        if one_cut and 1 < len(arms) <= len(fork.arms):
            return Fork(fork.input, arms)
    return fork


def _renumbered(root: Step, forks: dict[int, Fork], exits: Sequence[Exit]) -> Route:
    steps: dict[Step, Step] = {}
    order: list[Step] = []
    kept: list[Exit] = []
    pending = [root]
    while pending:
        step = pending.pop()
        if step >= 0:
            steps[step] = len(order)
            order.append(step)
            pending.extend(arm.child for arm in reversed(forks[step].arms))
        elif step not in steps:
            steps[step] = ~len(kept)
            kept.append(exits[~step])

    def renumbered(fork: Fork) -> Fork:
        return Fork(fork.input, tuple(Arm(arm.values, steps[arm.child], arm.counts) for arm in fork.arms))

    return Route(steps[root], tuple(renumbered(forks[step]) for step in order), tuple(kept))
