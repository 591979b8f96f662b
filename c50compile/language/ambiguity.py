"""Numbers that their writer may have meant otherwise: `{1,000}` is a list of 1 and 0."""

import re
from collections.abc import Sequence
from itertools import pairwise

from c50compile.language.mistakes import Mistake
from c50compile.language.places import Word

_THOUSANDS = re.compile(r"[-+]?[0-9]{1,3},[0-9]{3}(?:\.[0-9]*)?")
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+(?:\.[0-9]{3})*,[0-9]+(?:[eE][-+]?[0-9]+)?")
_DOTTED_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}\.000")


def split_number(listed: Sequence[Word], *, may_be_fraction: bool = False) -> Mistake | None:
    """Two values of a list, with no space after their comma, that read as one number.

    A plain `1,2,3` passes. So does `0,1`, where a fraction could not stand.
    """
    tight = [(left, right) for left, right in pairwise(listed) if left.end + 1 == right.offset]
    has_spaced_commas = len(tight) < len(listed) - 1
    suggests_fractions = has_spaced_commas or (may_be_fraction and len(tight) == 1)
    for left, right in tight:
        text = f"{left},{right}"
        if _THOUSANDS.fullmatch(text):
            whole = left + right
        elif suggests_fractions and _DECIMAL_COMMA.fullmatch(text):
            whole = f"{left.replace('.', '')}.{right}"
        else:
            continue
        advice = f"write {whole} for one number, or put a space after the comma"
        return Mistake(left, f"{text} reads as two values, {left} and {right}; {advice}")
    return None


def dotted_thousands(integer: Word) -> Mistake | None:
    """`5.000`, which is five thousand in much of the world."""
    if not _DOTTED_THOUSANDS.fullmatch(integer):
        return None
    units = integer.removesuffix(".000")
    return Mistake(integer, f"{integer} reads as {units}; write {units} or {units}000")
