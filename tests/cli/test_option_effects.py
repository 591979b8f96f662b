"""An option has an effect, or is refused. Every option of every command has a row here.

A row is a command line in which the option under test stands in square brackets. The command is run with
and without that part. In place of a command's name, a row may name a family of commands.
"""

import functools
import hashlib
import re
import shlex
import shutil

import click
import pytest

import c50compile
from c50compile.cli import console
from c50compile.cli.main import SUMMARIES, main
from c50compile.learn.workers import Workers
from c50compile.verify import run as verifying
from tests.cli.option_inputs import write_inputs
from tests.helpers.cli import run

# The word after a family's name is the table, and takes the place of {}.
TYPERS = (
    "train {} --target y",
    "build {} --target y -o out",
    "compare {} --target y --cv 2 --algorithm c50",
    "rank {} --target y",
    "bin {} --target y",
)
MEASURERS = (
    "evaluate hand.c50 {}",
    "show hand.c50 {} --rules",
    "report hand.c50 {}",
    "refit hand.c50 {}",
)
SCORERS = (
    "predict hand.c50 {}",
    "explain hand.c50 {}",
    "monitor counted.c50 {} --json",
    "diff hand.c50 idle.c50 {}",
    "verify hand.c50 {} --to sql --dialect sqlite --probes 9",
)
TRAINERS = (*TYPERS[:2], "compare {} --target y --cv 2")
FAMILIES = {
    "READERS": (*TYPERS, *MEASURERS, *SCORERS),
    "TYPERS": TYPERS,
    "MEASURERS": MEASURERS,
    "SCORERS": SCORERS,
    "TRAINERS": TRAINERS,
    "GROWERS": (*TRAINERS, "refit stump.c50 {} --grow"),
    "COUNTERS": (
        "evaluate hand.c50 {}",
        "report hand.c50 {}",
        "refit hand.c50 {}",
        "monitor counted.c50 {}",
        "diff hand.c50 idle.c50 {}",
    ),
    "COMPILERS": ("emit {}", "verify {} --probes 9"),
}

