"""A table is checked a batch at a time."""

import pytest

import c50compile
from c50compile.targets.python.backend import PythonBackend
from c50compile.verify import batches
from c50compile.verify.run import verify
from c50compile.verify.subjects import Subject

MODEL = c50compile.loads("""c50 1
target y: a, b
input x: number
tree {
  x <= 1.5 -> a (a 9, b 1)
  x > 1.5 -> b (b 4)
}
""")


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_CELLS", 40)


def test_every_batch_goes_to_every_target_though_the_rows_are_read_once():
    result = verify(MODEL.definition, [PythonBackend()], ((n / 7,) for n in range(35)))
    assert result.passed
    assert result.data_rows == 35
    assert [target.rows for target in result.results] == [35 + result.probe_rows] * 2


def test_a_difference_in_a_later_batch_is_found_and_numbered(tmp_path):
    file = tmp_path / "m.py"
    file.write_text(
        MODEL.to_python()
        + "\n_right = predict_values\n"
        + "def predict_values(values): return 'a' if values[0] in (23, 31) else _right(values)\n"
        + "def predict(row): return predict_values([row['x']])\n"
    )
    rows = [(float(n),) for n in range(1, 36)]
    (result,) = verify(MODEL.definition, [Subject(PythonBackend(), file)], rows, library=False).results
    assert result.differing_rows == 2
    assert (result.difference.where, result.difference.row) == ("data row 23", {"x": 23.0})
