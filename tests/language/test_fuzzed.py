from tests.language.fuzz import loads_soundly, mutant


def test_mutants_load_soundly_or_are_refused_with_their_place():
    loaded = sum(loads_soundly(mutant(seed)) for seed in range(400))
    assert 20 < loaded < 380
