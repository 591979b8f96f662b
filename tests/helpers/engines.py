import os

import pytest


def do_without(why):
    """Skip a test whose engine is not there. In CI, where all of them must be, fail it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


def require(found, what):
    if not found:
        do_without(f"{what} is not installed")
