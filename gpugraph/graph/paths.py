"""Shortest paths from many sources, by label correcting behind a moving front (Meyer and Sanders, 2003).

Sources that lie close together reach the nodes in nearly the same order, so one search serves a group of
them, with a column for each (Yanagisawa, 2010). Lengths are whole numbers, 2**-30 of the diameter or finer:
the result is symmetric, the same on every processor, and half the size of 64-bit floats.
"""

from typing import NamedTuple

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.dense import batch_size, in_batches
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import (
    Array,
    Int32s,
    Int64s,
    atomic_max,
    claim,
    int32,
    int64,
    lane,
    lanes,
    on_cpu,
    sync,
    team_add,
    team_max,
)
from gpugraph.graph.csr import Csr
from gpugraph.graph.points_tree import build_tree
from gpugraph.graph.subgraph import reordered

#: Tables hold closeness, which is this less the distance, and 0 where there is no path.
FAR = 2**31 - 1
GROUP = 64
#: The front moves by this share of the mean edge each time the queue has gone round.
PACE = 0.5
N_PIVOTS = 4
LINE = 8


class Routes(NamedTuple):
    """A connected graph with whole-number lengths."""

    indptr: Int64s
    indices: Int32s
    lengths: Int32s
    n: int
    pace: int


class Queues(NamedTuple):
    """For each search, a ring of waiting nodes, a flag for each node that is in it, and its end."""

    rings: Int32s
    flags: Int32s
    tails: Int64s
    size: int


def survey(backend: Backend, links: Csr) -> tuple[Routes, float, Array]:
    """The routes of a connected graph whose weights are straight-line lengths, and their unit of length.

    Their nodes are numbered so that each run of `GROUP` lies close together; the last result is that order.
    """
    xp, n = backend.xp, links.n_rows
    unit = 2 * min(float(links.weights.sum()), n * float(links.weights.max())) / FAR or 1.0
    rough, pivot = _routes(links, xp.ceil(links.weights / unit)), xp.zeros(1, np.int32)
    distances = xp.empty((n, N_PIVOTS + 1))
    for i in range(N_PIVOTS + 1):  # each as far as can be from the pivots before, the first one aside
        distances[:, i] = FAR - from_each(backend, rough, pivot)[0]
        pivot[...] = distances[:, min(i, 1) : i + 1].min(axis=1).argmax()
    # No two nodes are further apart than twice the greatest distance from any one.
    unit *= 2.01 * float(distances.max(axis=0).min()) / FAR or 1.0
    order = build_tree(backend, backend.asarray(distances[:, 1:])).ids
    links = reordered(backend, links, order)
    return _routes(links, xp.rint(links.weights / unit)), unit, order


def _routes(links: Csr, lengths: Array) -> Routes:
    pace = 1 + int(PACE * float(lengths.mean()))
    return Routes(links.indptr, links.indices, lengths.astype(np.int32), links.n_rows, pace)


def from_each(backend: Backend, routes: Routes, sources: Array) -> Array:
    """A row of closeness for each source."""
    closeness = backend.xp.empty((sources.size, routes.n), np.int32)

    def search(on: Backend, some: slice) -> None:
        count = some.stop - some.start
        _search_alone(on, count, routes, _queues(on, count, routes.n), sources[some], closeness[some])

    in_batches(backend, "shortest paths", search, sources.size, batch_size(backend, 16 * routes.n))
    return closeness


