"""Each sample is broken at its ‸."""

import pytest

from c50compile.language import files
from c50compile.language.parser import parse, read_draft
from c50compile.support import limits
from c50compile.support.errors import C50Error, LocatedError

INPUTS = """input income: number
input n: integer
input c: category red, green, blue
input g: ordered 1, 2, 3
input b: boolean
input d: date
input t: timestamp
"""
HEADER = "c50 1\ntarget y: no, yes\n" + INPUTS
NUMERIC = "c50 1\ntarget y: number\n" + INPUTS
LEAF = "tree { always -> no }"
CUT = "n <= 1 -> no (no 1)\nn > 1 -> yes (yes 1)"


def assert_refused(marked, words):
    before = marked.partition("‸")[0]
    with pytest.raises(LocatedError) as caught:
        parse(marked.replace("‸", ""), "m.c50")
    line, column = before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1
    assert str(caught.value).startswith(f"m.c50:{line}:{column}: ")
    assert words in caught.value.message


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("‸incme > 1 -> no", 'no input "incme"; did you mean "income"?'),
        ("‸y = no -> no", "is the target"),
        ("‸5 < income -> no", "put the input first"),
        ("c = ‸gren -> no", 'did you mean "green"?'),
        ("c = ‸missing -> no", "`is missing`"),
        ("income = ‸NULL -> no", "`is missing`"),
        ("n > 1 -> ‸maybe", "write no or yes"),
        ('income > ‸"5" -> no', "remove the quotes"),
        ('g = ‸"1" -> no', "remove the quotes"),
        ("income > ‸high -> no", "is a number"),
        ("income > ‸1e999 -> no", "too large"),
        ("n > ‸2.5 -> no", "write 2 or 3"),
        ("n > ‸9007199254740993 -> no", "at most"),
        ("n > ‸inf -> no", "at most"),
        ("b = ‸1 -> no", "true or false"),
        ("d > ‸2023-02-29 -> no", "is a date"),
        ("t > ‸2023-02-01T10:00Z -> no", "no zone"),
        ("c ‸> red -> no", "no order"),
        ("n ‸== 1 -> no", "write ="),
        ("1 < n ‸> 5 -> no", "one way"),
        ("c = ‸“red” -> no", "curly quote"),
        ("c = ‸'red' -> no", "double quotes"),
        ('c = ‸"red -> no', "not closed"),
        ('c = ‸"C:\\data" -> no', "backslash"),
        ('c = ‸"\\ud800" -> no', "no character"),
        ("n > ‸–1 -> no", "dash"),
        ("n ‸≥ 1 -> no", "write >="),
        ("n > 1 ‸&& b = true -> no", "`and`"),
        ("n > 1 ‸AND b = true -> no", "lower case"),
        ("n > 1 -> no ‸// why", "start with #"),
        ("n > 1 -> no‸\u200b", "zero width space"),
        ("income > 45‸% -> no", "0.45"),
        ("income > 1‸,000 -> no", "no separators"),
        ("n is ‸null -> no", "`is missing`"),
        ("c in ‸(red, green) -> no", "braces"),
        ("c in ‸[red] -> no", "braces"),
        ("if ‸n > 1 then no", "no `if`"),
        ("not ‸n > 1 -> no", "no `not`"),
        ("n ‸between 1 and 2 -> no", "1 <= x <= 5"),
        ("n > 1 => no‸", "`->`"),
        ("n > 1‸", "`->`"),
        ("n > 1 -> no ‸overide", 'did you mean "override"?'),
        ("c = dark ‸red -> no", "double quotes"),
        ("n > 1 -> no ‸(cover 1", "not closed"),
        ("a: n > 1 -> no\n‸a: n > 2 -> no", 'has the name "a" too'),
        ("‸rule_7: n > 1 -> no", "automatically"),
        ("‸default: n > 1 -> no", "automatically"),
        ('‸"": n > 1 -> no', "empty"),
        ("n > 1 -> no (cover ‸-1)", "from 0"),
        ("n > 1 -> no (cover 1, correct ‸2)", "part of cover"),
        ("n > 1 -> no (cover 8, correct 8, confidence ‸0.5)", "is 0.900"),
        ("n > 1 -> no (‸covr 8)", 'did you mean "cover"?'),
        ("n > 1 -> no (cover 8, ‸cover 8)", "twice"),
        ("‸n > 1 {\n}", "do not nest"),
        ("‸else -> no", "`otherwise`"),
        ("otherwise no\n‸n > 1 -> no", "comes last"),
        ("tree ‸{\n}", "follows `otherwise`"),
    ],
)
def test_rules(rule, words):
    assert_refused(f"{HEADER}rules first {{\n{rule}\notherwise no\n}}", words)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("n <= 1 -> no (no 1)\n‸n >= 1 -> no (no 1)", "both take `n = 1`"),
        ("c != red -> no (no 1)\n‸c != green -> no (no 1)", "both take"),
        ("n is missing -> no\n‸else or n is missing -> no", "both take `n is missing`"),
        ("n <= 1 or n is missing -> no\n‸n > 1 or n is missing -> no", "both take `n is missing`"),
        ("n <= 1 or n is not missing -> no (no 1)\n‸n > 1 -> no (no 1)", "both take `n > 1`"),
        ("‸income < 1 -> no (no 1)\nincome > 1 -> no (no 1)", "no branch here takes `income = 1`"),
        ("‸c = red -> no (no 1)", "`c in {green, blue}`"),
        ("n <= 1 -> no\n‸b = true -> no", "nest one test inside the other"),
        ("‸n <= 1 and b = true -> no", "`rules first`"),
        ("‸n <= 1 -> no (no 1)\nn > 1 -> no", "where missing values go"),
        ("b is missing -> no\nelse -> no\n‸else -> no", "already"),
        ("‸always -> no\nn > 1 -> no", "write `else`"),
        ("‸otherwise no", "write `else ->`"),
        ("‸a: n > 1 {\n}", "only leaves"),
        ("n > 1 -> ‸{\n}", "needs no `->`"),
        ("n > 1 ‸{\n}", "hold no test"),
        ("always -> no (no ‸-1)", "from 0"),
        ("always -> no (no ‸inf)", "from 0"),
        ("always -> no (no ‸nan)", "is a number"),
        ("always -> no (no 1,\n ‸no 2)", "twice"),
        ("always -> no (‸no 1 yes 2)", "commas"),
        ("always -> no (‸yse 1)", 'did you mean "yes"?'),
        (f"counts (no 1)\n‸{CUT}", "hold 2 rows"),
        (f"‸soft 2 to 0\n{CUT}", "lower bound first"),
        (f"‸soft 0 to inf\n{CUT}", "finite"),
        (f"{CUT}\n‸soft 0 to 2", "before its branches"),
        ("‸soft 0 to 2\nn < 1 -> no (no 1)\nn >= 1 -> no (no 1)", "two branches"),
        ("‸soft 0 to 2\ng <= 1 -> no (no 1)\ng > 1 -> no (no 1)", "only numbers"),
    ],
)
def test_trees(lines, words):
    assert_refused(f"{HEADER}tree {{\n{lines}\n}}", words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("‸", "starts with the line `c50 2`"),
        ("‸species,island\n", "this is a table"),
        (f"‸target y: no, yes\n{LEAF}", "starts with the line"),
        (f"‸c50 two\n{LEAF}", "starts with the line"),
        ('‸id="See5/C5.0 2.07"', "c50compile import"),
        ("# note\nc50 ‸3\nany @ thing", "upgrade"),
        (f"‸c50 1\n{LEAF}", "no target"),
        (f"{HEADER}# one\n# two ‸\ud800\n{LEAF}", "no character"),
        (f"c50 2\ntarget y: no, yes\ninput n: number\nfactor n (code ‸\ud800R1)\n{LEAF}", "no character"),
        ("c50 1\n‸target y: no, yes", "holds no model"),
        (f"c50 1\ntarget y: ‸boolean\n{LEAF}", "list its classes"),
        (f"c50 1\ntarget y: no, ‸no\n{LEAF}", "twice"),
        (f"{HEADER}‸imput x: number\n{LEAF}", 'did you mean "input"?'),
        (f"{HEADER}input x ‸number\n{LEAF}", "colon"),
        (f"{HEADER}input ‸n: number\n{LEAF}", "line 4 declares"),
        (f"{HEADER}input ‸y: number\n{LEAF}", "line 2 declares"),
        (f"{HEADER}input x: ‸text\n{LEAF}", "write category"),
        (f"{HEADER}input x: ‸numbr\n{LEAF}", 'did you mean "number"?'),
        (f"{HEADER}input x: number ‸1, 2\n{LEAF}", "only category"),
        (f'{HEADER}input x: category a, ‸"a"\n{LEAF}', "twice"),
        (f'{HEADER}input x: category a, ‸""\n{LEAF}', "is a missing value"),
        (f"{HEADER}input x: ‸category true, false\n{LEAF}", "boolean"),
        (f"{HEADER}missing ‸skip\n{LEAF}", "blend or heaviest"),
        (f"{HEADER}missing blend\n‸missing blend\n{LEAF}", "remove one"),
        (f"{HEADER}threshold yes >= ‸0\n{LEAF}", "above 0"),
        (f"{HEADER}threshold yes ‸> 0.5\n{LEAF}", "write >="),
        (f"c50 1\ntarget y: no, yes, z\n‸threshold yes >= 0.5\n{LEAF}", "two classes"),
        (f"{HEADER}costs {{ ‸predicted no, actual no: 2 }}\n{LEAF}", "costs nothing"),
        (f"{HEADER}costs {{ predicted no, actual yes: ‸-2 }}\n{LEAF}", "from 0"),
        (f"{HEADER}{LEAF}\n‸{LEAF}", "one model"),
        (f"{HEADER}{LEAF}\n‸}}", "closes nothing"),
        (f"{HEADER}tree ‸{{\n{CUT}\n", "never closed"),
        (f"{HEADER}‸rules {{ otherwise no }}", "`rules first` or `rules vote`"),
        (f"{HEADER}rules first {{\nn > 1 -> no\n‸}}", "no rule fires"),
        (f"{HEADER}rules first (probabilities ‸c50) {{ otherwise no }}", "rules that vote"),
        (f"{HEADER}‸committee vote {{}}", "empty"),
        (f"{HEADER}committee vote {{ ‸committee vote {{ {LEAF} }} }}", "do not nest"),
        (f"{HEADER}committee vote {{ ‸rules first {{ otherwise no }} }}", "must vote"),
        (f"{HEADER}committee average {{ ‸rules vote {{ otherwise no }} }}", "only trees"),
        (f"{HEADER}committee average {{ tree {{\n‸{CUT} }} }}", "missing heaviest"),
        (f"{HEADER}missing heaviest\ncommittee average {{ tree {{\nsoft 0 to 2\n‸{CUT} }} }}", "soft cuts"),
        (f"{HEADER}costs {{}}\ncommittee ‸average {{ {LEAF} }}", "no costs"),
        (f"{NUMERIC}‸costs {{}}\ntree {{ always -> 1 }}", "among classes"),
        (f"{NUMERIC}rules ‸vote {{ otherwise 1 }}", "rules first"),
        (f"{NUMERIC}committee ‸vote {{ tree {{ always -> 1 }} }}", "committee average"),
        (f"{NUMERIC}tree {{ always -> ‸inf }}", "infinite"),
        (f"{NUMERIC}tree (ties ‸a) {{ always -> 1 }}", "no classes"),
    ],
)
def test_files(text, words):
    assert_refused(text, words)


