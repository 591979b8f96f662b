"""The options of the ONNX target."""

from dataclasses import dataclass


@dataclass(frozen=True)
class OnnxOptions:
    profile: str = "ml"
    matrix: bool = False
    input_name: str | None = None  # Of the matrix.
    numbers: str = "double"
    runtime: str = "onnxruntime"
