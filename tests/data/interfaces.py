"""Training and scoring a file through the command line and through Python, which must agree."""

import re

import pytest

import c50compile
from c50compile.data.options import ReadOptions
from c50compile.data.reading import read_dataset
from c50compile.support.errors import C50Error
from tests.helpers.cli import run

AMOUNT = """\
c50 2
target y: low, high
input amount: number
tree {
  amount <= 100 or amount is missing -> low
  amount > 100 -> high
}
"""


def _flags(options):
    return [word for name, value in options.items() for word in ("--" + name.replace("_", "-"), value)]


def _model_beside(path):
    (model := path.with_name("amount.c50")).write_text(AMOUNT)
    return model


def learned_rows(path, target="y", **options):
    """The rows that are learned from, each with its answer."""
    run("train", path, "--target", target, *_flags(options), "-o", model := path.with_name("model.c50"))
    assert c50compile.load(model) == c50compile.train(path, target=target, **options)
    dataset = read_dataset(path, target, ReadOptions(**options))
    classes = dataset.target.classes
    answers = [classes[int(answer)] for answer in dataset.answers]
    return [(*row, answer) for row, answer in zip(dataset.table.rows(), answers, strict=True)]


def predictions(path, **options):
    """Those of the model `AMOUNT`, and the notices."""
    result = run("predict", model := _model_beside(path), path, *_flags(options))
    answers = result.stdout.split()[1:]
    assert list(c50compile.load(model).predict(path, **options)) == answers
    return answers, result.stderr


def training_error(path, target="y", **options):
    with pytest.raises(C50Error) as raised:
        c50compile.train(path, target=target, **options)
    return _same(raised.value, run("train", path, "--target", target, *_flags(options), status=2))


def scoring_error(path, **options):
    with pytest.raises(C50Error) as raised:
        c50compile.load(model := _model_beside(path)).predict(path, **options)
    return _same(raised.value, run("predict", model, path, *_flags(options), status=2))


def _same(error, result):
    """The command's message. Python's is the same as far as the advice, where options are spelled."""
    assert re.split("; |_|sheet|totals", str(error))[0].split(" does not apply")[-1] in result.stderr
    return result.stderr
