"""What makes a tree's splits sound."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

from c50compile.ir.conditions import And, Compare, Condition, IsMissing, Or
from c50compile.ir.floats import to_float32
from c50compile.ir.schema import Input, Kind
from c50compile.ir.source import Source
from c50compile.ir.trees import EMPTY_WEIGHT, Branch, Leaf, Split, Tree
from c50compile.ir.values import KNOWN, MISSING, NOTHING, ValueSet, branch_values, union, unseen
from c50compile.ir.wording import condition_for
from c50compile.language.mistakes import Mistake
from c50compile.language.printer import condition_text
from c50compile.language.spelling import name_text

# Imported counts were rounded one by one, so a split's may fall a little short of its branches'.
_ROUNDING = 1.005
_LONGEST_CONDITION = 200


def place_of_branch(branch: Branch) -> Source:
    """Line 0 in a model that was not read from text."""
    return branch.source or Source(0, 0)


def _is_cut(conditions: Sequence[Condition | None]) -> bool:
    """Whether they are `<= cut` and then `> cut`, and nothing else."""
    match conditions:
        case [Compare(operator="<=") as low, Compare(operator=">") as high]:
            return low.value == high.value
    return False


def _apart_from_missing(condition: Condition | None) -> Condition | None:
    """Without `or x is missing`."""
    if isinstance(condition, Or) and len(condition.parts) == 2 and isinstance(condition.parts[1], IsMissing):
        return condition if condition.parts[1].negated else condition.parts[0]
    return condition


def _takes_missing(condition: Condition | None) -> bool:
    if isinstance(condition, And | Or):
        return (all if isinstance(condition, And) else any)(map(_takes_missing, condition.parts))
    return isinstance(condition, IsMissing) and not condition.negated


def _routes_missing(split: Split) -> bool:
    return any(_takes_missing(branch.condition) for branch in split.branches)


def overlaps_and_holes(split: Split, input: Input) -> Iterator[Mistake]:
    conditions = [branch.condition for branch in split.branches]
    if _is_cut(list(map(_apart_from_missing, conditions))) and not all(map(_takes_missing, conditions)):
        return  # As most splits are, this is sound at sight.
    sets = branch_values(split, input)
    for earlier, later in _overlapping(sets):
        both, line = sets[earlier] & sets[later], place_of_branch(split.branches[earlier]).line
        pair = f"this branch and the one on line {line}" if line else "two branches"
        message = f"{pair} both take {_described(both, input)}; narrow one"
        yield Mistake(place_of_branch(split.branches[later]), message, both)
    if hole := KNOWN - unseen(input) - union(sets):
        message = f"no branch here takes {_described(hole, input)}; add a branch for it, or `else`"
        yield Mistake(place_of_branch(split.branches[0]), message, hole)


def _overlapping(sets: Sequence[ValueSet]) -> list[tuple[int, int]]:
    """Branches that overlap an earlier one, each with such a one. A sweep, as there can be thousands."""
    takers = [position for position, values in enumerate(sets) if values.has_missing]
    earlier = dict.fromkeys(takers[1:], takers[0]) if takers else {}
    spans = sorted(
        (low is not None, low or 0.0, high, position)
        for position, values in enumerate(sets)
        for low, high in values.spans()
    )
    reach, holder = -math.inf, None
    for has_low, low, high, position in spans:
        if holder is not None and (not has_low or low < reach):
            earlier.setdefault(max(holder, position), min(holder, position))
        if holder is None or high > reach:
            reach, holder = high, position
    return [(earlier[later], later) for later in sorted(earlier)]


def _described(values: ValueSet, input: Input) -> str:
    text = condition_text(condition_for(values, input))
    return f"`{text}`" if len(text) <= _LONGEST_CONDITION else f"`{text[:_LONGEST_CONDITION]}...`"


def soft_fault(split: Split, input: Input) -> str | None:
    assert split.soft is not None
    if input.kind.is_discrete:
        return "only numbers, dates and timestamps have soft cuts; remove this"
    test = split.branches[0].condition
    if not _is_cut([branch.condition for branch in split.branches]) or not isinstance(test, Compare):
        return "a soft cut has two branches, `x <= cut` and then `x > cut`; write those, or remove this line"
    codes = (split.soft[0], input.encode(test.value), split.soft[1])
    low, cut, high = map(to_float32, codes) if input.kind is Kind.FLOAT32 else codes
    if not (low <= high and math.isfinite(max(high, cut) - min(low, cut))):
        return "a soft cut and its bounds must be finite, the lower bound first; change or remove this line"
    return None


def tree_mistakes(tree: Tree, inputs: Mapping[str, Input], skipped: set[int]) -> Iterator[Mistake]:
    """Those that no split shows on its own. `skipped` are the splits whose tests could not be read."""
    yield from _outweighed_splits(tree)
    yield from _unplaced_missing_values(tree, inputs, skipped)


def is_outweighed(stated: float, weights: Iterable[float]) -> bool:
    """Whether the shares of branches with these weights would add up to more than the whole row."""
    return sum(weight for weight in weights if weight > EMPTY_WEIGHT) > stated * _ROUNDING


def _outweighed_splits(tree: Tree) -> Iterator[Mistake]:
    for index, split in enumerate(tree.nodes):
        if isinstance(split, Split) and split.counts is not None:
            below, stated = [tree.weights[branch.child] for branch in split.branches], tree.weights[index]
            if is_outweighed(stated, below):
                message = f"these branches hold {sum(below):g} rows, but their `counts` line says {stated:g}"
                yield Mistake(place_of_branch(split.branches[0]), f"{message}; correct or remove that line")


def _unplaced_missing_values(tree: Tree, inputs: Mapping[str, Input], skipped: set[int]) -> Iterator[Mistake]:
    """Splits that a missing value can reach, which neither place it nor have the counts to do so."""
    if all(isinstance(node, Split) or node.counts is not None for node in tree.nodes):
        return
    if all(isinstance(node, Leaf) or _routes_missing(node) for node in tree.nodes):
        return
    # For each input tested above, whether a missing value or an unseen category can still arrive.
    pending: list[tuple[int, dict[str, ValueSet]]] = [(0, {})]
    while pending:
        index, path = pending.pop()
        split = tree.nodes[index]
        if not isinstance(split, Split):
            continue
        sets = [MISSING] * len(split.branches)
        if index not in skipped:
            input = inputs[split.input]
            arriving = path.get(input.name, MISSING | unseen(input))
            sets = branch_values(split, input)
            stray = arriving - union(sets)
            if any(values.has_missing for values in sets):
                sets = [(values | stray if values.has_missing else values) & arriving for values in sets]
            else:
                sets = [(values & arriving) | stray for values in sets]
                if stray and any(tree.counts[branch.child] is None for branch in split.branches):
                    yield _no_way_for(stray, split)
        for branch, values in zip(reversed(split.branches), reversed(sets), strict=True):
            if isinstance(tree.nodes[branch.child], Split):
                same = index in skipped or values == path.get(split.input, NOTHING) != NOTHING
                pending.append((branch.child, path if same else path | {split.input: values}))


def _no_way_for(stray: ValueSet, split: Split) -> Mistake:
    what, advice = "new categories", "a plain `else`"
    if stray.has_missing:
        what, advice = "missing values", f"`or {name_text(split.input)} is missing` to one"
    message = f"a branch here has no counts, so say where {what} go: add {advice}, or give it counts"
    return Mistake(place_of_branch(split.branches[0]), message, MISSING if stray.has_missing else stray)


def blending_splits(tree: Tree, inputs: Mapping[str, Input], *, blends: bool) -> Iterator[Mistake]:
    """For a tree that is averaged or added up, and so must send each row to one leaf."""
    for split in tree.nodes:
        if not isinstance(split, Split) or split.input not in inputs:
            continue
        place = place_of_branch(split.branches[0])
        if split.soft is not None:
            yield Mistake(place, "a tree that is averaged or summed has no soft cuts; remove the `soft` line")
            continue
        is_routed = not blends or _routes_missing(split)
        if not is_routed and any(tree.weights[branch.child] > EMPTY_WEIGHT for branch in split.branches):
            advice = f"write `missing heaviest`, or add `or {name_text(split.input)} is missing` to one"
            yield Mistake(place, f"an averaged tree cannot blend missing values here; {advice}")
