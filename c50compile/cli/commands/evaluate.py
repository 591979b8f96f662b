from pathlib import Path

import click

from c50compile.cli import console
from c50compile.cli.flags import Sectioned
from c50compile.cli.reading import file_options
from c50compile.data.options import ReadOptions
from c50compile.support.files import refuse_overwrite


@click.command("evaluate", cls=Sectioned)
@console.model_argument
@click.argument("data")
@console.output_option
@console.json_option
@file_options
def command(model_file: Path, data: str, output: Path | None, as_json: bool, reading: ReadOptions) -> None:
    """Measure MODEL's errors on DATA, which must hold the target column."""
    from c50compile.analysis.evaluation import evaluate
    from c50compile.data.reading import read_labelled
    from c50compile.language.files import read_model

    refuse_overwrite([output], [model_file, data])
    model = read_model(model_file)
    evaluation = evaluate(model, read_labelled(data, model.schema, reading))
    console.deliver(console.json_text(evaluation.as_dict()) if as_json else f"{evaluation}\n", output)
