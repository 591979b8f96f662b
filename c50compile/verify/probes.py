"""Probe rows: made from the model, so that a fault anywhere in it changes some answer.

Putting a row on each side of a cut is not enough, since the two may well get the same class. So the fast
scorer searches for a row where the cut matters. It only steers: the right answers come from the reference.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.model import Definition, Rule, Ruleset
from c50compile.ir.schema import Input, Kind, Row, Value
from c50compile.ir.trees import Split
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Plan
from c50compile.regions.boxes import Box, domain, overlap
from c50compile.scoring.scorer import Scorer, Scores
from c50compile.verify.codes import CodePool, beyond, extremes, neighbours
from c50compile.verify.sites import survey, ways_to_fire

_SEARCH_ROUNDS = (4, 16, 64, 256, 1024)  # Candidates for each cut that has not been seen to matter yet.
_SEARCH_CELLS = 2**22  # Of one round's rows.
_SEARCH_STEPS = 2**26  # And of their paths through all the trees.
_RANDOM_ROWS = 120
_CONFLICTS = 300
_TIES = 60
_LEVELS_PER_SITE = 24
_FEW_MIXED_SHARE = 8  # Of a few probes, one in so many belongs to no one test.

# The reference evaluator's steps (two rules, or a level of a tree) that the probes may take by default.
_AFFORDABLE_STEPS = 6_000_000
_MOST_CELLS = 8_000_000  # Of the probes and their probabilities.
_FEWEST_PROBES = 1_500

Place = Split | Rule | None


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
    mixed, extreme = search.mixed(), search.extreme()
    tiers = [mixed + extreme, cuts, seeds, beside]
    if few:
        tiers = [mixed[:: 1 + len(mixed) * _FEW_MIXED_SHARE // room], cuts, seeds, extreme, beside]
    rows: list[Row] = []
    places: list[Place] = []
    for tier in tiers:
        sizes = np.array([len(group.codes) for group in tier], dtype=np.intp)
        order = search.random.permutation(len(tier))
        for at in sorted(order[np.cumsum(sizes[order]) <= room - len(rows)].tolist()):
            made = search.rows_of(tier[at])
            rows += made
            places += [tier[at].place] * len(made)
    possible = sum(len(group.codes) for tier in tiers for group in tier)
    return Probes(rows, places, possible if possible > room else len(rows))


@dataclass(frozen=True)
class _Group:
    """One base row, with each of some codes in turn at one input. A slot of None leaves the base as it is."""

    base: Floats
    slot: int | None = None
    codes: tuple[float, ...] = (0.0,)
    place: Place = None


class _ProbeSearch:
    """A *block* holds candidate rows as codes, indexed [slot, row]. Each tested input has a slot."""

    def __init__(self, model: Definition, plan: Plan) -> None:
        self.model, self.random, self.survey = model, np.random.default_rng(0), survey(model)
        self.scorer = Scorer(plan)
        edges: dict[int, set[float]] = {}
        for site in self.survey.sites:
            edges.setdefault(site.input, set()).update(site.edges)
        self.slots = {input: slot for slot, input in enumerate(edges)}
        self.inputs = [model.schema.inputs[input] for input in edges]
        self.pools = [CodePool(model.schema.inputs[input], edges[input], self.random) for input in edges]
        self._filler = [input.decode(0.0) for input in model.schema.inputs]
        self._domains = [domain(input) for input in self.inputs]
        self._spelling_turn = 0
        self._depth = sum(len(seeds) for seeds, _, _ in self.survey.demands) // max(1, self.survey.seed_count)
        self._round_rows = min(
            _SEARCH_CELLS // (len(self.slots) + len(model.schema.target.classes) + 1),
            _SEARCH_STEPS // (1 + self._depth * sum(1 for _ in model.parts())),
        )

    def affordable(self) -> int:
        schema = self.model.schema
        steps = 1 + len(schema.inputs) // 8 + len(schema.target.classes) // 2
        for part in self.model.parts():
            steps += (
                (len(part.rules) + len(schema.target.classes)) // 2
                if isinstance(part, Ruleset)
                else 2 * self._depth
            )
        width = len(schema.inputs) + len(schema.target.classes) + 1
        return max(_FEWEST_PROBES, min(_AFFORDABLE_STEPS // steps, _MOST_CELLS // width))

    def _affordable_incomplete(self, wanted: int) -> int:
        """A row with missing values can go to every leaf."""
        return max(wanted // 10, min(wanted, _AFFORDABLE_STEPS // (12 * self.survey.seed_count)))

    def at_tests(self, room: int) -> tuple[list[_Group], list[_Group], list[_Group]]:
        """Rows on both sides of each cut, rows for each leaf and rule, and rows near to the cuts.
        No more cuts are searched than there is `room` to try."""
        cuts, beside = list[_Group](), list[_Group]()
        sites = self.survey.sites
        every_cut = [(number, edge) for number, site in enumerate(sites) for edge in site.edges]
        searched = every_cut
        if len(every_cut) > room:
            searched = [every_cut[at] for at in np.sort(self.random.permutation(len(every_cut))[:room])]
        seeds, bases = self._search(searched)
        for number, edge in every_cut:
            site = sites[number]
            slot = self.slots[site.input]
            input = self.inputs[slot]
            base, tier = bases.get((number, edge)), cuts
            if base is None:
                base, tier = seeds[:, site.seeds[0]], beside
            tier.append(_Group(base, slot, (edge, beyond(input, edge)), site.place))
            near = neighbours(input, edge)
            if edge == site.edges[0]:
                near.append(math.nan)
                if input.kind.has_levels:
                    near += self.random.permutation(input.code_count)[:_LEVELS_PER_SITE].tolist()
            beside.append(_Group(base, slot, tuple(near), site.place))
        for site in sites:
            if not site.edges:
                slot = self.slots[site.input]
                cuts.append(_Group(seeds[:, site.seeds[0]], slot, (math.nan, 0.0), site.place))
        return cuts, [_Group(row) for row in seeds.T], beside

    def rows_of(self, group: _Group) -> list[Row]:
        row = list(self._filler)
        for (position, slot), code in zip(self.slots.items(), group.base.tolist(), strict=True):
            row[position] = self._value(self.inputs[slot], code)
        if group.slot is None:
            return [tuple(row)]
        input, rows = self.inputs[group.slot], []
        position = self.model.schema.positions[input.name]
        for code in group.codes:
            if self._domains[group.slot].has(code):
                row[position] = self._value(input, float(code))
                rows.append(tuple(row))
        return rows

    def _value(self, input: Input, code: float) -> Value | None:
        """Missing values and unseen categories take turns at their several spellings."""
        value = input.decode(code)
        if value is None:
            self._spelling_turn += 1
            other = math.nan if input.kind.is_floating else "" if input.is_text else None
            return other if self._spelling_turn % 3 == 0 else None
        if input.is_text and input.levels and code == len(input.levels):
            self._spelling_turn += 1
            level = str(input.levels[self._spelling_turn // 4 % len(input.levels)])
            near = (level.swapcase(), level + " ", level[:-1], level.replace("a", "á"))[
                self._spelling_turn % 4
            ]
            return near if near and near not in input.positions else value
        return value

    def _ordinary(self, count: int) -> Floats:
        return np.array([pool.ordinary(count) for pool in self.pools]).reshape(len(self.pools), count)

    def _score(self, block: Floats) -> Scores:
        return self.scorer.score_columns(
            [block[self.slots[input]] for input in self.scorer.tested], block.shape[1]
        )

    def _seeded(self, copies: int, wanted: Sequence[range], incomplete: bool = False) -> Floats:
        """`copies` rows for each seed, side by side, of which only the `wanted` seeds' are sure to reach it.
        Missing values keep other rules from drowning a seed's own."""
        block = self._ordinary(self.survey.seed_count * copies)
        if incomplete:
            block[self.random.random(block.shape) < self.random.uniform(-1, 1, block.shape[1])] = np.nan
        is_wanted = np.zeros(self.survey.seed_count, np.bool_)
        for seeds in wanted:
            is_wanted[seeds.start : seeds.stop] = True
        wanted_before = [0, *is_wanted.cumsum().tolist()]
        for seeds, input, values in self.survey.demands:
            if wanted_before[seeds.stop] > wanted_before[seeds.start]:
                slot, rows = self.slots[input], slice(seeds.start * copies, seeds.stop * copies)
                block[slot, rows] = self.pools[slot].within(values, len(seeds) * copies)
        return block

    def _search(self, open_cuts: list[tuple[int, float]]) -> tuple[Floats, dict[tuple[int, float], Floats]]:
        """A row for each seed, if possible one that it decides; and for these edges of sites, if possible
        a row whose answer depends on that edge."""
        sites, seed_count = self.survey.sites, self.survey.seed_count
        known = {reason: at for at, reason in enumerate(self.scorer.plan.reasons)}
        wanted = np.array([known.get(reason or "", -1) for reason in self.survey.reasons], dtype=np.intp)
        seeds, unreached = self._seeded(1, [range(seed_count)]), np.flatnonzero(wanted >= 0)
        bases = {cut: seeds[:, sites[cut[0]].seeds[0]].copy() for cut in open_cuts}
        room = self._round_rows
        has_rules = any(isinstance(part, Ruleset) for part in self.model.parts())
        for tries in _SEARCH_ROUNDS:
            if not open_cuts and not len(unreached):
                break
            copies = max(1, min(tries, room // max(1, seed_count)))
            needed = [
                *(sites[number].seeds for number, _ in open_cuts),
                *map(range, unreached, unreached + 1),
            ]
            block = self._seeded(copies, needed, incomplete=has_rules and tries > _SEARCH_ROUNDS[1])
            if len(unreached):
                candidates = unreached[:, None] * copies + np.arange(copies)
                reasons = self._score(block[:, candidates.ravel()]).reasons
                assert reasons is not None
                reached = reasons.reshape(candidates.shape) == wanted[unreached, None]
                seeds[:, unreached] = block[:, candidates[np.arange(len(unreached)), reached.argmax(axis=1)]]
                unreached = unreached[~reached.any(axis=1)]
            if open_cuts:
                tries = max(1, min(tries, room // len(open_cuts)))
                open_cuts = self._settle(open_cuts, block, copies, tries, bases)
        return seeds, bases

    def _settle(
        self,
        cuts: list[tuple[int, float]],
        block: Floats,
        copies: int,
        tries: int,
        bases: dict[tuple[int, float], Floats],
    ) -> list[tuple[int, float]]:
        """Note better base rows for some cuts, and return those that still change no class."""
        sites = [self.survey.sites[number] for number, _ in cuts]
        starts, sizes = np.array([(site.seeds.start, len(site.seeds)) for site in sites]).T * copies
        picks = starts[:, None] + (self.random.random((len(cuts), tries)) * sizes[:, None]).astype(np.intp)
        slots = [self.slots[site.input] for site in sites]
        edges = [edge for _, edge in cuts]
        rows, sides = block[:, picks.ravel()], []
        for codes in (
            edges,
            [beyond(self.inputs[slot], edge) for slot, edge in zip(slots, edges, strict=True)],
        ):
            rows[np.repeat(slots, tries), np.arange(rows.shape[1])] = np.repeat(codes, tries)
            sides.append(self._score(rows))
        low, high = sides
        decisive = (low.answers != high.answers).reshape(picks.shape)
        merit = 2 * decisive
        if low.probabilities is not None:
            merit += (low.probabilities != high.probabilities).any(axis=1).reshape(picks.shape)
        best = picks[np.arange(len(cuts)), merit.argmax(axis=1)]
        for at in np.flatnonzero(merit.any(axis=1)):
            bases[cuts[at]] = block[:, best[at]].copy()
        return [cuts[at] for at in np.flatnonzero(~decisive.any(axis=1))]

    def mixed(self) -> list[_Group]:
        """Rows that belong to no one test: several missing values, rules in conflict, tied votes."""
        incomplete = self._ordinary(self._affordable_incomplete(_RANDOM_ROWS))
        incomplete[self.random.random(incomplete.shape) < np.linspace(0, 1, incomplete.shape[1]) ** 2] = (
            np.nan
        )
        rows = [*incomplete.T, *self._conflicts().T, *self._ties().T]
        return [_Group(row) for row in rows]

    def extreme(self) -> list[_Group]:
        """Each input's far values, and four spellings of an unseen category."""
        groups = []
        for slot, input in enumerate(self.inputs):
            groups.append(_Group(self._ordinary(1)[:, 0], slot, tuple(extremes(input))))
            if input.kind is Kind.CATEGORY:
                groups.append(_Group(self._ordinary(1)[:, 0], slot, (len(input.levels),) * 4))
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
        block = self._ordinary(len(found))
        for row, box in enumerate(found):
            if row % 2:
                block[:, row] = np.nan  # With all else missing, no other rule fires.
            for input, values in box.items():
                block[self.slots[input], row] = self.pools[self.slots[input]].within(values, 1)[0]
        return block

    def _ties(self) -> Floats:
        """Of many random rows, those that are tied, or nearest to it."""
        block = self._ordinary(min(20_000, self._round_rows, 200 * self.survey.seed_count))
        block[self.random.random(block.shape) < np.linspace(-0.2, 0.2, block.shape[1])] = np.nan
        probabilities = self._score(block).probabilities
        if probabilities is None or probabilities.shape[1] < 2:
            return block[:, :0]
        second, first = np.sort(probabilities, axis=1)[:, -2:].T
        return block[:, np.argsort(first - second, kind="stable")[: self._affordable_incomplete(_TIES)]]
