"""Writing a model as PMML 4.4."""

from collections.abc import Sequence
from dataclasses import replace

from c50compile import __version__
from c50compile.exchange.pmml.document import Document, Output, has_votes, label_output, number_output
from c50compile.exchange.pmml.sum_writing import (
    scorecard_outputs,
    write_forest,
    write_sum,
)
from c50compile.exchange.pmml.tree_writing import note_blending, write_rules, write_tree
from c50compile.exchange.pmml.vocabulary import spelled
from c50compile.exchange.pmml.vote_writing import write_votes
from c50compile.ir.conditions import Compare, inputs_in
from c50compile.ir.factors import has_reason_codes
from c50compile.ir.model import FULL_VOTE, Committee, Definition, Rule, Ruleset, score_inputs
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Tree
from c50compile.language.printer import fingerprint
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error

_INSTEAD = "emit it as SQL, Python, C or ONNX"
_INNER = "model."


def has_probabilities(model: Definition) -> bool:
    """PMML's rules have confidences, and no probabilities."""
    return bool(model.schema.target.classes) and not isinstance(model.last, Leaf)


def has_reason(model: Definition) -> bool:
    body = model.body
    is_rule_list = isinstance(body, Ruleset) and body.mode == "first" and isinstance(body.otherwise, Leaf)
    return isinstance(body, Tree) or (is_rule_list and bool(model.schema.target.classes))


@in_bulk()
def write(model: Definition, file_name: str = "") -> str:
    _refuse_what_cannot_be_kept(model)
    # A tree's leaves meet the threshold themselves.
    has_later_steps = model.decide or (model.threshold and not isinstance(model.last, Tree))
    document = Document(model, _INNER if has_later_steps else "")
    if isinstance(model.last, Tree):
        note_blending(document, model.last)
    with document.element("PMML", xmlns="http://www.dmg.org/PMML-4_4", version="4.4"):
        with document.element("Header", description=f"Written by c50compile from model {fingerprint(model)}"):
            document.leaf("Application", name="c50compile", version=__version__)
        document.dictionaries()
        if has_later_steps:
            _with_later_steps(document)
        else:
            _score(document, _outputs(document))
    return document.text()


def _refuse_what_cannot_be_kept(model: Definition) -> None:
    last, stages = model.last, model.stages
    if not model.schema.given:
        raise C50Error("a PMML model must have an input, and this has none")
    if has_votes(model) and any(isinstance(part, Ruleset) for part in model.parts()):
        raise C50Error(f"PMML cannot hold rules in, or in front of, a committee that votes; {_INSTEAD}")
    in_front = stages[:-1] if isinstance(last, Leaf) else stages
    if any(stage.mode == "vote" for stage in in_front):
        raise C50Error(f"PMML cannot put voting rules in front of another model; {_INSTEAD}")
    if model.costs and (
        isinstance(last, Sum) or any(one.takes_costs and not one.is_policy for one in stages)
    ):
        raise C50Error(f"PMML cannot apply costs to the probabilities of rules or of a sum; {_INSTEAD}")
    if model.threshold:
        is_unsure = any(rule.vote < FULL_VOTE for stage in stages for rule in stage.rules)
        if any(not stage.is_policy for stage in stages) or (is_unsure and not isinstance(last, Tree)):
            raise C50Error(f"PMML cannot apply a threshold where rules decide; take it out, or {_INSTEAD}")
    if model.decide and isinstance(last, Leaf) and model.schema.target.classes:
        tested = {name for rule in model.decide.rules.rules for name in inputs_in(rule.condition)}
        if not tested <= model.schema.positions.keys():
            raise C50Error(f"PMML's rules give no probabilities for `decide` to test; {_INSTEAD}")


def _outputs(document: Document) -> list[Output]:
    outputs, classes = [], document.classes
    for label in range(len(classes)) if has_probabilities(document.model) else ():
        name = document.probability_name(label)
        outputs.append(number_output(name, feature="probability", value=spelled(classes[label])))
    if has_reason(document.model):
        outputs.append(label_output(document.output_name("reason"), "string", "entityId"))
    if document.model.is_scorecard or has_reason_codes(document.model):
        for name, own in scorecard_outputs(document).items():
            # With a scale, the Scorecard is inside a chain, which has to repeat its outputs.
            source = {"source": own["name"]} if document.model.is_scorecard else {}
            outputs.append(own | {"name": document.output_name(name)} | source)
    return outputs


