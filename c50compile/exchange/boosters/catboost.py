"""CatBoost's models."""

import json
import tempfile
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from c50compile.exchange.boosters import sources
from c50compile.exchange.boosters.assembly import (
    Hints,
    damaged,
    leaf_of,
    model_of,
    no_form,
    read_whole,
    tree_of,
)
from c50compile.exchange.boosters.features import Feature, Test, with_categories
from c50compile.ir.model import Definition, Threshold
from c50compile.ir.schema import Input, Kind
from c50compile.ir.sums import Link, Sum
from c50compile.ir.trees import Leaf, Tree
from c50compile.ir.values import ANYTHING, MISSING, ValueSet, up_to
from c50compile.language.validity import refuse_oversized
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error, Unavailable
from c50compile.support.file_kinds import FileKind
from c50compile.support.phrasing import shown

_LINKS: dict[str, Link] = {
    **dict.fromkeys(("RMSE", "MAE", "MAPE", "Quantile", "Expectile", "Huber", "Lq", "LogCosh"), "none"),
    **dict.fromkeys(("YetiRank", "YetiRankPairwise", "PairLogit", "PairLogitPairwise", "QueryRMSE"), "none"),
    **dict.fromkeys(("Poisson", "Tweedie"), "exp"),
    **dict.fromkeys(("Logloss", "CrossEntropy"), "logistic"),
    "MultiClass": "softmax",
}
_HASHES = 2**32  # It writes one hash with a sign in one place, and without in another.

Document = dict[str, Any]
TestOf = Callable[[Document], Test]
# A node, with the values of each input that can reach it.
_Reached = tuple[Any, dict[str, ValueSet]]


@in_bulk()
def read_catboost(source: Any, hints: Hints) -> Definition:
    """`source` is an estimator or a path."""
    what = "this CatBoost model"
    if sources.is_path(source):
        what, content = str(source), sources.content_of(source, FileKind.CATBOOST)
        is_json = content.startswith(b"{")
        if not is_json or hints.data is not None:
            content = _exported(_loaded(what, "json" if is_json else "cbm"), hints, what)
    elif not sources.is_a(source, "catboost", "CatBoost"):
        raise sources.not_a_model(source, "CatBoost")
    elif not source.is_fitted():
        raise sources.not_fitted(source)
    else:
        content = _exported(source, hints, what)
    with read_whole(what):
        document = json.loads(content)
        link, classes = _link(document, what), _classes(document)
        scale, start = document["scale_and_bias"]
        start = tuple(map(float, start if isinstance(start, list) else [start]))
        if link != "softmax" and len(start) > 1:
            raise no_form(what, "several targets", "train one model for each")
        trees = document.get("oblivious_trees") or document["trees"]
        nodes = sum(2 * len(tree.get("leaf_values", ())) - len(start) for tree in trees)
        refuse_oversized(what, members=len(trees) * len(start), nodes=nodes, inputs=0, classes=len(classes))
        features, test = _features(document["features_info"], hints, what)
        members = [
            _tree(tree, test, margin, len(start), scale) for tree in trees for margin in range(len(start))
        ]
        body = Sum(tuple(members), tuple(range(len(start))) * len(trees), start, link)
        least = float(document["model_info"].get("binclass_probability_threshold", 0.5))
        threshold = None if least == 0.5 else Threshold(1, least)
        return model_of(
            body, features, classes if link in ("logistic", "softmax") else (), hints, what, threshold
        )


def _loaded(path: str, form: str) -> Any:
    try:
        import catboost
    except ModuleNotFoundError:
        remedy = 'pip install catboost, or save it with save_model("m.json", format="json")'
        raise Unavailable(f"only catboost can read {path}; {remedy}") from None
    try:
        return catboost.CatBoost().load_model(path, form)
    except catboost.CatBoostError as error:
        raise damaged(path) from error


def _exported(model: Any, hints: Hints, what: str) -> bytes:
    """Its JSON. CatBoost keeps only the hashes of categories, and names those that it is shown."""
    import catboost

    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise no_form(what, "text or embedding features", "train on numbers and categories alone")
    hints.names(model.feature_names_)
    with tempfile.TemporaryDirectory() as folder:
        try:
            pool = (
                None
                if hints.data is None
                else catboost.Pool(hints.data, cat_features=model.get_cat_feature_indices())
            )
            model.save_model(str(path := Path(folder, "model.json")), format="json", pool=pool)
        except catboost.CatBoostError as error:
            raise C50Error(f"CatBoost cannot export {what}: {error}") from error
        return path.read_bytes()


