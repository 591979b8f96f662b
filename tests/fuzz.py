"""Damages files of each format that we read. Each must give one clear error, or a model that is sound.

python -m tests.fuzz language|boosters|ubjson|sheets|dmn|pmml|c50 CPU_SECONDS [FIRST_SEED]
"""

import copy
import csv
import io
import json
import math
import random
import re
import signal
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

from c50compile.analysis.check.findings import check
from c50compile.exchange.exporting import exported
from c50compile.exchange.importing import read_foreign
from c50compile.ir.reference import Reference
from c50compile.ir.values import ANYTHING, MISSING
from c50compile.language.parser import parse
from c50compile.language.printer import fingerprint, to_text
from c50compile.plan.lower import available_outputs, lower
from c50compile.regions.boxes import example_row
from c50compile.support import progress
from c50compile.support.errors import C50Error, LocatedError
from tests.exchange.c50.mutations import c50
from tests.exchange.pmml.test_pmml_reading import MODELS as PMML_MODELS
from tests.exchange.pmml.test_pmml_reading import pmml_file
from tests.exchange.tables.test_dmn import dmn_file
from tests.exchange.tables.test_sheets import CELLS, MISTAKES
from tests.helpers.random_models import random_model
from tests.helpers.scored_models import scored_model

TESTS = Path(__file__).parent
SLOW_SECONDS = 5
TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|[\w.:+]+|->|[<>!]=|\s+|.')
NUMBERS = (
    *("0", "-0", "-1", "1", "2", "3", "7", "0.5", "99", "1e-5", "1e-4", "0.00011", "5e-324", "1e30", "1e308"),
    *("-1e308", "1e999", "inf", "-inf", "nan", "3.5e38", "999999999", "9007199254740992"),
    *("-9007199254740993", "٣", "1_0", "0001-01-01", "9999-12-31", "2023-02-29"),
    *("9" * 400, "9" * 5000, "9999-12-31T23:59:59.999999"),
)
ODDITIES = (*'{}()[]",:#\\\n\r\t\0“‸-=/* \x85\u2028\ud800', '""', '"\\ud800"', "(empty)", "override", "never")


def damaged_text(text, rng, others):
    """Changes a line or a token. A word is most often swapped for a word, so that the text still parses."""
    chance = rng.random()
    if chance < 0.25:
        parts, donor = text.splitlines(True) or [""], rng.choice((text, *rng.choices(others, k=2)))
        at, line = (
            rng.randrange(len(parts)),
            rng.choice(donor.splitlines(True)[: rng.choice((25, None))] or [""]),
        )
        parts[at] = rng.choice(("", line, line + parts[at], line + parts[at]))
        return "".join(parts)
    parts = TOKEN.findall(text) or [""]
    # Half of the changes fall in the first lines, where a file declares things.
    reach = range(min(len(parts), rng.choice((200, len(parts)))))
    at = rng.choice(reach)
    numbers = [index for index in reach if parts[index][:1].isdigit()]
    words = [index for index in reach if parts[index][:1].isalpha() or parts[index][:1] == '"']
    if chance < 0.5 and numbers:
        parts[rng.choice(numbers)] = rng.choice(NUMBERS)
    elif chance < 0.75 and words:
        theirs = re.findall(r"[a-z]\w+", rng.choice(others))
        parts[rng.choice(words)] = rng.choice((parts[rng.choice(words)], rng.choice(theirs or [""])))
    elif chance < 0.83:
        del parts[at : at + rng.choice((1, 1, 2, 5))]
    elif chance < 0.92:
        parts[at] += rng.choice((*ODDITIES, " # note\n", *"\n" * 10))
    else:
        parts[at] = rng.choice(parts)
    return "".join(parts)


def damaged(content, rng, damage, others):
    for _ in range(rng.choice((1, 1, 1, 1, 2, 2, 3, 6))):
        content = damage(content, rng, others)
    return content


def assert_sound(model):
    """It prints and loads back alike, lowers, and answers with finite numbers."""
    printed = to_text(model)
    again = parse(printed)
    assert again == model and to_text(again) == printed and fingerprint(again) == fingerprint(model)
    plan, reference = lower(model, available_outputs(model)), Reference(model)
    boxes = [{}, *({input: values} for input, values in plan.value_sets() if values)]
    for box in boxes[:12]:
        for elsewhere in (ANYTHING, MISSING):
            decision = reference.predict(example_row(box, model.schema.inputs, elsewhere))
            assert all(map(math.isfinite, (decision.answer, *decision.probabilities)))
            assert min(decision.probabilities, default=0) >= 0


# The model language


@cache
def model_texts():
    written = [*sorted(TESTS.glob("language/*.c50")), *sorted(TESTS.glob("formats/v2/*.c50"))]
    models = [*map(random_model, range(32)), *map(scored_model, range(39))]
    texts = [path.read_text(encoding="utf-8") for path in written]
    return [text for text in [*texts[:3] * 8, *texts * 4, *map(to_text, models)] if len(text) < 6000]


