"""Reading a Scorecard's characteristics, and their reason codes."""

from collections import defaultdict
from dataclasses import replace
from functools import reduce

from c50compile.exchange.markup import Element
from c50compile.exchange.pmml.scope import Scope
from c50compile.exchange.pmml.trees import NodeReader
from c50compile.exchange.pmml.vocabulary import hints, number_of
from c50compile.ir.factors import best_points, tested_inputs
from c50compile.ir.floats import significant
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Node, ReasonCode, Split, Tree, in_reading_order
from c50compile.support import progress

_MOST_JOINED_NODES = 100_000  # In the tree of a code that several characteristics share.


def characteristics_of(card: Element) -> list[Element]:
    return card.required_child("Characteristics").children("Characteristic")


def with_reason_codes(body: Sum, card: Element, scope: Scope, factor: float = 1.0) -> Sum:
    """`body` has a tree for each characteristic, in points times `factor`. The result has one a code."""
    characteristics = characteristics_of(card)
    codes = [
        list(dict.fromkeys(_code(one, part) for part in one.children("Attribute"))) for one in characteristics
    ]
    stated = [one if one.get("baselineScore") else card for one in characteristics]
    if card.get("useReasonCodes") in ("false", "0"):
        return body
    obstacle = None
    if card.get("reasonCodeAlgorithm", "pointsBelow") != "pointsBelow" or factor <= 0:
        obstacle = "factors count the points below a baseline, and these count those above it"
    elif not all(own and all(own) for own in codes) or not all(one.get("baselineScore") for one in stated):
        obstacle = "not every attribute has a reasonCode and a baselineScore"
    if obstacle:
        progress.log.warning("%s:%d: the reason codes are left out, as %s", card.file, card.line, obstacle)
        return body
    baselines = [round(number_of(one, "baselineScore") * factor, body.places) for one in stated]
    if "factors" in hints(card) and _are_inputs(body, codes, baselines, scope):
        return body

    users = defaultdict(list)  # The characteristics that give each code.
    for at, own in enumerate(codes):
        for code in own:
            users[code].append(at)
    members, in_start = [], set[int]()
    for code, (first, *others) in users.items():
        if not others and codes[first] == [code]:
            members.append(replace(body.members[first], reason_code=ReasonCode(code, baselines[first])))
            continue
        in_start |= {first, *others}
        parts = [_part(characteristics[at], code, baselines[at], factor, scope) for at in (first, *others)]
        tree = reduce(lambda upper, lower: _added(upper, lower, card), parts)
        members.append(replace(tree, reason_code=ReasonCode(code, 0.0)))
    start = body.start[0] + sum(baselines[at] for at in sorted(in_start))
    return replace(
        body, members=tuple(members), margins=(0,) * len(members), start=(round(start, body.places),)
    )


def _code(characteristic: Element, attribute: Element) -> str:
    return attribute.get("reasonCode") or characteristic.get("reasonCode") or ""


def _are_inputs(body: Sum, codes: list[list[str]], baselines: list[float], scope: Scope) -> bool:
    """Whether the codes still say what ours do by default: each input, against the best that it can give."""
    return all(
        baseline == body.number(best_points(body, tree))
        and all([scope.gathered.inputs[name].as_factor] == own for name in tested_inputs(tree))
        for tree, own, baseline in zip(body.members, codes, baselines, strict=True)
    )


def _part(characteristic: Element, code: str, baseline: float, factor: float, scope: Scope) -> Tree:
    """The points beside the baseline, of the attributes that have this code. The others give 0."""

    def leaf_of(node: Element) -> Leaf | None:
        if node.get("partialScore") is None:
            return None
        is_own = _code(characteristic, node) == code
        return Leaf(_tidy(number_of(node, "partialScore") * factor - baseline) if is_own else 0.0)

    return NodeReader(characteristic, scope, leaf_of).read(characteristic)


def _added(upper: Tree, lower: Tree, card: Element) -> Tree:
    """One tree that gives the sum of two: each leaf of the upper becomes a copy of the lower."""
    if len(upper.nodes) * len(lower.nodes) > _MOST_JOINED_NODES:
        raise card.error('has too many characteristics with one reason code; set useReasonCodes="false"')
    nodes: list[Node] = list(upper.nodes)
    for at, leaf in enumerate(upper.nodes):
        if isinstance(leaf, Leaf):
            offset = len(nodes)
            nodes += [
                replace(node, branches=tuple(replace(way, child=way.child + offset) for way in node.branches))
                if isinstance(node, Split)
                else Leaf(_tidy(leaf.answer + node.answer))
                for node in lower.nodes
            ]
            nodes[at] = nodes[offset]
    return Tree(in_reading_order(nodes))


def _tidy(points: float) -> float:
    """Without the noise of adding decimals."""
    return significant(points, 12)
