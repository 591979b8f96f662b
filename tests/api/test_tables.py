import pytest

import c50compile
from tests.helpers.cli import PENGUINS


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
def test_a_tree_goes_out_as_a_decision_table_and_comes_back(name, tmp_path):
    model = c50compile.train(PENGUINS, target="species")
    model.to_table(tmp_path / name)
    assert model.diff(c50compile.from_table(tmp_path / name), decisions=True).alike


def test_a_table_is_read_with_the_options_of_the_command(tmp_path):
    (tmp_path / "t.csv").write_text("rate~owner~answer\n< 1,250~Ann~low\n-~Bo~high\n")
    model = c50compile.from_table(tmp_path / "t.csv", separator="~", decimal=",", ignore="owner")
    assert list(model.predict({"rate": [1.2, 1.3]})) == ["low", "high"]
