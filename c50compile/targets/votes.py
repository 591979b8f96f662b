"""When a committee's class is certain, so that code which wants only the class can skip the other members."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from c50compile.plan.plan import CommitteePlan, TreePlan
from c50compile.plan.routes import Ballot, Route


class SafeLeads(NamedTuple):
    """The first class has won if the lead is below `below`, and the second if it is above `above`.
    None where no lead can be so yet."""

    below: int | None
    above: int | None


def lead_of(ballot: Ballot) -> int:
    """Of two classes: the second's votes, less the first's."""
    return sum(vote if label else -vote for label, vote in ballot.votes)


def safe_leads(routes: Sequence[Route]) -> list[SafeLeads]:
    """For each tree, the leads after it that the later trees cannot overturn. The last tree has none."""
    leads = [[lead_of(exit) for exit in route.exits if isinstance(exit, Ballot)] for route in routes]
    lowest, highest = (list(accumulate(map(extreme, leads))) for extreme in (min, max))
    found = []
    for low, high in zip(lowest[:-1], highest[:-1], strict=True):
        below, above = high - highest[-1], low - lowest[-1]
        found.append(SafeLeads(below if low < below else None, above if high > above else None))
    return [*found, SafeLeads(None, None)]


def majorities(committee: CommitteePlan) -> list[int | None]:
    """For each member, a total that only the winner can be above: half of all the votes that can be cast.
    None where no class can have passed it yet, and for the last member."""
    any_vote = committee.most_votes // len(committee.members)

    def most_cast(member: object) -> int:
        if not isinstance(member, TreePlan) or member.blending:
            return any_vote
        ballots = (exit for exit in member.route.exits if isinstance(exit, Ballot))
        return max(sum(vote for _, vote in ballot.votes) for ballot in ballots)

    *so_far, everything = accumulate(map(most_cast, committee.members))
    return [everything // 2 if cast > everything // 2 else None for cast in so_far] + [None]
