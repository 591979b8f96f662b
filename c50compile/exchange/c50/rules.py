"""The rulesets of a .rules file."""

from c50compile.data.c50.items import NOT_APPLICABLE
from c50compile.exchange.c50.records import Record, Records
from c50compile.exchange.c50.vocabulary import Declarations
from c50compile.ir.conditions import Condition, all_of, one_of
from c50compile.ir.model import Rule, Ruleset
from c50compile.ir.trees import Leaf
from c50compile.support import limits
from c50compile.support.phrasing import shown

_ONE_VALUE, _CUT, _SET = 1, 2, 3
_ROUNDING = 1e-4  # Weights are written to six digits.


def read_rulesets(first: Record, records: Records, count: int, vocabulary: Declarations) -> list[Ruleset]:
    rulesets, total = [], 0
    for number in range(count):
        heading = records.next(f"ruleset {number + 1} of {count}") if number else first
        size, default = heading.whole("rules"), vocabulary.label(heading, "default")
        total += size
        if total > limits.MAX_NODES:
            raise heading.error(f"the model has more than {limits.MAX_NODES:,} rules")
        rules = tuple(
            _rule(records.next(f"rule {n + 1} of {size}"), records, vocabulary) for n in range(size)
        )
        rulesets.append(Ruleset(rules, Leaf(default), probabilities="c50"))
    return rulesets


def _rule(record: Record, records: Records, vocabulary: Declarations) -> Rule:
    size, label = record.whole("conds"), vocabulary.label(record, "class")
    cover, correct = record.weight("cover"), record.weight("ok")
    if correct > cover * (1 + _ROUNDING):
        raise record.error("ok must lie between 0 and cover")
    wanted = f"a condition of the rule on line {record.line}"
    conditions = [_condition(records.next(wanted), vocabulary) for _ in range(size)]
    lift = record.weight("lift") if "lift" in record else None
    return Rule(all_of(conditions), label, cover, min(correct, cover), lift=lift)


def _condition(record: Record, vocabulary: Declarations) -> Condition:
    kind = record.whole("type")
    if kind not in (_ONE_VALUE, _CUT, _SET):
        raise record.error(f'type="{kind}" is no kind of condition that C5.0 2.07 writes')
    attribute = vocabulary.tested(record, by_cut=kind == _CUT)
    if kind == _CUT:
        if "val" in record:
            raise vocabulary.not_applicable_number(record, attribute)
        side = record.text("result")
        if side not in ("<", ">"):
            raise record.error(f'result={shown(side)} must be "<" or ">"')
        return vocabulary.sides(record, attribute)[side == ">"]
    if kind == _SET:
        record.require_end()
        if len(record.sets) != 1:
            raise record.error("this condition needs one list of values; the file is cut off or damaged")
    values = vocabulary.checked(record, attribute, record.sets[0] if kind == _SET else [record.text("val")])
    if NOT_APPLICABLE in values:
        vocabulary.allow_not_applicable(attribute)
    return one_of(vocabulary.column(attribute), tuple(values))
