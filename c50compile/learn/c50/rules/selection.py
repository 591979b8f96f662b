"""Choosing the rules whose bits, with those of their mistakes, are fewest."""

import math
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.kernels import lean_kernel, trailing_zeros
from c50compile.learn.bitsets import Words
from c50compile.learn.c50.rules.ballot import Ballot, in_parts, open_ballot, recount, toggle
from c50compile.learn.c50.rules.branches import Branches
from c50compile.learn.c50.rules.candidates import Candidates
from c50compile.learn.c50.rules.coverage import match_all
from c50compile.learn.c50.rules.dropping import THEORY_DISCOUNT, Trial
from c50compile.learn.nodes import NONE
from c50compile.learn.ranking import Ints

Flags = NDArray[np.bool_]

_SLIGHT = 1e-3  # Errors that differ by less count as equal.
_DEFAULTS_TRIED = 3
_ADDING, _REMOVING = 1, 2


class Selection:
    def __init__(self, candidates: Candidates, branches: Branches, trial: Trial, error_rate: float) -> None:
        self._candidates, self._trial = candidates, trial
        self.ballot, self.group_of = open_ballot(candidates, branches, trial)
        right_bits = -math.log2(1 - error_rate)
        wrong_bits = math.log2(max(1, len(trial.losses) - 1)) - math.log2(error_rate)
        self._prices = (len(trial.labels) * right_bits, wrong_bits - right_bits)

    @property
    def selected(self) -> Flags:
        return np.array(self.ballot.rules["selected"])

    def uncovered(self) -> Floats:
        """By class, the weight that no selected rule covers."""
        groups, class_count = self.ballot.groups, len(self._trial.losses)
        weights = groups["weight"] * (groups["winner"] == class_count)
        return np.bincount(groups["label"], weights, class_count).astype(np.float64)

    def search(self, min_cases: float) -> None:
        """Cover each class with its most confident rules, and then make single changes while they pay."""
        candidates, start = self._candidates, np.zeros(len(self._candidates), np.bool_)
        order = candidates.by_class_and_vote
        order = order[candidates.statistics["correct"][order] >= min_cases]
        unmarked = np.tile(self.ballot.coverage.everyone, (len(self._trial.losses), 1))
        missed, mistaken = self._trial.class_weights.copy(), np.zeros(len(unmarked))
        for part in in_parts(order, len(self.ballot.groups)):
            _cover_classes(self.ballot, part, min_cases + 1e-4, unmarked, missed, mistaken, start)
        recount(self.ballot, start)
        self._descend(len(candidates))

    def shrink(self, limit: int) -> int:
        """Search again for the best selection of at most `limit` rules, and return its default class.

        So few rules should not be spent on what the default gets right, so here it decides what they leave.
        """
        trial, unlimited = self._trial, self.selected
        best, best_default, least = unlimited, 0, math.inf
        for default in np.argsort(trial.losses @ trial.class_weights, kind="stable")[:_DEFAULTS_TRIED]:
            for start in (unlimited, np.zeros_like(unlimited)):
                tried = set()
                while default not in tried:
                    tried.add(default)
                    self.ballot.losses[:, -1] = trial.losses[default]
                    recount(self.ballot, start)
                    if (score := self._search_within(limit)) < least:
                        best, best_default, least = self.selected, int(default), score
                    start, default = self.selected, np.argmin(trial.losses @ self.uncovered())
        self.ballot.losses[:, -1] = trial.losses[best_default]
        recount(self.ballot, best)
        return best_default

    def _search_within(self, limit: int) -> float:
        for _ in range(np.count_nonzero(self.selected) - limit):
            toggle(self.ballot, self._best_move(_REMOVING)[0])
        score, before = self._descend(limit), math.inf
        while score < before:
            before = score
            for rule in np.flatnonzero(self.selected).tolist():
                toggle(self.ballot, rule)
                other, swapped, _ = self._best_move(_ADDING)
                toggle(self.ballot, other if swapped < score else rule)
                score = min(score, swapped)
            score = self._descend(limit)
        return score

    def _best_move(self, kinds: int, frozen: int = NONE) -> tuple[int, float, float]:
        return _best_move(self.ballot, self._candidates.bits, *self._prices, kinds, frozen)

    def _descend(self, limit: int) -> float:
        rule, count, selected = NONE, int(np.count_nonzero(self.selected)), self.ballot.rules["selected"]
        while True:
            may_add = count < limit and self.ballot.error[0] >= _SLIGHT
            rule, score, now = self._best_move(_REMOVING + _ADDING * bool(may_add), rule)
            if rule == NONE or score > now or (score == now and not selected[rule]):
                return now
            count += -1 if selected[rule] else 1
            toggle(self.ballot, rule)

    def by_class_and_vote(self) -> list[int]:
        """Equal votes fall as in C5.0, which sorts by exchanges in the list of all candidates."""
        ranks = list(zip(self._candidates.labels.tolist(), (-self._candidates.votes).tolist(), strict=True))
        equals = defaultdict(list)
        for rule in np.flatnonzero(self.selected).tolist():
            equals[ranks[rule]].append(rule)
        occupants, places, order = list(range(len(ranks))), list(range(len(ranks))), list[int]()
        for _, rules in sorted(equals.items()):
            while rules:
                rule, displaced = min(rules, key=places.__getitem__), occupants[len(order)]
                rules.remove(rule)
                occupants[places[rule]], places[displaced] = displaced, places[rule]
                order.append(rule)
        return order

    def by_utility(self) -> list[int]:
        """The rule that would be missed least comes last, and so on among the rest."""
        selected, bits, order = self.selected, self._candidates.bits.tolist(), []
        left = np.flatnonzero(selected).tolist()
        while left:
            least, least_change = left[0], math.inf
            for rule, change in zip(left, self.ballot.rules["change"][left].tolist(), strict=True):
                if change < least_change - _SLIGHT or (
                    change < least_change + _SLIGHT and bits[rule] > bits[least]
                ):
                    least, least_change = rule, change
            toggle(self.ballot, least)
            left.remove(least)
            order.append(least)
        recount(self.ballot, selected)
        return order[::-1]


