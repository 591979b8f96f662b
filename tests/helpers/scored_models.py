"""Seeded random models with derived inputs, decisions, costs on rules, priors and sums."""

import random
from dataclasses import replace

from c50compile.ir.arithmetic import labelled_by_counts
from c50compile.ir.conditions import Between, Compare, all_of
from c50compile.ir.formulas import Operation
from c50compile.ir.model import Decide, Definition, Rule, Ruleset, Threshold, score_inputs
from c50compile.ir.schema import Input, Kind
from c50compile.ir.sums import Points, Sum
from c50compile.ir.trees import Leaf, Tree
from tests.helpers.random_models import TEXTS, _Maker

# Each with the kind of random_models that it is built on.
SCORED_KINDS = {
    "decided tree": "routed tree",
    "decided blend": "tree",
    "decided policy": "policy",
    "decided rules": "voting rules",
    "decided regression": "regression tree",
    "decided regression forest": "regression forest",
    "shrunk tree": "routed tree",
    "rules with costs": "costs",
    "boosted with a prior": "boosted trees",
    "two-class sum": "threshold",
    "softmax sum": "costs",
    "regression sum": "regression tree",
    "scorecard": "threshold",
}
PROBABILITIES = (0.08, 0.2, 0.25, 1 / 3, 0.5, 0.75, 1.0, 0.0)


def scored_model(seed, kind=None):
    """A valid model of one of SCORED_KINDS, or "decided" and one of KINDS; without one, the seed decides."""
    kind = kind or list(SCORED_KINDS)[seed % len(SCORED_KINDS)]
    return _ScoredMaker(random.Random(f"{kind} {seed}"), kind).model()


