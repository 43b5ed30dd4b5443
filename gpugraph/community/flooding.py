"""When a search needs a guard against flooding.

Where communities are faint, the first to take shape draws in the nodes of the others, which still have no
better choice than a neighbour or two. No later level can split such a flood. So if a large graph is slow to
settle and one community has a head start, a pass at a higher resolution lets the others take shape first.
"""

from gpugraph.community.level import Level
from gpugraph.community.moving import Communities

#: On fewer nodes, a community meets its penalty before it can flood.
GUARDED_FROM = 4096
#: Clear communities settle within so many sweeps.
FREE_SWEEPS = 4
#: The guard's highest resolution, as a multiple of the one asked for.
STRICTNESS = 8
#: A community has taken shape once it has the mass of so many mean nodes.
SHAPED_FROM = 128
#: Beyond this share of the mass a community may be real, so the guard only keeps it from growing.
LARGE_SHARE = 1 / 16


def may_flood(level: Level) -> bool:
    return level.objective.n >= GUARDED_FROM and not level.is_cpm


def strictness(level: Level, communities: Communities) -> float:
    """The guard's resolution, as a multiple of the one asked for; at most 1 where no guard is needed."""
    largest = float(communities.totals.max())
    if largest < SHAPED_FROM * float(level.objective.mass.sum()) / level.objective.mass.size:
        return 1.0
    share = largest * level.rate
    if share < LARGE_SHARE:
        return STRICTNESS
    has_large_hub = level.widest >= LARGE_SHARE * level.n_linked  # which makes a large community by itself
    return 1.0 if has_large_hub else STRICTNESS * LARGE_SHARE / share


def stricter(level: Level, factor: float) -> Level:
    objective = level.objective._replace(pull=level.objective.pull * factor)
    return level._replace(objective=objective, rate=level.rate * factor)
