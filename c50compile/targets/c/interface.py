"""What the header declares: how each input is held, and the names of everything."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from c50compile.ir.floats import FLOAT32_MAX
from c50compile.ir.schema import Input, Kind, level_text
from c50compile.plan.blending import BlendLeaf
from c50compile.plan.plan import Plan, SumPlan
from c50compile.plan.routes import Outcome
from c50compile.plan.rules import MatchRule
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option, shown
from c50compile.targets.c.options import COptions
from c50compile.targets.c.spelling import Names, comment, member_name, signed, string, text_bytes, word
from c50compile.targets.c.storage import Holding, Storage, holding_of

# What a member's comment says. `headers` reads them back.
NEVER_MISSING = "never missing"
NARROWED = "narrowed to float"

# The macros for missing values, by their names after MISSING_. That of a number is in the template.
_SENTINELS = {
    "INTEGER": Storage.INT64.sentinel,
    "INT16": Storage.INT16.sentinel,
    "INT32": Storage.INT32.sentinel,
    "TIMESTAMP": Storage.INT64.sentinel,
    "DATE": Storage.INT32.sentinel,
    "BOOLEAN": -1,
}
# The macros whose names an input and one of its levels could spell.
_MACROS = (
    *("CLASS_COUNT", "REASON_COUNT", "INPUT_COUNT", "FLOAT_FPU", "DOUBLE_FPU", "STACK_BYTES", "IS_MISSING"),
    *("DECISION_COUNT", "DECISION_REASON_COUNT", "FACTOR_COUNT", "FACTOR_RANKS", "LOWEST_BIT"),
    *(f"MISSING_{name}" for name in ("NUMBER", *_SENTINELS)),
)
_MEANINGS = {
    Kind.BOOLEAN: "0 or 1",
    Kind.DATE: "days since 1970-01-01",
    Kind.TIMESTAMP: "microseconds since 1970-01-01",
}
_FLOAT32_LEAST = 2.0**-126
_FLOAT32_EXPONENT = 80  # Of e, well within the range of a float.


@dataclass(frozen=True)
class Field:
    """A member of the struct of inputs."""

    input: Input
    position: int  # Among all the model's inputs.
    name: str
    holding: Holding
    c_type: str
    member: str  # The path from the struct to the number itself.
    missing: str  # The constant that stands for a missing value there; "0" if nothing does.
    note: str
    constants: tuple[str, ...] = ()  # For a category, by key: a missing value, each level, the unseen.
    owner: str = "row->"  # What a function reaches it through.

    @property
    def storage(self) -> Storage:
        return self.holding.storage

    @property
    def value(self) -> str:
        return self.owner + self.member

    @property
    def has_whole_levels(self) -> bool:
        return has_whole_levels(self.input)

    @property
    def sorted_levels(self) -> list[tuple[str | int, str]]:
        """Each level with its constant, in the order that the lookup searches."""
        pairs = zip(self.input.levels, self.constants[1:], strict=False)
        return sorted(pairs, key=lambda pair: text_bytes(pair[0]) if isinstance(pair[0], str) else pair[0])

    @property
    def spellings(self) -> list[str]:
        """The rows of the lookup's table, which C does not allow to be empty."""
        return [
            f"{{{string(str(level))}, {constant}}}" for level, constant in self.sorted_levels or [("", "0")]
        ]

    @property
    def enumerators(self) -> list[str]:
        """The constants, each with its level beside it unless its name spells that."""
        texts = map(level_text, self.input.levels)
        levels = [_enumerator(*pair) for pair in zip(self.constants[1:], texts, strict=False)]
        return [self.constants[0], *levels, self.constants[-1]]


def has_whole_levels(input: Input) -> bool:
    return input.kind.has_levels and not input.is_text


def _enumerator(constant: str, text: str) -> str:
    return (
        constant if not text or constant.endswith(f"_{text.upper()}") else f"{constant} /* {comment(text)} */"
    )


