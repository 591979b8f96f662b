"""What the header declares: how each input is held, and the names of everything."""

import math
import struct
from dataclasses import dataclass
from enum import StrEnum

from c50compile.ir.floats import FLOAT32_MAX, float32_at_most
from c50compile.ir.schema import Input, Kind, level_text
from c50compile.plan.blending import BlendLeaf
from c50compile.plan.plan import Plan
from c50compile.plan.routes import Outcome
from c50compile.plan.rules import MatchRule
from c50compile.support.errors import C50Error
from c50compile.targets.c.spelling import Names, comment, member_name, text_bytes, word

# The macros whose names an input and one of its levels could spell.
_MACROS = """
    CLASS_COUNT REASON_COUNT MISSING_NUMBER MISSING_INTEGER MISSING_DATE MISSING_TIMESTAMP MISSING_BOOLEAN
    FLOAT_FPU DOUBLE_FPU STACK_BYTES
"""
_FLOAT32_LEAST = 2.0**-126


class Storage(StrEnum):
    """How an input is held. Each has a *key*: an unsigned number in the order of the values, 0 for a gap."""

    DOUBLE = "double"
    FLOAT = "float"
    INT64 = "int64"
    INT32 = "int32"
    INT16 = "int16"
    LEVEL = "level"
    BOOLEAN = "boolean"

    @property
    def bits(self) -> int:
        return {"double": 64, "int64": 64, "int16": 16}.get(self, 32)

    @property
    def is_floating(self) -> bool:
        return self in (Storage.DOUBLE, Storage.FLOAT)

    @property
    def is_discrete(self) -> bool:
        return self in (Storage.LEVEL, Storage.BOOLEAN)

    @property
    def c_type(self) -> str:
        return self.value if self.is_floating else f"int{self.bits}_t"

    @property
    def key_type(self) -> str:
        return "uint64_t" if self.bits == 64 else "uint32_t"

    def whole_cut(self, edge: float) -> int:
        """The greatest whole number whose double is `<= edge`, kept inside the type."""
        limit = (1 << self.bits - 1) - 2
        if abs(edge) > limit:
            return limit if edge > 0 else -limit
        if abs(edge) < 2**53:
            return math.floor(edge)
        middle = (int(edge) + int(math.nextafter(edge, math.inf))) // 2
        return middle if float(middle) <= edge else middle - 1

    def key(self, edge: float) -> int:
        """The key of the greatest value that is `<= edge`."""
        zero = 1 << (self.bits - 1)
        if self.is_discrete:
            return int(edge) + 1
        if not self.is_floating:
            return zero + self.whole_cut(edge)
        cut, code = (edge, ">d") if self is Storage.DOUBLE else (float32_at_most(edge), ">f")
        magnitude = int.from_bytes(struct.pack(code, abs(cut)))
        return zero - magnitude if cut < 0 else zero + magnitude


@dataclass(frozen=True)
class Field:
    """A member of the struct of inputs."""

    input: Input
    name: str
    storage: Storage
    c_type: str
    member: str  # The path from the struct to the number itself.
    missing: str  # The constant that stands for a gap there.
    constants: tuple[str, ...]  # For a category, by key: the gap, each level, the unseen.

    @property
    def column(self) -> str:
        return comment(self.input.name)

    @property
    def has_whole_levels(self) -> bool:
        return has_whole_levels(self.input)

    @property
    def sorted_levels(self) -> list[tuple[str | int, str]]:
        """Each level with its constant, in the order that the lookup searches."""
        pairs = zip(self.input.levels, self.constants[1:], strict=False)
        return sorted(pairs, key=lambda pair: text_bytes(pair[0]) if isinstance(pair[0], str) else pair[0])


def has_whole_levels(input: Input) -> bool:
    return input.kind.has_levels and not input.is_text


