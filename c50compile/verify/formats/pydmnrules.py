"""DMN in pyDMNrules."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

from c50compile.exchange.markup import read_xml
from c50compile.exchange.tables.building import NO_MATCH
from c50compile.exchange.tables.dmn_reading import chosen_output, variables_of
from c50compile.ir.model import Definition
from c50compile.ir.schema import Input, Level, Row, Target, Value, is_missing, level_text
from c50compile.support.errors import C50Error, Unavailable
from c50compile.support.phrasing import shown
from c50compile.targets.base import Answers, Narrowing, Score
from c50compile.verify.formats.base import FormatRunner, separate_program

_SCRIPT = """
import datetime, importlib.metadata, json, sys

replies, sys.stdout = sys.stdout, sys.stderr
import pyDMNrules

def value(given):
    return getattr(datetime, given[0]).fromisoformat(given[1]) if isinstance(given, list) else given

def outcome(row, output):
    status, found = engine.decide({name: value(given) for name, given in row.items()})
    if status:
        return {"errors": status["errors"]}
    result = (found[-1] if isinstance(found, list) else found)["Result"]
    return next((result[name] for name in output if name in result), None)

for line in sys.stdin:
    request = json.loads(line)
    if "file" in request:
        engine = pyDMNrules.DMN()
        status = engine.loadXML(request["file"])
        reply = {"errors": status.get("errors"), "version": importlib.metadata.version("pyDMNrules")}
    else:
        reply = [outcome(row, request["output"]) for row in request["rows"]]
    print(json.dumps(reply, default=str), file=replies, flush=True)
"""
_LEAST, _GREATEST = 1e-4, math.nextafter(1e16, 0)
_NO_ANSWER = ("No rules matched", "does not match")


class DmnRunner(FormatRunner):
    format = "dmn"
    title = "dmn"

    @contextmanager
    def started(self, path: Path, model: Definition) -> Iterator[Score]:
        target, positions = model.schema.target, model.schema.positions
        output = chosen_output(read_xml(path), target.name)
        variables = variables_of(output.table)
        if unknown := sorted(variables.keys() - {input.name for input in model.schema.given}):
            raise C50Error(f"the table tests {shown(unknown[0])}, which is no input of the model")
        for entry in (*output.table.iter("inputEntry"), *output.table.iter("outputEntry")):
            if _is_misread(cell := entry.findtext("text") or ""):
                raise Unavailable(f"pyDMNrules misreads the text in the cell {shown(cell)}")
        result_names = [f"{output.decision.get('name')}.{output.clause.get('name')}", output.variable]
        python = os.environ.get("C50COMPILE_DMN_PYTHON")
        with separate_program(_SCRIPT, "pyDMNrules", "pyDMNrules", python) as ask:
            loaded = ask({"file": str(path)})
            if loaded["errors"]:
                raise C50Error(f"pyDMNrules rejects the file: {loaded['errors'][0]}")

            def score(rows: Sequence[Row]) -> Answers:
                # The engine is slow, and rows often differ only where the table does not look.
                keys = [tuple(_sent(row[positions[name]]) for name in variables) for row in rows]
                distinct = list(dict.fromkeys(keys))
                named = [dict(zip(variables.values(), key, strict=True)) for key in distinct]
                found = dict(zip(distinct, ask({"rows": named, "output": result_names}), strict=True))
                return Answers(
                    [_answer(found[key], target) for key in keys], note=f"pyDMNrules {loaded['version']}"
                )

            yield score

    def narrowing(self, input: Input) -> Narrowing | None:
        return _without_exponent if input.kind.is_floating else None


def _is_misread(cell: str) -> bool:
    """Text with an escape; and in a list, text with a space at one end or an unpaired bracket."""
    texts = cell.split('"')[1::2]
    is_list = "," in "".join(cell.split('"')[::2])
    is_odd = any(t != t.strip() or sum(map(t.count, "([{")) != sum(map(t.count, ")]}")) for t in texts)
    return "\\" in cell or (is_list and is_odd)


def _without_exponent(number: float) -> float:
    """The engine fails on an input that Python would spell with one."""
    return math.copysign(min(abs(number), _GREATEST), number) if abs(number) >= _LEAST else 0.0


def _sent(value: Value | None) -> object:
    if isinstance(value, date):
        return type(value).__name__, value.isoformat()
    return None if is_missing(value) else float(value) if type(value) is int else value


def _answer(found: Any, target: Target) -> Level | float | None:
    """Where the engine has no answer, an imported model has a name for that."""
    if isinstance(found, dict):
        if not any(words in found["errors"][0] for words in _NO_ANSWER):
            raise C50Error(f"pyDMNrules fails on a row: {found['errors'][0]}")
        found = None
    last = target.classes[-1] if target.classes else None
    has_no_match = isinstance(last, str) and last.rstrip("_") == NO_MATCH
    if found is None:
        return last if has_no_match else None
    if isinstance(found, float) and found.is_integer() and target.classes:
        found = int(found)
    answer: Level | float = level_text(found) if has_no_match else found
    return answer
