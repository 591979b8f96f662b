"""Constant data: plain arrays, or fields of any width packed into one string of bits."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from c50compile.support.errors import C50Error
from c50compile.targets.c.code import Code
from c50compile.targets.c.spelling import unsigned, unsigned_type, wrapped

Bits = tuple[int, int]  # A value and its width.

_BYTE_TEXTS = [f"0x{byte:02X}" for byte in range(256)]
_POOL_READER_BITS = 200  # About the code that a second lookup costs.


def width_of(fields: Iterable[Bits]) -> int:
    return sum(width for _, width in fields)


def joined(fields: Iterable[Bits]) -> Bits:
    """A few fields as one."""
    whole = total = 0
    for value, width in fields:
        whole |= value << total
        total += width
    return whole, total


def double_bits(number: float) -> Bits:
    return int.from_bytes(struct.pack(">d", number)), 64


@dataclass(frozen=True)
class Scale:
    """Numbers stored as their distance from the least, without the low bits that are always zero."""

    base: int
    shift: int
    width: int
    c_type: str

    @classmethod
    def of(cls, values: Sequence[int]) -> "Scale":
        base, greatest = min(values), max(values)
        used = reduce(or_, (value - base for value in values))
        shift = (used & -used).bit_length() - 1 if used else 0
        return cls(base, shift, (used >> shift).bit_length(), unsigned_type(greatest, 32))

    def stored(self, value: int) -> int:
        return (value - self.base) >> self.shift

    def restoring(self, stored: str) -> str:
        scaled = f"(({self.c_type}){stored} << {self.shift})" if self.shift else stored
        return f"{scaled} + {unsigned(self.base)}" if self.base else scaled


@dataclass(frozen=True)
class Array:
    name: str
    c_type: str
    items: Sequence[str]

    @property
    def byte_count(self) -> int:
        """A struct is counted as 16 bytes."""
        sizes = {
            "uint8_t": 1,
            "uint16_t": 2,
            "uint32_t": 4,
            "int32_t": 4,
            "float": 4,
            "uint64_t": 8,
            "double": 8,
        }
        return len(self.items) * sizes.get(self.c_type, 16)

    @property
    def lines(self) -> list[str]:
        return wrapped(self.items)


def byte_array(name: str, data: bytes | bytearray) -> Array:
    return Array(name, "uint8_t", list(map(_BYTE_TEXTS.__getitem__, data)))


def whole_array(name: str, values: Sequence[int]) -> Array:
    c_type = unsigned_type(max(values))
    return Array(name, c_type, [str(value) if value < 2**15 else unsigned(value) for value in values])


@dataclass(frozen=True)
class LookupFunction:
    """A C function from `at`, a position, to the number there."""

    name: str
    note: str
    c_type: str
    expression: str
    array: Array | None = None


class Tables:
    def __init__(self, code: Code, packed: bool) -> None:
        self.code, self.prefix, self.packed = code, code.prefix, packed
        self.lookups: list[LookupFunction] = []
        self.bit_count = 0
        self.reads_32_bits = False  # A mask of that width takes code of its own.
        self._bits: list[str] = []

    @property
    def byte_count(self) -> int:
        arrays = [lookup.array for lookup in self.lookups if lookup.array]
        return (self.bit_count + 7) // 8 + sum(array.byte_count for array in arrays)

    def append(self, fields: Iterable[Bits]) -> int:
        """Add to the string of bits, each field low bit first. Returns where they start."""
        start = self.bit_count
        self._bits.append("".join([f"{value:0{width}b}"[::-1] for value, width in fields if width]))
        self.bit_count += len(self._bits[-1])
        if self.bit_count >= 2**31:  # The readers' skips have at most 31 bits.
            raise C50Error("the model's tables are too large for C; use a smaller model")
        return start

    def data(self) -> Array:
        # A reader may look up to three bits past the last field.
        data = int("0" + "".join(self._bits)[::-1], 2).to_bytes((self.bit_count + 3) // 8 + 1, "little")
        return byte_array("data", data)

    def reading(self, position: str, width: int) -> str:
        """The call that reads a field."""
        self.reads_32_bits |= width >= 32
        reader = self.code.use("optimised/wide_field" if width > 32 else "optimised/field")
        return f"{reader}({position}, {width})"

    def define(self, lookup: LookupFunction) -> None:
        self.lookups.append(lookup)
        self.code.add("optimised/lookup", lookup=lookup)

    def numbers(self, name: str, note: str, values: Sequence[int]) -> None:
        """Define `name(at)` over unsigned numbers, in the cheapest way that they allow."""
        values = values or [0]
        c_type = unsigned_type(max(values), 32)
        if min(values) == max(values):
            self.define(LookupFunction(name, note, c_type, unsigned(values[0])))
        elif all(value == at for at, value in enumerate(values)):
            self.define(LookupFunction(name, note, c_type, "at"))
        elif self.packed:
            self._pack(name, note, values)
        else:
            self.array(note, whole_array(name, values), c_type)

    def array(self, note: str, array: Array, c_type: str | None = None) -> None:
        name = array.name
        read = f"{self.prefix.upper()}_READ({array.c_type}, {self.prefix}_{name}_table[at])"
        self.define(LookupFunction(name, note, c_type or array.c_type, read, array))

    def _pack(self, name: str, note: str, values: Sequence[int]) -> None:
        scale, distinct = Scale.of(values), sorted(set(values))
        pooled = len(values) * (len(distinct) - 1).bit_length() + len(distinct) * scale.width
        if pooled + _POOL_READER_BITS < len(values) * scale.width:
            positions = {value: at for at, value in enumerate(distinct)}
            self._pack(f"{name}_pool", "The distinct numbers of the next lookup.", distinct)
            self._pack(f"{name}_place", "Their places in the pool.", [positions[value] for value in values])
            call = f"{self.prefix}_{name}_pool({self.prefix}_{name}_place(at))"
            self.define(LookupFunction(name, note, scale.c_type, call))
            return
        start = self.append((scale.stored(value), scale.width) for value in values)
        place = f"at * {scale.width}u" + (f" + {unsigned(start)}" if start else "")
        self.define(
            LookupFunction(name, note, scale.c_type, scale.restoring(self.reading(place, scale.width)))
        )
