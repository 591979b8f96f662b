from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from c50compile.api.arguments import file_name
from c50compile.api.emitting import Emitter, target_emitter
from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags, target_option
from c50compile.ir.model import Definition
from c50compile.ir.trees import Leaf, Tree
from c50compile.model import Model, load
from c50compile.support.files import write_into
from c50compile.support.progress import hushed, log
from c50compile.targets.base import Files
from c50compile.targets.registry import TARGETS

_MOST_ROWS_VERIFIED = 20_000

_OUTPUTS = SIGNATURES["Outputs"]
_SQL = {name: replace(SIGNATURES["ToSql"][name], section="SQL") for name in ("dialect", "table")}
_ONLY_FOR_TRAIN = ("table", "dialect", "memory", "seed")
_LEARNING = {name: each for name, each in SIGNATURES["Train"].items() if name not in _ONLY_FOR_TRAIN}
_LEARNING["connect"] = SIGNATURES["CrossValidate"]["connect"]


@click.command("build", cls=Sectioned)
@click.argument("data", required=False)
@target_option
@click.option(
    "-o",
    "--output",
    "folder",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to.",
)
@flags({**_OUTPUTS, **_SQL, **_LEARNING})
def command(data: str | None, target: str | None, folder: Path, options: dict[str, Any]) -> None:
    """Learn a model from DATA, compile it to all four targets, and verify the files written.

    They are model.c50, model.py, model.sql, model.c, model.h, model.onnx and report.html.
    """
    from c50compile.analysis.report.page import FileNames, report_html
    from c50compile.api.training import fit_and_report, training_data
    from c50compile.verify.run import verify
    from c50compile.verify.subjects import Subject

    emitters = [_emitter(name, options) for name in TARGETS]

    def compiled(model: Model) -> Files:
        emitted = (emitter.files(model.definition, model.fingerprint) for emitter in emitters)
        return {name: content for files in emitted for name, content in files.items()}

    dataset = training_data(data, target, options)
    with hushed():  # What the targets refuse of these columns is refused before the wait for training.
        compiled(Model(Definition(dataset.schema, Tree((Leaf(0),)))))
    model = Model(fit_and_report(dataset, options))

    with hushed(but_for_warnings=True):
        files = {"model.c50": str(model), **compiled(model)}
    files["report.html"] = report_html(
        model.definition, dataset, FileNames("model.c50", file_name(data), is_training_data=True)
    )
    write_into(folder, files)
    log.info("wrote %s to %s\n", ", ".join(files), folder)

    stride = -(-dataset.table.row_count // _MOST_ROWS_VERIFIED)
    if stride > 1:
        log.info("verifying one row in %d; `c50compile verify MODEL DATA` checks them all", stride)
    written = [Subject(each.backend, folder / f"model{each.backend.suffix}") for each in emitters]
    rows = dataset.table.take(slice(None, None, stride)).rows()
    console.conclude(verify(load(folder / "model.c50").definition, written, rows))


def _emitter(target: str, options: dict[str, Any]) -> Emitter:
    taken = SIGNATURES[f"To{target.title()}"].keys() & (_OUTPUTS.keys() | _SQL.keys())
    return target_emitter(target, {name: options[name] for name in taken & options.keys()})
