"""Choosing the rules whose bits, with those of their mistakes, are fewest."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.conditions import atoms
from c50compile.ir.floats import rounded
from c50compile.ir.model import Rule, Ruleset
from c50compile.ir.trees import Leaf
from c50compile.learn.arrays import NONE, Codes, Ints, Mask, Records, Weights
from c50compile.learn.counting.ranking import Ranked
from c50compile.learn.rules.bitsets import Words, unpacked
from c50compile.learn.rules.candidates import Report, unreported
from c50compile.learn.rules.covers import Covers
from c50compile.learn.rules.dropping import THEORY_DISCOUNT
from c50compile.learn.rules.layout import along_curve
from c50compile.learn.rules.voting import RULE, RULES_PER_BLOCK, VoteCount, by_class_and_vote, recount, toggle
from c50compile.support.kernels import lean_kernel, subkernel, trailing_zeros

_SLIGHT = 1e-3  # Errors that differ by less count as equal.
_DEFAULTS_TRIED = 3
_MOVES_PER_REPORT = 64
_ADDING, _REMOVING = 1, 2
_PLAIN_ERROR_RATE = 0.1  # Where rules cost no bits, any price of a mistake will do.

# A summary of a block of rules. The search for the best move skips a block whose best cannot win.
_BLOCK = np.dtype(
    [
        ("count", np.int64),  # Of the selected rules,
        ("bits", np.float64),  # and their bits.
        ("adding", np.float64),  # The least that a rule's own bits and errors would add to the score.
        ("removing", np.float64),
    ]
)


class Pool(NamedTuple):
    """The rules to choose from."""

    labels: Ints
    votes: Ints
    bits: Floats
    covers: Covers


def best_few(
    data: Ranked, weights: Weights, rules: Sequence[Rule], rows: Sequence[Codes], limit: int
) -> Ruleset:
    """At most `limit` of any voting rules, chosen by their errors alone, and the default that suits them.

    `rows` are those that each rule covers.
    """
    answers, votes = np.array([(rule.answer, rule.vote) for rule in rules], np.int64).T
    tested = [data.schema.positions[atom.input] for rule in rules for atom in atoms(rule.condition)]
    order = along_curve(data.samples, np.array(tested, np.int64))
    places = np.argsort(order).astype(np.uint32)
    pool = Pool(answers, votes, np.zeros(len(rules)), Covers.of_rows(np.sort(places[own]) for own in rows))
    labels, losses = data.samples.labels[order], 1 - np.eye(data.class_count)
    selection = Selection(pool, labels, weights[order], losses, _PLAIN_ERROR_RATE)
    selection.search(np.ones(len(rules), np.bool_), 0.0)
    default = Leaf(selection.shrink(limit), tuple(map(rounded, selection.uncovered().tolist())))
    return Ruleset(tuple(compress(rules, selection.selected)), default)


class Selection:
    def __init__(
        self, pool: Pool, labels: Codes, weights: Weights, losses: Floats, error_rate: float
    ) -> None:
        """`labels` and `weights` are the rows', and `losses` is [predicted, true]."""
        rules = np.zeros(len(pool.labels), RULE)
        rules["label"], rules["vote"] = pool.labels, pool.votes
        self.voting = VoteCount.of(rules, pool.covers, labels, weights, losses)
        self._pool, self._losses = pool, losses
        self._class_weights = np.bincount(labels, weights, len(losses)).astype(np.float64)
        self._blocks = np.zeros(len(self.voting.is_stale), _BLOCK)
        right_bits = -math.log2(1 - error_rate)
        wrong_bits = math.log2(max(1, len(losses) - 1)) - math.log2(error_rate)
        self._prices = (len(labels) * right_bits, wrong_bits - right_bits)

    @property
    def selected(self) -> Mask:
        return np.array(self.voting.rules["selected"])

    def uncovered(self) -> Floats:
        """By class, the weight that no selected rule covers."""
        voting = self.voting
        covered = np.zeros(len(voting.by_word.starts), np.int64)
        _unite(voting.by_rule, np.flatnonzero(self.selected), covered)
        is_left = unpacked(~covered, len(voting.labels))
        return np.bincount(voting.labels[is_left], voting.weights[is_left], len(self._losses)).astype(float)

    def search(self, may_start: Mask, min_cases: float, report: Report = unreported) -> None:
        """Cover each class with its most confident rules, and then make single changes while they pay."""
        voting, order, start = self.voting, by_class_and_vote(self.voting.rules), np.zeros_like(may_start)
        marked = np.zeros((len(self._losses), len(voting.by_word.starts)), np.int64)
        missed, mistaken = self._class_weights.copy(), np.zeros(len(marked))
        for part in voting.by_rule.in_parts(order[may_start[order]]):
            _cover_classes(voting, part, min_cases + 1e-4, marked, missed, mistaken, start)
        recount(voting, start)
        self._descend(len(start), report)

    def shrink(self, limit: int) -> int:
        """Search again for the best selection of at most `limit` rules, and return its default class.

        So few rules should not be spent on what the default gets right, so here it decides what they leave.
        """
        losses, unlimited = self._losses, self.selected
        best, best_default, least = unlimited, 0, math.inf
        for default in np.argsort(losses @ self._class_weights, kind="stable")[:_DEFAULTS_TRIED]:
            for start in (unlimited, np.zeros_like(unlimited)):
                tried = set()
                while default not in tried:
                    tried.add(default)
                    self.voting.losses[:, -1] = losses[default]
                    recount(self.voting, start)
                    if (score := self._search_within(limit)) < least:
                        best, best_default, least = self.selected, int(default), score
                    start, default = self.selected, np.argmin(losses @ self.uncovered())
        self.voting.losses[:, -1] = losses[best_default]
        recount(self.voting, best)
        return best_default

    def _search_within(self, limit: int) -> float:
        for _ in range(np.count_nonzero(self.selected) - limit):
            toggle(self.voting, self._best_move(_REMOVING)[0])
        score, before = self._descend(limit), math.inf
        while score < before:
            before = score
            for rule in np.flatnonzero(self.selected).tolist():
                toggle(self.voting, rule)
                other, swapped, _ = self._best_move(_ADDING)
                toggle(self.voting, other if swapped < score else rule)
                score = min(score, swapped)
            score = self._descend(limit)
        return score

    def _best_move(self, kinds: int, frozen: int = NONE) -> tuple[int, float, float]:
        rules, is_stale, error = self.voting.rules, self.voting.is_stale, self.voting.error[0]
        return _best_move(rules, self._pool.bits, self._blocks, is_stale, error, *self._prices, kinds, frozen)

    def _descend(self, limit: int, report: Report = unreported) -> float:
        rule, count, selected = NONE, int(np.count_nonzero(self.selected)), self.voting.rules["selected"]
        moves = 0
        while True:
            may_add = count < limit and self.voting.error[0] >= _SLIGHT
            rule, score, now = self._best_move(_REMOVING + _ADDING * bool(may_add), rule)
            if rule == NONE or score > now or (score == now and not selected[rule]):
                return now
            count, moves = count + (-1 if selected[rule] else 1), moves + 1
            toggle(self.voting, rule)
            if moves % _MOVES_PER_REPORT == 0:
                report(moves / (moves + count + 1))  # A guess: there are about as many moves as rules.

    def by_class_and_vote(self) -> list[int]:
        """Equal votes fall as in C5.0, which sorts by exchanges in the list of all candidates."""
        ranks = list(zip(self._pool.labels.tolist(), (-self._pool.votes).tolist(), strict=True))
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
        selected, order = self.selected, []
        left = np.flatnonzero(selected)
        while len(left):
            order.append(_least_missed(self.voting.rules, self._pool.bits, left))
            toggle(self.voting, order[-1])
            left = left[left != order[-1]]
        recount(self.voting, selected)
        return order[::-1]


