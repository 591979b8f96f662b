"""From conditions as written to checks of value sets."""

from c50compile.ir.conditions import And, Condition, Or
from c50compile.ir.schema import Schema
from c50compile.ir.values import ANYTHING, ValueSet, union, values_of
from c50compile.plan.rules import AllOf, AnyOf, Check

_ALWAYS = AllOf(())


def predicate_of(condition: Condition, schema: Schema) -> AllOf | None:
    """None if the condition can be seen never to hold."""
    if isinstance(condition, And):
        return _all_of([predicate_of(part, schema) for part in condition.parts])
    if isinstance(condition, Or):
        return _any_of([predicate_of(part, schema) for part in condition.parts])
    values = values_of(condition, schema[condition.input])
    return _checking({schema.positions[condition.input]: values}, [])


def _checking(sets: dict[int, ValueSet], alternatives: list[AnyOf]) -> AllOf | None:
    if not all(sets.values()):
        return None
    return AllOf(
        (*(Check(input, values) for input, values in sets.items() if values != ANYTHING), *alternatives)
    )


def _all_of(predicates: list[AllOf | None]) -> AllOf | None:
    sets: dict[int, ValueSet] = {}
    alternatives = []
    for predicate in predicates:
        if predicate is None:
            return None
        for part in predicate.parts:
            if isinstance(part, Check):
                sets[part.input] = sets.get(part.input, ANYTHING) & part.values
            else:
                alternatives.append(part)
    return _checking(sets, alternatives)


def _any_of(predicates: list[AllOf | None]) -> AllOf | None:
    sets: dict[int, list[ValueSet]] = {}
    compound = []
    for predicate in predicates:
        match predicate:
            case AllOf((Check(input, values),)):
                sets.setdefault(input, []).append(values)
            case AllOf():
                compound.append(predicate)
    single = (_checking({input: union(alike)}, []) for input, alike in sets.items())
    options = [option for option in single if option is not None] + compound
    if _ALWAYS in options:
        return _ALWAYS
    if len(options) > 1:
        return AllOf((AnyOf(tuple(options)),))
    return options[0] if options else None