def loads_soundly(text):
    findings = check(text)
    str(findings).encode()
    try:
        model = parse(text)
    except LocatedError as error:
        assert 1 <= error.line <= len(re.split("\r\n|\r|\n", text)) and error.column >= 1
        assert error.message.isprintable() and findings.errors
        return False
    assert bool(model.monotone) >= bool(findings.errors)  # A false claim of that still loads.
    assert to_text(model).count("# note") == text.count("# note")
    assert_sound(model)
    return True


def language(rng, folder):
    text = damaged(rng.choice(model_texts()), rng, damaged_text, model_texts())
    (folder / "m.c50").write_text(text, errors="backslashreplace")
    return loads_soundly(text)


# Other tools' files


def imports_soundly(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode(errors="replace"))
    try:
        model = read_foreign(path).model
    except C50Error as error:
        assert str(error).isprintable() and len(str(error)) < 1000, str(error)[:1000]
        return False
    assert_sound(model)
    return True


def written(format, file_name):
    """Random models in another tool's format, as far as it can hold them."""
    texts = []
    for model in (*map(random_model, range(60)), *map(scored_model, range(39))):
        with suppress(C50Error):
            texts.append(exported(replace(model, missing="heaviest"), format, file_name))
    return [text for text in texts if len(text) < 12_000]


@cache
def booster_files():
    from tests.exchange.boosters import test_catboost as cat
    from tests.exchange.boosters import test_lightgbm as light
    from tests.exchange.boosters import test_xgboost as extreme
    from tests.exchange.boosters.tables import THREE

    files, few = {"text": [], "json": [], "ubj": []}, {"n_estimators": 2, "max_depth": 2}
    for fitted in (
        light.classifier(**few),
        light.classifier(THREE, **few),
        light.regressor(**few | light.FOREST),
    ):
        files["text"].append(fitted.booster_.model_to_string())
        files["json"].append(json.dumps(fitted.booster_.dump_model()))
    for fitted in (
        extreme.classifier(**few),
        extreme.classifier(THREE, **few),
        extreme.regressor(booster="dart", **few),
    ):
        files["json"].append(fitted.get_booster().save_raw("json").decode())
        files["ubj"].append(bytes(fitted.get_booster().save_raw("ubj")))
    few, pool = (
        {"iterations": 2, "depth": 3},
        cat.catboost.Pool(cat.FILLED, cat_features=cat.ONE_HOT["cat_features"]),
    )
    for fitted, rows in (
        (cat.classifier(THREE, **few), None),
        (cat.regressor(grow_policy="Depthwise", **few), None),
        (cat.classifier(table=cat.FILLED, **few | cat.ONE_HOT), pool),
    ):
        with tempfile.NamedTemporaryFile("r") as file:
            fitted.save_model(file.name, format="json", pool=rows)
            files["json"].append(file.read())
    return files


def damaged_json(document, rng, others):
    """Walks down at random, and changes the value that it stops at."""
    owner, key = [document], 0
    while (
        isinstance(inner := owner[key], dict | list)
        and inner
        and (owner[key] is document or rng.random() < 0.93)
    ):
        owner, key = inner, rng.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
    number = rng.choice((0, 1, -1, 2, 3, 7, 0.5, 99, 10**9, 10**400, 1e30, -1e308, math.inf, math.nan))
    other = rng.choice(
        (None, True, "", "c", "\n", "\ud800", [], {}, [[]], [0, 1], *map(copy.deepcopy, [inner] * 2))
    )
    sibling = copy.deepcopy(rng.choice(list(owner.values() if isinstance(owner, dict) else owner)))
    if rng.random() < 0.15:
        del owner[key]
    else:
        owner[key] = rng.choice((str(number) if isinstance(inner, str) else number, number, other, sibling))
    return document


def boosters(rng, folder):
    files = booster_files()
    if rng.random() < 0.3:
        head, tail = rng.choice(files["text"]).split("feature_importances")
        content = damaged(head, rng, damaged_text, files["text"]) + "feature_importances" + tail
    elif rng.random() < 0.15:
        content = damaged(rng.choice(files["json"] + files["text"]), rng, damaged_text, files["text"])
    else:
        content = json.dumps(damaged(json.loads(rng.choice(files["json"])), rng, damaged_json, ()))
    return imports_soundly(folder / "m", content)


def damaged_bytes(content, rng, others):
    at = rng.randrange(len(content))
    other = rng.choice((bytes([rng.randrange(256)]), rng.choice(b"\0\1\2\x7f\xff{}[]$#LldSiU").to_bytes()))
    return content[:at] + other + content[at + rng.choice((1,) * 8 + (0, 2)) :]


def ubjson(rng, folder):
    return imports_soundly(folder / "m", damaged(rng.choice(booster_files()["ubj"]), rng, damaged_bytes, ()))


