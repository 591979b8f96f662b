"""A learner's best models at every size, for choosing one that fits a budget."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, overload

import numpy as np

from c50compile.data.table import Dataset, Floats
from c50compile.ir.arithmetic import labelled_by_counts
from c50compile.ir.floats import significant
from c50compile.ir.model import Committee, Definition, Ruleset
from c50compile.ir.size import size_of
from c50compile.ir.trees import Leaf, Split, Tree, in_reading_order
from c50compile.ir.untested import without_untested_levels
from c50compile.learn.options import LearnOptions
from c50compile.learn.pruning.methods import collapse_prices, leaf_losses, squared_losses
from c50compile.optimise.train import learn
from c50compile.support import progress

_Maker = Callable[[], Definition]

SMALLEST_COMMITTEE = 3  # Of two voters, the more confident always wins.


class Models(Sequence[Definition]):
    """Each model is made when it is first asked for, so a binary search makes only a few."""

    def __init__(self, makers: Sequence[_Maker]) -> None:
        self._makers = makers
        self._made = cache(lambda position: without_untested_levels(makers[position]()))

    def __len__(self) -> int:
        return len(self._makers)

    @overload
    def __getitem__(self, position: int) -> Definition: ...
    @overload
    def __getitem__(self, position: slice) -> "Models": ...
    def __getitem__(self, position: int | slice) -> "Definition | Models":
        return Models(self._makers[position]) if isinstance(position, slice) else self._made(position)

    def changed(self, change: Callable[[Definition], Definition]) -> "Models":
        return Models([partial(lambda at: change(self[at]), at) for at in range(len(self))])


def models_by_size(dataset: Dataset, options: LearnOptions) -> Models:
    """From the smallest model of its kind up to the one that `learn` gives.

    A committee gains members, a ruleset rules, and a scorecard inputs. A tree gains one test at a time along
    the minimal cost-complexity path, unless its learner does better when it is asked for fewer leaves.
    """
    whole = learn(dataset, options)
    body, size = whole.body, size_of(whole)

    def under(**limits: Any) -> Definition:
        with progress.hushed():
            return learn(dataset, replace(options, trials=1, early_stopping=True, parsimony=None, **limits))

    makers: list[_Maker]
    if isinstance(body, Committee):
        counts = range(SMALLEST_COMMITTEE, size.members)
        makers = [partial(replace, whole, body=first_members(body, count)) for count in counts]
    elif isinstance(body, Ruleset):
        makers = [partial(under, max_rules=n) for n in range(1, size.rules)]
    elif whole.is_scorecard:
        makers = [partial(under, max_inputs=n) for n in range(1, size.members)]
    elif options.algorithm in ("compact", "segments") or whole.monotone:
        makers = [partial(under, max_leaves=n) for n in range(1, size.leaves)]
    else:
        makers = subtrees(whole)
    return Models([*makers, lambda: whole])


def first_members(committee: Committee, count: int) -> Committee:
    share = count / len(committee.members)
    prior = tuple(significant(votes * share, 3) for votes in committee.prior or ())
    return replace(committee, members=committee.members[:count], prior=prior or None)


def subtrees(model: Definition) -> list[_Maker]:
    """All but the whole tree."""
    tree = model.body
    assert isinstance(tree, Tree)
    weights = np.array(tree.weights)
    if model.schema.target.is_regression:
        answers = _means(tree)
        losses = squared_losses(answers, weights)
    else:
        answers, losses = np.zeros(len(weights)), leaf_losses(np.array(tree.counts), model.costs)
    prices = collapse_prices(np.array(tree.parents), losses, weights)
    order = np.argsort(-prices, kind="stable")[: np.count_nonzero(prices > -np.inf)].tolist()

    def with_tests(count: int) -> Definition:
        nodes = list(tree.nodes)
        for index in order[count:]:
            nodes[index] = Leaf(
                significant(answers[index]), tuple(map(significant, tree.counts[index] or ()))
            )
        cut = replace(tree, nodes=in_reading_order(nodes))
        return replace(
            model, body=cut if model.schema.target.is_regression else labelled_by_counts(cut, model.costs)
        )

    return [partial(with_tests, count) for count in range(len(order))]


def _means(tree: Tree) -> Floats:
    sums = [0.0] * len(tree.nodes)
    for index, node in reversed(list(enumerate(tree.nodes))):
        if isinstance(node, Split):
            sums[index] = sum(sums[branch.child] for branch in node.branches)
        else:
            sums[index] = node.answer * tree.weights[index]
    return np.asarray(np.array(sums) / np.maximum(tree.weights, np.finfo(np.float64).tiny))
