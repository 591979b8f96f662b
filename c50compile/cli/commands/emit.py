import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from c50compile.api.emitting import Emitter, Exporter, emitter_for, only_file
from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags
from c50compile.exchange.exporting import FORMATS, format_of
from c50compile.model import Model, load
from c50compile.support.errors import C50Error
from c50compile.support.files import is_stream
from c50compile.support.progress import hushed
from c50compile.targets.base import Files
from c50compile.targets.registry import TARGETS, options_of_targets, target_of


@click.command("emit", cls=Sectioned)
@console.model_argument
@click.option(
    "--to", "target", type=click.Choice([*TARGETS, *FORMATS]), help="Needed unless the name after -o tells."
)
@console.output_option
@click.option(
    "--json", "as_json", is_flag=True, help="With -o, print what was written, and for C its flash and stack."
)
@flags({**SIGNATURES["Outputs"], **options_of_targets("emit")})
def command(
    model_file: Path, target: str | None, output: Path | None, as_json: bool, options: dict[str, Any]
) -> None:
    """Compile MODEL to standalone Python, SQL, C or ONNX, or write it in another tool's format."""
    target = target or ((target_of(output) or format_of(output)) if output else None)
    if target is None:
        raise C50Error("say which target to write: --to python, sql, c or onnx")
    if output is None and target == "onnx" and sys.stdout.isatty():
        raise C50Error("ONNX is not text; name a file for it, such as -o model.onnx")
    if output is None or is_stream(output):
        if as_json:
            raise C50Error("--json tells of the files that were written; name one with -o")
        emitter = emitter_for(target, {"form": "header", **options} if target == "c" else options)
        model = load(model_file)
        files = emitter.files(model.definition, model.fingerprint, model_file.stem + emitter.suffix)
        console.deliver(only_file(files), output)
        return
    emitter, model = emitter_for(target, options), load(model_file)
    # The notice of C's footprint would have it compiled a second time.
    with hushed(but_for_warnings=True) if as_json else nullcontext():
        files = emitter.write(model.definition, model.fingerprint, output)
    if as_json:
        console.deliver(console.json_text(_written(emitter, model, files, output.parent)), None)


def _written(emitter: Emitter | Exporter, model: Model, files: Files, folder: Path) -> dict[str, Any]:
    from c50compile.targets.c.backend import CBackend

    sizes = {str(folder / name): (folder / name).stat().st_size for name in files}
    written: dict[str, Any] = {"files": list(sizes), "bytes": sizes, "fingerprint": model.fingerprint}
    if isinstance(emitter, Exporter) or not isinstance(emitter.backend, CBackend):
        return written
    footprint = emitter.backend.footprint(emitter.plan(model.definition, model.fingerprint))
    return written | {"flash": footprint.flash, "stack": footprint.stack, "basis": footprint.basis}
