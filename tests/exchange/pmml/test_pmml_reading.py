from itertools import product

import pytest

import c50compile
from c50compile import C50Error
from c50compile.ir.reference import Reference
from tests.helpers.cli import run

FIELDS = """
<DataField name="x" optype="continuous" dataType="double"/>
<DataField name="z" optype="continuous" dataType="float"><Interval closure="closedOpen" leftMargin="0"
  rightMargin="9"/></DataField>
<DataField name="c" optype="categorical" dataType="string"><Value value="p"/><Value value="q r"/>
  <Value value="s"/><Value value="?" property="missing"/></DataField>
<DataField name="y" optype="categorical" dataType="integer"><Value value="0"/><Value value="1"/></DataField>
<DataField name="n" optype="continuous" dataType="double"/>"""
AS_IS = 'invalidValueTreatment="asIs"'
PROBABILITIES = """<Output><OutputField name="p0" feature="probability" value="0" dataType="double"/>
<OutputField name="p1" feature="probability" value="1" dataType="double"/></Output>"""


def schema(target="y", x="", z=AS_IS, c=AS_IS):
    named = f'<MiningField name="{target}" usageType="predicted"/>' if target else ""
    uses = f'<MiningField name="x" {x}/><MiningField name="z" {z}/><MiningField name="c" {c}/>'
    return f"<MiningSchema>{named}{uses}</MiningSchema>"


def compare(field, operator, value):
    return f'<SimplePredicate field="{field}" operator="{operator}" value="{value}"/>'


def compound(operator, *parts):
    return f'<CompoundPredicate booleanOperator="{operator}">{"".join(parts)}</CompoundPredicate>'


def node(id, predicate, counts, *children, more="", score=None):
    shares = "".join(f'<ScoreDistribution value="{y}" recordCount="{counts[y]}"/>' for y in (0, 1))
    score = int(counts[1] > counts[0]) if score is None else score
    start = f'<Node id="{id}" score="{score}" recordCount="{sum(counts)}" {more}>'
    return f"{start}{predicate}{shares}{''.join(children)}</Node>\n"


LOW, HIGH = compare("x", "lessThan", 1), compare("x", "greaterOrEqual", 1)
SMALL, LARGE = compare("z", "lessOrEqual", 0.1), compare("z", "greaterThan", 0.1)
LISTED = '<SimpleSetPredicate field="c" booleanOperator="isIn"><Array type="string">p "q r"</Array></SimpleSetPredicate>'  # noqa: E501


def tree(attributes="", low=LOW, high=HIGH, uses=None, before=""):
    below = node(4, LISTED, (1, 5)), node(5, compare("c", "equal", "s"), (2, 2), score=1)
    children = node(2, low, (9, 1)), node(3, high, (3, 7), *below, more='defaultChild="5"')
    root = node(1, "<True/>", (12, 8), *children, more='defaultChild="2"')
    start = f'<TreeModel functionName="classification" {attributes}>'
    return f"{start}{uses or schema()}{PROBABILITIES}{before}{root}</TreeModel>"


def number_tree(test, more='noTrueChildStrategy="returnLastPrediction"'):
    nodes = f'<Node score="-0.5"><True/><Node score="0.75">{test}</Node></Node>'
    return f'<TreeModel functionName="regression" {more}>{schema(None)}{nodes}</TreeModel>'


def segments(function, method, models, target="y", before=""):
    inner = "".join(f'<Segment weight="{at + 1}"><True/>{model}</Segment>' for at, model in enumerate(models))
    segmentation = f'<Segmentation multipleModelMethod="{method}" missingPredictionTreatment="returnMissing">'
    start = f'<MiningModel functionName="{function}">{schema(target)}{before}'
    return f"{start}{segmentation}{inner}</Segmentation></MiningModel>"


def rules(criterion, default='defaultScore="1" defaultConfidence="0"', weight=0.6):
    either = compound("xor", SMALL, compound("surrogate", HIGH, LISTED))
    return f"""<RuleSetModel functionName="classification">{schema()}<RuleSet {default}>
    <RuleSelectionMethod criterion="{criterion}"/>
    <SimpleRule score="0" weight="{weight}" confidence="{weight}">{either}</SimpleRule>
    <CompoundRule>{LISTED}<SimpleRule score="1" weight="0.7" confidence="0.7">{LOW}</SimpleRule>
    <SimpleRule score="0" weight="0.2" confidence="0.2">{LARGE}</SimpleRule>
    </CompoundRule></RuleSet></RuleSetModel>"""


def derived(expression, data_type="double"):
    field = f'<DerivedField name="d" optype="continuous" dataType="{data_type}">{expression}</DerivedField>'
    tests = {"low": compare("d", "lessOrEqual", 0.1), "high": compare("d", "greaterThan", 0.1)}
    return tree(before=f"<LocalTransformations>{field}</LocalTransformations>", **tests)


