"""What the importers of boosted models share: from another library's nodes to a valid model."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from c50compile.data.spelling import Unreadable, plain_labels
from c50compile.exchange.boosters.features import Feature, Test
from c50compile.exchange.naming import with_target_named
from c50compile.ir.floats import rounded, significant
from c50compile.ir.model import Definition, Threshold
from c50compile.ir.schema import Schema, Target
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Branch, Leaf, Node, Split, Tree
from c50compile.ir.untested import without_untested_levels
from c50compile.language.validity import validated
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option, shown

TheirNode = TypeVar("TheirNode")

_DIGITS = 9  # A sum keeps no more than these.


@dataclass(frozen=True)
class Hints:
    """What the user says that the library's model does not."""

    feature_names: Sequence[str] | None = None
    target: str | None = None
    classes: Sequence[Any] | None = None
    data: Any = None  # A pandas frame with the columns that it was fitted on.

    def names(self, own: Sequence[str]) -> list[str]:
        if self.data is not None and len(getattr(self.data, "columns", ())) != len(own):
            raise C50Error(
                f"data must be a data frame of the {len(own):,} columns that the model was fitted on"
            )
        if self.data is not None:
            for known, column in zip(own, self.data.columns, strict=True):
                if known != column and known in self.data.columns:
                    raise C50Error(f"data has {shown(known)} in another place than training had; reorder it")
        given = (
            self.feature_names if self.feature_names is not None or self.data is None else self.data.columns
        )
        names = [str(name) for name in (own if given is None else given)]
        if given is not None and not len(set(names) - {""}) == len(names) == len(own):
            raise C50Error(
                f"{option('feature_names')} must be {len(own):,} different names, one for each column"
            )
        return names

    def is_boolean(self, position: int) -> bool:
        return str(self._dtype(position)) in ("bool", "boolean")

    def _dtype(self, position: int) -> Any:
        return None if self.data is None else self.data.dtypes.iloc[position]

    def categories(self, position: int) -> list[Any] | None:
        categories = getattr(self._dtype(position), "categories", None)
        return None if categories is None else list(categories.tolist())


def leaf_of(number: float, rows: float | None = None) -> Leaf:
    return Leaf(significant(number, _DIGITS), None if rows is None else (rounded(rows),))


def tree_of(root: TheirNode, opened: Callable[[TheirNode], Leaf | tuple[Test, TheirNode, TheirNode]]) -> Tree:
    """`opened` gives a node's leaf, or its test and its left and right nodes."""
    nodes: list[Node] = []
    pending: list[tuple[TheirNode, int | None]] = [(root, None)]  # Each with the split whose second it is.
    tests: dict[int, Test] = {}
    while pending:
        theirs, parent = pending.pop()
        if parent is not None:
            test = tests.pop(parent)
            first, second = test.ways
            branches = (
                Branch(first.condition, parent + 1),
                Branch(second.condition, len(nodes), second.is_else),
            )
            nodes[parent] = Split(test.input.name, branches)
        node = opened(theirs)
        while not isinstance(node, Leaf) and not (node[0].left and ~node[0].left):  # All values go one way.
            node = opened(node[1] if node[0].left else node[2])
        if isinstance(node, Leaf):
            nodes.append(node)
            continue
        test, left, right = node
        tests[len(nodes)] = test
        pending += (
            [(right, len(nodes)), (left, None)] if test.is_left_first else [(left, len(nodes)), (right, None)]
        )
        nodes.append(Leaf(0))  # It keeps the split's place.
    return Tree(tuple(nodes))


def require_tree(left: Sequence[int], right: Sequence[int], *, no_child: int | None = None) -> None:
    """Nodes that point at each other would be walked for ever. The root is node 0."""
    children = [child for child in (*left, *right) if child != no_child]
    if 0 in children or len(set(children)) < len(children) or (no_child and min(children, default=0) < 0):
        raise ValueError("its nodes are no tree")


def model_of(
    body: Sum,
    features: Sequence[Feature],
    classes: Sequence[Any],
    hints: Hints,
    what: str,
    threshold: Threshold | None = None,
) -> Definition:
    """`classes` are the library's own, and empty for regression."""
    if hints.classes is not None and len(hints.classes) != len(classes):
        advice = (
            f"has {len(classes)} classes; give as many, in its order"
            if classes
            else "gives a number; omit it"
        )
        raise C50Error(f"{option('classes')} names {len(hints.classes)}, but {what} {advice}")
    try:
        given = list(classes if hints.classes is None else hints.classes)
        labels = plain_labels(np.fromiter(given, object))
    except Unreadable as kind:
        raise C50Error(
            f"the classes of {what} cannot be {kind}; name them with {option('classes')}"
        ) from None
    schema = Schema(Target("", labels), tuple(feature.input for feature in features))
    return finished(Definition(schema, body, "heaviest", threshold=threshold), hints.target or "target", what)


def finished(model: Definition, target: str, what: str) -> Definition:
    """With its target named, and checked."""
    return without_untested_levels(validated(with_target_named(model, target), what))


@contextmanager
def read_whole(what: str) -> Iterator[None]:
    """The readers take a file's layout on trust. Whatever then fails shows that it is damaged."""
    try:
        yield
    except C50Error:
        raise
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise damaged(what) from error


def damaged(what: str) -> C50Error:
    return C50Error(f"{what} is cut off or damaged; save the model again")


def no_form(what: str, thing: str, remedy: str) -> C50Error:
    return C50Error(f"{what} has {thing}, which cannot be imported; {remedy}")
