"""Probe rows: made from the model, so that a fault anywhere in it changes some answer.

Putting a row on each side of a cut is not enough, since the two may well get the same class. So the fast
scorer searches for a row where the cut matters. It only steers: the right answers come from the reference.
"""

import math
from dataclasses import dataclass
from itertools import islice

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.model import Definition, Ruleset
from c50compile.ir.schema import Kind, Row
from c50compile.ir.sums import Sum
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Plan
from c50compile.regions.boxes import Box, beyond, overlap
from c50compile.verify.candidates import Candidates, ProbeGroup
from c50compile.verify.codes import extremes, neighbours
from c50compile.verify.derived_probes import at_derived_cuts, without_a_value
from c50compile.verify.score_probes import at_bands, at_decisions, covering_leaves
from c50compile.verify.sites import Place, ways_to_fire

_SEARCH_ROUNDS = (4, 16, 64, 256, 1024)  # Candidates for each cut that has not been seen to matter yet.
_RANDOM_ROWS = 120
_CONFLICTS = 300
_TIES = 60
_LEVELS_PER_SITE = 24
_FEW_MIXED_SHARE = 8  # Of a few probes, one in so many belongs to no one test.

# The reference evaluator's steps (two rules, or a level of a tree) that the probes may take by default.
_AFFORDABLE_STEPS = 6_000_000
_MOST_CELLS = 8_000_000  # Of the probes and their probabilities.
_FEWEST_PROBES = 1_500
_SUM_ALLOWANCE = 4  # A sum may take so many times as long, since no row tries much of it.


@dataclass(frozen=True)
class Probes:
    rows: list[Row]
    places: list[Place]  # The test that each row was made for.
    possible: int  # More than there are rows, if a large model's probes had to be sampled.


def probe_rows(model: Definition) -> list[Row]:
    return make_probes(model, lower(model, available_outputs(model))).rows


