"""Large sets of levels as bits."""

from collections.abc import Mapping, Sequence

from c50compile.targets.c.code import Code
from c50compile.targets.c.conditions import MOST_LISTED, CConditions, Compared
from c50compile.targets.c.interface import Field, Interface
from c50compile.targets.c.optimised.tables import Array, byte_array
from c50compile.targets.c.spelling import unsigned
from c50compile.targets.c.storage import Storage

_MOST_LISTED_IF_FAR_APART = 16  # Their bits would be nearly all 0.
_BITS_PER_TEST = 128


class BitConditions(CConditions):
    def __init__(self, interface: Interface, code: Code, compared: Mapping[Storage, Compared]) -> None:
        super().__init__(interface, code, compared)
        self._bytes = bytearray()
        self._starts: dict[bytes, int] = {}

    @property
    def sets(self) -> Array:
        return byte_array("sets", self._bytes)

    def are_listed(self, keys: Sequence[int]) -> bool:
        are_far_apart = len(keys) * _BITS_PER_TEST <= max(keys, default=0)
        return len(keys) <= (_MOST_LISTED_IF_FAR_APART if are_far_apart else MOST_LISTED)

    def in_set(self, field: Field, keys: tuple[int, ...]) -> str:
        mask = sum(1 << key for key in keys)
        if keys[-1] < 32:
            return f"{self.code.use('optimised/in_mask')}({field.value}, 0x{mask:X}u)"
        data = mask.to_bytes(keys[-1] // 8 + 1, "little")
        if data not in self._starts:
            self._starts[data] = len(self._bytes)
            self._bytes += data
        start, length = unsigned(self._starts[data]), unsigned(len(data))
        return f"{self.code.use('optimised/in_set')}({field.value}, {start}, {length})"