EFFECTS = """
READERS cp1252.csv [--encoding cp1252]
READERS tilde.csv [--separator '~']
READERS decimal.csv [--decimal ,]
READERS dates.csv [--date-order dmy]
READERS na.csv [--na lost]
READERS t.xlsx [--sheet Two]
READERS headers.csv [--header-row 5]
TYPERS totals.csv [--totals keep]
MEASURERS totals.csv [--totals keep]

TYPERS '' [--query 'SELECT * FROM t'] --connect sqlite:///t.db
TYPERS '' --query 'SELECT * FROM t' [--connect sqlite:///t.db]
COUNTERS '' [--table t] --connect sqlite:///t.db
COUNTERS '' --table t [--connect sqlite:///t.db]
TYPERS t.csv [--ignore x]
TYPERS t.csv [--types n=category]
TYPERS close.csv [--numbers float32]
TYPERS weights.csv [--weight w]
TYPERS counts.csv [--frequency w]
TYPERS t.csv [--target g]
train t.csv --target n --algorithm cart [--regression]
build t.csv --target n -o out --algorithm cart [--regression]
compare t.csv --target n --cv 2 --algorithm cart [--regression]
rank t.csv --target n [--regression]
bin t.csv --target z [--classification]
evaluate hand.c50 weights.csv [--weight w]
refit hand.c50 weights.csv [--weight w]
evaluate hand.c50 counts.csv [--frequency w]
refit hand.c50 counts.csv [--frequency w]

GROWERS t.csv [--algorithm cart]
GROWERS t.csv --algorithm c50 [--max-depth 1]
GROWERS t.csv --algorithm c50 [--max-leaves 3]
GROWERS t.csv --algorithm c50 [--min-cases 20]
GROWERS t.csv --algorithm c50 [--min-split 90]
GROWERS t.csv --algorithm c50 [--min-leaf 30]
GROWERS t.csv --algorithm c50 [--min-gain 0.2]
GROWERS t.csv --algorithm c50 [--prune none]
GROWERS t.csv --algorithm c50 [--confidence 0.01]
GROWERS t.csv --algorithm c50 [--no-global-pruning]
GROWERS t.csv --algorithm c50 [--no-grouping]
GROWERS t.csv --algorithm c50 [--winnow]
GROWERS t.csv --algorithm c50 [--soft-thresholds]
GROWERS t.csv --algorithm c50 [--bins mdlp]
GROWERS t.csv --algorithm c50 [--threads 7]
GROWERS t.csv --algorithm cart [--alpha 0.0001]
GROWERS t.csv --algorithm cart [--prune-folds 2]
GROWERS t.csv --algorithm cart --prune-folds 2 [--prune-seed 1]
GROWERS t.csv --algorithm chaid [--max-bins 2]
GROWERS t.csv --algorithm compact [--parsimony 9]
GROWERS t.csv --algorithm chaid [--significance 0.5]
GROWERS t.csv --algorithm chaid [--no-bonferroni]
TRAINERS t.csv --algorithm c50 [--rules]
TRAINERS t.csv --algorithm c50 [--trials 3]
TRAINERS easy.csv --algorithm c50 --trials 9 [--no-early-stopping]
TRAINERS t.csv --algorithm c50 --rules [--max-rules 2]
TRAINERS t.csv --algorithm c50 --rules [--max-conditions 1]
TRAINERS t.csv --algorithm c50 [--costs a,b:9]
TRAINERS t.csv --algorithm c50 [--class-weights a:9]
TRAINERS t.csv --algorithm c50 --prune none [--missing blend]
TRAINERS few.csv --algorithm prism [--min-cover 9]
train t.csv --target y --rules [--utility-order]
build t.csv --target y -o out --rules [--utility-order]

TRAINERS two.csv --algorithm cart --prune none [--monotone x=up]
TRAINERS two.csv --algorithm scorecard [--max-inputs 1]
train two.csv --target y --algorithm scorecard [--base-score 700]
build two.csv --target y -o out --algorithm scorecard [--base-score 700]
train two.csv --target y --algorithm scorecard [--base-odds 9]
build two.csv --target y -o out --algorithm scorecard [--base-odds 9]
TRAINERS two.csv --algorithm scorecard [--points-to-double 1]
train two.csv --target y [--event b]
build two.csv --target y -o out [--event b]
train two.csv --target y [--threshold 0.2]
build two.csv --target y -o out [--threshold 0.2]
train t.csv --target y [--validation t.csv]
build t.csv --target y -o out [--validation t.csv]
train t.csv --target y [-o m.c50]
train t.csv --target y [--cv 2]
train t.csv --target y --cv 2 [--seed 1]
train --target y --connect sqlite:///t.db [--table t]
train large.parquet --target y --max-leaves 4 [--memory 1]
train large.parquet --target y --max-leaves 4 --memory 1 [--seed 1]
train t.csv --target y [--flash-budget 500]
train few.csv --target y --flash-budget 9000 [--cpu cortex-m0]
build few.csv --target y -o out [-o elsewhere]
build t.csv --target y -o out [--flash-budget 500]
build few.csv --target y -o out --flash-budget 9000 [--cpu cortex-m0]
build few.csv --target y -o out [--proba]
build few.csv --target y -o out [--reason]
build few.csv --target y -o out [--factors 2]
build few.csv --target y -o out [--prefix m_]
build few.csv --target y -o out [--dialect sqlite]
build few.csv --target y -o out [--table t]
compare t.csv --target y --algorithm c50 [--cv 2]
compare t.csv --target y --algorithm c50 --cv 2 [--seed 1]
compare few.csv --target y --algorithm c50 --cv 2 [--json]
compare few.csv --target y --algorithm c50 --cv 2 [-o result]
compare few.csv --target y --algorithm c50 --cv 2 [--by auc]
compare t.csv --target y --algorithm c50 --cv 2 [--sample 60]
rank t.csv --target y [--by gain-ratio]
rank t.csv --target y [--bins chimerge]
rank t.csv --target y [--json]
rank t.csv --target y [-o result]
bin t.csv --target y [--bins chimerge]
bin t.csv --target y [--column x]
bin t.csv --target y --bins chimerge [--max-bins 2]
bin t.csv --target y --bins chimerge [--significance 0.0001]
bin t.csv --target y [--event b]
bin t.csv --target y [--json]
bin t.csv --target y [-o result]

predict tree.c50 few.csv [--keep g]
predict tree.c50 few.csv [--proba]
predict tree.c50 few.csv [--reason]
predict tree.c50 few.csv [--factors 2]
predict tree.c50 few.csv [--prefix m_]
predict tree.c50 few.csv [-o result.csv]
evaluate tree.c50 few.csv [--event b]
monitor tree.c50 few.csv [--json]
monitor tree.c50 few.csv [-o result]
monitor tree.c50 few.csv [--baseline t.csv]
monitor tree.c50 few.csv [--max-psi 0.5]
evaluate tree.c50 few.csv [--json]
evaluate tree.c50 few.csv [-o result]
explain tree.c50 few.csv [--rows 2]
explain tree.c50 few.csv [--json]
explain tree.c50 few.csv [-o result]
show tree.c50 [--rules]
show tree.c50 [--format dot]
show tree.c50 [--depth 1]
show committee.c50 [--member 2]
show tree.c50 [--json]
show tree.c50 [-o result]
report tree.c50 [-o result.html]
check idle.c50 [--strict]
check idle.c50 [--json]
check idle.c50 [-o result]
fmt idle.c50 [--write]
fmt idle.c50 [--check]
fmt edited.c50 [--relabel]
fmt edited.c50 [--upgrade]
fmt idle.c50 [-o result]
diff tree.c50 hand.c50 [--limit 1]
diff tree.c50 hand.c50 [--json]
diff tree.c50 hand.c50 [--decisions]
diff tree.c50 hand.c50 [-o result]
refit stump.c50 t.csv [--grow]
refit stump.c50 t.csv --grow [--improve]
refit stump.c50 t.csv [--flash-budget 900]
refit stump.c50 t.csv --flash-budget 900 [--cpu cortex-m0]
refit stump.c50 t.csv [--write]
refit stump.c50 t.csv [-o result]
import latin.tree [--encoding cp1252]
import c5.tree [--target bought]
import c5.tree [-o result]
import light.txt [--classes no,yes]
import fitted.pickle [--trust-pickle]
import light.txt [--feature-names size]
import tables.xlsx [--sheet Two]
import table_title.csv [--header-row 2]
import table_tilde.csv [--separator ~]
import table_comma.csv [--decimal ,]
import table.csv [--ignore income]
import partial.pmml [--always-predict]

emit tree.c50 --to sql [--to python]
emit tree.c50 --to sql [-o m.sql]
emit tree.c50 -o m.sql [--json]
emit tree.c50 --to sql [--proba]
emit tree.c50 --to sql [--reason]
emit tree.c50 --to python [--factors 2]
emit tree.c50 --to sql [--prefix m_]
emit tree.c50 --to python [--no-script]
emit tree.c50 --to sql [--table t]
emit tree.c50 --to sql [--where 'n > 1']
emit tree.c50 --to sql [--keep g]
emit tree.c50 --to sql [--view v]
emit tree.c50 --to c [--self-test]
emit tree.c50 --to sql [--self-test]
emit tree.c50 --to sql --form expression [--gives reason]
emit tree.c50 --to sql [--column n=m]
emit tree.c50 --to sql --table t [--connect sqlite:///t.db]
COMPILERS tree.c50 --to sql [--dialect sqlite]
COMPILERS tree.c50 --to sql --dialect sqlite [--form view]
COMPILERS committee.c50 --to c [--optimize size]
COMPILERS tree.c50 --to c [--numbers float32]
COMPILERS whole.c50 --to c [--integers int16]
COMPILERS tree.c50 --to c [--no-fpu]
COMPILERS tree.c50 --to c [--batch]
COMPILERS tree.c50 --to c [--never-missing]
COMPILERS tree.c50 --to c [--cpu cortex-m0]
COMPILERS tree.c50 --to onnx [--numbers float32]
COMPILERS tree.c50 --to onnx [--profile core]
COMPILERS fraction.c50 --to onnx [--matrix]
COMPILERS fraction.c50 --to onnx --matrix [--input-name rows]
verify tree.c50 --to python [--to onnx]
verify tree.c50 --to python [--probes 9]
verify tree.c50 --to python [--file tree.py]
verify tree.c50 --to c --probes 9 [--cc clang]
verify tree.c50 --to onnx --profile core --probes 9 [--runtime tract]
verify tree.c50 --to sql --probes 9 [--connect sqlite:///t.db]
verify tree.c50 --to sql --probes 9 [--column n=m]
verify tree.c50 --to sql --probes 9 --connect sqlite:///t.db [--table t]
verify tree.c50 --to sql --probes 9 --connect sqlite:///t.db --table t [--sample 5]
"""

