"""Small made-up datasets, and short ways to learn from them."""

import numpy as np

from c50compile.analysis.evaluation import evaluate
from c50compile.data.reading import read_dataset
from c50compile.data.table import Dataset, Table
from c50compile.ir.schema import Input, Kind, Target
from c50compile.ir.trees import Split
from c50compile.language.printer import condition_text
from c50compile.optimise.train import learn, options_for
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.scoring.scorer import Scorer
from tests.helpers.cli import ROOT

EXAMPLES = ROOT / "examples"
TREE_LEARNERS = ("c50", "c45", "id3", "cart", "chaid")


def example(name, target):
    return read_dataset(EXAMPLES / f"{name}.csv", target)


def fit(dataset, algorithm, **choices):
    return learn(dataset, options_for(dataset.target, algorithm=algorithm, **choices))


def training_error(dataset, algorithm, **choices):
    return evaluate(fit(dataset, algorithm, **choices), dataset).error


def dataset_of(columns, answers, classes=("a", "b"), weights=None):
    """`columns` maps each Input to its codes. Without classes it is regression."""
    codes = tuple(np.array(column, np.float64) for column in columns.values())
    table = Table(tuple(columns), codes, len(answers))
    return Dataset(table, Target("y", tuple(classes)), np.array(answers, np.float64), weights)


def number(name):
    return Input(name, Kind.NUMBER)


def category(name, size, kind=Kind.CATEGORY):
    return Input(name, kind, tuple(f"v{level:04}" for level in range(size)))


def from_counts(table, kind=Kind.CATEGORY, missing=None):
    """One column, with `table[level][class]` rows of each kind, and `missing[class]` without a value."""
    rows = [*enumerate(table), *([(np.nan, missing)] if missing else [])]
    pairs = [(level, label) for level, row in rows for label, count in enumerate(row) for _ in range(count)]
    levels, labels = zip(*pairs, strict=True)
    return dataset_of({category("x", len(table), kind): levels}, labels, "abcdefgh"[: len(table[0])])


def every_kind(seed, rows=400, classes=("a", "b", "c"), missing=0.1):
    """A column of each type, all of which bear on the target, with noise and missing values."""
    random = np.random.default_rng(seed)
    columns = {
        number("number"): random.normal(size=rows).round(3),
        Input("single", Kind.FLOAT32): random.normal(size=rows),
        Input("whole", Kind.INTEGER): random.integers(-20, 20, rows),
        category("colour", 15): random.integers(14, size=rows),
        category("grade", 5, Kind.ORDERED): random.integers(5, size=rows),
        Input("flag", Kind.BOOLEAN): random.integers(2, size=rows),
        Input("day", Kind.DATE): random.integers(19_000, 19_400, rows),
        Input("moment", Kind.TIMESTAMP): random.integers(0, 10**6, rows) * 10**6 + 16 * 10**14,
    }
    signal = sum(random.uniform(0.3, 2) * (codes > np.median(codes)) for codes in columns.values())
    signal += random.normal(scale=0.3, size=rows)
    ranks = signal.argsort().argsort()
    answers = ranks * len(classes) // rows if classes else signal
    blanked = {
        input: np.where(random.random(rows) < missing, np.nan, codes) for input, codes in columns.items()
    }
    blanked[number("nothing")] = np.full(rows, np.nan)
    return dataset_of(blanked, answers, classes)


def root_tests(model):
    root = model.body.nodes[0]
    return [condition_text(branch.condition) for branch in root.branches] if isinstance(root, Split) else []


def columns_tested(model):
    return [node.input for node in model.body.nodes if isinstance(node, Split)]


def root_table(model):
    return [model.body.counts[branch.child] for branch in model.body.nodes[0].branches]


def answers(model, table):
    return Scorer(lower(model, Outputs())).score(table).answers
