"""The options of `emit` and `verify` that are C's alone."""

import click

_CPUS = ("cortex-m0", "cortex-m0plus", "cortex-m3", "cortex-m4", "cortex-m7", "atmega328p")

_SHAPE = [
    click.Option(
        ["--cpu"],
        type=click.Choice(_CPUS),
        help="C: the core to measure flash and stack for, or to verify on in an emulator.",
    ),
    click.Option(
        ["--integers"],
        type=click.Choice(["int64", "int32", "int16"]),
        help="C: the width of integer inputs (default int64). Narrow ones are clamped, and cannot wrap.",
    ),
    click.Option(
        ["--fpu/--no-fpu"],
        default=None,
        help="C: compare numbers in hardware, or as integers. By default the compiler's target decides.",
    ),
    click.Option(["--batch"], is_flag=True, default=None, help="C: add a function that scores many rows."),
]

EMIT = [
    *_SHAPE,
    click.Option(
        ["--self-test"],
        is_flag=True,
        default=None,
        help="C: add a function that checks built-in rows on the board.",
    ),
]

VERIFY = [
    *_SHAPE,
    click.Option(["--cc"], metavar="COMMAND", help="C: the compiler (default $CC, or cc)."),
    click.Option(
        ["--cflags"], metavar="FLAGS", help='C: more flags for the compiler, such as "-O3 -ffast-math".'
    ),
]
