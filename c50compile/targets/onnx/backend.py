"""Emitting a graph, and running one in a real runtime."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from c50compile.ir.floats import to_float32
from c50compile.ir.formulas import divides
from c50compile.ir.schema import Input, Kind, Level, Row, Schema
from c50compile.plan.plan import Plan, refuse_collisions
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option
from c50compile.targets.base import Answers, Backend, Files, Narrowing, Score
from c50compile.targets.onnx.feeds import row_feeds
from c50compile.targets.onnx.model import onnx_model
from c50compile.targets.onnx.options import OnnxOptions
from c50compile.targets.onnx.runtimes import RUNTIMES, Runtime, signature_of
from c50compile.targets.onnx.signature import Signature, is_narrow

_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class OnnxBackend(OnnxOptions, Backend):
    suffix = ".onnx"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.input_name is not None and not (self.matrix and self.input_name):
            raise C50Error(
                f"{option('input_name')} names the one input of {option('matrix')}; give both, and a name"
            )

    @property
    def title(self) -> str:
        return "onnx (core)" if self.profile == "core" else "onnx"

    def emit(self, plan: Plan, file_name: str) -> Files:
        return {file_name: onnx_model(plan, self._signature(plan)).SerializeToString()}

    def _signature(self, plan: Plan) -> Signature:
        inputs, wanted = plan.schema.given, plan.outputs
        if not inputs:
            raise C50Error("a graph needs an input to count its rows by; declare one in the model")
        text = next((input.name for input in inputs if input.is_text), None)
        if self.matrix and text is not None and self.profile != "core":
            raise C50Error(
                f'{option("matrix")} is for models of numbers alone, and "{text}" is text; '
                f"leave it out, or add {option('profile', 'core')} to give text as codes"
            )
        quotient = next((at for at in plan.derived if divides(plan.schema.inputs[at].formula)), None)
        if self.profile == "core" and quotient is not None:
            raise C50Error(
                f'the derived input "{plan.schema.inputs[quotient].name}" divides, which tract does by a '
                f"reciprocal that rounds differently; leave out {option('profile', 'core')}, "
                "or make it an input"
            )
        _, *keys = replace(wanted, probabilities=False, prefix="").column_names(plan.schema)
        keys = ["label", *["probabilities"] * wanted.probabilities, *keys]
        lists: dict[str, Sequence[Level]] = {"reasons": plan.reasons}
        if plan.decision:
            lists |= {
                "decisions": plan.decision.schema.target.classes,
                "decision_reasons": plan.decision.reasons,
            }
        if wanted.factors:
            lists["factors"] = (*plan.factors, "")
        outputs = {key: wanted.prefix + key for key in keys}
        matrix = (self.input_name or "X") if self.matrix else None
        refuse_collisions(outputs.values(), [matrix] if matrix else (input.name for input in inputs))
        return Signature(plan.schema, self.profile, self.numbers, matrix, outputs, lists, plan.given)

    def for_file(self, path: Path) -> "OnnxBackend":
        signature = signature_of(path)
        return replace(self, profile=signature.profile, numbers=signature.numbers)

    def narrowing(self, input: Input) -> Narrowing | None:
        # A float32 input is rounded by the model itself.
        if input.kind is Kind.FLOAT32 or input.is_text or not is_narrow(input, self.numbers):
            return None
        if input.kind.has_levels:
            return lambda level: int(to_float32(level))
        return lambda value: input.decode(to_float32(input.encode(value)))

    def runtime_for(self, path: Path, signature: Signature) -> Runtime:
        return RUNTIMES[self.runtime](path, signature)

    @contextmanager
    def started(self, path: Path, schema: Schema) -> Iterator[Score]:
        signature = signature_of(path)
        runtime = self.runtime_for(path, signature)

        def spelled(given: np.ndarray, choices: Sequence[Level]) -> list[Any]:
            """The core profile gives text as positions."""
            if signature.has_text or not choices or not isinstance(choices[0], str):
                return list(given.tolist())
            return list(map(dict(enumerate(choices)).get, given.tolist()))

        def score(rows: Sequence[Row]) -> Answers:
            pieces = [
                runtime.score(row_feeds(signature, schema, rows[start : start + _ROWS_AT_ONCE]))
                for start in range(0, len(rows) or 1, _ROWS_AT_ONCE)
            ]
            results = dict(
                zip(signature.outputs, map(np.concatenate, zip(*pieces, strict=True)), strict=True)
            )
            probabilities = results.pop("probabilities", None)
            given = {key: spelled(values, signature.choices(key)) for key, values in results.items()}
            ranks = [[factor or None for factor in given[key]] for key in given if key.startswith("factor")]
            return Answers(
                given["label"],
                probabilities,
                given.get("reason"),
                runtime.name,
                decisions=given.get("decision"),
                decision_reasons=given.get("decision_reason"),
                factors=list(zip(*ranks, strict=True)) if ranks else None,
                points=given.get("score"),
            )

        yield score
