"""Reading rulesets and committees, and whatever they hold."""

from dataclasses import replace
from typing import Literal

from c50compile.ir.conditions import Or
from c50compile.ir.model import FULL_VOTE, Body, Committee, Rule, Ruleset
from c50compile.ir.source import Source
from c50compile.ir.trees import Leaf, Tree
from c50compile.language import requirements
from c50compile.language.choices import ChoiceReader
from c50compile.language.mistakes import Mistake, refuse
from c50compile.language.parts import PartReader
from c50compile.language.places import Word
from c50compile.language.shapes import Answer, Line, Remainder, Section, Statement
from c50compile.language.splits import blending_splits
from c50compile.language.sums import SumReader
from c50compile.language.trees import TreeReader
from c50compile.language.words import amount_of, choice_of, number_of, options_in
from c50compile.support.limits import MAX_NESTING

_RULE_MODES: tuple[Literal["first", "vote"], ...] = ("first", "vote")
_COMMITTEE_MODES: tuple[Literal["vote", "average"], ...] = ("vote", "average")
_PROBABILITIES: tuple[Literal["confidence", "c50"], ...] = ("confidence", "c50")
_RULE_OPTIONS = ("probabilities", "costs", "threshold")
_FIGURES = ("cover", "correct", "confidence", "lift")


