import pytest

from c50compile.targets.onnx import blending


@pytest.fixture
def following_paths(monkeypatch):
    """Small trees are blended as large ones are."""
    for name in ("_MOST_LEVELLED_NODES", "_MOST_LEVELLED_NODES_EACH"):
        monkeypatch.setattr(blending, name, 0)
