"""LightGBM's two files, the text of `save_model` and the JSON of `dump_model`, in one form."""

import json
from dataclasses import dataclass, field
from typing import Any

IS_CATEGORICAL, DEFAULTS_LEFT = 1, 2  # Bits of a split's `decision_type`. The next two hold one of these:
MISSING_TYPES = ("None", "Zero", "NaN")


@dataclass
class SavedTree:
    """Splits are numbered from the root, and a child below 0 is the leaf `~child`."""

    features: list[int] = field(default_factory=list)
    decision_types: list[int] = field(default_factory=list)
    thresholds: list[float | tuple[int, ...]] = field(default_factory=list)  # Or the codes that go left.
    left: list[int] = field(default_factory=list)
    right: list[int] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    counts: list[float] = field(default_factory=list)
    mean: float = 0.0
    is_linear: bool = False


@dataclass
class Saved:
    objective: list[str]  # Its name, and then its settings.
    margin_count: int
    is_averaged: bool
    names: list[str]
    # What training saw of each feature: its codes, or its least and greatest value, or nothing of use.
    seen: list[set[int] | tuple[float, float] | None]
    pandas_categories: list[list[Any]]  # Of each column of pandas's type `category`, in order.
    trees: list[SavedTree]


def read_saved(text: str) -> Saved:
    return _from_json(json.loads(text)) if text.lstrip().startswith("{") else _from_text(text)


def _from_text(text: str) -> Saved:
    body, ending = text.replace("\r\n", "\n").split("\nend of trees\n")
    head, *trees = map(_fields, body.split("\nTree="))
    _, last_line = ending.split("\nend of parameters\n")
    if "tree_sizes" in head and len(head["tree_sizes"].split()) != len(trees):
        raise ValueError("trees are lost")
    if head["num_class"] != head["num_tree_per_iteration"]:
        raise ValueError("its classes have no tree each")
    categories = json.loads(last_line.strip().removeprefix("pandas_categorical:") or "null")
    return Saved(
        head.get("objective", "custom").split(),
        int(head["num_tree_per_iteration"]),
        "average_output" in head,
        head["feature_names"].split(" "),
        list(map(_seen, head["feature_infos"].split())),
        categories or [],
        list(map(_tree_from_text, trees)),
    )


def _fields(block: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in block.split("\n"))


def _seen(info: str) -> set[int] | tuple[float, float] | None:
    if info.startswith("["):
        least, greatest = info[1:-1].split(":")
        return float(least), float(greatest)
    return None if info == "none" else set(map(int, info.split(":"))) - {-1}


def _tree_from_text(fields: dict[str, str]) -> SavedTree:
    def wholes(name: str) -> list[int]:
        return list(map(int, fields.get(name, "").split()))

    def numbers(name: str) -> list[float]:
        return list(map(float, fields.get(name, "").split()))

    bounds, words, types = wholes("cat_boundaries"), wholes("cat_threshold"), wholes("decision_type")

    def codes(number: int) -> tuple[int, ...]:
        bits = enumerate(words[bounds[number] : bounds[number + 1]])
        return tuple(32 * at + bit for at, word in bits if word for bit in range(32) if word >> bit & 1)

    if len(numbers("leaf_value")) != int(fields["num_leaves"]) or len(types) != int(fields["num_leaves"]) - 1:
        raise ValueError("a tree's lists do not fit each other")
    pairs = zip(types, numbers("threshold"), strict=True)
    return SavedTree(
        wholes("split_feature"),
        types,
        [codes(int(threshold)) if kind & IS_CATEGORICAL else threshold for kind, threshold in pairs],
        wholes("left_child"),
        wholes("right_child"),
        numbers("leaf_value"),
        numbers("leaf_count"),
        (numbers("internal_value") or numbers("leaf_value"))[0],
        fields.get("is_linear", "0") != "0",
    )


def _from_json(dump: dict[str, Any]) -> Saved:
    def seen(info: dict[str, Any] | None) -> set[int] | tuple[float, float] | None:
        if info is None:
            return None
        return set(info["values"]) - {-1} if info["values"] else (info["min_value"], info["max_value"])

    return Saved(
        dump.get("objective", "custom").split(),
        dump["num_tree_per_iteration"],
        dump["average_output"],
        dump["feature_names"],
        [seen(dump["feature_infos"].get(name)) for name in dump["feature_names"]],
        dump.get("pandas_categorical") or [],
        [_tree_from_json(info["tree_structure"]) for info in dump["tree_info"]],
    )


def _tree_from_json(root: dict[str, Any]) -> SavedTree:
    tree = SavedTree(mean=root["internal_value"] if "split_feature" in root else root["leaf_value"])
    splits: list[dict[str, Any]] = []

    def numbered(node: dict[str, Any]) -> int:
        if "split_feature" in node:
            splits.append(node)
            return len(splits) - 1
        tree.is_linear |= "leaf_coeff" in node
        tree.values.append(node["leaf_value"])
        tree.counts.append(node.get("leaf_count", 0))
        return ~(len(tree.values) - 1)

    numbered(root)
    for node in splits:  # It grows as it is walked.
        is_categorical, threshold = node["decision_type"] == "==", node["threshold"]
        tree.features.append(node["split_feature"])
        tree.thresholds.append(tuple(map(int, threshold.split("||"))) if is_categorical else float(threshold))
        flags = IS_CATEGORICAL * is_categorical + DEFAULTS_LEFT * node["default_left"]
        tree.decision_types.append(flags + (MISSING_TYPES.index(node["missing_type"]) << 2))
        tree.left.append(numbered(node["left_child"]))
        tree.right.append(numbered(node["right_child"]))
    return tree
