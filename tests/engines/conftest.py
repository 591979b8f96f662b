from tests.helpers.engines import dialect  # noqa: F401