class Interface:
    def __init__(self, plan: Plan, prefix: str, numbers: str, integers: str) -> None:
        self.plan, self.prefix, self.upper = plan, prefix, prefix.upper()
        self.integers = Storage(integers)
        self.narrows = numbers == "float32"
        self._constants = Names(f"{self.upper}_{macro}" for macro in _MACROS.split())
        # In C++ a member must not be named as a type that the struct uses.
        self._members = Names((f"{prefix}_integer", f"{prefix}_level", f"{prefix}_inputs"))
        self.class_texts = [level_text(label) for label in plan.schema.target.classes]
        self.classes = [self._constant("class", text, at) for at, text in enumerate(self.class_texts)]
        self.reasons = {text: self._constant("reason", text, at) for at, text in enumerate(plan.reasons)}
        self.fields = [self._field(input, at) for at, input in enumerate(plan.schema.inputs)]
        self.result_type = f"{prefix}_class" if self.classes else self._regression_type()
        if self.integers is not Storage.INT64:
            self._refuse_wide_cuts()

    @property
    def tested(self) -> list[Field]:
        return [self.fields[position] for position in self.plan.tested]

    def _constant(self, group: str, text: str, position: int) -> str:
        return self._constants.claim(f"{self.prefix}_{group}_{word(text) or f'n{position + 1}'}".upper())

    def _field(self, input: Input, position: int) -> Field:
        name = self._members.claim(member_name(input.name, position))

        def plain(storage: Storage, missing: str) -> Field:
            return Field(input, name, storage, storage.c_type, name, f"{self.upper}_MISSING_{missing}", ())

        match input.kind:
            case Kind.NUMBER:
                return plain(Storage.FLOAT if self.narrows else Storage.DOUBLE, "NUMBER")
            case Kind.FLOAT32:
                return plain(Storage.FLOAT, "NUMBER")
            case Kind.BOOLEAN:
                return plain(Storage.BOOLEAN, "BOOLEAN")
            case Kind.DATE:
                return plain(Storage.INT32, "DATE")
            case Kind.TIMESTAMP:
                return plain(Storage.INT64, "TIMESTAMP")
            case Kind.INTEGER if self.integers is Storage.INT64:
                return plain(Storage.INT64, "INTEGER")
            case Kind.INTEGER:
                least = f"(-{2 ** (self.integers.bits - 1) - 1} - 1)"
                return Field(
                    input, name, self.integers, f"{self.prefix}_integer", f"{name}.clamped", least, ()
                )
        gap, unseen = (self._constant(name, text, 0) for text in ("missing", "unseen"))
        levels = (self._constant(name, level_text(level), at) for at, level in enumerate(input.levels))
        # A level that is itself a number could be mistaken for its constant, so the compiler must object.
        c_type, member = (
            (f"{self.prefix}_level", f"{name}.code") if has_whole_levels(input) else ("int32_t", name)
        )
        return Field(input, name, Storage.LEVEL, c_type, member, gap, (gap, *levels, unseen))

    def _regression_type(self) -> str:
        if not self.narrows:
            return "double"
        fits = all(not answer or _FLOAT32_LEAST <= abs(answer) <= FLOAT32_MAX for answer in self._answers())
        return "float" if fits else "double"

    def _answers(self) -> list[float]:
        plan = self.plan
        rules = (rule for stage in plan.stages for rule in stage.rules if isinstance(rule, MatchRule))
        ends = [plan.last, *(rule.outcome for rule in rules)]
        ends += [exit for tree in plan.trees for exit in tree.route.leaves if isinstance(exit, Outcome)]
        nodes = (node for tree in plan.trees if tree.blending for node in tree.blending.nodes)
        blended = [node.scores[0] for node in nodes if isinstance(node, BlendLeaf)]
        return [end.answer for end in ends if isinstance(end, Outcome)] + blended

    def _refuse_wide_cuts(self) -> None:
        limit = 2 ** (self.integers.bits - 1) - 2
        for position, edges in self.plan.edges.items():
            input = self.fields[position].input
            widest = max(edges, key=abs, default=0)
            if input.kind is Kind.INTEGER and abs(widest) > limit:
                wider = "int32" if abs(widest) < 2**31 - 1 else "int64"
                raise C50Error(
                    f'the model compares "{input.name}" with {widest:.0f}, which is too large for '
                    f"--integers {self.integers}; use --integers {wider}"
                )