TERMS = [number_tree(LOW), number_tree(LISTED), number_tree(SMALL)]
MARGIN = """<Output><OutputField name="m" dataType="double" optype="continuous"
isFinalResult="false"/></Output>
<Targets><Target rescaleFactor="0.5" rescaleConstant="0.1"/></Targets>"""
LOGIT = f"""<RegressionModel functionName="classification" normalizationMethod="logit"><MiningSchema>
<MiningField name="y" usageType="predicted"/><MiningField name="m"/></MiningSchema>{PROBABILITIES}
<RegressionTable intercept="0" targetCategory="0"><NumericPredictor name="m" coefficient="2"/>
</RegressionTable>
<RegressionTable intercept="0" targetCategory="1"/></RegressionModel>"""
SCORECARD = f"""<Scorecard functionName="regression" initialScore="5" useReasonCodes="false">{schema("n")}
<Characteristics><Characteristic reasonCode="R1"><Attribute partialScore="3">{LOW}</Attribute>
<Attribute partialScore="8">{HIGH}</Attribute></Characteristic></Characteristics></Scorecard>"""
SURROGATES = {"low": compound("surrogate", LOW, SMALL), "high": compound("surrogate", HIGH, LARGE)}
LEAF = f'<TreeModel functionName="regression">{schema(None)}<Node score="1"><True/></Node></TreeModel>'
PLAIN = tree().replace(PROBABILITIES, "")
MODELS = {
    **{way: tree(f'missingValueStrategy="{way}"') for way in ("none", "lastPrediction", "nullPrediction")},
    "default child": tree('missingValueStrategy="defaultChild" noTrueChildStrategy="returnLastPrediction"'),
    "surrogates": tree('missingValueStrategy="defaultChild"', **SURROGATES),
    "several inputs": tree(low=compound("and", LOW, LARGE), high=compound("or", HIGH, LISTED)),
    "invalid values": tree(low=SMALL, high=LARGE, uses=schema(z="", c="")),
    "replaced values": tree(
        uses=schema(
            x='missingValueReplacement="2" outliers="asExtremeValues" lowValue="-3" highValue="5"',
            c='invalidValueTreatment="asMissing" missingValueReplacement="s"',
        )
    ),
    "cast to float": derived('<FieldRef field="x"/>', "float"),
    "cast to double": derived('<FieldRef field="z"/>'),
    "one-hot": derived('<NormDiscrete field="c" value="p"/>'),
    "arithmetic": derived('<Apply function="-"><FieldRef field="x"/><Constant>2</Constant></Apply>'),
    "scores by a threshold": tree('noTrueChildStrategy="returnLastPrediction"').replace(
        '"1" score="0"', '"1" score="1"'
    ),
    **{criterion: rules(criterion) for criterion in ("firstHit", "weightedMax", "weightedSum")},
    "no default": rules("firstHit", ""),
    "forest": segments("classification", "average", [PLAIN, PLAIN.replace(LOW, SMALL)], before=PROBABILITIES),
    "votes": segments("classification", "majorityVote", [PLAIN, PLAIN.replace(LOW, SMALL), PLAIN]),
    **{way: segments("regression", way, TERMS, "n") for way in ("sum", "average", "weightedAverage")},
    "sum with holes": segments("regression", "sum", [number_tree(LOW, ""), number_tree(LISTED)], "n"),
    "boosted": segments(
        "classification", "modelChain", [segments("regression", "sum", TERMS, None, MARGIN), LOGIT]
    ),
    "scorecard": SCORECARD,
    "a segment's own way with invalid values": segments(
        "regression",
        "sum",
        [number_tree(LARGE).replace(f'"z" {AS_IS}', '"z" invalidValueTreatment="asMissing"'), TERMS[0]],
        "n",
    ),
}


def pmml_file(model, version="4.3"):
    start = f'<PMML xmlns="http://www.dmg.org/PMML-{version.replace(".", "_")}" version="{version}">'
    return f"{start}<Header/><DataDictionary>{FIELDS}</DataDictionary>\n{model}</PMML>"


@pytest.fixture
def file_of(tmp_path):
    def write(model, version="4.3"):
        (path := tmp_path / "m.pmml").write_text(pmml_file(model, version))
        return path

    return write


@pytest.mark.parametrize("name", MODELS)
def test_an_import_gives_the_answers_of_jpmml(name, file_of, in_jpmml):
    path = file_of(MODELS[name])
    verification = in_jpmml(c50compile.loads(str(c50compile.from_pmml(path))).definition, path)
    assert verification.passed, str(verification)
    assert ("probabilities" in verification.results[0].outputs) == (PROBABILITIES in MODELS[name])


