"""Reading what trees and rulesets share: a line's condition, answer, name and comments."""

from typing import cast

from c50compile.ir.conditions import Condition
from c50compile.ir.source import Source
from c50compile.ir.trees import Leaf
from c50compile.language import requirements
from c50compile.language.comments import Comments
from c50compile.language.mistakes import Mistake, Mistakes, refuse
from c50compile.language.places import Word
from c50compile.language.shapes import Answer, Block, Line, Section, Statement, Test
from c50compile.language.syntax import test_in
from c50compile.language.vocabulary import Vocabulary
from c50compile.language.words import text_of
from c50compile.support.limits import MAX_NODES
from c50compile.support.phrasing import shown


class PartReader:
    def __init__(self, vocabulary: Vocabulary, comments: Comments, mistakes: Mistakes) -> None:
        self.vocabulary, self.comments, self.mistakes = vocabulary, comments, mistakes
        self.sound_inputs = {name: input for name, input in vocabulary.inputs.items() if input is not None}
        self.names: dict[str, Word] = {}  # The reasons so far.
        self._most_nodes = requirements.most_nodes(len(vocabulary.target.classes))
        self._nodes = 0
        self.sources: dict[str, Source] = {}  # Of the lines that `members_of` has found.

    def count(self, offset: int, more: int = 1) -> None:
        """Note more nodes or rules."""
        self._nodes += more
        if self._nodes > self._most_nodes:
            why = " for so many classes" if self._most_nodes < MAX_NODES else ""
            raise Mistake(
                offset, f"this model is past the limit of {self._most_nodes:,} nodes and rules{why}"
            )

    def source(self, line: Line) -> Source:
        if not self.comments.waiting:
            return self.comments.places.of(line.start)
        outcome = line.outcome
        if isinstance(outcome, Answer):
            return self.comments.source(
                line.start, (outcome.probabilities or outcome.details or outcome.word).end
            )
        block = outcome if isinstance(outcome, Block) else outcome.block
        return self.comments.source(line.start, block.opening, block.closing)

    def condition(self, line: Line, test: Test) -> Condition:
        if (condition := self.vocabulary.conditions.get(test)) is not None:
            return condition
        if line.spelling and test.first.offset < line.start:  # An earlier line's mistake is here too.
            test = cast(Test, test_in(line.spelling, line.start, self.comments.code))
        return self.vocabulary.condition(test)

    def answer(self, answer: Answer) -> float:
        return self.mistakes.attempt(self.vocabulary.answer, answer.word) or 0

    def name(self, line: Line) -> str | None:
        return line.name and self.mistakes.attempt(self._new_name, line.name)

    def leaf(self, line: Line, answer: Answer, source: Source) -> Leaf:
        name, label, counts = line.name and self.name(line), self.answer(answer), None
        if answer.details is not None:
            counts = self.mistakes.attempt(self.vocabulary.counts, answer.details)
            counts = counts or (0.0,) * max(1, len(self.vocabulary.target.classes))
        shares = None
        if answer.probabilities is not None:
            shares = self.mistakes.attempt(self.vocabulary.probabilities, answer.probabilities)
        return Leaf(label, counts, answer.override, name, source, shares)

    def members_of(self, section: Section, keyword: str) -> tuple[Statement | None, list[Section]]:
        """The line with this keyword that a committee or a sum may start with, and its members."""
        lines, first = section.block.lines, None
        for line in lines:
            if isinstance(line, Section):
                continue
            if line.keyword != keyword:
                self.mistakes.add(
                    Mistake(line.keyword, f"a {section.keyword} has no {line.keyword}; remove it")
                )
            elif line is not lines[0]:
                message = (
                    f"a {section.keyword} has one `{keyword}` line, before its members; move or remove it"
                )
                self.mistakes.add(Mistake(line.keyword, message))
            else:
                first, self.sources[keyword] = line, self.comments.of_statement(line)
        members = [line for line in lines if isinstance(line, Section)]
        self.mistakes.attempt(
            refuse, section.keyword, requirements.of_member_count(len(members), section.keyword)
        )
        return first, members

    def _new_name(self, word: Word) -> str:
        name = text_of(word)
        refuse(word, requirements.of_reason(name))
        if (earlier := self.names.setdefault(name, word)) is not word:
            line = self.mistakes.place(earlier).line
            raise Mistake(word, f"line {line} has the name {shown(name)} too; rename one")
        return name
