"""LightGBM's models."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from c50compile.exchange.boosters import sources
from c50compile.exchange.boosters.assembly import (
    Hints,
    leaf_of,
    model_of,
    no_form,
    read_whole,
    require_tree,
    tree_of,
)
from c50compile.exchange.boosters.features import Feature, Test, with_categories
from c50compile.exchange.boosters.lightgbm_files import (
    DEFAULTS_LEFT,
    MISSING_TYPES,
    Saved,
    SavedTree,
    read_saved,
)
from c50compile.ir.floats import to_float32
from c50compile.ir.model import Definition
from c50compile.ir.schema import Input, Kind
from c50compile.ir.sums import Link, Sum
from c50compile.ir.trees import Leaf, Tree
from c50compile.ir.values import up_to
from c50compile.language.validity import refuse_oversized
from c50compile.support import progress
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error
from c50compile.support.file_kinds import FileKind
from c50compile.support.phrasing import shown

_LINKS: dict[str, Link] = {
    **dict.fromkeys(("regression", "regression_l1", "huber", "fair", "quantile", "mape"), "none"),
    **dict.fromkeys(("lambdarank", "rank_xendcg", "custom"), "none"),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), "exp"),
    **dict.fromkeys(("binary", "cross_entropy"), "logistic"),
    "multiclass": "softmax",
}
_ZERO = to_float32(1e-35)  # LightGBM reads a value that is no further from 0 as 0.


@in_bulk()
def read_lightgbm(source: Any, hints: Hints) -> Definition:
    """`source` is an estimator, a booster or a path. Of the first two, the best iteration is taken."""
    what, is_classifier, classes = "this LightGBM model", None, None
    if sources.is_path(source):
        what, content = str(source), sources.content_of(source, FileKind.LIGHTGBM)
    elif sources.is_a(source, "lightgbm", "Booster"):
        content = source.model_to_string().encode()
    elif not sources.is_a(source, "lightgbm", "LGBMModel"):
        raise sources.not_a_model(source, "LightGBM")
    elif not hasattr(source, "booster_"):
        raise sources.not_fitted(source)
    else:
        content, classes = source.booster_.model_to_string().encode(), getattr(source, "classes_", None)
        is_classifier = classes is not None
    with read_whole(what):
        saved = read_saved(content.decode("utf-8-sig"))
        link = _link(saved, what, is_classifier)
        if classes is None:
            has_classes = link == "softmax" or (link == "logistic" and is_classifier is None)
            classes = range(max(2, saved.margin_count) if has_classes else 0)
        nodes = sum(len(tree.values) + len(tree.left) for tree in saved.trees)
        refuse_oversized(
            what, members=len(saved.trees), nodes=nodes, inputs=len(saved.names), classes=len(classes)
        )
        features = _features(saved, hints, what)
        return model_of(_sum(saved, features, link), features, list(classes), hints, what)


def _link(saved: Saved, what: str, is_classifier: bool | None) -> Link:
    name = saved.objective[0]
    link = _LINKS.get(name)
    if any(tree.is_linear for tree in saved.trees):
        raise no_form(what, "linear leaves", "train with linear_tree=False")
    if "sqrt" in saved.objective:
        raise no_form(what, "a squared link", "train with reg_sqrt=False, on the square root if you wish")
    if link is None or (link in ("none", "exp") and (is_classifier or saved.margin_count > 1)):
        remedy = 'train with "binary" or "multiclass" for classes, or a built-in regression objective'
        raise no_form(what, f"the objective {shown(name)}", remedy)
    if name == "custom" and is_classifier is None:
        progress.log.info("%s has a custom objective, so it gives LightGBM's raw score", what)
    return link


def _features(saved: Saved, hints: Hints, what: str) -> list[Feature]:
    names, features = hints.names(saved.names), []
    named = dict(zip(_pandas_columns(saved, hints, what), saved.pandas_categories, strict=True))
    for position, (name, seen) in enumerate(zip(names, saved.seen, strict=True)):
        if position in named:
            features.append(with_categories(name, named[position], is_ordered=isinstance(seen, tuple)))
        elif isinstance(seen, set):  # Its values are their own codes.
            features.append(Feature(Input(name, Kind.CATEGORY, tuple(sorted(seen)))))
        elif hints.is_boolean(position):
            features.append(with_categories(name, (False, True)))
        else:
            features.append(Feature(Input(name, Kind.NUMBER)))
    return features


def _pandas_columns(saved: Saved, hints: Hints, what: str) -> Sequence[int]:
    """The feature that each list of categories belongs to, which LightGBM does not record.

    Nearly always those are the categorical features. But it cuts an ordered column like a number, and it can
    be told that a column of integers is categorical.
    """
    lists, positions = saved.pandas_categories, range(len(saved.names))
    if hints.data is not None and lists:
        columns = [position for position in positions if hints.categories(position) is not None]
        if len(columns) != len(lists):
            raise C50Error(
                f"training had {len(lists)} columns of the type category, but data has {len(columns)}"
            )
        return columns

    def fits(position: int, categories: list[Any]) -> bool:
        codes = saved.seen[position] or ()
        return all(0 <= code < len(categories) and code % 1 == 0 for code in codes)

    def earliest(candidates: Iterable[int], in_turn: Iterable[list[Any]]) -> list[int]:
        left = iter(candidates)
        return [next((position for position in left if fits(position, one)), -1) for one in in_turn]

    categorical = [position for position in positions if isinstance(saved.seen[position], set)]
    if earliest(categorical, lists) == categorical:
        return categorical
    # If the first match and the last agree on the features that were of any use, all matches do.
    first, last = earliest(positions, lists), earliest(reversed(positions), reversed(lists))[::-1]
    pairs = zip(first, last, strict=True)
    if -1 in first or any(low != high and any(saved.seen[low : high + 1]) for low, high in pairs):
        raise C50Error(
            f"{what} does not say which columns its lists of categories belong to; "
            "in Python, give from_lightgbm the frame that it was fitted on, as data="
        )
    return first


def _sum(saved: Saved, features: list[Feature], link: Link) -> Sum:
    count = saved.margin_count
    scale = float(dict(word.partition(":")[::2] for word in saved.objective).get("sigmoid", 1))
    if saved.is_averaged:
        scale /= len(saved.trees) // count
    # LightGBM adds the start into each margin's first tree, where its size would cost the others digits.
    means = [tree.mean for tree in saved.trees[:count]]
    shifts = means * (len(saved.trees) // count) if saved.is_averaged else means
    by_position = dict(enumerate(features))

    @cache  # A model makes the same tests again and again.
    def test(position: int, decision_type: int, threshold: float | tuple[int, ...]) -> Test:
        feature = by_position[position]
        if isinstance(threshold, tuple):
            return _membership(feature, threshold)
        return _cut(
            feature, threshold, MISSING_TYPES[decision_type >> 2], bool(decision_type & DEFAULTS_LEFT)
        )

    def converted(tree: SavedTree, shift: float) -> Tree:
        def opened(node: int) -> Leaf | tuple[Test, int, int]:
            if node < 0:
                return leaf_of(
                    (tree.values[~node] - shift) * scale, tree.counts[~node] if tree.counts else None
                )
            split = test(tree.features[node], tree.decision_types[node], tree.thresholds[node])
            return split, tree.left[node], tree.right[node]

        require_tree(tree.left, tree.right)
        return tree_of(0 if tree.left else ~0, opened)

    members = tuple(
        converted(tree, shifts[at] if at < len(shifts) else 0) for at, tree in enumerate(saved.trees)
    )
    start = tuple(mean * scale * (len(shifts) // count) for mean in means)
    return Sum(members, tuple(at % count for at in range(len(members))), start, link)


def _membership(feature: Feature, codes: tuple[int, ...]) -> Test:
    """Missing values and unseen categories go right."""
    if feature.categories is None:
        return Test(feature.input, feature.among([code for code in codes if code in feature.input.positions]))
    return Test(feature.input, feature.with_codes(codes))


def _cut(feature: Feature, threshold: float, missing_type: str, defaults_left: bool) -> Test:
    zero_goes_left = defaults_left if missing_type == "Zero" else threshold >= 0
    missing_goes_left = defaults_left if missing_type == "NaN" else zero_goes_left
    input = feature.input
    if feature.categories is not None:
        codes = range(len(feature.categories))
        left = feature.with_codes([code for code in codes if (code <= threshold if code else zero_goes_left)])
        return Test(input, left | feature.unlisted if missing_goes_left else left)
    left, zeros = up_to(input, threshold), up_to(input, _ZERO) - up_to(input, -_ZERO, inclusive=False)
    return Test(input, (left | zeros if zero_goes_left else left - zeros).with_missing(missing_goes_left))
