from pathlib import Path
from typing import Any

import click

from c50compile.cli import console
from c50compile.cli.flags import Sectioned
from c50compile.cli.learning import learner_options
from c50compile.cli.reading import training_data_options
from c50compile.cli.target_options import output_options
from c50compile.data.options import ReadOptions
from c50compile.support.files import refuse_overwrite, write_files
from c50compile.support.phrasing import counted
from c50compile.support.progress import hushed, log

_MOST_ROWS_VERIFIED = 20_000


@click.command("build", cls=Sectioned)
@click.argument("data", required=False)
@click.option(
    "-o",
    "--output",
    "folder",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to.",
)
@training_data_options
@learner_options
@output_options
@click.option("--dialect", metavar="NAME", help="Of model.sql. [duckdb]")
@click.option("--table", metavar="NAME", help="The table that model.sql reads.")
def command(
    data: str | None,
    folder: Path,
    target: str | None,
    reading: ReadOptions,
    choices: dict[str, Any],
    proba: bool,
    reason: bool,
    prefix: str,
    dialect: str | None,
    table: str | None,
) -> None:
    """Learn a model from DATA, compile it to all four targets, and verify the files written.

    They are model.c50, model.py, model.sql, model.c, model.h, model.onnx and report.html.
    """
    from c50compile.analysis.report.page import report_html
    from c50compile.api.fitting import fit
    from c50compile.data.reading import read_dataset
    from c50compile.ir.model import Definition
    from c50compile.ir.size import headline
    from c50compile.ir.trees import Leaf, Tree
    from c50compile.language.files import read_model
    from c50compile.language.printer import fingerprint, to_text
    from c50compile.plan.lower import lower
    from c50compile.plan.plan import Outputs
    from c50compile.targets.registry import TARGETS, backends
    from c50compile.verify.run import verify
    from c50compile.verify.subjects import Subject

    targets = backends(TARGETS, dialect=dialect, table=table)
    dataset = read_dataset(data, target, reading)

    def compiled(model: Definition) -> dict[str, str | bytes]:
        plan = lower(model, Outputs(proba, reason, prefix), fingerprint(model))
        emitted = (backend.emit(plan, f"model{backend.suffix}") for backend in targets)
        return {name: content for files in emitted for name, content in files.items()}

    with hushed():  # What the targets refuse of these columns is refused before the wait for training.
        compiled(Definition(dataset.schema, Tree((Leaf(0),))))
    model, row_count = fit(dataset, **choices), dataset.table.row_count
    log.info("learned %s from %s", headline(model), counted(row_count, "row"))

    with hushed(but_for_warnings=True):
        files = {"model.c50": to_text(model), **compiled(model)}
    files["report.html"] = report_html(model, dataset)
    paths = {folder / name: content for name, content in files.items()}
    refuse_overwrite(paths, [data, *choices.get("costs", ())])
    write_files(paths)
    log.info("wrote %s to %s\n", ", ".join(files), folder)

    stride = -(-row_count // _MOST_ROWS_VERIFIED)
    if stride > 1:
        log.info("verifying one row in %d; `c50compile verify MODEL DATA` checks them all", stride)
    written = [Subject(backend, folder / f"model{backend.suffix}") for backend in targets]
    rows = dataset.table.take(slice(None, None, stride)).rows()
    console.conclude(verify(read_model(folder / "model.c50"), written, rows))
