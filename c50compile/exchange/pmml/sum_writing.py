"""Writing forests, sums of trees and scorecards."""

from collections.abc import Sequence
from dataclasses import replace

from c50compile.exchange.pmml.document import Document, Output, label_output, number_output
from c50compile.exchange.pmml.tree_writing import routes, write_tree
from c50compile.exchange.pmml.vocabulary import TIE_WEIGHT, spelled, tie_weights
from c50compile.ir.conditions import And, all_of
from c50compile.ir.factors import baseline_points, factor_outputs, factors_of_term, has_factors, tested_inputs
from c50compile.ir.floats import significant
from c50compile.ir.model import Committee
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Split, Tree
from c50compile.ir.values import ANYTHING, ValueSet
from c50compile.ir.wording import condition_for

_METHODS = {"logistic": "logit", "softmax": "softmax", "exp": "exp"}
_FACTORS = 4  # As many as a notice of adverse action usually gives.
_PAST_ROUNDING = 1e-12  # Of log-odds.


def scorecard_outputs(document: Document) -> dict[str, Output]:
    """The Scorecard's own, by the names that the model as a whole gives them."""
    body = document.model.last
    assert isinstance(body, Sum)
    outputs = {"score": number_output(document.name("points"))} if body.points else {}
    for rank in range(1, 1 + min(_FACTORS, len(body.members))) if has_factors(document.model) else ():
        name = document.name(f"reasonCode({rank})")
        outputs[f"factor_{rank}"] = label_output(name, "string", "reasonCode", rank=str(rank))
    return outputs


def _every_input(document: Document) -> list[str]:
    return list(document.schema.positions)


def write_forest(
    document: Document, forest: Committee, targets: Sequence[str], outputs: Sequence[Output]
) -> None:
    model, class_count = replace(document.model, threshold=None), len(document.classes)
    method = "weightedAverage" if class_count else "average"
    with (
        document.model_element(
            "MiningModel", _every_input(document), targets, outputs, is_number=not class_count
        ),
        document.element("Segmentation", multipleModelMethod=method),
    ):
        for tree in forest.members:
            assert isinstance(tree, Tree)
            with document.segment():
                write_tree(document, model, tree, targets)
        if class_count:
            weights = tie_weights(class_count, forest.tie_class)
            shares = tuple(weights[label] / sum(weights.values()) for label in range(class_count))
            with document.segment(id="ties", weight=spelled(TIE_WEIGHT)):
                write_tree(document, model, Tree((Leaf(forest.tie_class, probabilities=shares),)), targets)


def write_sum(document: Document, body: Sum, targets: Sequence[str], outputs: Sequence[Output]) -> None:
    if body.link == "none" and body.has_reason_codes:
        _scorecard(document, body, targets, outputs)
        return
    if body.link == "none":
        _margin(document, body, 0, targets, outputs)
        return
    is_number = not document.classes
    names = [document.name("points" if body.points else f"margin({at + 1})") for at in range(len(body.start))]
    with (
        document.model_element("MiningModel", _every_input(document), targets, outputs, is_number=is_number),
        document.element("Segmentation", multipleModelMethod="modelChain"),
    ):
        for at, name in enumerate(names):
            with document.segment():
                if body.points:
                    _scorecard(document, body, (), list(scorecard_outputs(document).values()))
                else:
                    _margin(document, body, at, (), [number_output(name, isFinalResult="false")])
        with (
            document.segment(),
            document.model_element(
                "RegressionModel",
                names,
                targets,
                is_number=is_number,
                normalizationMethod=_METHODS[body.link],
            ),
        ):
            _link(document, body, names)


def _link(document: Document, body: Sum, names: list[str]) -> None:
    """A part of the last decimal place settles ties as the model does, whatever the order of addition."""
    slope, intercept = body.log_odds_line(document.model.event_class)
    is_binary = len(document.classes) == 2 and body.link == "logistic"
    for at, name in enumerate(names):
        label = 1 if is_binary else at
        nudge = -label * body.number(1) / (4 * len(document.classes) or 1)
        if body.points:
            nearest = body.number(body.whole(-intercept / slope)) * slope + intercept
            nudge = _PAST_ROUNDING if nearest > 0 else -_PAST_ROUNDING
        category = document.answer(label) if document.classes else None
        with document.element(
            "RegressionTable", intercept=spelled(intercept + nudge), targetCategory=category
        ):
            document.leaf("NumericPredictor", name=name, coefficient=spelled(slope))
    if is_binary:
        document.leaf("RegressionTable", intercept="0", targetCategory=document.answer(0))


def _margin(
    document: Document, body: Sum, margin: int, targets: Sequence[str], outputs: Sequence[Output]
) -> None:
    def rounded(number: float) -> float:
        return body.number(body.whole(number))

    trees = [tree for tree, added_to in zip(body.members, body.margins, strict=True) if added_to == margin]
    with (
        document.model_element(
            "MiningModel",
            _every_input(document),
            targets,
            outputs,
            is_number=True,
            start=rounded(body.start[margin]),
        ),
        document.element("Segmentation", multipleModelMethod="sum"),
    ):
        for tree in trees or [Tree((Leaf(0.0),))]:
            with document.segment():
                write_tree(document, document.model.for_terms, tree, rounded=rounded)


def _scorecard(document: Document, body: Sum, targets: Sequence[str], outputs: Sequence[Output]) -> None:
    hints = {"base": spelled(float(body.points.base))} if body.points else {}
    if not body.has_reason_codes:
        hints["factors"] = "inputs"
    explains = has_factors(document.model)
    with (
        document.model_element(
            "Scorecard",
            _every_input(document),
            targets,
            outputs,
            is_number=True,
            hints=hints,
            initialScore=spelled(body.number(body.whole(body.start[0]))),
            useReasonCodes=spelled(explains),
            baselineMethod="other",
        ),
        document.element("Characteristics"),
    ):
        for position, tree in enumerate(body.members, 1):
            # Just under it, so that losing no points is no reason, and ties keep their order.
            nudge = body.number(1) * position / (2 * len(body.members) + 2)
            baseline = body.number(baseline_points(body, tree)) - nudge
            codes = factor_outputs(document.model, factors_of_term(tree), 1) or ("none",)
            with document.element(
                "Characteristic",
                name=min(tested_inputs(tree), default=None),
                reasonCode=codes[0] if explains else None,
                baselineScore=spelled(significant(baseline, 15)),
            ):
                _attributes(document, body, tree)


def _attributes(document: Document, body: Sum, tree: Tree) -> None:
    pending: list[tuple[int, dict[str, ValueSet]]] = [(0, {})]
    while pending:
        index, region = pending.pop()
        if isinstance(node := tree.nodes[index], Split):
            sets, arriving = routes(document.model.for_terms, tree, index), region.get(node.input, ANYTHING)
            onward = [
                (b.child, region | {node.input: s & arriving})
                for b, s in zip(node.branches, sets, strict=True)
            ]
            pending += reversed(onward)
            continue
        tests = [condition_for(values, document.schema[name]) for name, values in region.items()]
        with document.element("Attribute", partialScore=spelled(body.number(body.whole(node.answer)))):
            document.predicate(all_of(tests) if tests else And(()))