# Options whose effect is to make the command fail.
FAILURES = """
verify tree.c50 --to c --probes 9 [--cflags -fno-such-flag]
emit tree.c50 --to c [--max-flash 9]
verify tree.c50 --probes 9 [--against few.csv]
SCORERS totals.csv [--totals drop]
"""

# Each of these commands runs without the option. With it, the error names it.
REFUSALS = """
READERS few.csv [--sheet One]
READERS t.parquet [--separator ';']
READERS t.parquet [--encoding cp1252]
READERS t.parquet [--header-row 2]
TYPERS few.csv [--connect sqlite:///t.db]
train --target y --query 'SELECT * FROM t' --connect sqlite:///t.db [--encoding cp1252]
train --target y --query 'SELECT * FROM t' --connect sqlite:///t.db [--sheet One]
train few.csv --target y --ignore x [--types x=number]
predict hand.c50 few.csv [--types x=number]
show tree.c50 [--encoding cp1252]
report tree.c50 [--na lost]
diff tree.c50 hand.c50 [--sheet One]
verify tree.c50 --to python [--decimal ,]

GROWERS few.csv --algorithm cart [--min-cases 5]
GROWERS few.csv --algorithm cart [--winnow]
GROWERS few.csv --algorithm c50 [--alpha 0.1]
GROWERS few.csv --algorithm c50 [--max-bins 4]
GROWERS few.csv --algorithm c50 [--significance 0.1]
GROWERS few.csv --algorithm c50 [--no-bonferroni]
GROWERS few.csv --algorithm c50 --prune none [--confidence 0.1]
GROWERS few.csv --algorithm cart --alpha 0.1 [--prune-seed 1]
TRAINERS few.csv --algorithm c50 [--max-rules 2]
TRAINERS few.csv --algorithm c50 [--no-early-stopping]
TRAINERS few.csv --algorithm c50 --rules [--missing blend]
TRAINERS few.csv --algorithm prism [--max-depth 2]
compare few.csv --target y --algorithm c50 --rules [--utility-order]
train few.csv --target y [--seed 1]
train few.csv --target y [--memory 1]
train few.csv --target y [--cpu cortex-m0]
refit stump.c50 few.csv [--max-depth 2]
refit stump.c50 few.csv --grow [--rules]
refit stump.c50 few.csv -o result [--write]
bin few.csv --target y [--significance 0.1]
import c5.tree [--classes no,yes]
import c5.tree [--feature-names size]
import light.txt [--encoding cp1252]
import light.txt [--trust-pickle]
import light.txt [--always-predict]

show tree.c50 [--member 1]
show tree.c50 --json [--depth 1]
show tree.c50 --rules [--depth 1]
show hand.c50 [--depth 1]
show tree.c50 --format svg [--rules]
predict committee.c50 few.csv [--reason]
predict committee.c50 few.csv [--factors 2]
emit tree.c50 --to sql [--json]
emit tree.c50 --to c [--prefix m_]
emit fraction.c50 --to c [--integers int16]
emit whole.c50 --to c [--numbers float32]
emit whole.c50 --to c [--no-fpu]
emit tree.c50 --to c [--no-script]
emit tree.c50 --to sql --form expression [--table t]
emit tree.c50 --to sql --form expression [--view v]
emit tree.c50 --to sql --form expression [--prefix m_]
emit tree.c50 --to sql [--gives reason]
COMPILERS tree.c50 --to python [--dialect sqlite]
COMPILERS tree.c50 --to onnx [--optimize size]
COMPILERS tree.c50 --to python [--form header]
COMPILERS tree.c50 --to sql [--numbers float32]
COMPILERS tree.c50 --to sql [--form header]
COMPILERS fraction.c50 --to onnx [--input-name rows]
verify tree.c50 --to sql [--table t]
verify tree.c50 --to sql --connect sqlite:///t.db [--sample 5]
verify tree.c50 --to python [--cc clang]
verify tree.c50 --file tree.c --probes 9 [--optimize size]
verify tree.c50 --file tree.c --probes 9 [--batch]
verify tree.c50 --file tree.onnx --probes 9 [--profile core]
verify tree.c50 --file tree.sql --probes 9 [--form view]
"""


