"""Reading conditions, answers and counts in the words that a file has declared."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from typing import cast, get_args

from c50compile.ir.conditions import And, Between, Compare, Condition, In, IsMissing, Operator, Or
from c50compile.ir.schema import Input, Kind, Level, Target, Value, level_text
from c50compile.ir.trees import Counts
from c50compile.language import requirements, words
from c50compile.language.ambiguity import dotted_thousands, split_number
from c50compile.language.mistakes import AlreadyReported, Mistake, Mistakes, refuse
from c50compile.language.places import Word
from c50compile.language.shapes import ComparisonTest, Junction, Membership, MissingTest, Range, Test
from c50compile.language.spelling import value_text
from c50compile.language.words import shown_word, text_of
from c50compile.support.phrasing import shown

_OPERATORS = get_args(Operator)
_MEANT = {"==": "=", "===": "=", "<>": "!=", "!==": "!=", "=<": "<=", "=>": ">="}
_COUNTS_KEPT = 4096
_MISSING_WORDS = frozenset(("missing", "null", "none", "nan", "na", ""))


class _Levels:
    """The classes, or an input's levels, found by their spelling."""

    def __init__(self, levels: Sequence[Level], owner: str, what: str, mistakes: Mistakes) -> None:
        self.levels, self.owner, self.what, self.mistakes = levels, shown(owner), what, mistakes
        self.by_spelling: dict[str, int] = {}

    @cached_property
    def by_text(self) -> dict[str, int]:
        return {level_text(level): position for position, level in enumerate(self.levels)}

    @cached_property
    def _spellings(self) -> list[str]:
        return [value_text(level) for level in self.levels]

    def position(self, word: Word) -> int:
        if (position := self.by_spelling.get(word)) is None:
            position = self.by_spelling[word] = self._find(word)
        return position

    def _find(self, word: Word) -> int:
        text = text_of(word)
        position = self.by_text.get(text)
        if position is None:
            advice = self.mistakes.suggestion(text, self.by_text) or self._other_advice(text)
            raise Mistake(word, f"{self.owner} has no {self.what} {shown(text)}{advice}")
        if words.is_quoted(word) and not isinstance(self.levels[position], str):
            raise Mistake(word, f"the {self.what} {text} of {self.owner} is not text; remove the quotes")
        return position

    def _other_advice(self, text: str) -> str:
        if self.what == "level" and text.casefold() in _MISSING_WORDS:
            return "; to test for a missing value, write `is missing`"
        known = words.listing(self._spellings)
        return f"; {f'write {known}, or ' if known else ''}add it where {self.owner} is declared"


