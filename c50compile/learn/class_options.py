"""Misclassification costs and class weights, from the forms in which users give them."""

import csv
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from c50compile.data.c50.costs import parse_costs
from c50compile.ir.model import Costs
from c50compile.ir.schema import Target, level_text
from c50compile.support.errors import C50Error, LocatedError, suggestion
from c50compile.support.files import note_read
from c50compile.support.limits import MAX_WEIGHT
from c50compile.support.phrasing import listed, option
from c50compile.support.progress import log

_Cell = tuple[int, int, float]  # Predicted class, true class, cost.

_PAIR_FORM = '"PREDICTED,TRUE:COST"'
_TRUTH_WORDS = ("true", "truth", "actual", "observed")


def costs_from(given: Any, target: Target) -> Costs | None:
    """Costs from a file, text such as `no,yes:5`, a mapping or a matrix. None if all mistakes cost 1."""
    size, classes = len(target.classes), _Classes(target, "costs")
    stated: dict[tuple[int, int], float] = {}
    for predicted, true, cost in _cells(given, classes):
        pair = (
            f'predicting "{level_text(target.classes[predicted])}" for "{level_text(target.classes[true])}"'
        )
        if predicted == true and cost:
            raise C50Error(f"{classes.option}: {pair} is right, so its cost must be 0, not {cost:g}")
        if stated.setdefault((predicted, true), cost) != cost:
            raise C50Error(f"{classes.option}: {pair} is given two different costs")
    costs = tuple(tuple(stated.get((p, t), float(p != t)) for t in range(size)) for p in range(size))
    if not any(map(any, costs)):
        raise C50Error(f"{classes.option}: every mistake costs 0, so there is nothing to learn")
    return None if all(cost == (p != t) for (p, t), cost in stated.items()) else costs


def class_weights_from(given: Any, target: Target) -> tuple[float, ...]:
    """Weights by class, from text such as `yes:5`, a mapping, or one number for each class."""
    classes = _Classes(target, "class_weights")
    if hasattr(given, "items"):  # A mapping, or a pandas Series: its order is not that of the classes.
        pairs = list(given.items())
    elif texts := _as_texts(given):
        pairs = [pair for text in texts for pair in _weight_pairs(text, classes)]
    else:
        pairs = list(zip(target.classes, classes.one_each(given), strict=True))
    stated: dict[int, float] = {}
    for label, text in pairs:
        weight = classes.number(text)
        if weight == 0:
            raise C50Error(f'{classes.option}: the weight of "{label}" must be above 0')
        if stated.setdefault(classes.position(label), weight) != weight:
            raise C50Error(f'{classes.option}: "{label}" is given two different weights')
    return tuple(stated.get(position, 1.0) for position in range(len(target.classes)))


def class_position(target: Target, name: str, label: object) -> int | None:
    """Of the class that the option `name` names, if it is given."""
    if label is None:
        return None
    if target.is_regression:
        raise C50Error(f'{option(name)} names a class, and "{target.name}" is a quantity; leave it out')
    return _Classes(target, name).position(label)


class _Classes:
    """Finds the target's classes by their spelling, and words an option's errors."""

    def __init__(self, target: Target, name: str) -> None:
        self.option, self.target = option(name), target
        self.positions = {level_text(label): position for position, label in enumerate(target.classes)}

    def find(self, label: Any) -> int | None:
        if not isinstance(label, str):
            return self.target.classes.index(label) if label in self.target.classes else self.find(str(label))
        if isinstance(self.target.classes[0], bool):
            label = label.lower()
        spellings = (label, label.strip(), label.strip().strip("\"'"))
        return next((self.positions[text] for text in spellings if text in self.positions), None)

    def position(self, label: Any) -> int:
        position = self.find(label)
        if position is None:
            text = str(label).strip()
            hint = suggestion(text, self.positions) or f"; it has {listed(list(self.positions), 12)}"
            raise C50Error(f'{self.option}: "{text}" is not a class of {self.target.name}{hint}')
        return position

    def number(self, given: Any) -> float:
        try:
            number = float(given)
        except (TypeError, ValueError):
            number = math.nan
        if not 0 <= number <= MAX_WEIGHT:
            raise C50Error(f'{self.option}: "{str(given).strip()}" is not a number from 0 to {MAX_WEIGHT:g}')
        return number

    def one_each(self, given: Any) -> list[Any]:
        items = list(given) if isinstance(given, Iterable) else []
        if len(items) != len(self.positions):
            raise C50Error(f"{self.option} needs one entry for each of the {len(self.positions)} classes")
        return items


def _as_texts(given: Any) -> list[str]:
    """The text, or the texts of a repeated option; nothing if it is something else."""
    items = given if isinstance(given, list | tuple) else [given]
    return [os.fspath(item) for item in items] if all(isinstance(i, str | Path) for i in items) else []