def lines_of(table):
    for row in filter(None, table.splitlines()):
        name, first, rest = row.split(" ", 2)
        if name in FAMILIES:
            yield from (f"{command.format(first.strip(chr(39)))} {rest}" for command in FAMILIES[name])
        else:
            yield row


def parts_of(line):
    """The command without the option, the command with it, and its flag."""
    before, typed, after = re.split(r"[\[\]]", line)
    return f"{before.strip()} {after.strip()}".strip(), before + typed + after, typed.split()[0]


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """Runs a command in a fresh copy of the inputs. Gives its status, its error, and a hash of its work."""
    inputs = tmp_path_factory.mktemp("inputs")
    write_inputs(inputs)
    for suffix in ("py", "c", "sql", "onnx"):
        run("emit", inputs / "tree.c50", "-o", inputs / f"tree.{suffix}")

    def contents(folder):
        return [(path, path.read_bytes()) for path in sorted(folder.rglob("*")) if path.is_file()]

    @functools.cache
    def outcome(line):
        folder = shutil.copytree(inputs, inputs.with_name("work"))
        try:
            with pytest.MonkeyPatch.context() as patch:
                patch.chdir(folder)
                unseen = _watch(patch, line.split()[0])
                result = run(*shlex.split(line), status=None)
            printed = result.stdout_bytes
            if line.startswith("compare"):
                printed = re.sub(rb'(?m)("seconds":)? +[0-9.e-]+$', b"", printed)
            # Estimates of error and of flash are notices.
            unseen += re.findall(
                r"(?s)(?:cross-validation|validation data|\d bytes of flash).*", result.stderr
            )
            done = repr((result.exit_code, printed, contents(folder), unseen)).encode()
            return result.exit_code, result.stderr, hashlib.sha256(done).hexdigest()
        finally:
            shutil.rmtree(folder)

    return outcome


