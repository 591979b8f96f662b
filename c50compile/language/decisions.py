"""Reading `decide`: rules with outcomes of their own, which may test the model's score."""

from dataclasses import replace

from c50compile.ir.conditions import And, Condition, Or
from c50compile.ir.model import Decide, Definition, score_inputs
from c50compile.ir.schema import Input, Target, Value
from c50compile.language import header, requirements
from c50compile.language.bodies import BodyReader
from c50compile.language.mistakes import Mistake, refuse
from c50compile.language.parts import PartReader
from c50compile.language.places import Word, word_at
from c50compile.language.shapes import Answer, Line, Section, Statement, Test
from c50compile.language.vocabulary import Vocabulary
from c50compile.language.words import score_words


def read_decide(section: Section, model: Definition, of_model: PartReader) -> Decide:
    mistakes, outcomes = of_model.mistakes, header.read_outcomes(section.outcomes)
    lines = [line for line in section.block.lines if mistakes.attempt(_is_plain, line)]
    vocabulary = _DecisionVocabulary(Target("decide", outcomes), model, of_model.vocabulary)
    reader = BodyReader(PartReader(vocabulary, of_model.comments, mistakes))
    start = section.keyword.offset
    source = of_model.comments.source(start, section.block.opening, section.block.closing)
    as_rules = section._replace(mode=word_at(start, "first"), block=replace(section.block, lines=lines))
    return Decide(outcomes, reader.ruleset(as_rules, source))


def _is_plain(line: Line | Statement) -> bool:
    outcome = line.outcome if isinstance(line, Line) else None
    if isinstance(outcome, Section):
        raise Mistake(outcome.keyword, "`decide` holds no model; end it with `otherwise` and an outcome")
    if isinstance(outcome, Answer) and (outcome.override or outcome.details):
        raise Mistake(outcome.word, "an outcome stands as it is written; remove what follows it")
    return True


class _DecisionVocabulary(Vocabulary):
    def __init__(self, outcomes: Target, model: Definition, of_model: Vocabulary) -> None:
        *self._probabilities, self._score = scores = score_inputs(model.schema)
        self._of_model, self._has_score = of_model, requirements.has_score(model)
        self._scores = {input.name for input in scores}
        super().__init__(outcomes, of_model.inputs, of_model.mistakes, answers_are="outcome")

    def input(self, word: Word) -> Input:
        match score_words(word):
            case "probability", label:
                if self._of_model.target.is_regression:
                    raise Mistake(word, "this target is a number, which has no probability; test `score`")
                return self._probabilities[self._of_model.label(label)]
            case None if word == "probability" and word not in self.inputs:
                raise Mistake(word, "name the class too, as in probability bad >= 0.2")
            case None if word != "score" or ("score" in self.inputs and not self._has_score):
                return self._of_model.input(word)
            case None if "score" in self.inputs:
                advice = 'write `model score` for the model\'s, or "score" in quotes for the input'
                raise Mistake(word, f"an input is called score too; {advice}")
        if not self._has_score:
            raise Mistake(word, "only regression and scorecards have a score; test `probability` and a class")
        return self._score

    def value(self, word: Word, input: Input) -> Value:
        value = super().value(word, input)
        if input.name in self._scores:
            assert isinstance(value, float)
            refuse(word, requirements.of_score_constant(value, is_probability=input is not self._score))
        return value

    def _condition(self, test: Test) -> Condition:
        condition = super()._condition(test)
        if not isinstance(condition, And | Or) and condition.input in self._scores:
            refuse(test.first, requirements.of_score_test(condition))
        return condition
