"""Reading `derive` and `factor` lines, which add to the inputs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from c50compile.ir.formulas import Formula, Operation, Sign
from c50compile.ir.schema import Input, Kind
from c50compile.ir.source import Source
from c50compile.language import requirements
from c50compile.language.mistakes import AlreadyReported, Mistake, refuse
from c50compile.language.places import Word
from c50compile.language.shapes import Arithmetic, Statement
from c50compile.language.syntax import formula_in
from c50compile.language.words import is_number, number_of, options_in, text_of
from c50compile.support.errors import suggestion
from c50compile.support.phrasing import shown


def read_derived(statement: Statement, source: Source, inputs: Mapping[str, Input | None]) -> Input:
    """`inputs` are those that it may use, with None for one whose own line has a mistake."""
    assert statement.formula is not None
    name = statement.words[0]
    return Input(text_of(name), Kind.NUMBER, source=source, formula=_whole(statement.formula, inputs, name))


def parse_formula(text: str, inputs: Mapping[str, Input]) -> Formula:
    return _whole(formula_in(text), inputs, 0)


def _whole(written: Arithmetic | Word, inputs: Mapping[str, Input | None], where: Word | int) -> Formula:
    formula = _formula(written, inputs)
    refuse(where, requirements.of_formula(formula))
    return formula


def _formula(part: Arithmetic | Word, inputs: Mapping[str, Input | None]) -> Formula:
    if isinstance(part, Arithmetic):
        return Operation(cast(Sign, part.sign), _formula(part.left, inputs), _formula(part.right, inputs))
    if is_number(part) and "inf" not in part:
        return number_of(part, "a constant")
    if (name := text_of(part)) not in inputs:
        advice = suggestion(name, inputs) or "; a formula can use inputs, and what is derived above it"
        raise Mistake(part, f"no input {shown(name)}{advice}")
    if (input := inputs[name]) is None:
        raise AlreadyReported
    refuse(part, requirements.of_operand(input))
    return name


def as_factor(input: Input, statement: Statement) -> Input:
    example = '(code R12, wording "Debt is high for the income")'
    words = options_in(statement.details, ("code", "wording"), "a factor", example)
    texts = {name: text_of(word) for name, word in words.items()}
    for name, text in texts.items():
        if not text:
            raise Mistake(words[name], f"a factor's {name} cannot be empty; write one, or remove it")
    return replace(input, factor_code=texts.get("code"), factor_wording=texts.get("wording"))