def make_probes(model: Definition, plan: Plan, most: int | None = None, *, few: bool = False) -> Probes:
    """The same probes every time. The plan has every output.

    Past `most`, the rows near to the cuts are the first to go. Where there can be only a `few`, the rows
    that belong to no one test are cut down first.
    """
    search = _ProbeSearch(model, plan)
    room = search.affordable() if most is None else most
    cuts, seeds, beside = search.at_tests(room)
    mixed, extreme, bands = search.mixed(), search.extreme(), at_bands(search)
    tiers = [bands, mixed + extreme, cuts, seeds, at_decisions(search), beside]
    if few:
        tiers[1] = mixed[:: 1 + len(mixed) * _FEW_MIXED_SHARE // room]
        tiers.insert(-1, extreme)
    if isinstance(model.last, Sum):  # Its first seeds reach the most leaves.
        tiers[2:4] = [seeds[: room // 2], cuts, seeds[room // 2 :]]
    rows: list[Row] = []
    places: list[Place] = []
    for tier in tiers:
        sizes = np.array([len(group.codes) for group in tier], dtype=np.intp)
        order = search.random.permutation(len(tier))
        for at in sorted(order[np.cumsum(sizes[order]) <= room - len(rows)].tolist()):
            made = search.rows_of(tier[at])
            rows += made
            places += [tier[at].place] * len(made)
    possible = sum(len(group.codes) for tier in tiers for group in tier) * search.survey.tree_step
    return Probes(rows, places, possible if possible > room else len(rows))


class _ProbeSearch(Candidates):
    def affordable(self) -> int:
        schema = self.model.schema
        steps = 1 + len(schema.inputs) // 8 + len(schema.target.classes) // 2
        for part in self.model.parts():
            steps += (
                (len(part.rules) + len(schema.target.classes)) // 2
                if isinstance(part, Ruleset)
                else 2 * self.depth
            )
        width = len(schema.inputs) + len(schema.target.classes) + 1
        allowed = _AFFORDABLE_STEPS * (_SUM_ALLOWANCE if isinstance(self.model.last, Sum) else 1)
        return max(_FEWEST_PROBES, min(allowed // steps, _MOST_CELLS // width))

    def _affordable_incomplete(self, wanted: int) -> int:
        """A row with missing values can go to every leaf."""
        if isinstance(self.model.last, Sum):
            return wanted
        return max(wanted // 10, min(wanted, _AFFORDABLE_STEPS // (12 * self.survey.seed_count)))

    def at_tests(self, room: int) -> tuple[list[ProbeGroup], list[ProbeGroup], list[ProbeGroup]]:
        """Rows on both sides of each cut, rows for each leaf and rule, and rows near to the cuts.
        No more cuts are searched than there is `room` to try."""
        cuts, beside = list[ProbeGroup](), list[ProbeGroup]()
        derived_cuts, derived_tests = list[ProbeGroup](), list[ProbeGroup]()
        sites = self.survey.sites
        every_cut = [(number, edge) for number, site in enumerate(sites) for edge in site.edges]
        seeds, bases = self._search(self._to_search(every_cut, room))
        for number, edge in every_cut:
            site = sites[number]
            slot = self.slots[site.input]
            input = self.inputs[slot]
            base, tier = bases.get((number, edge)), cuts
            if base is None:
                base, tier = seeds[:, site.seeds[0]], beside
            if slot in self.derived:
                derived_cuts += [ProbeGroup(base, slot, (edge,), site.place)] * (tier is cuts)
                derived_tests += derived_cuts[-1:] * (tier is cuts and edge == site.edges[0])
                continue
            tier.append(ProbeGroup(base, slot, (edge, beyond(input, edge)), site.place))
            near = neighbours(input, edge)
            if edge == site.edges[0]:
                near.append(math.nan)
                if input.kind.has_levels:
                    near += self.random.permutation(input.code_count)[:_LEVELS_PER_SITE].tolist()
            beside.append(ProbeGroup(base, slot, tuple(near), site.place))
        for site in sites:
            if not site.edges:
                slot = self.slots[site.input]
                group = ProbeGroup(seeds[:, site.seeds[0]], slot, (math.nan, 0.0), site.place)
                (derived_tests if slot in self.derived else cuts).append(group)
        sides, near_sides = at_derived_cuts(self, derived_cuts)
        cuts += [*sides, *without_a_value(self, derived_tests)]
        if isinstance(self.model.last, Sum):
            seeds = covering_leaves(self, seeds)
        return cuts, [ProbeGroup(row) for row in seeds.T], beside + near_sides

    def _to_search(self, cuts: list[tuple[int, float]], room: int) -> list[tuple[int, float]]:
        """The decision's cuts come first, and then one of each edge, since many trees share theirs."""
        room //= _SUM_ALLOWANCE if isinstance(self.model.last, Sum) else 1
        if len(cuts) <= room:
            return cuts
        sites, shuffled = self.survey.sites, [cuts[at] for at in self.random.permutation(len(cuts))]
        distinct = {(sites[number].input, edge): (number, edge) for number, edge in shuffled}
        deciding = (cut for cut in cuts if sites[cut[0]].decides)
        return sorted(islice(dict.fromkeys((*deciding, *distinct.values(), *shuffled)), room))

    def _search(self, open_cuts: list[tuple[int, float]]) -> tuple[Floats, dict[tuple[int, float], Floats]]:
        """A row for each seed, if possible one that it decides; and for these edges of sites, if possible
        a row whose answer depends on that edge."""
        sites, seed_count = self.survey.sites, self.survey.seed_count
        known = {reason: at for at, reason in enumerate(self.scorer.plan.reasons)}
        wanted = np.array([known.get(reason or "", -1) for reason in self.survey.reasons], dtype=np.intp)
        seeds, unreached = self.seeded(1, [range(seed_count)]), np.flatnonzero(wanted >= 0)
        bases = {cut: seeds[:, sites[cut[0]].seeds[0]].copy() for cut in open_cuts}
        room, merits = self.round_rows, dict[tuple[int, float], float]()
        has_rules = any(isinstance(part, Ruleset) for part in self.model.parts())
        for tries in _SEARCH_ROUNDS:
            if not open_cuts and not len(unreached):
                break
            copies = max(1, min(tries, room // max(1, seed_count)))
            needed = [
                *(sites[number].seeds for number, _ in open_cuts),
                *map(range, unreached, unreached + 1),
            ]
            block = self.seeded(copies, needed, incomplete=has_rules and tries > _SEARCH_ROUNDS[1])
            if len(unreached):
                candidates = unreached[:, None] * copies + np.arange(copies)
                reasons = self.score(block[:, candidates.ravel()]).reasons
                assert reasons is not None
                reached = reasons.reshape(candidates.shape) == wanted[unreached, None]
                seeds[:, unreached] = block[:, candidates[np.arange(len(unreached)), reached.argmax(axis=1)]]
                unreached = unreached[~reached.any(axis=1)]
            if open_cuts:
                tries = max(1, min(tries, room // len(open_cuts)))
                open_cuts = self._settle(open_cuts, block, copies, tries, bases, merits)
        return seeds, bases

    def _settle(
        self,
        cuts: list[tuple[int, float]],
        block: Floats,
        copies: int,
        tries: int,
        bases: dict[tuple[int, float], Floats],
        merits: dict[tuple[int, float], float],
    ) -> list[tuple[int, float]]:
        """Note better base rows for some cuts, and return those that still change no class."""
        sites = [self.survey.sites[number] for number, _ in cuts]
        starts, sizes = np.array([(site.seeds.start, len(site.seeds)) for site in sites]).T * copies
        picks = starts[:, None] + (self.random.random((len(cuts), tries)) * sizes[:, None]).astype(np.intp)
        slots = [self.slots[site.input] for site in sites]
        edges = [edge for _, edge in cuts]
        rows, sides = block[:, picks.ravel()], []
        row_slots, exact = np.repeat(slots, tries), np.zeros(rows.shape[1])
        for codes in (
            edges,
            [beyond(self.inputs[slot], edge) for slot, edge in zip(slots, edges, strict=True)],
        ):
            rows[row_slots, np.arange(rows.shape[1])] = np.repeat(codes, tries)
            steered = rows.copy() if self.derived else rows
            for slot in self.derived.keys() & slots:
                own = steered[:, row_slots == slot] = self.steered(rows[:, row_slots == slot], slot)
                exact[row_slots == slot] += self.derived[slot].values(own) == own[slot]
            sides.append(self.score(steered))
        low, high = sides
        decisive, telling = low.answers != high.answers, np.zeros(len(exact), np.bool_)
        if low.probabilities is not None:
            telling = (low.probabilities != high.probabilities).any(axis=1)
        if low.decisions is not None:
            decides = np.repeat([site.decides for site in sites], tries)
            decisive = np.where(decides, low.decisions != high.decisions, decisive)
            telling = np.where(decides, low.decision_reasons != high.decision_reasons, telling)
        # Only a derived input that is exactly at its cut tells < from <=.
        merit = (6 * decisive + 3 * telling + exact * (decisive | telling)).reshape(picks.shape)
        is_derived = np.isin(row_slots, list(self.derived))
        decisive = (decisive & (~is_derived | (exact > 0))).reshape(picks.shape)
        best = picks[np.arange(len(cuts)), merit.argmax(axis=1)]
        for at, cut in enumerate(cuts):
            if merit[at].max() > merits.get(cut, 0):
                bases[cut], merits[cut] = block[:, best[at]].copy(), merit[at].max()
        return [cuts[at] for at in np.flatnonzero(~decisive.any(axis=1))]

    def mixed(self) -> list[ProbeGroup]:
        """Rows that belong to no one test: several missing values, rules in conflict, tied votes."""
        incomplete = self.ordinary(self._affordable_incomplete(_RANDOM_ROWS))
        incomplete[self.random.random(incomplete.shape) < np.linspace(0, 1, incomplete.shape[1]) ** 2] = (
            np.nan
        )
        rows = [*incomplete.T, *self._conflicts().T, *self._ties().T]
        return [ProbeGroup(row) for row in rows]

    def extreme(self) -> list[ProbeGroup]:
        """Each input's far values, and four spellings of an unseen category."""
        groups = []
        for slot, input in enumerate(self.inputs):
            if slot in self.derived:
                continue
            groups.append(ProbeGroup(self.ordinary(1)[:, 0], slot, tuple(extremes(input))))
            if input.kind is Kind.CATEGORY:
                groups.append(ProbeGroup(self.ordinary(1)[:, 0], slot, (len(input.levels),) * 4))
        return groups

    def _conflicts(self) -> Floats:
        """Rows on which two rules for different classes fire, if possible with equal votes."""
        rulesets = [part for part in self.model.parts() if isinstance(part, Ruleset) and part.rules]
        found: list[Box] = []
        schema = self.model.schema
        for ruleset in rulesets:
            rules = sorted(ruleset.rules, key=lambda rule: rule.vote)
            firsts = self.random.integers(len(rules), size=8 * _CONFLICTS // len(rulesets))
            seconds = (firsts + self.random.geometric(0.2, len(firsts))) % len(rules)
            pairs = ((rules[a], rules[b]) for a, b in dict.fromkeys(zip(firsts, seconds, strict=True)))
            ways = (
                [ways_to_fire(rule, schema) for rule in pair]
                for pair in pairs
                if pair[0].answer != pair[1].answer
            )
            shared = (overlap(one[0], other[0]) for one, other in ways if one and other)
            found += islice(filter(None, shared), max(1, _CONFLICTS // len(rulesets)))
        block = self.ordinary(len(found))
        for row, box in enumerate(found):
            if row % 2:
                block[:, row] = np.nan  # With all else missing, no other rule fires.
            for input, values in box.items():
                block[self.slots[input], row] = self.pools[self.slots[input]].within(values, 1)[0]
        for slot in self.derived:
            block = self.steered(block, slot)
        return block

    def _ties(self) -> Floats:
        """Of many random rows, those that are tied, or nearest to it."""
        block = self.ordinary(min(20_000, self.round_rows, 200 * self.survey.seed_count))
        block[self.random.random(block.shape) < np.linspace(-0.2, 0.2, block.shape[1])] = np.nan
        probabilities = self.score(block).probabilities
        if probabilities is None or probabilities.shape[1] < 2:
            return block[:, :0]
        second, first = np.sort(probabilities, axis=1)[:, -2:].T
        return block[:, np.argsort(first - second, kind="stable")[: self._affordable_incomplete(_TIES)]]