@cache
def sheet_texts():
    typed = ['Loans\n\nage,risk,status\n< 18,-,no\n[18..65),"""low"",""mid""",yes\n-,not(high),no\n']
    return [*typed * 20, *written("table", "m.csv")]


def damaged_cell(cell, rng, others):
    if rng.random() < 0.4:
        return rng.choice(others)
    return damaged_text(rng.choice((cell, rng.choice(others))), rng, others)


def sheets(rng, folder):
    rows, cells = (
        list(csv.reader(io.StringIO(rng.choice(sheet_texts())))),
        (*CELLS, *MISTAKES, "-", "", "null"),
    )
    if rng.random() < 0.4:  # A column of cells alone, which no other cell's type rules out.
        rows = [
            ["x", "y"],
            *([rng.choice(cells), rng.choice("ab12")] for _ in range(rng.choice((1, 1, 2, 3)))),
        ]
    for row in filter(None, rng.choices(rows, k=rng.choice((1, 1, 2, 3)))):
        at = rng.randrange(len(row))
        row[at] = damaged_cell(row[at], rng, [*cells, *rng.choice(rows)])
    csv.writer(text := io.StringIO(), delimiter=rng.choice(",,,;")).writerows(rows)
    content = damaged_text(text.getvalue(), rng, cells) if rng.random() < 0.2 else text.getvalue()
    return imports_soundly(folder / "m.csv", content)


def damaged_xml(root, rng, others):
    """Changes an attribute or a text, or takes out or grafts an element."""
    element, chance = rng.choice(list(root.iter())), rng.random()
    donors = list(ElementTree.fromstring(rng.choice(others)).iter())
    donor = rng.choice([one for one in donors if one.tag == element.tag] or donors)
    if chance < 0.3 and (texts := [one for one in root.iter() if (one.text or "").strip()]):
        one = rng.choice(texts)
        one.text = damaged_cell(one.text, rng, [*CELLS, *MISTAKES, rng.choice(texts).text])
    elif chance < 0.7 and (attributes := element.attrib | donor.attrib):
        name = rng.choice(list(attributes))
        element.set(
            name,
            rng.choice(
                (rng.choice((*NUMBERS, "")), attributes[name], rng.choice(donors).get(name, attributes[name]))
            ),
        )
        if rng.random() < 0.15:
            del element.attrib[name]
    elif chance < 0.85 and len(element):
        element.remove(rng.choice(element))
    else:
        element.insert(rng.randint(0, len(element)), copy.deepcopy(rng.choice(list(donor) or donors[1:])))
    return root


def _xml(texts, rng, folder):
    root = damaged(ElementTree.fromstring(rng.choice(texts)), rng, damaged_xml, texts)
    return imports_soundly(folder / "m.xml", ElementTree.tostring(root, "unicode"))


@cache
def pmml_texts():
    return [*(pmml_file(model) for model in PMML_MODELS.values()), *written("pmml", "m.pmml")]


@cache
def dmn_texts():
    return [
        *(dmn_file(policy) for policy in ("FIRST", "PRIORITY", "UNIQUE", "ANY") * 4),
        *written("dmn", "m.dmn"),
    ]


def pmml(rng, folder):
    return _xml(pmml_texts(), rng, folder)


def dmn(rng, folder):
    return _xml(dmn_texts(), rng, folder)


READERS = {one.__name__: one for one in (language, boosters, ubjson, sheets, dmn, pmml, c50)}


def accepted(reader, seeds, folder):
    """How many of the damaged files of these seeds give a model."""
    with progress.hushed():
        return sum(READERS[reader](random.Random(seed), folder) for seed in seeds)


def _too_slow(*_):
    raise RuntimeError(f"this file takes more than {SLOW_SECONDS} s")


def main(reader, seconds, first_seed=0):
    with tempfile.TemporaryDirectory() as folder:
        accepted(reader, [-1], Path(folder))  # Makes the samples, outside the time limit.
    signal.signal(signal.SIGPROF, _too_slow)
    began, models, slowest, faults = time.process_time(), 0, 0.0, set()
    for tried, seed in enumerate(count(first_seed), 1):
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, SLOW_SECONDS)
        try:
            with tempfile.TemporaryDirectory() as folder:
                models += accepted(reader, [seed], Path(folder))
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            if (fault := (last.filename, last.lineno, str(error).rpartition(": ")[2][:12])) not in faults:
                faults.add(fault)
                print(f"seed {seed}:", *traceback.format_exception(error, limit=-4), flush=True)
        slowest, spent = max(slowest, time.process_time() - start), time.process_time() - began
        if spent > seconds:
            print(f"{spent:.0f} s, {tried:,} files, {models:,} models, {len(faults)} faults")
            break
    print(f"the slowest file took {slowest:.2f} s")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], *map(int, sys.argv[2:])))
