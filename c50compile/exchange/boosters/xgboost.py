"""XGBoost's models."""

import json
import math
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from operator import add
from typing import Any

from c50compile.exchange.boosters import sources, ubjson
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
from c50compile.ir.floats import significant
from c50compile.ir.model import Definition
from c50compile.ir.schema import Input, Kind
from c50compile.ir.sums import Link, Sum
from c50compile.ir.trees import Leaf, Tree
from c50compile.ir.values import KNOWN, exactly, up_to
from c50compile.language.validity import refuse_oversized
from c50compile.support import progress
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error
from c50compile.support.file_kinds import FileKind
from c50compile.support.phrasing import shown

_LINKS: dict[str, Link] = {
    **dict.fromkeys(
        ("reg:squarederror", "reg:linear", "reg:squaredlogerror", "reg:pseudohubererror"), "none"
    ),
    **dict.fromkeys(("reg:absoluteerror", "reg:quantileerror", "binary:logitraw"), "none"),
    **dict.fromkeys(("rank:ndcg", "rank:map", "rank:pairwise"), "none"),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"), "exp"),
    **dict.fromkeys(("binary:logistic", "reg:logistic"), "logistic"),
    **dict.fromkeys(("multi:softprob", "multi:softmax"), "softmax"),
}
_NAMES_CATEGORIES_FROM = [3, 1]  # The first release that saves them.
_BY_NODE = ("left_children", "right_children", "parents", "split_indices", "split_conditions", "default_left")
_NO_PARENT = 2**31 - 1

Document = dict[str, Any]
TestOf = Callable[[int, float | tuple[int, ...], bool], Test]


@in_bulk()
def read_xgboost(source: Any, hints: Hints, missing: float | None = None) -> Definition:
    """`source` is an estimator, a booster or a path. The number `missing` stands for a missing value."""
    what, role = "this XGBoost model", None
    if sources.is_path(source):
        what = str(source)
        content = sources.content_of(source, FileKind.XGBOOST)
    elif sources.is_a(source, "xgboost", "Booster"):
        content = source.save_raw("json")
    elif not sources.is_a(source, "xgboost", "XGBModel"):
        raise sources.not_a_model(source, "XGBoost")
    elif not source.__sklearn_is_fitted__():
        raise sources.not_fitted(source)
    else:
        content = source.get_booster().save_raw("json")
        role = "classifier" if hasattr(source, "predict_proba") else "regressor"
        missing = source.missing if missing is None else missing
    with read_whole(what):
        document = _document(content, what)
        learner = document["learner"]
        role = role or json.loads(learner["attributes"].get("scikit_learn", "{}")).get("_estimator_type")
        link = _link(learner, role, what)
        has_classes = role == "classifier" or (
            role is None and learner["objective"]["name"] == "binary:logistic"
        )
        class_count = (
            int(learner["learner_model_param"]["num_class"]) if link == "softmax" else 2 * has_classes
        )
        booster = learner["gradient_booster"]
        forest = booster.get("gbtree", booster)["model"]
        trees = forest["trees"][: _trees_in_use(learner, forest, role)]
        nodes, inputs = (
            sum(len(tree["left_children"]) for tree in trees),
            len(learner.get("feature_names", ())),
        )
        refuse_oversized(what, members=len(trees), nodes=nodes, inputs=inputs, classes=class_count)
        if any(int(tree["tree_param"]["size_leaf_vector"]) > 1 for tree in trees):
            raise no_form(
                what, "several numbers in each leaf", 'train with multi_strategy="one_output_per_tree"'
            )

        _require_whole(forest)
        features = _features(document, forest, hints, what)
        test, weights = _tests(features, missing), booster.get("weight_drop") or [1] * len(trees)
        # Only this loss has a second derivative of 1, which makes a leaf's sum of them its count of rows.
        has_counts = learner["objective"]["name"] == "reg:squarederror"
        members = tuple(_tree(tree, test, weights[at], has_counts) for at, tree in enumerate(trees))
        start = _start(learner, link, class_count if link == "softmax" else 1)
        body = Sum(members, tuple(forest["tree_info"][at] for at in range(len(trees))), start, link)
        return model_of(body, features, range(class_count), hints, what)


