"""The options of the ONNX target."""

from dataclasses import dataclass
from typing import Literal

from c50compile.support.options import Options, declare, one_of


@dataclass(frozen=True)
class OnnxOptions(Options):
    profile: str = declare(
        "ml",
        "core uses standard operators alone, and takes and gives text as codes.",
        allowed=one_of(("ml", "core")),
    )
    matrix: bool = declare(False, "Take one [N, F] input, not one for each column.")
    input_name: str | None = declare(None, "The name of that one input, by default X.", "NAME")
    numbers: str = declare("double", "The type of `number` inputs.", allowed=one_of(("double", "float32")))
    runtime: Literal["onnxruntime", "tract"] = declare(
        "onnxruntime", "What runs the graph; tract needs the core profile.", commands=("verify",)
    )
