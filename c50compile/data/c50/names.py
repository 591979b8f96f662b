"""The .names file: the classes, and the attributes in the order of the data's columns."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

from c50compile.data.c50.items import Item, ItemReader, beside, number_in, read_bytes
from c50compile.support import limits
from c50compile.support.errors import C50Error, suggestion
from c50compile.support.phrasing import shown

Form = Literal[
    "continuous", "listed", "ordered", "discrete", "date", "time", "timestamp", "ignore", "label", "formula"
]

_KEYWORDS: dict[str, Form] = {
    form: form for form in ("continuous", "date", "time", "timestamp", "ignore", "label")
}
_DISCRETE = re.compile(r"discrete ?[0-9]+")
_ORDERED = "[ordered]"
_SELECTIONS = ("attributes excluded", "attributes included")
_WEIGHT = "case weight"
_R_HEADING = b"| Generated using R"
_R_ESCAPE = re.compile(r"\\([:;|])")


@dataclass(frozen=True)
class Attribute:
    name: str
    form: Form
    values: tuple[str, ...] = ()  # Of a listed or ordered attribute.
    excluded: bool = False
    formula: str = ""

    @property
    def is_weight(self) -> bool:
        return self.name == _WEIGHT and self.form == "continuous"


@dataclass(frozen=True)
class NamesFile:
    file: str
    attributes: tuple[Attribute, ...]
    classes: tuple[str, ...]
    target: str | None  # The attribute that gives the class; None if the class is an extra, last value.
    thresholds: tuple[float, ...]  # Where a continuous target is cut into classes.
    from_r: bool

    @property
    def predictors(self) -> list[Attribute]:
        """The attributes that a model may test."""
        return [
            attribute
            for attribute in self.attributes
            if attribute.name != self.target
            and attribute.form not in ("ignore", "label")
            and not (attribute.excluded or attribute.is_weight)
        ]

    @property
    def class_column(self) -> str:
        """A name for the class that no other column has."""
        taken = {attribute.name for attribute in self.attributes} - {self.target}
        name = "class" if self.target is None else self.target
        if self.thresholds:
            name += " class"
        while name in taken:
            name += "_"
        return name

    def label(self, written: str) -> str:
        """A class as the user spelled it, before R escaped it twice."""
        return _R_ESCAPE.sub(r"\1", written) if self.from_r else written

    def column(self, written: str) -> str:
        """A column's name as the user spelled it."""
        if self.from_r and written.startswith("__Sample"):
            written = "sample" + written.removeprefix("__Sample")
        return self.label(written)


def read_names_beside(path: Path, encoding: str) -> NamesFile:
    names_path = beside(path, ".names")
    if not names_path.exists():
        raise C50Error(f"{path} cannot be read without {names_path.name}; put that file in the same folder")
    return parse_names(read_bytes(names_path, limits.MAX_MODEL_BYTES), str(names_path), encoding)


def parse_names(content: bytes, file: str, encoding: str) -> NamesFile:
    reader = ItemReader(content, file, encoding)
    first = reader.items("a class")
    cuts = reader.items("a threshold") if len(first) == 1 and first[0].mark == ":" else []
    attributes = _attributes(reader)

    target, thresholds = None, _thresholds(reader, cuts, first[0])
    if len(first) > 1:
        classes = _values(reader, first)
    else:
        target = first[0].text
        classes = _target_classes(reader, first[0], attributes, thresholds)
    if len(classes) > limits.MAX_CLASSES:
        raise reader.error(f"there are more than {limits.MAX_CLASSES:,} classes", first[0].line)

    names = NamesFile(
        file, tuple(attributes.values()), classes, target, thresholds, content.startswith(_R_HEADING)
    )
    if len(set(map(names.column, attributes))) < len(attributes) or (
        len(set(map(names.label, classes))) < len(classes)
    ):
        raise reader.error("two names differ only in R's escapes; rename one and train again", first[0].line)
    return names


