"""PMML's predicates, which are true, false or unknown."""

from collections.abc import Iterator
from functools import reduce
from itertools import product
from typing import NamedTuple

from c50compile.exchange.markup import Element
from c50compile.exchange.pmml.fields import TestedField, among, code_in
from c50compile.exchange.pmml.scope import Gathered, Region, Scope
from c50compile.exchange.pmml.vocabulary import ORDERS, array_items, refuse_other
from c50compile.ir.conditions import And, Compare, Condition, Or
from c50compile.ir.floats import to_float32
from c50compile.ir.schema import Kind
from c50compile.ir.values import ANYTHING, KNOWN, MISSING, NOTHING, ValueSet, union, unseen, up_to
from c50compile.support.limits import MAX_NESTING
from c50compile.support.phrasing import shown

Truth = bool | None

_TAGS = ("SimplePredicate", "SimpleSetPredicate", "CompoundPredicate", "True", "False")
_MOST_TESTS = 100_000  # In one condition. `xor` and `surrogate` repeat their parts.


class InputTest(NamedTuple):
    """All that a predicate says of one input."""

    input: str
    true: ValueSet
    false: ValueSet
    unknown: ValueSet

    def sides(self) -> Iterator[tuple[Truth, ValueSet]]:
        return zip((True, False, None), self[1:], strict=True)


class Compound(NamedTuple):
    operator: str
    parts: tuple["Predicate", ...]


Predicate = bool | InputTest | Compound


def predicate_of(owner: Element, scope: Scope) -> Predicate:
    for child in owner.children():
        if child.tag in _TAGS:
            return _predicate(child, scope, 1)
    raise owner.error("has no predicate")


def _predicate(element: Element, scope: Scope, depth: int) -> Predicate:
    if element.tag in ("True", "False"):
        return element.tag == "True"
    if element.tag != "CompoundPredicate":
        return _test(element, scope.field(element), scope.gathered)
    if depth >= MAX_NESTING:
        raise element.error(f"is nested more than {MAX_NESTING} deep, which is the limit")
    element.required("booleanOperator")
    operator = refuse_other(element, "booleanOperator", "and", "or", "xor", "surrogate")
    parts = [_predicate(child, scope, depth + 1) for child in element.children(*_TAGS)]
    if not parts:
        raise element.error("has no predicates")
    if operator in ("and", "or"):
        parts = [part for part in parts if part is not (operator == "and")] or [operator == "and"]
    tests = [part for part in parts if isinstance(part, InputTest)]
    if len(tests) == len(parts) and len({test.input for test in tests}) == 1:
        return reduce(lambda left, right: _merged(operator, left, right), tests)
    return parts[0] if len(parts) == 1 else Compound(operator, tuple(parts))


def _test(element: Element, field: TestedField, gathered: Gathered) -> InputTest:
    seen, name = field.seen_as, field.input.name
    if element.tag == "SimpleSetPredicate":
        operator = refuse_other(element, "booleanOperator", "isIn", "isNotIn")
        texts = array_items(element.required_child("Array"))
    else:
        operator = element.required("operator")
        if operator in ("isMissing", "isNotMissing"):
            missing = field.missing if operator == "isMissing" else ~field.missing
            return InputTest(name, missing, ~missing, NOTHING)
        texts = [element.required("value")]
    is_exact = field.is_widened and seen.kind is Kind.FLOAT32
    if sign := ORDERS.get(operator):
        code = code_in(element, texts[0], seen)
        if seen.kind in (Kind.CATEGORY, Kind.BOOLEAN) or code != code:
            raise element.error(f"puts the values of {shown(name)} in order, and the file gives them none")
        inclusive = sign in ("<=", ">")
        if is_exact and to_float32(code) != code:
            inclusive = to_float32(code) < code
        values = up_to(seen, code, inclusive=inclusive)
        if seen is field.input and seen.kind.is_floating and values.edges and not is_exact:
            below, above = (
                Compare(name, "<=" if inclusive else "<", code),
                Compare(name, ">" if inclusive else ">=", code),
            )
            gathered.cuts.setdefault((name, values.edges[0]), (below, above))
        values = values if sign[0] == "<" else KNOWN - values - unseen(seen)
    else:
        if element.tag == "SimplePredicate":
            refuse_other(element, "operator", "equal", "notEqual")
        if is_exact:
            texts = [text for text in texts if to_float32(code := code_in(element, text, seen)) == code]
        values = among(element, texts, seen)
        values = values if operator in ("equal", "isIn") else KNOWN - values
    true = field.where(values)
    false = (~true).with_missing(False) if field.missing == MISSING else ~true - field.missing
    return InputTest(name, true, false, field.missing)


