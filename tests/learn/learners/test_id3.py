"""What makes ID3 the algorithm that it is named for."""

from pytest import approx

from c50compile.ir.size import size_of
from tests.learn.samples import columns_tested, example, fit, from_counts, root_tests, training_error


def test_id3_learns_the_classic_tree():
    weather = example("weather", "play")
    assert columns_tested(fit(weather, "id3")) == ["outlook", "wind", "humidity"]
    assert training_error(weather, "id3") == 0
    assert size_of(fit(weather, "id3", min_gain=0.246)).leaves == 5
    assert size_of(fit(weather, "id3", min_gain=0.247)).leaves == 1


def test_id3_gives_missing_values_a_branch_and_absent_levels_one_empty_leaf():
    model = fit(from_counts([[2, 0], [0, 0], [0, 3], [0, 0]], missing=[4, 0]), "id3")
    assert root_tests(model) == ["x = v0000", "x = v0002", "x is missing", "x in {v0001, v0003}"]


def test_id3_learns_from_rows_that_weigh_little():
    dataset = from_counts([[3, 0], [0, 30], [2, 0], [60, 1]])
    model = fit(dataset, "id3", class_weights={"b": 1000})
    assert [leaf.answer for leaf in model.body.nodes[1:]] == [0, 1, 0, 1]
    assert model.body.weights[0] == approx(96)