def _with_later_steps(document: Document) -> None:
    """A chain: the score, then rules for the threshold, then rules for the decision."""
    model, classes, target = document.model, document.classes, document.schema.target.name
    threshold = None if isinstance(model.last, Tree) else model.threshold
    prediction = [number_output(document.output_name("score"))]
    if classes:
        prediction = [label_output(document.output_name("prediction"), document.class_type, "predictedValue")]
    final = document.name("decision") if model.decide else target
    # An engine gives only the outputs of a chain's last model, unless the chain repeats them.
    repeated = [
        output | {"name": document.name(output["name"].removeprefix(_INNER)), "source": output["name"]}
        for output in [*(prediction if model.decide else ()), *_outputs(document)]
    ]
    with (
        document.model_element("MiningModel", (), [final], repeated, is_number=False),
        document.element("Segmentation", multipleModelMethod="modelChain"),
    ):
        with document.segment(id="score"):
            _score(document, [*([] if threshold else prediction), *_outputs(document)])
        if threshold:
            tested = score_inputs(document.schema)[threshold.label].name
            rule = Rule(Compare(tested, ">=", threshold.probability), threshold.label)
            with document.segment(id="threshold"):
                ruleset = Ruleset((rule,), Leaf(1 - threshold.label), "first")
                write_rules(
                    document,
                    ruleset,
                    list(map(spelled, classes)),
                    [target],
                    prediction if model.decide else (),
                )
        if decider := model.decision_model:
            assert model.decide is not None
            reason = [label_output(document.name("decision_reason"), "string", "entityId")]
            with document.segment(id="decide"):
                outcomes = model.decide.outcomes
                write_rules(document, model.decide.rules, outcomes, [final], reason, decider.rule_reasons[0])


def _score(document: Document, outputs: Sequence[Output]) -> None:
    model, targets = document.model, [document.schema.target.name]
    # A RuleSetModel gives only classes, and leaves no row to another model.
    in_front = model.stages[:-1] if isinstance(model.last, Leaf) and document.classes else model.stages
    if not in_front:
        _behind(document, targets, outputs)
        return
    with (
        document.model_element(
            "MiningModel", list(document.schema.positions), targets, outputs, is_number=not document.classes
        ),
        document.element("Segmentation", multipleModelMethod="selectFirst"),
    ):
        for stage, reasons in zip(in_front, model.rule_reasons, strict=False):
            for rule, reason in zip(stage.rules, reasons, strict=True):
                with document.segment(rule.condition, id=reason):
                    _answer_of(document, rule, targets)
        with document.segment():
            _behind(document, targets, ())


def _answer_of(document: Document, rule: Rule, targets: Sequence[str]) -> None:
    """A tree of one leaf."""
    with (
        document.model_element("TreeModel", (), targets, is_number=not document.classes),
        document.element("Node", score=document.answer(rule.answer)),
    ):
        document.leaf("True")
        if document.classes:
            labels, others = range(len(document.classes)), max(1, len(document.classes) - 1)

            def shared(own: float, whole: float) -> list[float]:
                return [own if label == rule.answer else max(0, whole - own) / others for label in labels]

            counts = None if rule.cover is None or rule.correct is None else shared(rule.correct, rule.cover)
            document.distribution(counts, shared(rule.vote / FULL_VOTE, 1.0))


def _behind(document: Document, targets: Sequence[str], outputs: Sequence[Output]) -> None:
    model = document.model
    match last := model.last:
        case Leaf() if document.classes:
            labels = list(map(spelled, document.classes))
            write_rules(document, model.stages[-1], labels, targets, outputs, model.rule_reasons[-1])
        case Leaf():
            write_tree(document, model, Tree((replace(last, override=False),)), targets, is_alone=True)
        case Tree():
            write_tree(document, model, last, targets, outputs, is_alone=True)
        case Committee(mode="vote"):
            write_votes(document, last, targets, outputs)
        case Committee():
            write_forest(document, last, targets, outputs)
        case Sum():
            write_sum(document, last, targets, outputs)
