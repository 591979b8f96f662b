"""Finding columns by name."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence

from c50compile.data.conventions import NAME_SPACING
from c50compile.support.errors import C50Error, suggestion
from c50compile.support.phrasing import listed, shown


def folded(name: str) -> str:
    """What is left of a name when its case and spacing are set aside."""
    return NAME_SPACING.sub("", unicodedata.normalize("NFKC", name)).casefold()


def find_columns(
    wanted: Sequence[str], names: Sequence[str], source: str, reserved: Collection[str] = ()
) -> list[int]:
    """The position of each wanted column: the one with its name, or else the one that nearly has it.

    A column with a `reserved` name is not a near match for any other.
    """
    exact: dict[str, list[int]] = defaultdict(list)
    for position, name in enumerate(names):
        exact[name].append(position)
    absent = [name for name in dict.fromkeys(wanted) if name not in exact]
    if absent:
        exact.update(_near_matches(absent, {*wanted, *reserved}, names, source))
    for name in wanted:
        if len(exact[name]) > 1:
            columns = listed([str(position + 1) for position in exact[name]])
            raise C50Error(
                f"{source} has the column {shown(name)} more than once ({columns}); rename the others"
            )
    return [exact[name][0] for name in wanted]


def _near_matches(
    absent: list[str], wanted: set[str], names: Sequence[str], source: str
) -> dict[str, list[int]]:
    free: dict[str, list[int]] = defaultdict(list)
    for position, name in enumerate(names):
        if name not in wanted:
            free[folded(name)].append(position)
    matches = {name: free.pop(folded(name), []) for name in absent}
    if lost := [name for name, positions in matches.items() if not positions]:
        others = [names[position] for positions in free.values() for position in positions]
        advice = suggestion(lost[0], filter(str.isprintable, others))
        also = f" (nor {listed([shown(name) for name in lost[1:]])})" if lost[1:] else ""
        known = f"; its columns are {listed([shown(name) for name in names], 10)}" if names else ""
        raise C50Error(f"{source} has no column {shown(lost[0])}{also}{advice or known}")
    return matches
