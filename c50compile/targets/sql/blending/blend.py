"""From a blend's sums to its class, probabilities or vote. `plan.blending` has the formulas."""

from collections.abc import Callable, Sequence
from functools import cached_property

from c50compile.ir.arithmetic import TIE, VOTE_ROUNDING, VOTE_UNIT
from c50compile.plan.blending import Blending, BlendLeaf
from c50compile.targets.sql.blending.codes import Codes
from c50compile.targets.sql.blending.sums import BlendSums
from c50compile.targets.sql.blending.walks import LeafNumbers, walk
from c50compile.targets.sql.classes import Ranking
from c50compile.targets.sql.layout import case, total
from c50compile.targets.sql.scopes import Holds, Scope


class Blend:
    def __init__(self, blending: Blending, scope: Scope, codes: Codes, ranking: Ranking) -> None:
        self._blending, self._scope, self._spelling = blending, scope, scope.spelling
        self._ranking = Ranking(scope.spelling, ranking.labels, blending.tie_class)
        self._codes = codes

    def number(self) -> str:
        return self._sums(1, lambda leaf: leaf.scores)[0]

    def label(self) -> str:
        ranking = self._ranking
        if ranking.count == 2 and self._blending.costs is None:
            tie_class, other = ranking.preferred
            (margin,) = self._sums(1, lambda leaf: [leaf.scores[other] - leaf.scores[tie_class]])
            return ranking.by_margin(margin, self._spelling.double(TIE))
        return self.by_class(lambda label: self._spelling.constant(ranking.labels[label]))

    def by_class(self, value: Callable[[int], str]) -> str:
        """A value that depends on which class is chosen."""
        merits, order = self._scores, self._ranking.preferred
        if (costs := self._blending.costs) is not None:
            merits, order = [self._merit(label, row) for label, row in enumerate(costs)], sorted(order)
        bar = f"{self._spelling.greatest(merits)} - {self._spelling.double(TIE)}"
        if len(order) > 2:
            bar = self._scope.bind(bar, Holds.DOUBLE, "best")
        return case([(f"{merits[label]} >= {bar}", value(label)) for label in order[:-1]], value(order[-1]))

    def _merit(self, label: int, costs: tuple[float, ...]) -> str:
        """Less the cost of answering `label`, which is at most 1; and worse still if it takes no part."""
        double, scores = self._spelling.double, self._scores
        cost = total([f"{score} * {double(cost)}" for score, cost in zip(scores, costs, strict=True) if cost])
        merit = case([(f"{scores[label]} > {double(TIE)}", f"0 - {cost}")], double(-9))
        return self._scope.bind(merit, Holds.DOUBLE, "merit")

    @cached_property
    def probabilities(self) -> list[str]:
        weights = [self._smoothed(label) for label in range(self._ranking.count)]
        whole = self._scope.bind(total(weights), Holds.DOUBLE, "total")
        return [f"{weight} / {whole}" for weight in weights]

    def vote(self, label: int) -> str:
        confidence = self._smoothed(label)
        if self._blending.prior is not None:
            confidence += f" / ({self._totals[-1]} + 1)"
        scaled = f"{confidence} * {VOTE_UNIT} + {self._spelling.double(VOTE_ROUNDING)}"
        return self._spelling.floor(self._spelling.greatest([scaled, self._spelling.double(1)]))

    def _smoothed(self, label: int) -> str:
        """P[label] times N + 1."""
        if (prior := self._blending.prior) is None:
            return self._scores[label]
        return f"({self._totals[-1]} * {self._scores[label]} + {self._spelling.double(prior[label])})"

    @property
    def _scores(self) -> list[str]:
        return self._totals[: self._ranking.count]

    @cached_property
    def _totals(self) -> list[str]:
        """S for each class, and then N if there is a prior."""
        count = self._ranking.count + (self._blending.prior is not None)
        return self._sums(count, lambda leaf: (*leaf.scores, leaf.support)[:count])

    def _sums(self, count: int, numbers: LeafNumbers) -> list[str]:
        """For each of a leaf's `count` numbers, its sum over the leaves that a row reaches, by weight."""
        scope, largest = self._scope, self._scope.dialect.limits.walks_past
        if largest is not None and len(self._blending.nodes) * count > largest:
            return scope.elements(walk(self._blending, self._codes, count, numbers), count)
        sums = BlendSums(self._blending, self._codes)

        def column(at: int) -> str:
            return sums.sum(lambda leaf: self._spelling.number(x) if (x := numbers(leaf)[at]) else None)

        if count == 1:
            return [column(0)]
        if scope.dialect.arrays is None or scope.dialect.arrays.each is None:
            return [scope.bind(column(at), Holds.DOUBLE, "blend") for at in range(count)]
        return scope.each(count, lambda key: sums.sum(lambda leaf: self._entry(leaf, key, numbers(leaf))))

    def _entry(self, leaf: BlendLeaf, key: str, numbers: Sequence[float]) -> str:
        """A leaf's `key`th number. Its counts over their sum are mostly far shorter than the ratios."""
        support = leaf.support
        if any(0 < score < 1 for score in leaf.scores) and support:
            counts = [number and float(f"{number * support:.13g}") for number in numbers]
            if all(abs(c / support - n) <= 1e-15 * n for c, n in zip(counts, numbers, strict=True)):
                return f"{self._spelling.pick_or_zero(key, counts)}/{self._spelling.double(support)}"
        return self._spelling.pick_or_zero(key, numbers)
