"""The places where a model's answer can change, found from its definition and never from the plan."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from c50compile.ir.conditions import And, Condition, Or, atoms
from c50compile.ir.model import Committee, Definition, Rule, Ruleset
from c50compile.ir.schema import Schema
from c50compile.ir.trees import Leaf, Split, Tree
from c50compile.ir.values import ANYTHING, GAP, ValueSet, branch_values, union, unseen, up_to, values_of

Box = dict[int, ValueSet]  # What each input, by position, must be.

_MOST_ALTERNATIVES = 32  # Of one rule's `or`s.


@dataclass(frozen=True)
class Site:
    """One split's, or one rule's, test of one input. The seeds in `seeds` come to it."""

    place: Split | Rule
    input: int
    edges: tuple[float, ...]
    seeds: range


@dataclass
class Survey:
    """A *seed* is a leaf, or one way for a rule to fire. Applying `demands` in order to one row for each
    seed makes every row reach its own."""

    seed_count: int = 0
    demands: list[tuple[range, int, ValueSet]] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    reasons: list[str | None] = field(
        default_factory=list
    )  # What a seed's row gives, if nothing gets there first.


def survey(model: Definition) -> Survey:
    found = Survey()
    for stage, reasons in zip(model.stages, model.rule_reasons, strict=True):
        for rule, reason in zip(stage.rules, reasons, strict=True):
            _add_rule(found, rule, reason, model.schema)
    last = model.last
    if isinstance(last, Tree):
        _add_tree(found, last, model.schema)
    for member in last.members if isinstance(last, Committee) else ():
        start = found.seed_count
        if isinstance(member, Ruleset):
            for rule in member.rules:
                _add_rule(found, rule, None, model.schema)
        else:
            _add_tree(found, member, model.schema)
        found.reasons[start:] = [None] * (found.seed_count - start)
    return found


def boxes(condition: Condition, schema: Schema) -> list[Box]:
    """Ways for a condition to hold."""
    if isinstance(condition, Or):
        alternatives = (box for part in condition.parts for box in boxes(part, schema))
        return list(islice(alternatives, _MOST_ALTERNATIVES))
    if isinstance(condition, And):
        found: list[Box] = [{}]
        for part in condition.parts:
            found = list(islice(overlaps(found, boxes(part, schema)), _MOST_ALTERNATIVES))
        return found
    values = values_of(condition, schema[condition.input])
    return [{schema.positions[condition.input]: values}] if values else []


def overlaps(some: list[Box], others: list[Box]) -> Iterator[Box]:
    for one in some:
        for other in others:
            narrowed = {input: values & one.get(input, ANYTHING) for input, values in other.items()}
            if all(narrowed.values()):
                yield one | narrowed


def _add_rule(found: Survey, rule: Rule, reason: str | None, schema: Schema) -> None:
    start = found.seed_count
    for box in boxes(rule.condition, schema) or [{}]:
        seed = range(found.seed_count, found.seed_count + 1)
        found.demands += [(seed, input, values) for input, values in box.items()]
        found.reasons.append(reason)
        found.seed_count += 1
    edges: dict[str, set[float]] = {}
    for atom in atoms(rule.condition):
        edges.setdefault(atom.input, set()).update(values_of(atom, schema[atom.input]).edges)
    seeds = range(start, found.seed_count)
    found.sites += [Site(rule, schema.positions[name], tuple(sorted(edges[name])), seeds) for name in edges]


def _add_tree(found: Survey, tree: Tree, schema: Schema) -> None:
    leaves = [1] * len(tree.nodes)
    for index in reversed(range(len(tree.nodes))):
        if isinstance(node := tree.nodes[index], Split):
            leaves[index] = sum(leaves[branch.child] for branch in node.branches)
    pending: list[tuple[int, Box]] = [(0, {})]
    while pending:
        index, path = pending.pop()
        node, start = tree.nodes[index], found.seed_count
        if isinstance(node, Leaf):
            found.reasons.append(tree.reasons[index])
            found.seed_count += 1
            continue
        input, position = schema[node.input], schema.positions[node.input]
        sets = branch_values(node, input)
        edges = {edge for values in sets for edge in values.edges}
        if node.soft is not None:
            low, high = up_to(input, node.soft[0]), up_to(input, node.soft[1], inclusive=False)
            sets = [low, (~high).with_gap(False)]
            middles = ((bound + cut) / 2 for bound in node.soft for cut in edges)
            edges |= {*low.edges, *high.edges, *filter(math.isfinite, middles)}
        if input.kind.has_levels:
            left_over = unseen(input) - union(sets)
            sets = [values | left_over if values.gap else values for values in sets]
        found.sites.append(Site(node, position, tuple(sorted(edges)), range(start, start + leaves[index])))
        children = []
        for branch, values in zip(node.branches, sets, strict=True):
            # Where the path rules a branch out, a gap can still be blended or routed into it.
            narrowed = (values & path.get(position, ANYTHING)) or GAP
            found.demands.append((range(start, start + leaves[branch.child]), position, narrowed))
            children.append((branch.child, path | {position: narrowed}))
            start += leaves[branch.child]
        pending += reversed(children)
