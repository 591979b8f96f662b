"""What rules, blends and committees have in common: a score for each class, worked out row by row."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from c50compile.ir.arithmetic import TIE
from c50compile.ir.model import Costs
from c50compile.ir.schema import Level, level_text
from c50compile.targets.sql.conditions import Readers
from c50compile.targets.sql.layout import case, summed
from c50compile.targets.sql.spelling import Spelling
from c50compile.targets.sql.steps import Holds, Steps, Topic

_TOTAL = Topic("total", "The probabilities are the classes' shares of this.")

_COSTS = Topic("costs", "The expected cost of answering each class, as a part of the greatest cost.")
_LEAST = Topic(
    "cheapest",
    f"The least cost, plus the {TIE} within which classes tie. The first class within it wins.",
)


@dataclass(frozen=True)
class Context:
    """What the parts of one model share."""

    steps: Steps
    readers: Readers
    labels: Sequence[Level]

    @property
    def spelling(self) -> Spelling:
        return self.steps.spelling

    def label(self, position: int) -> str:
        return self.spelling.constant(self.labels[position])

    def by_class(self, topic: Topic, stem: str, values: Mapping[int, str], holds: Holds) -> dict[int, str]:
        """A column for each class, named after it."""
        return {
            label: self.steps.add(topic, f"{stem}_{level_text(self.labels[label])}", value, holds)
            for label, value in values.items()
        }

    def shares(self, stem: str, weights: Mapping[int, str]) -> list[str]:
        whole = f"{self.spelling.double(1)} * ({summed(list(weights.values()))})"
        whole = self.steps.add(_TOTAL, f"{stem}_total", whole, Holds.DOUBLE)
        return [f"{weights.get(label, '0')} / {whole}" for label in range(len(self.labels))]

    def expected_costs(self, scores: Sequence[str], costs: Costs) -> list[str]:
        """Each is NULL if the scores are."""
        rows = (
            [(score, cost) for score, cost in zip(scores, row, strict=False) if cost] or [(scores[0], 0.0)]
            for row in costs
        )
        return [summed([f"{score} * {self.spelling.number(cost)}" for score, cost in row]) for row in rows]

    def of_cheapest(self, expected: Sequence[str], value: Callable[[int], str], stem: str = "") -> str:
        named = self.by_class(_COSTS, f"{stem}cost", dict(enumerate(expected)), Holds.DOUBLE)
        least = f"{self.spelling.least(list(named.values()))} + {self.spelling.number(TIE)}"
        least = self.steps.add(_LEAST, f"{stem}winning_cost", least, Holds.DOUBLE)
        return case([(f"{cost} <= {least}", value(label)) for label, cost in named.items()])


def in_order_of_ties(labels: Sequence[int], tie_class: int) -> list[int]:
    return sorted(labels, key=lambda label: (label != tie_class, label))


def of_greatest(greatest: str, totals: Mapping[int, str], tie_class: int, value: Callable[[int], str]) -> str:
    """A value of the class whose total is the `greatest`; NULL if that is."""
    return case([(totals[c], value(c)) for c in in_order_of_ties(list(totals), tie_class)], None, greatest)