def _attributes(reader: ItemReader) -> dict[str, Attribute]:
    attributes: dict[str, Attribute] = {}
    while reader.has_more():
        name = reader.item("an attribute's name")
        if name.mark != ":":
            raise reader.error(f'a colon must follow {shown(name.text)}, as in "age: continuous."', name.line)
        if name.text in _SELECTIONS:
            attributes = _selected(reader, attributes, keep=name.text.endswith("included"))
        elif name.text in attributes:
            raise reader.error(f"the attribute {shown(name.text)} is declared twice", name.line)
        elif len(attributes) > limits.MAX_INPUTS:
            raise reader.error(f"there are more than {limits.MAX_INPUTS:,} attributes", name.line)
        else:
            attributes[name.text] = _attribute(reader, name.text)
    return attributes


def _attribute(reader: ItemReader, name: str) -> Attribute:
    if (formula := reader.formula()) is not None:
        return Attribute(name, "formula", formula=formula)
    items = reader.items(f"the type or a value of {shown(name)}")
    word = items[0].text
    if len(items) > 1 or items[0].mark == ":":
        return Attribute(name, "ordered" if word.startswith(_ORDERED) else "listed", _values(reader, items))
    if _DISCRETE.fullmatch(word):
        return Attribute(name, "discrete")
    if word not in _KEYWORDS:
        raise reader.error(
            f"{shown(word)} is no type, and a list needs two values or more{suggestion(word, _KEYWORDS)}",
            items[0].line,
        )
    return Attribute(name, _KEYWORDS[word])


def _values(reader: ItemReader, items: list[Item]) -> tuple[str, ...]:
    if items[-1].mark == ":":
        raise reader.error(
            f"a colon follows the value {shown(items[-1].text)}; end the list with a period, "
            "or write \\: for a colon that is part of the value",
            items[-1].line,
        )
    if len(items) > limits.MAX_LEVELS:
        raise reader.error(f"this list has more than {limits.MAX_LEVELS:,} values", items[0].line)
    first = items[0].text.removeprefix(_ORDERED).lstrip(" ")
    if not first:
        raise reader.error(f"a value must follow {_ORDERED}", items[0].line)
    values = {first: None}
    for item in items[1:]:
        if item.text in values:
            raise reader.error(f"the value {shown(item.text)} is listed twice", item.line)
        values[item.text] = None
    return tuple(values)


def _selected(reader: ItemReader, attributes: dict[str, Attribute], *, keep: bool) -> dict[str, Attribute]:
    listed = {_declared(reader, item, attributes).name for item in reader.items("an attribute's name")}
    return {name: replace(a, excluded=(name in listed) != keep) for name, a in attributes.items()}


def _declared(reader: ItemReader, name: Item, attributes: dict[str, Attribute]) -> Attribute:
    if name.text not in attributes:
        hint = suggestion(name.text, attributes) or "; is the file cut off?"
        raise reader.error(f"no attribute {shown(name.text)} is declared{hint}", name.line)
    return attributes[name.text]


def _thresholds(reader: ItemReader, cuts: list[Item], first: Item) -> tuple[float, ...]:
    thresholds = tuple(number for cut in cuts if (number := number_in(cut.text)) is not None)
    if len(thresholds) < len(cuts) or any(low >= high for low, high in pairwise(thresholds)):
        raise reader.error(
            "the first entry must list the classes, name the attribute that holds them, "
            'or cut a continuous one at rising numbers, as in "age: 30, 50."',
            first.line,
        )
    return thresholds


def _target_classes(
    reader: ItemReader, name: Item, attributes: dict[str, Attribute], thresholds: tuple[float, ...]
) -> tuple[str, ...]:
    attribute = _declared(reader, name, attributes)
    if thresholds and attribute.form in ("continuous", "formula"):
        cuts = [f"{threshold:g}" for threshold in thresholds]
        between = [f"{low} < {name.text} <= {high}" for low, high in pairwise(cuts)]
        return (f"{name.text} <= {cuts[0]}", *between, f"{name.text} > {cuts[-1]}")
    if attribute.form == "formula":
        return ("t", "f")
    if thresholds or not attribute.values:
        raise reader.error(
            f"the target {shown(name.text)} must either list its values, "
            'or be continuous and have thresholds, as in "age: 30, 50."',
            name.line,
        )
    return attribute.values
