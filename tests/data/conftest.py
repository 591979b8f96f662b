import pytest

from c50compile.data.sources import base


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(base, "BATCH_CELLS", 1)
    monkeypatch.setattr(base, "_FEWEST_BATCH_ROWS", 100)