class _ScoredMaker(_Maker):
    def __init__(self, rng, kind):
        super().__init__(rng, SCORED_KINDS.get(kind) or kind.removeprefix("decided "))
        self.scored_kind = kind
        inputs = [self.worded(input) for input in self.inputs]
        for name in rng.sample(("ratio", "net gain", "double"), rng.randint(0, 2)):
            numeric = [one.name for one in inputs if one.kind in (Kind.NUMBER, Kind.FLOAT32, Kind.INTEGER)]
            inputs.append(Input(name, Kind.NUMBER, formula=self.operation(numeric, 2)))
        self.inputs = tuple(inputs)
        self.schema = replace(self.schema, inputs=self.inputs)

    def worded(self, input):
        code, wording = self.rng.choice((None, None, "R1", "R2")), self.rng.choice((None, *TEXTS[16:20]))
        return replace(input, factor_code=code, factor_wording=wording)

    def operation(self, names, depth):
        rng = self.rng
        parts = [
            rng.choice(names),
            self.operation(names, depth - 1)
            if depth and rng.random() < 0.4
            else rng.choice((*names, *names, 12.0, 0.1, -3.0)),
        ]
        return Operation(rng.choice("+-*//"), *rng.sample(parts, 2))

    def model(self):
        kind, rng = self.scored_kind, self.rng
        if "sum" in kind or kind == "scorecard":
            model = self.summed(kind)
        elif kind == "rules with costs":
            ruleset = self.ruleset(rng.choice(("vote", "vote", "first")), self.default())
            model = Definition(self.schema, replace(ruleset, takes_costs=True), costs=self.costs)
        else:
            model = super().model()
        if kind == "shrunk tree":
            model = replace(model, body=self.shrunk(model.body))
        if kind == "boosted with a prior":
            prior = tuple(rng.choice((0.05, 0.2, 1.5)) for _ in range(self.class_count))
            model = replace(model, body=replace(model.body, prior=prior))
        if self.class_count == 2:
            model = replace(model, event=rng.randrange(2))
        return replace(model, decide=self.decide(model)) if "decided" in kind or rng.random() < 0.6 else model

    def shrunk(self, tree):
        def with_own_scores(leaf):
            cuts = sorted(self.rng.choice((0, 1, 2, 4, 7)) for _ in range(self.class_count - 1))
            shares = tuple((high - low) / 8 for low, high in zip([0, *cuts], [*cuts, 8], strict=True))
            return replace(leaf, probabilities=shares, override=False)

        nodes = tuple(with_own_scores(node) if isinstance(node, Leaf) else node for node in tree.nodes)
        return labelled_by_counts(replace(tree, nodes=nodes, smoothing="none"), None)

    def summed(self, kind):
        rng, class_count = self.rng, self.class_count
        is_card = kind == "scorecard"
        link = {"softmax sum": "softmax", "regression sum": rng.choice(("none", "none", "exp", "logistic"))}
        link = link.get(kind, "logistic")
        size = rng.choice((1, 1, 1e-4, 3e11 if link == "none" else 30))

        def number():
            if is_card:
                return float(rng.randint(-40, 40))
            return size * rng.choice((0.0, 0.25, -0.25, rng.uniform(-1, 1), rng.uniform(-1, 1)))

        def term():
            nodes = self.tree(rng.randint(0, 6), routed=rng.random() < 0.7).nodes
            return Tree(tuple(Leaf(number(), (4.0,)) if isinstance(node, Leaf) else node for node in nodes))

        margin_count = class_count if link == "softmax" else 1

        def characteristic(input):
            everything, self.inputs = self.inputs, (input,)
            tree, self.inputs = term(), everything
            return tree

        members = tuple(term() for _ in range(rng.randint(1, 7)))
        if is_card and rng.random() < 0.8:
            members = tuple(map(characteristic, {input.as_factor: input for input in self.inputs}.values()))
        margins = tuple(rng.randrange(margin_count) for _ in members)
        start = tuple(number() + 600 * is_card for _ in range(margin_count))
        body = Sum(members, margins, start, link, Points(600.0, 2.0, 20.0) if is_card else None)
        if not is_card and rng.random() < 0.25:
            body = self.ruleset("first", body, by_hand=True, most=2)
        threshold = costs = None
        if class_count == 2 and rng.random() < 0.4:
            threshold = Threshold(rng.randrange(2), rng.choice((0.2, 0.5, 0.75)))
        if class_count and rng.random() < 0.3:
            costs = self.costs or ((0.0, 5.0), (1.0, 0.0))
        return Definition(self.schema, body, "heaviest", costs, threshold)

    def decide(self, model):
        rng, (*probabilities, score) = self.rng, score_inputs(self.schema)
        tested = [(input.name, PROBABILITIES) for input in probabilities]
        if model.is_scorecard or not probabilities:
            tested.append((score.name, (580.0, 600.0, 615.0) if probabilities else (-2.5, 0.0, 0.1, 3.0)))

        def score_test():
            name, constants = rng.choice(tested)
            if rng.random() < 0.2:
                return Between(
                    name, *sorted(rng.sample(constants, 2)), rng.random() < 0.5, rng.random() < 0.5
                )
            return Compare(name, rng.choice(("<", "<=", ">", ">=", ">=")), rng.choice(constants))

        outcomes = tuple(rng.sample(("approve", "refer", "decline", "it's", "int"), rng.randint(2, 4)))
        rules = []
        for _ in range(rng.randint(1, 5)):
            parts = [
                score_test() if rng.random() < 0.6 else self.atom(True) for _ in range(rng.randint(1, 2))
            ]
            name = self.name() if rng.random() < 0.5 else None
            rules.append(Rule(all_of(parts), rng.randrange(len(outcomes)), name=name))
        return Decide(outcomes, Ruleset(tuple(rules), Leaf(rng.randrange(len(outcomes))), "first"))


def random_rows(model, count=300):
    """Rows of the constants that the models test, with zeros and missing values."""
    maker = _Maker(random.Random(0), "tree")
    pools = [(*maker.constants(input), None) for input in model.schema.given]
    return [tuple(map(maker.rng.choice, pools)) for _ in range(count)]


def without_division(model):
    def multiplying(formula):
        if not isinstance(formula, Operation):
            return formula
        return Operation(
            formula.sign.replace("/", "*"), multiplying(formula.left), multiplying(formula.right)
        )

    inputs = tuple(replace(input, formula=multiplying(input.formula)) for input in model.schema.inputs)
    return replace(model, schema=replace(model.schema, inputs=inputs))
