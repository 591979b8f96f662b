"""The C types that hold inputs."""

import math
import struct
from enum import StrEnum
from typing import NamedTuple

from c50compile.ir.floats import float32_at_most
from c50compile.ir.schema import Input, Kind
from c50compile.targets.c.options import COptions


class Storage(StrEnum):
    """How an input is held.

    An integer type's *sentinel* stands for a missing value: its least number, or if unsigned its greatest.
    Tables hold *keys*: unsigned numbers in the order of the values, with 0 for a missing one.
    """

    DOUBLE = "double"
    FLOAT = "float"
    INT64 = "int64"
    INT32 = "int32"
    INT16 = "int16"
    INT8 = "int8"
    UINT32 = "uint32"
    UINT16 = "uint16"
    UINT8 = "uint8"
    LEVEL = "level"
    BOOLEAN = "boolean"

    @property
    def is_floating(self) -> bool:
        return self in (Storage.DOUBLE, Storage.FLOAT)

    @property
    def is_discrete(self) -> bool:
        return self in (Storage.LEVEL, Storage.BOOLEAN)

    @property
    def is_integer(self) -> bool:
        return "int" in self

    @property
    def is_unsigned(self) -> bool:
        return self.startswith("uint")

    @property
    def bits(self) -> int:
        return int(self.partition("int")[2]) if self.is_integer else 64 if self is Storage.DOUBLE else 32

    @property
    def c_type(self) -> str:
        return self.value if self.is_floating else "int32_t" if self.is_discrete else f"{self}_t"

    @property
    def key_type(self) -> str:
        return "uint64_t" if self.bits == 64 else "uint32_t"

    @property
    def sign_bit(self) -> int:
        return 1 << self.bits - 1

    @property
    def infinity_bits(self) -> int:
        return 0x7FF << 52 if self is Storage.DOUBLE else 0xFF << 23

    @property
    def sentinel(self) -> int:
        return (1 << self.bits) - 1 if self.is_unsigned else -self.sign_bit

    def limits(self, *, with_sentinel: bool) -> tuple[int, int]:
        """The least and the greatest number that an integer type has room for."""
        if self.is_unsigned:
            return 0, self.sentinel - with_sentinel
        return self.sentinel + with_sentinel, -self.sentinel - 1

    def whole_cut(self, edge: float) -> int:
        """The greatest whole number whose double is `<= edge`."""
        if abs(edge) < 2**53:
            return math.floor(edge)
        middle = (int(edge) + int(math.nextafter(edge, math.inf))) // 2
        return middle if float(middle) <= edge else middle - 1

    def key(self, edge: float) -> int:
        """The key of the greatest value that is `<= edge`."""
        if self.is_discrete or self.is_unsigned:
            return int(edge) + 1
        zero = self.sign_bit
        if self.is_integer:
            return zero + self.whole_cut(edge)
        cut, code = (edge, ">d") if self is Storage.DOUBLE else (float32_at_most(edge), ">f")
        magnitude = int.from_bytes(struct.pack(code, abs(cut)))
        return zero - magnitude if cut < 0 else zero + magnitude


class Holding(NamedTuple):
    storage: Storage
    takes_missing: bool
    is_clamped: bool = False  # Any whole number may be given, and a function brings it into range.

    @property
    def limits(self) -> tuple[int, int]:
        return self.storage.limits(with_sentinel=self.takes_missing)


def holds_integers(input: Input) -> bool:
    return input.kind is Kind.INTEGER or input.width is not None


def holding_of(input: Input, options: COptions) -> Holding:
    if input.formula is not None:
        return Holding(Storage.DOUBLE, True)
    takes_missing = not options.never_missing
    if holds_integers(input) and options.integers is not None:
        return Holding(Storage(options.integers), takes_missing, options.integers != "int64")
    if input.width is not None:
        # Any value of a small type can be a real reading, so none of them may be the sentinel.
        own = Storage(input.width)
        if input.nullable and takes_missing:
            return Holding(Storage(f"int{2 * own.bits}"), True)
        return Holding(own, False)
    storages = {
        Kind.NUMBER: Storage.FLOAT if options.numbers == "float32" else Storage.DOUBLE,
        Kind.FLOAT32: Storage.FLOAT,
        Kind.INTEGER: Storage.INT64,
        Kind.CATEGORY: Storage.LEVEL,
        Kind.ORDERED: Storage.LEVEL,
        Kind.BOOLEAN: Storage.BOOLEAN,
        Kind.DATE: Storage.INT32,
        Kind.TIMESTAMP: Storage.INT64,
    }
    return Holding(storages[input.kind], takes_missing)
