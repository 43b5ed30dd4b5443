"""When a search needs a guard against flooding.

Where communities are faint, the first to take shape draws in the nodes of the others, which still have no
better choice than a neighbour or two. No later level can split such a flood. So if a large graph is slow to
settle and a small community has a head start, a pass at a higher resolution lets the others take shape first.
"""

from gpugraph.community.level import Level
from gpugraph.community.moving import Communities

#: On fewer nodes, a community meets its penalty before it can flood.
GUARDED_FROM = 4096
#: Clear communities settle within so many sweeps.
FREE_SWEEPS = 4
#: The guard's resolution, as a multiple of the one asked for.
STRICTNESS = 8
#: A community has taken shape once it has the mass of so many mean nodes.
SHAPED_FROM = 128
#: A community that already has this share of the mass, at resolution 1, is taken to be real.
LARGE_SHARE = 1 / 16


def may_flood(level: Level) -> bool:
    return level.objective.n >= GUARDED_FROM and not level.is_cpm


def has_small_head_start(level: Level, communities: Communities) -> bool:
    """Whether the largest community has taken shape, and is small all the same."""
    largest = float(communities.totals.max())
    mean = float(level.objective.mass.sum()) / level.objective.mass.size
    return largest >= SHAPED_FROM * mean and largest * level.rate < LARGE_SHARE


def stricter(level: Level) -> Level:
    objective = level.objective._replace(pull=level.objective.pull * STRICTNESS)
    return level._replace(objective=objective, rate=level.rate * STRICTNESS)
