"""PMML that other tools wrote, checked against JPMML; and the time and memory that a large file takes.

    python -m benchmarks.pmml FOLDER [--megabytes 50]

Every .pmml file under FOLDER is imported and run on probe rows. If a .csv of the same name holds its
tool's answers, the one other table beside it is scored too, and compared with those.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import c50compile
from c50compile.ir.schema import level_text
from c50compile.verify.formats.jpmml import JpmmlRunner, jpmml
from c50compile.verify.run import verify
from c50compile.verify.subjects import Subject

_INPUTS, _DEPTH = 30, 10


def recorded_answers(model, file):
    recorded = file.with_suffix(".csv")
    tables = [one for one in file.parent.glob("*.csv") if not one.with_suffix(".pmml").exists()]
    if not recorded.exists() or len(tables) != 1:
        return ""
    with recorded.open(newline="") as lines:
        right = [row[model.definition.schema.target.name] for row in csv.DictReader(lines)]
    ours = map(level_text, model.predict(tables[0]).tolist())
    return f"; {sum(a == b for a, b in zip(right, ours, strict=True)):,} of {len(right):,} recorded answers"


def check(folder):
    with jpmml() as running:
        for file in sorted(folder.rglob("*.pmml")):
            try:
                model = c50compile.loads(str(c50compile.from_pmml(file)))
            except c50compile.C50Error as refusal:
                print(f"{file.relative_to(folder)}: refused: {refusal}")
                continue
            (result,) = verify(model.definition, [Subject(JpmmlRunner(running), file)], library=False).results
            details = result.difference or result.note
            print(
                f"{file.relative_to(folder)}: {result.status.value} on {result.rows:,} probe rows "
                f"({', '.join(result.outputs)}){recorded_answers(model, file)}; {details}"
            )


def write_forest(path, size):
    """As converters write one: a tab for each level, and distributions at the leaves."""
    rng = random.Random(0)
    fields = "".join(f'<DataField name="x{n}" optype="continuous" dataType="float"/>' for n in range(_INPUTS))
    uses = "".join(f'<MiningField name="x{n}"/>' for n in range(_INPUTS))
    schema = f'<MiningSchema><MiningField name="y" usageType="target"/>{uses}</MiningSchema>'

    def node(predicate, depth):
        tabs = "\t" * (depth + 4)
        if depth == _DEPTH:
            counts = rng.randint(1, 50), rng.randint(0, 50)
            start = f'<Node score="{int(counts[1] > counts[0])}" recordCount="{sum(counts)}">'
            inner = "".join(
                f'{tabs}\t<ScoreDistribution value="{y}" recordCount="{counts[y]}"/>\n' for y in (0, 1)
            )
        else:
            test = f'field="x{rng.randrange(_INPUTS)}" operator="lessOrEqual" value="{rng.random():.7f}"'
            start, inner = (
                "<Node>",
                node(f"<SimplePredicate {test}/>", depth + 1) + node("<True/>", depth + 1),
            )
        return f"{tabs}{start}\n{tabs}\t{predicate}\n{inner}{tabs}</Node>\n"

    with path.open("w") as file:
        file.write(
            f'<PMML version="4.4"><Header/><DataDictionary>{fields}<DataField name="y" optype="categorical" '
            'dataType="integer"><Value value="0"/><Value value="1"/></DataField></DataDictionary>'
            f'<MiningModel functionName="classification">{schema}<Segmentation multipleModelMethod="average">'
        )
        while file.tell() < size:
            file.write(f'<Segment><True/><TreeModel functionName="classification">{schema}\n')
            file.write(f"{node('<True/>', 0)}</TreeModel></Segment>")
        file.write("</Segmentation></MiningModel></PMML>")


def time_import(megabytes):
    with tempfile.TemporaryDirectory() as folder:
        write_forest(path := Path(folder, "forest.pmml"), megabytes * 10**6)
        command = [sys.executable, "-m", "c50compile", "import", path, "-o", path.with_suffix(".c50")]
        _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
        assert status == 0
        seconds, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
        print(f"importing a forest of {megabytes} MB: {seconds:.1f} s of CPU, {peak:,.0f} MiB at the peak")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--megabytes", type=int, default=50, help="0 leaves the large file out")
    arguments = parser.parse_args()
    if arguments.folder:
        check(arguments.folder)
    if arguments.megabytes:
        time_import(arguments.megabytes)


if __name__ == "__main__":
    main()
