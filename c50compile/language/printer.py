"""From a Definition to its canonical text."""

import hashlib
from collections.abc import Hashable, Iterable, Iterator
from itertools import compress

from c50compile.ir.conditions import And, Between, Compare, Condition, In, IsMissing, Or
from c50compile.ir.model import FULL_VOTE, Body, Committee, Costs, Definition, Rule, Ruleset
from c50compile.ir.schema import Input, Kind
from c50compile.ir.source import Source
from c50compile.ir.trees import Branch, Counts, Leaf, Split, Tree
from c50compile.language import versions
from c50compile.language.overrides import with_overrides_marked
from c50compile.language.spelling import (
    DECIMAL_MARKS,
    has_date_order,
    has_decimal_mark,
    name_text,
    number_text,
    quoted,
    value_text,
)
from c50compile.support.bulk import in_bulk

# Deeper lines are indented no further, or a deep tree's file would grow as the square of its depth.
_DEEPEST_INDENT = 40
_NO_SOURCE = Source(0, 0)


@in_bulk()
def to_text(definition: Definition) -> str:
    return _Printer(definition, versions.version_for(definition), comments=True).text()


@in_bulk()
def fingerprint(definition: Definition) -> str:
    """A short hash of what decides. Comments, layout, `fmt` and how inputs are held leave it unchanged.

    Deployed code carries it, so it stays the hash of the text in the first format.
    """
    text = _Printer(with_overrides_marked(definition), versions.FIRST, comments=False).text()
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def condition_text(condition: Condition) -> str:
    match condition:
        case Compare(input, operator, value):
            return f"{name_text(input)} {operator} {value_text(value)}"
        case Between(input, low, high, includes_low, includes_high):
            first, second = "<=" if includes_low else "<", "<=" if includes_high else "<"
            return f"{value_text(low)} {first} {name_text(input)} {second} {value_text(high)}"
        case In(input, values, negated):
            listed = ", ".join(map(value_text, values))
            return f"{name_text(input)} {'not in' if negated else 'in'} {{{listed}}}"
        case IsMissing(input, negated):
            return f"{name_text(input)} is {'not missing' if negated else 'missing'}"
        case And(parts):
            return " and ".join(map(_part_text, parts)) or "always"
        case Or(parts):
            return " or ".join(map(_part_text, parts)) or "never"


def branch_text(branch: Branch) -> str:
    words = ["else declared" if branch.is_else == "declared" else "else"] if branch.is_else else []
    return " or ".join(words if branch.condition is None else [*words, condition_text(branch.condition)])


def cost_key(predicted: int, actual: int) -> str:
    """Where a line of costs keeps its place in `Definition.sources`."""
    return f"cost {predicted} {actual}"


def _part_text(part: Condition) -> str:
    text = condition_text(part)
    return f"({text})" if isinstance(part, And | Or) and len(part.parts) > 1 else text


def _details(pairs: Iterable[str]) -> str:
    listed = ", ".join(pairs)
    return f" ({listed})" if listed else ""


def _spelling(input: Input) -> str:
    if has_decimal_mark(input) and input.decimal != ".":
        return _details(f"decimal {word}" for word, mark in DECIMAL_MARKS.items() if mark == input.decimal)
    return f" (order {input.date_order})" if has_date_order(input) and input.date_order else ""


def _named(name: str | None, text: str) -> str:
    return text if name is None else f"{name_text(name)}: {text}"


def _bound_text(code: float, input: Input) -> str:
    """A soft bound that falls between two days has no date, and stays a count of days."""
    if input.kind in (Kind.DATE, Kind.TIMESTAMP) and code == int(code):
        try:
            value = input.decode(code)
        except OverflowError:
            value = None
        if value is not None:
            return value_text(value)
    return number_text(code)


