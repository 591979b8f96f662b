import re
from dataclasses import replace

from c50compile.engines.registry import opened
from c50compile.ir.reference import Reference
from c50compile.ir.schema import Schema
from c50compile.language.parser import parse
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.targets.sql.backend import SqlBackend
from c50compile.targets.sql.dialects import DIALECTS
from c50compile.verify.run import verify
from tests.helpers.random_models import random_model

# The other kinds of random model add little to these that depends on the dialect.
DISTINCT_KINDS = (
    *("soft tree", "costs", "hand-written tree", "c50 rules", "policy"),
    *("boosted trees", "boosted rules", "forest", "regression tree", "regression forest"),
)
PENGUINS = parse("""c50 1
target species: Adelie, Chinstrap, Gentoo
input island: category Biscoe, Dream, Torgersen
input bill: number
input "flipper length": number
missing blend
tree {
  "flipper length" <= 206 {
    bill <= 43.35 -> Adelie (Adelie 145, Chinstrap 5)
    bill > 43.35 -> Chinstrap (Adelie 4, Chinstrap 58)
  }
  "flipper length" > 206 {
    island = Biscoe -> Gentoo (Gentoo 122)
    island in {Dream, Torgersen} -> Chinstrap (Adelie 2, Chinstrap 5)
  }
}
""")


def sql(model, dialect=None, proba=False, reason=False, prefix="", **options):
    return SqlBackend(dialect, **options).text(lower(model, Outputs(proba, reason, prefix), "f00d"))


def engine(dialect, url=None):
    return opened(DIALECTS[dialect], url)


def label(model, row):
    return model.schema.target.classes[Reference(model).predict(row).answer]


def assert_passes(model, subject, rows=(), probes=200):
    verification = verify(model, [subject], rows, library=False, most_probes=probes)
    assert verification.passed, str(verification)


def random_models(kind, count):
    """Without the very long name, which MySQL cannot give a column."""
    models = (random_model(seed, kind) for seed in range(10 * count))
    return [model for model in models if all(len(input.name) <= 64 for input in model.schema.inputs)][:count]


def with_classes(model, classes):
    return replace(model, schema=Schema(replace(model.schema.target, classes=classes), model.schema.inputs))


def renaming(model, dialect):
    """For `column`: other names for the inputs that no column in this engine could be named after."""
    forbidden = DIALECTS[dialect].names.forbidden or "\0"
    return {x.name: f"column_{at}" for at, x in enumerate(model.schema.given) if re.search(forbidden, x.name)}


def backend_for(model, dialect):
    return SqlBackend(dialect, column=renaming(model, dialect))
