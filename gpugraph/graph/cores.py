"""Core numbers, by peeling one frontier at a time."""

from typing import Any, NamedTuple

import numpy as np

from gpugraph.backend import Backend, is_cugraph
from gpugraph.backend.kernel import kernel, routine
from gpugraph.backend.language import Array, Int32s, Int64s, atomic_add, int32, int64, lane, lanes, prefetch
from gpugraph.backend.table import LOOK_AHEAD
from gpugraph.graph.csr import Csr, loop_weights, row_length
from gpugraph.graph.cugraph import handed_over
from gpugraph.graph.graph import as_graph


class Peeling(NamedTuple):
    degrees: Int32s  # among the nodes not yet peeled
    queue: Int32s  # the nodes to peel, in order
    length: Int64s  # of the queue


def core_number(g: Any, *, backend: str | None = None) -> Array:
    """For each node, the largest k such that it lies in a subgraph whose degrees are all at least k.

    Weights, loops and direction play no part: a degree is the number of other nodes linked.

    >>> core_number([[0, 1, 1, 1], [1, 0, 1, 0], [1, 1, 0, 0], [1, 0, 0, 0]]).tolist()
    [2, 2, 2, 1]
    """
    g = as_graph(g)
    if is_cugraph(backend):
        on, held = handed_over(g, {})
        return g.home.asarray(held.core_number() if held else on.xp.zeros(g.n_nodes, np.int32))
    on = g.backend(backend)
    return g.home.asarray(_core_numbers(on, g.links(on)))


def _core_numbers(backend: Backend, links: Csr) -> Array:
    xp, n = backend.xp, links.n_rows
    degrees = (xp.diff(links.indptr) - (loop_weights(backend, links) > 0)).astype(np.int32)
    peeling = Peeling(degrees, xp.zeros(n + LOOK_AHEAD, np.int32), xp.zeros(1, np.int64))
    cores = xp.empty(n, np.int32)
    nodes, n_left, k = xp.arange(n, dtype=np.int32), n, -1
    while n_left:
        if 2 * n_left < nodes.size:
            nodes = nodes[degrees.take(nodes) > k]
        excess = (degrees.take(nodes) - np.int32(k + 1)).view(np.uint32)  # huge for those already peeled
        least = int(excess.min())
        frontier, k = nodes[excess == least], k + 1 + least
        peeling.queue[: frontier.size] = frontier
        peeling.length.fill(frontier.size)
        size = n_left if frontier.size == n_left else _peel_shell(backend, links, peeling, k)
        cores[peeling.queue[:size]], n_left = k, n_left - size
    return cores


@routine(size=lambda links, *_: links.indices.size // 16)  # a shell is a small part of the graph
def _peel_shell(backend: Backend, links: Csr, peeling: Peeling, k: int) -> int:
    done = 0
    queued = int(peeling.length[0])
    while done < queued:
        _peel(backend, queued - done, links, peeling, k, done)
        done = queued
        queued = int(peeling.length[0])
    return done


def _peel_width(i: int, links: Csr, peeling: Peeling, first: int) -> int:
    return row_length(int64(peeling.queue[first + i]), links)


@kernel(width=_peel_width, contended=True)
def _peel(i: int, links: Csr, peeling: Peeling, k: int, first: int) -> None:
    prefetch(links.indptr, peeling.queue[first + i + LOOK_AHEAD])
    prefetch(links.indices, links.indptr[peeling.queue[first + i + LOOK_AHEAD // 2]])
    v = peeling.queue[first + i]
    for e in range(links.indptr[v] + lane(), links.indptr[v + 1], lanes()):
        u = links.indices[e]
        if atomic_add(peeling.degrees, u, int32(-1)) == k + 1:
            peeling.queue[atomic_add(peeling.length, 0, 1)] = u