def _link(document: Document, what: str) -> Link:
    info = document["features_info"]
    if info.get("ctrs"):
        remedy = "train with one_hot_max_size at least the greatest number of categories (at most 255)"
        raise no_form(what, "target statistics for its categories", remedy)
    if info.get("text_features") or info.get("embedding_features"):
        raise no_form(what, "text or embedding features", "train on numbers and categories alone")
    name = document["model_info"].get("params", {}).get("loss_function", {}).get("type", "none recorded")
    if name not in _LINKS:
        remedy = 'train for one target, with "Logloss", "MultiClass", or a regression loss such as "RMSE"'
        raise no_form(what, f"the loss {shown(name)}", remedy)
    return _LINKS[name]


def _classes(document: Document) -> list[Any]:
    settings = document["model_info"].get("class_params", {})
    names, labels = settings.get("class_names"), settings.get("class_to_label", (0, 1))
    return [names[int(label)] if names else label for label in labels]


def _features(info: Document, hints: Hints, what: str) -> tuple[list[Feature], TestOf]:
    numeric = {one["feature_index"]: one for one in info.get("float_features") or ()}
    categorical = {one["feature_index"]: one for one in info.get("categorical_features") or ()}
    columns = {one["flat_feature_index"]: one for one in (*numeric.values(), *categorical.values())}
    names = hints.names([columns[at].get("feature_id") or str(at) for at in range(len(columns))])
    spellings = {entry["hash"] % _HASHES: entry["value"] for entry in info.get("cat_features_hash") or ()}
    features = {at: Feature(Input(name, Kind.FLOAT32)) for at, name in enumerate(names)}
    for one in categorical.values():
        at = one["flat_feature_index"]
        texts = [spellings.get(value % _HASHES) for value in one.get("values", ())]
        if None in texts:
            raise C50Error(
                f"{what} holds only hashes of some categories of {shown(names[at])}; give from_catboost the "
                'frame that it was fitted on, as data=, or save_model("m.json", format="json", pool=...)'
            )
        if hints.data is not None:  # So that a level which no tree tests is not reported as unseen.
            texts += hints.data.iloc[:, at].astype(str).unique().tolist()
        elif texts in (["0"], ["1"]):  # So CatBoost spells booleans, and it tests only one of two levels.
            texts = ["0", "1"]
        is_boolean = hints.is_boolean(at)
        features[at] = with_categories(
            names[at], (False, True) if is_boolean else sorted(set(filter(None, texts)))
        )

    @cache  # A model makes the same tests again and again.
    def cut(index: int, border: float) -> Test:
        input = features[numeric[index]["flat_feature_index"]].input
        return Test(
            input, up_to(input, border).with_missing(numeric[index]["nan_value_treatment"] != "AsTrue")
        )

    @cache
    def one_hot(index: int, value: int) -> Test:
        feature, text = features[categorical[index]["flat_feature_index"]], spellings[value % _HASHES]
        level = text in ("1", "True") if feature.input.kind is Kind.BOOLEAN else text
        return Test(feature.input, ~(feature.among([level]) if text else MISSING))

    def test(split: Document) -> Test:
        if split["split_type"] == "FloatFeature":
            return cut(split["float_feature_index"], split["border"])
        return one_hot(split["cat_feature_index"], split["value"])

    return list(features.values()), test


def _tree(tree: Document, test: TestOf, margin: int, margin_count: int, scale: float) -> Tree:
    """One margin's part of a tree, without the branches that no row can take."""
    tests = [test(split) for split in tree.get("splits") or ()]

    if "leaf_values" in tree and len(tree["leaf_values"]) != margin_count << len(tests):
        raise ValueError("a tree's leaves do not fit its tests")

    def oblivious(node: tuple[int, int]) -> Leaf | tuple[Test, Any, Any]:
        """Every node of a level has the same test, which gives one bit of the leaf's number."""
        level, bits = node
        if level == len(tests):
            return leaf_of(
                tree["leaf_values"][bits * margin_count + margin] * scale, tree["leaf_weights"][bits]
            )
        return tests[level], (level + 1, bits), (level + 1, bits | 1 << level)

    def nested(node: Document) -> Leaf | tuple[Test, Any, Any]:
        if "split" in node:
            return test(node["split"]), node["left"], node["right"]
        return leaf_of((node["value"][margin] if margin_count > 1 else node["value"]) * scale, node["weight"])

    def opened(reached: _Reached) -> Leaf | tuple[Test, _Reached, _Reached]:
        node, path = reached
        while not isinstance(found := oblivious(node) if "leaf_values" in tree else nested(node), Leaf):
            split, left, right = found
            name = split.input.name
            low, high = _parted(path.get(name, ANYTHING), split.left)
            if low and high:
                return split, (left, path | {name: low}), (right, path | {name: high})
            node = left if low else right
        return found

    return tree_of(((0, 0) if "leaf_values" in tree else tree, dict[str, ValueSet]()), opened)


@lru_cache(2**12)
def _parted(values: ValueSet, left: ValueSet) -> tuple[ValueSet, ValueSet]:
    return values & left, values - left
