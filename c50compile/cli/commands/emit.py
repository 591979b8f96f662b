import sys
from pathlib import Path
from typing import Any

import click

from c50compile.cli import console
from c50compile.cli.flags import Sectioned
from c50compile.cli.target_options import TARGET_NAMES, output_options, target_flags
from c50compile.support.errors import C50Error
from c50compile.support.files import refuse_overwrite, write_files


@click.command("emit", cls=Sectioned)
@console.model_argument
@click.option("--to", "target", type=TARGET_NAMES, help="Needed unless the name after -o tells.")
@console.output_option
@output_options
@target_flags("emit")
def command(
    model_file: Path,
    target: str | None,
    output: Path | None,
    proba: bool,
    reason: bool,
    prefix: str,
    options: dict[str, Any],
) -> None:
    """Compile MODEL to standalone Python, SQL, C or ONNX."""
    from c50compile.language.files import read_model
    from c50compile.language.printer import fingerprint
    from c50compile.plan.lower import lower
    from c50compile.plan.plan import Outputs
    from c50compile.targets.registry import backends, target_of

    target = target or (target_of(output) if output else None)
    if target is None:
        raise C50Error("say which target to write: --to python, sql, c or onnx")
    if output is None and target == "onnx" and sys.stdout.isatty():
        raise C50Error("ONNX is not text; name a file for it, such as -o model.onnx")
    is_stream = output is None or output.is_fifo() or output.is_char_device()
    if is_stream and target == "c":
        options.setdefault("form", "header")
    (backend,) = backends([target], **options)
    model = read_model(model_file)
    plan = lower(model, Outputs(proba, reason, prefix), fingerprint(model))
    files = backend.emit(plan, output.name if output and not is_stream else model_file.stem + backend.suffix)
    if output and not is_stream:
        paths = {output.parent / name: content for name, content in files.items()}
        refuse_overwrite(paths, [model_file])
        write_files(paths)
    elif len(files) == 1:
        (content,) = files.values()
        console.deliver(content, output)
    else:
        raise C50Error(f"this form has {len(files)} files; say where to write them with -o")
