"""Trees and rules as the `if` statements that a person would write."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from c50compile.ir.floats import FLOAT32_MAX, float32_above, float32_at_most
from c50compile.ir.schema import Kind, level_text
from c50compile.ir.values import NOTHING, ValueSet
from c50compile.plan.comparisons import spelled
from c50compile.plan.routes import Route, RouteBranch, RouteNode, Step
from c50compile.plan.rules import AllOf, AnyOf, Check
from c50compile.support.phrasing import listed
from c50compile.targets.c.interface import Field, Interface, Storage
from c50compile.targets.c.spelling import comment, double_literal, float_literal, unsigned
from c50compile.targets.c.subtrees import subtrees_of
from c50compile.targets.c.tables import Array, byte_array

INDENT = "    "
_MOST_LISTED = 3  # A larger set is a bit test, unless its bits would be nearly all 0.
_MOST_LISTED_IF_FAR_APART = 16
_BITS_PER_TEST = 128
_MOST_NAMED = 8  # In the comment beside a bit test.
_LEAST_CASES = 5
_LEAST_RETURNING_CASES = 32
_CASES_PER_TEST = 4  # In a jump table.
_LONG_CONDITION = 90
_MOST_RULES_IN_ONE = 512
_PART_RULES = 32


class Branches:
    def __init__(self, interface: Interface) -> None:
        self._interface = interface
        self._conditions: dict[tuple[int, ValueSet, bool], str] = {}
        self._set_bytes = bytearray()
        self._set_starts: dict[bytes, int] = {}
        self.tests = Counter[Storage]()  # How many comparisons it has written.
        self.part_depth = 0  # How deep the calls among the parts of a large tree or ruleset can go.

    @property
    def sets(self) -> Array:
        return byte_array("sets", self._set_bytes)

    def tree(self, name: str, route: Route, returning: Callable[[int], str]) -> dict[str, list[str]]:
        """The bodies of its functions, by name. Each comes after those that it calls."""
        route, roots, depth = subtrees_of(route)
        self.part_depth = max(self.part_depth, depth)
        names = {root: f"{name}_part_{number}" for number, root in enumerate(roots, 1)}
        ends = {~exit: returning(exit) for exit in range(len(route.leaves))}
        functions = {}
        for root, function in names.items():
            functions[function] = self._body(route, root, ends)
            ends[root] = f"return {self._interface.prefix}_{function}(row);"
        return functions | {name: self._body(route, route.root, ends)}

    def _body(self, route: Route, root: Step, ends: Mapping[Step, str]) -> list[str]:
        """Each fork's deepest arm carries on at the same level, so that nesting stays shallow.
        `ends` has the statement for each step at which the function returns."""
        lines: list[str] = []
        pending: list[str | tuple[Step, str]] = [(root, "")]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                lines.append(item)
            elif item[0] in ends:
                lines.append(item[1] + ends[item[0]])
            else:
                fork, indent = route.nodes[item[0]], item[1]
                *arms, last = route.chain_order(fork)
                if self._suits_switch(fork):
                    parts = self._switch(fork, arms, last, indent)
                else:
                    parts = self._ifs(fork, arms, ends, indent)
                pending += reversed([*parts, (last.child, indent)])
        return lines

    def _suits_switch(self, fork: RouteNode) -> bool:
        """gcc turns a switch of plain returns into a table, which on AVR takes RAM."""
        least = _LEAST_CASES if any(arm.child >= 0 for arm in fork.branches) else _LEAST_RETURNING_CASES
        return self._interface.fields[fork.input].storage is Storage.LEVEL and len(fork.branches) >= least

    def _ifs(
        self, fork: RouteNode, arms: Sequence[RouteBranch], ends: Mapping[Step, str], indent: str
    ) -> Iterator[str | tuple[Step, str]]:
        gap_arrives = fork.missing_child is not None
        field, dealt_with = self._interface.fields[fork.input], NOTHING
        for arm in arms:
            dealt_with = dealt_with | arm.values if dealt_with else arm.values
            values = _simpler(field, arm.values, dealt_with)
            test = f"{indent}if ({self.condition(fork.input, values, gap_arrives)})"
            if arm.child in ends:
                yield f"{test} {ends[arm.child]}"
            else:
                yield from (f"{test} {{", (arm.child, indent + INDENT), f"{indent}}}")

    def _switch(
        self, fork: RouteNode, arms: Sequence[RouteBranch], last: RouteBranch, indent: str
    ) -> Iterator[str | tuple[Step, str]]:
        field = self._interface.fields[fork.input]
        unseen = len(field.input.levels)
        default = next((arm for arm in arms if arm.values.has(unseen)), last)
        self.tests[field.storage] += len(arms) + len(field.input.levels) // _CASES_PER_TEST
        yield f"{indent}switch (row->{field.member}) {{"
        for arm in (*arms, last):
            if arm is default:
                yield f"{indent}default:"
            else:
                yield from (f"{indent}case {field.constants[key]}:" for key in _keys(field, arm.values))
            yield f"{indent}{INDENT}break;" if arm is last else (arm.child, indent + INDENT)
        yield f"{indent}}}"

    def ruleset(self, rules: Sequence[tuple[AllOf, str]]) -> list[list[str]]:
        """The lines of rules and their actions. Many are cut into parts, for the optimiser's sake."""
        size = len(rules) if len(rules) <= _MOST_RULES_IN_ONE else _PART_RULES
        self.part_depth = max(self.part_depth, int(size < len(rules)))
        parts = (rules[at : at + size] for at in range(0, len(rules), size))
        return [[line for rule in part for line in self._rule(*rule)] for part in parts]

    def _rule(self, predicate: AllOf, action: str) -> list[str]:
        if not predicate.parts:
            return [action]
        terms = [self._term(part) for part in predicate.parts]
        if len(terms) > 1:
            terms = [_bracketed(term, "||") for term in terms]
        joint = " && " if sum(map(len, terms)) < _LONG_CONDITION else f"\n{INDENT}&& "
        return [*f"if ({joint.join(terms)}) {{".split("\n"), INDENT + action, "}"]

    def _term(self, part: Check | AllOf | AnyOf) -> str:
        if isinstance(part, Check):
            return self.condition(part.input, part.values)
        terms = [self._term(inner) for inner in part.parts]
        return _all(terms) if isinstance(part, AllOf) else _any(terms)

    def condition(self, input: int, values: ValueSet, gap_arrives: bool = True) -> str:
        field = self._interface.fields[input]
        self.tests[field.storage] += 1 if field.storage.is_discrete else len(values.edges) or 1
        if (key := (input, values, gap_arrives)) not in self._conditions:
            self._conditions[key] = self._condition(field, values, gap_arrives)
        return self._conditions[key]

    def _condition(self, field: Field, values: ValueSet, gap_arrives: bool) -> str:
        if field.storage.is_floating:
            return self._floating(field, values)
        if field.storage is Storage.LEVEL:
            return self._levels(field, values)
        if field.storage is Storage.BOOLEAN:
            tests = [("< 0", "== 0", "> 0")[key] for key in _keys(field, values)]
            return _any([f"row->{field.member} {test}" for test in tests])
        return _whole(field, values, gap_arrives)

    def _floating(self, field: Field, values: ValueSet) -> str:
        """Every comparison is false for a gap, so a set that holds it is written as the rest, negated."""
        upper, single = self._interface.upper, field.storage is Storage.FLOAT
        suffix, value = "F" * single, f"row->{field.member}"
        if not values.edges:
            return f"{'!' * values.starts_inside}{upper}_ISNAN{suffix}({value})"
        if values.has_missing:
            rest = self._floating(field, ~values)
            return f"!({rest})" if len(values.edges) > 1 else f"!{rest}"

        def compared(edge: float, signs: tuple[str, str]) -> str:
            strict, literal = _float_cut(edge) if single else _double_cut(edge)
            return f"{upper}_{signs[strict]}{suffix}({value}, {literal})"

        spans = []
        for low, high in values.spans():
            above = [] if low is None else [compared(low, ("GT", "GE"))]
            spans.append(_all(above + ([] if high == math.inf else [compared(high, ("LE", "LT"))])))
        return _any(spans)

    def _levels(self, field: Field, values: ValueSet) -> str:
        """Any stray number is an unseen level, so a set that holds that is written as the rest, negated."""
        negated, value = values.has(len(field.input.levels)), f"row->{field.member}"
        keys = _keys(field, ~values if negated else values)
        are_far_apart = len(keys) * _BITS_PER_TEST <= max(keys, default=0)
        if len(keys) <= (_MOST_LISTED_IF_FAR_APART if are_far_apart else _MOST_LISTED):
            tests = [f"{value} {'!=' if negated else '=='} {field.constants[key]}" for key in keys]
            return _all(tests) if negated else _any(tests)
        if field.input.kind is Kind.ORDERED and keys[-1] - keys[0] + 1 == len(keys):
            first, last = field.constants[keys[0]], field.constants[keys[-1]]
            return (
                f"{value} < {first} || {value} > {last}"
                if negated
                else f"{value} >= {first} && {value} <= {last}"
            )
        mask, prefix = sum(1 << key for key in keys), self._interface.prefix
        if keys[-1] < 32:
            test = f"{prefix}_in_mask({value}, 0x{mask:X}u)"
        else:
            data = mask.to_bytes(keys[-1] // 8 + 1, "little")
            if data not in self._set_starts:
                self._set_starts[data] = len(self._set_bytes)
                self._set_bytes += data
            test = f"{prefix}_in_set({value}, {unsigned(self._set_starts[data])}, {unsigned(len(data))})"
        named = [level_text(field.input.levels[key - 1]) if key else "a gap" for key in keys[:_MOST_NAMED]]
        return f"{'!' * negated}{test} /* {comment(listed(named, _MOST_NAMED, len(keys)))} */"


def _simpler(field: Field, exact: ValueSet, with_earlier_arms: ValueSet) -> ValueSet:
    """Values that earlier arms have taken cannot arrive, so a test may let them in if that shortens it."""
    if field.storage is Storage.LEVEL:
        return with_earlier_arms if exact.has(len(field.input.levels)) else exact
    return with_earlier_arms if 0 < len(with_earlier_arms.edges) < len(exact.edges) else exact


def _keys(field: Field, values: ValueSet) -> list[int]:
    return [0] * values.has_missing + [code + 1 for code in values.codes(field.input)]


def _whole(field: Field, values: ValueSet, gap_arrives: bool) -> str:
    """A gap is the type's least number, so it falls in the lowest span unless it is kept out."""
    value, spans = f"row->{field.member}", []
    if values.has_missing and not values.starts_inside:
        spans.append(f"{value} == {field.missing}")
    for low, high in values.spans():
        first = None if low is None else field.storage.whole_cut(low) + 1
        last = None if high == math.inf else field.storage.whole_cut(high)
        tests = [] if last is None else [f"{value} <= {last}{_meaning(field, high)}"]
        if low is not None and first is not None:
            above = f"{value} > {first - 1}{_meaning(field, low)}"
            tests = [f"{value} == {last}{_meaning(field, high)}"] if first == last else [above, *tests]
        elif not values.has_missing and (gap_arrives or not tests):
            tests.append(f"{value} != {field.missing}")
        spans.append(_all(tests))
    return _any(spans)


def _meaning(field: Field, edge: float) -> str:
    if field.input.kind not in (Kind.DATE, Kind.TIMESTAMP):
        return ""
    try:
        return f" /* {field.input.decode(edge)} */"
    except OverflowError:  # The edge before the first day, or after the last.
        return ""


def _double_cut(edge: float) -> tuple[bool, str]:
    strict, constant = (True, -sys.float_info.max) if edge == -math.inf else spelled(edge)
    return strict, double_literal(constant)


def _float_cut(edge: float) -> tuple[bool, str]:
    cut = float32_at_most(edge)
    if cut == FLOAT32_MAX:
        return False, float_literal(cut)
    above = float_literal(float32_above(cut))
    if cut == -math.inf or len(above) + 3 < len(float_literal(cut)):
        return True, above
    return False, float_literal(cut)


def _bracketed(term: str, operator: str) -> str:
    return f"({term})" if f" {operator} " in term else term


def _all(terms: Sequence[str]) -> str:
    return terms[0] if len(terms) == 1 else " && ".join(_bracketed(term, "||") for term in terms) or "1"


def _any(terms: Sequence[str]) -> str:
    return terms[0] if len(terms) == 1 else " || ".join(_bracketed(term, "&&") for term in terms) or "0"
