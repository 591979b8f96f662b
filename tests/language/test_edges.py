import re
from itertools import product

import pytest

from c50compile.analysis.diff.compare import diff
from c50compile.language.parser import parse
from c50compile.support.errors import LocatedError
from tests.fuzz import loads_soundly


@pytest.mark.parametrize("threshold", ["", "threshold yes >= 0.3\n"])
@pytest.mark.parametrize("rest", ["no", "tree { always -> no }"])
@pytest.mark.parametrize("mode", ["first", "vote"])
def test_a_threshold_that_applies_anyway_or_is_absent(threshold, rest, mode):
    rules = f"rules {mode} (threshold applies) {{\nx > 1 -> yes\notherwise {rest}\n}}"
    assert loads_soundly(f"c50 2\ntarget y: no, yes\ninput x: number\n{threshold}{rules}")


def test_a_line_carries_on_after_the_or_of_else():
    header = "c50 1\ntarget y: no, yes\ninput x: number\n"
    assert loads_soundly(header + "tree {\nx > 1 -> yes\nelse or\nx is missing -> no\n}")


@pytest.mark.parametrize(
    ("kind", "ends"),
    [
        ("number", ("-inf", "-1.7976931348623157e308", "5e-324", "inf")),
        ("float32", ("-inf", "-3.4028235e38", "1e-50", "1e300")),
        ("integer", ("-9007199254740992", "9007199254740992")),
        ("date", ("0001-01-01", "9999-12-31")),
        ("timestamp", ("0001-01-01", "9999-12-31T23:59:59.999999")),
    ],
)
def test_tests_at_the_ends_of_a_type(kind, ends):
    header = f"c50 1\ntarget y: no, yes\ninput x: {kind}\n"
    signs = ("<", "<=", "=", ">", ">=")
    for end, first, second in product(ends, signs, signs):
        lines = f"x {first} {end} -> no (no 1)\nx {second} {end} -> yes (yes 1)\n"
        loads = loads_soundly(f"{header}tree {{\n{lines}}}")
        assert loads or {first, second} not in ({"<", ">="}, {"<=", ">"})
        old, new = (
            f"{header}rules first {{\nx {sign} {end} -> yes\notherwise no\n}}" for sign in (first, second)
        )
        assert loads_soundly(old)
        assert all(region.old != region.new for region in diff(parse(old), parse(new)).regions)


@pytest.mark.parametrize(
    "test",
    [
        'x > 1 and "a and b" in {"p and q", "}"} and x <= 5',
        '"a and b" not in {r} and x != 2',
        'x > 1 and "a and b" = "}"',
        "x > 1 and always > 2",
        "x > 1 and x in {1, two}",
        'x > 1 and "a and b" not in {r, s}',
    ],
)
def test_a_line_in_the_usual_layout_reads_as_any_other(test):
    """The usual layout is taken in coarse tokens. A tab for each space moves no word."""

    def outcome(spelling):
        inputs = 'input x: number\ninput always: number\ninput "a and b": category "p and q", "}", r\n'
        rules = f"rules first {{\nnever -> no\n{spelling} -> yes\notherwise no\n}}"
        try:
            return parse(f"c50 2\ntarget y: no, yes\n{inputs}{rules}")
        except LocatedError as error:
            return str(error)

    assert outcome(test) == outcome(re.sub(r'("[^"]*")| ', lambda found: found[1] or "\t", test))


@pytest.mark.parametrize(("number", "loads"), [("1e304", True), ("1e308", False), ("-1e308", False)])
def test_a_sum_cannot_overflow(number, loads):
    trees = f"tree {{ always -> {number} }}\n" * 2
    assert loads_soundly(f"c50 2\ntarget y: number\ninput x: number\nsum {{\n{trees}}}") == loads
