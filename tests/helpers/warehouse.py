"""Tables for the tests of work in an engine."""

import os
import signal
import threading
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

COLUMNS = (
    "income DOUBLE PRECISION, debt DOUBLE PRECISION, region VARCHAR(9), joined DATE, owns BOOLEAN, "
    "w INTEGER, spend DOUBLE PRECISION, risk VARCHAR(9)"
)


def customers(count, seed, regions=("north", "south", "east", "west")):
    random = np.random.default_rng(seed)
    income, debt = random.uniform(10, 100, count).round(1), random.uniform(0, 60, count).round(1)
    region, days, owns = (
        random.choice(regions, count),
        random.integers(0, 900, count),
        random.random(count) < 0.4,
    )
    margin = debt / 12 - income / 20 + 2 * (region == "south") + days / 300 - 2 * owns - 1
    frame = pd.DataFrame(
        {
            "income": np.where(random.random(count) < 0.1, np.nan, income),
            "debt": debt,
            "region": np.where(random.random(count) < 0.1, None, region),
            "joined": (np.datetime64("2020-01-01") + days).astype(object),
            "owns": owns,
            "w": random.integers(0, 4, count),
            "spend": (margin + random.normal(size=count)).round(2),
        }
    )
    return frame.assign(risk=np.where(frame.spend > 0.5, "bad", "good"))


def values_of(frame):
    """As they follow VALUES."""

    def literal(value):
        return "NULL" if pd.isna(value) else str(value) if isinstance(value, int | float) else f"'{value}'"

    return ", ".join(f"({', '.join(map(literal, row))})" for row in frame.itertuples(index=False))


@contextmanager
def ctrl_c_after(seconds):
    """With waits set to resume after the signal, as importing Polars leaves them."""
    unheard = threading.Event()

    def insist():
        unheard.set()
        signal.siginterrupt(signal.SIGINT, True)
        os.kill(os.getpid(), signal.SIGINT)

    signal.siginterrupt(signal.SIGINT, False)
    timers = [
        threading.Timer(seconds, os.kill, (os.getpid(), signal.SIGINT)),
        threading.Timer(seconds + 20, insist),
    ]
    for timer in timers:
        timer.start()
    try:
        yield
    finally:
        for timer in timers:
            timer.cancel()
        signal.siginterrupt(signal.SIGINT, True)
        assert not unheard.is_set(), "the first Ctrl-C did not stop the query"


def assert_close(found, expected, where="the result"):
    """Sums may be added in another order."""
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), where
        for key in expected:
            assert_close(found[key], expected[key], f"{where}, {key}")
    elif isinstance(expected, list | tuple):
        assert len(found) == len(expected), where
        for at, pair in enumerate(zip(found, expected, strict=True)):
            assert_close(*pair, f"{where}, {at}")
    else:
        assert found == (pytest.approx(expected, 1e-9) if isinstance(expected, float) else expected), where
