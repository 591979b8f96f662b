"""Reading a tree."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from c50compile.ir.schema import Input, Kind
from c50compile.ir.source import Source
from c50compile.ir.trees import Branch, Leaf, Node, Split, Tree
from c50compile.language import splits
from c50compile.language.choices import Choice, ChoiceReader, Way
from c50compile.language.mistakes import Mistake, refuse
from c50compile.language.parts import PartReader
from c50compile.language.places import Word
from c50compile.language.shapes import Answer, Block, Junction, Line, Section, Statement
from c50compile.language.words import choice_of, number_of, options_in

_SMOOTHING: tuple[Literal["prior", "none"], ...] = ("prior", "none")


@dataclass(slots=True)
class _OpenSplit:
    index: int
    choice: Choice
    stated: dict[str, Statement]
    comments: tuple[str, ...]  # From the lines in `stated`, for the first branch to carry.
    unread: Iterator[tuple[Line, Way]]
    branches: list[Branch]


class TreeReader:
    def __init__(self, parts: PartReader, choices: ChoiceReader) -> None:
        self.parts, self.vocabulary, self.mistakes = parts, parts.vocabulary, parts.mistakes
        self.choices = choices
        self.nodes: list[Node] = []
        self.broken: set[int] = set()
        self.no_branches = Leaf(0, (0.0,) * max(1, len(self.vocabulary.target.classes)))

    def read(self, section: Section, source: Source) -> Tree:
        smoothing, tie_class = self.mistakes.attempt(self._options, section) or ("none", 0)
        self.parts.count(section.keyword.offset)
        match section.block.lines:
            case [Line(_, _, Junction(_, True, ()), Answer() as answer) as line]:
                self.nodes.append(self.parts.leaf(line, answer, self.parts.source(line)))
            case _:
                self._read_splits(section.block)
        tree = Tree(tuple(self.nodes), smoothing, tie_class, source)
        for mistake in splits.tree_mistakes(tree, self.parts.sound_inputs, self.broken):
            self.mistakes.add(mistake)
        return tree

    def _options(self, section: Section) -> tuple[Literal["prior", "none"], int]:
        options = options_in(section.details, ("smoothing", "ties"), "a tree", "(smoothing prior, ties yes)")
        smoothing, ties = options.get("smoothing"), options.get("ties")
        return (
            "none" if smoothing is None else choice_of(smoothing, _SMOOTHING, "a kind of smoothing"),
            0 if ties is None else self.vocabulary.label(ties),
        )

    def _read_splits(self, root: Block[Line | Statement]) -> None:
        parts, nodes = self.parts, self.nodes
        path = [self._opened(root)]
        while path:
            split = path[-1]
            for line, (condition, is_else) in split.unread:
                source, outcome = parts.source(line), line.outcome
                if split.comments and not split.branches:
                    source = source._replace(above=split.comments + source.above)
                split.branches.append(Branch(condition, len(nodes), is_else, source))
                if isinstance(outcome, Answer):
                    nodes.append(parts.leaf(line, outcome, source))
                elif isinstance(outcome, Block):
                    if line.name is not None:
                        self.mistakes.add(Mistake(line.name, "only leaves and rules have names; remove it"))
                    path.append(self._opened(outcome))
                    break
                else:
                    nodes.append(self.no_branches)
            else:
                self._close(path.pop())

    def _opened(self, block: Block[Line | Statement]) -> _OpenSplit:
        lines: list[Line] = []
        stated: dict[str, Statement] = {}
        comments: tuple[str, ...] = ()
        for line in block.lines:
            if isinstance(line, Line):
                lines.append(line)
            elif lines or stated.setdefault(line.keyword, line) is not line:
                message = f"a test has one `{line.keyword}` line, before its branches; move or remove it"
                self.mistakes.add(Mistake(line.keyword, message))
            else:
                comments += self.parts.comments.of_statement(line).comments
        block.lines.clear()  # So that lines are let go as they are read.
        self.parts.count(block.opening, len(lines))
        choice = self.choices.read(lines, block.opening)
        self.nodes.append(self.no_branches)  # It keeps the split's place until its branches are known.
        unread = zip(lines, choice.ways)  # noqa: B905 (they are as long, and the check is slow)
        return _OpenSplit(len(self.nodes) - 1, choice, stated, comments, unread, [])

    def _close(self, open: _OpenSplit) -> None:
        if not open.branches:
            return
        input, stated = open.choice.input, open.stated
        split = Split(input.name if input else "", tuple(open.branches))
        if "counts" in stated:
            split = replace(
                split, counts=self.mistakes.attempt(self.vocabulary.counts, stated["counts"].words[0])
            )
        if input is None or not open.choice.is_whole:
            self.broken.add(open.index)
        else:
            if not open.choice.is_sound:
                faults = list(splits.overlaps_and_holes(split, input))
                open.choice.is_sound = not faults
                for mistake in faults:
                    self.mistakes.add(mistake)
            if "soft" in stated:
                split = self.mistakes.attempt(self._softened, split, input, stated["soft"]) or split
        self.nodes[open.index] = split

    def _softened(self, split: Split, input: Input, statement: Statement) -> Split:
        low, high = (self._bound(word, input) for word in statement.words)
        split = replace(split, soft=(low, high))
        refuse(statement.keyword, splits.soft_fault(split, input))
        return split

    def _bound(self, word: Word, input: Input) -> float:
        if input.kind in (Kind.DATE, Kind.TIMESTAMP) and word[4:5] == word[7:8] == "-":
            return input.encode(self.vocabulary.value(word, input))
        return number_of(word, "a soft bound")
