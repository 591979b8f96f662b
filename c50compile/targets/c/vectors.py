"""Rows for the self-test: values at and beside the cuts, steered towards many leaves and rules."""

import math
import random
import struct
from collections.abc import Iterator

import numpy as np

from c50compile.data.derived import with_derived
from c50compile.data.table import Table
from c50compile.ir.floats import float32_above, float32_at_most, to_float32
from c50compile.ir.values import ANYTHING, ValueSet
from c50compile.plan.plan import Plan
from c50compile.plan.rules import checks
from c50compile.scoring.scorer import Scorer
from c50compile.targets.c.interface import Field, Interface
from c50compile.targets.c.spelling import signed, unsigned
from c50compile.targets.c.storage import Storage

COUNT = 32
_MISSING_CHANCE = 0.1
_OPERAND_EDGES = (-3.0, 0.0, 7.0, 100.0)  # For an input that is only derived from.
_NOISE = 1e-12  # Of the largest answer: what is left where a mean's terms cancel.


def vectors(plan: Plan, interface: Interface) -> tuple[list[list[str]], float]:
    """Each row's tested inputs and expected outputs, as C; and how far off a regression's zero may be."""
    chance = random.Random(0)
    choices = {f.position: _choices(f, plan.edges.get(f.position, _OPERAND_EDGES)) for f in interface.given}
    codes = np.full((len(plan.schema.given), COUNT), math.nan)
    for row in range(COUNT):
        wanted: dict[int, ValueSet] = {}
        for position, values in _steering(plan, chance):
            wanted[position] = wanted.get(position, ANYTHING) & values
        for position, known in choices.items():
            allowed = wanted.get(position, ANYTHING)
            fitting = [code for code in known if allowed.has(code)]
            can_be_missing = interface.fields[position].holding.takes_missing
            fitting = fitting if fitting or can_be_missing else known
            if fitting and not (can_be_missing and allowed.has_missing and chance.random() < _MISSING_CHANCE):
                codes[position, row] = chance.choice((fitting[0], fitting[-1], chance.choice(fitting)))
    columns = with_derived(plan.schema.inputs, tuple(codes), COUNT)
    scores = Scorer(plan).score(Table(plan.schema.inputs, columns, COUNT))
    answers, probabilities, reasons = scores.answers, scores.probabilities, scores.reasons
    rows = []
    for row, answer in enumerate(answers.tolist()):
        cells = [_cell(interface.fields[position], float(codes[position, row])) for position in choices]
        cells.append(interface.classes[answer] if interface.classes else _bits(answer, interface.result_type))
        if reasons is not None:
            cells.append(interface.reasons[plan.reasons[reasons[row]]])
        if probabilities is not None:
            cells.append(f"{probabilities[row, answer]:.8f}f")
        if scores.decisions is not None:
            cells.append(interface.decisions[scores.decisions[row]])
        rows.append(cells)
    return rows, _NOISE * float(np.abs(answers).max())


def _steering(plan: Plan, chance: random.Random) -> Iterator[tuple[int, ValueSet]]:
    """The tests of one rule, or on one path of one tree."""
    rules = [rule for ruleset in plan.rulesets for rule in ruleset.rules]
    if rules and (not plan.trees or chance.random() < 0.5):
        yield from ((check.input, check.values) for check in checks(chance.choice(rules).predicate))
    elif plan.trees:
        route = chance.choice(plan.trees).route
        step = route.root
        while step >= 0:
            node = route.nodes[step]
            weights = [
                1 + (route.sizes[branch.child] if branch.child >= 0 else 0) for branch in node.branches
            ]
            (branch,) = chance.choices(node.branches, weights)
            yield node.input, branch.values
            step = branch.child


def _choices(field: Field, edges: tuple[float, ...]) -> list[float]:
    """The codes on either side of each edge that the field can hold."""
    storage = field.storage
    if storage.is_discrete:
        return [float(code) for code in range(field.input.code_count)]
    if storage is Storage.DOUBLE:
        sides = [(edge, math.nextafter(edge, math.inf)) for edge in edges]
    elif storage is Storage.FLOAT:
        sides = [(cut, float32_above(cut)) for cut in map(float32_at_most, edges)]
    else:
        least, greatest = field.holding.limits
        cuts = (math.floor(edge) for edge in edges if least <= edge < greatest)
        sides = [(float(cut), float(cut + 1)) for cut in cuts]
    return [code for pair in sides for code in pair] or [0.0]


def _cell(field: Field, code: float) -> str:
    if field.storage.is_floating:
        return _bits(code, field.storage)
    if math.isnan(code):
        return field.missing
    return field.constants[int(code) + 1] if field.constants else signed(int(code))


def _bits(number: float, c_type: str) -> str:
    data = struct.pack(">d", number) if c_type == "double" else struct.pack(">f", to_float32(number))
    return unsigned(int.from_bytes(data))