def _combined(operator: str, left: Truth, right: Truth) -> Truth:
    if operator == "surrogate":
        return right if left is None else left
    if operator != "xor" and (operator == "or") in (left, right):
        return operator == "or"
    if left is None or right is None:
        return None
    return left != right if operator == "xor" else left


def _merged(operator: str, left: InputTest, right: InputTest) -> InputTest:
    sides: dict[Truth, list[ValueSet]] = {True: [], False: [], None: []}
    for (one, values), (other, others) in product(left.sides(), right.sides()):
        sides[_combined(operator, one, other)].append(values & others)
    return InputTest(left.input, *map(union, sides.values()))


def truth_in(predicate: Predicate, region: Region) -> Truth | InputTest:
    """What it is throughout a region, or else the first test that parts the region."""
    if isinstance(predicate, bool):
        return predicate
    if isinstance(predicate, InputTest):
        values = region.get(predicate.input, ANYTHING)
        for throughout, side in predicate.sides():
            if both := side & values:
                return throughout if both == values else predicate
        return False
    operator, truths, open_test = predicate.operator, [], None
    for part in predicate.parts:
        truth = truth_in(part, region)
        if operator == "surrogate" and truth is not None:
            return truth
        if isinstance(truth, InputTest):
            open_test = open_test or truth
        elif operator in ("and", "or") and truth is (operator == "or"):
            return truth
        else:
            truths.append(truth)
    return open_test or reduce(lambda left, right: _combined(operator, left, right), truths)


def condition_of(predicate: Predicate, owner: Element, gathered: Gathered) -> Condition:
    """Where it is true."""
    budget = iter(range(_MOST_TESTS))

    def where(part: Predicate, truth: bool, *, negated: bool = False) -> Condition:
        """Where it has this truth, or with `negated` has not."""
        if next(budget, None) is None:
            raise owner.error(f"comes to more than {_MOST_TESTS:,} tests, which is the limit")
        if isinstance(part, bool):
            return And(()) if (part is truth) != negated else Or(())
        if isinstance(part, InputTest):
            values = part.true if truth else part.false
            return gathered.condition(part.input, ~values if negated else values)
        every, some = (Or, And) if negated else (And, Or)
        if part.operator in ("and", "or"):
            parts = [where(one, truth, negated=negated) for one in part.parts]
            return joined(every if (part.operator == "and") == truth else some, parts)
        half = len(part.parts) // 2
        left, right = (
            parts[0] if len(parts) == 1 else Compound(part.operator, parts)
            for parts in (part.parts[:half], part.parts[half:])
        )
        if part.operator == "xor":
            ways = [[(left, first, False), (right, first != truth, False)] for first in (True, False)]
        else:
            ways = [[(left, truth, False)], [(left, not truth, True), (right, truth, False)]]
        return joined(
            some, [joined(every, [where(p, t, negated=n != negated) for p, t, n in way]) for way in ways]
        )

    return where(predicate, True)


def joined(kind: type[And] | type[Or], parts: list[Condition]) -> Condition:
    flat = [one for part in parts for one in (part.parts if isinstance(part, kind) else (part,))]
    deciding = Or(()) if kind is And else And(())
    if deciding in flat:
        return deciding
    return flat[0] if len(flat) == 1 else kind(tuple(flat))
