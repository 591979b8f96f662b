"""Each step of a model, with one small fault in it, in every engine that `verify` runs.

The code is emitted from the faulty model, and then checked against the right one.
"""

from dataclasses import replace
from importlib.util import find_spec
from typing import NamedTuple

import pytest

import c50compile
from c50compile.engines.registry import opened
from c50compile.exchange.exporting import exported
from c50compile.ir.factors import has_factors
from c50compile.plan.lower import available_outputs, lower
from c50compile.support.files import write_files
from c50compile.targets.registry import backends
from c50compile.targets.sql.dialects import DIALECTS
from c50compile.verify.formats.jpmml import JpmmlRunner, jpmml
from c50compile.verify.run import verify
from c50compile.verify.subjects import Subject
from tests.helpers.engines import require

INPUTS = "input debt: number\ninput income: number\ninput home: category own, rent\nmissing heaviest\n"
TWO, THREE, NUMBER = (
    f"c50 2\ntarget y{end}\n{INPUTS}" for end in (": bad, good\nevent bad", ": a, b, c", ": number")
)


def tree(input, low, high, details=""):
    return f"tree {details}{{\n{input} <= 5.5 -> {low}\n{input} > 5.5 -> {high}\n}}\n"


def summed(header, kind, start, one, two):
    terms = (
        tree("debt", f"{one} (cover 7)", "-1 (cover 3)"),
        tree("income", f"{two} (cover 2)", "1 (cover 8)"),
    )
    return f"{header}sum {kind} {{\nstart {start}\n{''.join(terms)}}}\n"


BANDS = (
    "decide approve, refer {\nhome = own -> approve\nprobability bad >= 0.25 -> refer\notherwise approve\n}\n"
)
DECIDED = f"""{TWO}derive ratio = debt / income
{BANDS}tree {{
  ratio <= 0.3 or ratio is missing -> good (bad 10, good 90)
  ratio > 0.3 {{
    income <= 900 -> bad (bad 60, good 40)
    income > 900 -> good (bad 50, good 150)
  }}
}}
"""
CARD = summed(TWO, "points (base 600, odds 50, double 20)", 500, 7, -7)
LOGISTIC = summed(TWO + BANDS, "logistic", 0.6, 0.25, -0.5)
BY_CLASS = tree("debt", "0.5 (cover 7)", "-1 (cover 3)", "(class a) ")
BY_CLASS += tree("income", "0.25 (cover 2)", "0.375 (cover 8)", "(class c) ")
SOFTMAX = f"{THREE}sum softmax {{\nstart (a 0.1, b -0.2)\n{BY_CLASS}}}\n"
MEMBERS = tree("debt", "a (a 7, b 2)", "b (b 4, c 3)") + tree("income", "c (a 1, c 5)", "b (a 3, b 4)")
VOTE = f"{THREE}committee vote {{\nprior (a 0.3, b 0.1, c 0.1)\n{MEMBERS}}}\n"
AVERAGE = f"{THREE}committee average {{\n{MEMBERS}}}\n"
TERMS = tree("debt", "2.5 (cover 7)", "4 (cover 3)") + tree("income", "1 (cover 2)", "3 (cover 8)")
MEAN = f"{NUMBER}committee average {{\n{TERMS}}}\n"


class Fault(NamedTuple):
    text: str
    right: str
    wrong: str
    outputs: set[str]  # It shows in one of these first.

    @property
    def models(self):
        assert self.text.count(self.right) == 1
        return c50compile.loads(self.text), c50compile.loads(self.text.replace(self.right, self.wrong))


