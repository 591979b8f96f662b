import pytest

from c50compile.targets.c import branches, subtrees


@pytest.fixture
def in_small_parts(monkeypatch):
    """Small models are cut into functions as large ones are."""
    for name in ("_MOST_TESTS_IN_ONE", "_SUBTREE_TESTS", "_GROUP_BRANCHES"):
        monkeypatch.setattr(subtrees, name, 2)
    for name in ("_MOST_RULES_IN_ONE", "_PART_RULES"):
        monkeypatch.setattr(branches, name, 2)
