"""Reading a sum of trees."""

from dataclasses import replace

from c50compile.ir.schema import Target
from c50compile.ir.source import Source
from c50compile.ir.sums import Link, Points, Sum
from c50compile.ir.trees import ReasonCode, Tree
from c50compile.language import requirements
from c50compile.language.choices import ChoiceReader
from c50compile.language.mistakes import Mistake, refuse
from c50compile.language.parts import PartReader
from c50compile.language.shapes import Section, Statement
from c50compile.language.splits import blending_splits
from c50compile.language.trees import TreeReader
from c50compile.language.vocabulary import Vocabulary
from c50compile.language.words import choice_of, number_of, options_in, text_of

_LINKS: tuple[Link, ...] = ("logistic", "softmax", "exp", "none")
_SCALE = ("base", "odds", "double")
_SCALE_EXAMPLE = "(base 600, odds 50, double 20)"


class SumReader:
    def __init__(self, parts: PartReader) -> None:
        self.parts, self.vocabulary, self.mistakes = parts, parts.vocabulary, parts.mistakes
        as_numbers = Vocabulary(Target(self.vocabulary.target.name), self.vocabulary.inputs, self.mistakes)
        self.terms = PartReader(as_numbers, parts.comments, self.mistakes)
        self.choices = ChoiceReader(self.terms)

    def read(self, section: Section, source: Source) -> Sum:
        link, points = self._link(section)  # Nothing below can be read without it.
        statement, sections = self.parts.members_of(section, "start")
        start = statement and self.mistakes.attempt(self._start, statement, link)
        members, margins = [], []
        for part in sections:
            if part.keyword != "tree":
                self.mistakes.add(Mistake(part.keyword, "only trees can be added up; remove this"))
                continue
            margin, reason_code = self.mistakes.attempt(self._options, part, link) or (0, None)
            margins.append(margin)
            members.append(replace(self._tree(part), reason_code=reason_code))
        zeros = (0.0,) * requirements.margin_count(link, self.vocabulary.target)
        return Sum(tuple(members), tuple(margins), start or zeros, link, points, source)

    def _link(self, section: Section) -> tuple[Link, Points | None]:
        target, word = self.vocabulary.target, section.mode
        if word is None or choice_of(word, (*_LINKS, "points"), "a link") != "points":
            link: Link = "none" if word is None else choice_of(word, _LINKS, "a link")
            refuse(word or section.keyword, requirements.of_link(link, target))
            if section.details:
                raise Mistake(
                    section.details, "only `sum points` has a scale; a start goes on a `start` line"
                )
            return link, None
        scale = options_in(section.details, _SCALE, "a scale of points", _SCALE_EXAMPLE)
        if len(scale) < len(_SCALE):
            raise Mistake(word, f"give the whole scale, as in `sum points {_SCALE_EXAMPLE}`")
        points = Points(*(number_of(scale[name], name) for name in _SCALE))
        refuse(word, requirements.of_points(points, target))
        return "logistic", points

    def _start(self, statement: Statement, link: Link) -> tuple[float, ...]:
        (word,) = statement.words
        if word.startswith("(") != (link == "softmax"):
            advice = "a number for each class, as in (a 0.1, b -0.2)" if link == "softmax" else "one number"
            raise Mistake(word, f"this sum starts from {advice}")
        number = self.terms.vocabulary.answer
        return self.vocabulary.by_class(word, number) if link == "softmax" else (number(word),)

    def _options(self, section: Section, link: Link) -> tuple[int, ReasonCode | None]:
        """The margin that a tree adds to, and its reason code."""
        example = "(class a), or (code R1, baseline 20)"
        options = options_in(section.details, ("class", "code", "baseline"), "a tree of a sum", example)
        label, code, baseline = options.get("class"), options.get("code"), options.get("baseline")
        if (code is None) != (baseline is None):
            raise Mistake(
                section.keyword, "give a code and a baseline, as in `tree (code R1, baseline 20) {`"
            )
        reason_code = None
        if code and baseline:
            reason_code = ReasonCode(text_of(code), number_of(baseline, "a baseline"))
            refuse(code, requirements.of_reason_code(reason_code))
        if label is None and link == "softmax":
            raise Mistake(section.keyword, "say which class this tree adds to, as in `tree (class a) {`")
        if label is not None and link != "softmax":
            raise Mistake(label, "only the trees of `sum softmax` have a class; remove it")
        return 0 if label is None else self.vocabulary.label(label), reason_code

    def _tree(self, section: Section) -> Tree:
        self.terms.names = {}
        source = self.parts.comments.source(
            section.keyword.offset, section.block.opening, section.block.closing
        )
        tree = TreeReader(self.terms, self.choices).read(section._replace(details=None), source)
        for mistake in blending_splits(tree, self.terms.sound_inputs, blends=False):
            self.mistakes.add(mistake)
        return tree