class BodyReader:
    def __init__(
        self,
        parts: PartReader,
        *,
        blends: bool = False,
        has_costs: bool = False,
        has_threshold: bool = False,
        costs_reach_rules: bool = False,
    ) -> None:
        self.parts, self.vocabulary, self.mistakes = parts, parts.vocabulary, parts.mistakes
        self.choices = ChoiceReader(parts)
        self.blends, self.has_costs, self.costs_reach_rules = blends, has_costs, costs_reach_rules
        self.has_threshold = has_threshold
        self.is_regression = parts.vocabulary.target.is_regression

    def read(self, section: Section, start: int, depth: int = 0) -> Body:
        """`start` is the offset of the section's line."""
        if depth > MAX_NESTING:
            raise Mistake(start, f"models nest past the limit of {MAX_NESTING}; merge some of the rulesets")
        source = self.parts.comments.source(start, section.block.opening, section.block.closing)
        if section.keyword == "tree":
            return TreeReader(self.parts, self.choices).read(section, source)
        if section.keyword == "rules":
            return self.ruleset(section, source, depth)
        if section.keyword == "sum":
            return SumReader(self.parts).read(section, source)
        return self._committee(section, source, depth)

    def ruleset(self, section: Section, source: Source, depth: int = 0) -> Ruleset:
        ruleset = self.mistakes.attempt(self._without_rules, section) or Ruleset((), Leaf(0))
        rules: list[Rule] = []
        otherwise: Leaf | Body | None = None
        for line in section.block.lines:
            if isinstance(line, Statement):
                self.mistakes.add(Mistake(line.keyword, f"`{line.keyword}` belongs in a tree; remove it"))
            elif otherwise is not None:
                self.mistakes.add(Mistake(line.start, "`otherwise` comes last; move this line above it"))
            elif isinstance(line.outcome, Section):
                otherwise = self.read(line.outcome, line.start, depth + 1)
            elif not isinstance(line.outcome, Answer):
                self.mistakes.add(Mistake(line.start, "rules do not nest; join conditions with `and`"))
            elif line.outcome.probabilities is not None:
                message = "only the leaves of a tree state probabilities; remove them"
                self.mistakes.add(Mistake(line.outcome.probabilities, message))
            elif line.test is None or isinstance(line.test, Remainder):
                if line.test is not None:
                    self.mistakes.add(Mistake(line.start, "`else` is for trees; in rules, write `otherwise`"))
                otherwise = self.parts.leaf(line, line.outcome, self.parts.source(line))
            else:
                rules.append(self._rule(line, line.outcome))
        if otherwise is None:
            message = "say what happens when no rule fires: end the rules with `otherwise` and an answer"
            self.mistakes.add(Mistake(section.block.closing, message))
        ruleset = replace(ruleset, rules=tuple(rules), otherwise=otherwise or Leaf(0), source=source)
        # `(threshold applies)` says something only of a policy, in a model that has a threshold.
        if not (self.has_threshold and replace(ruleset, takes_threshold=False).is_policy):
            ruleset = replace(ruleset, takes_threshold=False)
        return replace(ruleset, takes_costs=False) if ruleset.is_policy else ruleset

    def _without_rules(self, section: Section) -> Ruleset:
        """What the ruleset's first line says."""
        if section.mode is None:
            raise Mistake(section.keyword, "say how the rules decide: write `rules first` or `rules vote`")
        mode = choice_of(section.mode, _RULE_MODES, "a way for rules to decide")
        refuse(section.mode, requirements.of_rule_mode(mode, self.vocabulary.target))
        options = options_in(section.details, _RULE_OPTIONS, "a ruleset", "(probabilities c50)")
        ruleset = Ruleset((), Leaf(0), mode, takes_costs=self.costs_reach_rules)
        if word := options.get("probabilities"):
            refuse(word, requirements.of_rule_probabilities(word, mode))
            ruleset = replace(
                ruleset, probabilities=choice_of(word, _PROBABILITIES, "a kind of probabilities")
            )
        if word := options.get("costs"):
            choice_of(word, ["met"], "something that rules can say of costs")
            ruleset = replace(ruleset, takes_costs=False)
        if word := options.get("threshold"):
            choice_of(word, ["applies"], "something that rules can say of a threshold")
            ruleset = replace(ruleset, takes_threshold=True)
        return ruleset

    def _rule(self, line: Line, answer: Answer) -> Rule:
        assert line.test is not None and not isinstance(line.test, Remainder)
        self.parts.count(line.start)
        name = self.parts.name(line)
        condition = self.mistakes.attempt(self.parts.condition, line, line.test) or Or(())
        override, source = answer.override, self.parts.source(line)
        rule = Rule(condition, self.parts.answer(answer), override=override, name=name, source=source)
        if answer.details is None:
            return rule
        return self.mistakes.attempt(self._with_figures, rule, answer.details) or rule

    def _with_figures(self, rule: Rule, details: Word) -> Rule:
        names = _FIGURES[:1] if self.is_regression else _FIGURES
        words = options_in(details, names, "a rule", "(cover 40, correct 38)")
        confidence = words.pop("confidence", None)
        figures = {name: amount_of(word, name) for name, word in words.items()}
        cover, correct = figures.get("cover"), figures.get("correct")
        refuse(words.get("correct", details), requirements.of_correct(correct, cover))
        rule = replace(rule, cover=cover, correct=correct, lift=figures.get("lift"))
        if confidence is not None:
            votes = (rule.vote, replace(rule, override=False).vote)
            if all(abs(number_of(confidence, "confidence") * FULL_VOTE - vote) > 0.5 for vote in votes):
                raise Mistake(
                    confidence,
                    f"this rule's confidence is {rule.vote / FULL_VOTE:.3f}, from (correct + 1) / "
                    "(cover + 2); set cover and correct, and remove the confidence",
                )
        return rule

    def _committee(self, section: Section, source: Source, depth: int) -> Committee:
        mode, tie_class = self.mistakes.attempt(self._committee_options, section) or (None, 0)
        statement, sections = self.parts.members_of(section, "prior")
        prior = statement and self.mistakes.attempt(self._prior, statement, mode)
        members = []
        for part in sections:
            self.parts.names = {}  # A member's reasons are its own.
            member = self.read(part, part.keyword.offset, depth + (part.keyword == "committee"))
            self.mistakes.attempt(self._admit, member, part.keyword, mode)
            if isinstance(member, Tree | Ruleset):
                members.append(member)
        return Committee(tuple(members), mode or "vote", tie_class, source, prior)

    def _prior(self, statement: Statement, mode: str | None) -> tuple[float, ...]:
        refuse(statement.keyword, requirements.of_prior(mode))
        return self.vocabulary.by_class(statement.words[0], lambda word: amount_of(word, "a prior"))

    def _committee_options(self, section: Section) -> tuple[Literal["vote", "average"], int]:
        if section.mode is None:
            raise Mistake(
                section.keyword, "say how it decides: write `committee vote` or `committee average`"
            )
        mode = choice_of(section.mode, _COMMITTEE_MODES, "a way for a committee to decide")
        refuse(
            section.mode,
            requirements.of_committee_mode(mode, self.vocabulary.target, has_costs=self.has_costs),
        )
        ties = options_in(section.details, ["ties"], "a committee", "(ties yes)").get("ties")
        return mode, 0 if ties is None else self.vocabulary.label(ties)

    def _admit(self, member: Body, keyword: Word, mode: str | None) -> None:
        refuse(keyword, requirements.of_member(member, mode))
        if isinstance(member, Tree) and mode == "average":
            for mistake in blending_splits(member, self.parts.sound_inputs, blends=self.blends):
                self.mistakes.add(mistake)
