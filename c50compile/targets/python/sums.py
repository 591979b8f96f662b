"""The start and the end of a sum. Its totals are whole numbers held as floats, which Python adds faster."""

from c50compile.ir.sums import GREATEST_EXPONENT
from c50compile.plan.plan import SumPlan, TotalCuts
from c50compile.targets.python.parts import ModuleParts
from c50compile.targets.python.syntax import bracketed, literal, statement


def total_names(body: SumPlan) -> list[str]:
    # No input's variable begins with an underscore.
    return ["total"] if body.link != "softmax" else [f"_total_{at}" for at in range(len(body.start))]


def starting_lines(body: SumPlan) -> list[str]:
    comment = f"# Totals count in units of 1e{-body.places}, so that adding them is exact."
    starts = (f"{name} = {start}.0" for name, start in zip(total_names(body), body.start, strict=True))
    terms = [f"terms = [0.0] * {len(body.members)}  # What each tree gives."] * bool(body.factors)
    return [comment] * bool(body.places) + list(starts) + terms


def factor_lines(body: SumPlan) -> list[str]:
    lines = statement("_FACTORS = ", tuple(factor.text for factor in body.factors))
    return (
        lines + statement("_BEST_TERMS = ", tuple(factor.best for factor in body.factors))
        if body.factors
        else []
    )


def _margin(total: str, places: int) -> str:
    return total if not places else f"{total} / 1e{places}" if places > 0 else f"{total} * 1e{-places}"


def _chosen(cuts: TotalCuts, texts: list[str]) -> str:
    choice = texts[cuts.values[0]]
    for least, value in zip(cuts.least, cuts.values[1:], strict=True):
        choice = f"{texts[value]} if total >= {least} else {choice}"
    return choice


def _softmax_lines(body: SumPlan, parts: ModuleParts) -> list[str]:
    lines = [*bracketed("totals = [", total_names(body), "]"), "label = totals.index(max(totals))"]
    if parts.plan.needs_probabilities or body.costs:
        parts.conditions.imports.add("exp")
        lines.append(f"totals = [exp({_margin('(total - totals[label])', body.places)}) for total in totals]")
    costs = ["_COSTS"] * bool(body.costs)
    return [*lines, f"return {parts.call('_result', 'label', 'totals', literal(body.reason or ''), *costs)}"]


def ending_lines(body: SumPlan, parts: ModuleParts) -> list[str]:
    if body.link == "softmax":
        return _softmax_lines(body, parts)
    plan = parts.plan
    if body.link != "none" and (body.class_cuts is None or plan.outputs.probabilities):
        parts.conditions.imports.add("exp")
    margin, lines = _margin("total", body.places), ["total += sum(terms)"] * bool(body.factors)
    if plan.outputs.points:
        lines, margin = [*lines, f"points = {margin}"], "points"
    if (body.slope, body.intercept) != (1, 0):
        margin = f"({margin} * {body.slope!r} + {body.intercept!r})"
    linked = {
        "exp": f"exp(min({margin}, {GREATEST_EXPONENT}))",
        "logistic": f"1 / (1 + exp(min(-{margin}, {GREATEST_EXPONENT})))",
    }.get(body.link, margin)
    if body.class_cuts is None:
        lines.append(f"answer = {linked}")
    else:
        lines.append(f"label = {_chosen(body.class_cuts, ['0', '1'])}")
        lines += [f"second = {linked}  # The probability of the second class."] * plan.outputs.probabilities
    answer = "answer" if body.class_cuts is None else "CLASSES[label]"
    if not parts.detailed:
        return [*lines, f"return {answer}"]
    pairs = zip(plan.bands, body.total_cuts, strict=True)
    levels = [_chosen(cuts, list(map(literal, bands.input.levels))) for bands, cuts in pairs]
    probabilities = "(1 - second, second)" if plan.outputs.probabilities else "()"
    result = [
        answer,
        probabilities,
        literal(body.reason or ""),
        *levels,
        *["points"] * bool(plan.outputs.points),
    ]
    if body.factors:
        lines += [
            "lost = sorted((term - _BEST_TERMS[at], at) for at, term in enumerate(terms))",
            f"lost = [pair for pair in lost[:{plan.outputs.factors}] if pair[0] < 0]",
        ]
        result.append("[_FACTORS[at] for _, at in lost]")
    return lines + bracketed("return (", result, ")")
