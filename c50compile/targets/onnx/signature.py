"""What a graph takes and gives, and the metadata that says so."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from c50compile.ir.schema import Input, Kind, Level, Schema, Target
from c50compile.support.errors import C50Error

_LISTS = ("reasons", "decisions", "decision_reasons", "factors")
_UNITS = {
    Kind.BOOLEAN: "0 or 1",
    Kind.DATE: "days since 1970-01-01",
    Kind.TIMESTAMP: "microseconds since 1970-01-01 00:00",
}


def is_narrow(input: Input, numbers: str) -> bool:
    """Whether a float32 is to hold the input's values, or its codes."""
    if input.kind is Kind.TIMESTAMP:  # In a float32, the present is known only to two minutes.
        return False
    return numbers == "float32" or input.kind is Kind.FLOAT32 or input.is_text


def _unread(input: Input) -> Input:
    if not input.kind.has_levels:
        return input
    return Input(input.name, input.kind if input.is_text else Kind.NUMBER)


@dataclass(frozen=True)
class Signature:
    schema: Schema
    profile: str  # In "core" there is no text: levels, classes and reasons are positions in their lists.
    numbers: str
    matrix: str | None  # The name of the one [N, F] input, if the columns do not come one by one.
    outputs: Mapping[str, str]  # Names, by "label", "probabilities" and so on.
    # What the outputs other than the label can hold, under "reasons", "decisions" and so on.
    lists: Mapping[str, Sequence[Level]]
    tested: Sequence[int]  # The positions of the given inputs that the graph looks at.

    def choices(self, output: str) -> Sequence[Level]:
        """What an output holds one of; nothing if it holds numbers."""
        if output == "label":
            return self.schema.target.classes
        return self.lists.get("factors" if output.startswith("factor") else f"{output}s", ())

    @property
    def taken(self) -> Sequence[int]:
        """The positions of the inputs that it asks for. A matrix keeps a place for those that nothing tests,
        and a graph that tests nothing takes one input, to count its rows by."""
        return range(len(self.schema.given)) if self.matrix else self.tested or [0]

    @property
    def inputs(self) -> list[Input]:
        """Those that it asks for. The levels of one that nothing tests are left out."""
        tested = set(self.tested)
        return [
            self.schema.inputs[at] if at in tested else _unread(self.schema.inputs[at]) for at in self.taken
        ]

    @property
    def has_text(self) -> bool:
        return self.profile != "core"

    def dtype(self, input: Input) -> np.dtype[Any]:
        if input.is_text and self.has_text:
            return np.dtype(object)
        alike = self.schema.given if self.matrix else [input]
        return np.dtype(np.float32 if all(is_narrow(each, self.numbers) for each in alike) else np.float64)

    def description(self, input: Input) -> str:
        if not input.is_text:
            return f"{_UNITS.get(input.kind, 'a number')}; NaN if missing"
        if self.has_text:
            return "text; empty if missing"
        return "the position in its levels, from 0; any other number if unseen; NaN if missing"

    def metadata(self) -> dict[str, str]:
        inputs = [
            {"name": input.name, "type": input.kind}
            | ({"given_as": self.description(input)} if input.is_text or input.kind in _UNITS else {})
            | ({"levels": input.levels} if input.kind.has_levels else {})
            for input in self.inputs
        ]
        entries: dict[str, object] = {
            "target": self.schema.target.name,
            "classes": self.schema.target.classes,
            "inputs": inputs,
            "outputs": self.outputs,
            "options": {"profile": self.profile, "numbers": self.numbers, "matrix": self.matrix},
        }
        if not self.has_text:
            entries |= {key: choices for key, choices in self.lists.items() if choices}
        return {
            key: json.dumps(value, ensure_ascii=False, separators=(",", ":"))
            for key, value in entries.items()
        }

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> "Signature":
        try:
            listed = json.loads(metadata["inputs"])
            inputs = tuple(Input(i["name"], Kind(i["type"]), tuple(i.get("levels", ()))) for i in listed)
            target = Target(json.loads(metadata["target"]), tuple(json.loads(metadata["classes"])))
            return cls(
                Schema(target, inputs),
                outputs=json.loads(metadata["outputs"]),
                lists={key: json.loads(metadata[key]) for key in _LISTS if key in metadata},
                tested=range(len(inputs)),
                **json.loads(metadata["options"]),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise C50Error(
                "the graph lacks the metadata that c50compile writes; emit it again from the model"
            ) from error
