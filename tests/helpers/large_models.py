"""Seeded models that are large in one way each, and rows for them."""

import random
from dataclasses import replace

from c50compile.ir.arithmetic import labelled_by_counts
from c50compile.ir.conditions import Compare, all_of, one_of
from c50compile.ir.model import Committee, Definition, Rule, Ruleset
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Branch, Leaf, Split, Tree, in_reading_order
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Outputs
from c50compile.support.files import write_files
from c50compile.verify.answer_key import AnswerKey


def _schema(classes, numbers, levels=0, kind=Kind.NUMBER):
    inputs = [Input(f"x{at}", kind) for at in range(numbers)]
    if levels:
        inputs.append(Input("city", Kind.CATEGORY, tuple(f"city {at}" for at in range(levels))))
    return Schema(Target("y", tuple(f"class {at}" for at in range(classes))), tuple(inputs))


def _leaf(rng, classes):
    counts = [0.0] * classes
    for _ in range(2):
        counts[rng.randrange(classes)] += rng.randint(1, 9)
    return Leaf(0, tuple(counts))


def _split(name, conditions, first_child):
    return Split(name, tuple(Branch(test, first_child + at) for at, test in enumerate(conditions)))


def _cut(name, cut, first_child):
    return _split(name, [Compare(name, "<=", cut), Compare(name, ">", cut)], first_child)


def _tree(nodes):
    return labelled_by_counts(Tree(in_reading_order(nodes), "prior"), None)


def deep_tree(depth, missing="blend"):
    """A chain, in which each input's cuts rise from 0 to 1."""
    rng, nodes = random.Random(0), []
    for level in range(depth):
        nodes += [_cut(f"x{level % 2}", level / depth, len(nodes) + 1), _leaf(rng, 3)]
    return Definition(_schema(3, 2), _tree([*nodes, _leaf(rng, 3)]), missing)


def bushy_trees(trials, leaves, classes=3, numbers=8, missing="blend", kind=Kind.NUMBER):
    rng, schema, trees = random.Random(0), _schema(classes, numbers, kind=kind), []
    for _ in range(trials):
        nodes, growing = [_leaf(rng, classes)], [(0, {})]
        for _ in range(leaves - 1):
            at, bounds = growing.pop(rng.randrange(len(growing)))
            name = rng.choice(schema.inputs).name
            low, high = bounds.get(name, (0, 1))
            cut = round(low + (high - low) * rng.uniform(0.3, 0.7), 6)
            nodes[at] = _cut(name, cut, len(nodes))
            growing += [
                (len(nodes), bounds | {name: (low, cut)}),
                (len(nodes) + 1, bounds | {name: (cut, high)}),
            ]
            nodes += [_leaf(rng, classes), _leaf(rng, classes)]
        trees.append(_tree(nodes))
    return Definition(schema, Committee(tuple(trees)) if trials > 1 else trees[0], missing)


def bushy_sum(trees, leaves, classes=3):
    rng, model = random.Random(0), bushy_trees(trees, leaves, classes, missing="heaviest")

    def as_term(node):
        return Leaf(rng.uniform(-0.3, 0.3), (sum(node.counts),)) if isinstance(node, Leaf) else node

    members = tuple(Tree(tuple(map(as_term, tree.nodes))) for tree in model.body.members)
    width, link = (1, "logistic") if classes == 2 else (classes, "softmax")
    return replace(model, body=Sum(members, tuple(at % width for at in range(trees)), (0.25,) * width, link))


def many_levels(levels, branches):
    """One split that deals a category's levels out at random, with a cut under each branch."""
    rng, schema = random.Random(0), _schema(3, 1, levels)
    dealt = rng.sample(schema["city"].levels, levels)
    nodes = [_split("city", [one_of("city", tuple(dealt[at::branches])) for at in range(branches)], 1)]
    nodes += [_cut("x0", round(rng.random(), 3), 1 + branches + 2 * at) for at in range(branches)]
    return Definition(schema, _tree(nodes + [_leaf(rng, 3) for _ in range(2 * branches)]))


def many_rules(count, classes=26, numbers=40):
    """From 2 to 40 conditions each. The last class has no rules."""
    rng, schema, rules = random.Random(0), _schema(classes, numbers), []
    for at in range(count):
        chosen = rng.sample(schema.inputs, rng.randint(2, 6) if at else numbers)
        tests = [Compare(i.name, rng.choice(("<=", ">")), rng.randint(1, 9) / 10) for i in chosen]
        cover = float(rng.randint(5, 50))
        rules.append(Rule(all_of(tests), rng.randrange(classes - 1), cover, cover - rng.randint(0, 4)))
    return Definition(schema, Ruleset(tuple(rules), Leaf(1)))


def random_rows(definition, count, missing=0.1):
    rng = random.Random(1)

    def value(input):
        return None if rng.random() < missing else rng.choice(input.levels) if input.levels else rng.random()

    return [tuple(map(value, definition.schema.inputs)) for _ in range(count)]


def assert_agrees_on_random_rows(definition, backend, count, folder):
    """Without probe rows, which take long to make and to judge for a large model."""
    rows = random_rows(definition, count, missing=0) + random_rows(definition, count // 4)
    judge = AnswerKey(definition)
    for outputs in (Outputs(), available_outputs(definition)):
        files = backend.emit(lower(definition, outputs), f"model{backend.suffix}")
        write_files({folder / name: content for name, content in files.items()})
        answers = backend.run(folder / next(iter(files)), definition.schema, rows)
        assert judge.wrong_rows(judge.expected(rows), answers) == []
