"""Reading a RuleSetModel."""

from collections.abc import Iterator
from dataclasses import replace

from c50compile.exchange.markup import Element
from c50compile.exchange.pmml.leaves import distribution
from c50compile.exchange.pmml.predicates import condition_of, joined, predicate_of
from c50compile.exchange.pmml.scope import Scope
from c50compile.exchange.pmml.vocabulary import amount_of, hints, reason_of, refuse_other, tie_weights
from c50compile.ir.conditions import And, Condition
from c50compile.ir.model import FULL_VOTE, Rule, Ruleset
from c50compile.ir.trees import Leaf, Tree
from c50compile.support import progress
from c50compile.support.limits import MAX_NESTING

_ALWAYS = And(())


def ruleset_of(model: Element, scope: Scope) -> Ruleset:
    """Without a default, `otherwise` has the answer after the last class."""
    gathered, owner = scope.gathered, model.required_child("RuleSet")
    method = owner.required_child("RuleSelectionMethod")  # The first is the one that applies.
    criterion = refuse_other(method, "criterion", "firstHit", "weightedMax", "weightedSum")
    pairs = list(_rules(owner, _ALWAYS, scope, 0))
    default = Leaf(len(gathered.target.classes), name=hints(owner).get("name"))
    if owner.get("defaultScore") is not None:
        counts = distribution(owner, gathered, "recordCount")
        default = replace(default, answer=gathered.position(owner, "defaultScore"), counts=counts)
    elif sure := next((rule for _, rule in pairs if rule.condition == _ALWAYS), None):
        default = Leaf(sure.answer)  # No row comes to it.
    if criterion == "weightedSum":
        return _voting(owner, pairs, default, len(gathered.target.classes))
    if criterion == "weightedMax":
        pairs.sort(key=lambda pair: -amount_of(pair[0], "weight", 1.0))
    if any(round(amount_of(one, "confidence", 1.0) * FULL_VOTE) != rule.vote for one, rule in pairs):
        progress.log.info("the rules' probabilities come from their counts, and not from their confidences")
    return Ruleset(tuple(rule for _, rule in pairs), default, "first")


def _rules(owner: Element, above: Condition, scope: Scope, depth: int) -> Iterator[tuple[Element, Rule]]:
    if depth > MAX_NESTING:
        raise owner.error(f"is nested more than {MAX_NESTING} deep, which is the limit")
    gathered = scope.gathered
    for element in owner.children("SimpleRule", "CompoundRule"):
        condition = joined(And, [above, condition_of(predicate_of(element, scope), element, gathered)])
        if element.tag == "CompoundRule":
            yield from _rules(element, condition, scope, depth + 1)
            continue
        rule = Rule(condition, gathered.position(element, "score"), name=reason_of(element, gathered.reasons))
        if element.get("recordCount") is not None and element.get("nbCorrect") is not None:
            rule = replace(
                rule, cover=amount_of(element, "recordCount"), correct=amount_of(element, "nbCorrect")
            )
        elif counts := distribution(element, gathered, "recordCount"):
            rule = replace(rule, cover=sum(counts), correct=counts[int(rule.answer)])
        yield element, replace(rule, override="override" in hints(element))


def _voting(owner: Element, pairs: list[tuple[Element, Rule]], default: Leaf, class_count: int) -> Ruleset:
    last = [
        (rule.condition, rule.answer, amount_of(one, "weight", 1.0)) for one, rule in pairs[-class_count:]
    ]
    settles_ties = last == [
        (_ALWAYS, *pair) for pair in tie_weights(class_count, int(default.answer)).items()
    ]
    rules = []
    for element, rule in pairs[:-class_count] if settles_ties else pairs:
        weight = amount_of(element, "weight", 1.0) * FULL_VOTE
        if not 1 <= weight <= FULL_VOTE or abs(weight - round(weight)) > 1e-9:
            raise element.error(
                "has a weight that is not one of 0.001, 0.002 and so on up to 1, as votes are"
            )
        if rule.vote != (vote := round(weight)):
            counts = (None, None) if vote == FULL_VOTE else (FULL_VOTE - 2.0, vote - 1.0)
            rule = replace(rule, cover=counts[0], correct=counts[1], override=False)
        rules.append(rule)
    if any(rule is not given for rule, (_, given) in zip(rules, pairs, strict=False)):
        progress.log.info("a rule's vote comes from its counts, so those were set to give the file's weights")
    # By the standard a tie goes to the first class. A plain `otherwise` would take it.
    otherwise = default if settles_ties or default.answer == 0 else Tree((replace(default, counts=None),))
    is_c50 = hints(owner).get("probabilities") == "c50"
    return Ruleset(tuple(rules), otherwise, "vote", "c50" if is_c50 else "confidence")
