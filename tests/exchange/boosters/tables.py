"""A table with every kind of column, and the comparison of an imported model with its library."""

import numpy as np
import pandas as pd

import c50compile
from c50compile.ir.trees import Split
from c50compile.ir.values import branch_values

ROWS = 400
_rng = np.random.default_rng(0)
NUMBERS = pd.DataFrame(
    {
        "net pay": np.where(_rng.random(ROWS) < 0.15, np.nan, _rng.normal(size=ROWS)),
        "whole": _rng.normal(size=ROWS).round(2),  # Training sees no missing value here.
        "sparse": _rng.choice([-2.0, -1.0, 0.0, 0.0, 0.0, 1.0, 2.0], ROWS),
    }
)
TABLE = NUMBERS.assign(
    city=pd.Categorical(_rng.choice(["Oslo", "New York", "Rome", "it's", "Lima", None], ROWS)),
    code=pd.Categorical(_rng.choice([30, 10, 20], ROWS), categories=[30, 10, 20]),
    owner=_rng.random(ROWS) < 0.5,
)
SIGNAL = (
    TABLE["net pay"].fillna(1.5)
    + TABLE["whole"]
    + 2 * (TABLE["sparse"] == 0)
    - 0.7 * TABLE["sparse"]
    + 2 * TABLE["city"].isin(["Rome", "it's"])
    - TABLE["city"].isna()
    - 2 * (TABLE["code"] == 10)
    + 1.5 * TABLE["owner"]
).to_numpy()
TWO = (np.median(SIGNAL) < SIGNAL).astype(int)
THREE = np.digitize(SIGNAL, np.quantile(SIGNAL, [0.2, 0.6]))
POSITIVE = np.exp(SIGNAL / 4)


def probes(model, table):
    """Its rows, then with missing values, and then with each cut and the floats beside it."""
    rng = np.random.default_rng(1)
    rows = pd.concat([table] * 4, ignore_index=True)
    for input, name in zip(model.definition.schema.inputs, table.columns, strict=True):
        if table[name].dtype == float:
            splits = [
                node
                for tree in model.definition.body.members
                for node in tree.nodes
                if isinstance(node, Split)
            ]
            edges = {
                edge
                for one in splits
                if one.input == input.name
                for edge in branch_values(one, input)[0].edges
            }
            cuts = np.array(
                [0.0, 1e-36, -1e-36, 1e-34, -999.0, *(edge for edge in edges if abs(edge) < 1e30)]
            )
            near = np.concatenate([cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf)])
            rows.loc[2 * len(table) :, name] = rng.choice(near, 2 * len(table))
        if table[name].dtype == float or table[name].dtype == "category":
            rows[name] = rows[name].mask((rng.random(len(rows)) < 0.15) & (rows.index >= len(table)))
    return rows


def assert_same(model, rows, theirs, tolerance=1e-6):
    """`theirs` are the library's probabilities, or numbers."""
    model = c50compile.loads(str(model))
    if model.definition.schema.target.is_regression:
        np.testing.assert_allclose(model.predict(rows), theirs, rtol=tolerance, atol=tolerance)
        return
    theirs = np.column_stack([1 - theirs, theirs]) if theirs.ndim == 1 else theirs
    np.testing.assert_allclose(model.predict_proba(rows), theirs, rtol=0, atol=tolerance)
    ranked, classes = np.sort(theirs), np.array(model.definition.schema.target.classes)
    is_clear = ranked[:, -1] - ranked[:, -2] > 2 * tolerance
    assert (np.asarray(model.predict(rows)) == classes[theirs.argmax(axis=1)])[is_clear].all()


def answers(estimator, rows):
    return getattr(estimator, "predict_proba", estimator.predict)(rows)


def inputs_of(model):
    return {input.name: (str(input.kind), *input.levels) for input in model.definition.schema.inputs}