@lean_kernel
def _least_missed(rules: Records, bits: Floats, among: Ints) -> int:
    least, least_change = among[0], np.inf
    for at in among:
        change = rules[at].change
        if change < least_change - _SLIGHT or (change < least_change + _SLIGHT and bits[at] > bits[least]):
            least, least_change = at, change
    return int(least)


@lean_kernel
def _unite(covers: Covers, rules: Ints, covered: Words) -> None:
    for rule in rules:
        for entry in covers.entries[covers.starts[rule] : covers.ends[rule]]:
            covered[entry.at] |= entry.rows


@lean_kernel
def _cover_classes(
    voting: VoteCount, order: Ints, least_gain: float, marked: Words, missed: Floats, mistaken: Floats,
    selected: Mask,
) -> None:  # fmt: skip
    """By class, `marked` are the rows that its rules cover so far."""
    covers = voting.by_rule
    for place in range(len(order)):
        rule = order[place]
        label = voting.rules[rule].label
        if missed[label] <= mistaken[label]:
            continue
        right = wrong = 0.0
        for entry in covers.entries[covers.starts[rule] : covers.ends[rule]]:
            rows = entry.rows & ~marked[label, entry.at]
            while rows:
                row = np.uint64(64 * entry.at + trailing_zeros(rows))
                rows &= rows - 1
                right += voting.weights[row] * (voting.labels[row] == label)
                wrong += voting.weights[row] * (voting.labels[row] != label)
        if right - wrong > least_gain:
            selected[rule] = True
            missed[label] -= right
            mistaken[label] += wrong
            _unite(covers, order[place : place + 1], marked[label])