SCORE = {"prediction", "probabilities"}
FAULTS = {
    "a formula's rounding": Fault(DECIDED, "debt / income", "debt * (1 / income)", SCORE),
    "a decision's test": Fault(DECIDED, "home = own", "home = own or home is missing", {"decision"}),
    "a band's edge at a leaf": Fault(DECIDED, ">= 0.25", "> 0.25", {"decision"}),
    "a band of a sum": Fault(LOGISTIC, ">= 0.25", ">= 0.36", {"decision"}),
    "a stated way for missing values": Fault(DECIDED, " or ratio is missing", "", SCORE),
    "the heaviest branch": Fault(MEAN, "2.5 (cover 7)", "2.5 (cover 2)", SCORE),
    "a tree's factor": Fault(
        DECIDED, "missing heaviest", "factor income (code R1)\nmissing heaviest", {"factors"}
    ),
    "a scorecard's factor": Fault(
        CARD, "missing heaviest", "factor debt (code R1)\nmissing heaviest", {"factors"}
    ),
    "a scorecard's points": Fault(CARD, "-> 7 ", "-> 8 ", {"score"}),
    "a scorecard's scale": Fault(CARD, "odds 50", "odds 50.01", SCORE),
    "a plain sum": Fault(summed(NUMBER, "", 3, 0.25, 2), "0.25", "0.2501", SCORE),
    "the exp link": Fault(summed(NUMBER, "exp", 3, 0.25, 2), "sum exp", "sum", SCORE),
    "a number's logistic link": Fault(summed(NUMBER, "logistic", -9, 0.25, 2), "logistic", "exp", SCORE),
    "a logistic sum's start": Fault(LOGISTIC, "start 0.6", "start 0.6001", SCORE),
    "a softmax tree's class": Fault(SOFTMAX, "(class c)", "(class b)", SCORE),
    "a vote": Fault(VOTE, "a 7, b 2", "a 7, b 2.01", SCORE),
    "a committee's prior": Fault(VOTE, "a 0.3", "a 0.301", SCORE),
    "an average taken as a vote": Fault(AVERAGE, "average", "vote", SCORE),
    "an average": Fault(AVERAGE, "b 4, c 3", "b 4, c 3.01", SCORE),
    "a mean": Fault(MEAN, "-> 4 ", "-> 4.001 ", SCORE),
}
NOT_IN_PMML = ("a tree's factor", "a vote", "a committee's prior", "an average taken as a vote")
TARGETS = [
    ("python", {}),
    ("sql", {"dialect": "duckdb"}),
    ("sql", {"dialect": "sqlite"}),
    ("c", {"cflags": "-O0"}),
    ("c", {"cflags": "-O0", "optimize": "size"}),
    ("c", {"cflags": "-O0", "optimize": "speed"}),
    ("onnx", {}),
]


def every_output(model):
    available = available_outputs(model.definition)
    return {"proba": available.probabilities, "factors": 2 if has_factors(model.definition) else None}


def assert_caught(fault, model, subjects):
    """A result with no row to show would be code that did not run."""
    results = verify(model.definition, subjects, library=False).results
    assert len(results) == len(subjects)
    for result in results:
        assert result.difference and result.difference.output in fault.outputs, result


@pytest.mark.parametrize("name", FAULTS)
def test_in_every_target(name, tmp_path):
    (model, faulty), subjects = FAULTS[name].models, []
    outputs = replace(available_outputs(model.definition), factors=2 * has_factors(model.definition))
    plan = lower(faulty.definition, outputs)
    for number, (target, options) in enumerate(TARGETS):
        (backend,) = backends([target], **options)
        files = backend.emit(plan, f"m{number}{backend.suffix}")
        write_files({tmp_path / file: content for file, content in files.items()})
        subjects.append(Subject(backend, tmp_path / next(iter(files))))
    assert_caught(FAULTS[name], model, subjects)


@pytest.fixture(scope="module")
def java():
    require(find_spec("jpmml_evaluator"), "jpmml-evaluator")
    with jpmml() as running:
        yield running


@pytest.mark.parametrize("name", [name for name in FAULTS if name not in NOT_IN_PMML])
def test_in_pmml(name, java, tmp_path):
    model, faulty = FAULTS[name].models
    write_files({(file := tmp_path / "m.pmml"): exported(faulty.definition, "pmml")})
    assert_caught(FAULTS[name], model, [Subject(JpmmlRunner(java), file)])


@pytest.mark.parametrize("name", FAULTS)
def test_in_the_self_test_query(name):
    mark, (model, faulty) = "-- The SQL under test.\n", FAULTS[name].models
    right, wrong = (
        one.to_sql(dialect="sqlite", self_test=True, **every_output(model)) for one in (model, faulty)
    )
    with opened(DIALECTS["sqlite"]) as engine:
        assert not engine.query(right).rows
        assert engine.query(right.partition(mark)[0] + mark + wrong.partition(mark)[2]).rows
