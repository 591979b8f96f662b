"""All that differs between the versions of the model file. No other module asks which one it has.

Format 1 lacks some lines, and does not record how training spelled numbers and dates. It also means some
things otherwise: `{1,000}` is 1 and 0, costs leave rules and unmarked leaves as they are, and a threshold
can overturn a policy rule.
"""

import re
from dataclasses import replace

from c50compile.ir.model import Body, Committee, Definition, Ruleset
from c50compile.ir.schema import Input
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Tree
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


def is_strict(version: int) -> bool:
    """Whether it is an error, and not just a warning, to write what may not mean what it seems to."""
    return version > FIRST


def rules_must_say_costs_met(version: int) -> bool:
    return version > FIRST


def migrated(model: Definition, version: int) -> Definition:
    """The model that a file of this version meant, given what its text would mean in the latest."""
    if version == LATEST:
        return model
    advice = f"start with `c50 {LATEST}`, which `c50compile fmt --upgrade` does with no change of answers"
    for input in model.schema.inputs:
        if input.decimal != "." or _has_additions(input):
            assert input.source is not None
            raise Mistake(input.source, f"format {version} cannot say this of an input; {advice}")
    if addition := _addition(model):
        raise Mistake(model.sources["c50"], f"format {version} has no {addition}; {advice}")
    inputs = tuple(replace(input, decimal=None) for input in model.schema.inputs)
    body = model.body if model.threshold is None else _under_threshold(model.body)
    return replace(model, schema=replace(model.schema, inputs=inputs), body=body)


def version_for(model: Definition) -> int:
    """The version to write. A model from a format 1 file stays in it, until it gains something newer."""
    has_record = any(input.decimal or _has_additions(input) for input in model.schema.inputs)
    has_new_meaning = any(rule_options(model, stage, FIRST) for stage in model.stages)
    return LATEST if has_record or has_new_meaning or _addition(model) else FIRST


def rule_options(model: Definition, ruleset: Ruleset, version: int) -> list[str]:
    """How these rules meet the costs and the threshold, where that is not the way of this version.

    Format 1 cannot say it. Its words for that stand only in the text that a fingerprint is the hash of.
    """
    has_costs = model.costs is not None and not ruleset.is_policy
    has_threshold = model.threshold is not None and replace(ruleset, takes_threshold=False).is_policy
    takes_costs, takes_threshold = ruleset.takes_costs, ruleset.takes_threshold
    if version == FIRST:
        marks = {
            "costs apply": has_costs and takes_costs,
            "answers stand": has_threshold and not takes_threshold,
        }
    else:
        marks = {
            "costs met": has_costs and not takes_costs,
            "threshold applies": has_threshold and takes_threshold,
        }
    return [mark for mark, is_needed in marks.items() if is_needed]


def _under_threshold(body: Body) -> Body:
    if not isinstance(body, Ruleset) or isinstance(body.otherwise, Leaf):
        return body
    return replace(body, otherwise=_under_threshold(body.otherwise), takes_threshold=body.mode == "first")


def _has_additions(input: Input) -> bool:
    return any((input.date_order, input.width, input.formula, input.factor_code, input.factor_wording))


def _addition(model: Definition) -> str | None:
    """Something in the model, apart from its inputs, that came with format 2."""
    nodes = (node for part in model.parts() if isinstance(part, Tree) for node in part.nodes)
    present = {
        "`event`": model.event is not None,
        "`decide`": model.decide is not None,
        "class weights": model.class_weights is not None,
        "`monotone`": bool(model.monotone),
        "`budget`": model.budget is not None,
        "`sum`": isinstance(model.last, Sum),
        "`prior`": isinstance(model.last, Committee) and model.last.prior is not None,
        "probabilities at a leaf": any(isinstance(node, Leaf) and node.probabilities for node in nodes),
    }
    return next((name for name, is_present in present.items() if is_present), None)
