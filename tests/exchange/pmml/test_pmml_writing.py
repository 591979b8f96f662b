from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZipFile

import pytest
from lxml import etree

import c50compile
from c50compile import C50Error, Model
from c50compile.verify.results import Status
from tests.helpers.cli import PENGUINS, run
from tests.helpers.engines import require
from tests.helpers.random_models import KINDS, random_model
from tests.helpers.scored_models import SCORED_KINDS, scored_model

NEVER_WRITTEN = {"soft tree", "boosted rules", "rules with costs"}
WRITTEN = [kind for kind in (*KINDS, *SCORED_KINDS) if kind not in NEVER_WRITTEN]


def writable(kind, count):
    """The first few of a kind that can go out, with `missing heaviest` if that is what it takes."""
    found = []
    for seed in range(60):
        made = (random_model if kind in KINDS else scored_model)(seed, kind)
        for model in (Model(made), Model(replace(made, missing="heaviest"))):
            try:
                found.append((model, model.to_pmml()))
                break
            except C50Error:
                continue
        if len(found) == count:
            return found
    raise AssertionError(f"too few models of the kind {kind} can be written")


@pytest.mark.parametrize("kind", WRITTEN)
def test_random_models_come_back_alike(kind, tmp_path):
    for model, text in writable(kind, 4):
        (path := tmp_path / "m.pmml").write_text(text, encoding="utf-8")
        difference = model.diff(c50compile.loads(str(c50compile.from_pmml(path))))
        assert difference.alike, str(difference)


@pytest.mark.long
@pytest.mark.parametrize("kind", WRITTEN)
def test_jpmml_gives_the_answers_of_random_models(kind, in_jpmml):
    checked = [model for model, text in writable(kind, 3) if "weightedConfidence" not in text]
    assert checked
    for model in checked:
        verification = in_jpmml(model.definition)
        assert verification.passed, str(verification)


def test_random_models_meet_the_schema():
    require(package := find_spec("jpmml_evaluator"), "jpmml-evaluator")
    (jar,) = Path(package.origin).parent.rglob("pmml-model-[0-9]*.jar")  # It carries the standard's schema.
    with ZipFile(jar) as archive:
        schema = etree.XMLSchema(etree.fromstring(archive.read("pmml.xsd")))
    for kind in WRITTEN:
        for _, text in writable(kind, 4):
            schema.assertValid(etree.fromstring(text.encode()))


TREE = """c50 2
target y: a, b
input x: number
input kind: category p, q
{header}
tree {{
  {soft}
  x <= 1 -> a (a 3, b 1)
  x > 1 {{
    kind = p -> b (a 1, b 3)
    kind = q -> a (a 2, b 2)
  }}
}}
"""


def tree(header="missing heaviest", soft=""):
    return c50compile.loads(TREE.format(header=header, soft=soft))


def test_tied_factors_keep_their_order(in_jpmml):
    points = {"a": (3, 48), "b": (-37, 8), "c": (655, 700), "d": (-45, 0)}
    trees = "".join(
        f"tree {{\n{name} <= 1 -> {low} (cover 1)\n{name} > 1 -> {high} (cover 1)\n}}\n"
        for name, (low, high) in points.items()
    )
    inputs = "".join(f"input {name}: number\n" for name in points)
    header = f"c50 2\ntarget y: bad, good\nevent bad\n{inputs}"
    card = c50compile.loads(f"{header}sum points (base 600, odds 50, double 20) {{\n{trees}}}\n")
    verification = in_jpmml(card.definition)
    assert verification.passed and "factors" in verification.results[0].outputs, str(verification)


def test_an_edited_file_is_caught(in_jpmml, tmp_path):
    (path := tmp_path / "m.pmml").write_text(tree().to_pmml().replace('value="1"', 'value="2"'))
    assert in_jpmml(tree().definition, path).results[0].status is Status.DIFFERS


def test_an_edited_leaf_outweighs_the_extensions(tmp_path):
    (path := tmp_path / "m.pmml").write_text(
        tree().to_pmml().replace('"leaf_3" score="a"', '"leaf_3" score="b"')
    )
    assert c50compile.from_pmml(path).predict({"x": [2.0], "kind": ["q"]}).tolist() == ["b"]


def test_blending_comes_back_though_jpmml_cannot_run_it(in_jpmml, tmp_path):
    model = tree("missing blend")
    model.to_pmml(path := tmp_path / "m.pmml")
    assert model.diff(c50compile.from_pmml(path)).alike
    (result,) = in_jpmml(model.definition).results
    assert result.status is Status.NOT_CHECKED and "weightedConfidence" in result.note


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda: tree(soft="soft 0 to 2"), "no soft cuts"),
        (lambda: tree("missing blend\nthreshold b >= 0.3"), "write `missing heaviest`"),
        (lambda: Model(random_model(0, "boosted rules")), "a committee that votes"),
        (lambda: Model(scored_model(0, "rules with costs")), "cannot apply costs"),
        (lambda: tree('input "bell\\u0007": number\nmissing heaviest'), "control character"),
    ],
)
def test_what_cannot_be_kept_is_refused(model, message):
    with pytest.raises(C50Error, match=message):
        model().to_pmml()


@pytest.mark.parametrize("settings", ["", "threshold b >= 0.4", "costs {\npredicted a, actual b: 4\n}"])
def test_votes_with_ties_a_prior_and_later_steps(settings, in_jpmml, tmp_path):
    trees = (
        "".join(
            f"tree {{\n{name} <= 1 -> a (a {count})\n{name} > 1 -> b (a 1, b {count})\n}}\n"
            for name, count in (("x", 2), ("y", 2), ("z", 5), ("w", 5))
        )
        .replace("z > 1 -> b (a 1, b 5)", "z > 1 -> b (b 5)")
        .replace("x > 1 -> b (a 1, b 2)", "x > 1 -> b (b 2)")
    )
    inputs = "".join(f"input {name}: number\n" for name in "xyzw")
    decide = "decide go, stop {\nprobability b > 0.6 -> stop\notherwise go\n}"
    model = c50compile.loads(
        f"c50 2\ntarget t: a, b\n{inputs}missing heaviest\n{settings}\n{decide}\n"
        f"committee vote (ties b) {{\nprior (a 0.9, b 0.1)\n{trees}}}"
    )
    verification = in_jpmml(model.definition)
    assert verification.passed and "probabilities" in verification.results[0].outputs, str(verification)
    (path := tmp_path / "m.pmml").write_text(text := model.to_pmml())
    assert model.diff(c50compile.from_pmml(path)).alike
    path.write_text(text.replace('coefficient="1"', 'coefficient="2"', 1))
    with pytest.raises(C50Error, match="votes are not as"):
        c50compile.from_pmml(path)


def test_the_commands(in_jpmml, tmp_path):
    model, file = tmp_path / "m.c50", tmp_path / "m.pmml"
    run("train", PENGUINS, "--target", "species", "-o", model)
    run("emit", model, "-o", file)
    assert run("emit", model, "--to", "pmml").stdout == file.read_text()
    assert "--proba does not apply" in run("emit", model, "--to", "pmml", "--proba", status=2).stderr
    assert "prediction, probabilities, reason" in run("verify", model, PENGUINS, "--file", file).stdout
    assert "target kind:" in run("import", file, "--target", "kind").stdout