def _document(content: bytes, what: str) -> Any:
    if content.startswith(b"booster["):
        raise C50Error(
            f'{what} is a dump, which leaves out the start and the objective; use save_model("m.json")'
        )
    if content.startswith(b"binf"):
        remedy = 'load it in XGBoost before 3.1, and save_model("m.json")'
        raise C50Error(f"{what} is in XGBoost's old binary format; {remedy}")
    return json.loads(content) if content[1:].lstrip().startswith(b'"') else ubjson.decoded(content)


def _link(learner: Document, role: str | None, what: str) -> Link:
    name = learner["objective"]["name"]
    if learner["gradient_booster"]["name"] == "gblinear":
        raise no_form(what, "a linear booster", 'train with booster="gbtree"')
    if int(learner["learner_model_param"].get("num_target", 1)) > 1:
        raise no_form(what, "several targets", "train one model for each target or quantile")
    link = _LINKS.get(name)
    if link is None or (role == "classifier" and link in ("none", "exp")):
        remedy = 'train with "binary:logistic" or "multi:softprob" for classes, or a reg: objective'
        raise no_form(what, f"the objective {shown(name)}", remedy)
    return link


def _trees_in_use(learner: Document, forest: Document, role: str | None) -> int:
    """An estimator predicts with its best iteration, and a booster with all its trees."""
    saved, best = int(forest["gbtree_model_param"]["num_trees"]), learner["attributes"].get("best_iteration")
    if saved != len(forest["trees"]):
        raise ValueError("trees are lost")
    side_by_side = int(forest["gbtree_model_param"].get("num_parallel_tree", 1))
    each_round = side_by_side * max(1, int(learner["learner_model_param"]["num_class"]))
    if best is None or (count := (int(best) + 1) * each_round) >= saved:
        return saved
    if role is None:
        message = (
            "all %d trees are taken, as Booster.predict does; for the best iteration, import booster[:%d]"
        )
        progress.log.info(message, saved, int(best) + 1)
    return saved if role is None else count


def _require_whole(forest: Document) -> None:
    """XGBoost trusts these too, and crashes on them when it is asked to check the import."""
    for at, tree in enumerate(forest["trees"]):
        count, left, right = (
            int(tree["tree_param"]["num_nodes"]),
            tree["left_children"],
            tree["right_children"],
        )
        ends = map(add, tree.get("categories_segments", ()), tree.get("categories_sizes", ()))
        if (
            tree["id"] != at
            or any(len(tree[name]) != count for name in _BY_NODE)
            or any((one == -1) != (other == -1) for one, other in zip(left, right, strict=True))
            or not all(0 <= parent < count for parent in tree["parents"][1:] if parent != _NO_PARENT)
            or not all(0 <= end <= len(tree["categories"]) for end in ends)
        ):
            raise ValueError("a tree's lists do not fit each other")


def _start(learner: Document, link: Link, count: int) -> tuple[float, ...]:
    """`base_score` is on the scale of the output, except before a softmax."""
    scores = [float(text) for text in learner["learner_model_param"]["base_score"].strip("[]").split(",")]
    if link == "logistic":
        scores = [score / (1 - score) for score in scores]
    if link in ("logistic", "exp"):
        scores = [significant(math.log(score), 9) for score in scores]
    return tuple(scores * count if len(scores) == 1 else scores)


