"""Bids, which keep moves that are made together from spoiling each other.

Such moves can undo each other, merge two groups through a lone node between them, or flock to a
community until none of them pays. So a mover draws a random time of arrival, and each community that it
leaves or enters keeps the earliest. That shows how many want to move, since the earliest of N times is
about 1/N, and thereby how many come before this node. It moves only if its gain would survive them. A
community of one lets only the first through.
"""

from typing import NamedTuple

from gpugraph.backend import Backend
from gpugraph.backend.language import Int64s, atomic_max, float64, int64
from gpugraph.community.level import Level, Objective

#: Under modularity a crowd seldom spoils a move, and heeding it slows hubs. So that waits for this sweep.
WARY_FROM = 5
#: From this sweep on a community sees one move a round. Each then gains what it expects, and none can cycle.
CAREFUL_FROM = 32
ID_MASK = (1 << 31) - 1
#: A bid is the end of its round less its time of arrival, so the bids of old rounds need no clearing.
ARRIVAL_BITS = 53
LATEST = 2.0**ARRIVAL_BITS - 1


class Bids(NamedTuple):
    highest: Int64s  # on each community
    limits: Int64s  # for each mover, the highest bids it can bear on its own community and on its target
    salt: int
    wary_from: int  # the first sweep in which movers reckon with crowds


def new_bids(backend: Backend, level: Level, most_movers: int, salt: int) -> Bids:
    highest, limits = backend.zeros(level.objective.n, int64), backend.empty(2 * most_movers, int64)
    return Bids(highest, limits, salt, 0 if level.is_cpm else WARY_FROM)


def place_bids(
    bids: Bids,
    objective: Objective,
    totals: Int64s,
    i: int,
    v: int,
    own: int,
    target: int,
    gain: int,
    sweep: int,
    now: int,
) -> None:
    """Bid for the move of v, the i-th node of the round `now`."""
    earliest = (now + 1) << ARRIVAL_BITS
    for end in range(2):
        community = own if end == 0 else target
        total = totals[community]
        # A community of one holds v, or else the node that it is named after.
        is_exclusive = (
            sweep >= CAREFUL_FROM or total == 0 or total == objective.mass[v if end == 0 else target]
        )
        bearable = 0.0
        if is_exclusive or sweep >= bids.wary_from:
            arrival = float64(_rank(bids.salt, v, now))
            bearable = arrival
            if not is_exclusive:
                # Heavy nodes arrive sooner, so that the first arrival measures the mass on the move.
                arrival = min(arrival * (float64(total) / float64(objective.mass[v])) / 128.0, LATEST)
                bearable = arrival / _patience(objective, v, gain)
            if bids.highest[community] < earliest - int64(arrival):
                atomic_max(bids.highest, community, earliest - int64(arrival))
        bids.limits[2 * i + end] = earliest - int64(bearable)


def is_outbid(bids: Bids, i: int, own: int, target: int) -> bool:
    return bids.highest[own] > bids.limits[2 * i] or bids.highest[target] > bids.limits[2 * i + 1]


def _rank(salt: int, v: int, now: int) -> int:
    """A random number that no other node has in this round."""
    rank = (((v + salt + now * 0x2545F491) & ID_MASK) * 0x5BD1E995) & ID_MASK
    return ((rank ^ (rank >> 15)) * 0x2C1B3C6D) & ID_MASK


def _patience(objective: Objective, v: int, gain: int) -> float:
    """One more than the number of nodes like v that could go first, at each end, and leave it a gain."""
    crowding = 0.0
    for side in range(objective.sides):
        place = side * objective.n + v
        crowding += objective.pull[place] * float64(objective.mass[place])
    return 1.0 + float64(gain) / (2.0 * crowding + 1.0)
