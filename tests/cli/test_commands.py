import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from c50compile.api.signatures import SIGNATURES
from c50compile.cli.main import SUMMARIES
from c50compile.support import files
from c50compile.targets.c.toolchains import CORES
from tests.helpers.cli import PENGUINS, run

TRAIN = ("train", PENGUINS, "--target", "species")


@pytest.fixture
def model(tmp_path):
    run(*TRAIN, "-o", tmp_path / "m.c50")
    return tmp_path / "m.c50"


@pytest.mark.parametrize("name", SUMMARIES)
def test_every_command_has_help(name):
    assert f"Usage: c50compile {name}" in run(name, "--help").stdout


@pytest.mark.parametrize("options", [[], ["--rules", "--proba", "--reason"], ["--trials", "5", "--proba"]])
def test_build_writes_every_file_and_proves_them(tmp_path, options):
    printed = run("build", *TRAIN[1:], "-o", tmp_path / "out", *options).stdout
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {"report.html", *(f"model.{end}" for end in ("c50", "py", "sql", "c", "h", "onnx"))}
    assert printed.count(" agrees ") == 6
    assert "344 data rows" in printed


def test_build_passes_on_the_warnings_of_targets(tmp_path):
    (tmp_path / "d.csv").write_text("x,X,y\n" + "1,1,a\n1,2,b\n2,1,b\n2,2,b\n" * 9)
    assert "X_1" in run("build", tmp_path / "d.csv", "--target", "y", "-o", tmp_path / "out").stderr


def test_build_refuses_a_column_named_as_an_output_before_it_trains(tmp_path):
    (tmp_path / "d.csv").write_text("label,y\n" + "1,a\n2,b\n" * 9)
    refusal = run("build", tmp_path / "d.csv", "--target", "y", "-o", tmp_path / "out", status=2).stderr
    assert "--prefix" in refusal
    assert "learned" not in refusal


def test_the_cores_that_help_lists_are_the_real_ones():
    assert SIGNATURES["ToC"]["cpu"].choices == tuple(CORES)


def test_help_lists_the_common_options_first():
    text = run("train", "--help").stdout
    places = [text.index(part) for part in ("--target", "--rules", "Pruning:", "--alpha")]
    assert places == sorted(places)


def test_training_is_repeatable_and_keeps_messages_off_standard_output(model):
    result = run(*TRAIN, "--cv", 5)
    assert result.stdout == model.read_text()
    assert "5-fold cross-validation" in result.stderr


def test_evaluate_counts_what_predict_gives(model):
    predicted = run("predict", model, PENGUINS, "--keep", "species").stdout.splitlines()[1:]
    wrong = sum(len(set(line.split(","))) > 1 for line in predicted)
    figures = json.loads(run("evaluate", model, PENGUINS, "--json").stdout)
    assert 0 < figures["error"] == wrong / 344
    assert [sum(line) for line in figures["confusion"]] == [152, 68, 124]


def test_evaluate_by_hand(tmp_path):
    (tmp_path / "m.c50").write_text(
        "c50 1\ntarget y: a, b\ninput x: number\nrules first {\nx > 1 -> b\notherwise a\n}"
    )
    (tmp_path / "d.csv").write_text("x,y\n0,a\n0,a\n0,b\n2,b\n2,new\n")
    figures = json.loads(run("evaluate", tmp_path / "m.c50", tmp_path / "d.csv", "--json").stdout)
    assert figures["error"] == 0.4
    expected = {"label": "a", "rows": 2, "precision": 2 / 3, "recall": 1, "f1": 0.8, "brier": 0.2}
    assert figures["classes"][0].items() >= expected.items()
    assert figures["classes"][2]["precision"] is None


def test_evaluate_regression(tmp_path):
    (tmp_path / "m.c50").write_text(
        "c50 1\ntarget y: number\ninput x: number\nrules first {\nx > 1 -> 9\notherwise 1\n}"
    )
    (tmp_path / "d.csv").write_text("x,y\n0,4\n2,5\n")
    figures = json.loads(run("evaluate", tmp_path / "m.c50", tmp_path / "d.csv", "--json").stdout)
    assert (figures["error"], figures["mean_absolute_error"]) == (12.5**0.5, 3.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("emit", "MODEL"), "say which target"),
        (("emit", "MODEL", "--to", "python", "--dialect", "sqlite"), "--dialect does not apply to python"),
        (("emit", "MODEL", "--to", "python", "-o", "MODEL"), "is an input of this command"),
        (("emit", "nowhere.c50", "--to", "sql"), "nowhere.c50"),
        (("verify", "MODEL", "--file", "MODEL"), "cannot tell from its name"),
        (("verify", "MODEL", "--table", "t"), "--connect"),
        ((*TRAIN, "--cpu", "cortex-m4"), "--flash-budget"),
        ((*TRAIN, "-o", "."), "is a folder"),
        ((*TRAIN, "--seed", "3"), "--seed deals the folds of --cv"),
        (("emit", "MODEL", "--to", "c", "-o", "."), "name what to write"),
        (("show", "MODEL", "-o", "tree.png"), "show cannot write .png"),
        (("refit", "MODEL", PENGUINS, "--grow", "--algorithm", "prism"), "prism learns rules"),
        (("trian",), 'did you mean "train"'),
    ],
)
def test_mistakes_get_one_line(model, arguments, message, monkeypatch):
    monkeypatch.chdir(model.parent)
    before = model.read_bytes()
    result = run(*(model if part == "MODEL" else part for part in arguments), status=2)
    assert message in result.stderr.splitlines()[-1]
    assert not result.stdout
    assert model.read_bytes() == before


