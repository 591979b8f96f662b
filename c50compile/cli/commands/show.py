from pathlib import Path

import click

from c50compile.cli import console
from c50compile.cli.flags import Sectioned
from c50compile.cli.reading import file_options
from c50compile.data.options import ReadOptions
from c50compile.ir.model import Definition
from c50compile.support.errors import C50Error
from c50compile.support.files import refuse_overwrite

_FORMATS = {".txt": "text", ".json": "json", ".csv": "csv", ".svg": "svg", ".dot": "dot", ".gv": "dot"}
_OTHER_FORMATS = {
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".pdf"), "write .svg, or .dot for Graphviz to convert"),
    **dict.fromkeys((".xlsx", ".parquet"), "write the rules as .csv"),
    ".html": "`c50compile report` writes a page",
}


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
    help="csv is the table of rules; svg and dot draw the tree. [by the ending of -o, or text]",
)
@click.option("--member", type=int, metavar="N", help="Show this member of a committee.")
@click.option(
    "--depth", type=click.IntRange(min=0), metavar="N", help="Show a tree only this many tests deep."
)
@file_options
def command(
    model_file: Path,
    data: str | None,
    output: Path | None,
    as_json: bool,
    as_table: bool,
    form: str | None,
    member: int | None,
    depth: int | None,
    reading: ReadOptions,
) -> None:
    """Describe MODEL, list its rules, or draw it.

    With DATA, attribute usage is measured on it, and --rules adds each rule's coverage, precision and recall.
    """
    from c50compile.language.files import read_model

    refuse_overwrite([output], [model_file, data])
    if as_json and form not in (None, "json"):
        raise C50Error(f"give --json or --format {form}, not both")
    suffix = output.suffix.lower() if output else ""
    if suffix in _OTHER_FORMATS:
        raise C50Error(f"show cannot write {suffix}; {_OTHER_FORMATS[suffix]}")
    form = "json" if as_json else form or _FORMATS.get(suffix, "text")
    model = read_model(model_file)
    if form in ("svg", "dot"):
        _refuse("a picture", {"DATA": data, "--rules": as_table or None})
        text = _picture(model, form, member, depth)
    elif as_table or form == "csv":
        _refuse("the table of rules", {"--depth": depth})
        text = _table(model, data, reading, form, member)
    else:
        if form == "json":
            _refuse("the summary in JSON", {"--member": member, "--depth": depth})
        text = _description(model, data, reading, form, member, depth)
    console.deliver(text, output)


def _refuse(result: str, options: dict[str, object]) -> None:
    for name, value in options.items():
        if value is not None:
            raise C50Error(f"{name} has no bearing on {result}; leave it out")


def _picture(model: Definition, form: str, member: int | None, depth: int | None) -> str:
    from c50compile.analysis.show.pictures import to_dot, to_svg

    return (to_svg if form == "svg" else to_dot)(model, member, depth)


def _table(model: Definition, data: str | None, reading: ReadOptions, form: str, member: int | None) -> str:
    from c50compile.analysis.show.listing import list_rules

    dataset = None
    if data is not None:
        from c50compile.data.reading import read_labelled

        dataset = read_labelled(data, model.schema, reading)
    listing = list_rules(model, dataset, member)
    if form == "json":
        return console.json_text(listing.records())
    return listing.to_csv() if form == "csv" else f"{listing}\n"


def _description(
    model: Definition,
    data: str | None,
    reading: ReadOptions,
    form: str,
    member: int | None,
    depth: int | None,
) -> str:
    from c50compile.analysis.show.summary import outline_text, summarise

    table = None
    if data is not None:
        from c50compile.data.reading import read_table

        table = read_table(data, model.schema, reading)
    summary = summarise(model, table)
    if form == "json":
        return console.json_text(summary.as_dict())
    return f"{summary}\n\n{outline_text(model, member, depth)}"
