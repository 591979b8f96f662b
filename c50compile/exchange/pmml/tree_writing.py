"""Writing trees and rules."""

import json
from collections.abc import Callable, Sequence

from c50compile.exchange.pmml.document import Document, Output
from c50compile.exchange.pmml.vocabulary import spelled, tie_weights
from c50compile.ir.conditions import And, Condition, inputs_in
from c50compile.ir.factors import tested_inputs
from c50compile.ir.model import FULL_VOTE, Definition, Ruleset
from c50compile.ir.reference import Reference
from c50compile.ir.trees import EMPTY_WEIGHT, Leaf, Split, Tree
from c50compile.ir.values import MISSING, NOTHING, ValueSet, branch_values, union, unseen
from c50compile.ir.wording import condition_for
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import shown

_ROUTE = "write `missing heaviest` in the model file, and see with `diff` what that changes"


def routes(model: Definition, tree: Tree, index: int) -> list[ValueSet]:
    """The values that each branch of a split takes. None takes those that are blended."""
    split = tree.nodes[index]
    assert isinstance(split, Split)
    if split.soft is not None:
        raise C50Error(f"PMML has no soft cuts, as on {shown(split.input)}; take out the `soft` lines")
    sets = branch_values(split, model.schema[split.input])
    weights = [tree.weights[branch.child] for branch in split.branches]
    taker = next((at for at, values in enumerate(sets) if values.has_missing), None)
    if taker is None and (model.missing == "heaviest" or max(weights) <= EMPTY_WEIGHT):
        taker = weights.index(max(weights))
    if taker is not None:
        sets[taker] |= ~union(sets)
    return sets


def refuse_blending(model: Definition, tree: Tree) -> None:
    splits = (at for at, node in enumerate(tree.nodes) if isinstance(node, Split))
    if not all(union(routes(model, tree, at)).has_missing for at in splits):
        raise C50Error(f"PMML cannot blend missing values as this tree does; {_ROUTE}")


def note_blending(document: Document, tree: Tree) -> None:
    """Refuse blending that the standard's weighted confidence cannot match, before anything is written."""
    model, as_missing, apart = document.model, set(), set()
    splits = {at: node for at, node in enumerate(tree.nodes) if isinstance(node, Split)}
    sets = {at: routes(model, tree, at) for at in splits}
    if all(union(ways).has_missing for ways in sets.values()):
        return
    is_plain = tree.smoothing == "none" and not (
        model.costs or model.threshold or model.stages or model.decide
    )
    if not (is_plain and document.classes and all(split.counts is None for split in splits.values())):
        refuse_blending(model, tree)
    for at, split in splits.items():
        new = unseen(model.schema[split.input])
        if any(bool(values & new) != values.has_missing for values in sets[at]):
            apart.add(split.input)
        elif new and not union(sets[at]).has_missing:
            as_missing.add(split.input)
    if both := sorted(as_missing & apart):
        raise C50Error(f"PMML cannot blend new categories of {shown(both[0])} at some tests only; {_ROUTE}")
    document.unseen_as_missing = as_missing


def write_tree(
    document: Document,
    model: Definition,
    tree: Tree,
    targets: Sequence[str] = (),
    outputs: Sequence[Output] = (),
    *,
    is_alone: bool = False,
    rounded: Callable[[float], float] = float,
) -> None:
    """`model` says how the tree is read, which for a member is not as the whole model is."""
    reference, is_number = Reference(model), model.schema.target.is_regression
    ways = {at: routes(model, tree, at) for at, node in enumerate(tree.nodes) if isinstance(node, Split)}
    blends = not all(union(sets).has_missing for sets in ways.values())
    tested = tested_inputs(tree)
    with document.model_element(
        "TreeModel",
        [input.name for input in model.schema.inputs if input.name in tested],
        targets,
        outputs,
        is_number=is_number,
        hints=_settings(model, tree) if is_alone and not is_number else None,
        missingValueStrategy="weightedConfidence" if blends else "none",
    ):
        pending: list[tuple[int, Condition] | None] = [(0, And(()))]
        while pending:
            if (visit := pending.pop()) is None:
                document.end()
                continue
            index, condition = visit
            node, counts = tree.nodes[index], tree.counts[index]
            given = reference.at_leaf(tree, index) if isinstance(node, Leaf) else None
            score = None
            if given:
                score = spelled(rounded(given.answer)) if is_number else document.answer(given.answer)
            document.start(
                "Node",
                id=tree.reasons[index] if is_alone else None,
                score=score,
                recordCount=spelled(float(sum(counts))) if counts else None,
            )
            if given and is_alone and not is_number and isinstance(node, Leaf):
                if given.hand_set:
                    document.hint("override")
                if node.probabilities:
                    document.hint("scores", json.dumps(node.probabilities))
            document.predicate(condition)
            if not is_number and (given or (counts and is_alone)):
                document.distribution(counts, given.probabilities if given else (), as_confidence=blends)
            pending.append(None)
            if isinstance(node, Split):
                pending += reversed(_children(document, node, ways[index], missing_first=blends))


def _children(
    document: Document, split: Split, sets: list[ValueSet], *, missing_first: bool
) -> list[tuple[int, Condition]]:
    input = document.schema[split.input]
    pairs = list(zip(split.branches, sets, strict=True))
    if missing_first:  # Or an earlier predicate would be unknown, and the row blended.
        pairs.sort(key=lambda pair: pair[1] & MISSING == NOTHING)
    return [(branch.child, condition_for(values, input)) for branch, values in pairs]


def _settings(model: Definition, tree: Tree) -> dict[str, str]:
    settings = {"smoothing": tree.smoothing, "ties": str(tree.tie_class)}
    if model.costs:
        settings["costs"] = json.dumps(model.costs)
    if model.threshold:
        settings["threshold"] = json.dumps([model.threshold.label, model.threshold.probability])
    return settings


def write_rules(
    document: Document,
    ruleset: Ruleset,
    labels: Sequence[str],
    targets: Sequence[str],
    outputs: Sequence[Output] = (),
    reasons: Sequence[str] = (),
) -> None:
    """Rules that end in a plain `otherwise`."""
    default, votes = ruleset.otherwise, ruleset.mode == "vote"
    assert isinstance(default, Leaf)
    tested = {document.field_name(name) for rule in ruleset.rules for name in inputs_in(rule.condition)}
    with (
        document.model_element("RuleSetModel", sorted(tested), targets, outputs, is_number=False),
        document.element("RuleSet", defaultScore=labels[int(default.answer)], defaultConfidence="0"),
    ):
        if ruleset.probabilities == "c50":
            document.hint("probabilities", "c50")
        if default.name:
            document.hint("name", default.name)
        document.leaf("RuleSelectionMethod", criterion="weightedSum" if votes else "firstHit")
        if default.counts and not default.override:
            document.distribution(default.counts)
        for at, rule in enumerate(ruleset.rules):
            vote = spelled(rule.vote / FULL_VOTE)
            with document.element(
                "SimpleRule",
                id=reasons[at] if reasons else rule.name,
                score=labels[int(rule.answer)],
                recordCount=None if rule.cover is None else spelled(float(rule.cover)),
                nbCorrect=None if rule.correct is None else spelled(float(rule.correct)),
                confidence=vote,
                weight=vote if votes else None,
            ):
                if rule.override:
                    document.hint("override")
                document.predicate(rule.condition)
        for label, weight in tie_weights(len(labels), int(default.answer)).items() if votes else ():
            with document.element("SimpleRule", score=labels[label], weight=spelled(weight)):
                document.leaf("True")
