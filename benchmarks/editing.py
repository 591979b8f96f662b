"""Loading, emitting, checking and comparing large models, as whole commands.

python -m benchmarks.editing DATA_FOLDER
"""

import random
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import c50compile
from benchmarks.common import best_seconds, load, print_table, split
from c50compile.ir.size import headline
from c50compile.ir.trees import Leaf
from c50compile.language.files import read_model
from c50compile.language.printer import to_text

_LOAD = "import sys, c50compile; c50compile.load(sys.argv[1])"


def written_rules(count: int, seed: int = 0) -> str:
    """First-match rules that overlap heavily, as a policy does after years of additions."""
    rng = random.Random(seed)
    lines = ["c50 1", "target decision: approve, refer, decline"]
    lines += [f"input x{n}: number" for n in range(12)]
    lines += [f"input c{n}: category a, b, c, d, e" for n in range(4)]

    def test() -> str:
        if rng.random() < 0.25:
            return f"c{rng.randrange(4)} in {{{', '.join(rng.sample('abcde', 2))}}}"
        return f"x{rng.randrange(12)} {rng.choice(('<=', '>'))} {rng.randrange(100)}"

    lines.append("rules first {")
    for _ in range(count):
        condition = " and ".join(test() for _ in range(rng.randint(3, 5)))
        lines.append(f"{condition} -> {rng.choice(('approve', 'refer', 'decline'))}")
    return "\n".join([*lines, "otherwise approve", "}", ""])


def with_one_edit(model):
    """The heaviest leaf, or the middle rule, gets the next class."""
    body, classes = model.body, len(model.schema.target.classes)
    field = "nodes" if hasattr(body, "nodes") else "rules"
    parts = list(getattr(body, field))
    leaves = [at for at, part in enumerate(parts) if isinstance(part, Leaf)]
    at = max(leaves, key=lambda at: body.weights[at]) if leaves else len(parts) // 2
    parts[at] = replace(parts[at], answer=(parts[at].answer + 1) % classes)
    return replace(model, body=replace(body, **{field: tuple(parts)}))


def write_models(data: str, folder: Path) -> None:
    letter = load(data, "letter")
    target = letter.columns[-1]
    first, second = (split(letter, fold)[0] for fold in (0, 1))
    c50compile.train(first, target, trials=10).save(folder / "boosted")
    c50compile.train(first, target).save(folder / "tree")
    c50compile.train(second, target).save(folder / "other tree")
    c50compile.train(letter, target, rules=True, confidence=0.9, min_cases=1).save(folder / "voting rules")
    (folder / "written rules").write_text(written_rules(1000))
    (folder / "other written rules").write_text(written_rules(1000, seed=1))
    for name in ("tree", "voting rules", "written rules"):
        (folder / f"edited {name}").write_text(to_text(with_one_edit(read_model(folder / name))))
    (folder / "renamed tree").write_text(
        (folder / "tree").read_text().replace(f"target {target}", "target y")
    )


def measure(folder: Path) -> None:
    rows = []
    for goal, command, *names in (
        (1.5, "load", "boosted"),
        *((4.5, f"emit -o model.{suffix}", "boosted") for suffix in ("py", "sql", "c", "onnx")),
        (5, "check", "written rules"),
        (5, "check", "voting rules"),
        (5, "diff", "tree", "renamed tree"),
        (5, "diff", "tree", "edited tree"),
        (5, "diff", "tree", "other tree"),
        (5, "diff", "written rules", "edited written rules"),
        (5, "diff", "written rules", "other written rules"),
        (5, "diff", "voting rules", "edited voting rules"),
    ):
        start = ["-c", _LOAD] if command == "load" else ["-m", "c50compile", *command.split()]
        results = []

        def run(arguments=(sys.executable, *start, *names), results=results):
            results.append(subprocess.run(arguments, cwd=folder, capture_output=True, text=True))

        seconds = best_seconds(run, repeats=3)
        if results[-1].returncode > 1 or "Traceback" in results[-1].stderr:
            raise SystemExit(results[-1].stderr)
        lines = results[-1].stdout.splitlines() or [""]
        outcome = lines[-1 if command == "check" else 0]
        rows.append(
            (command, ", ".join(names), headline(read_model(folder / names[0])), seconds, goal, outcome)
        )
    print_table(("command", "models", "size", "seconds", "goal", "result"), rows, "Editing, with start-up")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_models(sys.argv[1], Path(scratch))
        measure(Path(scratch))
