"""Trees and rules as the `if` statements that a person would write."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from c50compile.ir.values import NOTHING, ValueSet
from c50compile.plan.routes import Route, RouteBranch, RouteLeaf, RouteNode, Step
from c50compile.plan.rules import AllOf, AnyOf, Check
from c50compile.targets.c.code import Action
from c50compile.targets.c.conditions import CConditions, all_of, any_of, bracketed, keys_of
from c50compile.targets.c.interface import Field
from c50compile.targets.c.spelling import wrapped
from c50compile.targets.c.storage import Storage
from c50compile.targets.c.subtrees import subtrees_of

_Rule = TypeVar("_Rule")
_Pending = str | tuple[Step, str]  # A line, or a subtree with its indent.

_INDENT = "    "
_LEAST_CASES = 5
_LEAST_RETURNING_CASES = 32
_CASES_PER_TEST = 4  # In a jump table.
_LONGEST_LINE = 150
_MOST_RULES_IN_ONE = 512
_PART_RULES = 32


def in_parts(rules: Sequence[_Rule]) -> list[Sequence[_Rule]]:
    """Many rules are cut into functions, since an optimiser's time grows faster than a function's length."""
    size = len(rules) if len(rules) <= _MOST_RULES_IN_ONE else _PART_RULES
    return [rules[at : at + size] for at in range(0, len(rules), size)]


class BranchPrinter:
    def __init__(self, conditions: CConditions, readable_depth: int = 0) -> None:
        """Down to `readable_depth`, a missing value fails every test and takes the last branch."""
        self._conditions, self._fields = conditions, conditions.interface.fields
        self._readable_indent = len(_INDENT) * readable_depth
        self.part_depth = 0  # How deep the calls among the parts of a large tree or ruleset can go.

    def tree(
        self, route: Route, at_leaf: Callable[[RouteLeaf], Action], part: Callable[[int, list[str]], Action]
    ) -> list[str]:
        """Its lines. `part` is given the number and lines of each subtree that needs a function of its own,
        and says how to call it."""
        route, roots, depth = subtrees_of(route)
        self.part_depth = max(self.part_depth, depth)
        ends = {~at: at_leaf(leaf) for at, leaf in enumerate(route.leaves)}
        for number, root in enumerate(roots, 1):
            ends[root] = part(number, self._body(route, root, ends))
        return self._body(route, route.root, ends)

    def _body(self, route: Route, root: Step, ends: Mapping[Step, Action]) -> list[str]:
        """Each node's last branch carries on at the same level, in place of an `else`."""
        lines: list[str] = []
        pending: list[_Pending] = [(root, "")]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                lines.append(item)
            elif item[0] in ends:
                lines.append(item[1] + ends[item[0]].alone)
            else:
                node, indent = route.nodes[item[0]], item[1]
                *tested, last = self._order(route, node, indent)
                if self._suits_switch(node):
                    parts = self._switch(node, tested, last, ends, indent)
                else:
                    parts = self._ifs(node, tested, ends, indent)
                pending += reversed([*parts, (last.child, indent)])
        return lines

    def _order(self, route: Route, node: RouteNode, indent: str) -> list[RouteBranch]:
        """Where reading does not come first the deepest branch is last, which keeps nesting shallow."""
        field = self._fields[node.input]
        if len(indent) >= self._readable_indent:
            return route.chain_order(node)
        if field.storage is Storage.LEVEL:
            unseen = len(field.input.levels)
            return sorted(node.branches, key=lambda branch: branch.values.has(unseen))
        if not field.holding.takes_missing or node.missing_child is None:
            return route.chain_order(node)
        return sorted(node.branches, key=lambda branch: branch.values.has_missing)

    def _suits_switch(self, node: RouteNode) -> bool:
        """gcc turns a switch of plain returns into a table, which on AVR takes RAM."""
        least = _LEAST_CASES if any(branch.child >= 0 for branch in node.branches) else _LEAST_RETURNING_CASES
        return self._fields[node.input].storage is Storage.LEVEL and len(node.branches) >= least

    def _ifs(
        self, node: RouteNode, branches: Sequence[RouteBranch], ends: Mapping[Step, Action], indent: str
    ) -> Iterator[_Pending]:
        field, dealt_with = self._fields[node.input], NOTHING
        for branch in branches:
            dealt_with = dealt_with | branch.values if dealt_with else branch.values
            values = _simpler(field, branch.values, dealt_with)
            test = f"{indent}if ({self._conditions.of(node.input, values, node.missing_child is not None)})"
            if branch.child in ends:
                yield f"{test} {ends[branch.child].guarded}"
            else:
                yield from (f"{test} {{", (branch.child, indent + _INDENT), f"{indent}}}")

    def _switch(
        self,
        node: RouteNode,
        branches: Sequence[RouteBranch],
        last: RouteBranch,
        ends: Mapping[Step, Action],
        indent: str,
    ) -> Iterator[_Pending]:
        field = self._fields[node.input]
        unseen = len(field.input.levels)
        default = next((branch for branch in branches if branch.values.has(unseen)), last)
        self._conditions.tests[field.storage] += len(branches) + unseen // _CASES_PER_TEST
        yield f"{indent}switch ({field.value}) {{"
        for branch in (*branches, last):
            cases = (f"case {field.constants[key]}:" for key in keys_of(field, branch.values))
            *labels, label = ["default:"] if branch is default else wrapped(cases, " ")
            yield from (indent + line for line in labels)
            if branch is last or branch.child in ends:
                yield f"{indent}{label} {'break;' if branch is last else ends[branch.child].alone}"
            else:
                yield from (indent + label, (branch.child, indent + _INDENT))
        yield f"{indent}}}"

    def rule(self, name: str, predicate: AllOf, action: Action) -> list[str]:
        """One line, unless that would be too long to read. `name` is safe in a comment."""
        if not predicate.parts:
            return [f"/* {name} */ {action.alone}"]
        terms = [self._term(part) for part in predicate.parts]
        if len(terms) > 1:
            terms = [bracketed(term, "||") for term in terms]
        terms[0] = f"/* {name} */ if ({terms[0]}"
        terms[-1] += ")"
        *lines, last = wrapped(terms, " && ", _LONGEST_LINE)
        whole = f"{last} {action.guarded}"
        first, *more = lines + ([whole] if len(whole) <= _LONGEST_LINE else [last, action.braced])
        return [first, *(" " * len(f"/* {name} */ if (") + line for line in more)]

    def _term(self, part: Check | AllOf | AnyOf) -> str:
        if isinstance(part, Check):
            return self._conditions.of(part.input, part.values)
        terms = [self._term(inner) for inner in part.parts]
        return all_of(terms) if isinstance(part, AllOf) else any_of(terms)


def _simpler(field: Field, exact: ValueSet, with_earlier: ValueSet) -> ValueSet:
    """Values that earlier branches have taken cannot arrive, so a test may let them in to be shorter."""
    if field.storage is Storage.LEVEL:
        return with_earlier if exact.has(len(field.input.levels)) else exact
    return with_earlier if 0 < len(with_earlier.edges) < len(exact.edges) else exact
