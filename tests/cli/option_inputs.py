"""Small tables and models, each made so that some option matters."""

import pickle
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from tests.helpers.cli import run

_HEAD = "c50 1\ntarget y: a, b, c\ninput x: number\ninput n: integer\ninput day: date\n"
_RULES = "rules first {\nx > 1000 -> a\nn > 5 -> b\nday > 2024-01-15 -> c\notherwise b\n}\n"

TEXTS = {
    "table.csv": "age,income,y\n< 18,-,a\n-,> 5,b\n-,-,c\n",
    "table_tilde.csv": "age~y\n< 18~a\n-~b\n",
    "table_comma.csv": "age;y\n< 1,250;a\n-;b\n",
    "table_title.csv": "rate,kind\nage,y\n< 18,a\n-,b\n",
    # Written in format 1, which records no decimal mark or order of dates.
    "hand.c50": _HEAD + _RULES,
    "stump.c50": _HEAD + "input z: number\ninput g: category p, q, r, s, t, u\ntree {\nalways -> a\n}\n",
    "idle.c50": _HEAD + "rules first {\nx > 1 -> a\nx > 2 -> b\notherwise c\n}\n",
    "fraction.c50": "c50 1\ntarget y: a, b\ninput x: number\nrules first {\nx > 0.5 -> a\notherwise b\n}\n",
    "edited.c50": "c50 1\ntarget y: a, b\ntree {\nalways -> a (b 9)\n}\n",
    "light.txt": "tree\nversion=v4\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\nmax_feature_idx=0\n"
    "objective=binary sigmoid:1\nfeature_names=x\nfeature_infos=[0:1]\n\nTree=0\nnum_leaves=1\nnum_cat=0\n"
    "leaf_value=0.5\n\nend of trees\n\nparameters:\n\nend of parameters\n",
    "whole.c50": "c50 1\ntarget y: a, b\ninput n: integer\nrules first {\nn > 5 -> a\notherwise b\n}\n",
    "partial.pmml": '<PMML version="4.4"><DataDictionary><DataField name="x" optype="continuous" '
    'dataType="double"/><DataField name="y" optype="categorical" dataType="string"/></DataDictionary>'
    '<TreeModel functionName="classification"><MiningSchema><MiningField name="x"/><MiningField name="y" '
    'usageType="target"/></MiningSchema><Node score="a"><True/><Node score="b"><SimplePredicate field="x" '
    'operator="lessThan" value="1"/></Node></Node></TreeModel></PMML>',
    "c5.names": "yes, no.\nsize: continuous.\n",
    "c5.tree": 'id="See5/C5.0 2.07"\nentries="1"\ntype="0" class="yes" freq="3,1"\n',
}


def _table(count=300):
    random = np.random.default_rng(5)
    x, z = random.integers(0, 2000, count) + 0.5, random.random(count).round(2)
    n, g = random.integers(0, 12, count), random.integers(0, 6, count)
    score = x / 700 + g % 3 + n / 6 + random.normal(0, 0.7, count)
    return pd.DataFrame(
        {
            "x": np.where(random.random(count) < 0.1, np.nan, x),
            "n": n,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 30, count), "D"),
            "z": z,
            "g": np.array(list("pqrstu"))[g],
            "y": np.array(list("abc"))[np.digitize(score, [2.8, 3.9])],
        }
    )


def write_inputs(folder):
    table = _table()
    few = table.dropna().head(40)
    by_class = few.y.map({"a": 1, "b": 2, "c": 3})
    variants = {
        "t.csv": table,
        "few.csv": few,
        "two.csv": table.replace({"y": {"c": "b"}}),
        "easy.csv": table.assign(y=np.where((table.n > 5) ^ (table.index % 50 == 0), "a", "b")),
        "weights.csv": few.assign(w=by_class * 1.5),
        "counts.csv": few.assign(w=by_class * 2),
        "close.csv": few[["x", "y"]].assign(x=1 + by_class * 1e-10),
        "decimal.csv": few.drop(columns="z").assign(x=[f"{k},250" for k in by_class]),
        "dates.csv": few.assign(day=[f"0{k}/01/2024" for k in by_class]),
        "na.csv": few.assign(x=["lost", *few.x[1:]]),
        "totals.csv": pd.concat(
            [
                few,
                pd.DataFrame(
                    [{"g": "Total", "x": few.x.sum(), "n": few.n.sum(), "z": few.z.sum(), "y": "a"}]
                ),
            ]
        )
        .set_index("g")
        .reset_index(),
    }
    for name, variant in variants.items():
        variant.to_csv(folder / name, index=False)
    (folder / "fitted.pickle").write_bytes(pickle.dumps(DecisionTreeClassifier().fit(few[["x"]], few.y)))
    few.to_csv(folder / "tilde.csv", index=False, sep="~")
    few.assign(note="café").to_csv(folder / "cp1252.csv", index=False, encoding="cp1252")
    text = few.to_csv(index=False)
    (folder / "headers.csv").write_text("".join(text.splitlines(keepends=True)[:4]) + text)
    few.to_parquet(folder / "t.parquet")
    with pd.ExcelWriter(folder / "t.xlsx") as book:
        few.head(20).to_excel(book, sheet_name="One", index=False)
        few.tail(19).to_excel(book, sheet_name="Two", index=False)
    with pd.ExcelWriter(folder / "tables.xlsx") as book:
        for sheet, cut in (("One", "< 18"), ("Two", "< 21")):
            pd.DataFrame({"age": [cut, "-"], "y": ["a", "b"]}).to_excel(book, sheet_name=sheet, index=False)
    x = np.random.default_rng(0).random(20_000)
    pd.DataFrame({"x": x, "y": x > x[::-1]}).to_parquet(folder / "large.parquet")
    with closing(sqlite3.connect(folder / "t.db")) as database:
        few.assign(day=few.day.dt.date).to_sql("t", database, index=False)
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    (folder / "latin.names").write_text(TEXTS["c5.names"].replace("size", "größe"), encoding="cp1252")
    (folder / "latin.tree").write_text(TEXTS["c5.tree"])
    run("refit", folder / "hand.c50", folder / "t.csv", "-o", folder / "counted.c50")
    train = ("train", folder / "t.csv", "--target", "y")
    run(*train, "--max-leaves", 6, "-o", folder / "tree.c50")
    run(*train, "--max-leaves", 4, "--trials", 3, "--no-early-stopping", "-o", folder / "committee.c50")
