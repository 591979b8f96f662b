"""Damaged copies of C5.0's files, for tests.fuzz. Reading one gives a sound result or a C50Error."""

import re
from contextlib import suppress
from pathlib import Path

from c50compile.data.c50.cases import read_c50_columns, read_c50_dataset
from c50compile.exchange.c50.model import read_c50_model
from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from c50compile.plan.lower import available_outputs, lower
from c50compile.support import progress
from c50compile.support.errors import C50Error
from tests.data.test_c50_cases import DATA, NAMES

MODELS = Path(__file__).parent / "models"
SEEDS = [
    {file.suffix: file.read_bytes() for file in sorted(MODELS.glob(f"{stem}.*")) if file.suffix != ".csv"}
    for stem in ("tree", "rules", "costs", "soft", "awkward", "see5", "see5-rules", "boosted")
] + [{".names": NAMES.encode(), ".data": DATA.encode()}] * 3
PIECES = (
    *b', : . | \\ " = ? N/A := 0 -1 1 2 3 1e38 -3.4028235e38 1e-45 1e999 999999999 nan \xff \xc3\xa9'.split(),
    *b"[ordered] continuous date time timestamp ignore label class outcome 0000-00-00 0001-01-01".split(),
    *(b"", b" ", b"\n", b"\r", b"\x0c", b"\xc2\xa0", b"discrete 3", b"case weight", b"attributes excluded"),
    *(b' low="0" high="737740"', b' elts="N/A"', b' freq="0,0"', b' val="N/A"', b": 1, 1.0000001"),
)
TOKEN = re.compile(rb"[\w/.-]+|[\s\S]")


def mutated(content, rng):
    parts = content.splitlines(keepends=True) if rng.random() < 0.25 else TOKEN.findall(content)
    if not parts:
        return rng.choice(PIECES)
    words = [at for at, part in enumerate(parts) if len(part) > 1 or part.isalnum()] or [0]
    at = rng.choice(words) if rng.random() < 0.7 else rng.randrange(len(parts))
    other = rng.choice(PIECES) if rng.random() < 0.5 else parts[rng.choice(words)]
    parts[at] = rng.choice((other, other, other, parts[at] + other, b""))
    return b"".join(parts[: at + 1] if rng.random() < 0.03 else parts)


def c50(rng, folder):
    """Returns whether the files were accepted."""
    files = dict(rng.choice(SEEDS))
    for suffix in rng.choices(list(files), k=rng.choice((1, 1, 2, 3))):
        files[suffix] = mutated(files[suffix], rng)
    stem = folder / "".join(files).replace(".", "")
    for suffix, content in files.items():
        stem.with_suffix(suffix).write_bytes(content)
    if ".data" in files:
        with suppress(C50Error), progress.hushed():
            read_c50_columns(stem.with_suffix(".data"))
            dataset = read_c50_dataset(stem.with_suffix(".data"))
            assert len(dataset.table.rows()) == len(dataset.answers)
            assert set(dataset.answers) <= set(range(len(dataset.target.classes)))
            return True
        return False
    try:
        model = read_c50_model(stem.with_suffix(".tree" if ".tree" in files else ".rules"))
    except C50Error as error:
        assert "\n" not in str(error)
        return False
    assert parse(to_text(model)) == model
    lower(model, available_outputs(model))
    return True