def _watch(patch, command):
    """A list of what no output shows: the threads that were asked for, and the code that `verify` tried."""
    unseen = []
    start_workers = Workers.__init__

    def counting(self, threads=1):
        if threads == 7:
            unseen.append(threads)
        start_workers(self, threads)

    patch.setattr(Workers, "__init__", counting)
    if command == "build":  # Other tests check its files, which takes most of its time.
        patch.setattr(verifying, "verify", lambda *_: None)
        patch.setattr(console, "conclude", lambda _: None)
    if command == "verify":
        write = verifying.write_files
        patch.setattr(verifying, "write_files", lambda files: (unseen.extend(files.values()), write(files)))
    return unseen


def test_every_option_has_a_row():
    tried = {(line.split()[0], parts_of(line)[2]) for line in lines_of(EFFECTS + FAILURES)}
    untried = [
        f"{name} {option.opts[-1]}"
        for name in SUMMARIES
        for option in main.get_command(click.Context(main), name).params
        if isinstance(option, click.Option)
        and not any((name, flag) in tried for flag in option.opts + option.secondary_opts)
    ]
    assert not untried


@pytest.mark.long
@pytest.mark.parametrize("line", list(lines_of(EFFECTS)))
def test_an_option_has_an_effect(outcome, line):
    without, whole, _ = parts_of(line)
    status, error, done = outcome(whole)
    assert status != 2, error
    assert done != outcome(without)[2]


@pytest.mark.parametrize("line", list(lines_of(FAILURES + REFUSALS)))
def test_an_option_is_refused(outcome, line):
    without, whole, flag = parts_of(line)
    assert outcome(without)[0] != 2, outcome(without)[1]
    status, error, _ = outcome(whole)
    assert status == 2
    assert flag.removeprefix("--") in error or line in lines_of(FAILURES)


@pytest.mark.parametrize("line", FAMILIES["READERS"])
def test_a_command_does_the_same_each_time(outcome, line):
    """Or any option would seem to have an effect."""
    assert outcome(line.format("few.csv")) == outcome(line.format("few.csv") + " ")


@pytest.mark.parametrize(
    "keywords", [{"encoding": "cp1252"}, {"separator": ";"}, {"sheet": "One"}, {"header_row": 2}], ids=str
)
def test_an_option_for_files_is_refused_for_a_frame(keywords):
    rows = {"x": [1, 2, 3, 4] * 3, "y": ["a", "a", "b", "b"] * 3}
    model = c50compile.train(rows, "y")
    for call in (functools.partial(c50compile.train, target="y"), model.predict, model.evaluate):
        with pytest.raises(c50compile.C50Error, match=next(iter(keywords))):
            call(rows, **keywords)
