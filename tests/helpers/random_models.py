"""Seeded random models of every kind, with awkward names and values."""

import math
import random
from dataclasses import replace
from datetime import date, datetime

from c50compile.ir.arithmetic import labelled_by_counts
from c50compile.ir.conditions import And, Between, Compare, In, IsMissing, Or, all_of, one_of, or_missing
from c50compile.ir.floats import to_float32
from c50compile.ir.model import Committee, Definition, Rule, Ruleset, Threshold
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.trees import Branch, Leaf, Split, Tree

KINDS = (
    "tree",
    "routed tree",
    "soft tree",
    "costs",
    "threshold",
    "hand-written tree",
    "voting rules",
    "c50 rules",
    "first match",
    "policy",
    "boosted trees",
    "boosted rules",
    "forest",
    "regression tree",
    "regression rules",
    "regression forest",
)

NAMES = (
    *("age", "income", "flipper length", "select", "int", "class", "for", "tree", "missing", "x", "t", "row"),
    *("1st", "_", "a.b", "a b", "a_b", "größe", "年龄", 'net "income" €', "it's", "back\\slash", "`tick`"),
    *(
        "*/",
        "??/",
        "--",
        "%s",
        "{{x}}",
        "$1",
        "a?",
        "[b]",
        "<script>",
        "#hash",
        "a,b",
        "very long name " * 6 + "1",
    ),
)
TEXTS = (
    *("a", "A", "a ", " a", "á", "b", "yes", "no", "NULL", "NA", "0", "007", "1.5", "true", "else", "unseen"),
    *("it's", 'say "x"', "back\\slash", "\\", "%", "*/", "??/", "--", "a,b", "{x}", "=1+1", "北京", "😀"),
    *("line\nbreak", "tab\t", "'); DROP TABLE t; --", "</script>", "${x}", "?", ":name"),
)
INTEGERS = (-40000, -1, 0, 1, 2, 3, 7, 100, 255, 256, 32768, 20240100, 20240101, 2**31, 2**40 + 1)
NUMBERS = (
    *(-1e30, -273.15, -1.0, -0.1, 0.0, 1e-30, 1e-7, 0.1, 0.30000000000000004, 1 / 3, 0.5, 0.9999999999999999),
    *(1.0, 2.5, 42.3, 58.035107, 100.0, 16777217.0, 20240100.5, 1e15, 3e38),
)
DATES = (date(1900, 2, 28), date(1969, 12, 31), date(1970, 1, 1), date(2000, 2, 29), date(2024, 12, 31))
TIMESTAMPS = (
    datetime(1969, 12, 31, 23, 59, 59),
    datetime(1970, 1, 1),
    datetime(2024, 2, 29, 12, 30),
    datetime(2024, 2, 29, 12, 30, 0, 500000),
    datetime(2038, 1, 19, 3, 14, 8),
)


def random_model(seed, kind=None):
    """A valid model of one of KINDS; without one, the seed decides."""
    kind = kind or KINDS[seed % len(KINDS)]
    return _Maker(random.Random(f"{kind} {seed}"), kind).model()


