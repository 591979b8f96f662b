from tests.exchange.c50.mutations import read_damaged


def test_damaged_files_are_read_soundly_or_refused(tmp_path):
    accepted = [read_damaged(seed, tmp_path) for seed in range(1500)]
    assert 0 < sum(accepted) < len(accepted)
