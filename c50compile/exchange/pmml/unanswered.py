"""Rows to which the standard gives no prediction: naming their outcome, or giving them one."""

from collections import Counter
from dataclasses import replace

from c50compile.exchange.markup import Element
from c50compile.exchange.naming import unused_name
from c50compile.exchange.pmml.predicates import joined
from c50compile.exchange.pmml.scope import Gathered
from c50compile.exchange.pmml.vocabulary import INVALID, NO_PREDICTION, PREDICTED, amount_of
from c50compile.ir.conditions import And, Compare
from c50compile.ir.model import Body, Decide, Definition, Rule, Ruleset, score_inputs
from c50compile.ir.schema import level_text
from c50compile.ir.trees import Counts, Leaf, Node, Tree
from c50compile.ir.values import ANYTHING, NOTHING, ValueSet
from c50compile.support import progress
from c50compile.support.phrasing import shown


def answer_every_row(root: Element) -> None:
    """Changes the file's settings to those under which the standard answers, where it has such."""
    for use in root.iter("MiningField"):
        if use.get("invalidValueTreatment", "returnInvalid") == "returnInvalid":
            use.set("invalidValueTreatment", "asIs")
        use.attrib.pop("missingValueTreatment", None)
    for tree in root.iter("TreeModel"):
        tree.set("noTrueChildStrategy", "returnLastPrediction")
        if tree.get("missingValueStrategy") == "nullPrediction":
            tree.set("missingValueStrategy", "lastPrediction")
    for ruleset in root.iter("RuleSet"):
        covers = Counter[str]()
        for rule in ruleset.iter("SimpleRule"):
            assert isinstance(rule, Element)
            covers[rule.required("score")] += round(amount_of(rule, "recordCount", 1.0))
        for label, _ in covers.most_common(1):
            ruleset.attrib.setdefault("defaultScore", label)


def with_named_outcome(model: Definition, gathered: Gathered, element: Element, advice: str) -> Definition:
    """It is a class at the leaves and the default of one tree or ruleset. Invalid values, and holes in
    models that have no room for another class, get it as an outcome of `decide`."""
    classes, last = model.schema.target.classes, model.last
    ends = last.nodes if isinstance(last, Tree) else (last,)
    has_leaf = bool(classes) and any(isinstance(end, Leaf) and end.answer == len(classes) for end in ends)
    rules = _rules(gathered)
    is_taken = model.threshold or model.costs or NO_PREDICTION in classes
    if (has_leaf and is_taken) or (model.decide and (rules or has_leaf)):
        raise element.error("leaves some rows without a prediction, and this model has no way to say so")
    for value in element.iter("TargetValue") if has_leaf or gathered.unanswered else ():
        if isinstance(value, Element) and value.attrib.keys() & {"defaultValue", "priorProbability"}:
            raise value.error("stands in where there is no prediction, which cannot be imported")
    if has_leaf:
        progress.log.warning(
            "PMML gives no prediction for rows that no branch or rule takes; they get the class %s%s",
            shown(NO_PREDICTION),
            advice,
        )
        body = _with_another_class(model.body)
        assert not isinstance(body, Leaf)
        target = replace(model.schema.target, classes=(*map(level_text, classes), NO_PREDICTION))
        model = replace(model, schema=replace(model.schema, target=target), body=body, event=None)
    if not rules:
        return model
    causes = ["values that the file calls invalid"] * bool(gathered.invalid)
    causes += ["rows that no branch takes"] * bool(gathered.unanswered)
    progress.log.warning(
        "PMML gives no prediction for %s; they get the decision %s, "
        "and their prediction is only a stand-in%s",
        " or for ".join(causes),
        shown(NO_PREDICTION),
        advice,
    )
    if has_leaf:
        rules += (Rule(Compare(score_inputs(model.schema)[len(classes)].name, ">=", 1.0), 1),)
    return replace(model, decide=Decide((PREDICTED, NO_PREDICTION), Ruleset(rules, Leaf(0), "first")))


def _rules(gathered: Gathered) -> tuple[Rule, ...]:
    rules = [
        Rule(condition, 1, name=unused_name(INVALID + name, gathered.reasons))
        for name, condition in gathered.invalid
    ]
    # Most of a forest's regions lie inside one that a single input marks out.
    everywhere: dict[str, ValueSet] = {}
    for region in gathered.unanswered:
        if len(region) == 1:
            ((name, values),) = region.items()
            everywhere[name] = everywhere.get(name, NOTHING) | values
    regions = dict.fromkeys(((name, values),) for name, values in everywhere.items())
    for region in gathered.unanswered:
        if all(values - everywhere.get(name, NOTHING) for name, values in region.items()):
            regions[tuple(region.items())] = None  # type: ignore[index]
    for pairs in regions:
        tests = [gathered.condition(name, values) for name, values in pairs if values != ANYTHING]
        rules.append(Rule(joined(And, tests), 1))
    return tuple(rules)


def _with_another_class(part: Leaf | Body) -> Leaf | Body:
    match part:
        case Leaf():
            return replace(part, counts=_padded(part).counts)
        case Tree():
            return replace(part, nodes=tuple(map(_padded, part.nodes)))
        case Ruleset():
            return replace(part, otherwise=_with_another_class(part.otherwise))
    return part


def _padded(node: Node) -> Node:
    def longer(figures: Counts | None) -> Counts | None:
        return figures and (*figures, 0.0)

    if isinstance(node, Leaf):
        return replace(node, counts=longer(node.counts), probabilities=longer(node.probabilities))
    return node if node.counts is None else replace(node, counts=longer(node.counts))