@lean_kernel
def _best_move(
    rules: Records, bits: Floats, blocks: Records, is_stale: Mask, error: float, base: float,
    error_price: float, kinds: int, frozen: int,
) -> tuple[int, float, float]:  # fmt: skip
    """The rule to add or remove, the score after that, and the score now, in whole hundredths of a bit.

    Among equals a removal beats an addition, a later removal an earlier, and an earlier addition a later.
    """
    count, total = 0, 0.0
    for at in range(len(blocks)):
        if is_stale[at]:
            own = slice(at * RULES_PER_BLOCK, (at + 1) * RULES_PER_BLOCK)
            _summarise(rules[own], bits[own], error_price, blocks[at])
            is_stale[at] = False
        count += blocks[at].count
        total += blocks[at].bits
    total -= math.lgamma(count + 1.0) / math.log(2.0)  # Their order says nothing.
    fewer, more = total + math.log2(max(count, 1)), total - math.log2(count + 1)
    best, least = NONE, np.inf
    for block in range(len(blocks)):
        adding = THEORY_DISCOUNT * more + blocks[block].adding if kinds & _ADDING else np.inf
        removing = THEORY_DISCOUNT * fewer + blocks[block].removing if kinds & _REMOVING else np.inf
        if _score(min(adding, removing) + base + error_price * error - _SLIGHT) > least:
            continue
        for at in range(block * RULES_PER_BLOCK, min((block + 1) * RULES_PER_BLOCK, len(rules))):
            is_in = rules[at].selected
            theory = THEORY_DISCOUNT * max(0.0, fewer - bits[at] if is_in else more + bits[at])
            score = _score(theory + base + error_price * (error + rules[at].change))
            if (score < least or (score == least and is_in)) and at != frozen and kinds & (_ADDING + is_in):
                best, least = at, score
    return best, least, _score(THEORY_DISCOUNT * max(0.0, total) + base + error_price * error)


@subkernel
def _score(bits: float) -> float:
    """C5.0 holds the bits in single precision, which makes more moves equal on 100,000 rows or so."""
    return float(np.rint(100 * np.float64(np.float32(bits))))


@subkernel
def _summarise(rules: Records, bits: Floats, error_price: float, block: Any) -> None:
    count, total, adding, removing = 0, 0.0, np.inf, np.inf
    for at in range(len(rules)):
        is_in, errors, theory = rules[at].selected, error_price * rules[at].change, THEORY_DISCOUNT * bits[at]
        count, total = count + is_in, total + is_in * bits[at]
        adding = min(adding, np.inf if is_in else errors + theory)
        removing = min(removing, errors - theory if is_in else np.inf)
    block.count, block.bits, block.adding, block.removing = count, total, adding, removing