@pytest.mark.parametrize("command", [["show"], ["emit", "--to", "c"], ["predict", PENGUINS]])
def test_a_dash_is_standard_output(model, command, monkeypatch):
    monkeypatch.chdir(model.parent)
    name, *rest = command
    assert run(name, model, *rest, "-o", "-").stdout == run(name, model, *rest).stdout
    assert list(model.parent.iterdir()) == [model]


def test_emit_tells_what_it_wrote(model, tmp_path):
    told = run("emit", model, "-o", tmp_path / "m.c").stderr
    written = json.loads(run("emit", model, "-o", tmp_path / "m.c", "--json").stdout)
    assert written["files"] == [str(tmp_path / "m.c"), str(tmp_path / "m.h")]
    assert written["bytes"] == {str(file): file.stat().st_size for file in tmp_path.glob("m.[ch]")}
    assert f"{written['flash']:,} bytes of flash" in told and f"{written['stack']:,} of stack" in told
    assert "flash" not in json.loads(run("emit", model, "-o", tmp_path / "m.sql", "--json").stdout)


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_c_goes_into_a_pipe_as_one_file(model):
    os.mkfifo(pipe := model.with_name("pipe"))
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        run("emit", model, "--to", "c", "-o", pipe)
        assert reader.read() == run("emit", model, "--to", "c").stdout
    assert set(model.parent.iterdir()) == {model, pipe}


@pytest.mark.parametrize(
    ("command", "status"), [(["diff", "m.c50", "other.c50"], 1), (["predict", "m.c50", PENGUINS], 0)]
)
def test_a_reader_that_has_had_enough_does_not_change_the_status(model, command, status):
    run(*TRAIN, "--max-leaves", 2, "-o", model.with_name("other.c50"))
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as unread:
        arguments = [sys.executable, "-m", "c50compile", *command]
        done = subprocess.run(arguments, cwd=model.parent, stdout=unread, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "pipe" in done.stderr) == (status, False)


@pytest.mark.parametrize("suffix", [".hpp", ".H"])
def test_any_name_of_a_header_gets_one(model, suffix):
    run("emit", model, "-o", header := model.with_suffix(suffix))
    assert set(model.parent.iterdir()) == {model, header}
    assert " agrees " in run("verify", model, "--file", header).stdout


def test_the_names_file_of_a_table_is_an_input_too(tmp_path):
    (names := tmp_path / "x.names").write_text("a, b.\nx: continuous.\n")
    (tmp_path / "x.data").write_text("1,a\n2,b\n")
    assert "is an input" in run("train", tmp_path / "x.data", "-o", names, status=2).stderr


def test_no_message_lets_a_table_steer_the_terminal(tmp_path):
    (tmp_path / "d.csv").write_text("x,y\n" + "1,\x1b]0;title\x07\n2,b\n" * 3)
    message = run("train", tmp_path / "d.csv", "--target", "y", "--class-weights", "q:1", status=2).stderr
    assert "title" in message
    assert message.replace("\n", "").isprintable()


def test_evaluate_does_not_overflow(tmp_path):
    (tmp_path / "m.c50").write_text("c50 1\ntarget y: number\ninput x: number\ntree {\nalways -> 0\n}")
    (tmp_path / "d.csv").write_text("x,y\n0,1e300\n2,-1e300\n")
    figures = json.loads(run("evaluate", tmp_path / "m.c50", tmp_path / "d.csv", "--json").stdout)
    assert (figures["error"], figures["r_squared"]) == pytest.approx((1e300, 0))


def test_a_full_disk_harms_no_earlier_file(tmp_path, monkeypatch):
    run("build", *TRAIN[1:], "-o", tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    syncs = iter(range(3, -1, -1))

    def fill_up(_descriptor):
        if not next(syncs):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(files.os, "fsync", fill_up)
    assert "No space left" in run("build", *TRAIN[1:], "--rules", "-o", tmp_path, status=2).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_command_under_nohup_outlives_its_terminal():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    run(*TRAIN)
    assert signal.signal(signal.SIGHUP, before) == signal.SIG_IGN


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_stopping_a_training_leaves_nothing_behind(tmp_path, stop):
    # Learnable but noisy, so that the trials would take minutes.
    cells = np.random.default_rng(0).integers(9, size=(200_000, 9))
    cells[:, -1] = cells.sum(axis=1) // 8
    np.savetxt(tmp_path / "noise.csv", cells, "%d", ",", header="a,b,c,d,e,f,g,h,y", comments="")
    arguments = [
        "train",
        "noise.csv",
        "--target",
        "y",
        "--trials",
        "500",
        "--no-early-stopping",
        "-o",
        "m.c50",
    ]
    talkative = (
        "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL); "
        "from c50compile.cli import console, main; "
        "console._SECONDS_BEFORE_BAR = console._SECONDS_BEFORE_LINE = 0; main.main()"
    )
    command = [sys.executable, "-c", talkative, *arguments]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.endswith("%\n") for line in process.stderr)
        process.send_signal(getattr(signal, stop))
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert [path.name for path in tmp_path.iterdir()] == ["noise.csv"]
