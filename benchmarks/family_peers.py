"""Running the peers of ID3, C4.5, CART, CHAID and PRISM.

Each takes pairs of training and test frames from `coded`, and repeats each fit for about `seconds`.
Scores are sure to come back only if that is 0.
"""

import json
import os
import signal
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from c50compile.binning import chimerge

Pairs = Sequence[tuple[pd.DataFrame, pd.DataFrame]]

_SCRIPTS = Path(__file__).parent / "peers"
_WEKA_JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")  # Where Debian's package puts it.


class Fit(NamedTuple):
    seconds: float  # Of the processor, for the fit alone.
    text: str
    scores: np.ndarray  # For each training row and then each test row: its class distribution, or its number.


Peer = Callable[[Pairs, float], list[Fit]]


def coded(frame: pd.DataFrame, *, missing: bool) -> pd.DataFrame:
    """With names and levels that every peer can read, in the same order. The target is `y`.

    Without `missing`, a missing category becomes a level, and rows that lack a number are left out.
    """
    frame = frame.set_axis([*(f"x{position}" for position in range(frame.shape[1] - 1)), "y"], axis=1)
    for name in frame.select_dtypes(exclude="number"):
        codes, levels = pd.factorize(frame[name], sort=True, use_na_sentinel=missing)
        frame[name] = pd.Categorical.from_codes(codes, [f"v{code:03}" for code in range(len(levels))])
    return frame if missing else frame.dropna().reset_index(drop=True)


@contextmanager
def patience(seconds: int) -> Iterator[None]:
    """Raise TimeoutError in a peer that takes longer."""

    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)


def weka(learner: str, pairs: Pairs, seconds: float, *, binned: bool = False) -> list[Fit]:
    """With `binned`, Weka's own MDLP filter goes first, and is part of the time."""

    def header(frame: pd.DataFrame) -> str:
        types = (
            "{" + ",".join(frame[c].cat.categories) + "}" if frame[c].dtype == "category" else "numeric"
            for c in frame
        )
        attributes = "".join(f"@attribute {name} {type}\n" for name, type in zip(frame, types, strict=True))
        return f"@relation rows\n{attributes}@data\n"

    command = ["java", "-Xss64m", "-cp", _WEKA_JAR, str(_SCRIPTS / "WekaFit.java")]
    return _run([*command, f"weka.classifiers.{learner}", str(binned), str(seconds)], pairs, header)


def rpart(settings: str, pairs: Pairs, seconds: float) -> list[Fit]:
    command = ["Rscript", str(_SCRIPTS / "rpart_fit.R"), settings, str(seconds)]
    return _run(command, pairs, lambda frame: ",".join(frame) + "\n")


def _run(command: list[str], pairs: Pairs, header: Callable[[pd.DataFrame], str]) -> list[Fit]:
    with tempfile.TemporaryDirectory() as folder:
        for number, frame in enumerate(frame for pair in pairs for frame in pair):
            path = Path(folder, str(number))
            path.write_text(header(frame) + frame.to_csv(index=False, header=False, na_rep="?"))
            command = [*command, str(path)]
        lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return [Fit(fit["seconds"], fit["text"], np.array(fit["scores"])) for fit in map(json.loads, lines)]


def _best_of(work: Callable[[], object], seconds: float) -> float:
    times: list[float] = []
    while not times or sum(times) < seconds:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def scikit_learn(settings: dict[str, int], pairs: Pairs, seconds: float) -> list[Fit]:
    """Categories are coded one-hot, which is not part of the time."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    def fit(train: pd.DataFrame, test: pd.DataFrame) -> Fit:
        features = pd.get_dummies(pd.concat([train, test]).drop(columns="y")).to_numpy(np.float32)
        known = np.asfortranarray(features[: len(train)])
        if train.y.dtype != "category":
            tree = DecisionTreeRegressor(random_state=0, **settings)
            return Fit(
                _best_of(lambda: tree.fit(known, train.y), seconds), "", tree.predict(features)[:, None]
            )
        tree = DecisionTreeClassifier(random_state=0, **settings)
        took = _best_of(lambda: tree.fit(known, train.y.cat.codes), seconds)
        scores = np.zeros((len(features), len(train.y.cat.categories)))
        scores[:, tree.classes_] = tree.predict_proba(features)
        return Fit(took, "", scores)

    return [fit(*pair) for pair in pairs]


def chaid_package(settings: dict[str, int], pairs: Pairs, seconds: float) -> list[Fit]:
    """It takes no numbers, so it is given our bins of them, which are not part of its time."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from CHAID import Tree

    def codes(known: pd.DataFrame, column: pd.Series) -> pd.Series | np.ndarray:
        if column.dtype == "category":
            return column.cat.codes
        bins = np.searchsorted(chimerge(known[column.name], known.y), column)
        return np.where(column.isna(), np.nan, bins) if column.hasnans else bins

    def fit(train: pd.DataFrame, test: pd.DataFrame) -> Fit:
        both = pd.concat([train, test], ignore_index=True)
        rows = pd.DataFrame({name: codes(train, both[name]) for name in both})
        types = {
            name: "nominal" if train[name].dtype == "category" else "ordinal" for name in train.columns[:-1]
        }
        nodes = []

        def build() -> None:
            nodes[:] = Tree.from_pandas_df(rows[: len(train)], types, "y", **settings).tree_store

        return Fit(_best_of(build, seconds), "", _chaid_scores(nodes, rows, len(train.y.cat.categories)))

    return [fit(*pair) for pair in pairs]


def _chaid_scores(nodes: list[Any], rows: pd.DataFrame, class_count: int) -> np.ndarray:
    """Parents come first, so a row keeps the scores of the last node that it reaches."""
    scores, reached = np.zeros((len(rows), class_count)), {}
    tested = {node.node_id: node.split.column for node in nodes}
    for node in nodes:
        here = np.arange(len(rows))
        if node.parent is not None:
            values = rows[tested[node.parent]].to_numpy()[reached[node.parent]]
            levels = [choice for choice in node.choices if choice != "<missing>"]
            takes_missing = len(levels) < len(node.choices)
            here = reached[node.parent][np.isin(values, levels) | (np.isnan(values) & takes_missing)]
        counts = np.array([node.members.get(label, 0) for label in range(class_count)])
        reached[node.node_id], scores[here] = here, counts / counts.sum()
    return scores
