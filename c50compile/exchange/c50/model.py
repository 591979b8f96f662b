"""A whole model: its .tree or .rules file, with the .names and .costs files beside it."""

import codecs
from collections.abc import Sequence
from pathlib import Path

from c50compile.data.c50.costs import parse_costs
from c50compile.data.c50.items import beside, read_bytes
from c50compile.data.c50.names import NamesFile, read_names_beside
from c50compile.exchange.c50.records import Record, Records
from c50compile.exchange.c50.rules import read_rulesets
from c50compile.exchange.c50.trees import read_trees
from c50compile.exchange.c50.vocabulary import Declarations
from c50compile.exchange.naming import with_target_named
from c50compile.ir.model import Committee, Costs, Definition, Ruleset
from c50compile.ir.trees import Tree
from c50compile.ir.untested import without_untested_levels
from c50compile.language.files import opened
from c50compile.language.other_files import other_file
from c50compile.language.validity import validated
from c50compile.support import limits, progress
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error, LocatedError
from c50compile.support.file_kinds import START_BYTES, FileKind, kind_of
from c50compile.support.phrasing import option


@in_bulk()
def read_c50_model(path: Path | str, encoding: str = "utf-8", target: str | None = None) -> Definition:
    """A model that decides as C5.0 does with these files. `target` renames its target."""
    path = Path(path)
    _refuse_other_file(path)
    content = read_bytes(path, limits.MAX_MODEL_BYTES)
    names = read_names_beside(path, encoding)
    records = Records(content, str(path), encoding)
    header = _header(records)
    count = header[-1].whole("entries")
    if not 1 <= count <= limits.MAX_MEMBERS:
        raise header[-1].error(f"entries must be from 1 to {limits.MAX_MEMBERS:,}")
    vocabulary = Declarations(names, header)

    first = records.next("a tree or ruleset")
    members: Sequence[Tree | Ruleset]
    costs = _costs(path, header, names, encoding, needed="rules" not in first)
    if "rules" in first:
        members = read_rulesets(first, records, count, vocabulary)
    else:
        members = read_trees(first, records, count, vocabulary, costs)
    records.require_end()
    body = members[0] if count == 1 else Committee(tuple(members), tie_class=members[0].tie_class)
    model = Definition(vocabulary.schema(), body, costs=costs)
    if target:
        model = with_target_named(model, target)
    elif model.schema.target.name == "outcome":
        advice = f"to evaluate or refit, name yours with {option('target')}"
        progress.log.info('R calls every target "outcome"; %s', advice)
    return without_untested_levels(validated(model, str(path)))


def refuse_r_object(path: Path) -> None:
    if path.suffix.lower() in (".rds", ".rda", ".rdata"):
        raise C50Error(
            f'only R can read {path}; there, run writeLines(fit$names, "model.names") and '
            'writeLines(fit$tree, "model.tree"), or the same for fit$rules, and import that'
        )


def _refuse_other_file(path: Path) -> None:
    refuse_r_object(path)
    with opened(path) as file:
        start = file.read(START_BYTES)
    narrowed = start.removeprefix(codecs.BOM_UTF16_LE).replace(b"\0", b"")  # UTF-16 has its own message.
    if narrowed.lstrip(codecs.BOM_UTF8 + b" \t\r\n").startswith(b"id="):
        return
    if kind_of(start) is FileKind.C50_MODEL:
        raise C50Error(f"{path} is a c50compile model already, which needs no importing")
    wanted = 'a saved booster, PMML, a decision table, or a file of C5.0, which begins with id="See5/C5.0'
    raise LocatedError(other_file(start, wanted) or f"this is not {wanted}", str(path), 1)


def _header(records: Records) -> list[Record]:
    header = [records.next("the id")]
    while "entries" not in header[-1]:
        if "type" in header[-1] or "rules" in header[-1]:
            raise header[-1].error('the line entries="..." is missing before this one')
        header.append(records.next('entries="..."'))
    return header


def _costs(
    path: Path, header: list[Record], names: NamesFile, encoding: str, *, needed: bool
) -> Costs | None:
    """Trees choose their classes by the costs. Rules met them in training, and score alike without."""
    costs_path = beside(path, ".costs")
    flag = next((record for record in header if record.fields.get("costs", "0") != "0"), None)
    costs = None
    if flag is None:
        if costs_path.exists():
            progress.log.info(f"{costs_path} is not used, as the model was trained without costs")
    elif costs_path.exists():
        costs = parse_costs(
            read_bytes(costs_path, limits.MAX_MODEL_BYTES), str(costs_path), names.classes, encoding
        )
    if flag is not None and costs is None and needed:
        state = "gives none" if costs_path.exists() else "is not in the same folder"
        raise flag.error(
            f"the model decides by costs, but {costs_path.name} {state}; "
            "supply the file that it was trained with"
        )
    return costs
