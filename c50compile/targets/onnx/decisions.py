"""A plan's stages and last part, each as tensors of results, and the choice among them."""

from collections.abc import Sequence
from functools import cached_property
from typing import assert_never

import numpy as np

from c50compile.plan.plan import Combine, CommitteePlan, Plan, TreePlan
from c50compile.plan.routes import Blend, Outcome, RouteLeaf
from c50compile.plan.rules import FirstMatch, Vote
from c50compile.targets.onnx import blending
from c50compile.targets.onnx.batches import in_pieces, redone, scanned
from c50compile.targets.onnx.columns import Columns
from c50compile.targets.onnx.committees import leaves_reached, total_votes
from c50compile.targets.onnx.graph import DOUBLE, FLOAT, INT, Graph, Tensor
from c50compile.targets.onnx.rules import RuleVotes, firing, first_from_end, winners
from c50compile.targets.onnx.tree_operators import leaf_sums

# The wanted outputs: "label" [N] holds positions of classes, or numbers; "probabilities" is [N, classes];
# and "reason" [N] holds positions in the plan's reasons.
Decision = dict[str, Tensor]

_MOST_ROW_BYTES = 1024  # Of working tensors. A model that needs more takes a batch in pieces.


def decided(plan: Plan, columns: Columns) -> Decision:
    graph, is_core, keys = columns.graph, columns.signature.profile == "core", list(columns.signature.outputs)
    row_bytes = 4 * sum(len(ruleset.rules) for ruleset in plan.rulesets) + 16 * len(plan.trees)
    if is_core:  # Otherwise blending has pieces of its own.
        row_bytes += blending.row_bytes(columns, [tree.blending for tree in plan.trees if tree.blending])
    if row_bytes <= _MOST_ROW_BYTES * (4 if is_core else 1):  # A Scan costs small batches more than a Loop.
        return _Decider(plan, columns).decision()

    def work(some: Columns) -> list[Tensor]:
        return list(_Decider(plan, some).decision().values())

    widths = [_width(plan, key) for key in keys]
    if is_core:
        results = scanned(columns, widths, work)
    else:
        rows = graph.op("Range", 0, graph.squeeze(columns.row_count, 0), 1)
        results = in_pieces(graph, columns, rows, row_bytes, widths, work)
    return dict(zip(keys, results, strict=True))


def _width(plan: Plan, key: str) -> int:
    return len(plan.schema.target.classes) if key == "probabilities" else 0


