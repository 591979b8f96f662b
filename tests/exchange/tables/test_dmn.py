"""DMN from other tools, and ours in a real engine."""

from xml.sax.saxutils import escape

import pytest

import c50compile
from c50compile import C50Error
from tests.helpers.cli import ROOT, run
from tests.helpers.engines import require

ENGINE = ROOT / ".tools" / "dmn" / "bin" / "python"
AGE = '<input><inputExpression typeRef="number"><text>age</text></inputExpression></input>'
RISK = (
    '<input><inputExpression typeRef="string"><text>risk</text></inputExpression>'
    '<inputValues><text>"low", "high"</text></inputValues></input>'
)
OUTPUT = '<output name="status"><outputValues><text>"no", "yes"</text></outputValues></output>'
RULES = [(">= 18", "-", '"yes"'), ("-", '"high"', '"no"')]


def dmn_file(policy="FIRST", rules=RULES, inputs=AGE + RISK, outputs=OUTPUT):
    """Its table starts in line 3, and its rules in line 5."""

    def rule(cells):
        tags = ["inputEntry"] * 2 + ["outputEntry"] * 2
        return "".join(f"<{t}><text>{escape(c)}</text></{t}>" for t, c in zip(tags, cells, strict=False))

    lines = [
        '<definitions xmlns="https://www.omg.org/spec/DMN/20230324/MODEL/" name="m" namespace="urn:m">',
        '<decision id="d" name="loan">',
        f'<decisionTable hitPolicy="{policy}">',
        inputs + outputs,
        *(f"<rule>{rule(cells)}</rule>" for cells in rules),
        "</decisionTable></decision></definitions>",
    ]
    return "\n".join(lines)


@pytest.fixture
def dmn(tmp_path):
    def written(*parts, **named):
        (path := tmp_path / "m.dmn").write_text(dmn_file(*parts, **named))
        return path

    return written


def answers(path, target=None):
    rows = {"age": [30, 30, 10, 30, None], "risk": ["low", "high", "low", "other", "high"]}
    return list(c50compile.from_dmn(path, target).predict(rows))


def test_first_and_priority(dmn, caplog):
    assert answers(dmn("FIRST")) == ["yes", "yes", "no_match", "no_match", "no"]
    assert answers(dmn("PRIORITY")) == ["yes", "no", "no_match", "no_match", "no"]
    assert "m.dmn:3: <decisionTable>: no rule matches some rows, such as age = " in "\n".join(caplog.messages)


@pytest.mark.parametrize("policy", ["UNIQUE", "ANY"])
def test_rules_that_overlap_are_reported_with_a_row(policy, dmn):
    with pytest.raises(
        C50Error, match=r"rule 1 \(line 5\) and rule 2 \(line 6\) both match age = 2., risk = high"
    ):
        answers(dmn(policy))
    # These meet only at values that are not allowed.
    apart = [("-", 'not("high", null)', '"yes"'), ("-", 'not("low")', '"no"')]
    assert answers(dmn(policy, apart)) == ["yes", "no", "yes", "no_match", "no"]


def test_one_of_several_outputs_is_named(dmn):
    rate = '<output name="rate"><defaultOutputEntry><text>0</text></defaultOutputEntry></output>'
    free = RISK.replace('"low", "high"', "")
    path = dmn(rules=[(*RULES[0], "0.5"), (*RULES[1], "2")], inputs=AGE + free, outputs=OUTPUT + rate)
    assert (
        '"status", "rate", and a model has one; name it with --target' in run("import", path, status=2).stderr
    )
    assert answers(path, "rate") == [0.5, 0.5, 0, 0.5, 2]
    assert answers(path, "loan.status") == ["yes", "yes", "no_match", "yes", "no"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"policy": "COLLECT"}, '3: <decisionTable> has the hit policy "COLLECT"'),
        ({"policy": "PRIORITY", "outputs": "<output/>"}, "3: <decisionTable> .* no <outputValues>"),
        ({"inputs": AGE.replace(">age<", ">age + 1<") + RISK}, "4: <inputExpression> .* only a name"),
        ({"inputs": AGE.replace("number", "time") + RISK}, '4: <inputExpression> has the type "time"'),
        ({"inputs": AGE.replace("typeRef", 'expressionLanguage="juel" typeRef') + RISK}, "4: .* only FEEL"),
        ({"rules": [("> limit", "-", '"no"')]}, '5: <inputEntry>: "limit" is a variable'),
        ({"rules": [("-", '< "m"', '"no"')]}, "5: <inputEntry> compares text"),
        ({"rules": [("-", "-", "age * 2")]}, "5: <outputEntry>: .* only constants"),
        ({"rules": [("-", "-", '"maybe"')]}, '5: <outputEntry>: "maybe" is not a value'),
        ({"rules": [("-", "-")]}, "5: <rule> has 0 of <outputEntry>"),
    ],
)
def test_what_cannot_be_kept_is_refused_by_element_and_line(change, message, dmn):
    with pytest.raises(C50Error, match=f"m.dmn:{message}"):
        c50compile.from_dmn(dmn(**change))


def test_damaged_and_swollen_files_are_refused(dmn):
    text = (path := dmn()).read_text()
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for content, message in [
        (text[:-30], "cut off"),
        (f'<!DOCTYPE definitions [<!ENTITY e0 "ha">{laughs}]>' + text.replace("loan", "&e9;"), "DOCTYPE"),
        (text.replace("<rule>", "<a>" * 1_000_000), "nested more than"),
    ]:
        path.write_text(content)
        assert message in run("import", path, status=2).stderr


EVERY_TYPE = """c50 2
target "the answer": a, b, c
input "x-1": float32
input n: integer
input kind: category p, "q r"
input day: date
input ok: boolean
rules first {
  kind != p and ok = true -> a
  day > 2024-01-31 or day is missing -> b
  (1 < n <= 3 or n = 7) and "x-1" <= 0.1 -> a
  otherwise c
}
"""


@pytest.mark.long
def test_the_engine_agrees_and_shows_a_fault(monkeypatch, tmp_path):
    """Only once each, since the engine is slow to start."""
    require(ENGINE.exists(), "pyDMNrules")
    monkeypatch.setenv("C50COMPILE_DMN_PYTHON", str(ENGINE))
    found = c50compile.loads(EVERY_TYPE).verify(to=["dmn"])
    assert found.passed and "pyDMNrules" in str(found), str(found)
    c50compile.loads(EVERY_TYPE.replace(" or day is missing", "")).to_dmn(file := tmp_path / "m.dmn")
    (result,) = c50compile.loads(EVERY_TYPE).verify(file=file).results
    assert result.difference.row["day"] is None and result.difference.node.startswith("rule_2")


def test_without_the_engine_nothing_is_claimed(monkeypatch, tmp_path):
    monkeypatch.setenv("C50COMPILE_DMN_PYTHON", str(tmp_path / "python"))
    found = c50compile.loads(EVERY_TYPE).verify(to=["dmn"], probes=10)
    assert not found.passed and not found.differs and "no program" in str(found)
