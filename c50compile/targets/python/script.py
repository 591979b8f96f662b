"""The constants with which the module, run as a script, reads and writes CSV as `predict` does."""

from c50compile.data import conventions
from c50compile.plan.plan import Plan
from c50compile.targets.python.syntax import bracketed, literal, statement

_PATTERNS = {
    "_EITHER_WAY": conventions.EITHER_WAY,
    "_SPACING": conventions.NAME_SPACING.pattern,
    "_NEEDS_QUOTES": conventions.NEEDS_QUOTES.pattern,
    "_FORMULA": conventions.FORMULA.pattern,
    "_HARMLESS": conventions.HARMLESS.pattern,
}


def script_constants(plan: Plan) -> list[str]:
    lines = ["_LEVELS: dict[int, tuple[str, ...]] = {"]
    for at, input in enumerate(plan.schema.inputs):
        if input.is_text:
            lines += statement(f"{at}: ", input.levels, ",", 1)
    lines += ["}", *statement("_COLUMNS = ", tuple(plan.outputs.column_names(plan.schema)))]
    lines += bracketed("_GAPS = {", list(map(literal, sorted(conventions.GAP_WORDS))), "}")
    lines += statement("_TRUTHS = ", {word: bool(truth) for word, truth in conventions.TRUTHS.items()})
    return lines + [f"{name} = {literal(pattern)}" for name, pattern in _PATTERNS.items()]
