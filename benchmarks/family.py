"""ID3, C4.5, CART, CHAID and PRISM beside their peers: python -m benchmarks.family DATA_FOLDER [--fidelity]

Needs Weka with a JDK, R with rpart and jsonlite, scikit-learn, and the CHAID package.
"""

import argparse
import logging
import pickle
import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import c50compile
from benchmarks import family_peers as peers
from benchmarks.common import (
    CLASSIFICATION_SETS,
    FOLDS,
    REGRESSION_SETS,
    best_seconds,
    geometric_mean,
    load,
    print_table,
    split,
)
from c50compile.ir.conditions import atoms
from c50compile.ir.size import size_of
from c50compile.learn.options import ALGORITHMS

SPEED_SETS = ("adult", "letter", "flights")


class Match(NamedTuple):
    """Our settings and a peer's that mean the same."""

    name: str
    choices: dict[str, Any]
    peer: peers.Peer
    takes_missing: bool = True
    cp: float | None = None  # rpart's price of a leaf, as a share of the root's error.
    is_timed: bool = True


_CART = {"algorithm": "cart", "min_split": 20, "min_leaf": 7}
_RPART = "minsplit = 20, minbucket = 7, maxcompete = 0"

MATCHES = (
    Match("id3, Weka Id3", {"algorithm": "id3"}, partial(peers.weka, "trees.Id3", binned=True), False),
    Match("c45, Weka J48", {"algorithm": "c45"}, partial(peers.weka, "trees.J48")),
    Match(
        "cart unpruned, scikit-learn",
        _CART | {"prune": "none"},
        partial(peers.scikit_learn, {"min_samples_split": 20, "min_samples_leaf": 7}),
    ),
    Match(
        "cart at cp 0.001, rpart",
        _CART,
        partial(peers.rpart, f"{_RPART}, cp = 0.001, xval = 0, maxsurrogate = 0"),
        takes_missing=False,
        cp=0.001,
    ),
    Match(
        "cart cross-validated, rpart",
        _CART,
        partial(peers.rpart, f"{_RPART}, cp = 0, xval = 10"),
        is_timed=False,
    ),
    Match(
        "chaid, CHAID package",
        {"algorithm": "chaid", "max_depth": 3, "min_split": 61, "min_leaf": 1, "bonferroni": False},
        partial(peers.chaid_package, {"max_depth": 3, "min_parent_node_size": 60, "min_child_node_size": 1}),
    ),
    Match(
        "prism, Weka Prism",
        {"algorithm": "prism", "min_cover": 1},
        partial(peers.weka, "rules.Prism", binned=True),
        takes_missing=False,
    ),
)


def trainer(match: Match, train: pd.DataFrame) -> Callable[[], "c50compile.Model"]:
    choices, regression = match.choices, train.y.dtype != "category"
    if match.cp is not None:
        root_error = train.y.var(ddof=0) if regression else 1 - train.y.value_counts().max() / len(train)
        choices = choices | {"alpha": match.cp * root_error}
    return partial(c50compile.train, train, target="y", regression=regression, threads=1, **choices)


def peer_fits(match: Match, pairs: peers.Pairs, seconds: float, limit: int) -> list[peers.Fit] | None:
    try:
        with peers.patience(limit):
            return match.peer(pairs, seconds)
    except TimeoutError:
        return None


def speed(folder: Path, matches: list[Match], limit: int) -> None:
    lines = []
    for match in matches:
        ratios = []
        for name in SPEED_SETS:
            train, test = split(peers.coded(load(folder, name), missing=match.takes_missing), 0)
            fits = peer_fits(match, [(train, test[:1])], 1.5, limit)
            if fits is None:
                lines.append((match.name, name, None, f"over {limit}", None))
                continue
            work = trainer(match, train)
            work()
            ours = best_seconds(work, budget=1, clock=time.process_time)
            ratios.append(fits[0].seconds / ours)
            lines.append((match.name, name, ours, fits[0].seconds, ratios[-1]))
        lines.append((match.name, "geometric mean", None, None, geometric_mean(ratios) if ratios else None))
    header = ("learner, peer", "set", "ours (s)", "peer (s)", "times as fast")
    print_table(header, lines, "Training on one thread, ours from a data frame")


def many_levels() -> None:
    random, rows = np.random.default_rng(0), 50_000
    levels, numbers = random.integers(2_000, size=rows), random.normal(size=(rows, 4))
    signal = random.normal(size=2_000)[levels] + numbers[:, 0] * numbers[:, 1] + random.normal(size=rows)
    frame = pd.DataFrame(numbers, columns=list("abcd")).assign(
        shop=[f"s{level}" for level in levels], region=random.choice(list("nesw"), rows)
    )
    lines = []
    for algorithm in ALGORITHMS:
        seconds = []
        for class_count in (2, 10):
            labelled = frame.assign(y=pd.qcut(signal, class_count, labels=list("abcdefghij")[:class_count]))
            c50compile.train(labelled[:500], target="y", algorithm=algorithm)
            start = time.process_time()
            c50compile.train(labelled, target="y", algorithm=algorithm, threads=1)
            seconds.append(time.process_time() - start)
        lines.append((algorithm, *seconds))
    print_table(
        ("learner", "2 classes (s)", "10 classes (s)"), lines, "50,000 rows with a column of 2,000 levels"
    )


