"""Building lark's parser from grammar/c50.lark, and keeping its table for the next run."""

import hashlib
import os
import sys
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import lark

from c50compile.support.errors import C50Error
from c50compile.support.files import replacing

# The table is a pickle, so it is kept only beside the compiled code: whoever can write there can already
# replace that code. Where we cannot write there, each process builds the table anew, in a tenth of a second.
_TABLES = Path(__file__).with_name("__pycache__")


def parser_for(transformer: lark.Transformer[Any, Any]) -> lark.Lark:
    text = (files("c50compile.grammar") / "c50.lark").read_text(encoding="utf-8")

    def built(table: Path | None) -> lark.Lark:
        cache = str(table) if table else False
        return lark.Lark(
            text, parser="lalr", start=["file", "test", "terms"], transformer=transformer, cache=cache
        )

    key = hashlib.sha256(f"{text} {lark.__version__} {sys.version_info[:2]}".encode()).hexdigest()[:16]
    if os.path.isfile(table := _TABLES / f"table-{key}.pickle"):
        return built(table)
    with suppress(C50Error), replacing(table) as draft:  # Another process never sees half of one.
        return built(draft)
    return built(None)
