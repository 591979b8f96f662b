"""Random models over inputs so small that every kind of row can be tried."""

import random
from collections import namedtuple
from dataclasses import replace
from itertools import product

from c50compile.ir.formulas import Operation
from c50compile.ir.model import Committee, Ruleset
from c50compile.ir.reference import Reference
from c50compile.ir.schema import Input, Kind, Schema, Target, level_text
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Tree
from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from tests.helpers.random_models import KINDS, _Maker
from tests.helpers.scored_models import SCORED_KINDS, _ScoredMaker

SHARP_KINDS = [kind for kind in KINDS if kind != "soft tree"]

VALUES = {
    "x": (-1.0, 0.0, 0.5, 1.0, 2.0, 2.5, 3.0, None),
    "n": (0, 1, 2, 3, None),
    "c": ("a", "b", "d", "other", None),
}
ROWS = [dict(zip(VALUES, values, strict=True)) for values in product(*VALUES.values())]

Scored = namedtuple("Scored", "prediction probabilities points decision")


class _SmallMaker(_Maker):
    def __init__(self, seed, kind, levels):
        super().__init__(random.Random(f"{kind} {seed}"), kind)
        inputs = [Input("x", Kind.NUMBER), Input("n", Kind.INTEGER)]
        inputs.append(Input("c", self.rng.choice((Kind.CATEGORY, Kind.ORDERED)), levels))
        self.inputs = tuple(self.rng.sample(inputs, 3))
        classes = tuple(self.rng.sample(("yes", "no"), 2)) if self.class_count else ()
        self.schema, self.class_count = Schema(Target("y", classes), self.inputs), len(classes)
        self.costs = self.costs and ((0.0, 3.0), (1.0, 0.0))

    def constants(self, input):
        return {"x": (0.0, 1.0, 2.5), "n": (1, 2)}.get(input.name, input.levels)

    def tree(self, splits, soft=False, **choices):
        return super().tree(min(splits, 5), **choices)


def small_model(seed, kind, levels=("a", "b", "d")):
    return parse(to_text(_SmallMaker(seed, kind, levels).model()))


class _SmallScoredMaker(_SmallMaker, _ScoredMaker):
    def __init__(self, seed, kind, derives):
        small = _SmallMaker(seed, SCORED_KINDS[kind], ("a", "b", "d"))
        vars(self).update(vars(small), scored_kind=kind)
        if derives:
            formula = Operation(self.rng.choice("+-*/"), *self.rng.sample(("x", "n"), 2))
            self.inputs += (Input("both", Kind.NUMBER, formula=formula),)
            self.schema = replace(self.schema, inputs=self.inputs)

    def constants(self, input):
        return (0.0, 1.0, 2.5) if input.formula else super().constants(input)


def small_scored_model(seed, kind, derives=False):
    """ROWS hold every kind of row for it, unless it `derives`."""
    return parse(to_text(_SmallScoredMaker(seed, kind, derives).model()))


def edited(model, rng):
    """The model with one small change, which may well change no decision."""

    def other(answer):
        return 1 - answer if model.schema.target.classes else answer + 1

    def edit(body):
        if isinstance(body, Leaf):
            return replace(body, answer=other(body.answer))
        if isinstance(body, Sum):
            tree = body.members[at := rng.randrange(len(body.members))]
            leaf = rng.choice([index for index, node in enumerate(tree.nodes) if isinstance(node, Leaf)])
            nodes = _with(
                tree.nodes, leaf, lambda node: replace(node, answer=rng.choice((0.0, node.answer * -2)))
            )
            members = _with(body.members, at, lambda _: replace(tree, nodes=nodes))
            return replace(body, members=members)
        if isinstance(body, Committee):
            return replace(body, members=_with(body.members, rng.randrange(len(body.members)), edit))
        if isinstance(body, Tree):
            at = rng.choice([index for index, node in enumerate(body.nodes) if isinstance(node, Leaf)])
            if body.nodes[at].counts and rng.random() < 0.6:
                more = tuple(count * 1.5 for count in body.nodes[at].counts)
                return replace(body, nodes=_with(body.nodes, at, lambda leaf: replace(leaf, counts=more)))
            return replace(body, nodes=_with(body.nodes, at, edit))
        assert isinstance(body, Ruleset)
        at, chance = rng.randrange(len(body.rules)), rng.random()
        if chance < 0.25:
            return replace(body, otherwise=edit(body.otherwise))
        if chance < 0.5:
            return replace(body, rules=tuple(rng.sample(body.rules, len(body.rules))))
        if chance < 0.75:
            return replace(body, rules=body.rules[:at] + body.rules[at + 1 :])
        return replace(
            body, rules=_with(body.rules, at, lambda rule: replace(rule, answer=other(rule.answer)))
        )

    if model.decide is not None and rng.random() < 0.4:
        rules = model.decide.rules
        changed = rng.sample(rules.rules, len(rules.rules) - rng.randrange(2))
        decide = replace(model.decide, rules=replace(rules, rules=tuple(changed)))
        return parse(to_text(replace(model, decide=decide)))
    return parse(to_text(replace(model, body=edit(model.body))))


def _with(parts, at, change):
    return (*parts[:at], change(parts[at]), *parts[at + 1 :])


def decider(model):
    """From a row by name to its answer and reason."""
    reference, classes = Reference(model), model.schema.target.classes

    def decide(row):
        decision = reference.predict(tuple(row[input.name] for input in model.schema.given))
        answer = level_text(classes[int(decision.answer)]) if classes else round(decision.answer, 7)
        return answer, decision.reason

    return decide


def scorer(model):
    """From a row by name to its prediction, probabilities by class, points and decision."""
    reference, labels = Reference(model), list(map(level_text, model.schema.target.classes))

    def score(row):
        values = tuple(row[input.name] for input in model.schema.given)
        prediction = reference.predict(values)
        answer = labels[int(prediction.answer)] if labels else prediction.answer
        decision = reference.decision(values, prediction)
        probabilities = dict(zip(labels, prediction.probabilities, strict=True))
        return Scored(answer, probabilities, prediction.points, decision.outcome if decision else answer)

    return score


def completions(example):
    """An example leaves out the inputs that do not matter: so try them all."""
    free = {name: values for name, values in VALUES.items() if name not in example}
    return [example | dict(zip(free, values, strict=True)) for values in product(*free.values())]
