"""How the parts of a model make one answer, in words."""

from collections.abc import Iterator
from typing import assert_never

from c50compile.analysis.outline import answer_text, plain
from c50compile.ir.model import Committee, Definition, Ruleset
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Tree
from c50compile.language.printer import formula_text
from c50compile.language.spelling import name_text, number_text


def workings(model: Definition) -> dict[str, str]:
    """By topic, in the order in which they bear on a row."""
    facts = {
        f"derive {name_text(input.name)}": formula_text(input.formula)
        for input in model.schema.inputs
        if input.formula is not None
    }
    if model.stages:
        facts["rules"] = "; then ".join(map(_of_rules, model.stages))
    if isinstance(last := model.last, Committee):
        facts["members"] = _of_committee(model, last)
    elif isinstance(last, Sum):
        facts |= _of_sum(model, last)
    if any(isinstance(part, Tree) for part in model.parts()):
        blends = model.missing == "blend" and not isinstance(last, Sum)
        way = "are blended" if blends else "take the heaviest branch"
        facts["missing values"] = f"{way}, unless a branch takes them"
    if model.monotone:
        event = model.event_class
        what = "the answer" if event is None else f"the probability of {answer_text(model, event)}"
        ways = ", ".join(f"{direction} with {name_text(name)}" for name, direction in model.monotone)
        facts["monotone"] = f"{what} is declared to go {ways}"
    if model.class_weights is not None:
        weights = (f"{answer_text(model, at)} {weight:.4g}" for at, weight in enumerate(model.class_weights))
        facts["class weights"] = f"{', '.join(weights)}; counts and probabilities include them, rates do not"
    if model.costs is not None:
        facts["costs"] = "some mistakes cost more than others"
    if model.threshold is not None:
        label, probability = answer_text(model, model.threshold.label), model.threshold.probability
        facts["threshold"] = f"{label} at a probability of {number_text(probability)} or more"
    if model.decide is not None:
        facts["decision"] = f"{', '.join(map(plain, model.decide.outcomes))}, by its first rule that holds"
    return facts


def _of_rules(ruleset: Ruleset) -> str:
    if ruleset.is_policy:
        return "policy rules come first, and the answer of the first that holds stands"
    if ruleset.mode == "first":
        return "the first that holds decides"
    return "all that hold vote with their confidence, and the greatest total wins"


def _of_committee(model: Definition, committee: Committee) -> str:
    match committee.mode:
        case "vote":
            prior = "; a prior is added for the probabilities" if committee.prior else ""
            return f"each votes for one class with its confidence, and the greatest total wins{prior}"
        case "average":
            return f"their {'probabilities' if model.schema.target.classes else 'numbers'} are averaged"
        case _:
            assert_never(committee.mode)


def _of_sum(model: Definition, body: Sum) -> Iterator[tuple[str, str]]:
    start = f"{body.start[0]:.7g}" if len(body.start) == 1 else "a start"
    yield "members", f"their numbers are added to {start}, which gives {margin_name(model, body)}"
    if (scale := body.points) is not None:
        base, odds, step = map(number_text, (scale.base, scale.odds, scale.to_double))
        event = answer_text(model, model.event_class or 0)
        yield "points", f"at {base} the odds against {event} are {odds} to 1; they double every {step}"


def margin_name(model: Definition, body: Sum) -> str:
    """What the total of a sum is."""
    if body.points is not None:
        return "the points"
    match body.link:
        case "none":
            return "the answer"
        case "exp":
            return "the answer's logarithm"
        case "logistic":
            has_classes = not model.schema.target.is_regression
            return f"the log-odds of {answer_text(model, 1) if has_classes else 'the answer'}"
        case "softmax":
            return "each class's margin for a softmax"
