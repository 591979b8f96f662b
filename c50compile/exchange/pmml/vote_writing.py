"""Writing a committee of trees that vote by their confidence, for which PMML has no method of its own.

It is a chain. Each tree's outputs give its whole vote to one class, and RegressionModels add the votes up.
"""

import json
from collections.abc import Sequence
from dataclasses import replace

from c50compile.exchange.pmml.document import Document, Output, label_output, number_output
from c50compile.exchange.pmml.tree_writing import refuse_blending, write_tree
from c50compile.exchange.pmml.vocabulary import spelled, tie_weights
from c50compile.ir.arithmetic import VOTE_ROUNDING, VOTE_UNIT, whole_vote
from c50compile.ir.model import Committee
from c50compile.ir.trees import Tree

_INNER = {"isFinalResult": "false"}


def write_votes(
    document: Document, committee: Committee, targets: Sequence[str], outputs: Sequence[Output]
) -> None:
    model, labels = replace(document.model, threshold=None), list(map(spelled, document.classes))
    shares = {label: document.name(f"share({label})") for label in labels}
    outputs = [
        one | {"source": shares[one["value"]]} if one.get("feature") == "probability" else one
        for one in outputs
    ]
    hints = {"ties": str(committee.tie_class), "prior": json.dumps(committee.prior)}
    with (
        document.model_element(
            "MiningModel", list(model.schema.positions), targets, outputs, is_number=False, hints=hints
        ),
        document.element("Segmentation", multipleModelMethod="modelChain"),
    ):
        for number, tree in enumerate(committee.members, 1):
            assert isinstance(tree, Tree)
            refuse_blending(model, tree)
            with document.segment():
                write_tree(document, model, tree, targets, _vote_outputs(document, number), is_alone=True)
        # The prior counts for the probabilities alone, so the class comes from a second total.
        prior = list(map(whole_vote, committee.prior or [0.0] * len(labels)))
        own = [
            number_output(name, feature="probability", value=label, **_INNER)
            for label, name in shares.items()
        ]
        _total(document, committee, prior, targets, own)
        ties = tie_weights(len(labels), committee.tie_class)
        _total(document, committee, [round(ties[at] * 1000, 4) for at in range(len(labels))], targets, ())


def _vote_name(document: Document, number: int, label: str) -> str:
    return document.name(f"vote({number}, {label})")


def _vote_outputs(document: Document, number: int) -> list[Output]:
    answer, confidence, vote = (
        document.name(f"{what}({number})") for what in ("class", "confidence", "vote")
    )
    rounded = ("floor", ("+", ("*", confidence, VOTE_UNIT), VOTE_ROUNDING))
    return [
        label_output(answer, document.class_type, "predictedValue", **_INNER),
        number_output(confidence, feature="probability", **_INNER),
        number_output(vote, **_INNER) | {"source": ("max", 1, rounded)},
        *(
            number_output(_vote_name(document, number, label), **_INNER)
            | {"source": ("*", vote, {"field": answer, "value": label})}
            for label in map(spelled, document.classes)
        ),
    ]


def _total(
    document: Document,
    committee: Committee,
    starts: Sequence[float],
    targets: Sequence[str],
    outputs: Sequence[Output],
) -> None:
    numbers = range(1, len(committee.members) + 1)
    votes = {
        label: [_vote_name(document, one, label) for one in numbers]
        for label in map(spelled, document.classes)
    }
    uses = [name for names in votes.values() for name in names]
    with (
        document.segment(),
        document.model_element(
            "RegressionModel", uses, targets, outputs, is_number=False, normalizationMethod="simplemax"
        ),
    ):
        for (label, names), start in zip(votes.items(), starts, strict=True):
            with document.element("RegressionTable", intercept=spelled(start), targetCategory=label):
                for name in names:
                    document.leaf("NumericPredictor", name=name, coefficient="1")
