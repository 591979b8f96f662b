"""Rules' conditions, and sums over the rules that fire."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from c50compile.plan.rules import AllOf, AnyOf, Check
from c50compile.targets.sql.layout import all_of, any_of, total
from c50compile.targets.sql.readers import Readers
from c50compile.targets.sql.spelling import Spelling

_SHALLOW = 2


class Term(NamedTuple):
    """A whole number that counts if all the tests hold."""

    tests: tuple[str, ...]
    gap_tests: tuple[str, ...]  # These seldom fail, so they come last.
    amount: str


def term(predicate: AllOf, readers: Readers, amount: str = "") -> Term:
    tests: list[str] = []
    gap_tests: list[str] = []
    for part in sorted(predicate.parts, key=_deepest_first):
        if isinstance(part, Check):
            reader = readers[part.input]
            for test in reader.conjuncts(part.values):
                (gap_tests if test == reader.known else tests).append(test)
        else:
            options = sorted(part.parts, key=_deepest_first)
            tests.append(any_of([condition(option, readers) for option in options]))
    return Term(tuple(tests), tuple(gap_tests), amount)


def _deepest_first(part: Check | AllOf | AnyOf) -> int:
    """A parser has the least left pending that way, and SQLite's has little room. Shallow parts stay put."""
    return -max(_depth(part), _SHALLOW)


def _depth(part: Check | AllOf | AnyOf) -> int:
    return 0 if isinstance(part, Check) else 1 + max(map(_depth, part.parts), default=0)


def condition(predicate: AllOf, readers: Readers) -> str:
    tests, gap_tests, _ = term(predicate, readers)
    return all_of(tests + gap_tests)


def factored_sum(terms: Sequence[Term], nesting: int, spelling: Spelling) -> str:
    """Learned rules share many tests. The commonest is made once, and if it fails its rules are skipped."""
    parts = []
    uses = Counter(test for term in terms for test in term.tests)
    while nesting > 1 and terms and uses and uses[commonest := max(uses, key=uses.__getitem__)] > 1:
        group = [term for term in terms if commonest in term.tests]
        terms = [term for term in terms if commonest not in term.tests]
        uses.subtract(test for term in group for test in term.tests)
        shared = [
            test
            for test in group[0].tests + group[0].gap_tests
            if all(test in term.tests or test in term.gap_tests for term in group)
        ]
        inner = factored_sum([_without(term, shared) for term in group], nesting - 1, spelling)
        parts.append(spelling.either(all_of(shared), inner, "0"))
    for tests, gap_tests, amount in terms:
        parts.append(
            spelling.either(all_of(tests + gap_tests), amount, "0") if tests or gap_tests else amount
        )
    return total(parts)


def _without(term: Term, made: Sequence[str]) -> Term:
    tests, gap_tests = (tuple(test for test in some if test not in made) for some in term[:2])
    return Term(tests, gap_tests, term.amount)
