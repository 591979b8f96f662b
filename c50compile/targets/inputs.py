"""How generated code is given its inputs."""

from c50compile.ir.schema import Input


def is_text(input: Input) -> bool:
    """Whether its values are text, as against numbers, which a category's levels can also be."""
    return input.kind.has_levels and not (input.levels and isinstance(input.levels[0], int))
