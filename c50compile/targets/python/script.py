"""The constants with which the module, run as a script, reads and writes CSV as `predict` does."""

from collections.abc import Mapping, Sequence
from unicodedata import normalize

from c50compile.data import conventions
from c50compile.data.names import folded
from c50compile.ir.schema import Input, Kind, Level, Schema
from c50compile.targets.python.syntax import bracketed, literal, statement

_PATTERNS = {
    "_NEEDS_QUOTES": conventions.NEEDS_QUOTES.pattern,
    "_FORMULA": conventions.FORMULA.pattern,
    "_HARMLESS": conventions.HARMLESS.pattern,
}


def script_constants(schema: Schema, inputs: Sequence[Input], columns: Sequence[str]) -> list[str]:
    """`inputs` are the module's, and `columns` those that the script writes."""
    lines = statement("_COLUMNS = ", tuple(columns))
    lines += statement("_DECLARED = ", tuple(folded(input.name) for input in schema.given))
    if texts := {at: input.levels for at, input in enumerate(inputs) if input.is_text}:
        lines.append("_LEVELS: dict[int, set[str]] = {")
        for at, levels in texts.items():
            lines += (
                bracketed(f"{at}: {{", list(map(literal, levels)), "},", 1)
                if levels
                else [f"    {at}: set(),"]
            )
        lines += ["}", *statement("_RESPELLED: dict[tuple[int, str], str] = ", _respelled(texts))]
        lines.append("_WARNED: set[int] = set()")
    if booleans := _places(inputs, Kind.BOOLEAN):
        lines += statement("_BOOLEANS = ", booleans)
        lines += statement("_TRUTHS = ", {word: bool(truth) for word, truth in conventions.TRUTHS.items()})
    if moments := _places(inputs, Kind.DATE, Kind.TIMESTAMP):
        lines += statement("_MOMENTS = ", moments)
    marks = {
        at: input.decimal or "" for at, input in enumerate(inputs) if input.decimal != "." and at not in texts
    }
    lines.append('# The inputs whose decimal mark in training was not a point; "" if it is unknown.')
    lines += statement("_DECIMAL_MARKS: dict[int, str] = ", marks)
    lines += bracketed("_MISSING_WORDS = {", list(map(literal, sorted(conventions.MISSING_WORDS))), "}")
    return lines + [f"{name} = {literal(pattern)}" for name, pattern in _PATTERNS.items()]


def _respelled(texts: Mapping[int, Sequence[Level]]) -> dict[tuple[int, str], Level]:
    """The levels that a cell cannot spell exactly, since it loses the spaces round it."""
    respelled: dict[tuple[int, str], Level] = {}
    for at, levels in texts.items():
        known = set(levels)
        typed = ((normalize("NFC", str(level).strip()), level) for level in reversed(levels))
        respelled |= {(at, text): level for text, level in typed if text and text not in known}
    return respelled


def _places(inputs: Sequence[Input], *kinds: Kind) -> tuple[int, ...]:
    return tuple(at for at, input in enumerate(inputs) if input.kind in kinds)
