from collections.abc import Container
from pathlib import Path
from typing import Any

import click

from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags
from c50compile.ir.trees import Tree
from c50compile.model import load
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option

_FORMATS = {".txt": "text", ".json": "json", ".csv": "csv", ".svg": "svg", ".dot": "dot", ".gv": "dot"}
_OTHER_FORMATS = {
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".pdf"), "write .svg, or .dot for Graphviz to convert"),
    **dict.fromkeys((".xlsx", ".parquet"), "write the rules as .csv"),
    ".html": "`c50compile report` writes a page",
}
_PICTURE, _READING = SIGNATURES["Picture"], SIGNATURES["Reading"]


@click.command("show", cls=Sectioned)
@console.model_argument
@click.argument("data", required=False)
@console.output_option
@console.json_option
@click.option("--rules", "as_table", is_flag=True, help="List the rules or leaves as a table.")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(dict.fromkeys(_FORMATS.values()))),
    help="csv is the table of rules; svg and dot draw the tree. By default the ending of -o tells, or text.",
)
@flags({**_PICTURE, **_READING})
def command(
    model_file: Path,
    data: str | None,
    output: Path | None,
    as_json: bool,
    as_table: bool,
    form: str | None,
    options: dict[str, Any],
) -> None:
    """Describe MODEL, list its rules, or draw it.

    With DATA, attribute usage is measured on it, and --rules adds each rule's coverage, precision and recall.
    """
    from c50compile.analysis.outline import parts_of
    from c50compile.analysis.show.summary import outline_text

    if as_json and form not in (None, "json"):
        raise C50Error(f"give --json or --format {form}, not both")
    suffix = output.suffix.lower() if output else ""
    if suffix in _OTHER_FORMATS:
        raise C50Error(f"show cannot write {suffix}; {_OTHER_FORMATS[suffix]}")
    form = "json" if as_json else form or _FORMATS.get(suffix, "text")
    model = load(model_file)
    if form in ("svg", "dot"):
        _refuse(
            "a picture", ["DATA"] * (data is not None) + ["--rules"] * as_table + _typed(options, _READING)
        )
        text = (model.to_svg if form == "svg" else model.to_dot)(**options)
    elif as_table or form == "csv":
        _refuse("the table of rules", _typed(options, ["depth"]))
        listing = model.rules(data, **options)
        if form == "json":
            text = console.json_text(listing.records())
        else:
            text = listing.to_csv() if form == "csv" else f"{listing}\n"
    elif form == "json":
        _refuse("the summary in JSON", _typed(options, _PICTURE))
        text = console.json_text(model.summary(data, **options).as_dict())
    else:
        shown = parts_of(model.definition, options.get("member"))
        if not any(isinstance(part.body, Tree) for part in shown if part.member == options.get("member")):
            _refuse("rules, or a list of members", _typed(options, ["depth"]))
        outline = outline_text(model.definition, options.pop("member", None), options.pop("depth", None))
        text = f"{model.summary(data, **options)}\n\n{outline}"
    console.deliver(text, output)


def _typed(options: dict[str, Any], names: Container[str]) -> list[str]:
    return [option(name) for name in options if name in names]


def _refuse(result: str, needless: list[str]) -> None:
    if needless:
        raise C50Error(f"{needless[0]} has no bearing on {result}; leave it out")
