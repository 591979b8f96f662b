import numpy as np
import pytest

from c50compile.data.table import Dataset, Table
from c50compile.language.parser import parse
from c50compile.verify.probes import probe_rows

LOANS = """c50 1
target decision: approve, decline
input income: number
input home: category own, rent, boat
input unused: number

rules first {
  no_home: home is missing and income < 5 -> decline
  otherwise tree (smoothing none, ties approve) {
    income <= 30 {
      home in {own, boat} {
        income <= 10 -> decline (approve 1, decline 9)
        income > 10 -> approve (approve 8, decline 2)
      }
      home = rent -> decline (decline 20)
    }
    income > 30 -> approve (approve 57, decline 3)
  }
}
"""
ROWS = """income,home,unused,decision
2,,0,decline
20,own,0,approve
20,own,0,decline
50,rent,0,approve
,rent,0,decline
20,castle,0,decline
"""


@pytest.fixture
def loans(tmp_path):
    """A model file and a table for it."""
    (tmp_path / "m.c50").write_text(LOANS)
    (tmp_path / "d.csv").write_text(ROWS)
    return tmp_path / "m.c50", tmp_path / "d.csv"


@pytest.fixture
def loans_model():
    return parse(LOANS)


@pytest.fixture
def probed():
    """Makes some of a model's probe rows, and a dataset of them with random answers."""

    def make(model):
        rows = probe_rows(model)
        rows = rows[:: len(rows) // 40 + 1]
        answers = np.random.default_rng(0).integers(len(model.schema.target.classes) or 9, size=len(rows))
        return rows, Dataset(Table.from_rows(model.schema.inputs, rows), model.schema.target, answers * 1.0)

    return make
