"""Other tools' formats that a model can be written in. Each is written from the definition, not the plan."""

import importlib
from pathlib import Path
from typing import NamedTuple

from c50compile.ir.model import Definition


class Format(NamedTuple):
    title: str
    suffixes: tuple[str, ...]  # The first is the default.
    # A module in this folder with `write(model, file_name) -> str | bytes`, which raises C50Error,
    # saying what would work, if the format cannot keep the model's meaning.
    writer: str
    runner: str | None = None  # A module of `verify.formats` and its class, if an engine can run it.


FORMATS: dict[str, Format] = {
    "dmn": Format("DMN", (".dmn",), "tables.dmn_writing", "pydmnrules.DmnRunner"),
    "table": Format("a decision table", (".csv", ".xlsx"), "tables.sheet_writing"),
    "pmml": Format("PMML", (".pmml",), "pmml.writing", "jpmml.JpmmlRunner"),
}


def format_of(file: Path) -> str | None:
    return next((name for name, format in FORMATS.items() if file.suffix.lower() in format.suffixes), None)


def exported(model: Definition, format: str, file_name: str | None = None) -> str | bytes:
    writer = importlib.import_module(f"c50compile.exchange.{FORMATS[format].writer}")
    content: str | bytes = writer.write(model, file_name or f"model{FORMATS[format].suffixes[0]}")
    return content
