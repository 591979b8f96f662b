import os

import pytest


def require(found, what):
    """Skip a test whose engine is not installed. In CI, where all of them must be, fail it."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
