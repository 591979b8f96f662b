"""From text to a Definition. What it lets through, all else trusts."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple, TypeVar

from c50compile.ir.model import Costs, Definition, Direction
from c50compile.ir.schema import Input, Schema, Target
from c50compile.ir.source import Source
from c50compile.ir.sums import Sum
from c50compile.ir.values import ValueSet
from c50compile.language import header, requirements, versions
from c50compile.language.ambiguity import split_number
from c50compile.language.bodies import BodyReader
from c50compile.language.comments import Comments
from c50compile.language.decisions import read_decide
from c50compile.language.derivations import as_factor, read_derived
from c50compile.language.mistakes import Mistake, Mistakes, refuse
from c50compile.language.overrides import leaves_against_costs, relabelled
from c50compile.language.parts import PartReader
from c50compile.language.places import Places, Word
from c50compile.language.printer import cost_key, factor_key, monotone_key
from c50compile.language.shapes import Section, Statement
from c50compile.language.syntax import statements_in
from c50compile.language.vocabulary import Vocabulary
from c50compile.language.words import choice_of, text_of
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import LocatedError
from c50compile.support.limits import MAX_INPUTS
from c50compile.support.phrasing import shown
from c50compile.support.progress import log

_MISSING: tuple[Literal["blend", "heaviest"], ...] = ("blend", "heaviest")
_DIRECTIONS: tuple[Direction, ...] = ("up", "down")
_ONLY_ONE = {
    "costs": "this file has costs already; put them all in one block",
    "decide": "this file has a `decide` already; put all its rules in one",
    "model": "a file holds one model; to follow rules with another, use `otherwise`",
}

T = TypeVar("T")


class Fault(NamedTuple):
    """A mistake, with its place worked out."""

    place: Source
    message: str
    values: ValueSet | None


class Draft(NamedTuple):
    """As much of a file as could be read. If it has faults, the model is only fit for finding more."""

    model: Definition | None
    faults: list[Fault]
    ambiguities: list[Fault]  # What an older format let pass. It keeps its meaning there.


def parse(text: str, file: str = "<text>", *, relabel: bool = False) -> Definition:
    """`relabel` gives every leaf that is not marked `override` the label of its counts and the costs."""
    model, faults, ambiguities = read_draft(text, most_mistakes=1, relabel=relabel)
    if faults:
        raise LocatedError(faults[0].message, file, faults[0].place.line, faults[0].place.column)
    for place, message, _ in ambiguities[:1]:
        log.warning("%s:%d:%d: %s", file, place.line, place.column, message)
    assert model is not None
    return model


def read_draft(text: str, most_mistakes: int, *, relabel: bool = False) -> Draft:
    plain = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    comments = Comments(plain)
    mistakes, model = Mistakes(most_mistakes, comments.places), None
    try:
        version = versions.version_of(comments.code, text)
        if (offset := requirements.first_surrogate(plain)) is not None:
            refuse(Places(plain).of(offset), requirements.of_text(plain))
        mistakes.is_strict = versions.is_strict(version)
        reader = _FileReader(comments, mistakes, versions.rules_must_say_costs_met(version))
        with in_bulk():
            model = reader.read(statements_in(comments.code))
        model = versions.migrated(relabelled(model) if relabel else model, version)
        for mistake in () if mistakes.found else leaves_against_costs(model):
            mistakes.add_ambiguity(mistake)
    except Mistake as last:
        mistakes.found.append(last)
    faults, ambiguities = (
        [Fault(mistakes.place(mistake.where), mistake.message, mistake.values) for mistake in found]
        for found in (mistakes.found, mistakes.tolerated)
    )
    return Draft(model, faults, ambiguities)


class _FileReader:
    def __init__(self, comments: Comments, mistakes: Mistakes, rules_must_say_costs_met: bool) -> None:
        self.comments, self.mistakes, self.rules_must_say_costs_met = (
            comments,
            mistakes,
            rules_must_say_costs_met,
        )
        self.derivations: dict[str, tuple[Statement, Source]] = {}
        self.factors: list[tuple[Statement, Source]] = []
        self.directions: list[tuple[Statement, Source]] = []
        self.lines: dict[str, Statement] = {}
        self.sections: dict[str, Section] = {}
        self.sources: dict[str, Source] = {}
        self.inputs: dict[str, Input | None] = {}
        self.declared: dict[str, Word] = {}

    def read(self, statements: list[Statement | Section]) -> Definition:
        attempt = self.mistakes.attempt
        for statement in statements:
            attempt(self._file, statement)
        for name, (statement, source) in self.derivations.items():
            self.inputs[name] = attempt(read_derived, statement, source, self.inputs)
        vocabulary = Vocabulary(self._target(), self.inputs, self.mistakes)
        for statement, source in self.factors:
            attempt(self._factor, statement, source, vocabulary)
        stated = dict(filter(None, (attempt(self._monotone, *line, vocabulary) for line in self.directions)))
        monotone = tuple((name, stated[name]) for name in self.inputs if name in stated)
        missing = attempt(self._missing) or "blend"
        threshold = self._stated("threshold", header.read_threshold, vocabulary)
        event = self._stated("event", header.read_event, vocabulary)
        weights = self._stated("class", header.read_class_weights, vocabulary)
        costs = attempt(self._costs, vocabulary)
        if (section := self.sections.get("model")) is None:
            message = "this file holds no model; add `tree { }` or `rules first { }` after the inputs"
            raise Mistake(statements[-1].keyword, message)
        parts, has_costs = PartReader(vocabulary, self.comments, self.mistakes), costs is not None
        reach_rules = has_costs and self.rules_must_say_costs_met
        reader = BodyReader(
            parts,
            blends=missing == "blend",
            has_costs=has_costs,
            has_threshold=threshold is not None,
            costs_reach_rules=reach_rules,
        )
        body = reader.read(section, section.keyword.offset)
        schema = Schema(vocabulary.target, tuple(parts.sound_inputs.values()))
        model = Definition(
            schema,
            body,
            missing,
            costs,
            threshold,
            self.sources,
            event,
            class_weights=weights,
            monotone=monotone,
        )
        model = replace(model, budget=self._stated("budget", header.read_budget, vocabulary))
        if isinstance(last := model.last, Sum):
            attempt(refuse, last.source or 0, requirements.of_sum(model, last, parts.names))
        if "decide" in self.sections:
            model = replace(model, decide=attempt(read_decide, self.sections["decide"], model, parts))
        self.sources |= parts.sources
        self.sources["c50"] = self.sources["c50"]._replace(below=self.comments.left_over())
        return model

    def _file(self, statement: Statement | Section) -> None:
        """Put a statement where it will be looked for; they can come in any order."""
        keyword = statement.keyword
        if isinstance(statement, Section):
            key = str(keyword) if keyword in _ONLY_ONE else "model"
            if self.sections.setdefault(key, statement) is not statement:
                raise Mistake(keyword, _ONLY_ONE[key])
            return
        source = self.comments.of_statement(statement)
        if keyword in ("input", "target"):
            self.mistakes.add_ambiguity(split_number(statement.words[1 + (keyword == "input") :]))
        if keyword == "input":
            name = self._declare(statement.words[0])
            self.inputs[name] = self.mistakes.attempt(header.read_input, statement, source)
        elif keyword == "derive":
            self.derivations[self._declare(statement.words[0])] = statement, source
        elif keyword == "factor":
            self.factors.append((statement, source))
        elif keyword == "monotone":
            self.directions.append((statement, source))
        elif (earlier := self.lines.setdefault(str(keyword), statement)) is not statement:
            line = self.mistakes.place(earlier.keyword).line
            raise Mistake(keyword, f"line {line} states `{keyword}` too; remove one")
        else:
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

    def _stated(
        self, keyword: str, read: Callable[[Statement, Vocabulary], T], vocabulary: Vocabulary
    ) -> T | None:
        return self.mistakes.attempt(read, self.lines[keyword], vocabulary) if keyword in self.lines else None

    def _factor(self, statement: Statement, source: Source, vocabulary: Vocabulary) -> None:
        input = vocabulary.input(statement.words[0])
        if (earlier := self.sources.setdefault(factor_key(input.name), source)) is not source:
            raise Mistake(source, f"line {earlier.line} is about this factor too; remove one")
        self.inputs[input.name] = as_factor(input, statement)

    def _monotone(
        self, statement: Statement, source: Source, vocabulary: Vocabulary
    ) -> tuple[str, Direction]:
        name, direction = statement.words
        input = vocabulary.input(name)
        refuse(name, requirements.of_monotone(vocabulary.target, input))
        if (earlier := self.sources.setdefault(monotone_key(input.name), source)) is not source:
            raise Mistake(source, f"line {earlier.line} gives this input a direction too; remove one")
        return input.name, choice_of(direction, _DIRECTIONS, "a direction")

    def _costs(self, vocabulary: Vocabulary) -> Costs | None:
        if (section := self.sections.get("costs")) is None:
            return None
        costs, lines = header.read_costs(section, vocabulary, self.mistakes)
        block = section.block
        self.sources["costs"] = self.comments.source(section.keyword.offset, block.opening, block.closing)
        for pair, line in lines.items():
            self.sources[cost_key(*pair)] = self.comments.of_statement(line)
        return costs
