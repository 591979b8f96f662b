"""All that differs between the versions of the model file. No other module asks which one it has.

Format 1 does not record how training spelled numbers and dates, has no small integer types, and reads
`{1,000}` as 1 and 0.
"""

import re
from dataclasses import replace

from c50compile.ir.model import Definition
from c50compile.language.mistakes import Mistake
from c50compile.language.other_files import other_file
from c50compile.support.file_kinds import START_BYTES

FIRST, LATEST = 1, 2

_VERSION = re.compile(r"\s*+(?:c50[^\S\n]++([0-9]{1,9})[^\S\n]*+$)?", re.MULTILINE)


def version_of(code: str, text: str) -> int:
    """Read before the grammar has its say, since a later version may have another grammar.

    `code` is the `text` without its comments.
    """
    found = _VERSION.match(code)
    assert found is not None
    if found[1] is None:
        other = other_file(text[:START_BYTES].encode(errors="replace"))
        raise Mistake(found.end(), other or f"a model file starts with the line `c50 {LATEST}`; add it")
    if not FIRST <= (version := int(found[1])) <= LATEST:
        advice = "upgrade c50compile" if version > LATEST else f"write c50 {LATEST}"
        message = f"this file has format version {version}, and this program reads up to {LATEST}; {advice}"
        raise Mistake(found.start(1), message)
    return version


def tolerates_ambiguity(version: int) -> bool:
    """Whether a number that can be read in two ways is only a warning."""
    return version == FIRST


def migrated(model: Definition, version: int) -> Definition:
    """The model that a file of this version meant, given what its text would mean in the latest."""
    if version == LATEST:
        return model
    for input in model.schema.inputs:
        if input.decimal != "." or input.date_order or input.width:
            assert input.source is not None
            message = f"format {version} cannot say this of an input; start with `c50 {LATEST}`"
            raise Mistake(input.source, message)
    inputs = tuple(replace(input, decimal=None) for input in model.schema.inputs)
    return replace(model, schema=replace(model.schema, inputs=inputs))


def version_for(model: Definition) -> int:
    """The version to write. A model from a format 1 file stays in it, until it gains something newer."""
    has_record = any(input.decimal or input.date_order or input.width for input in model.schema.inputs)
    return LATEST if has_record else FIRST