def test_weighted_confidence_blends_after_the_surrogates(file_of):
    path = file_of(tree('missingValueStrategy="weightedConfidence"', **SURROGATES), "3.2")
    path.write_text(path.read_text().replace('<Value value="?" property="missing"/>', ""))
    predict = Reference(c50compile.from_pmml(path).definition).predict
    assert predict((None, 0.0, "p")).probabilities[0] == pytest.approx(0.9)
    assert predict((None, None, "p")).probabilities[0] == pytest.approx(0.5 * 0.9 + 0.5 / 6)
    assert predict((2.0, None, None)).probabilities[0] == pytest.approx(0.3)


def test_copies_under_surrogates_count_no_rows(file_of):
    model = c50compile.from_pmml(file_of(MODELS["surrogates"]))
    assert model.definition.last.counts[0][:2] == (12, 8)


def test_rows_without_a_prediction_are_named(file_of, caplog):
    model = c50compile.from_pmml(file_of(MODELS["invalid values"]))
    rows = {"x": [0.0] * 3, "z": [0.0, None, 9.0], "c": ["p"] * 3}
    assert model.predict(rows).tolist()[:2] == ["0", "no prediction"]
    assert model.decide(rows).tolist() == ["predicted", "no prediction", "no prediction"]
    assert "calls invalid" in "\n".join(caplog.messages) and "no branch" in "\n".join(caplog.messages)


def test_always_predict_answers_those_rows(file_of):
    rows = {"x": [0.0, 2.0, 2.0], "z": [9.0, None, 0.0], "c": ["p", "new", None]}
    path = file_of(tree('missingValueStrategy="nullPrediction"', uses=schema(z="", c="")))
    model = c50compile.loads(run("import", path, "--always-predict").stdout)
    assert "no prediction" not in str(model) and model.predict(rows).tolist() == [0, 1, 1]
    assert model.predict_proba(rows)[:, 1].tolist() == pytest.approx([0.1, 0.7, 0.7])
    assert "add --always-predict" in run("import", path).stderr
    model = c50compile.from_pmml(file_of(MODELS["no default"]), always_predict=True)
    assert "no prediction" not in str(model) and "otherwise 0" in str(model)


def test_an_output_that_is_left_out_is_named(file_of, caplog):
    doubled = '<Apply function="*"><FieldRef field="p1"/><Constant>2</Constant></Apply>'
    output = f'<OutputField name="risk" feature="transformedValue">{doubled}</OutputField></Output>'
    c50compile.from_pmml(file_of(tree().replace("</Output>", output)))
    assert 'the output "risk" is left out' in caplog.messages[0]


def card(*characteristics, more=""):
    def attribute(predicate, points, code=None):
        named = f'reasonCode="{code}"' if code else ""
        return f'<Attribute partialScore="{points}" {named}>{predicate}</Attribute>'

    inner = "".join(
        f'<Characteristic reasonCode="{code}" baselineScore="{baseline}">'
        f"{''.join(attribute(*one) for one in attributes)}</Characteristic>"
        for code, baseline, *attributes in characteristics
    )
    ranks = "".join(
        f'<OutputField name="r{n}" feature="reasonCode" rank="{n}" dataType="string"/>' for n in (1, 2, 3)
    )
    start = (
        f'<Scorecard functionName="regression" initialScore="5" {more}>{schema("n")}<Output>{ranks}</Output>'
    )
    return f"{start}<Characteristics>{inner}</Characteristics></Scorecard>"


REST = "<True/>"
CARDS = {
    "baselines under the best": card(
        ("X", 5.5, (LOW, 3), (REST, 80)), ("Z", 400, (SMALL, 1), (REST, 9)), ("C", 2, (LISTED, -1), (REST, 3))
    ),
    "codes by attribute": card(
        ("X", 9, (LOW, 3, "low"), (HIGH, 8.1, "high"), (REST, 10)), ("Z", 4, (SMALL, 1), (REST, 9))
    ),
    "a shared code": card(
        ("A", 9, (LOW, 3), (REST, 11)),
        ("Z", 4, (SMALL, 1), (REST, 9)),
        ("A", 2, (LISTED, 0.5), (REST, 3, "C")),
    ),
}


@pytest.mark.parametrize("name", CARDS)
def test_reason_codes_are_those_of_jpmml(name, file_of, in_jpmml, running_jpmml):
    path = file_of(CARDS[name])
    model = c50compile.loads(str(c50compile.from_pmml(path)))
    rows = dict(zip("xzc", zip(*product((0.0, 2.0, None), (0.0, 5.0), "ps"), strict=True), strict=True))
    running_jpmml({"file": str(path)})
    theirs = running_jpmml({"columns": rows})["columns"]
    assert model.predict(rows).tolist() == pytest.approx(theirs["n"])
    codes = [[code if isinstance(code, str) else None for code in theirs[f"r{n}"]] for n in (1, 2, 3)]
    assert model.factors(rows).T.tolist() == codes and any(codes[1])
    verification = in_jpmml(model.definition)
    assert verification.passed and "factors" in verification.results[0].outputs, str(verification)
    model.to_pmml(path)
    assert c50compile.from_pmml(path).factors(rows).T.tolist() == codes


