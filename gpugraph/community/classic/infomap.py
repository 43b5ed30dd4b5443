"""Infomap with two levels (Rosvall and Bergstrom, 2008)."""

import warnings
from dataclasses import dataclass
from typing import Any

from gpugraph.backend import Backend
from gpugraph.backend.kernel import routine
from gpugraph.backend.language import Array
from gpugraph.community.classic.modules import move_between_modules
from gpugraph.community.contraction import contract
from gpugraph.community.job import Job
from gpugraph.community.level import Level, entry_count, level_of
from gpugraph.community.moving import AFRESH, RESUME, SALTS_USED, Communities, new_communities
from gpugraph.community.multilevel import (
    MOST_LEVELS,
    communities_above,
    number_communities,
    project,
    refine,
)
from gpugraph.community.partition import Partition
from gpugraph.errors import ConvergenceWarning
from gpugraph.graph.components import components_of, split_groups
from gpugraph.metrics.flow import WHOLE, Flows, codelength, flows_of
from gpugraph.options import whole_number


@dataclass(frozen=True, eq=False, repr=False)
class InfomapPartition(Partition):
    """A `Partition` with its `codelength`: `metrics.map_equation` of the labels, in bits."""

    codelength: float


def infomap(g: Any, *, n_iterations: int = 2, seed: int = 0, backend: str | None = None) -> InfomapPartition:
    """Connected communities in which a random walk lingers, so that it takes few bits to describe.

    It lowers `metrics.map_equation`, which says how the walk follows arcs. If no communities shorten the
    description, the result is the graph's components. Time and memory are about linear in the edges.

    Parameters
    ----------
    g
        A `Graph`, or anything that `Graph` takes.
    n_iterations
        Passes down the levels and back. All but the first also move parts of communities.
    seed
        One seed gives the same labels on any backend and any number of threads.
    backend
        "auto", "cpu" or "cuda".

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.infomap(gg.generators.ring_of_cliques(48, 5).graph).n_communities
    48
    """
    n_iterations = whole_number("n_iterations", n_iterations, 1)
    job = Job(g, 1.0, None, seed, backend)
    g, on = job.graph, job.backend
    labels, sizes = components_of(on, job.links)
    if not g.n_entries:
        return InfomapPartition.of(g, on, labels, sizes, codelength=0.0)
    on.require_memory(200 * g.n_nodes + 12 * job.links.indices.size, "infomap", "use label_propagation")
    flows = flows_of(on, g)
    bits = codelength(on, flows, labels, sizes.size)
    found = split_groups(on, job.links, _search(job, flows, n_iterations))
    if (shorter := codelength(on, flows, found[0], found[1].size)) < bits:
        (labels, sizes), bits = found, shorter
    return InfomapPartition.of(g, on, labels, sizes, codelength=bits)


def _search(job: Job, flows: Flows, n_iterations: int) -> Array:
    """The level's own objective is the modularity of the flows, by which modules are refined into parts."""
    on, n, sides = job.backend, job.graph.n_nodes, 1 + job.graph.directed
    level = level_of(on, flows.rows, n, sides, on.xp.maximum(flows.visits, 1), 2 / (sides * WHOLE), 0)
    communities = new_communities(on, level.objective)
    for number in range(n_iterations):
        capped = _descend(on, level, communities, RESUME if number else AFRESH, number, job.salts.draw(), 0)
    if capped:
        warnings.warn("local moving was still gaining at its cap", ConvergenceWarning, stacklevel=3)
    return communities.labels


@routine(size=entry_count)
def _descend(
    backend: Backend, level: Level, communities: Communities, start: int, refines: int, salt: int, depth: int
) -> int:
    """A pass, as in `multilevel.py`. Returns 1 if its last moving met the cap."""
    n = level.objective.n
    backend.begin_level(depth, n, level.n_entries)
    capped = move_between_modules(backend, level, communities, start, salt)
    merged = number_communities(backend, communities, n)
    if merged.k == n or depth == MOST_LEVELS:
        return capped
    grouping = refine(backend, level, merged, salt + SALTS_USED) if refines else merged
    coarse = contract(backend, level, grouping)
    above, resumed = communities_above(backend, n, coarse, grouping, merged)
    _descend(backend, coarse, above, resumed, refines, salt + 3 * SALTS_USED, depth + 1)
    backend.begin_level(depth, n, level.n_entries)
    project(backend, n, level.objective, grouping, above, communities)
    return move_between_modules(backend, level, communities, RESUME, salt + 2 * SALTS_USED)
