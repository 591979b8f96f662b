"""How large a model is."""

from collections import Counter
from dataclasses import dataclass, replace

from c50compile.ir.conditions import atoms, inputs_in
from c50compile.ir.model import Committee, Definition, Ruleset
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Node, Split, Tree
from c50compile.support.phrasing import counted

# As in C5.0's reports, a leaf with less than this share of a row is not counted.
NEXT_TO_EMPTY = 0.05


@dataclass(frozen=True)
class Size:
    leaves: int  # Those that are not empty.
    rules: int
    conditions: int  # Of all rules together.
    members: int  # 1 unless it ends in a committee or a sum.


def is_counted_leaf(node: Node) -> bool:
    return isinstance(node, Leaf) and (node.counts is None or sum(node.counts) >= NEXT_TO_EMPTY)


def leaf_count(tree: Tree) -> int:
    return sum(map(is_counted_leaf, tree.nodes))


def size_of(model: Definition) -> Size:
    rules = [rule for part in model.parts() if isinstance(part, Ruleset) for rule in part.rules]
    return Size(
        sum(leaf_count(part) for part in model.parts() if isinstance(part, Tree)),
        len(rules),
        sum(1 for rule in rules for _ in atoms(rule.condition)),
        len(model.last.members) if isinstance(model.last, Committee | Sum) else 1,
    )


def tests_by_input(model: Definition) -> Counter[str]:
    """How many splits and rules test each input, the decision's included."""
    tests = Counter[str]()
    for part in (*model.parts(), *([model.decide.rules] if model.decide else [])):
        if isinstance(part, Tree):
            tests.update(node.input for node in part.nodes if isinstance(node, Split))
        else:
            tests.update(name for rule in part.rules for name in inputs_in(rule.condition))
    return Counter({name: count for name, count in tests.items() if name in model.schema.positions})


def used_inputs(model: Definition) -> tuple[int, ...]:
    """The positions of the inputs that are tested, or that a tested one is derived from."""
    return model.schema.with_operands(model.schema.positions[name] for name in tests_by_input(model))


def headline(model: Definition) -> str:
    """Such as "2 rules in front of a tree with 14 leaves"."""
    size, last = size_of(model), model.last
    in_front = sum(len(stage.rules) for stage in model.stages)
    if isinstance(last, Leaf):
        return counted(in_front, "rule")
    contents = [counted(size.leaves, "leaf", "leaves")] if size.leaves else []
    if size.rules > in_front:
        contents.append(counted(size.rules - in_front, "rule"))
    shape = "a tree" if isinstance(last, Tree) else f"a committee of {size.members:,}"
    if isinstance(last, Sum):
        if last.points:
            inputs = len(tests_by_input(replace(model, decide=None)))
            return f"a scorecard of {counted(inputs, 'input')} with {counted(size.leaves, 'bin')}"
        shape = f"a sum of {counted(size.members, 'tree')}"
    behind = f"{shape} with {' and '.join(contents)}" if contents else shape
    return f"{counted(in_front, 'rule')} in front of {behind}" if in_front else behind
