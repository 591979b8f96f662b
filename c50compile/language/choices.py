"""Reading the tests of one split's branches. A large model makes the same few choices over and over."""

from dataclasses import dataclass, field

from c50compile.ir.conditions import Condition, Or, atoms
from c50compile.ir.schema import Input
from c50compile.ir.trees import Else
from c50compile.language.mistakes import Mistake
from c50compile.language.parts import PartReader
from c50compile.language.shapes import Line, Remainder, Test
from c50compile.support.phrasing import shown

Way = tuple[Condition | None, Else]  # A branch's condition, and whether it is `else`.

_UNREADABLE: Way = (Or(()), False)


@dataclass(slots=True)
class Choice:
    ways: list[Way] = field(default_factory=list)
    input: Input | None = None
    has_else: bool = False
    is_whole: bool = True  # Whether every test could be read.
    is_sound: bool = False  # Whether it has been found to have no overlap and no hole.


class ChoiceReader:
    def __init__(self, parts: PartReader) -> None:
        self.parts, self.mistakes = parts, parts.mistakes
        self._known: dict[tuple[Test | Remainder | None, ...], Choice] = {}

    def read(self, lines: list[Line], opening: int) -> Choice:
        tests = tuple([line.test for line in lines])
        if (choice := self._known.get(tests)) is not None and choice.is_sound:
            return choice
        choice = self._known[tests] = Choice()
        for line in lines:
            way = self.mistakes.attempt(self._way, line, choice)
            choice.ways.append(way or _UNREADABLE)
            choice.is_whole &= way is not None
        if choice.input is None and choice.is_whole:
            message = "these braces hold no test; write branches such as `x <= 5 -> yes`"
            self.mistakes.add(Mistake(opening, message))
        return choice

    def _way(self, line: Line, choice: Choice) -> Way:
        if line.test is None:
            raise Mistake(line.start, "`otherwise` ends rules; in a tree, write `else ->`")
        if not isinstance(line.test, Remainder):
            return self._condition(line, line.test, choice), False
        if choice.has_else:
            raise Mistake(line.start, "this test has an `else` already; remove one")
        choice.has_else, missing = True, line.test.missing
        if missing is not None and missing.negated:
            raise Mistake(missing.first, "`else` takes every other value already; remove `not`, or all this")
        condition = missing and self._condition(line, missing, choice)
        return condition, "declared" if line.test.is_declared else True

    def _condition(self, line: Line, test: Test, choice: Choice) -> Condition:
        condition, start = self.parts.condition(line, test), max(line.start, test.first.offset)
        names = [atom.input for atom in atoms(condition)]
        if not names:
            raise Mistake(start, "a branch tests an input; write `else` for all the values left over")
        tested = choice.input or self.parts.sound_inputs[names[0]]
        for name in names:
            if name != tested.name:
                raise Mistake(
                    start,
                    f"the branches of one test are on one input, but here are {shown(tested.name)} and "
                    f"{shown(name)}; nest one test inside the other with {{ }}, or use `rules first`",
                )
        choice.input = tested
        return condition