class _Printer:
    def __init__(self, model: Definition, version: int, *, comments: bool) -> None:
        self.model, self.version, self.comments = model, version, comments
        self.labels = [value_text(label) for label in model.schema.target.classes]
        self.lines: list[str] = []
        self.indent = ""
        self.open_blocks: list[tuple[Source, str]] = []  # Each with the indent of its own line.
        self.tests: dict[Hashable, list[str]] = {}  # Those of splits, as text.

    def text(self) -> str:
        self.header()
        self.lines.append("")
        self.body(self.model.body)
        if last_words := self.kept(self.model.sources.get("c50")).below:
            self.lines += ["", *last_words]
        return "\n".join(self.lines) + "\n"

    def kept(self, source: Source | None) -> Source:
        return source if source is not None and self.comments else _NO_SOURCE

    def write(self, text: str, comment: str | None = None) -> None:
        self.lines.append(self.indent + text if comment is None else f"{self.indent}{text}  {comment}")

    def line(self, text: str, source: Source | None = None) -> None:
        source = self.kept(source)
        for comment in source.above:
            self.write(comment)
        self.write(text, source.beside)

    def open(self, text: str, source: Source | None) -> None:
        self.line(text + " {", source)
        self.open_blocks.append((self.kept(source), self.indent))
        if len(self.open_blocks) <= _DEEPEST_INDENT:
            self.indent += "  "

    def close(self) -> None:
        source, outer_indent = self.open_blocks.pop()
        for comment in source.below:
            self.write(comment)
        self.indent = outer_indent
        self.write("}", source.closing)

    def header(self) -> None:
        model, target, sources = self.model, self.model.schema.target, self.model.sources
        self.line(f"c50 {self.version}", sources.get("c50"))
        self.lines.append("")
        classes = ", ".join(self.labels) or "number"
        if len(target.classes) == 1 and isinstance(target.classes[0], str):
            classes = quoted(target.classes[0])  # One bare word would be taken for a type.
        self.line(f"target {name_text(target.name)}: {classes}", target.source)
        for input in model.schema.inputs:
            self.line(f"input {name_text(input.name)}: {self.type(input)}", input.source)
        has_tree = any(isinstance(part, Tree) for part in model.parts())
        if has_tree or model.missing != "blend" or self.kept(sources.get("missing")).comments:
            self.line(f"missing {model.missing}", sources.get("missing"))
        if (threshold := model.threshold) is not None:
            text = f"threshold {self.labels[threshold.label]} >= {number_text(threshold.probability)}"
            self.line(text, sources.get("threshold"))
        if model.costs is not None:
            self.costs(model.costs)

    def type(self, input: Input) -> str:
        text = f"{input.kind} {', '.join(map(value_text, input.levels))}".rstrip(" ")
        if self.version == versions.FIRST:
            return text
        if input.width:
            text = f"{input.width} or missing" if input.nullable else input.width
        return text + _spelling(input)

    def costs(self, costs: Costs) -> None:
        self.open("costs", self.model.sources.get("costs"))
        for predicted, row in enumerate(costs):
            for actual, cost in enumerate(row):
                source = self.kept(self.model.sources.get(cost_key(predicted, actual)))
                if cost != (predicted != actual) or source.comments:
                    pair = f"predicted {self.labels[predicted]}, actual {self.labels[actual]}"
                    self.line(f"{pair}: {number_text(cost)}", source)
        self.close()

    def body(self, body: Body, lead: str = "") -> None:
        if isinstance(body, Tree):
            self.tree(body, lead)
        elif isinstance(body, Ruleset):
            self.ruleset(body, lead)
        else:
            assert isinstance(body, Committee)
            self.committee(body, lead)
        self.close()

    def committee(self, committee: Committee, lead: str) -> None:
        ties = [f"ties {self.labels[committee.tie_class]}"] if self.labels else []
        self.open(f"{lead}committee {committee.mode}{_details(ties)}", committee.source)
        for member in committee.members:
            self.body(member)

    def ruleset(self, ruleset: Ruleset, lead: str) -> None:
        options = ["probabilities c50"] if ruleset.probabilities == "c50" else []
        self.open(f"{lead}rules {ruleset.mode}{_details(options)}", ruleset.source)
        for rule in ruleset.rules:
            text = f"{condition_text(rule.condition)} -> {self.answer(rule)}{_details(self.figures(rule))}"
            self.line(_named(rule.name, text), rule.source)
        if isinstance(default := ruleset.otherwise, Leaf):
            self.line(self.leaf("otherwise", default), default.source)
        else:
            self.body(default, "otherwise ")

    @staticmethod
    def figures(rule: Rule) -> Iterable[str]:
        if rule.cover is not None:
            yield f"cover {number_text(rule.cover)}"
        if rule.correct is not None:
            yield f"correct {number_text(rule.correct)}"
            if not rule.override:
                yield f"confidence {rule.vote / FULL_VOTE:.3f}"
        if rule.lift is not None:
            yield f"lift {number_text(rule.lift)}"

    def tree(self, tree: Tree, lead: str) -> None:
        has_counts = any(node.counts is not None for node in tree.nodes)
        options = []
        if (has_counts and self.labels) or tree.smoothing != "none":
            options.append(f"smoothing {tree.smoothing}")
        if self.labels and (has_counts or tree.tie_class):
            options.append(f"ties {self.labels[tree.tie_class]}")
        self.open(f"{lead}tree{_details(options)}", tree.source)
        root = tree.nodes[0]
        if isinstance(root, Leaf):
            self.line(self.leaf("always ->", root), root.source)
            return
        path = [self.split(root)]
        while path:
            for test, branch in path[-1]:
                if isinstance(child := tree.nodes[branch.child], Split):
                    self.open(test, branch.source)
                    path.append(self.split(child))
                    break
                self.line(self.leaf(f"{test} ->", child), branch.source)
            else:
                path.pop()
                if path:
                    self.close()

    def split(self, split: Split) -> Iterator[tuple[str, Branch]]:
        """Write the lines about a split as a whole, and give its branches with their tests."""
        if split.counts is not None:
            self.write("counts" + self.counts(split.counts))
        if split.soft is not None:
            low, high = (_bound_text(code, self.model.schema[split.input]) for code in split.soft)
            self.write(f"soft {low} to {high}")
        if (tests := self.tests.get(key := split.tests)) is None:
            tests = self.tests[key] = list(map(branch_text, split.branches))
        return zip(tests, split.branches, strict=True)

    def leaf(self, lead: str, leaf: Leaf) -> str:
        counts = "" if leaf.counts is None else self.counts(leaf.counts)
        return _named(leaf.name, f"{lead} {self.answer(leaf)}{counts}")

    def answer(self, part: Leaf | Rule) -> str:
        answer = self.labels[int(part.answer)] if self.labels else number_text(part.answer)
        return f"{answer} override" if part.override else answer

    def counts(self, counts: Counts) -> str:
        pairs = compress(zip(self.labels or ["cover"], counts, strict=True), counts)
        return f" ({', '.join([f'{label} {number_text(count)}' for label, count in pairs]) or 'empty'})"
