"""A plan's stages and last part, each as tensors of results, and the choice among them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import assert_never

import numpy as np

from c50compile.ir.arithmetic import TIE
from c50compile.ir.model import Costs
from c50compile.plan.plan import Combine, CommitteePlan, Plan, SumPlan, TreePlan
from c50compile.plan.routes import Blend, Outcome, RouteLeaf
from c50compile.plan.rules import FirstMatch, Vote
from c50compile.targets.onnx import blending
from c50compile.targets.onnx.batches import in_pieces, redone, scanned
from c50compile.targets.onnx.columns import InputTensors, WithBands
from c50compile.targets.onnx.committees import leaves_reached, total_votes
from c50compile.targets.onnx.graph import DOUBLE, FLOAT, INT, Graph, Tensor, column
from c50compile.targets.onnx.rules import RuleVotes, firing, first_from_end, winners
from c50compile.targets.onnx.sums import (
    chosen,
    edges_passed,
    factors_of,
    linked,
    margins_of,
    total_near_cut,
    totals_of,
    uses_tree_operator,
)
from c50compile.targets.onnx.tree_operators import leaf_sums

# The wanted outputs: "label" [N] holds positions of classes, or numbers; "probabilities" is [N, classes];
# "score" [N] holds points; and the others, each [N], hold positions in the plan's lists. On the way to
# the decision there is also "band_N" for each of the plan's bands.
Results = dict[str, Tensor]

_MOST_ROW_BYTES = 1024  # Of working tensors. A model that needs more takes a batch in pieces.


def results_of(plan: Plan, columns: InputTensors) -> Results:
    graph, is_core, keys = columns.graph, columns.signature.profile == "core", list(columns.signature.outputs)
    row_bytes = 4 * sum(len(ruleset.rules) for ruleset in plan.rulesets)
    if is_core or not isinstance(plan.last, SumPlan):  # The tree operator adds a sum up as it goes.
        row_bytes += 16 * len(plan.trees)
    if is_core:  # Otherwise blending has pieces of its own.
        row_bytes += blending.row_bytes(columns, [tree.blending for tree in plan.trees if tree.blending])

    def work(some: InputTensors) -> list[Tensor]:
        results = _Scorer(plan, some).results()
        return [results[key] for key in keys]

    widths = [_width(plan, key) for key in keys]
    if row_bytes <= _MOST_ROW_BYTES * (4 if is_core else 1):  # A Scan costs small batches more than a Loop.
        tensors = work(columns)
    elif is_core:
        tensors = scanned(columns, widths, work)
    else:
        rows = graph.op("Range", 0, graph.squeeze(columns.row_count, 0), 1)
        tensors = in_pieces(graph, columns, rows, row_bytes, widths, work)
    return dict(zip(keys, tensors, strict=True))


def _width(plan: Plan, key: str) -> int:
    return len(plan.schema.target.classes) if key == "probabilities" else 0


class _Scorer:
    def __init__(self, plan: Plan, columns: InputTensors) -> None:
        self._plan, self._columns, self._graph = plan, columns, columns.graph
        self._class_count = len(plan.schema.target.classes)
        self._needs_scores = plan.needs_probabilities
        self._factor_places = {factor: place for place, factor in enumerate(plan.factors)}

    def results(self) -> Results:
        graph, stages = self._graph, self._plan.stages
        with graph.step("conditions"):
            pairs = list(zip(stages, firing(self._columns, stages), strict=True)) if stages else []
        with graph.step("rules"):
            results = self._ending_stage(*pairs[-1]) if pairs else None
        if results is None:
            results = self._last()
        else:
            pairs.pop()
        for stage, fired in reversed(pairs):
            with graph.step("rules"):
                applies, own = self._stage(stage, fired)
            with graph.step("otherwise"):
                for key, rest in results.items():
                    rows = graph.unsqueeze(applies, 1) if _width(self._plan, key) else applies
                    results[key] = graph.op("Where", rows, own[key], rest)
        if (decision := self._plan.decision) is not None:
            levels = [results[f"band_{at}"] for at in range(len(self._plan.bands))]
            with graph.step("decide"):
                decided = _Scorer(
                    decision, WithBands(self._columns, decision.schema.inputs, levels)
                ).results()
            results |= {"decision" if key == "label" else "decision_reason": decided[key] for key in decided}
        return results

    @cached_property
    def _reason_places(self) -> dict[str | None, int]:
        return {reason: place for place, reason in enumerate(self._plan.reasons)}

    def _reason_table(self, reasons: Sequence[str | None]) -> np.ndarray:
        return np.array([self._reason_places.get(reason, 0) for reason in reasons], INT)

    def _tables(self, leaves: Sequence[RouteLeaf]) -> dict[str, np.ndarray]:
        blank = Outcome(0, (0.0,) * self._class_count, bands=(0,) * len(self._plan.bands))
        outcomes = [leaf if isinstance(leaf, Outcome) else blank for leaf in leaves]
        tables = {"label": np.array([each.answer for each in outcomes], INT if self._class_count else DOUBLE)}
        if self._plan.outputs.probabilities:
            tables["probabilities"] = np.array([each.probabilities for each in outcomes], FLOAT)
        if self._plan.outputs.reason:
            tables["reason"] = self._reason_table([getattr(leaf, "reason", None) for leaf in leaves])
        for at in range(len(self._plan.bands)):
            tables[f"band_{at}"] = np.array([each.bands[at] for each in outcomes], INT)
        places = self._factor_places
        for rank in range(self._plan.outputs.factors):
            lists = (getattr(leaf, "factors", ())[rank:] for leaf in leaves)
            tables[f"factor_{rank + 1}"] = np.array([places[f[0]] if f else len(places) for f in lists], INT)
        return tables

    def _looked_up(self, leaves: Sequence[RouteLeaf], at: Tensor) -> Results:
        results = {}
        for key, table in self._tables(leaves).items():
            with self._graph.step(key):
                results[key] = self._graph.gather(table, at)
        return results

    def _worked_out(self, graph: Graph, label: Tensor, scores: Tensor, costs: Costs | None = None) -> Results:
        """From scores of shape [classes, N]."""
        if not self._needs_scores and costs is None:
            return {"label": label}
        probabilities = graph.op("Div", scores, graph.total(scores, 0))
        if costs is not None:
            savings = graph.op("MatMul", -np.array(costs, DOUBLE), probabilities)
            is_best = graph.op("GreaterOrEqual", savings, graph.op("Sub", graph.greatest(savings, 0), TIE))
            label = graph.op("ArgMax", graph.cast(is_best, FLOAT), axis=0, keepdims=0)
        if threshold := self._plan.threshold:
            reached = graph.op(
                "GreaterOrEqual", graph.gather(probabilities, threshold.label), threshold.least
            )
            label = graph.cast(reached if threshold.label else graph.op("Not", reached), INT)
        results = {"label": label} | self._levels(graph, lambda label: graph.gather(probabilities, label))
        if self._plan.outputs.probabilities:
            results["probabilities"] = graph.transpose(graph.cast(probabilities, FLOAT))
        return results

    def _number(self, graph: Graph, answer: Tensor) -> Results:
        return {"label": answer} | self._levels(graph, lambda _: answer)

    def _levels(self, graph: Graph, score_of: Callable[[int], Tensor]) -> Results:
        return {
            f"band_{at}": edges_passed(graph, score_of(bands.label or 0), bands.edges)
            for at, bands in enumerate(self._plan.bands)
        }

    def _ending_stage(self, stage: FirstMatch | Vote, fired: Tensor) -> Results | None:
        """The last stage and the default as one, where the stage can give the default at no cost."""
        default, rules = self._plan.last, stage.rules
        if not isinstance(default, Outcome):
            return None
        if isinstance(stage, FirstMatch):
            outcomes = [default, *(rule.outcome for rule in reversed(stage.rules))]
            return self._looked_up(outcomes, first_from_end(self._graph, fired, len(rules)))
        if (
            self._needs_scores
            or stage.costs
            or self._plan.outputs.reason
            or default.answer != stage.tie_class
        ):
            return None
        return {"label": RuleVotes(self._graph, stage, fired, self._class_count).label}

    def _stage(self, stage: FirstMatch | Vote, fired: Tensor) -> tuple[Tensor, Results]:
        """Which rows it decides, and how."""
        graph = self._graph
        if isinstance(stage, FirstMatch):
            first = first_from_end(graph, fired, len(stage.rules))
            leaves: list[RouteLeaf] = [Blend(), *(rule.outcome for rule in reversed(stage.rules))]
            return graph.op("Greater", first, 0), self._looked_up(leaves, first)
        votes = RuleVotes(graph, stage, fired, self._class_count)
        results = {"label": votes.label}
        if self._needs_scores or stage.costs:
            results = self._worked_out(graph, votes.label, votes.scores, stage.costs)
        if self._plan.outputs.reason:
            reasons = self._reason_table([None, *(rule.reason for rule in reversed(stage.rules))])
            results["reason"] = graph.gather(reasons, votes.strongest)
        return votes.any_fired, results

    def _last(self) -> Results:
        match last := self._plan.last:
            case Outcome():
                with self._graph.step("default"):
                    return {
                        key: self._columns.repeated(table[0]) for key, table in self._tables([last]).items()
                    }
            case TreePlan():
                with self._graph.step("tree"):
                    return self._tree(last)
            case CommitteePlan():
                with self._graph.step("committee"):
                    return self._committee(last) | self._same_reason(last.reason)
            case SumPlan():
                with self._graph.step("sum"):
                    return self._sum(last) | self._same_reason(last.reason)

    def _same_reason(self, reason: str | None) -> Results:
        return {"reason": self._columns.repeated(self._reason_table([reason])[0])} if reason else {}

    def _tree(self, tree: TreePlan) -> Results:
        graph, columns, leaves = self._graph, self._columns, tree.route.leaves
        tables = self._tables(leaves)
        is_plain = tree.blending is None and len(tables) == 1 and self._class_count
        if is_plain and columns.signature.profile != "core":
            weights = [[[(0, label)] for label in tables["label"].tolist()]]
            return {"label": graph.cast(graph.squeeze(leaf_sums(columns, [tree.route], weights, 1), 1), INT)}
        at = graph.squeeze(leaves_reached(columns, [tree.route]), 1)
        results = self._looked_up(leaves, at)
        if tree.blending is None:
            return results
        trees, keys = [tree.blending], [key for key in results if not key.startswith(("reason", "factor"))]

        def blended(rows: InputTensors) -> list[Tensor]:
            inner = rows.graph
            scores, support = blending.blended_sums(rows, trees)
            if not self._class_count:
                own = self._number(inner, inner.squeeze(inner.squeeze(scores, 0), 0))
                return [own[key] for key in keys]
            label = blending.blended_classes(inner, trees, scores, self._class_count)
            scores = inner.squeeze(blending.smoothed(inner, trees, scores, support), 0)
            own = self._worked_out(inner, inner.squeeze(inner.squeeze(label, 0), 0), scores)
            return [own[key] for key in keys]

        marked = graph.gather(np.array([isinstance(leaf, Blend) for leaf in leaves]), at)
        routed, widths = [results[key] for key in keys], [_width(self._plan, key) for key in keys]
        with graph.step("blending"):
            mixed = redone(columns, marked, routed, widths, blending.row_bytes(columns, trees), blended)
        return results | dict(zip(keys, mixed, strict=True))

    def _committee(self, committee: CommitteePlan) -> Results:
        graph = self._graph
        match committee.combine:
            # The tree operator adds by class as fast as it would a margin, whose sign the two totals give.
            case Combine.TOTALS | Combine.MARGIN:
                totals = total_votes(self._columns, committee, self._class_count)
                label = winners(graph, totals, committee.tie_class, self._class_count)
                if committee.prior_votes:
                    totals = graph.op("Add", totals, column(committee.prior_votes, DOUBLE))
                return self._worked_out(graph, label, totals)
            case Combine.MEAN:
                routes = [tree.route for tree in self._plan.trees]
                leaves = (leaf for route in routes for leaf in route.leaves)
                numbers = np.array([leaf.answer for leaf in leaves if isinstance(leaf, Outcome)], DOUBLE)
                total = graph.total(graph.gather(numbers, leaves_reached(self._columns, routes)), 1)
                return self._number(graph, graph.op("Div", graph.squeeze(total, 1), len(routes)))
            case _:
                assert_never(committee.combine)

    def _sum(self, body: SumPlan) -> Results:
        graph, outputs = self._graph, self._plan.outputs
        has_one_cut = body.class_cuts and body.class_cuts.least and not (body.total_cuts or outputs.points)
        if body.class_cuts and has_one_cut and uses_tree_operator(self._columns, body):
            totals = total_near_cut(self._columns, body, body.class_cuts.least[0])
        else:
            totals = totals_of(self._columns, body)
        if body.link == "softmax":
            label = graph.op("ArgMax", totals, axis=0, keepdims=0)
            return self._worked_out(graph, label, linked(graph, body, totals), body.costs)
        total = graph.squeeze(totals, 0)
        results = {f"band_{at}": chosen(graph, cuts, total) for at, cuts in enumerate(body.total_cuts)}
        results["label"] = (
            chosen(graph, body.class_cuts, total) if body.class_cuts else linked(graph, body, total)
        )
        if outputs.probabilities:
            second = linked(graph, body, totals)
            both = graph.concat([graph.op("Sub", 1, second), second])
            results["probabilities"] = graph.transpose(graph.cast(both, FLOAT))
        if outputs.points:
            results["score"] = margins_of(graph, body, total)
        if outputs.factors:
            factors = factors_of(self._columns, body, self._factor_places, outputs.factors)
            results |= {f"factor_{rank}": factor for rank, factor in enumerate(factors, 1)}
        return results
