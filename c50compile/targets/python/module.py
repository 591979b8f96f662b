"""From a plan to the source of its module."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from c50compile import __version__
from c50compile.ir import arithmetic
from c50compile.ir.model import FULL_VOTE
from c50compile.ir.schema import Input, Kind, level_text
from c50compile.plan.blending import BlendFork
from c50compile.plan.plan import CommitteePlan, Plan, TreePlan
from c50compile.plan.routes import Ballot, Blend, Exit, Outcome
from c50compile.plan.rules import AllOf, FirstMatch, Vote
from c50compile.rendering import render
from c50compile.targets.python.conditions import MOST_EDGES, Conditions, is_text
from c50compile.targets.python.syntax import INDENT, WIDTH, bracketed, literal, local_names, statement
from c50compile.targets.python.trees import blending_nodes, route_lines

_MOST_UNPACKED = 24  # Of a longer row, a lone tree fetches only what its path tests.

# By reader: the type that needs no reading, and what turns the reader's result into a number.
_READERS = {
    "_number": ("float", None),
    "_integer": ("int", None),
    "_text": ("str", None),
    "_whole_level": ("int", None),
    "_boolean": ("bool", None),
    "_date": ("date", "_days"),
    "_timestamp": ("datetime", "_microseconds"),
}


def module_source(plan: Plan) -> str:
    return _Module(plan).source()


def _reader(input: Input) -> str:
    if input.kind.has_levels:
        return "_text" if is_text(input) else "_whole_level"
    return "_number" if input.kind.is_floating else f"_{input.kind}"


def _unchecked_inputs(plan: Plan) -> set[int]:
    """The inputs whose own comparisons refuse a wrong type: every real number compares rightly with a
    float32 cut, and all else raises. Only a lone path has few enough tests to gain by that."""
    if plan.stages or not isinstance(plan.last, TreePlan) or plan.last.blending is not None:
        return set()
    searched = {input for input, values in plan.value_sets() if len(values.edges) > MOST_EDGES}
    return {at for at in plan.edges if plan.schema.inputs[at].kind is Kind.FLOAT32} - searched


class _Module:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.inputs, self.classes = plan, plan.schema.inputs, plan.schema.target.classes
        self.detailed = plan.outputs.probabilities or plan.outputs.reason
        self.unchecked = _unchecked_inputs(plan)
        self.indexed = len(self.inputs) > _MOST_UNPACKED and bool(self.unchecked)
        self.variables = local_names(input.name for input in self.inputs)
        names = [
            f"values[{at}]" if self.indexed and at in self.unchecked else variable
            for at, variable in enumerate(self.variables)
        ]
        self.conditions = Conditions(self.inputs, names, self.unchecked)
        blended = (node for tree in plan.trees if tree.blending for node in tree.blending.nodes)
        positions = sorted({node.input for node in blended if isinstance(node, BlendFork)})
        self.slots = {position: slot for slot, position in enumerate(positions)}
        needs_totals = self.detailed or plan.threshold or self.slots or plan.rulesets[len(plan.stages) :]
        self.by_lead = len(self.classes) == 2 and not needs_totals
        self.declared_fired = False
        self.tables: list[str] = []

    def source(self) -> str:
        plan, depth = self.plan, 2 if self.unchecked else 1
        body = self._reading(depth)
        for stage in plan.stages:
            body += self._first_match(stage) if isinstance(stage, FirstMatch) else self._voting_stage(stage)
        body += self._last(depth)
        code = "\n".join(body)
        readers = [_reader(input) for input in self.inputs]
        usual_types = [_READERS[reader][0] for reader in readers]
        blendings = [tree.blending for tree in plan.trees if tree.blending]
        helpers = {*re.findall(r"\b(?:_[a-z_]+|isnan|bisect_left)(?=\()", code), *readers}
        columns = plan.outputs.column_names(plan.schema)
        return render(
            "python/module.py.j2",
            version=__version__,
            fingerprint=plan.fingerprint,
            outputs=plan.outputs,
            classes=self.classes,
            answer_type=type(self.classes[0]).__name__ if self.classes else "float",
            threshold=plan.threshold,
            detailed=self.detailed,
            retries=bool(self.unchecked),
            input_count=len(self.inputs),
            inputs=[(literal(input.name), _described(input)) for input in self.inputs],
            target=literal(plan.schema.target.name),
            class_lines="\n".join(statement("CLASSES = ", self.classes)),
            column_lines="\n".join(statement("_COLUMNS = ", tuple(columns))),
            reader_lines="\n".join(bracketed("_READERS: tuple[Any, ...] = (", readers, ")")),
            type_lines="\n".join(bracketed("_USUAL_TYPES: tuple[type, ...] = (", usual_types, ")")),
            level_lines="\n".join(_level_table(self.inputs)),
            constants="\n".join(self.conditions.constants),
            body=code,
            tables="\n".join(self.tables),
            helpers=helpers,
            costs=any(blending.costs for blending in blendings),
            soft=any(isinstance(n, BlendFork) and n.soft for blending in blendings for n in blending.nodes),
            c50=any(isinstance(stage, Vote) and stage.probabilities == "c50" for stage in plan.stages),
            arithmetic=arithmetic,
            full_vote=FULL_VOTE,
        )

    def _reading(self, depth: int) -> list[str]:
        """Statements that put each tested input in its variable, as the type that the tests expect."""
        margin, tested = INDENT * depth, self.plan.edges
        refusals = []
        if self.indexed or not tested:
            refusals.append(f"len(values) != {len(self.inputs)}")
        if all(is_text(self.inputs[at]) for at in tested):
            refusals.append("isinstance(values, (dict, str))")  # Keys and letters would pass for levels.
        lines = [f"{margin}if {' or '.join(refusals)}:", f"{margin}{INDENT}raise _not_a_row(values)"]
        lines *= bool(refusals)
        if self.indexed:
            lines += [
                f"{margin}{self.variables[at]} = values[{at}]" for at in tested if at not in self.unchecked
            ]
        elif tested:
            targets = [name if at in tested else "_" for at, name in enumerate(self.variables)]
            if self.unchecked:
                lines += bracketed("(", targets, ") = values", depth)
            else:
                lines += [f"{margin}try:", *bracketed("(", targets, ") = values", depth + 1)]
                lines += [
                    f"{margin}except ValueError:",
                    f"{margin}{INDENT}raise _not_a_row(values) from None",
                ]
        for at in tested:
            name, reader = self.variables[at], _reader(self.inputs[at])
            usual_type, to_number = _READERS[reader]
            if to_number:
                lines.append(f"{margin}{name} = {to_number}({reader}({name}, {at}))")
            elif at not in self.unchecked:
                lines.append(f"{margin}if type({name}) is not {usual_type}:")
                lines.append(f"{margin}{INDENT}{name} = {reader}({name}, {at})")
        return lines

    def _returning(self, outcome: Outcome, depth: int) -> list[str]:
        answer = self.classes[int(outcome.answer)] if self.classes else float(outcome.answer)
        if isinstance(answer, bool) and not self.detailed:  # Linters would rewrite `if x: return True`.
            return [f"{INDENT * depth}return CLASSES[{int(outcome.answer)}]  # {answer}"]
        result = (answer, outcome.probabilities or (), outcome.reason or "") if self.detailed else answer
        return statement("return ", result, depth=depth)

    def _if(self, predicate: AllOf) -> list[str]:
        first, *rest = self.conditions.parts(predicate)
        line = f"{INDENT}if {' and '.join((first, *rest))}:"
        if len(line) <= WIDTH or not rest:
            return [line]
        inner = (first, *(f"and {part}" for part in rest))
        return [f"{INDENT}if (", *(INDENT * 2 + part for part in inner), f"{INDENT}):"]

    def _first_match(self, stage: FirstMatch) -> list[str]:
        return [
            line for r in stage.rules for line in (*self._if(r.predicate), *self._returning(r.outcome, 2))
        ]

    def _firing(self, vote: Vote) -> list[str]:
        lines = [f"{INDENT}fired = []" if self.declared_fired else f"{INDENT}fired: list[_Rule] = []"]
        self.declared_fired = True
        for rule in vote.rules:
            entry = literal((rule.label, rule.vote, rule.rank, rule.reason or ""))
            label = literal(level_text(self.classes[rule.label]))[1:-1]
            lines += [*self._if(rule.predicate), f"{INDENT * 2}fired.append({entry})  # -> {label}"]
        return lines

    def _voting_stage(self, stage: Vote) -> list[str]:
        as_c50 = ", as_c50=True" if stage.probabilities == "c50" else ""
        decision = f"{INDENT * 2}return _by_vote(fired, {stage.favourite}{as_c50})"
        return [*self._firing(stage), f"{INDENT}if fired:", decision]

    def _last(self, depth: int) -> list[str]:
        last = self.plan.last
        if isinstance(last, Outcome):
            return self._returning(last, depth)
        if isinstance(last, CommitteePlan):
            return self._row() + self._committee(last)
        self._tabulate(last, "_TREE")

        def write_exit(exit: Exit, depth: int) -> list[str]:
            if isinstance(exit, Outcome):
                return self._returning(exit, depth)
            assert isinstance(exit, Blend)
            reason = f", {literal(exit.reason)}" if exit.reason else ""
            return [f"{INDENT * depth}return _by_blend(row{reason})"]

        return self._row() + route_lines(last.route, self.conditions, write_exit, depth)

    def _row(self) -> list[str]:
        names = [self.variables[at] for at in self.slots]
        return bracketed("row = (", names, ")", 1) if names else []

    def _tabulate(self, tree: TreePlan, name: str) -> None:
        if blending := tree.blending:
            nodes = blending_nodes(blending, self.inputs, self.slots)
            table = (blending.favourite, blending.costs, blending.prior, nodes)
            self.tables += statement(f"{name}: Any = ", table)

    def _committee(self, committee: CommitteePlan) -> list[str]:
        """Members are written out in line, as calls would take a third of the time."""
        lines = [f"{INDENT}totals = [0] * {len(self.classes)}" if self.classes else f"{INDENT}total = 0.0"]
        if self.by_lead:
            lines = [f"{INDENT}lead = 0  # The second class's votes, less the first's."]
        for number, member in enumerate(committee.members, 1):
            if isinstance(member, TreePlan):
                self._tabulate(member, f"_TREE_{number}")
                write_exit = partial(self._member_exit, number)
                lines += ["", f"{INDENT}while True:  # Tree {number}: each leaf breaks out."]
                lines += route_lines(member.route, self.conditions, write_exit, 2)
            else:
                lines += ["", f"{INDENT}# Ruleset {number}", *self._firing(member.vote), f"{INDENT}if fired:"]
                lines += [
                    f"{INDENT * 2}_add_rule_votes(totals, fired, {member.vote.favourite})",
                    f"{INDENT}else:",
                ]
                lines += [INDENT * 2 + line for line in self._adding(member.default)]
        reason = literal(committee.reason or "")
        if self.by_lead:
            first, second = map(literal, self.classes)
            result = f"{second} if lead {'>=' if committee.favourite else '>'} 0 else {first}"
        elif self.classes:
            result = f"_result(_winner(totals, {committee.favourite}), totals, {reason})"
        else:
            result = f"total / {len(committee.members)}" + f", (), {reason}" * self.detailed
        return [*lines, "", f"{INDENT}return {result}"]

    def _member_exit(self, number: int, exit: Exit, depth: int) -> list[str]:
        blending = [f"_add_blended_votes(totals, _TREE_{number}, row)"]
        lines = blending if isinstance(exit, Blend) else self._adding(exit)
        return [INDENT * depth + line for line in (*lines, "break")]

    def _adding(self, exit: Outcome | Ballot) -> list[str]:
        if isinstance(exit, Outcome):
            return [f"total += {literal(float(exit.answer))}"]
        if self.by_lead:
            lead = sum(vote if label else -vote for label, vote in exit.votes)
            return [f"lead {'-=' if lead < 0 else '+='} {abs(lead)}"]
        return [f"totals[{label}] += {vote}" for label, vote in exit.votes]


def _level_table(inputs: Sequence[Input]) -> Iterator[str]:
    yield "_LEVELS: dict[int, Any] = {"
    for at, input in enumerate(inputs):
        if is_text(input):
            yield from bracketed(f"{at}: {{", [literal(level) for level in input.levels], "},", 1)
    yield "}"


def _described(input: Input) -> str:
    if input.kind.has_levels:
        return f"{input.kind}, as {'text' if is_text(input) else 'a whole number'}"
    return str(input.kind)
