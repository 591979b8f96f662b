"""Models made by R (see models/make.R) decide as they do there."""

import csv
import shutil
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pytest

from c50compile.exchange.c50.model import read_c50_model
from c50compile.ir.conditions import Compare
from c50compile.ir.reference import Reference
from c50compile.ir.schema import Kind
from c50compile.language.files import read_model
from c50compile.language.printer import to_text
from c50compile.support.errors import C50Error, LocatedError
from c50compile.targets.c.backend import CBackend
from c50compile.targets.onnx.backend import OnnxBackend
from c50compile.targets.python.backend import PythonBackend
from c50compile.targets.sql.backend import SqlBackend
from tests.helpers.agreement import assert_agrees
from tests.helpers.cli import run

MODELS = Path(__file__).parent / "models"
FILES = sorted([*MODELS.glob("*.tree"), *MODELS.glob("*.rules")])
PARSERS = {Kind.FLOAT32: float, Kind.DATE: date.fromisoformat, Kind.TIMESTAMP: datetime.fromisoformat}

HEADER = 'id="See5/C5.0 2.07 GPL Edition 2024-01-02"\nentries="1"\n'
NAMES = "no, yes.\nx: continuous.\ncolour: red, green, blue.\n"
STUMP = """type="2" class="no" freq="5,5" att="x" forks="3" cut="42.299999"
type="0" class="no"
type="0" class="no" freq="4,1"
type="0" class="yes" freq="1,4"
"""
RULE = 'rules="1" default="no"\nconds="1" cover="5" ok="4" lift="1.5" class="yes"\n'


def cases_of(path, schema):
    with path.with_suffix(".csv").open(encoding="utf-8") as file:
        for line in csv.DictReader(file):
            row = tuple(
                PARSERS.get(i.kind, str)(line[i.name]) if line[i.name] else None for i in schema.inputs
            )
            yield row, line


def imported(folder, body, names=NAMES, header=HEADER):
    (folder / "m.names").write_text(names)
    (folder / "m.tree").write_text(header + body)
    return read_c50_model(folder / "m.tree")


def copied(name, folder):
    for path in MODELS.glob(Path(name).stem + ".*"):
        shutil.copy(path, folder)
    return folder / name


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_answers_equal_those_of_r(path):
    model = read_c50_model(path)
    for row, line in cases_of(path, model.schema):
        decision = Reference(model).predict(row)
        assert model.schema.target.classes[decision.answer] == line["answer"]
        if model.costs is None:
            expected = [float(line[f"p{n + 1}"]) for n in range(len(decision.probabilities))]
            assert decision.probabilities == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_the_command_writes_the_same_model(path, tmp_path):
    run("import", path, "-o", tmp_path / "m.c50")
    assert read_model(tmp_path / "m.c50") == read_c50_model(path)


@pytest.mark.parametrize(
    "backend", [PythonBackend(), SqlBackend(), CBackend(), OnnxBackend()], ids=lambda b: b.title
)
@pytest.mark.parametrize("name", ["see5.tree", "soft.tree", "boosted-rules.rules"])
def test_imported_models_compile(name, backend):
    model = read_c50_model(MODELS / name)
    assert_agrees(model, backend, [row for row, _ in cases_of(MODELS / name, model.schema)])


def test_names_are_spelled_as_in_the_data_frame():
    schema = read_c50_model(MODELS / "awkward.tree").schema
    assert [input.name for input in schema.inputs[:3]] == ['île, "home"', "sample: bill|mm", "depth; 深さ"]
    assert schema.target.classes == ("a:b", 'c, "d"', "e|f")
    assert schema["flipper"].kind is Kind.ORDERED


def test_a_cut_is_the_shortest_decimal(tmp_path):
    assert imported(tmp_path, STUMP).body.nodes[0].branches[0].condition == Compare("x", "<=", 42.3)


def test_the_class_of_the_root_wins_a_tie(tmp_path):
    model = imported(tmp_path, STUMP.replace('class="no" freq="5,5"', 'class="yes" freq="5,5"'))
    assert Reference(model).predict((None, None)).answer == 1


def test_a_value_in_no_set_scores_as_the_test_itself(tmp_path):
    body = 'type="3" class="no" freq="9,3" att="colour" forks="2" elts="red" elts="green"\n'
    reference = Reference(
        imported(tmp_path, body + 'type="0" class="no" freq="9,0"\ntype="0" class="yes" freq="0,3"\n')
    )
    for colour in ("blue", "N/A"):
        decision = reference.predict((1.0, colour))
        assert (decision.reason, decision.probabilities) == ("leaf_3", pytest.approx([0.75, 0.25]))


