"""The saved files of all three libraries, through `import`."""

import json
import re
import subprocess
import sys

import pytest

import c50compile
from c50compile.exchange.importing import read_foreign
from c50compile.support.errors import C50Error
from tests.exchange.boosters import test_catboost, test_lightgbm, test_xgboost
from tests.exchange.boosters.tables import NUMBERS, assert_same, inputs_of
from tests.helpers.cli import run

TEXT = ("lightgbm.txt", "lightgbm.json", "xgboost.json", "catboost.json")
BINARY = ("xgboost.ubj", "catboost.cbm")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Each file, under a name that tells nothing, with its library's probabilities."""
    folder = tmp_path_factory.mktemp("saved")
    light, extreme = (one.classifier(table=NUMBERS, n_estimators=3) for one in (test_lightgbm, test_xgboost))
    cat = test_catboost.classifier(iterations=3)
    light.booster_.save_model(folder / "lightgbm.txt")
    (folder / "lightgbm.json").write_text(json.dumps(light.booster_.dump_model()))
    extreme.save_model(folder / "xgboost.json")
    extreme.save_model(folder / "xgboost.ubj")
    cat.save_model(str(folder / "catboost.json"), format="json")
    cat.save_model(str(folder / "catboost.cbm"))
    fitted = {"l": light, "x": extreme, "c": cat}
    return {
        name: ((folder / name).rename(folder / f"model{at}"), fitted[name[0]].predict_proba(NUMBERS))
        for at, name in enumerate(TEXT + BINARY)
    }


@pytest.mark.parametrize("name", TEXT + BINARY)
def test_a_file_is_known_by_its_content(saved, name):
    path, theirs = saved[name]
    options = ("--target", "churn", "--classes", "stay,leave", "--feature-names", "net pay,b,c")
    model = c50compile.loads(run("import", path, *options).stdout)
    assert "target churn: stay, leave" in str(model) and list(inputs_of(model)) == ["net pay", "b", "c"]
    assert_same(model, NUMBERS.to_numpy(), theirs, 2e-5)
    assert "`c50compile import`" in run("show", path, status=2).stderr


def test_only_catboosts_binary_file_needs_its_library(saved):
    script = """
import pathlib, sys
sys.modules.update(lightgbm=None, xgboost=None, catboost=None)
from c50compile.exchange.importing import read_foreign
for path in sys.argv[1:]:
    try:
        print(read_foreign(pathlib.Path(path)).model.body.link)
    except ValueError as error:
        print(error)
"""
    paths = [saved[name][0] for name in TEXT + BINARY]
    *links, cbm = subprocess.check_output([sys.executable, "-c", script, *paths], text=True).splitlines()
    assert links == ["logistic"] * (len(paths) - 1) and "pip install catboost" in cbm


def test_xgboosts_two_files_give_one_model(saved):
    assert len({str(read_foreign(saved[f"xgboost.{end}"][0]).model) for end in ("json", "ubj")}) == 1


@pytest.mark.parametrize("name", TEXT + BINARY)
def test_a_file_that_is_cut_off_gets_one_error(saved, name, tmp_path):
    content = saved[name][0].read_bytes().rstrip()
    after_braces = [found.end() for found in re.finditer(rb"\}", content[:-1])][-10:]
    for size in (*range(60, len(content), len(content) // 40), *after_braces, len(content) - 3):
        (path := tmp_path / "cut").write_bytes(content[:size])
        with pytest.raises(C50Error, match="cut off or damaged"):
            read_foreign(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(b'"whole"', b'"\\ud800"', "half of a"), (b'"sparse"', b'"whole"', "two columns are named")],
)
def test_names_that_no_model_file_can_hold(saved, old, new, message, tmp_path):
    (path := tmp_path / "m").write_bytes(saved["xgboost.json"][0].read_bytes().replace(old, new))
    with pytest.raises(C50Error, match=message):
        read_foreign(path)


@pytest.mark.parametrize(
    ("name", "pattern", "other"),
    [
        ("xgboost.json", r'"id":1', '"id":0'),
        ("xgboost.json", r'("parents":\[\d+),0', r"\1,99999"),
        ("xgboost.json", r'("right_children":\[)2', r"\1-1"),
        ("xgboost.json", r'("split_conditions":\[)', r"\g<1>0.5,"),
        ("lightgbm.txt", r"leaf_value=", "leaf_value=1 "),
        ("lightgbm.txt", r"num_class=1", "num_class=3"),
        ("catboost.json", r'("leaf_values":\s*\[)', r"\g<1>0.5,"),
    ],
)
def test_lists_that_do_not_fit_each_other(saved, name, pattern, other, tmp_path):
    (path := tmp_path / "m").write_text(re.sub(pattern, other, saved[name][0].read_text(), count=1))
    with pytest.raises(C50Error, match="cut off or damaged"):
        read_foreign(path)


def test_classes_that_are_no_labels(saved):
    with pytest.raises(C50Error, match="cannot be values of type list"):
        c50compile.from_lightgbm(saved["lightgbm.txt"][0], classes=[[0], [1]])


def test_a_file_or_an_option_that_does_not_fit(saved, tmp_path):
    path = saved["lightgbm.txt"][0]
    with pytest.raises(C50Error, match="this is a LightGBM model, not an XGBoost model"):
        c50compile.from_xgboost(path)
    assert "has 2 classes" in run("import", path, "--classes", "a,b,c", status=2).stderr
    assert "listed twice" in run("import", path, "--classes", "a,a", status=2).stderr
    assert "3 different names" in run("import", path, "--feature-names", "a,b", status=2).stderr
    assert "--target" in run("import", path, "--target", "whole", status=2).stderr
    assert "leave out --encoding" in run("import", path, "--encoding", "cp1252", status=2).stderr
    test_xgboost.classifier().get_booster().dump_model(dump := tmp_path / "dump.txt")
    assert "save_model" in run("import", dump, status=2).stderr


def test_import_says_what_it_read_and_which_names_the_file_lacks(saved):
    path, _ = saved["lightgbm.txt"]
    notices = run("import", path).stderr
    assert "imported a sum of 3 trees" in notices
    assert "name yours with --target" in notices and "the classes are 0, 1;" in notices
    assert "--" not in run("import", path, "--target", "churn", "--classes", "stay,leave").stderr


@pytest.mark.parametrize("classes", ["0, 1", "false, true"])
def test_labels_that_are_not_the_models_kind_are_shown_beside_its_classes(classes, tmp_path):
    model = tmp_path / "m.c50"
    model.write_text(
        f"c50 2\ntarget churn: {classes}\ninput x: number\ntree {{ always -> {classes.split()[1]} }}\n"
    )
    message = run("evaluate", model, "-", input="x,churn\n1,stay\n2,leave\n", status=2).stderr
    assert f"the model's classes ({classes}), but has " in message.replace('"', "")
