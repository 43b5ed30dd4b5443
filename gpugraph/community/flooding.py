"""The first moves on a large graph, with a guard against flooding.

Where communities are faint, the first to take shape draws in the nodes of the others, which still have no
better choice than a neighbour or two. No later level can split such a flood. So while all communities are
small, a search that is slow to settle goes on at a higher resolution, until the others have taken shape too.
"""

from gpugraph.backend import Backend
from gpugraph.community.level import Level
from gpugraph.community.moving import AFRESH, AWAKE, MOST_SWEEPS, RESUME, SALTS_USED, Communities, move_nodes

#: On fewer nodes, a community meets its penalty before it can flood.
GUARDED_FROM = 4096
#: Clear communities settle within so many sweeps.
FREE_SWEEPS = 4
#: The guard's resolution, as a multiple of the one asked for.
STRICTNESS = 8
#: A community that already has this share of the mass is taken to be real.
LARGE_SHARE = 1 / 16


def may_flood(level: Level) -> bool:
    return level.objective.n >= GUARDED_FROM and not level.is_cpm


def move_guarded(
    backend: Backend, level: Level, communities: Communities, salt: int, tolerance: float
) -> int:
    """`move_nodes` from singletons. Returns 1 if the cap on sweeps came first."""

    def move(level: Level, start: int, stage: int, sweeps: int = MOST_SWEEPS) -> int:
        own_salt = salt + stage * (SALTS_USED // 4)
        return move_nodes(backend, level, communities, start, communities.labels, own_salt, tolerance, sweeps)

    if not move(level, AFRESH, 0, FREE_SWEEPS):
        return 0
    if float(communities.totals.max()) * level.rate < LARGE_SHARE:
        strict = level.objective._replace(pull=level.objective.pull * STRICTNESS)
        move(level._replace(objective=strict), RESUME, 1)
        communities.states[:] = AWAKE
    return move(level, RESUME, 2)
