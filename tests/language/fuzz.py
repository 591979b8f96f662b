"""Mutates model files. Each must give a located error, or a model that the whole library can use.

python -m tests.language.fuzz SECONDS
"""

import math
import random
import re
import sys
import time
import traceback
from functools import cache
from itertools import count
from pathlib import Path

from c50compile.analysis.check.findings import check
from c50compile.ir.reference import Reference
from c50compile.ir.values import ANYTHING, MISSING
from c50compile.language.parser import parse
from c50compile.language.printer import fingerprint, to_text
from c50compile.plan.lower import available_outputs, lower
from c50compile.regions.boxes import example_row
from c50compile.support.errors import LocatedError
from tests.helpers.random_models import random_model
from tests.helpers.scored_models import scored_model

_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|[\w.:+]+|->|[<>!]=|\s+|.')
_NUMBERS = (
    *(
        "0",
        "-0",
        "-1",
        "1",
        "1e-5",
        "1e-4",
        "0.00011",
        "5e-324",
        "1e30",
        "1e308",
        "-1e308",
        "inf",
        "-inf",
        "nan",
    ),
    *("3.5e38", "9007199254740992", "-9007199254740992", "9" * 400, "٣", "0001-01-01", "9999-12-31"),
    "9999-12-31T23:59:59.999999",
)
_ODDITIES = (
    *'{}()",:#\\\n\r\t\0“‸',
    '""',
    '"\\ud800"',
    "\ud800",
    "\x85",
    "\u2028",
    "(empty)",
    "override",
    "never",
)


@cache
def _samples():
    everything = Path(__file__).with_name("everything.c50").read_text(encoding="utf-8")
    scored = Path(__file__).with_name("scored.c50").read_text(encoding="utf-8")
    models = [*map(random_model, range(96)), *map(scored_model, range(39))]
    return [everything, scored] * 30 + list(map(to_text, models))


def mutant(seed):
    rng = random.Random(seed)
    text = rng.choice(_samples())
    for _ in range(rng.choice((1, 1, 1, 2, 3, 6))):
        by_line = rng.random() < 0.3
        split = (lambda whole: whole.splitlines(keepends=True)) if by_line else _TOKEN.findall
        parts = split(text) or [""]
        at, chance = rng.randrange(len(parts)), rng.random()
        numbers = [index for index, part in enumerate(parts) if part[:1].isdigit()]
        if chance < 0.35 and numbers and not by_line:
            parts[rng.choice(numbers)] = rng.choice(_NUMBERS)
        elif chance < 0.5:
            del parts[at : at + rng.choice((1, 1, 2, 5))]
        elif chance < 0.6:
            parts[at] += rng.choice((*_ODDITIES, " # note\n", *"\n" * 10))
        elif chance < 0.8:
            parts[at] = rng.choice(parts)
        else:
            parts.insert(at, rng.choice(split(rng.choice((text, rng.choice(_samples())))) or [""]))
        text = "".join(parts)
    return text


def loads_soundly(text):
    """Whether the text loads. Anything but that or a located error is raised."""
    findings = check(text)
    str(findings).encode()
    try:
        model = parse(text)
    except LocatedError as error:
        assert 1 <= error.line <= len(re.split("\r\n|\r|\n", text)) and error.column >= 1
        assert error.message.isprintable() and findings.errors
        return False
    assert not findings.errors
    printed = to_text(model)
    again = parse(printed)
    assert again == model and to_text(again) == printed and fingerprint(again) == fingerprint(model)
    assert printed.count("# note") == text.count("# note")
    plan, reference = lower(model, available_outputs(model)), Reference(model)
    boxes = [{}, *({input: values} for input, values in plan.value_sets() if values)]
    for box in boxes[:12]:
        for elsewhere in (ANYTHING, MISSING):
            decision = reference.predict(example_row(box, model.schema.inputs, elsewhere))
            assert all(map(math.isfinite, (decision.answer, *decision.probabilities)))
            assert min(decision.probabilities, default=0) >= 0
    return True


def main(seconds):
    end, loaded, slowest, faults = time.monotonic() + seconds, 0, 0.0, set()
    for seed in count():
        start = time.process_time()
        try:
            loaded += loads_soundly(mutant(seed))
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            if (last.filename, last.lineno) not in faults:
                faults.add((last.filename, last.lineno))
                print(f"seed {seed}:", *traceback.format_exception(error, limit=-3), flush=True)
        slowest = max(slowest, time.process_time() - start)
        if time.monotonic() > end:
            print(f"{seed + 1:,} files, {loaded:,} loaded, {len(faults)} faults; slowest {slowest:.2f} s")
            return bool(faults)
    return True


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1])))
