"""Each node's nearest others by commute time, nearest first. On a connected graph that is by resistance."""

import math

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.dense import batch_size, in_batches
from gpugraph.backend.hashing import scramble
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Float64s, Int32s, int32, int64
from gpugraph.graph.csr import Csr
from gpugraph.graph.paths import GROUP
from gpugraph.walks.dense import invert
from gpugraph.walks.inverse import require_tables
from gpugraph.walks.network import Network

#: This share of each degree leaks to the ground, so that a patch in several pieces has an inverse.
LEAK = 1e-11


def by_whole_graph(backend: Backend, links: Csr, k: int) -> Array:
    require_tables(backend, links.n_rows, "the commute times", "pass exact=False")
    xp, inverse = backend.xp, Network(backend, links).inverse()
    neighbours = xp.empty((links.n_rows, k), np.int32)

    def select(rows: slice, block: Array) -> None:
        scores = inverse.diagonal - 2 * block  # the resistance, less what a whole row shares
        xp.fill_diagonal(scores[:, rows], np.inf)
        neighbours[rows] = _least(xp, scores, k)

    inverse.scan(select)
    return neighbours


def _least(xp: Array, scores: Array, k: int) -> Array:
    """The columns of each row's k least scores, in order."""
    columns = xp.argpartition(scores, k - 1, axis=1)[:, :k]
    return xp.take_along_axis(columns, xp.take_along_axis(scores, columns, 1).argsort(axis=1), 1)


def patch_size(k: int) -> int:
    """On a surface: a cell, a ring that holds each member's 3k nearest points, and a margin."""
    return 16 * math.ceil((math.sqrt(GROUP) + math.sqrt(3 * k) + 3.5) ** 2 / 16)


def by_patches(backend: Backend, links: Csr, order: Array, size: int, k: int) -> Array:
    """Resistances within a patch around each cell, which is a run of `order`. -1 stands for no neighbour.

    Cutting the rest of the graph off only raises resistances, and least for near pairs, so no far node is
    taken for a near one.
    """
    xp, n = backend.xp, links.n_rows
    chosen = xp.empty((-(-n // GROUP), GROUP, k), np.int32)
    own, slots = xp.arange(GROUP), 2 << size.bit_length()

    def search(on: Backend, cells: slice) -> None:
        count = cells.stop - cells.start
        members, table = xp.empty((count, size), np.int32), xp.zeros((count, slots), np.int32)
        patches = xp.zeros((count, size, size))
        _cut_patch(on, count, links, order, n, cells.start, size, slots, table, members, patches)
        invert(on, patches, LEAK * patches.sum(axis=2) + 1e-100, True)
        rows = patches[:, :GROUP]
        scores = xp.where(rows > 0, patches.diagonal(0, 1, 2)[:, None] - 2 * rows, np.inf)
        scores[:, own, own] = np.inf
        best = _least(xp, scores.reshape(-1, size), k).reshape(count, GROUP, k)
        found = members[xp.arange(count)[:, None, None], best]
        chosen[cells] = xp.where(xp.take_along_axis(scores, best, 2) < np.inf, found, -1)

    in_batches(backend, "commute times", search, len(chosen), batch_size(backend, 8 * size * size))
    return chosen.reshape(-1, k)[order.argsort()]


def _place_in_patch(table: Int32s, slots: int, members: Int32s, i: int, size: int, count: int, v: int) -> int:
    """Where v stands among the `count` members. If it is none, it joins, or gets `size` if they are full."""
    slot = scramble(0, v) & (slots - 1)
    while table[i * slots + slot] != 0:
        place = int64(table[i * slots + slot]) - 1
        if members[i * size + place] == v:
            return place
        slot = (slot + 1) & (slots - 1)
    if count < size:
        table[i * slots + slot] = int32(count + 1)
        members[i * size + count] = int32(v)
    return count


@kernel()
def _cut_patch(
    i: int,
    csr: Csr,
    order: Int32s,
    n: int,
    first_cell: int,
    size: int,
    slots: int,
    table: Int32s,
    members: Int32s,
    patches: Float64s,
) -> None:
    """Grow the cell breadth first, and copy the weights among its members."""
    start = (first_cell + i) * GROUP
    count = min(GROUP, n - start)
    for a in range(count):
        _place_in_patch(table, slots, members, i, size, a, int64(order[start + a]))
    for a in range(size):
        v = int64(members[i * size + a])
        for e in range(csr.indptr[v], csr.indptr[v + 1]):
            b = _place_in_patch(table, slots, members, i, size, count, int64(csr.indices[e]))
            if b < size:
                count = max(count, b + 1)
                patches[(i * size + a) * size + b] = csr.weights[e & csr.weight_mask]
