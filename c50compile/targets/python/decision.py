"""The body of the function that makes the decision."""

from c50compile.plan.plan import Plan
from c50compile.plan.routes import Outcome
from c50compile.plan.rules import FirstMatch
from c50compile.targets.python.conditions import PythonConditions
from c50compile.targets.python.reading import RowReading
from c50compile.targets.python.syntax import INDENT, literal, statement

FIRST_BAND = 3  # In a result, after the answer, the probabilities and the reason.


def decision_lines(plan: Plan, reading: RowReading, conditions: PythonConditions) -> list[str]:
    if (decision := plan.decision) is None:
        return []
    count = len(plan.schema.inputs)
    opening = list(reading.reading_only(at for at in decision.tested if at < count))
    opening += [
        f"{reading.names[at]} = result[{FIRST_BAND + at - count}]" for at in decision.tested if at >= count
    ]

    def returning(outcome: Outcome, name: str) -> str:
        answer = literal(decision.schema.target.classes[int(outcome.answer)])
        return f"return {answer}, {literal(outcome.reason or name)}"

    lines = [INDENT + line for line in opening]
    for stage in decision.stages:
        assert isinstance(stage, FirstMatch)
        for rule in stage.rules:
            lines += [*conditions.opening(rule.predicate), INDENT * 2 + returning(rule.outcome, rule.name)]
    assert isinstance(decision.last, Outcome)
    return [*lines, INDENT + returning(decision.last, "default")]


def band_lines(plan: Plan) -> list[str]:
    """For `_band`: each score's position, its cuts, and the names of the stretches between them."""
    return statement("_BANDS: Any = ", tuple((b.label or 0, b.edges, b.input.levels) for b in plan.bands))