def _entries(text: str, classes: _Classes) -> list[str]:
    """Cut after each number, so that labels may hold commas and semicolons."""
    marks = ";\n" if re.search("[:=]", "".join(classes.positions)) else ";,\n"
    entries = re.sub(rf"([:=]\s*[-+.\deE]+)\s*(?:[{marks}]\s*|$)", "\\1\0", text).split("\0")
    return [entry for entry in entries if entry.strip()]


def _weight_pairs(text: str, classes: _Classes) -> Iterator[tuple[str, str]]:
    for entry in _entries(text, classes) or [text]:
        if not (match := re.fullmatch(r"(.+)[:=]([^:=]+)", entry)):
            raise C50Error(f'{classes.option}: write "CLASS:WEIGHT" or "balanced", not "{entry}"')
        yield match[1], match[2]


def _cells(given: Any, classes: _Classes) -> Iterator[_Cell]:
    if hasattr(given, "to_dict") and hasattr(given, "index"):  # A pandas frame or series, with its labels.
        given = given.T.to_dict()
    if isinstance(given, Mapping):
        for key, value in given.items():
            if isinstance(value, Mapping):
                yield from (
                    (classes.position(key), classes.position(t), classes.number(c)) for t, c in value.items()
                )
            elif isinstance(key, tuple) and len(key) == 2:
                yield classes.position(key[0]), classes.position(key[1]), classes.number(value)
            else:
                raise C50Error(f"costs: a key must be a pair (predicted, true), not {key!r}")
    elif texts := _as_texts(given):
        for text in texts:
            if os.path.exists(text) and not os.path.isdir(text):
                yield from _file_cells(Path(text), classes)
            elif "," in text:
                yield from (_pair_cell(entry, classes) for entry in _entries(text, classes))
            else:
                raise C50Error(f'{classes.option}: "{text}" is neither a file nor of the form {_PAIR_FORM}')
    else:
        for predicted, row in enumerate(classes.one_each(given)):
            yield from ((predicted, t, classes.number(cost)) for t, cost in enumerate(classes.one_each(row)))


def _pair_cell(entry: str, classes: _Classes) -> _Cell:
    match = re.fullmatch(r"(.+,.+)[:=]([^:=]+)", entry)
    if not match:
        raise C50Error(f'{classes.option}: write {_PAIR_FORM}, not "{entry.strip()}"')
    labels = match[1]
    halves = [(labels[:at], labels[at + 1 :]) for at, character in enumerate(labels) if character == ","]
    predicted, true = next((pair for pair in halves if None not in map(classes.find, pair)), halves[0])
    return classes.position(predicted), classes.position(true), classes.number(match[2])


def _file_cells(path: Path, classes: _Classes) -> Iterator[_Cell]:
    note_read(path)
    content = path.read_bytes()
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise C50Error(f"{path} is not UTF-8 text; save it as UTF-8") from None
    first_line = next((line for line in re.sub(r"\|.*", "", text).splitlines() if line.strip()), "")
    if path.suffix.lower() == ".costs" or re.fullmatch(r".+,.+:\s*[-+.\deE]+\s*", first_line):
        costs = parse_costs(content, str(path), list(classes.positions)) or ()
        return ((p, t, cost) for p, row in enumerate(costs) for t, cost in enumerate(row))
    return _matrix_cells(text, path, classes)


def _matrix_cells(text: str, path: Path, classes: _Classes) -> Iterator[_Cell]:
    """Rows are predictions and columns the truth, unless the corner cell begins with `true`."""
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip(" ,;\t")]
    if len(lines) < 2:
        raise C50Error(f"{path} holds no costs: it needs a header of classes, and a row for each class")
    delimiter, size = max(",;\t", key=lines[0][1].count), len(classes.positions)

    def cells(line: str) -> list[str]:
        return next(csv.reader([line.rstrip(f" {delimiter}")], delimiter=delimiter, skipinitialspace=True))

    number, rows = lines[0][0], set()
    try:
        header = cells(lines[0][1])
        corner = header[0] if len(header) > size or classes.find(header[0]) is None else None
        across = [classes.position(label) for label in header[corner is not None :]]
        if len(set(across)) < size:
            raise C50Error(f"the first line must be a header that names all {size} classes")
        rows_are_truth = (corner or "").strip().lower().startswith(_TRUTH_WORDS)
        for number, line in lines[1:]:  # noqa: B007
            label, *costs = cells(line)
            rows.add(down := classes.position(label))
            if len(costs) > len(across):
                raise C50Error(f"expected a class and then {len(across)} costs")
            for column, cost in zip(across, costs + [""] * len(across), strict=False):
                if cost.strip() or column != down:
                    amount = classes.number(cost.replace(",", ".") if delimiter == ";" else cost)
                    yield (column, down, amount) if rows_are_truth else (down, column, amount)
        if len(rows) < size:
            raise C50Error(f"there must be a row for each of the {size} classes")
    except (C50Error, csv.Error) as error:
        raise LocatedError(str(error).removeprefix(f"{classes.option}: "), str(path), number) from None
    sides = ("true class", "prediction") if rows_are_truth else ("prediction", "true class")
    log.info("%s: each row is read as a %s, and each column as a %s", path, *sides)
