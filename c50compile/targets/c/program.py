"""Choosing a shape for each piece of a plan, and joining the pieces into one C file."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from c50compile.ir.arithmetic import TIE, VOTE_ROUNDING, VOTE_UNIT
from c50compile.ir.model import FULL_VOTE
from c50compile.plan.binary import Clauses, binary_tree, clauses_of
from c50compile.plan.plan import CommitteePlan, Plan, TreePlan, most_cast
from c50compile.plan.routes import Blend, Outcome, Route, RouteLeaf
from c50compile.plan.rules import AllOf, Check, FirstMatch, MatchRule, RulesMember, Vote, VotingRule, checks
from c50compile.support.templates import render
from c50compile.targets.c import batches
from c50compile.targets.c.ballots import ROUNDING_PARTS, Ballots
from c50compile.targets.c.blends import POINT, Blends
from c50compile.targets.c.branches import Branches
from c50compile.targets.c.interface import Interface, Storage
from c50compile.targets.c.masks import MaskedRules, Masks
from c50compile.targets.c.outcomes import Outcomes
from c50compile.targets.c.packing import Forest, Questions
from c50compile.targets.c.spelling import unsigned
from c50compile.targets.c.tables import Bits, Tables

# The code that reads packed tables is as large as about this many ifs, and more for each type of input.
_READER_TESTS, _KEY_TESTS = 10, 6

# Comments and members' names can spell anything.
_USERS_TEXT = r"/\*.*?\*/|(?:->|row\.|_inputs, |_AT\()\w+"
_NUMBERS_OR_INDENT = r"\n +(?:\d.*)?"  # Most of a large file, and quickly passed over.

# The files of templates/c/parts/, each before those that use it, with the names that call for it.
_PARTS = {
    "fpu": "FLOAT_FPU DOUBLE_FPU",
    "flash": "FLASH",
    "inline": "INLINE",
    "compare": "LE LT GT GE ISNAN LEF LTF GTF GEF ISNANF",
    "sets": "in_mask in_set",
    "trees": "",
    "keys": " ".join(f"{storage}_key" for storage in Storage),
    "reals": "float_of double_of",
    "fields": "field wide_field take take_wide",
    "lookups": "",
    "among": "among",
    "passes": "passes",
    "holds": "holds",
    "walk": "walk",
    "search": "lowest_bit",
    "fixed": "times over to_float to_double",
    "conclude": "conclude",
    "best": "best",
    "tally": "tally",
    "scan": "fire_rule scan_votes scan_matches",
    "blend": "blend blended",
    "cast": "cast cast_counts poll",
    "finish": "finish",
    "descend": "descend",
}


@dataclass
class Rules:
    """One ruleset's function. It has lines in one or more parts, masks, or a start among packed bits."""

    name: str
    ruleset: FirstMatch | Vote
    first: int  # Its first rule's place in the tables of rules of its kind.
    parts: list[list[str]] = field(default_factory=list)
    masked: MaskedRules | None = None
    clauses: list[Clauses] = field(default_factory=list)
    start: int = 0

    @property
    def votes(self) -> bool:
        return isinstance(self.ruleset, Vote)


