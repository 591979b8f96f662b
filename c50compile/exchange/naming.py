"""Names that an import or an export has to choose."""

from collections.abc import Container
from dataclasses import replace

from c50compile.ir.model import Definition
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option, shown


def unused_name(name: str, taken: Container[object]) -> str:
    while name in taken:
        name += "_"
    return name


def with_target_named(model: Definition, name: str) -> Definition:
    if name in model.schema.positions:
        raise C50Error(
            f"an input is named {shown(name)}; give the target another name, as with {option('target', 'y')}"
        )
    return replace(model, schema=replace(model.schema, target=replace(model.schema.target, name=name)))
