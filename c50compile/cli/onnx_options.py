"""The options of the ONNX target."""

import click

EMIT = [
    click.Option(
        ["--profile"],
        type=click.Choice(["ml", "core"]),
        help="ONNX: core uses standard operators alone, and takes and gives text as codes. [default: ml]",
    ),
    click.Option(
        ["--matrix"], is_flag=True, default=None, help="ONNX: take one [N, F] input, not one for each column."
    ),
    click.Option(["--input-name"], metavar="NAME", help="ONNX: the name of that one input. [default: X]"),
]

VERIFY = [
    *EMIT,
    click.Option(
        ["--runtime"],
        type=click.Choice(["onnxruntime", "tract"]),
        help="ONNX: what runs the graph; tract needs --profile core. [default: onnxruntime]",
    ),
]
