"""Probes that are chosen by their scores: for the bands of a decision, and for the leaves of a sum."""

from collections.abc import Iterator

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.conditions import inputs_in
from c50compile.ir.model import Rule, score_inputs
from c50compile.plan.plan import SumPlan
from c50compile.scoring.scores import Scores
from c50compile.scoring.trees import TreeScorer
from c50compile.verify.candidates import Candidates, ProbeGroup

_MOST_ROWS = 20_000  # That are drawn at first.
_SEED_COPIES = 8
_CLIMBS = 6
_VARIANTS = 200  # Of each row, in one climb.


def at_bands(candidates: Candidates) -> list[ProbeGroup]:
    """For each cut on a score, and each rule that decides near it, the nearest row on either side.
    A sum's score takes very many values, so those rows are then changed bit by bit, to come nearer."""
    plan, survey = candidates.scorer.plan, candidates.survey
    if not plan.bands or not candidates.inputs:
        return []
    most = max(1, min(_MOST_ROWS, candidates.round_rows))
    seeded = candidates.seeded(
        max(1, min(_SEED_COPIES * 8, most // survey.seed_count)), [range(survey.seed_count)]
    )
    block = np.hstack(
        [seeded[:, candidates.random.permutation(seeded.shape[1])[:most]], candidates.ordinary(most)]
    )
    for _ in range(_CLIMBS):
        block = block[:, sorted({row for row, _ in _nearest(candidates, block)})]
        variants = np.repeat(block, max(1, min(_VARIANTS, most // block.shape[1])), axis=1)
        count = variants.shape[1]
        changed = candidates.random.integers(len(block), size=count), np.arange(count)
        variants[changed] = candidates.ordinary(count)[changed]
        block = np.hstack([block, variants])
    return [ProbeGroup(block[:, row], place=rule) for row, rule in dict(_nearest(candidates, block)).items()]


def _nearest(candidates: Candidates, block: Floats) -> Iterator[tuple[int, Rule | None]]:
    """Rows, each with the rule that decides it if that tests a score."""
    scores, plan, model = candidates.score(block), candidates.scorer.plan, candidates.model
    assert scores.decision_reasons is not None and plan.decision is not None and model.decide is not None
    names = {input.name for input in score_inputs(model.schema)}
    rules = {
        rule.name or f"rule_{at}": rule
        for at, rule in enumerate(model.decide.rules.rules, 1)
        if names.intersection(inputs_in(rule.condition))
    }
    for reason in np.unique(scores.decision_reasons).tolist():
        rows = np.flatnonzero(scores.decision_reasons == reason)
        for bands in plan.bands:
            values = _score(scores, bands.label)[rows]
            for edge in bands.edges:
                for side in (values <= edge, values > edge):
                    if side.any():
                        nearest = rows[side][np.abs(values[side] - edge).argmin()]
                        yield int(nearest), rules.get(plan.decision.reasons[reason])


def _score(scores: Scores, label: int | None) -> Floats:
    if label is None:
        return scores.answers if scores.points is None else scores.points
    assert scores.probabilities is not None
    return scores.probabilities[:, label]


def at_decisions(candidates: Candidates) -> list[ProbeGroup]:
    """A row for each way in which a reason, the score's bands and a decision's reason come together.
    A band shows only on a row that no earlier rule has decided."""
    plan, count = candidates.scorer.plan, candidates.survey.seed_count
    if plan.decision is None:
        return []
    block = candidates.seeded(max(1, min(_SEED_COPIES * 4, candidates.round_rows // count)), [range(count)])
    scores = candidates.score(block)
    assert scores.reasons is not None and scores.decision_reasons is not None
    ways = scores.reasons * len(plan.decision.reasons) + scores.decision_reasons
    for levels in () if scores.levels is None else scores.levels.T:
        _, ways = np.unique(ways * (levels.max() + 1) + levels, return_inverse=True)
    _, rows = np.unique(ways, return_index=True)
    return [ProbeGroup(row) for row in block[:, rows].T]


def covering_leaves(candidates: Candidates, seeds: Floats) -> Floats:
    """Of the rows that were made for a sum's leaves, few that still reach them all: every row reaches a leaf
    in each tree. Those that reach the rarest leaves come first."""
    plan = candidates.scorer.plan
    assert isinstance(plan.last, SumPlan)
    lines = np.array(candidates.worked_out(seeds)).reshape(seeds.shape)
    trees = plan.last.members[:: candidates.survey.tree_step]
    firsts = np.cumsum([0, *(len(tree.route.leaves) for tree in trees)]).tolist()
    reached = np.empty((seeds.shape[1], len(trees)), np.int32)
    rarity = np.zeros(seeds.shape[1])
    for at, tree in enumerate(trees):
        leaves = TreeScorer(tree, plan.schema.inputs, candidates.slots).leaves(lines)
        reached[:, at] = leaves + firsts[at]
        rarity += 1 / np.bincount(leaves)[leaves]
    is_reached, kept = np.zeros(firsts[-1], np.bool_), []
    for row in np.argsort(-rarity, kind="stable").tolist():
        if not is_reached[reached[row]].all():
            is_reached[reached[row]] = True
            kept.append(row)
    return seeds[:, kept]
