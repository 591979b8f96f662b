"""Models large enough to reach the shapes that small ones never take."""

import math
import random
from dataclasses import replace

from c50compile.ir.arithmetic import labelled_by_counts
from c50compile.ir.conditions import And, Compare, In, IsMissing, or_missing
from c50compile.ir.model import Committee, Definition, Rule, Ruleset
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Branch, Leaf, Split, Tree, in_reading_order

CUTS = (-math.inf, -3e38, -1e-45, 0.0, 5e-324, 1e-40, 3e38, 1e300)


def schema(kinds, classes=3):
    inputs = (
        Input(f"x{at}", kind, tuple(f"v{level}" for level in range(40)) if kind.has_levels else ())
        for at, kind in enumerate(kinds)
    )
    return Schema(Target("y", tuple(f"c{label}" for label in range(classes))), tuple(inputs))


def sides(chance, input):
    """Two conditions that share out an input's known values."""
    if input.kind.has_levels:
        chosen = chance.sample(input.levels, chance.randint(1, 39))
        return In(input.name, tuple(chosen)), In(input.name, tuple(sorted(set(input.levels) - set(chosen))))
    cut = chance.randint(-300, 300)
    if input.kind.is_floating:
        cut = chance.choice(CUTS) if chance.random() < 0.05 else cut / 7
    return Compare(input.name, "<=", cut), Compare(input.name, ">", cut)


def tree(chance, of, splits, missing_marked=True):
    def leaf():
        if of.target.is_regression:
            return Leaf(chance.uniform(-50, 100), (float(chance.randint(1, 9)),))
        return Leaf(0, tuple(float(chance.randint(label == 0, 9)) for label in range(len(of.target.classes))))

    nodes, leaves = [leaf()], [0]
    for _ in range(splits):
        at, input = leaves.pop(chance.randrange(min(4, len(leaves)))), chance.choice(of.inputs)
        conditions = list(sides(chance, input))
        if missing_marked:
            side = chance.randrange(2)
            conditions[side] = or_missing(input.name, conditions[side])
        children = (len(nodes), len(nodes) + 1)
        nodes[at] = Split(input.name, tuple(map(Branch, conditions, children)))
        nodes += [leaf(), leaf()]
        leaves += children
    grown = Tree(in_reading_order(nodes))
    return grown if of.target.is_regression else labelled_by_counts(grown, None)


def large_tree(kind=Kind.FLOAT32, classes=3, missing_marked=True):
    of = schema([kind] * 30, classes)
    return Definition(of, tree(random.Random(1), of, 260, missing_marked))


def forest(classes, kind=Kind.FLOAT32):
    of, chance = schema([kind] * 30, classes), random.Random(2)
    return Definition(of, Committee(tuple(tree(chance, of, 70) for _ in range(5)), "average"))


def many_rules(mode):
    of, chance = schema([Kind.NUMBER, Kind.FLOAT32, Kind.INTEGER, Kind.CATEGORY]), random.Random(3)

    def condition(input):
        return IsMissing(input.name) if chance.random() < 0.1 else chance.choice(sides(chance, input))

    rules = (
        Rule(And(tuple(map(condition, chance.sample(of.inputs, 4)))), chance.randrange(3), cover, cover - 1)
        for cover in map(float, range(2, 152))
    )
    return Definition(of, Ruleset(tuple(rules), Leaf(1), mode))


def deep_tree(depth=1500):
    nodes = []
    for cut in range(depth):
        at = len(nodes)
        branches = (Branch(Compare("x0", "<=", cut / 2), at + 1), Branch(Compare("x0", ">", cut / 2), at + 2))
        nodes += [Split("x0", branches), Leaf(cut % 2, (1.0, 0.0) if cut % 2 == 0 else (0.0, 2.0))]
    return Definition(schema([Kind.NUMBER], 2), Tree((*nodes, Leaf(0, (1.0, 0.0)))))


def many_levels(count=5000):
    """A set of about half the levels, and under it a node with a branch for each of some others."""
    levels = tuple(f"zip {number}" for number in range(count))
    chosen = set(random.Random(4).sample(levels, count // 2))
    listed, rest = tuple(sorted(chosen)), [level for level in levels if level not in chosen]
    groups = [tuple(rest[at::20]) for at in range(20)]
    nodes = [
        Split("zip", (Branch(In("zip", listed), 1), Branch(In("zip", tuple(rest)), 2))),
        Leaf(0, (5.0, 1.0)),
        Split("zip", tuple(Branch(In("zip", group), 3 + at) for at, group in enumerate(groups))),
        *(Leaf(1, (float(at), 30.0)) for at in range(20)),
    ]
    return Definition(
        Schema(Target("y", ("no", "yes")), (Input("zip", Kind.CATEGORY, levels),)), Tree(tuple(nodes))
    )


def boosted(classes, splits):
    """Forty trees over inputs of every type, the last with this many splits and the others with fewer."""
    of, chance = (
        schema([Kind.NUMBER, Kind.FLOAT32, Kind.INTEGER, Kind.CATEGORY] * 10, classes),
        random.Random(5),
    )
    for_terms, margins = replace(of, target=Target("y")), classes if classes > 2 else 1
    trees = tuple(tree(chance, for_terms, splits * at // 39) for at in range(40))
    link = {0: "none", 2: "logistic"}.get(classes, "softmax")
    body = Sum(trees, tuple(at % margins for at in range(40)), (-1000.0,) * margins, link)
    return Definition(of, body, "heaviest")
