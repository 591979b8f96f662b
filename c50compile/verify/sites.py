"""The places where a model's answer can change, found from the model as it is written."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from c50compile.ir.conditions import atoms
from c50compile.ir.model import DEFAULT_REASON, Committee, Definition, Rule, Ruleset
from c50compile.ir.schema import Schema
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Split, Tree
from c50compile.ir.values import ANYTHING, MISSING, ValueSet, branch_values, union, unseen, up_to, values_of
from c50compile.plan.predicates import predicate_of
from c50compile.regions.boxes import Box, TooCostly, boxes_of, overlap
from c50compile.regions.solver import Budget, Solver

_MOST_ALTERNATIVES = 32  # Of one rule's `or`s.
_MOST_RIVALS = 6
_STEPS_FOR_A_RULE = 2_000
_STEPS_FOR_ALL_RULES = 500_000
_MOST_TERM_NODES = 100_000  # Of a sum's trees that are surveyed.

Place = Split | Rule | None  # The test that a row was made for.


@dataclass(frozen=True)
class Site:
    """One split's, or one rule's, test of one input. The rows of `seeds` pass through it."""

    place: Split | Rule
    input: int
    edges: tuple[float, ...]
    seeds: range
    decides: bool = False  # Whether it is a test of the decision's, as against the score's.


@dataclass
class Survey:
    """A *seed* is a leaf, or one way for a rule to fire. A *demand* says that for some seeds an input must
    lie in a set. A row that has been changed to meet each of its seed's demands, in order, reaches it."""

    seed_count: int = 0
    demands: list[tuple[range, int, ValueSet]] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    # What a seed's row gives, if nothing gets there first.
    reasons: list[str | None] = field(default_factory=list)
    tree_step: int = 1  # Of a very large sum, only one tree in so many is surveyed.

    def edges(self) -> dict[int, set[float]]:
        """Of each input that is tested."""
        edges: dict[int, set[float]] = {}
        for site in self.sites:
            edges.setdefault(site.input, set()).update(site.edges)
        return edges

    def add_seed(self, box: Box, reason: str | None) -> None:
        seed = range(self.seed_count, self.seed_count + 1)
        self.demands += [(seed, input, values) for input, values in box.items()]
        self.reasons.append(reason)
        self.seed_count += 1


def survey(model: Definition) -> Survey:
    found, last = Survey(), model.last
    left_by_rules = _add_stages(found, model)
    start, first_demand = found.seed_count, len(found.demands)
    if isinstance(last, Leaf):
        found.add_seed({}, last.name or DEFAULT_REASON)
    elif isinstance(last, Tree):
        _add_tree(found, last, model.schema)
    elif isinstance(last, Sum):
        found.tree_step = 1 + sum(len(tree.nodes) for tree in last.members) // _MOST_TERM_NODES
    for member in last.members[:: found.tree_step] if isinstance(last, Committee | Sum) else ():
        if isinstance(member, Ruleset):
            for rule in member.rules:
                _add_rule(found, rule, ways_to_fire(rule, model.schema), None, model.schema)
        else:
            _add_tree(found, member, model.schema)
    if isinstance(last, Committee | Sum):
        found.reasons[start:] = [None] * (found.seed_count - start)
    behind = range(start, found.seed_count)
    found.demands[first_demand:first_demand] = [(behind, *demand) for demand in left_by_rules.items()]
    _add_decision(found, model)
    return found


def _add_decision(found: Survey, model: Definition) -> None:
    """Its tests of inputs are surveyed as any first-match rules are. No row can be steered to a score."""
    if model.decision_model is None:
        return
    own, count, first = Survey(), len(model.schema.inputs), found.seed_count
    _add_stages(own, model.decision_model)

    def moved(seeds: range) -> range:
        return range(first + seeds.start, first + seeds.stop)

    found.demands += [(moved(seeds), input, values) for seeds, input, values in own.demands if input < count]
    found.sites += [replace(s, seeds=moved(s.seeds), decides=True) for s in own.sites if s.input < count]
    found.reasons += [None] * own.seed_count
    found.seed_count += own.seed_count


def ways_to_fire(rule: Rule, schema: Schema) -> list[Box]:
    try:
        return boxes_of(predicate_of(rule.condition, schema))[:_MOST_ALTERNATIVES]
    except TooCostly:
        return []


def _add_stages(found: Survey, model: Definition) -> Box:
    """Add seeds on which each rule fires alone, or against one rival. Return rows where none fires."""
    rules = [rule for stage in model.stages for rule in stage.rules]
    reasons = [reason for stage in model.rule_reasons for reason in stage]
    ways = [ways_to_fire(rule, model.schema) for rule in rules]
    solver, budget = Solver(model.schema.inputs, ways), Budget(_STEPS_FOR_ALL_RULES)

    def avoiding(boxes: Sequence[Box], others: int) -> list[Box]:
        with suppress(TooCostly):
            steps = Budget(_STEPS_FOR_A_RULE, budget)
            for box in boxes:
                if (part := solver.avoiding(box, others, steps)) is not None:
                    return [part]
        return []

    plain = solver.plainly_avoiding({}, solver.everything)
    left = [plain] if plain is not None else avoiding([{}], solver.everything)
    voters = [stage.mode == "vote" for stage in model.stages for _ in stage.rules]
    for at, (rule, boxes) in enumerate(zip(rules, ways, strict=True)):
        others = solver.everything ^ solver.groups[at]
        seeds = avoiding(boxes, others) or avoiding(boxes, solver.before(at))
        # A rule for the default class changes a class only where it outvotes another.
        if voters[at] and boxes and isinstance(model.last, Leaf) and rule.answer == model.last.answer:
            rivals = [n for n in solver.owners_of(solver.meeting(boxes[0])) if rules[n].answer != rule.answer]
            for rival in sorted(rivals, key=lambda n: rules[n].vote)[:_MOST_RIVALS]:
                if (both := overlap(boxes[0], ways[rival][0])) is not None:
                    seeds += avoiding([both], others ^ solver.groups[rival]) or [both]
        _add_rule(
            found, rule, [*boxes, *(box for box in seeds if box not in boxes)], reasons[at], model.schema
        )
    return left[0] if left else {}


def _add_rule(found: Survey, rule: Rule, boxes: Sequence[Box], reason: str | None, schema: Schema) -> None:
    start = found.seed_count
    for box in boxes or [{}]:
        found.add_seed(box, reason)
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
            found.add_seed({}, tree.reasons[index])
            continue
        input, position = schema[node.input], schema.positions[node.input]
        sets = branch_values(node, input)
        edges = {edge for values in sets for edge in values.edges}
        if node.soft is not None:
            low, high = up_to(input, node.soft[0]), up_to(input, node.soft[1], inclusive=False)
            sets = [low, (~high).with_missing(False)]
            middles = ((bound + cut) / 2 for bound in node.soft for cut in edges)
            edges |= {*low.edges, *high.edges, *filter(math.isfinite, middles)}
        if input.kind.has_levels:
            left_over = unseen(input) - union(sets)
            sets = [values | left_over if values.has_missing else values for values in sets]
        found.sites.append(Site(node, position, tuple(sorted(edges)), range(start, start + leaves[index])))
        children = []
        for branch, values in zip(node.branches, sets, strict=True):
            # Where the path rules a branch out, a missing value can still reach it.
            narrowed = (values & path.get(position, ANYTHING)) or MISSING
            found.demands.append((range(start, start + leaves[branch.child]), position, narrowed))
            children.append((branch.child, path | {position: narrowed}))
            start += leaves[branch.child]
        pending += reversed(children)
