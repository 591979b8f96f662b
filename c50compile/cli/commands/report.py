from pathlib import Path

import click

from c50compile.cli import console
from c50compile.cli.flags import Sectioned
from c50compile.cli.reading import file_options
from c50compile.data.options import ReadOptions
from c50compile.support.files import refuse_overwrite


@click.command("report", cls=Sectioned)
@console.model_argument
@click.argument("data", required=False)
@console.output_option
@file_options
def command(model_file: Path, data: str | None, output: Path | None, reading: ReadOptions) -> None:
    """Write MODEL as one HTML page that works offline.

    With DATA, which must hold the target column, the page also shows how the model and its rules do on it.
    None of its rows go into the page.
    """
    from c50compile.analysis.report.page import report_html
    from c50compile.language.files import read_model

    refuse_overwrite([output], [model_file, data])
    model, dataset = read_model(model_file), None
    if data is not None:
        from c50compile.data.reading import read_labelled

        dataset = read_labelled(data, model.schema, reading)
    console.deliver(report_html(model, dataset), output)