def test_values_ruled_out_above_get_no_leaf_of_their_own(tmp_path):
    body = """type="3" class="no" freq="9,5" att="colour" forks="2" elts="N/A","blue" elts="red","green"
type="0" class="no" freq="5,0"
type="3" class="yes" freq="4,5" att="colour" forks="2" elts="red" elts="green"
type="0" class="no" freq="4,0"
type="0" class="yes" freq="0,5"
"""
    model = imported(tmp_path, body)
    assert len(model.body.nodes) == 5
    assert [Reference(model).predict((None, c)).reason for c in ("blue", "green")] == ["leaf_1", "leaf_3"]


def test_soft_bounds_may_be_rounded_past_the_cut(tmp_path):
    model = imported(tmp_path, STUMP.replace('cut="42.299999"', 'cut="1.2345678" low="1.234568" high="2"'))
    assert Reference(model).predict((1.234568, None)).reason == "leaf_1"


def test_thresholds_on_the_target_name_the_classes(tmp_path):
    model = imported(
        tmp_path, 'type="0" class="30 < age <= 50" freq="1,5,1"\n', "age: 30, 50.\nage: continuous.\nx: date."
    )
    assert model.schema.target.classes == ("age <= 30", "30 < age <= 50", "age > 50")


def test_attributes_that_cannot_be_held_do_no_harm_unless_tested(tmp_path):
    names = NAMES + "at: time.\nid: label.\ntwice := x *\n 2.5.\ncase weight: continuous.\n"
    assert [input.name for input in imported(tmp_path, STUMP, names).schema.inputs] == ["x", "colour"]


def test_files_saved_on_windows_are_the_same(tmp_path):
    path = copied("costs.tree", tmp_path)
    for file in tmp_path.iterdir():
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n") + b"\r\n\r\n")
    assert read_c50_model(path) == read_c50_model(MODELS / "costs.tree")


DEFINED = "no, yes.\nnet: continuous.\nnet pay: continuous.\nday: date.\n{}\nattributes excluded: net pay.\n"


@pytest.mark.parametrize(
    ("lines", "derived", "is_exact"),
    [
        ("x := net pay - net.", 'x = "net pay" - net', True),
        ("x := net pay | gross\n * 0.5. | half", 'x = "net pay" * 0.5', True),
        ("x := -(net pay-2)/net.", 'x = -1 * ("net pay" - 2) / net', False),
        ("idle := net * 3.\nw := net * 2.\nx := w+net pay.", 'w = net * 2\nderive x = w + "net pay"', False),
    ],
)
def test_arithmetic_becomes_a_derived_input(tmp_path, caplog, lines, derived, is_exact):
    model = imported(tmp_path, STUMP, DEFINED.format(lines))
    assert f'input "net pay": float32\ninput day: date\nderive {derived}\nmissing' in to_text(model)
    assert ("rounds each step" not in "\n".join(caplog.messages)) == is_exact


def test_a_derived_input_is_cut_where_its_float32_would_be(tmp_path):
    reference = Reference(imported(tmp_path, STUMP, DEFINED.format("x := net + net pay.")))
    for net in np.linspace(0, 1e-5, 50).tolist():
        is_above = np.float32(net) + np.float32(42.299995) > np.float32(42.3)
        assert reference.predict((net, 42.299995, None)).answer == is_above


@pytest.mark.parametrize(
    "formula", ["net ^ 2", "net > 2", "day - 2020/01/02", "net - 2020-01-02", "net +", "3"]
)
def test_other_formulas_are_refused_only_where_they_are_tested(tmp_path, formula):
    with pytest.raises(C50Error, match=r'"x", which is defined by a formula that is more than'):
        imported(tmp_path, STUMP, DEFINED.format(f"x := {formula}."))
    assert not imported(tmp_path, STUMP, DEFINED.format(f"x: continuous.\nw := {formula}.")).schema.derived


def test_another_encoding_must_be_named(tmp_path):
    (tmp_path / "m.names").write_bytes(NAMES.replace("colour", "matière").encode("cp1252"))
    (tmp_path / "m.tree").write_text(HEADER + STUMP)
    assert "m.names:3: this is not utf-8" in run("import", tmp_path / "m.tree", status=2).stderr
    assert "matière" in run("import", tmp_path / "m.tree", "--encoding", "cp1252").stdout


@pytest.mark.parametrize("name", ["see5.tree", "rules.rules"])
def test_a_file_cut_off_anywhere_is_refused_with_a_line(name, tmp_path):
    path = copied(name, tmp_path)
    whole = path.read_bytes().rstrip()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(LocatedError) as refusal:
            read_c50_model(path)
        assert refusal.value.line == max(1, len(whole[:size].splitlines()))


