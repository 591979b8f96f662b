"""Inputs that no test uses."""

from dataclasses import replace

from c50compile.ir.model import Definition
from c50compile.ir.size import tests_by_input


def without_untested_levels(model: Definition) -> Definition:
    """The levels of such an input may be personal data, and decide nothing.

    Its declaration stays, so that an array keeps its width and `refit --grow` can use the column.
    """
    tested = tests_by_input(model)
    inputs = tuple(one if one.name in tested else replace(one, levels=()) for one in model.schema.inputs)
    return replace(model, schema=replace(model.schema, inputs=inputs))