class Vocabulary:
    """`inputs` holds None for one whose own line has a mistake."""

    def __init__(
        self,
        target: Target,
        inputs: Mapping[str, Input | None],
        mistakes: Mistakes,
        answers_are: str = "class",
    ) -> None:
        self.target, self.inputs, self.mistakes = target, inputs, mistakes
        self._classes = _Levels(target.classes, target.name, answers_are, mistakes)
        self._levels = {
            name: _Levels(input.levels, name, "level", mistakes) for name, input in inputs.items() if input
        }
        self._shown = cache(shown)
        self._count_names = [value_text(label) for label in target.classes] or ["cover"]
        self._count_positions = {name: position for position, name in enumerate(self._count_names)}
        self.conditions: dict[Test, Condition] = {}  # Those that were read without a mistake.
        self._recent_counts: dict[str, Counts] = {}  # Small leaves repeat theirs, and then share them.

    def label(self, word: Word) -> int:
        if self.target.is_regression:
            raise Mistake(word, "this target is a number, so it has no classes; remove this")
        return self._classes.position(word)

    def answer(self, word: Word) -> float:
        if self.target.classes:
            return self._classes.position(word)
        number = words.number_of(word, f"the target {shown(self.target.name)}")
        refuse(word, requirements.of_number_answer(number))
        return number

    def counts(self, details: Word) -> Counts:
        if (counts := self._recent_counts.get(details)) is None:
            if len(self._recent_counts) == _COUNTS_KEPT:
                self._recent_counts.clear()
            counts = self._printed_counts(details) or self._typed_counts(details)
            self._recent_counts[details] = counts
        return counts

    def _printed_counts(self, details: Word) -> Counts | None:
        """Counts laid out as the printer does it, which is most of a large file."""
        counts = [0.0] * len(self._count_names)
        for pair in details[1:-1].split(", "):
            name, _, number = pair.rpartition(" ")
            position = self._count_positions.get(name)
            if position is None or counts[position] or not words.PLAIN_AMOUNT.fullmatch(number):
                return None
            counts[position] = float(number)
        return tuple(counts)

    def _typed_counts(self, details: Word) -> Counts:
        if details[1:-1].strip() == "empty":
            return (0.0,) * len(self._count_names)
        return self.by_class(details, lambda word: words.amount_of(word, "a count"), ", or else (empty)")

    def by_class(
        self, details: Word, number_of: Callable[[Word], float], advice: str = "", absent: float = 0.0
    ) -> tuple[float, ...]:
        """The numbers in `(no 3, yes 40)`; in regression, the one in `(cover 43)`."""
        numbers: dict[int, float] = {}
        for name, number in words.pairs_in(details, f"({self._count_names[0]} 12){advice}"):
            if self.target.is_regression:
                words.choice_of(name, ["cover"], "something that a leaf can state")
            position = 0 if self.target.is_regression else self.label(name)
            if numbers.get(position):
                raise Mistake(name, f"{shown_word(name)} is given twice; remove one")
            numbers[position] = number_of(number)
        return tuple(numbers.get(position, absent) for position in range(len(self._count_names)))

    def probabilities(self, details: Word) -> tuple[float, ...]:
        refuse(details, requirements.of_classes(self.target, "a leaf's probabilities"))
        shares = self.by_class(details, lambda word: words.amount_of(word, "a probability"))
        refuse(details, requirements.of_probabilities(shares))
        return shares

    def input(self, word: Word) -> Input:
        name = text_of(word)
        if " " in word and words.score_words(word):
            raise Mistake(word, "only the rules of `decide` can test the model's score; move this there")
        if name not in self.inputs:
            if name == self.target.name:
                raise Mistake(word, f"{shown(name)} is the target; a condition can only test inputs")
            advice = self.mistakes.suggestion(name, self.inputs) or "; declare it on an `input` line"
            if not words.is_quoted(word) and name[0] in "0123456789-+.":
                advice = "; put the input first, as in x > 5"
            raise Mistake(word, f"no input {shown(name)}{advice}")
        if (input := self.inputs[name]) is None:
            raise AlreadyReported
        return input

    def value(self, word: Word, input: Input) -> Value:
        if input.kind.has_levels:
            return input.levels[self._levels[input.name].position(word)]
        what = self._shown(input.name)
        if text_of(word).casefold() in _MISSING_WORDS:
            raise Mistake(word, "a missing value cannot be compared; to test for one, write `is missing`")
        match input.kind:
            case Kind.BOOLEAN:
                if word not in ("true", "false"):
                    raise Mistake(word, f"{what} is a boolean; write true or false, without quotes")
                return str(word) == "true"
            case Kind.INTEGER:
                self.mistakes.add_ambiguity(dotted_thousands(word))
                return words.integer_of(word, what)
            case Kind.DATE:
                return words.date_of(word, what)
            case Kind.TIMESTAMP:
                return words.timestamp_of(word, what)
        return words.number_of(word, what)

    def condition(self, test: Test) -> Condition:
        if (condition := self.conditions.get(test)) is None:
            condition = self.conditions[test] = self._condition(test)
        return condition

    def _condition(self, test: Test) -> Condition:
        match test:
            case ComparisonTest():
                return self._comparison(test)
            case Range():
                return self._range(test)
            case Membership(name, negated, listed):
                input = self.input(name)
                self.mistakes.add_ambiguity(split_number(listed, may_be_fraction=input.kind.is_floating))
                return In(input.name, tuple([self.value(word, input) for word in listed]), negated)
            case MissingTest(name, negated):
                return IsMissing(self.input(name).name, negated)
            case Junction():
                return self._junction(test)

    def _junction(self, test: Junction) -> Condition:
        attempts = [self.mistakes.attempt(self.condition, part) for part in test.parts]
        parts = tuple(part for part in attempts if part is not None)
        if len(parts) < len(attempts):
            raise AlreadyReported
        return And(parts) if test.needs_all else Or(parts)

    def _comparison(self, test: ComparisonTest) -> Compare:
        input = self.input(test.first)
        return Compare(input.name, _operator(test.operator, input), self.value(test.value, input))

    def _range(self, test: Range) -> Between:
        input = self.input(test.input)
        first, last = _operator(test.first_operator, input), _operator(test.last_operator, input)
        if first[0] != last[0] or first[0] not in "<>":
            raise Mistake(test.last_operator, "a range points one way; write it as in 1 < x <= 5")
        ends = [(self.value(test.first, input), "=" in first), (self.value(test.last, input), "=" in last)]
        (low, includes_low), (high, includes_high) = ends if first[0] == "<" else ends[::-1]
        return Between(input.name, low, high, includes_low, includes_high)


def _operator(word: Word, input: Input) -> Operator:
    if word not in _OPERATORS:
        meant = _MEANT.get(word) or words.listing(_OPERATORS)
        raise Mistake(word, f"{shown(word)} is not a comparison; write {meant}")
    refuse(word, requirements.of_operator(word, input))
    return cast(Operator, str(word))
