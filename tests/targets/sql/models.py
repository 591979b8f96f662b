"""Models that are built to press on an engine's limits."""

import random

from c50compile.ir.arithmetic import labelled_by_counts
from c50compile.ir.conditions import And, Compare, In
from c50compile.ir.model import Committee, Definition, Rule, Ruleset
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Branch, Leaf, Split, Tree, in_reading_order

LEVELS = tuple(f"L{number}" for number in range(12))


def schema(classes=2, numbers=8):
    inputs = [Input(f"measure_{number}", Kind.NUMBER) for number in range(numbers)]
    labels = tuple(f"class{number}" for number in range(classes))
    return Schema(Target("kind", labels), (*inputs, Input("site", Kind.CATEGORY, LEVELS)))


def grown_tree(schema, leaves, choose, seed=0):
    """`choose(rng, count)` says which of the open leaves, oldest first, is split next."""
    rng, classes = random.Random(seed), len(schema.target.classes)
    nodes, open_leaves = {}, [(0, {})]
    for first in range(1, 2 * leaves - 1, 2):
        index, box = open_leaves.pop(choose(rng, len(open_leaves)))
        input = rng.choice(schema.inputs)
        if input.levels and len(levels := box.get(input.name, input.levels)) > 1:
            at = rng.randrange(1, len(levels))
            sides = (levels[:at], levels[at:])
            rest = tuple(level for level in input.levels if level not in sides[1])
            tests = (In(input.name, rest), In(input.name, sides[1]))
        else:
            input = rng.choice(schema.inputs[:-1])
            low, high = box.get(input.name, (0, 2**20))
            cut = low + min(rng.randint(1, 99), (high - low) / 2)
            sides = ((low, cut), (cut, high))
            tests = (Compare(input.name, "<=", float(cut)), Compare(input.name, ">", float(cut)))
        nodes[index] = Split(input.name, (Branch(tests[0], first), Branch(tests[1], first + 1)))
        open_leaves += [(first + at, box | {input.name: side}) for at, side in enumerate(sides)]
    for index, _ in open_leaves:
        counts = [float(rng.randint(0, 30)) for _ in range(classes)]
        counts[index % classes] += 40
        nodes[index] = Leaf(0, tuple(counts))
    return labelled_by_counts(Tree(in_reading_order(nodes), smoothing="prior"), None)


def bushy(leaves, classes=2, missing="blend"):
    inputs = schema(classes)
    return Definition(inputs, grown_tree(inputs, leaves, lambda rng, count: rng.randrange(count)), missing)


def balanced(leaves, missing="heaviest"):
    return Definition(schema(), grown_tree(schema(), leaves, lambda *_: 0), missing)


def deep(depth, missing="heaviest"):
    return Definition(schema(), grown_tree(schema(), depth + 1, lambda *_: -1), missing)


def boosted(trials, leaves, classes=2):
    inputs = schema(classes)
    trees = (
        grown_tree(inputs, leaves, lambda rng, count: rng.randrange(count), seed) for seed in range(trials)
    )
    return Definition(inputs, Committee(tuple(trees)))


def booster(trees, leaves, classes=2):
    inputs, rng, margins = schema(classes), random.Random(0), 1 if classes == 2 else classes

    def member(seed):
        nodes = grown_tree(inputs, leaves, lambda rng, count: rng.randrange(count), seed).nodes
        return Tree(
            tuple(Leaf(rng.gauss(0, 0.1), (sum(x.counts),)) if isinstance(x, Leaf) else x for x in nodes)
        )

    link = "logistic" if classes == 2 else "softmax"
    body = Sum(
        tuple(map(member, range(trees))), tuple(at % margins for at in range(trees)), (0.1,) * margins, link
    )
    return Definition(inputs, body, "heaviest")


def many_rules(count, classes, probabilities="confidence"):
    rng, inputs = random.Random(0), schema(classes, numbers=16)

    def rule(number):
        tested = rng.sample(inputs.inputs[:-1], rng.randint(4, 9))
        tests = (Compare(input.name, rng.choice(("<=", ">")), float(rng.randint(3, 9))) for input in tested)
        cover = rng.randint(5, 500)
        return Rule(And(tuple(tests)), number % classes, cover, rng.randint(cover // 2, cover))

    rules = tuple(map(rule, range(count)))
    return Definition(inputs, Ruleset(rules, Leaf(0, (1.0,) * classes), probabilities=probabilities))


def rows_with_missing_values(model, count=60):
    rng = random.Random(1)

    def value(input):
        return (
            rng.choice((*input.levels, "new"))
            if input.levels
            else float(rng.randint(0, rng.choice((12, 300))))
        )

    return [
        tuple(None if rng.random() < 0.15 else value(input) for input in model.schema.inputs)
        for _ in range(count)
    ]
