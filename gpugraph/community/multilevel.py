"""The multilevel search that Louvain, Leiden and ECG share."""

import warnings
from typing import NamedTuple

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel, routine
from gpugraph.backend.language import Array, Int32s, Int64s, Uint8s, atomic_add, int32, int64, uint8
from gpugraph.community.contraction import Grouping, contract
from gpugraph.community.flooding import FREE_SWEEPS, may_flood, stricter, strictness
from gpugraph.community.level import Level, Objective, entry_count
from gpugraph.community.moving import (
    AFRESH,
    AWAKE,
    CONTINUE,
    MOST_SWEEPS,
    REFINE,
    REFINING_SWEEPS,
    RESUME,
    SALTS_USED,
    Communities,
    move_nodes,
    new_communities,
)
from gpugraph.errors import ConvergenceWarning
from gpugraph.options import Salts

#: The share of nodes that may still be moving when a level is contracted, and when it is finished.
TOLERANCE_DOWN = 0.2
TOLERANCE_UP = 0.04
#: Far more levels than any graph has been seen to need.
MOST_LEVELS = 200
#: In place of a start: the level's nodes have moved already.
MOVED = -1


class Course(NamedTuple):
    """What a pass does beyond moving nodes and contracting."""

    refine_up_to: int  # levels of up to this many nodes are refined before they are contracted
    polish_from: int  # on the way back, nodes move again at this depth and below


class Search:
    """The communities of one level, and the passes that improve them."""

    def __init__(self, backend: Backend, level: Level, salts: Salts, initial: Array | None) -> None:
        self._backend, self._level, self._salts = backend, level, salts
        if initial is None:
            self._start, self._communities = AFRESH, new_communities(backend, level.objective)
        else:
            self._start, self._communities = RESUME, resumed_communities(backend, level.objective, initial)

    @property
    def labels(self) -> Array:
        return self._communities.labels

    def improve(self, course: Course) -> None:
        """One pass down the levels and back."""
        level, start, salt = self._level, self._start, self._salts.draw()
        if start == AFRESH and may_flood(level):
            start = self._start_guarded(salt)
            salt = salt if start == MOVED else self._salts.draw()
        if _descend(self._backend, level, self._communities, start, course, salt, 0):
            warnings.warn("local moving was still gaining at its cap", ConvergenceWarning, stacklevel=3)
        self._start = RESUME

    def _start_guarded(self, salt: int) -> int:
        """Make the first moves, and say how the pass starts from them."""
        on, level, communities = self._backend, self._level, self._communities
        on.begin_level(0, level.objective.n, level.n_entries)
        if not move_nodes(on, level, communities, AFRESH, self.labels, salt, TOLERANCE_DOWN, FREE_SWEEPS):
            return MOVED
        if (factor := strictness(level, communities)) <= 1:
            return CONTINUE
        downwards = Course(refine_up_to=0, polish_from=MOST_LEVELS)
        _descend(on, stricter(level, factor), communities, CONTINUE, downwards, self._salts.draw(), 0)
        communities.states[:] = AWAKE
        return RESUME


def resumed_communities(backend: Backend, objective: Objective, labels: Array) -> Communities:
    """Communities with a copy of these labels."""
    communities = new_communities(backend, objective)
    communities.labels[:] = labels
    _weigh_communities(backend, objective.n, objective, communities)
    return communities


@routine(size=entry_count)
def _descend(
    backend: Backend,
    level: Level,
    communities: Communities,
    start: int,
    course: Course,
    salt: int,
    depth: int,
) -> int:
    """Move nodes, contract, descend into the contracted level, and move again. Returns 1 if a cap was met.

    With refinement the parts that are contracted are smaller than the communities, so that the next
    level can move them between communities.
    """
    n, labels = level.objective.n, communities.labels
    backend.begin_level(depth, n, level.n_entries)
    capped = 0
    if start != MOVED:
        capped = move_nodes(backend, level, communities, start, labels, salt, TOLERANCE_DOWN, MOST_SWEEPS)
    merged = number_communities(backend, communities, n)
    if merged.k == n or depth == MOST_LEVELS:
        return capped | int(merged.k < n)
    grouping = refine(backend, level, merged, salt + SALTS_USED) if n <= course.refine_up_to else merged
    coarse = contract(backend, level, grouping)
    above, resumed = communities_above(backend, n, coarse, grouping, merged)
    capped = _descend(backend, coarse, above, resumed, course, salt + 3 * SALTS_USED, depth + 1)
    backend.begin_level(depth, n, level.n_entries)
    project(backend, n, level.objective, grouping, above, communities)
    if depth < course.polish_from:
        return capped
    salt += 2 * SALTS_USED
    return capped | move_nodes(backend, level, communities, RESUME, labels, salt, TOLERANCE_UP, MOST_SWEEPS)


def refine(backend: Backend, level: Level, merged: Grouping, salt: int) -> Grouping:
    """Connected parts of the communities, or the communities themselves if no two nodes join."""
    parts = new_communities(backend, level.objective)
    move_nodes(backend, level, parts, REFINE, merged.parts, salt, 0.0, REFINING_SWEEPS)
    grouping = number_communities(backend, parts, level.objective.n)
    return grouping if grouping.k < level.objective.n else merged


def communities_above(
    backend: Backend, n: int, coarse: Level, grouping: Grouping, merged: Grouping
) -> tuple[Communities, int]:
    """The next level's communities, and how its moving starts: parts stay in those that they came from."""
    above = new_communities(backend, coarse.objective)
    if grouping.k == merged.k:
        return above, AFRESH
    _inherit(backend, n, grouping.parts, merged.parts, above.labels)
    _weigh_communities(backend, grouping.k, coarse.objective, above)
    return above, RESUME


def number_communities(backend: Backend, communities: Communities, n: int) -> Grouping:
    """Close the gaps between labels. Their order is kept, and with it the locality of the nodes."""
    used, parts = backend.empty(n, uint8), backend.empty(n, int32)
    _mark_used(backend, n, communities.totals, used)
    numbers = backend.offsets(used, n)
    _renumber(backend, n, communities.labels, numbers, parts)
    return Grouping(parts, int(numbers[n]))


@kernel()
def _mark_used(community: int, totals: Int64s, used: Uint8s) -> None:
    used[community] = uint8(totals[community] > 0)


@kernel()
def _renumber(v: int, labels: Int32s, numbers: Int64s, parts: Int32s) -> None:
    parts[v] = int32(numbers[labels[v]])


@kernel(contended=True)
def _inherit(v: int, parts: Int32s, labels: Int32s, part_labels: Int32s) -> None:
    part_labels[parts[v]] = labels[v]


@kernel(contended=True)
def _weigh_communities(v: int, objective: Objective, communities: Communities) -> None:
    """Complete new communities whose labels have been filled in."""
    communities.states[v] = uint8(AWAKE)
    for side in range(objective.sides):
        mass = objective.mass[side * objective.n + v]
        atomic_add(communities.totals, side * objective.n + communities.labels[v], mass)


@kernel()
def project(
    v: int, objective: Objective, grouping: Grouping, above: Communities, communities: Communities
) -> None:
    """Give node v its part's community. Inside an interior part it has no other to move to."""
    part = grouping.parts[v]
    communities.labels[v] = above.labels[part]
    communities.states[v] = uint8(max(int64(above.states[part]), AWAKE))
    for side in range(objective.sides):
        communities.totals[side * objective.n + v] = (
            above.totals[side * grouping.k + v] if v < grouping.k else 0
        )
