"""The CPU time of loading a model, beside that of another installation.

python -m benchmarks.loading DATA_FOLDER OTHER_PYTHON

Every load is in a new process. The models are written in format 1, so that release 0.2 reads them too.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from sklearn.ensemble import RandomForestRegressor

import c50compile
from benchmarks.common import load, print_table
from benchmarks.editing import written_rules
from c50compile.ir.size import headline

# It prints the time of the whole process up to the loaded model, and then that of loading again.
_LOAD = """
import sys, time, c50compile
c50compile.load(sys.argv[1]); first = time.process_time()
start = time.process_time(); model = c50compile.load(sys.argv[1])
print(first, time.process_time() - start)
"""
_REPEATS = 3


def with_leaves(model: c50compile.Model, leaves: int) -> str:
    """A committee of as many copies of this tree as it takes."""
    header, keyword, tree = str(model).partition("\ntree")
    return f"{header}\ncommittee vote {{{(keyword + tree) * round(leaves / tree.count('->'))}}}\n"


def model_texts(data: str) -> dict[str, str]:
    def learned(name: str, **options: object) -> c50compile.Model:
        frame = load(data, name)
        return c50compile.train(frame, frame.columns[-1], **options)

    letter, concrete = learned("letter"), load(data, "concrete")
    forest = RandomForestRegressor(15, random_state=0).fit(concrete.iloc[:, :-1], concrete.iloc[:, -1])
    return {
        "penguins": str(learned("penguins")),
        "letter": with_leaves(letter, 9_000),
        "letter, large": with_leaves(letter, 114_000),
        "letter, boosted": str(learned("letter", trials=10)),
        "adult, with sets of levels": with_leaves(learned("adult"), 9_000),
        "forest, whose tests seldom repeat": str(c50compile.from_sklearn(forest)),
        "written rules": written_rules(3000),
    }


def in_format_1(text: str) -> str:
    return re.sub(r"(?m)^ *(prior \(|event ).*\n", "", text).replace("c50 2", "c50 1", 1)


def seconds(python: str, path: Path) -> list[float]:
    command = [python, "-c", _LOAD, path]
    # An installed package has its bytecode compiled.
    environment = os.environ | {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(path.parent / "bytecode"),
    }
    runs = [
        subprocess.check_output(command, cwd=path.parent, env=environment).split() for _ in range(_REPEATS)
    ]
    return [min(map(float, times)) for times in zip(*runs, strict=True)]


def measure(paths: list[Path], other_python: str) -> None:
    rows = []
    for path in paths:
        size = headline(c50compile.load(path).definition)
        (first, again), (other_first, other_again) = (
            seconds(one, path) for one in (sys.executable, other_python)
        )
        rows.append((path.stem, size, first, other_first, again, other_again, again / other_again))
    columns = ("model", "size", "with start-up", "other", "load alone", "other", "ratio")
    print_table(columns, rows, "Loading, in seconds of CPU")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        files = {Path(scratch, f"{name}.c50"): text for name, text in model_texts(sys.argv[1]).items()}
        for file, text in files.items():
            file.write_text(in_format_1(text), encoding="utf-8")
        measure(list(files), sys.argv[2])