@lean_kernel
def _cover_classes(
    ballot: Ballot,
    order: Ints,
    least_gain: float,
    unmarked: Words,
    missed: Floats,
    mistaken: Floats,
    selected: Flags,
) -> None:
    """By class, `unmarked` are the groups that none of its rules covers yet."""
    matches = ballot.matches
    for rule in order:
        label = ballot.rules[rule].label
        if missed[label] <= mistaken[label]:
            continue
        match_all(ballot.coverage, rule, matches)
        right = wrong = 0.0
        for word in range(len(matches)):
            bits = matches[word] & unmarked[label, word]
            while bits:
                group = ballot.groups[64 * word + trailing_zeros(bits)]
                bits &= bits - 1
                right += group.weight * (group.label == label)
                wrong += group.weight * (group.label != label)
        if right - wrong > least_gain:
            selected[rule] = True
            missed[label] -= right
            mistaken[label] += wrong
            for word in range(len(matches)):
                unmarked[label, word] &= ~matches[word]


@lean_kernel
def _best_move(
    ballot: Ballot, bits: Floats, base: float, error_price: float, kinds: int, frozen: int
) -> tuple[int, float, float]:
    """The rule to add or remove, the score after that, and the score now, in whole hundredths of a bit.

    Among equals a removal beats an addition, a later removal an earlier, and an earlier addition a later.
    """
    rules, count, total = ballot.rules, 0, 0.0
    for at in range(len(rules)):
        count += rules[at].selected
        total += bits[at] if rules[at].selected else 0.0
    total -= math.lgamma(count + 1.0) / math.log(2.0)  # Their order says nothing.
    fewer, more = total + math.log2(max(count, 1)), total - math.log2(count + 1)
    best, least = NONE, np.inf
    for at in range(len(rules)):
        is_in = rules[at].selected
        theory = THEORY_DISCOUNT * max(0.0, fewer - bits[at] if is_in else more + bits[at])
        score = np.rint(100 * (theory + base + error_price * (ballot.error[0] + rules[at].change)))
        if (score < least or (score == least and is_in)) and at != frozen and kinds & (_ADDING + is_in):
            best, least = at, score
    return (
        best,
        least,
        np.rint(100 * (THEORY_DISCOUNT * max(0.0, total) + base + error_price * ballot.error[0])),
    )
