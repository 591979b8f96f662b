"""Reading a sum of trees."""

from c50compile.ir.schema import Target
from c50compile.ir.source import Source
from c50compile.ir.sums import Link, Points, Sum
from c50compile.ir.trees import Tree
from c50compile.language import requirements
from c50compile.language.choices import ChoiceReader
from c50compile.language.mistakes import Mistake, refuse
from c50compile.language.parts import PartReader
from c50compile.language.places import Word
from c50compile.language.shapes import Section, Statement
from c50compile.language.splits import blending_splits
from c50compile.language.trees import TreeReader
from c50compile.language.vocabulary import Vocabulary
from c50compile.language.words import choice_of, number_of, options_in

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
            margins.append(self.mistakes.attempt(self._margin, part, link) or 0)
            members.append(self._tree(part))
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

    def _margin(self, section: Section, link: Link) -> int:
        label: Word | None = options_in(section.details, ["class"], "a tree of a sum", "(class a)").get(
            "class"
        )
        if label is None and link == "softmax":
            raise Mistake(section.keyword, "say which class this tree adds to, as in `tree (class a) {`")
        if label is not None and link != "softmax":
            raise Mistake(label, "only the trees of `sum softmax` have a class; remove it")
        return 0 if label is None else self.vocabulary.label(label)

    def _tree(self, section: Section) -> Tree:
        self.terms.names = {}
        source = self.parts.comments.source(
            section.keyword.offset, section.block.opening, section.block.closing
        )
        tree = TreeReader(self.terms, self.choices).read(section._replace(details=None), source)
        for mistake in blending_splits(tree, self.terms.sound_inputs, blends=False):
            self.mistakes.add(mistake)
        return tree