@pytest.mark.parametrize(
    ("body", "names", "message"),
    [
        (STUMP, "no, yes.\ny: continuous.", 'm.tree:3: "x" is not an attribute'),
        (STUMP, "no, yes.\nx: a, b.", 'm.tree:3: "x" is tested as a number'),
        (STUMP, "no, yes, maybe.\nx: continuous.", "m.tree:3: there are 2 classes here, but 3"),
        (STUMP, "off, on.\nx: continuous.", 'm.tree:3: there is no class "no"'),
        (STUMP, "yes, no.\nx: continuous.", "m.tree:5: these counts do not fit the order of the classes"),
        (STUMP, "no, yes.\nx: date.", "m.tree:3: the cut is no day"),
        (STUMP, "no, yes.\nx: time.", 'm.tree:3: cannot import a test of "x", which is a time of day'),
        (
            STUMP,
            "no, yes.\ny: continuous.\nx := log(y) + 1.",
            'm.tree:3: cannot import a test of "x", which is defined',
        ),
        (STUMP, "no, yes.\nx: continous.", 'm.names:2: .*did you mean "continuous"'),
        (STUMP, "no, yes.\nx: continuous.\nx: date.", "m.names:3: .*declared twice"),
        (STUMP, "no, yes.\nx: continuous.\ny: a, b,", "m.names:3: the file ends"),
        (STUMP + STUMP, NAMES, "m.tree:7: the model is complete"),
        (STUMP.replace('"no"\n', '"no" freq="2,2"\n'), NAMES, 'm.tree:3: .*"x", which learned from N/A'),
        (STUMP.replace("4,1", "40,1"), NAMES, "m.tree:3: the branches of this test hold more"),
        (STUMP.replace("4,1", "4,nan"), NAMES, 'm.tree:5: "nan" in freq'),
        (STUMP.replace("4,1", "4,-1"), NAMES, "m.tree:5: .*from 0 to"),
        (
            'type="1" class="no" freq="1,1" att="colour" forks="3"\n',
            NAMES,
            "m.tree:3: .*2 values here, but 3",
        ),
        (RULE + 'type="1" att="colour" val="pink"\n', NAMES, 'm.tree:5: "colour" has no value "pink"'),
        (RULE + 'type="2" att="x" val="N/A"\n', NAMES, 'm.tree:5: .*"x", which learned from N/A'),
        (RULE.replace('cover="5"', 'cover="1e38"'), NAMES, "m.tree:4: .*from 0 to 1e"),
        (STUMP.replace("5,5", "5,1e38"), NAMES, "m.tree:3: .*from 0 to 1e"),
        (RULE.replace('ok="4"', 'ok="6"'), NAMES, "m.tree:4: ok must lie"),
    ],
)
def test_what_does_not_match_is_refused(body, names, message, tmp_path):
    with pytest.raises(LocatedError, match=message):
        imported(tmp_path, body, names)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "costs.tree:2: .*costs.costs is not"),
        ("", "gives none"),
        ("Adelie, Gentoo: 1e38", "costs.costs:1: .*from 0 to 1e"),
        ("Adelie, Gento: 2", "costs.costs:1: .*Gentoo"),
    ],
)
def test_a_tree_needs_its_costs(content, message, tmp_path):
    path = copied("costs.tree", tmp_path)
    path.with_suffix(".costs").unlink()
    if content is not None:
        path.with_suffix(".costs").write_text(content)
    with pytest.raises(LocatedError, match=message):
        read_c50_model(path)


def test_costs_are_not_used_unless_the_model_was_trained_with_them(tmp_path):
    (tmp_path / "m.costs").write_text("no, yes: 50\n")
    assert imported(tmp_path, STUMP).costs is None


def test_the_names_file_is_needed_and_never_overwritten(tmp_path):
    path = copied("tree.tree", tmp_path)
    assert "is an input" in run("import", path, "-o", path.with_suffix(".names"), status=2).stderr
    path.with_suffix(".names").unlink()
    with pytest.raises(C50Error, match=r"without tree\.names"):
        read_c50_model(path)


def test_a_deep_tree_needs_no_recursion(tmp_path):
    test = 'type="2" class="no" freq="{},1" att="x" forks="3" cut="{}"\n'
    test += 'type="0" class="no"\ntype="0" class="no" freq="1,0"\n'
    model = imported(
        tmp_path, "".join(test.format(3000 - n, n) for n in range(3000)) + 'type="0" class="yes" freq="0,1"\n'
    )
    assert Reference(model).predict((1e6, None)).reason == "leaf_3001"


def test_the_target_can_be_renamed(tmp_path):
    (tmp_path / "m.names").write_text(NAMES)
    (tmp_path / "m.tree").write_text(HEADER + STUMP)
    assert "target churned: no, yes\n" in run("import", tmp_path / "m.tree", "--target", "churned").stdout
    assert 'an input is named "x"' in run("import", tmp_path / "m.tree", "--target", "x", status=2).stderr


def test_the_name_that_r_gives_every_target_is_pointed_out():
    assert "name yours with --target" in run("import", FILES[0]).stderr
    assert "--target" not in run("import", FILES[0], "--target", "churned").stderr


def test_a_saved_r_object_gets_the_steps_to_take():
    assert "writeLines(fit$tree" in run("import", "fit.RData", status=2).stderr