def is_same_model(model: "c50compile.Model", fit: peers.Fit, train: pd.DataFrame) -> bool:
    """Trees must score every training row alike, and where the peer lists its leaves, have as many.

    Rules must have the same classes and columns, but for the tests that Weka adds which exclude no row.
    """
    definition = model.definition
    if definition.stages:
        ours, theirs = definition.stages[0].rules, re.findall(r"If (.*?) then v(\d+)", fit.text, re.S)
        return len(ours) == len(theirs) and all(
            rule.answer == int(label) and {atom.input for atom in atoms(rule.condition)} <= set(tests.split())
            for rule, (tests, label) in zip(ours, theirs, strict=True)
        )
    if fit.text.startswith("Id3") and fit.text.count(": v") != size_of(definition).leaves:
        return False
    scores = model.predict_proba(train) if train.y.dtype == "category" else model.predict(train)
    ours = np.asarray(scores).reshape(len(train), -1)
    return bool(np.allclose(ours, fit.scores[: len(train)], atol=2e-3))


def held_out_figures(
    model: "c50compile.Model", fit: peers.Fit, train: pd.DataFrame, test: pd.DataFrame
) -> list[float]:
    """The percentage of the peer's answers that we give too, our error, and the peer's.

    Where the peer gives no answer, it is credited with the commonest class.
    """
    ours, scores, truth = np.asarray(model.predict(test)), fit.scores[len(train) :], test.y.to_numpy()
    if test.y.dtype != "category":
        errors = [np.sqrt(np.mean((answers - truth) ** 2)) for answers in (ours, scores[:, 0])]
        return [100 * np.isclose(ours, scores[:, 0]).mean(), *errors]
    answered = scores.any(axis=1)
    theirs = test.y.cat.categories[np.where(answered, scores.argmax(axis=1), train.y.cat.codes.mode()[0])]
    return [100 * np.mean(share) for share in ((ours == theirs)[answered], ours != truth, theirs != truth)]


def fidelity(folder: Path, match: Match, names: list[str], limit: int, cache: Path | None) -> None:
    lines: list[tuple[Any, ...]] = []
    rates = []
    for name in names:
        if name in REGRESSION_SETS and match.choices["algorithm"] != "cart":
            continue
        frame = peers.coded(load(folder, name), missing=match.takes_missing)
        pairs = [split(frame, fold) for fold in range(1 if name == "flights" else FOLDS)]
        saved = cache and cache / f"{match.name} {name}.pickle"
        fits = (
            pickle.loads(saved.read_bytes())
            if saved and saved.exists()
            else peer_fits(match, pairs, 0, limit)
        )
        if saved:
            saved.write_bytes(pickle.dumps(fits))
        if fits is None:
            lines.append((name, None, None, None, f"over {limit} s", None))
            continue
        runs = [(trainer(match, pair[0])(), fit, *pair) for fit, pair in zip(fits, pairs, strict=True)]
        alike, ours, theirs = np.mean([held_out_figures(*run) for run in runs], axis=0).tolist()
        same = f"{sum(is_same_model(*run[:3]) for run in runs)} of {len(runs)}"
        if name in REGRESSION_SETS:
            lines.append((f"{name} (RMSE)", same, alike, ours, theirs, f"{ours / theirs - 1:+.1%}"))
        else:
            rates.append((alike, ours, theirs, ours - theirs))
            lines.append((name, same, *rates[-1]))
    if rates:
        lines.append(("mean of the classifiers", None, *np.mean(rates, axis=0).tolist()))
    header = ("set", "same model", "same answer (%)", "our error", "peer's error", "difference")
    print_table(header, lines, match.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fidelity", action="store_true", help="compare models and errors, not speed (slow)")
    parser.add_argument("--only", help="the matches whose name holds this text")
    parser.add_argument("--sets", nargs="+", default=[*CLASSIFICATION_SETS, *REGRESSION_SETS])
    parser.add_argument("--patience", type=int, help="seconds to wait for a peer on one set")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the peers' fits for --fidelity")
    arguments = parser.parse_args()
    logging.getLogger("c50compile").setLevel(logging.ERROR)
    matches = [match for match in MATCHES if (arguments.only in match.name if arguments.only else True)]
    if arguments.fidelity:
        for match in matches:
            fidelity(arguments.folder, match, arguments.sets, arguments.patience or 120, arguments.cache)
    else:
        speed(
            arguments.folder, [m for m in matches if m.is_timed or arguments.only], arguments.patience or 20
        )
        if not arguments.only:
            many_levels()


if __name__ == "__main__":
    main()