class _Maker:
    def __init__(self, rng, kind):
        self.rng, self.kind = rng, kind
        self.names_given = 0
        target, *names = rng.sample(NAMES, rng.randint(3, 7))
        kinds = [rng.choice((Kind.NUMBER, Kind.FLOAT32)), *rng.choices(list(Kind), k=len(names) - 1)]
        self.inputs = tuple(map(self.input, names, kinds))
        self.schema = Schema(Target(target, self.classes()), self.inputs)
        self.class_count = len(self.schema.target.classes)
        self.costs = None
        if kind == "costs" or (kind in ("boosted trees", "soft tree") and rng.random() < 0.3):
            labels = range(self.class_count)
            self.costs = tuple(
                tuple(0.0 if p == t else rng.choice((0.5, 1.0, 2.0, 5.0)) for t in labels) for p in labels
            )

    def input(self, name, kind):
        if not kind.has_levels:
            return Input(name, kind)
        pool = TEXTS if self.rng.random() < 0.8 else INTEGERS
        return Input(name, kind, tuple(self.rng.sample(pool, self.rng.randint(2, 7))))

    def classes(self):
        if self.kind.startswith("regression"):
            return ()
        count = 2 if self.kind == "threshold" else self.rng.choice((2, 2, 3, 5))
        style = self.rng.random()
        if count == 2 and style < 0.15:
            return (False, True)
        # Classes name output columns, and engines that ignore case or padding could not tell some apart.
        texts = [text for text in TEXTS if text not in ("A", "a ", " a", "á", "tab\t", "line\nbreak", "😀")]
        return tuple(self.rng.sample(INTEGERS if style > 0.8 else texts, count))

    def model(self):
        threshold = None
        if self.class_count == 2 and (self.kind == "threshold" or self.rng.random() < 0.15):
            threshold = Threshold(self.rng.randrange(2), self.rng.choice((0.2, 0.35, 0.5, 0.75, 1.0)))
        heaviest = self.kind == "routed tree" or (self.kind != "tree" and self.rng.random() < 0.25)
        kind = self.kind
        if kind == "threshold":
            kind = self.rng.choice(("tree", "voting rules", "c50 rules", "boosted trees", "forest", "policy"))
        return Definition(
            self.schema, self.body(kind), "heaviest" if heaviest else "blend", self.costs, threshold
        )

    def body(self, kind):
        rng = self.rng
        match kind:
            case "tree" | "routed tree" | "costs" | "regression tree":
                return self.tree(rng.randint(0, 14))
            case "soft tree":
                return self.tree(rng.randint(1, 8), soft=True)
            case "hand-written tree":
                return self.tree(rng.randint(1, 10), by_hand=True)
            case "voting rules":
                return self.ruleset("vote", self.default(), by_hand=rng.random() < 0.4)
            case "c50 rules":
                return replace(self.ruleset("vote", Leaf(self.answer())), probabilities="c50")
            case "first match" | "regression rules":
                return self.ruleset("first", self.default(), by_hand=True)
            case "policy":
                behind = rng.choice(("tree", "voting rules", "first match", "boosted trees", "forest"))
                return self.ruleset(rng.choice(("first", "first", "vote")), self.body(behind), True, most=3)
            case "boosted trees":
                soft = rng.random() < 0.3
                return self.committee("vote", lambda: self.tree(rng.randint(0, 6), soft=soft))
            case "boosted rules":
                return self.committee("vote", lambda: self.ruleset("vote", Leaf(self.answer()), most=6))
        return self.committee("average", lambda: self.tree(rng.randint(0, 6), routed=True))

    def committee(self, mode, make_member):
        members = tuple(make_member() for _ in range(self.rng.randint(2, 4)))
        return Committee(members, mode, self.tie_class())

    def tie_class(self):
        return self.rng.randrange(self.class_count) if self.class_count else 0

    def answer(self):
        if self.class_count:
            return self.rng.randrange(self.class_count)
        return self.rng.choice((-2.5, 0.0, 0.1, 3.0, 1e-3, 123456.789, round(self.rng.uniform(0, 99), 3)))

    def counts(self):
        """Small whole counts, so that ties are common."""
        counts = [
            self.rng.choice((0.0, 0.0, 1.0, 1.0, 2.0, 3.0, 0.25, 40.0)) for _ in range(self.class_count or 1)
        ]
        counts[self.rng.randrange(len(counts))] += 1
        return tuple(counts)

    def default(self):
        return Leaf(self.answer(), self.rng.choice((None, self.counts())))

    def name(self):
        self.names_given += 1
        return f"{self.rng.choice(('thin_file', 'int', 'élan', *TEXTS[-20:-8]))}{self.names_given}"

    def constants(self, input):
        """Some of an input's values, rising."""
        match input.kind:
            case Kind.NUMBER:
                return NUMBERS
            case Kind.FLOAT32:
                return tuple(dict(zip(map(to_float32, NUMBERS), NUMBERS, strict=True)).values())
            case Kind.INTEGER:
                return INTEGERS
            case Kind.DATE:
                return DATES
            case Kind.TIMESTAMP:
                return TIMESTAMPS
            case Kind.BOOLEAN:
                return (False, True)
        return input.levels

    def rising(self, input, count):
        constants = self.constants(input)
        return [constants[at] for at in sorted(self.rng.sample(range(len(constants)), count))]

    def tree(self, splits, soft=False, by_hand=False, routed=False):
        nodes = []

        def grow(splits, may_be_empty):
            index = len(nodes)
            nodes.append(self.leaf(by_hand, may_be_empty))
            if splits:
                input = self.inputs[0] if soft and self.rng.random() < 0.5 else self.rng.choice(self.inputs)
                bounds = None
                if soft and input.kind.is_floating:
                    low, cut, high = sorted(self.rng.sample(NUMBERS[1:4] + NUMBERS[12:17], 3))
                    conditions = [Compare(input.name, "<=", cut), Compare(input.name, ">", cut)]
                    bounds = (self.rng.choice((low, low, cut)), high)
                else:
                    conditions = self.partition(input, by_hand)
                elses = [
                    condition is None and ("declared" if index % 2 else True) for condition in conditions
                ]
                if not bounds and (by_hand or routed or self.rng.random() < 0.15):
                    self.mark_missing(input, conditions)
                    elses = [False] * (len(conditions) - len(elses)) + elses
                sizes = [0] * len(conditions)
                for _ in range(splits - 1):
                    sizes[self.rng.randrange(len(sizes))] += 1
                children = [grow(size, at > 0) for at, size in enumerate(sizes)]
                nodes[index] = Split(input.name, tuple(map(Branch, conditions, children, elses)), soft=bounds)
            return index

        grow(splits, False)
        if not self.class_count:
            return Tree(tuple(nodes))
        smoothing = "none" if routed or self.rng.random() < 0.2 else "prior"
        return labelled_by_counts(Tree(tuple(nodes), smoothing, self.tie_class()), self.costs)

    def leaf(self, by_hand, may_be_empty):
        chance = self.rng.random()
        if by_hand and chance < 0.6:
            return Leaf(self.answer(), name=self.name() if chance < 0.2 else None)
        if may_be_empty and not by_hand and self.class_count and chance < 0.1:
            return Leaf(0, (0.0,) * self.class_count)
        return Leaf(self.answer(), self.counts(), override=bool(self.class_count) and chance > 0.92)

    def partition(self, input, by_hand):
        """Conditions that share out an input's values. None stands for `else`."""
        rng, name = self.rng, input.name
        if input.kind in (Kind.CATEGORY, Kind.BOOLEAN) or (input.kind is Kind.ORDERED and rng.random() < 0.3):
            levels = rng.sample(self.constants(input), len(self.constants(input)))
            ends = sorted(rng.sample(range(1, len(levels)), rng.randint(1, len(levels) - 1)))
            groups = [tuple(levels[a:b]) for a, b in zip([0, *ends], [*ends, None], strict=True)]
            conditions = [one_of(name, group) for group in groups]
            if by_hand and rng.random() < 0.3:
                conditions[-1] = In(name, tuple(levels[: ends[-1]]), negated=True)
        elif by_hand and input.kind is not Kind.ORDERED and rng.random() < 0.5:
            low, high = self.rising(input, 2)
            conditions = rng.choice(
                (
                    [
                        Compare(name, "<", low),
                        Between(name, low, high, True, False),
                        Compare(name, ">=", high),
                    ],
                    [Between(name, low, high), Or((Compare(name, "<=", low), Compare(name, ">", high)))],
                    [Compare(name, "=", low), Compare(name, "!=", low)],
                )
            )
        else:
            cut = rng.choice(self.constants(input)[:-1])
            conditions = [Compare(name, "<=", cut), Compare(name, ">", cut)]
        if by_hand and rng.random() < 0.3:
            conditions[-1] = None
        return conditions

    def mark_missing(self, input, conditions):
        if self.rng.random() < 0.25:
            conditions.insert(0, IsMissing(input.name))
        else:
            at = self.rng.randrange(len(conditions))
            conditions[at] = (
                or_missing(input.name, conditions[at]) if conditions[at] else IsMissing(input.name)
            )

    def ruleset(self, mode, otherwise, by_hand=False, most=12):
        return Ruleset(tuple(self.rule(by_hand) for _ in range(self.rng.randint(1, most))), otherwise, mode)

    def rule(self, by_hand):
        rng = self.rng
        parts = [self.atom(by_hand) for _ in range(rng.randint(1, 3))]
        if by_hand and rng.random() < 0.4:
            parts[0] = Or((parts[0], rng.choice((self.atom(True), And((self.atom(True), self.atom(True)))))))
        rule = Rule(
            all_of(parts), self.answer(), name=self.name() if by_hand and rng.random() < 0.5 else None
        )
        if by_hand and rng.random() < 0.6:
            return rule
        cover = rng.choice((2.0, 6.0, 8.0, 8.0, 17.5, 98.0))
        correct = float(math.floor(cover * rng.choice((0.3, 0.75, 1, 1)))) if self.class_count else None
        return replace(rule, cover=cover, correct=correct)

    def atom(self, by_hand):
        rng, input = self.rng, self.rng.choice(self.inputs)
        constants, chance = self.constants(input), rng.random()
        if by_hand and chance < 0.15:
            return IsMissing(input.name, negated=chance < 0.05)
        if input.kind is Kind.BOOLEAN or (by_hand and chance < 0.3):
            return Compare(input.name, rng.choice(("=", "!=")) if by_hand else "=", rng.choice(constants))
        if input.kind is Kind.CATEGORY or (by_hand and chance < 0.4):
            return In(input.name, tuple(self.rising(input, 2)), negated=by_hand and rng.random() < 0.5)
        if by_hand and chance < 0.55:
            return Between(input.name, *self.rising(input, 2), rng.random() < 0.5, rng.random() < 0.5)
        signs = ("<", "<=", ">", ">=") if by_hand else ("<=", ">")
        return Compare(input.name, rng.choice(signs), rng.choice(constants))
