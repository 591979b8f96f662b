"""C5.0's defined attributes, as derived inputs."""

import re

from c50compile.data.c50.names import Attribute, NamesFile
from c50compile.ir.floats import FLOAT32_MAX, to_float32
from c50compile.ir.formulas import Formula, Operation, operands
from c50compile.ir.schema import Input, Kind
from c50compile.language.derivations import parse_formula
from c50compile.language.mistakes import Mistake
from c50compile.language.spelling import number_text, quoted
from c50compile.support import progress
from c50compile.support.phrasing import listed, shown

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
# Dates and times start as numbers do.
_PIECE = re.compile(rf"(?![0-9]{{4}}[-/][0-9]+[-/][0-9])({_NUMBER})|[-+*/() ]")


class Derivations:
    """`inputs` holds, by column, those that are arithmetic on numbers."""

    def __init__(self, names: NamesFile) -> None:
        self._names = names
        self.inputs: dict[str, Input] = {}
        numbers: dict[str, Input] = {}
        for position, attribute in enumerate(names.attributes):
            column = names.column(attribute.name)
            if attribute.form == "continuous" and attribute.name != names.target:
                numbers[column] = Input(column, Kind.FLOAT32)
            elif attribute.formula and (text := self._respelled(attribute, names.attributes[:position])):
                try:
                    formula = parse_formula(text, numbers)
                except Mistake:
                    continue
                numbers[column] = self.inputs[column] = Input(column, Kind.NUMBER, formula=formula)

    def _respelled(self, attribute: Attribute, earlier: tuple[Attribute, ...]) -> str | None:
        """In our language, if it has only names, numbers and arithmetic. The longest name matches."""
        names = sorted((one.name for one in earlier), key=len, reverse=True)
        rest, pieces = attribute.formula, []
        while rest:
            if name := next(filter(rest.startswith, names), None):
                pieces.append(quoted(self._names.column(name)))
                rest = rest[len(name) :]
            elif (found := _PIECE.match(rest)) and float(found[1] or 0) <= FLOAT32_MAX:
                pieces.append(number_text(to_float32(float(found[1]))) if found[1] else found[0])
                rest = rest[found.end() :]
            else:
                return None
        return " ".join(pieces).strip()

    def needed_for(self, tested: set[str]) -> set[str]:
        """These columns, and all that they are derived from."""
        needed = set(tested)
        for input in reversed(self.inputs.values()):
            if input.name in needed and input.formula is not None:
                needed.update(operands(input.formula))
        return needed

    def warn_of_rounding(self, tested: set[str]) -> None:
        rounded = [
            one.name for one in self.inputs.values() if one.name in tested and not self._is_exact(one.formula)
        ]
        if rounded:
            progress.log.warning(
                "C5.0 rounds each step of %s, and a quotient to a few decimals; this model does not, "
                "so a row that close to a cut can take the other branch",
                listed(list(map(shown, rounded))),
            )

    def _is_exact(self, formula: Formula | None) -> bool:
        """One sum, difference or product is rounded only at its end, which the cut can allow for."""
        if not isinstance(formula, Operation):
            return formula not in self.inputs
        parts = (formula.left, formula.right)
        return formula.sign != "/" and not any(
            isinstance(part, Operation) or part in self.inputs for part in parts
        )
