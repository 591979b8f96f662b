"""Comparing what two models mean: by proof, on the user's rows, and where a proof fails, on random ones."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from c50compile.analysis.diff.aspects import Aspect
from c50compile.analysis.diff.cases import Meeting
from c50compile.analysis.diff.proof import Found, Proof
from c50compile.analysis.diff.results import Change, Difference, Extent, Region, Verdict
from c50compile.analysis.diff.sides import Side, sides_of
from c50compile.analysis.examples import box_condition, example_of
from c50compile.data.options import ReadOptions
from c50compile.ir.model import Committee, Definition
from c50compile.ir.schema import Kind, Row, Schema
from c50compile.ir.size import used_inputs
from c50compile.ir.sums import Sum
from c50compile.language.printer import formula_text
from c50compile.language.spelling import name_text
from c50compile.regions.boxes import example_row
from c50compile.support import progress
from c50compile.support.bulk import in_bulk
from c50compile.support.phrasing import listed

if TYPE_CHECKING:
    from c50compile.analysis.diff.scoring import Contrast

_MOST_KINDS = 200  # Of differences found row by row.
_SHARES = 8  # The random rows are tried a share at a time.


@in_bulk()
def diff(
    old: Definition,
    new: Definition,
    data: Any = None,
    reading: ReadOptions | None = None,
    limit: int = 10,
    *,
    decisions: bool = False,
) -> Difference:
    """`data` is a file, a frame or a stored table. `limit` is how many regions to describe, or 0 for all.
    With `decisions`, only the last step is compared: the outcome of `decide`, or else the prediction."""
    meeting = Meeting(*sides_of(old, new))
    proofs = [Proof(meeting, aspect, lists_all=not limit) for aspect in _aspects(old, new, decisions)]
    contrast = None if data is None else _on_data(meeting, data, reading or ReadOptions())
    rows = Counter[Hashable]()
    for proof in proofs:
        proof.attempt()
        for row, count in contrast.kinds(proof.aspect, _MOST_KINDS) if contrast else ():
            rows[proof.aspect, _noted(proof, row)] += count
    searched = _search(meeting, proofs)
    progress.report("comparing", 1)

    def key(proof: Proof, found: Found) -> Hashable:
        return proof.aspect, proof.aspect.kind(found.old, found.new)

    ranked = sorted(
        _distinct(proofs), key=lambda pair: (pair[0].aspect.value, -rows[key(*pair)], not pair[1].is_whole)
    )
    # Several boxes can share one pair of reasons; the first of them is given the rows.
    regions = tuple(
        replace(_region(meeting, proof.aspect, found), rows=rows.pop(key(proof, found), None))
        for proof, found in ranked[: limit or None]
    )
    verdicts = tuple(Verdict(_change(old, p.aspect), len(p.found), not p.open) for p in proofs)
    notes = (*_doubts(meeting, proofs), *_notes(old, new))
    changes = {_change(old, p.aspect): contrast.changes(p.aspect) for p in proofs} if contrast else {}
    return Difference(regions, len(ranked), verdicts, searched, _formulas(meeting), notes, changes)


def _aspects(old: Definition, new: Definition, only_decisions: bool) -> list[Aspect]:
    aspects = [Aspect.DECISION] if old.decide or new.decide else []
    aspects += (
        [Aspect.PREDICTION] if old.schema.target.is_regression else [Aspect.PREDICTION, Aspect.PROBABILITY]
    )
    return aspects[:1] if only_decisions else aspects


def _change(model: Definition, aspect: Aspect) -> Change:
    if aspect is Aspect.PREDICTION:
        return "number" if model.schema.target.is_regression else "class"
    return "decision" if aspect is Aspect.DECISION else "probability"


def _used(meeting: Meeting) -> set[int]:
    return {side.positions[at] for side in (meeting.old, meeting.new) for at in used_inputs(side.model)}


def _on_data(meeting: Meeting, data: Any, reading: ReadOptions) -> "Contrast":
    from c50compile.analysis.diff.scoring import Rivals
    from c50compile.data.reading import read_partly_labelled, read_table
    from c50compile.engines.stored import StoredTable
    from c50compile.engines.tallying import joint_tally

    joint, rivals, side = meeting.old.joint, Rivals(meeting.old, meeting.new), _with_event(meeting)
    if isinstance(data, StoredTable):
        models = [(own.model, own.positions) for own in (meeting.old, meeting.new)]
        cells = joint_tally(data, joint, models, side.model.schema.target if side else None)
        return rivals.on(cells.table, side, cells.answers, cells.weights)
    tested = [joint.inputs[at].name for at in _used(meeting)]
    if side is None:
        return rivals.on(read_table(data, joint, reading, tested=tested))
    schema = replace(joint, target=side.model.schema.target)
    dataset = read_partly_labelled(data, schema, reading, tested=tested)
    return rivals.on(dataset.table, side, dataset.answers)


def _with_event(meeting: Meeting) -> Side | None:
    """The model whose event is meant: one that states it, or else the new one."""
    sides = [side for side in (meeting.new, meeting.old) if side.model.event_class is not None]
    return min(sides, key=lambda side: side.model.event is None, default=None)


def _search(meeting: Meeting, proofs: list[Proof]) -> int:
    """Try random rows where a proof has found nothing and left something open, and say how many."""
    waiting, tried = [proof for proof in proofs if proof.open and not proof.found], 0
    if not waiting:
        return 0
    from c50compile.analysis.diff.random_rows import joint_edges, random_rows, rounded_row
    from c50compile.analysis.diff.scoring import Rivals

    # A class or a decision is likeliest to change where a probability does.
    seeds = [box for proof in waiting for box in proof.open]
    seeds += [found.box for proof in proofs for found in proof.found]
    joint, edges = meeting.old.joint, joint_edges(meeting.old, meeting.new)
    rivals, table = Rivals(meeting.old, meeting.new), random_rows(joint, edges, seeds)
    for share in range(_SHARES):
        contrast = rivals.on(table.take(slice(share, None, _SHARES)))
        tried += contrast.table.row_count
        for proof in waiting:
            for row, _ in contrast.kinds(proof.aspect, _MOST_KINDS):
                _noted(proof, rounded_row(row, joint, edges))
                _noted(proof, row)  # On a soft cut, the rounded one may not show it.
        if not (waiting := [proof for proof in waiting if not proof.found]):
            break
    return tried


def _noted(proof: Proof, row: Row) -> Hashable:
    old, new = proof.results(row)
    kind = proof.aspect.kind(old, new)
    if proof.open and kind not in proof.kinds and proof.aspect.differs(old, new):
        proof.note(Found(old, new, {}, 0, False, None, row))
    return kind


def _distinct(proofs: list[Proof]) -> Iterator[tuple[Proof, Found]]:
    """A region in which the class changes gives the probabilities too, and is not listed again for them."""
    told: set[Hashable] = set()
    for proof in proofs:
        for found in proof.found:
            place = (frozenset(found.box.items()), found.earlier)
            if proof.aspect is Aspect.PREDICTION and found.is_whole:
                told.add(place)
            if proof.aspect is not Aspect.PROBABILITY or place not in told or not found.is_whole:
                yield proof, found


def _region(meeting: Meeting, aspect: Aspect, found: Found) -> Region:
    joint, witness, row = meeting.old.joint, found.witness, found.row
    box, earlier = meeting.solver.trimmed(found.box, found.earlier) if found.earlier else (found.box, 0)
    if row is None:
        assert witness is not None
        if found.is_whole and earlier:
            witness = meeting.solver.plainly_avoiding(box, earlier) or witness
        row = example_row(witness, joint.inputs)
    example = example_of(
        row, joint.inputs, _used(meeting) if witness is None else joint.with_operands(witness)
    )
    extent: Extent = "some" if not found.is_whole else "unless earlier" if earlier else "all"
    # The row is scored again, since the reasons of a committee or a vote are not in the cases.
    old, new = meeting.old.result(row), meeting.new.result(row)
    (before, old_reason), (after, new_reason) = aspect.answer(old), aspect.answer(new)
    labels, side = list(map(str, joint.target.classes)), _with_event(meeting)
    return Region(
        _change(meeting.old.model, aspect),
        before,
        after,
        old_reason,
        new_reason,
        box_condition(box, joint.inputs),
        extent,
        example,
        dict(zip(labels, old.probabilities, strict=True)),
        dict(zip(labels, new.probabilities, strict=True)),
        old.points,
        new.points,
        side.event if side and len(labels) == 2 else None,
    )


def _formulas(meeting: Meeting) -> dict[str, tuple[str, str]]:
    """The derived inputs that both models have, and work out differently."""
    old, new = meeting.old, meeting.new
    schemas = old.model.schema, new.model.schema
    return {
        input.name: (formula_text(before), formula_text(input.formula))
        for at, input in enumerate(schemas[1].inputs)
        if input.formula is not None
        and (was := schemas[0].positions.get(input.name)) is not None
        and (before := schemas[0].inputs[was].formula) is not None
        and before != input.formula
        and old.positions[was] != new.positions[at]
    }


def _doubts(meeting: Meeting, proofs: list[Proof]) -> Iterator[str]:
    models, unproved = (meeting.old.model, meeting.new.model), [proof for proof in proofs if proof.open]
    has_totals = any(
        isinstance(model.last, Committee | Sum) or any(stage.mode == "vote" for stage in model.stages)
        for model in models
    )
    if any(proof.unreal_count for proof in proofs):
        yield (
            "The answer is cautious: the models differ for some values of derived inputs that no row "
            "was found to have. There may be no such row."
        )
    elif unproved and all(proof.has_met_all for proof in unproved) and not has_totals:
        yield "Only rows that a tree blends over several branches are in doubt; all others were compared."


def _notes(old: Definition, new: Definition) -> Iterator[str]:
    if (old.decide is None) != (new.decide is None):
        which = "new" if new.decide else "old"
        yield f"Only the {which} model has `decide`; its outcome is compared with the other's prediction."
    yield from _schema_notes(old.schema, new.schema)


def _schema_notes(old: Schema, new: Schema) -> Iterator[str]:
    for schema, other, which in ((new, old, "new"), (old, new, "old")):
        if names := [name_text(name) for name in schema.positions if name not in other.positions]:
            yield f"Only the {which} model has the inputs: {listed(names, 10)}."
    for was, input in ((old[input.name], input) for input in new.inputs if input.name in old.positions):
        name = name_text(input.name)
        if (was.formula is None) != (input.formula is None):
            which = "new" if was.formula is None else "old"
            yield f"Only the {which} model derives {name}; the other reads it."
        elif was.kind is not input.kind:
            whole = "; only whole numbers were compared" if Kind.INTEGER in (was.kind, input.kind) else ""
            yield f"The type of {name} changes from {was.kind} to {input.kind}{whole}."
        if was.as_factor != input.as_factor:
            before, after = name_text(was.as_factor), name_text(input.as_factor)
            yield f"As a factor, {name} changes from {before} to {after}."
    if old.target.name != new.target.name:
        yield f"The target's name changes from {name_text(old.target.name)} to {name_text(new.target.name)}."
