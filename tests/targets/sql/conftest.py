from tests.helpers.engines import dialect, stock  # noqa: F401
