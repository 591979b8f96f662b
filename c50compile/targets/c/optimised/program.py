"""Choosing a shape for each piece of a plan, building its tables, and writing the code that reads them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import assert_never

from c50compile.plan.binary import binary_tree
from c50compile.plan.plan import CommitteePlan, Plan, SumPlan, TreePlan
from c50compile.plan.routes import Blend, Outcome, Route, RouteLeaf, Term
from c50compile.plan.rules import FirstMatch, RulesMember, Vote
from c50compile.targets.c.branches import BranchPrinter, in_parts
from c50compile.targets.c.code import Code
from c50compile.targets.c.conditions import Compared
from c50compile.targets.c.interface import Interface
from c50compile.targets.c.optimised import batches
from c50compile.targets.c.optimised.blends import BlendTables
from c50compile.targets.c.optimised.committees import TermTotal, Totals, accumulator
from c50compile.targets.c.optimised.leaf_masks import LeafMasks, masked_trees
from c50compile.targets.c.optimised.masks import Masks
from c50compile.targets.c.optimised.outcomes import Outcomes
from c50compile.targets.c.optimised.packing import Forest, Questions
from c50compile.targets.c.optimised.rules import Rulesets, Shaped
from c50compile.targets.c.optimised.sets import BitConditions
from c50compile.targets.c.optimised.tables import Bits, Tables
from c50compile.targets.c.program import Program, has_details
from c50compile.targets.c.spelling import comment, signed
from c50compile.targets.c.storage import Storage

# The code that reads packed tables is as large as about this many ifs, and more for each type of input.
_READER_TESTS, _KEY_TESTS = 10, 6
_BLEND_STACK_BYTES, _OPEN_NODE_BYTES, _LEAF_MASK_BYTES = 320, 32, 128


class OptimisedProgram(Program):
    """With no `goal` it has `if` statements, and tables only for its leaves and its blending."""

    def __init__(
        self,
        plan: Plan,
        interface: Interface,
        compared: Mapping[Storage, Compared],
        goal: str | None,
        *,
        has_room: bool,
    ) -> None:
        """`has_room` allows tables of megabytes."""
        if isinstance(plan.last, SumPlan) and plan.last.factors:
            goal = None  # Ranking a scorecard's inputs takes a function for each.
        reader_tests = _READER_TESTS + _KEY_TESTS * len({field.storage for field in interface.tested})
        packed = goal == "size" and _test_count(plan) >= reader_tests
        plan = _without_route(plan) if goal == "size" else plan
        conditions = BitConditions(interface, Code(interface.prefix), compared)
        super().__init__(plan, conditions, BranchPrinter(conditions), in_doubles=False)
        self.goal, self.inlines = goal, goal == "speed"
        self.tables, self.masks = Tables(self.code, packed), Masks(interface)
        self.outcomes = Outcomes(plan, interface)
        self.accumulator = accumulator(self.committee, interface, packed) if self.committee else None
        blendings = [tree.blending for tree in plan.trees if tree.blending]
        self.blends = BlendTables(blendings, plan.schema, interface) if blendings else None
        self.rulesets = Rulesets(plan, self.masks if goal == "speed" else None, packed)
        self.questions: Questions | None = None
        self.forest: Forest | None = None
        self.node_table: batches.NodeTable | None = None
        self.leaf_masks: LeafMasks | None = None
        self._masked_trees: list[int] = []
        if isinstance(plan.last, SumPlan) and goal == "speed" and has_room:
            self._masked_trees = trees = masked_trees(plan.last)
            self.leaf_masks = LeafMasks(plan.last, trees, self.masks, self.prefix) if trees else None
        terms = (leaf.amount for tree in plan.trees for leaf in tree.route.leaves if isinstance(leaf, Term))
        self._least_term = min(terms, default=0)
        self._build_tables()
        for shaped in self.rulesets.shaped:
            self._add_ruleset(shaped)
        self.add_entry_points(interface.result_type, self._deciding())
        self.table_bytes = self.tables.byte_count + conditions.sets.byte_count + self.masks.array.byte_count
        self.statements += 2 * len(self.tables.lookups) + 5 * self.masks.search_count
        self.mask_stack = self.masks.stack_bytes
        if self.leaf_masks:
            self.table_bytes += self.leaf_masks.byte_count
            self.mask_stack += 2 * _LEAF_MASK_BYTES + 4 * len(self.leaf_masks.searches)
        self.blend_stack = _BLEND_STACK_BYTES + _OPEN_NODE_BYTES * self.blends.depth if self.blends else 0

    @property
    def mixes_in_doubles(self) -> bool:
        sums_doubles = isinstance(self.accumulator, TermTotal) and self.accumulator.in_doubles
        return sums_doubles or (self.blends is not None and not self.blends.is_fixed)

    def _build_tables(self) -> None:
        tables, routes = self.tables, [tree.route for tree in self.plan.trees]
        packs_trees = tables.packed and any(route.nodes for route in routes)
        binary = [binary_tree(route, self.plan.schema.inputs) for route in routes] if packs_trees else []
        asked = [node.question for tree in binary for node in tree.nodes]
        conditions = (clauses for shaped in self.rulesets.shaped for clauses in shaped.clauses)
        asked += [literal.question for clauses in conditions for clause in clauses for literal in clause]
        asked += self.blends.questions() if self.blends else ()
        if asked:
            self.questions = questions = Questions(asked, self.interface, tables)
            for shaped in self.rulesets.shaped:
                shaped.start = tables.append(
                    bits for rule in shaped.clauses for bits in questions.condition(rule)
                )
            if self.blends:
                self.blends.write(questions, tables)
            if binary:
                numbers = (self._number(at, leaf) for at, route in enumerate(routes) for leaf in route.leaves)
                self.leaf_bits = max(numbers).bit_length()
                self.forest = Forest(binary, partial(self._packed_leaf, routes), questions, tables)
        for piece in filter(None, (self.masks, self.outcomes, self.accumulator)):
            piece.add_lookups(tables)
        if self.forest and self.link and self.has_softmax:
            tables.numbers("tree_class", "The class that each tree adds to.", self.link.sum.totals)
        if self.forest and (self.committee or self.link):
            tables.numbers("root", "Where each tree starts.", self.forest.roots)
        if self.blends and self.committee:
            roots = iter(self.blends.roots)
            starts = [next(roots) if tree.blending else 0 for tree in self.plan.trees]
            tables.numbers("blend_root", "Where each tree's blending starts.", starts)
        self.rulesets.add_lookups(tables, self.outcomes, self.has_ranks, self.has_reasons)

    def _number(self, tree: int, leaf: RouteLeaf) -> int:
        if isinstance(leaf, Term):
            return leaf.amount - self._least_term
        return self.accumulator.number(tree, leaf) if self.accumulator else self.outcomes.numbers[leaf]

    @property
    def has_counted_leaves(self) -> bool:
        return isinstance(self.accumulator, Totals) and bool(self.accumulator.counts)

    def _packed_leaf(self, routes: list[Route], tree: int, position: int) -> list[Bits]:
        leaf = routes[tree].leaves[position]
        if isinstance(self.accumulator, Totals) and self.has_counted_leaves:
            return self.accumulator.counted(leaf)
        return [(self._number(tree, leaf), self.leaf_bits)]

    def _add_ruleset(self, shaped: Shaped) -> None:
        """A first-match ruleset's function returns an outcome's number, or their count if no rule holds."""
        self.statements += 2
        if shaped.masked or shaped.clauses:
            self.code.add(
                "optimised/masked_rules" if shaped.masked else "optimised/packed_rules", rules=shaped
            )
        elif isinstance(shaped.ruleset, Vote):
            self.add_voting_ifs(shaped.name, shaped.ruleset)
        else:
            self._add_first_match_ifs(shaped.name, shaped.ruleset)

    def _add_first_match_ifs(self, name: str, ruleset: FirstMatch) -> None:
        parts, none = in_parts(ruleset.rules), self.outcomes.count
        self.branches.part_depth = max(self.branches.part_depth, int(len(parts) > 1))
        self.statements += len(ruleset.rules)
        calls = ["uint32_t outcome;"] * (len(parts) > 1)
        for number, rules in enumerate(parts, 1):
            actions = ((rule, self.outcomes.returning(rule.outcome)) for rule in rules)
            each = (self.branches.rule(comment(rule.name), rule.predicate, act) for rule, act in actions)
            lines = [line for own in each for line in own] + [f"return {none};"] * bool(
                rules[-1].predicate.parts
            )
            if number < len(parts):
                self.code.function("uint32_t", f"{name}_part_{number}", "", lines)
                calls.append(
                    f"if ((outcome = {self.prefix}_{name}_part_{number}(row)) != {none}u) return outcome;"
                )
        note = f"The outcome of the first rule that holds, or {none} if none does."
        self.code.function("uint32_t", name, "", calls + lines, note)

    def times(self, first: str, second: str) -> str:
        """A product of two of the numbers that blending works in."""
        assert self.blends is not None
        return (
            f"{self.code.use('optimised/times')}({first}, {second})"
            if self.blends.is_fixed
            else f"{first} * {second}"
        )

    def finishing(self, outcome: str, details: str) -> str:
        """The result for an outcome's number."""
        if self.outcomes.are_classes:
            return f"({self.interface.result_type}){outcome}"
        return f"{self.code.use('optimised/finish')}({outcome}{details})"

    def _deciding(self) -> list[str]:
        lines, stages = [], self.rulesets.shaped[: len(self.plan.stages)]
        if any(shaped.votes for shaped in stages):
            lines.append(f"{self.code.use('fired')} fired;")
        for shaped in stages:
            if isinstance(shaped.ruleset, Vote):
                lines += self.settling(shaped.name, shaped.ruleset)
            else:
                lines += self._returning_if_found(f"by_{shaped.name}", f"{self.prefix}_{shaped.name}(row)")
        match last := self.plan.last:
            case Outcome():
                return [*lines, f"return {self.finishing(str(self.outcomes.numbers[last]), self.details)};"]
            case TreePlan():
                return lines + self._lone_tree(last)
            case CommitteePlan():
                self._add_committee(last)
                call = f"return {self.prefix}_committee(row{self.scored_details});"
                return [*lines, *self.reason_of(last), call]
            case SumPlan():
                return lines + self._sum_lines(last)
            case _:
                assert_never(last)

    def _sum_lines(self, plan: SumPlan) -> list[str]:
        prefix, count = self.prefix, len(plan.members)
        if self.forest:
            total = f"{prefix}_tree_class(tree)" if self.has_softmax else "0"
            leaf = f"(int32_t){self.code.use('optimised/walk')}(row, {prefix}_root(tree))"
            addition = f"totals[{total}] += {leaf} + {signed(self._least_term)};"
            return self.linking(plan, [f"for (uint32_t tree = 0; tree < {count}u; tree++) {addition}"])
        adding = self.adding(plan, sorted(set(range(count)) - set(self._masked_trees)))
        if self.leaf_masks is None or self.link is None:
            return self.linking(plan, adding)
        self.code.add("optimised/leaf_masks")
        starts = [f"totals[{at}] = {start};" for at, start in enumerate(plan.start)]
        lines = [f"{prefix}_find_stretches(row, stretches);", *starts, *adding]
        self.code.function("void", "begin", f", uint32_t *stretches, {self.link.c_type} *totals", lines)
        return [
            f"uint32_t stretches[{len(self.leaf_masks.searches)}];",
            f"{self.link.c_type} totals[{len(plan.start)}];",
            f"{prefix}_begin(row, stretches, totals);",
            f"{prefix}_add_groups(stretches, 1, totals);",
            *self.reason_of(plan),
            self.linked,
        ]

    def _returning_if_found(self, variable: str, call: str) -> list[str]:
        lines, count = [f"const uint32_t {variable} = {call};"], self.outcomes.count
        if count:
            return [*lines, f"if ({variable} < {count}u) return {self.finishing(variable, self.details)};"]
        return [*lines, f"(void){variable};"]

    def _add_tree(self, name: str, position: int, route: Route) -> str:
        """Its call."""
        at_leaf = (
            partial(self.accumulator.returning, position) if self.accumulator else self.outcomes.returning
        )
        self.code.function("uint32_t", name, "", self.tree_lines(name, route, at_leaf, "uint32_t"))
        self.statements += 2
        return f"{self.prefix}_{name}(row)"

    def _lone_tree(self, tree: TreePlan) -> list[str]:
        if not tree.route.nodes:
            return [f"return {self.code.use('optimised/blended')}(row);"]
        if self.forest:
            call = f"{self.code.use('optimised/walk')}(row, {self.forest.roots[0]}u)"
        else:
            call = self._add_tree("tree", 0, tree.route)
        if tree.blending is None:
            return [f"return {self.finishing(call, self.details)};"]
        lines = self._returning_if_found("outcome", call)
        if self.plan.outputs.reason or self.plan.outputs.factors:
            lines.append(f"{self.code.use('optimised/explain')}(outcome, details);")
        return [*lines, f"return {self.code.use('optimised/blended')}(row{self.scored_details});"]

    def _add_committee(self, committee: CommitteePlan) -> None:
        assert self.accumulator is not None
        trees = [] if self.forest else self.plan.trees
        calls = [self._add_tree(f"tree_{at + 1}", at, tree.route) for at, tree in enumerate(trees)]
        stops_early = self.goal != "size" and not self.plan.needs_probabilities
        early_ends = self.accumulator.early_ends() if stops_early else [[] for _ in calls]
        self.statements += sum(map(len, early_ends))
        members = (member for member in committee.members if isinstance(member, RulesMember))
        names = (shaped.name for shaped in self.rulesets.shaped[len(self.plan.stages) :])
        self.code.add(
            "optimised/sum" if isinstance(self.accumulator, TermTotal) else "optimised/totals",
            trees=list(zip(calls, early_ends, strict=True)),
            stops_early=any(early_ends),
            polls=[line for pair in zip(names, members, strict=True) for line in self.polling(*pair)],
        )

    def add_batch(self) -> None:
        """For speed, where it pays, many rows go down each tree together."""
        if self.leaf_masks and self.link and not self.plan.stages:
            row_bytes = 4 * len(self.leaf_masks.searches) + 8 * len(self.link.sum.start)
            self.block = batches.block_size(row_bytes)
            self.batch_stack = self.block * row_bytes + 256
            self.code.add("optimised/masked_batch")
            return
        can_compare = Compared.AS_INTEGERS not in self.conditions.compared.values()
        if self.goal != "speed" or not can_compare or not batches.can_batch(self.plan, self.interface):
            super().add_batch()
            return
        if isinstance(self.accumulator, Totals):
            table = batches.by_class(self.plan, self.interface)
        else:
            table = batches.node_table(self.plan, self.interface, partial(self._number, 0))
        total = 4 if self.total_type == "uint32_t" else 8
        row_bytes = 8 + (max(8, total * table.row_width) if self.committee else 0)
        self.node_table, self.block = table, batches.block_size(row_bytes)
        self.batch_stack = (self.block + table.abreast) * row_bytes + 256
        self.table_bytes += sum(array.byte_count for array in table.arrays)
        self.code.add("optimised/batch")


def _test_count(plan: Plan) -> int:
    in_trees = sum(len(node.branches) - 1 for tree in plan.trees for node in tree.route.nodes)
    return in_trees + sum(len(rule.predicate.parts) for ruleset in plan.rulesets for rule in ruleset.rules)


def _without_route(plan: Plan) -> Plan:
    """Where only the class is wanted, blending gives it for every row, so the route need not be stored."""
    last = plan.last
    if not isinstance(last, TreePlan) or not last.blending or plan.needs_probabilities or has_details(plan):
        return plan
    return replace(plan, last=TreePlan(Route(~0, (), (Blend(),)), last.blending))
