"""Lowering `decide`: its tests of scores become tests of bands."""

from dataclasses import replace
from itertools import pairwise

from c50compile.ir.arithmetic import score_cut
from c50compile.ir.conditions import And, Atom, Between, Compare, Condition, In, Or, atoms
from c50compile.ir.model import Definition, score_inputs
from c50compile.ir.schema import Input, Kind, level_text
from c50compile.plan.bands import Bands

_Cut = tuple[float, bool]  # A constant, and whether a score equal to it belongs below the cut.


def banded(model: Definition) -> tuple[Definition, tuple[Bands, ...]]:
    """The decision as a model that is given a level for each score that it tests; and those scores' bands."""
    decision = model.decision_model
    assert decision is not None
    (ruleset,), classes = decision.stages, model.schema.target.classes
    tests = [atom for rule in ruleset.rules for atom in atoms(rule.condition)]
    by_score: dict[str, Bands] = {}
    taken = {input.name.casefold() for input in model.schema.inputs}
    for label, score in enumerate(score_inputs(model.schema)):
        cuts = sorted({cut for atom in tests if atom.input == score.name for cut in _cuts(atom) if cut})
        if not cuts:
            continue
        name = f"{level_text(classes[label])}_band" if label < len(classes) else "score_band"
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        cuts.sort(key=_edge)
        input = Input(name, Kind.ORDERED, _level_names(cuts))
        by_score[score.name] = Bands(label if label < len(classes) else None, tuple(map(_edge, cuts)), input)
    rules = tuple(replace(rule, condition=_by_bands(rule.condition, by_score)) for rule in ruleset.rules)
    inputs = (*model.underived.schema.inputs, *(bands.input for bands in by_score.values()))
    schema = replace(decision.schema, inputs=inputs)
    return Definition(schema, replace(ruleset, rules=rules)), tuple(by_score.values())


def _cuts(atom: Atom) -> tuple[_Cut | None, _Cut | None]:
    """What a score must be above, and below, for the test to hold."""
    match atom:
        case Compare(_, ">" | ">=" as sign, float(constant) | int(constant)):
            return (constant, sign == ">"), None
        case Compare(_, "<" | "<=" as sign, float(constant) | int(constant)):
            return None, (constant, sign == "<=")
        case Between(_, float(low) | int(low), float(high) | int(high), includes_low, includes_high):
            return (low, not includes_low), (high, includes_high)
    raise AssertionError(f"a score cannot be tested by {atom}")


def _edge(cut: _Cut) -> float:
    return score_cut(cut[0], belongs_below=cut[1])


def _level_names(cuts: list[_Cut]) -> tuple[str, ...]:
    names = []
    for low, high in pairwise([None, *cuts, None]):
        above = low and f"{'over' if low[1] else 'from'} {_number(low[0])}"
        below = high and f"{'up to' if high[1] else 'under'} {_number(high[0])}"
        names.append(", ".join(filter(None, (above, below))))
    return tuple(names)


def _number(constant: float) -> str:
    return repr(float(constant)).removesuffix(".0")


def _by_bands(condition: Condition, by_score: dict[str, Bands]) -> Condition:
    if isinstance(condition, And | Or):
        return replace(condition, parts=tuple(_by_bands(part, by_score) for part in condition.parts))
    if (bands := by_score.get(condition.input)) is None:
        return condition
    low, high = _cuts(condition)
    first = bands.level(_edge(low)) + 1 if low else 0
    last = bands.level(_edge(high)) if high else len(bands.edges)
    return In(bands.input.name, bands.input.levels[first : last + 1])
