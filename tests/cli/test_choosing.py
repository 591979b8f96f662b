import json

import pytest
from pytest import approx

from c50compile import measures
from c50compile.analysis.comparison import named_learners
from c50compile.analysis.relevance import rank_columns
from c50compile.learn.binning.bins import find_bins
from c50compile.learn.options import ALGORITHMS
from c50compile.support.errors import C50Error
from tests.helpers.cli import PENGUINS, run
from tests.learn.samples import EXAMPLES, dataset_of, number

WEATHER = (EXAMPLES / "weather.csv", "--target", "play")
IRIS = (EXAMPLES / "iris.csv", "--target", "species")
MASS = (PENGUINS, "--target", "body_mass_g", "--regression")


def test_rank_prints_the_measures_with_bars():
    lines = run("rank", *WEATHER).stdout.splitlines()
    assert lines[0] == "play: entropy 0.940, Gini 0.459"
    assert lines[3].split() == [
        "outlook",
        "3",
        "0.247",
        "0.156",
        "0.694",
        "1.577",
        "0.116",
        "3.5",
        "0.637",
        "#" * 20,
    ]
    assert [line.split()[0] for line in lines[4:]] == ["humidity", "wind", "temperature"]


def test_rank_bins_numbers_and_orders_by_the_chosen_measure():
    columns = json.loads(run("rank", *IRIS, "--by", "gain-ratio", "--json").stdout)["columns"]
    assert [column["column"] for column in columns[:2]] == ["petal_width", "petal_length"]
    assert (columns[1]["values"], columns[1]["gain"]) == (3, approx(1.3565, abs=1e-4))


def test_rank_gives_a_column_without_bins_its_best_cut():
    dataset = dataset_of({number("same"): [1] * 6, number("weak"): range(6)}, [0, 0, 1, 0, 1, 1])
    assert find_bins(dataset)["weak"].cuts == ()
    weak, same = rank_columns(dataset).columns
    assert (weak.column, weak.gain) == ("weak", approx(measures.gain([[2, 0], [1, 3]])))
    assert (same.values, same.gain) == (1, 0)


def test_rank_takes_a_numeric_target_in_bands():
    lines = run("rank", *MASS).stdout.splitlines()
    assert lines[0].startswith("body_mass_g, in 9 bands: entropy 3.1")
    assert [lines[3].split()[0], lines[-1].split()[0]] == ["flipper_length_mm", "sex"]
    mostly_full = dataset_of({number("x"): range(400)}, [1.5] * 4 + [100] * 396, ())
    ranking = rank_columns(mostly_full)
    assert (ranking.bands, ranking.columns[0].gain) == (2, approx(measures.entropy([4, 396])))


def test_bin():
    text = run("bin", *IRIS, "--column", "sepal_length").stdout
    assert text.startswith("sepal_length: 5.55, 6.15\n") and "5.55 < sepal_length <= 6.15" in text
    found = json.loads(run("bin", *IRIS, "--bins", "chimerge", "--max-bins", 3, "--json").stdout)
    assert found["columns"]["petal_length"]["counts"] == [[50, 0, 0], [0, 44, 1], [0, 6, 49]]


def test_compare_runs_every_learner_and_puts_the_best_first():
    standings = json.loads(run("compare", *IRIS, "--cv", 3, "--json").stdout)
    errors = [standing["error"] for standing in standings]
    assert {s["learner"].split()[0] for s in standings} == set(ALGORITHMS) - {"scorecard"}
    assert errors == sorted(errors) and errors[0] > 0 and errors[-1] < 0.15
    assert all(s["leaves"] + s["rules"] >= 3 and s["seconds"] > 0 for s in standings)


def test_learners_are_named_by_their_algorithm_or_given_options():
    assert (
        named_learners("id3")
        == named_learners(["id3"])
        == named_learners({"id3": {}})
        == {"id3": {"algorithm": "id3"}}
    )
    assert named_learners({"small": {"max_depth": 1}}) == {"small": {"max_depth": 1}}
    with pytest.raises(C50Error, match="learners must be like"):
        named_learners({"algorithm": "cart"})


def test_compare_takes_options_for_one_learner_or_all():
    result = run("compare", *IRIS, "--algorithm", "cart --max-depth 1", "--algorithm", "c45")
    assert result.stdout.splitlines()[2].split()[:4] == ["cart", "--max-depth", "1", "33.33%"]
    result = run("compare", *IRIS, "--cv", 2, "--costs", "setosa,virginica:9")
    assert "left out prism" in result.stderr and "mean cost" in result.stdout
    assert run("compare", *MASS, "--cv", 2).stdout.split()[:2] == ["learner", "RMSE"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("bin", *WEATHER, "--event", "maybe"), "not a class of play"),
        (("bin", *IRIS, "--column", "sepal_lenght"), 'did you mean "sepal_length"'),
        (("bin", *IRIS, "--significance", 0.1), "only to --bins chimerge"),
        (("bin", *MASS), "needs classes"),
        (("compare", *WEATHER, "--cv", 15), "cannot make 15 folds of 14 rows"),
        (("compare", *IRIS, "--algorithm", "cart --depth 2"), "--depth"),
        (("compare", *IRIS, "--algorithm", "id3", "--winnow"), "does not apply to id3"),
        (("train", *IRIS, "--algorithm", "chaid", "--trials", 3), "does not apply to chaid"),
        (("train", *MASS), "--algorithm cart"),
    ],
)
def test_refusals(arguments, message):
    assert message in run(*arguments, status=2).stderr