class Interface:
    def __init__(self, plan: Plan, prefix: str, options: COptions) -> None:
        self.prefix, self.upper, self._options = prefix, prefix.upper(), options
        self.input_count = len(plan.schema.given)
        self._constants = Names(f"{self.upper}_{macro}" for macro in _MACROS)
        # In C++ a member must not be named as a type that the struct uses.
        members = Names((f"{prefix}_integer", f"{prefix}_level", f"{prefix}_inputs", f"{prefix}_values"))
        self.enumerations: dict[str, dict[str, str]] = {}  # By type: the constant for each text.
        self.class_texts = [level_text(label) for label in plan.schema.target.classes]
        self.classes = list(self._enumerate("class", self.class_texts).values())
        self.reasons = self._enumerate("reason", plan.reasons)
        decision = plan.decision
        outcomes = map(level_text, decision.schema.target.classes if decision else ())
        self.decisions = list(self._enumerate("decision", outcomes).values())
        self.decision_reasons = self._enumerate("decision_reason", decision.reasons if decision else ())
        self.factors = self._enumerate("factor", ("", *plan.factors) if plan.outputs.factors else ())
        self.sentinels: dict[str, str] = {}  # The macros for missing whole numbers that the members need.
        self.has_missing_number = False
        inputs = (*plan.schema.inputs, *(bands.input for bands in plan.bands))
        # Every input claims its name, so that a member is called the same whichever others are tested.
        names = [members.claim(member_name(input.name, at)) for at, input in enumerate(inputs)]
        self.given = [self._field(inputs[at], at, names[at]) for at in plan.given]  # The struct's members.
        self.derived = [self._field(inputs[at], at, names[at]) for at in plan.derived]
        # The decision's function takes its bands as parameters.
        self.bands = [
            replace(self._field(inputs[at], at, names[at]), owner="")
            for at in range(len(plan.schema.inputs), len(inputs))
        ]
        self.fields = {field.position: field for field in (*self.given, *self.derived, *self.bands)}
        # The struct that the model's own functions read, and its members.
        self.row_type = f"{prefix}_values" if self.derived else f"{prefix}_inputs"
        self.tested = [self.fields[at] for at in sorted({*plan.tested, *plan.derived})]
        self.categories = [field for field in self.given if field.constants]
        self.clamped = next((field for field in self.given if field.holding.is_clamped), None)
        if self.classes:
            self.result_type = f"{prefix}_class"
        else:
            self.result_type = "float" if options.numbers == "float32" and _fits_float(plan) else "double"
        for position, edges in plan.edges.items() if self.clamped else ():
            _refuse_wide_cuts(self.fields[position], edges)
        for position in plan.schema.with_operands(plan.derived):
            if self.fields[position].holding.is_clamped:
                raise C50Error(
                    f"the model derives an input from {shown(inputs[position].name)}, which "
                    f"{option('integers')} would clamp; leave it out, and give the input a type in the model"
                )

    def _enumerate(self, kind: str, texts: Iterable[str]) -> dict[str, str]:
        constants = {
            text: self._constant(kind, text or "none", at) for at, text in enumerate(dict.fromkeys(texts))
        }
        if constants:
            self.enumerations[kind] = constants
        return constants

    def enumerators(self, kind: str) -> list[str]:
        return [_enumerator(constant, text) for text, constant in self.enumerations[kind].items()]

    def _constant(self, group: str, text: str, position: int) -> str:
        return self._constants.claim(f"{self.prefix}_{group}_{word(text) or f'n{position + 1}'}".upper())

    def _field(self, input: Input, position: int, name: str) -> Field:
        holding = holding_of(input, self._options)
        storage, c_type, member = holding.storage, holding.storage.c_type, name
        constants: tuple[str, ...] = ()
        if storage is Storage.LEVEL:
            missing, unseen = (self._constant(name, text, 0) for text in ("missing", "unseen"))
            levels = (self._constant(name, level_text(level), at) for at, level in enumerate(input.levels))
            constants, meaning = (missing, *levels, unseen), "one of its levels"
            # A level that is itself a number could be mistaken for its constant, so the compiler must object.
            if has_whole_levels(input):
                c_type, member = f"{self.prefix}_level", f"{name}.code"
        else:
            missing = self._missing_macro(input, holding) if holding.takes_missing else "0"
            meaning = _MEANINGS.get(input.kind, "a number" if storage.is_floating else "a whole number")
            if storage is Storage.FLOAT and input.kind is Kind.NUMBER:
                meaning += f" {NARROWED}"
        note = f"{meaning}, or {missing}" if holding.takes_missing else f"{meaning}, {NEVER_MISSING}"
        if holding.is_clamped:
            c_type, member = f"{self.prefix}_integer", f"{name}.clamped"
            missing = signed(storage.sentinel)
        return Field(input, position, name, holding, c_type, member, missing, note, constants)

    def _missing_macro(self, input: Input, holding: Holding) -> str:
        if holding.storage.is_floating:
            self.has_missing_number = True
            return f"{self.upper}_MISSING_NUMBER"
        if input.kind in _MEANINGS:
            name = input.kind.upper()
        else:
            name = "INTEGER" if holding.is_clamped or holding.storage.bits == 64 else holding.storage.upper()
        self.sentinels[macro := f"{self.upper}_MISSING_{name}"] = signed(_SENTINELS[name])
        return macro


def _fits_float(plan: Plan) -> bool:
    """Whether a regression's every answer is within the range of a float."""
    rules = (rule for stage in plan.stages for rule in stage.rules if isinstance(rule, MatchRule))
    leaves = (leaf for tree in plan.trees for leaf in tree.route.leaves)
    ends = (plan.last, *(rule.outcome for rule in rules), *leaves)
    nodes = (node for tree in plan.trees if tree.blending for node in tree.blending.nodes)
    answers = [end.answer for end in ends if isinstance(end, Outcome)]
    answers += (node.scores[0] for node in nodes if isinstance(node, BlendLeaf))
    if isinstance(last := plan.last, SumPlan):
        greatest = last.greatest_total / 10.0**last.places
        if last.link != "none" and greatest > _FLOAT32_EXPONENT:
            return False
        answers += (greatest, 10.0**-last.places)
    return all(not answer or _FLOAT32_LEAST <= abs(answer) <= FLOAT32_MAX for answer in answers)


def _refuse_wide_cuts(field: Field, edges: tuple[float, ...]) -> None:
    """Clamping changes no decision only if the type has a value on each side of every cut."""

    def outside(storage: Storage) -> list[float]:
        least, greatest = storage.limits(with_sentinel=field.holding.takes_missing)
        return [edge for edge in edges if not least <= edge < greatest]

    if field.holding.is_clamped and (beyond := outside(field.storage)):
        wider = next((each for each in (Storage.INT16, Storage.INT32) if not outside(each)), Storage.INT64)
        cut = max(beyond, key=abs)
        cut = math.floor(cut) if abs(cut) < 2**63 else cut
        raise C50Error(
            f"the model compares {shown(field.input.name)} with {cut}, "
            f"which leaves no room in {option('integers', field.storage.value)}; "
            f"use {option('integers', wider.value)}"
        )
