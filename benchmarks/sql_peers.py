"""The peers' SQL, each beside the same model as ours. It needs c50py, and orbital in some Python."""

import json
import subprocess
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd
import sqlglot

import c50compile
from c50compile.ir.arithmetic import labelled_by_counts
from c50compile.ir.conditions import And, Compare, In
from c50compile.ir.model import Definition, Rule, Ruleset
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.trees import Branch, Leaf, Split, Tree, in_reading_order


class Pairing(NamedTuple):
    title: str
    model: c50compile.Model
    peer_sql: dict[str, str]  # By dialect.
    peer_label: str = "prediction"  # The peer's column for the class,
    peer_others: tuple[str, ...] = ()  # and its other outputs, of which ours are:
    others: str | None = None  # "proba" or "reason".


def schema_of(frame: pd.DataFrame) -> Schema:
    *inputs, target = frame.columns
    return Schema(
        Target(target, tuple(sorted(frame[target].unique()))),
        tuple(
            Input(name, Kind.NUMBER)
            if pd.api.types.is_numeric_dtype(frame[name])
            else Input(name, Kind.CATEGORY, tuple(sorted(frame[name].dropna().unique())))
            for name in inputs
        ),
    )


def c50py_tree(frame: pd.DataFrame, dialects: tuple[str, ...]) -> Pairing:
    import c50py

    fitted, schema = c50py.C5Classifier().fit(frame.iloc[:, :-1], frame.iloc[:, -1]), schema_of(frame)
    classes, theirs, nodes = schema.target.classes, [fitted.tree_], []
    for node in theirs:
        if node.is_leaf:
            counts = tuple(float(node.class_distribution.get(label, 0)) for label in classes)
            nodes.append(Leaf(classes.index(node.predicted_class), counts))
            continue
        input = schema.inputs[node.feature_index]
        if node.split_type == "categorical":
            sides = (node.threshold, set(input.levels) - node.threshold)
            tests: list[Any] = [In(input.name, tuple(sorted(side))) for side in sides]
        else:
            tests = [Compare(input.name, sign, float(node.threshold)) for sign in ("<=", ">")]
        nodes.append(
            Split(input.name, tuple(Branch(test, len(theirs) + at) for at, test in enumerate(tests)))
        )
        theirs += [node.children["left"], node.children["right"]]
    tree = Tree(in_reading_order(nodes))
    # Its SQL sends a missing value down the heavier branch.
    model = c50compile.Model(Definition(schema, labelled_by_counts(tree, None), missing="heaviest"))
    leaves = sum(isinstance(node, Leaf) for node in nodes)
    return Pairing(
        f"c50py tree, {leaves} leaves",
        model,
        dict.fromkeys(dialects, fitted.to_sql()),
        "prediction",
        ("rule_id",),
        "reason",
    )


def c50py_rules(frame: pd.DataFrame, dialects: tuple[str, ...]) -> Pairing:
    import c50py

    fitted, schema = c50py.C5RulesClassifier().fit(frame.iloc[:, :-1], frame.iloc[:, -1]), schema_of(frame)

    def test(condition: Any) -> In | Compare:
        name = schema.inputs[condition.feature].name
        if condition.op in ("in", "not in"):
            return In(name, tuple(sorted(condition.value)), negated=condition.op == "not in")
        return Compare(name, condition.op, float(condition.value))

    position = schema.target.classes.index
    rules = tuple(
        Rule(
            And(tuple(map(test, rule.conditions))), position(rule.label), rule.cases, rule.cases - rule.errors
        )
        for rule in fitted.rules_
    )
    model = c50compile.Model(Definition(schema, Ruleset(rules, Leaf(position(fitted.default_class_)))))
    return Pairing(f"c50py rules, {len(rules)} rules", model, dict.fromkeys(dialects, fitted.to_sql()))


# Run by orbital's Python, whose pandas and scikit-learn need not be ours: both sides fit the same pipeline.
_PIPELINE = """
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

def fitted(frame, leaves, trees):
    inputs = frame.iloc[:, :-1]
    texts = list(inputs.select_dtypes(exclude="number"))
    coder = OneHotEncoder(sparse_output=False)
    coding = ColumnTransformer([("texts", coder, texts)], remainder="passthrough")
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)
    if trees:
        tree = GradientBoostingClassifier(
            n_estimators=trees, max_leaf_nodes=leaves, max_depth=None, random_state=0
        )
    return Pipeline([("coding", coding), ("tree", tree)]).fit(inputs, frame.iloc[:, -1]), texts
"""
_EXPORT = """
import json, sys
import orbital, orbital.types, pandas

request = json.load(sys.stdin)
frame = pandas.DataFrame(request["frame"])
for leaves in request["sizes"]:
    pipeline, texts = fitted(frame, leaves, request["trees"])
    types = {
        name: orbital.types.StringColumnType() if name in texts else orbital.types.DoubleColumnType()
        for name in frame.columns[:-1]
    }
    parsed = orbital.parse_pipeline(pipeline, features=types)
    texts = {name: orbital.export_sql("data", parsed, dialect=name) for name in request["dialects"]}
    print(json.dumps(texts))
"""


def orbital_models(
    frame: pd.DataFrame, dialects: tuple[str, ...], sizes: tuple[int, ...], python: str, trees: int = 0
) -> Iterator[Pairing]:
    direct = sorted({"duckdb", *dialects} - {"spark"})
    request = json.dumps({"frame": frame.to_dict("list"), "sizes": sizes, "trees": trees, "dialects": direct})
    exported = subprocess.run(
        [python, "-c", _PIPELINE + _EXPORT], input=request, stdout=subprocess.PIPE, text=True, check=True
    )
    namespace: dict[str, Any] = {}
    exec(_PIPELINE, namespace)
    for leaves, line in zip(sizes, exported.stdout.splitlines(), strict=True):
        model = c50compile.from_sklearn(namespace["fitted"](frame, leaves, trees)[0])
        theirs = json.loads(line)
        if "spark" in dialects:  # It writes Spark's dialect only where PySpark is installed beside it.
            (theirs["spark"],) = sqlglot.transpile(theirs["duckdb"], read="duckdb", write="spark")
        shares = tuple(f"output_probability.{label}" for label in model.classes)
        title = f"orbital tree, {leaves} leaves, {len(shares)} classes"
        yield Pairing(title, model, theirs, "output_label", shares, "proba")
