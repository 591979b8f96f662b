import pytest

from tests.fuzz import READERS, accepted


@pytest.mark.parametrize("reader", READERS)
def test_damaged_files_give_a_sound_model_or_one_error(reader, tmp_path):
    assert 5 < accepted(reader, range(150), tmp_path) < 145