class Program:
    def __init__(self, plan: Plan, interface: Interface, optimize: str | None, batch: bool) -> None:
        self.interface, self.optimize, self.batch = interface, optimize, batch
        reader_tests = _READER_TESTS + _KEY_TESTS * len({field.storage for field in interface.tested})
        self.packed = optimize == "size" and _test_count(plan) >= reader_tests
        self.plan = plan = _without_route(plan) if optimize == "size" else plan
        self.tables = Tables(interface.prefix, self.packed)
        self.branches, self.masks = Branches(interface), Masks(interface)
        self.outcomes = Outcomes(plan, interface)
        self.committee = plan.last if isinstance(plan.last, CommitteePlan) else None
        self.ballots = Ballots(plan, self.committee, interface, self.packed) if self.committee else None
        blendings = [tree.blending for tree in plan.trees if tree.blending]
        self.blends = Blends(blendings, plan.schema) if blendings else None
        self.has_details = plan.outputs.probabilities or plan.outputs.reason
        self.has_scores = plan.outputs.probabilities or plan.threshold is not None
        votes = [ruleset for ruleset in plan.rulesets if isinstance(ruleset, Vote)]
        self.has_reasons = plan.outputs.reason and bool(votes)
        self.has_ranks = len(plan.rulesets) > len(plan.stages) or (
            self.has_scores and any(vote.probabilities == "c50" for vote in votes)
        )
        self._tabled_matches: list[MatchRule] = []
        self._tabled_votes: list[VotingRule] = []
        self.rules = [self._rules(f"rules_{at + 1}", ruleset) for at, ruleset in enumerate(plan.rulesets)]
        self.trees: dict[str, dict[str, list[str]]] = {}  # Each tree's functions.
        self.questions: Questions | None = None
        self.forest: Forest | None = None
        self._write_trees_and_bits()
        self.batches = None
        if batch and optimize == "speed" and batches.can_batch(plan, interface):
            self.batches = self._batches()
        self._add_lookups()
        self.used: set[str] = set()  # The names in the code, once it is written, without their prefix.

    def _rules(self, name: str, ruleset: FirstMatch | Vote) -> Rules:
        predicates = [rule.predicate for rule in ruleset.rules]
        rules = Rules(
            name, ruleset, len(self._tabled_votes if isinstance(ruleset, Vote) else self._tabled_matches)
        )
        if self.optimize == "speed":
            rules.masked = self.masks.add(predicates)
        elif self.packed and all(map(_is_plain, predicates)):
            rules.clauses = list(map(self._clauses, predicates))
        if not (rules.masked or rules.clauses):
            rules.parts = self.branches.ruleset(
                [(rule.predicate, self._action(rule)) for rule in ruleset.rules]
            )
        elif isinstance(ruleset, Vote):
            self._tabled_votes += ruleset.rules
        else:
            self._tabled_matches += ruleset.rules
        return rules

    def _clauses(self, predicate: AllOf) -> Clauses:
        inputs = self.plan.schema.inputs
        return [part for c in checks(predicate) for part in clauses_of(c.input, inputs[c.input], c.values)]

    def _action(self, rule: MatchRule | VotingRule) -> str:
        if isinstance(rule, MatchRule):
            return self.outcomes.returning(rule.outcome)
        arguments = ["tally", self.interface.classes[rule.label], str(rule.vote)]
        if self.has_ranks:
            arguments.append(str(rule.rank))
        if self.has_reasons:
            arguments.append(self.interface.reasons.get(rule.reason or "", "0"))
        return f"{self.interface.prefix}_fire({', '.join(arguments)});"

    def _write_trees_and_bits(self) -> None:
        routes = [tree.route for tree in self.plan.trees]
        packs_trees = self.packed and any(route.nodes for route in routes)
        binary = [binary_tree(route, self.plan.schema.inputs) for route in routes] if packs_trees else []
        asked = [node.question for tree in binary for node in tree.nodes]
        conditions = (clauses for rules in self.rules for clauses in rules.clauses)
        asked += [literal.question for clauses in conditions for clause in clauses for literal in clause]
        asked += self.blends.questions() if self.blends else ()
        if asked:
            self.questions = questions = Questions(asked, self.interface, self.tables)
            for rules in self.rules:
                rules.start = self.tables.append(
                    bits for rule in rules.clauses for bits in questions.condition(rule)
                )
            if self.blends:
                self.blends.write(questions, self.tables)
            if binary:
                numbers = (self._number(at, exit) for at, route in enumerate(routes) for exit in route.leaves)
                self.exit_bits = max(numbers).bit_length()
                self.forest = Forest(binary, partial(self._leaf, routes), questions, self.tables)
        if not binary:
            for at, route in enumerate(routes):
                name = f"tree_{at + 1}" if self.committee else "tree"
                self.trees[name] = self.branches.tree(name, route, partial(self._returning, at, route))

    def _number(self, tree: int, exit: RouteLeaf) -> int:
        return self.ballots.number(tree, exit) if self.ballots else self.outcomes.numbers[exit]

    def _returning(self, tree: int, route: Route, exit: int) -> str:
        end = route.leaves[exit]
        return self.ballots.returning(tree, end) if self.ballots else self.outcomes.returning(end)

    def _leaf(self, routes: Sequence[Route], tree: int, exit: int) -> list[Bits]:
        end = routes[tree].leaves[exit]
        if self.ballots and self.ballots.method == "counts":
            return self.ballots.counted(end)
        return [(self._number(tree, end), self.exit_bits)]

    def _batches(self) -> batches.Batches:
        if self.ballots and self.ballots.method == "votes":
            return batches.by_class(self.plan, self.interface)
        return batches.batches(self.plan, self.interface, partial(self._number, 0))

    def _add_lookups(self) -> None:
        tables = self.tables
        for piece in (self.masks, self.outcomes, self.ballots):
            if piece:
                piece.add_lookups(tables)
        if self.forest and self.committee:
            tables.numbers("root", "Where each tree starts.", self.forest.roots)
        if self.blends and self.committee:
            roots = iter(self.blends.roots)
            starts = [next(roots) if tree.blending else 0 for tree in self.plan.trees]
            tables.numbers("blend_root", "Where each tree's blending starts.", starts)
        if matches := self._tabled_matches:
            outcomes = [self.outcomes.numbers[rule.outcome] for rule in matches]
            tables.numbers("rule_outcome", "Each first-match rule's outcome.", outcomes)
        if votes := self._tabled_votes:
            tables.numbers("rule_class", "Each voting rule's class.", [rule.label for rule in votes])
            tables.numbers("rule_vote", "Its vote.", [rule.vote for rule in votes])
            if self.has_ranks:
                tables.numbers(
                    "rule_rank", "Its rank, from the most specific.", [rule.rank for rule in votes]
                )
            if self.has_reasons:
                positions = {reason: at for at, reason in enumerate(self.plan.reasons)}
                tables.numbers(
                    "rule_reason", "Its reason.", [positions.get(rule.reason or "", 0) for rule in votes]
                )

    @property
    def members(self) -> list[tuple[Rules, tuple[int, int]]]:
        """A committee's rulesets, each with the class and votes that it casts when no rule fires."""
        members = self.committee.members if self.committee else ()
        defaults = [member.default.votes[0] for member in members if isinstance(member, RulesMember)]
        return list(zip(self.rules[len(self.plan.stages) :], defaults, strict=True))

    @cached_property
    def early_ends(self) -> list[list[tuple[str, str]]]:
        """For each tree's function, the tests after it that settle the committee's class, with that class."""
        if self.ballots is None or self.optimize == "size" or self.has_scores:
            return [[] for _ in self.trees]
        return self.ballots.early_ends()

    @property
    def most_rules(self) -> int:
        return max((len(ruleset.rules) for ruleset in self.plan.rulesets), default=0)

    @cached_property
    def total_type(self) -> str:
        members = self.committee.members if self.committee else ()
        most = max(self.most_rules * FULL_VOTE, sum(map(most_cast, members)))
        return "uint32_t" if most < 2**32 else "uint64_t"

    @property
    def only_blends(self) -> bool:
        return self.committee is None and any(not tree.route.nodes for tree in self.plan.trees)

    @property
    def computes_in_doubles(self) -> bool:
        return bool(self.blends and not self.blends.is_fixed) or bool(
            self.ballots and self.ballots.method == "mean"
        )

    @property
    def block(self) -> int:
        """How many rows of a batch go down a tree together."""
        return batches.block_size(self._bytes_per_batched_row)

    @property
    def batch_stack(self) -> int:
        return (self.block + self.batches.abreast) * self._bytes_per_batched_row + 256 if self.batches else 0

    @property
    def _bytes_per_batched_row(self) -> int:
        total = 4 if self.total_type == "uint32_t" else 8
        return 8 + (max(8, total * self.batches.row_width) if self.batches and self.committee else 0)

    def code(self, values: dict[str, object]) -> str:
        """The model's own functions, after those parts that they call for, as a linker would choose them."""
        prefix, upper, threshold = self.interface.prefix, self.interface.upper, self.plan.threshold
        used: set[str] = set()
        always_inline = f"{upper}_INLINE"
        values = values | {
            "always_inline": always_inline,
            "inline": always_inline if self.optimize == "speed" else "static",
            "used": used,
            "storages": list(Storage),
            "last_outcome": self.outcomes.numbers[self.plan.last]
            if isinstance(self.plan.last, Outcome)
            else None,
            "least_share": threshold
            and unsigned(round(math.ldexp(max(0, threshold.probability - TIE), POINT))),
            "FULL_VOTE": FULL_VOTE,
            "VOTE_UNIT": VOTE_UNIT,
            "VOTE_ROUNDING": VOTE_ROUNDING,
            "ROUNDING_PARTS": ROUNDING_PARTS,
        }
        names = re.compile(rf"{_NUMBERS_OR_INDENT}|{_USERS_TEXT}|\b(?:{prefix}|{upper})_(\w+)")
        pieces = [render("c/model.c.j2", **values)]
        used.update(names.findall(pieces[0]))
        for part, calls in reversed(_PARTS.items()):
            if not calls or not used.isdisjoint(calls.split()):
                pieces.append(render(f"c/parts/{part}.c.j2", **values))
                used.update(names.findall(pieces[-1]))
        self.used = used
        return "\n\n".join(piece.strip("\n") for piece in reversed(pieces) if piece.strip())


def _test_count(plan: Plan) -> int:
    forks = sum(len(fork.branches) - 1 for tree in plan.trees for fork in tree.route.nodes)
    return forks + sum(len(rule.predicate.parts) for ruleset in plan.rulesets for rule in ruleset.rules)


def _is_plain(predicate: AllOf) -> bool:
    return bool(predicate.parts) and all(isinstance(part, Check) for part in predicate.parts)


def _without_route(plan: Plan) -> Plan:
    """Where only the class is wanted, blending gives it for every row, so the route need not be stored."""
    last, wants_more = plan.last, plan.outputs.probabilities or plan.outputs.reason or plan.threshold
    if not isinstance(last, TreePlan) or last.blending is None or wants_more:
        return plan
    return replace(plan, last=TreePlan(Route(~0, (), (Blend(),)), last.blending))
