"""Reading a tree."""

from dataclasses import dataclass, field, replace
from typing import Literal

from lark import Token

from c50compile.ir.conditions import Condition, Or, atoms
from c50compile.ir.schema import Input, Kind
from c50compile.ir.source import Source
from c50compile.ir.trees import Branch, Leaf, Node, Split, Tree
from c50compile.language import splits
from c50compile.language.mistakes import Mistake
from c50compile.language.parts import PartReader
from c50compile.language.syntax import Answer, Block, Junction, Line, Remainder, Section, Statement
from c50compile.language.words import choice_of, number_of, options_in
from c50compile.limits import MAX_DEPTH
from c50compile.phrasing import shown

_SMOOTHING: tuple[Literal["prior", "none"], ...] = ("prior", "none")
_NEVER = Or(())  # Stands in for a condition that could not be read.


@dataclass
class _OpenSplit:
    index: int
    block: Block
    lines: list[Line | Statement]  # Those still to read, last first.
    branches: list[Branch] = field(default_factory=list)
    stated: dict[str, Statement] = field(default_factory=dict)
    comments: tuple[str, ...] = ()  # From the lines in `stated`, for the next branch to carry.
    input: str | None = None
    has_else: bool = False
    is_whole: bool = True  # Whether every branch could be read.


class TreeReader:
    def __init__(self, parts: PartReader) -> None:
        self.parts, self.vocabulary, self.mistakes = parts, parts.vocabulary, parts.mistakes
        self.nodes: list[Node] = []
        self.broken: set[int] = set()

    def read(self, section: Section, source: Source) -> Tree:
        smoothing, favourite = self.mistakes.attempt(self._options, section) or ("none", 0)
        self.parts.count(section.keyword)
        match section.block.lines:
            case [Line(_, _, Junction(_, True, ()), Answer() as answer) as line]:
                self.nodes.append(self.parts.leaf(line, answer, self.parts.source(line)))
            case _:
                self._read_splits(section.block)
        tree = Tree(tuple(self.nodes), smoothing, favourite, source)
        for mistake in splits.outweighed_splits(tree):
            self.mistakes.add(mistake)
        for mistake in splits.unplaced_gaps(tree, self.parts.sound_inputs, self.broken):
            self.mistakes.add(mistake)
        return tree

    def _options(self, section: Section) -> tuple[Literal["prior", "none"], int]:
        options = options_in(section.details, ("smoothing", "ties"), "a tree", "(smoothing prior, ties yes)")
        smoothing, ties = options.get("smoothing"), options.get("ties")
        return (
            "none" if smoothing is None else choice_of(smoothing, _SMOOTHING, "a kind of smoothing"),
            0 if ties is None else self.vocabulary.label(ties),
        )

    def _read_splits(self, root: Block) -> None:
        path = [self._opened(root)]
        while path:
            split = path[-1]
            if not split.lines:
                self._close(path.pop())
            elif isinstance(line := split.lines.pop(), Statement):
                self.mistakes.attempt(self._note, line, split)
            elif line.test is None:
                split.is_whole = False
                self.mistakes.add(Mistake(line.first, "`otherwise` ends rules; in a tree, write `else ->`"))
            else:
                source = self._add_branch(line, split)
                if isinstance(line.outcome, Answer):
                    self.nodes.append(self.parts.leaf(line, line.outcome, source))
                elif isinstance(line.outcome, Block):
                    if line.name is not None:
                        self.mistakes.add(Mistake(line.name, "only leaves and rules have names; remove it"))
                    if len(path) >= MAX_DEPTH:
                        raise Mistake(line.first, f"this tree is deeper than the limit of {MAX_DEPTH:,}")
                    path.append(self._opened(line.outcome))

    def _opened(self, block: Block) -> _OpenSplit:
        self.nodes.append(Leaf(0))  # It keeps the split's place until its branches are known.
        return _OpenSplit(len(self.nodes) - 1, block, block.lines[::-1])

    def _note(self, statement: Statement, split: _OpenSplit) -> None:
        keyword = statement.keyword
        if split.branches or split.stated.setdefault(str(keyword), statement) is not statement:
            raise Mistake(keyword, f"a test has one `{keyword}` line, before its branches; move or remove it")
        split.comments += self.parts.comments.source(keyword, statement.words[-1]).comments

    def _add_branch(self, line: Line, split: _OpenSplit) -> Source:
        self.parts.count(line.first)
        source = self.parts.source(line)
        if split.comments:
            source, split.comments = source._replace(above=split.comments + source.above), ()
        test = self.mistakes.attempt(self._test, line, split)
        split.is_whole &= test is not None
        condition, is_else = test or (_NEVER, False)
        split.branches.append(Branch(condition, len(self.nodes), is_else, source))
        return source

    def _test(self, line: Line, split: _OpenSplit) -> tuple[Condition | None, bool]:
        test = line.test
        if is_else := isinstance(test, Remainder):
            if split.has_else:
                raise Mistake(line.first, "this test has an `else` already; remove one")
            split.has_else, test = True, test.gap
            if test is not None and test.negated:
                raise Mistake(test.first, "`else` takes every other value already; remove `not`, or all this")
        if test is None:
            return None, True
        assert not isinstance(test, Remainder)
        condition = self.vocabulary.condition(test)
        names = [atom.input for atom in atoms(condition)]
        if not names:
            raise Mistake(test.first, "a branch tests an input; write `else` for all the values left over")
        tested = names[0] if split.input is None else split.input
        for name in names:
            if name != tested:
                raise Mistake(
                    test.first,
                    f"the branches of one test are on one input, but here are {shown(tested)} and "
                    f"{shown(name)}; nest one test inside the other with {{ }}, or use `rules first`",
                )
        split.input = tested
        return condition, is_else

    def _close(self, open: _OpenSplit) -> None:
        if open.input is None and open.is_whole:
            message = "these braces hold no test; write branches such as `x <= 5 -> yes`"
            self.mistakes.add(Mistake(open.block.opening, message))
        if not open.branches:
            self.nodes[open.index] = Leaf(0, (0.0,) * max(1, len(self.vocabulary.target.classes)))
            return
        split = Split(open.input or "", tuple(open.branches))
        if stated := open.stated.get("counts"):
            split = replace(split, counts=self.mistakes.attempt(self.vocabulary.counts, stated.words[0]))
        if open.input is None or not open.is_whole:
            self.broken.add(open.index)
        else:
            input = self.parts.sound_inputs[open.input]
            for mistake in splits.overlaps_and_holes(split, input):
                self.mistakes.add(mistake)
            if stated := open.stated.get("soft"):
                split = self.mistakes.attempt(self._softened, split, input, stated) or split
        self.nodes[open.index] = split

    def _softened(self, split: Split, input: Input, statement: Statement) -> Split:
        if input.kind.is_discrete:
            raise Mistake(statement.keyword, "only numbers, dates and timestamps have soft cuts; remove this")
        low, high = (self._bound(word, input) for word in statement.words)
        split = replace(split, soft=(low, high))
        if fault := splits.soft_fault(split, input):
            raise Mistake(statement.keyword, fault)
        return split

    def _bound(self, word: Token, input: Input) -> float:
        if input.kind in (Kind.DATE, Kind.TIMESTAMP) and word[4:5] == word[7:8] == "-":
            return input.encode(self.vocabulary.value(word, input))
        return number_of(word, "a soft bound")
