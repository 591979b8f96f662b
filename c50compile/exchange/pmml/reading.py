"""Reading a PMML file."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

from c50compile.exchange.markup import Element, read_xml
from c50compile.exchange.naming import unused_name, with_target_named
from c50compile.exchange.pmml.document import has_votes
from c50compile.exchange.pmml.fields import Mentions, TestedField, input_of, prepared, with_wording
from c50compile.exchange.pmml.models import body_of, chained, method_of, model_in, outputs_of, segments_of
from c50compile.exchange.pmml.rules import ruleset_of
from c50compile.exchange.pmml.scope import Classes, Gathered, Scope
from c50compile.exchange.pmml.unanswered import answer_every_row, with_named_outcome
from c50compile.exchange.pmml.vocabulary import hints, refuse_other
from c50compile.exchange.pmml.votes import is_committee, require_same_votes
from c50compile.ir.arithmetic import TIE
from c50compile.ir.conditions import And, Between, Compare, Condition, Or, inputs_in
from c50compile.ir.floats import significant
from c50compile.ir.model import Decide, Definition, Ruleset, Threshold, score_inputs
from c50compile.ir.schema import Schema, Target, level_text
from c50compile.ir.trees import Leaf
from c50compile.language.validity import validated
from c50compile.support import progress
from c50compile.support.bulk import in_bulk
from c50compile.support.phrasing import option, shown

_VERSIONS = re.compile(r"(?:3\.2|4\.[0-4])(?:\.[0-9]+)?")
_TARGET_USES = ("target", "predicted")


@in_bulk()
def read_pmml(path: Path, target: str | None = None, *, always_predict: bool = False) -> Definition:
    root = read_xml(path)
    if always_predict:
        answer_every_row(root)
    advice = "" if always_predict else f"; to answer them, add {option('always_predict', True)}"
    model = validated(_definition(root, advice), str(path))
    if has_votes(model):
        require_same_votes(root, model)
    return model if target is None else validated(with_target_named(model, target), str(path))


def _definition(root: Element, advice: str) -> Definition:
    """`advice` ends a warning of rows without a prediction."""
    if root.tag != "PMML":
        raise root.error("is the root of this file, which is therefore no PMML")
    if not _VERSIONS.fullmatch(version := root.required("version")):
        raise root.error(f"has the version {shown(version)}, and only 3.2 to 4.4 can be imported")
    model = model_in(root)
    _mention_other_outputs(model)
    declared = {
        one.required("name"): one for one in root.required_child("DataDictionary").children("DataField")
    }
    scorer, steps = model, []
    if method_of(model) == "modelChain":
        first, *steps = (
            model_in(one) for one in model.required_child("Segmentation").children("Segment") or [model]
        )
        scorer, steps = (
            (first, steps) if steps and all(one.tag == "RuleSetModel" for one in steps) else (model, [])
        )
    gathered = _gathering(scorer, declared)
    scope = _scope(root, model, declared, gathered)
    body = chained(model, segments_of(model, scope)[:1], scope) if steps else body_of(model, scope)
    schema = Schema(gathered.target, tuple(gathered.inputs.values()))
    decide = None
    for step in steps:
        if decide is not None:
            raise step.error("follows the rules that decide, and cannot be imported")
        decide = _step(step, scorer, declared, scope, schema)
    schema = Schema(gathered.target, tuple(gathered.inputs.values()))
    if gathered.event is None and (event := hints(model).get("event")) in ("0", "1"):
        gathered.event = int(event)
    missing: Literal["blend", "heaviest"] = "blend" if gathered.blends else "heaviest"
    definition = Definition(
        schema, body, missing, gathered.costs, gathered.threshold, event=gathered.event, decide=decide
    )
    return with_named_outcome(definition, gathered, model, advice)


def _mention_other_outputs(model: Element) -> None:
    for feature in ("transformedValue", "decision"):
        for name, output in outputs_of(model, feature).items():
            if output.child("FieldRef") is None:  # Which only repeats another.
                message = (
                    "%s:%d: the output %s is left out; the model gives the prediction that it comes from"
                )
                progress.log.warning(message, output.file, output.line, shown(name))


def _gathering(model: Element, declared: dict[str, Element]) -> Gathered:
    uses = model.required_child("MiningSchema").children("MiningField")
    targets = [use for use in uses if use.get("usageType") in _TARGET_USES]
    if len(targets) > 1:
        raise targets[1].error("is a second target, and a model has one")
    name = targets[0].required("name") if targets else unused_name("target", declared)
    model.required("functionName")
    if refuse_other(model, "functionName", "classification", "regression") == "regression":
        return Gathered(Target(name), None)
    classes = Classes(declared.get(name), model)
    if not classes.labels:
        raise model.error("names no classes")
    return Gathered(Target(name, classes.labels), classes)


def _scope(root: Element, model: Element, declared: dict[str, Element], gathered: Gathered) -> Scope:
    scope, mentions = Scope(gathered, {}), Mentions(root)
    for use in model.required_child("MiningSchema").children("MiningField"):
        if use.get("usageType", "active") != "active":
            continue
        if (name := use.required("name")) not in declared:
            raise use.error(f"names {shown(name)}, which is not in the <DataDictionary>")
        input = input_of(declared[name], mentions)
        if input.kind.has_levels and not input.levels:
            input = replace(input, levels=(input.unseen_level,))  # A category must list one.
        gathered.inputs[name] = with_wording(input, declared[name])
        scope.fields[name], refused = prepared(declared[name], use, input)
        if refused:
            gathered.invalid.append((name, gathered.condition(name, refused)))
    scope.declare(root.child("TransformationDictionary"))
    scope.declare(model.child("LocalTransformations"))
    return scope


def _step(
    step: Element, scorer: Element, declared: dict[str, Element], outer: Scope, schema: Schema
) -> Decide | None:
    """Rules that follow the score: a threshold, if they give the model's own classes, or else a decision."""
    gathered, own = outer.gathered, _gathering(step, declared)
    *probabilities, score = score_inputs(schema)
    scope = Scope(own, {}, outer.inside(step))
    own.inputs = gathered.inputs
    # A committee's probabilities come from a model inside it, and it repeats them.
    inner = scorer.iter("RegressionModel") if is_committee(scorer) else ()
    scores = {
        name: probabilities[gathered.position(output, "value")]
        for owner in (scorer, *inner)
        if isinstance(owner, Element)
        for name, output in outputs_of(owner, "probability").items()
    }
    cards = [one for one in scorer.iter("Scorecard") if isinstance(one, Element)]
    numeric = cards[0] if cards and scorer.get("functionName") == "classification" else scorer
    if numeric.get("functionName") == "regression":
        scores |= dict.fromkeys(outputs_of(numeric, "predictedValue"), score)
    for name, output in outputs_of(scorer, "transformedValue").items():
        if (repeated := output.child("FieldRef")) is not None and repeated.get("field") in scores:
            scores[name] = scores[repeated.required("field")]
    scope.fields |= {name: TestedField(input, input) for name, input in scores.items()}
    own.inputs |= {input.name: input for input in scores.values()}
    ruleset = ruleset_of(step, scope)
    for input in set(scores.values()):
        del own.inputs[input.name]
    default = ruleset.otherwise
    if ruleset.mode != "first" or not isinstance(default, Leaf) or default.answer == len(own.target.classes):
        raise step.error("follows a score, and so must take the first rule that fires, and have a default")
    names = {input.name for input in scores.values()}
    rules = [
        replace(rule, condition=_untolerant(rule.condition, names), cover=None, correct=None)
        for rule in ruleset.rules
    ]
    if own.target.name != gathered.target.name:
        outcomes = tuple(map(level_text, own.target.classes))
        return Decide(outcomes, Ruleset(tuple(rules), replace(default, counts=None), "first"))
    if len(rules) == 1 and len(probabilities) == 2 and default.answer != rules[0].answer:
        test, label = rules[0].condition, int(rules[0].answer)
        if (
            isinstance(test, Compare)
            and test.operator == ">="
            and inputs_in(test) == {probabilities[label].name}
        ):
            assert isinstance(test.value, float)
            gathered.threshold = Threshold(label, test.value)
            return None
    raise step.error("chooses the class anew, and only a threshold on a probability can be imported")


def _untolerant(condition: Condition, scores: set[str]) -> Condition:
    """A cut that allows for rounding, as ours are written, becomes the round number that it stands for."""
    match condition:
        case And(parts) | Or(parts):
            return replace(condition, parts=tuple(_untolerant(part, scores) for part in parts))
        case Between(name, low, high, includes_low, includes_high) if name in scores:
            above = Compare(name, ">=" if includes_low else ">", low)
            return _untolerant(And((above, Compare(name, "<=" if includes_high else "<", high))), scores)
        case Compare(name, "<" | "<=" | ">" | ">=" as sign, float(cut)) if name in scores:
            tolerance = TIE * max(1.0, abs(cut))
            lower, higher = (round(significant(cut + side * tolerance, 14), 15) + 0.0 for side in (-1, 1))
            rounder = min((cut, lower, higher), key=lambda number: len(repr(number)))
            if not 0 <= rounder <= 1 and name.startswith("probability"):
                rounder = lower if rounder > 1 else higher
            if rounder != cut:
                signs = ("<=", ">") if rounder == lower else ("<", ">=")
                return Compare(name, signs[sign[0] == ">"], rounder)  # type: ignore[arg-type]
    return condition
