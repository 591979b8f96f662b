"""Wherever a URL is typed by mistake, its password is not printed."""

import functools
import traceback

import click
import pytest

import c50compile
from c50compile.api.signatures import SIGNATURES
from c50compile.cli.main import SUMMARIES, main
from tests.helpers.cli import PENGUINS, run

PASSWORD = "hunter2" * 9  # So long that a message which shortens the URL loses the @ after it.
URL = f"postgresql://ann:{PASSWORD}@localhost/shop"
NOT_MISTAKES = {"connect", "output"}


def mistakes(name, model):
    command = main.get_command(click.Context(main), name)
    places = [p.name for p in command.params if isinstance(p, click.Argument)]
    right = [PENGUINS if place == "data" else model for place in places]
    more = {"emit": ["--to", "sql"], "verify": ["--to", "python"]}.get(name, [])
    more += ["--target", "species"] * ("data" in places and "model_file" not in places and name != "diff")
    yield [*right, URL, *more]
    for at in range(len(right)):
        yield [*right[:at], URL, *right[at + 1 :], *more]
    for option in command.params:
        if isinstance(option, click.Option) and not option.is_flag and option.name not in NOT_MISTAKES:
            yield [*right, *more, option.opts[0], URL]


@pytest.mark.parametrize("name", [name for name in SUMMARIES if name not in ("warm", "build")])
def test_a_password_is_never_printed(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("train", PENGUINS, "--target", "species", "-o", "m.c50")
    leaks = [words for words in mistakes(name, "m.c50") if "hunter2" in run(name, *words, status=None).output]
    assert not leaks


def test_nor_in_place_of_a_command():
    assert "ann:***@" in run(URL, status=2).stderr


@pytest.mark.parametrize("name", ["Train", "Evaluate", "Verify"])
def test_nor_raised_in_python(name):
    train = functools.partial(c50compile.train, PENGUINS, "species")
    call = train if name == "Train" else functools.partial(getattr(train(), name.lower()), PENGUINS)
    for keyword in SIGNATURES[name].keys() - NOT_MISTAKES:
        with pytest.raises(c50compile.C50Error) as refusal:
            call(**{keyword: URL})
        assert "hunter2" not in "".join(traceback.format_exception(refusal.value)), keyword


def test_nor_in_any_other_error():
    assert str(c50compile.C50Error(f"cannot use {URL}")) == "cannot use postgresql://ann:***@localhost/shop"
