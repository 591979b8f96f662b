"""A plan's outputs as expressions: the prediction, then any probabilities, then any reason."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Protocol

from c50compile.plan.plan import CommitteePlan, Plan, TreePlan
from c50compile.plan.routes import Blend as BlendExit
from c50compile.plan.routes import Outcome
from c50compile.plan.rules import FirstMatch, Vote
from c50compile.targets.sql.blending.blend import Blend
from c50compile.targets.sql.classes import Ranking
from c50compile.targets.sql.committees import Polling
from c50compile.targets.sql.layout import case, coalesce
from c50compile.targets.sql.readers import Readers
from c50compile.targets.sql.rule_sums import condition
from c50compile.targets.sql.scopes import Found, Scope
from c50compile.targets.sql.spelling import Constant
from c50compile.targets.sql.trees import Trees
from c50compile.targets.sql.votes import Voting

_PROBABILITY_DIGITS = 9  # A thousand times finer than is promised, at half the length of a double.


class _Scored(Protocol):
    @property
    def probabilities(self) -> list[str]: ...


def outputs(plan: Plan, scope: Scope, readers: Readers, *, by_key: bool = False) -> list[str]:
    """`by_key` has a CASE give a number, by which even a lone output is looked up."""
    return _Writer(plan, scope, readers, by_key).outputs()


class _Writer:
    """A stage's outputs are all NULL for the rows that it leaves to the next."""

    def __init__(self, plan: Plan, scope: Scope, readers: Readers, by_key: bool) -> None:
        self.plan, self.scope, self.readers, self.spelling = plan, scope, readers, scope.spelling
        self.labels, self.by_key = plan.schema.target.classes, by_key
        self.rounded = cache(lambda share: float(f"{share:.{_PROBABILITY_DIGITS}g}"))
        self.trees = Trees(plan, scope, readers)
        self.wants_label_alone = not (plan.outputs.probabilities or plan.outputs.reason or plan.threshold)

    def outputs(self) -> list[str]:
        stages, last = list(self.plan.stages), self.plan.last
        assert isinstance(last, Outcome | TreePlan | CommitteePlan)
        if isinstance(last, TreePlan):
            final = self.tree(last)
        elif isinstance(last, CommitteePlan):
            final = self.committee(last)
        elif stages and isinstance(stage := stages[-1], FirstMatch):
            final = self.first_match(stage, last)
            stages.pop()
        elif stages and isinstance(stage := stages[-1], Vote) and self.defaults_to_favourite(stage, last):
            final = [self.voting(stage).label_or_favourite()]
            stages.pop()
        else:
            final = [self.spelling.constant(constant) for constant in self.constants(last)]
        earlier = [self.vote(s) if isinstance(s, Vote) else self.first_match(s, None) for s in stages]
        return [coalesce(values) for values in zip(*earlier, final, strict=True)]

    def defaults_to_favourite(self, vote: Vote, default: Outcome) -> bool:
        return self.wants_label_alone and default.answer == vote.tie_class

    def constants(self, outcome: Outcome) -> list[Constant]:
        answer = self.labels[int(outcome.answer)] if self.labels else float(outcome.answer)
        shares = map(self.rounded, outcome.probabilities or ())
        return [answer, *shares, *([] if outcome.reason is None else [outcome.reason])]

    def chosen(self, exits: Sequence[Outcome | BlendExit], choose: Callable[[list[str]], str]) -> Found:
        """The constants of the exit that a CASE chooses among. A blend has only a reason."""
        rows = {at: self.constants(exit) for at, exit in enumerate(exits) if isinstance(exit, Outcome)}
        columns = [list(column) for column in zip(*rows.values(), strict=True)]
        if len(columns) == 1 and not self.by_key:
            spelled = {at: self.spelling.constant(row[0]) for at, row in rows.items()}
            answer = choose([spelled.get(at, "NULL") for at in range(len(exits))])
            return Found([answer], f"{answer} IS NULL")
        keys = {at: key for key, at in enumerate(rows, 1)}
        for at, exit in enumerate(exits):
            if at not in keys:
                keys[at] = len(keys) + 1
                if exit.reason is not None:
                    columns[-1].append(exit.reason)
        return self.scope.look_up(choose([str(keys[at]) for at in range(len(exits))]), columns)

    def first_match(self, stage: FirstMatch, default: Outcome | None) -> list[str]:
        conditions = [condition(rule.predicate, self.readers) for rule in stage.rules]
        outcomes = [rule.outcome for rule in stage.rules] + ([default] if default else [])
        return self.chosen(
            outcomes,
            lambda values: case(list(zip(conditions, values, strict=False)), values[-1] if default else None),
        ).values

    def tree(self, tree: TreePlan) -> list[str]:
        exits = [exit for exit in tree.route.leaves if isinstance(exit, Outcome | BlendExit)]
        values, needs_blend = self.chosen(exits, lambda values: self.trees.chain(tree.route, values))
        if tree.blending is None:
            return values
        ranking = Ranking(self.spelling, self.labels, tree.blending.tie_class)
        if not self.plan.outputs.probabilities:
            answer = self.trees.or_blended(
                tree, values[0], ranking, lambda b: self.blended_answer(b, ranking)
            )
            return [answer, *values[1:]]

        def ranked(scope: Scope) -> list[str]:
            blend = self.trees.blend(tree, scope, ranking)
            rank = self.thresholded(blend, ranking) or blend.by_class(lambda label: str(ranking.ranks[label]))
            return [rank, *blend.probabilities]

        rank, *probabilities = self.scope.only_if(needs_blend, ranked)
        for at, value in enumerate((self.label(self.spelling.floor(rank), ranking), *probabilities)):
            values[at] = coalesce([values[at], value])
        return values

    def blended_answer(self, blend: Blend, ranking: Ranking) -> str:
        if not self.labels:
            return blend.number()
        rank = self.thresholded(blend, ranking)
        return blend.label() if rank is None else self.label(rank, ranking)

    def thresholded(self, scored: _Scored, ranking: Ranking) -> str | None:
        """The rank of the class that the threshold gives, if there is one."""
        threshold = self.plan.threshold
        return (
            None
            if threshold is None
            else ranking.by_threshold(threshold, scored.probabilities[threshold.label])
        )

    def label(self, rank: str, ranking: Ranking) -> str:
        return self.spelling.pick(f"{rank} + 1", ranking.labels_by_rank)

    def voting(self, vote: Vote) -> Voting:
        wanted = self.plan.outputs
        as_c50 = vote.probabilities == "c50" and (wanted.probabilities or self.plan.threshold is not None)
        return Voting(vote, self.labels, self.scope, self.readers, flagged=wanted.reason or as_c50)

    def vote(self, vote: Vote) -> list[str]:
        voting, wanted = self.voting(vote), self.plan.outputs
        return [
            self.label(self.thresholded(voting, voting.ranking) or voting.rank, voting.ranking),
            *(voting.probabilities if wanted.probabilities else ()),
            *([voting.reason()] if wanted.reason else ()),
        ]

    def committee(self, committee: CommitteePlan) -> list[str]:
        polling = Polling(committee, self.labels, self.scope, self.readers, self.trees)
        reason = [] if committee.reason is None else [self.spelling.text(committee.reason)]
        if not self.labels:
            return [polling.mean(), *reason]
        wants_probabilities = self.plan.outputs.probabilities
        if wants_probabilities or self.plan.threshold:
            polling.bind_totals()
        elif len(self.labels) == 2:
            return [polling.label_by_margin(), *reason]
        rank = self.thresholded(polling, polling.ranking) or polling.rank()
        (label,) = self.scope.look_up(f"{rank} + 1", [polling.ranking.labels_by_rank]).values
        return [label, *(polling.probabilities if wants_probabilities else ()), *reason]
