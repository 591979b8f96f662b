"""Why a row got its prediction, in plain words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from c50compile.analysis.examples import example_json
from c50compile.analysis.explain.phrases import because, condition_phrase, fact, value_phrase
from c50compile.analysis.explain.totals import Total
from c50compile.analysis.outline import (
    OutlineLine,
    Part,
    answer_text,
    decision_part,
    parts_of,
    plain,
    rate_text,
)
from c50compile.ir.arithmetic import TIE, VOTE_UNIT, score_cut, whole_vote
from c50compile.ir.conditions import Between, Compare, Condition, atoms
from c50compile.ir.factors import Factors, has_factors, has_reason_codes
from c50compile.ir.model import FULL_VOTE, Committee, Definition, Ruleset, score_inputs
from c50compile.ir.reference import Prediction, Reference
from c50compile.ir.schema import Level, Row, level_text
from c50compile.ir.size import used_inputs
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Split, Tree
from c50compile.ir.truth import Values
from c50compile.language.printer import formula_text
from c50compile.language.spelling import number_text
from c50compile.support import progress
from c50compile.support.bulk import in_bulk
from c50compile.support.phrasing import counted, weight_text

if TYPE_CHECKING:
    from c50compile.analysis.explain.sums import SumReference

_MOST_LEAVES_TOLD = 5
_MOST_FACTORS_TOLD = 4

Record = dict[str, Any]


@dataclass(frozen=True, repr=False)
class Explanation:
    row: int  # From 1.
    prediction: Level | float
    probabilities: dict[Level, float]
    reason: str | None  # None for a committee or a sum.
    rules: list[Record]  # Those that fired.
    path: list[Record]  # The branches taken in a tree, up to a leaf or to the first split that blends.
    leaves: list[Record]  # Those that the row ends at, each with its share.
    members: list[Record]
    derived: dict[str, float | None]  # Those that the model uses.
    factors: list[Record]  # The strongest first.
    # For a sum. The inputs' contributions add up to the margin, less the expected one.
    margin: float | None
    expected_margin: float | None
    contributions: list[Record]
    points: list[Record]  # What each tree of a scorecard gives.
    decision: str | None
    decision_reason: str | None
    text: str

    def as_dict(self) -> Record:
        probabilities = {level_text(label): p for label, p in self.probabilities.items()}
        return vars(self) | {"probabilities": probabilities, "derived": example_json(self.derived)}

    def __repr__(self) -> str:
        return self.text


@in_bulk()
def explain(
    model: Definition, rows: Sequence[Row], numbers: Sequence[int] | None = None
) -> list[Explanation]:
    """Explain every row, or those with these numbers, counted from 1."""
    reference, followed, explanations = Reference(model), iter(rows), list[Explanation]()
    if isinstance(model.last, Sum):
        from c50compile.analysis.explain.sums import SumReference

        reference = SumReference(model, model.last)
        followed = reference.following(rows)
    outline = _Outline(model)
    numbers = range(1, len(rows) + 1) if numbers is None else numbers
    for number, row in zip(numbers, followed, strict=True):
        explanations.append(_Teller(reference, outline, row).explanation(number))
        progress.report("explaining", len(explanations) / len(rows))
    return explanations


class _Outline:
    """What is the same for every row."""

    def __init__(self, model: Definition) -> None:
        self.parts, self.decision, self.has_factors = (
            parts_of(model),
            decision_part(model),
            has_factors(model),
        )
        used = (model.schema.inputs[at] for at in used_inputs(model))
        self.formulas = {
            input.name: formula_text(input.formula) for input in used if input.formula is not None
        }
        self.has_wording = any(input.as_factor != input.name for input in model.schema.inputs)


class _Teller:
    """Follows one row with the reference evaluator, so the story cannot differ from the prediction."""

    def __init__(self, reference: Reference, outline: _Outline, row: Row) -> None:
        self._reference, self._model, self._outline, self._row = reference, reference.model, outline, row
        self._values: Values = reference.named(row)
        self._prediction: Prediction = reference.predict(row)
        self._classes = self._model.schema.target.classes
        self._found: dict[str, list[Record]] = {"rules": [], "path": [], "leaves": [], "members": []}
        self._total: Total | None = None

    def explanation(self, number: int) -> Explanation:
        prediction, formulas = self._prediction, self._outline.formulas
        sentences = [f"{fact(name, self._values)} ({formula})" for name, formula in formulas.items()]
        sentences += self._score()
        total, factors = self._total, self._factors()
        sentences += self._factors_text(factors)
        reason = None if self._found["members"] or total else prediction.reason
        heading = f"row {number}: {self._said(prediction.answer)}"
        if self._classes:
            heading += f", with probability {prediction.probabilities[int(prediction.answer)]:.3f}"
        heading += "" if prediction.points is None else f" and {prediction.points:.9g} points"
        heading += f" ({plain(reason)})" if reason else ""
        if decision := self._reference.decision(self._row, prediction):
            heading += f"; decision {plain(decision.outcome)} ({plain(decision.reason)})"
            sentences += self._decision(decision.reason)
        return Explanation(
            number,
            self._label(prediction.answer),
            dict(zip(self._classes, prediction.probabilities, strict=True)),
            reason,
            **self._found,
            derived={name: self._values[name] for name in formulas},
            factors=list(map(self._factor_record, factors)),
            margin=total.shares.margin if total else None,
            expected_margin=total.shares.expected if total else None,
            contributions=total.contributions() if total else [],
            points=total.points() if total else [],
            decision=decision.outcome if decision else None,
            decision_reason=decision.reason if decision else None,
            text="\n  ".join([heading, *sentences]),
        )

    def _score(self) -> Iterator[str]:
        parts, takes_costs = self._outline.parts, True
        for part in parts:
            if part.is_term:
                self._total = Total(
                    cast("SumReference", self._reference), self._values, self._prediction.answer
                )
                yield from self._total.sentences()
            elif part.member is not None:
                yield from self._committee([part for part in parts if part.member is not None])
            elif isinstance(part.body, Tree):
                yield from self._tree(part, part.body)
            else:
                yield from self._ruleset(part, part.body)
            takes_costs = part.body.takes_costs if isinstance(part.body, Ruleset) else True
            if self._found["rules"] or part.member is not None:
                break
        yield from self._costs() if takes_costs and not self._found["members"] else ()
        yield from self._threshold()

    def _costs(self) -> Iterator[str]:
        probabilities = self._prediction.probabilities
        if self._model.costs and not (self._model.threshold or self._prediction.hand_set):
            likeliest = probabilities.index(max(probabilities))
            if probabilities[likeliest] > probabilities[int(self._prediction.answer)] + TIE:
                yield f"{self._said(likeliest)} is likelier, but has the greater expected cost."

    def _factors(self) -> Factors:
        if self._outline.has_factors:
            return self._reference.factors(self._row)
        return self._total.factors if self._total else ()

    def _factor_record(self, factor: str) -> Record:
        if has_reason_codes(self._model):
            return {"input": None, "code": factor, "wording": None}
        input = self._model.schema[factor]
        return {"input": input.name, "code": input.factor_code, "wording": input.factor_wording}

    def _factors_text(self, factors: Factors) -> Iterator[str]:
        """Without an event or any wording they would only repeat what was said."""
        event = self._model.event_class
        if factors and has_reason_codes(self._model):
            yield f"Reason codes, the strongest first: {', '.join(map(plain, factors[:_MOST_FACTORS_TOLD]))}."
        elif factors and (self._outline.has_wording or (event is not None and self._outline.has_factors)):
            yield f"Factors{'' if event is None else f' toward {self._said(event)}'}, the strongest first:"
            for input in map(self._model.schema.__getitem__, factors[:_MOST_FACTORS_TOLD]):
                words = " ".join(map(plain, filter(None, (input.factor_code, input.factor_wording))))
                yield f"  {words} ({plain(input.name)})" if words else f"  {plain(input.name)}"

    def _decision(self, reason: str) -> Iterator[str]:
        part, prediction = self._outline.decision, self._prediction
        assert part is not None and isinstance(part.body, Ruleset)
        at = [line.id for line in part.lines].index(reason)
        outcome = answer_text(part.model, part.lines[at].answer or 0)
        if at == len(part.body.rules):
            yield f"No rule of the decision holds, so it is {outcome}."
            return
        condition = part.body.rules[at].condition
        scores = (
            *prediction.probabilities,
            prediction.answer if prediction.points is None else prediction.points,
        )
        named = zip(score_inputs(self._model.schema), scores, strict=True)
        values = {**self._values, **{i.name: _as_tested(score, i.name, condition) for i, score in named}}
        yield f"{plain(reason)} is the first rule of the decision that holds, and says {outcome}:"
        yield from (f"  {each}" for each in because(condition, values, Reference(part.model).holds))

    def _said(self, answer: float) -> str:
        return answer_text(self._model, answer)

    def _label(self, answer: float) -> Level | float:
        return self._classes[int(answer)] if self._classes else answer

    def _ruleset(self, part: Part, ruleset: Ruleset) -> Iterator[str]:
        votes, holds = dict[float, int](), self._reference.holds
        for at in self._reference.fired(ruleset, self._values):
            rule, line = ruleset.rules[at], part.lines[at]
            record = {"id": line.id, "condition": line.test, "answer": self._label(rule.answer)}
            self._found["rules"].append(record | {"vote": line.confidence})
            if ruleset.mode == "first":
                yield f"{plain(line.id)} is the first rule that holds, and says {self._said(rule.answer)}:"
            else:
                votes[rule.answer] = votes.get(rule.answer, 0) + rule.vote
                yield f"{plain(line.id)} votes {line.confidence:.3f} for {self._said(rule.answer)}:"
            yield from (f"  {each}" for each in because(rule.condition, self._values, holds))
            if ruleset.is_policy and (self._model.threshold or self._model.costs):
                yield "It is a policy rule, so its answer stands."
            if ruleset.mode == "first":
                return
        if len(self._found["rules"]) > 1:
            yield self._totals({answer: total / FULL_VOTE for answer, total in votes.items()})
        elif not votes and len(part.lines) > len(ruleset.rules):
            yield f"No rule holds, so the default decides: {self._said(self._prediction.answer)}."
        elif not votes:
            yield "No rule in front holds."

    def _totals(self, votes: dict[float, float]) -> str:
        ranked = sorted(votes.items(), key=lambda pair: -pair[1])
        totals = ", ".join(f"{self._said(answer)} {total:.3f}" for answer, total in ranked)
        is_tied = len(ranked) > 1 and ranked[0][1] == ranked[1][1] and self._model.threshold is None
        is_tied = is_tied and votes.get(self._prediction.answer) == ranked[0][1]
        return f"Votes: {totals}." + (
            f" The tie goes to {self._said(self._prediction.answer)}." if is_tied else ""
        )

    def _tree(self, part: Part, tree: Tree) -> Iterator[str]:
        leaves, first_blend = self._reference.leaves_reached(tree, self._values)
        end = next(iter(leaves)) if first_blend is None else first_blend
        for child in _way_down(tree, 0, end):
            split = tree.reasons[tree.parents[child]]
            self._found["path"].append({"split": split, "condition": part.lines[child].test})
            yield self._step(tree, child)
        ranked = sorted(leaves.items(), key=lambda pair: -pair[1])
        for index, share in ranked:
            line = part.lines[index]
            assert line.answer is not None
            self._found["leaves"].append({"id": line.id, "answer": self._label(line.answer), "share": share})
        if first_blend is None:
            line, leaf = part.lines[end], tree.nodes[end]
            yield self._leaf(part, line)
            if line.event_rate is not None and line.lift is not None:
                yield f"Its training rows were {rate_text(part, line.event_rate)}, a lift of {line.lift:.2f}."
            if isinstance(leaf, Leaf) and leaf.probabilities and not line.hand_set:
                yield "Its probabilities are stated apart from its counts."
        else:
            yield f"{self._doubt(tree, end)}, so at {tree.reasons[end]} the row is shared out:"
            for index, share in ranked[:_MOST_LEAVES_TOLD]:
                yield f"  {share:.1%}: {self._leaf(part, part.lines[index])}"
                yield from (f"    {self._step(tree, child)}" for child in _way_down(tree, end, index))
            if rest := ranked[_MOST_LEAVES_TOLD:]:
                others = counted(len(rest), "more leaf", "more leaves")
                yield f"  {sum(share for _, share in rest):.1%}: {others}."

    def _doubt(self, tree: Tree, index: int) -> str:
        """Why no branch of a split takes the row by its own condition."""
        split = tree.nodes[index]
        assert isinstance(split, Split)
        value = self._values[split.input]
        if value is None:
            return f"{plain(split.input)} is missing"
        trouble = "near a soft cut" if split.soft else "which the model has not seen"
        return f"{plain(split.input)} is {value_phrase(value)}, {trouble}"

    def _step(self, tree: Tree, child: int) -> str:
        parent, holds = tree.parents[child], self._reference.holds
        split = tree.nodes[parent]
        assert isinstance(split, Split)
        branch = next(branch for branch in split.branches if branch.child == child)
        condition, value = branch.condition, self._values[split.input]
        if self._reference.branch_shares(tree, parent, self._values)[1]:
            return (
                f"if {condition_phrase(condition)}"
                if condition and not branch.is_else
                else "if no other branch fits"
            )
        if condition is not None and holds(condition, self._values):
            return "; ".join(because(condition, self._values, holds))
        if branch.is_else and self._reference.branch_taken(split, self._values) == child:
            return f"{plain(split.input)} is {value_phrase(value)}, which no other branch takes"
        for_missing = condition is not None and holds(condition, {split.input: None})
        way = "the branch for missing values" if for_missing else "the heaviest branch"
        where = "" if condition is None or branch.is_else else f", where {condition_phrase(condition)}"
        return f"{self._doubt(tree, parent)}, so the row takes {way}{where}"

    def _leaf(self, part: Part, line: OutlineLine) -> str:
        assert line.answer is not None
        verdict = f"{plain(line.id)} says {self._said(line.answer)}"
        if line.hand_set or line.counts is None or line.cover is None:
            return f"{verdict}, as set by hand."
        if not line.cover:
            return f"{verdict}. No training row reached it, so it answers as the split above it."
        rows = counted(line.cover, "training row")
        rows = rows if part.counts_rows else f"training weight of {weight_text(line.cover)}"
        if not self._classes:
            return f"{verdict}, from {rows}."
        return f"{verdict}, as did {weight_text(line.counts[int(line.answer)])} of its {rows}."

    def _committee(self, parts: list[Part]) -> Iterator[str]:
        committee, votes = self._model.last, dict[float, int]()
        assert isinstance(committee, Committee)
        for part in parts:
            own = self._reference.member_prediction(part.body, self._values)
            vote = own.confidence if self._classes else None
            record = {"member": part.member, "answer": self._label(own.answer), "reason": own.reason}
            self._found["members"].append(record | {"vote": vote})
            said, reason = self._said(own.answer), plain(own.reason)
            if committee.mode == "vote":
                votes[own.answer] = votes.get(own.answer, 0) + max(1, whole_vote(own.confidence))
                yield f"member {part.member} votes {vote:.3f} for {said} ({reason})"
            else:
                sure = "" if vote is None else f", with probability {vote:.3f}"
                yield f"member {part.member} says {said}{sure} ({reason})"
        if votes:
            yield self._totals({answer: total / VOTE_UNIT for answer, total in votes.items()})
            if committee.prior:
                yield "The committee's prior is added for the probabilities."
        else:
            yield f"The members' {'probabilities' if self._classes else 'numbers'} are averaged."

    def _threshold(self) -> Iterator[str]:
        threshold, prediction = self._model.threshold, self._prediction
        if threshold is not None and not prediction.hand_set:
            verb = "reaches" if prediction.answer == threshold.label else "is below"
            yield (
                f"The probability of {self._said(threshold.label)}, "
                f"{prediction.probabilities[threshold.label]:.3f}, {verb} the threshold of "
                f"{number_text(threshold.probability)}."
            )


def _as_tested(score: float, name: str, condition: Condition) -> float:
    """A score that a decision takes to equal one of its constants is told as that constant."""
    for atom in (atom for atom in atoms(condition) if atom.input == name):
        assert isinstance(atom, Compare | Between)
        for constant in (atom.value,) if isinstance(atom, Compare) else (atom.low, atom.high):
            assert isinstance(constant, float | int)
            if score_cut(constant, belongs_below=False) < score <= score_cut(constant, belongs_below=True):
                return constant
    return score


def _way_down(tree: Tree, top: int, bottom: int) -> list[int]:
    """The nodes after `top`, down to `bottom`."""
    nodes = []
    while bottom != top:
        nodes.append(bottom)
        bottom = tree.parents[bottom]
    return nodes[::-1]
