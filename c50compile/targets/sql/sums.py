"""A sum of trees: a column for each tree, a total for each margin, and the link, as `SumPlan` has it."""

from collections.abc import Sequence
from typing import assert_never

from c50compile.ir.schema import Input, level_text
from c50compile.ir.sums import GREATEST_EXPONENT
from c50compile.plan.bins import in_bins, only_input
from c50compile.plan.plan import SumPlan, TotalCuts
from c50compile.targets.sql.committees import named_trees
from c50compile.targets.sql.layout import case, filled, summed
from c50compile.targets.sql.scores import Context, of_greatest
from c50compile.targets.sql.spelling import INT32_MAX
from c50compile.targets.sql.steps import Holds, Topic
from c50compile.targets.sql.trees import tree_case

_TOTALS = Topic("sums", "The start, plus the trees.")
_BEST = Topic("best", "The greatest total. Of classes that tie, the first wins.")
_SOFTMAX = Topic(
    "softmax", "The link: each class's weight is the exponential of its margin, less the greatest margin."
)
_RANKED = Topic("ranked", "The greatest loss that is left.")
_LOGISTIC = Topic("logistic", "The link, from log-odds to a probability.")


class Adding:
    def __init__(
        self, plan: SumPlan, context: Context, inputs: Sequence[Input], *, is_scorecard: bool
    ) -> None:
        self._plan, self._context = plan, context
        self._steps, self._spelling = context.steps, context.spelling
        # A softmax takes one total from another.
        is_wide = plan.greatest_total * (2 if plan.link == "softmax" else 1) > INT32_MAX
        cases, names = [], []
        for number, tree in enumerate(plan.members, 1):
            route = in_bins(tree.route, inputs) if is_scorecard else tree.route
            text = tree_case(
                route, context.readers, list(map(str, route.amounts)), self._steps.dialect.limits
            )
            input = only_input(route, inputs) if is_scorecard else None
            names.append(f"points_{input.name}" if input else f"tree_{number}")
            cases.append(self._spelling.wide(text) if is_wide else text)
        comment = "The points for each input" if is_scorecard else "What each tree adds"
        comment += (
            f", in units of 1e{-plan.places}: whole numbers add up exactly in any order."
            if plan.places
            else "."
        )
        terms = [[str(start)] for start in plan.start]
        self._terms = named_trees(context, comment, cases, Holds.WHOLE, names)
        for term, total in zip(self._terms, plan.totals, strict=True):
            terms[total].append(term)
        names = (
            [f"total_{level_text(label)}" for label in context.labels] if len(terms) > 1 else ["sum_total"]
        )
        self._totals = [
            self._steps.add(_TOTALS, name, summed(own)) for name, own in zip(names, terms, strict=True)
        ]

    def chosen(self, cuts: TotalCuts, values: Sequence[str], score: str) -> str:
        """By the one total. `values` are those of the cuts, as SQL."""
        whens = [
            (f"{self._totals[0]} < {least}", value) for least, value in zip(cuts.least, values, strict=False)
        ]
        unit = f", in units of 1e{-self._plan.places}" if self._plan.places else ""
        remarks = [f"The total at which {score} changes{unit}." for _ in whens[:1]]
        return case(whens, values[-1], remarks=remarks)

    def margin(self) -> str:
        return self._scaled(self._totals[0])

    def _scaled(self, total: str) -> str:
        places = self._plan.places
        if not places:
            return filled(self._steps.dialect.reading.double, x=total)
        power = self._spelling.double(10.0 ** abs(places))
        return f"{total} {'/' if places > 0 else '*'} {power}"

    def _exp(self, exponent: str, times: int = 1) -> str:
        """Some engines make an error of overflow, and of underflow too."""
        plan = self._plan
        if (
            times * plan.greatest_total / 10.0**plan.places * abs(plan.slope) + abs(plan.intercept)
            < GREATEST_EXPONENT
        ):
            return f"EXP({exponent})"
        low, high = self._spelling.number(-GREATEST_EXPONENT), self._spelling.number(GREATEST_EXPONENT)
        return f"EXP({self._spelling.least([self._spelling.greatest([exponent, low]), high])})"

    def linked(self) -> str:
        """Of the one margin."""
        plan, number, double = self._plan, self._spelling.number, self._spelling.double
        line, remark = self.margin(), ""
        if (plan.slope, plan.intercept) != (1, 0):
            scaled = (
                f"{line} * {number(plan.slope)}"
                if plan.places
                else f"{self._totals[0]} * {double(plan.slope)}"
            )
            line, remark = (
                f"{scaled} {'-' if plan.intercept < 0 else '+'} {number(abs(plan.intercept))}",
                "From points to log-odds first.",
            )
        match plan.link:
            case "none":
                return line
            case "exp":
                return self._exp(line)
            case "logistic":
                probability = f"1 / (1 + {self._exp(f'-({line})')})"
                return self._steps.add(_LOGISTIC, "linked_sum", probability, Holds.DOUBLE, remark)
            case "softmax":
                raise AssertionError("softmax has several margins")
            case _:
                assert_never(plan.link)

    def factors(self, count: int) -> list[str]:
        """A scorecard's: the inputs that lost the most points, as many of `count` as there can be."""
        members = [
            (term, factor)
            for term, factor in zip(self._terms, self._plan.factors, strict=False)
            if factor.text
        ]
        base, add = 10 ** len(str(len(members))), self._steps.add
        comment = (
            f"What each tree lacks of its best, times {base}, plus a number by which the earlier wins a tie."
        )
        losses = [
            add(
                Topic("losses", comment),
                f"loss_{at + 1}",
                f"{self._spelling.wide(f'({factor.best} - {term})')} * {base} + {len(members) - at}",
                remark=factor.text,
            )
            for at, (term, factor) in enumerate(members)
        ]
        whens = [
            (loss, self._spelling.text(factor.text))
            for loss, (_, factor) in zip(losses, members, strict=True)
        ]
        factors, rest = [], losses
        for rank in range(1, min(count, len(members)) + 1):
            greatest = add(_RANKED, f"ranked_loss_{rank}", self._spelling.greatest(rest))
            factors.append(case([(f"{greatest} >= {base}", case(whens, None, greatest))]))
            rest = [case([(f"{loss} < {greatest}", loss)], "0") for loss in losses]
        return factors

    def softmax(self) -> tuple[str, Sequence[str]]:
        """The class with the greatest total, and the probabilities."""
        context, totals = self._context, dict(enumerate(self._totals))
        best = self._steps.add(_BEST, "greatest_total", self._spelling.greatest(self._totals))
        weights = {
            label: self._exp(self._scaled(f"({total} - {best})"), times=2) for label, total in totals.items()
        }
        probabilities = context.shares("weight", context.by_class(_SOFTMAX, "weight", weights, Holds.DOUBLE))
        return of_greatest(best, totals, 0, context.label), probabilities