class _Decider:
    def __init__(self, plan: Plan, columns: Columns) -> None:
        self._plan, self._columns, self._graph = plan, columns, columns.graph
        self._class_count = len(plan.schema.target.classes)
        self._needs_scores = plan.needs_probabilities

    def decision(self) -> Decision:
        graph, stages = self._graph, self._plan.stages
        with graph.step("conditions"):
            pairs = list(zip(stages, firing(self._columns, stages), strict=True)) if stages else []
        with graph.step("rules"):
            decision = self._ending_stage(*pairs[-1]) if pairs else None
        if decision is None:
            decision = self._last()
        else:
            pairs.pop()
        for stage, fired in reversed(pairs):
            with graph.step("rules"):
                applies, own = self._stage(stage, fired)
            with graph.step("otherwise"):
                for key, rest in decision.items():
                    rows = graph.unsqueeze(applies, 1) if _width(self._plan, key) else applies
                    decision[key] = graph.op("Where", rows, own[key], rest)
        return decision

    @cached_property
    def _reason_places(self) -> dict[str | None, int]:
        return {reason: place for place, reason in enumerate(self._plan.reasons)}

    def _reason_table(self, reasons: Sequence[str | None]) -> np.ndarray:
        return np.array([self._reason_places.get(reason, 0) for reason in reasons], INT)

    def _tables(self, leaves: Sequence[RouteLeaf]) -> dict[str, np.ndarray]:
        blank = Outcome(0, (0.0,) * self._class_count)
        outcomes = [leaf if isinstance(leaf, Outcome) else blank for leaf in leaves]
        tables = {"label": np.array([each.answer for each in outcomes], INT if self._class_count else DOUBLE)}
        if self._plan.outputs.probabilities:
            tables["probabilities"] = np.array([each.probabilities for each in outcomes], FLOAT)
        if self._plan.outputs.reason:
            tables["reason"] = self._reason_table([getattr(leaf, "reason", None) for leaf in leaves])
        return tables

    def _looked_up(self, leaves: Sequence[RouteLeaf], at: Tensor) -> Decision:
        decision = {}
        for key, table in self._tables(leaves).items():
            with self._graph.step(key):
                decision[key] = self._graph.gather(table, at)
        return decision

    def _worked_out(self, graph: Graph, label: Tensor, scores: Tensor) -> Decision:
        """From scores of shape [classes, N]."""
        if not self._needs_scores:
            return {"label": label}
        probabilities = graph.op("Div", scores, graph.total(scores, 0))
        if threshold := self._plan.threshold:
            reached = graph.op(
                "GreaterOrEqual", graph.gather(probabilities, threshold.label), threshold.least
            )
            label = graph.cast(reached if threshold.label else graph.op("Not", reached), INT)
        if not self._plan.outputs.probabilities:
            return {"label": label}
        return {"label": label, "probabilities": graph.transpose(graph.cast(probabilities, FLOAT))}

    def _ending_stage(self, stage: FirstMatch | Vote, fired: Tensor) -> Decision | None:
        """The last stage and the default as one, where the stage can give the default at no cost."""
        default, rules = self._plan.last, stage.rules
        if not isinstance(default, Outcome):
            return None
        if isinstance(stage, FirstMatch):
            outcomes = [default, *(rule.outcome for rule in reversed(stage.rules))]
            return self._looked_up(outcomes, first_from_end(self._graph, fired, len(rules)))
        if self._needs_scores or self._plan.outputs.reason or default.answer != stage.tie_class:
            return None
        return {"label": RuleVotes(self._graph, stage, fired, self._class_count).label}

    def _stage(self, stage: FirstMatch | Vote, fired: Tensor) -> tuple[Tensor, Decision]:
        """Which rows it decides, and how."""
        graph = self._graph
        if isinstance(stage, FirstMatch):
            first = first_from_end(graph, fired, len(stage.rules))
            leaves: list[RouteLeaf] = [Blend(), *(rule.outcome for rule in reversed(stage.rules))]
            return graph.op("Greater", first, 0), self._looked_up(leaves, first)
        votes = RuleVotes(graph, stage, fired, self._class_count)
        decision = {"label": votes.label}
        if self._needs_scores:
            decision = self._worked_out(graph, votes.label, votes.scores)
        if self._plan.outputs.reason:
            reasons = self._reason_table([None, *(rule.reason for rule in reversed(stage.rules))])
            decision["reason"] = graph.gather(reasons, votes.strongest)
        return votes.any_fired, decision

    def _last(self) -> Decision:
        last = self._plan.last
        if isinstance(last, Outcome):
            with self._graph.step("default"):
                return {key: self._columns.repeated(table[0]) for key, table in self._tables([last]).items()}
        assert isinstance(last, TreePlan | CommitteePlan)
        with self._graph.step("tree" if isinstance(last, TreePlan) else "committee"):
            return self._tree(last) if isinstance(last, TreePlan) else self._committee(last)

    def _tree(self, tree: TreePlan) -> Decision:
        graph, columns, leaves = self._graph, self._columns, tree.route.leaves
        tables = self._tables(leaves)
        is_plain = tree.blending is None and len(tables) == 1 and self._class_count
        if is_plain and columns.signature.profile != "core":
            weights = [[[(0, label)] for label in tables["label"].tolist()]]
            return {"label": graph.cast(graph.squeeze(leaf_sums(columns, [tree.route], weights, 1), 1), INT)}
        at = graph.squeeze(leaves_reached(columns, [tree.route]), 1)
        decision = self._looked_up(leaves, at)
        if tree.blending is None:
            return decision
        trees, keys = [tree.blending], [key for key in decision if key != "reason"]

        def blended(rows: Columns) -> list[Tensor]:
            inner = rows.graph
            scores, support = blending.blended_sums(rows, trees)
            if not self._class_count:
                return [inner.squeeze(inner.squeeze(scores, 0), 0)]
            label = blending.blended_classes(inner, trees, scores, self._class_count)
            scores = inner.squeeze(blending.smoothed(inner, trees, scores, support), 0)
            return list(self._worked_out(inner, inner.squeeze(inner.squeeze(label, 0), 0), scores).values())

        marked = graph.gather(np.array([isinstance(leaf, Blend) for leaf in leaves]), at)
        routed, widths = [decision[key] for key in keys], [_width(self._plan, key) for key in keys]
        with graph.step("blending"):
            results = redone(columns, marked, routed, widths, blending.row_bytes(columns, trees), blended)
        return decision | dict(zip(keys, results, strict=True))

    def _committee(self, committee: CommitteePlan) -> Decision:
        graph = self._graph
        match committee.combine:
            # The tree operator adds by class as fast as it would a margin, whose sign the two totals give.
            case Combine.TOTALS | Combine.MARGIN:
                totals = total_votes(self._columns, committee, self._class_count)
                label = winners(graph, totals, committee.tie_class, self._class_count)
                decision = self._worked_out(graph, label, totals)
            case Combine.MEAN:
                routes = [tree.route for tree in self._plan.trees]
                numbers = self._tables([leaf for route in routes for leaf in route.leaves])["label"]
                total = graph.total(graph.gather(numbers, leaves_reached(self._columns, routes)), 1)
                decision = {"label": graph.op("Div", graph.squeeze(total, 1), len(routes))}
            case _:
                assert_never(committee.combine)
        if self._plan.outputs.reason:
            decision["reason"] = self._columns.repeated(self._reason_table([committee.reason])[0])
        return decision