def test_a_test_that_no_missing_value_can_reach_need_not_place_one():
    inner = "{\nc = red -> no\nc in {green, blue} -> yes\n}"
    parse(f"{HEADER}tree {{\nn is missing -> no\nelse {{\nn <= 1 -> no\nn > 1 -> yes\n}}\n}}")
    assert_refused(
        f"{HEADER}tree {{\nc is missing -> no\nelse {inner.replace('c =', '‸c =')}\n}}", "new categories"
    )


def test_a_repeated_mistake_is_found_on_each_line():
    wrong = "{\nincme <= 1 -> no (no 1)\nn > 1 and\nn < x -> no (no 1)\n}"
    text = f"{HEADER}tree {{\nb = true {wrong}\nb = false {wrong.replace('incme', '  incme')}\n}}"
    places = [fault.place[:2] for fault in read_draft(text, 10).faults]
    assert places == [(12, 1), (14, 5), (17, 3), (19, 5)]


def numbered(pattern, count):
    return "".join(map(pattern.format, range(count)))


OVERSIZED = {
    "classes": lambda: f"c50 1\ntarget y: no{numbered(', c{}', limits.MAX_CLASSES)}\n{LEAF}",
    "levels": lambda: f"{HEADER}input x: category a{numbered(', c{}', limits.MAX_LEVELS + 2)}\n{LEAF}",
    "inputs": lambda: HEADER + numbered("input column_{}: number\n", limits.MAX_INPUTS) + LEAF,
    "members": lambda: f"{HEADER}committee vote {{\n" + f"{LEAF}\n" * (limits.MAX_MEMBERS + 1) + "}",
    "nodes": lambda: f"{HEADER}tree {{\n" + "n=1->no\n" * limits.MAX_NODES + "}",
    "depth": lambda: f"{HEADER}tree {{\n" + "n > 1 {\n" * limits.MAX_DEPTH + "}\n" * limits.MAX_DEPTH + "}",
    "far more depth": lambda: f"{HEADER}tree {{\n" + "n > 1 {\n" * 100_000,
    "operations": lambda: f"{HEADER}derive r = n{' + n' * 5000}\n{LEAF}",
    "signs": lambda: f"{HEADER}derive r = {'- ' * 5000}n\n{LEAF}",
    "brackets": lambda: f"{HEADER}rules first {{\n{'n > 1 and (' * 2000}n > 1{')' * 2000} -> no\n}}",
    "idle brackets": lambda: f"{HEADER}rules first {{\n{'(' * 5000}n > 1{')' * 5000} -> no\n}}",
    "junctions": lambda: f"{HEADER}rules first {{\n{'n > 1 or n > 2 and (' * 17}n > 1{')' * 17} -> no\n}}",
    "fallbacks": lambda: HEADER + "rules first { otherwise " * 2000 + "no" + "}" * 2000,
    "committees": lambda: HEADER + "committee vote { rules vote { otherwise " * 999 + "no" + "}}" * 999,
}


@pytest.mark.parametrize("what", OVERSIZED)
def test_limits(what):
    with pytest.raises(LocatedError, match="the limit of"):
        parse(OVERSIZED[what]())


def test_files_that_cannot_be_read(tmp_path, monkeypatch):
    path = tmp_path / "m.c50"
    with pytest.raises(C50Error, match="cannot read"):
        files.read_model(path)
    for encoding, place in (("utf-16", "1:1"), ("cp1252", "2:6")):
        path.write_text("c50 1\n# café", encoding=encoding)
        with pytest.raises(LocatedError, match=f":{place}: .* save it again as UTF-8"):
            files.read_model(path)
    monkeypatch.setattr(files, "MAX_MODEL_BYTES", 5)
    with pytest.raises(C50Error, match="larger than the limit"):
        files.read_model(path)
