"""What is worth saying about a table that was read without fault."""

import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c50compile.ir.schema import Input, Level, Schema
from c50compile.support.errors import suggestion
from c50compile.support.phrasing import counted, listed, option, shown
from c50compile.support.progress import log

_MOST_NAMES = 200
_FEW_LEVELS, _MANY_LEVELS = 10, 20
_ROWS_PER_COMMON_LEVEL = 50
_GROUPS_NAMED = 5
_MOST_SUGGESTED_FROM = 1_000
_MOST_UNSEEN_KEPT = 1_000
_QUANTITY = re.compile(r"[-+]?\d[\d.,]* ?[^\d\s]{0,5}")
_LONG_CODE = re.compile(r"[-+]?\d{7,}")  # It may be a telephone's or an account's number.


def report_types(schema: Schema) -> None:
    if not log.isEnabledFor(logging.INFO):
        return
    by_kind = defaultdict(list)
    for input in schema.inputs:
        levels = f" ({counted(len(input.levels), 'level')})" if input.kind.has_levels else ""
        by_kind[input.kind].append(_name(input.name) + levels)
    for kind, names in by_kind.items():
        log.info(f"{kind}: {listed(names, _MOST_NAMES)}")
    classes = len(schema.target.classes)
    log.info(f"target: {_name(schema.target.name)} ({f'{classes:,} classes' if classes else 'a quantity'})")


def _name(name: str) -> str:
    return name if name.isidentifier() else shown(name)


def report_near_levels(input: Input, codes: NDArray[Any], place: Callable[[int], str]) -> None:
    """Rare levels may be names or addresses, so they are told by where they are, and not spelled out."""
    texts: Sequence[Any] = input.levels if input.levels and isinstance(input.levels[0], str) else ()
    if not texts or (keys := _plainest(texts)) is None or len(set(keys)) == len(texts):
        return
    alike = defaultdict(list)
    for code, key in enumerate(keys):
        alike[key].append(code)
    groups = [group[:3] for group in alike.values() if len(group) > 1]
    are_few = len(texts) <= _FEW_LEVELS or len(codes) >= _ROWS_PER_COMMON_LEVEL * len(texts)

    def named(code: int) -> str:
        rows = [] if are_few else np.flatnonzero(codes == code).tolist()
        return place(rows[0]) if len(rows) else shown(texts[code])

    examples = [" and ".join(map(named, group)) for group in groups[:_GROUPS_NAMED]]
    log.warning(
        f"{shown(input.name)} has levels that differ only in case, spacing or a last period, "
        f"and are kept apart: {listed(examples, total=len(groups))}"
    )


def report_quantities_read_as_text(inputs: Sequence[Input]) -> None:
    padded = []
    for input in inputs:
        texts: Sequence[Any] = input.levels if input.is_text else ()
        if not texts or not all(map(_QUANTITY.fullmatch, texts)):
            continue
        if any(text.isdigit() and text[0] == "0" and text != "0" for text in texts):
            padded.append(shown(input.name))
        elif len(texts) > _MANY_LEVELS and not _LONG_CODE.fullmatch(texts[-1]):
            log.warning(
                f"{shown(input.name)} is text such as {shown(texts[-1])}, and is read as a category; "
                "if it is a quantity, store it as plain numbers"
            )
    if padded:
        log.warning(
            f"read {listed(padded)} as {'categories' if padded[1:] else 'a category'}, since some digits "
            f"start with a zero; declare a quantity a number with {option('types')}"
        )


def _plainest(texts: Sequence[str]) -> list[str] | None:
    """Without case, spacing or a last period. None if that changes nothing."""
    joined = "\0".join(texts)
    if joined.count("\0") >= len(texts):
        joined = "\0".join([text.replace("\0", " ") for text in texts])
    folded = "".join(unicodedata.normalize("NFKC", joined).casefold().split())
    folded = folded.replace(".\0", "\0").removesuffix(".")
    return None if folded == joined else folded.split("\0")


class UnseenLevels:
    """Counts the values that a model was not trained on, over all the batches of a table."""

    def __init__(self) -> None:
        self._rows: Counter[Input] = Counter()
        self._values: dict[Input, Counter[Level]] = defaultdict(Counter)

    def add(self, input: Input, values: Sequence[Level | None], counts: Sequence[int]) -> None:
        known, kept = input.positions, self._values[input]
        unseen = [
            (v, n) for v, n in zip(values, counts, strict=True) if n and v is not None and v not in known
        ]
        self._rows[input] += sum(rows for _, rows in unseen)
        for value, rows in unseen:
            if value in kept or len(kept) < _MOST_UNSEEN_KEPT:
                kept[value] += rows

    def report(self) -> None:
        for input, rows in (+self._rows).items():
            values = [str(value) for value, _ in self._values[input].most_common()]
            examples = ", ".join(map(shown, values[:3])) + (", ..." if values[3:] else "")
            levels = [level for level in input.levels if isinstance(level, str) and level.isprintable()]
            advice = suggestion(values[0], levels) if len(levels) <= _MOST_SUGGESTED_FROM else ""
            log.warning(
                f"{shown(input.name)} has an unseen category in {counted(rows, 'row')}: {examples}{advice}"
            )