def test_reason_codes_that_count_upward_are_left_out(file_of, caplog):
    path = file_of(card(("X", 5, (LOW, 3), (REST, 8)), more='reasonCodeAlgorithm="pointsAbove"'))
    assert "code" not in str(c50compile.from_pmml(path)) and "reason codes are left out" in caplog.text


def subtracted(constant, depth):
    start = f'<Apply function="-"><Constant dataType="double">{constant}</Constant>'
    return f'{start * depth}<FieldRef field="x"/>{"</Apply>" * depth}'


def nested(depth):
    predicate = LOW
    for _ in range(depth):
        predicate = compound("xor", predicate, SMALL)
    return predicate


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (tree('missingValueStrategy="aggregateNodes"'), r"m\.pmml:9: <TreeModel> has missingValueStrategy"),
        (
            f'<NeuralNetwork functionName="regression">{schema("n")}</NeuralNetwork>',
            "<NeuralNetwork> is no tree",
        ),
        (derived('<Discretize field="x"/>'), "<Discretize> cannot be imported"),
        (derived('<FieldRef field="d"/>'), "from itself"),
        (
            derived('<Apply function="*"><FieldRef field="z"/><FieldRef field="z"/></Apply>'),
            "works in floats",
        ),
        (tree(low=compare("w", "equal", 1)), 'uses "w", which is no input'),
        (tree(low=compare("x", "equal", "one")), "where a number must be"),
        (tree(low=compare("c", "lessThan", "p")), "in order"),
        (
            tree(before='<Targets><Target><TargetValue value="0" priorProbability="1"/></Target></Targets>'),
            "stands in",
        ),
        (SCORECARD.replace('"8"', '"INF"'), "not finite"),
        (rules("firstHit", weight="INF"), "confidence cannot be"),
        (tree(low=""), "<Node> has no predicate"),
        (tree().replace('id="2" score="0"', 'id="2" score="7"'), "does not list"),
        (
            tree().replace('id="2" score="0"', 'id="2" score="1"').replace('"5" score="1"', '"5" score="0"'),
            "threshold",
        ),
        (tree(low=nested(40)), "nested more than 32"),
        (rules("firstHit").replace(LOW, nested(30)), "more than 100,000 tests"),
        (rules("weightedSum", weight=0.12345), "<SimpleRule> has a weight"),
        (segments("classification", "weightedAverage", [PLAIN, PLAIN]), "a weight of its own"),
        (segments("regression", "median", TERMS, "n"), "multipleModelMethod"),
        (MODELS["boosted"].replace('"0" targetCategory="1"', '"3" targetCategory="1"'), "must be empty"),
        (MODELS["boosted"].replace('targetCategory="1"', 'targetCategory="0"'), "two tables for one class"),
        (segments("regression", "selectFirst", [LEAF.replace("<True/>", LOW), LEAF], "n"), "one plain leaf"),
        (derived(subtracted("INF", 1)), "constants are finite"),
        (derived(subtracted(1, 40)), "32 brackets deep"),
        ("<a>" * 20_000, "nested more than 10,100"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_what_cannot_be_kept_is_refused(model, message, file_of):
    with pytest.raises(C50Error, match=message):
        c50compile.from_pmml(file_of(model))


def test_a_file_that_is_cut_off_is_refused(file_of):
    path = file_of(tree())
    path.write_text(path.read_text()[:-200])
    with pytest.raises(C50Error, match="cut off"):
        c50compile.from_pmml(path)


def test_entities_are_refused(file_of):
    path = file_of(tree().replace('id="2"', 'id="&e9;"'))
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    path.write_text(f'<!DOCTYPE PMML [<!ENTITY e0 "ha">{laughs}]>{path.read_text()}')
    with pytest.raises(C50Error, match=r"m\.pmml:1: <!DOCTYPE> is refused"):
        c50compile.from_pmml(path)


def test_a_deep_tree_needs_no_recursion(file_of):
    opened = "".join(f'<Node score="{n}">{compare("x", "greaterThan", n)}' for n in range(2000))
    start = f'<TreeModel functionName="regression" noTrueChildStrategy="returnLastPrediction">{schema("n")}'
    model = c50compile.from_pmml(
        file_of(f'{start}<Node score="-1"><True/>{opened}{"</Node>" * 2001}</TreeModel>')
    )
    assert Reference(model.definition).predict((1500.5, None, None)).answer == 1500
    assert model.to_pmml().count("<Node") == 4001
