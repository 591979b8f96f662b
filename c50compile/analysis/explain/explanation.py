"""Why a row got its prediction, in plain words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from c50compile.analysis.explain.phrases import because, condition_phrase, value_phrase
from c50compile.analysis.outline import Line, Part, answer_text, parts_of, plain
from c50compile.ir.arithmetic import TIE, VOTE_UNIT, whole_vote
from c50compile.ir.model import FULL_VOTE, Committee, Definition, Ruleset
from c50compile.ir.reference import Prediction, Reference
from c50compile.ir.schema import Level, Row, level_text
from c50compile.ir.trees import Split, Tree
from c50compile.ir.truth import Values
from c50compile.language.spelling import number_text
from c50compile.support import progress
from c50compile.support.bulk import in_bulk
from c50compile.support.phrasing import counted, weight_text

_MOST_LEAVES_TOLD = 5

Record = dict[str, Any]


@dataclass(frozen=True, repr=False)
class Explanation:
    row: int  # From 1.
    prediction: Level | float
    probabilities: dict[Level, float]
    reason: str | None  # None for a committee.
    rules: list[Record]  # Those that fired.
    path: list[Record]  # The branches taken in a tree, up to a leaf or to the first split that blends.
    leaves: list[Record]  # Those that the row ends at, each with its share.
    members: list[Record]
    text: str

    def as_dict(self) -> Record:
        return vars(self) | {"probabilities": {level_text(c): p for c, p in self.probabilities.items()}}

    def __repr__(self) -> str:
        return self.text


@in_bulk()
def explain(
    model: Definition, rows: Sequence[Row], numbers: Sequence[int] | None = None
) -> list[Explanation]:
    """Explain every row, or those with these numbers, counted from 1."""
    reference, parts, explanations = Reference(model), parts_of(model), list[Explanation]()
    numbers = range(1, len(rows) + 1) if numbers is None else numbers
    for number, row in zip(numbers, rows, strict=True):
        explanations.append(_Teller(reference, row).explanation(parts, number))
        progress.report("explaining", len(explanations) / len(rows))
    return explanations


class _Teller:
    """Follows one row with the reference evaluator, so the story cannot differ from the decision."""

    def __init__(self, reference: Reference, row: Row) -> None:
        self._reference, self._model = reference, reference.model
        self._values: Values = reference.named(row)
        self._decision: Prediction = reference.predict(row)
        self._classes = self._model.schema.target.classes
        self._found: dict[str, list[Record]] = {"rules": [], "path": [], "leaves": [], "members": []}

    def explanation(self, parts: list[Part], number: int) -> Explanation:
        decision, sentences = self._decision, list[str]()
        for part in parts:
            if part.member is not None:
                sentences += self._committee([part for part in parts if part.member is not None])
            elif isinstance(part.body, Tree):
                sentences += self._tree(part, part.body)
            else:
                sentences += self._ruleset(part, part.body)
            if self._found["rules"] or self._found["members"]:
                break
        sentences += self._threshold()
        reason = None if self._found["members"] else decision.reason
        heading = f"row {number}: {self._said(decision.answer)}"
        if self._classes:
            heading += f", with probability {decision.probabilities[int(decision.answer)]:.3f}"
        text = "\n  ".join([heading + (f" ({plain(reason)})" if reason else ""), *sentences])
        probabilities = dict(zip(self._classes, decision.probabilities, strict=True))
        return Explanation(
            number, self._label(decision.answer), probabilities, reason, **self._found, text=text
        )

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
            yield from (f"  {fact}" for fact in because(rule.condition, self._values, holds))
            if ruleset.mode == "first":
                return
        if len(self._found["rules"]) > 1:
            yield self._totals({answer: total / FULL_VOTE for answer, total in votes.items()})
        elif not votes and len(part.lines) > len(ruleset.rules):
            yield f"No rule holds, so the default decides: {self._said(self._decision.answer)}."
        elif not votes:
            yield "No rule in front holds."

    def _totals(self, votes: dict[float, float]) -> str:
        ranked = sorted(votes.items(), key=lambda pair: -pair[1])
        totals = ", ".join(f"{self._said(answer)} {total:.3f}" for answer, total in ranked)
        is_tied = len(ranked) > 1 and ranked[0][1] == ranked[1][1] and self._model.threshold is None
        return f"Votes: {totals}." + (
            f" The tie goes to {self._said(self._decision.answer)}." if is_tied else ""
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
            yield self._leaf(part.lines[end])
        else:
            yield f"{self._doubt(tree, end)}, so at {tree.reasons[end]} the row is shared out:"
            for index, share in ranked[:_MOST_LEAVES_TOLD]:
                yield f"  {share:.1%}: {self._leaf(part.lines[index])}"
                yield from (f"    {self._step(tree, child)}" for child in _way_down(tree, end, index))
            if rest := ranked[_MOST_LEAVES_TOLD:]:
                others = counted(len(rest), "more leaf", "more leaves")
                yield f"  {sum(share for _, share in rest):.1%}: {others}."
        probabilities = self._decision.probabilities
        if self._model.costs and not (self._model.threshold or self._decision.hand_set):
            likeliest = probabilities.index(max(probabilities))
            if probabilities[likeliest] > probabilities[int(self._decision.answer)] + TIE:
                yield f"{self._said(likeliest)} is likelier, but has the greater expected cost."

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

    def _leaf(self, line: Line) -> str:
        assert line.answer is not None
        verdict = f"{plain(line.id)} says {self._said(line.answer)}"
        if line.hand_set or line.counts is None or line.cover is None:
            return f"{verdict}, as set by hand."
        if not line.cover:
            return f"{verdict}. No training row reached it, so it answers as the split above it."
        rows = counted(line.cover, "training row")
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
        else:
            yield f"The members' {'probabilities' if self._classes else 'numbers'} are averaged."

    def _threshold(self) -> Iterator[str]:
        threshold, decision = self._model.threshold, self._decision
        if threshold is not None and not decision.hand_set:
            verb = "reaches" if decision.answer == threshold.label else "is below"
            yield (
                f"The probability of {self._said(threshold.label)}, "
                f"{decision.probabilities[threshold.label]:.3f}, {verb} the threshold of "
                f"{number_text(threshold.probability)}."
            )


def _way_down(tree: Tree, top: int, bottom: int) -> list[int]:
    """The nodes after `top`, down to `bottom`."""
    nodes = []
    while bottom != top:
        nodes.append(bottom)
        bottom = tree.parents[bottom]
    return nodes[::-1]
