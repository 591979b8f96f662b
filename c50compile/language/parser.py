"""From text to a Definition. What it lets through, all else trusts."""

from typing import Literal, NamedTuple

from c50compile.ir.model import Costs, Definition, Threshold
from c50compile.ir.schema import Input, Schema, Target
from c50compile.ir.source import Source
from c50compile.ir.values import ValueSet
from c50compile.language import header, versions
from c50compile.language.ambiguity import split_number
from c50compile.language.bodies import BodyReader
from c50compile.language.comments import Comments
from c50compile.language.mistakes import Mistake, Mistakes
from c50compile.language.parts import PartReader
from c50compile.language.places import Word
from c50compile.language.printer import cost_key
from c50compile.language.shapes import Section, Statement
from c50compile.language.syntax import statements_in
from c50compile.language.vocabulary import Vocabulary
from c50compile.language.words import choice_of, text_of
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import LocatedError
from c50compile.support.limits import MAX_INPUTS
from c50compile.support.phrasing import shown

_MISSING: tuple[Literal["blend", "heaviest"], ...] = ("blend", "heaviest")


class Fault(NamedTuple):
    """A mistake, with its place worked out."""

    place: Source
    message: str
    values: ValueSet | None


class Draft(NamedTuple):
    """As much of a file as could be read. If it has faults, the model is only fit for finding more."""

    model: Definition | None
    faults: list[Fault]
    ambiguities: list[Fault]  # Numbers that an older format let pass, and that keep their meaning.


def parse(text: str, file: str = "<text>") -> Definition:
    model, faults, _ = read_draft(text, most_mistakes=1)
    if faults:
        raise LocatedError(faults[0].message, file, faults[0].place.line, faults[0].place.column)
    assert model is not None
    return model


def read_draft(text: str, most_mistakes: int) -> Draft:
    comments = Comments(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
    mistakes, model = Mistakes(most_mistakes, comments.places), None
    try:
        version = versions.version_of(comments.code, text)
        mistakes.tolerates_ambiguity = versions.tolerates_ambiguity(version)
        with in_bulk():
            model = _FileReader(comments, mistakes).read(statements_in(comments.code))
        model = versions.migrated(model, version)
    except Mistake as last:
        mistakes.found.append(last)
    faults, ambiguities = (
        [Fault(mistakes.place(mistake.where), mistake.message, mistake.values) for mistake in found]
        for found in (mistakes.found, mistakes.tolerated)
    )
    return Draft(model, faults, ambiguities)


class _FileReader:
    def __init__(self, comments: Comments, mistakes: Mistakes) -> None:
        self.comments, self.mistakes = comments, mistakes
        self.lines: dict[str, Statement] = {}
        self.sections: dict[str, Section] = {}
        self.sources: dict[str, Source] = {}
        self.inputs: dict[str, Input | None] = {}
        self.declared: dict[str, Word] = {}

    def read(self, statements: list[Statement | Section]) -> Definition:
        for statement in statements:
            self.mistakes.attempt(self._file, statement)
        vocabulary = Vocabulary(self._target(), self.inputs, self.mistakes)
        missing = self.mistakes.attempt(self._missing) or "blend"
        threshold = self.mistakes.attempt(self._threshold, vocabulary)
        costs = self.mistakes.attempt(self._costs, vocabulary)
        if (section := self.sections.get("model")) is None:
            message = "this file holds no model; add `tree { }` or `rules first { }` after the inputs"
            raise Mistake(statements[-1].keyword, message)
        parts = PartReader(vocabulary, self.comments, self.mistakes)
        reader = BodyReader(parts, blends=missing == "blend", has_costs=costs is not None)
        body = reader.read(section, section.keyword.offset)
        self.sources["c50"] = self.sources["c50"]._replace(below=self.comments.left_over())
        schema = Schema(vocabulary.target, tuple(parts.sound_inputs.values()))
        return Definition(schema, body, missing, costs, threshold, self.sources)

    def _file(self, statement: Statement | Section) -> None:
        """Put a statement where it will be looked for; they can come in any order."""
        keyword = statement.keyword
        if isinstance(statement, Section):
            if self.sections.setdefault("costs" if keyword == "costs" else "model", statement) is statement:
                return
            if keyword == "costs":
                raise Mistake(keyword, "this file has costs already; put them all in one block")
            raise Mistake(keyword, "a file holds one model; to follow rules with another, use `otherwise`")
        source = self.comments.of_statement(statement)
        if keyword in ("input", "target"):
            self.mistakes.add_ambiguity(split_number(statement.words[1 + (keyword == "input") :]))
        if keyword == "input":
            name = self._declare(statement.words[0])
            self.inputs[name] = self.mistakes.attempt(header.read_input, statement, source)
            return
        if (earlier := self.lines.setdefault(str(keyword), statement)) is not statement:
            line = self.mistakes.place(earlier.keyword).line
            raise Mistake(keyword, f"line {line} states `{keyword}` too; remove one")
        self.sources[str(keyword)] = source
        if keyword == "target":
            self._declare(statement.words[0])

    def _declare(self, word: Word) -> str:
        name = text_of(word)
        if (earlier := self.declared.setdefault(name, word)) is not word:
            line = self.mistakes.place(earlier).line
            raise Mistake(word, f"line {line} declares {shown(name)} too; remove or rename one")
        if len(self.declared) - ("target" in self.lines) > MAX_INPUTS:
            raise Mistake(word, f"this input is past the limit of {MAX_INPUTS:,}; remove those not tested")
        return name

    def _target(self) -> Target:
        if "target" not in self.lines:
            message = "this file has no target; add a line such as `target decision: approve, decline`"
            raise Mistake(self.lines["c50"].keyword, message)
        return header.read_target(self.lines["target"], self.sources.pop("target"))

    def _missing(self) -> Literal["blend", "heaviest"] | None:
        line = self.lines.get("missing")
        return line and choice_of(line.words[0], _MISSING, "a way to handle missing values")

    def _threshold(self, vocabulary: Vocabulary) -> Threshold | None:
        line = self.lines.get("threshold")
        return line and header.read_threshold(line, vocabulary)

    def _costs(self, vocabulary: Vocabulary) -> Costs | None:
        if (section := self.sections.get("costs")) is None:
            return None
        costs, lines = header.read_costs(section, vocabulary, self.mistakes)
        block = section.block
        self.sources["costs"] = self.comments.source(section.keyword.offset, block.opening, block.closing)
        for pair, line in lines.items():
            self.sources[cost_key(*pair)] = self.comments.of_statement(line)
        return costs