def _features(document: Document, forest: Document, hints: Hints, what: str) -> list[Feature]:
    learner = document["learner"]
    count = int(learner["learner_model_param"]["num_feature"])
    refuse_oversized(what, members=0, nodes=0, inputs=count, classes=0)
    names = hints.names(learner.get("feature_names") or [f"f{position}" for position in range(count)])
    types = learner.get("feature_types") or ["float"] * count
    encodings = forest.get("cats", {}).get("enc") or [None] * count
    tested: dict[int, set[int]] = {}
    for tree in forest["trees"]:
        for node, codes in _codes_by_node(tree).items():
            tested.setdefault(tree["split_indices"][node], set()).update(codes)
    features = []
    for position, (name, kind, encoding) in enumerate(zip(names, types, encodings, strict=True)):
        if kind == "i":
            features.append(with_categories(name, (False, True)))
        elif kind != "c" and position not in tested:
            features.append(Feature(Input(name, Kind.FLOAT32)))
        elif (categories := _categories(encoding, hints.categories(position), name)) is not None:
            features.append(with_categories(name, categories))
        elif position not in tested or _has_own_codes(document, encoding, hints):
            features.append(Feature(Input(name, Kind.CATEGORY, tuple(sorted(tested.get(position, ()))))))
        else:
            raise C50Error(
                f"{what} does not hold the names of the categories of {shown(name)}, as XGBoost loses those "
                "that are not ASCII, and before 3.1 saved none; in Python, give from_xgboost the frame that "
                "it was fitted on, as data="
            )
    return features


def _has_own_codes(document: Document, encoding: Document | None, hints: Hints) -> bool:
    """Whether training was given a column of codes, and not one of pandas's categories."""
    if encoding and encoding["values"]:
        return False
    is_from_array = not document["learner"].get("feature_names")
    return is_from_array or hints.data is not None or document["version"] >= _NAMES_CATEGORIES_FROM


def _categories(encoding: Document | None, of_data: list[Any] | None, name: str) -> list[Any] | None:
    if not encoding or not encoding["values"]:
        return of_data
    values: list[int] = encoding["values"]
    if "offsets" not in encoding:
        return values
    spelled = bytes(value % 256 for value in values)
    if spelled.isascii():
        return [spelled[start:end].decode() for start, end in pairwise(encoding["offsets"])]
    # XGBoost counts characters and keeps that many bytes, which still tells whether the data is the same.
    if of_data is not None and not "".join(map(str, of_data)).encode().startswith(spelled):
        raise C50Error(
            f"data has other categories of {shown(name)} than training had; give the training frame"
        )
    return of_data


def _codes_by_node(tree: Document) -> dict[int, tuple[int, ...]]:
    lists = (tree.get(f"categories_{name}", ()) for name in ("nodes", "segments", "sizes"))
    return {
        node: tuple(tree["categories"][start : start + size])
        for node, start, size in zip(*lists, strict=True)
    }


def _tests(features: list[Feature], missing: float | None) -> TestOf:
    by_position = dict(enumerate(features))

    @cache  # A model makes the same tests again and again.
    def test(position: int, cut: float | tuple[int, ...], defaults_left: bool) -> Test:
        feature = by_position[position]
        input = feature.input
        if feature.categories is not None:
            codes = range(len(feature.categories))
            going_left = (
                set(codes) - set(cut) if isinstance(cut, tuple) else [code for code in codes if code < cut]
            )
            left = feature.with_codes(going_left)
            absent = feature.unlisted | feature.with_codes([code for code in codes if code == missing])
        elif isinstance(cut, tuple):
            left = KNOWN - feature.among(cut)
            absent = ~KNOWN | feature.among([code for code in input.levels if code == missing])
        else:
            left, absent = up_to(input, cut, inclusive=False), ~KNOWN
            if missing is not None and not math.isnan(missing):
                absent |= exactly(input, missing)
        return Test(input, left | absent if defaults_left else left - absent)

    return test


def _tree(tree: Document, test: TestOf, weight: float, has_counts: bool) -> Tree:
    left, right, numbers = tree["left_children"], tree["right_children"], tree["split_conditions"]
    codes, features, defaults_left = _codes_by_node(tree), tree["split_indices"], tree["default_left"]

    def opened(node: int) -> Leaf | tuple[Test, int, int]:
        if left[node] == -1:
            return leaf_of(numbers[node] * weight, tree["sum_hessian"][node] if has_counts else None)
        return (
            test(features[node], codes.get(node, numbers[node]), bool(defaults_left[node])),
            left[node],
            right[node],
        )

    require_tree(left, right, no_child=-1)
    return tree_of(0, opened)
