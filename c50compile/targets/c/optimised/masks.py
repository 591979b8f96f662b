"""Large rulesets as bit masks: each input's value picks the mask of the rules that it allows."""

from collections.abc import Sequence
from dataclasses import dataclass

from c50compile.ir.values import ValueSet
from c50compile.plan.masks import allowed_by_stretch, edges_of
from c50compile.plan.rules import AllOf, Check
from c50compile.targets.c.interface import Field, Interface
from c50compile.targets.c.optimised.tables import Array, Tables
from c50compile.targets.c.storage import Storage

_LEAST_RULES = 32
_MOST_BYTES = 4 * 2**20
_WORDS_AT_ONCE = 4  # A vector register's worth.


@dataclass(frozen=True)
class EdgeSearch:
    """One input's stretches: the first holds the missing value alone, and each ends at a key."""

    field: Field
    first_edge: int
    count: int
    first_word: int


@dataclass(frozen=True)
class MaskedRules:
    words: int
    searches: list[EdgeSearch]

    @property
    def words_at_once(self) -> int:
        return min(self.words, _WORDS_AT_ONCE)


class Masks:
    def __init__(self, interface: Interface) -> None:
        self._fields = interface.fields
        self._edges: dict[Storage, list[int]] = {}
        self._words: list[int] = []
        self.stack_bytes = self.search_count = 0

    def add(self, predicates: Sequence[AllOf]) -> MaskedRules | None:
        """None if plain ifs would be as quick, or the masks too large."""
        by_input: dict[int, list[tuple[int, ValueSet]]] = {}
        for rule, predicate in enumerate(predicates):
            for part in predicate.parts:
                if not isinstance(part, Check):
                    return None
                by_input.setdefault(part.input, []).append((rule, part.values))
        words = -(-len(predicates) // 32)
        if words > 2:
            words += -words % _WORDS_AT_ONCE
        edges = {input: edges_of(tests) for input, tests in sorted(by_input.items())}
        size = 4 * (len(self._words) + words * sum(len(alike) + 2 for alike in edges.values()))
        steps = sum(len(alike).bit_length() + 2 + words / _WORDS_AT_ONCE for alike in edges.values())
        if len(predicates) < _LEAST_RULES or not 0 < steps < 5 * len(predicates) or size > _MOST_BYTES:
            return None
        self.stack_bytes = max(self.stack_bytes, 4 * words + 8 * len(edges))
        searches = []
        for input, alike in edges.items():
            searches.append(self.search(input, alike, len(self._words)))
            masks = allowed_by_stretch(by_input[input], alike, (1 << len(predicates)) - 1)
            self._words += [mask >> 32 * word & 0xFFFFFFFF for mask in masks for word in range(words)]
        return MaskedRules(words, searches)

    def search(self, input: int, edges: Sequence[float], first_word: int) -> EdgeSearch:
        field = self._fields[input]
        keys = self._edges.setdefault(field.storage, [])
        first_edge = len(keys)
        keys += [0, *map(field.storage.key, edges)]
        self.search_count += 1
        return EdgeSearch(field, first_edge, len(edges) + 2, first_word)

    @property
    def array(self) -> Array:
        return Array("masks", "uint32_t", [f"0x{word:08X}u" for word in self._words])

    def add_lookups(self, tables: Tables) -> None:
        for storage, keys in self._edges.items():
            tables.numbers(f"{storage}_edge", "The keys at which each input's stretches end.", keys)
