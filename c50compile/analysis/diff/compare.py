"""Comparing what two models mean: by proof, on the user's rows, and where a proof fails, on random ones."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from c50compile.analysis.diff.proof import Change, Found, Proof
from c50compile.analysis.diff.results import Difference, Extent, Region
from c50compile.analysis.diff.sides import Side, is_same, joint_schema
from c50compile.analysis.examples import box_condition, example_of
from c50compile.data.options import ReadOptions
from c50compile.ir.model import Committee, Definition
from c50compile.ir.schema import Kind, Row, Schema
from c50compile.ir.size import tests_by_input
from c50compile.language.spelling import name_text
from c50compile.regions.boxes import example_row
from c50compile.support import progress
from c50compile.support.phrasing import listed

_MOST_KINDS = 200  # Of differences found row by row.


def diff(
    old: Definition, new: Definition, data: Any = None, reading: ReadOptions | None = None, limit: int = 10
) -> Difference:
    """`data` is a file or a frame. `limit` is how many regions to describe, or 0 for all."""
    joint = joint_schema(old.schema, new.schema)
    proof, contrast = Proof(Side(old, joint), Side(new, joint), lists_all=not limit), None
    if data is not None:
        from c50compile.analysis.diff.scoring import Rivals
        from c50compile.data.reading import read_table

        tested = tests_by_input(old) | tests_by_input(new)
        table = read_table(data, joint, reading or ReadOptions(), tested=tested)
        contrast = Rivals(proof.old, proof.new).on(table)
    proof.attempt()
    rows = {_noted(proof, row): count for row, count in contrast.kinds(_MOST_KINDS)} if contrast else {}
    searched = _search(proof) if proof.open and not proof.found else 0
    progress.report("comparing", 1)
    ranked = sorted(proof.found, key=lambda found: (-rows.get(found.change, 0), not found.is_whole))
    # Several boxes can share one pair of reasons; the first of them is given the rows.
    regions = tuple(
        replace(_region(proof, found), rows=rows.pop(found.change, None)) for found in ranked[: limit or None]
    )
    notes = (*_doubts(proof), *_notes(old.schema, new.schema))
    changes = contrast.changes() if contrast else None
    return Difference(regions, len(ranked), not proof.open, searched, notes, changes)


def _search(proof: Proof) -> int:
    """Try random rows in what was left open, and say how many."""
    from c50compile.analysis.diff.scoring import Rivals

    contrast, tried = Rivals(proof.old, proof.new).search(proof.open)
    for row, _ in contrast.kinds(_MOST_KINDS):
        _noted(proof, row)
    return tried


def _noted(proof: Proof, row: Row) -> Change:
    change = proof.change_of(row)
    if proof.open and change not in proof.kinds and not is_same(*change[:2]):
        proof.note(Found(change, {}, 0, False, row))
    return change


def _region(proof: Proof, found: Found) -> Region:
    inputs, witness = proof.inputs, found.witness
    box, earlier = proof.solver.trimmed(found.box, found.earlier)
    if isinstance(witness, dict):
        if found.is_whole:
            witness = proof.solver.plainly_avoiding(box, earlier) or witness
        row = example_row(witness, inputs)
        example = example_of(row, inputs, witness)
    else:
        tested = {side.positions[at] for side in (proof.old, proof.new) for at in side.plan.tested}
        row, example = witness, example_of(witness, inputs, tested)
    extent: Extent = "some" if not found.is_whole else "unless earlier" if earlier else "all"
    # Reasons are looked up again, since those of a committee or a vote are not in the cases.
    return Region(*proof.change_of(row), box_condition(box, inputs), extent, example)


def _doubts(proof: Proof) -> Iterator[str]:
    models = (proof.old.model, proof.new.model)
    has_votes = any(isinstance(m.last, Committee) or any(s.mode == "vote" for s in m.stages) for m in models)
    if proof.open and proof.has_met_all and not has_votes:
        yield "Only rows that a tree blends over several branches are in doubt; all others were compared."


def _notes(old: Schema, new: Schema) -> Iterator[str]:
    for schema, other, which in ((new, old, "new"), (old, new, "old")):
        if names := [name_text(name) for name in schema.positions if name not in other.positions]:
            yield f"Only the {which} model has the inputs: {listed(names, 10)}."
    for input in new.inputs:
        if input.name in old.positions and (was := old[input.name].kind) is not input.kind:
            whole = "; only whole numbers were compared" if Kind.INTEGER in (was, input.kind) else ""
            yield f"The type of {name_text(input.name)} changes from {was} to {input.kind}{whole}."
    if old.target.name != new.target.name:
        yield f"The target's name changes from {name_text(old.target.name)} to {name_text(new.target.name)}."
