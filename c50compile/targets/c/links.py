"""What a sum's totals become: a margin, the result of its link, and a choice by whole cuts."""

from collections.abc import Sequence
from typing import assert_never

from c50compile.plan.plan import Outputs, SumPlan, TotalCuts
from c50compile.targets.c.code import Code


class Link:
    def __init__(self, sum: SumPlan, code: Code) -> None:
        self.sum, self._code = sum, code
        # Softmax takes the difference of two totals.
        self.c_type = "int32_t" if sum.greatest_total < 2**30 else "int64_t"

    def margin(self, total: str) -> str:
        places = self.sum.places
        return f"(double){total}" + (f" {'/' if places > 0 else '*'} 1e{abs(places)}" if places else "")

    def points(self) -> str:
        """Of the one `total`."""
        return self.margin("total") if self.sum.places else "total"

    @property
    def points_type(self) -> str:
        """Whole points need no floating point."""
        return "double" if self.sum.places else self.c_type

    def linked(self) -> str:
        """Of the one `total`."""
        margin, slope, intercept = self.margin("total"), self.sum.slope, self.sum.intercept
        if (slope, intercept) != (1, 0):
            margin = f"{margin} * {slope!r} {'-' if intercept < 0 else '+'} {abs(intercept)!r}"
        match self.sum.link:
            case "none":
                return margin
            case "exp" | "softmax":
                return f"{self._code.use('exp')}({margin})"
            case "logistic":
                return f"1 / (1 + {self._code.use('exp')}(-({margin})))"
            case _:
                assert_never(self.sum.link)

    def chosen(self, cuts: TotalCuts, constants: Sequence[str]) -> str:
        first, *others = (constants[value] for value in cuts.values)
        cases = [f"total >= {least} ? {constant}" for least, constant in zip(cuts.least, others, strict=True)]
        return (" : " if len(cases) == 1 else "\n        : ").join([*reversed(cases), first])

    def reads_total(self, outputs: Outputs) -> bool:
        """It does not where no total can reach a cut."""
        class_cuts = self.sum.class_cuts
        if class_cuts is None or outputs.points or outputs.probabilities:
            return True
        return any(cuts.least for cuts in (class_cuts, *self.sum.total_cuts))