def between_all(backend: Backend, routes: Routes) -> Array:
    """Closeness between all nodes: n rows, with spare columns after the n-th."""
    order = backend.xp.arange(routes.n, dtype=np.int32)
    n_groups = -(-routes.n // GROUP)
    stride = (n_groups | 1) * GROUP  # odd, or a group's rows would share a few cache sets
    closeness = backend.panel((routes.n, stride), np.int32)

    def search(on: Backend, some: slice) -> None:
        count = some.stop - some.start
        _search_group(on, count, routes, _queues(on, count, routes.n), order, some.start, stride, closeness)

    in_batches(backend, "shortest paths", search, n_groups, batch_size(backend, 16 * routes.n))
    return closeness


def _queues(backend: Backend, count: int, n: int) -> Queues:
    xp, size = backend.xp, 1 << n.bit_length()
    rings, flags = xp.empty(count * size, np.int32), xp.zeros(count * size, np.int32)
    return Queues(rings, flags, xp.zeros(count * LINE, np.int64), size)


def _a_block(i: int) -> int:
    return 1 << 20


@kernel(width=_a_block)
def _search_alone(i: int, routes: Routes, queues: Queues, sources: Int32s, closeness: Int32s) -> None:
    _start(i, routes, queues, sources, i, 1, closeness, i * routes.n, 1, 1)
    _search(i, routes, queues, closeness, i * routes.n, 1, 1)


@kernel(width=_a_block)
def _search_group(
    i: int, routes: Routes, queues: Queues, sources: Int32s, first_group: int, stride: int, closeness: Int32s
) -> None:
    first = (first_group + i) * GROUP
    _start(i, routes, queues, sources, first, min(GROUP, routes.n - first), closeness, first, stride, GROUP)
    _search(i, routes, queues, closeness, first, stride, GROUP)


def _start(
    i: int,
    routes: Routes,
    queues: Queues,
    sources: Int32s,
    first: int,
    count: int,
    closeness: Int32s,
    base: int,
    stride: int,
    columns: int,
) -> None:
    span = min(columns, lanes())
    for v in range(lane() // span, routes.n, lanes() // span):
        for c in range(lane() % span, columns, span):
            closeness[base + v * stride + c] = int32(0)
    sync()
    for c in range(lane(), count, lanes()):
        v = int64(sources[first + c])
        closeness[base + v * stride + c] = int32(FAR)
        queues.flags[i * queues.size + v] = int32(1)
        _enqueue(i, queues, v)
    sync()


def _enqueue(i: int, queues: Queues, v: int) -> None:
    queues.rings[i * queues.size + (team_add(queues.tails, i * LINE, 1) & (queues.size - 1))] = int32(v)


def _raise_to(closeness: Int32s, place: int, value: int) -> int:
    """Not 0 if the element was lower."""
    held = closeness[place]
    if on_cpu():  # without a branch, so that a row is a few vector instructions
        closeness[place] = max(held, value)
    elif value > held:
        atomic_max(closeness, place, value)
    return max(held, value) ^ held


def _search(
    i: int, routes: Routes, queues: Queues, closeness: Int32s, base: int, stride: int, columns: int
) -> None:
    """Take nodes from the queue, `span` lanes to each. Those beyond the front go to its end again."""
    span = min(columns, lanes())
    own = i * queues.size
    head = 0
    front = FAR
    nearest = FAR
    while head < queues.tails[i * LINE]:
        lap_end = queues.tails[i * LINE]
        front = min(front, team_max(nearest)) - routes.pace
        nearest = 0
        while head < lap_end:
            v = -1
            is_due = False
            if head + lane() // span < lap_end:
                v = int64(queues.rings[own + ((head + lane() // span) & (queues.size - 1))])
                nearest = max(nearest, int64(closeness[base + v * stride]))
                is_due = closeness[base + v * stride] >= front
                if is_due:
                    queues.flags[own + v] = int32(0)
            head = min(head + lanes() // span, lap_end)
            sync()
            if is_due:
                for e in range(routes.indptr[v], routes.indptr[v + 1]):
                    u = int64(routes.indices[e])
                    length = int64(routes.lengths[e])
                    gain = int32(0)
                    for c in range(lane() % span, columns, span):
                        value = int32(int64(closeness[base + v * stride + c]) - length)
                        gain = int32(gain | _raise_to(closeness, base + u * stride + c, value))
                    if gain != 0 and claim(queues.flags, own + u, int32(1)) == 0:
                        _enqueue(i, queues, u)
            elif v >= 0 and lane() % span == 0:
                _enqueue(i, queues, v)
            sync()
