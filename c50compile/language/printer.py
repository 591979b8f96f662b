"""From a Definition to its canonical text."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import compress

from c50compile.ir.conditions import And, Between, Compare, Condition, In, IsMissing, Or
from c50compile.ir.formulas import Formula, infix
from c50compile.ir.model import (
    FULL_VOTE,
    Body,
    Committee,
    Costs,
    Decide,
    Definition,
    Rule,
    Ruleset,
    score_inputs,
)
from c50compile.ir.schema import Input, Kind
from c50compile.ir.source import Source
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Branch, Counts, Leaf, Split, Tree
from c50compile.language import versions
from c50compile.language.overrides import leaves_against_costs, with_overrides_marked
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

Naming = Callable[[str], str]


@in_bulk()
def to_text(definition: Definition, *, upgrade: bool = False) -> str:
    """`upgrade` writes the latest format, even where an older one would do."""
    version = versions.LATEST if upgrade else versions.version_for(definition)
    if versions.is_strict(version) and any(leaves_against_costs(definition)):
        definition = with_overrides_marked(definition)
    return _Printer(definition, version, comments=True).text()


@in_bulk()
def fingerprint(definition: Definition) -> str:
    """A short hash of what decides. Comments, layout, `fmt` and how inputs are held leave it unchanged.

    Deployed code carries it, so it stays the hash of the text in the first format.
    """
    text = _Printer(with_overrides_marked(definition), versions.FIRST, comments=False).text()
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def condition_text(condition: Condition, name: Naming = name_text) -> str:
    match condition:
        case Compare(input, operator, value):
            return f"{name(input)} {operator} {value_text(value)}"
        case Between(input, low, high, includes_low, includes_high):
            first, second = "<=" if includes_low else "<", "<=" if includes_high else "<"
            return f"{value_text(low)} {first} {name(input)} {second} {value_text(high)}"
        case In(input, values, negated):
            listed = ", ".join(map(value_text, values))
            return f"{name(input)} {'not in' if negated else 'in'} {{{listed}}}"
        case IsMissing(input, negated):
            return f"{name(input)} is {'not missing' if negated else 'missing'}"
        case And(parts):
            return " and ".join(_part_text(part, name) for part in parts) or "always"
        case Or(parts):
            return " or ".join(_part_text(part, name) for part in parts) or "never"


def decision_naming(model: Definition) -> Naming:
    """How the conditions of `decide` spell what they test, for `condition_text`."""
    *probabilities, score = score_inputs(model.schema)
    pairs = zip(probabilities, model.schema.target.classes, strict=True)
    names = {input.name: f"probability {value_text(label)}" for input, label in pairs}
    if "score" in model.schema.positions:
        names |= {score.name: "model score", "score": quoted("score")}
    return lambda name: names.get(name) or name_text(name)


def formula_text(formula: Formula) -> str:
    return infix(formula, name_text, number_text)


def branch_text(branch: Branch) -> str:
    words = ["else declared" if branch.is_else == "declared" else "else"] if branch.is_else else []
    return " or ".join(words if branch.condition is None else [*words, condition_text(branch.condition)])


def cost_key(predicted: int, actual: int) -> str:
    """Where a line of costs keeps its place in `Definition.sources`."""
    return f"cost {predicted} {actual}"


def factor_key(name: str) -> str:
    """The same for a `factor` line."""
    return f"factor {name}"


def monotone_key(name: str) -> str:
    return f"monotone {name}"


def _part_text(part: Condition, name: Naming) -> str:
    text = condition_text(part, name)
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
        if self.model.decide is not None:
            self.decide(self.model.decide)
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
        if model.event is not None:
            self.line(f"event {self.labels[model.event]}", sources.get("event"))
        self.inputs()
        for name, direction in () if self.version == versions.FIRST else model.monotone:
            self.line(f"monotone {name_text(name)} {direction}", sources.get(monotone_key(name)))
        has_tree = not isinstance(model.last, Sum) and any(isinstance(part, Tree) for part in model.parts())
        if has_tree or model.missing != "blend" or self.kept(sources.get("missing")).comments:
            self.line(f"missing {model.missing}", sources.get("missing"))
        if model.class_weights is not None:
            self.line(f"class weights{self.by_class(model.class_weights)}", sources.get("class"))
        if (budget := model.budget) is not None:
            core = f" on {name_text(budget.cpu)}" if budget.cpu else ""
            self.line(f"budget {budget.flash} bytes{core}", sources.get("budget"))
        if (threshold := model.threshold) is not None:
            text = f"threshold {self.labels[threshold.label]} >= {number_text(threshold.probability)}"
            self.line(text, sources.get("threshold"))
        if model.costs is not None:
            self.costs(model.costs)

    def inputs(self) -> None:
        for input in self.model.schema.inputs:
            if input.formula is None:
                self.line(f"input {name_text(input.name)}: {self.type(input)}", input.source)
            else:
                self.line(f"derive {name_text(input.name)} = {formula_text(input.formula)}", input.source)
        for input in self.model.schema.inputs:
            texts = {"code": input.factor_code, "wording": input.factor_wording}
            if details := _details(f"{what} {name_text(text)}" for what, text in texts.items() if text):
                self.line(
                    f"factor {name_text(input.name)}{details}", self.model.sources.get(factor_key(input.name))
                )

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

    def decide(self, decide: Decide) -> None:
        outcomes, name = list(map(name_text, decide.outcomes)), decision_naming(self.model)
        self.open(f"decide {', '.join(outcomes)}", decide.rules.source)
        for rule in decide.rules.rules:
            text = f"{condition_text(rule.condition, name)} -> {outcomes[int(rule.answer)]}"
            self.line(_named(rule.name, text), rule.source)
        default = decide.rules.otherwise
        assert isinstance(default, Leaf)
        self.line(_named(default.name, f"otherwise {outcomes[int(default.answer)]}"), default.source)
        self.close()

    def body(self, body: Body, lead: str = "") -> None:
        if isinstance(body, Tree):
            self.tree(body, lead)
        elif isinstance(body, Ruleset):
            self.ruleset(body, lead)
        elif isinstance(body, Sum):
            self.sum(body, lead)
        else:
            self.committee(body, lead)
        self.close()

    def committee(self, committee: Committee, lead: str) -> None:
        ties = [f"ties {self.labels[committee.tie_class]}"] if self.labels else []
        self.open(f"{lead}committee {committee.mode}{_details(ties)}", committee.source)
        if committee.prior is not None:
            self.line(f"prior{self.by_class(committee.prior)}", self.model.sources.get("prior"))
        for member in committee.members:
            self.body(member)

    def sum(self, body: Sum, lead: str) -> None:
        link = "" if body.link == "none" else f" {body.link}"
        if (points := body.points) is not None:
            scale = {"base": points.base, "odds": points.odds, "double": points.to_double}
            link = " points" + _details(f"{name} {number_text(number)}" for name, number in scale.items())
        self.open(f"{lead}sum{link}", body.source)
        start = self.by_class(body.start) if body.link == "softmax" else f" {number_text(body.start[0])}"
        self.line(f"start{start}", self.model.sources.get("start"))
        labels, self.labels = self.labels, []  # Its leaves hold numbers.
        for tree, margin in zip(body.members, body.margins, strict=True):
            options = [f"class {labels[margin]}"] if body.link == "softmax" else []
            if stated := tree.reason_code:
                options += [f"code {name_text(stated.code)}", f"baseline {number_text(stated.baseline)}"]
            self.open(f"tree{_details(options)}", tree.source)
            self.nodes(tree)
            self.close()
        self.labels = labels

    def ruleset(self, ruleset: Ruleset, lead: str) -> None:
        options = ["probabilities c50"] if ruleset.probabilities == "c50" else []
        options += versions.rule_options(self.model, ruleset, self.version)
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
        self.nodes(tree)

    def nodes(self, tree: Tree) -> None:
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
        shares = "" if leaf.probabilities is None else f" probabilities{self.counts(leaf.probabilities)}"
        return _named(leaf.name, f"{lead} {self.answer(leaf)}{counts}{shares}")

    def answer(self, part: Leaf | Rule) -> str:
        answer = self.labels[int(part.answer)] if self.labels else number_text(part.answer)
        return f"{answer} override" if part.override else answer

    def by_class(self, numbers: Iterable[float]) -> str:
        pairs = zip(self.labels, numbers, strict=True)
        return _details(f"{label} {number_text(number)}" for label, number in pairs)

    def counts(self, counts: Counts) -> str:
        pairs = compress(zip(self.labels or ["cover"], counts, strict=True), counts)
        return f" ({', '.join([f'{label} {number_text(count)}' for label, count in pairs]) or 'empty'})"
