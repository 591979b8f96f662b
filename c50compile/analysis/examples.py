"""Example rows and boxes of rows, as they are written in findings."""

from collections.abc import Iterable, Mapping, Sequence

from c50compile.ir.conditions import Condition, all_of
from c50compile.ir.schema import Input, Row, Schema, Value
from c50compile.ir.values import ANYTHING
from c50compile.ir.wording import condition_for
from c50compile.language.spelling import name_text, value_text
from c50compile.regions.boxes import Box, example_row
from c50compile.regions.derived import RealRows

# By input name, with None for a missing value. Inputs left out do not matter.
Example = dict[str, Value | None]


class Sketch(Example):
    """Not known to be a row: it holds derived values or scores that none was found to give."""


def example_in(box: Box, schema: Schema) -> Example:
    """A real row if one is found."""
    if any(at >= len(schema.given) for at in box):
        if (row := RealRows(schema).within(box)) is not None:
            return example_of(row, schema.inputs, schema.with_operands(box))
        return Sketch(example_of(example_row(box, schema.inputs), schema.inputs, box))
    return example_of(example_row(box, schema.inputs), schema.inputs, box)


def example_of(row: Row, inputs: Sequence[Input], mattering: Iterable[int]) -> Example:
    return {inputs[position].name: row[position] for position in sorted(mattering)}


def example_text(example: Mapping[str, Value | None]) -> str:
    pairs = (
        f"{name_text(name)} is missing" if value is None else f"{name_text(name)} = {value_text(value)}"
        for name, value in example.items()
    )
    return ", ".join(pairs) or "any row"


def example_json(example: Mapping[str, Value | None]) -> dict[str, object]:
    """JSON has no dates or infinities, so those are text."""

    def plain(value: Value | None) -> object:
        is_plain = (
            value is None or isinstance(value, str | int) or (isinstance(value, float) and value - value == 0)
        )
        return value if is_plain or value is None else value_text(value)

    return {name: plain(value) for name, value in example.items()}


def box_condition(box: Box, inputs: Sequence[Input]) -> Condition:
    parts = [condition_for(values, inputs[at]) for at, values in box.items() if values != ANYTHING]
    return all_of(parts)
