from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags
from c50compile.data.c50.items import beside
from c50compile.exchange.importing import read_foreign
from c50compile.ir.size import headline
from c50compile.language.printer import to_text
from c50compile.language.words import WHOLE
from c50compile.support.files import note_read
from c50compile.support.progress import log

_SHEET = dict(SIGNATURES["FromTable"])
_ENCODING = replace(
    _SHEET.pop("encoding"), section=None, help="Of C5.0's files or of CSV, if it is not UTF-8: cp1252..."
)


@click.command("import", cls=Sectioned)
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
@console.output_option
@click.option("--target", metavar="COL", help="Your name for the target, which most tools do not record.")
@click.option("--classes", metavar="A,B", help="Names for a booster's classes 0, 1 and so on.")
@click.option("--feature-names", metavar="A,B", help="Names for all of a booster's columns, in order.")
@click.option("--trust-pickle", is_flag=True, help="Read a pickle or joblib file, which runs any code in it.")
@click.option(
    "--always-predict", is_flag=True, help="Answer the rows to which a PMML file gives no prediction."
)
@flags({"encoding": _ENCODING, **_SHEET})
def command(
    file: Path,
    output: Path | None,
    target: str | None,
    classes: str | None,
    feature_names: str | None,
    trust_pickle: bool,
    always_predict: bool,
    options: dict[str, Any],
) -> None:
    """Read a model made by LightGBM, XGBoost, CatBoost, scikit-learn, C5.0, See5 or R's C50, or PMML.

    FILE is what the library's save_model wrote, a pickle or joblib file of a fitted estimator or pipeline,
    or C5.0's .tree or .rules file. The .names file, and the .costs file if it was trained with costs, must be
    beside that, under the same stem.

    FILE can also be a decision table, in DMN, CSV or a workbook. --target then chooses the outcome.
    """
    note_read(file, beside(file, ".names"), beside(file, ".costs"))
    names = None if feature_names is None else _listed(feature_names)
    labels = None if classes is None else _labels(_listed(classes))
    model, original = read_foreign(
        file,
        trust_pickle=trust_pickle,
        always_predict=always_predict,
        target=target,
        feature_names=names,
        classes=labels,
        **options,
    )
    if original is not None:
        from c50compile.verify.original.base import Origin
        from c50compile.verify.original.checking import check_import

        check_import(model, Origin(original))
    log.info("imported %s", headline(model))
    console.deliver(to_text(model), output)


def _listed(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _labels(texts: list[str]) -> Sequence[str | int]:
    """Integers if all are written so, as in a model file."""
    return list(map(int, texts)) if all(map(WHOLE.fullmatch, texts)) else texts
