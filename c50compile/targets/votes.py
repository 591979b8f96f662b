"""When a committee's class is certain, so that code which wants only the class can skip the other members."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from c50compile.plan.plan import CommitteePlan, most_cast
from c50compile.plan.routes import Route, Votes


class SafeLead(NamedTuple):
    """The class at `label` has won if the lead so far is `<`, or `>`, the bound."""

    sign: str
    bound: int
    label: int


def safe_leads(routes: Sequence[Route]) -> list[list[SafeLead]]:
    """For each tree, the leads that it can bring, and that the later trees cannot overturn."""
    leads = [[leaf.margin for leaf in route.leaves if isinstance(leaf, Votes)] for route in routes]
    lowest, highest = (list(accumulate(map(extreme, leads))) for extreme in (min, max))
    found: list[list[SafeLead]] = [[] for _ in routes]
    for at in range(len(routes) - 1):
        most_gained, most_lost = highest[-1] - highest[at], lowest[at] - lowest[-1]
        if lowest[at] < -most_gained:
            found[at].append(SafeLead("<", -most_gained, 0))
        if highest[at] > most_lost:
            found[at].append(SafeLead(">", most_lost, 1))
    return found


def majorities(committee: CommitteePlan) -> list[int | None]:
    """For each member, a total that only the winner can be above: half of all the votes that can be cast.
    None where no class can have passed it yet, and for the last member."""
    *so_far, everything = accumulate(map(most_cast, committee.members))
    return [everything // 2 if cast > everything // 2 else None for cast in so_far] + [None]
